// The dominator tree of a body's blocks.

#include "witness/IR/Typed/Dominators.h"

using namespace witness;

void Dominators::compute(const Cfg &cfg) {
  number(cfg);
  if (vertices.empty())
    return;
  findDominators(cfg);
  layOutTree();
}

void Dominators::number(const Cfg &cfg) {
  numberOf.assign(cfg.numBlocks(), none);
  blockOf.clear();
  vertices.clear();
  if (cfg.numBlocks() == 0)
    return;
  blockOf.reserve(cfg.numBlocks());
  vertices.reserve(cfg.numBlocks());
  // Each entry is a block, and the vertex that has an edge to it.
  for (work.assign(1, {BlockId(0), none}); !work.empty();) {
    auto [block, parent] = work.back();
    work.pop_back();
    if (isReachable(block))
      continue;
    uint32_t vertex = numberOf[block.index] = vertices.size();
    blockOf.push_back(block);
    vertices.push_back({parent, vertex, vertex});
    for (const Edge &edge : llvm::reverse(cfg.successors(block)))
      work.emplace_back(edge.to, vertex);
  }
}

/// The vertex with the least semidominator on the linked path above `vertex`.
uint32_t Dominators::evaluate(uint32_t vertex) {
  for (uint32_t at = vertex; vertices[at].ancestor != none &&
                             vertices[vertices[at].ancestor].ancestor != none;
       at = vertices[at].ancestor)
    path.push_back(at);
  for (; !path.empty(); path.pop_back()) {
    Vertex &lower = vertices[path.back()], &upper = vertices[lower.ancestor];
    if (vertices[upper.best].semidominator < vertices[lower.best].semidominator)
      lower.best = upper.best;
    lower.ancestor = upper.ancestor;
  }
  return vertices[vertex].best;
}

void Dominators::findDominators(const Cfg &cfg) {
  for (uint32_t index = vertices.size() - 1; index > 0; --index) {
    Vertex &vertex = vertices[index];
    for (const Edge &edge : cfg.predecessors(blockOf[index]))
      if (isReachable(edge.from))
        vertex.semidominator = std::min(
            vertex.semidominator,
            vertices[evaluate(numberOf[edge.from.index])].semidominator);
    vertex.nextInBucket =
        std::exchange(vertices[vertex.semidominator].firstInBucket, index);
    vertex.ancestor = vertex.parent;
    for (uint32_t waiting =
             std::exchange(vertices[vertex.parent].firstInBucket, none);
         waiting != none; waiting = vertices[waiting].nextInBucket) {
      uint32_t best = evaluate(waiting);
      vertices[waiting].dominator =
          vertices[best].semidominator < vertices[waiting].semidominator
              ? best
              : vertex.parent;
    }
  }
  for (Vertex &vertex : llvm::drop_begin(vertices))
    if (vertex.dominator != vertex.semidominator)
      vertex.dominator = vertices[vertex.dominator].dominator;
}

void Dominators::layOutTree() {
  for (const Vertex &vertex : llvm::reverse(llvm::drop_begin(vertices)))
    vertices[vertex.dominator].treeSize += vertex.treeSize;
  for (Vertex &vertex : llvm::drop_begin(vertices)) {
    uint32_t &next = vertices[vertex.dominator].nextChildStart;
    vertex.treeStart = std::exchange(next, next + vertex.treeSize);
    vertex.nextChildStart = vertex.treeStart + 1;
  }
}
