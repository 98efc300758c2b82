// The part of Lifetimes that follows what memory holds.

#include "Lifetimes.h"

using namespace witness;

bool Lifetimes::reportMemory(const Op &op, ValueId address, uint32_t cell,
                             StringRef fault) {
  Diagnostic &error = checks.report(Diag::MemoryState, body->locationOf(op),
                                    obligations.cells.at(address).size() > 1
                                        ? "a part of the memory"
                                        : "the memory",
                                    nameOf(address), fault);
  Fact full = Fact::ofCell(cell);
  if (const Op *last = lastChangeOf(full))
    checks.noteAt(error, body->locationOf(*last),
                  holds(full) ? "it is initialized here"
                              : "it holds no value from here on");
  return false;
}

bool Lifetimes::reportChangeOfBorrowed(const Op &op, ValueId address,
                                       uint32_t cell) {
  const Op *borrow = llvm::find_if(body->ops(), [&](const Op &load) {
    return load.opcode() == Opcode::LoadBorrow && load.numResults() &&
           !obligations[load.result()].mayEndUnseen &&
           holds({load.result(), Fact::Kind::Alive}) &&
           llvm::is_contained(obligations.cells.at(load.operand(0)), cell);
  });
  assert(borrow != body->ops().end() && "only open borrows are counted");
  checks.noteAt(checks.report(Diag::MemoryState, body->locationOf(op),
                              "the memory", nameOf(address),
                              "changes while it is borrowed"),
                body->locationOf(*borrow), "the borrow begins here");
  return false;
}

void Lifetimes::countBorrow(const Op *definition, int change) {
  if (!definition || definition->opcode() != Opcode::LoadBorrow ||
      obligations[definition->result()].mayEndUnseen)
    return;
  for (uint32_t cell : obligations.cells.at(definition->operand(0))) {
    Fact fact = Fact::ofCell(cell);
    log.emplace_back(fact, states[fact.index]);
    states[fact.index].numBorrows += change;
  }
}

bool Lifetimes::accessCell(const Op &op, ValueId address, uint32_t index,
                           MemoryEffect effect) {
  using enum MemoryEffect;
  const Cell &cell = obligations.cells[index];
  if (cell.contents == Contents::Unknown || effect == None)
    return true;
  Fact full = Fact::ofCell(index);
  bool isManaged = cell.contents == Contents::Managed;
  bool writes = effect == Initialize || effect == Assign;
  bool changes = writes || (isManaged && effect == Take);
  if (cell.isLent)
    return !changes || reportMemory(op, address, index,
                                    "is only lent, and must not change");
  if (changes && states[full.index].numBorrows && reachesExit(op.block))
    return reportChangeOfBorrowed(op, address, index);

  if (!isManaged && writes)
    set(full, true, &op);
  if (!isManaged && (writes || effect == Free || op.is(OpKind::DestroyAddr)))
    return true;
  bool mustBeEmpty = effect == Initialize || effect == Free;
  if (holds(full) && mustBeEmpty)
    return !reachesExit(op.block) ||
           reportMemory(op, address, index,
                        "still holds a value, which would leak");
  if (!holds(full) && !mustBeEmpty)
    return reportMemory(op, address, index, "holds no value here");
  if (isManaged && (effect == Initialize || effect == Take))
    set(full, effect == Initialize, &op);
  return true;
}

bool Lifetimes::access(const Op &op, ValueId address, MemoryEffect effect) {
  return llvm::all_of(obligations.cells.at(address), [&](uint32_t cell) {
    return accessCell(op, address, cell, effect);
  });
}

bool Lifetimes::accessOperands(const Op &op) {
  for (auto [index, address] : llvm::enumerate(op.operands)) {
    if (obligations.cells.at(address).empty())
      continue;
    // A projection has no effect, and which results a call has written depends
    // on the edge.
    std::optional<MemoryEffect> effect = effectOn(*body, op, index);
    if (effect &&
        !(op.is(OpKind::TryApply) && effect == MemoryEffect::Initialize) &&
        !access(op, address, *effect))
      return false;
  }
  return true;
}

bool Lifetimes::receiveResults(const Op &call, bool isError) {
  for (auto [address, passed] :
       llvm::zip(call.operands.drop_front(), call.call->arguments))
    if (passed.convention == Modifier::Out && passed.isError == isError &&
        !access(call, address, MemoryEffect::Initialize))
      return false;
  return true;
}

bool Lifetimes::checkArgumentsAt(const Op &exit) {
  if (!body->signature())
    return true;
  for (auto [index, passed] : llvm::enumerate(body->signature()->arguments)) {
    ValueId address(index);
    bool mustHold =
        passed.convention == Modifier::Out
            ? exit.is(passed.isError ? OpKind::Throw : OpKind::Return)
            : passed.convention != Modifier::In;
    for (uint32_t cell : obligations.cells.at(address)) {
      Contents contents = obligations.cells[cell].contents;
      if (contents != Contents::Unknown &&
          (mustHold || contents == Contents::Managed) &&
          holds(Fact::ofCell(cell)) != mustHold)
        return reportMemory(exit, address, cell,
                            mustHold
                                ? "must hold a value when the function ends"
                                : "still holds a value, which would leak");
    }
  }
  return true;
}
