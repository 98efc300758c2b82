// Draws values of any type.

#include "Sampler.h"
#include "witness/Eval/Limits.h"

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

/// Points take turns in their style. A function of many numbers that must all
/// be positive, or all below 1, would hardly be hit by drawing each on its own.
double Sampler::drawReal(bool isVaried) {
  double sign = below(2) ? 1 : -1;
  if (!isVaried && !isWild)
    return numPoints % 2 ? logUniform(0.1, 1) : logUniform(0.25, 4);
  switch (numPoints % 8) {
  case 1:
    return logUniform(0.25, 4);
  case 3:
    return 0.05 + 0.9 * uniform();
  case 4:
    return sign * logUniform(0.01, isWild ? 1e4 : 50);
  case 5:
    return sign * logUniform(0.05, 1);
  case 7:
    return (numPoints % 16 == 7 ? -1 : sign) * logUniform(1, 10);
  default:
    return sign * logUniform(0.25, 4);
  }
}

RuntimeValue Sampler::draw(const TypeInfo &type, bool isVaried,
                           unsigned depth) {
  constexpr unsigned usualDepth = 8;
  constexpr int64_t overdraft = 1 << 16;
  if (--budget < -overdraft || depth >= limits::valueDepth)
    return {};
  bool mustEnd = budget < 0 || depth > usualDepth;
  if (type.is(TypeClass::Real))
    return RuntimeValue::of(shorten(type.scalar, drawReal(isVaried), 4));
  if (type.isScalar()) {
    uint64_t number = !isWild                          ? below(6)
                      : type.isSigned && below(4) == 0 ? -below(6)
                                                       : below(20);
    return RuntimeValue::of(Scalar::integer(type.scalar, number));
  }
  if (type.isEnum() && !type.members.empty()) {
    size_t index = below(type.members.size());
    if (type.is(TypeClass::Optional))
      index = !mustEnd && below(4);
    for (size_t n = 0;
         mustEnd && type.members[index].isBoxed && n < type.members.size(); ++n)
      index = n;
    return RuntimeValue::enumCase(
        index, draw(*type.members[index].type, isVaried, depth + 1));
  }
  if (!type.isRecord() && !type.isList())
    return {};

  RuntimeValue list = RuntimeValue::list({});
  for (const MemberInfo &member : type.members)
    list.elements.push_back(
        draw(*member.type, isVaried && !member.isNoDerivative, depth + 1));
  size_t count = !type.isArray()           ? type.lanes
                 : mustEnd                 ? 0
                 : isWild && numPoints % 2 ? 1 + below(length)
                                           : length;
  while (count--)
    list.elements.push_back(draw(*type.element, isVaried, depth + 1));
  if (type.isRange() && type.element->isScalar()) {
    Scalar &low = list.elements[0].scalar, &high = list.elements[1].scalar;
    if (low.type.isFloat ? low.asReal() > high.asReal()
                         : low.asSigned() > high.asSigned())
      std::swap(low, high);
  }
  return list;
}

RuntimeValues Sampler::drawPoint(ArrayRef<const TypeInfo *> types,
                                 ArrayRef<uint32_t> selected, bool wild) {
  isWild = wild;
  length = isWild ? 1 + below(16) : numPoints ? 1 + below(5) : 3;
  budget = 1 << 12;
  RuntimeValues point;
  for (auto [index, type] : llvm::enumerate(types))
    point.push_back(draw(*type, llvm::binary_search(selected, index), 0));
  ++numPoints;
  return point;
}
