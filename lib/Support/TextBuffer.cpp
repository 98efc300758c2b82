// Numbers in a text buffer, and its growth.

#include "witness/Support/TextBuffer.h"

#include <charconv>

using namespace witness;

void TextBuffer::put(uint32_t number) {
  constexpr size_t maxDigits = 10;
  char *start = advance(maxDigits);
  cursor = std::to_chars(start, cursor, number).ptr;
}

void TextBuffer::grow(size_t length) { reserve(size() + 2 * length); }

void TextBuffer::reserve(size_t length) {
  size_t used = size();
  bytes.resize_for_overwrite(std::max(bytes.size(), used + length + blockSize));
  cursor = bytes.data() + used;
  limit = bytes.end() - blockSize;
}
