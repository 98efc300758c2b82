// Compares the derivatives of witnesses with finite differences.

#ifndef WITNESS_EVAL_GRADIENTCHECK_H
#define WITNESS_EVAL_GRADIENTCHECK_H

#include "witness/Eval/Interpreter.h"

#include <string>

namespace witness {

/// A point at which a derivative is wrong. Values are as `parseValues` reads.
struct GradientFault {
  enum class Kind : uint8_t {
    Slope, ///< The linear map differs from finite differences.
    Value, ///< The derivative's value differs from the original's.
    Trap,  ///< The derivative traps or throws, and the original does not.
  };

  Kind kind = Kind::Slope;
  DerivativeKind derivative = DerivativeKind::VJP;
  /// One for each parameter, and empty for a metatype.
  std::vector<std::string> arguments;
  /// What the pullback or the differential was given.
  std::vector<std::string> seeds;
  /// For a slope: the parameter, and the way to the number in it, such as
  /// `.weights[2]`.
  uint32_t parameter = 0;
  std::string parameterPath;
  /// Likewise the semantic result, for a value or a differential.
  uint32_t result = 0;
  std::string resultPath;
  /// What the derivative gives, and what it should. For a trap, the first is
  /// the message.
  std::string computed, expected;
};

struct WitnessCheck {
  enum class Status : uint8_t { Passed, Failed, Skipped };

  Provided<Witness> witness;
  Status status = Status::Skipped;
  /// The types that it was run with.
  SmallVector<TypeId> genericArguments;
  /// The derivatives that were compared, and at how many points.
  SmallVector<DerivativeKind, 2> derivatives;
  unsigned numPoints = 0;

  /// Why it was skipped, and at which instruction if at one.
  std::string reason;
  Location location;

  std::optional<GradientFault> fault;
  /// Whether the compiler made the failing derivative from those that it calls.
  bool isGenerated = false;
  /// The position in the report of a failed witness that this one uses.
  std::optional<size_t> cause;
};

/// `passed`, `failed` or `skipped`.
StringRef spell(WitnessCheck::Status status);

struct GradientCheckOptions {
  uint64_t seed = 0;
  /// Is called before each witness, with the numbers begun and in all, by one
  /// thread at a time.
  std::function<void(const Witness &, size_t, size_t)> progress;
  Host host;
  /// The most to use, or 0 for as many as there are cores. The report is the
  /// same for any number.
  unsigned threads = 1;
};

/// Checks the witnesses that `modules` define, which are among the program's.
/// Failures come first, each before those that it causes, and the rest keep
/// their order. A witness from another module is there only as a cause.
std::vector<WitnessCheck>
checkGradients(Program &program, ArrayRef<const Module *> modules,
               const GradientCheckOptions &options = {});

} // namespace witness

#endif // WITNESS_EVAL_GRADIENTCHECK_H
