// Follows owned values, scopes, the stack and memory along all paths at once.

#include "Lifetimes.h"
#include "BodyReports.h"
#include "llvm/Support/xxhash.h"

using namespace witness;

static bool leavesFunction(const Op &op) {
  return op.is(OpKind::Return) || op.is(OpKind::Throw) || op.is(OpKind::Unwind);
}
using FactKind = Fact::Kind;

std::string Lifetimes::nameOf(ValueId value) const {
  return spell(checks.context, *body, value);
}

/// What the fact is about, as in "the borrow '%1'".
std::string Lifetimes::subjectOf(Fact fact) const {
  static constexpr StringRef nouns[] = {"value", "owned value", "borrow",
                                        "access", "coroutine"};
  StringRef noun = fact.kind() == FactKind::Allocated
                       ? "stack allocation"
                       : nouns[size_t(obligations[fact.value()].scope)];
  return ("the " + noun + " '" + nameOf(fact.value()) + "'").str();
}

/// What makes the fact false, as in "it is consumed".
StringRef Lifetimes::endOf(Fact fact) const {
  if (fact.kind() == FactKind::Allocated)
    return "deallocated";
  return obligations[fact.value()].scope == Scope::Owned ? "consumed" : "ended";
}

bool Lifetimes::reportNeverEnded(Fact fact, Location path, const char *where) {
  checks.noteAt(checks.report(Diag::NeverEnded,
                              locationOfDefinition(*body, fact.value()),
                              subjectOf(fact), endOf(fact)),
                path, where);
  return false;
}

void Lifetimes::set(Fact fact, bool holds, const Op *op) {
  State &state = states[fact.index];
  log.emplace_back(fact, state);
  // Paths may well differ in which trivial memory they have written, and in
  // whether a value's end is known.
  bool mustEnd = obligations.mustEnd(fact);
  bool isManagedMemory =
      fact.kind() == FactKind::Initialized &&
      obligations.cells[fact.value().index].contents == Contents::Managed;
  if (state.holds != holds && (mustEnd || isManagedMemory)) {
    summary.hash ^= llvm::xxh3_64bits(
        ArrayRef(reinterpret_cast<const uint8_t *>(&fact), sizeof(fact)));
    if (mustEnd)
      summary.numOpen += holds ? 1 : -1;
  }
  state.holds = holds;
  state.changedBy = op ? body->indexOf(*op) : State::noOp;
}

bool Lifetimes::reportUseAfterEnd(const Op &op, Fact fact, bool endsAgain) {
  std::string ended = endOf(fact).str();
  checks.noteAt(checks.report(Diag::UseAfterEnd, body->locationOf(op),
                              subjectOf(fact),
                              endsAgain ? ended + " twice"
                                        : "used after it was " + ended),
                locationOfChange(fact), ("it was " + ended + " here").c_str());
  return false;
}

Location Lifetimes::locationOfChange(Fact fact) const {
  const Op *op = lastChangeOf(fact);
  assert(op && "a definition dominates its uses, so the fact once held");
  return body->locationOf(*op);
}

static bool endsOperand(const OpOperand &operand) {
  return operand.use == UseKind::Consume || operand.use == UseKind::EndScope;
}

bool Lifetimes::checkNeeds(const Op &op, const OpOperand &operand) {
  for (Fact fact : obligations.needsOf(operand)) {
    // An unknown instruction may also be one that only names the value.
    if (holds(fact) || (op.is(OpKind::Unknown) && !obligations.mustEnd(fact)))
      continue;
    if (fact.value() == obligations[operand].ended)
      return reportUseAfterEnd(
          op, fact, endsOperand(operand) || op.is(OpKind::DeallocStack));
    checks.noteAt(checks.report(Diag::EndedEarly, locationOfChange(fact),
                                subjectOf(fact), endOf(fact), nameOf(operand)),
                  body->locationOf(op), "it is needed until here");
    return false;
  }
  return true;
}

bool Lifetimes::end(const Op &op, const OpOperand &operand) {
  ValueId value = obligations[operand].ended;
  Scope scope = obligations[value].scope;
  if (scope == Scope::None ||
      (scope == Scope::Owned) != (operand.use == UseKind::Consume))
    return true;
  Fact alive(value, FactKind::Alive);
  if (!holds(alive))
    return reportUseAfterEnd(op, alive, /*endsAgain=*/true);
  set(alive, false, &op);
  countBorrow(body->definitionOf(value), -1);
  return true;
}

/// `op` is null for the argument of a block.
bool Lifetimes::begin(const Op *op, ValueId value) {
  const Obligations::OfValue &own = obligations[value];
  auto open = [&](Fact fact) {
    if (holds(fact) && obligations.mustEnd(fact) &&
        reachesExit(body->blockOf(value)))
      return reportNeverEnded(fact, locationOfDefinition(*body, value),
                              "a loop comes back here before that");
    set(fact, true, op);
    return true;
  };
  if (own.scope != Scope::None) {
    Fact alive(value, FactKind::Alive);
    if (!holds(alive))
      countBorrow(op, +1);
    if (!open(alive))
      return false;
  }
  if (!own.isOnStack)
    return true;
  Fact allocated(value, FactKind::Allocated);
  if (!open(allocated))
    return false;
  states[allocated.index].below = std::exchange(summary.topOfStack, value);
  for (uint32_t cell : obligations.cells.at(value))
    set(Fact::ofCell(cell), false, op);
  return true;
}

bool Lifetimes::deallocate(const Op &op, ValueId value) {
  if (!value || !obligations[value].isOnStack)
    return true;
  Fact allocated(value, FactKind::Allocated);
  const State &state = states[allocated.index];
  if (!state.holds)
    return reportUseAfterEnd(op, allocated, /*endsAgain=*/true);
  if (summary.topOfStack != value) {
    checks.noteAt(checks.report(Diag::StackOrder, body->locationOf(op),
                                nameOf(value), nameOf(summary.topOfStack)),
                  locationOfDefinition(*body, summary.topOfStack),
                  "the newer one is allocated here");
    return false;
  }
  summary.topOfStack = state.below;
  set(allocated, false, &op);
  return true;
}

bool Lifetimes::leave(const Op &exit) {
  if (summary.numOpen == 0)
    return checkArgumentsAt(exit);
  auto open = llvm::find_if(log, [&](const auto &change) {
    return obligations.mustEnd(change.first) && holds(change.first);
  });
  assert(open != log.end() && "whatever holds was set on this path");
  return reportNeverEnded(open->first, body->locationOf(exit),
                          "one path leaves the function here before that");
}

/// A result without a name has no id, and so no ownership to ask for.
bool Lifetimes::givesOwnedValue(const Op &op) const {
  using enum OwnershipRule;
  bool isOwned =
      op.is(OpKind::Apply)
          ? op.call &&
                llvm::any_of(op.call->results, std::mem_fn(&Passed::isOwned))
      : op.is(OpKind::Load)
          ? op.flags.has(Flag::Take, Flag::Copy)
          : op.is(OpKind::PartialApply) ||
                llvm::is_contained({Produce, Copy}, op.info().ownership) ||
                llvm::any_of(op.operands, [](const OpOperand &operand) {
                  return operand.use == UseKind::Consume;
                });
  return isOwned && checks.typed.rules.trivialityOf(
                        op.type, body->environment()) == Triviality::NonTrivial;
}

/// A coroutine yields once, and then goes on as its caller has chosen.
bool Lifetimes::checkPhase(const Op &op) {
  if (!body->signature() || !body->signature()->isCoroutine)
    return true;
  bool yieldsOnce =
      !hasAttribute(checks.context, body->symbol().type, Modifier::YieldMany);
  StringRef fault;
  if (op.is(OpKind::Unwind) != (summary.phase == Phase::Aborted))
    fault = op.is(OpKind::Unwind) ? "although the coroutine was not aborted"
                                  : "after the coroutine was aborted";
  else if (yieldsOnce && op.is(OpKind::Yield) &&
           summary.phase == Phase::Resumed)
    fault = "after the coroutine has yielded once";
  else if (yieldsOnce && op.is(OpKind::Return) &&
           summary.phase == Phase::Started)
    fault = "before the coroutine has yielded";
  else
    return true;
  Diagnostic &error = checks.report(Diag::YieldOrder, body->locationOf(op),
                                    op.info().mnemonic, fault);
  if (summary.lastYield)
    checks.noteAt(error, body->locationOf(*summary.lastYield),
                  "it yields here");
  return false;
}

bool Lifetimes::step(const Op &op) {
  auto all = [&](auto action) {
    return llvm::all_of(op.operands, [&](const OpOperand &operand) {
      return !operand.value || action(operand);
    });
  };
  if (!all([&](const OpOperand &operand) {
        return operand.use == UseKind::Ignore || checkNeeds(op, operand);
      }) ||
      !all([&](const OpOperand &operand) {
        return !endsOperand(operand) || end(op, operand);
      }))
    return false;
  // A callee may destroy what it is given before it uses what it is lent.
  if ((op.is(OpKind::Apply) || op.is(OpKind::TryApply)) &&
      !all([&](const OpOperand &operand) {
        return endsOperand(operand) || checkNeeds(op, operand);
      }))
    return false;

  if (obligations.cells.size() && !accessOperands(op))
    return false;
  if (!op.numResults() && op.type &&
      (op.is(OpKind::AllocStack) ||
       (body->hasOwnership() && givesOwnedValue(op))) &&
      reachesExit(op.block)) {
    checks.report(Diag::DiscardedResult, body->locationOf(op),
                  op.info().mnemonic);
    return false;
  }

  if (op.is(OpKind::Yield))
    return checkPhase(op);
  if (op.is(OpKind::DeallocStack))
    return deallocate(op, op.operand(0));
  if (leavesFunction(op))
    return checkPhase(op) && leave(op);
  for (unsigned index = 0; index < op.numResults(); ++index)
    if (!begin(&op, op.result(index)))
      return false;
  return true;
}

bool Lifetimes::takeEdge(const Edge &edge) {
  const Op &terminator = body->opsOf(edge.from).back();
  bool isFirst = &edge == body->cfg().successors(edge.from).begin();
  if (terminator.is(OpKind::TryApply) && terminator.call &&
      !receiveResults(terminator, /*isError=*/!isFirst))
    return false;
  if (terminator.is(OpKind::Yield)) {
    summary.phase = isFirst ? Phase::Resumed : Phase::Aborted;
    summary.lastYield = &terminator;
  }
  const Block &target = (*body)[edge.to];
  for (uint32_t index = 0; index < target.numArguments; ++index)
    if (!begin(nullptr, target.argument(index)))
      return false;
  return true;
}

bool Lifetimes::isFirstVisit(BlockId block) {
  uint64_t &first = firstVisits[block.index];
  uint64_t hash = (summary.hash + uint64_t(summary.phase)) << 1 | 1;
  if (first)
    return first != hash && furtherVisits.insert({block, hash}).second;
  first = hash;
  return true;
}

bool Lifetimes::reachesExit(BlockId block) {
  if (blocksBeforeExit.empty()) {
    blocksBeforeExit.resize(body->numBlocks());
    SmallVector<BlockId> work;
    for (const Op &op : body->ops())
      if (leavesFunction(op))
        work.push_back(op.block);
    while (!work.empty()) {
      BlockId next = work.pop_back_val();
      if (blocksBeforeExit[next.index])
        continue;
      blocksBeforeExit[next.index] = true;
      for (const Edge &edge : body->cfg().predecessors(next))
        work.push_back(edge.from);
    }
  }
  return blocksBeforeExit[block.index];
}

void Lifetimes::enterFunction() {
  for (uint32_t index = 0; index < (*body)[BlockId(0)].numArguments; ++index) {
    ValueId argument(index);
    begin(nullptr, argument);
    for (uint32_t cell : obligations.cells.at(argument))
      if (body->signature()->arguments[index].convention != Modifier::Out)
        set(Fact::ofCell(cell), true, nullptr);
  }
}

static size_t costOfWalking(ArrayRef<Op> ops) {
  size_t cost = ops.size();
  for (const Op &op : ops)
    cost += op.operands.size();
  return cost;
}

void Lifetimes::walk() {
  // Only blocks before `unreachable` are walked again without an error.
  size_t budget = 8 * costOfWalking(body->ops()) + 1000;
  llvm::SmallDenseMap<uint32_t, size_t> costs;
  enterFunction();
  pending.assign(1, {nullptr, log.size(), summary});
  while (!pending.empty()) {
    Pending next = pending.back();
    pending.pop_back();
    for (; log.size() > next.logSize; log.pop_back())
      states[log.back().first.index] = log.back().second;
    summary = next.summary;
    BlockId block = next.edge ? next.edge->to : BlockId(0);
    if (next.edge && !takeEdge(*next.edge))
      return;
    bool wasVisited = firstVisits[block.index] != 0;
    if (!isFirstVisit(block))
      continue;

    ArrayRef<Op> ops = body->opsOf(block);
    size_t cost = 0;
    if (wasVisited) {
      size_t &known = costs[block.index];
      if (!known)
        known = costOfWalking(ops) + body->cfg().successors(block).size();
      cost = known;
    }
    if (cost > budget && !reachesExit(block)) {
      checks.unchecked.add(
          Unchecked::Subject::Lifetime, body->locationOf(ops.front()),
          checks.context[body->symbol().name], Unchecked::Cause::TooManyPaths);
      continue;
    }
    budget -= std::min(cost, budget);
    if (!llvm::all_of(ops, [&](const Op &op) { return step(op); }))
      return;
    for (const Edge &edge : llvm::reverse(body->cfg().successors(block)))
      pending.push_back({&edge, log.size(), summary});
  }
}

void Lifetimes::reportGaps() {
  for (auto [op, cause] : obligations.gaps) {
    NameId name = cause != Unchecked::Cause::UnknownUse ? body->symbol().name
                  : op->is(OpKind::Builtin) ? body->phraseOf(*op).string()
                                            : NameId();
    checks.unchecked.add(Unchecked::Subject::Lifetime, body->locationOf(*op),
                         name ? checks.context[name] : body->mnemonicOf(*op),
                         cause);
  }
}

void Lifetimes::check(const TypedBody &typed) {
  using enum OpKind;
  if (!typed.hasOwnership() &&
      !typed.hasAny(AllocStack, DeallocStack, BeginAccess, BeginApply,
                    PartialApply, AllocRef) &&
      !(typed.signature() && typed.signature()->isCoroutine))
    return;
  body = &typed;
  obligations.compute(checks.typed.rules, typed);
  states.assign(std::max(typed.body().values.size(), obligations.cells.size()) *
                    Fact::numKinds,
                {});
  summary = {};
  log.clear();
  log.reserve(2 * typed.numValues());
  pending.reserve(typed.numBlocks());
  firstVisits.assign(typed.numBlocks(), 0);
  if (!furtherVisits.empty())
    furtherVisits = {};
  blocksBeforeExit.clear();
  reportGaps();
  walk();
}
