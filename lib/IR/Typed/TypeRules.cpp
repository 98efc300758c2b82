// The rules for values, aggregates and builtins.

#include "witness/IR/Typed/TypeRules.h"
#include "witness/Support/Status.h"

using namespace witness;

TypeId TypeRules::objectTypeOf(TypeId type) const {
  while (type && (context[type].is(TypeKind::Address) ||
                  context[type].is(Modifier::MoveOnly) ||
                  context[type].is(Modifier::DynamicSelf)))
    type = context[type][0];
  return type;
}

TypeId TypeRules::asWritten(TypeId type) {
  if (!type || !context[type].has(HasOpaque))
    return type;
  if (context[type].is(Modifier::Some))
    return asWritten(context[type][0]);
  return rewriteChildren(context, type,
                         [&](TypeId child) { return asWritten(child); });
}

/// A closure that does not escape has had ownership only since Swift 5.9.
static bool hasNoEscape(const Context &context, TypeId type) {
  TypeNode node = context[type];
  if (!node.has(HasLowering) || node.is(TypeKind::Function))
    return false;
  return node.is(Modifier::NoEscape) ||
         llvm::any_of(node.children(), [&](TypeId child) {
           return child && hasNoEscape(context, child);
         });
}

/// A protocol may require an associated type to be a concrete one, as in
/// `Words.Element == UInt`, which the table of the library's protocols omits.
static bool hasAssociatedType(const Context &context, TypeId type) {
  TypeNode node = context[type];
  if (!node.has(HasParameter))
    return false;
  if (node.is(TypeKind::Member) && node.name() != names::tangentVector &&
      isTypeParameter(context, type))
    return true;
  return llvm::any_of(node.children(), [&](TypeId child) {
    return child && hasAssociatedType(context, child);
  });
}

Triviality TypeRules::computeTriviality(TypeId type,
                                        GenericEnvironment &environment) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Address))
    return Triviality::Trivial;
  if (node.is(Modifier::MoveOnly))
    return Triviality::NonTrivial;
  if (node.has(HasPack | HasLocalArchetype) || hasNoEscape(context, type))
    return Triviality::Unknown;
  LayoutRange layout = types.layoutOf(type, environment);
  // What is `BitwiseCopyable` is address-only and trivial.
  if (layout.least == Layout::AddressOnly && node.has(HasParameter) &&
      (environment.mayHaveTrivialParameter() ||
       hasAssociatedType(context, type)))
    return Triviality::Unknown;
  return layout.least != Layout::Trivial  ? Triviality::NonTrivial
         : layout.most == Layout::Trivial ? Triviality::Trivial
                                          : Triviality::Unknown;
}

Triviality TypeRules::trivialityOf(TypeId type,
                                   GenericEnvironment &environment) {
  if (!type)
    return Triviality::Unknown;
  if (context[type].has(HasParameter))
    return computeTriviality(type, environment);
  std::optional<Triviality> &known = trivialities[type];
  if (!known)
    known = computeTriviality(type, environment);
  return *known;
}

/// SIL spells a function or a metatype differently from Swift, unless it is a
/// generic argument of something other than an Optional. How depends on where
/// it stands, which is not modelled.
TypeId TypeRules::lowerFormal(TypeId type) {
  TypeNode node = context[type];
  if (!types.needsLowering(type) && !node.has(HasPack))
    return type;
  if (!node.has(HasPack)) {
    if (node.is(TypeKind::Tuple) || node.is(TypeKind::Labeled) ||
        node.isNamed(names::optional))
      if (TypeId lowered = rewriteChildren(
              context, type, [&](TypeId child) { return lowerFormal(child); }))
        return lowered;
    // A generic alias may stand for its argument.
    const Nominal *nominal = types.catalog.find(type);
    if ((node.is(TypeKind::Named) || node.is(TypeKind::Member)) &&
        !(nominal && nominal->kind() == DeclarationKind::TypeAlias))
      return type;
  }
  return types.unknown(type);
}

TypeId TypeRules::boxOf(TypeId field) {
  TypeId fields = context.getList(context.getModified(Modifier::Var, field));
  return context.getType(TypeKind::Box, {TypeId(), fields, TypeId()});
}

std::optional<Aggregate> TypeRules::computeAggregate(TypeId type) {
  const Nominal *nominal = types.catalog.find(type);
  if (!nominal || !nominal->isKnown() || nominal->mayHideAnother)
    return std::nullopt;
  std::optional<StoredMembers> members = types.storedMembersOf(*nominal, type);
  if (!members)
    return std::nullopt;

  Aggregate aggregate{nominal, nominal->kind(), std::move(*members),
                      Aggregate::Index()};
  // The argument of a SIL Optional is a SIL type already.
  bool isOptional = nominal->standard &&
                    context[type].isNamed(names::optional) &&
                    context[type].numChildren == 1;
  for (auto [index, member] : llvm::enumerate(aggregate.members)) {
    if (isOptional && member.hasPayload)
      member.type = context[type][0];
    else if (types.catalog.keepsFormalTypes)
      member.type = member.isBoxed && member.hasPayload ? boxOf(member.type)
                                                        : member.type;
    else if (member.isBoxed || member.isWeak)
      member.type = types.unknown(member.type);
    else
      member.type = lowerFormal(member.type);
    // Cases may differ only in their labels, which SIL leaves out.
    if (!aggregate.byName.try_emplace(member.name, index).second)
      return std::nullopt;
  }
  return aggregate;
}

const Aggregate *TypeRules::aggregateOf(TypeId type) {
  if (!type)
    return nullptr;
  std::optional<const Aggregate *> &known = aggregatesByType[type];
  if (!known) {
    std::optional<Aggregate> found = computeAggregate(type);
    known = found ? &aggregates.emplace_back(std::move(*found)) : nullptr;
  }
  return *known;
}

/// Splits the last name off `A.B.c`. A name in backticks may have dots.
static StringRef takeLastName(StringRef &path) {
  size_t start = path.ends_with("`") ? path.drop_back().rfind('`')
                                     : path.find_last_of(".>") + 1;
  StringRef name = path.substr(start);
  path = path.take_front(start);
  path.consume_back(".");
  return unquoted(name);
}

std::optional<uint32_t> TypeRules::findMember(const Aggregate &aggregate,
                                              NameId path) {
  auto [entry, isNew] = memberIndices.try_emplace({&aggregate, path});
  if (isNew && path) {
    // As in `Optional.some!enumelt.1`.
    StringRef rest = context[path];
    if (!rest.ends_with("`"))
      rest = rest.rsplit('!').first;
    StringRef name = takeLastName(rest), owner = takeLastName(rest);
    TypeId written = context.getNamed(context.getName(owner));
    StringRef declared = context[context[aggregate.nominal->path].name()];
    if (owner == takeLastName(declared) ||
        types.catalog.find(types.expandAliases(context.canonical(written))) ==
            aggregate.nominal)
      entry->second = aggregate.find(name);
  }
  return entry->second;
}

static TypeId withoutLabel(const Context &context, TypeId element) {
  return context[element].is(TypeKind::Labeled) ? context[element][0] : element;
}

static bool isPlainTuple(const Context &context, TypeId type) {
  return type && context[type].is(TypeKind::Tuple) &&
         !context[type].has(HasPack);
}

bool TypeRules::getElements(TypeId tuple,
                            SmallVectorImpl<TypeId> &elements) const {
  if (!isPlainTuple(context, tuple))
    return false;
  for (TypeId element : context[tuple].children())
    elements.push_back(withoutLabel(context, element));
  return true;
}

TypeId TypeRules::elementOf(TypeId tuple, uint32_t index) const {
  return isPlainTuple(context, tuple) && index < context[tuple].numChildren
             ? withoutLabel(context, context[tuple][index])
             : TypeId();
}

TypeId TypeRules::boxFieldOf(TypeId box, uint32_t index) {
  if (!box || !context[box].is(TypeKind::Box))
    return {};
  TypeNode node = context[box];
  ArrayRef<TypeId> fields = context[node[1]].children();
  if (index >= fields.size() || !context[fields[index]].is(TypeKind::Modified))
    return {};
  TypeId field = context[fields[index]][0];
  if (!node[0])
    return field;
  return node[2] ? instantiate(field, Signature::decode(context, node[0]),
                               context[node[2]].children())
                 : TypeId();
}

const absl::StatusOr<BuiltinSignature> &TypeRules::builtinOf(NameId name) {
  const absl::StatusOr<BuiltinSignature> *&known = builtinsByName[name];
  if (!known) {
    absl::StatusOr<BuiltinName> parsed = BuiltinName::parse(context[name]);
    known = parsed.ok()
                ? &builtins.emplace_back(BuiltinSignature::of(context, *parsed))
                : &builtins.emplace_back(parsed.status());
  }
  return *known;
}
