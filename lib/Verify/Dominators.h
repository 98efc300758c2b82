// The dominator tree of a body's blocks.

#ifndef WITNESS_LIB_VERIFY_DOMINATORS_H
#define WITNESS_LIB_VERIFY_DOMINATORS_H

#include "witness/IR/Context.h"

namespace witness {

/// Lengauer and Tarjan's algorithm, without recursion and on vectors that are
/// reused from one body to the next.
class Dominators {
public:
  void compute(const Context &context, const Body &body);

  /// The reachable blocks, each after all that dominate it.
  ArrayRef<uint32_t> reachableBlocks() const { return blockOf; }
  bool isReachable(uint32_t block) const { return numberOf[block] != none; }

  /// `block` must be reachable.
  bool dominates(uint32_t dominator, uint32_t block) const {
    if (!isReachable(dominator))
      return false;
    const Vertex &outer = vertices[numberOf[dominator]];
    return vertices[numberOf[block]].treeStart - outer.treeStart <
           outer.treeSize;
  }

private:
  static constexpr uint32_t none = UINT32_MAX;

  /// A reachable block, by its depth-first number.
  struct Vertex {
    uint32_t parent, semidominator, best;
    uint32_t ancestor = none, dominator = 0;
    /// Linked lists: of edges, and of vertices that have this semidominator.
    uint32_t firstPredecessor = none, firstInBucket = none, nextInBucket = none;
    /// The range of its subtree in a preorder walk of the dominator tree.
    uint32_t treeStart = 0, treeSize = 1, nextChildStart = 1;
  };

  struct Edge {
    uint32_t from, next;
  };

  void number(const Context &context, const Body &body);
  void findDominators();
  void layOutTree();
  uint32_t evaluate(uint32_t vertex);

  std::vector<uint32_t> numberOf, blockOf, path;
  std::vector<Vertex> vertices;
  std::vector<Edge> edges;
  std::vector<std::pair<uint32_t, uint32_t>> work;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_DOMINATORS_H
