// Swift has no tuple of one labelled element, but pullbacks keep their
// predecessors in such. `(predecessor: E, ())` has the same layout.

#include "Rewrites.h"
#include "absl/container/flat_hash_set.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/References.h"

using namespace witness;

namespace {
class TuplePadder {
public:
  explicit TuplePadder(ModuleDraft &draft)
      : draft(draft), context(draft.context) {}

  void run(TypedModule &typed);

private:
  /// None unless it is a tuple of one labelled element.
  NameId soleLabelOf(TypeId type) const;
  bool isPadded(TypeId type) const;
  void findLabels();
  void findLabels(TypeId type, TypeLevel level);
  void padValues(Symbol &symbol, const TypedBody &body);
  void padText(Declaration &declaration, TypeId type);

  ModuleDraft &draft;
  Context &context;
  /// Those of tuples in formal types, and those of cases' payloads.
  absl::flat_hash_set<NameId> labels, payloads;
  absl::flat_hash_set<std::pair<TypeId, TypeLevel>> searched;
  TypeRewriter pad{context, [this](TypeId type) {
                     return isPadded(type)
                                ? context.getTuple(
                                      {context[type][0], context.getTuple({})})
                                : type;
                   }};
};
} // namespace

NameId TuplePadder::soleLabelOf(TypeId type) const {
  if (!type || !context[type].is(TypeKind::Tuple) ||
      context[type].numChildren != 1)
    return {};
  TypeNode element = context[context[type][0]];
  return element.is(TypeKind::Labeled) ? element.name() : NameId();
}

/// The payload of `case a(x: Int)` is such a tuple in SIL, and must stay so. If
/// one has a pullback's label too, only the element tells them apart.
bool TuplePadder::isPadded(TypeId type) const {
  NameId label = soleLabelOf(type);
  if (!labels.contains(label))
    return false;
  TypeNode element = context[context[context[type][0]][0]];
  return !payloads.contains(label) ||
         (element.is(TypeKind::Named) &&
          !originalOfLinearMapType(context[element.name()]).empty());
}

void TuplePadder::findLabels(TypeId type, TypeLevel level) {
  if (!type || !searched.emplace(type, level).second)
    return;
  if (NameId label = soleLabelOf(type); label && level == TypeLevel::Formal)
    labels.insert(label);
  TypeNode node = context[type];
  bool hasFormalParts = node.is(TypeKind::Metatype) ||
                        node.is(TypeKind::Named) || node.is(TypeKind::Member);
  for (TypeId child : node.children())
    findLabels(child, hasFormalParts ? TypeLevel::Formal : level);
}

/// Only formal types cannot have such tuples.
void TuplePadder::findLabels() {
  draft.editDeclarations([&](Declaration &declaration, auto) {
    if (declaration.kind != DeclarationKind::Case || !declaration.type) {
      findLabels(declaration.type, TypeLevel::Formal);
      return true;
    }
    for (TypeId labelled : context[declaration.type].children()) {
      TypeId payload = context[labelled][0];
      payloads.insert(soleLabelOf(payload));
      for (TypeId element : context[payload].children())
        findLabels(element, TypeLevel::Formal);
    }
    return true;
  });
  draft.editTypes([&](TypeId type, TypeLevel level, const Symbol *) {
    findLabels(type, level);
    return type;
  });
}

void TuplePadder::padValues(Symbol &symbol, const TypedBody &body) {
  std::optional<BodyDraft> edited;
  // Backwards, so that an insertion moves no instruction that is yet to come.
  for (const Op &op : llvm::reverse(body.ops())) {
    bool makes = op.is(OpKind::Tuple) && op.operands.size() == 1 &&
                 isPadded(body.phraseOf(op).type());
    if (!makes && !(op.is(OpKind::Destructure) && isPadded(op.operand(0).type)))
      continue;
    if (!edited)
      edited.emplace(context, body.body());
    std::vector<InstructionDraft> &instructions =
        edited->blocks[op.block.index].instructions;
    auto at = instructions.begin() + edited->positionOf(op);
    ValueId padding = edited->addValue();
    if (!makes) {
      at->results.push_back(padding);
      continue;
    }
    at->phrase.parts.insert(at->phrase.parts.begin() +
                                body.phraseOf(op).find(OperandKind::Value) + 1,
                            {", ", OperandKind::Value, padding.index});
    InstructionDraft empty{Opcode::Tuple, {}, {padding}, at->location};
    empty.phrase.end = "()";
    instructions.insert(at, empty);
  }
  if (edited)
    symbol.body = edited->finish();
}

/// From the outside in, since the outer spelling holds the inner ones.
void TuplePadder::padText(Declaration &declaration, TypeId type) {
  if (!type || pad(type) == type)
    return;
  if (!isPadded(type)) {
    for (TypeId child : context[type].children())
      padText(declaration, child);
    return;
  }
  std::string before = spell(context, type);
  StringRef text = context[declaration.text];
  if (size_t start = text.find(before); start != StringRef::npos)
    replaceText(context, declaration, text.substr(start, before.size()),
                spell(context, pad(type)));
}

void TuplePadder::run(TypedModule &typed) {
  findLabels();
  if (labels.empty())
    return;
  TypedBody body;
  for (Function &function : draft.all<Function>())
    if (function.body) {
      typed.decode(function, body);
      padValues(function, body);
    }
  draft.editTypes([&](TypeId type, auto...) { return pad(type); });
  draft.editDeclarations([&](Declaration &declaration, auto) {
    padText(declaration, declaration.type);
    declaration.type = pad(declaration.type);
    return true;
  });
}

void witness::padLabelledTuples(ModuleDraft &draft, TypedModule &typed) {
  TuplePadder(draft).run(typed);
}
