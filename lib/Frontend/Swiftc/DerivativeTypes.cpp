// The parser works out the type of a derivative that is taken from a bundle or
// a witness. Where it would get another than the compiler had, `as $Type` says
// which.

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

/// Whether the bundle is made here, of a specialized original and the
/// derivatives of the generic one.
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

static bool isMistyped(TypedModule &typed, const TypedBody &body,
                       const Op &op) {
  PhraseView phrase = body.phraseOf(op);
  if (phrase.type())
    return false;
  if (op.is(OpKind::Unbundle))
    return op.operand(0).type &&
           hasSpecializedOriginal(typed, body, op.operand(0));
  if (!op.is(OpKind::WitnessFunction))
    return false;
  // The derivatives of thunks and coroutines follow rules of their own.
  FunctionId original = typed.module.findFunction(phrase.symbol());
  if (!original)
    return false;
  const Function &function = typed.module[original];
  std::optional<FunctionType> type =
      FunctionType::decode(typed.context, function.type);
  return typed.context.view(function.attributes)
             .has(Flag::ReabstractionThunk) ||
         (type && type->hasAnyOf(typed.context, Modifier::YieldOnce));
}

void witness::stateDerivativeTypes(ModuleDraft &draft, TypedModule &typed) {
  TypedBody body;
  for (Function &function : draft.all<Function>()) {
    if (!function.body)
      continue;
    typed.decode(function, body);
    std::optional<BodyDraft> edited;
    for (const Op &op : body.ops()) {
      TypeId stated = isMistyped(typed, body, op)
                          ? findStatedType(body, op.result())
                          : TypeId();
      if (!stated)
        continue;
      if (!edited)
        edited.emplace(draft.context, body.body());
      PhraseView phrase = body.phraseOf(op);
      size_t operand = phrase.find(
          op.is(OpKind::Unbundle) ? OperandKind::Value : OperandKind::Symbol);
      SmallVectorImpl<PhraseDraft::Part> &parts = (*edited)[op].phrase.parts;
      parts.insert(parts.begin() + operand + 1 +
                       bool(phrase.annotationOf(operand)),
                   {" as ", OperandKind::Type, stated.index});
    }
    if (edited)
      function.body = edited->finish();
  }
}
