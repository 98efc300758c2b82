// Finds the end of the Swift literals that default arguments can hold.

#ifndef WITNESS_LIB_TEXT_SWIFTLITERALS_H
#define WITNESS_LIB_TEXT_SWIFTLITERALS_H

#include "witness/Support/LLVM.h"

namespace witness {

/// The length of the string literal that starts `text`, with its `#`s and
/// quotes: plain, raw or multi-line, with interpolations. Zero if it is not
/// closed.
size_t stringLiteralLength(StringRef text);

/// The length of the `/.../` or `#/.../#` literal that starts `text`, or zero.
size_t regexLiteralLength(StringRef text);

} // namespace witness

#endif // WITNESS_LIB_TEXT_SWIFTLITERALS_H
