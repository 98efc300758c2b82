// Removes reference counting that changes nothing.

#include "witness/Optimize/Passes.h"

using namespace witness;
using namespace witness::opt;

static bool isCounting(const Node *node) {
  return node->is(NodeKind::Retain) || node->is(NodeKind::Release);
}

/// A closure that nothing calls stands for its captures: each reference to it
/// is one to each of them. A key path that nothing applies has none.
static bool removeClosures(Types &types, Graph &graph) {
  NodeMap<char> isNeeded;
  bool hasClosure = false;
  graph.forEachNode([&](Node *node) {
    hasClosure |= node->is(NodeKind::Closure) || node->is(Opcode::Keypath);
    if (!isCounting(node) && !node->is(NodeKind::EndClosure))
      for (Node *operand : node->operands)
        isNeeded[operand] = true;
  });
  auto isRemoved = [&](const Node *node) {
    if (findKeyPath(node) == node)
      return !isNeeded[node];
    return node->is(NodeKind::Closure) && !isNeeded[node] &&
           !takesFromMemory(types, *node);
  };
  if (!hasClosure)
    return false;
  bool hasChanged = false;
  NodeBuilder builder(types, graph);
  // What this adds counts closures that were needed, or that it has yet to see.
  builder.rewrite([&](Node *node) {
    Node *closure =
        isCounting(node) || node->is(NodeKind::EndClosure) ? (*node)[0] : node;
    if (!isRemoved(closure))
      return false;
    if (isCounting(node) && !closure->has(OnStack))
      for (Node *capture : closure->operands)
        builder.add(node->kind, {}, capture);
    return hasChanged = true;
  });
  graph.commit();
  return hasChanged;
}

/// Whether a node may free an object, or ask whether it is shared.
static bool dependsOnCounts(const Node &node) {
  using enum NodeKind;
  return node.is(IsUniqueArray) ||
         (node.effects() == Effects::Writes &&
          !llvm::is_contained(
              {Store, Retain, InjectCase, PayloadAddress, NewArray},
              node.kind));
}

bool opt::removeCounting(Types &types, Graph &graph) {
  bool hasChanged = removeClosures(types, graph), hasPair = false;
  for (BasicBlock *block : graph.blocks) {
    llvm::SmallDenseMap<Node *, SmallVector<Node *, 1>> retains;
    for (Node *node : block->nodes) {
      if (node->is(NodeKind::Retain))
        retains[(*node)[0]].push_back(node);
      else if (node->is(NodeKind::Release) && !retains[(*node)[0]].empty())
        hasPair = node->isErased =
            retains[(*node)[0]].pop_back_val()->isErased = true;
      else if (dependsOnCounts(*node))
        retains.clear();
    }
  }
  if (hasPair)
    graph.commit();
  return hasChanged;
}
