// The rules of the type parser that first ask whether their text has been read.

#include "TypeParser.h"
#include "llvm/Support/xxhash.h"

using namespace witness;

/// The text from `start` up to a token that no type can go on over. It may hold
/// more than the type. Empty if the line gives no such guarantee.
static StringRef textAroundType(const Lexer &lexer, const char *start) {
  const char *at = start;
  while (*(at = scanToAny<'%', '$', '"', ';', '/', '\n'>(
               at, lexer.textEnd())) == '$' &&
         at[-1] != ' ')
    ++at;
  if (*at == '/' && at[1] != '/')
    return {};
  if (*at == '\n' && lexer.pastLineBreaks(at).starts_with("->"))
    return {};
  StringRef text = trimTrailingBlanks({start, size_t(at - start)});
  text.consume_back(" {");
  return text;
}

TypeId TypeParser::parseSilType() {
  if (lexer.peek() != '$')
    return lexer.expected("a type that starts with '$'");
  const char *start = lexer.position() + 1;
  StringRef text = textAroundType(lexer, start);
  uint32_t hash = llvm::xxh3_64bits(text);
  Seen &entry = seen[hash & (seen.size() - 1)];
  if (entry.hash == hash && entry.type &&
      StringRef(entry.text, entry.size) == text) {
    entry.text = start;
    lexer.seek(start + entry.length);
    return entry.type;
  }

  lexer.seek(start);
  TypeId type = parseType();
  if (lexer.previousEnd() <= text.end())
    entry = {start, uint32_t(text.size()), hash, type,
             uint32_t(lexer.previousEnd() - start)};
  return type;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE TypeId TypeParser::parseElement(Rule rule) {
  const char *start = lexer.position();
  ElementCache::Key key;
  size_t length = ElementCache::readKey(start, lexer.textEnd(), key);
  // Near the limit, where the error is must not depend on what is remembered.
  if (!length || depth + length >= limits::typeDepth)
    return (this->*rule)();
  ElementCache::Entry &entry = elements[key];
  bool isSilType = rule == &TypeParser::parseSilType;
  if (entry.key == key && entry.isSilType == isSilType) {
    lexer.seek(start + length);
    return entry.type;
  }
  TypeId type = (this->*rule)();
  if (type && lexer.previousEnd() == start + length)
    entry = {key, type, isSilType};
  return type;
}

TypeId TypeParser::parseSilTypeInList() {
  return parseElement(&TypeParser::parseSilType);
}

TypeId TypeParser::parseTupleElement() {
  return parseElement(&TypeParser::parseNewTupleElement);
}
