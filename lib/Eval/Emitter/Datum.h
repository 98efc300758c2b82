// What the translator knows of a value: where each of its bytes will be.

#ifndef WITNESS_LIB_EVAL_EMITTER_DATUM_H
#define WITNESS_LIB_EVAL_EMITTER_DATUM_H

#include "../Machine/Code.h"
#include "witness/Transform/MemoryLayout.h"

namespace witness::eval {

/// Some of the bytes of a value.
struct Piece {
  enum class Kind : uint8_t {
    /// Those at the register `source`, which no longer change.
    Held,
    /// `bits`, followed by zeros.
    Constant,
    // The rest are pointers, `bits` bytes after...
    /// ...the one in the register `source`.
    Displaced,
    /// ...the start of local number `source`.
    Local,
    /// ...the start of global number `source`.
    Global,
  };

  bool is(Kind other) const { return kind == other; }
  uint32_t end() const { return offset + size; }

  Kind kind;
  uint32_t offset, size;
  int32_t source = 0;
  uint64_t bits = 0;
};

/// An immutable list of pieces, in order. Bytes in none of them are undefined.
/// So building a struct or taking it apart costs nothing at run time.
class Datum {
public:
  struct Storage {
    const MemoryLayout *layout;
    ArrayRef<Piece> pieces;
  };

  Datum() = default;
  explicit Datum(const Storage *storage) : storage(storage) {}

  explicit operator bool() const { return storage; }
  const MemoryLayout &layout() const { return *storage->layout; }
  uint32_t size() const { return layout().size; }
  ArrayRef<Piece> pieces() const { return storage->pieces; }

  /// Null unless one piece of that kind is the whole value.
  const Piece *asOne(Piece::Kind kind) const {
    return pieces().size() == 1 && pieces()[0].is(kind) &&
                   pieces()[0].size == size()
               ? pieces().data()
               : nullptr;
  }

  /// Nothing unless it is a constant of at most a word.
  std::optional<uint64_t> asConstant() const {
    uint64_t bits = 0;
    uint32_t end = 0;
    for (const Piece &piece : pieces()) {
      if (!piece.is(Piece::Kind::Constant) || piece.offset != end ||
          piece.end() > sizeof(bits))
        return std::nullopt;
      bits |= piece.bits << 8 * piece.offset;
      end = piece.end();
    }
    return end == size() ? std::optional(bits) : std::nullopt;
  }

private:
  const Storage *storage = nullptr;
};

using Data = SmallVector<Datum, 4>;

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_EMITTER_DATUM_H
