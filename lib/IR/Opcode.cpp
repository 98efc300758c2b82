// The opcode table, and the matcher for its syntax column.

#include "witness/IR/Opcode.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static constexpr OpcodeInfo opcodeTable[] = {
#define OPCODE(Id, mnemonic, results, syntax)                                  \
  {mnemonic, ResultRule::results, syntax},
#include "witness/IR/Opcodes.def"
    {"", ResultRule::Any, "..."}};

const OpcodeInfo &witness::infoOf(Opcode opcode) {
  return opcodeTable[size_t(opcode)];
}

bool OpcodeInfo::allowsResults(size_t count) const {
  if (results == ResultRule::None || results == ResultRule::Terminator)
    return count == 0;
  // A result that nothing uses need not be named.
  return results == ResultRule::Any || count <= 1;
}

bool witness::takesFormalTypes(Opcode opcode) {
  static constexpr auto answers = [] {
    std::array<bool, std::size(opcodeTable)> result{};
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = std::string_view(opcodeTable[i].syntax).find("Formal") !=
                  std::string_view::npos;
    return result;
  }();
  return answers[size_t(opcode)];
}

std::pair<StringRef, StringRef> witness::splitMnemonic(StringRef shapeText) {
  StringRef mnemonic =
      shapeText.take_until([](char c) { return c == ' ' || c == ','; });
  return {mnemonic, shapeText.drop_front(mnemonic.size()).ltrim(' ')};
}

std::string witness::joinMnemonic(StringRef mnemonic, StringRef shapeText) {
  return (mnemonic + (shapeText.empty() || shapeText[0] == ',' ? "" : " ") +
          shapeText)
      .str();
}

StringRef witness::suggestMnemonic(StringRef misspelled) {
  StringRef best;
  int bestScore = std::min<size_t>(misspelled.size(), 12);
  misspelled = misspelled.take_front(64);
  for (const OpcodeInfo &info : ArrayRef(opcodeTable).drop_back()) {
    // Related instructions start alike, so a shared start counts for more.
    int sharedStart = std::ranges::mismatch(misspelled, info.mnemonic).in1 -
                      misspelled.begin();
    if (int score =
            2 * int(info.mnemonic.edit_distance(misspelled)) - sharedStart;
        score < bestScore) {
      best = info.mnemonic;
      bestScore = score;
    }
  }
  return best;
}

namespace {

constexpr StringRef tailKeywords[] = {"loc",  "scope", "forwarding", "let",
                                      "var",  "name",  "argno",      "implicit",
                                      "type", "expr",  "("};

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Splits the next word or punctuation mark off `text`.
StringRef takeToken(StringRef &text) {
  text = text.ltrim(' ');
  StringRef word = text.take_while(isWordCharacter);
  StringRef token = word.empty() ? text.take_front() : word;
  text = text.drop_front(token.size());
  return token;
}

/// Splits `text`, which starts after a `[`, at the bracket that closes it.
StringRef takeGroup(StringRef &text) {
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

/// Consumes a shape as far as a pattern describes it.
class SyntaxMatcher {
public:
  explicit SyntaxMatcher(StringRef shape) : rest(shape) {}

  bool match(StringRef pattern) {
    while (!(pattern = pattern.ltrim(' ')).empty())
      if (!matchElement(pattern))
        return false;
    return true;
  }

  /// Any instruction may end in `, keyword ...` or `!keyword ...`: its debug
  /// information, forwarded ownership and profile counts.
  bool isAtTail() {
    StringRef token = next();
    if (token == ",")
      return llvm::is_contained(tailKeywords, next());
    return token.empty() || token == "!";
  }

private:
  bool matchElement(StringRef &pattern) {
    if (pattern.consume_front("...")) {
      rest = "";
      return true;
    }
    if (pattern.consume_front("[")) {
      StringRef group = takeGroup(pattern);
      bool repeats = pattern.consume_front("*");
      while (tryMatch(group) && repeats)
        ;
      return true;
    }
    StringRef token = takeToken(pattern);
    if (llvm::isUpper(token[0]))
      return accept(OperandKind::FormalType);
    if (llvm::isDigit(token[0]))
      return accept(OperandKind::Number) || accept(OperandKind::Literal);
    if (!StringRef("%$@#^\"<?").contains(token[0]))
      return next() == token;

    StringRef label = takeToken(pattern);
    switch (token[0]) {
    case '%':
      if (pattern.consume_front("..."))
        return match("[%value [, %value]*]");
      if (!accept(OperandKind::Value))
        return false;
      accept(OperandKind::Annotation);
      return true;
    case '@':
      return accept(OperandKind::Symbol);
    case '$':
      return accept(OperandKind::Type);
    case '#':
      return accept(OperandKind::Member);
    case '^':
      return accept(OperandKind::Block);
    case '"':
      takeToken(pattern);
      return accept(OperandKind::String);
    case '<':
      takeToken(pattern);
      return accept(label == "Signature" ? OperandKind::Signature
                                         : OperandKind::Substitutions);
    default:
      StringRef word = next();
      return !word.empty() && isWordCharacter(word[0]);
    }
  }

  bool tryMatch(StringRef pattern) {
    StringRef start = rest;
    if (match(pattern))
      return true;
    rest = start;
    return false;
  }

  /// The next token of the shape that is not inside a `[flag]`.
  StringRef next() {
    StringRef token = takeToken(rest);
    for (; token == "["; token = takeToken(rest))
      takeGroup(rest);
    return token;
  }

  bool accept(OperandKind kind) {
    StringRef start = rest;
    StringRef token = next();
    if (token.size() == 1 && token[0] == char(kind))
      return true;
    rest = start;
    return false;
  }

  StringRef rest;
};

} // namespace

bool witness::matchesSyntax(Opcode opcode, StringRef shapeText) {
  // Patterns spell an annotation out where it is required.
  std::string shape = shapeText.str();
  const char annotated[] = {char(OperandKind::Symbol),
                            char(OperandKind::Annotation), 0};
  const char spelled[] = {char(OperandKind::Symbol), ':',
                          char(OperandKind::Type), 0};
  if (size_t at = shape.find(annotated); at != std::string::npos)
    shape.replace(at, 2, spelled);
  SyntaxMatcher matcher(shape);
  return matcher.match(infoOf(opcode).syntax) && matcher.isAtTail();
}
