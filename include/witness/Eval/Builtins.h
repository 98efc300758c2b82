// Finds and evaluates the builtins of Builtins.def and the C functions of
// MathFunctions.def.

#ifndef WITNESS_EVAL_BUILTINS_H
#define WITNESS_EVAL_BUILTINS_H

#include "witness/Eval/Scalar.h"
#include "witness/IR/Typed/Builtins.h"

namespace witness {

/// A builtin with its types, as in `sitofp_Int64_FPIEEE32`.
struct TypedBuiltin {
  /// Fails unless the builtin computes on such scalars. Of one on vectors, it
  /// gives what that does to each lane.
  static std::optional<TypedBuiltin> of(const BuiltinName &name);
  static std::optional<TypedBuiltin> parse(StringRef name);
  /// For a builtin that does not convert.
  static TypedBuiltin on(Builtin builtin, ScalarType operand);

  std::string spell() const;

  Builtin builtin;
  /// The first operand's type, and the result's apart from a flag.
  ScalarType operand, result;
  /// Whether it converts an `IntLiteral`, which becomes 0 if it does not fit.
  bool isOnLiteral = false;
};

struct BuiltinResult {
  Scalar value;
  bool flag = false;
};

/// There must be as many operands as the builtin takes. Gives nothing for an
/// integer division that has no result.
std::optional<BuiltinResult> evaluate(TypedBuiltin builtin,
                                      ArrayRef<Scalar> operands,
                                      Precision precision = Precision::Native);

enum class MathFunction : uint8_t {
#define MATH(Id, ...) Id,
#include "witness/Eval/MathFunctions.def"
};

struct MathFunctionInfo {
  StringRef name;
  uint8_t arity;
};

const MathFunctionInfo &infoOf(MathFunction function);

/// The function that a builtin on floats computes, if it is one of those.
std::optional<MathFunction> findMathFunction(Builtin builtin);

/// A C function with its type, as in `sinf`.
struct TypedMathFunction {
  /// Also reads aliases, and the Swift symbols of imported C functions, such as
  /// `$sSo4sinfyS2fFTo`.
  static std::optional<TypedMathFunction> parse(StringRef symbol);

  /// The name in the C library.
  std::string spell() const;

  MathFunction function;
  ScalarType type;
};

/// There must be as many operands as the function takes, all of one type.
Scalar evaluate(MathFunction function, ArrayRef<Scalar> operands,
                Precision precision = Precision::Native);

} // namespace witness

#endif // WITNESS_EVAL_BUILTINS_H
