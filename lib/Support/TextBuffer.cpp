// The rare paths of a text buffer.

#include "witness/Support/TextBuffer.h"

#include <charconv>

using namespace witness;

constinit const std::array<std::array<char, 4>, 1000> TextBuffer::smallNumbers =
    [] {
      std::array<std::array<char, 4>, 1000> table{};
      for (unsigned number = 0; number < table.size(); ++number) {
        int length = 1 + (number >= 10) + (number >= 100);
        table[number].back() = char(length);
        for (unsigned rest = number; length > 0; rest /= 10)
          table[number][--length] = char('0' + rest % 10);
      }
      return table;
    }();

void TextBuffer::putLarge(uint32_t number) {
  constexpr size_t maxDigits = 10;
  char *start = advance(maxDigits);
  cursor = std::to_chars(start, cursor, number).ptr;
}

void TextBuffer::grow(size_t length) {
  size_t used = size();
  bytes.resize_for_overwrite(2 * (used + length + blockSize));
  cursor = bytes.data() + used;
  limit = bytes.end() - blockSize;
}
