// Inlines coroutines: what comes before a yield at the call, and what comes
// after it at each place that resumes.

#include "witness/Optimize/Optimizer.h"

using namespace witness;
using namespace witness::opt;

namespace {
struct Suspended {
  const Graph *callee;
  llvm::DenseMap<const Node *, Node *> values;
  SmallVector<BasicBlock *, 1> yields;
  /// The position of the yield that was reached.
  Node *which;
};
} // namespace

/// In reverse postorder, and without going past a yield.
static SmallVector<BasicBlock *> blocksFrom(const Graph &graph,
                                            BasicBlock *start) {
  std::vector<bool> isReached(graph.blocks.size());
  for (SmallVector<BasicBlock *> work{start}; !work.empty();)
    if (BasicBlock *block = work.pop_back_val(); !isReached[block->id]) {
      isReached[block->id] = true;
      if (!block->terminator->is(NodeKind::Yield))
        work.append(block->successors);
    }
  return llvm::to_vector(llvm::make_filter_range(
      graph.blocks, [&](BasicBlock *block) { return isReached[block->id]; }));
}

/// Gives the yielded values.
static Node *begin(NodeBuilder &builder, const Node &call, Suspended &state) {
  GraphCloner cloner(builder);
  for (auto [parameter, argument] : llvm::zip(state.callee->entry()->parameters,
                                              llvm::drop_begin(call.operands)))
    cloner.values[parameter] = argument;
  SmallVector<BasicBlock *> blocks =
      blocksFrom(*state.callee, state.callee->entry());
  cloner.blocks[blocks[0]] = builder.block;
  cloner.clone(blocks);
  BasicBlock *after = builder.graph.addBlock();
  for (const Passed &yielded : call.call->yields)
    builder.graph.addParameter(after, yielded.type);
  state.which = builder.graph.addParameter(after, builder.types.int64);
  for (BasicBlock *block : blocks) {
    builder.block = cloner.blocks[block];
    if (!block->terminator->is(NodeKind::Yield))
      continue;
    SmallVector<Node *, 2> arguments = builder.block->terminator->operands;
    arguments.push_back(builder.integer(int64_t(state.yields.size())));
    builder.branch(after, arguments);
    state.yields.push_back(block);
  }
  state.values = std::move(cloner.values);
  builder.block = after;
  return builder.compose(call.type, ArrayRef(after->parameters).drop_back());
}

static void resume(NodeBuilder &builder, const Suspended &state, bool aborts) {
  BasicBlock *after = builder.graph.addBlock();
  for (auto [index, yield] : llvm::enumerate(state.yields)) {
    BasicBlock *otherwise = nullptr;
    if (yield != state.yields.back())
      std::tie(builder.block, otherwise) = builder.fork(builder.compute(
          Builtin::CmpEQ, {state.which, builder.integer(int64_t(index))}));
    SmallVector<BasicBlock *> blocks =
        blocksFrom(*state.callee, yield->successors[aborts]);
    GraphCloner cloner(builder);
    cloner.values = state.values;
    // A block that traps may have been copied already.
    for (BasicBlock *block : blocks)
      for (Node *parameter : block->parameters)
        cloner.values.erase(parameter);
    cloner.blocks[blocks[0]] = builder.block;
    cloner.clone(blocks);
    for (BasicBlock *block : blocks)
      if (builder.block = cloner.blocks[block];
          block->terminator->is(NodeKind::Return) ||
          block->terminator->is(NodeKind::Unwind))
        builder.branch(after);
    builder.block = otherwise;
  }
  builder.block = after;
}

bool Optimizer::inlineCoroutines(Graph &graph) {
  llvm::DenseMap<const Node *, Suspended> calls;
  llvm::DenseMap<const Node *, const Node *> callsByResume;
  size_t noBudget = 0;
  graph.forEachNode([&](Node *node) {
    if (const Routine *routine =
            node->is(NodeKind::Call) && node->call->isCoroutine
                ? chooseInlined(*node, false, noBudget)
                : nullptr)
      calls[node].callee = routine->graph.get();
    if (node->is(NodeKind::Resume) && calls.contains((*node)[0]))
      callsByResume[node] = (*node)[0];
  });
  if (calls.empty())
    return false;
  NodeBuilder builder(types, graph);
  builder.rewrite([&](Node *node) {
    if (calls.contains(node))
      Graph::replace(node, begin(builder, *node, calls[node]));
    else if (const Node *call = callsByResume.lookup(node))
      resume(builder, calls[call], node->has(Aborts));
    else
      return false;
    return true;
  });
  graph.commit();
  if (llvm::any_of(calls, [](const auto &entry) {
        return entry.second.yields.size() > 1;
      }))
    repairDominance(types, graph);
  return true;
}
