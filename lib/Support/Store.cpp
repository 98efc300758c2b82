// How a store grows.

#include "witness/Support/Store.h"
#include "witness/Support/Pause.h"
#include "llvm/Support/MemAlloc.h"

#include <bit>
#include <cstring>

using namespace witness;

/// Linear probing stays within a cache line or two up to this load.
static size_t bucketsFor(size_t count) { return count + count / 2; }

StoreBase::StoreBase(size_t elementSize) : pool(std::make_shared<Pool>()) {
  pool->elementSize = elementSize;
  pool->buckets.resize(1);
}

StoreBase::StoreBase(const StoreBase &other, Sibling)
    : chunks(other.chunks), pool(other.pool) {}

StoreBase::StoreBase(const StoreBase &base, Extension)
    : StoreBase(base.pool->elementSize) {
  pool->chunks = base.pool->chunks;
  pool->numChunks = pool->numBorrowedChunks = base.pool->numChunks;
  next = chunkEnd = pool->numChunks * chunkSize;
  refresh();
}

StoreBase::Pool::~Pool() {
  for (void *chunk : llvm::drop_begin(chunks, numBorrowedChunks))
    std::free(chunk);
}

void StoreBase::Pool::growIndex(size_t count) {
  if (bucketsFor(count) <= buckets.size())
    return;
  std::vector<uint64_t> old = std::exchange(
      buckets, std::vector<uint64_t>(std::bit_ceil(bucketsFor(count))));
  for (uint64_t bucket : old) {
    if (!bucket)
      continue;
    size_t at = hashOf(bucket);
    while (buckets[at & (buckets.size() - 1)])
      ++at;
    buckets[at & (buckets.size() - 1)] = bucket;
  }
}

void StoreBase::reserve(size_t count) {
  pool->growIndex(pool->numPromisedBuckets + count);
}

void StoreBase::makeRoom(Pause *pause) {
  auto runAlone = [&](function_ref<void()> work) {
    pause ? pause->runAlone(work) : work();
  };
  if (indexRoom == 0) {
    indexRoom = 64;
    size_t promised = pool->numPromisedBuckets += indexRoom;
    if (bucketsFor(promised) > pool->buckets.size())
      runAlone([&] { pool->growIndex(promised); });
  }
  if (next == chunkEnd) {
    size_t chunk = pool->numChunks++;
    if (chunk >= pool->chunks.size())
      runAlone([&] {
        pool->chunks.resize(std::max(pool->chunks.size(), 4 * chunk + 64));
      });
    pool->chunks[chunk] = llvm::safe_malloc(chunkSize * pool->elementSize);
    next = chunk * chunkSize;
    chunkEnd = next + chunkSize;
  }
  refresh();
}

void StoreBase::finishSharing() {
  refresh();
  if (size_t spare = chunkEnd - next)
    std::memset(static_cast<char *>(chunks[next / chunkSize]) +
                    (chunkSize - spare) * pool->elementSize,
                0, spare * pool->elementSize);
  next = chunkEnd = pool->numChunks * chunkSize;
}
