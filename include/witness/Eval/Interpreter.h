// Runs numeric SIL.

#ifndef WITNESS_EVAL_INTERPRETER_H
#define WITNESS_EVAL_INTERPRETER_H

#include "witness/Eval/Limits.h"
#include "witness/Transform/Program.h"
#include "witness/Eval/RuntimeValue.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace witness {

class Machine;
struct Callee;

/// A function with its generic arguments. It lasts as long as its interpreter.
struct Callable {
  const Convention &convention() const { return type->convention; }

  Callee *callee = nullptr;
  const TypeInfo *type = nullptr;
};

/// A call fails with:
///   Aborted            if the code traps;
///   Unknown            if it throws;
///   Unimplemented      if it needs an instruction or function that cannot run;
///   ResourceExhausted  if it passes a limit;
///   InvalidArgument    if the arguments do not fit.
///
/// The modules need not be verified. An interpreter is for one thread.
class Interpreter {
public:
  explicit Interpreter(Program &program);
  ~Interpreter();

  /// `arguments` has a type for each generic parameter of the function.
  absl::StatusOr<Callable> findFunction(NameId symbol,
                                        const Module *client = nullptr,
                                        ArrayRef<TypeId> arguments = {});
  /// Its results are the original's and then the differential or the pullback.
  /// `arguments` are for the generic parameters of the original.
  absl::StatusOr<Callable> findDerivative(const Provided<Witness> &witness,
                                          DerivativeKind kind,
                                          ArrayRef<TypeId> arguments = {});
  /// The witness's original, which may be one of the standard library's.
  absl::StatusOr<Callable> findOriginal(const Provided<Witness> &witness,
                                        ArrayRef<TypeId> arguments = {});

  /// Takes a value for each parameter, be it direct or not. Gives the formal
  /// results, and then the new values of the inout parameters.
  absl::StatusOr<RuntimeValues> call(Callable function,
                                     ArrayRef<RuntimeValue> arguments);
  absl::StatusOr<RuntimeValues> call(const RuntimeValue &closure,
                                     ArrayRef<RuntimeValue> arguments);

  /// `value.move(by: tangent)`.
  absl::StatusOr<RuntimeValue> move(const RuntimeValue &value,
                                    const TypeInfo &type,
                                    const RuntimeValue &tangent);

  /// Frees the memory of all calls so far, which ends the life of closures and
  /// puts global variables back to their start.
  void reset();

  /// The type must have no generic parameters.
  const TypeInfo &describe(TypeId type);
  /// Of unknown class if there is no tangent.
  const TypeInfo &tangentOf(const TypeInfo &type);

  /// Generic arguments that meet the requirements of all the signatures, which
  /// declare the same parameters: `Double` where that will do.
  absl::StatusOr<SmallVector<TypeId>>
  chooseArguments(ArrayRef<TypeId> signatures);

  /// The instruction at which the last call failed, if it did at one.
  Location failureLocation() const;
  /// The steps that the last call took.
  uint64_t stepsTaken() const;

  Program &program;
  RunOptions options;

private:
  std::unique_ptr<Machine> machine;
};

} // namespace witness

#endif // WITNESS_EVAL_INTERPRETER_H
