// The files that locations point into.

#ifndef WITNESS_SUPPORT_SOURCEMANAGER_H
#define WITNESS_SUPPORT_SOURCEMANAGER_H

#include "witness/Support/Id.h"
#include "witness/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>

namespace witness {

/// A location, resolved. A stored module has no lines, and gives line 0.
struct SourcePosition {
  StringRef file;
  uint32_t line = 0;
  /// The text of the line, and the location's byte offset in it.
  StringRef lineText;
  uint32_t offset = 0;

  /// Counts characters from 1.
  uint32_t column() const;
};

/// Lays its files end to end, so that a location is one 32-bit offset.
class SourceManager {
public:
  /// Returns the location of the buffer's first byte, or none if all files
  /// together would pass 4 GiB. `firstLine` is for a part of a larger file.
  Location addText(std::unique_ptr<llvm::MemoryBuffer> buffer,
                   uint32_t firstLine = 1);

  /// Returns one location that stands for the whole of a file without lines.
  Location addBinary(StringRef name);

  SourcePosition resolve(Location location);

  /// Whether the location is in a text, so that it shows what it points at.
  bool hasText(Location location) const;

private:
  struct File {
    std::unique_ptr<llvm::MemoryBuffer> buffer;
    uint32_t start;
    /// Zero for a file without lines.
    uint32_t firstLine;
    /// Computed when the first location is resolved.
    std::vector<uint32_t> lineStarts;
  };

  size_t findFile(Location location) const;

  std::vector<File> files;
  uint64_t end = 0;
};

} // namespace witness

#endif // WITNESS_SUPPORT_SOURCEMANAGER_H
