// The state of a run: its heap, its frames and its first failure.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_MACHINE_H
#define WITNESS_LIB_EVAL_INTERPRETER_MACHINE_H

#include "Loader.h"
#include "witness/Eval/Interpreter.h"
#include "llvm/ADT/Twine.h"

namespace witness {

/// After a failure every member still returns, with a value that is harmless,
/// and the run stops at its next step.
class Machine {
public:
  Machine(Program &program, const RunOptions &options);

  /// Starts a call from outside.
  void start();
  void reset();

  // Failures.
  bool hasFailed() const { return !status.ok(); }
  Datum fail(absl::Status failure);
  Datum trap(StringRef message);
  /// For what cannot be computed rightly.
  Datum refuse(const llvm::Twine &reason);
  Datum refuseFloat80() { return refuse("cannot compute with 'Float80'"); }
  /// For a value that is opaque, or that only ill-typed code could have here.
  Datum reject(StringRef expected);
  /// Takes steps for work that is not one operation each.
  bool spend(uint64_t count);

  // Calls.
  /// Takes the arguments that `apply` would.
  Datum apply(Datum function, ArrayRef<Datum> arguments);
  /// Takes a value for each parameter, and gives the semantic results.
  Data call(Datum function, const Convention &convention,
            ArrayRef<Datum> arguments);

  // Numbers.
  Scalar scalarOf(Datum value);
  int64_t integerOf(Datum value) { return scalarOf(value).asSigned(); }
  Datum real(ScalarType type, double value) {
    return Datum::of(Scalar::real(type, value, options.precision));
  }
  Datum compute(TypedBuiltin builtin, ArrayRef<Datum> operands);
  Datum observed(Scalar result);

  // Values.
  Datum aggregate(ArrayRef<Datum> elements,
                  Datum::Kind kind = Datum::Kind::Aggregate);
  Datum elementOf(Datum value, uint64_t index);
  /// Past the end, this adds elements: memory is initialized field by field.
  Datum withElement(Datum value, uint32_t index, Datum element);
  Datum wrap(Datum::Kind kind, uint32_t index, Datum inner);
  uint32_t caseOf(Datum value);
  Datum payloadOf(Datum value, uint32_t name);
  Datum optional(std::optional<Datum> value);
  std::optional<Datum> unwrap(Datum optional);

  // Memory.
  Datum newBlock(uint64_t size, TypeId type = {});
  Datum newObject(const TypeInfo &type);
  /// Also what an existential holds.
  TypeId typeOfObject(Datum object);
  /// Fails if a value of this nominal type needs its deinitializer to run.
  void checkDeinitializer(const TypeInfo &type);
  /// The address of a new cell.
  Datum newCell(Datum value = {});
  Datum cellAddress(Datum reference, uint32_t index);
  Datum load(Datum address);
  void store(Datum value, Datum address);

  // Arrays, which are laid out as the standard library's inlined code expects.
  Datum newArray(ArrayRef<Datum> elements);
  ArrayRef<Datum> elementsOfArray(Datum array);

  // Values outside.
  Datum import(const RuntimeValue &value, const TypeInfo &type,
               unsigned depth = 0);
  RuntimeValue exportValue(Datum value, const TypeInfo &type,
                           unsigned depth = 0);
  /// The function and the type that a handle stands for.
  std::pair<Datum, const TypeInfo *> findClosure(const RuntimeValue &handle);

  Loader loader;
  Context &context;
  const RunOptions &options;
  absl::Status status;
  Location failureLocation;
  uint64_t steps = 0;
  /// The error that a call is passing to its caller.
  std::optional<Datum> thrown;

  /// The names that the run compares with.
  const struct {
    NameId none, some, emptyArray, zero, add, subtract, move, isEqual, isLess;
    NameId isAtMost, isAtLeast, plus, minus, roundingRules[6];
  } known;

private:
  Datum *allocate(uint64_t count);
  Datum *findCell(Datum address);
  Datum indexAddress(Datum address, int64_t offset);
  void copyCells(Datum to, Datum from, int64_t count);
  Datum globalAddress(NameId name, const Module *client);
  Datum isUnique(Datum reference);
  void beginAccess(Datum address, uint32_t flags);
  void endAccess(Datum address);

  // Casts give an opaque value unless both types have the same layout.
  Datum bitCast(Datum value, const TypeInfo &type, unsigned depth = 0);
  Datum castAddress(Datum address, const TypeInfo &type);
  bool isLaidOutAs(Datum value, const TypeInfo &type, unsigned depth = 0);

  void observe(ArrayRef<Scalar> operands, bool outcome);

  Callee *unpack(Datum function, TypeId substitutions, Data &arguments);
  Callee *prepareCall(Datum function, TypeId substitutions, Data &arguments);
  Frame *enter(Routine &routine, ArrayRef<Datum> arguments);
  /// Runs until the frame returns, throws or yields.
  Datum execute(Frame *base);
  Datum step(const RoutineOp &op, Datum *registers);
  Datum stepInMemory(const RoutineOp &op, Datum *registers);
  const RoutineOp *branch(const RoutineOp &op, Frame &frame);
  const RoutineOp *follow(const RoutineEdge &edge, Frame &frame,
                          Datum argument = {});
  const RoutineOp *finishCall(Frame &frame, Datum result);
  void beginApply(const RoutineOp &op, Datum *registers, Data &arguments);
  Datum endApply(Datum token, bool isAbort);

  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 18, 1 << 18, 16> heap;
  uint32_t generation = 1;
  absl::flat_hash_map<std::pair<NameId, const Module *>, Datum> globals;
  std::vector<std::pair<Datum, const TypeInfo *>> closures;

  /// The accesses in progress that Swift checks for exclusivity at run time.
  struct Access {
    const Datum *cell;
    bool modifies;
  };
  SmallVector<Access, 4> accesses;

  Frame *current = nullptr;
  /// The frames that are running, and the calls of `execute` among them.
  uint32_t depth = 0, nesting = 0;
  /// Tells apart the comparisons that one call of a native function makes.
  uint32_t numComparisons = 0;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_MACHINE_H
