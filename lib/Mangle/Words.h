// Splits identifiers into the words that later identifiers can refer back to.

#ifndef WITNESS_LIB_MANGLE_WORDS_H
#define WITNESS_LIB_MANGLE_WORDS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"

namespace witness::mangle {

/// A reference is one letter, and no shorter than a word of one.
inline constexpr size_t maxWordCount = 26;
inline constexpr size_t minWordLength = 2;

/// Returns the first word of `text`, if any, and drops it and all before it. A
/// word starts at neither a digit nor `_`, and ends at `_` or before a capital
/// that does not follow another.
inline llvm::StringRef takeWord(llvm::StringRef &text) {
  text = text.drop_while([](char c) { return llvm::isDigit(c) || c == '_'; });
  size_t end = text.empty() ? 0 : 1;
  while (end < text.size() && text[end] != '_' &&
         (!llvm::isUpper(text[end]) || llvm::isUpper(text[end - 1])))
    ++end;
  llvm::StringRef word = text.take_front(end);
  text = text.drop_front(end);
  return word;
}

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_WORDS_H
