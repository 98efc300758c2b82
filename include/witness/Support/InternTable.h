// A hash index for a store that is kept elsewhere.

#ifndef WITNESS_SUPPORT_INTERNTABLE_H
#define WITNESS_SUPPORT_INTERNTABLE_H

#include "witness/Support/LLVM.h"
#include "llvm/ADT/DenseSet.h"

#include <optional>

namespace witness {

/// Maps contents to indices in a store that the caller owns. Entries are eight
/// bytes and remember their hash, so neither growth nor a miss reads the store.
class InternTable {
public:
  /// Returns the index for which `isEqual` holds. If there is none, records
  /// and returns `fresh`, which the caller must then add to its store.
  template <typename IsEqual>
  uint32_t findOrInsert(uint64_t hash, uint32_t fresh, const IsEqual &isEqual) {
    Probe<IsEqual> probe{uint32_t(hash), isEqual};
    return entries.insert_as(Entry{probe.hash, fresh}, probe).first->index;
  }

  template <typename IsEqual>
  std::optional<uint32_t> find(uint64_t hash, const IsEqual &isEqual) const {
    auto found = entries.find_as(Probe<IsEqual>{uint32_t(hash), isEqual});
    return found == entries.end() ? std::nullopt : std::optional(found->index);
  }

private:
  struct Entry {
    uint32_t hash;
    uint32_t index;
  };

  template <typename IsEqual>
  struct Probe {
    uint32_t hash;
    const IsEqual &isEqual;
  };

  struct Traits {
    static constexpr uint32_t empty = UINT32_MAX, erased = UINT32_MAX - 1;
    static Entry getEmptyKey() { return {0, empty}; }
    static Entry getTombstoneKey() { return {0, erased}; }
    static unsigned getHashValue(const auto &key) { return key.hash; }
    static bool isEqual(Entry a, Entry b) { return a.index == b.index; }
    template <typename IsEqual>
    static bool isEqual(const Probe<IsEqual> &probe, Entry entry) {
      return probe.hash == entry.hash && entry.index < erased &&
             probe.isEqual(entry.index);
    }
  };

  llvm::DenseSet<Entry, Traits> entries;
};

} // namespace witness

#endif // WITNESS_SUPPORT_INTERNTABLE_H
