// The builtin integers and floating-point numbers.

#ifndef WITNESS_EVAL_SCALAR_H
#define WITNESS_EVAL_SCALAR_H

#include "witness/IR/Context.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

namespace witness {

struct ScalarType {
  static constexpr ScalarType integer(uint8_t width) { return {false, width}; }
  static constexpr ScalarType real(uint8_t width) { return {true, width}; }

  /// Reads `Int1` to `Int128`, `Word`, `IntLiteral`, and `FPIEEE16` to
  /// `FPIEEE80`. Words have 64 bits, and literals 128.
  static std::optional<ScalarType> parse(StringRef name);
  /// The same for a type such as `Builtin.Int64`.
  static std::optional<ScalarType> of(const Context &context, TypeId type);

  /// Such as `FPIEEE32`.
  std::string spell() const;

  /// In bytes.
  uint32_t size() const { return llvm::bit_ceil((width + 7U) / 8); }

  friend bool operator==(ScalarType, ScalarType) = default;

  bool isFloat = false;
  uint8_t width = 0;
};

/// How floating-point results are rounded.
enum class Precision : uint8_t {
  /// To their type.
  Native,
  /// To `Double`, whatever their type, so that differences of them are exact
  /// enough to tell a slope.
  Wide,
};

struct Scalar {
  /// Drops the bits that do not fit.
  static Scalar integer(ScalarType type, uint64_t value) {
    return {type, value & llvm::maskTrailingOnes<uint64_t>(
                              std::min<unsigned>(type.width, 64))};
  }
  /// From the bit pattern of a number of that type.
  static Scalar ofBits(ScalarType type, const llvm::APInt &bits);
  static Scalar boolean(bool value) { return {ScalarType::integer(1), value}; }
  static Scalar real(ScalarType type, double value,
                     Precision precision = Precision::Native);

  /// The value of an `integer_literal` or a `float_literal`, if it fits.
  static std::optional<Scalar> ofLiteral(const Context &context,
                                         const PhraseView &literal);

  /// Of the low 64 bits, if there are more.
  int64_t asSigned() const {
    return llvm::SignExtend64(bits, std::min<unsigned>(type.width, 64));
  }
  /// Rounds a `Float80`.
  double asReal() const {
    return type.width > 64 ? roundToDouble() : llvm::bit_cast<double>(bits);
  }
  /// Rounds a float to its type.
  llvm::APInt asBits() const;

  ScalarType type;
  /// An integer, zero-extended, or a `Float80`'s bits, or else a `double`.
  uint64_t bits = 0, highBits = 0;
  /// What a run carries beside a float, if it carries anything.
  double slope = 0;

private:
  double roundToDouble() const;
};

/// An integer counts as signed.
inline double numberOf(Scalar scalar) {
  return scalar.type.isFloat ? scalar.asReal() : double(scalar.asSigned());
}

} // namespace witness

#endif // WITNESS_EVAL_SCALAR_H
