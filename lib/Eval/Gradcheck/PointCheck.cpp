// Compares derivatives with the original at one point.

#include "WitnessChecker.h"
#include "witness/Support/Status.h"

#include <cmath>

using namespace witness;
using Fault = GradientFault::Kind;

struct WitnessChecker::Point {
  const RuntimeValues &arguments;
  RuntimeValues results;
  /// Off by a hair. What is not wrong there too is a tie, or rounding.
  RuntimeValues nudged;
  Sample centre;
  Chart inputs, outputs;
  /// How to read each coordinate of the results' tangent from their leaves.
  std::vector<Direction> readers;
  /// The pullback's seed, what reads the sum that it weights, and the outcome.
  RuntimeValues seeds;
  Direction weights;
  std::optional<Outcome> pullback;
  bool hasNarrowFloat = false;
};

static bool isOnlyHere(const absl::Status &status) {
  return absl::IsAborted(status) || absl::IsUnknown(status) ||
         absl::IsResourceExhausted(status) || absl::IsOutOfRange(status);
}

static std::string spellNumber(double value) {
  return spell(shorten(ScalarType::real(64), value, 7));
}

absl::StatusOr<RuntimeValues>
WitnessChecker::runOriginal(ArrayRef<RuntimeValue> arguments, Trace &trace) {
  interpreter.reset();
  interpreter.options.maxSteps = stepsPerRun;
  interpreter.options.trace = &trace;
  absl::StatusOr<RuntimeValues> values =
      counted(interpreter.call(original, arguments));
  interpreter.options.trace = nullptr;
  return values;
}

absl::StatusOr<WitnessChecker::Outcome>
WitnessChecker::runDerivative(const Derivative &derivative,
                              ArrayRef<RuntimeValue> arguments,
                              ArrayRef<RuntimeValue> seeds, Trace *trace) {
  constexpr uint64_t overhead = 32;
  Trace own;
  interpreter.reset();
  interpreter.options.maxSteps =
      std::min(stepsPerRun * overhead, limits::checkSteps);
  interpreter.options.trace = trace ? trace : &own;
  absl::StatusOr<Derivative::Linearization> linearization =
      counted(derivative.at(arguments));
  absl::StatusOr<RuntimeValues> tangents =
      linearization.ok() ? counted(derivative.apply(linearization->map, seeds))
                         : linearization.status();
  interpreter.options.trace = nullptr;
  if (!tangents.ok())
    return tangents.status();
  return Outcome{std::move(linearization->results), std::move(*tangents),
                 own.sawInfinity};
}

WitnessChecker::Suspect &WitnessChecker::suspect(const Point &point,
                                                 const Derivative &derivative,
                                                 ArrayRef<RuntimeValue> seeds,
                                                 Channel channel) {
  GradientFault fault{channel.first, derivative.kind};
  for (auto [value, type] : llvm::zip(point.arguments, parameterTypes))
    fault.arguments.push_back(
        type->is(TypeClass::Metatype) ? "" : spell(value, *type));
  for (auto [value, type] : llvm::zip(seeds, derivative.inputs))
    fault.seeds.push_back(spell(value, *type));
  return suspects.emplace_back(
      Suspect{std::move(fault), point.arguments, channel});
}

std::optional<WitnessChecker::Outcome>
WitnessChecker::runOrSuspect(const Point &point, const Derivative &derivative,
                             ArrayRef<RuntimeValue> seeds) {
  absl::StatusOr<Outcome> outcome =
      runDerivative(derivative, point.arguments, seeds);
  if (outcome.ok())
    return std::move(*outcome);
  const absl::Status &status = outcome.status();
  if (!absl::IsAborted(status) && !absl::IsUnknown(status)) {
    noteObstacle(status);
    return std::nullopt;
  }
  // A count of 0 or 1 is the edge of a domain: think of `n * power(x, n - 1)`.
  RuntimeValues arguments = point.arguments;
  bool isAtEdge = llvm::any_of(leavesOf(arguments), [](const Scalar *leaf) {
    return !leaf->type.isFloat && leaf->type.width > 1 && leaf->asSigned() <= 1;
  });
  if (!isAtEdge && !runDerivative(derivative, point.nudged, seeds).ok())
    suspect(point, derivative, seeds, {Fault::Trap, 0}).fault.trap =
        messageOf(status);
  return std::nullopt;
}

void WitnessChecker::compareValues(const Point &point,
                                   const Derivative &derivative,
                                   ArrayRef<RuntimeValue> seeds,
                                   Outcome &outcome) {
  const Numbers &expected = point.centre.results;
  Numbers computed = numbersOf(outcome.results);
  if (computed.size() != expected.size()) {
    for (auto [index, type] : llvm::enumerate(resultTypes)) {
      if (numbersOf(outcome.results[index]).size() ==
          numbersOf(point.results[index]).size())
        continue;
      Suspect &found = suspect(point, derivative, seeds, {Fault::Value, 0});
      found.computed = NAN;
      found.fault.result = index;
      found.fault.computed = spell(outcome.results[index], *type);
      found.fault.expected = spell(point.results[index], *type);
    }
    return;
  }
  for (auto [leaf, claimed, truth] : llvm::enumerate(computed, expected)) {
    Channel channel(Fault::Value, leaf);
    if (truth != 0)
      sizes[channel].push_back(std::abs(truth));
    double gap = std::abs(claimed - truth);
    constexpr double tolerance = 1e-6, negligible = 1e-12;
    if (gap <= tolerance * std::abs(truth) ||
        (truth == 0 && gap < negligible) ||
        (!std::isfinite(claimed) && outcome.sawInfinity))
      continue;
    Trace trace;
    absl::StatusOr<RuntimeValues> near = runOriginal(point.nudged, trace);
    absl::StatusOr<Outcome> again =
        runDerivative(derivative, point.nudged, seeds);
    if (!near.ok() || !again.ok() ||
        std::abs(numbersLike(point.results, *near)[leaf] - truth) > gap / 20 ||
        std::abs(numbersLike(point.results, again->results)[leaf] - claimed) >
            gap / 20)
      continue;
    Suspect &found = suspect(point, derivative, seeds, channel);
    found.computed = claimed;
    found.expected = truth;
    std::tie(found.fault.result, found.fault.resultPath) =
        locateLeaf(point.results, resultTypes, leaf);
    found.fault.computed = spellNumber(claimed);
    found.fault.expected = spellNumber(truth);
    return;
  }
}

/// `output` is a coordinate of what the linear map gives.
void WitnessChecker::compareSlope(const Point &point,
                                  const Derivative &derivative,
                                  ArrayRef<RuntimeValue> seeds,
                                  const Outcome &outcome, size_t coordinate,
                                  size_t output, Differences::Verdict verdict) {
  Channel channel(Fault::Slope, coordinate);
  if (verdict.slope != 0)
    sizes[channel].push_back(std::abs(verdict.slope));
  ++numCompared;
  numAgreed += verdict.kind == Differences::Verdict::Agrees;
  if (verdict.kind != Differences::Verdict::Differs)
    return;

  bool isVJP = derivative.kind == DerivativeKind::VJP;
  const Chart &target = isVJP ? point.inputs : point.outputs;
  double claimed = numbersLike(target.zeros, outcome.tangents)[output];
  // Infinity times zero is the edge of a domain, or of the exponents.
  if (!std::isfinite(claimed) && outcome.sawInfinity)
    return;
  absl::StatusOr<Outcome> again =
      runDerivative(derivative, point.nudged, seeds);
  double near =
      again.ok() ? numbersLike(target.zeros, again->tangents)[output] : 0;
  if (!again.ok() || std::isfinite(near) != std::isfinite(claimed) ||
      std::abs(near - claimed) > std::abs(verdict.slope - claimed) / 20)
    return;

  Suspect &found = suspect(point, derivative, seeds, channel);
  found.computed = claimed;
  found.expected = verdict.slope;
  // Constants keep the precision of their type, and large terms may cancel.
  found.allowance = verdict.reference * (point.hasNarrowFloat ? 1e-6 : 1e-10);
  GradientFault &fault = found.fault;
  std::tie(fault.parameter, fault.parameterPath) =
      locateLeaf(point.inputs.zeros, point.inputs.tangentTypes, coordinate);
  fault.parameter = parameters[*fault.parameter];
  if (!isVJP) {
    std::tie(fault.result, fault.resultPath) =
        locateLeaf(target.zeros, target.tangentTypes, output);
    fault.result = results[*fault.result];
  }
  fault.computed = spellNumber(claimed);
  fault.expected = spellNumber(verdict.slope);
}

/// Up to `limit` numbers below `count`, ascending.
static SmallVector<size_t, 16> choose(Sampler &sampler, size_t count,
                                      size_t limit) {
  SmallVector<size_t, 16> chosen;
  for (size_t n = 0; n < count; ++n)
    if (count <= limit || sampler.below(count - n) < limit - chosen.size())
      chosen.push_back(n);
  return chosen;
}

absl::Status WitnessChecker::compareSlopes(const Point &point,
                                           size_t coordinate) {
  absl::StatusOr<Direction> direction =
      counted(point.inputs.directionOf(coordinate));
  if (!direction.ok() || direction->empty())
    return direction.status();
  RuntimeValues moved = point.arguments;
  SmallVector<Scalar *, 8> leaves = leavesOf(moved);
  Numbers start = numbersOf(moved);
  double size = 0, speed = 0;
  for (auto [leaf, slope] : *direction) {
    size = std::max(size, std::abs(start[leaf]));
    speed = std::max(speed, std::abs(slope));
  }
  auto sample = [&](double distance) -> std::optional<Sample> {
    for (auto [leaf, slope] : *direction)
      if (leaves[leaf]->type.isFloat)
        *leaves[leaf] =
            Scalar::real(leaves[leaf]->type, start[leaf] + slope * distance,
                         Precision::Wide);
    Trace trace;
    absl::StatusOr<RuntimeValues> values = runOriginal(moved, trace);
    return values.ok() ? std::optional(Sample{numbersOf(*values), trace.path})
                       : std::nullopt;
  };
  // Even beside a huge number, some step must be short enough to see stairs.
  size = std::min(size, std::max(1e4, size * 1e-5));
  Differences differences(sample, point.centre, (size == 0 ? 1 : size) / speed);

  for (const Derivative &derivative : derivatives) {
    if (derivative.kind == DerivativeKind::VJP) {
      if (point.pullback)
        compareSlope(point, derivative, point.seeds, *point.pullback,
                     coordinate, coordinate,
                     differences.judge(
                         point.weights,
                         numbersLike(point.inputs.zeros,
                                     point.pullback->tangents)[coordinate]));
      continue;
    }
    Numbers unit(point.inputs.size());
    unit[coordinate] = sampler.drawSeed();
    RuntimeValues seeds = point.inputs.tangents(unit);
    std::optional<Outcome> outcome = runOrSuspect(point, derivative, seeds);
    if (!outcome)
      continue;
    compareValues(point, derivative, seeds, *outcome);
    Numbers claimed = numbersLike(point.outputs.zeros, outcome->tangents);
    constexpr size_t maxOutputs = 16;
    for (size_t output : choose(sampler, claimed.size(), maxOutputs)) {
      Direction weights = point.readers[output];
      for (auto &[leaf, weight] : weights)
        weight *= unit[coordinate];
      if (!weights.empty())
        compareSlope(point, derivative, seeds, *outcome, coordinate, output,
                     differences.judge(weights, claimed[output]));
    }
  }
  return absl::OkStatus();
}

/// Draws the pullback's seed. At every other point it is on one result only, so
/// that a large result does not drown a small one.
absl::Status WitnessChecker::findWeights(Point &point) {
  size_t count = point.outputs.size();
  constexpr size_t maxSeeded = 64;
  Numbers seed(count);
  point.readers.resize(count);
  std::vector<Direction> directions;
  for (size_t output :
       choose(sampler, count, check.numPoints % 2 ? 1 : maxSeeded)) {
    absl::StatusOr<Direction> direction =
        counted(point.outputs.directionOf(output));
    if (!direction.ok())
      return direction.status();
    auto dot = [&](const Direction &other) {
      double sum = 0;
      for (auto [leaf, slope] : *direction)
        for (auto [otherLeaf, otherSlope] : other)
          sum += leaf == otherLeaf ? slope * otherSlope : 0;
      return sum;
    };
    double norm = dot(*direction);
    for (const Direction &other : directions)
      if (constexpr double skew = 1e-7; std::abs(dot(other)) > skew * norm)
        return absl::UnimplementedError(
            "the result's 'move(by:)' mixes the members of its tangent");
    directions.push_back(*direction);
    seed[output] = direction->empty() ? 0 : sampler.drawSeed();
    for (auto [leaf, slope] : *direction) {
      point.readers[output].emplace_back(leaf, slope / norm);
      point.weights.emplace_back(leaf, seed[output] * slope / norm);
    }
  }
  point.seeds = point.outputs.tangents(seed);
  return absl::OkStatus();
}

absl::Status WitnessChecker::checkPoint(const RuntimeValues &arguments) {
  auto refuse = [&](const absl::Status &status) {
    if (!isOnlyHere(status))
      noteObstacle(status);
    return status;
  };
  Trace trace;
  absl::StatusOr<RuntimeValues> values = runOriginal(arguments, trace);
  if (!values.ok())
    return refuse(values.status());
  Point point{arguments, std::move(*values), arguments};
  point.centre = {numbersOf(point.results), trace.path};
  if (!llvm::all_of(point.centre.results,
                    [](double x) { return std::isfinite(x); }))
    return absl::OutOfRangeError("the result is not finite");
  for (Scalar *leaf : leavesOf(point.nudged)) {
    if (!leaf->type.isFloat)
      continue;
    constexpr double hair = 1e-11;
    *leaf = Scalar::real(
        leaf->type, leaf->asReal() * (1 + hair * (0.5 + sampler.uniform())),
        Precision::Wide);
    point.hasNarrowFloat |= leaf->type.width < 64;
  }

  absl::StatusOr<Chart> inputs = Chart::at(interpreter, arguments,
                                           parameterTypes, parameters),
                        outputs = Chart::at(interpreter, point.results,
                                            resultTypes, results);
  if (!inputs.ok() || !outputs.ok())
    return refuse(inputs.ok() ? outputs.status() : inputs.status());
  point.inputs = std::move(*inputs);
  point.outputs = std::move(*outputs);
  if (absl::Status status = findWeights(point); !status.ok())
    return refuse(status);

  // A thunk around the stub looks like a JVP until it runs.
  llvm::erase_if(derivatives, [&](const Derivative &derivative) {
    return !check.numPoints && derivative.kind == DerivativeKind::JVP &&
           runDerivative(derivative, arguments, point.inputs.zeros)
                   .status()
                   .message() == forwardModeDisabled;
  });
  if (!derivatives.empty() && derivatives[0].kind == DerivativeKind::VJP &&
      (point.pullback = runOrSuspect(point, derivatives[0], point.seeds)))
    compareValues(point, derivatives[0], point.seeds, *point.pullback);
  else if (!obstacle.ok() && derivatives.size() < 2)
    return obstacle;

  constexpr size_t maxCoordinates = 32;
  for (size_t coordinate : choose(sampler, point.inputs.size(), maxCoordinates))
    if (absl::Status status =
            hasBudget() ? compareSlopes(point, coordinate) : absl::OkStatus();
        !status.ok())
      return refuse(status);
  ++check.numPoints;
  return absl::OkStatus();
}
