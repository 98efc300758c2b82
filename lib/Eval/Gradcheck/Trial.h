// The functions of a witness, and runs of them.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_TRIAL_H
#define WITNESS_LIB_EVAL_GRADCHECK_TRIAL_H

#include "Chart.h"
#include "witness/Eval/Derivative.h"

#include <cmath>

namespace witness {

struct RunMode {
  Precision precision = Precision::Wide;
  Carry carry = Carry::Nothing;
  /// Is added to.
  Trace *trace = nullptr;
};

/// Whether a run has trapped or thrown.
inline bool isTrap(const absl::Status &status) {
  return absl::IsAborted(status) || absl::IsUnknown(status);
}

inline bool areFinite(ArrayRef<double> numbers) {
  return llvm::all_of(numbers, [](double x) { return std::isfinite(x); });
}

/// Each run starts with fresh globals, unless it says otherwise.
class Trial {
public:
  Trial(Interpreter &interpreter, const Provided<Witness> &witness);

  /// Finds the original, and the derivatives that are no stubs.
  absl::Status prepare(ArrayRef<TypeId> genericArguments);

  absl::StatusOr<RuntimeValues> runOriginal(ArrayRef<RuntimeValue> arguments,
                                            RunMode mode = {});
  absl::StatusOr<Derivative::Linearization>
  linearize(const Derivative &derivative, ArrayRef<RuntimeValue> arguments,
            RunMode mode = {});
  /// These two go on from the last `linearize`, in its mode.
  absl::StatusOr<Derivative::Linearization>
  linearizeAgain(const Derivative &derivative,
                 ArrayRef<RuntimeValue> arguments);
  absl::StatusOr<RuntimeValues> apply(const Derivative &derivative,
                                      const RuntimeValue &map,
                                      ArrayRef<RuntimeValue> seeds);
  /// Gives what the linear map does.
  absl::StatusOr<RuntimeValues> runDerivative(const Derivative &derivative,
                                              ArrayRef<RuntimeValue> arguments,
                                              ArrayRef<RuntimeValue> seeds,
                                              RunMode mode = {});

  absl::StatusOr<Chart> chartOfArguments(ArrayRef<RuntimeValue> values) {
    return chart(values, parameterTypes, parameters);
  }
  absl::StatusOr<Chart> chartOfResults(ArrayRef<RuntimeValue> values) {
    return chart(values, resultTypes, results);
  }
  /// For other uses of the interpreter.
  Interpreter &startAfresh(RunMode mode = {});

  Interpreter &interpreter;
  const Provided<Witness> witness;
  SmallVector<Derivative, 2> derivatives;
  SmallVector<const TypeInfo *, 4> parameterTypes, resultTypes;
  /// Those that the witness selects.
  ArrayRef<uint32_t> parameters, results;
  /// Of all runs so far, and the most for one run of the original.
  uint64_t steps = 0, stepsPerRun = 0;

private:
  absl::StatusOr<Chart> chart(ArrayRef<RuntimeValue> values,
                              ArrayRef<const TypeInfo *> types,
                              ArrayRef<uint32_t> selected);
  template <typename Run>
  auto count(Run run);

  Callable original;
  RunMode mode;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_TRIAL_H
