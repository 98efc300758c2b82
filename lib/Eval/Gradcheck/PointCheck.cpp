// Runs the original and the derivatives at one point, and compares their
// values.

#include "WitnessChecker.h"
#include "witness/Support/Status.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;

WitnessChecker::Suspect &WitnessChecker::suspect(FaultKind kind,
                                                 const Claim &claim) {
  GradientFault fault{kind, claim.derivative->kind};
  for (auto [value, type] : llvm::zip(point->arguments, trial.parameterTypes))
    fault.arguments.push_back(
        type->is(TypeClass::Metatype) ? "" : spell(value, *type));
  for (auto [value, type] : llvm::zip(claim.seeds, claim.derivative->inputs))
    fault.seeds.push_back(spell(value, *type));
  return suspects.emplace_back(Suspect{.fault = std::move(fault),
                                       .point = point,
                                       .claim = claim,
                                       .channel = {kind, 0},
                                       .previous = previous});
}

void WitnessChecker::locate(GradientFault &fault, const Claim &claim) {
  bool isVJP = claim.derivative->kind == DerivativeKind::VJP;
  if (isVJP || fault.kind == FaultKind::Slope) {
    auto [position, path] =
        locateLeaf(point->inputs.zeros, point->inputs.tangentTypes,
                   isVJP ? claim.output : claim.coordinate);
    fault.parameter = trial.parameters[position];
    fault.parameterPath = path;
  }
  if (!isVJP) {
    auto [position, path] = locateLeaf(
        point->outputs.zeros, point->outputs.tangentTypes, claim.output);
    fault.result = trial.results[position];
    fault.resultPath = path;
  }
}

void WitnessChecker::checkValues(const Claim &claim,
                                 const RuntimeValues &values) {
  Numbers expected = numbersOf(point->results), computed = numbersOf(values);
  for (auto [index, type] : llvm::enumerate(trial.resultTypes))
    if (numbersOf(values[index]).size() !=
        numbersOf(point->results[index]).size()) {
      GradientFault &fault = suspect(FaultKind::Value, claim).fault;
      fault.result = index;
      fault.computed = spell(values[index], *type);
      fault.expected = spell(point->results[index], *type);
      return;
    }
  for (auto [leaf, claimed, truth] : llvm::enumerate(computed, expected)) {
    Channel channel(FaultKind::Value, leaf);
    if (truth != 0)
      sizes[channel].push_back(std::abs(truth));
    double gap = std::abs(claimed - truth);
    constexpr double tolerance = 1e-6;
    if (gap <= tolerance * std::abs(truth))
      continue;
    // The gap elsewhere or in another mode, and what rounding may add to it.
    auto gapAt = [&, leaf = leaf](const RuntimeValues &arguments,
                                  RunMode mode) -> std::pair<double, double> {
      absl::StatusOr<RuntimeValues> own = trial.runOriginal(arguments, mode);
      absl::StatusOr<Derivative::Linearization> other =
          trial.linearize(*claim.derivative, arguments, mode);
      if (!own.ok() || !other.ok())
        return {0, 0};
      Scalar a = scalarsLike(point->results, other->results)[leaf],
             b = scalarsLike(point->results, *own)[leaf];
      return {std::isfinite(numberOf(a)) ? std::abs(numberOf(a) - numberOf(b))
                                         : INFINITY,
              16 * (a.slope + b.slope)};
    };
    auto [nearGap, rounding] =
        gapAt(point->perturbed, {.carry = Carry::Errors});
    if (std::isfinite(gap)
            ? !(nearGap > rounding && std::abs(nearGap - gap) < gap / 20)
            : !std::isinf(nearGap) || !point->isOrdinary)
      continue;
    if (point->isNarrow &&
        gapAt(point->arguments, {Precision::Native}).first < gap / 2)
      continue;
    Suspect &found = suspect(FaultKind::Value, claim);
    found.channel = channel;
    found.gap = std::isfinite(gap) ? gap : INFINITY;
    found.size = std::abs(truth);
    std::tie(found.fault.result, found.fault.resultPath) =
        locateLeaf(point->results, trial.resultTypes, leaf);
    found.fault.computed = spellNumber(claimed);
    found.fault.expected = spellNumber(truth);
    return;
  }
}

double WitnessChecker::drawFactor() {
  return seedStyle == SeedStyle::Unit || seedStyle == SeedStyle::Ones
             ? 1
             : sampler.drawSeed();
}

/// A seed on one coordinate keeps a large result from drowning a small one.
Numbers WitnessChecker::drawSeed(const Chart &chart, bool mayBeSingle) {
  Numbers seed(chart.size());
  bool isUnit = seedStyle == SeedStyle::Unit;
  size_t chosen =
      isUnit || seed.empty() ? unitCoordinate : sampler.below(seed.size());
  for (size_t n = 0; n < seed.size(); ++n) {
    size_t coordinate = (chosen + n) % seed.size();
    if (chart.directions[coordinate].empty())
      continue;
    seed[coordinate] = drawFactor();
    if (isUnit || (mayBeSingle && seedStyle == SeedStyle::Single))
      break;
  }
  return seed;
}

/// Whether a comparison has gone a way at which the whole contract has not been
/// checked. The caller is to do that.
bool WitnessChecker::takesNewBranch(const Trace &trace) {
  constexpr unsigned maxChecks = 12;
  size_t numKnown = thoroughBranches.size();
  if (numNewBranches >= maxChecks)
    return false;
  for (const auto &[site, seen] : trace.comparisons)
    for (bool outcome : {false, true})
      if (outcome ? seen.wasTrue : seen.wasFalse)
        thoroughBranches.emplace(site, outcome);
  numNewBranches += thoroughBranches.size() > numKnown;
  return thoroughBranches.size() > numKnown;
}

void WitnessChecker::checkDerivative(const Derivative &derivative, Trace &trace,
                                     bool isThorough) {
  bool isVJP = derivative.kind == DerivativeKind::VJP;
  const Chart &source = sourceOf(derivative);
  Numbers seed = drawSeed(source, /*mayBeSingle=*/isVJP);
  Claim claim{&derivative, source.tangents(seed), 0, 0,
              isVJP ? point->weightsOf(seed) : Direction()};
  absl::StatusOr<Derivative::Linearization> linearization =
      trial.linearize(derivative, point->arguments, {.trace = &trace});
  absl::StatusOr<RuntimeValues> tangents =
      linearization.ok()
          ? trial.apply(derivative, linearization->map, claim.seeds)
          : linearization.status();
  if (absl::IsResourceExhausted(tangents.status()) && !hasObstacle &&
      trial.stepsPerRun < limits::runSteps) {
    // It may only be slow, as it is if each read of an array makes a tangent.
    llvm::SaveAndRestore limit(trial.stepsPerRun, limits::runSteps);
    return checkDerivative(derivative, trace, /*isThorough=*/false);
  }
  if (!tangents.ok()) {
    if (!isTrap(tangents.status()))
      noteObstacle(tangents.status());
    else if (!trial.runDerivative(derivative, point->perturbed, claim.seeds)
                  .ok())
      suspect(FaultKind::Trap, claim).fault.trap = messageOf(tangents.status());
    return;
  }

  size_t numSuspects = suspects.size();
  checkValues(claim, linearization->results);
  checkShape(claim, *tangents);
  if (isVJP) {
    checkGradient(claim, numbersLike(point->inputs.zeros, *tangents));
  } else {
    SmallVector<size_t> coordinates;
    for (auto [coordinate, number] : llvm::enumerate(seed))
      if (number != 0)
        coordinates.push_back(coordinate);
    checkDifferential(derivative, coordinates);
  }
  // A NaN that no overflow has led to is a fault at any scale.
  bool isFinite = areFinite(numbersOf(*tangents)),
       isInvalid = !isFinite && !trace.sawInfinity;
  if (suspects.size() == numSuspects &&
      (isInvalid || (point->isOrdinary && (point->isNarrow || !isFinite))))
    checkFinite(claim, /*excusesInfinity=*/!isInvalid);
  if (suspects.size() != numSuspects)
    return;
  isThorough |= takesNewBranch(trace);
  if (isThorough) {
    seed = drawSeed(source, /*mayBeSingle=*/false);
    claim.seeds = source.tangents(seed);
    claim.weights = isVJP ? point->weightsOf(seed) : Direction();
    checkRepeatedCalls(claim);
  }
  // Zero times an infinite slope is no number.
  if (isFinite)
    checkZeroSeeds(claim, isThorough);
}

/// Whether each coordinate of a tangent can be read from the leaves by itself.
static bool isOrthogonal(const Chart &chart) {
  llvm::SmallDenseMap<uint32_t, SmallVector<std::pair<uint32_t, double>, 1>>
      users;
  if (llvm::all_of(chart.directions, [](const Direction &direction) {
        return direction.size() <= 1;
      }))
    return llvm::all_of(chart.directions, [&](const Direction &direction) {
      return direction.empty() || users.try_emplace(direction[0].first).second;
    });
  std::map<std::pair<uint32_t, uint32_t>, double> products;
  for (auto [coordinate, direction] : llvm::enumerate(chart.directions))
    for (auto [leaf, slope] : direction) {
      users[leaf].emplace_back(coordinate, slope);
      for (auto [other, otherSlope] : users[leaf])
        products[{coordinate, other}] += slope * otherSlope;
    }
  constexpr double skew = 1e-7;
  return llvm::all_of(products, [&](const auto &product) {
    auto [row, column] = product.first;
    return row == column ||
           std::abs(product.second) <= skew * products.at({row, row});
  });
}

absl::StatusOr<std::shared_ptr<Point>>
WitnessChecker::makePoint(const RuntimeValues &arguments, Trace *trace) {
  Trace own;
  trace = trace ? trace : &own;
  absl::StatusOr<RuntimeValues> results =
      trial.runOriginal(arguments, {.trace = trace});
  if (!results.ok())
    return results.status();
  if (!areFinite(numbersOf(*results)))
    return absl::OutOfRangeError("the result is not finite");
  absl::StatusOr<Chart> inputs = trial.chartOfArguments(arguments),
                        outputs = trial.chartOfResults(*results);
  if (!inputs.ok() || !outputs.ok())
    return inputs.ok() ? outputs.status() : inputs.status();
  if (!isOrthogonal(*outputs))
    return absl::InvalidArgumentError(
        "the result's 'move(by:)' mixes the members of its tangent");
  auto made = std::make_shared<Point>(Point{
      arguments, std::move(*results), arguments, std::move(*inputs),
      std::move(*outputs), trace->sawNarrowFloat || trace->roundedNarrowly});
  for (Scalar *leaf : leavesOf(made->perturbed)) {
    if (!leaf->type.isFloat)
      continue;
    constexpr double offset = 1e-11;
    double value = leaf->asReal(), share = offset * (0.5 + sampler.uniform());
    *leaf = Scalar::real(leaf->type, value == 0 ? share : value * (1 + share),
                         Precision::Wide);
    made->isNarrow |= leaf->type.width < 64;
  }
  return made;
}

absl::Status WitnessChecker::checkPoint(const RuntimeValues &arguments,
                                        bool isOrdinary, Trace &originalTrace,
                                        Trace &derivativeTrace) {
  absl::StatusOr<std::shared_ptr<Point>> made =
      makePoint(arguments, &originalTrace);
  if (absl::IsUnimplemented(made.status()) ||
      absl::IsInvalidArgument(made.status()))
    noteObstacle(made.status());
  if (!made.ok())
    return made.status();
  (*made)->isOrdinary = isOrdinary && !originalTrace.sawInfinity;
  previous = std::exchange(point, *made);

  // A thunk around the stub looks like a JVP until it runs.
  llvm::erase_if(trial.derivatives, [&](const Derivative &derivative) {
    return !previous && derivative.kind == DerivativeKind::JVP &&
           trial.runDerivative(derivative, arguments, point->inputs.zeros)
                   .status()
                   .message() == forwardModeDisabled;
  });
  constexpr size_t alwaysThorough = 2, maxThorough = 6;
  bool isThorough = takesNewBranch(originalTrace) ||
                    check.numPoints < alwaysThorough ||
                    (thoroughPaths.size() < maxThorough &&
                     thoroughPaths.insert(originalTrace.path).second);
  bool hadObstacle = hasObstacle;
  seedStyle = check.numPoints % 2 ? SeedStyle::Single : SeedStyle::Dense;
  for (const Derivative &derivative : trial.derivatives)
    checkDerivative(derivative, derivativeTrace, isThorough);
  // A derivative that cannot run at all should not be tried at every point.
  bool isFutile =
      hasObstacle && !numAgreed && (!hadObstacle || !check.numPoints);
  if (trial.derivatives.empty() || isFutile)
    return absl::UnimplementedError(check.reason);
  if (!numAgreed)
    flatPoints.push_back(arguments);
  ++check.numPoints;
  return absl::OkStatus();
}
