// Adds what swiftc needs, but does not print, in the types of SIL.

#include "Rewrites.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/Reduce.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;

namespace {
/// Which of Copyable and Escapable a generic argument need not be.
enum Suppressed : uint8_t {
  Neither = 0,
  Copyable = 1,
  Escapable = 2,
  Both = 3
};

/// The pattern of a `@substituted` type does not require its parameters to be
/// Copyable or Escapable, even in `Array<τ_0_0>`. The parser does.
class PatternRequirements {
public:
  explicit PatternRequirements(ModuleDraft &draft);

  TypeId restore(TypeId type);

private:
  uint8_t suppressedBy(StringRef type, size_t position) const;
  void collect(TypeId type, Signature &signature);
  void require(TypeId argument, uint8_t suppressed, Signature &signature);

  Context &context;
  /// The text of each generic type's declaration that has a `~`, and its
  /// parameters.
  llvm::StringMap<std::pair<StringRef, TypeId>> declared;
};
} // namespace

PatternRequirements::PatternRequirements(ModuleDraft &draft)
    : context(draft.context) {
  draft.editDeclarations([&](Declaration &declaration, auto) {
    if (declaration.hasMembers() && declaration.name && declaration.parameters)
      declared[context[declaration.name]] = {context[declaration.text],
                                             declaration.parameters};
    return true;
  });
}

uint8_t PatternRequirements::suppressedBy(StringRef type,
                                          size_t position) const {
  auto entry = declared.find(type);
  if (entry == declared.end())
    return llvm::StringSwitch<uint8_t>(type)
        .Case("Optional", Both)
        .Case("Result", position == 0 ? Both : Neither)
        .Case("ManagedBuffer", position == 1 ? Copyable : Neither)
        .Case("ManagedBufferPointer", position == 1 ? Copyable : Neither)
        .Case("InlineArray", position == 1 ? Copyable : Both)
        .StartsWith("UnsafeContinuation", Neither)
        .StartsWith("Unsafe", Copyable)
        .EndsWith("Span", Copyable)
        .Case("Mutex", Copyable)
        .Default(Neither);

  auto [text, parameters] = entry->second;
  if (position >= context[parameters].numChildren)
    return Neither;
  TypeNode parameter =
      context[declaredParameter(context, context[parameters][position])];
  uint8_t suppressed = Neither;
  if (parameter.is(TypeKind::Named))
    for (StringRef requirement : llvm::split(text.split(" where ").second, ','))
      if (requirement.split(':').first.trim() == context[parameter.name()])
        suppressed |=
            (requirement.contains("~Copyable") ? Copyable : Neither) |
            (requirement.contains("~Escapable") ? Escapable : Neither);
  return suppressed;
}

void PatternRequirements::require(TypeId argument, uint8_t suppressed,
                                  Signature &signature) {
  TypeNode node = context[argument];
  if (!node.is(TypeKind::Parameter)) {
    // `Optional<T>` and `(T, U)` conform only if their parts do.
    if (node.is(TypeKind::Tuple) || node.is(TypeKind::Labeled) ||
        node.isNamed(names::optional))
      for (TypeId child : node.children())
        require(child, suppressed, signature);
    return;
  }
  for (auto [protocol, name] :
       {std::pair(Copyable, "Copyable"), {Escapable, "Escapable"}}) {
    TypeId requirement =
        context.getType(TypeKind::Conformance,
                        {argument, context.getNamed(context.getName(name))});
    if (!(suppressed & protocol) &&
        !llvm::is_contained(signature.requirements, requirement))
      signature.requirements.push_back(requirement);
  }
}

void PatternRequirements::collect(TypeId type, Signature &signature) {
  TypeNode node = context[type];
  if (!node.has(HasParameter))
    return;
  if (node.is(TypeKind::Named) || node.is(TypeKind::Member))
    for (auto [position, argument] :
         llvm::enumerate(node.children().drop_front(node.is(TypeKind::Member))))
      require(argument, suppressedBy(context[node.name()], position),
              signature);
  for (auto [position, child] : llvm::enumerate(node.children()))
    if (child && !isUnderOwnSignature(node.kind, node.children(), position))
      collect(child, signature);
}

TypeId PatternRequirements::restore(TypeId type) {
  TypeNode node = context[type];
  if (!node.is(TypeKind::Substituted))
    return type;
  Signature signature = Signature::decode(context, node[0]);
  size_t numWritten = signature.requirements.size();
  collect(node[1], signature);
  if (signature.requirements.size() == numWritten)
    return type;
  return context.getType(TypeKind::Substituted,
                         {signature.encode(context), node[1], node[2]});
}

static constexpr StringRef formalAlias = "_SwiftType";

static bool isMisread(const Context &context, TypeId type) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Function) || node.is(TypeKind::Metatype))
    return true;
  // Of all nominal types, only Optional has lowered arguments.
  if ((node.is(TypeKind::Named) && !node.isNamed(names::optional)) ||
      node.is(TypeKind::Member) || node.is(TypeKind::Pack))
    return false;
  return llvm::any_of(node.children(), [&](TypeId child) {
    return child && isMisread(context, child);
  });
}

static void declareFormalAlias(ModuleDraft &draft) {
  Context &context = draft.context;
  TypeId parameter = context.getNamed(context.getName("T"));
  draft.entities.insert(
      draft.endOfDeclarations(),
      Declaration{
          .kind = DeclarationKind::TypeAlias,
          .text = context.getName("typealias " + formalAlias.str() + "<T> = T"),
          .name = context.getName(formalAlias),
          .type = parameter,
          .parameters = context.getList(parameter)});
}

/// The parser takes a function type or a metatype in `for <...>` for a lowered
/// one, but not as the argument of an alias.
static TypeId keepSubstitutionsFormal(Context &context, TypeId type) {
  TypeNode node = context[type];
  if (!node.is(TypeKind::Substituted))
    return type;
  SmallVector<TypeId> arguments(context[node[2]].children());
  for (TypeId &argument : arguments)
    if (isMisread(context, argument))
      argument = context.getNamed(context.getName(formalAlias), argument);
  return context.getType(TypeKind::Substituted,
                         {node[0], node[1], context.getList(arguments)});
}

/// The `each T` of a function that has no other.
static TypeId findSolePack(Context &context, const Symbol &function) {
  SmallVector<TypeId, 1> packs;
  for (TypeId list :
       Signature::decode(context, signatureOf(context, function.type))
           .parameterLists)
    for (TypeId parameter : context[list].children())
      if (context[parameter].is(Modifier::Each))
        packs.push_back(parameter);
  return packs.size() == 1 ? packs.front() : TypeId();
}

/// `Pack{/* shape: each T */ repeat ()}` names its shape only in a comment.
static TypeId restoreShape(Context &context, TypeId type,
                           const Symbol &function) {
  TypeId shapeless = context.getType(
      TypeKind::Pack,
      context.getModified(Modifier::Repeat, context.getTuple({})));
  TypeId pack = type == shapeless ? findSolePack(context, function) : TypeId();
  return pack ? context.getType(TypeKind::Pack,
                                context.getModified(Modifier::Repeat, pack))
              : type;
}

/// Adds `[asmname "symbol"]`, unless there is one.
static void keepLinkerName(Context &context, Function &function) {
  PhraseView attributes = context.view(function.attributes);
  if (attributes.has(Flag::AsmName))
    return;
  PhraseDraft draft(attributes);
  std::string &start = draft.parts.empty() ? draft.end : draft.parts[0].before;
  start = (start.empty() ? "]" : "] ") + start;
  draft.parts.insert(draft.parts.begin(),
                     {"[asmname ", OperandKind::String, function.name.index});
  function.attributes = draft.finish(context);
}

/// swiftc aborts if a function here has another type than the one of that name
/// in a library. So copies and declarations whose types change get new names.
static void renameImported(ModuleDraft &draft, TypeRewriter &rewrite) {
  Context &context = draft.context;
  absl::flat_hash_set<NameId> witnessed;
  for (const Witness &witness : draft.all<Witness>())
    witnessed.insert(
        {witness.original.name, witness.jvp.name, witness.vjp.name});
  absl::flat_hash_map<NameId, NameId> newNames;
  for (Function &function : draft.all<Function>()) {
    Linkage linkage = function.effectiveLinkage();
    if ((!isExternal(linkage) && linkage != Linkage::Shared) ||
        rewrite(function.type) == function.type ||
        witnessed.contains(function.name))
      continue;
    if (isExternal(linkage)) {
      function = asDeclaration(function);
      keepLinkerName(context, function);
    }
    newNames[function.name] =
        context.getName("respelled_" + context[function.name].str());
  }
  draft.renameFunctions(newNames);
}

void witness::mendTypes(ModuleDraft &draft) {
  Context &context = draft.context;
  PatternRequirements requirements(draft);
  TypeRewriter restore(context,
                       [&](TypeId type) { return requirements.restore(type); });
  bool needsAlias = false;
  TypeRewriter keepFormal(context, [&](TypeId type) {
    TypeId kept = keepSubstitutionsFormal(context, type);
    needsAlias |= kept != type;
    return kept;
  });
  renameImported(draft, restore);
  draft.editTypes([&](TypeId type, TypeLevel, const Symbol *owner) {
    if (owner && context[type].is(TypeKind::Pack))
      type = restoreShape(context, type, *owner);
    return keepFormal(restore(type));
  });
  if (needsAlias)
    declareFormalAlias(draft);
}
