// Looks through text sixteen bytes at a time.

#ifndef WITNESS_LIB_TEXT_SCAN_H
#define WITNESS_LIB_TEXT_SCAN_H

#include "llvm/Support/Endian.h"

#include <array>
#include <bit>
#include <cstring>

namespace witness {

/// GCC and Clang turn operations on these into the target's vector
/// instructions.
using Bytes = uint8_t __attribute__((vector_size(16)));
inline constexpr size_t scanWidth = sizeof(Bytes);

LLVM_ATTRIBUTE_NOINLINE inline Bytes loadLastBytes(const char *at,
                                                   const char *end) {
  Bytes bytes = {};
  std::memcpy(&bytes, at, end - at);
  return bytes;
}

/// Gives zeros for what lies past `end`.
LLVM_ATTRIBUTE_ALWAYS_INLINE Bytes loadBytes(const char *at, const char *end) {
  if (LLVM_UNLIKELY(size_t(end - at) < scanWidth))
    return loadLastBytes(at, end);
  Bytes bytes;
  std::memcpy(&bytes, at, scanWidth);
  return bytes;
}

/// Marks the bytes that are zero or one of `Stops`.
template <char... Stops>
LLVM_ATTRIBUTE_ALWAYS_INLINE auto markStops(Bytes bytes) {
  return ((bytes == 0) | ... | (bytes == Stops));
}

/// The position of the first mark, or `scanWidth`.
LLVM_ATTRIBUTE_ALWAYS_INLINE size_t findMark(auto marks) {
#ifdef __SSE2__
  using Chars = char __attribute__((vector_size(16)));
  return std::countr_zero(unsigned(__builtin_ia32_pmovmskb128(Chars(marks))) |
                          1U << scanWidth);
#else
  using Halves = std::array<llvm::support::ulittle64_t, 2>;
  auto [low, high] = std::bit_cast<Halves>(marks);
  return (low ? std::countr_zero<uint64_t>(low)
              : 64 + std::countr_zero<uint64_t>(high)) /
         8;
#endif
}

/// The first byte that `mark` marks, which must mark a zero.
LLVM_ATTRIBUTE_ALWAYS_INLINE const char *scanTo(const char *at, const char *end,
                                                auto mark) {
  for (;; at += scanWidth)
    if (size_t found = findMark(mark(loadBytes(at, end))); found < scanWidth)
      return at + found;
}

/// Like strcspn, but inline and with its stops known.
template <char... Stops>
LLVM_ATTRIBUTE_ALWAYS_INLINE const char *scanToAny(const char *at,
                                                   const char *end) {
  return scanTo(at, end,
                [](Bytes bytes) { return markStops<Stops...>(bytes); });
}

} // namespace witness

#endif // WITNESS_LIB_TEXT_SCAN_H
