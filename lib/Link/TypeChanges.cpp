// Finds the exported types that derivatives depend on, and compares each.

#include "LayoutChanges.h"
#include "TableChanges.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/References.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// The type that a conformance to `Differentiable` gives, or none.
static TypeId tangentIn(Context &context, const Table &table) {
  for (const Table::Entry &entry : table.entries)
    if (PhraseView phrase = context.view(entry.phrase);
        phrase.keyword() == "associated_type" && phrase.formalType(1) &&
        context[phrase.formalType()].isNamed(names::tangentVector))
      return phrase.formalType(1);
  return {};
}

static bool concernsDerivatives(const Release &release,
                                const Conformance &conformance) {
  const DeclaredType *protocol = release.find(conformance.protocol);
  return isDifferentiableProtocol(release.context, conformance.protocol) ||
         hasDerivativeEntries(release.context, *conformance.table) ||
         (protocol && dispatchesDerivatives(release, *protocol));
}

/// A differentiable requirement has no witness that would mention its types.
static void forEachTypeInRequirements(const Release &release,
                                      const DeclaredType &protocol,
                                      function_ref<void(TypeId)> visit) {
  for (const Declaration &member : protocol.declaration->members) {
    MemberText text(release.context, member);
    if (text.derivativeMasks().empty())
      continue;
    SmallVector<StringRef> words;
    constexpr StringRef punctuation = " \n,:?!&()[]<>";
    llvm::SplitString(text.rest, words, punctuation);
    for (const MemberText::Parameter &parameter : text.parameters)
      llvm::SplitString(parameter.type, words, punctuation);
    for (StringRef word : words)
      if (const DeclaredType *type = release.find(word))
        visit(type->path);
  }
}

/// The paths of the differentiable types, of those in the types of exported
/// witnesses, of those with derivatives in their tables, and of all they store.
static absl::flat_hash_set<TypeId> findTypesInUse(const Release &release) {
  Context &context = release.context;
  absl::flat_hash_set<TypeId> paths;
  std::vector<const DeclaredType *> pending;
  auto add = [&](TypeId path) {
    if (const DeclaredType *type = release.find(path);
        paths.insert(path).second && type)
      pending.push_back(type);
  };
  for (const Witness &witness : release.module.witnesses())
    if (witness.isDefinition && isExported(witness.effectiveLinkage()))
      for (const FunctionRef &function :
           {witness.original, witness.jvp, witness.vjp})
        release.forEachMention(function.type, nullptr, add);
  for (const Conformance &conformance :
       llvm::make_second_range(release.conformances))
    if (concernsDerivatives(release, conformance)) {
      add(conformance.type);
      release.forEachMention(tangentIn(context, *conformance.table), nullptr,
                             add);
    }
  for (const DeclaredType &type : release.types)
    if (type.isExported &&
        (type.isTangent || dispatchesDerivatives(release, type)))
      add(type.path);

  while (!pending.empty()) {
    const DeclaredType *type = pending.back();
    pending.pop_back();
    // An alias's target, and a class's superclass.
    release.forEachMention(type->declaration->type, type, add);
    if (type->is(DeclarationKind::Protocol))
      forEachTypeInRequirements(release, *type, add);
    if (type->is(DeclarationKind::Class))
      release.forEachMention(type->declaration->inherited, type, add);
    for (const Declaration &member : type->declaration->members)
      if (member.kind == DeclarationKind::Case ||
          (member.has(IsStored) && !member.has(IsStatic)))
        release.forEachMention(member.type, type, add);
  }
  return paths;
}

namespace {
class TypeDiffer {
public:
  TypeDiffer(const Module &oldModule, const Module &newModule,
             bool hasEvolution)
      : context(oldModule.context), old(oldModule, hasEvolution),
        now(newModule, hasEvolution), oldForms(old), newForms(now) {}

  std::vector<TypeChange>
  run(function_ref<void(const std::string &, StringRef)> warn);

private:
  TypeChange &changeOf(TypeId path);
  void compare(const DeclaredType &before);
  void compare(const Conformance &before);

  Context &context;
  Release old, now;
  LayoutForms oldForms, newForms;
  /// By the index of the path.
  llvm::MapVector<uint64_t, TypeChange> changes;
};
} // namespace

TypeChange &TypeDiffer::changeOf(TypeId path) {
  const DeclaredType *type = old.find(path);
  return changes
      .insert({path.index,
               {type ? keywordOf(*type) : "extension", spell(context, path)}})
      .first->second;
}

void TypeDiffer::compare(const DeclaredType &before) {
  const DeclaredType *after = now.find(before.path);
  TypeChange &change = changeOf(before.path);
  if (!after) {
    change.isRemoved = change.breaksClients = true;
  } else if (!after->isExported) {
    change.note("linkage", "it is no longer exported", true);
  } else if (after->declaration->kind != before.declaration->kind) {
    change.note("layout",
                "it was declared with " + keywordOf(before) + ", and is with " +
                    keywordOf(*after),
                true);
  } else {
    if (!before.is(DeclarationKind::Protocol))
      compareLayouts(before, oldForms, *after, newForms, change);
    if (dispatchesDerivatives(old, before) ||
        dispatchesDerivatives(now, *after))
      compareTables(before, old, *after, now, change);
  }
}

void TypeDiffer::compare(const Conformance &before) {
  TypeChange &change = changeOf(before.type);
  if (change.isRemoved)
    return;
  auto *found =
      now.conformances.find({before.type.index, before.protocol.index});
  if (found == now.conformances.end())
    return change.note(
        "conformance",
        "it no longer conforms to " + spell(context, before.protocol), true);

  // The conditions are part of the table's symbol.
  const Table &table = *found->second.table;
  if (TypeId was = context.view(before.table->header).signature(),
      is = context.view(table.header).signature();
      was && is && context.canonical(was) != context.canonical(is))
    change.note("conformance",
                "it conformed to " + spell(context, before.protocol) + " for " +
                    spell(context, was) + ", and does for " +
                    spell(context, is),
                true);

  auto canonicalTangent = [&](const Table &table) {
    return context.canonical(tangentIn(context, table),
                             context.view(table.header).signature());
  };
  if (TypeId was = canonicalTangent(*before.table),
      is = canonicalTangent(table);
      was && is && was != is)
    change.note("conformance",
                "the tangent was " +
                    spellBriefly(context, tangentIn(context, *before.table)) +
                    ", and is " +
                    spellBriefly(context, tangentIn(context, table)),
                true);
}

std::vector<TypeChange>
TypeDiffer::run(function_ref<void(const std::string &, StringRef)> warn) {
  absl::flat_hash_set<TypeId> inUse = findTypesInUse(old);
  SmallVector<std::string> opaqueProtocols;
  for (const DeclaredType &before : old.types) {
    if (!before.isExported || before.is(DeclarationKind::TypeAlias))
      continue;
    const DeclaredType *after = now.find(before.path);
    if (inUse.contains(before.path) ||
        (after && dispatchesDerivatives(now, *after)))
      compare(before);
    if (after && !(before.table && after->table) &&
        mayHideDerivatives(old, before))
      opaqueProtocols.push_back(spell(context, before.path));
  }
  for (const Conformance &conformance :
       llvm::make_second_range(old.conformances))
    if (concernsDerivatives(old, conformance))
      compare(conformance);

  if (!opaqueProtocols.empty())
    warn(
        "the properties and subscripts of " + llvm::join(opaqueProtocols, ", "),
        "SIL shows which are differentiable only where a public type conforms");
  if (oldForms.wasCutShort || newForms.wasCutShort)
    warn("the layouts of types", "some are nested too deeply");

  std::vector<TypeChange> reported;
  for (TypeChange &change : llvm::make_second_range(changes))
    if (change.isRemoved || !change.details.empty())
      reported.push_back(std::move(change));
  return reported;
}

std::vector<TypeChange> witness::diffTypes(Provider &before, Provider &after,
                                           bool hasEvolution,
                                           Diagnostics &diagnostics) {
  return TypeDiffer(before.module(), after.module(), hasEvolution)
      .run([&](const std::string &what, StringRef why) {
        diagnostics.report(Diag::Unchecked,
                           after.context.sources.addBinary(after.file), what,
                           why);
      });
}
