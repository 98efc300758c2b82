// Finds cycles, exits, and the blocks that lead only to traps.

#include "BodyFacts.h"

#include <map>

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

static void forEachOpened(const Context &context, TypeId type,
                          function_ref<void(NameId)> visit) {
  if (!type || !context[type].has(HasLocalArchetype))
    return;
  if (context[type].is(TypeKind::Opened))
    visit(context[type].name());
  for (TypeId child : context[type].children())
    forEachOpened(context, child, visit);
}

/// For each op that may start a version, the last op that needs it. That is
/// `elsewhere` if one is in another block.
static std::map<uint32_t, uint32_t> findLastDependents(const Context &context,
                                                       const TypedBody &body,
                                                       uint32_t elsewhere) {
  std::map<uint32_t, uint32_t> last;
  auto addDependent = [&](const Op &first, const Op &op) {
    uint32_t &position = last[body.indexOf(first)];
    position = op.block != first.block || op.info().isTerminator()
                   ? elsewhere
                   : std::max(position, body.indexOf(op));
  };
  absl::flat_hash_map<NameId, const Op *> openers;
  for (const Op &op : body.ops()) {
    auto visit = [&](NameId opened) {
      addDependent(*openers.try_emplace(opened, &op).first->second, op);
    };
    forEachOpened(context, op.type, visit);
    for (const OpOperand &used : op.operands)
      forEachOpened(context, used.type, visit);
    PhraseView phrase = body.phraseOf(op);
    for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
      if (holdsType(kind))
        forEachOpened(context, TypeId(operand), visit);
    if (op.is(OpKind::BeginApply) && op.call) {
      addDependent(op, op);
      for (const Use &use : body.uses(op.result(op.call->yields.size())))
        addDependent(op, *use.op);
    }
  }
  return last;
}

/// A version lasts as long as any that starts within it.
static absl::flat_hash_map<uint32_t, uint32_t>
findVersionEnds(const Context &context, const TypedBody &body) {
  constexpr uint32_t elsewhere = UINT32_MAX;
  absl::flat_hash_map<uint32_t, uint32_t> ends;
  // The ranges that follow, which are disjoint, the nearest last.
  SmallVector<std::pair<uint32_t, uint32_t>> later;
  std::map<uint32_t, uint32_t> dependents =
      findLastDependents(context, body, elsewhere);
  for (auto [first, own] : llvm::reverse(dependents)) {
    uint32_t last = own;
    while (last != elsewhere && !later.empty() && later.back().first <= last)
      last = std::max(last, later.pop_back_val().second);
    later.emplace_back(first, last);
    if (last != elsewhere)
      ends[first] = last + 1;
  }
  return ends;
}

BodyFacts::BodyFacts(const Context &context, const TypedBody &body)
    : doomed(body.numBlocks(), true), loopHeaders(body.numBlocks()),
      versionEnds(findVersionEnds(context, body)) {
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
