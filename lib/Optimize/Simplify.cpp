// Folds nodes and branches, and removes what nothing needs.

#include "witness/Optimize/Passes.h"

using namespace witness;
using namespace witness::opt;

namespace {
/// Compares nodes by what they compute.
struct SameMeaning {
  static auto keyOf(const Node *node) {
    return std::tuple(node->kind, node->opcode, node->type.index, node->index,
                      node->name.index, node->bits, node->substitutions.index,
                      node->data);
  }
  size_t operator()(const Node *node) const {
    // The rest of the key seldom tells nodes apart.
    uint64_t word = node->type.index + uint64_t(node->index) * 31 +
                    (uint64_t(node->kind) << 32) + uintptr_t(node->data);
    for (const Node *operand : node->operands)
      word = word * 0x10001 + operand->id;
    return absl::HashOf(word);
  }
  bool operator()(const Node *a, const Node *b) const {
    return keyOf(a) == keyOf(b) && a->operands == b->operands;
  }
};
} // namespace

/// Replaces the parameters that only ever get one value. It assumes so of each
/// until it sees a second, which also finds those that feed each other.
static bool removeConstantParameters(Graph &graph) {
  NodeMap<Node *> values;
  auto valueOf = [&](Node *node) {
    return node->is(NodeKind::Parameter) && node->block != graph.entry()
               ? values[node]
               : node;
  };
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (BasicBlock *block : llvm::drop_begin(graph.blocks))
      for (auto [index, parameter] : llvm::enumerate(block->parameters)) {
        if (values[parameter] == parameter)
          continue;
        Node *only = nullptr;
        for (BasicBlock *predecessor : block->predecessors)
          if (Node *value = valueOf((*predecessor->terminator)[index]);
              value && (predecessor->id < block->id ||
                        value != values[parameter] || !only))
            only = !only || only == value ? value : parameter;
        hasChanged |= std::exchange(values[parameter], only) != only;
      }
  bool hasChanged = false;
  for (BasicBlock *block : llvm::drop_begin(graph.blocks))
    for (Node *parameter : block->parameters)
      if (Node *only = values[parameter]; only && latest(only) != parameter) {
        Graph::replace(parameter, only);
        hasChanged = true;
      }
  return hasChanged;
}

static bool doTheSame(const BasicBlock &a, const BasicBlock &b) {
  return a.nodes.empty() && b.nodes.empty() &&
         a.terminator->is(NodeKind::Branch) &&
         b.terminator->is(NodeKind::Branch) && a.successors == b.successors &&
         a.terminator->operands == b.terminator->operands;
}

static bool mergeBlocks(Graph &graph) {
  bool hasChanged = false;
  for (BasicBlock *block : graph.blocks)
    while (block->terminator && block->terminator->is(NodeKind::Branch) &&
           block->successors[0]->predecessors.size() == 1) {
      BasicBlock *next = block->successors[0];
      for (auto [parameter, argument] :
           llvm::zip(next->parameters, block->terminator->operands))
        Graph::replace(parameter, argument);
      llvm::append_range(block->nodes, next->nodes);
      block->terminator = std::exchange(next->terminator, nullptr);
      block->successors = next->successors;
      hasChanged = true;
    }
  if (hasChanged)
    graph.commit();
  return hasChanged;
}

bool opt::foldNodes(Types &types, Graph &graph) {
  bool hasChanged = removeConstantParameters(graph);
  Flow flow(graph);
  NodeBuilder builder(types, graph);
  absl::flat_hash_set<Node *, SameMeaning, SameMeaning> known;
  builder.rewrite([&](Node *node) {
    if (node->is(NodeKind::CondBranch)) {
      Node *condition = (*node)[0];
      SmallVector<BasicBlock *, 2> arms = builder.block->successors;
      if (condition->block && !doTheSame(*arms[0], *arms[1]))
        return false;
      builder.branch(arms[condition->isConstant(1) ? 0 : 1]);
      return hasChanged = true;
    }
    Node *simpler = builder.fold(*node);
    bool isRepeatable = node->effects() == Effects::None ||
                        node->is(NodeKind::Check) ||
                        (node->is(NodeKind::IsCase) &&
                         !types.rules.isAddress((*node)[0]->type));
    if (!simpler && isRepeatable && !node->is(NodeKind::Parameter)) {
      auto [earlier, isNew] = known.insert(node);
      if (!isNew && flow.dominates((*earlier)->block, builder.block)) {
        simpler = *earlier;
      } else if (!isNew) {
        known.erase(earlier);
        known.insert(node);
      }
    }
    if (simpler)
      Graph::replace(node, simpler);
    hasChanged |= simpler != nullptr;
    return simpler != nullptr;
  });
  graph.commit();
  return mergeBlocks(graph) || hasChanged;
}

/// What a condition in `block` is when `from` enters that, if it is known.
static Node *evaluateOnEdge(Node *node, const BasicBlock &block,
                            const BasicBlock &from) {
  if (node->block != &block)
    return node;
  if (node->is(NodeKind::Parameter))
    return (*from.terminator)[positionOf(node)];
  Node *whole = node->is(NodeKind::Extract) || node->is(NodeKind::Payload)
                    ? evaluateOnEdge((*node)[0], block, from)
                    : node;
  if (whole->is(NodeKind::Compose) && whole != node)
    return (*whole)[node->index];
  return whole->is(NodeKind::Enum) && whole != node &&
                 whole->index == node->index
             ? (*whole)[0]
             : node;
}

static std::optional<bool>
decideOnEdge(Node *condition, const BasicBlock &block, const BasicBlock &from) {
  if (condition->is(Builtin::Xor) && (*condition)[1]->isConstant(1)) {
    std::optional<bool> inner = decideOnEdge((*condition)[0], block, from);
    return inner ? std::optional(!*inner) : inner;
  }
  Node *value = evaluateOnEdge(condition->is(NodeKind::IsCase) ? (*condition)[0]
                                                               : condition,
                               block, from);
  if (condition->is(NodeKind::IsCase))
    return value->is(NodeKind::Enum)
               ? std::optional(value->index == condition->index)
               : std::nullopt;
  return value->is(NodeKind::Constant) ? std::optional(value->bits != 0)
                                       : std::nullopt;
}

bool opt::threadJumps(Types &types, Graph &graph) {
  constexpr size_t maxCopied = 24;
  struct Thread {
    BasicBlock *from, *block;
    size_t successor;
  };
  SmallVector<Thread> threads;
  std::vector<bool> isCopied(graph.blocks.size());
  for (BasicBlock *block : graph.blocks) {
    bool forwards =
        block->nodes.empty() && block->terminator->is(NodeKind::Branch) &&
        block->successors[0]->id > block->id &&
        block->successors[0]->terminator->is(NodeKind::CondBranch) &&
        !block->parameters.empty() &&
        llvm::all_of(block->successors[0]->predecessors, [&](BasicBlock *from) {
          return from->id < block->successors[0]->id;
        });
    // A copy of a header would be a second way into its loop.
    if (block->predecessors.size() < 2 || block->nodes.size() > maxCopied ||
        (!forwards && !block->terminator->is(NodeKind::CondBranch)) ||
        llvm::any_of(block->predecessors,
                     [&](BasicBlock *from) {
                       return from->id >= block->id || isCopied[from->id];
                     }) ||
        llvm::any_of(block->nodes, [&](Node *node) {
          return node->is(NodeKind::Closure) || node->is(NodeKind::Call) ||
                 types.rules.isAddress(node->type) ||
                 (node->type &&
                  types.context[node->type].has(HasLocalArchetype));
        }))
      continue;
    for (BasicBlock *from : block->predecessors)
      if (std::optional<bool> holds =
              forwards ? true
                       : decideOnEdge((*block->terminator)[0], *block, *from)) {
        threads.push_back({from, block, !*holds});
        isCopied[block->id] = true;
      }
  }
  if (threads.empty())
    return false;

  demoteValues(types, graph, [&](const Node *value, const Node *user) {
    return isCopied[value->block->id] && user->block != value->block;
  });
  NodeBuilder builder(types, graph);
  for (BasicBlock *block : llvm::to_vector(graph.blocks))
    if (isCopied[block->id] && block->terminator->is(NodeKind::CondBranch))
      for (BasicBlock *&successor : block->successors) {
        builder.block = graph.addBlock();
        builder.branch(std::exchange(successor, builder.block));
      }
  for (auto [from, block, successor] : threads) {
    GraphCloner cloner(builder);
    for (auto [parameter, argument] :
         llvm::zip(block->parameters, from->terminator->operands))
      cloner.values[parameter] = argument;
    cloner.blocks[block] = from;
    cloner.clone(block);
    if (block->terminator->is(NodeKind::CondBranch))
      builder.branch(block->successors[successor]->successors[0]);
  }
  graph.commit();
  promoteSlots(types, graph);
  return true;
}

void opt::removeDeadNodes(Graph &graph, function_ref<Node *(Node *)> ownerOf) {
  llvm::DenseMap<const Node *, SmallVector<Node *, 2>> owned;
  NodeMap<char> isLive;
  NodeMap<uint32_t> positions;
  SmallVector<Node *, 64> work;
  auto mark = [&](Node *node) {
    if (node->block && !std::exchange(isLive[node], true))
      work.push_back(node);
  };
  for (BasicBlock *block : graph.blocks) {
    for (auto [index, parameter] : llvm::enumerate(block->parameters))
      positions[parameter] = index;
    for (Node *node : block->nodes)
      if (node->effects() != Effects::None &&
          node->effects() != Effects::Reads) {
        Node *owner = ownerOf ? ownerOf(node) : nullptr;
        owner ? owned[owner].push_back(node) : mark(node);
      }
    if (!block->terminator->is(NodeKind::Branch))
      mark(block->terminator);
  }
  llvm::for_each(graph.entry()->parameters, mark);
  while (!work.empty()) {
    Node *node = work.pop_back_val();
    llvm::for_each(node->operands, mark);
    if (Node *owner = ownerOf ? ownerOf(node) : nullptr)
      llvm::for_each(std::exchange(owned[owner], {}), mark);
    if (node->is(NodeKind::Parameter))
      for (BasicBlock *predecessor : node->block->predecessors)
        mark((*predecessor->terminator)[positions[node]]);
  }
  graph.forEachNode([&](Node *node) {
    node->isErased = !isLive[node] && !node->is(NodeKind::Branch);
  });
  graph.commit();
}

void opt::simplify(Types &types, Graph &graph) {
  constexpr unsigned maxRounds = 12;
  for (unsigned round = 0; round < maxRounds; ++round) {
    promoteSlots(types, graph);
    size_t numBlocks = graph.blocks.size();
    bool hasFolded = foldNodes(types, graph);
    removeDeadNodes(graph);
    bool hasChanged = removeCounting(types, graph);
    hasChanged |= graph.blocks.size() > 1 && threadJumps(types, graph);
    if (!hasChanged && !(hasFolded && numBlocks > 1))
      return;
  }
  removeDeadNodes(graph);
}
