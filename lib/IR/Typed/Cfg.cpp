// The edges between the blocks of a body.

#include "witness/IR/Typed/Cfg.h"
#include "Grouping.h"

using namespace witness;

void Cfg::addEdges(BlockId from, Opcode opcode, const PhraseView &terminator) {
  OpKind kind = infoOf(opcode).kind;
  bool passesOperands = kind == OpKind::Branch || kind == OpKind::CondBranch;
  size_t firstEdge = byOrigin.size();
  uint32_t numValues = 0;
  for (auto [operandKind, operand] :
       llvm::zip(terminator.shape.kinds, terminator.operands)) {
    if (operandKind == OperandKind::Block) {
      byOrigin.push_back({from, BlockId(operand), numValues, 0});
    } else if (operandKind == OperandKind::Value) {
      ++numValues;
      if (passesOperands && byOrigin.size() > firstEdge)
        ++byOrigin.back().numArguments;
    }
  }
}

void Cfg::compute(const Context &context, const Body &body) {
  byOrigin.clear();
  byOrigin.reserve(2 * body.blocks.size());
  firstSuccessor.reserve(body.blocks.size() + 1);
  firstSuccessor.assign(1, 0);
  for (auto [index, block] : llvm::enumerate(body.blocks)) {
    if (block.numInstructions) {
      const Instruction &last = body.instructionsOf(block).back();
      addEdges(BlockId(index), last.opcode, context.view(body, last));
    }
    firstSuccessor.push_back(byOrigin.size());
  }
  groupByTarget();
}

void Cfg::compute(
    size_t numBlocks,
    function_ref<void(BlockId, function_ref<void(BlockId)>)> addEdges) {
  byOrigin.clear();
  firstSuccessor.assign(1, 0);
  for (uint32_t index = 0; index < numBlocks; ++index) {
    addEdges(BlockId(index), [&](BlockId to) {
      byOrigin.push_back({BlockId(index), to, 0, 0});
    });
    firstSuccessor.push_back(byOrigin.size());
  }
  groupByTarget();
}

void Cfg::groupByTarget() {
  groupByKey(
      numBlocks(),
      [&](auto add) {
        for (const Edge &edge : byOrigin)
          add(edge.to.index, edge);
      },
      firstPredecessor, byTarget);
}
