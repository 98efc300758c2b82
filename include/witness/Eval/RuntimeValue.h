// The values that go into the interpreter and come out of it.

#ifndef WITNESS_EVAL_RUNTIMEVALUE_H
#define WITNESS_EVAL_RUNTIMEVALUE_H

#include "absl/status/statusor.h"
#include "witness/Eval/TypeInfo.h"

namespace witness {

/// A tree that owns its parts, and is read with the help of a TypeInfo.
struct RuntimeValue {
  enum class Kind : uint8_t {
    /// A metatype, a string, or what else no number depends on.
    Opaque,
    /// A `Float`, an `Int` or a `Bool` as well as a builtin.
    Scalar,
    /// The members of a record, or the elements of an array, a vector or a
    /// dictionary.
    List,
    /// The member `index` of an enum. Its one element is the payload.
    Case,
    /// A handle that lasts until its interpreter is reset.
    Closure,
    /// Sample function number `index`: a smooth one that mixes all its
    /// arguments.
    Sample,
  };

  static RuntimeValue of(Scalar scalar) { return {Kind::Scalar, 0, scalar}; }
  static RuntimeValue list(std::vector<RuntimeValue> elements) {
    return {Kind::List, 0, {}, std::move(elements)};
  }
  static RuntimeValue enumCase(uint32_t index, RuntimeValue payload) {
    return {Kind::Case, index, {}, {std::move(payload)}};
  }

  /// A dictionary's element, or null.
  const RuntimeValue *find(const RuntimeValue &key) const;
  /// Adds or replaces a dictionary's element.
  void insert(RuntimeValue key, RuntimeValue element);

  Kind kind = Kind::Opaque;
  uint32_t index = 0;
  Scalar scalar;
  std::vector<RuntimeValue> elements;
  /// For each element of a dictionary, in ascending order. They are no leaves.
  std::vector<RuntimeValue> keys;
};
using RuntimeValues = std::vector<RuntimeValue>;

/// The type of element `position` of a value of type `type`.
const TypeInfo &typeOfElement(const TypeInfo &type, const RuntimeValue &value,
                              size_t position);

using Numbers = SmallVector<double, 8>;

/// All scalars, integers included, in the order in which they are printed.
SmallVector<Scalar *, 8> leavesOf(llvm::MutableArrayRef<RuntimeValue> values);
Numbers numbersOf(ArrayRef<RuntimeValue> values);
/// The scalars of a tangent at the places that `shape` has. What an empty
/// array, a dictionary or `nil` leaves out is zero.
SmallVector<Scalar, 8> scalarsLike(ArrayRef<RuntimeValue> shape,
                                   ArrayRef<RuntimeValue> values);
Numbers numbersLike(ArrayRef<RuntimeValue> shape,
                    ArrayRef<RuntimeValue> values);

/// The shortest text that reads back as the same number of its type.
std::string spell(Scalar number, bool isSigned = true);

/// Such as `1.5`, `(x: 1.0, y: 2.0)`, `[1, 2]`, `[7: 1.5]`, `nil`,
/// `.linear(slope: 2.0)` or `f3`. The value must be of the type.
std::string spell(const RuntimeValue &value, const TypeInfo &type);

/// Reads one value for each type from words that `spell` gave. Labels may be
/// left out, and so may the brackets around a record, so that each of its
/// members is a word. A metatype takes no word.
absl::StatusOr<RuntimeValues> parseValues(const Context &context,
                                          ArrayRef<std::string> words,
                                          ArrayRef<const TypeInfo *> types);

} // namespace witness

#endif // WITNESS_EVAL_RUNTIMEVALUE_H
