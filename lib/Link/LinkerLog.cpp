// Picks the symbols that a linker complains of out of its messages.

#include "witness/Link/Explain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
struct Lead {
  StringRef words;
  bool isDuplicate = false;
};
} // namespace

/// A message also names the function that refers to the symbol, which may be a
/// derivative too, so only the word after one of these counts.
static constexpr Lead leads[] = {
    {"undefined reference to"},             // ld, gold
    {"undefined references to"},            // ld
    {"undefined reference:"},               // lld, in a shared library
    {"undefined symbol"},                   // lld, ld.so
    {"hidden symbol"},                      // ld, gold, lld
    {"protected symbol"},                   // ld, lld
    {"symbol not found in flat namespace"}, // dyld
    {"symbol not found"},                   // dyld
    {"multiple definition of", true},       // ld, gold
    {"duplicate symbol", true},             // lld, Apple
};

static bool isSymbolCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

/// Removes the next word from `text`, and what is before it.
static StringRef takeWord(StringRef &text) {
  text = text.drop_until(isSymbolCharacter);
  StringRef word = text.take_while(isSymbolCharacter);
  text = text.drop_front(word.size());
  return word;
}

std::vector<Complaint> witness::readLinkerLog(StringRef log) {
  std::vector<Complaint> complaints;
  llvm::StringSet<> seen;
  Demangler demangler(SymbolForms::Linker);
  auto add = [&](StringRef word, bool isDuplicate) {
    auto isAutoDiff = [&](StringRef symbol) {
      const mangle::Node *root = demangler.parse(symbol);
      return root && root->isAutoDiff();
    };
    if (word.ends_with("r") &&
        (isAutoDiff(word) || isAutoDiff(word.drop_front())) &&
        seen.insert(word).second)
      complaints.push_back({word, isDuplicate});
  };

  bool hasMessages = false;
  for (StringRef line : llvm::split(log, '\n')) {
    StringRef rest;
    bool isDuplicate = false;
    // Apple's linker lists undefined symbols under a heading.
    if (size_t at = line.find(", referenced from:"); at != StringRef::npos) {
      rest = line.take_front(at).rtrim('"');
      rest = rest.substr(rest.find_last_of("\" \t") + 1);
    }
    for (const Lead &lead : leads) {
      if (size_t at = line.find_insensitive(lead.words);
          rest.empty() && at != StringRef::npos) {
        rest = line.drop_front(at + lead.words.size());
        isDuplicate = lead.isDuplicate;
      }
    }
    hasMessages |= !rest.empty();
    StringRef word = takeWord(rest);
    // As in "undefined reference to symbol 'x'".
    add(word == "symbol" ? takeWord(rest) : word, isDuplicate);
  }
  while (!hasMessages && !log.empty())
    add(takeWord(log), false);
  return complaints;
}
