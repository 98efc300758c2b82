// What the writer and the reader agree on beyond the schema.

#ifndef WITNESS_LIB_BINARY_FORMAT_H
#define WITNESS_LIB_BINARY_FORMAT_H

#include "module_generated.h"
#include "witness/IR/Module.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace witness::stored {

/// Like PNG's, it shows a transfer that changed line ends or dropped a bit.
inline constexpr StringRef magic("\x89WMOD\r\n\x1A", 8);

/// The magic and the version stand here in every version.
struct Header {
  char magic[8];
  llvm::support::ulittle32_t version;
  llvm::support::ulittle32_t payloadSize;
};
static_assert(sizeof(Header) == 16);

/// The header and the payload are checked in pages, so that a lookup need not
/// read the whole file.
inline constexpr size_t pageSize = 4096;
using Checksum = llvm::support::ulittle64_t;

inline size_t pageCount(size_t bytes) {
  return (bytes + pageSize - 1) / pageSize;
}

inline uint64_t checksumOf(StringRef covered, size_t page) {
  return llvm::xxh3_64bits(covered.substr(page * pageSize, pageSize));
}

inline constexpr size_t maxPrefixSize = 1024;

inline uint32_t hashOf(StringRef symbol) { return llvm::xxh3_64bits(symbol); }

inline uint32_t hashOf(const Context &context,
                       const Configuration &configuration) {
  SmallVector<llvm::support::ulittle32_t, 16> words;
  words.emplace_back(uint32_t(configuration.kind));
  for (IndexSubsetId subset :
       {configuration.parameters, configuration.results}) {
    words.emplace_back(context[subset].size());
    for (uint32_t index : context[subset])
      words.emplace_back(index);
  }
  return hashOf(
      {reinterpret_cast<const char *>(words.data()), words.size_in_bytes()});
}

// The IR's enums are stored by their numbers. The frozen fixtures pin each.
static_assert(int(Stage::MAX) == int(witness::Stage::Lowered));
static_assert(int(ItemKind::MAX) == int(witness::ItemKind::Table));
static_assert(int(Linkage::MAX) == int(lastLinkage));
static_assert(int(TypeKind::MAX) == int(lastTypeKind));
static_assert(int(OperandKind::MAX) == int(lastOperandKind));
static_assert(int(DifferentiabilityKind::MAX) ==
              int(witness::DifferentiabilityKind::Linear));
static_assert(int(TableKind::MAX) == int(lastTableKind));
static_assert(int(DeclarationKind::MAX) == int(lastDeclarationKind));
static_assert(int(DeclarationFlags::IsExported) == int(IsExported));

} // namespace witness::stored

#endif // WITNESS_LIB_BINARY_FORMAT_H
