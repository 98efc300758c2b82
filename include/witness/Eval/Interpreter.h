// Runs numeric SIL.

#ifndef WITNESS_EVAL_INTERPRETER_H
#define WITNESS_EVAL_INTERPRETER_H

#include "witness/Eval/RunOptions.h"
#include "witness/Eval/RuntimeValue.h"
#include "witness/Transform/Program.h"

namespace witness {

class CFunctions;
class Toolchain;
namespace eval {
class LinkedProgram;
} // namespace eval

/// What a run may take from the machine that it is on. Both are optional, and
/// must outlive the interpreter.
struct Host {
  /// Supplies the standard library. Without one, a smaller prelude does.
  Toolchain *toolchain = nullptr;
  /// Is given if the program has just been compiled. Its Swift files are then
  /// read for the argument labels that SIL leaves out.
  CFunctions *cFunctions = nullptr;
};

/// A function with its generic arguments. It lasts as long as its interpreter.
struct Callable {
  const Convention &convention() const { return type->convention; }

  /// Which function, and a List of its generic arguments.
  uint64_t entry = 0;
  TypeId arguments;
  const TypeInfo *type = nullptr;
};

/// A call fails with:
///   Aborted            if the code traps;
///   Unknown            if it throws;
///   Unimplemented      if it needs what cannot run, or is ill formed;
///   ResourceExhausted  if it passes a limit;
///   InvalidArgument    if the arguments do not fit.
///
/// The modules need not be verified. An interpreter is for one thread.
class Interpreter {
public:
  explicit Interpreter(Program &program, Host host = {});
  /// For a fork of the program of `base`, whose library it shares. `base` must
  /// outlive it, and must not be used meanwhile.
  Interpreter(Program &fork, const Interpreter &base);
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

  /// `.zero`, in which an array is empty.
  absl::StatusOr<RuntimeValue> zero(const TypeInfo &tangent);

  /// Frees the memory of all calls so far, which ends the life of closures and
  /// puts global variables back to their start.
  void reset();
  /// The same, and so for the globals of C. No later run depends on earlier
  /// ones.
  void restart();
  /// Whether a run has failed for all the code that this one has translated. A
  /// new interpreter starts with none.
  bool isFull() const;

  /// The type must have no generic parameters.
  const TypeInfo &describe(TypeId type);
  /// Of unknown class if there is no tangent.
  const TypeInfo &tangentOf(const TypeInfo &type);

  /// Generic arguments that meet the requirements of all the signatures, which
  /// declare the same parameters: `Double` where that will do.
  absl::StatusOr<SmallVector<TypeId>>
  chooseArguments(ArrayRef<TypeId> signatures, const Module *client = nullptr);

  /// The instruction at which the last call failed, if it did at one.
  Location failureLocation() const;
  /// The steps that the last call took.
  uint64_t stepsTaken() const;

  Program &program;
  RunOptions options;

private:
  struct Engine;

  absl::StatusOr<Callable> prepare(const FunctionRef &function,
                                   const Module *client,
                                   ArrayRef<TypeId> arguments);
  const Callable *findWitness(const TypeInfo &type, StringRef requirement);
  absl::Status moveInPlace(RuntimeValue &value, const TypeInfo &type,
                           const RuntimeValue &tangent);

  /// It is made at the first need, since one that only lends its library has
  /// none.
  Engine &engine() const;

  Host host;
  std::unique_ptr<eval::LinkedProgram> linked;
  mutable std::unique_ptr<Engine> madeEngine;
};

} // namespace witness

#endif // WITNESS_EVAL_INTERPRETER_H
