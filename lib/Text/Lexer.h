// A cursor over SIL text.
//
// What a character means in SIL depends on where it stands: `$` is a sigil and
// a letter, `>>` closes two lists, and a line break ends an instruction but not
// a parameter list. So there is no token stream: each grammar rule asks for the
// token that it expects.

#ifndef WITNESS_LIB_TEXT_LEXER_H
#define WITNESS_LIB_TEXT_LEXER_H

#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cstring>
#include <optional>

namespace witness {

/// Whether a rule matched. If not, the error has been reported.
class [[nodiscard]] ParseResult {
public:
  ParseResult(bool succeeded) : succeeded(succeeded) {}
  template <typename Tag>
  ParseResult(Id<Tag> parsed) : succeeded(parsed) {}
  explicit operator bool() const { return succeeded; }

private:
  bool succeeded;
};

/// What reporting an error returns: it converts to each rule's way of failing.
struct Failure {
  operator ParseResult() const { return false; }
  template <typename Tag>
  operator Id<Tag>() const {
    return {};
  }
};

inline bool isIdentifierCharacter(char c) {
  static constexpr auto table = [] {
    std::array<bool, 256> result{};
    for (unsigned c = 0; c < 256; ++c)
      result[c] = (c >= '0' && c <= '9') ||
                  ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' ||
                  c == '$' || c >= 0x80;
    return result;
  }();
  return table[uint8_t(c)];
}

// StringRef's own trimming builds a character set on each call.
inline bool isBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

inline const char *skipBlanksAt(const char *at) {
  while (isBlank(*at))
    ++at;
  return at;
}

inline StringRef trimTrailingBlanks(StringRef text) {
  while (text.consume_back("        ")) {
  }
  while (!text.empty() && isBlank(text.back()))
    text = text.drop_back();
  return text;
}

inline char closerOf(char opener) {
  return opener == '(' ? ')' : opener == '[' ? ']' : '}';
}

/// The cursor rests on a token or a line break: taking a token also skips the
/// blanks and comments after it.
class Lexer {
public:
  /// `text` is followed by a null byte, and its first byte is at `start`.
  Lexer(StringRef text, Location start, Diagnostics &diagnostics);

  /// Makes line breaks count as blanks while it lives.
  class IgnoreLineBreaks {
  public:
    explicit IgnoreLineBreaks(Lexer &lexer) : lexer(lexer) {
      ++lexer.lineBreaksIgnored;
      lexer.skipBlanks();
    }
    ~IgnoreLineBreaks() { --lexer.lineBreaksIgnored; }

  private:
    Lexer &lexer;
  };

  char peek() const { return *cursor; }
  /// The character after the next, which must not be the end.
  char peekSecond() const { return cursor[1]; }
  const char *position() const { return cursor; }
  /// Where the last token ended.
  const char *previousEnd() const { return tokenEnd; }
  const char *textEnd() const { return end; }
  StringRef rest() const { return {cursor, size_t(end - cursor)}; }
  Location location() const { return locationOf(cursor); }
  Location locationOf(const char *at) const {
    return Location(start.index + (at - begin));
  }

  bool atEnd() const { return cursor == end; }
  bool atLineEnd() const { return *cursor == '\n' || atEnd(); }
  /// Whether the next token touches the last.
  bool isAdjacent() const { return cursor == tokenEnd; }
  bool atAdjacent(char c) const { return *cursor == c && isAdjacent(); }

  /// Goes on at `at`, as if a token had just ended there.
  void seek(const char *at) {
    cursor = tokenEnd = at;
    skipBlanks();
  }
  StringRef take(size_t length) {
    StringRef token(cursor, length);
    seek(cursor + length);
    return token;
  }

  /// Skips line breaks, if the cursor is on one.
  void skipLineBreaks() {
    while (*cursor == '\n') {
      // With the one that skipBlanks takes, that is the usual indentation.
      cursor += cursor[1] == ' ' ? 2 : 1;
      skipBlanks();
    }
  }
  /// The same where a new line is due, so that an error there is that line's.
  void skipToStatement() {
    skipLineBreaks();
    tokenEnd = cursor;
  }
  /// The text from the next token on, looking past line breaks.
  StringRef peekPastLineBreaks() const { return pastLineBreaks(cursor); }
  StringRef pastLineBreaks(const char *at) const {
    while (*at == '\n' || isBlank(*at))
      ++at;
    return {at, size_t(end - at)};
  }
  /// Moves to the line break that ends the line of `at`.
  void skipRestOfLine(const char *at);

  bool consume(char c) {
    if (*cursor != c)
      return false;
    take(1);
    return true;
  }
  bool consume(StringRef punctuation) {
    if (!rest().starts_with(punctuation))
      return false;
    take(punctuation.size());
    return true;
  }
  bool atKeyword(StringRef keyword) const {
    return rest().starts_with(keyword) &&
           !isIdentifierCharacter(cursor[keyword.size()]);
  }
  bool consumeKeyword(StringRef keyword) {
    if (!atKeyword(keyword))
      return false;
    take(keyword.size());
    return true;
  }

  /// The identifier or number at `at`, with its backticks if it has them.
  static StringRef wordAt(const char *at) {
    if (*at == '`')
      return backtickedAt(at);
    const char *wordEnd = at;
    while (isIdentifierCharacter(*wordEnd))
      ++wordEnd;
    return {at, size_t(wordEnd - at)};
  }
  /// Empty if the next token is something else.
  StringRef peekWord() const { return wordAt(cursor); }
  StringRef takeWord() {
    StringRef word = peekWord();
    return word.empty() ? word : take(word.size());
  }

  /// Takes a one-line string with its quotes, or reports that it is unclosed
  /// and gives an empty token.
  StringRef takeString();

  /// The symbol after the `@` at the cursor. Empty if there is none.
  StringRef peekSymbol() const;

  ParseResult expect(char c) {
    return consume(c) ? ParseResult(true) : expectedToken(StringRef(&c, 1));
  }
  ParseResult expect(StringRef punctuation) {
    return consume(punctuation) ? ParseResult(true)
                                : expectedToken(punctuation);
  }
  ParseResult expectKeyword(StringRef keyword) {
    return consumeKeyword(keyword) ? ParseResult(true) : expectedToken(keyword);
  }

  /// Reports "expected `what`, found ...".
  Failure expected(StringRef what);

  Failure unclosedBracket(const char *opener) {
    return error(Diag::Unclosed, opener, std::string{'\'', *opener, '\''});
  }

  template <typename... Arguments>
  [[gnu::cold, gnu::noinline]] Failure error(Diag kind, const char *at,
                                             const Arguments &...arguments) {
    if (!isSpeculating)
      diagnostics.report(kind, locationOf(at), arguments...);
    return {};
  }

  Diagnostics &diagnostics;
  /// While this is set, errors make a rule fail but are not reported.
  bool isSpeculating = false;

private:
  void skipBlanks() {
    if (*cursor == ' ')
      ++cursor;
    if (uint8_t(*cursor) <= ' ' ? *cursor != '\n' || lineBreaksIgnored
                                : *cursor == '/')
      skipRareBlanks();
  }
  void skipRareBlanks();
  void skipBlockComment();
  Failure expectedToken(StringRef token);
  static StringRef backtickedAt(const char *at);

  const char *begin, *end, *cursor, *tokenEnd;
  Location start;
  unsigned lineBreaksIgnored = 0;
  /// Backtracking can meet the one unclosed comment several times.
  const char *unclosedComment = nullptr;
};

/// Reads as many digits as print back as they were written: at most nine, and
/// none after a leading zero. So a digit may follow.
inline std::optional<uint32_t> consumePlainNumber(const char *&at) {
  if (!llvm::isDigit(*at))
    return std::nullopt;
  uint32_t number = *at++ - '0';
  for (; number != 0 && number < 100'000'000 && llvm::isDigit(*at); ++at)
    number = number * 10 + (*at - '0');
  return number;
}

/// Fails unless that is the whole of the word, which no digit may follow.
inline std::optional<uint32_t> parsePlainNumber(StringRef word) {
  const char *at = word.begin();
  std::optional<uint32_t> number =
      word.empty() ? std::nullopt : consumePlainNumber(at);
  return at == word.end() ? number : std::nullopt;
}

} // namespace witness

#endif // WITNESS_LIB_TEXT_LEXER_H
