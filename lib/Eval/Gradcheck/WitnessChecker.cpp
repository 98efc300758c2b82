// Draws the points for a witness, and weighs what was found at them.

#include "WitnessChecker.h"
#include "witness/IR/FunctionType.h"
#include "witness/Support/Status.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace witness;

WitnessChecker::WitnessChecker(Interpreter &interpreter,
                               const Provided<Witness> &witness, uint64_t seed)
    // A witness gets the same points whatever else is in its module.
    : interpreter(interpreter),
      sampler(seed + llvm::xxh3_64bits(
                         interpreter.program.context[witness->original.name])),
      check{witness},
      parameters(
          interpreter.program.context[witness->configuration.parameters]),
      results(interpreter.program.context[witness->configuration.results]) {}

/// Whether a function has no way to return.
static bool isStub(Program &program, NameId name, const Module *client) {
  std::optional<Provided<Function>> function =
      program.findFunction(name, client);
  const Body *body = function ? function->item.body : nullptr;
  return body && body->blocks.size() == 1 && !body->instructions.empty() &&
         body->instructions.back().opcode == Opcode::Unreachable;
}

absl::Status WitnessChecker::prepare() {
  const Witness &witness = check.witness.item;
  Program &program = interpreter.program;
  absl::StatusOr<SmallVector<TypeId>> arguments = interpreter.chooseArguments(
      {signatureOf(program.context, witness.original.type),
       witness.configuration.signature},
      check.witness.module);
  if (!arguments.ok())
    return arguments.status();
  check.genericArguments = *arguments;
  absl::StatusOr<Callable> found =
      interpreter.findOriginal(check.witness, *arguments);
  if (!found.ok())
    return found.status();
  original = *found;
  resultTypes = original.convention().semanticResults();
  for (const Convention::Entry &parameter : original.convention().parameters)
    parameterTypes.push_back(parameter.type);

  for (DerivativeKind kind : {DerivativeKind::VJP, DerivativeKind::JVP}) {
    NameId name = witness.derivative(kind).name;
    if (!name || isStub(program, name, check.witness.module))
      continue;
    absl::StatusOr<Derivative> derivative =
        Derivative::find(interpreter, check.witness, kind, *arguments);
    if (!derivative.ok())
      noteObstacle(derivative.status());
    else if (derivative->parameters.size() != parameterTypes.size() ||
             derivative->results.size() != resultTypes.size())
      noteObstacle(absl::UnimplementedError(
          "the derivative's type does not fit the original"));
    else
      derivatives.push_back(*derivative);
  }
  if (derivatives.empty())
    return absl::UnimplementedError(
        "it has no derivative but a stub that traps");
  return absl::OkStatus();
}

void WitnessChecker::noteObstacle(const absl::Status &status) {
  if (!obstacle.ok())
    return;
  obstacle = status;
  check.location = interpreter.failureLocation();
}

bool WitnessChecker::hasBudget() const {
  constexpr uint64_t usual = 20'000'000, enoughPoints = 8;
  return steps < (check.numPoints < enoughPoints ? limits::checkSteps : usual);
}

void WitnessChecker::drawPoints() {
  constexpr unsigned wanted = 48, tameDraws = 160, maxDraws = 480,
                     maxObstacles = 16;
  // Most runs that take long never end, so more time is given only by need.
  constexpr uint64_t leastSteps = 100'000, mostSteps = 25'600'000;
  stepsPerRun = leastSteps;
  unsigned numObstacles = 0, numTimeouts = 0;
  absl::Status last;
  for (unsigned draw = 0;
       check.numPoints < wanted && numObstacles < maxObstacles &&
       draw < (check.numPoints ? tameDraws : maxDraws) && hasBudget();
       ++draw) {
    absl::Status status =
        visit(sampler.drawPoint(parameterTypes, parameters, draw >= tameDraws));
    numObstacles +=
        absl::IsUnimplemented(status) || absl::IsInvalidArgument(status);
    if (!status.ok())
      last = status;
    if (absl::IsResourceExhausted(status) &&
        ++numTimeouts > 2 * check.numPoints + 2) {
      if (stepsPerRun >= mostSteps)
        break;
      stepsPerRun *= 16;
      numTimeouts = 0;
    }
    // Tame draws that miss the domain are often a comparison away from it.
    if (draw + 1 == tameDraws && !check.numPoints)
      steer();
  }
  steer();
  if (!check.numPoints)
    noteObstacle(absl::UnimplementedError(
        "no point could be checked: at the last, " + messageOf(last).str()));
}

const WitnessChecker::Suspect *WitnessChecker::findFault() {
  std::map<Channel, double> typical;
  for (auto &[channel, seen] : sizes) {
    llvm::sort(seen);
    typical[channel] = seen[seen.size() / 2];
  }
  // A difference counts if it is large, or if it is small but everywhere.
  constexpr double large = 1e-4, share = 5, small = 1e-5, plain = 1e-2;
  auto ratioOf = [&](const Suspect &suspect, double typicalShare) {
    if (suspect.fault.kind == GradientFault::Kind::Trap ||
        !std::isfinite(suspect.computed))
      return plain / 2;
    return (std::abs(suspect.computed - suspect.expected) - suspect.allowance) /
           (std::max(std::abs(suspect.computed), std::abs(suspect.expected)) +
            typicalShare * typical[suspect.channel]);
  };
  std::map<Channel, size_t> numSmall;
  for (const Suspect &suspect : suspects)
    numSmall[suspect.channel] += ratioOf(suspect, 1) > small;

  // The first plain one is shown, since early points have the simplest numbers.
  const Suspect *worst = nullptr;
  double worstRatio = 0;
  for (const Suspect &suspect : suspects) {
    double ratio = std::min(ratioOf(suspect, share), plain);
    size_t count = numSmall[suspect.channel];
    bool isEverywhere = count >= 8 && count * 2 > sizes[suspect.channel].size();
    if (ratio > worstRatio && (ratio > large || isEverywhere))
      worst = &suspect, worstRatio = ratio;
  }
  return worst;
}

WitnessCheck WitnessChecker::run() {
  interpreter.options.precision = Precision::Wide;
  if (absl::Status status = prepare(); !status.ok()) {
    check.reason = messageOf(obstacle.ok() ? status : obstacle);
    return check;
  }
  drawPoints();
  for (const Derivative &derivative : derivatives)
    check.derivatives.push_back(derivative.kind);

  if (const Suspect *worst = findFault()) {
    check.status = WitnessCheck::Status::Failed;
    check.fault = worst->fault;
    check.location = {};
    functionsAtFault = survey(worst->point).functions;
    return check;
  }
  if (derivatives.empty())
    noteObstacle(
        absl::UnimplementedError("it has no derivative but a stub that traps"));
  if (numCompared && !numAgreed)
    noteObstacle(
        absl::UnimplementedError("finite differences settle at no point"));
  if (obstacle.ok())
    check.status = WitnessCheck::Status::Passed;
  else if (llvm::any_of(parameterTypes, [](const TypeInfo *type) {
             return type->is(TypeClass::Function);
           }))
    check.reason = "it takes a function, and none can be drawn";
  else
    check.reason = messageOf(obstacle);
  return check;
}
