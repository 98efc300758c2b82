// Finds cycles, exits, and the blocks that lead only to traps.

#include "BodyFacts.h"

using namespace witness;
using namespace witness::eval;

/// The blocks that remain when those with no predecessor are taken away one
/// after another, not counting the edges that close natural loops.
static bool hasOtherCycle(const TypedBody &body) {
  const Dominators &dominators = body.dominators();
  auto isForward = [&](const Edge &edge) {
    return dominators.isReachable(edge.from) &&
           !dominators.dominates(edge.to, edge.from);
  };
  std::vector<uint32_t> numWaiting(body.numBlocks());
  for (BlockId block : dominators.reachableBlocks())
    numWaiting[block.index] =
        llvm::count_if(body.cfg().predecessors(block), isForward);
  SmallVector<BlockId> ready{BlockId(0)};
  size_t numTaken = 0;
  for (; !ready.empty(); ++numTaken)
    for (const Edge &edge : body.cfg().successors(ready.pop_back_val()))
      if (isForward(edge) && --numWaiting[edge.to.index] == 0)
        ready.push_back(edge.to);
  return numTaken != dominators.reachableBlocks().size();
}

BodyFacts::BodyFacts(const TypedBody &body)
    : doomed(body.numBlocks(), true), loopHeaders(body.numBlocks()) {
  SmallVector<BlockId> alive;
  SmallVector<OpKind, 4> exits;
  for (BlockId block : body.dominators().reachableBlocks()) {
    ArrayRef<Op> ops = body.opsOf(block);
    OpKind last = ops.empty() ? OpKind::Other : ops.back().kind;
    numYields += last == OpKind::Yield;
    for (const Edge &edge : body.cfg().successors(block))
      if (body.dominators().dominates(edge.to, block))
        loopHeaders.set(edge.to.index);
    if (!body.cfg().successors(block).empty() || last == OpKind::Unreachable)
      continue;
    alive.push_back(block);
    if (llvm::is_contained(exits, last))
      hasRepeatedExit = true;
    else
      exits.push_back(last);
  }
  while (!alive.empty())
    if (BlockId block = alive.pop_back_val(); doomed[block.index]) {
      doomed.reset(block.index);
      for (const Edge &edge : body.cfg().predecessors(block))
        alive.push_back(edge.from);
    }
  isIrreducible = body.numBlocks() > 2 && hasOtherCycle(body);
  size = llvm::count_if(body.ops(), [&](const Op &op) {
    return !doomed[op.block.index] && op.info().effects != Effects::None &&
           !op.is(OpKind::Marker);
  });
}
