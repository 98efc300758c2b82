// Copies blocks within a graph, or from one graph to another.

#include "witness/Optimize/Passes.h"

using namespace witness;
using namespace witness::opt;

Node *GraphCloner::map(Node *node) {
  if (Node *mapped = values.lookup(node))
    return mapped;
  return node->is(NodeKind::Constant) || node->is(NodeKind::Undefined)
             ? builder.add(*node)
             : node;
}

void GraphCloner::clone(ArrayRef<BasicBlock *> originals) {
  Graph &graph = builder.graph;
  for (BasicBlock *original : originals) {
    BasicBlock *&copy = blocks[original];
    if (!copy)
      copy = graph.addBlock();
    for (Node *parameter : original->parameters)
      if (Node *&mapped = values[parameter]; !mapped)
        mapped = graph.addParameter(copy, parameter->type);
  }
  auto mapOperands = [&](Node node) {
    for (Node *&operand : node.operands)
      operand = map(operand);
    return node;
  };
  for (BasicBlock *original : originals) {
    BasicBlock *copy = builder.block = blocks[original];
    for (Node *node : original->nodes) {
      Node *added = builder.add(mapOperands(*node));
      values[node] = added;
    }
    copy->terminator = graph.add(mapOperands(*original->terminator));
    copy->successors.clear();
    for (BasicBlock *successor : original->successors)
      copy->successors.push_back(blocks.contains(successor) ? blocks[successor]
                                                            : successor);
  }
}

std::unique_ptr<Graph> opt::copyGraph(Types &types, const Graph &graph) {
  auto copy = std::make_unique<Graph>();
  NodeBuilder builder(types, *copy);
  GraphCloner cloner(builder);
  cloner.blocks[graph.entry()] = copy->entry();
  cloner.clone(graph.blocks);
  copy->commit();
  return copy;
}
