// How the interpreter runs, and what it tells of a run.

#ifndef WITNESS_EVAL_RUNOPTIONS_H
#define WITNESS_EVAL_RUNOPTIONS_H

#include "witness/Eval/Limits.h"
#include "witness/Eval/Scalar.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace witness {

/// The message with which a JVP traps that the compiler has made as a stub.
inline constexpr char forwardModeDisabled[] = "forward mode is disabled";

/// A run that needs a function with no body fails with this payload, which is
/// the function's symbol.
inline constexpr char missingBodyPayload[] = "witness/missing-body";

/// What a caller can learn of the way that a run took.
struct Trace {
  /// All that was seen at one comparison in the code.
  struct Comparison {
    /// The left operand less the right, where that was closest to zero.
    double margin = 0;
    bool isFloat = false;
    bool wasTrue = false, wasFalse = false;
  };

  /// A hash of the outcomes of all comparisons.
  uint64_t path = 0;
  /// Whether a number overflowed, or was divided by zero.
  bool sawInfinity = false;
  /// Whether a float of less than double precision was computed with, and
  /// whether a C function rounded to one although the precision is wide.
  bool sawNarrowFloat = false, roundedNarrowly = false;
  /// What happened to floats with a slope: one was compared, became an integer
  /// or bits, went where it cannot be followed, or was declared to have none.
  bool comparedSlope = false, roundedSlope = false, lostSlope = false,
       frozeSlope = false;
  /// Turns on the two below.
  bool isDetailed = false;
  llvm::MapVector<uint64_t, Comparison> comparisons;
  /// The indices of the names of the functions that ran.
  llvm::DenseSet<uint32_t> functions;
};

/// What a run computes beside each float, from the `slope`s of its arguments.
enum class Carry : uint8_t {
  Nothing,
  /// Its derivative, by the chain rule.
  Slopes,
  /// The same with the absolute value of each term, so that none cancel.
  Magnitudes,
  /// The same, and each rounding adds to it: a bound on the float's error.
  Errors,
};

struct RunOptions {
  Precision precision = Precision::Native;
  /// Needs wide precision.
  Carry carry = Carry::Nothing;
  /// For each call from outside.
  uint64_t maxSteps = limits::runSteps;
  /// From one reset to the next.
  uint64_t maxMemory = limits::runMemory;
  /// Is added to.
  Trace *trace = nullptr;
};

} // namespace witness

#endif // WITNESS_EVAL_RUNOPTIONS_H
