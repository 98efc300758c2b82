// Respells the attributes, table entries and members that swiftc misreads.

#include "Rewrites.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using Part = PhraseDraft::Part;

/// `[clang sin]` is resolved to a declaration that IRGen crashes on. The symbol
/// or its `[asmname]` is all that a call needs.
static void dropClangName(Context &context, Phrase &attributes) {
  if (!context.view(attributes).has(Flag::Clang))
    return;
  PhraseDraft source(context.view(attributes)), kept;
  bool isInside = false;
  auto copy = [&](StringRef text) {
    while (!text.empty()) {
      size_t end = isInside ? text.find(']') : text.find("[clang ");
      if (!isInside)
        kept.end +=
            end == StringRef::npos ? text : text.take_front(end).rtrim();
      if (end == StringRef::npos)
        return;
      text = text.substr(end + 1);
      isInside = !isInside;
    }
  };
  for (const Part &part : source.parts) {
    copy(part.before);
    if (!isInside)
      kept.add("", part.kind, NameId(part.operand));
  }
  copy(source.end);
  std::string &start = kept.parts.empty() ? kept.end : kept.parts[0].before;
  start = StringRef(start).ltrim().str();
  attributes = kept.finish(context);
}

/// `A<X>: specialize <X> (<T> A<T>: P module M)` is misread, and so is
/// `inherit`. swiftc finds either conformance from `A<X>: P module M`.
static Phrase flattenConformance(Context &context, Phrase entry) {
  PhraseDraft draft(context.view(entry));
  Part *derived = llvm::find_if(draft.parts, [](const Part &part) {
    return StringRef(part.before).contains(": specialize ") ||
           StringRef(part.before).contains(": inherit (");
  });
  if (derived == draft.parts.end() ||
      draft.parts.back().kind != OperandKind::Literal)
    return entry;
  // The protocol and its module stay.
  draft.parts.erase(derived, draft.parts.end() - 2);
  draft.end.clear();
  return draft.finish(context);
}

/// `#Log.$__lazy_storage_$_lines` needs backticks.
static Phrase quoteDollarNames(Context &context, Phrase phrase) {
  PhraseView view = context.view(phrase);
  auto needsQuotes = [&](OperandKind kind, uint32_t operand) {
    return kind == OperandKind::Member &&
           context[NameId(operand)].contains(".$");
  };
  if (llvm::none_of(llvm::zip(view.shape.kinds, view.operands),
                    [&](auto part) { return std::apply(needsQuotes, part); }))
    return phrase;
  PhraseDraft draft(view);
  for (Part &part : draft.parts) {
    if (!needsQuotes(part.kind, part.operand))
      continue;
    auto [type, rest] = context[NameId(part.operand)].split(".$");
    StringRef name = rest.split('!').first;
    part.operand =
        context
            .getName(
                (type + ".`$" + name + "`" + rest.substr(name.size())).str())
            .index;
  }
  return draft.finish(context);
}

void witness::mendPhrases(ModuleDraft &draft) {
  Context &context = draft.context;
  for (Function &function : draft.all<Function>())
    dropClangName(context, function.attributes);
  for (Table &table : draft.all<Table>()) {
    if (table.kind != TableKind::WitnessTable &&
        table.kind != TableKind::DefaultWitnessTable)
      continue;
    llvm::MutableArrayRef<Table::Entry> entries = context.copy(table.entries);
    for (Table::Entry &entry : entries)
      entry.phrase = flattenConformance(context, entry.phrase);
    table.entries = entries;
  }
  draft.editPhrases(
      [&](Phrase phrase) { return quoteDollarNames(context, phrase); });
}
