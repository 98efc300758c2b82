// Checks the literals of numbers and strings.

#include "BodyChecks.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// As in Swift's source: `-1`, `0xFF`, `0o17`, `0b1` and `1_000`. A number that
/// is not negative may use the sign's bit.
static bool isNumberOfWidth(StringRef text, unsigned width) {
  bool isNegative = text.consume_front("-");
  unsigned radix = text.consume_front("0x")   ? 16
                   : text.consume_front("0o") ? 8
                   : text.consume_front("0b") ? 2
                                              : 10;
  // LLVM's own reader takes cubic time for a long text.
  constexpr unsigned bitsOfDigit = 4;
  llvm::APInt magnitude(width + bitsOfDigit, 0);
  for (char digit : text) {
    if (digit == '_')
      continue;
    magnitude *= radix;
    magnitude += llvm::hexDigitValue(digit);
    if (llvm::hexDigitValue(digit) >= radix ||
        magnitude.getActiveBits() > width)
      return false;
  }
  return !text.empty() && (!isNegative || (-magnitude).isSignedIntN(width));
}

void BodyChecks::checkNumber() {
  StringRef name = op->type ? builtinNameOf(context, op->type) : "";
  std::optional<BuiltinType> type = BuiltinType::parse(name);
  if (!type || name == "IntLiteral")
    return;
  // Swift has no wider integer.
  constexpr unsigned maxWidth = 2048;
  if (type->bits > maxWidth)
    return leaveUnchecked(mnemonic(), Unchecked::Cause::Insides);
  // No platform has a wider word.
  unsigned width = type->bits ? type->bits : 64;

  // The numbers of a location and a scope may follow.
  PhraseView phrase = body.phraseOf(*op);
  size_t position = std::min(phrase.find(OperandKind::Number),
                             phrase.find(OperandKind::Literal));
  if (position == phrase.operands.size())
    return;
  uint32_t operand = phrase.operands[position];
  if (phrase.isKind(position, OperandKind::Number)) {
    if (!llvm::isUIntN(width, operand))
      report(Diag::WrongLiteral, operand, checks.spell(op->type));
  } else if (StringRef text = context[NameId(operand)];
             !isNumberOfWidth(text, width)) {
    report(Diag::WrongLiteral, text, checks.spell(op->type));
  }
}

void BodyChecks::checkEncoding() {
  StringRef encoding = body.phraseOf(*op).keyword();
  static constexpr StringRef known[] = {"utf8", "utf16", "bytes", "oslog",
                                        "objc_selector"};
  if (!llvm::is_contained(known, encoding) &&
      !checks.options.allowUnknownInstructions)
    report(Diag::WrongFlag, mnemonic(),
           "has no encoding '" + encoding.str() + "'");
}
