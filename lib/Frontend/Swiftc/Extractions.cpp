// After specializing a function, swiftc keeps it in a `@differentiable` bundle
// with the derivatives of the generic one. Their types then no longer follow
// from the bundle's, but `differentiable_function_extract` is printed without.

#include "Rewrites.h"

using namespace witness;

/// The type that a call gives its callee, if the value is one.
static TypeId findStatedType(const TypedBody &body, ValueId value) {
  using enum OpKind;
  for (Use use : body.uses(value)) {
    if (use.operand != 0 ||
        !llvm::is_contained({Apply, BeginApply, TryApply, PartialApply},
                            use.op->kind))
      continue;
    PhraseView phrase = body.phraseOf(*use.op);
    for (auto [kind, operand] :
         llvm::reverse(llvm::zip(phrase.shape.kinds, phrase.operands)))
      if (kind == OperandKind::Type || kind == OperandKind::Annotation)
        return TypeId(operand);
  }
  return {};
}

/// Whether the bundle is made here, of an original that is passed in another
/// way than its derivatives expect.
static bool hasSpecializedOriginal(TypedModule &typed, const TypedBody &body,
                                   ValueId bundle) {
  const Op *op = body.definitionOf(bundle);
  while (op && (op->is(OpKind::Identity) || op->is(OpKind::Copy)) &&
         op->operand(0).value.index < op->result().index)
    op = body.definitionOf(op->operand(0));
  return op && op->is(OpKind::Bundle) &&
         typed.originalOf(body, *op) !=
             FunctionType::decode(typed.context, op->operand(0).type);
}

void witness::stateExtractedTypes(ModuleDraft &draft, TypedModule &typed) {
  TypedBody body;
  for (Function &function : draft.all<Function>()) {
    if (!function.body)
      continue;
    typed.decode(function, body);
    std::optional<BodyDraft> edited;
    for (const Op &op : body.ops()) {
      if (!op.is(OpKind::Unbundle) || body.phraseOf(op).type() ||
          !op.operand(0).type ||
          !hasSpecializedOriginal(typed, body, op.operand(0)))
        continue;
      TypeId stated = findStatedType(body, op.result());
      if (!stated)
        continue;
      if (!edited)
        edited.emplace(draft.context, body.body());
      PhraseView phrase = body.phraseOf(op);
      size_t operand = phrase.find(OperandKind::Value);
      SmallVectorImpl<PhraseDraft::Part> &parts =
          edited->blocks[op.block.index]
              .instructions[&op - body.opsOf(op.block).begin()]
              .phrase.parts;
      parts.insert(parts.begin() + operand + 1 +
                       bool(phrase.annotationOf(operand)),
                   {" as ", OperandKind::Type, stated.index});
    }
    if (edited)
      function.body = edited->finish();
  }
}
