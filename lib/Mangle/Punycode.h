// Swift's variant of Punycode (RFC 3492), for names that are not plain ASCII.

#ifndef WITNESS_LIB_MANGLE_PUNYCODE_H
#define WITNESS_LIB_MANGLE_PUNYCODE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace witness::mangle {

/// Both directions take quadratic time, so longer names are refused.
inline constexpr size_t maxPunycodeLength = 4096;

/// Whether `c` can stand in a symbol as it is.
constexpr bool isSymbolCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9') || c == '_' || c == '$';
}

/// Returns UTF-8, or nothing if `encoded` is malformed.
std::optional<std::string> decodePunycode(llvm::StringRef encoded);

/// Returns nothing if `name` is not UTF-8.
std::optional<std::string> encodePunycode(llvm::StringRef name);

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_PUNYCODE_H
