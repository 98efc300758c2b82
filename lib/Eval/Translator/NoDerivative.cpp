// Where Swift says that a value has no derivative.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;

Datum Translator::freeze(Datum value) {
  const MemoryLayout &layout = value.layout();
  if (!layout.hasFloat && layout.isTrivial())
    return value;
  return emit.act(layout, value, [&layout](Invocation call) {
    call.result().copyFrom(call[0], layout.size);
    call.machine.freeze(call.result(), layout);
  });
}

/// Whether the value or the address is within a `@noDerivative` property.
bool Translator::isNoDerivative(const Op *op) {
  using enum OpKind;
  for (unsigned depth = 0; op && depth < limits::valueDepth;
       op = body().definitionOf(op->operand(0)), ++depth) {
    if (op->is(Field) && op->index != Op::unresolved &&
        op->aggregate->members[op->index].isNoDerivative)
      return true;
    if (op->info().resultCategory != TypeCategory::Address &&
        !op->is(BeginAccess))
      break;
  }
  return false;
}

/// `withoutDerivative(at:)` and the functions that are marked `@noDerivative`.
bool Translator::isNonVarying(const Function &function) const {
  PhraseView attributes = context.view(function.attributes);
  for (auto [kind, operand] :
       llvm::zip(attributes.shape.kinds, attributes.operands))
    if (kind == OperandKind::String &&
        context[NameId(operand)] == "autodiff.nonvarying")
      return true;
  return false;
}

void Translator::freezeResults(CallRequest &request) {
  if (!request.exits.onReturn)
    return;
  request.exits.onReturn = [this, next = request.exits.onReturn,
                            type = request.type,
                            arguments = request.arguments](Datum result) {
    for (auto [address, passed] : llvm::zip(arguments, type->arguments))
      if (passed.convention == Modifier::Out && !passed.isError)
        emit.store(freeze(emit.load(address,
                                    layouts.of(rules.pointeeOf(passed.type)))),
                   address);
    next(freeze(result));
  };
}
