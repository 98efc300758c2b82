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

static llvm::DenseMap<uint32_t, uint32_t>
findEndsOfScopes(const Context &context, const TypedBody &body) {
  constexpr uint32_t endless = UINT32_MAX;
  std::map<uint32_t, uint32_t> ends;
  absl::flat_hash_map<NameId, const Op *> openers;
  auto extend = [&](const Op &start, const Op &user) {
    uint32_t &end = ends[body.indexOf(start)];
    end = std::max(end, user.block != start.block || user.info().isTerminator()
                            ? endless
                            : body.indexOf(user) + 1);
  };
  for (BlockId block : body.dominators().reachableBlocks())
    for (const Op &op : body.opsOf(block)) {
      auto mention = [&](TypeId type) {
        forEachOpened(context, type, [&](NameId name) {
          extend(*openers.try_emplace(name, &op).first->second, op);
        });
      };
      PhraseView phrase = body.phraseOf(op);
      for (auto [kind, operand] :
           llvm::zip(phrase.shape.kinds, phrase.operands))
        if (holdsType(kind))
          mention(TypeId(operand));
      for (const OpOperand &operand : op.operands)
        mention(operand.type);
      if (op.is(OpKind::BeginApply))
        extend(op, op);
      if (const Op *begin = op.is(OpKind::EndApply)
                                ? body.definitionOf(op.operand(0))
                                : nullptr)
        extend(*begin, op);
    }

  llvm::DenseMap<uint32_t, uint32_t> nested;
  SmallVector<std::pair<uint32_t, uint32_t>> later;
  for (auto [start, own] : llvm::reverse(ends)) {
    uint32_t end = own;
    while (own != endless && !later.empty() && later.back().first < end)
      end = std::max(end, later.pop_back_val().second);
    later.emplace_back(start, end);
    if (end != endless && end > start)
      nested[start] = end;
  }
  return nested;
}

BodyFacts::BodyFacts(const Context &context, const TypedBody &body)
    : doomed(body.numBlocks(), true), loopHeaders(body.numBlocks()),
      endsOfScopes(findEndsOfScopes(context, body)) {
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
