// Checks that the derivatives of witnesses keep their contract.

#ifndef WITNESS_EVAL_GRADIENTCHECK_H
#define WITNESS_EVAL_GRADIENTCHECK_H

#include "witness/Eval/Interpreter.h"

#include <string>

namespace witness {

/// A point at which a derivative is wrong. Values are as `parseValues` reads.
struct GradientFault {
  enum class Kind : uint8_t {
    /// The linear map differs from the original's slope.
    Slope,
    /// The derivative's value differs from the original's.
    Value,
    /// The derivative traps or throws, and the original does not.
    Trap,
    /// Given a `.zero`, the linear map traps, or gives what it does not for
    /// zeros.
    Zero,
    /// Given `factor` times a seed, it does not give `factor` times as much.
    Linearity,
    /// Its second call gives another answer.
    SecondCall,
    /// It gives another answer after the derivative was called at another
    /// point.
    Interference,
    /// It gives a tangent with other counts of elements than its value has.
    Shape,
    /// In the type's own precision it is not finite, although the slope is.
    NotFinite,
  };

  /// The slopes where the failing number of the arguments is `x`. Either is NaN
  /// where there is none.
  struct Slopes {
    double x, computed, expected;
  };

  Kind kind = Kind::Slope;
  DerivativeKind derivative = DerivativeKind::VJP;
  /// One for each parameter, and empty for a metatype.
  std::vector<std::string> arguments;
  /// What the pullback or the differential was given.
  std::vector<std::string> seeds;
  /// For a pullback, and for a differential's slope: the parameter, and the way
  /// to the number in it, such as `.weights[2]`. A trap has none.
  std::optional<uint32_t> parameter;
  std::string parameterPath;
  /// Likewise the semantic result, for a value or a differential.
  std::optional<uint32_t> result;
  std::string resultPath;
  /// What the derivative gives, and what it should. For a shape these are
  /// counts of elements.
  std::string computed, expected;
  /// Instead of those, the message of a trap.
  std::string trap;
  double factor = 1;

  /// If the options ask for it: in the order of `x`, around the fault, which is
  /// at `faultX`. It is along the first number if the fault has no parameter.
  std::vector<Slopes> curve;
  double faultX = 0;
};

struct WitnessCheck {
  enum class Status : uint8_t { Passed, Failed, Skipped };
  enum class Obstacle : uint8_t {
    /// A run was refused, as for a function with no body.
    CannotRun,
    /// A run takes too many steps, or too much memory.
    Limit,
    /// No types were found for its generic parameters.
    NoTypes,
    /// No argument or tangent of some type can be made.
    CannotDraw,
    /// The original gave a finite result at no point.
    NoPoint,
    /// The original's slope was zero at every point.
    Flat,
    /// The original's slope could be told at no point.
    NoSlope,
    /// It has none but a stub that traps.
    NoDerivative,
    /// One of the caller's own points could not be read or checked.
    GivenPoint,
  };

  Provided<Witness> witness;
  Status status = Status::Skipped;
  /// The types that it was run with.
  SmallVector<TypeId> genericArguments;
  /// The derivatives that were compared, and at how many points.
  SmallVector<DerivativeKind, 2> derivatives;
  unsigned numPoints = 0;

  /// Why it was skipped, and at which instruction if at one.
  Obstacle obstacle = Obstacle::CannotRun;
  std::string reason;
  Location location;
  /// The symbol of the function whose body it lacked, if that is why.
  std::string missingFunction;

  std::optional<GradientFault> fault;
  /// Whether the compiler made the failing derivative from those that it calls.
  bool isGenerated = false;
  /// Whether it ran a hand-written derivative that was skipped.
  bool usesUnchecked = false;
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
  /// Which witnesses to check. Others are still checked as causes.
  std::function<bool(const Provided<Witness> &)> filter;
  /// Points to check besides those that are drawn, each as `parseValues` reads
  /// it. It is called for each witness before any is checked.
  std::function<std::vector<std::string>(const Provided<Witness> &)> points;
  bool wantsCurves = false;
};

/// The witnesses that the modules define, without the copies that the optimizer
/// takes from other modules.
std::vector<Provided<Witness>> ownWitnesses(ArrayRef<const Module *> modules);

/// Checks the own witnesses of `modules`, which are among the program's.
/// Failures come first, each before those that it causes, and the rest keep
/// their order. A witness from another module is there only as a cause.
std::vector<WitnessCheck>
checkGradients(Program &program, ArrayRef<const Module *> modules,
               const GradientCheckOptions &options = {});

} // namespace witness

#endif // WITNESS_EVAL_GRADIENTCHECK_H
