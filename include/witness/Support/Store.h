// The interned things of one kind, behind the ids of a Context.

#ifndef WITNESS_SUPPORT_STORE_H
#define WITNESS_SUPPORT_STORE_H

#include "witness/Support/LLVM.h"
#include "witness/Support/Prefetch.h"

#include <atomic>
#include <memory>
#include <optional>

namespace witness {

class Pause;

/// Sets a word that is still zero, so that a thread which reads it also sees
/// all that was written before. Otherwise gives what the word holds.
inline uint64_t claimWord(uint64_t &word, uint64_t value, bool isShared) {
  uint64_t found = 0;
  if (isShared)
    __atomic_compare_exchange_n(&word, &found, value, /*weak=*/false,
                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  else
    word = value;
  return found;
}
inline uint64_t readWord(const uint64_t &word) {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

/// One thread's handle on an array and its hash index, which several threads
/// may add to at once. Elements lie in chunks and never move. A handle takes a
/// chunk, and room in the index, many elements at a time, so that threads
/// seldom meet.
class StoreBase {
public:
  /// Another thread's handle on the same elements.
  struct Sibling {};
  /// Elements of its own, numbered after those of a base that no longer grows.
  struct Extension {};

  explicit StoreBase(size_t elementSize);
  StoreBase(const StoreBase &other, Sibling);
  StoreBase(const StoreBase &base, Extension);

  /// All ids are below this, once no sibling is left.
  uint32_t size() const { return next; }

  bool hasRoom() const { return next != chunkEnd && indexRoom != 0; }
  /// For one more element. `pause` is null unless there are siblings.
  void makeRoom(Pause *pause);
  /// Sizes the index for so many more, while there are no siblings.
  void reserve(size_t count);
  /// Due whenever a sibling has run alone.
  void refresh() { chunks = pool->chunks.data(); }
  /// Due for each sibling when all have finished. Spare ids become zeros.
  void finishSharing();

  /// Starts to load what a lookup of `hash` will read.
  void prefetch(uint32_t hash) const {
    prefetchLine(&pool->buckets[hash & (pool->buckets.size() - 1)]);
  }

  /// Gives the id for which `isEqual` holds, or else that of `add`, which is
  /// called at most once. There must be room.
  uint32_t findOrAdd(uint32_t hash, bool isShared, const auto &isEqual,
                     const auto &add) {
    uint64_t added = 0;
    for (size_t at = hash;; ++at) {
      uint64_t &bucket = pool->buckets[at & (pool->buckets.size() - 1)];
      uint64_t found = readWord(bucket);
      if (!found) {
        if (!added) {
          added = makeBucket(hash, add());
          --indexRoom;
        }
        if (!(found = claimWord(bucket, added, isShared)))
          return idOf(added);
      }
      // An element that lost the race to an equal one is never named.
      if (hashOf(found) == hash && isEqual(idOf(found)))
        return idOf(found);
    }
  }

  std::optional<uint32_t> find(uint32_t hash, const auto &isEqual) const {
    for (size_t at = hash;; ++at) {
      uint64_t found = readWord(pool->buckets[at & (pool->buckets.size() - 1)]);
      if (!found)
        return std::nullopt;
      if (hashOf(found) == hash && isEqual(idOf(found)))
        return idOf(found);
    }
  }

  /// A bucket holds the hash too, so that neither growth nor a miss reads
  /// elements.
  static uint64_t makeBucket(uint32_t hash, uint32_t id) {
    return uint64_t(hash) << 32 | (id + 1);
  }
  static uint32_t hashOf(uint64_t bucket) { return bucket >> 32; }
  static uint32_t idOf(uint64_t bucket) { return uint32_t(bucket) - 1; }

protected:
  static constexpr uint32_t chunkSize = 512;

  void *const *chunks = nullptr;
  uint32_t next = 0, chunkEnd = 0;

private:
  /// What siblings share. The vectors change size only while one runs alone.
  struct Pool {
    ~Pool();
    void growIndex(size_t count);

    std::vector<uint64_t> buckets;
    std::vector<void *> chunks;
    size_t elementSize = 0, numBorrowedChunks = 0;
    alignas(cacheLineSize) std::atomic<size_t> numChunks = 0;
    std::atomic<size_t> numPromisedBuckets = 0;
  };

  std::shared_ptr<Pool> pool;
  uint32_t indexRoom = 0;
};

template <typename T>
class Store : public StoreBase {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  Store() : StoreBase(sizeof(T)) {}
  Store(const Store &other, auto relation) : StoreBase(other, relation) {}

  T &operator[](uint32_t id) const {
    return static_cast<T *>(chunks[id / chunkSize])[id % chunkSize];
  }

  /// There must be room. The element is not in the index.
  uint32_t add(const T &element) {
    new (&(*this)[next]) T(element);
    return next++;
  }
};

} // namespace witness

#endif // WITNESS_SUPPORT_STORE_H
