// Walks a body, and checks its blocks and the edges between them.

#include "BodyChecks.h"
#include "BodyReports.h"

using namespace witness;

void BodyChecks::check(const Function &function) {
  checks.typed.decode(function, body);
  size_t numErrors = checks.diagnostics.numErrors();
  checkEntryArguments();
  checkBlocks(/*isFunction=*/true);
  // Paths mean something only where blocks and operands are in order.
  if (checks.diagnostics.numErrors() == numErrors &&
      !checks.diagnostics.isFull())
    lifetimes.check(body);
}

void BodyChecks::check(const Global &global) {
  checks.typed.decode(global, body);
  checkBlocks(/*isFunction=*/false);
}

void BodyChecks::checkBlocks(bool isFunction) {
  exits.clear();
  for (uint32_t index = 0; index < body.numBlocks(); ++index) {
    BlockId block(index);
    checkArguments(block);
    for (const Op &next : body.opsOf(block)) {
      if (checks.diagnostics.isFull())
        return;
      op = &next;
      location = body.locationOf(next);
      checkOp();
    }
    checkTerminator(block, isFunction);
  }
}

void BodyChecks::checkEntryArguments() {
  const Call *own = body.signature();
  if (!own)
    return;
  location = body[BlockId(0)].location;
  SmallVector<OpOperand, 4> arguments = argumentsOf(BlockId(0));
  size_t numErrors = checks.diagnostics.numErrors();
  expectTypes("the entry block", arguments, own->arguments, "argument",
              "the function's type gives");
  if (!body.hasOwnership() || checks.diagnostics.numErrors() != numErrors)
    return;
  for (auto [argument, passed] : llvm::zip(arguments, own->arguments)) {
    if (rules.trivialityOf(argument.type, body.environment()) !=
        Triviality::NonTrivial)
      continue;
    Ownership ownership = body.ownershipOf(argument);
    if (passed.isOwned() != (ownership == Ownership::Owned) ||
        passed.isGuaranteed() != (ownership == Ownership::Guaranteed))
      reportOwnership(
          argument, passed.isOwned() ? "the function's type passes it '@owned'"
                    : passed.isGuaranteed()
                        ? "the function's type passes it '@guaranteed'"
                        : "the function's type passes it unowned");
  }
}

void BodyChecks::checkArguments(BlockId block) {
  location = body[block].location;
  if (!body.hasOwnership() && block.index == 0)
    return;
  for (const OpOperand &argument : argumentsOf(block)) {
    if (rules.isAddress(argument.type) && block.index != 0 &&
        body.hasOwnership())
      report(Diag::WrongEdge, "'" + spell(context, body, argument) +
                                  "' is an address, which only the entry "
                                  "block can take");
    else if (body.ownershipOf(argument) == Ownership::Owned &&
             rules.trivialityOf(argument.type, body.environment()) ==
                 Triviality::Trivial)
      reportOwnership(argument, "its type is trivial");
  }
}

void BodyChecks::checkTerminator(BlockId block, bool isFunction) {
  ArrayRef<Op> ops = body.opsOf(block);
  bool isTerminated = !ops.empty() && ops.back().is(OpKind::Unknown);
  for (const Op &next : ops) {
    if (!next.info().isTerminator())
      continue;
    isTerminated = true;
    if (&next != &ops.back() || !isFunction)
      checks.report(Diag::MisplacedTerminator, body.locationOf(next),
                    next.info().mnemonic,
                    isFunction ? "its block" : "a function's block");
  }
  if (isFunction && !isTerminated)
    report(Diag::MissingTerminator);

  ArrayRef<Edge> edges = body.cfg().successors(block);
  for (const Edge &edge : edges)
    checkEdge(edge);
  if (edges.size() == 2 && op->is(OpKind::CondBranch) &&
      edges[0].to == edges[1].to)
    report(Diag::WrongEdge, "both branches go to the same block");
  // The end of a lifetime must have a place on each edge.
  else if (edges.size() > 1 && body.hasOwnership() && !op->is(OpKind::Unknown))
    for (const Edge &edge : edges)
      if (body.cfg().predecessors(edge.to).size() > 1)
        checks.noteAt(report(Diag::WrongEdge,
                             "an '[ossa]' function cannot have a critical "
                             "edge; give this one a block of its own"),
                      body[edge.to].location, "other edges go here too");
}

void BodyChecks::checkEdge(const Edge &edge) {
  if (edge.to.index == 0) {
    report(Diag::BranchToEntry);
    return;
  }
  if (op->is(OpKind::Branch) || op->is(OpKind::CondBranch)) {
    expectTypes("the branch", body.argumentsOf(edge), argumentsOf(edge.to),
                "argument", "its target takes");
    for (auto [given, phi] :
         llvm::zip(body.argumentsOf(edge), argumentsOf(edge.to)))
      if (body.ownershipOf(phi) == Ownership::None &&
          llvm::is_contained({Ownership::Owned, Ownership::Guaranteed},
                             body.ownershipOf(given)))
        reportOwnership(given, "its target takes it without ownership");
      else if (given.use == UseKind::EndScope && !body.definitionOf(given) &&
               body.ownershipOf(given) == Ownership::Guaranteed)
        checkEndBorrow(given);
    return;
  }

  // Other terminators make their successors' arguments.
  bool isOnAddress = rules.isAddress(op->operand(0).type);
  size_t most =
      op->is(OpKind::SwitchValue) || op->is(OpKind::Yield) || isOnAddress ? 0
                                                                          : 1;
  if (!op->is(OpKind::Unknown) && body[edge.to].numArguments > most)
    report(Diag::CountMismatch, "a successor",
           counted(body[edge.to].numArguments, "argument"),
           "'" + mnemonic().str() + "' passes at most", most);
}

void BodyChecks::checkReturn(const Call &own) {
  OpOperand result = op->operand(0);
  expectType(result, own.result, "the function returns");
  // Where it is consumed, `checkUse` has seen to its ownership.
  if (result.use == UseKind::Use &&
      llvm::is_contained({Ownership::Guaranteed, Ownership::Unowned},
                         body.ownershipOf(result)) &&
      llvm::none_of(own.results, std::mem_fn(&Passed::isGuaranteed)))
    reportOwnership(result, "only a '@guaranteed' result can be returned "
                            "without being consumed");
}

void BodyChecks::checkExit() {
  if (!op->is(OpKind::Yield))
    if (auto [first, isNew] = exits.try_emplace(unsigned(op->kind), op); !isNew)
      checks.noteAt(report(Diag::RepeatedExit, mnemonic()),
                    body.locationOf(*first->second), "the first is here");
  const Call *own = body.signature();
  if (!own)
    return;
  if (op->is(OpKind::Return))
    checkReturn(*own);
  else if (op->is(OpKind::Throw) && op->operands.empty() &&
           !own->hasIndirectError)
    report(Diag::MisplacedInstruction, mnemonic(),
           "a function with an indirect error");
  else if (op->is(OpKind::Throw))
    expectTypes("the throw", op->operands,
                ArrayRef(own->error).drop_front(!own->error), "error",
                "the function throws");
  else if (!own->isCoroutine)
    report(Diag::MisplacedInstruction, mnemonic(), "a coroutine");
  else if (op->is(OpKind::Yield))
    expectTypes("the yield", op->operands, own->yields, "value",
                "the function yields");
}

/// The block of a `transform` is kept as text.
static bool hasTransform(const Context &context, const PhraseView &phrase) {
  for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::Literal &&
        context[NameId(operand)].starts_with("{"))
      return true;
  return false;
}

/// The rules of single opcodes, which have no kind of their own.
void BodyChecks::checkOther() {
  switch (op->opcode()) {
  case Opcode::Upcast:
    return checkUpcast();
  case Opcode::ValueMetatype:
    return checkValueMetatype();
  case Opcode::ExistentialMetatype:
    if (!mayBe(rules.objectTypeOf(op->operand(0).type),
               TypeCategory::Existential))
      reportKind("an existential", op->operand(0).type);
    return;
  case Opcode::StringLiteral:
    return checkEncoding();
  case Opcode::CheckedCastBr:
    return checkCastBranch();
  case Opcode::DebugValue:
    if (hasTransform(context, body.phraseOf(*op)))
      leaveUnchecked("transform", Unchecked::Cause::Insides);
    return;
  case Opcode::ScalarPackIndex:
  case Opcode::PackPackIndex:
  case Opcode::PackElementGet:
  case Opcode::PackElementSet:
  case Opcode::TuplePackElementAddr:
  case Opcode::TuplePackExtract:
    return leaveUnchecked(mnemonic(), Unchecked::Cause::Insides);
  default:
    if (op->info().isOpenEnded && !op->is(OpKind::Marker))
      leaveUnchecked(mnemonic(), Unchecked::Cause::Insides);
  }
}

void BodyChecks::checkOp() {
  size_t numErrors = checks.diagnostics.numErrors();
  checkOperands();
  checkResult();
  checkPlacement();
  // The rules of a kind take those of the opcode's row for granted.
  if (checks.diagnostics.numErrors() != numErrors)
    return;

  switch (op->kind) {
  case OpKind::Unknown:
    return leaveUnchecked(body.mnemonicOf(*op),
                          Unchecked::Cause::UnknownInstruction);
  case OpKind::Literal:
    return checkNumber();
  case OpKind::Builtin:
    return checkBuiltin();
  case OpKind::Tuple:
    return checkTuple();
  case OpKind::Struct:
    return checkStruct();
  case OpKind::Enum:
    return checkEnum();
  case OpKind::TupleElement:
    return checkTupleElement();
  case OpKind::Field:
    checkMember(op->operand(0).type, op->opcode() == Opcode::RefElementAddr
                                         ? DeclarationKind::Class
                                         : DeclarationKind::Struct);
    return;
  case OpKind::Payload:
  case OpKind::InjectEnum:
    if (checkMember(op->operand(0).type, DeclarationKind::Enum) &&
        op->is(OpKind::Payload) &&
        !op->aggregate->members[op->index].hasPayload)
      report(Diag::WrongCases, mnemonic(), "names a case without a payload");
    return;
  case OpKind::SelectEnum:
    for (const OpOperand &choice : op->operands.drop_front())
      expectType(choice, op->type, "the result has");
    return checkCases();
  case OpKind::SwitchEnum:
    return checkSwitchEnum();
  case OpKind::SwitchValue:
    return checkSwitchValue();
  case OpKind::Destructure:
    return checkDestructure();

  case OpKind::Load:
    return checkLoad();
  case OpKind::Store:
    return checkStore();
  case OpKind::CopyAddr:
    return expectType(op->operand(0), op->operand(1).type,
                      "the destination has");
  case OpKind::AllocRef:
    // The counts of tail elements come before it.
    if (op->opcode() == Opcode::AllocRefDynamic && !op->operands.empty() &&
        !mayBe(op->operands.back().type, TypeCategory::Metatype))
      reportKind("a metatype", op->operands.back().type);
    return;
  case OpKind::ProjectBox:
    return checkProjectBox();
  case OpKind::DeallocStack:
    return checkDeallocStack();
  case OpKind::BeginAccess:
    if (op->has(Flag::UnknownEnforcement) && checks.module.isCanonical())
      report(Diag::WrongFlag, mnemonic(), "takes [unknown] only in raw SIL");
    return;
  case OpKind::EndScope:
    return op->opcode() == Opcode::EndAccess ? checkEndAccess()
                                             : checkEndBorrow(op->operand(0));
  case OpKind::EndApply:
    return checkEndApply();
  case OpKind::Identity:
    if (op->opcode() == Opcode::Borrowed)
      expectOrigin(!body.definitionOf(op->operand(0)), op->operand(0),
                   "the argument of a block");
    return;
  case OpKind::Copy:
    return checkCopy();
  case OpKind::Method:
    return checkMethod();
  case OpKind::Marker:
  case OpKind::Other:
  case OpKind::OtherBranch:
    return checkOther();

  case OpKind::Apply:
  case OpKind::BeginApply:
  case OpKind::TryApply:
  case OpKind::PartialApply:
    return checkCall();
  case OpKind::ThinToThick:
  case OpKind::Convert:
    return checkConversion();
  case OpKind::Return:
  case OpKind::Throw:
  case OpKind::Yield:
  case OpKind::Unwind:
    return checkExit();

  case OpKind::WitnessFunction:
    return checkWitnessFunction();
  case OpKind::Bundle:
    return checkBundle();
  case OpKind::LinearBundle:
    return checkLinearBundle();
  case OpKind::Unbundle:
    return checkUnbundle();
  default:
    return;
  }
}
