// The native functions on numbers, and those on values of any type.

#include "../Numbers/FloatFormats.h"
#include "NativeCall.h"

#include <cmath>
#include <numbers>

namespace witness::native {
using Kind = Datum::Kind;

Datum first(NativeCall &call) { return call[0]; }
Data passSeed(NativeCall &, Datum seed) { return {seed}; }
Datum passTangent(NativeCall &, ArrayRef<Datum> tangents) {
  return tangents[0];
}
Datum nothing(NativeCall &call) {
  return call.inout.isAddress() ? call.last() : Datum::unit();
}
Datum opaque(NativeCall &) { return {}; }
Datum never(NativeCall &) { return Datum::boolean(false); }

/// Text is not made, which is right only if making it runs none of the
/// program's code.
static void skipDescription(NativeCall &call, const TypeInfo &type) {
  if (call.machine.loader.mayDescribeItself(type))
    call.machine.refuse("cannot make text of a value that may have a "
                        "description of its own");
}
Datum interpolate(NativeCall &call) {
  skipDescription(call, call.typeOf(0));
  return {};
}
Datum print(NativeCall &call) {
  Machine &machine = call.machine;
  for (Datum item : machine.elementsOfArray(call[0]))
    skipDescription(call,
                    machine.loader.types.describe(machine.typeOfObject(item)));
  return Datum::unit();
}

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
Datum unimplementedJVP(NativeCall &call) {
  return call.machine.trap("the standard library has no JVP for a remainder");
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

/// The library also compares integers of two types, which these do not.
static const TypeInfo &comparedType(NativeCall &call) {
  if (&call.typeOf(0) != &call.typeOf(1))
    call.machine.refuse("cannot compare values of two types");
  return call.typeOf(0);
}
Datum isEqual(NativeCall &call) {
  return Datum::boolean(
      call.math.isEqual(comparedType(call), call[0], call[1]));
}
Datum isUnequal(NativeCall &call) {
  return Datum::boolean(!isEqual(call).bits);
}
Datum isLess(NativeCall &call) {
  return Datum::boolean(call.math.isLess(comparedType(call), call[0], call[1]));
}
Datum isGreater(NativeCall &call) {
  return Datum::boolean(call.math.isLess(comparedType(call), call[1], call[0]));
}
// For a type of the program's own these are the defaults that its witnesses
// call, so they ask only for `<`.
Datum isAtMost(NativeCall &call) {
  return Datum::boolean(call.self.is(TypeClass::Real)
                            ? call.math.isAtMost(call.self, call[0], call[1])
                            : !isGreater(call).bits);
}
Datum isAtLeast(NativeCall &call) {
  return Datum::boolean(call.self.is(TypeClass::Real)
                            ? call.math.isAtLeast(call.self, call[0], call[1])
                            : !isLess(call).bits);
}

static Datum extremeOf(NativeCall &call, ArrayRef<Datum> values,
                       bool wantsGreatest) {
  Datum best = values[0];
  for (Datum value : values.drop_front())
    if (wantsGreatest ? call.math.isAtLeast(call.self, value, best)
                      : call.math.isLess(call.self, value, best))
      best = value;
  return best;
}
/// The arguments, with the elements of the variadic one in its place.
static Data spreadArguments(NativeCall &call) {
  Data values(ArrayRef(call.arguments).drop_back());
  llvm::append_range(values, call.machine.elementsOfArray(call.last()));
  return values;
}
Datum least(NativeCall &call) { return extremeOf(call, call.arguments, false); }
Datum greatest(NativeCall &call) {
  return extremeOf(call, call.arguments, true);
}
Datum leastOfMany(NativeCall &call) {
  return extremeOf(call, spreadArguments(call), false);
}
Datum greatestOfMany(NativeCall &call) {
  return extremeOf(call, spreadArguments(call), true);
}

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

Data primitiveBack(NativeCall &call, Datum seed) {
  Data tangents(call.arguments.size());
  for (uint32_t index : call.binding.parameters)
    tangents[index] =
        gatherTangent(call, index,
                      call.math.evaluate(*call.binding.primitive,
                                         call.arguments, index, seed));
  return tangents;
}

Datum primitiveTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  std::optional<Datum> sum;
  for (uint32_t index : call.binding.parameters) {
    Datum term = call.math.evaluate(*call.binding.primitive, call.arguments,
                                    index, tangents[index]);
    sum = sum ? call.math.evaluate(Primitive::Add, {*sum, term}) : term;
  }
  return sum.value_or(Datum());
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
Data convertBack(NativeCall &call, Datum seed) {
  return {convertNumber(call, seed, call.self, call.typeOf(0))};
}
Datum convertTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return convertNumber(call, tangents[0], call.typeOf(0), call.self);
}
/// A literal that does not fit gives 0. Only generic code can have one.
Datum convertLiteral(NativeCall &call) {
  return call.self.is(TypeClass::Integer) &&
                 !call.math.fits(call[0], call.typeOf(0), call.self)
             ? zero(call)
             : convert(call);
}
/// `init(_:)`, `init(clamping:)` and `init(truncatingIfNeeded:)` agree on an
/// integer that fits. Only the first takes a float.
Datum convertIfExact(NativeCall &call) {
  const TypeInfo &from = call.typeOf(0);
  if (from.is(TypeClass::Integer) && call.resultType().isScalar() &&
      !call.math.fits(call[0], from, call.self))
    return call.machine.refuse(
        "cannot tell whether a conversion traps, clamps or truncates, since "
        "SIL leaves out the labels of 'BinaryInteger.init'");
  return convert(call);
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
  int64_t divisor = call.machine.integerOf(call[0]);
  // The remainder of the least integer by -1 would overflow.
  if (call.self.isSigned && divisor == -1)
    return Datum::boolean(true);
  Datum rest = divisor ? call.math.onIntegers(Builtin::SRem, Builtin::URem,
                                              call.self, call[1], call[0])
                       : call[1];
  return Datum::boolean(call.math.isEqual(call.self, rest, zero(call)));
}
Datum signum(NativeCall &call) {
  return Datum::of(Scalar::integer(
      call.self.scalar, call.math.isLess(call.self, zero(call), call[0]) -
                            call.math.isLess(call.self, call[0], zero(call))));
}
static Datum onSign(NativeCall &call, Builtin builtin) {
  return call.machine.compute(TypedBuiltin::on(builtin, call.self.scalar),
                              call[0]);
}
Datum negate(NativeCall &call) {
  return call.self.is(TypeClass::Real)
             ? onSign(call, Builtin::FNeg)
             : call.math.combine(Primitive::Subtract, call.self, zero(call),
                                 call[0]);
}
/// An integer's is unsigned, so the least integer has one.
Datum magnitude(NativeCall &call) {
  // The comparison also shows the gradient check that there is a kink.
  bool isNegative = call.math.isLess(call.self, call[0], zero(call));
  if (call.self.is(TypeClass::Real))
    return onSign(call, Builtin::FAbs);
  return isNegative
             ? Datum::of(Scalar::integer(call.self.scalar, 0 - call[0].bits))
             : call[0];
}
Datum absolute(NativeCall &call) {
  if (call.self.is(TypeClass::Real))
    return magnitude(call);
  if (!call.self.is(TypeClass::Integer))
    return call.machine.refuse("'abs' has a body only for standard numbers");
  return call.math.isLess(call.self, call[0], zero(call)) ? negate(call)
                                                          : call[0];
}

static Datum real(NativeCall &call, double value) {
  return call.machine.real(call.self.scalar, value);
}
static double realAt(NativeCall &call, size_t index) {
  return call.machine.scalarOf(call[index]).asReal();
}
/// The number with these bits.
static Datum
withBits(NativeCall &call,
         function_ref<uint64_t(uint64_t infinity, uint64_t one)> bits) {
  if (call.self.scalar == float80)
    return call.machine.refuseFloat80();
  uint8_t width = call.self.scalar.width;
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

/// Which operand `minimum` or `maximum` gives. A NaN loses to a number.
static size_t winner(NativeCall &call, bool wantsGreatest) {
  bool firstWins = wantsGreatest
                       ? call.math.isLess(call.self, call[1], call[0])
                       : call.math.isAtMost(call.self, call[0], call[1]);
  return !firstWins && !std::isnan(realAt(call, 1));
}
static Data seedOnly(NativeCall &call, size_t parameter, Datum seed) {
  Data tangents(2, zero(call));
  tangents[parameter] = seed;
  return tangents;
}
Datum minimum(NativeCall &call) { return call[winner(call, false)]; }
Datum maximum(NativeCall &call) { return call[winner(call, true)]; }
Data minimumBack(NativeCall &call, Datum seed) {
  return seedOnly(call, winner(call, false), seed);
}
Data maximumBack(NativeCall &call, Datum seed) {
  return seedOnly(call, winner(call, true), seed);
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

} // namespace witness::native
