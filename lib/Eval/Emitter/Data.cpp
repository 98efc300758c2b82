// Takes values apart, puts them together, and brings them into registers.

#include "Emitter.h"

using namespace witness;
using namespace witness::eval;
using PieceKind = Piece::Kind;

Datum Emitter::make(const MemoryLayout &layout, ArrayRef<Piece> pieces) {
  if (layout.is(MemoryLayout::Kind::Unknown))
    return refuse(whyUnknown(context, layout) + describePlace());
  assert(pieces.empty() || pieces.back().end() <= layout.size);
  return Datum(new (arena) Datum::Storage{
      &layout, pieces.empty() ? ArrayRef<Piece>() : pieces.copy(arena)});
}

Datum Emitter::constant(const MemoryLayout &layout, uint64_t bits) {
  if (layout.size < wordSize)
    bits &= llvm::maskTrailingOnes<uint64_t>(8 * layout.size);
  return layout.size
             ? make(layout, Piece{PieceKind::Constant, 0, layout.size, 0, bits})
             : undefined(layout);
}

Datum Emitter::constant(const MemoryLayout &layout, Scalar number) {
  llvm::APInt bits = number.asBits();
  Datum low = constant(layout, bits.getRawData()[0]);
  return bits.getNumWords() == 1
             ? low
             : insert(low, wordSize,
                      constant(layouts.word, bits.getRawData()[1]));
}

/// Appends the bytes of `value` from `start` to `end`, moved to `destination`.
void Emitter::appendRange(Pieces &pieces, Datum value, uint32_t start,
                          uint32_t end, uint32_t destination) {
  for (Piece piece : value.pieces().drop_while(
           [&](const Piece &early) { return early.end() <= start; })) {
    uint32_t from = std::max(start, piece.offset),
             to = std::min(end, piece.end());
    if (from >= to)
      break;
    uint32_t skipped = from - piece.offset, size = to - from;
    if (piece.is(PieceKind::Constant)) {
      piece.bits = skipped < wordSize ? piece.bits >> 8 * skipped : 0;
      piece.bits &=
          llvm::maskTrailingOnes<uint64_t>(8 * std::min(size, wordSize));
    } else if (size != piece.size) {
      piece = {PieceKind::Held, 0, 0, Register(read(piece) + skipped)};
    }
    piece.offset = destination + (from - start);
    piece.size = size;

    Piece *last = pieces.empty() ? nullptr : &pieces.back();
    if (last && last->is(PieceKind::Held) && piece.is(PieceKind::Held) &&
        int64_t(piece.source) - last->source == piece.offset - last->offset) {
      last->size = piece.end() - last->offset;
    } else if (last && last->is(PieceKind::Constant) &&
               piece.is(PieceKind::Constant) && last->end() == piece.offset &&
               (!piece.bits || last->size + size <= wordSize)) {
      last->bits |= piece.bits ? piece.bits << 8 * last->size : 0;
      last->size += size;
    } else {
      pieces.push_back(piece);
    }
  }
}

Datum Emitter::slice(Datum whole, uint32_t offset, const MemoryLayout &layout) {
  if (uint64_t(offset) + layout.size > whole.size()) {
    refuseIllFormed("a value is smaller than its use needs");
    return undefined(layout);
  }
  Pieces pieces;
  appendRange(pieces, whole, offset, offset + layout.size, 0);
  return make(layout, pieces);
}

Datum Emitter::part(Datum whole, uint32_t index) {
  if (index >= whole.layout().numParts())
    return refuseIllFormed("a value has no such part");
  MemoryLayout::Field field = whole.layout().part(index);
  return slice(whole, field.offset, *field.layout);
}

Datum Emitter::retype(Datum value, const MemoryLayout &layout) {
  if (&value.layout() == &layout)
    return value;
  if (value.size() != layout.size && !layout.is(MemoryLayout::Kind::Unknown))
    refuseIllFormed("a value is not of the type that its use needs");
  return make(layout,
              value.size() == layout.size ? value.pieces() : ArrayRef<Piece>());
}

Datum Emitter::compose(const MemoryLayout &layout, ArrayRef<Datum> parts) {
  if (layout.is(MemoryLayout::Kind::Enum) ||
      parts.size() != layout.numParts()) {
    Datum value = undefined(layout);
    refuseIllFormed("a value is made of other parts than its type has");
    return value;
  }
  Pieces pieces;
  for (auto [index, part] : llvm::enumerate(parts)) {
    MemoryLayout::Field field = layout.part(index);
    appendRange(pieces, retype(part, *field.layout), 0, field.layout->size,
                field.offset);
  }
  // Otherwise nesting would take quadratic time.
  constexpr size_t maxPieces = 32;
  Datum value = make(layout, pieces);
  return pieces.size() <= maxPieces
             ? value
             : make(layout,
                    Piece{PieceKind::Held, 0, layout.size, read(value)});
}

Datum Emitter::record(ArrayRef<Datum> fields) {
  SmallVector<const MemoryLayout *> parts;
  for (Datum field : fields)
    parts.push_back(&field.layout());
  return compose(layouts.recordOf(parts), fields);
}

Datum Emitter::insert(Datum whole, uint32_t offset, Datum part) {
  uint64_t end = uint64_t(offset) + part.size();
  if (end > whole.size())
    return refuseIllFormed("a value is larger than its place");
  Pieces pieces;
  appendRange(pieces, whole, 0, offset, 0);
  appendRange(pieces, part, 0, part.size(), offset);
  appendRange(pieces, whole, end, whole.size(), end);
  return make(whole.layout(), pieces);
}

Register Emitter::allocate(const MemoryLayout &layout) {
  if (isOpen() && routine->frameSize > Memory::maxBlockSize)
    fail(absl::ResourceExhaustedError("a function's values are too large"));
  if (!isOpen())
    return 0;
  auto start = uint32_t(llvm::alignTo(routine->frameSize, layout.alignment));
  routine->frameSize = start + layout.size;
  return Register(start);
}

Datum Emitter::fresh(const MemoryLayout &layout) {
  return layout.size ? make(layout, Piece{PieceKind::Held, 0, layout.size,
                                          allocate(layout)})
                     : undefined(layout);
}

Register Emitter::addConstant(uint64_t bits, uint32_t size) {
  size = llvm::PowerOf2Ceil(std::max(size, wordSize));
  auto [entry, isNew] =
      knownConstants.try_emplace({bits, size}, ~Register(constants.size()));
  if (isNew) {
    constants.resize(constants.size() + size);
    Place{&constants[~entry->second]}.write(bits);
  }
  return entry->second;
}

Register Emitter::read(const Piece &piece) {
  return piece.is(PieceKind::Held)       ? piece.source
         : piece.is(PieceKind::Constant) ? addConstant(piece.bits, piece.size)
                                         : readPointer(piece);
}

Register Emitter::read(Datum value) {
  ArrayRef<Piece> pieces = value.pieces();
  if (pieces.empty())
    return addConstant(0, value.size());
  if (pieces[0].size == value.size())
    return read(pieces[0]);
  Register whole = allocate(value.layout());
  copy(value, whole);
  return whole;
}

void Emitter::copy(Datum value, Register to) {
  for (const Piece &piece : value.pieces()) {
    Register from = read(piece), out = to + Register(piece.offset);
    if (from == out)
      continue;
    bool hasShadow = value.layout().hasNarrowFloat;
    Step &step = add(hasShadow                ? Code::Copy
                     : piece.size == 1        ? Code::CopyByte
                     : piece.size == wordSize ? Code::CopyWord
                                              : Code::Copy,
                     out, from);
    step.size = piece.size;
    step.hasShadow = hasShadow;
  }
}
