// From locations to files, lines and columns.

#include "witness/Support/SourceManager.h"

using namespace witness;

uint32_t SourcePosition::column() const {
  auto startsCharacter = [](char c) { return (c & 0xC0) != 0x80; };
  return 1 + llvm::count_if(lineText.take_front(offset), startsCharacter);
}

Location SourceManager::addText(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                uint32_t firstLine) {
  // The end of a file is a location too.
  uint64_t start = end, size = buffer->getBufferSize() + 1;
  if (start + size >= Location::none)
    return {};
  end += size;
  files.push_back({std::move(buffer), uint32_t(start), firstLine, {}});
  return Location(start);
}

Location SourceManager::addBinary(StringRef name) {
  return addText(llvm::MemoryBuffer::getMemBuffer("", name), /*firstLine=*/0);
}

size_t SourceManager::findFile(Location location) const {
  auto after = llvm::partition_point(
      files, [&](const File &file) { return file.start <= location.index; });
  return after - files.begin() - 1;
}

bool SourceManager::hasText(Location location) const {
  return location && files[findFile(location)].firstLine != 0;
}

SourcePosition SourceManager::resolve(Location location) {
  if (!location)
    return {};
  File &file = files[findFile(location)];
  StringRef name = file.buffer->getBufferIdentifier();
  if (file.firstLine == 0)
    return {name};

  StringRef text = file.buffer->getBuffer();
  if (file.lineStarts.empty()) {
    file.lineStarts.push_back(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (size_t at = 0; (at = text.find('\n', at)) != StringRef::npos;)
      file.lineStarts.push_back(++at);
  }
  uint32_t offset = std::max(location.index - file.start, file.lineStarts[0]);
  size_t line =
      llvm::upper_bound(file.lineStarts, offset) - file.lineStarts.begin() - 1;
  uint32_t lineStart = file.lineStarts[line];
  StringRef lineText =
      text.slice(lineStart, text.find('\n', offset)).rtrim('\r');
  return {name, uint32_t(file.firstLine + line), lineText, offset - lineStart};
}
