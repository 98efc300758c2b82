// The opcode table, and the matcher for its syntax column.

#include "witness/IR/Opcode.h"
#include "SyntaxNotation.h"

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

  /// Any instruction may end in `, keyword ...`: its debug information and
  /// forwarded ownership.
  bool isAtTail() {
    StringRef token = next();
    if (token == ",")
      return llvm::is_contained(tailKeywords, next());
    return token.empty();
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
    std::optional<OperandKind> kind = takeOperandKind(token, pattern);
    if (kind == OperandKind::Value && pattern.consume_front("..."))
      return match("[%value [, %value]*]");
    if (kind) {
      if (!accept(*kind))
        return kind == OperandKind::Number && accept(OperandKind::Literal);
      if (kind == OperandKind::Value)
        accept(OperandKind::Annotation);
      return true;
    }
    StringRef word = next();
    if (token != "?")
      return word == token;
    takeToken(pattern);
    return !word.empty() && isWordCharacter(word[0]);
  }

  bool tryMatch(StringRef pattern) {
    StringRef start = rest;
    if (match(pattern))
      return true;
    rest = start;
    return false;
  }

  /// The next token of the shape that is not inside a `[flag]` or a profile's
  /// `!count(1)`.
  StringRef next() {
    StringRef token = takeToken(rest);
    for (; token == "[" || token == "!"; token = takeToken(rest)) {
      if (token == "[")
        takeGroup(rest);
      else
        rest = rest.split(')').second;
    }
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
