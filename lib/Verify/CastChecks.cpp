// Checks casts, metatypes and methods.

#include "BodyChecks.h"

using namespace witness;

void BodyChecks::checkUpcast() {
  TypeId type = op->operand(0).type;
  const Aggregate *target = rules.aggregateOf(op->type);
  if (!target || target->kind != DeclarationKind::Class)
    return;
  // Inheritance may be circular in bad input.
  for (size_t depth = 0; depth < limits::typeDepth; ++depth) {
    const Aggregate *source = rules.aggregateOf(type);
    if (!source || !source->nominal->declaration ||
        (depth > 0 && source->nominal == target->nominal))
      return;
    type = checks.types.superclassOf(*source->nominal, type);
    // What else it inherits from may be a class of another module.
    if (!source->nominal->declaration->inherited)
      return reportResultKind("a superclass of '" +
                              checks.spellInScope(op->operand(0).type) + "'");
  }
}

void BodyChecks::checkValueMetatype() {
  TypeId instance = op->type;
  while (instance && context[instance].is(TypeKind::Modified))
    instance = context[instance][0];
  if (!instance || !context[instance].is(TypeKind::Metatype))
    return;
  TypeId object = rules.objectTypeOf(op->operand(0).type);
  const Aggregate *given = rules.aggregateOf(object),
                  *stated = rules.aggregateOf(context[instance][0]);
  if (given && stated && given->nominal != stated->nominal)
    reportResultKind("the metatype of '" + checks.spellInScope(object) + "'");
}

void BodyChecks::checkCastBranch() {
  ArrayRef<Edge> edges = body.cfg().successors(op->block);
  if (edges.size() != 2)
    return;
  SmallVector<OpOperand, 4> success = argumentsOf(edges[0].to),
                            failure = argumentsOf(edges[1].to);
  // More are wrong for any terminator, and reported as such.
  if (success.size() > 1 || failure.size() > 1 ||
      !expectCount("the success block", success.size(), "argument",
                   "the cast passes", 1))
    return;
  checkForwarded(success[0]);
  // The target is a formal type, which is the SIL type too if it is a class.
  PhraseView phrase = body.phraseOf(*op);
  for (size_t position = phrase.operands.size(); position-- > 0;) {
    if (!phrase.isKind(position, OperandKind::Type) &&
        !phrase.isKind(position, OperandKind::FormalType))
      continue;
    TypeId target = body.resolve(TypeId(phrase.operands[position]));
    if (const Aggregate *aggregate = rules.aggregateOf(target);
        aggregate && aggregate->kind == DeclarationKind::Class)
      expectType(success[0], target, "the cast gives");
    break;
  }
  if (body.hasOwnership() && !failure.empty()) {
    expectType(failure[0], op->operand(0).type, "a failed cast gives back");
    checkForwarded(failure[0]);
  }
}

void BodyChecks::checkMethod() {
  if (const Call *call = rules.callOf(op->type);
      call && call->closure != Closure::None)
    reportResultKind("a thin function");
  else if (op->opcode() == Opcode::WitnessMethod && op->type &&
           context[op->type].is(Modifier::Convention) &&
           context[op->type].name() == names::conventionThin)
    reportResultKind("a '@convention(witness_method)' function");
}
