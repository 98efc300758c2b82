// Locals, pointers, loads and stores.

#include "Emitter.h"

using namespace witness;
using namespace witness::eval;
using PieceKind = Piece::Kind;

/// Each fork copies the deferred locals, and each store copies the pieces of
/// one.
static constexpr size_t maxDeferred = 32, maxPieces = 32;

Datum Emitter::addLocal(const MemoryLayout &layout) {
  if (deferred.size() == maxDeferred)
    settle(deferred.front().first);
  auto number = int32_t(locals.size());
  Datum contents = undefined(layout);
  locals.push_back(
      {&contents.layout(), allocate(layout), allocate(layouts.pointer)});
  deferred.emplace_back(number, contents);
  return make(layouts.pointer, Piece{PieceKind::Local, 0, wordSize, number});
}

Datum Emitter::spill(Datum value) {
  Datum address = addLocal(value.layout());
  store(value, address);
  return address;
}

Emitter::Deferred::iterator Emitter::findDeferred(int32_t local) {
  return llvm::find_if(deferred,
                       [&](const auto &entry) { return entry.first == local; });
}

void Emitter::endLocal(Datum address) {
  if (const Piece *piece = address.asOne(PieceKind::Local))
    if (auto *found = findDeferred(piece->source); found != deferred.end())
      deferred.erase(found);
}

/// Gives a local its bytes.
void Emitter::settle(int32_t local) {
  auto *found = findDeferred(local);
  if (found == deferred.end())
    return;
  // It may hold its own address.
  Datum contents = found->second;
  deferred.erase(found);
  copy(contents, locals[local].bytes);
}

Datum Emitter::addressOfGlobal(uint32_t number) {
  return make(layouts.pointer,
              Piece{PieceKind::Global, 0, wordSize, int32_t(number)});
}

Register Emitter::readPointer(const Piece &piece) {
  Register base = piece.source;
  if (piece.is(PieceKind::Local)) {
    settle(piece.source);
    const Local &local = locals[piece.source];
    base = local.address;
    add(Code::Expose, base, local.bytes).size = local.layout->size;
  } else if (piece.is(PieceKind::Global)) {
    base = allocate(layouts.pointer);
    add(Code::Global, base, piece.source);
  }
  if (!piece.bits)
    return base;
  Register sum = allocate(layouts.pointer);
  add(Code::Index, sum, base, addConstant(piece.bits, wordSize)).stride = 1;
  return sum;
}

Datum Emitter::displace(Datum pointer, int64_t distance) {
  pointer = retype(pointer, layouts.pointer);
  if (!distance)
    return pointer;
  if (std::optional<uint64_t> bits = pointer.asConstant())
    return constant(layouts.pointer, Memory::advance(*bits, distance));
  ArrayRef<Piece> pieces = pointer.pieces();
  Piece piece = pieces.size() == 1 && pieces[0].size == wordSize &&
                        !pieces[0].is(PieceKind::Held)
                    ? pieces[0]
                    : Piece{PieceKind::Displaced, 0, wordSize, read(pointer)};
  piece.bits += distance;
  return make(layouts.pointer, piece);
}

Datum Emitter::index(Datum pointer, Datum count, int64_t stride) {
  count = retype(count, layouts.word);
  std::optional<uint64_t> known = count.asConstant();
  if (int64_t distance = 0;
      known && !llvm::MulOverflow(int64_t(*known), stride, distance))
    return displace(pointer, distance);
  Register base = read(retype(pointer, layouts.pointer)), steps = read(count);
  Datum result = fresh(layouts.pointer);
  add(Code::Index, registerOf(result), base, steps).stride = stride;
  return result;
}

/// Null unless so many bytes at the address are within a local.
const Piece *Emitter::asLocal(Datum address, uint32_t size) {
  const Piece *piece = address.asOne(PieceKind::Local);
  uint32_t room = piece ? locals[piece->source].layout->size : 0;
  return size <= room && piece && piece->bits <= room - size ? piece : nullptr;
}

/// Writes a step with the address's displacement as its `y`.
Step &Emitter::addAccess(Code code, Datum address, uint32_t size,
                         Register &pointer) {
  const Piece *piece = address.asOne(PieceKind::Displaced);
  if (piece && !llvm::isInt<32>(int64_t(piece->bits)))
    piece = nullptr;
  pointer = piece ? piece->source : read(retype(address, layouts.pointer));
  Step &step = add(code, 0, 0, piece ? Register(piece->bits) : 0);
  step.size = size;
  return step;
}

Datum Emitter::load(Datum address, const MemoryLayout &layout) {
  if (!layout.size)
    return undefined(layout);
  const Piece *local = asLocal(address, layout.size);
  if (auto *found = local ? findDeferred(local->source) : deferred.end();
      found != deferred.end())
    return slice(found->second, local->bits, layout);

  Datum result = fresh(layout);
  if (local) {
    Register from = locals[local->source].bytes + Register(local->bits);
    copy(make(layout, Piece{PieceKind::Held, 0, layout.size, from}),
         registerOf(result));
    return result;
  }
  bool isWord = layout.size == wordSize && !layout.hasNarrowFloat;
  Register pointer = 0;
  Step &step = addAccess(isWord ? Code::LoadWord : Code::Load, address,
                         layout.size, pointer);
  step.out = registerOf(result);
  step.x = pointer;
  step.hasShadow = layout.hasNarrowFloat;
  return result;
}

void Emitter::store(Datum value, Datum address) {
  if (const Piece *local = asLocal(address, value.size())) {
    // Splitting a pointer in `insert` could settle this very local.
    if (auto *found = findDeferred(local->source); found != deferred.end()) {
      Datum contents = insert(found->second, local->bits, value);
      if ((found = findDeferred(local->source)) != deferred.end()) {
        found->second = contents;
        if (contents.pieces().size() > maxPieces)
          settle(local->source);
        return;
      }
    }
    return copy(value, locals[local->source].bytes + Register(local->bits));
  }
  bool hasShadow = value.layout().hasNarrowFloat;
  for (const Piece &piece : value.pieces()) {
    Register from = read(piece), pointer = 0;
    Step &step = addAccess(
        piece.size == wordSize && !hasShadow ? Code::StoreWord : Code::Store,
        displace(address, piece.offset), piece.size, pointer);
    step.out = pointer;
    step.x = from;
    step.hasShadow = hasShadow;
  }
}

void Emitter::count(Datum value, Code code) {
  const MemoryLayout &layout = value.layout();
  constexpr size_t maxUnrolled = 8;
  for (auto [offset, part] : layout.counted) {
    bool isWhole = layout.counted.size() > maxUnrolled;
    Datum counted = isWhole ? value : slice(value, offset, *part);
    // Locals and globals are not counted.
    if (!layout.hasDeinitializer &&
        llvm::all_of(counted.pieces(), [](const Piece &piece) {
          return !piece.is(PieceKind::Held) && !piece.is(PieceKind::Displaced);
        }))
      continue;
    if (counted.layout().is(MemoryLayout::Kind::Reference)) {
      add(code, 0, read(counted));
      continue;
    }
    act(layouts.unit, counted, [code, of = &counted.layout()](Invocation call) {
      code == Code::Retain ? call.machine.retain(call[0], *of)
                           : call.machine.release(call[0], *of);
    });
    if (isWhole)
      return;
  }
}
