// The dominator tree of a body's blocks.

#ifndef WITNESS_IR_TYPED_DOMINATORS_H
#define WITNESS_IR_TYPED_DOMINATORS_H

#include "witness/IR/Typed/Cfg.h"

namespace witness {

/// Lengauer and Tarjan's algorithm, without recursion and on vectors that are
/// reused from one body to the next.
class Dominators {
public:
  void compute(const Cfg &cfg);

  /// The reachable blocks, each after all that dominate it.
  ArrayRef<BlockId> reachableBlocks() const { return blockOf; }
  bool isReachable(BlockId block) const {
    return numberOf[block.index] != none;
  }

  /// False if either is unreachable. A block dominates itself.
  bool dominates(BlockId dominator, BlockId block) const {
    if (!isReachable(dominator) || !isReachable(block))
      return false;
    const Vertex &outer = vertices[numberOf[dominator.index]];
    return vertices[numberOf[block.index]].treeStart - outer.treeStart <
           outer.treeSize;
  }

  /// None for the entry and for unreachable blocks.
  BlockId immediateDominator(BlockId block) const {
    return block.index == 0 || !isReachable(block)
               ? BlockId()
               : blockOf[vertices[numberOf[block.index]].dominator];
  }

private:
  static constexpr uint32_t none = UINT32_MAX;

  /// A reachable block, by its depth-first number.
  struct Vertex {
    uint32_t parent, semidominator, best;
    uint32_t ancestor = none, dominator = 0;
    /// A linked list of the vertices that have this semidominator.
    uint32_t firstInBucket = none, nextInBucket = none;
    /// The range of its subtree in a preorder walk of the dominator tree.
    uint32_t treeStart = 0, treeSize = 1, nextChildStart = 1;
  };

  void number(const Cfg &cfg);
  void findDominators(const Cfg &cfg);
  void layOutTree();
  uint32_t evaluate(uint32_t vertex);

  std::vector<uint32_t> numberOf, path;
  std::vector<BlockId> blockOf;
  std::vector<Vertex> vertices;
  std::vector<std::pair<BlockId, uint32_t>> work;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_DOMINATORS_H
