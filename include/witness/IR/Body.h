// The blocks, instructions and values of a function or a global's initializer.

#ifndef WITNESS_IR_BODY_H
#define WITNESS_IR_BODY_H

#include "witness/IR/Ids.h"
#include "witness/IR/Opcode.h"
#include "witness/Support/LLVM.h"

namespace witness {

class Context;

/// What a value or a block is called: the number in `%7` and `bb7`, or a name.
class LocalName {
public:
  static constexpr uint32_t maxNumber = (1U << 30) - 1;

  /// No name: the entry block may go without a label.
  LocalName() = default;
  static LocalName numbered(uint32_t number) { return LocalName(number << 1); }
  static LocalName named(NameId name) { return LocalName(name.index << 1 | 1); }

  explicit operator bool() const { return bits != UINT32_MAX; }
  bool isNumber() const { return !(bits & 1); }
  uint32_t number() const { return bits >> 1; }
  NameId name() const { return NameId(bits >> 1); }
  uint32_t key() const { return bits; }

private:
  explicit LocalName(uint32_t bits) : bits(bits) {}
  uint32_t bits = UINT32_MAX;
};

struct Value {
  LocalName name;
  /// Only block arguments have these two. Attributes are such as `@owned`.
  TypeId type;
  NameId attributes;
};

struct Instruction {
  ValueId result(unsigned n = 0) const { return ValueId(firstResult + n); }

  Opcode opcode;
  uint16_t numResults;
  uint32_t firstResult;
  ShapeId shape;
  uint32_t firstOperand;
};
static_assert(sizeof(Instruction) == 16);

struct Block {
  ValueId argument(unsigned n) const { return ValueId(firstArgument + n); }

  LocalName label;
  uint32_t firstArgument, numArguments;
  uint32_t firstInstruction, numInstructions;
  Location location;
};

/// An immutable body in a Context's arena. Values are numbered in the order of
/// their definitions, so each is defined exactly once. Blocks are in layout
/// order, the entry first.
struct Body {
  ArrayRef<Instruction> instructionsOf(const Block &block) const {
    return instructions.slice(block.firstInstruction, block.numInstructions);
  }
  ArrayRef<Value> argumentsOf(const Block &block) const {
    return values.slice(block.firstArgument, block.numArguments);
  }
  Location locationOf(const Instruction &instruction) const {
    return locations[&instruction - instructions.data()];
  }

  ArrayRef<Block> blocks;
  ArrayRef<Instruction> instructions;
  ArrayRef<Value> values;
  ArrayRef<uint32_t> operands;
  ArrayRef<Location> locations;
};

/// Builds one body after another, in layout order.
class BodyBuilder {
public:
  explicit BodyBuilder(Context &context) : context(context) {}

  /// Starts a block. Its arguments follow, and then its instructions.
  BlockId addBlock(LocalName label, Location location = {});
  ValueId addArgument(Value argument);
  Instruction addInstruction(Opcode opcode, ShapeId shape,
                             ArrayRef<uint32_t> newOperands,
                             ArrayRef<LocalName> results,
                             Location location = {}) {
    Instruction instruction =
        addInstruction(opcode, shape, results.size(), location);
    for (LocalName name : results)
      addResult(name);
    llvm::copy(newOperands, addOperands(newOperands.size()));
    return instruction;
  }

  /// The same in steps: the results and the operands follow.
  Instruction addInstruction(Opcode opcode, ShapeId shape, uint16_t numResults,
                             Location location) {
    Instruction instruction{opcode, numResults, numValues(), shape,
                            numOperands()};
    ++blocks.back().numInstructions;
    instructions.push_back(instruction);
    locations.push_back(location);
    return instruction;
  }
  void addResult(LocalName name) { values.emplace_back().name = name; }
  /// Gives the place to write them to.
  uint32_t *addOperands(size_t count) {
    operands.resize_for_overwrite(operands.size() + count);
    return operands.end() - count;
  }

  /// Sets an operand that was not known when its instruction was added.
  void setOperand(uint32_t index, uint32_t operand) {
    operands[index] = operand;
  }

  uint32_t numBlocks() const { return blocks.size(); }
  uint32_t numValues() const { return values.size(); }
  uint32_t numOperands() const { return operands.size(); }

  /// Moves the body into the context.
  const Body *finish();
  void clear();

private:
  Context &context;
  SmallVector<Block, 0> blocks;
  SmallVector<Instruction, 0> instructions;
  SmallVector<Value, 0> values;
  SmallVector<uint32_t, 0> operands;
  SmallVector<Location, 0> locations;
};

} // namespace witness

#endif // WITNESS_IR_BODY_H
