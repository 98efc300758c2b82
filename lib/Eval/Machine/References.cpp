// Counts references, and destroys what has none left. A long chain of objects
// takes no stack: what waits to be released is kept in a list.

#include "Machine.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

Pointer Machine::allocateCopy(BlockKind kind, Place value,
                              const MemoryLayout &layout) {
  Pointer block = allocate(kind, layout);
  if (Place place = accessWithShadow(block, layout.size, layout.hasNarrowFloat))
    place.copyFrom(value, layout.size);
  return block;
}

/// Goes from the last to the first.
template <typename Visit>
void Machine::forEachReference(Place value, const MemoryLayout &layout,
                               Visit &&visit) {
  for (auto [offset, part] : llvm::reverse(layout.counted)) {
    Place place = value + offset;
    if (part->is(MemoryLayout::Kind::Reference)) {
      visit(place.read());
    } else if (part->is(MemoryLayout::Kind::Record) &&
               part->counted[0].layout != part) {
      steps += part->counted.size();
      forEachReference(place, *part, visit);
    } else if (part->is(MemoryLayout::Kind::Record)) {
      // A struct with a `deinit` moves to an object, and dies as that.
      visit(allocateCopy(BlockKind::Object, place, *part));
    } else if (part->is(MemoryLayout::Kind::Row)) {
      steps += part->count;
      for (uint32_t index = part->count; index-- > 0;)
        forEachReference(place + part->part(index).offset,
                         *part->part(index).layout, visit);
    } else if (std::optional<uint32_t> index = place.readCase(*part)) {
      forEachReference(place, *part->fields[*index].layout, visit);
    }
  }
}

void Machine::retain(Pointer reference) {
  if (Memory::isUncounted(reference))
    return;
  if (MemoryBlock *block = objectAt(reference))
    ++block->count;
}

void Machine::retain(Place value, const MemoryLayout &layout) {
  if (layout.hasDeinitializer)
    return refuse("it copies a value that has a 'deinit'");
  forEachReference(value, layout, [&](Pointer each) { retain(each); });
}

void Machine::release(Place value, const MemoryLayout &layout) {
  forEachReference(value, layout, [&](Pointer each) { release(each); });
}

bool Machine::isAlive(Pointer reference) {
  MemoryBlock *block = memory.blockAt(reference);
  return block && block->kind != BlockKind::Dying;
}

void Machine::forEachElement(Pointer storage, const MemoryLayout &element,
                             function_ref<void(Place)> visit) {
  Place header = access(storage + MemoryLayouts::headerSize, wordSize);
  uint64_t count = header ? header.read() : 0,
           start = llvm::alignTo(memory.blockOf(storage).layout->size,
                                 element.alignment);
  Place elements =
      access(storage + start,
             llvm::SaturatingMultiply<uint64_t>(count, element.stride()));
  while (elements && count-- > 0)
    visit(elements + count * element.stride());
}

/// Gives the first step of the deinitializer, if one must run.
const Step *Machine::destroy(Pointer reference, const Step *step) {
  // A copy, since a release may allocate.
  MemoryBlock block = memory.blockOf(reference);
  if (block.kind == BlockKind::Dying) {
    refuse("it releases an object that is being destroyed");
    return nullptr;
  }
  if (block.kind == BlockKind::Object) {
    const Destructor &destructor = source.destructorOf(*block.layout);
    if (!destructor.failure.ok()) {
      fail(destructor.failure);
      return nullptr;
    }
    if (destructor.routine) {
      memory.blockOf(reference).kind = BlockKind::Dying;
      const Step *first = push(*destructor.routine, step);
      if (first)
        (frame + wordSize).write(reference);
      return first;
    }
    if (const MemoryLayout *element = destructor.element;
        element && !element->isTrivial())
      forEachElement(reference, *element,
                     [&](Place each) { release(each, *element); });
  }
  release(block.place, *block.layout);
  memory.free(reference);
  return nullptr;
}

const Step *Machine::finishReleases(const Step *step) {
  while (released.size() > frames.back().numReleased && !hasFailed()) {
    Pointer reference = released.back();
    released.pop_back();
    ++steps;
    MemoryBlock *block = objectAt(reference);
    if (block && block->count > 1)
      --block->count;
    else if (const Step *first = block ? destroy(reference, step) : nullptr)
      return first;
  }
  return hasFailed() ? nullptr : step + 1;
}
