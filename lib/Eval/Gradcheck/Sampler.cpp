// Draws values of any type.

#include "Sampler.h"
#include "witness/IR/NominalType.h"

#include <cmath>

using namespace witness;

Scalar witness::shorten(ScalarType type, double value, int digits) {
  if (std::isnormal(value)) {
    double exponent = digits - 1 - std::floor(std::log10(std::abs(value)));
    double power = std::pow(10, std::abs(exponent));
    if (std::isfinite(power))
      value = exponent >= 0 ? std::round(value * power) / power
                            : std::round(value / power) * power;
  }
  return Scalar::real(type, value);
}

double Sampler::logUniform(double low, double high) {
  return low * std::pow(high / low, uniform());
}

double Sampler::drawSeed() {
  // Multiples of 1/16 are exact in every type.
  constexpr size_t least = 20, count = 36;
  return double(least + below(count)) / (below(2) ? 16 : -16);
}

/// Adding such a number and taking it away again rounds to a whole number.
static bool isRoundingConstant(double size) {
  return llvm::is_contained({0x1p23, 0x1.8p23, 0x1p52, 0x1.8p52}, size);
}

void Sampler::noteFunctions(const Trace &trace) {
  Program &program = trial.interpreter.program;
  const Context &context = program.context;
  size_t numScanned = scanned.size();
  for (uint32_t name : trace.functions) {
    if (!scanned.insert(name).second)
      continue;
    std::optional<Provided<Function>> function =
        program.findFunction(NameId(name), nullptr);
    std::optional<Provided<Global>> global =
        function ? std::nullopt : program.findGlobal(NameId(name), nullptr);
    const Body *body = function ? function->item.body
                       : global ? global->item.body
                                : nullptr;
    for (const Instruction &instruction :
         body ? body->instructions : ArrayRef<Instruction>()) {
      std::optional<Scalar> literal =
          infoOf(instruction.opcode).kind == OpKind::Literal
              ? Scalar::ofLiteral(context, context.view(*body, instruction))
              : std::nullopt;
      // The usual draws cover what is near 1, and the ends of a type are no
      // scale.
      constexpr double near = 8, far = 1e30, longest = 4096;
      double size = literal ? std::abs(numberOf(*literal)) : 0;
      if (size == 0 || !(size < far && size > 1 / far))
        continue;
      if (literal->type.isFloat && (size > near || size < 1 / near) &&
          !isRoundingConstant(size))
        scales.push_back(size);
      // Words are the lengths of strings.
      if (!literal->type.isFloat && size > 1 && size <= longest &&
          builtinNameOf(context, context.view(*body, instruction).type()) ==
              "Int64")
        counts.push_back(int64_t(size));
    }
  }
  auto tidy = [](auto &list) {
    llvm::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  };
  if (scanned.size() != numScanned) {
    tidy(scales);
    tidy(counts);
  }
}

void Sampler::noteOutcome(const RuntimeValues &point, bool hasReturned) {
  constexpr size_t maxKept = 16;
  numReturned += hasReturned;
  if (hasReturned && workingPoints.size() < maxKept)
    workingPoints.push_back(point);
}

/// A constant is a scale, the centre of a peak, or a rate.
double Sampler::drawNearScale() {
  double scale = below(3)   ? commonScale
                 : below(2) ? 1
                            : scales[below(scales.size())];
  return below(2) ? scale * logUniform(0.5, 2)
                  : scale * (1 + (below(2) ? 1 : -1) * logUniform(0.002, 0.2));
}

Scalar Sampler::drawReal(ScalarType type, bool isVaried) {
  double sign = below(2) ? 1 : -1;
  auto drawn = [&] {
    if (!isVaried && !isBold && numbers != NumberStyle::OwnScale)
      return numDrawn % 2 ? logUniform(0.1, 1) : logUniform(0.25, 4);
    switch (numbers) {
    case NumberStyle::Signed:
      return sign * logUniform(0.25, 4);
    case NumberStyle::Positive:
      return logUniform(0.25, 4);
    case NumberStyle::Fraction:
      return 0.05 + 0.9 * uniform();
    case NumberStyle::AboveOne:
      return logUniform(1.05, 10);
    case NumberStyle::Small:
      return sign * logUniform(0.05, 1);
    case NumberStyle::Negative:
      return (numDrawn % 3 ? sign : -1) * logUniform(1, 10);
    case NumberStyle::Broad:
      return sign * logUniform(0.01, 50);
    case NumberStyle::Extreme:
      return sign * logUniform(1e-3, 1e4);
    case NumberStyle::OwnScale:
      return (isBold ? sign : 1) * drawNearScale();
    }
    llvm_unreachable("every style is handled");
  };
  return shorten(type, drawn(), 4);
}

int64_t Sampler::drawInteger(const TypeInfo &type) {
  if (!isBold || type.is(TypeClass::Bool))
    return int64_t(below(6));
  int64_t number = !counts.empty() && below(3) == 0
                       ? counts[below(counts.size())] + int64_t(below(3)) - 1
                   : isLong ? int64_t(logUniform(6, 300))
                            : int64_t(below(20));
  return type.isSigned && below(3) == 0 ? -1 - number % 8 : number;
}

size_t Sampler::drawLength() {
  // The longer nothing has worked, the longer they get.
  constexpr unsigned patience = 24, maxDoublings = 7;
  unsigned doublings =
      numReturned ? 0 : std::min(numDrawn / patience, maxDoublings);
  if (!counts.empty() && (isLong || doublings) && below(2))
    if (size_t count = counts[below(counts.size())]; doublings || count <= 64)
      return count + (below(3) == 0);
  if (doublings)
    return 1 + below(size_t(8) << below(doublings + 1));
  return isLong ? 6 + below(30) : numDrawn == 1 ? 3 : 1 + below(5);
}

size_t Sampler::lengthAt(Position position) {
  uint64_t key = lengths == LengthStyle::Equal     ? 0
                 : lengths == LengthStyle::ByDepth ? position.arrayDepth
                                                   : position.key;
  auto [entry, isNew] = chosenLengths.try_emplace(key);
  if (isNew)
    entry->second = drawLength();
  // A matrix of long rows would be slow.
  constexpr size_t longestRow = 12;
  return position.arrayDepth && numReturned && entry->second
             ? 1 + (entry->second - 1) % longestRow
             : entry->second;
}

Sampler::Position Sampler::Position::member(size_t index,
                                            bool hasDerivative) const {
  return {isVaried && hasDerivative, depth + 1, arrayDepth,
          hashStep(key, index)};
}

bool Sampler::isConstructed(const TypeInfo &type) {
  return !initializers.of(type).empty();
}

/// A closure would not outlive its run, and a `Float` must be one.
static void settle(RuntimeValue &value) {
  if (value.kind == RuntimeValue::Kind::Closure)
    value = {RuntimeValue::Kind::Sample, 1};
  else if (value.scalar.type.isFloat && value.scalar.type.width < 64)
    value.scalar = Scalar::real(value.scalar.type, value.scalar.asReal());
  for (RuntimeValue &element : value.elements)
    settle(element);
}

std::optional<RuntimeValue> Sampler::construct(const TypeInfo &type,
                                               Position position) {
  ArrayRef<Callable> candidates = initializers.of(type);
  constexpr unsigned maxTries = 8;
  for (unsigned attempt = 0;
       attempt < maxTries && !candidates.empty() && budget > 0; ++attempt) {
    // The elements of an array are made alike.
    Callable initializer = candidates[(numDrawn + attempt) % candidates.size()];
    RuntimeValues arguments;
    for (auto [index, parameter] :
         llvm::enumerate(initializer.convention().parameters))
      arguments.push_back(draw(*parameter.type, position.member(index)));
    absl::StatusOr<RuntimeValues> results =
        trial.startAfresh().call(initializer, arguments);
    trial.steps += trial.interpreter.stepsTaken();
    if (!results.ok() || (initializer.convention().results[0].type != &type &&
                          !results->front().index))
      continue;
    RuntimeValue value = initializer.convention().results[0].type == &type
                             ? results->front()
                             : results->front().elements[0];
    if (!leavesOf(value).empty() &&
        llvm::none_of(leavesOf(arguments),
                      [](Scalar *leaf) { return leaf->type.isFloat; })) {
      // A model that starts at zero is then trained.
      const TypeInfo &tangent = trial.interpreter.tangentOf(type);
      absl::StatusOr<RuntimeValue> step =
          uniformTangent(value, type, tangent, 0);
      for (Scalar *leaf :
           step.ok() ? leavesOf(*step) : SmallVector<Scalar *, 8>())
        if (leaf->type.isFloat)
          *leaf = shorten(leaf->type, uniform(), 3);
      if (step.ok())
        value = trial.interpreter.move(value, type, *step).value_or(value);
    }
    settle(value);
    return value;
  }
  return std::nullopt;
}

RuntimeValue Sampler::draw(const TypeInfo &type, Position position) {
  constexpr unsigned usualDepth = 8;
  constexpr int64_t overdraft = 1 << 16;
  if (--budget < -overdraft || position.depth >= limits::valueDepth)
    return {};
  bool mustEnd = budget < 0 || position.depth > usualDepth;
  if (type.is(TypeClass::Real))
    return RuntimeValue::of(drawReal(type.scalar, position.isVaried));
  if (type.isScalar())
    return RuntimeValue::of(Scalar::ofBits(
        type.scalar,
        llvm::APInt(64, drawInteger(type)).sextOrTrunc(type.scalar.width)));
  if (type.is(TypeClass::Function))
    return {RuntimeValue::Kind::Sample, uint32_t(1 + below(9))};
  if (type.isEnum() && !type.members.empty()) {
    size_t index = below(type.members.size());
    if (type.is(TypeClass::Optional))
      index = !mustEnd && below(4);
    for (size_t n = 0;
         mustEnd && type.members[index].isBoxed && n < type.members.size(); ++n)
      index = n;
    return RuntimeValue::enumCase(
        index, draw(*type.members[index].type, position.member(index)));
  }
  if (!type.isRecord() && !type.isList())
    return {};
  if (std::optional<RuntimeValue> made =
          mustEnd ? std::nullopt : construct(type, position))
    return *made;

  RuntimeValue list = RuntimeValue::list({});
  for (auto [index, member] : llvm::enumerate(type.members))
    list.elements.push_back(
        draw(*member.type, position.member(index, !member.isNoDerivative)));
  size_t count = !type.isArray() && !type.key ? type.lanes
                 : mustEnd                    ? 0
                                              : lengthAt(position);
  Position inner = position.member(0);
  inner.arrayDepth += type.isArray();
  while (count--) {
    RuntimeValue element = draw(*type.element, inner);
    if (type.key)
      list.insert(draw(*type.key, inner), std::move(element));
    else
      list.elements.push_back(std::move(element));
  }
  if (type.isRange() && type.element->isScalar() &&
      numberOf(list.elements[0].scalar) > numberOf(list.elements[1].scalar))
    std::swap(list.elements[0], list.elements[1]);
  return list;
}

void Sampler::redrawFloats(RuntimeValue &value, const TypeInfo &type,
                           Position position) {
  if (type.is(TypeClass::Real))
    value.scalar = drawReal(type.scalar, position.isVaried);
  if (type.isRange() || isConstructed(type))
    return;
  for (auto [index, element] : llvm::enumerate(value.elements))
    redrawFloats(
        element, typeOfElement(type, value, index),
        position.member(index, !type.isRecord() ||
                                   !type.members[index].isNoDerivative));
}

void Sampler::markLeaves(const RuntimeValue &value, const TypeInfo &type,
                         bool isFree, SmallVectorImpl<bool> &marks) {
  if (value.kind == RuntimeValue::Kind::Scalar)
    marks.push_back(isFree);
  isFree &= !type.isRange() && !isConstructed(type);
  for (auto [index, element] : llvm::enumerate(value.elements))
    markLeaves(element, typeOfElement(type, value, index), isFree, marks);
}

SmallVector<bool, 8> Sampler::findFreeLeaves(ArrayRef<RuntimeValue> point) {
  SmallVector<bool, 8> marks;
  for (auto [value, type] : llvm::zip(point, trial.parameterTypes))
    markLeaves(value, *type, /*isFree=*/true, marks);
  return marks;
}

void Sampler::groupArrays(RuntimeValue &value, const TypeInfo &type,
                          uint64_t key, ArrayGroups &groups) {
  if (type.isArray())
    groups[key].push_back(&value);
  if (!isConstructed(type))
    for (auto [index, element] : llvm::enumerate(value.elements))
      groupArrays(element, typeOfElement(type, value, index),
                  hashStep(key, type.isList() ? 0 : index), groups);
}

Sampler::ArrayGroups Sampler::findFreeArrays(RuntimeValues &point) {
  ArrayGroups groups;
  for (auto [index, type] : llvm::enumerate(trial.parameterTypes))
    groupArrays(point[index], *type, hashStep(0, index), groups);
  return groups;
}

void Sampler::chooseStyles() {
  using enum NumberStyle;
  static constexpr NumberStyle usual[] = {
      Signed,   Positive, Signed,   Fraction, Broad,  Small,
      AboveOne, Negative, Positive, Signed,   Extreme};
  // The first points are the simplest, since a fault is shown where it is found
  // first.
  constexpr unsigned numSimple = 8;
  bool isSimple = numDrawn <= numSimple;
  numbers = !isSimple && !scales.empty() && below(3) == 0
                ? OwnScale
                : usual[(numDrawn - 1) % std::size(usual)];
  if (numbers == OwnScale)
    commonScale = std::pow(scales[below(scales.size())],
                           std::array{1.0, 1.0, 1.0, -1.0, 0.5}[below(5)]);
  isBold = !isSimple && below(5) < 2;
  isLong = !isSimple && below(6) == 0;
  lengths =
      numDrawn < numSimple / 2 ? LengthStyle::Equal : LengthStyle(below(3));
}

RuntimeValues Sampler::drawPoint(std::optional<size_t> length) {
  ++numDrawn;
  chooseStyles();
  chosenLengths.clear();
  budget = 1 << 12;
  if (length) {
    numbers = NumberStyle::Fraction;
    lengths = LengthStyle::Equal;
    isBold = isLong = false;
    chosenLengths[0] = *length;
  }
  bool isReused = !length && !workingPoints.empty() &&
                  4 * numReturned < numDrawn && below(2);
  RuntimeValues point =
      isReused ? workingPoints[below(workingPoints.size())] : RuntimeValues();
  for (auto [index, type] : llvm::enumerate(trial.parameterTypes)) {
    Position position = Position{true, 0, 0, 0}.member(
        index, llvm::binary_search(trial.parameters, index));
    if (isReused)
      redrawFloats(point[index], *type, position);
    else
      point.push_back(draw(*type, position));
  }
  return point;
}
