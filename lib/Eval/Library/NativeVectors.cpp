// The native functions on SIMD vectors, and their derivatives.

#include "NativeCall.h"

namespace witness::native {

static Datum addLanes(NativeCall &call, const TypeInfo &type, Datum vector) {
  // Unlike 0, this keeps the sign of a sum of negative zeros.
  Datum sum = call.machine.real(type.element->scalar, -0.0);
  for (size_t index = 0; index < type.lanes; ++index)
    sum = call.math.add(*type.element, sum,
                        call.machine.elementOf(vector, index));
  return sum;
}

Datum gatherTangent(NativeCall &call, size_t parameter, Datum tangent) {
  return call.resultType().is(TypeClass::Vector) &&
                 call.typeOf(parameter).isScalar()
             ? addLanes(call, call.resultType(), tangent)
             : tangent;
}

//===----------------------------------------------------------------------===//
// Operators whose derivatives round or sign otherwise than the primitives'
//===----------------------------------------------------------------------===//

/// A vector is subtracted from zero, so its zeros stay positive.
static Datum negated(NativeCall &call, const TypeInfo &type, Datum value) {
  return type.isScalar() ? call.math.evaluate(Primitive::Negate, value)
                         : call.math.evaluate(Primitive::Subtract,
                                              {call.math.zero(type), value});
}
Datum negateLanes(NativeCall &call) {
  return negated(call, call.self, call[0]);
}
Data negateLanesBack(NativeCall &call, Datum seed) {
  return {negated(call, call.self, seed)};
}
Datum negateLanesTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return negated(call, call.self, tangents[0]);
}

Datum difference(NativeCall &call) {
  return call.math.evaluate(Primitive::Subtract, call.arguments);
}
Data differenceBack(NativeCall &call, Datum seed) {
  return {gatherTangent(call, 0, seed),
          negated(call, call.typeOf(1), gatherTangent(call, 1, seed))};
}
Datum differenceTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return call.math.evaluate(Primitive::Subtract, tangents.take_front(2));
}

static Datum times(NativeCall &call, Datum a, Datum b) {
  return call.math.evaluate(Primitive::Multiply, {a, b});
}
static Datum overSquaredDivisor(NativeCall &call, Datum dividend) {
  return call.math.evaluate(Primitive::Divide,
                            {dividend, times(call, call[1], call[1])});
}
Datum quotient(NativeCall &call) {
  return call.math.evaluate(Primitive::Divide, call.arguments);
}
Data quotientBack(NativeCall &call, Datum seed) {
  Datum slope =
      overSquaredDivisor(call, negated(call, call.typeOf(0), call[0]));
  return {gatherTangent(call, 0,
                        call.math.evaluate(Primitive::Divide, {seed, call[1]})),
          gatherTangent(call, 1, times(call, slope, seed))};
}
Datum quotientTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return overSquaredDivisor(
      call, call.math.evaluate(Primitive::Subtract,
                               {times(call, tangents[0], call[1]),
                                times(call, call[0], tangents[1])}));
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

static Datum fill(NativeCall &call, Datum value) {
  return call.machine.aggregate(
      Data(llvm::PowerOf2Ceil(call.self.lanes), value));
}
Datum splat(NativeCall &call) { return fill(call, call[0]); }
Data splatSeed(NativeCall &call, Datum seed) { return {fill(call, seed)}; }
Datum splatTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return fill(call, tangents[0]);
}
Datum sumOfLanes(NativeCall &call) {
  return addLanes(call, call.self, call[0]);
}
Data sumOfSeed(NativeCall &call, Datum seed) {
  return {addLanes(call, call.self, seed)};
}
Datum sumOfTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return addLanes(call, call.self, tangents[0]);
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
Datum lane(NativeCall &call) { return laneTangent(call, call.arguments); }
Datum laneTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return call.machine.elementOf(tangents[1], laneIndex(call));
}
Data laneBack(NativeCall &call, Datum seed) {
  return {{}, call.machine.withElement(zero(call), laneIndex(call), seed)};
}

Datum setLane(NativeCall &call) {
  return call.machine.withElement(call[2], laneIndex(call), call[0]);
}
Data setLaneBack(NativeCall &call, Datum seed) {
  uint32_t index = laneIndex(call);
  return {call.machine.elementOf(seed, index),
          {},
          call.machine.withElement(seed, index,
                                   call.math.zero(*call.self.element))};
}

} // namespace witness::native
