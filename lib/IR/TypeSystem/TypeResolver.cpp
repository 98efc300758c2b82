// Sees through type aliases, member types and same-type requirements.

#include "witness/IR/TypeSystem/TypeResolver.h"

using namespace witness;

GenericEnvironment &TypeResolver::environmentOf(TypeId signature) {
  return environments.try_emplace(signature, catalog, signature).first->second;
}

TypeId TypeResolver::unknown(TypeId description) {
  TypeNode node = context[description];
  if (node.is(Modifier::Some))
    return description;
  TypeId result = context.getModified(Modifier::Some, description);
  return context[result].exceedsLimits() ? orUnknown({}) : result;
}

TypeId TypeResolver::findUnknown(TypeId type) const {
  if (!type || !context[type].has(HasOpaque))
    return {};
  TypeNode node = context[type];
  if (node.is(Modifier::OpaqueResult))
    return type;
  if (node.is(Modifier::Some))
    return context[node[0]].has(HasOpaque) ? findUnknown(node[0]) : node[0];
  for (TypeId child : node.children())
    if (TypeId found = findUnknown(child))
      return found;
  return {};
}

TypeId TypeResolver::reduce(TypeId type, GenericEnvironment &environment) {
  // The answer stays unknown while it is computed, in case it needs itself.
  std::optional<TypeId> &known = environment.reducedOf(type);
  if (known)
    return *known ? *known : breakCycle(unknown(type));
  known.emplace();
  Descent descent(*this);
  TypeId result =
      descent.isTooDeep() ? TypeId() : computeReduced(type, environment);
  return environment.reducedOf(type).emplace(result ? result : unknown(type));
}

static bool isRootedInOpaqueResult(const Context &context, TypeId type) {
  while (context[type].is(TypeKind::Member))
    type = context[type][0];
  return context[type].is(Modifier::OpaqueResult);
}

TypeId TypeResolver::computeReduced(TypeId type,
                                    GenericEnvironment &environment) {
  TypeNode node = context[type];
  if (findUnderlyingType && isRootedInOpaqueResult(context, type))
    if (TypeId underlying =
            node.is(TypeKind::Member)
                ? project(reduce(node[0], environment), node.name())
                : findUnderlyingType(type))
      return reduce(underlying, environment);
  if (node.is(Modifier::Some) || node.is(Modifier::OpaqueResult) ||
      node.is(TypeKind::Opened))
    return type;

  if (isTypeParameter(context, type)) {
    if (!environment.signatureType)
      return type;
    const GenericEnvironment::Class &equal = environment.classOf(type);
    // What a function type becomes in SIL depends on where it stands.
    if (equal.concrete)
      return needsLowering(equal.concrete)
                 ? unknown(type)
                 : reduce(equal.concrete, environment);
    TypeId anchor = equal.anchor;
    if (!node.is(TypeKind::Member))
      return anchor;
    TypeId base = reduce(node[0], environment);
    if (!isTypeParameter(context, base))
      return reduce(project(base, node.name()), environment);
    if (TypeId superclass = environment.classOf(base).superclass)
      if (TypeId member = project(superclass, node.name());
          !context[member].has(HasOpaque))
        return reduce(member, environment);
    return anchor;
  }

  type = rewriteChildren(
      context, type, [&](TypeId child) { return reduce(child, environment); });
  const Nominal *nominal = type ? catalog.find(type) : nullptr;
  if (!nominal)
    return type;
  if (nominal->kind() == DeclarationKind::TypeAlias)
    return followAliases(type, environment);
  if (nominal->isKnown() || nominal->isAmbiguous)
    return type;
  // People write `CDouble`, `Float.TangentVector` and `Array<Float>.Element`.
  node = context[type];
  if (node.is(TypeKind::Named)) {
    StringRef target = findStandardAlias(context[node.name()]);
    return target.empty() ? type : context.getNamed(context.getName(target));
  }
  const Nominal *parent = catalog.parentOf(*nominal);
  TypeId member = node.name() == names::tangentVector ? projectTangent(node[0])
                  : parent->isKnown() && node.numChildren == 1
                      ? argumentNamed(*parent, node[0], node.name())
                      : TypeId();
  if (member && member != type && !context[member].has(HasOpaque))
    return reduce(member, environment);
  return type;
}

/// A loop, so that a chain of any length takes no stack.
TypeId TypeResolver::followAliases(TypeId type,
                                   GenericEnvironment &environment) {
  SmallVector<TypeId> chain;
  for (const Nominal *alias = catalog.find(type);; alias = catalog.find(type)) {
    // A generic alias could grow its arguments without end.
    bool isPlain = alias && alias->kind() == DeclarationKind::TypeAlias &&
                   (chain.empty() || alias->path == type);
    if (!isPlain || (!chain.empty() && environment.reducedOf(type)))
      break;
    environment.reducedOf(type).emplace();
    chain.push_back(type);
    TypeId target = alias->declaration->type;
    type = target && !needsLowering(target)
               ? substituteWritten(target, *alias, type)
               : unknown(type);
    // `typealias Index = Outer.Index` is how swiftc prints a type witness.
    // Unlike a longer cycle, it has one answer whatever is asked first.
    if (type == chain.back())
      type = unknown(type);
  }
  type = reduce(type, environment);
  for (TypeId link : chain)
    environment.reducedOf(link) = type;
  return type;
}

TypeId TypeResolver::instantiate(TypeId type, const Signature &signature,
                                 ArrayRef<TypeId> arguments) {
  TypeNode node = context[type];
  if (!node.has(HasParameter))
    return type;
  Descent descent(*this);
  if (descent.isTooDeep())
    return orUnknown({});
  if (node.is(TypeKind::Parameter))
    return orUnknown(substitute(context, type, signature, arguments));
  if (node.is(TypeKind::Member) && isTypeParameter(context, type))
    return project(instantiate(node[0], signature, arguments), node.name());
  return orUnknown(rewriteChildren(context, type, [&](TypeId child) {
    return instantiate(child, signature, arguments);
  }));
}

TypeId TypeResolver::project(TypeId base, NameId name) {
  TypeId member = context.getMember(base, name);
  if (isTypeParameter(context, base) && !context[member].exceedsLimits())
    return member;
  auto [entry, isNew] = projections.try_emplace({base, name});
  if (!isNew)
    return entry->second ? entry->second : breakCycle(unknown(member));
  Descent descent(*this);
  TypeId result =
      descent.isTooDeep() ? TypeId() : computeProjection(base, name);
  return projections[{base, name}] = result && !context[result].exceedsLimits()
                                         ? result
                                         : unknown(member);
}

TypeId TypeResolver::computeProjection(TypeId base, NameId name) {
  if (context[base].is(Modifier::Some))
    return base;
  const Nominal *nominal = catalog.find(base);
  if (!nominal || nominal->isAmbiguous)
    return {};
  if (name == names::tangentVector)
    if (TypeId tangent = projectTangent(base))
      return tangent;
  if (TypeId witness = findTypeWitness(*nominal, base, name))
    return needsLowering(witness) ? TypeId() : witness;
  if (const Nominal *nested = catalog.findNested(*nominal, name))
    return nested->isAmbiguous ? TypeId()
                               : expandAliases(context.getMember(base, name));

  return argumentNamed(*nominal, base, name);
}

/// A generic parameter is a member type too, as in `Array<Float>.Element`.
TypeId TypeResolver::argumentNamed(const Nominal &nominal, TypeId base,
                                   NameId name) {
  TypeId scope = catalog.scopeOf(nominal),
         parameter = context.canonical(context.getNamed(name), scope);
  if (!context[parameter].is(TypeKind::Parameter))
    return {};
  return substitute(context, parameter, Signature::decode(context, scope),
                    catalog.argumentsOf(base));
}

TypeId TypeResolver::findTypeWitness(const Nominal &nominal, TypeId type,
                                     NameId name) {
  TypeId found;
  for (auto [table, module] : nominal.conformances) {
    for (const Table::Entry &entry : table->entries) {
      PhraseView phrase = context.view(entry.phrase);
      if (phrase.keyword() != "associated_type" || !phrase.formalType(1) ||
          !context[phrase.formalType(0)].isNamed(name))
        continue;
      ConformanceHeader header = ConformanceHeader::decode(context, *table);
      Signature signature = Signature::decode(context, header.scope);
      SmallVector<TypeId, 4> arguments = catalog.argumentsOf(type);
      // A type within a generic function has parameters that it does not print.
      if (signature.numParameters() != arguments.size())
        return unknown(context.getMember(type, name));
      TypeId written = context.canonical(phrase.formalType(1), header.scope);
      TypeId witness = instantiate(written, signature, arguments);
      // Unlike SIL types, these keep the alias that they were declared with.
      if (const Nominal *named = catalog.find(witness);
          !named || named->isKnown() || named->conformances.empty())
        witness = expandAliases(witness);
      if (found && found != witness)
        return unknown(context.getMember(type, name));
      found = witness;
    }
  }
  return found;
}

/// Gives the names in a type their parents, as they are seen from within
/// `owner`.
TypeId TypeResolver::qualify(TypeId type, const Nominal &owner) {
  TypeNode node = context[type];
  if (node.is(Modifier::Some) || node.is(Modifier::OpaqueResult) ||
      isTypeParameter(context, type))
    return type;
  if (!builtinNameOf(context, type).empty())
    return type;
  Descent descent(*this);
  if (descent.isTooDeep() ||
      !(type = rewriteChildren(context, type, [&](TypeId child) {
          return qualify(child, owner);
        })))
    return {};
  node = context[type];

  if (node.is(TypeKind::Member)) {
    const Nominal *nominal = catalog.find(type);
    if (nominal && nominal->isKnown())
      return type;
    return node.numChildren == 1 ? project(expandAliases(node[0]), node.name())
                                 : unknown(type);
  }
  if (!node.is(TypeKind::Named))
    return type;
  for (const Nominal *scope = &owner; scope; scope = catalog.parentOf(*scope)) {
    if (scope->kind() == DeclarationKind::TypeAlias)
      continue;
    if (node.name() == names::selfType)
      return catalog.declaredTypeOf(*scope);
    // The compiler qualifies every name, so a type that the file declares wins.
    const Nominal *nested = catalog.findNested(*scope, node.name());
    const Nominal *outer = catalog.find(type);
    if (nested && !outer->declaration && !outer->standard &&
        !outer->standardProtocol) {
      SmallVector<TypeId, 4> children = {catalog.declaredTypeOf(*scope)};
      llvm::append_range(children, node.children());
      return context.getType(TypeKind::Member, node.name(), children);
    }
  }
  // A name from another module may be an alias there.
  return catalog.find(type)->isKnown() ? type : unknown(type);
}

TypeId TypeResolver::substituteWritten(TypeId written, const Nominal &owner,
                                       TypeId type) {
  TypeId scope = catalog.scopeOf(owner);
  TypeId qualified =
      orUnknown(qualify(context.canonical(written, scope), owner));
  Signature signature = Signature::decode(context, scope);
  SmallVector<TypeId, 4> arguments = catalog.argumentsOf(type);
  if (signature.numParameters() != arguments.size())
    return unknown(type);
  return instantiate(qualified, signature, arguments);
}

TypeId TypeResolver::superclassOf(const Nominal &nominal, TypeId type) {
  if (nominal.kind() != DeclarationKind::Class || !nominal.declaration ||
      !nominal.declaration->inherited)
    return {};
  ArrayRef<TypeId> inherited =
      context[nominal.declaration->inherited].children();
  TypeId first = inherited.empty()
                     ? TypeId()
                     : resolveWritten(inherited[0], nominal, type);
  const Nominal *base = first ? catalog.find(first) : nullptr;
  return base && base->kind() == DeclarationKind::Class ? first : TypeId();
}

std::optional<StoredMembers>
TypeResolver::storedMembersOf(const Nominal &nominal, TypeId type) {
  std::optional<ArrayRef<Declaration>> members = catalog.membersOf(nominal);
  if (!members)
    return std::nullopt;
  StoredMembers found;
  for (const Declaration &member : *members) {
    bool isField = member.kind == DeclarationKind::Variable &&
                   member.has(IsStored) && !member.has(IsStatic);
    if (!isField && member.kind != DeclarationKind::Case)
      continue;
    if (!member.type || (isField && !member.name))
      return std::nullopt;
    if (isField) {
      found.push_back({.name = unquoted(context[member.name]),
                       .type = resolveWritten(member.type, nominal, type),
                       .isNoDerivative = member.has(IsNoDerivative),
                       .isWeak = member.has(IsWeak)});
      continue;
    }
    bool isBoxed =
        member.has(IsIndirect) ||
        (nominal.declaration && nominal.declaration->has(IsIndirect));
    for (TypeId id : context[member.type].children())
      if (TypeNode labeled = context[id]; labeled.is(TypeKind::Labeled))
        found.push_back({.name = unquoted(context[labeled.name()]),
                         .type = resolveWritten(labeled[0], nominal, type),
                         .isBoxed = isBoxed,
                         .hasPayload = labeled[0] != context.getTuple({})});
  }
  return found;
}
