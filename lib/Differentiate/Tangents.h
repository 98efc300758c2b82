// Converts between shadows and the tangent types of Swift, which are what
// derivatives take and give.

#ifndef WITNESS_LIB_DIFFERENTIATE_TANGENTS_H
#define WITNESS_LIB_DIFFERENTIATE_TANGENTS_H

#include "Linear.h"

namespace witness::ad {

/// The requirement of a protocol of the library, for a conforming type.
Node *requirementOf(NodeBuilder &builder, StringRef member, TypeId self);

/// How a differential or a pullback takes and gives tangents. They are numbered
/// as in Derivation::selected.
struct MapType {
  MapType(Shadows &shadows, const Derivation &derivation, DerivativeKind kind);

  /// For each argument of the map that is no indirect result, and for each
  /// result.
  SmallVector<uint32_t, 4> parameters, results;
  /// For each of those arguments, the tangent that it holds afterwards if it is
  /// inout.
  SmallVector<std::optional<uint32_t>, 4> updated;
  SmallVector<TypeId, 4> tangents;
  /// The first so many are of the original's parameters.
  size_t numParameters = 0;
  DerivativeKind kind;

  bool isInput(size_t tangent) const {
    return (tangent < numParameters) == (kind == DerivativeKind::JVP);
  }
  /// `addresses` has one for each tangent. This takes the inputs, and
  /// initializes the others.
  void call(NodeBuilder &builder, Node *map, ArrayRef<Node *> addresses) const;
};

/// Both directions read the value at `address`, for its shape.
class TangentConverter {
public:
  TangentConverter(ShadowBuilder &builder, opt::Optimizer &optimizer)
      : builder(builder), optimizer(optimizer) {}

  /// Gives the leaves of the tangent. An array that `isLent` has no cell until
  /// `toShadow` gets its handle.
  Shadow toTangent(Node *address, ArrayRef<Node *> shadow, bool isLent = false);
  Shadow toShadow(Node *address, ArrayRef<Node *> tangent,
                  Node *handle = nullptr);
  /// Initializes a tangent that has the value's shape, and ones where it can.
  void makeDense(Node *address, Node *tangent);

  /// Whether the tangent of such an array is its cell.
  bool isFlatArray(TypeId type);

private:
  /// For each leaf of a value, its slope by each leaf of its tangent, or null.
  using Jacobian = SmallVector<SmallVector<Node *, 2>, 2>;
  /// A stored property, and the member of the tangent that has its name.
  struct Member {
    Node *address;
    uint32_t index, tangentIndex, tangentOffset;
    TypeId owner, tangent;
  };

  bool isOwnTangent(TypeId type);
  Node *arrayIn(Node *address);
  std::optional<Jacobian> findJacobian(Node *address);
  std::optional<SmallVector<Member>> matchMembers(Node *address);
  Node *payloadOf(Node *address);
  Node *isSome(Node *address) {
    return builder.add(NodeKind::IsCase, types.flag, address,
                       *types.enumOf(address->type)->find("some"));
  }
  Node *assemble(TypeId tangent, ArrayRef<Node *> leaves);
  Shadow disassemble(TypeId tangent, Node *whole);
  std::string mismatchOf(TypeId type);

  ShadowBuilder &builder;
  opt::Optimizer &optimizer;
  opt::Types &types = builder.types;
  Shadows &shadows = builder.shadows;
  unsigned depth = 0;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_TANGENTS_H
