// The standard library's arithmetic and comparison, for a value of any type.

#ifndef WITNESS_LIB_EVAL_LIBRARY_ARITHMETIC_H
#define WITNESS_LIB_EVAL_LIBRARY_ARITHMETIC_H

#include "../Interpreter/Machine.h"

namespace witness {

/// A type of the program's own is handed to its witnesses.
class Arithmetic {
public:
  explicit Arithmetic(Machine &machine) : machine(machine) {}

  Datum zero(const TypeInfo &type);
  Datum add(const TypeInfo &type, Datum a, Datum b) {
    return combine(Primitive::Add, type, a, b);
  }
  /// Adds or subtracts.
  Datum combine(Primitive operation, const TypeInfo &type, Datum a, Datum b);
  Datum move(const TypeInfo &type, Datum value, Datum tangent);
  bool isEqual(const TypeInfo &type, Datum a, Datum b);
  bool isLess(const TypeInfo &type, Datum a, Datum b);
  /// Unlike `!isLess`, this is false of a NaN.
  bool isAtMost(const TypeInfo &type, Datum a, Datum b);
  bool isAtLeast(const TypeInfo &type, Datum a, Datum b);

  /// On floats, or lane by lane on vectors, among which a float stands for all
  /// lanes. Given an operand and a factor, this is the scaled partial
  /// derivative, and otherwise the value.
  Datum evaluate(Primitive primitive, ArrayRef<Datum> operands,
                 std::optional<size_t> operand = std::nullopt,
                 Datum factor = {});
  /// Traps on overflow. The builtins are for signed and unsigned types.
  Datum onIntegers(Builtin ifSigned, Builtin ifUnsigned, const TypeInfo &type,
                   Datum a, Datum b);
  /// Between any two types of numbers. Traps if an integer cannot hold it.
  Datum convert(Datum value, const TypeInfo &from, const TypeInfo &to);
  /// Whether the integer type `to` can hold the whole part of a number.
  bool fits(Datum value, const TypeInfo &from, const TypeInfo &to);

private:
  /// Counts a level of recursion through a type, which may be circular.
  class Descent;

  std::optional<Datum> callWitness(const TypeInfo &type, NameId requirement,
                                   ArrayRef<Datum> arguments);
  bool askWitness(const TypeInfo &type, NameId requirement, Datum a, Datum b);
  Datum mapMembers(const TypeInfo &type,
                   function_ref<Datum(size_t, const TypeInfo &)> compute);
  Datum memberOf(const TypeInfo &type, Datum value, size_t index);
  Datum moveMembers(const TypeInfo &type, Datum value, Datum tangent);
  Datum mapPairs(Datum a, Datum b, function_ref<Datum(Datum, Datum)> compute);
  bool compare(Builtin builtin, Datum a, Datum b);
  Datum unsupported(StringRef operation, const TypeInfo &type);

  Machine &machine;
  unsigned depth = 0;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_LIBRARY_ARITHMETIC_H
