// Walks over the numbers in values, and probes `move(by:)`.

#include "Leaves.h"
#include "witness/Eval/Derivative.h"
#include "witness/IR/TypePrinter.h"

#include <cfloat>
#include <cmath>

using namespace witness;
using Form = RuntimeValue::Kind;

template <typename Values, typename Visit>
static void forEachLeaf(Values &&values, const Visit &visit) {
  for (auto &value : values)
    value.kind == Form::Scalar ? visit(value.scalar)
                               : forEachLeaf(value.elements, visit);
}

SmallVector<Scalar *, 8>
witness::leavesOf(llvm::MutableArrayRef<RuntimeValue> values) {
  SmallVector<Scalar *, 8> leaves;
  forEachLeaf(values, [&](Scalar &leaf) { leaves.push_back(&leaf); });
  return leaves;
}

Numbers witness::numbersOf(ArrayRef<RuntimeValue> values) {
  Numbers numbers;
  forEachLeaf(values, [&](Scalar leaf) { numbers.push_back(numberOf(leaf)); });
  return numbers;
}

static void appendLike(ArrayRef<RuntimeValue> shape,
                       ArrayRef<RuntimeValue> values, Numbers &numbers) {
  for (auto [index, place] : llvm::enumerate(shape)) {
    const RuntimeValue *value =
        index < values.size() ? &values[index] : nullptr;
    if (value && (value->kind != place.kind || value->index != place.index))
      value = nullptr;
    if (place.kind == Form::Scalar)
      numbers.push_back(value ? numberOf(value->scalar) : 0);
    else
      appendLike(place.elements,
                 value ? ArrayRef(value->elements) : ArrayRef<RuntimeValue>(),
                 numbers);
  }
}

Numbers witness::numbersLike(ArrayRef<RuntimeValue> shape,
                             ArrayRef<RuntimeValue> values) {
  Numbers numbers;
  appendLike(shape, values, numbers);
  return numbers;
}

/// Finds the value that has a leaf, and counts the leaf from its start.
static size_t findOwner(ArrayRef<RuntimeValue> values, size_t &leaf) {
  size_t position = 0;
  for (; position + 1 < values.size(); ++position) {
    size_t count = numbersOf(values[position]).size();
    if (leaf < count)
      break;
    leaf -= count;
  }
  return position;
}

std::pair<size_t, std::string>
witness::locateLeaf(ArrayRef<RuntimeValue> values,
                    ArrayRef<const TypeInfo *> types, size_t leaf) {
  size_t owner = findOwner(values, leaf);
  std::string path;
  const TypeInfo *type = types[owner];
  for (const RuntimeValue *value = &values[owner]; !value->elements.empty();) {
    size_t position = findOwner(value->elements, leaf);
    if (type->isList())
      path += "[" + std::to_string(position) + "]";
    else if (type->isRecord())
      path += "." + (type->members[position].name.empty()
                         ? std::to_string(position)
                         : type->members[position].name.str());
    type = &typeOfElement(*type, *value, position);
    value = &value->elements[position];
  }
  return {owner, path};
}

absl::StatusOr<Chart> Chart::at(Interpreter &interpreter,
                                ArrayRef<RuntimeValue> values,
                                ArrayRef<const TypeInfo *> types,
                                ArrayRef<uint32_t> selected) {
  Chart chart;
  chart.interpreter = &interpreter;
  chart.values = values;
  chart.types = types;
  chart.selected = selected;
  for (auto [position, index] : llvm::enumerate(selected)) {
    const TypeInfo &type = *types[index],
                   &tangent = interpreter.tangentOf(type);
    absl::StatusOr<RuntimeValue> zero =
        uniformTangent(values[index], type, tangent, 0);
    if (!zero.ok())
      return absl::UnimplementedError(
          "cannot make a tangent of '" +
          (type.type ? spell(interpreter.program.context, type.type) : "?") +
          "'");
    for (size_t leaf = 0, count = numbersOf(*zero).size(); leaf < count; ++leaf)
      chart.owners.push_back({uint32_t(position), uint32_t(leaf)});
    chart.zeros.push_back(std::move(*zero));
    chart.tangentTypes.push_back(&tangent);
  }
  return chart;
}

RuntimeValues Chart::tangents(ArrayRef<double> coordinates) const {
  RuntimeValues result = zeros;
  for (auto [leaf, number] : llvm::zip(leavesOf(result), coordinates))
    if (leaf->type.isFloat)
      *leaf = Scalar::real(leaf->type, number, Precision::Wide);
  return result;
}

absl::StatusOr<Direction> Chart::directionOf(size_t coordinate) const {
  auto [position, leaf] = owners[coordinate];
  uint32_t index = selected[position];
  uint32_t first = numbersOf(values.take_front(index)).size();
  if (types[index]->is(TypeClass::Real))
    return Direction{{first, 1}};

  constexpr double step = 0x1p-16;
  RuntimeValue tangent = zeros[position];
  Scalar &offset = *leavesOf(tangent)[leaf];
  if (!offset.type.isFloat)
    return Direction();
  std::array<Numbers, 2> ends;
  for (size_t side : {0, 1}) {
    offset = Scalar::real(offset.type, side ? step : -step);
    interpreter->reset();
    absl::StatusOr<RuntimeValue> moved =
        interpreter->move(values[index], *types[index], tangent);
    if (!moved.ok())
      return moved.status();
    ends[side] = numbersOf(*moved);
  }
  if (ends[0].size() != numbersOf(values[index]).size() ||
      ends[0].size() != ends[1].size())
    return absl::UnimplementedError("'move(by:)' changes the shape of a value");

  Direction direction;
  for (auto [at, low, high] : llvm::enumerate(ends[0], ends[1])) {
    if (!std::islessgreater(low, high))
      continue;
    // Nearly always a move is a sum, which only rounding would blur.
    double slope = (high - low) / (2 * step),
           blur = DBL_EPSILON * (std::abs(high) + step) / step;
    direction.emplace_back(first + at, std::abs(slope - 1) <= blur ? 1 : slope);
  }
  return direction;
}
