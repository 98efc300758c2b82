// Answers the optimizer's questions about types, and remembers the answers.

#include "witness/Optimize/Types.h"

using namespace witness;
using namespace witness::opt;

Types::Types(Specializer &specializer, TypeId signature)
    : specializer(specializer),
      environment(specializer.rules.types.environmentOf(signature)) {}

TypeId Types::reduce(TypeId type) {
  return type && context[type].has(HasParameter)
             ? rules.types.reduce(type, environment)
             : type;
}

const Call *Types::callOf(TypeId function, TypeId substitutions) {
  const Call *call = rules.callOf(function, substitutions);
  if (!call || !environment.signatureType)
    return call;
  auto [entry, isNew] = calls.try_emplace(call, *call);
  Call &reduced = entry->second;
  if (isNew) {
    for (Passed &passed : llvm::concat<Passed>(reduced.arguments,
                                               reduced.results, reduced.yields))
      passed.type = reduce(passed.type);
    for (TypeId *type : {&reduced.result, &reduced.error, &reduced.callee})
      *type = reduce(*type);
  }
  return &reduced;
}

TypeId Types::resultOf(const Call &call) {
  if (call.isCoroutine)
    return context.getTuple(llvm::to_vector(
        llvm::map_range(call.yields, std::mem_fn(&Passed::type))));
  return call.throws()
             ? context.getTuple(
                   {call.result, call.error ? call.error : unit, flag})
             : call.result;
}

bool Types::isLoadable(TypeId type) {
  if (!type)
    return false;
  std::optional<bool> known = loadables[type];
  if (!known) {
    // An unknown attribute makes a type that is the client's own.
    known =
        rules.isAddress(type) || context[type].is(Modifier::Other) ||
        isFunctionType(context, type) || arrayElementOf(type) ||
        !builtinNameOf(context, type).empty() ||
        (!context[type].has(HasLocalArchetype) &&
         rules.types.layoutOf(type, environment).most != Layout::AddressOnly);
    if (std::optional<ArrayRef<TypeId>> elements =
            !*known && context[type].is(TypeKind::Tuple) ? partsOf(type)
                                                         : std::nullopt)
      known = llvm::all_of(*elements,
                           [&](TypeId element) { return isLoadable(element); });
    loadables[type] = known;
  }
  return *known;
}

bool Types::isTrivial(TypeId type) {
  if (!type)
    return false;
  std::optional<bool> known = trivials[type];
  if (!known) {
    std::optional<FunctionType> function = FunctionType::decode(context, type);
    known = function
                ? function->hasAnyOf(context, Modifier::NoEscape) ||
                      (function->hasAnyOf(context, Modifier::Convention) &&
                       closureOf(context, *function) == Closure::None)
                : rules.trivialityOf(type, environment) == Triviality::Trivial;
    trivials[type] = known;
  }
  return *known;
}

const Aggregate *Types::aggregateOf(TypeId type, DeclarationKind kind) {
  const Aggregate *aggregate = rules.aggregateOf(rules.objectTypeOf(type));
  return aggregate && aggregate->kind == kind ? aggregate : nullptr;
}

std::optional<ArrayRef<TypeId>> Types::partsOf(TypeId type) {
  auto [entry, isNew] = parts.try_emplace(type);
  std::optional<SmallVector<TypeId, 4>> &known = entry->second;
  if (SmallVector<TypeId, 4> found; isNew && type && !rules.isAddress(type)) {
    if (rules.getElements(type, found)) {
      known = found;
    } else if (const Aggregate *aggregate =
                   aggregateOf(type, DeclarationKind::Struct)) {
      for (const StoredMember &member : aggregate->members)
        found.push_back(reduce(member.type));
      known = found;
    }
  }
  return known ? std::optional<ArrayRef<TypeId>>(*known) : std::nullopt;
}

TypeId Types::arrayElementOf(TypeId type) {
  if (!type || !context[type].is(TypeKind::Named) ||
      context[type].numChildren != 1)
    return {};
  TypeNode node = context[type];
  return node.name() == names::array ||
                 context[node.name()] == "ContiguousArray"
             ? node[0]
             : TypeId();
}

bool Types::isExistential(TypeId type) {
  if (!type)
    return false;
  if (context[type].is(Modifier::Any) ||
      context[type].is(TypeKind::Composition) || type == named("Any"))
    return true;
  const Nominal *nominal = rules.types.catalog.find(type);
  return nominal && nominal->kind() == DeclarationKind::Protocol;
}

std::optional<ScalarType> Types::laneOf(TypeId type) const {
  StringRef name = type ? builtinNameOf(context, type) : "";
  return name.empty()
             ? std::nullopt
             : ScalarType::parse(
                   name.starts_with("Vec") ? name.split('x').second : name);
}

TypeId Types::metatypeOf(TypeId type, Modifier representation) {
  return context.getModified(
      representation,
      context.getType(TypeKind::Metatype, context.getName("Type"), type));
}

const Phrase *Types::intern(const PhraseBuilder &phrase) {
  auto [entry, isNew] = phrases.try_emplace(
      {phrase.shapeText().str(), ArrayRef(phrase.operands).vec()});
  if (isNew)
    entry->second = context.getPhrase(phrase);
  return &entry->second;
}

SmallVector<TypeId, 2> Types::parameters() {
  SmallVector<TypeId, 2> all;
  for (auto [depth, count] :
       llvm::enumerate(environment.signature.parameterCounts))
    for (uint32_t index = 0; index < count; ++index)
      all.push_back(reduce(context.getParameter({uint32_t(depth), index})));
  return all;
}
