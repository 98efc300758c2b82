// Remembers instructions by their text, apart from the numbers of their values.

#include "LineCache.h"
#include "Lexer.h"
#include "llvm/Support/xxhash.h"

using namespace witness;

const LineCache::Entry *LineCache::find(const char *start,
                                        const char *textEnd) {
  key = {};
  values.clear();
  const char *at = start;
  size_t size = 0;
  while (true) {
    if (size > maxKeySize)
      return nullptr;
    Bytes bytes = loadBytes(at, textEnd);
    std::memcpy(keyBytes.data() + size, &bytes, scanWidth);
    size_t length = findMark(markStops<'%', '/', '\n'>(bytes));
    // As a branch of its own, this lets the next load start at once.
    if (LLVM_LIKELY(length == scanWidth)) {
      size += scanWidth;
      at += scanWidth;
      continue;
    }
    size += length;
    at += length;
    if (*at != '%')
      break;
    ++size;
    const char *sigil = at++;
    std::optional<uint32_t> number = consumePlainNumber(at);
    if (!number || isIdentifierCharacter(*at))
      return nullptr;
    values.push_back({LocalName::numbered(*number), sigil});
  }
  if (*at == '/' && at[1] != '/')
    return nullptr;

  key = trimTrailingBlanks({keyBytes.data(), size});
  end = at - (size - key.size());
  hash = llvm::xxh3_64bits(key);
  std::optional<uint32_t> found = index.find(
      hash, [&](uint32_t other) { return entries[other].key == key; });
  return found ? &entries[*found] : nullptr;
}

void LineCache::remember(Opcode opcode, size_t numResults, Shape shape,
                         ShapeId shapeId, ArrayRef<uint32_t> operands,
                         const char *parsedEnd) {
  if (key.empty() || parsedEnd != end ||
      llvm::is_contained(shape.kinds, OperandKind::Block))
    return;
  SmallVector<uint32_t, 16> valuePositions;
  for (auto [position, kind] : llvm::enumerate(shape.kinds))
    if (kind == OperandKind::Value && ValueId(operands[position]))
      valuePositions.push_back(position);
  // A `%1` may also have been part of a string or a symbol.
  if (numResults + valuePositions.size() != values.size())
    return;

  // With debug locations few lines repeat, and the cache would only grow.
  constexpr size_t maxBytes = 1 << 18;
  if (arena.getBytesAllocated() > maxBytes) {
    entries.clear();
    index = {};
    arena.Reset();
  }
  if (index.findOrInsert(hash, entries.size(), [&](uint32_t other) {
        return entries[other].key == key;
      }) == entries.size())
    entries.push_back({key.copy(arena), opcode, uint16_t(numResults), shapeId,
                       operands.copy(arena),
                       ArrayRef(valuePositions).copy(arena)});
}
