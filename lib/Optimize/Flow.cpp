// Runs the analyses of typed bodies on a graph.

#include "witness/Optimize/Flow.h"

using namespace witness;
using namespace witness::opt;

Flow::Flow(const Graph &graph)
    : graph(graph), doomed(graph.blocks.size(), true) {
  SmallVector<const BasicBlock *> alive;
  cfg.compute(graph.blocks.size(),
              [&](BlockId id, function_ref<void(BlockId)> add) {
                const BasicBlock *block = graph.blocks[id.index];
                for (const BasicBlock *successor : block->successors)
                  add(BlockId(successor->id));
                if (block->successors.empty() &&
                    !block->terminator->is(NodeKind::Unreachable))
                  alive.push_back(block);
              });
  tree.compute(cfg);
  loops.compute(cfg, tree);
  while (!alive.empty())
    if (const BasicBlock *block = alive.pop_back_val(); doomed[block->id]) {
      doomed[block->id] = false;
      llvm::append_range(alive, block->predecessors);
    }
}

BasicBlock *Flow::preheaderOf(LoopId loop) const {
  auto outside = llvm::make_filter_range(
      headerOf(loop)->predecessors,
      [&](BasicBlock *block) { return !contains(loop, block); });
  return llvm::hasSingleElement(outside) ? *outside.begin() : nullptr;
}
