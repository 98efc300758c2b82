// Collects text that comes a few bytes at a time.

#ifndef WITNESS_SUPPORT_TEXTBUFFER_H
#define WITNESS_SUPPORT_TEXTBUFFER_H

#include "witness/Support/Id.h"
#include "witness/Support/LLVM.h"

#include <array>
#include <cstring>

namespace witness {

/// This many bytes may be read past the end of a name or of a shape's text.
inline constexpr size_t textPadding = 32;

/// Most of what is printed is too short for a call to memcpy to pay, and
/// branching on its length costs as much. So short texts are copied as one
/// block of a fixed size, and the next text overwrites the excess. Without
/// that, printing the stored standard library takes 4% longer.
class TextBuffer {
public:
  TextBuffer() = default;
  TextBuffer(const TextBuffer &) = delete;
  TextBuffer &operator=(const TextBuffer &) = delete;

  StringRef text() const { return {bytes.data(), size()}; }
  size_t size() const { return cursor - bytes.data(); }
  void truncate(size_t newSize) { cursor = bytes.data() + newSize; }
  /// Makes room for so many more bytes.
  void reserve(size_t length);

  LLVM_ATTRIBUTE_ALWAYS_INLINE void put(char c) { *advance(1) = c; }
  template <size_t Size>
  LLVM_ATTRIBUTE_ALWAYS_INLINE void put(const char (&literal)[Size]) {
    std::memcpy(advance(Size - 1), literal, Size - 1);
  }
  void put(StringRef text) { llvm::copy(text, advance(text.size())); }
  void put(uint32_t number);

  /// For the text of a name or of a shape.
  LLVM_ATTRIBUTE_ALWAYS_INLINE void putPadded(StringRef text) {
    copyPadded(advance(text.size()), text.data(), text.size());
  }

  /// Writes a part of this buffer's text once more.
  LLVM_ATTRIBUTE_ALWAYS_INLINE void repeat(size_t start, size_t length) {
    char *target = advance(length);
    copyPadded(target, bytes.data() + start, length);
  }

private:
  static constexpr size_t blockSize = textPadding;

  LLVM_ATTRIBUTE_ALWAYS_INLINE static void
  copyPadded(char *target, const char *source, size_t length) {
    if (length > blockSize) {
      std::memcpy(target, source, length);
      return;
    }
    // Through a copy, since the two blocks may overlap.
    std::array<char, blockSize> block;
    std::memcpy(block.data(), source, blockSize);
    std::memcpy(target, block.data(), blockSize);
  }

  /// Takes `length` bytes, which are followed by room for a block.
  LLVM_ATTRIBUTE_ALWAYS_INLINE char *advance(size_t length) {
    if (LLVM_UNLIKELY(size_t(limit - cursor) < length))
      grow(length);
    return std::exchange(cursor, cursor + length);
  }
  void grow(size_t length);

  SmallVector<char, 256> bytes = SmallVector<char, 256>(256);
  char *cursor = bytes.data(), *limit = bytes.end() - blockSize;
};

/// Remembers where the text for an id stands in a buffer, so that it is worked
/// out once and copied after that. It holds only the latest few thousand, which
/// keeps it in the processor's cache. Without it for types, printing 10,000
/// stored witnesses takes 12% longer.
class Repeats {
public:
  /// Adds the text of `id` to `out`, if it is there already.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool tryRepeat(uint32_t id,
                                              TextBuffer &out) const {
    const Entry &entry = entries[id % entries.size()];
    if (entry.id == id)
      out.repeat(entry.start, entry.length);
    return entry.id == id;
  }

  /// Says that the text of `id` runs from `start` to the end of `out`.
  void remember(uint32_t id, size_t start, const TextBuffer &out) {
    if (out.size() <= UINT32_MAX)
      entries[id % entries.size()] = {id, uint32_t(start),
                                      uint32_t(out.size() - start)};
  }

  /// For when the buffer is emptied.
  void forget() { entries.fill({}); }

private:
  struct Entry {
    uint32_t id = UINT32_MAX, start = 0, length = 0;
  };
  std::array<Entry, 2048> entries;
};

} // namespace witness

#endif // WITNESS_SUPPORT_TEXTBUFFER_H
