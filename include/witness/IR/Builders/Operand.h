// The values, blocks and other operands that a FunctionBuilder takes.

#ifndef WITNESS_IR_BUILDERS_OPERAND_H
#define WITNESS_IR_BUILDERS_OPERAND_H

#include "witness/IR/Phrase.h"

namespace witness {

/// Names something in a function that is being built, and knows in which. The
/// C API passes its own struct of the same layout for one.
template <typename Tag>
struct [[gnu::may_alias]] LocalRef {
  explicit operator bool() const { return function; }

  const void *function = nullptr;
  uint32_t index = 0;
};
using ValueRef = LocalRef<ValueTag>;
using BlockRef = LocalRef<BlockTag>;

/// One operand of FunctionBuilder::instruction. It borrows its text.
struct Operand {
  enum class Kind : uint8_t {
    Value,
    Block,
    Type,
    FormalType,
    Substitutions,
    Signature,
    Symbol,
    Member,
    String,
    Integer,
    FloatBits,
    Flag,
    Keyword,
  };

  Operand(ValueRef value) : Operand(Kind::Value, value.index) {
    function = value.function;
  }
  Operand(BlockRef block) : Operand(Kind::Block, block.index) {
    function = block.function;
  }
  /// `$T`
  Operand(TypeId type) : Operand(Kind::Type, type.index) {}
  Operand(Kind kind, uint64_t number, StringRef text = {})
      : kind(kind), number(number), text(text) {}

  /// `T`, without a `$`.
  static Operand formalType(TypeId type) {
    return {Kind::FormalType, type.index};
  }
  /// `<T, U>`, from TypeBuilder::list.
  static Operand substitutions(TypeId list) {
    return {Kind::Substitutions, list.index};
  }
  static Operand signature(TypeId signature) {
    return {Kind::Signature, signature.index};
  }
  /// `@name`
  static Operand symbol(StringRef name) { return {Kind::Symbol, 0, name}; }
  /// `#Optional.some!enumelt`, without the `#`.
  static Operand member(StringRef path) { return {Kind::Member, 0, path}; }
  /// UTF-8, which the builder escapes.
  static Operand string(StringRef bytes) { return {Kind::String, 0, bytes}; }
  static Operand integer(int64_t value) {
    return {Kind::Integer, uint64_t(value)};
  }
  static Operand floatBits(uint64_t bits) { return {Kind::FloatBits, bits}; }
  /// `[take]`, or `[parameters 0 1]`. It stands before the next operand.
  static Operand flag(StringRef name, IndexSubsetId indices = {}) {
    return {Kind::Flag, indices.index, name};
  }
  /// A word or one of `,():`, where the syntax has `?word` or `...`, or is
  /// over.
  static Operand keyword(StringRef word) { return {Kind::Keyword, 0, word}; }

  Kind kind;
  /// An id's index, or the number itself.
  uint64_t number;
  StringRef text;
  const void *function = nullptr;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_OPERAND_H
