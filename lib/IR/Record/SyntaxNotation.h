// Reads the notation of the syntax column in Opcodes.def.

#ifndef WITNESS_LIB_IR_RECORD_SYNTAXNOTATION_H
#define WITNESS_LIB_IR_RECORD_SYNTAXNOTATION_H

#include "witness/IR/Phrase.h"
#include "llvm/ADT/StringExtras.h"

namespace witness {

inline bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Splits the next word or punctuation mark off `text`.
inline StringRef takeToken(StringRef &text) {
  text = text.ltrim(' ');
  StringRef word = text.take_while(isWordCharacter);
  StringRef token = word.empty() ? text.take_front() : word;
  text = text.drop_front(token.size());
  return token;
}

/// Splits `text`, which starts after a `[`, at the bracket that closes it.
inline StringRef takeGroup(StringRef &text) {
  size_t end = 0;
  for (int depth = 1; end < text.size(); ++end) {
    depth += (text[end] == '[') - (text[end] == ']');
    if (depth == 0)
      break;
  }
  StringRef group = text.take_front(end);
  text = text.substr(end + 1);
  return group;
}

/// If `token` starts an operand, takes the rest of that off `pattern`.
inline std::optional<OperandKind> takeOperandKind(StringRef token,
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

} // namespace witness

#endif // WITNESS_LIB_IR_RECORD_SYNTAXNOTATION_H
