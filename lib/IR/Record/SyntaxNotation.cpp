// Reads the notation of the syntax column in Opcodes.def.

#include "SyntaxNotation.h"

using namespace witness;

/// If `token` starts an operand, takes the rest of that off `pattern`.
static std::optional<OperandKind> takeOperandKind(StringRef token,
                                                  StringRef &pattern) {
  using enum OperandKind;
  if (llvm::isUpper(token[0]))
    return FormalType;
  if (llvm::isDigit(token[0]))
    return Number;
  size_t sigil = StringRef("%$@#^\"<").find(token[0]);
  if (sigil == StringRef::npos)
    return std::nullopt;
  StringRef label = takeToken(pattern);
  OperandKind kind = std::array{Value, Type,   Symbol,       Member,
                                Block, String, Substitutions}[sigil];
  if (kind == String || kind == Substitutions)
    takeToken(pattern);
  return label == "Signature" ? Signature : kind;
}

bool SyntaxWalker::walk(StringRef pattern) {
  while (!(pattern = pattern.ltrim(' ')).empty())
    if (!walkElement(pattern))
      return false;
  return true;
}

bool SyntaxWalker::walkElement(StringRef &pattern) {
  if (pattern.consume_front("...")) {
    visitRest();
    return true;
  }
  if (pattern.consume_front("[")) {
    StringRef group = takeGroup(pattern);
    bool repeats = pattern.consume_front("*");
    while (visitOptional(group) && repeats)
      ;
    return true;
  }
  StringRef token = takeToken(pattern);
  std::optional<OperandKind> kind = takeOperandKind(token, pattern);
  if (kind == OperandKind::Value && pattern.consume_front("..."))
    return walk("[%value [, %value]*]");
  if (kind)
    return visitOperand(*kind) ||
           (kind == OperandKind::Number && visitOperand(OperandKind::Literal));
  if (token != "?")
    return visitToken(token);
  takeToken(pattern);
  return visitAnyWord();
}
