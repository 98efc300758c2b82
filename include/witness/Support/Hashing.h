// Hashes keys of a few words.

#ifndef WITNESS_SUPPORT_HASHING_H
#define WITNESS_SUPPORT_HASHING_H

#include <cstdint>

namespace witness {

/// Adds a word to a hash. Keys of a few words are too short for xxh3 to pay.
inline uint64_t mixHash(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 32);
}

} // namespace witness

#endif // WITNESS_SUPPORT_HASHING_H
