// The natural loops of a body.

#ifndef WITNESS_IR_TYPED_LOOPS_H
#define WITNESS_IR_TYPED_LOOPS_H

#include "witness/IR/Typed/Dominators.h"

namespace witness {

using LoopId = Id<struct LoopTag>;

struct Loop {
  /// It dominates all the loop's blocks.
  BlockId header;
  /// The blocks that branch back to the header.
  SmallVector<BlockId, 1> latches;
  LoopId parent;
  /// 1 for an outermost loop.
  uint32_t depth = 1;
};

/// A cycle that can be entered at two blocks is no loop. Swift makes none.
class Loops {
public:
  void compute(const Cfg &cfg, const Dominators &dominators);

  /// Each comes before those around it.
  ArrayRef<Loop> all() const { return loops; }
  const Loop &operator[](LoopId id) const { return loops[id.index]; }
  /// None outside of loops.
  LoopId innermostOf(BlockId block) const { return innermost[block.index]; }
  uint32_t depthOf(BlockId block) const {
    return innermostOf(block) ? (*this)[innermostOf(block)].depth : 0;
  }
  /// Whether the block is in the loop, or in one that is nested in it.
  bool contains(LoopId id, BlockId block) const {
    LoopId inner = innermostOf(block);
    return id && inner &&
           subtrees[inner.index].start - subtrees[id.index].start <
               subtrees[id.index].size;
  }

private:
  /// The range of a loop and those in it, in a preorder walk of the forest.
  struct Subtree {
    uint32_t start = 0, size = 1, nextChildStart = 0;
  };

  void layOutForest();
  void collectBlocks(LoopId id, const Cfg &cfg, const Dominators &dominators);
  LoopId findOutermost(LoopId id);

  std::vector<Loop> loops;
  std::vector<Subtree> subtrees;
  std::vector<LoopId> innermost;
  /// A union-find forest, whose roots are the loops without a parent so far.
  std::vector<LoopId> outer;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_LOOPS_H
