// A point at which the original returns, and its true slopes there.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_POINT_H
#define WITNESS_LIB_EVAL_GRADCHECK_POINT_H

#include "Differences.h"
#include "Trial.h"

namespace witness {

struct Point {
  /// The weights on the results' leaves that read a tangent with these
  /// coordinates, as a pullback's seed does.
  Direction weightsOf(ArrayRef<double> seed) const;
  /// The same for a tangent with one coordinate.
  Direction weightOf(size_t output, double factor) const;
  /// The arguments, moved along an input coordinate.
  RuntimeValues movedAlong(size_t coordinate, double distance) const;
  /// The distance along it that changes the arguments by about their own size.
  double scaleOf(size_t coordinate) const;

  RuntimeValues arguments, results;
  /// Off in the eleventh digit. What is not wrong there too is a tie, or
  /// rounding.
  RuntimeValues perturbed;
  Chart inputs, outputs;
  /// Whether a float of less than double precision takes part.
  bool isNarrow = false;
  /// Whether the derivative must be finite here in the type's own precision.
  bool isOrdinary = true;
};

/// What a run of the original carries to the leaves of its results.
struct Carried {
  double along(const Direction &weights) const;

  Numbers slopes;
  Trace trace;
};

/// The derivative of the original at `arguments`, which are near the point, in
/// the direction with these input coordinates.
absl::StatusOr<Carried> carry(Trial &trial, const Point &point,
                              RuntimeValues arguments,
                              ArrayRef<double> coordinates,
                              Carry what = Carry::Slopes);

/// Of a weighted sum of the results, along one input coordinate.
Differences takeDifferences(Trial &trial, const Point &point, size_t coordinate,
                            const Direction &weights, Precision precision);

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_POINT_H
