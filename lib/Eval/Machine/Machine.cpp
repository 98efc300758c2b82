// Frames, failures and checked access to memory.

#include "Machine.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

void Machine::start() {
  while (!frames.empty())
    pop();
  status = absl::OkStatus();
  failureLocation = {};
  current = nullptr;
  released.clear();
  accesses.clear();
  steps = 0;
  memory.limit = options.maxMemory;
  stackShadow.resize(isWide() ? stack.size() * shadowScale : 0);
}

void Machine::reset() {
  frames.clear();
  exposed.clear();
  globals.clear();
  memory.clear();
  stackCharged = 0;
}

void Machine::fail(absl::Status failure) {
  if (hasFailed())
    return;
  status = std::move(failure);
  auto blame = [&](const Step *step) {
    if (!step)
      return;
    if (!failureLocation)
      failureLocation = step->location;
    // The code that words the message of a trap need not run.
    if (step->isDoomed && absl::IsUnimplemented(status))
      status = absl::AbortedError("it reaches a fatal error");
  };
  blame(current);
  for (const Frame &outer : llvm::reverse(frames))
    blame(outer.caller);
}

void Machine::trap(const llvm::Twine &message) {
  fail(absl::AbortedError(message.str()));
}

void Machine::refuse(const llvm::Twine &reason) {
  fail(absl::UnimplementedError(reason.str()));
}

bool Machine::spend(uint64_t count) {
  steps = llvm::SaturatingAdd(steps, count);
  if (steps > options.maxSteps && !hasFailed())
    fail(absl::ResourceExhaustedError("the run takes more than " +
                                      std::to_string(options.maxSteps) +
                                      " steps"));
  return !hasFailed();
}

void Machine::failAtMemoryLimit() {
  fail(absl::ResourceExhaustedError("the run takes more than " +
                                    std::to_string(options.maxMemory >> 20) +
                                    " MiB of memory"));
}

Pointer Machine::allocate(BlockKind kind, uint64_t size,
                          const MemoryLayout *layout, uint32_t alignment) {
  Pointer pointer = memory.allocate(kind, size, layout, alignment);
  if (!pointer)
    failAtMemoryLimit();
  else
    steps += size / bytesPerStep;
  return pointer;
}

static StringRef describeInvalid(Pointer pointer, const MemoryBlock &block) {
  if (pointer >> 31 == unknownReference >> 31)
    return "an unknown value";
  if (!block.start)
    return "an address that is not valid";
  return block.kind == BlockKind::Free ||
                 uint32_t(pointer) + Memory::gap <= block.start
             ? "memory that has been freed"
             : "memory outside of its allocation";
}

Place Machine::access(Pointer pointer, uint64_t size) {
  static std::byte nothing;
  Place place = size ? memory.find(pointer, size) : Place{&nothing};
  if (!place)
    refuse("it uses " + describeInvalid(pointer, memory.blockOf(pointer)));
  return place;
}

Place Machine::accessWithShadow(Pointer pointer, uint64_t size,
                                bool wantsShadow) {
  if ((wantsShadow || carries()) && isWide() && !memory.tryAddShadow(pointer)) {
    failAtMemoryLimit();
    return {};
  }
  return access(pointer, size);
}

MemoryBlock *Machine::objectAt(Pointer reference) {
  MemoryBlock *block = memory.blockAt(reference);
  if (block && block->count)
    return block;
  refuse("it uses " + describeInvalid(reference, memory.blockOf(reference)) +
         " as an object");
  return nullptr;
}

void Machine::deallocate(Pointer reference) {
  MemoryBlock *block = objectAt(reference);
  if (block &&
      (block->kind == BlockKind::Stack || block->kind == BlockKind::Static))
    refuse("it frees memory that is not on the heap");
  else if (block)
    memory.free(reference);
}

TypeId Machine::dynamicTypeOf(Pointer reference) {
  MemoryBlock *block = objectAt(reference);
  TypeId type = block && block->layout ? block->layout->type : TypeId();
  if (!type)
    refuse("it asks for the type of what is no object");
  return type;
}

Pointer Machine::globalAddress(uint32_t number) {
  if (number >= globals.size())
    globals.resize(number + 1);
  if (!globals[number]) {
    source.createGlobal(number, *this);
    if (hasFailed())
      globals[number] = 0;
  }
  return globals[number];
}

void Machine::record(bool outcome, double margin, bool isFloat) {
  Trace &trace = *options.trace;
  constexpr uint64_t prime = 0x100000001B3;
  trace.path = trace.path * prime + 1 + outcome;
  if (!trace.isDetailed)
    return;
  // A small function that is called from several places is several sites.
  uint64_t site = llvm::hash_combine(current, frames.back().caller);
  auto [entry, isNew] =
      trace.comparisons.try_emplace(site >> 1, Trace::Comparison{margin});
  Trace::Comparison &seen = entry->second;
  if (std::abs(margin) < std::abs(seen.margin))
    seen.margin = margin;
  seen.isFloat = isFloat;
  (outcome ? seen.wasTrue : seen.wasFalse) = true;
}

void Machine::beginAccess(Pointer address, bool modifies,
                          bool isInstantaneous) {
  constexpr size_t accessesPerStep = 8;
  steps += accesses.size() / accessesPerStep;
  for (Access other : accesses)
    if (other.address == address && (modifies || other.modifies))
      return trap("simultaneous accesses to a variable, but modification "
                  "requires exclusive access");
  if (!isInstantaneous)
    accesses.push_back({address, modifies});
}

void Machine::endAccess(Pointer address) {
  auto found = llvm::find_if(llvm::reverse(accesses), [&](Access access) {
    return access.address == address;
  });
  if (found != accesses.rend())
    accesses.erase(std::next(found).base());
}

void Machine::findFrame() {
  frame = Place{stack.data(), isWide() ? stackShadow.data() : nullptr} +
          (frames.empty() ? 0 : frames.back().base);
}

bool Machine::reserveStack(uint64_t size) {
  // In large units, since a frame's size depends on what ran before.
  constexpr uint64_t unit = 1 << 20;
  if (uint64_t charged = size & -unit; charged > stackCharged) {
    uint64_t scale = isWide() ? 1 + shadowScale : 1;
    if (size > Memory::maxBlockSize ||
        !memory.tryCharge((charged - stackCharged) * scale)) {
      failAtMemoryLimit();
      return false;
    }
    stackCharged = charged;
  }
  // A word can be read from any register.
  if (size + wordSize <= stack.size())
    return true;
  SmallVector<size_t> offsets;
  for (Pointer pointer : exposed)
    offsets.push_back(memory.blockOf(pointer).place.bytes - stack.data());
  stack.resize(llvm::NextPowerOf2(size + 4096));
  stackShadow.resize(isWide() ? stack.size() * shadowScale : 0);
  Place bottom{stack.data(), isWide() ? stackShadow.data() : nullptr};
  for (auto [pointer, offset] : llvm::zip(exposed, offsets))
    memory.blockOf(pointer).place = bottom + offset;
  return true;
}

const Step *Machine::translate(Label &label) {
  std::exchange(label.translate, nullptr)();
  assert(label.code && "every label gets code, if only to fail");
  const Frame &top = frames.back();
  bool hasRoom = reserveStack(uint64_t(top.base) + top.routine->frameSize);
  findFrame();
  return hasRoom ? label.code : nullptr;
}

/// Null on failure.
const Step *Machine::push(Routine &routine, const Step *caller) {
  if (frames.size() >= limits::callDepth) {
    fail(absl::ResourceExhaustedError("calls are nested more than " +
                                      std::to_string(frames.size()) + " deep"));
    return nullptr;
  }
  uint32_t base = frames.empty()
                      ? 0
                      : frames.back().base + frames.back().routine->frameSize;
  if (!reserveStack(uint64_t(base) + routine.frameSize))
    return nullptr;
  frames.push_back({&routine, caller, base, uint32_t(exposed.size()),
                    uint32_t(released.size())});
  findFrame();
  return enter(*routine.entry);
}

void Machine::pop() {
  for (; exposed.size() > frames.back().numExposed; exposed.pop_back())
    memory.free(exposed.back());
  frames.pop_back();
  findFrame();
}

Pointer Machine::expose(Place place, uint32_t size) {
  return exposed.emplace_back(memory.addStackBlock(place, size));
}

Machine::Outcome Machine::call(Routine &routine, Place arguments, uint32_t size,
                               Place result) {
  llvm::SaveAndRestore nested(numNestedCalls, numNestedCalls + 1);
  if (numNestedCalls > limits::valueDepth)
    fail(absl::ResourceExhaustedError("initializers are nested too deeply"));
  const Step *outer = current;
  if (hasFailed() || !push(routine, outer))
    return Outcome::Failed;
  if (size)
    frame.copyFrom(arguments, size);
  Outcome outcome = execute(result);
  current = outer;
  return outcome;
}
