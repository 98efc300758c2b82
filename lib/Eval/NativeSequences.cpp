// The native functions on sequences and arrays, and their derivatives.

#include "NativeCall.h"

#include <cmath>

namespace witness::native {
using Kind = Datum::Kind;

//===----------------------------------------------------------------------===//
// Sequences
//===----------------------------------------------------------------------===//

static uint64_t lengthOf(NativeCall &call, const TypeInfo &type,
                         Datum sequence);

/// How far an integer can go up or down before it overflows.
static uint64_t roomOf(const TypeInfo &type, Scalar value, bool ascends) {
  uint64_t greatest = llvm::maxUIntN(type.scalar.width);
  // Flipping the sign bit orders signed integers as unsigned ones.
  uint64_t rank = value.bits ^ (type.isSigned ? greatest / 2 + 1 : 0);
  return ascends ? greatest - rank : rank;
}

static uint64_t sizeOfStep(int64_t stride) {
  return stride < 0 ? 0 - uint64_t(stride) : stride;
}

/// The number that is `count` strides from `start`, unless that overflows.
static std::optional<Datum> advance(NativeCall &call, const TypeInfo &type,
                                    Datum start, Scalar stride,
                                    uint64_t count) {
  Machine &machine = call.machine;
  if (!count)
    return start;
  if (type.is(TypeClass::Real))
    return call.math.evaluate(
        Primitive::Fma,
        {machine.real(type.scalar, double(count)), Datum::of(stride), start});
  Scalar first = machine.scalarOf(start);
  bool overflows = false;
  if (llvm::SaturatingMultiply(count, sizeOfStep(stride.asSigned()),
                               &overflows) >
          roomOf(type, first, stride.asSigned() > 0) ||
      overflows)
    return std::nullopt;
  return Datum::of(
      Scalar::integer(first.type, first.bits + count * stride.bits));
}

/// A stride ends where an integer overflows. But the library first converts
/// the step to the integer's type, or the sum if the step is toward zero, and
/// that can trap.
static bool trapsAfter(const TypeInfo &type, Scalar value, int64_t stride) {
  if (!type.isSigned)
    return stride == INT64_MIN ||
           !llvm::isUIntN(type.scalar.width, sizeOfStep(stride));
  return (value.asSigned() < 0) == (stride < 0)
             ? !llvm::isIntN(type.scalar.width, stride)
             : sizeOfStep(stride) > roomOf(type, value, stride > 0);
}

/// Element `position` of a range or a stride, if that is within its bounds.
static std::optional<Datum> stepAt(NativeCall &call, const TypeInfo &type,
                                   Datum bounds, uint64_t position) {
  Machine &machine = call.machine;
  const TypeInfo &element = *type.element;
  Datum start = machine.elementOf(bounds, 0),
        end = machine.elementOf(bounds, 1);
  Scalar stride = machine.scalarOf(
      type.isRange() ? Datum::integer(1) : machine.elementOf(bounds, 2));
  if (!element.is(TypeClass::Real) && !element.is(TypeClass::Integer))
    machine.reject("a number");
  if (machine.hasFailed())
    return std::nullopt;
  bool ascends =
      stride.type.isFloat ? stride.asReal() > 0 : stride.asSigned() > 0;
  // A NaN reaches no end, and is reached by nothing.
  auto reachesEnd = [&](Datum value) {
    return ascends ? call.math.isAtLeast(element, value, end)
                   : call.math.isAtMost(element, value, end);
  };

  std::optional<Datum> value = advance(call, element, start, stride, position);
  if (!value)
    return std::nullopt;
  if (!reachesEnd(*value)) {
    if (element.is(TypeClass::Integer) &&
        trapsAfter(element, machine.scalarOf(*value), stride.asSigned()))
      machine.trap("the stride does not fit the integer type");
    return machine.hasFailed() ? std::nullopt : value;
  }
  if (type.is(TypeClass::Range) || type.is(TypeClass::StrideTo) ||
      !call.math.isEqual(element, *value, end))
    return std::nullopt;
  // The end comes once, even if the stride is too small to move a float.
  std::optional<Datum> previous =
      position ? advance(call, element, start, stride, position - 1)
               : std::nullopt;
  return previous && reachesEnd(*previous) ? std::nullopt : value;
}

static std::optional<Datum> elementAt(NativeCall &call, const TypeInfo &type,
                                      Datum sequence, uint64_t position) {
  Machine &machine = call.machine;
  if (!machine.spend(1))
    return std::nullopt;
  if (type.isArray()) {
    ArrayRef<Datum> elements = machine.elementsOfArray(sequence);
    return position < elements.size() ? std::optional(elements[position])
                                      : std::nullopt;
  }
  if (type.kind < TypeClass::Reversed)
    return stepAt(call, type, sequence, position);

  const TypeInfo &base = *type.members[0].type;
  if (type.is(TypeClass::Reversed)) {
    uint64_t length = lengthOf(call, base, sequence);
    return position < length
               ? elementAt(call, base, sequence, length - 1 - position)
               : std::nullopt;
  }
  std::optional<Datum> left = Datum::integer(int64_t(position)), right;
  if (type.is(TypeClass::Zipped)) {
    left = elementAt(call, base, machine.elementOf(sequence, 0), position);
    sequence = machine.elementOf(sequence, 1);
  }
  if (left)
    right = elementAt(call, *type.members.back().type, sequence, position);
  return left && right ? std::optional(machine.aggregate({*left, *right}))
                       : std::nullopt;
}

/// A bisection, since any element can be had at once.
static uint64_t lengthOf(NativeCall &call, const TypeInfo &type,
                         Datum sequence) {
  if (type.isArray())
    return call.machine.elementsOfArray(sequence).size();
  uint64_t length = 0, step = 1;
  auto reaches = [&] {
    return length + step <= INT64_MAX &&
           elementAt(call, type, sequence, length + step - 1);
  };
  for (; reaches(); step *= 2)
    length += step;
  while (step /= 2)
    length += reaches() ? step : 0;
  if (length == INT64_MAX && elementAt(call, type, sequence, length))
    call.machine.refuse("cannot find the end of so long a sequence");
  return length;
}

/// Calls `visit` until the elements end, or it fails or throws.
static void forEach(NativeCall &call, size_t parameter,
                    function_ref<void(Datum)> visit) {
  const TypeInfo &type = call.typeOf(parameter);
  if (!type.isIn(TypeClass::Range, TypeClass::Zipped))
    call.machine.reject("a sequence");
  for (uint64_t position = 0; !call.machine.thrown; ++position) {
    std::optional<Datum> element =
        elementAt(call, type, call[parameter], position);
    // What is collected outside the heap counts against its limit too.
    if (!element || !call.machine.newCell().isAddress())
      return;
    visit(*element);
  }
}

static Data elementsOf(NativeCall &call, size_t parameter) {
  Data elements;
  forEach(call, parameter, [&](Datum element) { elements.push_back(element); });
  return elements;
}

Datum record(NativeCall &call) {
  return call.machine.aggregate(call.arguments);
}

Datum range(NativeCall &call) {
  return call.math.isAtMost(call.self, call[0], call[1])
             ? record(call)
             : call.machine.trap("Range requires lowerBound <= upperBound");
}

Datum stride(NativeCall &call) {
  const TypeInfo &type = call.typeOf(2);
  return call.math.isEqual(type, call[2], call.math.zero(type))
             ? call.machine.trap("Stride size must not be zero")
             : record(call);
}

static Datum isWithin(NativeCall &call, Datum value, Datum bounds) {
  const TypeInfo &type = *call.self.element;
  Datum low = call.machine.elementOf(bounds, 0),
        high = call.machine.elementOf(bounds, 1);
  return Datum::boolean(call.self.is(TypeClass::Range)
                            ? call.math.isAtMost(type, low, value) &&
                                  call.math.isLess(type, value, high)
                            : call.math.isAtLeast(type, value, low) &&
                                  call.math.isAtMost(type, value, high));
}
Datum contains(NativeCall &call) {
  return &call.typeOf(0) == call.self.element ? isWithin(call, call[0], call[1])
                                              : call.machine.reject("a bound");
}
Datum matchesRange(NativeCall &call) {
  return isWithin(call, call[1], call[0]);
}

Datum makeIterator(NativeCall &call) {
  return call.machine.wrap(Kind::Cursor, 0, call[0]);
}

Datum next(NativeCall &call) {
  Datum &cursor = call.arguments[0];
  if (!cursor.is(Kind::Cursor) || cursor.index == UINT32_MAX)
    return call.machine.reject("an iterator");
  std::optional<Datum> element =
      elementAt(call, *call.self.members[0].type, *cursor.cells, cursor.index);
  cursor.index += element.has_value();
  return call.machine.optional(element);
}

Datum count(NativeCall &call) {
  if (call.self.isRange() && elementAt(call, call.self, call[0], INT64_MAX))
    return call.machine.trap("Distance is not representable in Int");
  return Datum::integer(int64_t(lengthOf(call, call.self, call[0])));
}
Datum isEmpty(NativeCall &call) {
  return Datum::boolean(!elementAt(call, call.self, call[0], 0));
}
Datum firstElement(NativeCall &call) {
  return call.machine.optional(elementAt(call, call.self, call[0], 0));
}
Datum lastElement(NativeCall &call) {
  uint64_t length = lengthOf(call, call.self, call[0]);
  return call.machine.optional(
      length ? elementAt(call, call.self, call[0], length - 1) : std::nullopt);
}

/// A collection is only wrapped, and any other sequence becomes an array.
Datum reversed(NativeCall &call) {
  if (!call.resultType().is(TypeClass::Array))
    return call[0];
  Data elements = elementsOf(call, 0);
  std::reverse(elements.begin(), elements.end());
  return call.machine.newArray(elements);
}

static Datum extremeElement(NativeCall &call, bool wantsGreatest) {
  std::optional<Datum> best;
  forEach(call, 0, [&](Datum element) {
    if (!best ||
        call.math.isLess(*call.self.element, wantsGreatest ? *best : element,
                         wantsGreatest ? element : *best))
      best = element;
  });
  return call.machine.optional(best);
}
Datum greatestElement(NativeCall &call) { return extremeElement(call, true); }
Datum leastElement(NativeCall &call) { return extremeElement(call, false); }

/// Calls the closure that is the last argument before `self`.
static Datum callClosure(NativeCall &call, ArrayRef<Datum> arguments) {
  size_t index = call.arguments.size() - 2;
  Data results =
      call.machine.call(call[index], call.typeOf(index).convention, arguments);
  return results.size() == 1 ? results[0] : call.machine.reject("a closure");
}

/// Calls a function that passes everything by address, as generic code does.
/// Gives the indirect results, and then the direct one.
static Data callGeneric(NativeCall &call, Datum function, size_t numResults,
                        ArrayRef<Datum> values) {
  Machine &machine = call.machine;
  Data cells(numResults);
  llvm::append_range(cells, values);
  for (Datum &cell : cells)
    cell = machine.newCell(cell);
  Datum direct = machine.apply(function, cells);
  cells.resize(numResults);
  for (Datum &cell : cells)
    cell = machine.load(cell);
  cells.push_back(direct);
  return cells;
}

/// In a derivative, calls the closure's derivative and keeps the linear map.
static Datum callBody(NativeCall &call, ArrayRef<Datum> arguments,
                      Data &linearMaps) {
  std::optional<DerivativeKind> kind = call.binding.derivative;
  if (!kind)
    return callClosure(call, arguments);
  Datum derivative = call.machine.elementOf(call[call.arguments.size() - 2],
                                            1 + size_t(*kind));
  Data results = callGeneric(call, derivative, 1, arguments);
  linearMaps.push_back(results[1]);
  return results[0];
}

Datum map(NativeCall &call) {
  Data results, linearMaps;
  forEach(call, 1, [&](Datum element) {
    results.push_back(callBody(call, element, linearMaps));
  });
  call.residuals = call.machine.aggregate(linearMaps);
  return call.machine.newArray(results);
}

Datum reduce(NativeCall &call) {
  Datum result = call[0];
  Data linearMaps;
  forEach(call, 2, [&](Datum element) {
    result = callBody(call, {result, element}, linearMaps);
  });
  call.residuals = call.machine.aggregate(linearMaps);
  return result;
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

static Data copyOf(NativeCall &call, Datum array) {
  return Data(call.machine.elementsOfArray(array));
}

/// The subscript comes just before `self`. Gives nothing, and traps, if it is
/// out of range.
static std::optional<size_t> checkedIndex(NativeCall &call) {
  size_t position = call.arguments.size() - 2;
  if (!call.typeOf(position).is(TypeClass::Integer))
    call.machine.reject("an index");
  uint64_t index = call.machine.integerOf(call[position]);
  if (index < call.machine.elementsOfArray(call.last()).size())
    return index;
  call.machine.trap("Index out of range");
  return std::nullopt;
}

static Datum filledArray(NativeCall &call, Datum count, Datum value) {
  int64_t size = call.machine.integerOf(count);
  if (size < 0)
    return call.machine.trap("Can't construct Array with count < 0");
  // The block is asked for first, since that is what the limit sees.
  return call.machine.newBlock(size).is(Kind::Reference)
             ? call.machine.newArray(Data(size, value))
             : Datum();
}

Datum emptyArray(NativeCall &call) { return call.machine.newArray({}); }
Datum repeat(NativeCall &call) { return filledArray(call, call[1], call[0]); }
Datum collect(NativeCall &call) {
  return call.machine.newArray(elementsOf(call, 0));
}
Datum startIndex(NativeCall &) { return Datum::integer(0); }
Datum indices(NativeCall &call) {
  return call.machine.aggregate({startIndex(call), count(call)});
}

Datum allocateArray(NativeCall &call) {
  Datum array = filledArray(call, call[0], {});
  return call.machine.aggregate({array, call.machine.cellAddress(array, 1)});
}

static Datum withCapacity(NativeCall &call, ArrayRef<Datum> elements,
                          Datum capacity) {
  Machine &machine = call.machine;
  auto count = int64_t(elements.size());
  Datum array = filledArray(
      call, Datum::integer(std::max(count, machine.integerOf(capacity))), {});
  machine.store(Datum::integer(count),
                machine.wrap(Kind::Field, 0, machine.cellAddress(array, 0)));
  for (auto [index, value] : llvm::enumerate(elements))
    machine.store(value, machine.cellAddress(array, index + 1));
  return array;
}
Datum allocateBuffer(NativeCall &call) {
  return withCapacity(call, {}, call[0]);
}
Datum growBuffer(NativeCall &call) {
  return withCapacity(call, call.machine.elementsOfArray(call.last()), call[1]);
}

Datum element(NativeCall &call) {
  std::optional<size_t> index = checkedIndex(call);
  return index ? call.machine.elementsOfArray(call[1])[*index] : Datum();
}
static Datum elementOrZero(NativeCall &call, const TypeInfo &element,
                           Datum tangent) {
  int64_t index = call.machine.integerOf(call[0]);
  ArrayRef<Datum> elements = call.machine.elementsOfArray(tangent);
  if (index < 0)
    return call.machine.trap("Index out of range");
  return size_t(index) < elements.size() ? elements[index]
                                         : call.math.zero(element);
}
Datum elementOrZero(NativeCall &call) {
  return elementOrZero(call, *call.self.element, call[1]);
}
Datum readElement(NativeCall &call) {
  Datum value = element(call);
  return call.binding.convention->yieldsAddress ? call.machine.newCell(value)
                                                : value;
}

Datum modifyWhole(NativeCall &call) { return call.inout; }
Datum modifyElement(NativeCall &call) {
  std::optional<size_t> index = checkedIndex(call);
  Datum copy = call.machine.newArray(call.machine.elementsOfArray(call.last()));
  call.machine.store(copy, call.inout);
  return call.machine.cellAddress(copy, index.value_or(0) + 1);
}
Datum setElement(NativeCall &call) {
  call.machine.store(call[0], modifyElement(call));
  return call.machine.load(call.inout);
}

static Datum join(NativeCall &call, ArrayRef<Datum> front,
                  ArrayRef<Datum> back) {
  Data elements(front);
  llvm::append_range(elements, back);
  return call.machine.newArray(elements);
}
Datum append(NativeCall &call) {
  return join(call, copyOf(call, call[1]), call[0]);
}
Datum appendContents(NativeCall &call) {
  return join(call, copyOf(call, call[1]), elementsOf(call, 0));
}
Datum concatenate(NativeCall &call) {
  return join(call, elementsOf(call, 0), elementsOf(call, 1));
}
Datum removeLast(NativeCall &call) {
  ArrayRef<Datum> elements = call.machine.elementsOfArray(call[0]);
  if (elements.empty())
    return call.machine.trap(
        "Can't remove last element from an empty collection");
  call.arguments[0] = call.machine.newArray(elements.drop_back());
  return elements.back();
}

//===----------------------------------------------------------------------===//
// Derivatives on arrays
//
// A zero tangent is an empty array. The library allows for that, and checks
// other counts, in some of these and not in others.
//===----------------------------------------------------------------------===//

static size_t lengthAt(NativeCall &call, size_t parameter) {
  return call.machine.elementsOfArray(call[parameter]).size();
}
static const TypeInfo &elementSpace(NativeCall &call) {
  return call.tangentOf(*call.self.element);
}
static Datum trapOnCount(NativeCall &call) {
  return call.machine.trap("the count of a tangent differs from its array's");
}

Data elementBack(NativeCall &call, Datum seed) {
  Data elements(lengthAt(call, 1), call.math.zero(elementSpace(call)));
  if (std::optional<size_t> index = checkedIndex(call))
    elements[*index] = seed;
  return {{}, call.machine.newArray(elements)};
}
Datum elementTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return elementOrZero(call, elementSpace(call), tangents[1]);
}

Data repeatBack(NativeCall &call, Datum seed) {
  const TypeInfo &space = elementSpace(call);
  Datum sum = call.math.zero(space);
  for (Datum part : call.machine.elementsOfArray(seed))
    sum = call.math.add(space, sum, part);
  return {sum};
}
Datum repeatTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return filledArray(call, call[1], tangents[0]);
}

Data appendBack(NativeCall &call, Datum seed) {
  ArrayRef<Datum> elements = call.machine.elementsOfArray(seed);
  size_t position = lengthAt(call, 1);
  if (position >= elements.size())
    return {call.machine.trap("Index out of range")};
  return {elements[position], call.machine.newArray(elements.drop_back())};
}
Datum appendTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return join(call, copyOf(call, tangents[1]), tangents[0]);
}

Data extendBack(NativeCall &call, Datum seed) {
  ArrayRef<Datum> elements = call.machine.elementsOfArray(seed),
                  front = elements.take_front(lengthAt(call, 0));
  return {call.machine.newArray(front),
          call.machine.newArray(elements.drop_front(front.size()))};
}
Datum extendTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return join(call, copyOf(call, tangents[0]), copyOf(call, tangents[1]));
}

Data concatenateBack(NativeCall &call, Datum seed) {
  size_t count = call.machine.elementsOfArray(seed).size();
  if (count && count != lengthAt(call, 0) + lengthAt(call, 1))
    return {trapOnCount(call)};
  return extendBack(call, seed);
}
Datum concatenateTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  for (size_t side : {0, 1})
    if (call.machine.elementsOfArray(tangents[side]).size() !=
        lengthAt(call, side))
      return trapOnCount(call);
  return extendTangent(call, tangents);
}

static Datum mapLinearly(NativeCall &call, Datum tangent) {
  Data results;
  for (auto [linearMap, part] :
       llvm::zip(call.residuals.elements(), copyOf(call, tangent)))
    results.push_back(callGeneric(call, linearMap, 1, part)[0]);
  return call.machine.newArray(results);
}
Data mapBack(NativeCall &call, Datum seed) {
  return {{}, mapLinearly(call, seed)};
}
Datum mapTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  return mapLinearly(call, tangents[1]);
}

Data reduceBack(NativeCall &call, Datum seed) {
  Data parts(call.residuals.elements());
  for (Datum &part : llvm::reverse(parts)) {
    Data tangents = callGeneric(call, part, 2, seed);
    seed = tangents[0];
    part = tangents[1];
  }
  return {seed, {}, call.machine.newArray(parts)};
}
Datum reduceTangent(NativeCall &call, ArrayRef<Datum> tangents) {
  Datum result = tangents[0];
  for (auto [linearMap, part] :
       llvm::zip(call.residuals.elements(), copyOf(call, tangents[2])))
    result = callGeneric(call, linearMap, 1, {result, part})[0];
  return result;
}

} // namespace witness::native
