// Control dependence, and what can be computed twice.

#include "Skeleton.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

Skeleton::Skeleton(const Graph &graph)
    : flow(graph), exit(graph.exit()), graph(graph),
      controllers(graph.blocks.size()), isKept(graph.blocks.size()),
      hasWork(isKept), decides(isKept), alike(graph.blocks.size()) {
  Cfg backwards;
  backwards.compute(graph.blocks.size(),
                    [&](BlockId id, function_ref<void(BlockId)> addEdge) {
                      for (BasicBlock *predecessor :
                           graph.blocks[reversed(id.index).index]->predecessors)
                        addEdge(reversed(predecessor->id));
                    });
  postDominators.compute(backwards);
  for (BasicBlock *block : graph.blocks)
    if (block->successors.size() == 2 && isAlive(block->successors[0]) &&
        isAlive(block->successors[1]))
      for (BasicBlock *runner : block->successors)
        for (; runner != postDominatorOf(block);
             runner = postDominatorOf(runner))
          controllers[runner->id].push_back(block);
  add(graph.entry());
  add(exit);
}

BasicBlock *Skeleton::postDominatorOf(const BasicBlock *block) const {
  BlockId id = postDominators.immediateDominator(reversed(block->id));
  return id ? graph.blocks[reversed(id.index).index] : nullptr;
}

void Skeleton::add(BasicBlock *first, SmallVectorImpl<Node *> *conditions) {
  for (SmallVector<BasicBlock *> work{first}; !work.empty();) {
    BasicBlock *block = work.pop_back_val();
    if (hasWork[block->id])
      continue;
    hasWork[block->id] = isKept[block->id] = true;
    if (LoopId loop = flow.loopOf(block))
      work.append({flow.headerOf(loop), flow.headerOf(loop)->predecessors[0],
                   flow.headerOf(loop)->predecessors[1]});
    for (BasicBlock *branch : controllers[block->id]) {
      if (decides[branch->id])
        continue;
      decides[branch->id] = isKept[branch->successors[0]->id] =
          isKept[branch->successors[1]->id] = true;
      work.push_back(branch);
      if (conditions)
        conditions->push_back((*branch->terminator)[0]);
    }
  }
}

SmallVector<BasicBlock *, 2>
Skeleton::successorsOf(const BasicBlock *block) const {
  if (decides[block->id] || block == exit)
    return block->successors;
  BasicBlock *next = postDominatorOf(block);
  while (!contains(next))
    next = postDominatorOf(next);
  return {next};
}

bool Skeleton::alwaysFollows(const BasicBlock *later,
                             const BasicBlock *block) const {
  LoopId loop = flow.loopOf(block);
  return later->id > block->id && flow.loopOf(later) == loop &&
         postDominators.dominates(reversed(later->id), reversed(block->id)) &&
         (!loop || flow.dominates(later, flow.headerOf(loop)->predecessors[1]));
}

BasicBlock *Skeleton::lastAlike(BasicBlock *block) {
  SmallVector<BasicBlock *> chain;
  while (!alike[block->id]) {
    chain.push_back(block);
    LoopId loop = flow.loopOf(block);
    BasicBlock *next = postDominatorOf(block);
    while (next && (!contains(next) || (flow.loopOf(next) != loop &&
                                        (!loop || flow.contains(loop, next)))))
      next = postDominatorOf(next);
    if (next && alwaysFollows(next, block) && flow.dominates(block, next))
      block = next;
    else
      alike[block->id] = block;
  }
  for (BasicBlock *earlier : chain)
    alike[earlier->id] = alike[block->id];
  return alike[block->id];
}

bool ad::isLinearWork(Shadows &shadows, const Node &node) {
  using enum LinearOp;
  if (!node.is(NodeKind::Custom))
    return false;
  if (isOp(&node, Write))
    return shadows.isLinear(node[3]->type);
  return shadows.isLinear(node.type) ||
         llvm::is_contained({LocalCell, Transfer, UnpackCell, Disassemble,
                             Result, Source, Sink, CallVariant, Apply},
                            opOf(node));
}

uint32_t ad::sizeOnTape(Types &types, const Node &value) {
  if (value.type == types.rawPointer || value.is(NodeKind::ArrayBase))
    return sizeof(uint64_t);
  std::optional<ScalarType> lane = types.laneOf(value.type);
  return lane ? lane->size() * types.countLanes(value.type) : 0;
}

bool ad::isRecomputable(Types &types, const Node &node) {
  using enum NodeKind;
  auto isAvailable = [&](Node *operand) {
    return !operand->block || sizeOnTape(types, *operand) ||
           isRecomputable(types, *operand);
  };
  bool isCheap = false;
  switch (node.kind) {
  case Builtin:
    isCheap = node.effects() == Effects::None &&
              !node.builtin->name.types.empty() &&
              (node.is(Builtin::FAbs) || node.is(Builtin::CopySign) ||
               !infoOf(node.builtin->name.builtin).name.starts_with("int_"));
    break;
  case Math:
    isCheap = MathFunction(node.index) == MathFunction::Copysign;
    break;
  case Extract:
  case Compose:
  case PartAddress:
  case IndexAddress:
  case Metatype:
  case Function:
  case Reinterpret:
    isCheap = true;
    break;
  case Load:
  case Closure:
    isCheap = node.has(IsStable);
    break;
  default:
    break;
  }
  return isCheap && llvm::all_of(node.operands, isAvailable);
}
