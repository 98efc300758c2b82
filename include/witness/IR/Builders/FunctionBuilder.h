// Builds the body of one function, and knows the type of each value in it.

#ifndef WITNESS_IR_BUILDERS_FUNCTIONBUILDER_H
#define WITNESS_IR_BUILDERS_FUNCTIONBUILDER_H

#include "witness/IR/Builders/Builder.h"
#include "witness/IR/Builders/Operand.h"
#include "witness/IR/TypeSystem/CallTypes.h"
#include "llvm/ADT/SmallString.h"

namespace witness {

struct FunctionOptions {
  Linkage linkage = Linkage::Default;
  /// Such as `serialized`, `transparent` or `ossa`.
  ArrayRef<StringRef> attributes;
  /// Takes the place of a function of the same name, whatever its type or body.
  bool replace = false;
};

/// Starts in the entry block, whose arguments follow from the function's type.
/// Several functions may be under way at once.
///
/// After misuse every call does nothing and gives null references, and `finish`
/// returns the first error. The module changes only in `finish`.
class FunctionBuilder {
public:
  FunctionBuilder(Builder &builder, StringRef name, TypeId type,
                  const FunctionOptions &options = {});
  FunctionBuilder(const FunctionBuilder &) = delete;
  FunctionBuilder &operator=(const FunctionBuilder &) = delete;

  /// Adds the function, or gives its declaration a body.
  absl::Status finish();
  const absl::Status &status() const { return error; }

  /// Where the instructions that follow came from, for diagnostics.
  void setLocation(Location at) { location = at; }

  // Blocks are laid out in the order in which they are added.

  /// Under `ossa`, a type may have Modifier::Owned or Modifier::Guaranteed.
  BlockRef addBlock(ArrayRef<TypeId> argumentTypes = {});
  BlockRef entryBlock() const { return {identity, 0}; }
  /// Instructions go to the end of this block from now on.
  void setBlock(BlockRef block);
  /// The addresses of indirect results come before the parameters.
  ValueRef argument(uint32_t index) { return argument(entryBlock(), index); }
  ValueRef argument(BlockRef block, uint32_t index);
  /// A canonical type.
  TypeId typeOf(ValueRef value) {
    if (!checkValue(value.function, value.index))
      return {};
    if (!values[value.index].type)
      fail("the type of a cloned value is not known");
    return values[value.index].type;
  }

  /// Adds any instruction. The operands come in the order of the opcode's
  /// syntax in Opcodes.def, without its keywords and punctuation. Returns the
  /// first result; `nextResult` gives the others.
  ValueRef instruction(Opcode opcode, ArrayRef<Operand> operands,
                       ArrayRef<TypeId> resultTypes = {});
  static ValueRef nextResult(ValueRef first, uint32_t offset = 1) {
    return {first.function, first.index + offset};
  }

  // Numbers. The literals take a builtin type, and also Float, Double, Int or
  // the like, which they wrap the number in.
  ValueRef integerLiteral(TypeId type, int64_t value);
  ValueRef floatLiteral(TypeId type, double value);
  ValueRef builtin(StringRef name, ArrayRef<ValueRef> arguments, TypeId result);
  /// A builtin that is named after its operands' type, such as `fmul`, `fneg`,
  /// `add`, `int_sqrt` or `fcmp_olt`. Operands such as Float are unwrapped, and
  /// the result is wrapped again. A comparison gives a `Builtin.Int1`.
  ValueRef arithmetic(StringRef operation, ArrayRef<ValueRef> arguments);

  // Aggregates. The last two take an address too, and then give one.
  ValueRef makeStruct(TypeId type, ArrayRef<ValueRef> fields);
  ValueRef makeTuple(ArrayRef<ValueRef> elements);
  ValueRef field(ValueRef aggregate, StringRef name);
  ValueRef element(ValueRef tuple, uint32_t index);

  // Memory. Under `ossa` a qualifier is needed, such as `trivial` or `init`.
  ValueRef allocStack(TypeId type);
  void deallocStack(ValueRef address);
  ValueRef load(ValueRef address, StringRef qualifier = {});
  void store(ValueRef value, ValueRef address, StringRef qualifier = {});

  // Calls and closures.

  /// The function must be in the module, or be this one.
  ValueRef functionRef(StringRef name);
  ValueRef apply(ValueRef callee, ArrayRef<ValueRef> arguments,
                 ArrayRef<TypeId> substitutions = {});
  /// A `@callee_guaranteed` closure over the callee's last parameters.
  ValueRef partialApply(ValueRef callee, ArrayRef<ValueRef> captures,
                        ArrayRef<TypeId> substitutions = {});
  /// A closure of a thin function that captures nothing.
  ValueRef thinToThick(ValueRef thin);

  // Differentiation.

  /// The module must have the witness, if only as a declaration.
  ValueRef witnessFunction(DerivativeKind kind, StringRef original,
                           const Configuration &configuration);
  /// Give both derivatives or neither.
  ValueRef differentiableFunction(ValueRef original,
                                  const Configuration &configuration,
                                  ValueRef jvp = {}, ValueRef vjp = {});
  /// Without a kind, gives the original.
  ValueRef extractFunction(ValueRef bundle, std::optional<DerivativeKind> kind);

  // Terminators.
  void branch(BlockRef target, ArrayRef<ValueRef> arguments = {});
  /// The condition is a `Builtin.Int1` or a Bool.
  void condBranch(ValueRef condition, BlockRef ifTrue, BlockRef ifFalse);
  /// Returns a tuple of the values, unless there is just one.
  void ret(ArrayRef<ValueRef> results);
  void unreachable();

private:
  friend class Cloner;

  struct PendingValue {
    TypeId type;
    /// Only block arguments have these two.
    TypeId written;
    NameId ownership;
  };
  struct PendingBlock {
    uint32_t firstArgument, numArguments;
    /// A list that is linked through PendingInstruction::next.
    uint32_t first = UINT32_MAX, last = UINT32_MAX;
    bool isTerminated = false;
    Location location;
  };
  struct PendingInstruction : Instruction {
    Location location;
    uint32_t next = UINT32_MAX;
  };
  using Operands = SmallVector<Operand, 8>;

  /// Moves the builder's waiting error here. Returns whether there is none.
  bool isHealthy() {
    if (builder.hasFailed())
      error.Update(builder.takeStatus());
    return error.ok();
  }
  ValueRef fail(const llvm::Twine &message);
  bool checkValue(const void *owner, uint64_t index) {
    return (owner == identity && index < values.size()) ||
           failLocal("a value", owner);
  }
  bool checkBlock(const void *owner, uint64_t index) {
    return (owner == identity && index < blocks.size()) ||
           failLocal("a block", owner);
  }
  bool failLocal(StringRef what, const void *owner);

  ArrayRef<TypeId> computeEntryArguments();
  bool canAppend(Opcode opcode);
  /// The operands are the last of `operandWords`.
  ValueRef append(Opcode opcode, ShapeId shape, uint32_t firstOperand,
                  ArrayRef<TypeId> resultTypes);
  bool addOperand(const Operand &operand);
  bool addText(const Operand &operand);
  ShapeId shapeOfOutline(Opcode opcode);
  bool checkEarlierFunction(FunctionId earlier);
  const Body *layOutBody();

  ValueRef builtinArithmetic(StringRef operation, ArrayRef<ValueRef> numbers,
                             TypeId type);
  ValueRef literal(Opcode opcode, TypeId type,
                   function_ref<Operand(StringRef)> operandFor);
  std::optional<FunctionType> functionTypeOf(ValueRef value);
  const Call *prepareCall(ValueRef callee, ArrayRef<ValueRef> arguments,
                          ArrayRef<TypeId> substitutions, Operands &operands);
  TypeId closureTypeOf(const Call &call, size_t numCaptured);
  /// Calls generic parameters what the function's type calls them.
  TypeId inScope(TypeId type) {
    return scope
               ? nameParameters(context, context.canonical(type, scope), scope)
               : type;
  }

  Builder &builder;
  Context &context;
  /// An address that no other function of the context ever has.
  const void *identity;
  Function function;
  /// Its generic signature, if that has names for the parameters.
  TypeId scope;
  Location location;
  bool replaces, hasOwnership;
  absl::Status error;

  uint32_t currentBlock = 0;
  SmallVector<PendingBlock, 4> blocks;
  SmallVector<PendingInstruction, 32> instructions;
  SmallVector<PendingValue, 32> values;
  SmallVector<uint32_t, 128> operandWords;
  /// The opcode and the outline of the instruction that is being added.
  llvm::SmallString<64> outline;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_FUNCTIONBUILDER_H
