// Divides stack slots and indirect arguments into the parts that a body uses.

#ifndef WITNESS_LIB_VERIFY_MEMORYCELLS_H
#define WITNESS_LIB_VERIFY_MEMORYCELLS_H

#include "witness/IR/Typed/TypedBody.h"
#include "llvm/ADT/Sequence.h"

namespace witness {

enum class MemoryEffect : uint8_t {
  None,
  Read,
  Take,
  Initialize,
  Assign,
  Free
};

/// Nothing if it is not modelled. The operand must be an address.
std::optional<MemoryEffect> effectOn(const TypedBody &body, const Op &op,
                                     size_t operand);

enum class Contents : uint8_t {
  /// Nothing is asked of it. An empty struct, say, needs no initializing.
  Unknown,
  /// It must be written before it is read, and need not be destroyed.
  Trivial,
  /// It is initialized and destroyed in turn.
  Managed,
};

/// Memory that is only ever read and written as a whole.
struct Cell {
  /// The slot or the argument that it is a part of.
  ValueId root;
  Contents contents;
  /// Whether its value is only lent, so that it must not change.
  bool isLent;
};

class MemoryCells {
public:
  void reset(TypeRules &rules, const TypedBody &body);
  enum class Tracking : uint8_t { Followed, NotModelled, TooManyParts };
  /// Follows an address, unless it has a use that is not modelled.
  Tracking track(ValueId root, bool isLent);

  /// The indices of the cells at an address. None if it is not followed.
  auto at(ValueId address) const {
    Range range = address && !cells.empty() ? ranges[address.index] : Range();
    return llvm::seq(range.begin, range.end);
  }
  const Cell &operator[](uint32_t index) const { return cells[index]; }
  size_t size() const { return cells.size(); }

private:
  struct Range {
    uint32_t begin = 0, end = 0;
  };
  using Addresses = SmallVector<ValueId, 4>;

  Tracking divide(Addresses aliases, TypeId type, unsigned depth);
  bool isGuardedByBit(BlockId block) const;
  bool isModelled(const Use &use) const;
  bool getParts(TypeId type, SmallVectorImpl<TypeId> &parts) const;
  Contents contentsOf(TypeId type) const;

  TypeRules *rules = nullptr;
  const TypedBody *body = nullptr;
  std::vector<Cell> cells;
  std::vector<Range> ranges;
  /// What `track` has found of the current root.
  std::vector<Contents> newCells;
  std::vector<std::pair<ValueId, Range>> newRanges;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_MEMORYCELLS_H
