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

/// Element `position` of a range or a stride, if that is within its bounds.
static std::optional<Datum> stepAt(NativeCall &call, const TypeInfo &type,
                                   Datum bounds, uint64_t position) {
  Machine &machine = call.machine;
  const TypeInfo &element = *type.element;
  Datum start = machine.elementOf(bounds, 0),
        end = machine.elementOf(bounds, 1);
  Scalar stride = machine.scalarOf(
      type.isRange() ? Datum::integer(1) : machine.elementOf(bounds, 2));
  Datum value;
  bool ascends =
      stride.type.isFloat ? stride.asReal() > 0 : stride.asSigned() > 0;
  if (element.is(TypeClass::Real)) {
    Datum count = machine.real(element.scalar, double(position));
    value =
        call.math.evaluate(Primitive::Fma, {count, Datum::of(stride), start});
  } else if (element.is(TypeClass::Integer)) {
    Scalar first = machine.scalarOf(start);
    int64_t offset = 0, sum = 0;
    if (llvm::MulOverflow(int64_t(position), stride.asSigned(), offset) ||
        llvm::AddOverflow(element.isSigned ? first.asSigned()
                                           : int64_t(first.bits),
                          offset, sum) ||
        !(element.isSigned ? llvm::isIntN(first.type.width, sum)
                           : sum >= 0 && llvm::isUIntN(first.type.width, sum)))
      return std::nullopt;
    value = Datum::of(Scalar::integer(first.type, sum));
  } else {
    machine.reject("a number");
  }
  auto [low, high] = ascends ? std::pair(value, end) : std::pair(end, value);
  bool isOpen = type.is(TypeClass::Range) || type.is(TypeClass::StrideTo);
  if (machine.hasFailed() || !(isOpen ? call.math.isLess(element, low, high)
                                      : call.math.isAtMost(element, low, high)))
    return std::nullopt;
  return value;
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
  return Datum::boolean(call.math.isAtMost(type, low, value) &&
                        (call.self.is(TypeClass::Range)
                             ? call.math.isLess(type, value, high)
                             : call.math.isAtMost(type, value, high)));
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
  return call.machine.optional(elementAt(call, *call.self.members[0].type,
                                         *cursor.cells, cursor.index++));
}

Datum count(NativeCall &call) {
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

Datum map(NativeCall &call) {
  Data results;
  forEach(call, 1, [&](Datum element) {
    results.push_back(callClosure(call, element));
  });
  return call.machine.newArray(results);
}

Datum reduce(NativeCall &call) {
  Datum result = call[0];
  forEach(call, 2, [&](Datum element) {
    result = callClosure(call, {result, element});
  });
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
Datum elementOrZero(NativeCall &call) {
  return call.machine.integerOf(call[0]) <
                 int64_t(call.machine.elementsOfArray(call[1]).size())
             ? element(call)
             : call.math.zero(*call.self.element);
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
//===----------------------------------------------------------------------===//

static size_t lengthAt(NativeCall &call, size_t parameter) {
  return call.machine.elementsOfArray(call[parameter]).size();
}
static Data zeros(NativeCall &call, const TypeInfo &array, size_t length) {
  if (!array.isArray())
    return Data(length, call.machine.reject("an array"));
  return Data(length, call.math.zero(call.tangentOf(*array.element)));
}
/// The elements of the tangent of an array, which has none if it is zero.
static Data expand(NativeCall &call, const TypeInfo &array, Datum tangent,
                   size_t length) {
  Data elements = copyOf(call, tangent);
  if (!elements.empty() && elements.size() != length)
    call.machine.trap("the count of a tangent differs from its array's");
  return elements.size() == length ? elements : zeros(call, array, length);
}

Datum elementBack(NativeCall &call, size_t, Datum seed) {
  Data elements = zeros(call, call.self, lengthAt(call, 1));
  if (std::optional<size_t> index = checkedIndex(call))
    elements[*index] = seed;
  return call.machine.newArray(elements);
}
Datum elementTangent(NativeCall &call, size_t, Datum tangent) {
  std::optional<size_t> index = checkedIndex(call);
  return index ? expand(call, call.self, tangent, lengthAt(call, 1))[*index]
               : Datum();
}

Datum repeatBack(NativeCall &call, size_t, Datum seed) {
  const TypeInfo &space = call.tangentOf(*call.self.element);
  Datum sum = call.math.zero(space);
  for (Datum part : call.machine.elementsOfArray(seed))
    sum = call.math.add(space, sum, part);
  return sum;
}
Datum repeatTangent(NativeCall &call, size_t, Datum tangent) {
  return filledArray(call, call[1], tangent);
}

Datum appendBack(NativeCall &call, size_t index, Datum seed) {
  Data elements = expand(call, call.self, seed, lengthAt(call, 1) + 1);
  Datum appended = elements.pop_back_val();
  return index ? call.machine.newArray(elements) : appended;
}
Datum appendTangent(NativeCall &call, size_t index, Datum tangent) {
  size_t length = lengthAt(call, 1);
  return index ? join(call, expand(call, call.self, tangent, length),
                      zeros(call, call.self, 1))
               : join(call, zeros(call, call.self, length), tangent);
}

Datum concatenateBack(NativeCall &call, size_t index, Datum seed) {
  size_t front = lengthAt(call, 0), back = lengthAt(call, 1);
  Data elements = expand(call, call.self, seed, front + back);
  return call.machine.newArray(index ? ArrayRef(elements).take_back(back)
                                     : ArrayRef(elements).take_front(front));
}
Datum concatenateTangent(NativeCall &call, size_t index, Datum tangent) {
  Data own = expand(call, call.self, tangent, lengthAt(call, index)),
       other = zeros(call, call.self, lengthAt(call, !index));
  return index ? join(call, other, own) : join(call, own, other);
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

/// The value and the linear map of the closure before `self`.
static Data differentiate(NativeCall &call, DerivativeKind kind,
                          ArrayRef<Datum> arguments) {
  Datum closure = call[call.arguments.size() - 2];
  return callGeneric(call, call.machine.elementOf(closure, 1 + size_t(kind)), 1,
                     arguments);
}

static Datum mapLinearly(NativeCall &call, DerivativeKind kind,
                         const TypeInfo &array, Datum tangent) {
  Data tangents = expand(call, array, tangent, lengthAt(call, 1));
  for (auto [element, part] : llvm::zip(copyOf(call, call[1]), tangents))
    part = callGeneric(call, differentiate(call, kind, element)[1], 1, part)[0];
  return call.machine.newArray(tangents);
}
Datum mapBack(NativeCall &call, size_t, Datum seed) {
  return mapLinearly(call, DerivativeKind::VJP, call.resultType(), seed);
}
Datum mapTangent(NativeCall &call, size_t, Datum tangent) {
  return mapLinearly(call, DerivativeKind::JVP, call.self, tangent);
}

static Data reduceToLinearMaps(NativeCall &call, DerivativeKind kind) {
  Datum result = call[0];
  Data maps;
  forEach(call, 2, [&](Datum element) {
    Data step = differentiate(call, kind, {result, element});
    result = step[0];
    maps.push_back(step[1]);
  });
  return maps;
}
Datum reduceBack(NativeCall &call, size_t index, Datum seed) {
  Data parts = reduceToLinearMaps(call, DerivativeKind::VJP);
  for (Datum &part : llvm::reverse(parts)) {
    Data tangents = callGeneric(call, part, 2, seed);
    seed = tangents[0];
    part = tangents[1];
  }
  return index ? call.machine.newArray(parts) : seed;
}
Datum reduceTangent(NativeCall &call, size_t index, Datum tangent) {
  Data maps = reduceToLinearMaps(call, DerivativeKind::JVP);
  Data parts = index ? expand(call, call.self, tangent, maps.size())
                     : zeros(call, call.self, maps.size());
  Datum result =
      index ? call.math.zero(call.tangentOf(call.typeOf(0))) : tangent;
  for (auto [map, part] : llvm::zip(maps, parts))
    result = callGeneric(call, map, 1, {result, part})[0];
  return result;
}

} // namespace witness::native
