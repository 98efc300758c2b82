// The native functions on numbers and vectors, and those on values of any type.

#include "FloatFormats.h"
#include "NativeCall.h"

#include <cmath>
#include <numbers>

namespace witness::native {
using Kind = Datum::Kind;

Datum first(NativeCall &call) { return call[0]; }
Datum passSeed(NativeCall &, size_t, Datum seed) { return seed; }
Datum passTangent(NativeCall &, size_t, Datum tangent) { return tangent; }
Datum nothing(NativeCall &call) {
  return call.inout.isAddress() ? call.last() : Datum::unit();
}
Datum opaque(NativeCall &) { return {}; }
Datum never(NativeCall &) { return Datum::boolean(false); }

Datum fatalError(NativeCall &call) {
  Datum message = call[1].is(Kind::Aggregate)
                      ? call.machine.elementOf(call[1], 0)
                      : call[1];
  return call.machine.trap(message.is(Kind::Text)
                               ? call.machine.context[NameId(message.index)]
                               : "it reaches a fatal error");
}
Datum forwardModeStub(NativeCall &call) {
  return call.machine.trap(forwardModeDisabled);
}

//===----------------------------------------------------------------------===//
// Any type
//===----------------------------------------------------------------------===//

Datum zero(NativeCall &call) { return call.math.zero(call.self); }
Datum add(NativeCall &call) {
  return call.math.add(call.self, call[0], call[1]);
}
Datum subtract(NativeCall &call) {
  return call.math.combine(Primitive::Subtract, call.self, call[0], call[1]);
}
/// A type that is its own tangent has this function as its witness.
Datum move(NativeCall &call) {
  return &call.typeOf(0) == &call.self && call.self.isRecord()
             ? call.math.add(call.self, call[1], call[0])
             : call.math.move(call.self, call[1], call[0]);
}

Datum isEqual(NativeCall &call) {
  return Datum::boolean(call.math.isEqual(call.self, call[0], call[1]));
}
Datum isUnequal(NativeCall &call) {
  return Datum::boolean(!isEqual(call).bits);
}
Datum isLess(NativeCall &call) {
  return Datum::boolean(call.math.isLess(call.self, call[0], call[1]));
}
Datum isGreater(NativeCall &call) {
  return Datum::boolean(call.math.isLess(call.self, call[1], call[0]));
}
Datum isAtMost(NativeCall &call) {
  return Datum::boolean(call.math.isAtMost(call.self, call[0], call[1]));
}
Datum isAtLeast(NativeCall &call) {
  return Datum::boolean(call.math.isAtMost(call.self, call[1], call[0]));
}
Datum least(NativeCall &call) { return call[isGreater(call).bits]; }
Datum greatest(NativeCall &call) { return call[isAtMost(call).bits]; }

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

Datum primitive(NativeCall &call) {
  if (call.binding.primitive)
    return call.math.evaluate(*call.binding.primitive, call.arguments);
  SmallVector<Scalar, 3> operands;
  for (Datum argument : call.arguments)
    operands.push_back(call.machine.scalarOf(argument));
  if (!operands[0].type.isFloat)
    return call.machine.reject("a floating-point number");
  return call.machine.observed(
      evaluate(*call.binding.math, operands, call.machine.options.precision));
}

static Datum addLanes(NativeCall &call, const TypeInfo &type, Datum vector) {
  Datum sum = call.math.zero(*type.element);
  for (size_t index = 0; index < type.lanes; ++index)
    sum = call.math.add(*type.element, sum,
                        call.machine.elementOf(vector, index));
  return sum;
}

Datum primitiveTangent(NativeCall &call, size_t index, Datum tangent) {
  return call.math.evaluate(*call.binding.primitive, call.arguments, index,
                            tangent);
}

Datum primitiveBack(NativeCall &call, size_t index, Datum seed) {
  Datum tangent = primitiveTangent(call, index, seed);
  return call.resultType().is(TypeClass::Vector) &&
                 call.typeOf(index).isScalar()
             ? addLanes(call, call.resultType(), tangent)
             : tangent;
}

static Datum convertNumber(NativeCall &call, Datum value, const TypeInfo &from,
                           const TypeInfo &to) {
  // `init?(exactly:)` looks the same as a requirement.
  if (!from.isScalar() || !to.isScalar())
    return call.machine.reject("a number");
  return call.math.convert(value, from, to);
}
Datum convert(NativeCall &call) {
  return convertNumber(call, call[0], call.typeOf(0), call.resultType());
}
Datum convertBack(NativeCall &call, size_t, Datum seed) {
  return convertNumber(call, seed, call.self, call.typeOf(0));
}
Datum convertTangent(NativeCall &call, size_t, Datum tangent) {
  return convertNumber(call, tangent, call.typeOf(0), call.self);
}
Datum convertExactly(NativeCall &call) {
  // Whether it was exact is left unknown.
  return call.machine.aggregate({convert(call), Datum()});
}

Datum logicalNot(NativeCall &call) {
  return Datum::boolean(!call.machine.scalarOf(call[0]).bits);
}
Datum multiplyIntegers(NativeCall &call) {
  return call.math.onIntegers(Builtin::SMulWithOverflow,
                              Builtin::UMulWithOverflow, call.self, call[0],
                              call[1]);
}
Datum divideIntegers(NativeCall &call) {
  return call.math.onIntegers(Builtin::SDiv, Builtin::UDiv, call.self, call[0],
                              call[1]);
}
Datum remainderOfIntegers(NativeCall &call) {
  return call.math.onIntegers(Builtin::SRem, Builtin::URem, call.self, call[0],
                              call[1]);
}
Datum isMultiple(NativeCall &call) {
  Datum rest = call.machine.integerOf(call[0])
                   ? call.math.onIntegers(Builtin::SRem, Builtin::URem,
                                          call.self, call[1], call[0])
                   : call[1];
  return Datum::boolean(call.math.isEqual(call.self, rest, zero(call)));
}
Datum signum(NativeCall &call) {
  return Datum::of(Scalar::integer(
      call.self.scalar, call.math.isLess(call.self, zero(call), call[0]) -
                            call.math.isLess(call.self, call[0], zero(call))));
}
Datum negate(NativeCall &call) {
  return call.self.is(TypeClass::Real)
             ? call.math.evaluate(Primitive::Negate, call[0])
             : call.math.combine(Primitive::Subtract, call.self, zero(call),
                                 call[0]);
}
Datum absolute(NativeCall &call) {
  return call.math.isLess(call.self, call[0], zero(call)) ? negate(call)
                                                          : call[0];
}

static Datum real(NativeCall &call, double value) {
  return call.machine.real(call.self.scalar, value);
}
static double realAt(NativeCall &call, size_t index) {
  return call.machine.scalarOf(call[index]).asReal();
}
/// The number with these bits, where `Float80` stands for `Double`.
static Datum
withBits(NativeCall &call,
         function_ref<uint64_t(uint64_t infinity, uint64_t one)> bits) {
  uint8_t width = std::min<uint8_t>(call.self.scalar.width, 64);
  return real(call, decodeFloat(llvm::APInt(
                        width, bits(encodeFloat(INFINITY, width).getZExtValue(),
                                    encodeFloat(1, width).getZExtValue()))));
}

Datum pi(NativeCall &call) {
  // Swift rounds it toward zero.
  constexpr double single = 0x1.921FB4p1;
  bool isRounded = call.self.scalar.width == 32 &&
                   call.machine.options.precision == Precision::Native;
  return real(call, isRounded ? single : std::numbers::pi);
}
Datum infinity(NativeCall &call) { return real(call, INFINITY); }
Datum notANumber(NativeCall &call) { return real(call, NAN); }
Datum ulpOfOne(NativeCall &call) {
  Datum next = withBits(call, [](uint64_t, uint64_t one) { return one + 1; });
  return real(call, next.scalar().asReal() - 1);
}
Datum greatestFinite(NativeCall &call) {
  return withBits(call, [](uint64_t top, uint64_t) { return top - 1; });
}
Datum leastNormal(NativeCall &call) {
  return withBits(call, [](uint64_t top, uint64_t) { return top & -top; });
}
Datum leastNonzero(NativeCall &call) {
  return withBits(call, [](uint64_t, uint64_t) { return 1; });
}

Datum isNaN(NativeCall &call) {
  return Datum::boolean(std::isnan(realAt(call, 0)));
}
Datum isFinite(NativeCall &call) {
  return Datum::boolean(std::isfinite(realAt(call, 0)));
}
Datum isInfinite(NativeCall &call) {
  return Datum::boolean(std::isinf(realAt(call, 0)));
}
Datum isZero(NativeCall &call) {
  return Datum::boolean(call.math.isEqual(call.self, call[0], zero(call)));
}
Datum sign(NativeCall &call) {
  return Datum::at(Kind::Case,
                   (std::signbit(realAt(call, 0)) ? call.machine.known.minus
                                                  : call.machine.known.plus)
                       .index);
}
Datum withSign(NativeCall &call) {
  return real(call, std::copysign(realAt(call, 1), realAt(call, 0)));
}
Datum truncatingRemainder(NativeCall &call) {
  return call.math.evaluate(Primitive::Fmod, {call[1], call[0]});
}

Datum rounded(NativeCall &call) {
  double x = realAt(call, call.arguments.size() - 1);
  if (call.arguments.size() == 1)
    return real(call, std::round(x));
  double results[] = {std::round(x), std::rint(x),
                      std::ceil(x),  std::floor(x),
                      std::trunc(x), x < 0 ? std::floor(x) : std::ceil(x)};
  for (auto [rule, result] :
       llvm::zip(call.machine.known.roundingRules, results))
    if (rule.index == call.machine.caseOf(call[0]))
      return real(call, result);
  return call.machine.reject("a rounding rule");
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

static Datum fill(NativeCall &call, Datum value) {
  return call.machine.aggregate(
      Data(llvm::PowerOf2Ceil(call.self.lanes), value));
}
Datum splat(NativeCall &call) { return fill(call, call[0]); }
Datum splatSeed(NativeCall &call, size_t, Datum seed) {
  return fill(call, seed);
}
Datum splatTangent(NativeCall &call, size_t, Datum tangent) {
  return fill(call, tangent);
}
Datum sumOfLanes(NativeCall &call) {
  return addLanes(call, call.self, call[0]);
}
Datum sumOfSeed(NativeCall &call, size_t, Datum seed) {
  return addLanes(call, call.self, seed);
}
Datum sumOfTangent(NativeCall &call, size_t, Datum tangent) {
  return addLanes(call, call.self, tangent);
}
Datum laneCount(NativeCall &call) { return Datum::integer(call.self.lanes); }

Datum vectorOfLanes(NativeCall &call) {
  if (call.arguments.size() != call.self.lanes)
    return call.machine.reject("the lanes of a vector");
  Datum vector = zero(call);
  for (auto [index, value] : llvm::enumerate(call.arguments))
    vector = call.machine.withElement(vector, index, value);
  return vector;
}

/// The subscript comes just before `self`.
static uint32_t laneIndex(NativeCall &call) {
  uint64_t index = call.machine.integerOf(call[call.arguments.size() - 2]);
  if (index < call.self.lanes)
    return index;
  call.machine.trap("Index out of range");
  return 0;
}
Datum lane(NativeCall &call) { return laneTangent(call, 1, call[1]); }
Datum laneTangent(NativeCall &call, size_t, Datum tangent) {
  return call.machine.elementOf(tangent, laneIndex(call));
}
Datum laneBack(NativeCall &call, size_t, Datum seed) {
  return call.machine.withElement(zero(call), laneIndex(call), seed);
}

Datum setLane(NativeCall &call) {
  return call.machine.withElement(call[2], laneIndex(call), call[0]);
}
static Datum clearLane(NativeCall &call, Datum vector) {
  return call.machine.withElement(vector, laneIndex(call),
                                  call.math.zero(*call.self.element));
}
Datum setLaneBack(NativeCall &call, size_t index, Datum seed) {
  return index ? clearLane(call, seed) : laneTangent(call, index, seed);
}
Datum setLaneTangent(NativeCall &call, size_t index, Datum tangent) {
  return index ? clearLane(call, tangent) : laneBack(call, index, tangent);
}

} // namespace witness::native
