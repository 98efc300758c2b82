// Reads operands and the keywords and punctuation between them.

#ifndef WITNESS_LIB_TEXT_PHRASEPARSER_H
#define WITNESS_LIB_TEXT_PHRASEPARSER_H

#include "LocalScope.h"
#include "TypeParser.h"

#include <functional>

namespace witness {

/// Most operands announce their kind by a sigil, so one loop reads every
/// instruction, attribute list and table entry.
class PhraseParser {
public:
  enum class Until {
    LineEnd,
    /// The `{` that opens a table's entries, or the line's end.
    Entries,
    /// The bracket that closes the one at the cursor.
    Closer,
  };

  /// What the names in an instruction refer to.
  struct Locals {
    LocalScope values, blocks;
    /// Where the phrase's operands will stand among those of the body.
    uint32_t firstOperand = 0;
    /// Reads the block after `transform`, and gives its text.
    std::function<NameId()> parseTransform;
  };

  PhraseParser(Context &context, Lexer &lexer, TypeParser &types)
      : context(context), lexer(lexer), types(types) {}

  /// Each of these adds to `phrase`.
  ParseResult parse(Until until);
  ParseResult parseOperandsOf(Opcode opcode, Locals &locals);
  /// flags ::= ('[' phrase ']')*
  ParseResult parseFlags();
  ParseResult addType(OperandKind kind, TypeId parsed);
  /// Adds a space if the text has one before the next token.
  void addSpace();

  /// Returns the phrase and starts the next.
  Phrase finish();

  /// value-name ::= '%' identifier
  LocalName parseValueName();
  LocalName toBlockLabel(StringRef word);

  /// Gives the index of a value or a block, or else notes the forward use.
  uint32_t resolve(LocalScope &scope, LocalName name, uint32_t operand,
                   const char *at) const {
    if (const LocalScope::Definition *definition = scope.find(name))
      return definition->index;
    scope.forwardUses.push_back({name, operand, lexer.locationOf(at)});
    return 0;
  }

  PhraseBuilder phrase;

private:
  ParseResult parseToken(Until until);
  ParseResult parseValue();
  ParseResult parseAnnotation();
  ParseResult parseSymbol();
  ParseResult parseMember(Until until);
  ParseResult parseWord();
  ParseResult parseAngleBrackets();
  ParseResult parseCloser();
  void parseNumber();
  void addLocal(OperandKind kind, LocalScope &scope, LocalName name,
                const char *at);
  bool atFormalType() const;
  bool continuesOnNextLine() const;
  StringRef textSoFar() const { // Not all blanks: a tab or a carriage return
                                // stands for an operand here.
    StringRef text = phrase.shapeText();
    return text.drop_back(text.ends_with(" "));
  }

  Context &context;
  Lexer &lexer;
  TypeParser &types;
  SmallVector<const char *> openBrackets;
  /// Set while an instruction is read.
  Locals *locals = nullptr;
  bool takesBlocks = false, takesFormals = false;
};

/// Whether a line that starts with this text goes on with the one before it.
inline bool continuesLine(StringRef text) {
  return text.starts_with(":") || text.starts_with(",") ||
         text.starts_with("with_") || text.starts_with("->");
}

/// Whether the text starts with a keyword that starts a SIL item.
inline bool startsSilItem(StringRef text) {
  return text.starts_with("sil") && text.size() > 3 &&
         (text[3] == '_' || text[3] == ' ' || text[3] == '\t');
}

} // namespace witness

#endif // WITNESS_LIB_TEXT_PHRASEPARSER_H
