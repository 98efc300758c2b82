// Floats and what their shadows hold: a wider copy, and then a slope.

#include "Machine.h"
#include "llvm/ADT/Sequence.h"

using namespace witness;
using namespace witness::eval;

/// That of a `Float16` has no room for one.
static bool hasRoomForSlope(ScalarType type) { return type.width > 16; }

Scalar Machine::readScalar(Place place, ScalarType type) const {
  Scalar number{type};
  if (type.width > 64) {
    number = Scalar::ofBits(
        type,
        llvm::APInt(type.width, {place.read(), (place + wordSize).read()}));
  } else if (!type.isFloat) {
    return Scalar::integer(type, place.readInteger(type.size()));
  } else if (type.width == 64) {
    number.bits = place.read();
  } else if (auto single = place.read<float>();
             type.width == 32 && !std::isnan(single)) {
    number.bits = llvm::bit_cast<uint64_t>(double(single));
  } else {
    number = Scalar::ofBits(
        type, llvm::APInt(type.width, place.readInteger(type.size())));
  }
  if (!type.isFloat || !isWide() || (type.width >= 64 && !carries()))
    return number;

  Place shadow{place.shadow};
  double value = number.asReal(), wide = shadow ? shadow.read<double>() : 0;
  bool isValid = shadow && (type.width >= 32
                                ? isShadowOf(wide, value, type.size())
                                : Scalar::real(type, wide).bits == number.bits);
  if (isValid && type.width < 64)
    number.bits = shadow.read();
  if (carries())
    number.slope = isValid && hasRoomForSlope(type)
                       ? (shadow + wordSize).read<double>()
                       : slopeOfConstant(value, type.size());
  return number;
}

void Machine::writeScalar(Place place, Scalar number) const {
  ScalarType type = number.type;
  std::array words{number.bits, number.highBits};
  if (type.isFloat) {
    double value = number.asReal();
    if (options.trace && std::isinf(value))
      options.trace->sawInfinity = true;
    if (type.width < 64)
      words[0] = number.asBits().getZExtValue();
    if (Place shadow{place.shadow}) {
      shadow.write(value);
      if (hasRoomForSlope(type))
        (shadow + wordSize).write(number.slope);
      else if (number.slope != 0)
        note(&Trace::lostSlope);
    }
  }
  std::memcpy(place.bytes, words.data(), type.size());
}

double Machine::slopeOfConstant(double value, uint32_t size) const {
  if (options.carry != Carry::Errors)
    return 0;
  // One with few digits is meant as it stands.
  constexpr unsigned lowBits = 40;
  bool isShort = !(llvm::bit_cast<uint64_t>(value) &
                   llvm::maskTrailingOnes<uint64_t>(lowBits));
  return isShort ? 0
                 : std::abs(value) *
                       (size < sizeof(double) ? FLT_EPSILON : DBL_EPSILON);
}

Scalar Machine::chain(Scalar result, ArrayRef<Scalar> operands,
                      function_ref<Partials()> findPartials) const {
  if (!carries())
    return result;
  bool isVaried = llvm::any_of(
      operands, [](const Scalar &operand) { return operand.slope != 0; });
  if (!result.type.isFloat) {
    if (isVaried)
      note(result.type.width == 1 ? &Trace::comparedSlope
                                  : &Trace::roundedSlope);
    return result;
  }
  result.slope = roundingOf(result.asReal());
  if (isVaried)
    for (auto [partial, operand] : llvm::zip(findPartials(), operands))
      result.slope += term(partial, operand.slope);
  return result;
}

bool Machine::hasSlope(Place place, const MemoryLayout &layout) const {
  if (!carries() || !layout.hasFloat)
    return false;
  if (layout.is(MemoryLayout::Kind::Float))
    return readScalar(place, ScalarType::real(layout.count)).slope != 0;
  return llvm::any_of(llvm::seq(layout.numParts()), [&](uint32_t index) {
    return hasSlope(place + layout.part(index).offset,
                    *layout.part(index).layout);
  });
}

/// Gives whether anything had a slope. Without `clears`, it only looks.
bool Machine::freeze(Place place, const MemoryLayout &layout, bool clears,
                     unsigned depth) {
  using enum MemoryLayout::Kind;
  if (!spend(1) || depth++ > limits::valueDepth)
    return false;
  if (layout.is(Float) && hasSlope(place, layout)) {
    if (clears)
      (Place{place.shadow} + wordSize).write(0.0);
    return true;
  }
  bool isFound = false;
  if (layout.is(Record) || layout.is(Row))
    for (uint32_t index = 0; index < layout.numParts(); ++index)
      isFound |= freeze(place + layout.part(index).offset,
                        *layout.part(index).layout, clears, depth);
  if (std::optional<uint32_t> index =
          layout.is(Enum) ? place.readCase(layout) : std::nullopt)
    return freeze(place, *layout.fields[*index].layout, clears, depth);
  const MemoryBlock *found =
      layout.is(Reference) ? memory.blockAt(place.read()) : nullptr;
  if (!found || !found->layout || !found->layout->type ||
      found->kind == MemoryBlock::Kind::Existential)
    return isFound;

  // An array is a value, so the elements that others share keep their slopes.
  MemoryBlock storage = *found;
  const MemoryLayout *element = source.destructorOf(*storage.layout).element;
  auto freezeElements = [&](eval::Pointer reference, bool clearing) {
    forEachElement(reference, *element, [&](Place each) {
      if (clearing)
        retain(each, *element);
      isFound |= freeze(each, *element, clearing, depth);
    });
  };
  if (element)
    freezeElements(place.read(), /*clearing=*/false);
  if (!isFound || !clears)
    return isFound;
  // The code knows nothing of the copy, so its count cannot be kept.
  eval::Pointer copy =
      allocate(MemoryBlock::Kind::Static, storage.size, storage.layout);
  if (Place bytes =
          accessWithShadow(copy, storage.size, /*wantsShadow=*/true)) {
    bytes.copyFrom(storage.place, storage.size);
    freezeElements(copy, /*clearing=*/true);
    place.write(copy);
  }
  return true;
}

void Machine::freeze(Place place, const MemoryLayout &layout) {
  // The rounding errors of a constant are errors still.
  if (carries() && options.carry != Carry::Errors &&
      freeze(place, layout, /*clears=*/true, 0))
    note(&Trace::frozeSlope);
}
