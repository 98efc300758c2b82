// What the bodies of a module need to know about its other items.

#include "witness/IR/Typed/TypedModule.h"

using namespace witness;

static SmallVector<const Module *>
withImports(const Module &module, ArrayRef<const Module *> imports) {
  SmallVector<const Module *> all(imports);
  all.push_back(&module);
  return all;
}

TypedModule::TypedModule(const Module &module, TypedModuleOptions options)
    : module(module),
      context(options.extension ? *options.extension : module.context),
      reading(std::move(options.reading)),
      typeSystem(context, withImports(module, options.imports),
                 std::move(options.tangentHook)),
      rules(typeSystem.spaces(), reading.passing) {
  reading.applyTo(rules.types.catalog);
}

NameId TypedModule::findMisleadingParameter(TypeId function) const {
  if (!reading.misleadingParameters.empty())
    for (NameId name :
         Signature::decode(context, signatureOf(context, function))
             .parameterNames(context))
      if (reading.misleadingParameters.contains(name))
        return name;
  return {};
}

WitnessId TypedModule::findWitness(const WitnessKey &key, TypeId original) {
  if (!key.configuration.signature)
    return module.findWitness(key);
  auto minimalKeyOf = [&](const Witness &witness) {
    return typeSystem.minimalKey(witness.key(), witness.original.type);
  };
  WitnessKey wanted = typeSystem.minimalKey(key, original);
  if (WitnessId only = module.findOnlyWitness(key.original))
    return module[only].configuration.signature &&
                   minimalKeyOf(module[only]) == wanted
               ? only
               : WitnessId();
  if (!genericWitnesses) {
    genericWitnesses.emplace();
    for (auto [index, witness] : llvm::enumerate(module.witnesses()))
      if (witness.configuration.signature &&
          !module.findOnlyWitness(witness.original.name))
        genericWitnesses->try_emplace(minimalKeyOf(witness), index);
  }
  auto found = genericWitnesses->find(wanted);
  return found == genericWitnesses->end() ? WitnessId() : found->second;
}

TypeId TypedModule::originalTypeOf(NameId original, TypeId written) {
  TypeId type = symbolTypeOf(context, written);
  std::optional<FunctionType> thunk = FunctionType::decode(context, type);
  if (!thunk || thunk->parameters.empty())
    return type;
  TypeId &last = thunk->parameters.back();
  std::optional<FunctionType> wrapped =
      FunctionType::decode(context, Slot::decode(context, last).type);
  FunctionId id = wrapped ? module.findFunction(original) : FunctionId();
  if (!id || !context.view(module[id].attributes).has(Flag::ReabstractionThunk))
    return type;
  if (!wrapped->findAttribute(context, Modifier::Differentiable))
    wrapped->attributes.push_back(names::differentiableReverse);
  last = replaceSlotType(context, last, wrapped->encode(context));
  TypeId marked = thunk->encode(context);
  return context[marked].exceedsLimits() ? type : context.canonical(marked);
}

TypeId TypedModule::derivativeTypeOf(const Witness &witness,
                                     DerivativeKind kind) {
  if (const FunctionRef &derivative = witness.derivative(kind))
    return symbolTypeOf(context, derivative.type);
  return typeSystem
      .derivativeType(
          originalTypeOf(witness.original.name, witness.original.type),
          witness.configuration, kind)
      .value_or(TypeId());
}

/// Whether a value is a closure that binds the generic parameters of a
/// function, or a thunk, which may do the same inside.
static bool mayBeGenericInstance(const Module &module, const TypedBody &body,
                                 ValueId value) {
  constexpr int maxConversions = 4;
  const Op *op = body.definitionOf(value);
  for (int step = 0; op && step < maxConversions; ++step) {
    if (op->is(OpKind::PartialApply) && body.phraseOf(*op).substitutions())
      return true;
    if (op->is(OpKind::FunctionRef)) {
      FunctionId function(op->index);
      return function &&
             module.context.view(module[function].attributes).has(Flag::Thunk);
    }
    op = body.definitionOf(op->operand(0));
  }
  return false;
}

/// The type of the function that `derivative` is a JVP or VJP of.
static std::optional<FunctionType> withoutLinearMap(const Context &context,
                                                    TypeId derivative) {
  std::optional<FunctionType> function =
      derivative ? FunctionType::decode(context, derivative) : std::nullopt;
  if (!function || linearMapPosition(context, *function) == 0)
    return std::nullopt;
  function->results.erase(function->results.begin() +
                          linearMapPosition(context, *function) - 1);
  return function;
}

/// Whether `special` takes and gives the same values as `general`, but passes
/// some directly where that passes them by address.
static bool isDirectVariant(TangentSpaces &types, GenericEnvironment &generics,
                            FunctionType special, FunctionType general) {
  Context &context = types.context;
  if (!special.applySubstitutions(context) ||
      !general.applySubstitutions(context))
    return false;
  bool isMoreDirect = false;
  auto isVariant = [&](TypeId a, TypeId b) {
    Slot direct = Slot::decode(context, a), slot = Slot::decode(context, b);
    bool differs = !direct.isIndirect() && slot.isIndirect() && !slot.isInout();
    isMoreDirect |= differs;
    return (differs || direct.convention == slot.convention) &&
           mayBeSame(types, direct.type, slot.type, generics,
                     Strictness::Inferred);
  };
  return std::ranges::equal(special.parameters, general.parameters,
                            isVariant) &&
         std::ranges::equal(special.results, general.results, isVariant) &&
         isMoreDirect;
}

std::optional<FunctionType> TypedModule::originalOf(const TypedBody &body,
                                                    const Op &op) {
  assert(op.is(OpKind::Bundle));
  TypeId type = op.operand(0).type;
  std::optional<FunctionType> original =
      type ? FunctionType::decode(context, type) : std::nullopt;
  // The compiler swaps in a specialization, which passes directly what its
  // derivatives still pass by address, and goes on with the type from before.
  if (original && mayBeGenericInstance(module, body, op.operand(2)))
    if (std::optional<FunctionType> general =
            withoutLinearMap(context, op.operand(2).type);
        general &&
        isDirectVariant(rules.types, body.environment(), *original, *general))
      return general;
  return original;
}
