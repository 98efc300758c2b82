// Follows owned values, scopes, the stack and memory along all paths at once.
//
// The facts that hold at a block must be the same on every path to it. So one
// depth-first walk is enough, with a log to undo facts and a hash to compare
// them, and the time is linear however many values are alive. Where a block is
// reached with other facts it is walked again. That ends in an error that can
// be pointed at, or else in `unreachable`, before which anything may leak.

#ifndef WITNESS_LIB_VERIFY_LIFETIMES_H
#define WITNESS_LIB_VERIFY_LIFETIMES_H

#include "ModuleChecks.h"
#include "Obligations.h"

namespace witness {

class Lifetimes {
public:
  explicit Lifetimes(ModuleChecks &checks) : checks(checks) {}

  /// Reports the first fault. The body must verify apart from its lifetimes.
  void check(const TypedBody &body);

private:
  struct State {
    static constexpr uint32_t noOp = (1U << 31) - 1;

    uint32_t holds : 1 = false;
    /// The index of the last op that changed it on this path.
    uint32_t changedBy : 31 = noOp;
    /// Of a stack allocation: the one before it.
    ValueId below;
    /// Of a cell: how many `load_borrow`s of it are open.
    uint32_t numBorrows = 0;
  };
  static_assert(sizeof(State) == 12);

  /// How far a coroutine has come.
  enum class Phase : uint8_t { Started, Resumed, Aborted };

  /// What is known at a point of a path, apart from the states.
  struct Summary {
    uint64_t hash = 0;
    /// Values that must still be ended or freed.
    uint32_t numOpen = 0;
    ValueId topOfStack;
    Phase phase = Phase::Started;
    const Op *lastYield = nullptr;
  };

  /// An edge that is yet to be taken, and what was known at its start.
  struct Pending {
    const Edge *edge;
    size_t logSize;
    Summary summary;
  };

  void reportGaps();
  void enterFunction();
  void walk();
  // These return false after an error.
  bool takeEdge(const Edge &edge);
  bool step(const Op &op);
  bool checkNeeds(const Op &op, const OpOperand &operand);
  bool end(const Op &op, const OpOperand &operand);
  bool begin(const Op *op, ValueId value);
  bool deallocate(const Op &op, ValueId value);
  bool checkPhase(const Op &op);
  bool leave(const Op &exit);

  // So do these, in MemoryLifetimes.cpp.
  bool accessOperands(const Op &op);
  bool access(const Op &op, ValueId address, MemoryEffect effect);
  bool accessCell(const Op &op, ValueId address, uint32_t index,
                  MemoryEffect effect);
  bool receiveResults(const Op &call, bool isError);
  bool checkArgumentsAt(const Op &exit);

  void countBorrow(const Op *definition, int change);
  bool givesOwnedValue(const Op &op) const;
  bool isFirstVisit(BlockId block);
  bool reachesExit(BlockId block);

  bool holds(Fact fact) const { return states[fact.index].holds; }
  const Op *lastChangeOf(Fact fact) const {
    uint32_t index = states[fact.index].changedBy;
    return index == State::noOp ? nullptr : &body->ops()[index];
  }
  void set(Fact fact, bool holds, const Op *op);

  std::string nameOf(ValueId value) const;
  std::string subjectOf(Fact fact) const;
  StringRef endOf(Fact fact) const;
  Location locationOfChange(Fact fact) const;
  bool reportUseAfterEnd(const Op &op, Fact fact, bool endsAgain);
  bool reportNeverEnded(Fact fact, Location path, const char *where);
  bool reportMemory(const Op &op, ValueId address, uint32_t cell,
                    StringRef fault);
  bool reportChangeOfBorrowed(const Op &op, ValueId address, uint32_t cell);

  ModuleChecks &checks;
  const TypedBody *body = nullptr;
  Obligations obligations;

  std::vector<State> states;
  Summary summary;
  std::vector<std::pair<Fact, State>> log;
  std::vector<Pending> pending;
  /// The hash that each block was first reached with, or 0, and any others.
  std::vector<uint64_t> firstVisits;
  absl::flat_hash_set<std::pair<BlockId, uint64_t>> furtherVisits;
  /// Empty until it is needed.
  std::vector<bool> blocksBeforeExit;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_LIFETIMES_H
