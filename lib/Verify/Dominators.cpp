// The dominator tree of a body's blocks.

#include "Dominators.h"

using namespace witness;

void Dominators::compute(const Context &context, const Body &body) {
  number(context, body);
  findDominators();
  layOutTree();
}

void Dominators::number(const Context &context, const Body &body) {
  numberOf.assign(body.blocks.size(), none);
  blockOf.clear();
  vertices.clear();
  edges.clear();
  // Each entry is an edge: the block that it goes to, and the vertex it is
  // from.
  for (work.assign(1, {0, none}); !work.empty();) {
    auto [block, from] = work.back();
    work.pop_back();
    if (numberOf[block] == none) {
      uint32_t vertex = numberOf[block] = vertices.size();
      blockOf.push_back(block);
      vertices.push_back({from, vertex, vertex});
      if (ArrayRef<Instruction> instructions =
              body.instructionsOf(body.blocks[block]);
          !instructions.empty()) {
        PhraseView terminator = context.view(body, instructions.back());
        for (auto [kind, operand] :
             llvm::zip(terminator.shape.kinds, terminator.operands))
          if (kind == OperandKind::Block)
            work.emplace_back(operand, vertex);
      }
    }
    if (from != none)
      edges.push_back(
          {from, std::exchange(vertices[numberOf[block]].firstPredecessor,
                               edges.size())});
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

void Dominators::findDominators() {
  for (uint32_t index = vertices.size() - 1; index > 0; --index) {
    Vertex &vertex = vertices[index];
    for (uint32_t edge = vertex.firstPredecessor; edge != none;
         edge = edges[edge].next)
      vertex.semidominator =
          std::min(vertex.semidominator,
                   vertices[evaluate(edges[edge].from)].semidominator);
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
