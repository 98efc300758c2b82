// What accompanies a value of each type while it is differentiated.

#ifndef WITNESS_LIB_DIFFERENTIATE_SHADOWS_H
#define WITNESS_LIB_DIFFERENTIATE_SHADOWS_H

#include "witness/Optimize/Types.h"

namespace witness::ad {

/// A value's shadow is a flat list of these.
struct Leaf {
  enum class Kind : uint8_t {
    /// The tangent of a builtin float, or of a vector of them.
    Real,
    /// A tangent that only its AdditiveArithmetic can handle.
    Opaque,
    /// The number of the cells that hold the shadows of an array's elements, or
    /// of other memory. Where nothing varies it is 0. That of a pointer has an
    /// element's position too.
    Handle,
    /// Which closure a function value is, or 0 if that is not known.
    Code,
  };

  /// The others are integers of the forward sweep.
  bool isLinear() const { return kind == Kind::Real || kind == Kind::Opaque; }

  Kind kind;
  TypeId type;
  /// Whether it stands for memory that others may write to.
  bool isAliased = false;
};

/// Where a leaf of an element is. Each type of leaf has a cell of its own,
/// which is an array.
struct CellPosition {
  /// Is added to the handle.
  uint32_t cell;
  uint32_t stride, offset;
  /// The type of the cell's elements.
  TypeId stored;
};

class Shadows {
public:
  /// The most cells that one handle stands for.
  static constexpr uint32_t maxCells = 4;

  explicit Shadows(opt::Types &types) : types(types) {}

  ArrayRef<Leaf> leavesOf(TypeId type);
  bool carries(TypeId type) { return !leavesOf(type).empty(); }
  /// Whether it may refer to shadows that are found by address, as an object,
  /// a box or a dictionary does.
  bool hides(TypeId type);
  /// The first leaf of a part, or of a case's payload.
  uint32_t offsetOf(TypeId whole, uint32_t index);
  CellPosition positionOf(TypeId element, uint32_t leaf);
  uint32_t countCells(TypeId element);

  /// None unless the type is known to be differentiable.
  TypeId tangentOf(TypeId type);
  /// A tangent is taken apart as far as it is plain structs.
  ArrayRef<Leaf> leavesOfTangent(TypeId tangent);
  bool isOpaqueTangent(TypeId tangent) {
    ArrayRef<Leaf> leaves = leavesOfTangent(tangent);
    return leaves.size() == 1 && leaves[0].kind == Leaf::Kind::Opaque &&
           leaves[0].type == tangent;
  }
  /// `Double` for its builtin type, and any other type as it is.
  TypeId storedTypeOf(TypeId leaf);

  // The nodes of shadows have types that no others have.
  TypeId typeOf(const Leaf &leaf) {
    return leaf.isLinear() ? linear(leaf.type) : handle;
  }
  TypeId linear(TypeId type) {
    return context.getType(TypeKind::Modified, linearMark, type);
  }
  bool isLinear(TypeId type) const {
    return type && context[type].is(TypeKind::Modified) &&
           context[type].name() == linearMark;
  }
  bool isShadow(TypeId type) const { return type == handle || isLinear(type); }
  TypeId plain(TypeId linearType) const { return context[linearType][0]; }

  opt::Types &types;
  Context &context = types.context;
  const NameId linearMark = context.getName("@linear");
  const TypeId handle = context.getType(
      TypeKind::Modified, context.getName("@handle"), types.int64);

private:
  using Leaves = SmallVector<Leaf, 2>;

  Leaves computeLeaves(TypeId type);
  bool holdsFunction(TypeId type, unsigned depth = 0);
  bool mayCarry(TypeId type, SmallVectorImpl<TypeId> &seen);
  SmallVector<TypeId, 4> membersOf(TypeId type);

  absl::node_hash_map<TypeId, Leaves> leaves, tangentLeaves;
  absl::flat_hash_map<TypeId, bool> hiders;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_SHADOWS_H
