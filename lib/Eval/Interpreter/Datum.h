// A value as the running code sees it.
//
// Aggregates never change, so copying one is copying a pointer, and retains and
// releases do nothing. A struct with one field is that field, which keeps
// arithmetic on `Float` and `Int` off the heap. Memory is blocks of cells that
// each hold a whole value. An address within a value is a path from its cell,
// and a store there replaces the aggregates along the path. No instruction can
// therefore make a pointer from bits, whatever the types say.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_DATUM_H
#define WITNESS_LIB_EVAL_INTERPRETER_DATUM_H

#include "witness/Eval/Scalar.h"

namespace witness {

struct Callee;
struct Frame;

struct Datum {
  enum class Kind : uint8_t {
    /// Not initialized, or not modelled. It can be moved, but not computed
    /// with.
    Opaque,
    Scalar,
    Flagged, ///< A scalar, and the overflow flag `index`.
    /// A `Float80` literal: `index` is its sign and exponent, and `bits` its
    /// significand. Generic code makes its `Float` and `Double` ones from
    /// these.
    ExtendedLiteral,
    Aggregate, ///< The `index` elements at `cells`.
    Case,      ///< The case with the name `index`; any payload is at `cells`.
    Cursor,    ///< An iterator at `index` in the sequence at `cells`.
    Text,      ///< The string literal with the name `index`.
    Metatype,  ///< Of the type `index`.
    Function,  ///< `callee`.
    Closure,   ///< The `index` values at `cells`: a function and its captures.
    Capture,   ///< The value at `cells`, which its closure passes by address.
    Coroutine, ///< The suspended `frame`.
    Header,    ///< Stands before the `index` cells of a block, of type `bits`.
    Reference, ///< To the block with the header `cells`.
    // Addresses.
    Cell,    ///< Cell `index` of the block with the header `cells`.
    Field,   ///< Element `index` of what is at the address at `cells`.
    Payload, ///< The payload of case `index` of the same.
  };

  static Datum of(Scalar scalar) {
    return {Kind::Scalar, scalar.type, 0, {scalar.bits}};
  }
  static Datum of(Callee *callee) {
    return {Kind::Function, {}, 0, {.callee = callee}};
  }
  static Datum at(Kind kind, uint32_t index, Datum *cells = nullptr) {
    return {kind, {}, index, {.cells = cells}};
  }
  static Datum integer(int64_t value) {
    return of(Scalar::integer(ScalarType::integer(64), value));
  }
  static Datum boolean(bool value) { return of(Scalar::boolean(value)); }
  static Datum unit() { return at(Kind::Aggregate, 0); }

  bool is(Kind other) const { return kind == other; }
  bool isAddress() const { return kind >= Kind::Cell; }
  Scalar scalar() const { return {type, bits}; }
  /// Those of an aggregate or a closure.
  ArrayRef<Datum> elements() const { return {cells, index}; }
  /// The address of a cell of the block that this refers to.
  Datum cell(uint32_t position) const {
    return at(Kind::Cell, position, cells);
  }

  Kind kind = Kind::Opaque;
  ScalarType type;
  uint32_t index = 0;
  union {
    uint64_t bits = 0;
    Datum *cells;
    Callee *callee;
    Frame *frame;
  };
};
static_assert(sizeof(Datum) == 16);

using Data = SmallVector<Datum, 6>;

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_DATUM_H
