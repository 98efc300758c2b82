// The table of operators, and the index that finds one by its spelling.

#include "Rules.h"

#include <iterator>

namespace witness::mangle {
namespace {

using enum Operand;
using K = NodeKind;

/// A symbol that is only words and operands.
constexpr Rule global(std::string_view spelling,
                      std::array<Operand, maxOperands> operands,
                      std::string_view phrase) {
  return {spelling, K::Global, operands, phrase};
}

/// A variant of the function whose symbol precedes it.
constexpr Rule thunk(std::string_view spelling, std::string_view phrase,
                     Operand immediate = None, Operand another = None) {
  return {spelling, K::Thunk, {Varied, immediate, another}, phrase};
}

/// A type that is only words and operands.
constexpr Rule type(std::string_view spelling,
                    std::array<Operand, maxOperands> operands,
                    std::string_view phrase, uint8_t traits = 0) {
  return {spelling, K::OtherType, operands, phrase, traits};
}

constexpr Rule functionType(std::string_view spelling, std::string_view phrase,
                            uint8_t traits = 0, Operand immediate = None) {
  return {spelling,
          K::FunctionType,
          {Result, Parameters, Annotations, immediate},
          phrase,
          uint8_t(Compound | traits)};
}

/// An operator whose node is built by its one operand.
constexpr Rule forward(std::string_view spelling, Operand operand,
                       uint8_t traits = 0) {
  return {spelling, K::Phrase, {operand}, "", uint8_t(Forwarding | traits)};
}

// Identifiers, back-references and standard types are not operators of fixed
// spelling. The parser reads those by itself.
constexpr Rule rules[] = {
#include "EntityRules.def"
#include "GlobalRules.def"
#include "TypeRules.def"
};

/// Chains the rules that fit each pair of leading characters, longest first.
/// Positions count from one, so that zero can end a chain.
struct RuleIndex {
  static constexpr size_t alphabetSize = 128;
  uint16_t first[alphabetSize][alphabetSize] = {};
  uint16_t next[std::size(rules) + 1] = {};

  constexpr RuleIndex() {
    for (size_t length = 1; length <= maxSpellingLength; ++length)
      for (size_t i = 0; i < std::size(rules); ++i)
        if (rules[i].spelling.size() == length)
          prepend(rules[i].spelling, i + 1);
  }

  constexpr void prepend(std::string_view spelling, uint16_t position) {
    auto &row = first[uint8_t(spelling[0])];
    if (spelling.size() == 1) {
      for (uint16_t &head : row)
        head = position;
      return;
    }
    next[position] = row[uint8_t(spelling[1])];
    row[uint8_t(spelling[1])] = position;
  }
};

constexpr RuleIndex ruleIndex;

} // namespace

const Rule *findRule(llvm::StringRef text) {
  uint8_t lead = text.empty() ? 0 : text[0];
  uint8_t second = text.size() < 2 ? 0 : text[1];
  if ((lead | second) >= RuleIndex::alphabetSize)
    return nullptr;
  for (uint16_t position = ruleIndex.first[lead][second]; position;
       position = ruleIndex.next[position]) {
    const Rule &rule = rules[position - 1];
    if (rule.spelling.size() <= 2 || text.starts_with(rule.spelling))
      return &rule;
  }
  return nullptr;
}

} // namespace witness::mangle
