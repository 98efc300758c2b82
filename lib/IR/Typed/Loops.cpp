// Finds loops from the inside out, by walking back from their latches.

#include "witness/IR/Typed/Loops.h"

using namespace witness;

LoopId Loops::findOutermost(LoopId id) {
  while (outer[id.index] != id)
    id = outer[id.index] = outer[outer[id.index].index];
  return id;
}

void Loops::collectBlocks(LoopId id, const Cfg &cfg,
                          const Dominators &dominators) {
  innermost[loops[id.index].header.index] = id;
  for (SmallVector<BlockId> work(ArrayRef(loops[id.index].latches));
       !work.empty();) {
    BlockId block = work.pop_back_val();
    if (LoopId known = innermost[block.index]; !known) {
      innermost[block.index] = id;
    } else if (LoopId nested = findOutermost(known); nested != id) {
      loops[nested.index].parent = outer[nested.index] = id;
      block = loops[nested.index].header;
    } else {
      continue;
    }
    for (const Edge &edge : cfg.predecessors(block))
      if (dominators.isReachable(edge.from))
        work.push_back(edge.from);
  }
}

void Loops::layOutForest() {
  subtrees.assign(loops.size(), {});
  for (auto [loop, subtree] : llvm::zip(loops, subtrees))
    if (loop.parent)
      subtrees[loop.parent.index].size += subtree.size;
  uint32_t nextRootStart = 0;
  for (auto [loop, subtree] : llvm::reverse(llvm::zip(loops, subtrees))) {
    uint32_t &next = loop.parent ? subtrees[loop.parent.index].nextChildStart
                                 : nextRootStart;
    subtree.start = std::exchange(next, next + subtree.size);
    subtree.nextChildStart = subtree.start + 1;
    if (loop.parent)
      loop.depth = loops[loop.parent.index].depth + 1;
  }
}

void Loops::compute(const Cfg &cfg, const Dominators &dominators) {
  loops.clear();
  outer.clear();
  innermost.assign(cfg.numBlocks(), LoopId());
  for (BlockId header : llvm::reverse(dominators.reachableBlocks())) {
    Loop loop{header};
    for (const Edge &edge : cfg.predecessors(header))
      if (dominators.dominates(header, edge.from))
        loop.latches.push_back(edge.from);
    if (loop.latches.empty())
      continue;
    outer.emplace_back(loops.size());
    loops.push_back(std::move(loop));
    collectBlocks(outer.back(), cfg, dominators);
  }
  layOutForest();
}
