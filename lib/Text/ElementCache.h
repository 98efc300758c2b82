// Remembers short elements of lists by their text.

#ifndef WITNESS_LIB_TEXT_ELEMENTCACHE_H
#define WITNESS_LIB_TEXT_ELEMENTCACHE_H

#include "Scan.h"
#include "witness/IR/Ids.h"
#include "witness/Support/Hashing.h"

namespace witness {

/// Function types seldom repeat as a whole, but their parameters do, such as
/// `@in_guaranteed Self`. Each text has one place here, and the latest keeps
/// it. Without this, 10,000 witnesses take 5% longer from text to text.
class ElementCache {
public:
  /// `size` is a power of two.
  explicit ElementCache(size_t size) : entries(size) {}

  /// The text up to and with the next `,` or `)`, padded with zeros.
  struct Key {
    /// The default would call memcmp.
    friend bool operator==(const Key &a, const Key &b) {
      uint64_t difference = 0;
      for (size_t index = 0; index < a.words.size(); ++index)
        difference |= a.words[index] ^ b.words[index];
      return difference == 0;
    }
    std::array<uint64_t, 4> words;
  };

  struct alignas(64) Entry {
    Key key;
    TypeId type;
    /// `$T,` is also how a tuple's element could be written.
    bool isSilType;
  };

  /// Gives the length before that delimiter, or 0 if it is too far.
  LLVM_ATTRIBUTE_ALWAYS_INLINE static size_t
  readKey(const char *at, const char *end, Key &key) {
    if (size_t(end - at) < sizeof(Key))
      return 0;
    std::array<Bytes, 2> halves;
    std::memcpy(halves.data(), at, sizeof(Key));
    size_t length = findMark(markStops<',', ')'>(halves[0]));
    if (length == scanWidth)
      length += findMark(markStops<',', ')'>(halves[1]));
    constexpr Bytes positions = {0, 1, 2,  3,  4,  5,  6,  7,
                                 8, 9, 10, 11, 12, 13, 14, 15};
    halves[0] &= Bytes(positions <= uint8_t(length));
    halves[1] &= Bytes(positions + uint8_t(scanWidth) <= uint8_t(length));
    key = std::bit_cast<Key>(halves);
    return length < sizeof(Key) ? length : 0;
  }

  /// The place of a key, which may hold another.
  Entry &operator[](const Key &key) {
    auto [a, b, c, d] = key.words;
    uint64_t hash = mixHash(mixHash(a, std::rotl(c, 21)), b ^ std::rotl(d, 21));
    return entries[mixHash(hash, 0) & (entries.size() - 1)];
  }

private:
  std::vector<Entry> entries;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_ELEMENTCACHE_H
