// Checks that what ends or continues a scope is given the start of one.

#include "BodyChecks.h"
#include "BodyReports.h"

using namespace witness;

void BodyChecks::expectOrigin(bool isRight, ValueId value, StringRef wanted) {
  if (isRight || !value)
    return;
  if (const Op *definition = body.definitionOf(value);
      !definition || !definition->is(OpKind::Unknown))
    checks.noteAt(report(Diag::WrongOrigin, mnemonic(), wanted,
                         spell(context, body, value)),
                  locationOfDefinition(body, value), "it is defined here");
}

static bool mayAllocateOnStack(const Op &op) {
  switch (op.kind) {
  case OpKind::AllocStack:
  case OpKind::BeginApply:
  case OpKind::Builtin:
    return true;
  case OpKind::AllocRef:
    return op.has(Flag::Stack);
  case OpKind::PartialApply:
    return op.has(Flag::OnStack);
  default:
    return op.opcode() == Opcode::AllocVector ||
           op.opcode() == Opcode::AllocPackMetadata;
  }
}

void BodyChecks::checkDeallocStack() {
  const Op *definition = body.definitionOf(op->operand(0));
  expectOrigin(definition && mayAllocateOnStack(*definition), op->operand(0),
               "a stack allocation");
}

void BodyChecks::checkEndAccess() {
  const Op *begin = body.definitionOf(op->operand(0));
  if (!begin || !begin->is(OpKind::BeginAccess))
    expectOrigin(false, op->operand(0), "the result of a 'begin_access'");
  else if (op->has(Flag::Abort) && !begin->flags.has(Flag::Init, Flag::Deinit))
    checks.noteAt(report(Diag::WrongFlag, mnemonic(),
                         "takes [abort] only for an [init] or [deinit] access"),
                  body.locationOf(*begin), "the access begins here");
}

void BodyChecks::checkEndApply() {
  ValueId token = op->operand(0);
  const Op *begin = body.definitionOf(token);
  bool isCall = begin && begin->is(OpKind::BeginApply);
  expectOrigin(isCall && (!begin->call || isToken(*begin, token)), token,
               "the token of a 'begin_apply'");
  if (isCall && begin->call && op->type)
    expectResult(begin->call->result, "the coroutine returns");
}

void BodyChecks::checkEndBorrow(ValueId scope) {
  const Op *begin = body.definitionOf(scope);
  // `end_borrow %a from %b` once ended the borrow of any address.
  bool isAddress =
      op->operands.size() == 1 && rules.isAddress(body.typeOf(scope));
  if (body.ownershipOf(scope) == Ownership::Guaranteed || isAddress)
    expectOrigin(begin ? begin->info().ownership == OwnershipRule::Borrow ||
                             begin->opcode() == Opcode::Borrowed
                       : body.isReborrow(scope),
                 scope, "the start of a borrow scope");
}

void BodyChecks::checkStoreBorrow() {
  // Markers of noncopyable values may stand between the two.
  expectOrigin(body.definitionOf(op->operand(1)), op->operand(1),
               "a stack allocation");
}
