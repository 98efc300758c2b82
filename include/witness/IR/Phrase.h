// Phrases: operands, and the shape of the keywords and punctuation around them.
//
// Instructions, attribute lists and table entries are all phrases, so they
// share one parser, one printer and one serializer.

#ifndef WITNESS_IR_PHRASE_H
#define WITNESS_IR_PHRASE_H

#include "witness/IR/Flags.h"
#include "witness/IR/Ids.h"
#include "witness/Support/LLVM.h"

#include <optional>

namespace witness {

/// Says what an operand's 32 bits hold. Stored modules hold these numbers: only
/// ever append.
enum class OperandKind : uint8_t {
  Value = 1,     ///< ValueId: `%0` or `undef`
  Annotation,    ///< TypeId: ` : $T` after a value or a symbol
  Block,         ///< BlockId: `bb1`
  Symbol,        ///< NameId: `@main`
  Type,          ///< TypeId: `$T`
  FormalType,    ///< TypeId: `T`
  Substitutions, ///< TypeId of a List: `<T, U>`
  Signature,     ///< TypeId of a Signature
  Requirements,  ///< TypeId of a List: what follows `where`
  Member,        ///< NameId: `#Optional.some!enumelt`
  String,        ///< NameId: what is between the quotes, escapes and all
  Number,        ///< The number itself
  Literal,       ///< NameId: any other number, or a name without a sigil
};
inline constexpr OperandKind lastOperandKind = OperandKind::Literal;

constexpr bool holdsType(OperandKind kind) {
  using enum OperandKind;
  return kind == Annotation || kind == Type || kind == FormalType ||
         kind == Substitutions || kind == Signature || kind == Requirements;
}

constexpr bool holdsName(OperandKind kind) {
  using enum OperandKind;
  return kind == Symbol || kind == Member || kind == String || kind == Literal;
}

/// The text of a phrase, in which a byte of the operand's kind stands for each
/// operand, and one space for each run of white space.
struct Shape {
  static constexpr bool isOperand(char c) {
    return c >= char(OperandKind::Value) && c <= char(lastOperandKind);
  }

  /// Whether an operand refers to a debug scope, as in `, scope 7`. The number
  /// that a `sil_scope` line starts with defines one instead.
  bool refersToScope(size_t position) const;
  /// The text of an instruction up to its location, its scope or its variable.
  StringRef withoutDebugInformation() const;

  StringRef text;
  ArrayRef<OperandKind> kinds;
  /// The text before each operand, and then the text after the last.
  ArrayRef<StringRef> pieces;
  Flags flags;
};

/// A phrase as it is stored. The default one is empty.
struct Phrase {
  ShapeId shape{0};
  const uint32_t *operands = nullptr;
};

/// Reads the operands of a phrase by their kind. Asking for one that is not
/// there gives an id that names nothing.
class PhraseView {
public:
  PhraseView(Shape shape, const uint32_t *operands)
      : shape(shape), operands(operands, shape.kinds.size()) {}

  ValueId value(unsigned n = 0) const {
    return nth<ValueId>(OperandKind::Value, n);
  }
  BlockId block(unsigned n = 0) const {
    return nth<BlockId>(OperandKind::Block, n);
  }
  NameId symbol(unsigned n = 0) const {
    return nth<NameId>(OperandKind::Symbol, n);
  }
  NameId member(unsigned n = 0) const {
    return nth<NameId>(OperandKind::Member, n);
  }
  NameId string(unsigned n = 0) const {
    return nth<NameId>(OperandKind::String, n);
  }
  TypeId type(unsigned n = 0) const {
    return nth<TypeId>(OperandKind::Type, n);
  }
  TypeId formalType(unsigned n = 0) const {
    return nth<TypeId>(OperandKind::FormalType, n);
  }
  TypeId substitutions() const {
    return nth<TypeId>(OperandKind::Substitutions, 0);
  }
  TypeId signature() const { return nth<TypeId>(OperandKind::Signature, 0); }
  std::optional<uint32_t> number(unsigned n = 0) const;

  /// The position of the `n`th operand of a kind, or the number of operands.
  size_t find(OperandKind kind, unsigned n = 0) const {
    size_t position = 0;
    while (position < operands.size() && (shape.kinds[position] != kind || n--))
      ++position;
    return position;
  }

  /// The type that is written after the operand at `position`, if any.
  TypeId annotationOf(size_t position) const {
    return isKind(position + 1, OperandKind::Annotation)
               ? TypeId(operands[position + 1])
               : TypeId();
  }

  bool isKind(size_t position, OperandKind kind) const {
    return position < operands.size() && shape.kinds[position] == kind;
  }

  /// Whether the flag is written, with or without arguments.
  bool has(Flag flag) const { return shape.flags.has(flag); }

  /// The word that it starts with, such as `associated_type` in a table.
  StringRef keyword() const {
    return shape.pieces.front().take_until(
        [](char c) { return c == ' ' || c == '('; });
  }

  /// The string in `, name "x"`.
  NameId variableName() const;
  /// The string in `[flag "text"]`.
  NameId stringOf(Flag flag) const;
  /// The numbers in `[flag 0 1 2]`.
  ArrayRef<uint32_t> numbersOf(Flag flag) const;

  Shape shape;
  ArrayRef<uint32_t> operands;

private:
  template <typename IdT>
  IdT nth(OperandKind kind, unsigned n) const {
    size_t position = find(kind, n);
    return position < operands.size() ? IdT(operands[position]) : IdT();
  }
};

/// The text that a String operand stands for.
std::string unescapeString(StringRef escaped);

/// Collects the shape and the operands of one phrase after another.
class PhraseBuilder {
public:
  PhraseBuilder &add(char punctuation) {
    text.push_back(punctuation);
    return *this;
  }
  PhraseBuilder &add(StringRef keywords) {
    text.append(keywords.begin(), keywords.end());
    return *this;
  }
  PhraseBuilder &add(OperandKind kind, uint32_t operand) {
    operands.push_back(operand);
    return add(char(kind));
  }
  template <typename Tag>
  PhraseBuilder &add(OperandKind kind, Id<Tag> operand) {
    return add(kind, operand.index);
  }

  void clear() {
    text.clear();
    operands.clear();
  }
  StringRef shapeText() const { return {text.data(), text.size()}; }

  SmallVector<char, 64> text;
  SmallVector<uint32_t, 16> operands;
};

} // namespace witness

#endif // WITNESS_IR_PHRASE_H
