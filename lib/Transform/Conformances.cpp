// Decides whether concrete types meet requirements.

#include "witness/Transform/Specializer.h"

using namespace witness;

bool Specializer::isClass(TypeId type) {
  const Nominal *nominal = rules.types.catalog.find(type);
  return nominal && nominal->kind() == DeclarationKind::Class;
}

TypeId Specializer::superclassOf(TypeId type) {
  const Nominal *nominal = rules.types.catalog.find(type);
  return nominal ? rules.types.superclassOf(*nominal, type) : TypeId();
}

SmallVector<TypeId, 4> Specializer::ancestryOf(TypeId type) {
  SmallVector<TypeId, 4> types;
  for (; type && types.size() < limits::declarationDepth;
       type = superclassOf(type))
    types.push_back(type);
  return types;
}

bool Specializer::isFromLibrary(TypeId type) {
  const Nominal *nominal = rules.types.catalog.find(type);
  if (!nominal || !nominal->declaringModule)
    return nominal && nominal->isKnown();
  auto [entry, isNew] = libraries.try_emplace(nominal->declaringModule);
  if (isNew)
    entry->second = bool(libraryNameOf(*nominal->declaringModule));
  return entry->second;
}

Verdict Specializer::meets(TypeId requirement, const Signature &signature,
                           ArrayRef<TypeId> arguments) {
  TypeResolver &types = rules.types;
  auto sideOf = [&](size_t index) {
    return types.expandAliases(
        types.instantiate(context[requirement][index], signature, arguments));
  };
  TypeId subject = sideOf(0), other = sideOf(1);
  if (types.findUnknown(subject) || types.findUnknown(other))
    return Verdict::Unknown;
  if (context[requirement].is(TypeKind::SameType))
    return subject == other ? Verdict::Yes : Verdict::No;
  return conforms(subject, other);
}

Verdict Specializer::conformsToProtocol(TypeId type, TypeId protocol) {
  for (TypeId self : ancestryOf(type)) {
    const Nominal *nominal = rules.types.catalog.find(self);
    if (!nominal)
      return Verdict::No;
    for (auto [table, module] : nominal->conformances) {
      ConformanceHeader header = ConformanceHeader::decode(context, *table);
      if (header.protocol != protocol)
        continue;
      Signature conditions =
          Signature::decode(context, context.canonical(header.scope));
      SmallVector<TypeId, 4> arguments = rules.types.catalog.argumentsOf(self);
      Verdict verdict = Verdict::Yes;
      for (TypeId condition : conditions.requirements)
        verdict = std::min(verdict, meets(condition, conditions, arguments));
      return verdict;
    }
    if (!nominal->isKnown())
      return Verdict::Unknown;
  }
  const Nominal *declared = rules.types.catalog.find(protocol);
  bool isDecided =
      declared->isKnown() &&
      (hasWholeLibrary || !isFromLibrary(type) || !isFromLibrary(protocol));
  return isDecided ? Verdict::No : Verdict::Unknown;
}

Verdict Specializer::conforms(TypeId type, TypeId bound) {
  TypeNode node = context[bound];
  if (node.is(TypeKind::Inverse) || type == bound)
    return Verdict::Yes;
  if (node.is(Modifier::Any))
    return conforms(type, node[0]);
  if (node.is(TypeKind::Composition)) {
    Verdict verdict = Verdict::Yes;
    for (TypeId part : node.children())
      verdict = std::min(verdict, conforms(type, part));
    return verdict;
  }
  const Nominal *nominal = rules.types.catalog.find(bound);
  if (!nominal)
    return Verdict::Unknown;
  if (node.isNamed(names::anyObject))
    return isClass(type) ? Verdict::Yes : Verdict::No;
  if (context[node.name()] == "Any" ||
      (nominal->standardProtocol && nominal->standardProtocol->isMarker))
    return Verdict::Yes;
  if (isClass(bound))
    return llvm::is_contained(ancestryOf(type), bound) ? Verdict::Yes
                                                       : Verdict::No;
  // The arguments of `any Sequence<Int>` are not matched.
  if (nominal->path != bound)
    return std::min(Verdict::Unknown, conforms(type, nominal->path));

  // A conformance that needs itself holds, and one that keeps growing does not.
  auto [entry, isNew] = conformances.try_emplace({type, bound}, Verdict::Yes);
  if (!isNew)
    return entry->second;
  Verdict verdict = context[type].exceedsLimits()
                        ? Verdict::Unknown
                        : conformsToProtocol(type, bound);
  return conformances[{type, bound}] = verdict;
}
