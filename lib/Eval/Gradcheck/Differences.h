// Tells a function's slope from its values, and how sure that is.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H
#define WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H

#include "witness/Support/LLVM.h"

#include <cmath>
#include <optional>

namespace witness {

/// One result at one point, and the way that the code took to it.
struct Sample {
  double value = 0;
  /// What its rounding is relative to.
  double size = 0;
  uint64_t path = 0;
};

struct Estimate {
  explicit operator bool() const { return std::isfinite(errorBound); }

  double slope = 0;
  /// How far off it may be.
  double errorBound = INFINITY;
  /// How far the quotients of shorter steps are from it, beyond their rounding.
  /// It is large if the steps have jumped over whole waves.
  double drift = 0;
};

/// What difference quotients over a ladder of step sizes say of a slope.
struct Differences {
  /// `function` gives the sample at a distance from the point, if there is one.
  /// `scale` is the size of the number that varies, and `epsilon` the relative
  /// error of a value.
  static Differences of(function_ref<std::optional<Sample>(double)> function,
                        double scale, double epsilon);

  /// Whether two step sizes in a row that each take their own way give it.
  bool crossesWith(double slope, double tolerance) const;

  /// From steps within which the code takes one way, and the function is
  /// smooth.
  Estimate local;
  /// From steps that each take their own way. An iteration that stops at a
  /// tolerance is a staircase, whose slope only these see.
  Estimate coarse;
  bool hasManyPaths = false;
  /// The quotients of the steps that take their own way, the longest first.
  SmallVector<double, 12> crossings;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H
