// How values of concrete types lie in memory.

#ifndef WITNESS_TRANSFORM_MEMORYLAYOUT_H
#define WITNESS_TRANSFORM_MEMORYLAYOUT_H

#include "witness/Transform/Specializer.h"

namespace witness {

/// As in Swift on a 64-bit little-endian platform, except that every function
/// value is an entry and a context, every metatype is a word, every existential
/// is one reference, and no enum keeps its tag in spare bits.
struct MemoryLayout {
  enum class Kind : uint8_t {
    /// The modules do not say. No value of the type can be made.
    Unknown,
    /// A type that no module declares. It is passed on, and never looked into.
    Opaque,
    Integer,
    Float,
    /// Also an address, and a reference that is not counted.
    Pointer,
    Reference,
    Metatype,
    /// A tuple, a struct, an object, or a function value.
    Record,
    Enum,
    /// A vector or a fixed array: `count` times the only field.
    Row,
  };

  struct Field {
    uint32_t offset;
    const MemoryLayout *layout;
  };

  /// Values of some of the bytes that no valid value has.
  struct Niche {
    uint32_t offset = 0, size = 0;
    uint64_t first = 0, count = 0;
  };

  /// An integer within an enum that tells its case.
  struct Tag {
    uint32_t offset = 0, size = 0;
    /// The cases that have the values from `first` on.
    uint64_t first = 0;
    SmallVector<uint32_t, 2> cases;
    /// The case whose payload has the tag in a niche, and so all other values.
    std::optional<uint32_t> otherwise;

    std::optional<uint32_t> caseOf(uint64_t value) const {
      return value - first < cases.size() ? cases[value - first] : otherwise;
    }
  };

  bool is(Kind other) const { return kind == other; }
  bool isTrivial() const { return counted.empty(); }
  uint32_t stride() const {
    return std::max<uint32_t>(llvm::alignTo(size, alignment), 1);
  }
  /// Element `index` of a row, or else that field.
  Field part(uint32_t index) const {
    return is(Kind::Row)
               ? Field{index * fields[0].layout->stride(), fields[0].layout}
               : fields[index];
  }
  uint32_t numParts() const { return is(Kind::Row) ? count : fields.size(); }

  Kind kind = Kind::Unknown;
  /// None if it was put together from other layouts. For an unknown layout, the
  /// type that is at fault.
  TypeId type;
  uint32_t size = 0, alignment = 1;
  /// The bits of a number, or the elements of a row.
  uint32_t count = 0;
  /// A record's fields, or the payload of each case. An object's own fields
  /// follow its header and those of its superclass, which are not listed.
  SmallVector<Field, 2> fields;
  /// What a copy retains: references, and rows and enums that hold some. The
  /// payload of an enum that has only one is listed as if it were a field,
  /// since the other cases fill it with zeros.
  SmallVector<Field, 2> counted;
  Niche niche;
  Tag tag;
  /// Each case's value of the tag, less `tag.first`.
  SmallVector<uint32_t, 2> tagsOfCases;

  /// Whether its size and bits are those that Swift gives it.
  bool isExact = true;
  /// Whether it holds a float, and one of fewer than 64 bits.
  bool hasFloat = false, hasNarrowFloat = false;
};

/// Why no value with an unknown layout can be made.
std::string whyUnknown(const Context &context, const MemoryLayout &layout);

/// Layouts last as long as this does.
class MemoryLayouts {
public:
  static constexpr uint32_t wordSize = 8, headerSize = 16, maxSize = 1 << 24;
  /// No reference, function entry or metatype is less.
  static constexpr uint64_t leastValidPointer = 4096;

  explicit MemoryLayouts(Specializer &specializer);

  /// The type is concrete, or none.
  const MemoryLayout &of(TypeId type);
  /// That of a class's objects, without elements at their tail.
  const MemoryLayout &objectOf(TypeId type);
  /// That of the contents of a `{ var T }`.
  const MemoryLayout &contentsOf(TypeId box);
  const MemoryLayout &recordOf(ArrayRef<const MemoryLayout *> fields);
  const MemoryLayout &rowOf(const MemoryLayout &element, uint64_t count);
  const MemoryLayout &integer(uint32_t bits);

private:
  MemoryLayout compute(TypeId type);
  MemoryLayout computeBuiltin(TypeId type, StringRef name);
  MemoryLayout computeFunction(TypeId type);
  MemoryLayout computeNominal(TypeId type);
  MemoryLayout computeObject(TypeId type);
  SmallVector<const MemoryLayout *> ofMembers(const Aggregate &aggregate);
  template <typename Key>
  const MemoryLayout &remember(absl::flat_hash_map<Key, MemoryLayout *> &known,
                               const Key &key,
                               function_ref<MemoryLayout()> compute);

  Specializer &specializer;
  Context &context;
  std::deque<MemoryLayout> all;
  absl::flat_hash_map<TypeId, MemoryLayout *> values, objects;
  absl::flat_hash_map<std::vector<const MemoryLayout *>, MemoryLayout *>
      records;
  absl::flat_hash_map<std::pair<const MemoryLayout *, uint64_t>, MemoryLayout *>
      rows;
  unsigned depth = 0;

public:
  const MemoryLayout &unit, &flag, &word, &pointer, &reference, &metatype;
  /// The first word of a function value.
  const MemoryLayout &entry;
  /// One that does not escape only borrows its context.
  const MemoryLayout &function, &borrowedFunction;
};

} // namespace witness

#endif // WITNESS_TRANSFORM_MEMORYLAYOUT_H
