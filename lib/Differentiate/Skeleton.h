// The part of a function's control flow that its linear map must follow.

#ifndef WITNESS_LIB_DIFFERENTIATE_SKELETON_H
#define WITNESS_LIB_DIFFERENTIATE_SKELETON_H

#include "Linear.h"

namespace witness::ad {

/// It has the blocks with work, the branches that decide whether those run, and
/// the arms of these branches. The graph returns, and its loops are normalized.
class Skeleton {
public:
  explicit Skeleton(const Graph &graph);

  /// Appends to `conditions` those of the branches that this makes matter.
  void add(BasicBlock *block, SmallVectorImpl<Node *> *conditions = nullptr);
  bool contains(const BasicBlock *block) const { return isKept[block->id]; }
  bool isAlive(const BasicBlock *block) const { return !flow.isDoomed(block); }
  /// Two for a branch that matters, and none for the exit.
  SmallVector<BasicBlock *, 2> successorsOf(const BasicBlock *block) const;

  /// Whether `later` runs after each run of `block`, in the same turn of their
  /// loop.
  bool alwaysFollows(const BasicBlock *later, const BasicBlock *block) const;
  /// The last block that runs just when this one does.
  BasicBlock *lastAlike(BasicBlock *block);

  const opt::Flow flow;
  BasicBlock *const exit;

private:
  /// The exit comes first in the reversed graph, and the entry takes its
  /// number.
  BlockId reversed(uint32_t id) const {
    return BlockId(id == exit->id ? 0 : id == 0 ? exit->id : id);
  }
  BasicBlock *postDominatorOf(const BasicBlock *block) const;

  const Graph &graph;
  Dominators postDominators;
  std::vector<SmallVector<BasicBlock *, 1>> controllers;
  std::vector<bool> isKept, hasWork, decides;
  std::vector<BasicBlock *> alike;
};

/// Whether a node is run by the linear map, and not by the sweep alone.
bool isLinearWork(Shadows &shadows, const Node &node);
/// Whether a node of the sweep is cheap, and gives the same when it runs again.
bool isRecomputable(opt::Types &types, const Node &node);
/// The bytes that a value takes on the tape, or 0 if it cannot go there.
uint32_t sizeOnTape(opt::Types &types, const Node &value);

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_SKELETON_H
