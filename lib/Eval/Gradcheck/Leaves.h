// The numbers in a value, as a row.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_LEAVES_H
#define WITNESS_LIB_EVAL_GRADCHECK_LEAVES_H

#include "witness/Eval/Interpreter.h"

namespace witness {

using Numbers = SmallVector<double, 8>;

/// All scalars, integers included, in the order in which they are printed.
SmallVector<Scalar *, 8> leavesOf(llvm::MutableArrayRef<RuntimeValue> values);
Numbers numbersOf(ArrayRef<RuntimeValue> values);

/// The numbers of a tangent at the places that `shape` has. What an empty array
/// or `nil` leaves out is zero.
Numbers numbersLike(ArrayRef<RuntimeValue> shape,
                    ArrayRef<RuntimeValue> values);

/// Which of the values a leaf is in, and the way to it, such as `.points[2].x`.
std::pair<size_t, std::string> locateLeaf(ArrayRef<RuntimeValue> values,
                                          ArrayRef<const TypeInfo *> types,
                                          size_t leaf);

/// How the leaves of some values change as one number of their tangents does.
using Direction = SmallVector<std::pair<uint32_t, double>, 1>;

/// The tangent space of the selected ones of some values. Its coordinates are
/// the leaves of their tangents, and `move(by:)` says what each means.
class Chart {
public:
  /// The values must outlive the chart.
  static absl::StatusOr<Chart> at(Interpreter &interpreter,
                                  ArrayRef<RuntimeValue> values,
                                  ArrayRef<const TypeInfo *> types,
                                  ArrayRef<uint32_t> selected);

  size_t size() const { return owners.size(); }
  /// The tangents with these coordinates.
  RuntimeValues tangents(ArrayRef<double> coordinates) const;
  /// Is empty for a coordinate that moves nothing.
  absl::StatusOr<Direction> directionOf(size_t coordinate) const;

  /// A tangent for each selected value, and its type.
  RuntimeValues zeros;
  SmallVector<const TypeInfo *, 4> tangentTypes;

private:
  struct Owner {
    /// Positions among the selected values, and in that one's tangent.
    uint32_t position, leaf;
  };

  Interpreter *interpreter = nullptr;
  ArrayRef<RuntimeValue> values;
  ArrayRef<const TypeInfo *> types;
  ArrayRef<uint32_t> selected;
  SmallVector<Owner, 8> owners;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_LEAVES_H
