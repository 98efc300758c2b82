// Blanks, comments, strings and symbols.

#include "Lexer.h"
#include "Scan.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static constexpr StringRef byteOrderMark = "\xEF\xBB\xBF";

Lexer::Lexer(StringRef text, Location start, Diagnostics &diagnostics)
    : diagnostics(diagnostics), begin(text.begin()), end(text.end()),
      start(start) {
  text.consume_front(byteOrderMark);
  seek(text.begin());
}

void Lexer::skipRareBlanks() {
  while (true) {
    char c = *cursor;
    // The compiler pads most lines up to the column of their comments.
    if (c == ' ')
      cursor = scanTo(cursor, end, [](Bytes bytes) { return bytes != ' '; });
    else if (c == '\n' ? lineBreaksIgnored != 0 : llvm::isSpace(c))
      ++cursor;
    else if (c == '/' && cursor[1] == '/')
      cursor += std::min(rest().find('\n'), rest().size());
    else if (c == '/' && cursor[1] == '*')
      skipBlockComment();
    else
      return;
  }
}

/// Block comments nest, as in Swift.
void Lexer::skipBlockComment() {
  const char *opening = cursor;
  for (size_t depth = 0; cursor != end && opening != unclosedComment;) {
    int change = rest().starts_with("/*") - rest().starts_with("*/");
    cursor += change ? 2 : 1;
    if ((depth += change) == 0)
      return;
  }
  if (std::exchange(unclosedComment, opening) != opening)
    diagnostics.report(Diag::Unclosed, locationOf(opening), "comment");
  cursor = end;
}

void Lexer::skipRestOfLine(const char *at) {
  cursor = at;
  cursor += std::min(rest().find('\n'), rest().size());
  tokenEnd = cursor;
}

StringRef Lexer::backtickedAt(const char *at) {
  size_t length = 1 + std::strcspn(at + 1, "`\n");
  return {at, at[length] == '`' ? length + 1 : 0};
}

/// The end of the one-line string that starts at `at`, or null.
static const char *findStringEnd(const char *at) {
  for (++at; *at != '"'; ++at) {
    at += *at == '\\';
    if (*at == '\n' || *at == '\0')
      return nullptr;
  }
  return at + 1;
}

StringRef Lexer::takeString() {
  if (const char *stringEnd = findStringEnd(cursor))
    return take(stringEnd - cursor);
  error(Diag::Unclosed, cursor, "string");
  return {};
}

StringRef Lexer::peekSymbol() const {
  const char *first = cursor + 1, *at = first;
  if (*at == '"') {
    const char *stringEnd = findStringEnd(at);
    return {first, stringEnd ? size_t(stringEnd - first) : 0};
  }
  // `@_silgen_name` and C++ put almost anything into a symbol, so only what may
  // follow one ends it.
  auto markUnusual = [](Bytes bytes) {
    return ~(((bytes | 32) - 'a' < 26) | (bytes - '0' < 10) | (bytes == '_') |
             (bytes == '$'));
  };
  while (*(at = scanTo(at, end, markUnusual)) != ' ' &&
         !std::strchr("\t\r\n,:;()[]{}<\"", *at) &&
         !(at[0] == '/' && (at[1] == '/' || at[1] == '*')))
    ++at;
  return {first, size_t(at - first)};
}

Failure Lexer::expected(StringRef what) {
  if (isSpeculating || (atEnd() && unclosedComment))
    return {};
  // What is missing at the end of a line is not the next line's fault.
  bool crossedLine = StringRef(tokenEnd, cursor - tokenEnd).contains('\n');
  if (crossedLine || atLineEnd())
    return error(Diag::Expected, tokenEnd, what,
                 atEnd() && !crossedLine ? "the end of the file"
                                         : "the end of the line");
  if (peek() == '\x1B')
    return error(Diag::Expected, cursor, what, "a terminal's colour code");
  if (rest().starts_with(byteOrderMark))
    return error(Diag::Expected, cursor, what,
                 "the byte-order mark of another file");
  StringRef found =
      rest().take_front(std::clamp<size_t>(peekWord().size(), 1, 80));
  return error(Diag::Expected, cursor, what, "'" + found.str() + "'");
}

Failure Lexer::expectedToken(StringRef token) {
  return expected("'" + token.str() + "'");
}
