// Asks for memory ahead of its use.
//
// A large module is far larger than a core's cache, and processors do not read
// ahead across pages by themselves. Without hints, waiting for memory takes as
// long as all the work.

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

/// Keeps a few pages ahead of something that is read from start to end.
class Prefetcher {
public:
  void advanceTo(const void *cursor) {
    constexpr ptrdiff_t distance = 4096;
    auto address = reinterpret_cast<uintptr_t>(cursor);
    // After a jump it starts afresh.
    ptrdiff_t covered = coveredEnd - address <= distance + cacheLineSize
                            ? coveredEnd - address
                            : 0;
    for (; covered < distance; covered += cacheLineSize)
      prefetchBytes(cursor, covered, covered + 1);
    coveredEnd = address + covered;
  }

private:
  uintptr_t coveredEnd = 0;
};

} // namespace witness

#endif // WITNESS_SUPPORT_PREFETCH_H
