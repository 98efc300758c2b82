// SIL function types, taken apart.

#ifndef WITNESS_IR_FUNCTIONTYPE_H
#define WITNESS_IR_FUNCTIONTYPE_H

#include "witness/IR/Signature.h"

namespace witness {

/// A parameter, result, yield or error of a SIL function type.
struct Slot {
  enum class Role : uint8_t { Value, Yield, Error };

  static Slot decode(const Context &context, TypeId entry) {
    return context[entry].is(Modifier::None) ? Slot{entry}
                                             : decodeModified(context, entry);
  }

  bool isInout() const {
    return convention == Modifier::Inout ||
           convention == Modifier::InoutAliasable;
  }
  /// Whether the value is passed by its address.
  bool isIndirect() const {
    using enum Modifier;
    return convention != None && convention != Owned &&
           convention != Guaranteed && convention != Autoreleased &&
           convention != UnownedInnerPointer;
  }

  /// The type without the modifiers that belong to the slot.
  TypeId type;
  Modifier convention = Modifier::None;
  Role role = Role::Value;
  bool isNoDerivative = false;

private:
  static Slot decodeModified(const Context &context, TypeId entry);
};

/// Gives a slot's entry another type, and keeps its modifiers.
TypeId replaceSlotType(Context &context, TypeId entry, TypeId type);

/// `attributes signature @substituted pattern (parameters) -> (results) for
/// <substitutions>`. Parameters and results keep their modifiers; see Slot.
struct FunctionType {
  /// With `= default`, making one would zero the vectors' storage.
  FunctionType() {} // NOLINT(modernize-use-equals-default)

  /// Fails on anything but a function type.
  static std::optional<FunctionType> decode(const Context &context,
                                            TypeId type);
  TypeId encode(Context &context) const;
  friend bool operator==(const FunctionType &, const FunctionType &) = default;

  /// The spelling of an attribute, with its arguments, if it is present.
  NameId findAttribute(const Context &context, Modifier modifier) const;
  bool hasAnyOf(const Context &context, ArrayRef<Modifier> modifiers) const;
  void removeAttribute(const Context &context, Modifier modifier);

  /// Substitutes into the type of one slot. It gives none if it fails.
  using Substituter =
      function_ref<TypeId(TypeId, const Signature &, ArrayRef<TypeId>)>;

  /// Applies the `for` list to the pattern, and drops both. The type must be
  /// canonical. By default it uses `substitute`, which knows no declarations.
  bool applySubstitutions(Context &context, Substituter substituter = nullptr);
  /// The same for the signature and a List of generic arguments. Any pattern
  /// must have been applied.
  bool applyArguments(Context &context, TypeId arguments,
                      Substituter substituter);

  SmallVector<NameId, 4> attributes;
  TypeId signature;
  TypeId pattern;
  TypeId substitutions;
  SmallVector<TypeId, 8> parameters;
  /// Results, yields and the error, as they are written.
  SmallVector<TypeId, 4> results;
  /// A `@lifetime` that stands before the results as a whole.
  NameId resultLifetime;
};

/// `some` is none: it makes an unknown type of what follows.
inline bool isAttribute(TypeNode node) {
  return node.is(TypeKind::Modified) && !node.is(Modifier::Some);
}

inline bool isFunctionType(const Context &context, TypeId type) {
  TypeNode node = context[type];
  while (isAttribute(node))
    node = context[node[0]];
  return node.is(TypeKind::Function) || node.is(TypeKind::Generic) ||
         node.is(TypeKind::Substituted);
}

/// The canonical type of a symbol that is written with this one. A function
/// that states no convention is thin.
TypeId symbolTypeOf(Context &context, TypeId written);

/// The generic signature of a function type, if it is one and has one.
TypeId signatureOf(const Context &context, TypeId functionType);

} // namespace witness

#endif // WITNESS_IR_FUNCTIONTYPE_H
