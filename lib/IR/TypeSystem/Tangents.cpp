// The tangent of a type. docs/derivative-types.md states the rules.

#include "witness/IR/TypeSystem/TangentSpaces.h"

using namespace witness;

Tangent TangentSpaces::tangentOf(TypeId type, GenericEnvironment &environment) {
  std::pair key(type, context[type].has(HasParameter)
                          ? environment.signatureType
                          : TypeId());
  if (auto [entry, isNew] = tangents.try_emplace(key); !isNew)
    return entry->second ? *entry->second
                         : breakCycle(undecidedTangentOf(type));
  size_t cutsBefore = numCuts;
  Descent descent(*this);
  Tangent tangent = descent.isTooDeep() ? undecidedTangentOf(type)
                                        : computeTangent(type, environment);
  // What was cut off may have held the conformance.
  if (tangent.type ? context[tangent.type].exceedsLimits()
                   : numCuts != cutsBefore)
    tangent = undecidedTangentOf(type);
  if (!tangent.doubt)
    tangent.doubt = findUnknown(tangent.type);
  return tangents[key].emplace(tangent);
}

TypeId TangentSpaces::projectTangent(TypeId type) {
  return tangentOf(type, environmentOf({})).type;
}

Tangent TangentSpaces::computeTangent(TypeId type,
                                      GenericEnvironment &environment) {
  if (isTypeParameter(context, type))
    return tangentOfParameter(type, environment);
  if (std::optional<CustomType> custom = hook ? hook(type) : std::nullopt)
    return {context.canonical(custom->tangent)};

  TypeNode node = context[type];
  if (node.is(TypeKind::Tuple))
    return tangentOfTuple(node, environment);
  if (node.is(Modifier::DynamicSelf) || node.is(Modifier::MoveOnly))
    return tangentOf(node[0], environment);
  if (node.has(HasOpaque | HasLocalArchetype) && !catalog.find(type))
    return undecidedTangentOf(type);
  const Nominal *nominal = catalog.find(type);
  if (!nominal || !builtinNameOf(context, type).empty())
    return {};
  if (nominal->isAmbiguous)
    return undecidedTangentOf(type);
  if (nominal->standard && nominal->standard->hasTangent() &&
      !isRetroactive(*nominal, type, environment))
    return tangentOfStandard(*nominal, type, environment);
  return tangentOfDeclared(*nominal, type, environment);
}

/// `CGFloat` conforms on some platforms only. On the others a module may
/// declare the conformance, with any tangent.
bool TangentSpaces::isRetroactive(const Nominal &nominal, TypeId type,
                                  GenericEnvironment &environment) {
  return nominal.standard->module.empty() &&
         checkConformance(nominal, type, environment).type &&
         (findTypeWitness(nominal, type, names::tangentVector) ||
          catalog.findNested(nominal, names::tangentVector));
}

Tangent TangentSpaces::tangentOfParameter(TypeId type,
                                          GenericEnvironment &environment) {
  Tangent tangent{context.getMember(type, names::tangentVector)};
  // Without a signature the caller vouches for the conformance.
  if (!environment.signatureType)
    return tangent;
  Verdict conforms =
      environment.conforms(type, context.getNamed(names::differentiable));
  if (conforms == Verdict::Yes)
    return tangent;
  const GenericEnvironment::Class &equal = environment.classOf(type);
  tangent.doubt = equal.unknownBound;
  if (TypeId superclass = equal.superclass;
      superclass && conforms == Verdict::No) {
    Tangent inherited = tangentOf(reduce(superclass, environment), environment);
    return inherited.type ? Tangent{tangent.type, inherited.doubt} : inherited;
  }
  return conforms == Verdict::No ? Tangent() : tangent;
}

Tangent TangentSpaces::tangentOfTuple(TypeNode tuple,
                                      GenericEnvironment &environment) {
  SmallVector<TypeId> elements;
  TypeId last, doubt;
  for (TypeId element : tuple.children()) {
    TypeNode node = context[element];
    bool isLabeled = node.is(TypeKind::Labeled);
    Tangent tangent = tangentOf(isLabeled ? node[0] : element, environment);
    if (!tangent.type)
      continue;
    doubt = tangent.doubt ? tangent.doubt : doubt;
    last = tangent.type;
    elements.push_back(isLabeled ? context.getType(node.kind, node.name(), last)
                                 : last);
  }
  TypeId result = elements.size() == 1 ? last : context.getTuple(elements);
  // An element that may have no tangent leaves even the shape open.
  return {doubt ? unknown(result) : result, doubt};
}

Tangent TangentSpaces::tangentOfStandard(const Nominal &nominal, TypeId type,
                                         GenericEnvironment &environment) {
  TangentRule rule = nominal.standard->tangent;
  if (rule == TangentRule::Itself)
    return {type};
  if (rule == TangentRule::Erased)
    return {context.getNamed(context.getName("AnyDerivative"))};

  SmallVector<TypeId, 4> arguments = catalog.argumentsOf(type);
  Tangent tangent =
      arguments.size() == 1 ? tangentOf(arguments[0], environment) : Tangent();
  if (!tangent.type)
    return tangent;
  if (rule == TangentRule::View)
    tangent.type =
        context.getMember(context.getNamed(names::array, tangent.type),
                          names::differentiableView);
  else if (rule == TangentRule::Optional)
    tangent.type = context.getMember(
        context.getNamed(names::optional, arguments), names::tangentVector);
  else
    tangent.type = type;
  return tangent;
}

Tangent TangentSpaces::tangentOfDeclared(const Nominal &nominal, TypeId type,
                                         GenericEnvironment &environment) {
  TypeId member = context.getMember(type, names::tangentVector);
  Tangent conformance = checkConformance(nominal, type, environment);
  if (TypeId superclass = superclassOf(nominal, type))
    if (Tangent inherited =
            tangentOf(reduce(superclass, environment), environment);
        inherited.type && (!inherited.doubt || !conformance.type))
      return inherited;
  if (!conformance.type)
    return conformance;

  TypeId tangent = findTypeWitness(nominal, type, names::tangentVector);
  const Nominal *nested = catalog.findNested(nominal, names::tangentVector);
  if (!tangent && nested && nested->isKnown()) {
    tangent = expandAliases(member);
  }
  if (!tangent)
    return {unknown(member), type};
  // A type that declares a tangent most likely conforms, by whichever protocol.
  return {tangent, conformance.doubt == type ? TypeId() : conformance.doubt};
}

/// Gives any type as the tangent if the conformance holds or may hold.
Tangent TangentSpaces::checkConformance(const Nominal &nominal, TypeId type,
                                        GenericEnvironment &environment) {
  TypeId differentiable = context.getNamed(names::differentiable);
  for (auto [table, module] : nominal.conformances)
    if (ConformanceHeader header = ConformanceHeader::decode(context, *table);
        header.protocol == differentiable)
      return checkConditions(
          Signature::decode(context, header.scope).requirements, header.scope,
          type, environment);

  bool mayConform = !nominal.isKnown();
  TypeId self = context.getParameter({0, 0});
  SmallVector<const Declaration *, 4> declarations(nominal.extensions.begin(),
                                                   nominal.extensions.end());
  if (nominal.declaration)
    declarations.push_back(nominal.declaration);
  for (const Declaration *declaration : declarations) {
    if (!declaration->inherited)
      continue;
    Signature inheritance{{context.getList(self)}, {1}};
    SmallVector<TypeId, 4> conditions;
    for (TypeId requirement : catalog.requirementsOf(*declaration, self))
      (context[requirement][0] == self ? inheritance.requirements : conditions)
          .push_back(requirement);
    Verdict conforms =
        environmentOf(context.canonical(inheritance.encode(context)))
            .conforms(self, differentiable);
    if (conforms == Verdict::Yes)
      return checkConditions(conditions, catalog.scopeOf(nominal), type,
                             environment);
    // An enum also inherits its raw type, which is no protocol.
    mayConform |=
        conforms == Verdict::Unknown && nominal.kind() != DeclarationKind::Enum;
  }
  if (mayConform)
    return {type, type};
  bool isClosed =
      nominal.kind() == DeclarationKind::Protocol ||
      (nominal.standard && nominal.standard->tangent == TangentRule::None);
  return {.extensible = isClosed ? TypeId() : type};
}

Tangent TangentSpaces::checkConditions(ArrayRef<TypeId> conditions,
                                       TypeId scope, TypeId type,
                                       GenericEnvironment &environment) {
  Tangent result{type};
  Signature signature = Signature::decode(context, scope);
  SmallVector<TypeId, 4> arguments = catalog.argumentsOf(type);
  if (signature.numParameters() != arguments.size())
    return result;
  for (TypeId condition : conditions) {
    TypeNode node = context[context.canonical(condition, scope)];
    if (!context[node[0]].is(TypeKind::Parameter))
      continue;
    TypeId subject =
        reduce(instantiate(node[0], signature, arguments), environment);
    if (node.is(TypeKind::Conformance) &&
        context[node[1]].isNamed(names::differentiable)) {
      Tangent tangent = tangentOf(subject, environment);
      if (!tangent.type)
        return tangent;
      result.doubt = result.doubt ? result.doubt : tangent.doubt;
    } else if (node.is(TypeKind::SameType) &&
               !context[node[1]].has(HasParameter)) {
      const Nominal *wanted = catalog.find(node[1]),
                    *given = catalog.find(subject);
      if (wanted && given && wanted->standard && given->standard &&
          wanted != given)
        return {};
    }
  }
  return result;
}
