// Types, generic signatures and their parts, as trees of one kind of node.
//
// One node kind means one interner, one serializer and one rewriting walk.
// FunctionType.h and Signature.h give names to the children of the larger ones.

#ifndef WITNESS_IR_TYPE_H
#define WITNESS_IR_TYPE_H

#include "witness/IR/Ids.h"
#include "witness/Support/LLVM.h"
#include "witness/Support/Limits.h"

namespace witness {

/// Each kind lists its spelling, with its children in their stored order in
/// capitals. Stored modules hold these numbers: only ever append.
enum class TypeKind : uint8_t {
  Named,       ///< name<ARGUMENTS...>; before canonicalization, also `T`
  Member,      ///< BASE.name<ARGUMENTS...>
  Parameter,   ///< τ_depth_index
  Tuple,       ///< (ELEMENTS...), or parentheses around one type
  Labeled,     ///< name: TYPE
  Function,    ///< RESULT, THROWN or none, PARAMETERS...; has FunctionEffects
  Generic,     ///< SIGNATURE FUNCTION
  Substituted, ///< @substituted SIGNATURE FUNCTION for <LIST>
  Modified,    ///< name TYPE, where the name is an attribute or a keyword
  Address,     ///< *TYPE
  Metatype,    ///< TYPE.name, where the name is `Type` or `Protocol`
  Composition, ///< A & B...
  Inverse,     ///< ~PROTOCOL
  Opened,      ///< @opened("name", EXISTENTIAL or none) TYPE
  Box,         ///< SIGNATURE or none { LIST } <LIST or none>
  Pack,        ///< Pack{ELEMENTS...}
  Integer,     ///< name: the value of an integer generic parameter
  Optional,    ///< TYPE?
  Unwrapped,   ///< TYPE!
  Variadic,    ///< TYPE...
  Array,       ///< [ELEMENT]
  Dictionary,  ///< [KEY : VALUE]
  InlineArray, ///< [COUNT of ELEMENT]
  List,        ///< A, B...: substitutions, fields or requirements
  Signature,   ///< CLAUSES..., one for each depth
  Clause,      ///< <LIST of parameters where LIST of requirements>
  Conformance, ///< SUBJECT : PROTOCOL, superclass or layout
  SameType,    ///< A == B
};
inline constexpr TypeKind lastTypeKind = TypeKind::SameType;

/// Whether such a node is a `Conformance` or a `SameType`.
constexpr bool isRequirement(TypeKind kind) {
  return kind == TypeKind::Conformance || kind == TypeKind::SameType;
}

/// Whether it can be the type of a value, and is not a part of a signature.
constexpr bool isProperType(TypeKind kind) {
  using enum TypeKind;
  return kind != List && kind != Signature && kind != Clause &&
         !isRequirement(kind);
}

/// Whether it stands for a type of the standard library, as `[T]` does.
constexpr bool isSugar(TypeKind kind) {
  using enum TypeKind;
  return kind == Optional || kind == Unwrapped || kind == Variadic ||
         kind == Array || kind == Dictionary || kind == InlineArray;
}

enum class Modifier : uint8_t {
#define MODIFIER(Id, spelling, role) Id,
#include "witness/IR/Modifiers.def"
  Other,
  None,
};

/// What a modifier describes.
enum class ModifierRole : uint8_t {
  Slot,       ///< A parameter or result, apart from how it is passed.
  Convention, ///< How a parameter or result is passed.
  Function,
  Type,
};

/// Classifies a modifier that is spelled with or without its arguments.
Modifier classifyModifier(StringRef spelling);
inline ModifierRole roleOf(Modifier modifier) {
  static constexpr ModifierRole roles[] = {
#define MODIFIER(Id, text, role) ModifierRole::role,
#include "witness/IR/Modifiers.def"
      /*Other=*/ModifierRole::Type, /*None=*/ModifierRole::Type};
  return roles[size_t(modifier)];
}

/// The payload of a Function node. Only formal types have these; SIL types use
/// attributes and an error result.
enum FunctionEffects : uint32_t { IsAsync = 1, Throws = 2, Rethrows = 4 };

/// What occurs anywhere in a type, so that a walk can skip the rest.
enum TypeProperties : uint8_t {
  /// A generic parameter that no signature inside the type declares.
  HasParameter = 1,
  /// An opaque result or `some P`: the text does not say which type it is.
  HasOpaque = 2,
  /// An opened existential or pack element.
  HasLocalArchetype = 4,
  /// A pack or a pack expansion.
  HasPack = 8,
  HasSubstituted = 16,
  /// A function or a metatype, which SIL spells differently from Swift.
  HasLowering = 32,
  /// A bare name, which a signature may declare as a generic parameter.
  HasName = 64,
  /// Sugar, a signature, or modifiers out of order: it may not be canonical.
  NeedsRewriting = 128,
};

struct GenericParameter {
  static constexpr uint32_t indexBits = 22;
  static constexpr uint32_t maxIndex = (1U << indexBits) - 1;
  static constexpr uint32_t maxDepth = UINT32_MAX >> indexBits;

  uint32_t depth;
  uint32_t index;
};

/// A node is passed by value, and stays valid while more types are made.
struct TypeNode {
  ArrayRef<TypeId> children() const { return {firstChild, numChildren}; }
  TypeId operator[](size_t index) const { return children()[index]; }

  NameId name() const { return NameId(payload); }
  GenericParameter parameter() const {
    return {payload >> GenericParameter::indexBits,
            payload & GenericParameter::maxIndex};
  }

  bool is(TypeKind other) const { return kind == other; }
  bool is(Modifier other) const { return modifier == other; }
  bool isNamed(NameId other) const {
    return kind == TypeKind::Named && name() == other;
  }
  /// Whether any of the TypeProperties in `mask` holds.
  bool has(unsigned mask) const { return properties & mask; }
  /// Whether the type is too deep or too large to walk.
  bool exceedsLimits() const {
    return depth > limits::typeDepth || size > limits::typeSize;
  }

  const TypeId *firstChild;
  uint32_t numChildren;
  uint32_t payload;
  /// The nodes when it is written out. This and the depth stop at what fits.
  uint32_t size : 24;
  uint32_t properties : 8;
  uint16_t depth;
  TypeKind kind;
  Modifier modifier;
};
static_assert(sizeof(TypeNode) <= 24);

/// Whether the payload of such a node is a NameId.
constexpr bool hasName(TypeKind kind) {
  using enum TypeKind;
  return kind == Named || kind == Member || kind == Labeled ||
         kind == Modified || kind == Metatype || kind == Opened ||
         kind == Integer;
}

} // namespace witness

#endif // WITNESS_IR_TYPE_H
