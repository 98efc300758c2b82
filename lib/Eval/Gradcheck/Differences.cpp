// Finds the step sizes at which difference quotients settle.

#include "Differences.h"
#include "llvm/ADT/SmallSet.h"

using namespace witness;

namespace {
struct Quotient {
  double central = 0;
  /// The forward quotient less the backward one.
  double secondDifference = 0;
  /// What rounding the results may have added.
  double noise = 0;
  bool isOnePath = false;
};
} // namespace

bool Differences::crossesWith(double slope, double tolerance) const {
  return std::ranges::adjacent_find(crossings, [&](double wide, double narrow) {
           return std::abs(wide - slope) < tolerance &&
                  std::abs(narrow - slope) < tolerance;
         }) != crossings.end();
}

Differences
Differences::of(function_ref<std::optional<Sample>(double)> function,
                double scale, double epsilon) {
  // From 0.3 to about 1e-9 of the scale, in a ratio that no staircase shares.
  constexpr size_t numSteps = 11, fewPaths = 5;
  constexpr double firstStep = 0.3, ratio = 0.137;
  std::optional<Sample> centre = function(0);
  if (!centre)
    return {};
  std::array<std::optional<Quotient>, numSteps> ladder;
  llvm::SmallSet<uint64_t, 2 * numSteps> paths;
  for (auto [step, quotient] : llvm::enumerate(ladder)) {
    double distance = scale * firstStep * std::pow(ratio, step);
    // A shorter step would be lost in the rounding of the number that varies.
    if (distance < 64 * epsilon * scale)
      break;
    std::optional<Sample> before = function(-distance),
                          after = function(distance);
    if (!before || !after || !std::isfinite(after->value - before->value))
      continue;
    paths.insert(before->path);
    paths.insert(after->path);
    double central = (after->value - before->value) / (2 * distance);
    quotient = {
        central,
        ((after->value - centre->value) - (centre->value - before->value)) /
            distance,
        4 * epsilon * (centre->size + std::abs(central) * scale) / distance,
        before->path == centre->path && after->path == centre->path};
  }

  Differences found;
  // A long step also jumps over a narrow branch, but that makes only a few
  // paths.
  found.hasManyPaths = paths.size() > fewPaths;
  for (const std::optional<Quotient> &quotient : ladder)
    if (quotient && !quotient->isOnePath)
      found.crossings.push_back(quotient->central);
  for (size_t first = 0; first + 3 <= numSteps; ++first) {
    if (!ladder[first] || !ladder[first + 1] || !ladder[first + 2])
      continue;
    const Quotient &wide = *ladder[first], &middle = *ladder[first + 1],
                   &narrow = *ladder[first + 2];
    // The error of a quotient shrinks with the square of its step.
    Estimate estimate{
        middle.central,
        2 * ratio * ratio * std::abs(wide.central - middle.central) +
            std::abs(middle.central - narrow.central) + narrow.noise};
    // At a kink the second difference stays as the step shrinks.
    bool isSmooth =
        std::abs(narrow.secondDifference) <=
        std::abs(wide.secondDifference) / 10 + 4 * estimate.errorBound;
    if (wide.isOnePath && middle.isOnePath && narrow.isOnePath) {
      for (const std::optional<Quotient> &shorter :
           ArrayRef(ladder).drop_front(first + 2))
        if (shorter)
          estimate.drift = std::max(
              estimate.drift,
              std::abs(shorter->central - estimate.slope) - shorter->noise);
      if (isSmooth && estimate.errorBound < found.local.errorBound)
        found.local = estimate;
    } else if (found.hasManyPaths && !narrow.isOnePath &&
               estimate.errorBound < found.coarse.errorBound &&
               estimate.errorBound < std::abs(estimate.slope) / 20) {
      found.coarse = estimate;
    }
  }
  return found;
}
