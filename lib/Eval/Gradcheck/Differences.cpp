// Difference quotients over a ladder of step sizes.

#include "Differences.h"
#include "llvm/ADT/SmallSet.h"

#include <cfloat>
#include <cmath>

using namespace witness;

std::optional<Differences::Quotient>
Differences::quotientAt(size_t step, const Direction &weights) {
  // From 0.3 to about 1e-9 of the scale, in a ratio that no staircase shares.
  double distance = scale * 0.3 * std::pow(0.137, step);
  if (!samples[step])
    samples[step] = {function(-distance), function(distance)};
  const auto &[before, after] = *samples[step];
  size_t count = centre.results.size();
  if (!before || !after || before->results.size() != count ||
      after->results.size() != count)
    return std::nullopt;

  Quotient quotient{.isOnePath = before->path == centre.path &&
                                 after->path == centre.path};
  for (auto [leaf, weight] : weights) {
    double low = before->results[leaf], middle = centre.results[leaf],
           high = after->results[leaf];
    quotient.central += weight * (high - low) / (2 * distance);
    quotient.bend += weight * ((high - middle) - (middle - low)) / distance;
    quotient.noise += 4 * DBL_EPSILON * std::abs(weight * middle) / distance;
  }
  return std::isfinite(quotient.central) ? std::optional(quotient)
                                         : std::nullopt;
}

Differences::Verdict Differences::judge(const Direction &weights,
                                        double claimed) {
  Verdict verdict;
  for (auto [leaf, weight] : weights)
    verdict.reference += std::abs(weight * centre.results[leaf]) / scale;
  auto conclude = [&](Verdict::Kind kind, const Quotient &quotient) {
    verdict.kind = kind;
    verdict.slope =
        std::abs(quotient.central) > quotient.noise ? quotient.central : 0;
    return verdict;
  };
  auto isClose = [&](const Quotient &quotient) {
    constexpr double tolerance = 1e-6;
    return std::abs(quotient.central - claimed) <=
           tolerance * std::abs(quotient.central) + quotient.noise;
  };
  // About the cube root of the machine epsilon, which settles most points.
  constexpr size_t usualStep = 5;
  if (std::optional<Quotient> usual = quotientAt(usualStep, weights);
      usual && isClose(*usual))
    return conclude(Verdict::Agrees, *usual);

  std::array<std::optional<Quotient>, numSteps> ladder;
  for (size_t step = 0; step < numSteps; ++step)
    ladder[step] = quotientAt(step, weights);

  // The three steps in a row that agree best.
  std::array<Quotient, 3> best;
  double doubt = INFINITY;
  for (size_t first = 0; first + 3 <= numSteps; ++first) {
    std::array<Quotient, 3> run;
    for (size_t n = 0; n < 3; ++n)
      run[n] = ladder[first + n].value_or(Quotient());
    double spread = std::abs(run[0].central - run[1].central) +
                    std::abs(run[1].central - run[2].central) + run[2].noise;
    if (llvm::all_of(run, std::mem_fn(&Quotient::isOnePath)) && spread < doubt)
      best = run, doubt = spread;
  }
  double gap =
      std::isfinite(claimed) ? std::abs(best[1].central - claimed) : DBL_MAX;
  // Large steps see the slope of an iteration that small ones see as stairs.
  // They also jump over a narrow branch, but that makes only a few paths.
  llvm::SmallSet<uint64_t, 2 * numSteps> paths;
  for (const auto &ends : samples)
    for (const std::optional<Sample> &end :
         ends.value_or(std::array<std::optional<Sample>, 2>()))
      paths.insert(end ? end->path : centre.path);
  constexpr size_t fewPaths = 5;
  for (const std::optional<Quotient> &quotient : ladder)
    if (quotient && (quotient->isOnePath || paths.size() > fewPaths) &&
        quotient->noise < gap / 10 &&
        std::abs(quotient->central - claimed) < gap / 10)
      return conclude(isClose(*quotient) ? Verdict::Agrees : Verdict::Unclear,
                      *quotient);
  if (std::isinf(doubt))
    return verdict;
  if (isClose(best[1]))
    return conclude(Verdict::Agrees, best[1]);

  // At a kink the bend stays as the step shrinks.
  bool isSmooth = std::abs(best[2].bend) <=
                  std::abs(best[0].bend) / 10 + 4 * best[2].noise + doubt;
  // Where a function saturates, its values lose the slope before its
  // derivative.
  constexpr double negligible = 1e-9;
  bool isSaturated = best[1].central == 0 && gap < negligible;
  bool isSure = gap > 20 * doubt &&
                (std::isfinite(claimed) ||
                 doubt <= std::abs(best[1].central) / 100 + best[2].noise);
  return conclude(isSmooth && isSure && !isSaturated ? Verdict::Differs
                                                     : Verdict::Unclear,
                  best[1]);
}
