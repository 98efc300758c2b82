// Scalar types by name, rounding, and literals.

#include "witness/Eval/Scalar.h"
#include "FloatFormats.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace witness;
using llvm::APFloat;

std::optional<ScalarType> ScalarType::parse(StringRef name) {
  if (name == "Word" || name == "IntLiteral")
    return integer(64);
  bool isFloat = name.consume_front("FPIEEE");
  uint8_t width = 0;
  if ((!isFloat && !name.consume_front("Int")) || name.getAsInteger(10, width))
    return std::nullopt;
  if (isFloat ? !llvm::is_contained({16, 32, 64, 80}, width)
              : width == 0 || width > 64)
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

llvm::APInt witness::encodeFloat(double value, uint8_t width) {
  return convert(APFloat(value), width).bitcastToAPInt();
}

double witness::decodeFloat(const llvm::APInt &bits) {
  return convert(APFloat(formatOf(bits.getBitWidth()), bits), 64)
      .bitcastToAPInt()
      .bitsToDouble();
}

double witness::narrowFloat80(uint16_t signAndExponent, uint64_t significand,
                              uint8_t width) {
  llvm::APInt bits(float80.width, {significand, signAndExponent});
  return decodeFloat(
      convert(APFloat(formatOf(float80.width), bits), width).bitcastToAPInt());
}

Scalar Scalar::real(ScalarType type, double value, Precision precision) {
  if (precision == Precision::Native && type.width < 64)
    value = type.width == 32 && !std::isnan(value)
                ? float(value)
                : decodeFloat(encodeFloat(value, type.width));
  return {type, llvm::bit_cast<uint64_t>(value)};
}

std::optional<llvm::APInt> witness::bitsOfLiteral(const Context &context,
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
    constexpr size_t longestLiteral = 32;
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
  return number;
}

std::optional<Scalar> Scalar::ofLiteral(const Context &context,
                                        const PhraseView &literal) {
  std::optional<ScalarType> type = ScalarType::of(context, literal.type());
  std::optional<llvm::APInt> bits = bitsOfLiteral(context, literal);
  if (!type || !bits)
    return std::nullopt;
  return type->isFloat ? real(*type, decodeFloat(*bits))
                       : integer(*type, bits->getZExtValue());
}
