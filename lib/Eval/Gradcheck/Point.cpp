// Finds slopes by the chain rule, and by differences.

#include "Point.h"

#include <cfloat>

using namespace witness;

Direction Point::weightOf(size_t output, double factor) const {
  Direction weights = outputs.directions[output];
  double norm = 0;
  for (auto [leaf, slope] : weights)
    norm += slope * slope;
  for (auto &[leaf, weight] : weights)
    weight *= factor / norm;
  return weights;
}

Direction Point::weightsOf(ArrayRef<double> seed) const {
  Direction weights;
  for (auto [output, factor] : llvm::enumerate(seed))
    if (factor != 0)
      weights.append(weightOf(output, factor));
  return weights;
}

RuntimeValues Point::movedAlong(size_t coordinate, double distance) const {
  RuntimeValues moved = arguments;
  SmallVector<Scalar *, 8> leaves = leavesOf(moved);
  for (auto [leaf, slope] : inputs.directions[coordinate])
    if (Scalar &number = *leaves[leaf]; number.type.isFloat)
      number = Scalar::real(number.type, number.asReal() + slope * distance,
                            Precision::Wide);
  return moved;
}

double Point::scaleOf(size_t coordinate) const {
  Numbers numbers = numbersOf(arguments);
  double size = 0, speed = 0;
  for (auto [leaf, slope] : inputs.directions[coordinate]) {
    size = std::max(size, std::abs(numbers[leaf]));
    speed = std::max(speed, std::abs(slope));
  }
  // Even beside a huge number, some step must be short enough to see stairs.
  size = std::min(size, std::max(1e4, size * 1e-5));
  return (size == 0 ? 1 : size) / speed;
}

double Carried::along(const Direction &weights) const {
  double sum = 0;
  for (auto [leaf, weight] : weights)
    sum += weight * slopes[leaf];
  return sum;
}

absl::StatusOr<Carried> witness::carry(Trial &trial, const Point &point,
                                       RuntimeValues arguments,
                                       ArrayRef<double> coordinates,
                                       Carry what) {
  SmallVector<Scalar *, 8> leaves = leavesOf(arguments);
  for (auto [factor, direction] :
       llvm::zip(coordinates, point.inputs.directions))
    for (auto [leaf, slope] : direction)
      if (factor != 0)
        leaves[leaf]->slope +=
            what == Carry::Slopes ? factor * slope : std::abs(factor * slope);
  Carried carried;
  absl::StatusOr<RuntimeValues> results =
      trial.runOriginal(arguments, {.carry = what, .trace = &carried.trace});
  if (!results.ok())
    return results.status();
  for (Scalar result : scalarsLike(point.results, *results))
    carried.slopes.push_back(result.slope);
  return carried;
}

Differences witness::takeDifferences(Trial &trial, const Point &point,
                                     size_t coordinate,
                                     const Direction &weights,
                                     Precision precision) {
  size_t count = numbersOf(point.results).size();
  bool isRounded = precision == Precision::Native;
  auto sample = [&](double distance) -> std::optional<Sample> {
    Trace trace;
    absl::StatusOr<RuntimeValues> results =
        trial.runOriginal(point.movedAlong(coordinate, distance),
                          {.precision = precision, .trace = &trace});
    Numbers numbers = results.ok() ? numbersOf(*results) : Numbers();
    if (numbers.size() != count)
      return std::nullopt;
    isRounded |= trace.roundedNarrowly;
    Sample sum{.path = trace.path};
    for (auto [leaf, weight] : weights) {
      sum.value += weight * numbers[leaf];
      sum.size += std::abs(weight * numbers[leaf]);
    }
    return sum;
  };
  // Only a run tells whether a C function rounds.
  sample(0);
  return Differences::of(sample, point.scaleOf(coordinate),
                         isRounded ? FLT_EPSILON : DBL_EPSILON);
}
