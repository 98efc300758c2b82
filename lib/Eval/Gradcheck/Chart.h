// Coordinates on the tangents of some values.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_CHART_H
#define WITNESS_LIB_EVAL_GRADCHECK_CHART_H

#include "witness/Eval/Interpreter.h"

namespace witness {

/// The way to an element, such as `.x` or `[2]`.
std::string spellStep(const RuntimeValue &value, const TypeInfo &type,
                      size_t position);
/// A hash of the way to a member, from that of the way to its owner.
inline uint64_t hashStep(uint64_t owner, size_t position) {
  constexpr uint64_t prime = 0x100000001B3;
  // The keys of a DenseMap have no room for the greatest numbers.
  return ((owner + position + 1) * prime) & (UINT64_MAX >> 1);
}
/// Which of the values a leaf is in, and the way to it, such as `.points[2].x`.
std::pair<size_t, std::string> locateLeaf(ArrayRef<RuntimeValue> values,
                                          ArrayRef<const TypeInfo *> types,
                                          size_t leaf);

/// Weights on some leaves of values.
using Direction = SmallVector<std::pair<uint32_t, double>, 1>;

/// The tangent space of the selected ones of some values. Its coordinates are
/// the leaves of their tangents, and `move(by:)` says what each means.
struct Chart {
  static absl::StatusOr<Chart> at(Interpreter &interpreter,
                                  ArrayRef<RuntimeValue> values,
                                  ArrayRef<const TypeInfo *> types,
                                  ArrayRef<uint32_t> selected);

  size_t size() const { return directions.size(); }
  /// The tangents with these coordinates.
  RuntimeValues tangents(ArrayRef<double> coordinates) const;

  /// A tangent for each selected value, and its type.
  RuntimeValues zeros;
  SmallVector<const TypeInfo *, 4> tangentTypes;
  /// How the leaves of all the values change as each coordinate does. It is
  /// empty for one that moves nothing.
  std::vector<Direction> directions;
  /// The same for the coordinates of one member in all elements of an array.
  SmallVector<uint64_t, 8> channels;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_CHART_H
