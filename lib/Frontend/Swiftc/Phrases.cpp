// Respells the attributes, table entries and members that swiftc misreads.

#include "Rewrites.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using Part = PhraseDraft::Part;

/// `[clang sin]` may be resolved to a Swift overload, which crashes IRGen. Only
/// a `static inline` function, which is `shared`, needs its C declaration.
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
static NameId quoteDollarName(Context &context, NameId member) {
  auto [type, rest] = context[member].split(".$");
  if (rest.empty())
    return member;
  StringRef name = rest.split('!').first;
  return context.getName(
      (type + ".`$" + name + "`" + rest.substr(name.size())).str());
}

void witness::mendPhrases(ModuleDraft &draft) {
  Context &context = draft.context;
  for (Function &function : draft.all<Function>())
    if (function.linkage != Linkage::Shared)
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
  draft.editNames(OperandKind::Member, [&](NameId member) {
    return quoteDollarName(context, member);
  });
}
