// Whether a type is trivial, loadable or address-only.

#include "witness/IR/TypeSystem/CallTypes.h"
#include "witness/IR/TypeSystem/TangentSpaces.h"

using namespace witness;

void LayoutRange::include(const LayoutRange &member) {
  least = std::max(least, member.least);
  most = std::max(most, member.most);
  doubt = least == most ? TypeId() : doubt ? doubt : member.doubt;
}

LayoutRange TangentSpaces::layoutOf(TypeId type,
                                    GenericEnvironment &environment) {
  std::pair key(type, context[type].has(HasParameter)
                          ? environment.signatureType
                          : TypeId());
  LayoutRange layout(Layout::Trivial, type);
  if (auto [entry, isNew] = layouts.try_emplace(key); !isNew)
    return entry->second ? *entry->second : breakCycle(layout);
  Descent descent(*this);
  if (!descent.isTooDeep())
    layout = computeLayout(reduce(type, environment), environment);
  return layouts[key].emplace(layout);
}

static LayoutRange layoutOfBuiltin(StringRef name, TypeId type) {
  if (name == "NativeObject" || name == "BridgeObject")
    return Layout::Loadable;
  bool isTrivial = llvm::any_of(std::array{"Int", "FPIEEE", "Vec"},
                                [&](StringRef prefix) {
                                  return name.starts_with(prefix);
                                }) ||
                   llvm::is_contained({"Word", "RawPointer", "SILToken"}, name);
  return isTrivial ? Layout::Trivial : LayoutRange(Layout::Trivial, type);
}

LayoutRange TangentSpaces::computeLayout(TypeId type,
                                         GenericEnvironment &environment) {
  if (isTypeParameter(context, type)) {
    Verdict isClass = environment.isClassBound(type);
    if (isClass == Verdict::Unknown)
      return {Layout::Loadable, environment.classOf(type).unknownBound};
    return isClass == Verdict::Yes ? Layout::Loadable : Layout::AddressOnly;
  }
  if (std::optional<CustomType> custom = hook ? hook(type) : std::nullopt)
    return custom->layout;

  TypeNode node = context[type];
  if (std::optional<FunctionType> function =
          FunctionType::decode(context, type)) {
    NameId convention = function->findAttribute(context, Modifier::Convention);
    return closureOf(context, *function) != Closure::None ||
                   context[convention].starts_with("@convention(block")
               ? Layout::Loadable
               : Layout::Trivial;
  }
  switch (node.kind) {
  case TypeKind::Tuple:
  case TypeKind::Labeled: {
    LayoutRange layout;
    for (TypeId element : node.children())
      layout.include(layoutOf(element, environment));
    return layout;
  }
  case TypeKind::Metatype:
    return Layout::Trivial;
  case TypeKind::Box:
    return Layout::Loadable;
  case TypeKind::Modified:
    if (node.is(Modifier::Any))
      return layoutOfExistential(node[0]);
    if (node.is(Modifier::Weak))
      return Layout::AddressOnly;
    if (node.is(Modifier::Unmanaged))
      return Layout::Trivial;
    if (node.is(Modifier::Some) || node.is(Modifier::OpaqueResult))
      return {Layout::Trivial, findUnknown(type)};
    return layoutOf(node[0], environment);
  default:
    break;
  }

  if (StringRef name = builtinNameOf(context, type); !name.empty())
    return layoutOfBuiltin(name, type);
  const Nominal *nominal = catalog.find(type);
  if (!nominal || !nominal->isKnown() || nominal->mayHideAnother)
    return {Layout::Trivial, type};
  if (nominal->kind() == DeclarationKind::Protocol)
    return layoutOfExistential(type);
  return nominal->standard ? layoutOfStandard(*nominal, type, environment)
                           : layoutOfDeclared(*nominal, type, environment);
}

LayoutRange TangentSpaces::layoutOfExistential(TypeId constraint) {
  TypeNode node = context[constraint];
  if (node.is(TypeKind::Metatype))
    return Layout::Trivial;
  // Errors are boxed.
  if (node.is(TypeKind::Named) && context[node.name()] == "Error")
    return Layout::Loadable;
  TypeId self = context.getParameter({0, 0});
  Signature opened{
      {context.getList(self)},
      {1},
      {context.getType(TypeKind::Conformance, {self, constraint})}};
  return layoutOf(self, environmentOf(opened.encode(context)));
}

LayoutRange TangentSpaces::layoutOfStandard(const Nominal &nominal, TypeId type,
                                            GenericEnvironment &environment) {
  LayoutRule rule = nominal.standard->layout;
  if (rule == LayoutRule::Trivial)
    return Layout::Trivial;
  if (rule == LayoutRule::Loadable)
    return Layout::Loadable;
  if (rule == LayoutRule::AddressOnly)
    return Layout::AddressOnly;
  LayoutRange layout;
  for (TypeId argument : catalog.argumentsOf(type)) {
    TypeId stored = rule == LayoutRule::OfTangent
                        ? tangentOf(argument, environment).type
                        : argument;
    layout.include(layoutOf(stored ? stored : unknown(argument), environment));
  }
  return layout;
}

LayoutRange TangentSpaces::layoutOfDeclared(const Nominal &nominal, TypeId type,
                                            GenericEnvironment &environment) {
  if (nominal.kind() == DeclarationKind::Class)
    return Layout::Loadable;
  std::optional<StoredMembers> members = storedMembersOf(nominal, type);
  if (!members)
    return {Layout::Trivial, type};

  LayoutRange layout;
  for (const StoredMember &member : *members)
    layout.include(member.isWeak    ? Layout::AddressOnly
                   : member.isBoxed ? Layout::Loadable
                                    : layoutOf(member.type, environment));
  // One that cannot be copied, or cannot escape, has ownership.
  if (catalog.suppressesConformance(nominal))
    layout.include({Layout::Trivial, type});
  if (isExportedAndUnfrozen(nominal) && mayEvolve(*nominal.declaringModule))
    layout.include({Layout::Trivial, type});
  return layout;
}

/// Library evolution makes such a struct or enum address-only.
bool TangentSpaces::isExportedAndUnfrozen(const Nominal &nominal) {
  if (nominal.standard || !nominal.declaration ||
      (nominal.kind() != DeclarationKind::Struct &&
       nominal.kind() != DeclarationKind::Enum) ||
      nominal.declaration->has(IsFrozen))
    return false;
  // A synthesized tangent takes its parent's access, and prints none.
  const Nominal *parent = nominal.declaration->name == names::tangentVector
                              ? catalog.parentOf(nominal)
                              : nullptr;
  return nominal.declaration->has(IsExported) ||
         (parent && parent->declaration &&
          parent->declaration->has(IsExported) &&
          !parent->declaration->has(IsFrozen));
}

/// The flag for library evolution leaves no mark, but one such type that is
/// passed directly shows that it was off.
bool TangentSpaces::mayEvolve(const Module &module) {
  auto [entry, isNew] = evolving.try_emplace(&module, true);
  if (!isNew)
    return entry->second;
  auto showsFixedLayout = [&](TypeId parameter) {
    Slot slot = Slot::decode(context, parameter);
    const Nominal *nominal =
        slot.isIndirect() ? nullptr : catalog.find(slot.type);
    return nominal && nominal->declaringModule == &module &&
           isExportedAndUnfrozen(*nominal);
  };
  auto hasFixedLayout = [&](const Function &function) {
    // The optimizer's private copies may pass anything directly.
    if (function.linkage == Linkage::Shared ||
        function.linkage == Linkage::Private)
      return false;
    std::optional<FunctionType> type =
        FunctionType::decode(context, context.canonical(function.type));
    return type &&
           llvm::any_of(llvm::concat<TypeId>(type->parameters, type->results),
                        showsFixedLayout);
  };
  return entry->second = llvm::none_of(module.functions(), hasFixedLayout);
}
