// The bytes of a stored module, put together only as they are written.

#include "FileImage.h"
#include "witness/Binary/Binary.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

/// Writes the pieces in a row, and then the checksum of each page.
static void writeWithChecksums(ArrayRef<StringRef> pieces, raw_ostream &os) {
  // For one long write Linux takes huge pages for its file cache, which in a
  // virtual machine can cost 10 ms.
  constexpr size_t writeSize = 64 * stored::pageSize;
  std::string pages;
  pages.reserve(writeSize);
  std::vector<stored::Checksum> checksums;
  auto flush = [&] {
    for (size_t page = 0; page < stored::pageCount(pages.size()); ++page)
      checksums.emplace_back(stored::checksumOf(pages, page));
    os << pages;
    pages.clear();
  };
  for (StringRef piece : pieces) {
    while (!piece.empty()) {
      StringRef part = piece.take_front(writeSize - pages.size());
      piece = piece.drop_front(part.size());
      pages += part;
      if (pages.size() == writeSize)
        flush();
    }
  }
  flush();
  os.write(reinterpret_cast<const char *>(checksums.data()),
           checksums.size() * sizeof(stored::Checksum));
}

void FileImage::write(raw_ostream &os) const {
  StringRef rest(reinterpret_cast<const char *>(builder.GetBufferPointer()),
                 builder.GetSize());
  stored::Header header;
  llvm::copy(stored::magic, header.magic);
  header.version = binaryVersion;
  header.payloadSize = rest.size();

  SmallVector<StringRef, 32> pieces = {
      {reinterpret_cast<const char *>(&header), sizeof(header)}};
  for (const Gap &gap : llvm::reverse(gaps)) {
    pieces.append({rest.drop_back(gap.distanceFromEnd), gap.bytes});
    rest = rest.take_back(gap.distanceFromEnd - gap.bytes.size());
  }
  pieces.push_back(rest);
  writeWithChecksums(pieces, os);
}
