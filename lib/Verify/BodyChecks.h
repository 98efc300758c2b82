// Checks the blocks and instructions of functions and static initializers.

#ifndef WITNESS_LIB_VERIFY_BODYCHECKS_H
#define WITNESS_LIB_VERIFY_BODYCHECKS_H

#include "Dominators.h"
#include "ModuleChecks.h"

namespace witness {

/// Types in here are canonical in the function's scope, and none where they are
/// not known. Its members are in four files: BodyChecks.cpp for control flow,
/// and InstructionTypes.cpp, CallTypes.cpp and DifferentiationTypes.cpp for
/// what instructions take and give.
class BodyChecks {
public:
  explicit BodyChecks(ModuleChecks &checks);

  void check(const Function &function);
  void check(const Global &global);

private:
  struct Call : CallTypes {
    /// With its generic arguments applied.
    TypeId callee;
  };

  /// The stored properties or the cases of a type. One's type is none where SIL
  /// would spell it differently from the declaration.
  struct Members {
    SmallVector<TypeId, 4> inOrder;
    llvm::SmallDenseMap<StringRef, TypeId, 4> byName;
  };

  struct Operand {
    ValueId value;
    TypeId type;
  };

  // Control flow.
  void checkBody(const Body &body, TypeId scope, bool needsTerminators);
  void checkBlock(uint32_t block, bool needsTerminators);
  void checkOperands(uint32_t block, const PhraseView &phrase);
  /// Whether its definition dominates the instruction, which is in `block`.
  bool isAvailable(ValueId value, uint32_t block) const {
    uint32_t defining = valueBlocks[value.index];
    return (defining == block && value.index < instruction->firstResult) ||
           !dominators.isReachable(block) ||
           (defining != block && dominators.dominates(defining, block));
  }
  void reportUnavailable(ValueId value);
  void checkSuccessors(const PhraseView &phrase);
  void checkSymbols(const PhraseView &phrase);
  void checkEntryArguments();

  // Instructions.
  void inferResults(const PhraseView &phrase);
  TypeId inferResult(const PhraseView &phrase);
  TypeId inferParticular(const PhraseView &phrase);
  void inferDestructured(TypeId aggregate);
  TypeId inferTuple(const PhraseView &phrase);
  void checkSwitchEnum(const PhraseView &phrase);
  void checkStruct(TypeId type);
  TypeId elementOf(TypeId tuple, std::optional<uint32_t> index);
  TypeId fieldOf(TypeId type, NameId member);
  TypeId payloadOf(TypeId type, NameId member);
  TypeId boxFieldOf(TypeId box, std::optional<uint32_t> index);
  /// Null unless all are known.
  const Members *membersOf(TypeId type);
  std::optional<Members> computeMembers(TypeId type);
  TypeId pointeeOf(const Operand &address);
  TypeId addressOf(TypeId type) {
    return type ? context.getAddress(type) : TypeId();
  }
  TypeId builtin(StringRef name);

  // Calls.
  const Call *callTypesOf(TypeId callee, TypeId substitutions);
  std::optional<Call> computeCall(TypeId callee, TypeId substitutions);
  const Call *checkCall(const PhraseView &phrase);
  TypeId inferPartialApply(const PhraseView &phrase);
  void checkIsCoroutine();
  void checkTryApply(const PhraseView &phrase);
  void checkExit();

  // Differentiation.
  TypeId inferWitnessFunction(const PhraseView &phrase);
  TypeId inferDifferentiableFunction(const PhraseView &phrase);
  void checkLinearFunction(const PhraseView &phrase);
  TypeId inferExtract(const PhraseView &phrase);
  TypeId checkStatedType(TypeId inferred, TypeId stated);
  bool isGenericInstance(ValueId value) const;
  bool isDirectVariant(FunctionType special, FunctionType general);
  std::optional<Derivation> deriveValue(const FunctionType &function,
                                        const Configuration &configuration);
  std::optional<FunctionType> decodeFunction(TypeId type);

  // Helpers for all.
  TypeId written(TypeId type) {
    type = context.canonical(type, scope);
    return hasShadowing && type ? obscureParameters(type) : type;
  }
  TypeId obscureParameters(TypeId type);
  bool mayBeSame(TypeId a, TypeId b) {
    return a == b || !a || !b ||
           witness::mayBeSame(types, a, b, *environment, Strictness::Inferred);
  }
  /// `source` says where the expected type is from, as in "the callee takes".
  void expectType(const Operand &operand, TypeId expected, StringRef source) {
    if (!mayBeSame(operand.type, expected))
      reportType(operand, expected, source);
  }
  void expectTypes(StringRef owner, ArrayRef<Operand> given,
                   ArrayRef<TypeId> expected, StringRef noun, StringRef source);
  void reportType(const Operand &operand, TypeId expected, StringRef source);
  void reportKind(StringRef wanted, TypeId actual);
  Operand operand(size_t index) const {
    return index < operands.size() ? operands[index] : Operand();
  }
  std::string spell(ValueId value) const;
  /// Null for a block argument.
  const Instruction *definitionOf(ValueId value) const;

  ModuleChecks &checks;
  Context &context;
  TangentSpaces &types;
  Dominators dominators;
  absl::node_hash_map<std::pair<TypeId, TypeId>, std::optional<Call>> calls;
  absl::node_hash_map<TypeId, std::optional<Members>> members;

  // The body that is being checked.
  const Body *body = nullptr;
  TypeId scope;
  /// Whether two generic parameters print alike in the body.
  bool hasShadowing = false;
  GenericEnvironment *environment = nullptr;
  /// The function's own type; none in a static initializer.
  std::optional<Call> own;
  std::vector<TypeId> valueTypes;
  std::vector<uint32_t> valueBlocks;

  // The instruction that is being checked, and its value operands.
  const Instruction *instruction = nullptr;
  Location location;
  SmallVector<Operand, 8> operands;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_BODYCHECKS_H
