// Reads vtables, witness tables and the other items that are made of phrases.

#include "TableParser.h"
#include "BodyParser.h"

using namespace witness;
using Until = PhraseParser::Until;

ParseResult TableParser::addFormalType() {
  phrases.addSpace();
  return phrases.addType(OperandKind::FormalType, types.parseType());
}

ParseResult TableParser::addToken(char punctuation) {
  phrases.addSpace();
  phrases.phrase.add(punctuation);
  return lexer.expect(punctuation);
}

bool TableParser::addKeyword(StringRef keyword) {
  if (!lexer.atKeyword(keyword))
    return false;
  phrases.addSpace();
  phrases.phrase.add(lexer.take(keyword.size()));
  return true;
}

ParseResult TableParser::parse(Table &table) {
  if (!parseHeader(table.kind))
    return false;
  table.header = phrases.finish();
  table.isDefinition = lexer.peekPastLineBreaks().starts_with("{");
  if (!table.isDefinition)
    return true;

  lexer.skipLineBreaks();
  SmallVector<Table::Entry> entries;
  ParseResult result = parseBracedLines(lexer, [&] {
    Location location = lexer.location();
    ParseResult entryResult = parseEntry(table.kind);
    if (entryResult)
      entries.push_back({phrases.finish(), location});
    phrases.phrase.clear();
    return entryResult;
  });
  table.entries = context.copy<Table::Entry>(entries);
  return result;
}

/// header ::= linkage? flags (conformance | name | phrase)
ParseResult TableParser::parseHeader(TableKind kind) {
  if (StringRef word = lexer.peekWord(); !word.empty() && parseLinkage(word))
    addKeyword(word);
  if (!phrases.parseFlags())
    return false;
  if (lexer.atLineEnd() || lexer.peek() == '{')
    return lexer.expected("what the table is for");

  if (kind == TableKind::Scope)
    return phrases.parse(Until::LineEnd);
  if (kind == TableKind::WitnessTable)
    return parseConformance();
  if (kind == TableKind::Property || kind == TableKind::CoverageMap ||
      lexer.peek() == '$')
    return phrases.parse(Until::Entries);

  // The name of a class or protocol, which is not quoted even if it has spaces.
  StringRef name = lexer.rest()
                       .take_until([](char c) {
                         return c == '{' || c == '/' || uint8_t(c) < ' ';
                       })
                       .rtrim();
  if (name.empty())
    return lexer.expected("a name");
  phrases.addSpace();
  phrases.phrase.add(OperandKind::Literal,
                     context.getName(lexer.take(name.size())));
  return true;
}

/// entry ::= 'base_protocol' type ':' conformance
///         | 'associated_type' type ':' type
///         | requirement-keyword '(' type ':' type ')' ':' conformance
///         | 'conformance' conformance | 'no_conformance' type
///         | phrase
ParseResult TableParser::parseEntry(TableKind kind) {
  if (addKeyword("base_protocol"))
    return addFormalType() && addToken(':') && parseConformance();
  if (addKeyword("associated_type"))
    return addFormalType() && addToken(':') && addFormalType();
  if (addKeyword("associated_type_protocol") ||
      addKeyword("associated_conformance") ||
      addKeyword("conditional_conformance"))
    return addToken('(') && addFormalType() && addToken(':') &&
           addFormalType() && addToken(')') && addToken(':') &&
           parseConformance();
  if (addKeyword("conformance"))
    return parseConformance();
  if (addKeyword("no_conformance"))
    return addFormalType();
  if (kind != TableKind::CoverageMap && lexer.peek() != '#' &&
      lexer.peek() != '@' && !lexer.atKeyword("method") &&
      !lexer.atKeyword("no_default"))
    return lexer.expected("a table entry");
  return phrases.parse(Until::LineEnd);
}

/// conformance ::= 'dependent' type?
///               | signature? type ':' type ('module' identifier)?
///               | signature? type ':' ('specialize' substitutions | 'inherit')
///                 '(' conformance ')'
ParseResult TableParser::parseConformance() {
  size_t nesting = 0;
  for (;; ++nesting) {
    if (addKeyword("dependent")) {
      if (!lexer.atLineEnd() && lexer.peek() != ')' && !addFormalType())
        return false;
      break;
    }
    phrases.addSpace();
    if (lexer.peek() == '<' &&
        !phrases.addType(OperandKind::Signature, types.parseSignature()))
      return false;
    if (!addFormalType() || !addToken(':'))
      return false;
    if (addKeyword("specialize")) {
      phrases.addSpace();
      if (!phrases.addType(OperandKind::Substitutions,
                           types.parseSubstitutions()))
        return false;
    } else if (!addKeyword("inherit")) {
      if (!addFormalType())
        return false;
      if (addKeyword("module")) {
        if (lexer.peekWord().empty())
          return lexer.expected("the name of a module");
        phrases.phrase.add(' ').add(OperandKind::Literal,
                                    context.getName(lexer.takeWord()));
      }
      break;
    }
    if (!addToken('('))
      return false;
  }
  for (; nesting; --nesting)
    if (!addToken(')'))
      return false;
  return true;
}
