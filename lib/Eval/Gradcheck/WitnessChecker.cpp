// Draws the points for a witness, and weighs what was found at them.

#include "WitnessChecker.h"
#include "witness/IR/FunctionType.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <charconv>

using namespace witness;

/// So many points make a pattern. Steering gives each branch as many.
static constexpr size_t often = 3;

std::string witness::spellNumber(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end() - 1, value,
                std::chars_format::scientific, 6);
  llvm::to_float(text.data(), value);
  return spell(Scalar::real(ScalarType::real(64), value));
}

WitnessChecker::WitnessChecker(Interpreter &interpreter,
                               Initializers &initializers,
                               const Provided<Witness> &witness,
                               const GradientCheckOptions &options)
    : options(options), trial(interpreter, witness), initializers(initializers),
      // A witness gets the same points whatever else is in its module.
      sampler(trial, initializers,
              options.seed +
                  llvm::xxh3_64bits(
                      interpreter.program.context[witness->original.name])),
      check{witness} {}

void WitnessChecker::noteObstacle(Obstacle kind, const std::string &reason) {
  if (std::exchange(hasObstacle, true))
    return;
  check.obstacle = kind;
  check.reason = reason;
}

void WitnessChecker::noteObstacle(const absl::Status &status) {
  if (!hasObstacle) {
    check.location = trial.interpreter.failureLocation();
    check.missingFunction = std::string(
        status.GetPayload(missingBodyPayload).value_or(absl::Cord()));
  }
  noteObstacle(absl::IsResourceExhausted(status) ? Obstacle::Limit
               : absl::IsInvalidArgument(status) ? Obstacle::CannotDraw
                                                 : Obstacle::CannotRun,
               messageOf(status).str());
}

bool WitnessChecker::hasBudget() const {
  constexpr uint64_t usual = 20'000'000, enoughPoints = 8;
  return trial.steps <
         (check.numPoints < enoughPoints ? limits::checkSteps : usual);
}

void WitnessChecker::checkGivenPoints(ArrayRef<std::string> texts) {
  for (const std::string &text : texts) {
    trial.stepsPerRun = limits::runSteps;
    absl::StatusOr<RuntimeValues> arguments = parseValues(
        trial.interpreter.program.context, text, trial.parameterTypes);
    unsigned oldAgreed = numAgreed, oldUnclear = numUnclear;
    absl::Status status = arguments.ok()
                              ? visit(*arguments, /*isOrdinary=*/true)
                              : arguments.status();
    if (status.ok()) {
      sampler.noteOutcome(*arguments, /*hasReturned=*/true);
      // People give the very points at which a formula is 0/0.
      constexpr size_t maxLeaves = 16;
      for (size_t leaf = 0;
           leaf < std::min(numbersOf(*arguments).size(), maxLeaves); ++leaf)
        checkKink(*arguments, leaf, /*comparesSlopes=*/false);
      if (numUnclear > oldUnclear && numAgreed == oldAgreed)
        status = absl::UnknownError("its slope cannot be told");
    }
    if (!status.ok())
      noteObstacle(Obstacle::GivenPoint,
                   "at the point '" + text + "', " + messageOf(status).str());
  }
}

/// Zeros and empty arrays, which drawn points never have.
void WitnessChecker::checkEdges() {
  RuntimeValues arguments = *firstPoint;
  SmallVector<bool, 8> isFree = sampler.findFreeLeaves(arguments);
  unsigned left = 3;
  for (auto [position, leaf] : llvm::enumerate(leavesOf(arguments)))
    if (left && leaf->type.isFloat && isFree[position] && hasBudget()) {
      --left;
      Scalar saved = std::exchange(*leaf, Scalar::real(leaf->type, 0));
      checkKink(arguments, position, /*comparesSlopes=*/false);
      *leaf = saved;
    }
  if (!sampler.findFreeArrays(arguments).empty())
    visit(sampler.drawPoint(0), /*isOrdinary=*/true).IgnoreError();
}

void WitnessChecker::drawPoints() {
  constexpr unsigned wanted = 48, usualDraws = 160, maxDraws = 480,
                     maxObstacles = 16, enoughForFault = 12;
  // Most runs that take long never end, so more time is given only by need.
  constexpr uint64_t leastSteps = 100'000, mostSteps = 25'600'000;
  trial.stepsPerRun = leastSteps;
  unsigned numObstacles = 0, numTimeouts = 0;
  absl::Status last;
  // A function that has been flat so far gets more points, and a slow one
  // fewer.
  auto numWanted = [&] {
    constexpr uint64_t slow = 500'000;
    return !numAgreed ? 3 * wanted : trial.steps > slow ? wanted / 2 : wanted;
  };
  for (unsigned draw = 0; numObstacles < maxObstacles && hasBudget() &&
                          draw < (numAgreed ? usualDraws : maxDraws) &&
                          check.numPoints < numWanted();
       ++draw) {
    RuntimeValues arguments = sampler.drawPoint();
    absl::Status status = visit(arguments, sampler.isOrdinary());
    sampler.noteOutcome(arguments, status.ok() || absl::IsOutOfRange(status));
    numObstacles +=
        absl::IsUnimplemented(status) || absl::IsInvalidArgument(status);
    if (!status.ok())
      last = status;
    else if (!firstPoint)
      firstPoint = arguments;
    if (absl::IsResourceExhausted(status) &&
        ++numTimeouts > 2 * check.numPoints + 2) {
      if (trial.stepsPerRun >= mostSteps)
        break;
      trial.stepsPerRun *= 16;
      numTimeouts = 0;
    }
    if (status.ok() && check.numPoints == enoughForFault && findFault())
      return;
    // Draws that miss the domain are often a comparison away from it.
    if (draw + 1 == usualDraws && !check.numPoints)
      steer();
  }
  if (!findFault())
    steer();
  if (firstPoint && !findFault())
    checkEdges();
  if (!check.numPoints)
    noteObstacle(
        absl::IsResourceExhausted(last) ? Obstacle::Limit : Obstacle::NoPoint,
        "no point could be checked: at the last, " + messageOf(last).str());
}

double WitnessChecker::medianOf(Channel channel) {
  std::vector<double> &seen = sizes[channel];
  llvm::sort(seen);
  return seen.empty() ? 0 : seen[seen.size() / 2];
}

/// Whether gaps of the size of its usual slopes keep having to be excused.
bool WitnessChecker::isDrownedInRounding() {
  return llvm::any_of(excusedGaps, [&](const auto &entry) {
    double typical = medianOf({FaultKind::Slope, entry.first});
    return typical != 0 && size_t(llvm::count_if(entry.second, [&](double gap) {
                             return gap > typical / 100;
                           })) >= often;
  });
}

const WitnessChecker::Suspect *WitnessChecker::findFault() {
  std::map<Channel, double> typical;
  for (const Suspect &suspect : suspects)
    if (!typical.contains(suspect.channel))
      typical[suspect.channel] = medianOf(suspect.channel);
  // Beside the function's usual slopes, a gap in a tail or at a root is
  // nothing.
  constexpr double gross = 1e-2, clear = 1e-4, slight = 1e-6,
                   typicalShare = 1e-2;
  auto ratioOf = [&](const Suspect &suspect) {
    return std::min(
        gross,
        suspect.gap / (suspect.size + typicalShare * typical[suspect.channel]));
  };
  auto showsGap = [&](const Suspect &suspect) {
    // No cutoff in a tail changes a sign.
    return suspect.isIterative
               ? ratioOf(suspect) > 10 * clear
               : ratioOf(suspect) > slight || suspect.gap > 1.5 * suspect.size;
  };
  std::map<Channel, size_t> numGaps;
  for (const Suspect &suspect : suspects)
    numGaps[suspect.channel] += showsGap(suspect);

  // A gap counts if it is large, or if it keeps showing.
  auto counts = [&](const Suspect &suspect) {
    if (suspect.fault.kind == FaultKind::Slope && std::isfinite(suspect.gap) &&
        (suspect.evidence < evidenceNeededFor(suspect.channel.second) ||
         (suspect.isAtShortcut &&
          suspect.gap < typicalShare * typical[suspect.channel])))
      return false;
    return ratioOf(suspect) >= (suspect.isIterative ? gross : clear) ||
           (showsGap(suspect) &&
            numGaps[suspect.channel] >=
                std::max(often, suspect.isIterative
                                    ? sizes[suspect.channel].size() / 2
                                    : 0));
  };
  // Of equals the first is shown, since early points have the simplest numbers.
  auto clarityOf = [&](const Suspect &suspect) {
    constexpr double vanishing = 1e-30;
    return std::pair(suspect.size == 0 || suspect.size > vanishing,
                     ratioOf(suspect));
  };
  const Suspect *worst = nullptr;
  for (const Suspect &suspect : suspects)
    if (counts(suspect) && (!worst || clarityOf(suspect) > clarityOf(*worst)))
      worst = &suspect;
  return worst;
}

/// Whether nothing that the original computes from the parameters reaches its
/// results or decides its way, at any of the points, and these have taken every
/// branch.
bool WitnessChecker::isIndependent() {
  auto isUnaffected = [&](const RuntimeValues &arguments) {
    absl::StatusOr<std::shared_ptr<Point>> made = makePoint(arguments);
    // A NaN survives a product with zero.
    absl::StatusOr<Carried> carried =
        made.ok() ? carry(trial, **made, arguments,
                          Numbers((*made)->inputs.size(), NAN))
                  : made.status();
    return carried.ok() &&
           llvm::all_of(carried->slopes,
                        [](double slope) { return slope == 0; }) &&
           !carried->trace.comparedSlope && !carried->trace.roundedSlope &&
           !carried->trace.lostSlope;
  };
  return llvm::all_of(llvm::make_second_range(sites),
                      [](const Site &site) {
                        return !site.isInOriginal ||
                               (site.wasTrue && site.wasFalse);
                      }) &&
         llvm::all_of(flatPoints, isUnaffected);
}

void WitnessChecker::explainLackOfSlopes() {
  if (numUnclear)
    noteObstacle(Obstacle::NoSlope, "its slope could be told at no point");
  else if (!isIndependent())
    noteObstacle(Obstacle::Flat, "it was flat at every point");
}

std::vector<GradientFault::Slopes>
WitnessChecker::traceCurve(const Suspect &suspect, double &faultX) {
  point = suspect.point;
  const Claim &claim = suspect.claim;
  std::vector<GradientFault::Slopes> curve;
  if (claim.coordinate >= point->inputs.size() ||
      point->inputs.directions[claim.coordinate].empty() ||
      claim.output >= targetOf(*claim.derivative).size())
    return curve;
  size_t leaf = point->inputs.directions[claim.coordinate][0].first;
  faultX = numbersOf(point->arguments)[leaf];
  // A fault of the contract may have other seeds than its weights are for.
  bool isVJP = claim.derivative->kind == DerivativeKind::VJP;
  Numbers seed = numbersLike(sourceOf(*claim.derivative).zeros, claim.seeds),
          direction = isVJP ? unitAlong(claim.coordinate) : seed;
  Direction weights =
      isVJP ? point->weightsOf(seed) : point->weightOf(claim.output, 1);
  constexpr int halfWidth = 60;
  for (int step = -halfWidth;
       step <= halfWidth && trial.steps < 2 * limits::checkSteps; ++step) {
    RuntimeValues moved = point->movedAlong(
        claim.coordinate,
        1.5 * point->scaleOf(claim.coordinate) * step / halfWidth);
    absl::StatusOr<Carried> carried = carry(trial, *point, moved, direction);
    double truth = carried.ok() ? carried->along(weights) : NAN;
    if (carried.ok() && (carried->trace.lostSlope || suspect.isIterative)) {
      Point near = *point;
      near.arguments = moved;
      Differences differences =
          takeDifferences(trial, near, claim.coordinate,
                          isVJP ? weights : claim.weights, Precision::Wide);
      truth = differences.coarse  ? differences.coarse.slope
              : differences.local ? differences.local.slope
                                  : NAN;
    }
    Precision precision = suspect.fault.kind == FaultKind::NotFinite
                              ? Precision::Native
                              : Precision::Wide;
    curve.push_back({numbersOf(moved)[leaf],
                     repeat(claim, moved, {precision}).asReal(), truth});
  }
  llvm::sort(curve, [](const auto &a, const auto &b) { return a.x < b.x; });
  return curve;
}

WitnessCheck WitnessChecker::run(ArrayRef<std::string> givenPoints) {
  Interpreter &interpreter = trial.interpreter;
  absl::StatusOr<SmallVector<TypeId>> types = interpreter.chooseArguments(
      {signatureOf(interpreter.program.context, check.witness->original.type),
       check.witness->configuration.signature},
      check.witness.module);
  if (!types.ok()) {
    noteObstacle(Obstacle::NoTypes, messageOf(types.status()).str());
    return check;
  }
  check.genericArguments = *types;
  if (absl::Status status = trial.prepare(*types); !status.ok()) {
    noteObstacle(Obstacle::CannotRun, messageOf(status).str());
    return check;
  }
  ptrdiff_t numAtGivenPoints = 0;
  if (!trial.derivatives.empty()) {
    checkGivenPoints(givenPoints);
    numAtGivenPoints = std::ssize(suspects);
    drawPoints();
  }
  for (const Derivative &derivative : trial.derivatives)
    check.derivatives.push_back(derivative.kind);

  if (const Suspect *found = findFault()) {
    Suspect worst =
        simplify(*found, found - suspects.data() < numAtGivenPoints);
    check.status = WitnessCheck::Status::Failed;
    check.fault = worst.fault;
    check.reason.clear();
    check.location = {};
    check.missingFunction.clear();
    Trace trace{.isDetailed = true};
    trial
        .runDerivative(*worst.claim.derivative, worst.point->arguments,
                       worst.claim.seeds, {.trace = &trace})
        .IgnoreError();
    functionsAtFault = std::move(trace.functions);
    if (options.wantsCurves)
      check.fault->curve = traceCurve(worst, check.fault->faultX);
    return check;
  }
  if (trial.derivatives.empty())
    noteObstacle(Obstacle::NoDerivative,
                 "it has no derivative but a stub that traps");
  if (!numAgreed && !hasObstacle)
    explainLackOfSlopes();
  if (isDrownedInRounding())
    noteObstacle(Obstacle::NoSlope,
                 "its rounding errors are as large as its slopes");
  if (!std::ranges::includes(agreedChannels, infiniteChannels))
    noteObstacle(Obstacle::NoSlope, "one of its slopes was finite at no point");
  if (!hasObstacle)
    check.status = WitnessCheck::Status::Passed;
  return check;
}
