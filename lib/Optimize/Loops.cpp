// Gives loops one shape, unrolls them, and moves what they do not change.

#include "witness/Optimize/Passes.h"

using namespace witness;
using namespace witness::opt;

void opt::normalizeLoops(Types &types, Graph &graph) {
  Flow flow(graph);
  NodeBuilder builder(types, graph);
  for (uint32_t index = 0; index < flow.loops.all().size(); ++index) {
    BasicBlock *header = flow.headerOf(LoopId(index));
    for (bool isInside : {false, true}) {
      auto sources = llvm::to_vector(
          llvm::make_filter_range(header->predecessors, [&](BasicBlock *block) {
            return flow.contains(LoopId(index), block) == isInside;
          }));
      if (sources.size() == 1)
        continue;
      builder.block = graph.addBlock();
      for (Node *parameter : header->parameters)
        graph.addParameter(builder.block, parameter->type);
      builder.branch(header, builder.block->parameters);
      for (BasicBlock *source : sources)
        source->successors = {builder.block};
    }
  }
  graph.commit();
}

/// The `c` of `base + c`, with or without a check for overflow.
static std::optional<int64_t> offsetFrom(const Node *base, const Node *sum) {
  if (sum == base)
    return 0;
  if (sum->is(NodeKind::Extract) && sum->index == 0)
    sum = (*sum)[0];
  bool adds = sum->is(Builtin::Add) || sum->is(Builtin::SAddWithOverflow);
  if ((!adds && !sum->is(Builtin::Sub) &&
       !sum->is(Builtin::SSubWithOverflow)) ||
      !(*sum)[1]->is(NodeKind::Constant))
    return std::nullopt;
  std::optional<int64_t> inner = offsetFrom(base, (*sum)[0]);
  return inner ? std::optional<int64_t>(
                     uint64_t(*inner) +
                     (adds ? (*sum)[1]->bits : -(*sum)[1]->bits))
               : inner;
}

std::optional<Induction> opt::inductionOf(const Flow &flow, Node *parameter) {
  BasicBlock *header = parameter->block;
  LoopId loop =
      parameter->is(NodeKind::Parameter) ? flow.loopOf(header) : LoopId();
  if (!loop || flow.headerOf(loop) != header ||
      header->predecessors.size() != 2)
    return std::nullopt;
  // Predecessors are in reverse postorder, so the latch comes last.
  SmallVector<Node *, 2> incoming = incomingValuesOf(parameter);
  std::optional<int64_t> step = offsetFrom(parameter, incoming[1]);
  if (!step)
    return std::nullopt;
  return Induction{incoming[0], *step};
}

/// How often the header most likely runs. Unrolling is right for any number.
static std::optional<uint64_t> guessTurns(const Flow &flow, LoopId loop,
                                          ArrayRef<BasicBlock *> blocks) {
  for (BasicBlock *block : blocks) {
    if (llvm::none_of(block->successors, [&](BasicBlock *next) {
          return !flow.contains(loop, next) && !flow.isDoomed(next);
        }))
      continue;
    Node *test = (*block->terminator)[0];
    if (!test->is(NodeKind::Builtin) || test->operands.size() != 2 ||
        !(*test)[1]->is(NodeKind::Constant))
      return std::nullopt;
    for (Node *parameter : flow.headerOf(loop)->parameters)
      if (std::optional<Induction> induction = inductionOf(flow, parameter);
          induction && induction->step == 1 &&
          induction->start->is(NodeKind::Constant))
        if (std::optional<int64_t> offset = offsetFrom(parameter, (*test)[0]))
          return (*test)[1]->bits - induction->start->bits - *offset + 1;
    return std::nullopt;
  }
  return std::nullopt;
}

bool opt::unrollLoops(Types &types, Graph &graph, size_t maxSize) {
  constexpr uint64_t maxTurns = 9;
  struct Plan {
    SmallVector<BasicBlock *> blocks;
    size_t size = 0;
    uint64_t numTurns = 0;
    bool holdsUnrolled = false;
  };
  Flow flow(graph);
  std::vector<Plan> plans(flow.loops.all().size());
  for (BasicBlock *block : graph.blocks)
    for (LoopId loop = flow.loopOf(block); loop;
         loop = flow.loops[loop].parent) {
      plans[loop.index].blocks.push_back(block);
      for (Node *node : block->nodes)
        plans[loop.index].size +=
            node->type && types.context[node->type].has(HasLocalArchetype)
                ? maxSize
                : 1;
    }
  std::vector<LoopId> unrolledOf(graph.blocks.size());
  for (auto [index, plan] : llvm::enumerate(plans)) {
    LoopId loop(index), parent = flow.loops[loop].parent;
    std::optional<uint64_t> numTurns =
        plan.holdsUnrolled || plan.blocks[0]->predecessors.size() != 2
            ? std::nullopt
            : guessTurns(flow, loop, plan.blocks);
    if (numTurns && *numTurns <= maxTurns && *numTurns * plan.size <= maxSize)
      plan.numTurns = *numTurns;
    for (BasicBlock *block :
         plan.numTurns ? plan.blocks : ArrayRef<BasicBlock *>())
      unrolledOf[block->id] = loop;
    if (parent)
      plans[parent.index].holdsUnrolled |= plan.numTurns || plan.holdsUnrolled;
  }
  if (llvm::none_of(plans, std::mem_fn(&Plan::numTurns)))
    return false;

  demoteValues(types, graph, [&](const Node *value, const Node *user) {
    return unrolledOf[value->block->id] &&
           unrolledOf[value->block->id] != unrolledOf[user->block->id];
  });
  NodeBuilder builder(types, graph);
  for (auto [index, plan] : llvm::enumerate(plans)) {
    if (!plan.numTurns)
      continue;
    // Each copy needs edges of its own to leave by.
    for (BasicBlock *block : llvm::to_vector(plan.blocks))
      for (BasicBlock *&successor : block->successors)
        if (unrolledOf[successor->id] != LoopId(index)) {
          plan.blocks.push_back(builder.block = graph.addBlock());
          builder.branch(std::exchange(successor, builder.block));
        }
    BasicBlock *header = plan.blocks[0], *entering = header->predecessors[0];
    for (uint64_t turn = 0; turn < plan.numTurns; ++turn) {
      GraphCloner cloner(builder);
      for (auto [parameter, argument] :
           llvm::zip(header->parameters, entering->terminator->operands))
        cloner.values[parameter] = argument;
      cloner.clone(plan.blocks);
      builder.block = entering;
      builder.branch(cloner.blocks[header]);
      entering = cloner.blocks[header->predecessors[1]];
      entering->successors = {header};
    }
  }
  graph.commit();
  return true;
}

void opt::removeEmptyLoops(Types &types, Graph &graph) {
  Flow flow(graph);
  NodeMap<SmallVector<Node *, 2>> users = findUsers(graph);
  NodeBuilder builder(types, graph);
  for (uint32_t index = 0; index < flow.loops.all().size(); ++index) {
    BasicBlock *header = flow.headerOf(LoopId(index)),
               *latch = header->predecessors.back();
    if (header->parameters.size() != 1 || header->nodes.size() != 1 ||
        latch->nodes.size() != 1 || header->successors.size() != 2 ||
        header->successors[1] != latch)
      continue;
    Node *counter = header->parameters[0], *test = header->nodes[0];
    std::optional<Induction> induction = inductionOf(flow, counter);
    if (induction && induction->step == 1 && test->is(Builtin::CmpEQ) &&
        (*header->terminator)[0] == test && users[test].size() == 1 &&
        users[counter].size() == 2) {
      builder.block = header;
      builder.branch(header->successors[0]);
    }
  }
  graph.commit();
}

void opt::hoistInvariants(Types &types, Graph &graph) {
  normalizeLoops(types, graph);
  Flow flow(graph);
  for (BasicBlock *block : graph.blocks)
    if (flow.loopOf(block))
      llvm::erase_if(block->nodes, [&](Node *node) {
        for (LoopId loop = flow.loopOf(block); loop && node->isSpeculatable();
             loop = flow.loops[loop].parent) {
          if (llvm::any_of(node->operands,
                           [&](Node *operand) {
                             return flow.contains(loop, operand->block);
                           }) ||
              types.context[node->type].has(HasLocalArchetype))
            break;
          node->block = flow.preheaderOf(loop);
        }
        if (node->block == block)
          return false;
        node->flags |= IsSpeculated;
        node->block->nodes.push_back(node);
        return true;
      });
}
