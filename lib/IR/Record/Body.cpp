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
