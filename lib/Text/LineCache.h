// Remembers instructions by their text, apart from the numbers of their values.

#ifndef WITNESS_LIB_TEXT_LINECACHE_H
#define WITNESS_LIB_TEXT_LINECACHE_H

#include "Scan.h"
#include "witness/IR/Body.h"
#include "witness/Support/InternTable.h"
#include "llvm/Support/Allocator.h"

namespace witness {

/// Most lines of a module differ from an earlier one only in those numbers.
/// Without this, 10,000 witnesses take 14% longer from text to text.
class LineCache {
public:
  struct Entry {
    StringRef key;
    Opcode opcode;
    uint16_t numResults;
    ShapeId shape;
    ArrayRef<uint32_t> operands;
    /// For each of the line's values after the results, the operand that it is.
    ArrayRef<uint32_t> valuePositions;
  };

  struct NumberedValue {
    LocalName name;
    const char *at;
  };

  /// Looks at the line from `start` to its comment or its end, which sets
  /// `values` and `end`. Gives null if no such line has been remembered.
  const Entry *find(const char *start, const char *textEnd);

  /// Remembers how the last line that was looked at parsed, unless the parser
  /// took it apart differently.
  void remember(Opcode opcode, size_t numResults, Shape shape, ShapeId shapeId,
                ArrayRef<uint32_t> operands, const char *parsedEnd);

  SmallVector<NumberedValue, 16> values;
  const char *end = nullptr;

private:
  /// The line, with `%` for each of `values`. Empty if it cannot be remembered.
  StringRef key;
  static constexpr size_t maxKeySize = 2048;
  std::array<char, maxKeySize + scanWidth> keyBytes;
  uint64_t hash = 0;
  std::vector<Entry> entries;
  InternTable index;
  llvm::BumpPtrAllocator arena;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_LINECACHE_H
