// From an original's type and a configuration to its derivatives' types.

#include "witness/IR/TypeSystem/Derivation.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

std::string Selected::describe() const {
  return (isParameter ? "parameter " : "result ") + llvm::utostr(index);
}

TypeId witness::combineSignatures(TangentSpaces &types,
                                  const FunctionType &original,
                                  TypeId witnessSignature) {
  Context &context = types.context;
  TypeId own = original.signature ? original.signature : original.pattern;
  if (!witnessSignature || !own || witnessSignature == own)
    return own;
  // The witness's signature leaves out the parameters that come from `some P`.
  Signature combined = Signature::decode(context, own),
            extra = Signature::decode(context, witnessSignature);
  GenericEnvironment &stated = types.environmentOf(witnessSignature);
  llvm::erase_if(combined.requirements, [&](TypeId requirement) {
    return implies(types, stated, requirement) == Verdict::Yes;
  });
  combined.requirements.append(extra.requirements);
  sortRequirements(context, combined.requirements);
  return combined.encode(context);
}

TypeId witness::requireDifferentiable(TangentSpaces &types,
                                      const FunctionType &original,
                                      const Configuration &configuration,
                                      TypeId signature) {
  if (!signature)
    return {};
  Context &context = types.context;
  GenericEnvironment &environment = types.environmentOf(signature);
  Signature extended = environment.signature;
  auto require = [&](auto &recurse, TypeId type) -> void {
    TypeNode node = context[type];
    if (!node.has(HasParameter) || types.tangentOf(type, environment).type)
      return;
    if (isTypeParameter(context, type))
      extended.requirements.push_back(
          context.getType(TypeKind::Conformance,
                          {type, context.getNamed(names::differentiable)}));
    else if (types.catalog.find(type))
      for (TypeId argument : types.catalog.argumentsOf(type))
        recurse(recurse, argument);
  };
  auto requireAll = [&](ArrayRef<TypeId> entries, IndexSubsetId subset) {
    for (uint32_t index : context[subset])
      require(require, types.reduce(Slot::decode(context, entries[index]).type,
                                    environment));
  };
  requireAll(original.parameters, configuration.parameters);
  requireAll(semanticResults(context, original), configuration.results);
  sortRequirements(context, extended.requirements);
  return extended.encode(context);
}

static bool isAllConcrete(TangentSpaces &types,
                          GenericEnvironment &environment) {
  for (auto [depth, count] :
       llvm::enumerate(environment.signature.parameterCounts))
    for (uint32_t index = 0; index < count; ++index)
      if (!environment
               .classOf(types.context.getParameter({uint32_t(depth), index}))
               .concrete)
        return false;
  return true;
}

Derivation::Derivation(TangentSpaces &types, FunctionType original,
                       const Configuration &configuration, TypeId signature)
    : types(types), environment(types.environmentOf(signature)),
      base(std::move(original)),
      numParameters(types.context[configuration.parameters].size()) {
  Context &context = types.context;
  // The selected types are those that the pattern stands for.
  if (base.signature)
    base.applySubstitutions(context, [&](TypeId type, const Signature &pattern,
                                         ArrayRef<TypeId> arguments) {
      return types.instantiate(type, pattern, arguments);
    });
  for (TypeId &entry : base.parameters)
    entry = types.reduce(entry, environment);
  for (TypeId &entry : base.results)
    entry = types.reduce(entry, environment);
  if (base.signature)
    base.signature = isAllConcrete(types, environment) ? TypeId() : signature;
  else if (base.pattern)
    base.pattern = signature;
  for (NameId &attribute : base.attributes)
    if (context[attribute] == "@convention(c)" ||
        context[attribute].starts_with("@convention(c,"))
      attribute = names::conventionThin;

  ArrayRef<uint32_t> selectedParameters = context[configuration.parameters];
  for (uint32_t index : selectedParameters)
    selected.push_back(
        select(/*isParameter=*/true, index, base.parameters[index]));

  SmallVector<uint32_t, 4> inoutPositions;
  for (auto [position, entry] : llvm::enumerate(base.parameters))
    if (Slot::decode(context, entry).isInout())
      inoutPositions.push_back(position);
  size_t numFormal = llvm::count_if(base.results, [&](TypeId entry) {
    return Slot::decode(context, entry).role == Slot::Role::Value;
  });
  SmallVector<TypeId, 4> entries = semanticResults(context, base);
  for (uint32_t index : context[configuration.results]) {
    Selected &result = selected.emplace_back(
        select(/*isParameter=*/false, index, entries[index]));
    if (index >= numFormal && index - numFormal < inoutPositions.size())
      result.isSelectedInout = llvm::binary_search(
          selectedParameters, inoutPositions[index - numFormal]);
  }
}

Selected Derivation::select(bool isParameter, uint32_t index, TypeId entry) {
  Selected value{isParameter, index, Slot::decode(types.context, entry)};
  value.tangent = types.tangentOf(value.slot.type, environment);
  if (value.tangent.type)
    value.layout = types.layoutOf(value.tangent.type, environment);
  return value;
}

Selected *Derivation::findNonDifferentiable() {
  for (Selected &value : selected)
    if (!value.tangent.type)
      return &value;
  return nullptr;
}

TypeId Derivation::findDoubt() const {
  bool isLayoutOpen = false;
  for (const Selected &value : selected) {
    if (value.tangent.doubt)
      return value.tangent.doubt;
    isLayoutOpen |= bool(value.layout.doubt);
  }
  if (!isLayoutOpen)
    return {};
  // Pullbacks depend on a layout wherever differentials do.
  LinearMap map = linearMap(DerivativeKind::VJP);
  for (const MapSlot &slot : llvm::concat<MapSlot>(map.parameters, map.results))
    if (!slot.hasKnownConvention())
      return slot.source->layout.doubt;
  return {};
}

static MapSlot always(const Selected &source, Modifier convention) {
  return {&source, {convention, convention, convention}};
}

/// The original's convention, unless the tangent has to be passed by address.
static MapSlot keeping(const Selected &source, Modifier ifAddressOnly) {
  Modifier own = source.slot.convention;
  return {&source, {own, own, source.slot.isIndirect() ? own : ifAddressOnly}};
}

static MapSlot byLayout(const Selected &source, Modifier ifLoadable,
                        Modifier ifAddressOnly) {
  if (source.slot.isIndirect())
    return always(source, ifAddressOnly);
  return {&source, {Modifier::None, ifLoadable, ifAddressOnly}};
}

static LinearMap differentialOf(ArrayRef<Selected> parameters,
                                ArrayRef<Selected> results) {
  using enum Modifier;
  LinearMap map;
  for (const Selected &parameter : parameters)
    map.parameters.push_back(
        keeping(parameter,
                parameter.slot.convention == Guaranteed ? InGuaranteed : In));
  for (const Selected &result : results) {
    if (result.slot.role == Slot::Role::Yield)
      map.parameters.push_back(always(result, result.slot.convention));
    else if (!result.isSelectedInout)
      map.results.push_back(result.slot.isInout() ? always(result, Out)
                                                  : keeping(result, Out));
  }
  return map;
}

static LinearMap pullbackOf(ArrayRef<Selected> parameters,
                            ArrayRef<Selected> results) {
  using enum Modifier;
  LinearMap map;
  for (const Selected &result : results) {
    if (result.slot.role == Slot::Role::Yield)
      map.results.emplace_back(always(result, result.slot.convention)).isYield =
          true;
    else
      map.parameters.push_back(
          result.isSelectedInout ? always(result, result.slot.convention)
                                 : byLayout(result, Guaranteed, InGuaranteed));
  }
  for (const Selected &parameter : parameters)
    if (!parameter.slot.isInout())
      map.results.push_back(byLayout(parameter, Owned, Out));
  return map;
}

LinearMap Derivation::linearMap(DerivativeKind kind) const {
  ArrayRef<Selected> parameters = ArrayRef(selected).take_front(numParameters),
                     results = ArrayRef(selected).drop_front(numParameters);
  if (kind == DerivativeKind::JVP)
    return differentialOf(parameters, results);
  LinearMap map = pullbackOf(parameters, results);
  map.isCoroutine =
      llvm::is_contained(base.attributes, names::of(Modifier::YieldOnce));
  return map;
}

void Derivation::abstract(FunctionType &map) const {
  Context &context = types.context;
  SmallVector<TypeId> patternParameters, substitutions;
  auto abstractAll = [&](SmallVectorImpl<TypeId> &entries, Slot::Role role) {
    for (TypeId &entry : entries) {
      Slot slot = Slot::decode(context, entry);
      if (slot.role != role || !context[slot.type].has(HasParameter))
        continue;
      patternParameters.push_back(
          context.getParameter({0, uint32_t(substitutions.size())}));
      substitutions.push_back(slot.type);
      entry = replaceSlotType(context, entry, patternParameters.back());
    }
  };
  if (!environment.signatureType)
    return;
  abstractAll(map.parameters, Slot::Role::Value);
  abstractAll(map.results, Slot::Role::Value);
  abstractAll(map.results, Slot::Role::Yield);
  if (substitutions.empty())
    return;
  map.pattern = Signature{{context.getList(patternParameters)}}.encode(context);
  map.substitutions = context.getList(substitutions);
}

size_t witness::linearMapPosition(const Context &context,
                                  const FunctionType &original) {
  bool throws =
      !original.results.empty() &&
      Slot::decode(context, original.results.back()).role == Slot::Role::Error;
  return original.results.size() - throws;
}

FunctionType Derivation::linearMapType(DerivativeKind kind) const {
  Context &context = types.context;
  auto encode = [&](const MapSlot &slot) {
    TypeId entry =
        context.getModified(slot.conventionFor(slot.source->layout.least),
                            slot.source->tangent.type);
    return slot.isYield ? context.getModified(Modifier::Yields, entry) : entry;
  };
  LinearMap slots = linearMap(kind);
  FunctionType map;
  if (slots.isCoroutine)
    map.attributes.push_back(names::of(Modifier::YieldOnce));
  map.attributes.push_back(names::of(Modifier::CalleeGuaranteed));
  llvm::transform(slots.parameters, std::back_inserter(map.parameters), encode);
  llvm::transform(slots.results, std::back_inserter(map.results), encode);
  abstract(map);
  return map;
}

TypeId Derivation::derivativeType(DerivativeKind kind) const {
  Context &context = types.context;
  FunctionType derivative = base;
  derivative.results.insert(
      derivative.results.begin() + linearMapPosition(context, base),
      context.getModified(Modifier::Owned,
                          linearMapType(kind).encode(context)));
  return derivative.encode(context);
}

bool Derivation::isDerivativeType(DerivativeKind kind, TypeId actual) const {
  Context &context = types.context;
  std::optional<FunctionType> given = FunctionType::decode(context, actual);
  size_t position = linearMapPosition(context, base);
  if (!given || position >= given->results.size())
    return false;
  TypeNode map = context[given->results[position]];
  given->results.erase(given->results.begin() + position);
  return *given == base && map.is(Modifier::Owned) &&
         FunctionType::decode(context, map[0]) == linearMapType(kind);
}
