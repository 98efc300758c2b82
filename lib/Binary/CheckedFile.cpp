// The header, the checksums and the bounds of a stored module.

#include "CheckedFile.h"
#include "witness/Binary/Binary.h"
#include "witness/Support/Limits.h"
#include "witness/Support/Parallel.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LEB128.h"

#include <atomic>

bool witness::isBinaryModule(StringRef bytes) {
  return !bytes.empty() && stored::magic.starts_with(bytes.take_front(5));
}

namespace witness::stored {

CheckedFile::CheckedFile(std::unique_ptr<llvm::MemoryBuffer> input)
    : buffer(std::move(input)) {
  if (reinterpret_cast<uintptr_t>(buffer->getBufferStart()) % alignof(uint64_t))
    buffer = llvm::MemoryBuffer::getMemBufferCopy(buffer->getBuffer(), name());
  status = readHeader();
  // The root table is in the first page.
  if (failed() || !check(covered.data(), 1))
    return;

  llvm::ArrayRef<uint8_t> payload(covered.bytes_begin() + sizeof(Header),
                                  covered.bytes_end());
  flatbuffers::Verifier verifier(payload.data(), payload.size());
  if (!require(VerifyModuleBuffer(verifier), "its structure is invalid"))
    return;
  module = GetModule(payload.data());

  auto checkLengths = [&](const auto *...vectors) {
    (check(vectors, sizeof(flatbuffers::uoffset_t)), ...);
  };
  const Module &m = *module;
  checkLengths(m.names(), m.name_bytes(), m.types(), m.type_kinds(),
               m.index_subsets(), m.forms(), m.lists(), m.items(),
               m.declarations(), m.globals(), m.functions(), m.witnesses(),
               m.tables(), m.witness_index(), m.function_index());
  lists = {m.lists()->data(), m.lists()->size()};
}

absl::Status CheckedFile::readHeader() {
  StringRef bytes = buffer->getBuffer();
  if (!isBinaryModule(bytes))
    return absl::InvalidArgumentError("this is not a stored module");
  if (bytes.size() < sizeof(Header))
    return absl::DataLossError(
        "the stored module is cut short within its header");
  if (!bytes.starts_with(magic))
    return absl::DataLossError("the stored module is damaged: its signature "
                               "has changed, as when it is copied as text");

  const auto &header = *reinterpret_cast<const Header *>(bytes.data());
  if (header.version > binaryVersion)
    return absl::FailedPreconditionError(
        llvm::formatv("the stored module has format version {0}, but this "
                      "witness-opt reads only up to version {1}; "
                      "use a newer release",
                      uint32_t(header.version), binaryVersion)
            .str());
  if (header.version < oldestBinaryVersion)
    return absl::DataLossError(
        "the stored module is damaged: its format version does not exist");

  uint64_t coveredSize = sizeof(Header) + uint64_t(header.payloadSize);
  uint64_t expected = coveredSize + pageCount(coveredSize) * sizeof(Checksum);
  if (expected != bytes.size() || expected > limits::fileSize)
    return absl::DataLossError(
        llvm::formatv("the stored module is {0}: it has {1} bytes, but its "
                      "header says {2}",
                      bytes.size() < expected ? "cut short" : "damaged",
                      bytes.size(), expected)
            .str());
  covered = bytes.take_front(coveredSize);
  checkedPages.resize(pageCount(coveredSize));
  return absl::OkStatus();
}

void CheckedFile::fail(const char *fault) {
  budget = 0;
  if (!failed())
    status = absl::DataLossError(std::string("the stored module is damaged: ") +
                                 fault);
}

void CheckedFile::checkAllPages(unsigned threads) {
  constexpr size_t runSize = 64 * pageSize;
  std::atomic<size_t> next = 0;
  std::atomic<bool> areAllSound = true;
  runOnThreads(threads, [&](unsigned) {
    CheckedFile own = *this;
    for (size_t offset; (offset = next.fetch_add(runSize)) < covered.size();)
      if (!own.checkPages(offset, std::min(runSize, covered.size() - offset)))
        areAllSound = false;
  });
  // Going over them again reports the fault.
  areAllPagesChecked = areAllSound || checkPages(0, covered.size());
}

bool CheckedFile::checkPages(size_t offset, size_t size) {
  const auto *checksums = reinterpret_cast<const Checksum *>(covered.end());
  for (size_t page = offset / pageSize; page < pageCount(offset + size);
       ++page) {
    if (checkedPages[page])
      continue;
    if (!require(checksumOf(covered, page) == checksums[page],
                 "a checksum does not match"))
      return false;
    checkedPages.set(page);
  }
  return true;
}

llvm::StringRef CheckedFile::nameBytes(uint32_t begin, uint32_t end) {
  const flatbuffers::Vector<uint8_t> &all = *module->name_bytes();
  if (!require(begin <= end && end <= all.size(), "a name is out of range") ||
      !spend(end - begin) || !check(all.data() + begin, end - begin))
    return {};
  return {reinterpret_cast<const char *>(all.data()) + begin, end - begin};
}

uint32_t CheckedFile::Cursor::nextSlowly() {
  constexpr ptrdiff_t maxLength = 5;
  const uint8_t *end = file.lists.end();
  if (checkedEnd - at < maxLength && checkedEnd != end) {
    size_t wanted = std::min(maxLength, end - at);
    if (!file.check(at, wanted))
      return 0;
    size_t offset = at + wanted - file.covered.bytes_begin();
    checkedEnd =
        at + std::min<size_t>(wanted + pageCount(offset) * pageSize - offset,
                              end - at);
  }
  unsigned length = 0;
  const char *error = nullptr;
  uint64_t number = llvm::decodeULEB128(at, &length, checkedEnd, &error);
  if (!file.require(!error && number <= UINT32_MAX, "a list is cut short"))
    return 0;
  at += length;
  return number;
}

} // namespace witness::stored
