// Makes tangents, and probes `move(by:)`.

#include "Chart.h"
#include "witness/Eval/Derivative.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cfloat>
#include <cmath>
#include <numbers>

using namespace witness;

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

std::string witness::spellStep(const RuntimeValue &value, const TypeInfo &type,
                               size_t position) {
  if (type.key)
    return "[" + spell(value.keys[position], *type.key) + "]";
  if (!type.isRecord())
    return type.isList() ? "[" + std::to_string(position) + "]" : "";
  StringRef name = type.members[position].name;
  return "." + (name.empty() ? std::to_string(position) : name.str());
}

std::pair<size_t, std::string>
witness::locateLeaf(ArrayRef<RuntimeValue> values,
                    ArrayRef<const TypeInfo *> types, size_t leaf) {
  size_t owner = findOwner(values, leaf);
  std::string path;
  const TypeInfo *type = types[owner];
  for (const RuntimeValue *value = &values[owner]; !value->elements.empty();) {
    size_t position = findOwner(value->elements, leaf);
    path += spellStep(*value, *type, position);
    type = &typeOfElement(*type, *value, position);
    value = &value->elements[position];
  }
  return {owner, path};
}

static void appendChannels(const RuntimeValue &value, const TypeInfo &type,
                           uint64_t channel,
                           SmallVectorImpl<uint64_t> &channels) {
  if (value.kind == RuntimeValue::Kind::Scalar)
    channels.push_back(channel);
  for (auto [index, element] : llvm::enumerate(value.elements))
    appendChannels(element, typeOfElement(type, value, index),
                   hashStep(channel, type.isList() ? 0 : index), channels);
}

/// Nearly always each coordinate is added to one leaf. One run that carries a
/// slope of its own for each shows that, and to which.
static bool findSelection(Interpreter &interpreter, const RuntimeValue &value,
                          const TypeInfo &type, RuntimeValue tangent,
                          llvm::MutableArrayRef<Direction> directions) {
  // No sum or multiple of some of these is another.
  auto tagOf = [](size_t coordinate) {
    return std::log(double(coordinate) + std::numbers::pi);
  };
  for (auto [coordinate, leaf] : llvm::enumerate(leavesOf(tangent)))
    leaf->slope = tagOf(coordinate);
  llvm::SaveAndRestore carry(interpreter.options.carry, Carry::Slopes);
  interpreter.reset();
  absl::StatusOr<RuntimeValue> moved = interpreter.move(value, type, tangent);
  if (!moved.ok() || numbersOf(*moved) != numbersOf(value))
    return false;
  for (auto [position, leaf] : llvm::enumerate(leavesOf(*moved))) {
    double coordinate = std::round(std::exp(leaf->slope) - std::numbers::pi);
    if (leaf->slope == 0)
      continue;
    if (!(coordinate >= 0 && coordinate < double(directions.size())) ||
        tagOf(size_t(coordinate)) != leaf->slope)
      return false;
    directions[size_t(coordinate)].emplace_back(position, 1);
  }
  return llvm::all_of(llvm::zip(directions, leavesOf(tangent)), [](auto pair) {
    return !std::get<0>(pair).empty() || !std::get<1>(pair)->type.isFloat;
  });
}

/// By differences, since a move often has a case of its own for no offset.
static absl::StatusOr<Direction>
findDirection(Interpreter &interpreter, const RuntimeValue &value,
              const TypeInfo &type, RuntimeValue tangent, size_t coordinate) {
  constexpr double step = 0x1p-16;
  Scalar &offset = *leavesOf(tangent)[coordinate];
  if (!offset.type.isFloat)
    return Direction();
  std::array<Numbers, 2> ends;
  for (size_t side : {0, 1}) {
    offset = Scalar::real(offset.type, side ? step : -step);
    interpreter.reset();
    absl::StatusOr<RuntimeValue> moved = interpreter.move(value, type, tangent);
    if (!moved.ok())
      return moved.status();
    ends[side] = numbersOf(*moved);
  }
  if (ends[0].size() != numbersOf(value).size() ||
      ends[0].size() != ends[1].size())
    return absl::UnimplementedError("'move(by:)' changes the shape of a value");

  Direction direction;
  for (auto [at, low, high] : llvm::enumerate(ends[0], ends[1])) {
    if (!std::islessgreater(low, high))
      continue;
    // Only rounding would blur a sum.
    double slope = (high - low) / (2 * step),
           blur = DBL_EPSILON * (std::abs(high) + step) / step;
    direction.emplace_back(at, std::abs(slope - 1) <= blur ? 1 : slope);
  }
  return direction;
}

absl::StatusOr<Chart> Chart::at(Interpreter &interpreter,
                                ArrayRef<RuntimeValue> values,
                                ArrayRef<const TypeInfo *> types,
                                ArrayRef<uint32_t> selected) {
  Chart chart;
  for (uint32_t index : selected) {
    const TypeInfo &type = *types[index],
                   &tangent = interpreter.tangentOf(type);
    absl::StatusOr<RuntimeValue> zero =
        uniformTangent(values[index], type, tangent, 0);
    if (!zero.ok())
      return absl::InvalidArgumentError(
          "cannot make a tangent of '" +
          (type.type ? spell(interpreter.program.context, type.type) : "?") +
          "'");
    size_t first = chart.size();
    appendChannels(*zero, tangent, hashStep(0, index), chart.channels);
    chart.directions.resize(chart.channels.size());
    auto own = llvm::MutableArrayRef(chart.directions).drop_front(first);
    if (type.is(TypeClass::Real))
      own[0] = {{0, 1}};
    else if (!findSelection(interpreter, values[index], type, *zero, own))
      for (auto [coordinate, direction] : llvm::enumerate(own)) {
        absl::StatusOr<Direction> found =
            findDirection(interpreter, values[index], type, *zero, coordinate);
        if (!found.ok())
          return found.status();
        direction = std::move(*found);
      }
    uint32_t firstLeaf = numbersOf(values.take_front(index)).size();
    for (Direction &direction : own)
      for (auto &[leaf, weight] : direction)
        leaf += firstLeaf;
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
