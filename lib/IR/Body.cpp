// Building bodies.

#include "witness/IR/Body.h"
#include "witness/IR/Context.h"

using namespace witness;

BlockId BodyBuilder::addBlock(LocalName label, Location location) {
  blocks.push_back(
      {label, numValues(), 0, uint32_t(instructions.size()), 0, location});
  return BlockId(blocks.size() - 1);
}

ValueId BodyBuilder::addArgument(Value argument) {
  assert(blocks.back().numInstructions == 0 && "arguments come first");
  ++blocks.back().numArguments;
  values.push_back(argument);
  return ValueId(values.size() - 1);
}

Instruction BodyBuilder::addInstruction(Opcode opcode, ShapeId shape,
                                        ArrayRef<uint32_t> newOperands,
                                        ArrayRef<LocalName> results,
                                        Location location) {
  Instruction instruction{opcode, uint16_t(results.size()), numValues(), shape,
                          numOperands()};
  ++blocks.back().numInstructions;
  instructions.push_back(instruction);
  locations.push_back(location);
  operands.append(newOperands.begin(), newOperands.end());
  for (LocalName name : results)
    values.push_back({name});
  return instruction;
}

const Body *BodyBuilder::finish() {
  Body body{context.copy<Block>(blocks),
            context.copy<Instruction>(instructions),
            context.copy<Value>(values), context.copy<uint32_t>(operands),
            context.copy<Location>(locations)};
  clear();
  return context.copy<Body>(body).data();
}

void BodyBuilder::clear() {
  blocks.clear();
  instructions.clear();
  values.clear();
  operands.clear();
  locations.clear();
}
