// What the name in a `builtin` instruction means.

#ifndef WITNESS_IR_TYPED_BUILTINS_H
#define WITNESS_IR_TYPED_BUILTINS_H

#include "absl/status/statusor.h"
#include "witness/IR/Context.h"

namespace witness {

enum class Builtin : uint16_t {
#define BUILTIN(Id, ...) Id,
#include "witness/IR/Typed/Builtins.def"
};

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
  /// It does not compute on scalars, or nothing here evaluates it.
  Other,
};

/// A row of Builtins.def, which describes the notations.
struct BuiltinInfo {
  bool hasFlag() const {
    return form == BuiltinForm::Overflow || form == BuiltinForm::Checked;
  }
  /// Whether the result's type is a second suffix of the name.
  bool converts() const {
    return form == BuiltinForm::Cast || form == BuiltinForm::Checked;
  }
  bool takesFloats() const { return suffixes.starts_with("F"); }

  StringRef name;
  BuiltinForm form;
  StringRef suffixes, operands, results;
  /// The most operands that it takes, unless that is any number.
  uint8_t arity;
};

const BuiltinInfo &infoOf(Builtin builtin);

/// The class of a builtin type, which is named without its `Builtin.`.
struct BuiltinType {
  enum class Kind : uint8_t { Integer, Float, RawPointer, Reference };

  static std::optional<BuiltinType> parse(StringRef name);

  Kind kind;
  /// Of one element. It is 0 where it depends on the platform, as for `Word`.
  uint32_t bits = 0;
  /// 0 unless it is a vector.
  uint32_t lanes = 0;
};

/// A name such as `sitofp_Int64_FPIEEE32`, taken apart.
struct BuiltinName {
  /// Fails with NotFound if there is no such builtin, and with InvalidArgument
  /// if it has other suffixes.
  static absl::StatusOr<BuiltinName> parse(StringRef name);

  Builtin builtin;
  SmallVector<StringRef, 3> types;
};

/// What a builtin takes and gives. A type is none where any will do.
struct BuiltinSignature {
  struct Parameter {
    TypeId type;
    bool isConsumed = false;
  };

  static BuiltinSignature of(Context &context, const BuiltinName &name);

  BuiltinName name;
  SmallVector<Parameter, 3> parameters;
  uint8_t numRequired = 0;
  /// Whether nothing is known about its operands.
  bool isVariadic = false;
  TypeId result;
  bool isResultOwned = false;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_BUILTINS_H
