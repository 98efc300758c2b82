// Allocates and frees blocks.

#include "Memory.h"

#include <cstdlib>

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

/// What a block takes besides its bytes.
static constexpr uint64_t blockOverhead = sizeof(MemoryBlock) + 16;

static std::byte *allocateZeros(size_t size) {
  // With `calloc`, which skips glibc's thread cache, small ones are slower.
  void *bytes = std::malloc(std::max<size_t>(size, 1));
  return static_cast<std::byte *>(bytes ? std::memset(bytes, 0, size) : bytes);
}

void Memory::clear() {
  for (MemoryBlock &block : blocks)
    if (block.isHeap()) {
      std::free(block.place.bytes);
      std::free(block.place.shadow);
    }
  blocks.assign(1, MemoryBlock());
  freeNumbers.clear();
  used = 0;
}

bool Memory::tryCharge(uint64_t size) {
  if (used > limit || size > limit - used)
    return false;
  used += size;
  return true;
}

Pointer Memory::add(MemoryBlock block, uint32_t alignment) {
  if (freeNumbers.empty()) {
    freeNumbers.push_back(blocks.size());
    blocks.push_back({.start = MemoryLayouts::leastValidPointer});
  }
  uint32_t number = freeNumbers.back();
  freeNumbers.pop_back();
  block.start = llvm::alignToPowerOf2(blocks[number].start, alignment);
  blocks[number] = block;
  return Pointer(number) << 32 | block.start;
}

Pointer Memory::allocate(BlockKind kind, uint64_t size,
                         const MemoryLayout *layout, uint32_t alignment) {
  // The upper four bits of a string's reference are flags.
  constexpr size_t maxBlocks = 1 << 27;
  if (size > maxBlockSize || blocks.size() >= maxBlocks ||
      !tryCharge(size + blockOverhead))
    return 0;
  std::byte *bytes = allocateZeros(size);
  if (!bytes)
    return 0;
  int64_t count = kind == BlockKind::Raw      ? 0
                  : kind == BlockKind::Static ? immortalCount
                                              : 1;
  return add({{bytes}, layout, count, 0, uint32_t(size), kind}, alignment);
}

Pointer Memory::addStackBlock(Place place, uint32_t size) {
  return add({place, nullptr, immortalCount, 0, size, BlockKind::Stack}, 1);
}

bool Memory::tryAddShadow(Pointer pointer) {
  MemoryBlock &block = blockOf(pointer);
  if (!block.isHeap() || block.place.shadow)
    return true;
  return tryCharge(block.size * shadowScale) &&
         (block.place.shadow = allocateZeros(block.size * shadowScale));
}

void Memory::free(Pointer pointer) {
  MemoryBlock &block = blockOf(pointer);
  assert(blockAt(pointer) && "only a live block is freed");
  if (block.isHeap()) {
    used -= blockOverhead + block.size;
    std::free(block.place.bytes);
    if (block.place.shadow) {
      used -= block.size * shadowScale;
      std::free(block.place.shadow);
    }
  }
  block = {.start =
               uint32_t(llvm::alignTo(block.start + block.size + gap, gap))};
  // A number whose addresses have run out is not used again.
  if (block.start < UINT32_MAX - 2 * maxBlockSize)
    freeNumbers.push_back(pointer >> 32);
}
