// The typed 32-bit ids by which the parts of the IR name each other.

#ifndef WITNESS_IR_IDS_H
#define WITNESS_IR_IDS_H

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

// Interned in a Context, so equal ids mean equal contents.
using NameId = Id<struct NameTag>;
using TypeId = Id<struct TypeTag>;
using ShapeId = Id<struct ShapeTag>;
using IndexSubsetId = Id<struct IndexSubsetTag>;

// Owned by a Module.
using FunctionId = Id<struct FunctionTag>;
using GlobalId = Id<struct GlobalTag>;
using WitnessId = Id<struct WitnessTag>;
using TableId = Id<struct TableTag>;
using DeclarationId = Id<struct DeclarationTag>;

// Owned by a Body. The value that names nothing is `undef`.
using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;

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

#endif // WITNESS_IR_IDS_H
