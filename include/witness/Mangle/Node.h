// The tree that a Swift symbol is read into.

#ifndef WITNESS_MANGLE_NODE_H
#define WITNESS_MANGLE_NODE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace witness::mangle {

/// Only what is queried, or printed in a way of its own, has its own kind. The
/// comments list the children; one marked `?` may be null.
enum class NodeKind : uint8_t {
  // Parts of other nodes.
  List,
  Number,
  Mask,
  Phrase,
  Layout,
  EmptyListMark,
  SeparatorMark,
  VariadicMark,
  FileDiscriminator,
  Annotation,
  TupleElement, // type, label?
  MemberName,   // identifier, protocol?
  Signature,    // requirements, parameter counts
  ConformanceRef,
  Conformance,
  RetroactiveConformance,

  // Requirements.
  ConformanceRequirement, // protocol, subject
  SuperclassRequirement,  // class, subject
  SameTypeRequirement,    // type, subject
  SameShapeRequirement,   // type, subject
  LayoutRequirement,      // subject, layout
  InverseRequirement,     // subject and protocol's bit, in either order
  PackMarker,             // parameter
  ValueMarker,            // type, parameter

  // Names.
  Identifier,
  OperatorName, // fixity
  LocalName,    // name, index
  PrivateName,  // name, file
  RelatedName,  // name, letter

  // Types.
  OtherType,
  GenericParameter,
  MemberType,        // base, member name
  BoundGeneric,      // declaration, arguments, retroactive conformances?
  Tuple,             // elements...
  FunctionType,      // result, parameters, annotations?, C type?
  GenericType,       // type, signature
  InOutType,         // type
  Metatype,          // instance, representation?
  Existential,       // protocols
  ObjectExistential, // protocols

  // Nominal types, which are entities too: context, name.
  Class,
  Enum,
  Struct,
  Protocol,
  TypeAlias,

  // Other entities. The first child of each is its context.
  Function,    // context, name, labels?, type, signature?
  Variable,    // context, name, labels?, type, accessor?
  Subscript,   // context, null, labels?, type, accessor?
  Initializer, // context, null, labels?, type, is allocating
  Deinitializer,
  Anonymous, // A closure, default argument, initial value or macro expansion.
  Static,    // entity

  // Contexts that are not entities.
  Module,
  Extension, // extended type, module, signature?

  // Whole symbols.
  Global,
  ForeignName,     // The name of a C function.
  SubsetThunk,     // original?, type, kind, masks
  ReorderingThunk, // type, type, signature?, kind
  Thunk,           // symbol, ...
  Specialization,  // symbol, ...
  // These three: original, signature?, kind, parameter mask, result mask.
  Derivative,
  DerivativeVTableThunk,
  Witness,
};

/// A node is immutable and may have several parents, since a symbol can refer
/// back to its own parts. Walking a tree naively can take exponential time.
struct Node {
  NodeKind kind = NodeKind::List;
  /// Details of printing, which are private to the library.
  uint8_t traits = 0;
  /// The longest path to a leaf, which bounds any recursion over the tree.
  uint16_t height = 0;
  /// The value of a number or the position of a generic parameter. For an
  /// entity or a whole symbol, the offset of its end after the prefix.
  uint32_t number = 0;
  /// The spelling of a leaf, or the template of the words for an inner node.
  llvm::StringRef text;
  llvm::ArrayRef<const Node *> children;

  const Node *child(size_t index) const {
    return index < children.size() ? children[index] : nullptr;
  }

  bool isRequirement() const {
    return isIn(NodeKind::ConformanceRequirement, NodeKind::ValueMarker);
  }
  bool isName() const {
    return isIn(NodeKind::Identifier, NodeKind::RelatedName);
  }
  bool isType() const { return isIn(NodeKind::OtherType, NodeKind::TypeAlias); }
  bool isNominal() const { return isIn(NodeKind::Class, NodeKind::TypeAlias); }
  bool isEntity() const { return isIn(NodeKind::Class, NodeKind::Static); }
  bool isGlobal() const { return kind >= NodeKind::Global; }
  /// Whether this wraps the symbol of a function that it is a variant of.
  bool isVariant() const {
    return isIn(NodeKind::Thunk, NodeKind::Specialization);
  }
  bool isAutoDiff() const { return kind >= NodeKind::Derivative; }

  /// The position of a generic parameter.
  unsigned getDepth() const { return number >> 16; }
  unsigned getIndex() const { return number & 0xFFFF; }

private:
  bool isIn(NodeKind first, NodeKind last) const {
    return kind >= first && kind <= last;
  }
};

} // namespace witness::mangle

#endif // WITNESS_MANGLE_NODE_H
