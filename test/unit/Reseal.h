// Gives changed bytes of a stored module a valid header and valid checksums, as
// docs/binary-format.md specifies them, so that tests reach the code behind.

#ifndef WITNESS_TEST_RESEAL_H
#define WITNESS_TEST_RESEAL_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

#include <string>

namespace witness::test {

inline constexpr size_t headerSize = 16, pageSize = 4096;

inline llvm::StringRef payloadOf(llvm::StringRef stored) {
  if (stored.size() < headerSize)
    return {};
  return stored.substr(headerSize,
                       llvm::support::endian::read32le(stored.data() + 12));
}

inline std::string seal(llvm::StringRef payload, uint32_t version = 1) {
  std::string bytes = "\x89WMOD\r\n\x1A";
  llvm::raw_string_ostream os(bytes);
  llvm::support::endian::Writer writer(os, llvm::endianness::little);
  writer.write<uint32_t>(version);
  writer.write<uint32_t>(payload.size());
  os << payload;
  for (size_t start = 0, end = bytes.size(); start < end; start += pageSize)
    writer.write<uint64_t>(llvm::xxh3_64bits(
        llvm::StringRef(bytes).slice(start, std::min(end, start + pageSize))));
  return bytes;
}

} // namespace witness::test

#endif // WITNESS_TEST_RESEAL_H
