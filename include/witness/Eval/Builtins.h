// Finds and evaluates the builtins of Builtins.def and the C functions of
// MathFunctions.def.

#ifndef WITNESS_EVAL_BUILTINS_H
#define WITNESS_EVAL_BUILTINS_H

#include "witness/Eval/Scalar.h"

namespace witness {

enum class Builtin : uint8_t {
#define BUILTIN(Id, ...) Id,
#include "witness/Eval/Builtins.def"
};

enum class OperandClass : uint8_t { Integer, Float, Any };

/// What a builtin is in LLVM IR.
enum class BuiltinForm : uint8_t {
  Unary,   ///< An `Instruction::UnaryOps`.
  Binary,  ///< An `Instruction::BinaryOps`.
  Compare, ///< A `CmpInst::Predicate`. Gives an `Int1`.
  /// An `Instruction::CastOps`, or nothing if both types are the same.
  Cast,
  /// An `Intrinsic::ID`, overloaded on the first operand's type.
  Intrinsic,
  /// The same, on the first two operands. Gives a value and an overflow flag.
  Overflow,
  /// A cast that also gives a flag: whether the number has changed.
  Checked,
  /// Gives its first operand.
  Hint,
};

struct BuiltinInfo {
  bool hasFlag() const {
    return form == BuiltinForm::Overflow || form == BuiltinForm::Checked;
  }
  /// Whether the result's type is a second suffix of the name.
  bool converts() const {
    return form == BuiltinForm::Cast || form == BuiltinForm::Checked;
  }

  StringRef name;
  uint8_t arity;
  OperandClass operands, result;
  BuiltinForm form;
};

const BuiltinInfo &infoOf(Builtin builtin);

/// A builtin with its types, as in `sitofp_Int64_FPIEEE32`.
struct TypedBuiltin {
  /// Fails unless the builtin is in the table, and takes such types.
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
