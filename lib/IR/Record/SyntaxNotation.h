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

/// Patterns spell out the type after a symbol, which the reader takes as its
/// annotation.
inline constexpr char symbolInPattern[] = {
    char(OperandKind::Symbol), ' ', ':', ' ', char(OperandKind::Type), 0};
inline constexpr char symbolInShape[] = {char(OperandKind::Symbol),
                                         char(OperandKind::Annotation), 0};

inline void replaceFirst(std::string &text, StringRef from, StringRef to) {
  if (size_t at = text.find(from); at != std::string::npos)
    text.replace(at, from.size(), to);
}

/// Goes through the elements of a pattern, until one does not fit.
class SyntaxWalker {
public:
  virtual ~SyntaxWalker() = default;

  bool walk(StringRef pattern);

private:
  bool walkElement(StringRef &pattern);

  /// If it fails, it must leave the operand there.
  virtual bool visitOperand(OperandKind kind) = 0;
  /// A keyword or a punctuation mark.
  virtual bool visitToken(StringRef token) = 0;
  /// `?word`
  virtual bool visitAnyWord() = 0;
  /// `[group]`. Returns whether it is there, and changes nothing if not.
  virtual bool visitOptional(StringRef group) = 0;
  /// `...`
  virtual void visitRest() = 0;
};

} // namespace witness

#endif // WITNESS_LIB_IR_RECORD_SYNTAXNOTATION_H
