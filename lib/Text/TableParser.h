// Reads vtables, witness tables and the other items that are made of phrases.

#ifndef WITNESS_LIB_TEXT_TABLEPARSER_H
#define WITNESS_LIB_TEXT_TABLEPARSER_H

#include "PhraseParser.h"
#include "witness/IR/Module.h"

namespace witness {

class TableParser {
public:
  TableParser(Context &context, Lexer &lexer, TypeParser &types,
              PhraseParser &phrases)
      : context(context), lexer(lexer), types(types), phrases(phrases) {}

  /// table ::= table-keyword header ('{' entry* '}')?
  ///
  /// Reads what follows the keyword into a table whose kind is set.
  ParseResult parse(Table &table);

private:
  ParseResult parseHeader(TableKind kind);
  ParseResult parseEntry(TableKind kind);
  ParseResult parseConformance();
  ParseResult addFormalType();
  ParseResult addToken(char punctuation);
  bool addKeyword(StringRef keyword);

  Context &context;
  Lexer &lexer;
  TypeParser &types;
  PhraseParser &phrases;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_TABLEPARSER_H
