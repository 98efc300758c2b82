// Reads Swift declarations.

#ifndef WITNESS_LIB_TEXT_DECLARATIONPARSER_H
#define WITNESS_LIB_TEXT_DECLARATIONPARSER_H

#include "TypeParser.h"
#include "witness/IR/Declaration.h"
#include "llvm/ADT/SmallString.h"

namespace witness {

/// Reads each declaration twice: once to understand what it can, which never
/// fails, and once to copy its tokens, which needs only balanced brackets.
class DeclarationParser {
public:
  DeclarationParser(Context &context, Lexer &lexer, TypeParser &types)
      : context(context), lexer(lexer), types(types) {}

  ParseResult parse(Declaration &declaration) { return parse(declaration, 0); }

private:
  ParseResult parse(Declaration &declaration, unsigned depth);
  ParseResult parseKeyword(Declaration &declaration);
  ParseResult parseMembers(Declaration &declaration, unsigned depth);
  void understand(Declaration &declaration);
  void understandCases(Declaration &declaration);

  ParseResult copyText(const char *keyword, bool stopAtBrace, unsigned depth);
  ParseResult copyToken();
  ParseResult skipArguments();

  Context &context;
  Lexer &lexer;
  TypeParser &types;
  llvm::SmallString<256> text;
  SmallVector<const char *> openBrackets;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_DECLARATIONPARSER_H
