// Asks for memory ahead of its use.
//
// A large module is far larger than a core's cache, and a processor cannot
// foresee a walk through ids and pointers.

#ifndef WITNESS_SUPPORT_PREFETCH_H
#define WITNESS_SUPPORT_PREFETCH_H

#include "llvm/Support/Compiler.h"

#include <cstddef>
#include <cstdint>

namespace witness {

inline constexpr ptrdiff_t cacheLineSize = 64;

/// GCC drops the calls of a function that does nothing but prefetch, unless it
/// has some effect.
LLVM_ATTRIBUTE_ALWAYS_INLINE void keepPrefetches() { asm volatile(""); }

/// For a line that will be used again.
LLVM_ATTRIBUTE_ALWAYS_INLINE void prefetchLine(const void *address) {
  __builtin_prefetch(address);
  keepPrefetches();
}

/// Covers the offsets from `begin` to `end`, which need not be valid memory.
/// They are taken to be read once, so that they do not push out what is reused.
LLVM_ATTRIBUTE_ALWAYS_INLINE void
prefetchBytes(const void *base, ptrdiff_t begin, ptrdiff_t end) {
  for (; begin < end; begin += cacheLineSize) {
    uintptr_t address = reinterpret_cast<uintptr_t>(base) + begin;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not go astray.
    __builtin_prefetch(reinterpret_cast<const void *>(address), 0, 0);
  }
  keepPrefetches();
}

} // namespace witness

#endif // WITNESS_SUPPORT_PREFETCH_H
