// Draws the points for a witness, and weighs what was found at them.

#include "WitnessChecker.h"
#include "witness/IR/FunctionType.h"
#include "witness/Support/Status.h"
#include "llvm/Support/xxhash.h"

using namespace witness;

std::string witness::spellNumber(double value) {
  return spell(shorten(ScalarType::real(64), value, 7));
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
  if (!hasObstacle)
    check.location = trial.interpreter.failureLocation();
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
    if (absl::Status status = arguments.ok()
                                  ? visit(*arguments, /*isOrdinary=*/true)
                                  : arguments.status();
        !status.ok())
      noteObstacle(Obstacle::GivenPoint,
                   "at the point '" + text + "', " + messageOf(status).str());
    else
      sampler.noteOutcome(*arguments, /*hasReturned=*/true);
  }
}

void WitnessChecker::drawPoints() {
  constexpr unsigned wanted = 48, usualDraws = 160, maxDraws = 480,
                     maxObstacles = 16, enoughForFault = 12;
  // Most runs that take long never end, so more time is given only by need.
  constexpr uint64_t leastSteps = 100'000, mostSteps = 25'600'000;
  trial.stepsPerRun = leastSteps;
  unsigned numObstacles = 0, numTimeouts = 0;
  absl::Status last;
  // A function that has been flat so far gets more points.
  for (unsigned draw = 0; numObstacles < maxObstacles && hasBudget() &&
                          draw < (numAgreed ? usualDraws : maxDraws) &&
                          check.numPoints < (numAgreed ? wanted : 3 * wanted);
       ++draw) {
    RuntimeValues arguments = sampler.drawPoint();
    absl::Status status = visit(arguments, sampler.isOrdinary());
    sampler.noteOutcome(arguments, status.ok() || absl::IsOutOfRange(status));
    numObstacles +=
        absl::IsUnimplemented(status) || absl::IsInvalidArgument(status);
    if (!status.ok())
      last = status;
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
  if (!check.numPoints)
    noteObstacle(
        absl::IsResourceExhausted(last) ? Obstacle::Limit : Obstacle::NoPoint,
        "no point could be checked: at the last, " + messageOf(last).str());
}

const WitnessChecker::Suspect *WitnessChecker::findFault() {
  if (suspects.empty())
    return nullptr;
  std::map<Channel, double> typical;
  for (auto &[channel, seen] : sizes) {
    llvm::sort(seen);
    typical[channel] = seen[seen.size() / 2];
  }
  // A gap counts if it is large, or if it is small but keeps showing. Beside
  // the function's usual slopes, one in a tail or at a root is nothing.
  constexpr double plain = 1e-2, large = 1e-4, small = 1e-6,
                   typicalShare = 1e-2;
  constexpr size_t often = 4;
  auto ratioOf = [&](const Suspect &suspect) {
    return std::min(
        plain,
        suspect.gap / (suspect.size + typicalShare * typical[suspect.channel]));
  };
  std::map<Channel, size_t> numSmall;
  for (const Suspect &suspect : suspects)
    numSmall[suspect.channel] +=
        ratioOf(suspect) > small && !suspect.isIterative;

  // The first plain one is shown, since early points have the simplest numbers.
  const Suspect *worst = nullptr;
  for (const Suspect &suspect : suspects) {
    double ratio = ratioOf(suspect);
    bool counts = suspect.isIterative
                      ? ratio >= plain / 10
                      : ratio > large || (ratio > small &&
                                          numSmall[suspect.channel] >= often);
    if (counts && (!worst || ratio > ratioOf(*worst)))
      worst = &suspect;
  }
  return worst;
}

/// Whether nothing that the original computes from the parameters reaches its
/// results or decides its way, at any of the points.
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
  return llvm::all_of(flatPoints, isUnaffected);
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
  constexpr int halfWidth = 60;
  for (int step = -halfWidth;
       step <= halfWidth && trial.steps < 2 * limits::checkSteps; ++step) {
    RuntimeValues moved = point->movedAlong(
        claim.coordinate,
        1.5 * point->scaleOf(claim.coordinate) * step / halfWidth);
    absl::StatusOr<Carried> carried =
        carry(trial, *point, moved, unitAlong(claim.coordinate));
    double truth = carried.ok() ? carried->along(claim.weights) : NAN;
    if (carried.ok() && (carried->trace.lostSlope || suspect.isIterative)) {
      Point near = *point;
      near.arguments = moved;
      Differences differences = takeDifferences(trial, near, claim.coordinate,
                                                claim.weights, Precision::Wide);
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
  if (!trial.derivatives.empty()) {
    checkGivenPoints(givenPoints);
    drawPoints();
  }
  for (const Derivative &derivative : trial.derivatives)
    check.derivatives.push_back(derivative.kind);

  if (const Suspect *worst = findFault()) {
    check.status = WitnessCheck::Status::Failed;
    check.fault = worst->fault;
    check.reason.clear();
    check.location = {};
    Trace trace{.isDetailed = true};
    trial
        .runDerivative(*worst->claim.derivative, worst->point->arguments,
                       worst->claim.seeds, {.trace = &trace})
        .IgnoreError();
    functionsAtFault = std::move(trace.functions);
    if (options.wantsCurves)
      check.fault->curve = traceCurve(*worst, check.fault->faultX);
    return check;
  }
  if (trial.derivatives.empty())
    noteObstacle(Obstacle::NoDerivative,
                 "it has no derivative but a stub that traps");
  if (!numAgreed && !hasObstacle)
    explainLackOfSlopes();
  if (!hasObstacle)
    check.status = WitnessCheck::Status::Passed;
  return check;
}
