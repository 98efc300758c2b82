// Scalar types by name, rounding, and literals.

#include "witness/Eval/Scalar.h"
#include "FloatFormats.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace witness;
using llvm::APFloat;

std::optional<ScalarType> ScalarType::parse(StringRef name) {
  if (name == "Word" || name == "IntLiteral")
    return integer(name == "Word" ? 64 : 128);
  bool isFloat = name.consume_front("FPIEEE");
  uint8_t width = 0;
  if ((!isFloat && !name.consume_front("Int")) || name.getAsInteger(10, width))
    return std::nullopt;
  if (isFloat ? !llvm::is_contained({16, 32, 64, 80}, width)
              : width == 0 || width > 128)
    return std::nullopt;
  return ScalarType{isFloat, width};
}

std::optional<ScalarType> ScalarType::of(const Context &context, TypeId type) {
  if (!type || !context[type].is(TypeKind::Member) ||
      !context[context[type][0]].isNamed(names::builtin))
    return std::nullopt;
  return parse(context[context[type].name()]);
}

std::string ScalarType::spell() const {
  return (isFloat ? "FPIEEE" : "Int") + llvm::utostr(width);
}

static const llvm::fltSemantics &formatOf(unsigned width) {
  return width == 16   ? APFloat::IEEEhalf()
         : width == 32 ? APFloat::IEEEsingle()
         : width == 64 ? APFloat::IEEEdouble()
                       : APFloat::x87DoubleExtended();
}

static APFloat convert(APFloat number, uint8_t width) {
  bool isSignaling = number.isSignaling(), losesInfo = false;
  number.convert(formatOf(width), APFloat::rmNearestTiesToEven, &losesInfo);
  if (!isSignaling)
    return number;
  // This only changes the representation, so it must not quiet a NaN.
  llvm::APInt payload = number.bitcastToAPInt();
  return APFloat::getSNaN(formatOf(width), number.isNegative(), &payload);
}

static llvm::APInt encodeFloat(double value, uint8_t width) {
  return convert(APFloat(value), width).bitcastToAPInt();
}

static APFloat floatOf(const llvm::APInt &bits) {
  return {formatOf(bits.getBitWidth()), bits};
}

static double decodeFloat(const llvm::APInt &bits) {
  return convert(floatOf(bits), 64).bitcastToAPInt().bitsToDouble();
}

Scalar witness::convertFloat(Scalar number, ScalarType type,
                             Precision precision) {
  if (number.type.width <= 64)
    return Scalar::real(type, number.asReal(), precision);
  uint8_t width = precision == Precision::Wide
                      ? std::max<uint8_t>(type.width, 64)
                      : type.width;
  Scalar rounded =
      Scalar::ofBits(ScalarType::real(width),
                     convert(floatOf(number.asBits()), width).bitcastToAPInt());
  rounded.type = type;
  return rounded;
}

Scalar witness::floatOfInteger(const llvm::APInt &number, bool isSigned,
                               ScalarType type, Precision precision) {
  // Going through `double` would round twice.
  uint8_t width = precision == Precision::Wide
                      ? std::max<uint8_t>(type.width, 64)
                      : type.width;
  APFloat result(formatOf(width));
  result.convertFromAPInt(number, isSigned, APFloat::rmNearestTiesToEven);
  Scalar rounded =
      Scalar::ofBits(ScalarType::real(width), result.bitcastToAPInt());
  rounded.type = type;
  return rounded;
}

Scalar witness::integerOfFloat(Scalar number, ScalarType type, bool isSigned) {
  llvm::APSInt result(type.width, !isSigned);
  bool isExact = false;
  (number.type.width > 64 ? floatOf(number.asBits()) : APFloat(number.asReal()))
      .convertToInteger(result, APFloat::rmTowardZero, &isExact);
  return Scalar::ofBits(type, result);
}

Scalar Scalar::real(ScalarType type, double value, Precision precision) {
  if (type.width > 64)
    return ofBits(type, encodeFloat(value, type.width));
  if (precision == Precision::Native && type.width < 64)
    value = type.width == 32 && !std::isnan(value)
                ? float(value)
                : decodeFloat(encodeFloat(value, type.width));
  return {type, llvm::bit_cast<uint64_t>(value)};
}

Scalar Scalar::ofBits(ScalarType type, const llvm::APInt &bits) {
  assert(bits.getBitWidth() == type.width);
  if (type.width > 64)
    return {type, bits.getRawData()[0], bits.getRawData()[1]};
  if (!type.isFloat || type.width == 64)
    return {type, bits.getZExtValue()};
  bool isPlain = type.width == 32 && !std::isnan(bits.bitsToFloat());
  return {type, llvm::bit_cast<uint64_t>(isPlain ? bits.bitsToFloat()
                                                 : decodeFloat(bits))};
}

llvm::APInt Scalar::asBits() const {
  if (!type.isFloat || type.width >= 64)
    return {type.width, {bits, highBits}};
  return type.width == 32 && !std::isnan(asReal())
             ? llvm::APInt::floatToBits(float(asReal()))
             : encodeFloat(asReal(), type.width);
}

double Scalar::roundToDouble() const { return decodeFloat(asBits()); }

std::optional<Scalar> Scalar::ofLiteral(const Context &context,
                                        const PhraseView &literal) {
  std::optional<ScalarType> type = ScalarType::of(context, literal.type());
  if (!type)
    return std::nullopt;
  // The numbers of a location and a scope may follow.
  size_t position = std::min(literal.find(OperandKind::Number),
                             literal.find(OperandKind::Literal));
  if (position == literal.operands.size())
    return std::nullopt;
  llvm::APInt number(64, literal.operands[position]);
  bool isNegative = false;
  if (literal.isKind(position, OperandKind::Literal)) {
    StringRef text = context[NameId(literal.operands[position])];
    isNegative = text.consume_front("-");
    constexpr size_t longestLiteral = 48;
    if (text.size() > longestLiteral || text.getAsInteger(0, number))
      return std::nullopt;
  }
  if (number.getActiveBits() > type->width || (isNegative && type->isFloat))
    return std::nullopt;
  number = number.zextOrTrunc(type->width);
  if (isNegative)
    number.negate();
  // An unsized literal has a sign, which must survive.
  if (context[context[literal.type()].name()] == "IntLiteral" &&
      number.isNegative() != isNegative)
    return std::nullopt;
  return ofBits(*type, number);
}
