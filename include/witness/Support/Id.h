// Typed 32-bit indices into flat stores.

#ifndef WITNESS_SUPPORT_ID_H
#define WITNESS_SUPPORT_ID_H

#include <algorithm>
#include <compare>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace witness {

/// An index into a flat store. A default-constructed id names nothing.
/// The order of a Context's ids depends on timing, so it must not reach output.
template <typename Tag>
struct Id {
  static constexpr uint32_t none = UINT32_MAX;

  constexpr Id() = default;
  constexpr explicit Id(uint32_t index) : index(index) {}
  constexpr explicit operator bool() const { return index != none; }
  friend constexpr auto operator<=>(Id, Id) = default;

  template <typename H>
  friend H AbslHashValue(H state, Id id) {
    return H::combine(std::move(state), id.index);
  }

  uint32_t index = none;
};

/// A byte of some file in a SourceManager.
using Location = Id<struct LocationTag>;

/// Attaches a value to the ids of a store. It takes memory page by page, so
/// that a small module in a large context pays only for its own ids.
template <typename IdT, typename T>
class SideTable {
public:
  T lookup(IdT id) const {
    size_t page = id.index / pageSize;
    return page < pages.size() && pages[page] ? pages[page][id.index % pageSize]
                                              : T();
  }

  void set(IdT id, T value) { (*this)[id] = std::move(value); }

  T &operator[](IdT id) {
    size_t page = id.index / pageSize;
    if (page >= pages.size())
      pages.resize(page + 1);
    if (!pages[page])
      pages[page] = std::make_unique<T[]>(pageSize);
    return pages[page][id.index % pageSize];
  }

private:
  static constexpr size_t pageSize = 1024;
  std::vector<std::unique_ptr<T[]>> pages;
};

} // namespace witness

#endif // WITNESS_SUPPORT_ID_H
