// Compares the slopes that a linear map claims with those of the original.
//
// The chain rule gives the original's slopes to rounding, and one run checks
// all of a gradient. Only where that disagrees are differences taken, as the
// arbiter.

#include "WitnessChecker.h"

#include <cfloat>

using namespace witness;

static constexpr double slopeTolerance = 1e-6;

static bool isClose(double claimed, double truth, double size) {
  return std::abs(claimed - truth) <= slopeTolerance * size;
}

Numbers WitnessChecker::unitAlong(size_t coordinate) const {
  Numbers unit(point->inputs.size());
  unit[coordinate] = 1;
  return unit;
}

void WitnessChecker::noteAgreement(size_t coordinate, double slope) {
  if (slope == 0)
    return;
  ++numAgreed;
  sizes[{FaultKind::Slope, point->inputs.channels[coordinate]}].push_back(
      std::abs(slope));
}

Scalar WitnessChecker::repeat(const Claim &claim,
                              ArrayRef<RuntimeValue> arguments, RunMode mode) {
  absl::StatusOr<RuntimeValues> tangents =
      trial.runDerivative(*claim.derivative, arguments, claim.seeds, mode);
  return tangents.ok() ? scalarsLike(targetOf(*claim.derivative).zeros,
                                     *tangents)[claim.output]
                       : Scalar::real(ScalarType::real(64), NAN);
}

void WitnessChecker::suspectSlope(const Claim &claim, double truth,
                                  bool isIterative) {
  Suspect &found = suspect(FaultKind::Slope, claim);
  found.channel.second = point->inputs.channels[claim.coordinate];
  if (std::isfinite(claim.slope)) {
    found.gap = std::abs(claim.slope - truth);
    found.size = std::max(std::abs(claim.slope), std::abs(truth));
  }
  found.isIterative = isIterative;
  sizes[found.channel].push_back(std::abs(truth));
  locate(found.fault, claim);
  found.fault.computed = spellNumber(claim.slope);
  found.fault.expected = spellNumber(truth);
}

/// Whether `Float` code gives another result in double precision, as it does if
/// it rounds by adding a large number.
bool WitnessChecker::dependsOnRounding(const Direction &weights) {
  absl::StatusOr<RuntimeValues> results =
      point->isNarrow ? trial.runOriginal(point->arguments, {Precision::Native})
                      : point->results;
  if (!results.ok())
    return true;
  Numbers native = numbersLike(point->results, *results),
          wide = numbersOf(point->results);
  constexpr double share = 1e-2;
  return llvm::any_of(weights, [&](auto weight) {
    return !(std::abs(native[weight.first] - wide[weight.first]) <=
             share * std::abs(native[weight.first]));
  });
}

void WitnessChecker::judge(const Claim &claim) {
  // Whether that is allowed is for `checkFinite`.
  if (!std::isfinite(claim.slope)) {
    ++numUnclear;
    return;
  }
  Numbers unit = unitAlong(claim.coordinate);
  absl::StatusOr<Carried> carried =
      carry(trial, *point, point->arguments, unit);
  if (!carried.ok())
    return;
  const Trace &trace = carried->trace;
  double exact = carried->along(claim.weights),
         gap = std::abs(claim.slope - exact);
  bool isExact = std::isfinite(exact) && !trace.lostSlope;
  if (isExact && exact != 0 && isClose(claim.slope, exact, std::abs(exact)))
    return noteAgreement(claim.coordinate, exact);

  // Each side has its rounding, and constants keep the precision of their type.
  constexpr double margin = 16;
  Scalar near = repeat(claim, point->nudged, {.carry = Carry::Errors});
  double rounding =
      margin * near.slope + (trace.roundedNarrowly
                                 ? margin * FLT_EPSILON * std::abs(claim.slope)
                                 : 0);
  if (isExact && gap != 0) {
    Direction sizesOfWeights = claim.weights;
    for (auto &[leaf, weight] : sizesOfWeights)
      weight = std::abs(weight);
    absl::StatusOr<Carried> magnitudes = carry(trial, *point, point->arguments,
                                               unit, Carry::Magnitudes),
                            nearby = carry(trial, *point, point->nudged, unit);
    if (!magnitudes.ok() || !nearby.ok())
      return;
    rounding += margin *
                (point->isNarrow ? FLT_EPSILON : margin * DBL_EPSILON) *
                magnitudes->along(sizesOfWeights);
    if (!(gap > rounding))
      return noteAgreement(claim.coordinate,
                           rounding < std::abs(exact) / 1000 ? exact : 0);
    if (!(std::abs((near.asReal() - nearby->along(claim.weights)) -
                   (claim.slope - exact)) < gap / 20)) {
      ++numUnclear;
      return;
    }
  }

  bool isNative = dependsOnRounding(claim.weights);
  Differences differences =
      takeDifferences(trial, *point, claim.coordinate, claim.weights,
                      isNative ? Precision::Native : Precision::Wide);
  auto fits = [&](const Estimate &estimate, double slope) {
    return estimate &&
           std::abs(estimate.slope - slope) <=
               4 * estimate.doubt + rounding + slopeTolerance * std::abs(slope);
  };
  // The chain rule sees nothing of a staircase's slope, nor of what goes
  // through bits.
  bool isStaircase = differences.coarse && !fits(differences.coarse, exact) &&
                     std::abs(differences.coarse.slope - exact) >
                         std::abs(differences.coarse.slope) / 2;
  const Estimate &measured = isStaircase || !differences.local
                                 ? differences.coarse
                                 : differences.local;
  isExact &= !isNative && !isStaircase && !trace.roundedSlope &&
             !(differences.hasManyPaths && exact == 0);
  for (const Estimate &estimate : {measured, differences.coarse})
    if (fits(estimate, claim.slope) &&
        (isExact ? estimate.doubt < gap / 10
                 : estimate.doubt < std::abs(claim.slope) / 100))
      return noteAgreement(claim.coordinate, claim.slope);
  if (gap == 0 &&
      (trace.frozeSlope || isStaircase || !measured || fits(measured, 0)))
    return;

  if (isExact && gap != 0)
    return suspectSlope(claim, exact, differences.hasManyPaths);
  double distance = std::abs(measured.slope - claim.slope);
  if (measured && !isNative && distance > 20 * measured.doubt + rounding &&
      !isClose(claim.slope, measured.slope, std::abs(measured.slope)) &&
      std::abs(near.asReal() - claim.slope) < distance / 20)
    return suspectSlope(claim, trace.frozeSlope ? exact : measured.slope,
                        differences.hasManyPaths);
  numUnclear += claim.slope != 0;
}

/// Weighs each coordinate so that all add about as much, however small a slope.
bool WitnessChecker::agreesOn(ArrayRef<size_t> coordinates, const Claim &whole,
                              ArrayRef<double> gradient) {
  Numbers direction(gradient.size());
  double claimed = 0;
  for (size_t coordinate : coordinates) {
    double slope = gradient[coordinate];
    direction[coordinate] =
        sampler.drawSeed() / (slope == 0 ? 1 : std::abs(slope));
    claimed += direction[coordinate] * slope;
  }
  absl::StatusOr<Carried> carried =
      carry(trial, *point, point->arguments, direction);
  if (!carried.ok())
    return true;
  bool isZero = gradient[coordinates[0]] == 0;
  if (carried->trace.lostSlope ||
      !isClose(claimed, carried->along(whole.weights), !isZero))
    return false;
  for (size_t coordinate : coordinates)
    noteAgreement(coordinate, gradient[coordinate]);
  // A slope that is zero on both sides may have got lost on both.
  constexpr unsigned numAudits = 6;
  if (isZero && (carried->trace.roundedSlope || !numAgreed) &&
      check.numPoints < numAudits) {
    size_t chosen = coordinates[sampler.below(coordinates.size())];
    judge({whole.derivative, whole.seeds, chosen, chosen, whole.weights, 0});
  }
  return true;
}

void WitnessChecker::checkGradient(const Claim &whole,
                                   ArrayRef<double> gradient) {
  std::array<SmallVector<size_t>, 2> groups;
  for (auto [coordinate, slope] : llvm::enumerate(gradient))
    if (!point->inputs.directions[coordinate].empty() &&
        !whole.weights.empty()) {
      numUnclear += !std::isfinite(slope);
      if (std::isnormal(slope) || slope == 0)
        groups[slope == 0].push_back(coordinate);
    }
  for (SmallVector<size_t> &group : groups) {
    // Halving finds a coordinate that differs. Another point finds another.
    for (size_t last = group.size(); last > 1; --last)
      std::swap(group[last - 1], group[sampler.below(last)]);
    SmallVector<ArrayRef<size_t>> parts{group};
    for (unsigned left = 2;
         left && !group.empty() && !parts.empty() && hasBudget();) {
      ArrayRef<size_t> part = parts.pop_back_val();
      if (agreesOn(part, whole, gradient))
        continue;
      if (part.size() > 1) {
        parts.append({part.take_front(part.size() / 2),
                      part.drop_front(part.size() / 2)});
        continue;
      }
      judge({whole.derivative, whole.seeds, part[0], part[0], whole.weights,
             gradient[part[0]]});
      --left;
    }
  }
}

void WitnessChecker::checkDifferential(const Derivative &derivative,
                                       ArrayRef<size_t> coordinates) {
  // First all coordinates at once, which finds most faults, and then a few
  // alone, so that none is drowned.
  constexpr unsigned numAlone = 3, maxJudged = 2;
  unsigned numJudged = 0;
  auto agrees = [&](ArrayRef<size_t> part) {
    Numbers seed(point->inputs.size());
    for (size_t coordinate : part)
      seed[coordinate] = sampler.drawSeed();
    RuntimeValues seeds = point->inputs.tangents(seed);
    absl::StatusOr<RuntimeValues> tangents =
        trial.runDerivative(derivative, point->arguments, seeds);
    absl::StatusOr<Carried> carried =
        carry(trial, *point, point->arguments, seed);
    if (!tangents.ok() || !carried.ok())
      return true;
    Numbers claimed = numbersLike(point->outputs.zeros, *tangents);
    size_t first = claimed.empty() ? 0 : sampler.below(claimed.size());
    for (size_t n = 0; n < claimed.size(); ++n) {
      size_t output = (first + n) % claimed.size();
      Direction weights = point->weightOf(output, 1);
      double truth = carried->along(weights);
      if (weights.empty() ||
          (!carried->trace.lostSlope &&
           isClose(claimed[output], truth, std::abs(truth)))) {
        noteAgreement(part[0], weights.empty() ? 0 : truth);
        continue;
      }
      if (part.size() == 1 && numJudged++ < maxJudged)
        judge({&derivative, seeds, part[0], output,
               point->weightOf(output, seed[part[0]]), claimed[output]});
      return false;
    }
    return true;
  };
  for (ArrayRef<size_t> part = coordinates;
       !part.empty() && hasBudget() && !agrees(part) && part.size() > 1;) {
    ArrayRef<size_t> low = part.take_front(part.size() / 2),
                     high = part.drop_front(low.size());
    if (sampler.below(2))
      std::swap(low, high);
    part = agrees(low) ? high : low;
  }
  for (unsigned n = 0; n < numAlone && coordinates.size() > 1 && hasBudget();
       ++n)
    agrees(coordinates[sampler.below(coordinates.size())]);
}

/// Where a comparison tips, the function has a slope only if both sides agree.
void WitnessChecker::checkKink(const RuntimeValues &arguments, size_t leaf) {
  absl::StatusOr<std::shared_ptr<Point>> made = makePoint(arguments);
  if (!made.ok())
    return;
  point = *made;
  const auto along =
      llvm::find_if(point->inputs.directions, [&](const Direction &direction) {
        return direction.size() == 1 && direction[0].first == leaf;
      });
  if (along == point->inputs.directions.end())
    return;
  size_t coordinate = along - point->inputs.directions.begin();
  double step = 1e-5 * point->scaleOf(coordinate);
  Numbers unit = unitAlong(coordinate);
  for (const Derivative &derivative : trial.derivatives) {
    bool isVJP = derivative.kind == DerivativeKind::VJP;
    Numbers seed = drawSeed(point->outputs, !isVJP);
    size_t output = isVJP ? coordinate : llvm::find_if(seed, [](double x) {
                                           return x != 0;
                                         }) - seed.begin();
    if (!isVJP && output == seed.size())
      continue;
    Claim claim{&derivative,
                isVJP ? point->outputs.tangents(seed)
                      : point->inputs.tangents(unit),
                coordinate, output,
                isVJP ? point->weightsOf(seed) : point->weightOf(output, 1)};
    // The slopes on both sides, and those of the chords to there.
    Numbers slopes, centre = numbersOf(point->results);
    for (double distance : {-step, step}) {
      RuntimeValues moved = point->movedAlong(coordinate, distance);
      absl::StatusOr<Carried> carried = carry(trial, *point, moved, unit);
      absl::StatusOr<RuntimeValues> results = trial.runOriginal(moved);
      if (!carried.ok() || !results.ok() || carried->trace.lostSlope)
        return;
      Carried chord{numbersLike(point->results, *results)};
      for (auto [value, start] : llvm::zip(chord.slopes, centre))
        value = (value - start) / distance;
      slopes.append(
          {carried->along(claim.weights), chord.along(claim.weights)});
    }
    absl::StatusOr<RuntimeValues> tangents =
        trial.runDerivative(derivative, arguments, claim.seeds);
    if (!tangents.ok() ||
        !llvm::all_of(slopes, [](double x) { return std::isfinite(x); }))
      return;
    claim.slope = numbersLike(targetOf(derivative).zeros, *tangents)[output];
    auto [least, most] = std::ranges::minmax(slopes);
    double truth = (slopes[0] + slopes[2]) / 2;
    constexpr double clear = 100, share = 1e-3;
    if (std::isfinite(claim.slope)
            ? std::abs(claim.slope - truth) >
                  clear * (most - least) + share * std::abs(truth)
            : most - least < share * std::abs(truth))
      suspectSlope(claim, truth, /*isIterative=*/false);
  }
}
