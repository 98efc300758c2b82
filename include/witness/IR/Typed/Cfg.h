// The edges between the blocks of a body.

#ifndef WITNESS_IR_TYPED_CFG_H
#define WITNESS_IR_TYPED_CFG_H

#include "witness/IR/Context.h"

namespace witness {

struct Edge {
  BlockId from, to;
  /// Which of the terminator's value operands become the arguments of `to`.
  /// Only `br` and `cond_br` have such; other terminators make the arguments.
  uint32_t firstArgument, numArguments;
};

/// It needs no types, and its vectors are reused from one body to the next.
class Cfg {
public:
  void compute(const Context &context, const Body &body);
  /// For any other graph. `addEdges` gets each block in turn, and an adder.
  void
  compute(size_t numBlocks,
          function_ref<void(BlockId, function_ref<void(BlockId)>)> addEdges);

  size_t numBlocks() const { return firstSuccessor.size() - 1; }
  /// In the order in which the terminator names them.
  ArrayRef<Edge> successors(BlockId block) const {
    return slice(byOrigin, firstSuccessor, block);
  }
  /// In the order of the blocks that they come from.
  ArrayRef<Edge> predecessors(BlockId block) const {
    return slice(byTarget, firstPredecessor, block);
  }

private:
  static ArrayRef<Edge> slice(const std::vector<Edge> &edges,
                              const std::vector<uint32_t> &starts,
                              BlockId block) {
    return {edges.data() + starts[block.index],
            edges.data() + starts[block.index + 1]};
  }
  void addEdges(BlockId from, Opcode opcode, const PhraseView &terminator);
  void groupByTarget();

  std::vector<Edge> byOrigin, byTarget;
  std::vector<uint32_t> firstSuccessor, firstPredecessor;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_CFG_H
