// Respells the attributes, table entries and members that swiftc misreads.

#include "Rewrites.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypePrinter.h"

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
  if (draft.parts.end() - derived < 2 ||
      draft.parts.back().kind != OperandKind::Literal)
    return entry;
  // The protocol and its module stay.
  draft.parts.erase(derived, draft.parts.end() - 2);
  draft.end.clear();
  return draft.finish(context);
}

/// `(Body: View): dependent Text` was about an opaque type, and must now name
/// the conformance. swiftc looks that up, whichever module is given.
static Phrase nameConformance(Context &context, Phrase entry,
                              const ConformanceHeader &header) {
  PhraseDraft draft(context.view(entry));
  if (draft.parts.size() != 3 || !header.module ||
      !StringRef(draft.parts.back().before).ends_with(": dependent "))
    return entry;
  TypeId type =
      context.canonical(TypeId(draft.parts.back().operand), header.scope);
  if (isTypeParameter(context, type) || !pathOf(context, type))
    return entry;
  draft.parts.back().before = "): ";
  return draft
      .add(": ", OperandKind::FormalType, TypeId(draft.parts[1].operand))
      .add(" module ", OperandKind::Literal, header.module)
      .finish(context);
}

/// The type of a requirement with `~Escapable` is printed without its lifetime,
/// so it does not match. Only overloads need one.
static Phrase dropRequirementType(Context &context, Phrase entry) {
  PhraseView view = context.view(entry);
  if (!view.member() || !view.formalType() || !view.symbol() ||
      !StringRef(spell(context, view.formalType())).contains("~Escapable"))
    return entry;
  return PhraseDraft()
      .add(view.shape.pieces.front(), OperandKind::Member, view.member())
      .add(": ", OperandKind::Symbol, view.symbol())
      .finish(context);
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

/// The parser stops before the `, loc` and `, scope` of these.
static void dropUnreadLocations(Context &context, Function &function) {
  auto isMisread = [&](const Instruction &instruction) {
    Shape shape = context[instruction.shape];
    StringRef mnemonic = infoOf(instruction.opcode).mnemonic;
    return (instruction.opcode == Opcode::DifferentiabilityWitnessFunction ||
            mnemonic.contains("pack")) &&
           shape.withoutDebugInformation() != shape.text;
  };
  const Body *body = function.body;
  if (!body || llvm::none_of(body->instructions, isMisread))
    return;
  BodyDraft draft(context, *body);
  for (auto [block, source] : llvm::zip(draft.blocks, body->blocks))
    for (auto [edited, instruction] :
         llvm::zip(block.instructions, body->instructionsOf(source)))
      if (isMisread(instruction))
        edited.phrase =
            withoutDebugInformation(context, context.view(*body, instruction));
  function.body = draft.finish();
}

/// A witness's signature is printed without its `some P` parameters. The type
/// of the original has them.
static TypeId completeSignature(Context &context, TypeId written,
                                TypeId originalType) {
  Signature own = Signature::decode(context, written),
            whole =
                Signature::decode(context, signatureOf(context, originalType));
  if (!written || own.numParameters() >= whole.numParameters())
    return written;
  for (TypeId requirement : own.requirements)
    if (!llvm::is_contained(whole.requirements, requirement))
      whole.requirements.push_back(requirement);
  return whole.encode(context);
}

static void completeSignatures(ModuleDraft &draft) {
  Context &context = draft.context;
  for (Witness &witness : draft.all<Witness>())
    witness.configuration.signature = completeSignature(
        context, witness.configuration.signature, witness.original.type);
  draft.editPhrases([&](Phrase phrase) {
    PhraseView view = context.view(phrase);
    if (!view.has(Flag::Parameters) || !view.signature())
      return phrase;
    PhraseDraft edited(view);
    edited.parts[view.find(OperandKind::Signature)].operand =
        completeSignature(context, view.signature(),
                          view.annotationOf(view.find(OperandKind::Symbol)))
            .index;
    return edited.finish(context);
  });
}

void witness::mendPhrases(ModuleDraft &draft) {
  Context &context = draft.context;
  for (Function &function : draft.all<Function>()) {
    if (function.linkage != Linkage::Shared)
      dropClangName(context, function.attributes);
    dropUnreadLocations(context, function);
  }
  for (Table &table : draft.all<Table>()) {
    if (table.kind != TableKind::WitnessTable &&
        table.kind != TableKind::DefaultWitnessTable)
      continue;
    llvm::MutableArrayRef<Table::Entry> entries = context.copy(table.entries);
    ConformanceHeader header = ConformanceHeader::decode(context, table);
    for (Table::Entry &entry : entries) {
      entry.phrase = flattenConformance(context, entry.phrase);
      entry.phrase = nameConformance(context, entry.phrase, header);
      entry.phrase = dropRequirementType(context, entry.phrase);
    }
    table.entries = entries;
  }
  completeSignatures(draft);
  draft.editNames(OperandKind::Member, [&](NameId member) {
    return quoteDollarName(context, member);
  });
}
