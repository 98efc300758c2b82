// Picks the symbols that a linker complains of out of its messages.

#include "Subject.h"
#include "witness/Link/Explain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
enum class Verdict : uint8_t { Undefined, Duplicate, Harmless };

/// Where a message has its symbols.
enum class Place : uint8_t { WordAfter, WordBefore, AllAfter };

struct Message {
  StringRef words;
  Verdict verdict = Verdict::Undefined;
  Place place = Place::WordAfter;
};

class LogReader {
public:
  /// Returns whether the line is a linker's message.
  bool readLine(StringRef line);
  void addAllWords(StringRef text, bool isDuplicate);

  std::vector<Complaint> complaints;

private:
  bool add(StringRef name, bool isDuplicate);
  bool addDemangled(StringRef text, bool isDuplicate);

  llvm::StringSet<> seen;
};
} // namespace

/// A message also names the function that refers to the symbol, which may be a
/// derivative too, so the place matters. The first that matches counts.
static constexpr Message messages[] = {
    {", referenced from:", Verdict::Undefined, Place::WordBefore}, // Apple
    {"undefined reference to symbol"},                             // ld
    {"undefined reference to"},                                    // ld, gold
    {"undefined references to"},                                   // ld
    {"undefined reference:"},               // lld, in a shared library
    {"undefined symbol"},                   // lld, mold, Xcode, ld.so
    {"hidden symbol"},                      // ld, gold, lld
    {"protected symbol"},                   // ld, lld
    {"unresolved external symbol"},         // link.exe
    {"cannot locate symbol"},               // Android
    {"symbol not found in flat namespace"}, // dyld
    {"symbol not found:"},                  // dyld
    {": symbol not found", Verdict::Undefined, Place::WordBefore}, // musl
    {"symbols not found:", Verdict::Undefined, Place::AllAfter},   // LLVM's JIT
    {"multiple definition of", Verdict::Duplicate},                // ld, gold
    {"duplicate symbol", Verdict::Duplicate,
     Place::AllAfter},               // lld, mold, Apple
    {"LNK2005", Verdict::Duplicate}, // link.exe
    {"LNK4006", Verdict::Duplicate}, // link.exe, with /FORCE
    {"LNK4217", Verdict::Harmless},  // An import that is defined locally.
    {"LNK4286", Verdict::Harmless},
};

static bool isSymbolCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

/// Removes the next word from `text`, and what is before it.
static StringRef takeWord(StringRef &text) {
  text = withoutImportPrefix(text.drop_until(isSymbolCharacter));
  StringRef word = text.take_while(isSymbolCharacter);
  text = text.drop_front(word.size());
  return word;
}

static StringRef lastWord(StringRef text) {
  StringRef last;
  while (!text.empty())
    if (StringRef word = takeWord(text); !word.empty())
      last = word;
  return last;
}

/// Returns whether it is something to explain, be it known already.
bool LogReader::add(StringRef name, bool isDuplicate) {
  // Spares most words the demangler.
  if (!name.contains(' ') && !name.contains("TJ") && !name.contains("WJ") &&
      !name.contains("AD__"))
    return false;
  if (!readSubject(name).ok() &&
      !(name.starts_with("_") && readSubject(name.drop_front()).ok()))
    return false;
  if (seen.insert(name).second)
    complaints.push_back({name, isDuplicate});
  return true;
}

/// Apple's linker demangles names, which then take up the rest of the message.
bool LogReader::addDemangled(StringRef text, bool isDuplicate) {
  text = text.ltrim(": \t").rtrim();
  text.consume_back(" in:");
  if (text.ends_with("\"") || text.ends_with("'"))
    text = text.drop_back().substr(text.find_first_of("\"'`") + 1);
  return text.contains(' ') && add(text, isDuplicate);
}

void LogReader::addAllWords(StringRef text, bool isDuplicate) {
  while (!text.empty())
    add(takeWord(text), isDuplicate);
}

bool LogReader::readLine(StringRef line) {
  for (const Message &message : messages) {
    size_t at = line.find_insensitive(message.words);
    if (at == StringRef::npos)
      continue;
    bool isDuplicate = message.verdict == Verdict::Duplicate;
    StringRef text = message.place == Place::WordBefore
                         ? line.take_front(at)
                         : line.drop_front(at + message.words.size());
    if (message.verdict == Verdict::Harmless || addDemangled(text, isDuplicate))
      return true;
    if (message.place == Place::AllAfter)
      addAllWords(text, isDuplicate);
    else
      add(message.place == Place::WordBefore ? lastWord(text) : takeWord(text),
          isDuplicate);
    return true;
  }
  return false;
}

std::vector<Complaint> witness::readLinkerLog(StringRef log) {
  LogReader reader;
  bool hasMessages = false;
  for (StringRef line : llvm::split(log, '\n'))
    hasMessages |= reader.readLine(line);
  if (!hasMessages)
    reader.addAllWords(log, false);
  return std::move(reader.complaints);
}
