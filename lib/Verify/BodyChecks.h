// Checks the typed bodies of functions and static initializers.

#ifndef WITNESS_LIB_VERIFY_BODYCHECKS_H
#define WITNESS_LIB_VERIFY_BODYCHECKS_H

#include "Lifetimes.h"
#include "ModuleChecks.h"

namespace witness {

class BodyChecks {
public:
  explicit BodyChecks(ModuleChecks &checks)
      : checks(checks), context(checks.context), rules(checks.typed.rules),
        lifetimes(checks) {}

  void check(const Function &function);
  void check(const Global &global);

private:
  // Blocks and edges: BodyChecks.cpp.
  void checkBlocks(bool isFunction);
  void checkArguments(BlockId block);
  void checkEntryArguments();
  void checkTerminator(BlockId block, bool isFunction);
  void checkEdge(const Edge &edge);
  void checkReturn(const Call &own);
  void checkExit();
  void checkOther();
  void checkOp();

  // What Opcodes.def says of every instruction: OperandChecks.cpp.
  void checkOperands();
  void checkResult();
  void checkPlacement();
  void checkSymbols();
  void checkUse(const OpOperand &operand);
  bool mayBe(TypeId type, TypeCategory category);

  // Aggregates, memory and builtins: DataChecks.cpp.
  bool checkOwner(TypeId type, DeclarationKind kind);
  void checkStruct();
  void checkArrayBuffer(const OpOperand &buffer);
  void checkTuple();
  void checkEnum();
  bool checkMember(TypeId owner, DeclarationKind kind);
  void checkTupleElement();
  void checkDestructure();
  void checkCases();
  void checkSwitchEnum();
  void checkDefaultBlock();
  void checkForwarded(const OpOperand &argument);
  void checkSwitchValue();
  void checkQualifier(TypeId moved);
  void checkStore();
  void checkProjectBox();
  void checkLoad();
  void checkCopy();
  void checkBuiltin();

  // LiteralChecks.cpp.
  void checkNumber();
  void checkEncoding();

  // ScopeChecks.cpp.
  void expectOrigin(bool isRight, ValueId value, StringRef wanted);
  void checkDeallocStack();
  void checkEndAccess();
  void checkEndApply();
  void checkEndBorrow(ValueId scope);
  void checkStoreBorrow();

  // Casts, metatypes and methods: CastChecks.cpp.
  void checkUpcast();
  void checkValueMetatype();
  void checkCastBranch();
  void checkMethod();

  // CallChecks.cpp.
  void checkCall();
  void checkSuccessorsOfCall();
  void checkConversion();

  // DifferentiationChecks.cpp.
  void checkWitnessFunction();
  void checkBundle();
  void checkLinearBundle();
  void checkUnbundle();
  void checkStatedType(TypeId inferred);
  std::optional<Derivation> deriveValue(const FunctionType &function,
                                        const Configuration &configuration);

  // Reports, which are about the current op: BodyReports.cpp.
  template <typename... Arguments>
  Diagnostic &report(Diag kind, const Arguments &...arguments) {
    return checks.report(kind, location, arguments...);
  }
  bool mayBeSame(TypeId a, TypeId b) {
    return a == b || !a || !b ||
           witness::mayBeSame(checks.types, a, b, body.environment(),
                              Strictness::Inferred);
  }
  /// `source` says where the expected type is from, as in "the callee takes".
  void expectType(const OpOperand &given, TypeId expected, StringRef source) {
    if (!mayBeSame(given.type, expected))
      reportType(given, expected, source);
  }
  /// `expected` has types, or things that have a `type`.
  template <typename Range>
  void expectTypes(StringRef owner, ArrayRef<OpOperand> given,
                   const Range &expected, StringRef noun, StringRef source) {
    if (expectCount(owner, given.size(), noun, source, std::size(expected)))
      for (auto [operand, wanted] : llvm::zip(given, expected))
        expectType(operand, typeIn(wanted), source);
  }
  static TypeId typeIn(TypeId type) { return type; }
  static TypeId typeIn(const auto &typed) { return typed.type; }
  bool expectCount(StringRef owner, size_t given, StringRef noun,
                   StringRef source, size_t expected);
  void expectResult(TypeId expected, StringRef source);
  void reportType(const OpOperand &given, TypeId expected, StringRef source);
  void noteWidths(TypeId given, TypeId expected);
  void reportKind(StringRef wanted, TypeId actual);
  void reportResultKind(StringRef wanted);
  void reportOwnership(ValueId value, StringRef need);
  void leaveUnchecked(StringRef name, Unchecked::Cause cause);
  SmallVector<OpOperand, 4> argumentsOf(BlockId block) const;
  StringRef mnemonic() const { return op->info().mnemonic; }

  ModuleChecks &checks;
  Context &context;
  TypeRules &rules;
  Lifetimes lifetimes;
  /// Those whose flags are right.
  absl::flat_hash_set<std::pair<Opcode, ShapeId>> checkedShapes;

  TypedBody body;
  /// The first op of the kinds Return, Throw and Unwind.
  llvm::SmallDenseMap<unsigned, const Op *, 4> exits;
  const Op *op = nullptr;
  Location location;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_BODYCHECKS_H
