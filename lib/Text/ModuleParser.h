// Reads a module item by item.

#ifndef WITNESS_LIB_TEXT_MODULEPARSER_H
#define WITNESS_LIB_TEXT_MODULEPARSER_H

#include "BodyParser.h"
#include "DeclarationParser.h"
#include "TableParser.h"

namespace witness {

class ModuleParser {
public:
  ModuleParser(Context &context, Lexer &lexer, const ParseOptions &options)
      : context(context), lexer(lexer), types(context, lexer),
        phrases(context, lexer, types),
        bodies(context, lexer, types, phrases, options),
        tables(context, lexer, types, phrases),
        declarations(context, lexer, types) {}

  /// Reads the items that start before `limit` into `target`.
  void parseUntil(const char *limit, Module &target);

  /// False once an error has made the parser skip an item.
  bool hasAllItems = true;

private:
  ParseResult parseItem();
  ParseResult parseStage(const char *start);
  ParseResult parseFunction(Location location);
  ParseResult parseGlobal(Location location);
  ParseResult parseSymbolHeader(Symbol &symbol);
  ParseResult parseLinkage(Linkage &linkage);
  ParseResult parseFunctionRef(FunctionRef &reference);
  ParseResult parseWitness(Location location);
  ParseResult parseConfiguration(Witness &witness);
  ParseResult parseDerivatives(Witness &witness);
  IndexSubsetId parseIndices(StringRef keyword);
  bool consumeFlag(StringRef flag);
  bool atOpeningBrace();
  void skipToNextItem(const char *failedItem);

  Module *module = nullptr;
  Context &context;
  Lexer &lexer;
  TypeParser types;
  PhraseParser phrases;
  BodyParser bodies;
  TableParser tables;
  DeclarationParser declarations;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_MODULEPARSER_H
