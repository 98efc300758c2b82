// The dominators and the loops of a graph.

#ifndef WITNESS_OPTIMIZE_FLOW_H
#define WITNESS_OPTIMIZE_FLOW_H

#include "witness/Optimize/Graph.h"

namespace witness::opt {

/// The graph must be committed. This is valid until its blocks change.
class Flow {
public:
  explicit Flow(const Graph &graph);

  bool dominates(const BasicBlock *dominator, const BasicBlock *block) const {
    return tree.dominates(BlockId(dominator->id), BlockId(block->id));
  }
  /// Null for the entry.
  BasicBlock *dominatorOf(const BasicBlock *block) const {
    return (*this)[tree.immediateDominator(BlockId(block->id))];
  }
  BasicBlock *operator[](BlockId id) const {
    return id ? graph.blocks[id.index] : nullptr;
  }

  LoopId loopOf(const BasicBlock *block) const {
    return loops.innermostOf(BlockId(block->id));
  }
  /// A constant is in no block, and so in no loop.
  bool contains(LoopId loop, const BasicBlock *block) const {
    return block && loops.contains(loop, BlockId(block->id));
  }
  BasicBlock *headerOf(LoopId loop) const {
    return (*this)[loops[loop].header];
  }
  /// The only block outside of the loop that enters it, or null.
  BasicBlock *preheaderOf(LoopId loop) const;

  /// Whether every way on from the block ends in a trap.
  bool isDoomed(const BasicBlock *block) const { return doomed[block->id]; }

  Loops loops;

private:
  const Graph &graph;
  Cfg cfg;
  Dominators tree;
  std::vector<bool> doomed;
};

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_FLOW_H
