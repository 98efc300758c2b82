// Lowers one body. It trusts nothing about it, and stops at the first
// instruction that it cannot lower.

#ifndef WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
#define WITNESS_LIB_LOWER_FUNCTIONLOWERING_H

#include "ModuleLowering.h"
#include "witness/Eval/Builtins.h"

namespace witness::lower {

void lowerFunction(ModuleLowering &parent, const Function &function,
                   ArrayRef<TypeId> arguments, StringRef symbol,
                   StringRef linkage);

/// Gives the result, and then the flag if the builtin has one. There must be as
/// many operands as it takes, of the types that it takes.
SmallVector<Word, 2> emitBuiltin(FunctionWriter &writer, TypedBuiltin builtin,
                                 ArrayRef<Word> operands);

/// After a failure, the calls that check an operand still give a value of the
/// form that was asked for, so callers carry on to the instruction's end.
class FunctionLowering {
public:
  FunctionLowering(ModuleLowering &parent, const Instance &instance,
                   const NativeSignature &signature, FunctionWriter &writer)
      : parent(parent), context(parent.context), types(parent.types),
        instance(instance), body(instance.body), signature(signature),
        writer(writer), values(body.body().values.size()),
        blocks(body.numBlocks()) {}

  void run();

private:
  using Kind = NativeType::Kind;
  using Values = SmallVector<NativeValue, 4>;

  struct BlockState {
    bool isReached = false;
    /// Where in the text its phis go, and each one's incoming values so far.
    size_t phiPosition = 0;
    SmallVector<std::pair<Word, std::string>, 0> phis;
  };

  // Checked access to operands: FunctionLowering.cpp.
  void fail(const Twine &reason);
  const NativeType *check(const NativeTypes::Result &type);
  const NativeType *lower(TypeId type) { return check(types.lower(type)); }
  NativeValue valueOf(const OpOperand &operand,
                      const NativeType *undefined = nullptr);
  NativeValue operand(unsigned n = 0) { return valueOf(op->operand(n)); }
  /// The same leaves as another type.
  NativeValue convert(NativeValue value, const NativeType *type);
  /// The values must have these types.
  Values valuesAs(ArrayRef<OpOperand> operands,
                  ArrayRef<const NativeType *> wanted);
  Values allOperands();
  NativeValue addressOperand(unsigned n = 0);
  /// Whether `type` is of that kind, and has a member with this index.
  bool checkMember(const NativeType *type, Kind kind, uint32_t index);
  void define(ArrayRef<NativeValue> results);

  // Control flow: FunctionLowering.cpp.
  void lowerBlock(BlockId id);
  std::optional<StringRef> findFatalError(BlockId block) const;
  SmallVector<const NativeType *, 4> argumentTypesOf(BlockId id);
  void jump(BlockId target, ArrayRef<NativeValue> arguments);
  void lowerBranch(const Edge &edge);
  void lowerConditionalBranch();
  void lowerSwitch();
  void insertPhis();

  // Instructions.cpp.
  void lowerInstruction();
  void lowerLiteral();
  void lowerBuiltin();
  bool lowerTraceBuiltin(Builtin builtin);
  NativeValue aggregate(const NativeType *type, ArrayRef<NativeValue> members);
  NativeValue tupleOf(ArrayRef<NativeValue> elements);
  void lowerStruct();
  void lowerEnum();
  void lowerProjection(Kind kind);
  void lowerAddressProjection();
  void lowerDestructure();
  void lowerSelectEnum();
  void lowerBox();
  void assign(const NativeValue &value, const NativeValue &address,
              bool releasesOld);

  // Calls.cpp.
  std::optional<NativeSignature> signatureOf(TypeId type);
  std::optional<NativeSignature> signatureOfCallee() {
    return signatureOf(op->call ? op->call->callee : TypeId());
  }
  NativeValue calleeOperand(const NativeSignature &callee);
  bool isGenericReference(const Op &reference);
  NativeValue findInstance(const Op &reference);
  void lowerFunctionRef();
  void lowerWitnessFunction();
  void lowerBundleExtract();
  void lowerApply();
  void lowerPartialApply();
  void lowerThinToThick();
  NativeValue makeClosure(const NativeValue &callee,
                          const NativeSignature &calleeSignature,
                          Values captures, bool isOnStack);

  ModuleLowering &parent;
  Context &context;
  NativeTypes &types;
  const Instance &instance;
  const TypedBody &body;
  const NativeSignature &signature;
  FunctionWriter &writer;

  std::vector<NativeValue> values;
  std::vector<BlockState> blocks;
  /// In the order of discovery, in which a block comes after its dominators.
  std::vector<BlockId> reached;
  /// Aggregates cost no code, so they count towards the size limit here.
  size_t numWords = 0;
  bool hasFailed = false;

  Location location;
  const Op *op = nullptr;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
