// What calls, closures and differentiable values make of a function type.

#include "witness/IR/TypeSystem/CallTypes.h"

using namespace witness;

Closure witness::closureOf(const Context &context,
                           const FunctionType &function) {
  NameId convention = function.findAttribute(context, Modifier::Convention);
  if (convention &&
      !llvm::is_contained({"@convention(swift)", "@convention(thick)"},
                          context[convention]))
    return Closure::None;
  using enum Modifier;
  return function.hasAnyOf(context, {CalleeOwned}) &&
                 !function.hasAnyOf(context, {NoEscape})
             ? Closure::Owned
             : Closure::Guaranteed;
}

CallTypes CallTypes::of(Context &context, const FunctionType &function,
                        Passing passing) {
  auto isAddress = [&](const Slot &slot) {
    using enum Modifier;
    return slot.isIndirect() &&
           (passing == Passing::ByAddress ||
            !llvm::is_contained({In, InGuaranteed, Out}, slot.convention));
  };
  auto passed = [&](const Slot &slot) {
    return Passed{isAddress(slot) ? context.getAddress(slot.type) : slot.type,
                  slot.convention, slot.role == Slot::Role::Error};
  };
  using enum Modifier;
  CallTypes call;
  SmallVector<TypeId, 4> direct;
  for (TypeId entry : function.results) {
    Slot slot = Slot::decode(context, entry);
    if (slot.role == Slot::Role::Yield) {
      call.yields.push_back(passed(slot));
    } else if (isAddress(slot) &&
               (slot.convention == Out || slot.convention == PackOut)) {
      call.arguments.push_back(passed(slot));
      call.hasIndirectError |= slot.role == Slot::Role::Error;
    } else if (slot.role == Slot::Role::Error) {
      call.error = slot.type;
    } else {
      direct.push_back(call.results.emplace_back(passed(slot)).type);
    }
  }
  for (TypeId entry : function.parameters)
    call.arguments.push_back(passed(Slot::decode(context, entry)));
  call.result = direct.size() == 1 ? direct[0] : context.getTuple(direct);
  call.numParameters = function.parameters.size();
  call.closure = closureOf(context, function);
  call.isCoroutine =
      function.hasAnyOf(context, {YieldOnce, YieldOnce2, YieldMany});
  call.isAsync = function.hasAnyOf(context, Async);
  return call;
}

void witness::captureParameters(const Context &context, FunctionType &function,
                                size_t count, Modifier ownership) {
  function.parameters.pop_back_n(count);
  for (Modifier modifier :
       {Modifier::Convention, Modifier::CalleeGuaranteed, Modifier::CalleeOwned,
        Modifier::NoEscape, Modifier::Pseudogeneric})
    function.removeAttribute(context, modifier);
  function.attributes.push_back(names::of(ownership));
}

SmallVector<TypeId, 4> witness::semanticResults(const Context &context,
                                                const FunctionType &function) {
  SmallVector<TypeId, 4> results;
  auto add = [&](ArrayRef<TypeId> entries, auto isWanted) {
    llvm::copy_if(entries, std::back_inserter(results), [&](TypeId entry) {
      return isWanted(Slot::decode(context, entry));
    });
  };
  add(function.results,
      [](Slot slot) { return slot.role == Slot::Role::Value; });
  add(function.parameters, [](Slot slot) { return slot.isInout(); });
  add(function.results,
      [](Slot slot) { return slot.role == Slot::Role::Yield; });
  return results;
}

void witness::markDifferentiable(Context &context, FunctionType &function,
                                 const Configuration &configuration) {
  auto markUnselected = [&](SmallVectorImpl<TypeId> &entries,
                            IndexSubsetId selected) {
    uint32_t index = 0;
    for (TypeId &entry : entries)
      if (Slot::decode(context, entry).role == Slot::Role::Value &&
          !llvm::binary_search(context[selected], index++))
        entry = context.getModified(Modifier::NoDerivative, entry);
  };
  markUnselected(function.parameters, configuration.parameters);
  markUnselected(function.results, configuration.results);
  function.attributes.push_back(names::differentiableReverse);
}

static TypeId withoutNoDerivative(Context &context, TypeId entry) {
  TypeNode node = context[entry];
  if (roleOf(node.modifier) != ModifierRole::Slot)
    return entry;
  TypeId rest = withoutNoDerivative(context, node[0]);
  return node.is(Modifier::NoDerivative)
             ? rest
             : context.getType(node.kind, node.name(), rest);
}

Configuration witness::unmarkDifferentiable(Context &context,
                                            FunctionType &function) {
  auto unmarked = [&](ArrayRef<TypeId> entries) {
    SmallVector<uint32_t> indices;
    for (auto [index, entry] : llvm::enumerate(entries))
      if (!Slot::decode(context, entry).isNoDerivative)
        indices.push_back(index);
    return context.getIndexSubset(indices);
  };
  Configuration configuration{.parameters = unmarked(function.parameters),
                              .results =
                                  unmarked(semanticResults(context, function))};
  function.removeAttribute(context, Modifier::Differentiable);
  for (TypeId &entry :
       llvm::concat<TypeId>(function.parameters, function.results))
    entry = withoutNoDerivative(context, entry);
  return configuration;
}
