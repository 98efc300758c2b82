// Finds the end of the Swift literals that default arguments can hold.

#include "SwiftLiterals.h"
#include "Lexer.h"

using namespace witness;

namespace {
struct OpenString {
  StringRef hashes, quotes;
  /// The parentheses that are open in the current interpolation.
  size_t parentheses = 0;
};
} // namespace

static StringRef leadingHashes(StringRef text) {
  return text.take_while([](char c) { return c == '#'; });
}

/// Consumes `first` and then `second`, or nothing.
static bool consumeBoth(StringRef &text, StringRef first, StringRef second) {
  StringRef rest = text;
  if (!rest.consume_front(first) || !rest.consume_front(second))
    return false;
  text = rest;
  return true;
}

size_t witness::stringLiteralLength(StringRef text) {
  SmallVector<OpenString, 2> open;
  for (StringRef rest = text; !rest.empty();) {
    if (open.empty() || open.back().parentheses) {
      StringRef hashes = leadingHashes(rest);
      rest = rest.drop_front(hashes.size());
      if (rest.starts_with("\"")) {
        bool isMultiline =
            rest.starts_with("\"\"\"") &&
            rest.drop_front(3).drop_while(isBlank).starts_with("\n");
        open.push_back({hashes, rest.take_front(isMultiline ? 3 : 1)});
        rest = rest.drop_front(open.back().quotes.size());
      } else if (open.empty()) {
        return 0;
      } else {
        open.back().parentheses +=
            rest.starts_with("(") - rest.starts_with(")");
        rest = rest.substr(1);
      }
    } else if (consumeBoth(rest, open.back().quotes, open.back().hashes)) {
      open.pop_back();
      if (open.empty())
        return text.size() - rest.size();
    } else if (rest.front() == '\n' && open.back().quotes.size() == 1) {
      return 0;
    } else {
      if (consumeBoth(rest, "\\", open.back().hashes))
        open.back().parentheses = rest.starts_with("(");
      rest = rest.substr(1);
    }
  }
  return 0;
}

size_t witness::regexLiteralLength(StringRef text) {
  StringRef hashes = leadingHashes(text), rest = text.drop_front(hashes.size());
  if (!rest.consume_front("/") || (hashes.empty() && rest.starts_with(" ")))
    return 0;
  while (!rest.empty() && !(hashes.empty() && rest.front() == '\n')) {
    if (consumeBoth(rest, "/", hashes))
      return text.size() - rest.size();
    rest = rest.substr(rest.front() == '\\' ? 2 : 1);
  }
  return 0;
}
