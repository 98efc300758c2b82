// Functions in the form in which they run: no text, names or generic types.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_ROUTINE_H
#define WITNESS_LIB_EVAL_INTERPRETER_ROUTINE_H

#include "../Library/Natives.h"
#include "Datum.h"
#include "TypeTable.h"

namespace witness {

/// Operands are registers unless a comment says what follows them.
enum class Code : uint8_t {
  Move,
  Builtin,
  Lanewise,
  ComparePointers,
  Aggregate,
  Element,
  ExtractLane,
  InsertLane,
  ShuffleLanes,
  MakeCase,
  Payload,
  SelectCase, ///< The enum, the default, then pairs of a name and a register.
  BitCast,
  DynamicType,

  StackAddress,
  NewBlock,  ///< `index` cells and as many more as an operand says, of `type`.
  NewObject, ///< Of the class that the operand is the metatype of.
  CellAddress,
  FieldAddress,
  PayloadAddress,
  IndexAddress,
  GlobalAddress,
  AsReference,
  CastAddress,
  IsUnique,
  BeginAccess, ///< `index` has AccessFlags.
  EndAccess,
  Load,
  Store,
  InjectCase,
  CopyCells,
  Once,

  ClassMethod,
  Capture,
  PartialApply,
  Apply,
  BeginApply,
  EndApply,
  Check,
  Unsupported, ///< `index` is the name of the reason.

  // Terminators. Their targets are edges.
  Jump,
  Branch,
  SwitchCase,  ///< The enum, then the names of the cases.
  SwitchValue, ///< The value, then those to compare it with.
  CastBranch,
  TryApply,
  Return,
  Throw,
  Yield,
  Trap,
};

enum AccessFlags : uint8_t {
  Modifies = 1,
  /// Later accesses are checked against it until it ends.
  IsTracked = 2,
};

struct RoutineEdge {
  /// The position of the block's first operation.
  uint32_t target = 0;
  /// The registers of the block's arguments are consecutive.
  uint32_t firstArgument = 0, numArguments = 0;
  ArrayRef<uint32_t> arguments;
};

struct RoutineOp {
  Code code = Code::Trap;
  /// Whether every way on from here ends in a trap.
  bool isDoomed = false;
  TypedBuiltin builtin{};
  uint32_t result = 0;
  uint32_t index = 0;
  /// The substitutions of a call, or the type of a block or a cast.
  TypeId type;
  Location location;
  ArrayRef<uint32_t> operands;
  llvm::MutableArrayRef<RoutineEdge> edges;
};

/// One instance of a function, decoded.
struct Routine {
  NameId name;
  const Module *module = nullptr;
  std::vector<RoutineOp> ops;
  /// What the registers start as. The arguments go first.
  std::vector<Datum> registers;
  uint32_t numArguments = 0;

  /// Frames to use again, if the heap is still of this generation.
  Frame *freeFrames = nullptr;
  uint32_t generation = 0;
};

struct Frame {
  Routine *routine;
  Datum *registers;
  /// The operation that runs, or that made the call that runs.
  const RoutineOp *op = nullptr;
  Frame *caller = nullptr;
  bool isSuspended = false;
};

/// What a function value names. It is looked up when it is first called.
struct Callee {
  enum class Kind : uint8_t {
    Symbol,
    /// The member `name` of a protocol, for the first of the arguments.
    Requirement,
    /// The derivative that the witness of `name` gives.
    Derivative,
    /// The linear map that a native derivative gives.
    LinearMap,
  };

  Kind kind = Kind::Symbol;
  DerivativeKind derivative = DerivativeKind::VJP;
  NameId name;
  /// The SIL type; for a derivative, the original's.
  TypeId type;
  /// Tells the overloads of a requirement apart.
  TypeId formalType;
  Configuration configuration;
  const Module *client = nullptr;
  /// A List of the generic arguments, once they are applied.
  TypeId arguments;
  /// For a method from a virtual table, a List of the generic arguments of the
  /// class that implements it. Its caller gives those of the base class.
  TypeId classArguments;

  // One of these is set once it is resolved.
  Routine *routine = nullptr;
  const Binding *native = nullptr;

  absl::flat_hash_map<TypeId, Callee *> instances;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_ROUTINE_H
