// The opcode table, and the matcher for its syntax column.

#include "witness/IR/Opcode.h"
#include "SyntaxNotation.h"

using namespace witness;

using detail::opcodeTable;

/// Fills in what follows from the columns that are text.
static constexpr OpcodeInfo complete(OpcodeInfo info,
                                     std::string_view categories) {
  size_t arrow = categories.find('>');
  std::string_view operands = categories.substr(0, arrow);
  bool repeats = operands.ends_with('*');
  operands.remove_suffix(repeats);
  for (size_t index = 0; index < info.operandCategories.size(); ++index)
    info.operandCategories[index] =
        TypeCategory(index < operands.size() ? operands[index]
                     : repeats               ? operands.back()
                                             : '-');
  info.resultCategory =
      TypeCategory(arrow == std::string_view::npos ? '-' : categories.back());
  info.requiresFlag =
      std::string_view(info.flags).find('!') != std::string_view::npos;
  std::string_view syntax = info.syntax;
  info.isOpenEnded = syntax.ends_with(" ...") || syntax == "...";
  info.takesSymbols =
      syntax.find('@') != std::string_view::npos || info.isOpenEnded;
  info.annotatesFormally = syntax.ends_with(" [: $Type], $Type");
  return info;
}

constexpr OpcodeInfo detail::opcodeTable[] = {
#define OPCODE(Id, mnemonic, results, syntax, kind, effects, ownership,        \
               habitat, categories, flags)                                     \
  complete({mnemonic, syntax, flags, ResultRule::results, OpKind::kind,        \
            Effects::effects, OwnershipRule::ownership, Habitat::habitat},     \
           categories),
#include "witness/IR/Opcodes.def"
    complete({"", "...", "...", ResultRule::Any, OpKind::Unknown,
              Effects::Writes, OwnershipRule::Unknown, Habitat::Any},
             "")};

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
class SyntaxMatcher final : public SyntaxWalker {
public:
  explicit SyntaxMatcher(StringRef shape) : rest(shape) {}

  /// Any instruction may end in `, keyword ...`: its debug information and
  /// forwarded ownership.
  bool isAtTail() {
    StringRef token = next();
    if (token == ",")
      return llvm::is_contained(tailKeywords, next());
    return token.empty();
  }

private:
  bool visitOperand(OperandKind kind) override {
    if (!accept(kind))
      return false;
    if (kind == OperandKind::Value)
      accept(OperandKind::Annotation);
    return true;
  }

  bool visitToken(StringRef token) override { return next() == token; }

  bool visitAnyWord() override {
    StringRef word = next();
    return !word.empty() && isWordCharacter(word[0]);
  }

  bool visitOptional(StringRef group) override {
    StringRef start = rest;
    if (walk(group))
      return true;
    rest = start;
    return false;
  }

  void visitRest() override { rest = ""; }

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
  std::string shape = shapeText.str();
  replaceFirst(shape, symbolInShape, symbolInPattern);
  SyntaxMatcher matcher(shape);
  return matcher.walk(infoOf(opcode).syntax) && matcher.isAtTail();
}

/// Such as `[take], [copy] or [trivial]`.
static std::string spellChoices(StringRef group) {
  SmallVector<StringRef> words;
  group.rtrim("!*").split(words, '|');
  std::string last = "[" + words.pop_back_val().str() + "]";
  return words.empty() ? last
                       : "[" + llvm::join(words, "], [") + "] or " + last;
}

std::string witness::findFlagFault(Opcode opcode, StringRef shapeText,
                                   bool allowsUnknown) {
  using enum WrittenFlag::Place;
  StringRef allowed = infoOf(opcode).flags;
  if (allowed == "...")
    return "";
  SmallVector<WrittenFlag, 4> rest = findFlags(shapeText);
  WrittenFlag::Place place = BeforeOperands;
  for (StringRef group : llvm::split(allowed, ' ')) {
    if (group == "/")
      place = AfterTo;
    auto isInGroup = [&](const WrittenFlag &flag) {
      return llvm::is_contained(llvm::split(group.rtrim("!*"), '|'), flag.word);
    };
    for (const WrittenFlag &flag : llvm::make_filter_range(rest, isInGroup))
      if (flag.place != place)
        return "takes [" + flag.word.str() + "] only " +
               (place == AfterTo ? "after 'to'" : "before its first operand");
    size_t count = llvm::count_if(rest, isInGroup);
    if (count > 1 && !group.ends_with("*"))
      return "takes " + spellChoices(group) + " only once";
    if (count == 0 && group.ends_with("!") && !allowsUnknown)
      return "needs " + spellChoices(group);
    llvm::erase_if(rest, isInGroup);
  }
  return rest.empty() || allowsUnknown
             ? ""
             : "has no flag [" + rest[0].word.str() + "]";
}
