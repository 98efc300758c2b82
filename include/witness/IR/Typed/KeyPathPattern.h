// The pattern of a `keypath` instruction.

#ifndef WITNESS_IR_TYPED_KEYPATHPATTERN_H
#define WITNESS_IR_TYPED_KEYPATHPATTERN_H

#include "witness/IR/Context.h"
#include "witness/IR/Witness.h"

namespace witness {

/// Its types are as they are written, under its own signature.
struct KeyPathPattern {
  struct Component {
    enum class Kind : uint8_t {
      StoredProperty,
      TupleElement,
      Computed,
      OptionalChain,
      OptionalForce,
      OptionalWrap,
    };

    Kind kind;
    /// That of the value to which it leads.
    TypeId type;
    /// A property's path, or the number of a tuple's element.
    NameId member;
    FunctionRef getter, setter;
    /// The operands of the instruction that are a subscript's indices.
    SmallVector<uint32_t, 1> indices;
  };

  /// Fails if it has a component of another kind.
  static std::optional<KeyPathPattern> decode(const PhraseView &phrase);

  TypeId signature, substitutions, root;
  SmallVector<Component, 2> components;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_KEYPATHPATTERN_H
