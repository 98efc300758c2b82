// Checks calls, closures and conversions of functions.

#include "BodyChecks.h"

using namespace witness;

void BodyChecks::checkCall() {
  PhraseView phrase = body.phraseOf(*op);
  TypeId callee = body.resolve(phrase.type());
  expectType(op->operand(0), callee, "the call is written with");
  const Call *call = op->call;
  if (!call)
    return reportKind("a function", callee);
  TypeId substitutions = phrase.substitutions();
  if (!expectCount(
          "the call", substitutions ? context[substitutions].numChildren : 0,
          "generic argument", "the callee takes", call->numGenericParameters))
    return;

  if (op->is(OpKind::TryApply) && !call->throws())
    reportKind("a function that throws", callee);
  else if (op->is(OpKind::Apply) && call->throws() && !op->has(Flag::NoThrow))
    report(Diag::WrongFlag, mnemonic(),
           "needs [nothrow] to call a function that throws; 'try_apply' "
           "handles the error");
  else if (op->has(Flag::NoThrow) && !call->throws())
    report(Diag::WrongFlag, mnemonic(),
           "takes [nothrow] only for a function that throws");
  else if (!op->is(OpKind::PartialApply) &&
           call->isCoroutine != op->is(OpKind::BeginApply))
    reportKind(call->isCoroutine ? "a function that is not a coroutine"
                                 : "a coroutine",
               callee);
  else if (call->isAsync && !op->is(OpKind::PartialApply) &&
           !op->has(Flag::NoAsync) && body.signature() &&
           !body.signature()->isAsync)
    report(Diag::MisplacedInstruction, mnemonic(),
           "an '@async' function, since its callee is '@async'");

  // The token follows the yields, and an allocation may follow that.
  if (size_t least = call->yields.size() + 1;
      op->is(OpKind::BeginApply) && call->isCoroutine)
    expectCount("the instruction", op->numResults(), "result",
                "the coroutine gives",
                least + hasAttribute(context, callee, Modifier::YieldOnce2));

  ArrayRef<OpOperand> arguments = op->operands.drop_front();
  ArrayRef<Passed> expected = call->arguments;
  if (op->is(OpKind::PartialApply))
    expected = expected.take_back(
        std::min<size_t>(arguments.size(), call->numParameters));
  expectTypes("the call", arguments, expected, "argument", "the callee takes");
  if (op->is(OpKind::TryApply))
    checkSuccessorsOfCall();
}

void BodyChecks::checkSuccessorsOfCall() {
  ArrayRef<Edge> edges = body.cfg().successors(op->block);
  const Call &call = *op->call;
  if (edges.size() != 2 || op != &body.opsOf(op->block).back())
    return;
  auto check = [&](StringRef name, const Edge &edge, ArrayRef<TypeId> passed,
                   bool isOwned) {
    SmallVector<OpOperand, 4> arguments = argumentsOf(edge.to);
    // More are wrong for any terminator, and reported as such.
    if (arguments.size() > 1)
      return;
    expectTypes(name, arguments, passed, "argument", "the call gives");
    if (!arguments.empty() && body.hasOwnership() && isOwned &&
        body.ownershipOf(arguments[0]) != Ownership::Owned &&
        rules.trivialityOf(arguments[0].type, body.environment()) ==
            Triviality::NonTrivial)
      reportOwnership(arguments[0], "the call gives it '@owned'");
  };
  check("the normal block", edges[0], call.result,
        llvm::any_of(call.results, std::mem_fn(&Passed::isOwned)));
  if (call.throws())
    check("the error block", edges[1],
          ArrayRef(call.error).drop_front(call.hasIndirectError),
          /*isOwned=*/true);
}

/// A conversion runs no code, so both functions must be called alike.
void BodyChecks::checkConversion() {
  const Call *from = rules.callOf(op->operand(0).type),
             *to = rules.callOf(op->type);
  if (!from || !to)
    return;
  bool isThickening = op->is(OpKind::ThinToThick);
  if (isThickening && from->closure != Closure::None)
    return reportKind("a thin function", op->operand(0).type);
  bool isThick = isThickening || from->closure != Closure::None;
  if (isThick != (to->closure != Closure::None)) {
    reportResultKind(isThick ? "a thick function" : "a thin function");
    return;
  }

  if (from->isAsync && !to->isAsync)
    return reportResultKind("an '@async' function");
  if (op->opcode() == Opcode::ConvertFunction && isThick &&
      hasAttribute(context, op->type, Modifier::NoEscape) &&
      !hasAttribute(context, op->operand(0).type, Modifier::NoEscape))
    return reportResultKind("a function that may escape, like its operand");

  // References of different classes are passed alike, but numbers are not.
  auto isAlike = [&](const Passed &a, const Passed &b) {
    auto isNumber = [&](TypeId type) {
      const Aggregate *aggregate = rules.aggregateOf(type);
      return aggregate && aggregate->members.size() == 1 &&
             !builtinNameOf(context, aggregate->members[0].type).empty() &&
             aggregate->members[0].type != rules.rawPointer;
    };
    auto isManaged = [&](TypeId type) {
      return rules.trivialityOf(type, body.environment()) ==
             Triviality::NonTrivial;
    };
    return rules.isAddress(a.type) == rules.isAddress(b.type) &&
           (a.isOwned() == b.isOwned() || !isManaged(a.type) ||
            !isManaged(b.type)) &&
           (!(isThickening || (isNumber(a.type) && isNumber(b.type))) ||
            mayBeSame(a.type, b.type));
  };
  auto withoutError = [](ArrayRef<Passed> arguments) {
    return llvm::to_vector<4>(llvm::make_filter_range(
        arguments, [](const Passed &passed) { return !passed.isError; }));
  };
  if (!std::ranges::equal(withoutError(from->arguments),
                          withoutError(to->arguments), isAlike) ||
      !std::ranges::equal(from->results, to->results, isAlike))
    reportResultKind("a function that is called like '" +
                     checks.spellInScope(op->operand(0).type) + "'");
}
