// The memory of a run: blocks of bytes, which pointers name by number.

#ifndef WITNESS_LIB_EVAL_MACHINE_MEMORY_H
#define WITNESS_LIB_EVAL_MACHINE_MEMORY_H

#include "witness/Transform/MemoryLayout.h"

#include <bit>
#include <cstring>

namespace witness::eval {

static_assert(std::endian::native == std::endian::little,
              "values have the bytes that they have on Swift's platforms");

/// A block's number in the upper half, and an address in the lower. A number is
/// reused with new addresses, so one comparison finds both an overrun and a use
/// after free. No pointer reaches the host's memory.
using Pointer = uint64_t;

inline constexpr uint32_t wordSize = MemoryLayouts::wordSize;

/// Stands for an object that the caller of a run did not give.
inline constexpr Pointer unknownReference = 1U << 31;

/// The bytes of shadow memory for each byte. There a float has its value in
/// double precision, and then its slope.
inline constexpr size_t shadowScale = 4;

/// Bytes that have been checked to be there.
struct Place {
  explicit operator bool() const { return bytes; }
  Place operator+(size_t offset) const {
    return {bytes + offset, shadow ? shadow + offset * shadowScale : nullptr};
  }

  template <typename T = uint64_t>
  T read() const {
    T value;
    std::memcpy(&value, bytes, sizeof(T));
    return value;
  }
  uint64_t readInteger(uint32_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, bytes, size);
    return value;
  }
  template <typename T>
  void write(T value) const {
    std::memcpy(bytes, &value, sizeof(T));
  }
  std::optional<uint32_t> readCase(const MemoryLayout &layout) const {
    return layout.tag.caseOf(
        (*this + layout.tag.offset).readInteger(layout.tag.size));
  }
  /// The payload must be there, or else zeros.
  void writeCase(const MemoryLayout &layout, uint32_t index) const {
    uint64_t tag = layout.tag.first + layout.tagsOfCases[index];
    if (layout.tag.otherwise != index)
      std::memcpy(bytes + layout.tag.offset, &tag, layout.tag.size);
  }
  /// The two may overlap.
  void copyFrom(Place source, size_t size) const {
    std::memmove(bytes, source.bytes, size);
    if (shadow && source.shadow)
      std::memmove(shadow, source.shadow, size * shadowScale);
    else if (shadow)
      std::memset(shadow, 0, size * shadowScale);
  }

  std::byte *bytes = nullptr;
  /// Null where there is none.
  std::byte *shadow = nullptr;
};

struct MemoryBlock {
  enum class Kind : uint8_t {
    Free,
    /// Allocated and freed by hand.
    Raw,
    /// Bytes of a frame, which it does not own.
    Stack,
    /// A global or a literal.
    Static,
    // These are counted.
    /// A box, or the context of a closure.
    Box,
    /// The value of an existential that is not an object.
    Existential,
    Object,
    /// An object whose deinitializer is running.
    Dying,
  };

  bool isHeap() const { return kind != Kind::Free && kind != Kind::Stack; }

  Place place;
  /// That of the contents, if they have one.
  const MemoryLayout *layout = nullptr;
  /// Of strong references. It is 0 if there can be none.
  int64_t count = 0;
  uint32_t start = 0, size = 0;
  Kind kind = Kind::Free;
};

class Memory {
public:
  /// No run releases so often.
  static constexpr int64_t immortalCount = INT64_MAX / 2;
  static constexpr uint64_t maxBlockSize = 1U << 30;
  /// The addresses that are left out between two blocks of one number.
  static constexpr uint32_t gap = 64;

  Memory() { clear(); }
  ~Memory() { clear(); }
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;

  /// Frees all blocks. The same calls then give the same pointers again.
  void clear();

  /// Gives zeros, or null if that would pass the limit.
  Pointer allocate(MemoryBlock::Kind kind, uint64_t size,
                   const MemoryLayout *layout, uint32_t alignment = 1);
  Pointer addStackBlock(Place place, uint32_t size);
  /// The pointer must be that of a block.
  void free(Pointer pointer);
  /// Counts memory that is not in blocks. False if that would pass the limit.
  bool tryCharge(uint64_t size);

  /// The block that starts at the pointer, or null.
  MemoryBlock *blockAt(Pointer pointer) {
    MemoryBlock &block = blockOf(pointer);
    return block.start == uint32_t(pointer) &&
                   block.kind != MemoryBlock::Kind::Free
               ? &block
               : nullptr;
  }
  /// A free one if the pointer names none.
  MemoryBlock &blockOf(Pointer pointer) {
    uint64_t number = pointer >> 32;
    return blocks[number < blocks.size() ? number : 0];
  }

  /// Null unless all the bytes are in a live block. `size` is not 0.
  Place find(Pointer pointer, uint64_t size) {
    MemoryBlock &block = blockOf(pointer);
    uint32_t offset = uint32_t(pointer) - block.start;
    return size <= block.size && offset <= block.size - size
               ? block.place + offset
               : Place();
  }
  /// Gives the pointer's block a shadow, if it can have one.
  bool tryAddShadow(Pointer pointer);

  /// Pointer arithmetic never leads into another block.
  static Pointer advance(Pointer pointer, int64_t distance) {
    Pointer result = pointer + distance;
    return (result ^ pointer) >> 32 ? uint32_t(result) : result;
  }
  /// Whether a word in the place of a reference is none: it is `nil` or another
  /// case of an enum, or the bits of a string that has no storage.
  static bool isUncounted(Pointer pointer) {
    return int64_t(pointer) >> 32 <= 0;
  }

  uint64_t limit = 0, used = 0;

private:
  Pointer add(MemoryBlock block, uint32_t alignment);

  /// The first is always free.
  std::vector<MemoryBlock> blocks;
  std::vector<uint32_t> freeNumbers;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_MACHINE_MEMORY_H
