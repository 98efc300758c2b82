// Compares the slopes that a linear map claims with those of the original.
//
// The chain rule gives the original's slopes to rounding, and one run checks
// all of a gradient. Only where that disagrees are differences taken, as the
// arbiter.

#include "WitnessChecker.h"
#include "witness/Support/Status.h"
#include "llvm/Support/SaveAndRestore.h"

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
  agreedChannels.insert(point->inputs.channels[coordinate]);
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
                                  Evidence evidence, bool isIterative) {
  Suspect &found = suspect(FaultKind::Slope, claim);
  found.channel.second = point->inputs.channels[claim.coordinate];
  if (std::isfinite(claim.slope)) {
    found.gap = std::abs(claim.slope - truth);
    found.size = std::max(std::abs(claim.slope), std::abs(truth));
  }
  found.isIterative = isIterative;
  found.evidence = evidence;
  constexpr double unseen = 1e-7;
  found.isAtShortcut =
      truth == 0 &&
      found.gap * point->scaleOf(claim.coordinate) <
          unseen *
              std::abs(Carried{numbersOf(point->results)}.along(claim.weights));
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

/// Gives nothing if it has settled the claim, or if nothing can.
std::optional<WitnessChecker::ChainRule>
WitnessChecker::applyChainRule(const Claim &claim) {
  Numbers unit = unitAlong(claim.coordinate);
  absl::StatusOr<Carried> carried =
      carry(trial, *point, point->arguments, unit);
  if (!carried.ok())
    return std::nullopt;
  double exact = carried->along(claim.weights),
         gap = std::abs(claim.slope - exact);
  bool isExact = std::isfinite(exact) && !carried->trace.lostSlope;
  if (isExact && exact != 0 && isClose(claim.slope, exact, std::abs(exact))) {
    noteAgreement(claim.coordinate, exact);
    return std::nullopt;
  }

  // Each side has its rounding, and constants keep the precision of their type.
  constexpr double margin = 16;
  Scalar near = repeat(claim, point->perturbed, {.carry = Carry::Errors});
  ChainRule rule{exact, isExact, carried->trace, margin * near.slope,
                 near.asReal()};
  if (rule.trace.roundedNarrowly)
    rule.rounding += margin * FLT_EPSILON * std::abs(claim.slope);
  if (!isExact || gap == 0)
    return rule;

  Direction sizesOfWeights = claim.weights;
  for (auto &[leaf, weight] : sizesOfWeights)
    weight = std::abs(weight);
  absl::StatusOr<Carried> magnitudes = carry(trial, *point, point->arguments,
                                             unit, Carry::Magnitudes),
                          nearby = carry(trial, *point, point->perturbed, unit);
  if (!magnitudes.ok() || !nearby.ok())
    return std::nullopt;
  rule.rounding += margin *
                   (point->isNarrow ? FLT_EPSILON : margin * DBL_EPSILON) *
                   magnitudes->along(sizesOfWeights);
  bool isRounding = !(gap > rule.rounding);
  if (!isRounding &&
      std::abs((rule.perturbedClaim - nearby->along(claim.weights)) -
               (claim.slope - exact)) < gap / 20)
    return rule;
  if (isRounding)
    noteAgreement(claim.coordinate,
                  rule.rounding < std::abs(exact) / 1000 ? exact : 0);
  else
    ++numUnclear;
  if (gap > std::abs(exact) / 100)
    excusedGaps[point->inputs.channels[claim.coordinate]].push_back(gap);
  return std::nullopt;
}

static bool fits(const Estimate &estimate, double slope, double rounding) {
  return estimate && std::abs(estimate.slope - slope) <=
                         4 * estimate.errorBound + rounding +
                             slopeTolerance * std::abs(slope);
}

/// Whether the estimate is the slope, to a hundredth.
static bool confirms(const Estimate &estimate, double slope, double rounding) {
  return fits(estimate, slope, rounding) &&
         estimate.errorBound < std::abs(slope) / 100;
}

void WitnessChecker::acquit(const Claim &claim, const ChainRule &rule,
                            Evidence evidence) {
  noteAgreement(claim.coordinate, claim.slope);
  if (std::abs(claim.slope - rule.slope) > std::abs(claim.slope) / 4)
    ++numOverruled[{point->inputs.channels[claim.coordinate], evidence}];
}

/// Where differences keep overruling the chain rule, as they do for a
/// bisection, it cannot convict at the few points where they say nothing.
WitnessChecker::Evidence
WitnessChecker::evidenceNeededFor(uint64_t channel) const {
  constexpr unsigned enough = 3;
  for (Evidence evidence :
       {Evidence::Native, Evidence::Coarse, Evidence::Local})
    if (auto found = numOverruled.find({channel, evidence});
        found != numOverruled.end() && found->second >= enough)
      return evidence;
  return Evidence::ChainRule;
}

/// Differences of `Float`s are too coarse to show a claim wrong.
void WitnessChecker::arbitrateNatively(Claim claim, const ChainRule &rule) {
  claim.slope = repeat(claim, point->arguments, {Precision::Native}).asReal();
  Differences differences = takeDifferences(trial, *point, claim.coordinate,
                                            claim.weights, Precision::Native);
  if (confirms(differences.local, claim.slope, 0) ||
      confirms(differences.coarse, claim.slope, 0))
    acquit(claim, rule, Evidence::Native);
  else
    numUnclear += claim.slope != 0;
}

void WitnessChecker::arbitrate(const Claim &claim, const ChainRule &rule) {
  Differences differences = takeDifferences(trial, *point, claim.coordinate,
                                            claim.weights, Precision::Wide);
  double exact = rule.slope, gap = std::abs(claim.slope - exact);
  // The chain rule sees nothing of a staircase's slope, nor of what goes
  // through bits.
  const Estimate &coarse = differences.coarse;
  Evidence needed = evidenceNeededFor(point->inputs.channels[claim.coordinate]);
  bool isStaircase =
      needed == Evidence::Coarse ||
      (coarse && !fits(coarse, exact, rule.rounding) &&
       std::abs(coarse.slope - exact) > std::abs(coarse.slope) / 2) ||
      (differences.hasManyPaths && gap > std::abs(claim.slope) / 4 &&
       differences.crossesWith(claim.slope, gap / 10));
  const Estimate &measured =
      isStaircase || !differences.local ? coarse : differences.local;
  Evidence evidence = &measured == &coarse ? Evidence::Coarse : Evidence::Local;
  bool isExact = rule.isExact && needed == Evidence::ChainRule &&
                 !isStaircase && !rule.trace.roundedSlope &&
                 !(differences.hasManyPaths && exact == 0);
  auto acquits = [&](const Estimate &estimate) {
    return isExact ? fits(estimate, claim.slope, rule.rounding) &&
                         estimate.errorBound < gap / 10
                   : confirms(estimate, claim.slope, rule.rounding);
  };
  if (acquits(measured))
    return acquit(claim, rule, evidence);
  if (acquits(coarse) ||
      (differences.hasManyPaths &&
       differences.crossesWith(
           claim.slope, std::min(gap / 10, std::abs(claim.slope) / 200))))
    return acquit(claim, rule, Evidence::Coarse);
  // Zero is a slope of stairs that are wide enough to be seen.
  if (gap == 0 &&
      (rule.trace.frozeSlope || (isStaircase && differences.local) ||
       !measured || fits(measured, 0, rule.rounding)))
    return;

  if (isExact && gap != 0)
    return suspectSlope(claim, exact, Evidence::ChainRule,
                        differences.hasManyPaths);
  double distance = std::abs(measured.slope - claim.slope);
  if (measured && measured.drift <= std::abs(measured.slope) / 10 &&
      distance >
          20 * measured.errorBound + 4 * measured.drift + rule.rounding &&
      !isClose(claim.slope, measured.slope, std::abs(measured.slope)) &&
      std::abs(rule.perturbedClaim - claim.slope) < distance / 20)
    return suspectSlope(claim, rule.trace.frozeSlope ? exact : measured.slope,
                        evidence, differences.hasManyPaths);
  numUnclear += claim.slope != 0;
}

void WitnessChecker::judge(const Claim &claim) {
  uint64_t channel = point->inputs.channels[claim.coordinate];
  // Whether that is allowed is for `checkFinite`.
  if (!std::isfinite(claim.slope)) {
    ++numUnclear;
    infiniteChannels.insert(channel);
  } else if (std::optional<ChainRule> rule = applyChainRule(claim)) {
    if (evidenceNeededFor(channel) == Evidence::Native ||
        dependsOnRounding(claim.weights))
      arbitrateNatively(claim, *rule);
    else
      arbitrate(claim, *rule);
  }
}

/// A slope that is zero by the chain rule too may have got lost on both sides,
/// as it does in a bisection. One step tells whether that is worth a look.
void WitnessChecker::auditZero(const Claim &claim) {
  constexpr unsigned maxAudits = 6;
  constexpr double step = 1e-3;
  unsigned &count =
      numAudits[{claim.derivative, point->inputs.channels[claim.coordinate]}];
  if (count >= maxAudits)
    return;
  absl::StatusOr<RuntimeValues> results = trial.runOriginal(point->movedAlong(
      claim.coordinate, step * point->scaleOf(claim.coordinate)));
  if (results.ok() &&
      Carried{numbersLike(point->results, *results)}.along(claim.weights) !=
          Carried{numbersOf(point->results)}.along(claim.weights)) {
    ++count;
    judge(claim);
  }
}

/// Whether a number that varies may have had an effect that is not its slope.
static bool escapesChainRule(const Trace &trace) {
  return trace.comparedSlope || trace.roundedSlope;
}

/// Weighs each coordinate so that all add about as much, however small a slope.
bool WitnessChecker::agreesOn(ArrayRef<size_t> coordinates, const Claim &whole,
                              ArrayRef<double> gradient) {
  Numbers direction(gradient.size());
  double claimed = 0;
  for (size_t coordinate : coordinates) {
    double slope = gradient[coordinate];
    // With the few values of a seed, two errors would often cancel.
    direction[coordinate] = (1 + sampler.uniform()) * sampler.drawSeed() /
                            (slope == 0 ? 1 : std::abs(slope));
    claimed += direction[coordinate] * slope;
  }
  absl::StatusOr<Carried> carried =
      carry(trial, *point, point->arguments, direction);
  if (!carried.ok())
    return true;
  // The terms are about 1, unless they are all zero.
  bool isZero = gradient[coordinates[0]] == 0;
  if (carried->trace.lostSlope ||
      !isClose(claimed, carried->along(whole.weights), isZero ? 0 : 1))
    return false;
  for (size_t coordinate : coordinates)
    noteAgreement(coordinate, gradient[coordinate]);
  if (isZero && (escapesChainRule(carried->trace) || !numAgreed)) {
    size_t chosen = coordinates[sampler.below(coordinates.size())];
    auditZero(
        {whole.derivative, whole.seeds, chosen, chosen, whole.weights, 0});
  }
  return true;
}

void WitnessChecker::checkGradient(const Claim &whole,
                                   ArrayRef<double> gradient) {
  std::array<SmallVector<size_t>, 2> groups;
  for (auto [coordinate, slope] : llvm::enumerate(gradient))
    if (!point->inputs.directions[coordinate].empty() &&
        !whole.weights.empty()) {
      if (!std::isfinite(slope))
        judge({whole.derivative, {}, coordinate, coordinate, {}, slope});
      else if (std::isnormal(slope) || slope == 0)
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
      seed[coordinate] = drawFactor();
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
        if (n == 0 && part.size() == 1 && !weights.empty() && truth == 0 &&
            escapesChainRule(carried->trace))
          auditZero({&derivative, seeds, part[0], output,
                     point->weightOf(output, seed[part[0]]), 0});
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
/// Without `comparesSlopes`, the derivative need only give a finite number.
void WitnessChecker::checkKink(const RuntimeValues &arguments, size_t leaf,
                               bool comparesSlopes) {
  Trace trace;
  absl::StatusOr<std::shared_ptr<Point>> made = makePoint(arguments, &trace);
  // The chain rule cannot get through an infinity, as in 1 / (1 / x) at 0.
  if (!made.ok() || trace.sawInfinity)
    return;
  llvm::SaveAndRestore<std::shared_ptr<const Point>> atKink(point, *made);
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
    Numbers seed = drawSeed(point->outputs, /*mayBeSingle=*/false);
    if (seed.empty())
      return;
    size_t output = isVJP ? coordinate : sampler.below(seed.size());
    Claim claim{&derivative,
                isVJP ? point->outputs.tangents(seed)
                      : point->inputs.tangents(unit),
                coordinate, output,
                isVJP ? point->weightsOf(seed) : point->weightOf(output, 1)};
    absl::StatusOr<RuntimeValues> tangents =
        trial.runDerivative(derivative, arguments, claim.seeds);
    claim.slope = tangents.ok() ? numbersLike(targetOf(derivative).zeros,
                                              *tangents)[output]
                                : NAN;
    if (claim.weights.empty() ||
        (!tangents.ok() && !isTrap(tangents.status())) ||
        (!comparesSlopes && std::isfinite(claim.slope)))
      continue;
    // The slopes on both sides, and those of the chords to there.
    Numbers slopes, centre = numbersOf(point->results);
    for (double distance : {-step, step}) {
      RuntimeValues moved = point->movedAlong(coordinate, distance);
      absl::StatusOr<Carried> carried = carry(trial, *point, moved, unit);
      absl::StatusOr<RuntimeValues> results = trial.runOriginal(moved);
      // What `withoutDerivative` gives may jump here.
      if (!carried.ok() || !results.ok() || carried->trace.lostSlope ||
          (carried->trace.frozeSlope && std::isfinite(claim.slope)))
        return;
      Carried chord{numbersLike(point->results, *results)};
      for (auto [value, start] : llvm::zip(chord.slopes, centre))
        value = (value - start) / distance;
      slopes.append(
          {carried->along(claim.weights), chord.along(claim.weights)});
    }
    if (!areFinite(slopes))
      return;
    auto [least, most] = std::ranges::minmax(slopes);
    // A chord has the slope of its middle, so this extrapolates to the point.
    double truth = slopes[1] + slopes[3] - (slopes[0] + slopes[2]) / 2;
    constexpr double clear = 100, share = 1e-3;
    bool isWrong = std::isfinite(claim.slope)
                       ? std::abs(claim.slope - truth) >
                             clear * (most - least) + share * std::abs(truth)
                       : most - least < share * std::abs(truth);
    if (!isWrong)
      continue;
    if (tangents.ok())
      suspectSlope(claim, truth, Evidence::Local, /*isIterative=*/false);
    else
      suspect(FaultKind::Trap, claim).fault.trap = messageOf(tangents.status());
    suspects.back().kinkLeaf = leaf;
  }
}
