// Generic signatures, and substitution of the parameters that they declare.

#ifndef WITNESS_IR_SIGNATURE_H
#define WITNESS_IR_SIGNATURE_H

#include "witness/IR/Context.h"

namespace witness {

/// A Signature node, taken apart.
struct Signature {
  /// The signature may be missing, and is then empty.
  static Signature decode(const Context &context, TypeId signature);

  /// Puts all requirements in the last clause, as the compiler does.
  TypeId encode(Context &context) const;

  /// The position of `parameter` in a substitution list.
  std::optional<size_t> positionOf(GenericParameter parameter) const;
  size_t numParameters() const;
  /// Of the parameters that have names, outermost first.
  SmallVector<NameId> parameterNames(const Context &context) const;

  /// For each depth, a List of parameters.
  SmallVector<TypeId, 2> parameterLists;
  SmallVector<uint32_t, 2> parameterCounts;
  /// Conformance and SameType nodes.
  SmallVector<TypeId, 4> requirements;
};

/// Strips `each`, `let` and a bound from an entry of a parameter list.
TypeId declaredParameter(const Context &context, TypeId entry);

/// Whether a node's child is in the scope of a signature that the node holds.
/// Such scopes are closed: they never refer to the parameters of an outer one.
inline bool isUnderOwnSignature(TypeKind kind, ArrayRef<TypeId> children,
                                size_t position) {
  bool declares = kind == TypeKind::Generic || kind == TypeKind::Substituted ||
                  (kind == TypeKind::Box && children[0]);
  return declares && position < 2;
}

/// Whether the type is a generic parameter or a member of one.
bool isTypeParameter(const Context &context, TypeId type);

/// A total order on canonical types that does not depend on ids. Generic
/// parameters come first, then their members by length, then all other types.
std::strong_ordering compareTypes(const Context &context, TypeId a, TypeId b);

/// Sorts canonical requirements by their subject, and drops repeated ones.
void sortRequirements(const Context &context,
                      SmallVectorImpl<TypeId> &requirements);

/// Rebuilds a node with `rewrite` applied to each child that is in the node's
/// own scope. Fails, giving none, if `rewrite` does or a limit is passed.
TypeId rewriteChildren(Context &context, TypeId type,
                       function_ref<TypeId(TypeId)> rewrite);

/// The reverse of Context::canonical for generic parameters: calls them what
/// the signature, as it is written, does.
TypeId nameParameters(Context &context, TypeId type, TypeId signature);

/// Replaces the parameters of `signature` in a canonical type by `arguments`.
/// Gives none if an argument is missing or the result passes a limit.
TypeId substitute(Context &context, TypeId type, const Signature &signature,
                  ArrayRef<TypeId> arguments);

} // namespace witness

#endif // WITNESS_IR_SIGNATURE_H
