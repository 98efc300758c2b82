// What a derivative owes besides its slopes.

#include "WitnessChecker.h"
#include "witness/Support/Status.h"

using namespace witness;

namespace {
/// An array in a tangent that is neither empty nor as long as it should be.
struct Misfit {
  std::string path;
  size_t computed, expected;
};
} // namespace

static std::optional<Misfit> findMisfit(const RuntimeValue &tangent,
                                        const RuntimeValue &shape,
                                        const TypeInfo &type) {
  size_t count = tangent.elements.size();
  if (type.isArray() && count && count != shape.elements.size())
    return Misfit{"", count, shape.elements.size()};
  for (size_t index = 0; !type.key && tangent.index == shape.index &&
                         index < std::min(count, shape.elements.size());
       ++index)
    if (std::optional<Misfit> inner =
            findMisfit(tangent.elements[index], shape.elements[index],
                       typeOfElement(type, shape, index))) {
      inner->path = spellStep(shape, type, index) + inner->path;
      return inner;
    }
  return std::nullopt;
}

void WitnessChecker::checkShape(const Claim &claim,
                                const RuntimeValues &tangents) {
  bool isVJP = claim.derivative->kind == DerivativeKind::VJP;
  const Chart &chart = targetOf(*claim.derivative);
  for (auto [tangent, shape, type, index] :
       llvm::zip(tangents, chart.zeros, chart.tangentTypes,
                 isVJP ? trial.parameters : trial.results)) {
    std::optional<Misfit> misfit = findMisfit(tangent, shape, *type);
    // A tangent type that is written by hand may allow other shapes.
    if (!misfit ||
        !absl::IsAborted(
            trial.startAfresh()
                .move(
                    (isVJP ? point->arguments : point->results)[index],
                    *(isVJP ? trial.parameterTypes : trial.resultTypes)[index],
                    tangent)
                .status()))
      continue;
    GradientFault &fault = suspect(FaultKind::Shape, claim).fault;
    (isVJP ? fault.parameter : fault.result) = index;
    (isVJP ? fault.parameterPath : fault.resultPath) = misfit->path;
    fault.computed = std::to_string(misfit->computed);
    fault.expected = std::to_string(misfit->expected);
    return;
  }
}

/// Gives whether the linear map has given what is expected of it.
bool WitnessChecker::compare(FaultKind kind, Claim claim,
                             const absl::StatusOr<RuntimeValues> &given,
                             ArrayRef<double> expected) {
  if (isTrap(given.status())) {
    suspect(kind, claim).fault.trap = messageOf(given.status());
    return false;
  }
  if (!given.ok()) {
    noteObstacle(given.status());
    return true;
  }
  Numbers computed = numbersLike(targetOf(*claim.derivative).zeros, *given);
  constexpr double huge = 1e6;
  bool mayOverflow = llvm::any_of(numbersOf(claim.seeds),
                                  [](double x) { return std::abs(x) > huge; });
  double largest = 0;
  for (double number : expected)
    largest = std::max(largest, std::abs(number));
  for (auto [output, number, wanted] : llvm::enumerate(computed, expected)) {
    // The same sum may be taken in another order.
    constexpr double share = 1e-9, cancelled = 1e-13, underflow = 1e-280;
    if (targetOf(*claim.derivative).directions[output].empty() ||
        !std::isfinite(wanted) || (mayOverflow && !std::isfinite(number)) ||
        std::abs(number - wanted) <=
            (point->isNarrow ? 1e3 : 1) *
                    (share * std::abs(wanted) + cancelled * largest) +
                underflow)
      continue;
    claim.output = output;
    if (claim.derivative->kind == DerivativeKind::VJP)
      claim.coordinate = output;
    GradientFault &fault = suspect(kind, claim).fault;
    locate(fault, claim);
    fault.computed = spellNumber(number);
    fault.expected = spellNumber(wanted);
    return false;
  }
  return true;
}

static RuntimeValues scaled(RuntimeValues values, double factor) {
  for (Scalar *leaf : leavesOf(values))
    if (leaf->type.isFloat)
      *leaf =
          Scalar::real(leaf->type, leaf->asReal() * factor, Precision::Wide);
  return values;
}

void WitnessChecker::checkRepeatedCalls(const Claim &claim) {
  const Derivative &derivative = *claim.derivative;
  absl::StatusOr<Derivative::Linearization> linearization =
      trial.linearize(derivative, point->arguments);
  auto apply = [&](const RuntimeValues &seeds) {
    return trial.apply(derivative, linearization->map, seeds);
  };
  absl::StatusOr<RuntimeValues> first =
      linearization.ok() ? apply(claim.seeds) : linearization.status();
  if (!first.ok())
    return;
  Numbers answer = numbersLike(targetOf(derivative).zeros, *first);
  if (!compare(FaultKind::SecondCall, claim, apply(claim.seeds), answer))
    return;
  if (previous && trial.linearizeAgain(derivative, previous->arguments).ok() &&
      !compare(FaultKind::Interference, claim, apply(claim.seeds), answer))
    return;

  // Powers of two change no digits.
  for (double factor : {-1.0, 0x1p10, 0x1p-10, 0x1p30, 0x1p-40}) {
    Claim other = claim;
    other.seeds = scaled(claim.seeds, factor);
    Numbers expected = answer;
    for (double &number : expected)
      number *= factor;
    if (!compare(FaultKind::Linearity, other, apply(other.seeds), expected)) {
      suspects.back().fault.factor = factor;
      return;
    }
  }
}

void WitnessChecker::checkZeroSeed(const Claim &claim,
                                   const RuntimeValues &sparse,
                                   const RuntimeValues &dense) {
  const Derivative &derivative = *claim.derivative;
  bool isAllZero =
      llvm::all_of(numbersOf(sparse), [](double x) { return x == 0; });
  absl::StatusOr<RuntimeValues> expected =
      isAllZero ? RuntimeValues()
                : trial.runDerivative(derivative, point->arguments, dense);
  Claim other = claim;
  other.seeds = sparse;
  if (!expected.ok())
    return;
  absl::StatusOr<RuntimeValues> given =
      trial.runDerivative(derivative, point->arguments, sparse);
  if (compare(FaultKind::Zero, other, given,
              numbersLike(targetOf(derivative).zeros, *expected)) &&
      given.ok())
    checkShape(other, *given);
}

/// The same part of two seeds.
struct WitnessChecker::SeedPart {
  RuntimeValue *sparse, *dense;
  const TypeInfo *type;
};

/// The members, at any depth, that a caller can set by themselves.
void WitnessChecker::collectParts(const SeedPart &whole,
                                  SmallVectorImpl<SeedPart> &parts) {
  size_t count = whole.sparse->elements.size();
  if (!count || !initializers.of(*whole.type).empty())
    return;
  for (size_t index = 0; index < (whole.type->isList() ? 1 : count); ++index) {
    SeedPart part{&whole.sparse->elements[index], &whole.dense->elements[index],
                  &typeOfElement(*whole.type, *whole.sparse, index)};
    if (!part.type->isScalar())
      parts.push_back(part);
    collectParts(part, parts);
  }
}

void WitnessChecker::checkZeroSeeds(const Claim &claim, bool isThorough) {
  const Chart &chart = sourceOf(*claim.derivative);
  RuntimeValues whole;
  for (const TypeInfo *type : chart.tangentTypes) {
    absl::StatusOr<RuntimeValue> zero = trial.startAfresh().zero(*type);
    if (!zero.ok())
      return;
    whole.push_back(std::move(*zero));
  }
  size_t numSuspects = suspects.size();
  if (isThorough || numbersOf(whole).size() != chart.size())
    checkZeroSeed(claim, whole, chart.zeros);
  if (!isThorough)
    return;

  // A caller that uses one member of a result leaves `.zero` in the others.
  RuntimeValues sparse = claim.seeds, dense = claim.seeds;
  SmallVector<SeedPart> parts;
  for (auto [index, type] : llvm::enumerate(chart.tangentTypes)) {
    SeedPart part{&sparse[index], &dense[index], type};
    if (sparse.size() > 1)
      parts.push_back(part);
    collectParts(part, parts);
  }
  size_t first = parts.empty() ? 0 : sampler.below(parts.size());
  unsigned left = 8;
  for (size_t n = 0; n < parts.size() && left && suspects.size() == numSuspects;
       ++n) {
    const SeedPart &part = parts[(first + n) % parts.size()];
    absl::StatusOr<RuntimeValue> zero = trial.startAfresh().zero(*part.type);
    if (!zero.ok() || numbersOf(*zero).size() == numbersOf(*part.sparse).size())
      continue;
    --left;
    // Swapping keeps the inner parts where they are.
    RuntimeValue zeros = scaled({*part.dense}, 0)[0];
    auto swapIn = [&] {
      std::swap(*part.sparse, *zero);
      std::swap(*part.dense, zeros);
    };
    swapIn();
    checkZeroSeed(claim, sparse, dense);
    swapIn();
  }
}

void WitnessChecker::checkFinite(const Claim &given, bool excusesInfinity) {
  // The seeds that are drawn are less than 4.
  Claim claim = given;
  if (llvm::any_of(numbersOf(claim.seeds),
                   [](double x) { return std::abs(x) > 1; }))
    claim.seeds = scaled(claim.seeds, 0.25);
  const Derivative &derivative = *claim.derivative;
  auto findInfinite =
      [&](const RuntimeValues &arguments) -> std::optional<size_t> {
    absl::StatusOr<RuntimeValues> tangents = trial.runDerivative(
        derivative, arguments, claim.seeds, {Precision::Native});
    Numbers numbers = tangents.ok()
                          ? numbersLike(targetOf(derivative).zeros, *tangents)
                          : Numbers();
    const double *found =
        llvm::find_if(numbers, [](double x) { return !std::isfinite(x); });
    if (found == numbers.end())
      return std::nullopt;
    claim.slope = *found;
    return found - numbers.begin();
  };
  std::optional<size_t> output = findInfinite(point->arguments);
  Trace trace;
  absl::StatusOr<RuntimeValues> values =
      output
          ? trial.runOriginal(point->arguments,
                              {.precision = Precision::Native, .trace = &trace})
          : RuntimeValues();
  if (!output || !values.ok() || (excusesInfinity && trace.sawInfinity) ||
      targetOf(derivative).directions[*output].empty() ||
      !areFinite(numbersOf(*values)))
    return;

  // It must be so around the point, and every slope there must be of a modest
  // size.
  RuntimeValues nearby = point->arguments;
  for (Scalar *leaf : leavesOf(nearby))
    if (leaf->type.isFloat)
      *leaf = Scalar::real(leaf->type,
                           leaf->asReal() +
                               (leaf->asReal() == 0 ? 1 : leaf->asReal()) *
                                   1e-4 * (1 + sampler.uniform()));
  bool isVJP = derivative.kind == DerivativeKind::VJP;
  Numbers direction = isVJP ? unitAlong(*output) : numbersOf(claim.seeds);
  absl::StatusOr<Carried> slopes =
                              carry(trial, *point, point->arguments, direction),
                          magnitudes = carry(trial, *point, point->arguments,
                                             direction, Carry::Magnitudes);
  double limit = point->isNarrow ? 1e30 : 1e300;
  if (!findInfinite(nearby) || !slopes.ok() || !magnitudes.ok() ||
      !llvm::all_of(magnitudes->slopes,
                    [&](double size) { return size < limit; }))
    return;
  claim.output = *output;
  claim.coordinate = isVJP ? *output : 0;
  claim.weights = isVJP ? point->weightsOf(numbersOf(claim.seeds))
                        : point->weightOf(*output, 1);
  Estimate truth{slopes->along(claim.weights), 0};
  if (slopes->trace.lostSlope)
    truth = isVJP ? takeDifferences(trial, *point, *output, claim.weights,
                                    Precision::Wide)
                        .local
                  : Estimate();
  if (!truth)
    return;
  findInfinite(point->arguments);
  GradientFault &fault = suspect(FaultKind::NotFinite, claim).fault;
  locate(fault, claim);
  fault.computed = spellNumber(claim.slope);
  fault.expected = spellNumber(truth.slope);
}
