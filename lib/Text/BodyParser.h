// Reads the blocks and instructions of a function or a static initializer.

#ifndef WITNESS_LIB_TEXT_BODYPARSER_H
#define WITNESS_LIB_TEXT_BODYPARSER_H

#include "LineCache.h"
#include "PhraseParser.h"
#include "absl/container/flat_hash_set.h"
#include "witness/Text/Parser.h"

namespace witness {

class BodyParser {
public:
  BodyParser(Context &context, Lexer &lexer, TypeParser &types,
             PhraseParser &phrases, const ParseOptions &options);

  /// body ::= '{' effects-line* block* '}'
  ///
  /// Reads on to the closing brace after errors too. There is no body if there
  /// are no blocks.
  ParseResult parse(const Body *&body, ArrayRef<NameId> &effects);

private:
  ParseResult parseLine();
  ParseResult parseEffects();
  ParseResult parseBlockHeader();
  ParseResult parseBlockArgument();
  ParseResult parseInstruction();
  bool addRememberedInstruction();
  ParseResult parseResults();
  ParseResult parseOperation(const char *start);
  ParseResult checkSyntax(Opcode opcode, ShapeId shape, const char *at);
  NameId parseTransform();
  bool atBlockHeader() const;
  void define(LocalScope &scope, LocalName name, uint32_t index,
              const char *at) {
    if (scope.find(name))
      reportRedefined(scope, name, at);
    else
      scope.define(name, {index, lexer.locationOf(at)});
  }
  void reportRedefined(const LocalScope &scope, LocalName name, const char *at);
  void resolveForwardUses(LocalScope &scope);
  std::string spellLocal(const LocalScope &scope, LocalName name) const;

  Context &context;
  Lexer &lexer;
  TypeParser &types;
  PhraseParser &phrases;
  const ParseOptions &options;
  BodyBuilder builder;
  PhraseParser::Locals locals;
  SmallVector<NameId> effectLines;
  SmallVector<LocalName> results;
  LineCache lines;
  /// Whether an error may have swallowed a definition.
  bool lostNames = false;
  /// Without it, the standard library takes 8% longer from text to text.
  absl::flat_hash_set<std::pair<Opcode, ShapeId>> validForms;
};

/// Reads lines with `parseLine` up to the brace that closes the one at the
/// cursor. After a line with an error it goes on with the next.
ParseResult parseBracedLines(Lexer &lexer,
                             function_ref<ParseResult()> parseLine);

} // namespace witness

#endif // WITNESS_LIB_TEXT_BODYPARSER_H
