// Follows owned values, scopes, the stack and memory along all paths at once.

#include "Lifetimes.h"
#include "BodyReports.h"
#include "llvm/Support/xxhash.h"

using namespace witness;
using FactKind = Fact::Kind;

std::string Lifetimes::nameOf(ValueId value) const {
  return spell(checks.context, *body, value);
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
                              nameOf(fact.value()), endOf(fact)),
                path, where);
  return false;
}

bool Lifetimes::reportMemory(const Op &op, ValueId address, StringRef fault) {
  Diagnostic &error = checks.report(Diag::MemoryState, body->locationOf(op),
                                    nameOf(address), fault);
  Fact fact(address, FactKind::Initialized);
  if (const Op *last = states[fact.index].changedBy)
    checks.noteAt(error, body->locationOf(*last),
                  holds(fact) ? "it is initialized here"
                              : "it holds no value from here on");
  return false;
}

void Lifetimes::set(Fact fact, bool holds, const Op *op) {
  State &state = states[fact.index];
  log.emplace_back(fact, state);
  // Paths may well differ in which trivial memory they have written.
  bool isMemory = fact.kind() == FactKind::Initialized;
  if (state.holds != holds &&
      (!isMemory || obligations[fact.value()].contents == Contents::Managed)) {
    summary.hash ^= llvm::xxh3_64bits(
        ArrayRef(reinterpret_cast<const uint8_t *>(&fact), sizeof(fact)));
    if (!isMemory)
      summary.numOpen += holds ? 1 : -1;
  }
  state.holds = holds;
  state.changedBy = op;
}

bool Lifetimes::reportUseAfterEnd(const Op &op, ValueId value, Fact fact,
                                  bool endsAgain) {
  std::string ended = endOf(fact).str();
  checks.noteAt(
      checks.report(Diag::UseAfterEnd, body->locationOf(op), nameOf(value),
                    endsAgain ? ended + " again" : "used", "it was " + ended),
      locationOfChange(fact), "that is here");
  return false;
}

Location Lifetimes::locationOfChange(Fact fact) const {
  const Op *op = states[fact.index].changedBy;
  assert(op && "a definition dominates its uses, so the fact once held");
  return body->locationOf(*op);
}

static bool endsOperand(const OpOperand &operand) {
  return operand.use == UseKind::Consume || operand.use == UseKind::EndScope;
}

bool Lifetimes::checkNeeds(const Op &op, const OpOperand &operand) {
  for (Fact fact : obligations[operand].needs()) {
    if (holds(fact))
      continue;
    if (fact.value() == obligations[operand].reborrow)
      return reportUseAfterEnd(op, operand, fact, endsOperand(operand));
    checks.noteAt(checks.report(Diag::EndedEarly, locationOfChange(fact),
                                nameOf(fact.value()), endOf(fact),
                                nameOf(operand)),
                  body->locationOf(op), "it is needed until here");
    return false;
  }
  return true;
}

bool Lifetimes::end(const Op &op, const OpOperand &operand) {
  ValueId value = obligations[operand].reborrow;
  Scope scope = obligations[value].scope;
  if (scope == Scope::None ||
      (scope == Scope::Owned) != (operand.use == UseKind::Consume))
    return true;
  Fact alive(value, FactKind::Alive);
  if (!holds(alive))
    return reportUseAfterEnd(op, operand, alive, /*endsAgain=*/true);
  set(alive, false, &op);
  return true;
}

/// `op` is null for the argument of a block.
bool Lifetimes::begin(const Op *op, ValueId value) {
  const Obligations::OfValue &own = obligations[value];
  auto open = [&](Fact fact) {
    if (holds(fact) && reachesExit(body->blockOf(value)))
      return reportNeverEnded(fact, locationOfDefinition(*body, value),
                              "a loop comes back here before that");
    set(fact, true, op);
    return true;
  };
  if (own.scope != Scope::None && !open({value, FactKind::Alive}))
    return false;
  if (!own.isOnStack)
    return true;
  Fact allocated(value, FactKind::Allocated);
  if (!open(allocated))
    return false;
  states[allocated.index].below = std::exchange(summary.topOfStack, value);
  if (own.contents != Contents::Unknown)
    set({value, FactKind::Initialized}, false, op);
  return true;
}

bool Lifetimes::deallocate(const Op &op, ValueId value) {
  if (!value || !obligations[value].isOnStack)
    return true;
  Fact allocated(value, FactKind::Allocated);
  const State &state = states[allocated.index];
  if (!state.holds)
    return reportUseAfterEnd(op, value, allocated, /*endsAgain=*/true);
  if (summary.topOfStack != value) {
    checks.noteAt(checks.report(Diag::StackOrder, body->locationOf(op),
                                nameOf(value), nameOf(summary.topOfStack)),
                  locationOfDefinition(*body, summary.topOfStack),
                  "that is allocated here");
    return false;
  }
  summary.topOfStack = state.below;
  set(allocated, false, &op);
  return true;
}

bool Lifetimes::access(const Op &op, ValueId address, MemoryEffect effect) {
  using enum MemoryEffect;
  Fact full(address, FactKind::Initialized);
  bool isManaged = obligations[address].contents == Contents::Managed;
  bool writes = effect == Initialize || effect == Assign;
  if (!body->definitionOf(address) &&
      (writes || (isManaged && effect == Take)) &&
      body->signature()->arguments[address.index].isGuaranteed())
    return reportMemory(op, address,
                        "is '@in_guaranteed', and must not change");

  if (!isManaged && writes)
    set(full, true, &op);
  if (!isManaged && (writes || effect == Free || op.is(OpKind::DestroyAddr)))
    return true;
  if (effect == None)
    return true;
  bool mustBeEmpty = effect == Initialize || effect == Free;
  if (holds(full) && mustBeEmpty)
    return !reachesExit(op.block) ||
           reportMemory(op, address, "still holds a value, which would leak");
  if (!holds(full) && !mustBeEmpty)
    return reportMemory(op, address, "holds no value here");
  if (isManaged && (effect == Initialize || effect == Take))
    set(full, effect == Initialize, &op);
  return true;
}

bool Lifetimes::checkArgumentsAt(const Op &exit) {
  if (!body->signature())
    return true;
  for (auto [index, passed] : llvm::enumerate(body->signature()->arguments)) {
    ValueId address(index);
    Contents contents = obligations[address].contents;
    bool mustHold =
        passed.convention == Modifier::Out
            ? exit.is(passed.isError ? OpKind::Throw : OpKind::Return)
            : passed.convention != Modifier::In;
    if (contents != Contents::Unknown &&
        (mustHold || contents == Contents::Managed) &&
        holds({address, FactKind::Initialized}) != mustHold)
      return reportMemory(exit, address,
                          mustHold ? "must hold a value when the function ends"
                                   : "still holds a value, which would leak");
  }
  return true;
}

bool Lifetimes::leave(const Op &exit) {
  if (summary.numOpen == 0)
    return checkArgumentsAt(exit);
  auto open = llvm::find_if(log, [&](const auto &change) {
    return change.first.kind() != FactKind::Initialized && holds(change.first);
  });
  assert(open != log.end() && "whatever holds was set on this path");
  return reportNeverEnded(open->first, body->locationOf(exit),
                          "one path leaves the function here before that");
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

  if (body->hasOwnership() && !all([&](const OpOperand &operand) {
        ValueId address = obligations[operand].memory;
        if (obligations[address].contents == Contents::Unknown)
          return true;
        MemoryEffect effect = *effectOn(op, &operand - op.operands.data());
        // Which results a call has written depends on the edge.
        return (op.is(OpKind::TryApply) &&
                effect == MemoryEffect::Initialize) ||
               access(op, address, effect);
      }))
    return false;

  if (op.is(OpKind::DeallocStack))
    return deallocate(op, op.operand(0));
  if (op.is(OpKind::Return) || op.is(OpKind::Throw) || op.is(OpKind::Unwind))
    return leave(op);
  for (unsigned index = 0; index < op.numResults(); ++index)
    if (!begin(&op, op.result(index)))
      return false;
  return true;
}

bool Lifetimes::takeEdge(const Edge &edge) {
  const Op &terminator = body->opsOf(edge.from).back();
  if (terminator.is(OpKind::TryApply) && terminator.call) {
    bool isError = &edge != body->cfg().successors(edge.from).begin();
    for (auto [operand, passed] : llvm::zip(terminator.operands.drop_front(),
                                            terminator.call->arguments)) {
      ValueId address = operand.value ? obligations[operand].memory : ValueId();
      if (address && obligations[address].contents != Contents::Unknown &&
          passed.convention == Modifier::Out && passed.isError == isError &&
          !access(terminator, address, MemoryEffect::Initialize))
        return false;
    }
  }
  const Block &target = (*body)[edge.to];
  for (uint32_t index = 0; index < target.numArguments; ++index)
    if (!begin(nullptr, target.argument(index)))
      return false;
  return true;
}

bool Lifetimes::isFirstVisit(BlockId block) {
  std::optional<uint64_t> &first = firstVisits[block.index];
  if (first)
    return *first != summary.hash &&
           furtherVisits.insert({block, summary.hash}).second;
  first = summary.hash;
  return true;
}

bool Lifetimes::reachesExit(BlockId block) {
  if (blocksBeforeExit.empty()) {
    blocksBeforeExit.resize(body->numBlocks());
    SmallVector<BlockId> work;
    for (const Op &op : body->ops())
      if (op.is(OpKind::Return) || op.is(OpKind::Throw) ||
          op.is(OpKind::Unwind))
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
    if (obligations[argument].contents != Contents::Unknown &&
        body->signature()->arguments[index].convention != Modifier::Out)
      set({argument, FactKind::Initialized}, true, nullptr);
  }
}

void Lifetimes::walk() {
  // Only blocks before `unreachable` are walked again without an error.
  size_t budget = 8 * body->ops().size() + 1000;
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
    bool wasVisited = firstVisits[block.index].has_value();
    if (!isFirstVisit(block))
      continue;

    ArrayRef<Op> ops = body->opsOf(block);
    size_t cost = ops.size() + body->cfg().successors(block).size();
    if (wasVisited && cost > budget && !reachesExit(block)) {
      checks.unchecked.add(
          Unchecked::Subject::Instruction, body->locationOf(ops.front()),
          checks.context[body->symbol().name], Unchecked::Cause::TooManyPaths);
      continue;
    }
    budget -= wasVisited ? std::min(cost, budget) : 0;
    if (!llvm::all_of(ops, [&](const Op &op) { return step(op); }))
      return;
    for (const Edge &edge : llvm::reverse(body->cfg().successors(block)))
      pending.push_back({&edge, log.size(), summary});
  }
}

void Lifetimes::check(const TypedBody &typed) {
  using enum OpKind;
  if (!typed.hasOwnership() &&
      !typed.hasAny(AllocStack, DeallocStack, BeginAccess, BeginApply,
                    PartialApply))
    return;
  body = &typed;
  obligations.compute(checks.typed.rules, typed);
  states.assign(typed.body().values.size() * Fact::numKinds, {});
  summary = {};
  log.clear();
  firstVisits.assign(typed.numBlocks(), std::nullopt);
  if (!furtherVisits.empty())
    furtherVisits = {};
  blocksBeforeExit.clear();
  walk();
}
