// The nodes that compute shadows.
//
// A function is linearized once. Its linear nodes are then either run in order,
// which is its differential, or transposed and run backwards, which is its
// pullback. So the two always agree.

#ifndef WITNESS_LIB_DIFFERENTIATE_LINEAR_H
#define WITNESS_LIB_DIFFERENTIATE_LINEAR_H

#include "Shadows.h"
#include "witness/Optimize/Optimizer.h"

namespace witness::ad {

using opt::BasicBlock;
using opt::Graph;
using opt::Node;
using opt::NodeBuilder;
using opt::NodeKind;

/// The `index` of a Custom node. An undefined shadow is zero. Where a node has
/// several results, Outputs follow it.
enum class LinearOp : uint8_t {
  /// (a, b) and (a)
  Sum,
  Negate,
  /// (a, factor). With `ZeroWins`, a zero `a` gives zero whatever the factor.
  Scale,
  /// (a, Snapshot): the same for an opaque tangent, which may also `Divide`.
  ScaleOpaque,
  /// (a): a float of another width.
  Resize,
  /// (vector, position) and (vector, lane, position)
  Lane,
  WithLane,
  /// (condition, a, b)
  Choose,

  /// A handle that nothing has had, for `bits` cells.
  Fresh,
  /// The same for one cell that only this function's accesses name. Its map
  /// keeps that in a variable, so that the handle has no number.
  LocalCell,
  /// (handle, UniqueArray): that of the unique array. (handle): the same unless
  /// that is 0.
  Own,
  /// (handle, position): that of a pointer.
  Advance,
  /// (that of a pointer): its handle, and its position as an integer.
  HandleOf,
  PositionOf,
  /// (raw pointer): the handle of a class's property, a box or a global, as
  /// `substitutions` names it.
  Locate,
  /// (handle, position, count) and (handle, position, count, value): leaf
  /// `bits`
  /// of an element of the type `substitutions`. There are at least `count`.
  Read,
  Write,
  /// (to, position, from, position, count): copies elements of that type.
  Transfer,
  /// (handle, count): the tangent of an array. It may have `Takes`.
  PackCell,
  /// (handle, count, tangent): its reverse, into cells that are empty.
  UnpackCell,
  /// (leaves...) and (tangent): between a tangent and its leaves.
  Assemble,
  Disassemble,
  /// (tangent) and its reverse: that of an Optional which has a value.
  WrapSome,
  UnwrapSome,

  /// (function value): its Code, as site `bits`.
  Capture,
  /// (function value): what a closure of site `bits` has captured. It is
  /// primal.
  Captured,
  /// (raw pointer): the address that it has captured. `bits` is the site and
  /// then
  /// the position, of 32 bits each. It is primal.
  CapturedAddress,
  /// (address): a raw pointer to a lasting copy. It is primal.
  Snapshot,

  /// Leaf `bits` of the function's inputs, and (its outputs...).
  Input,
  Result,
  /// (address), before linearizing: where the tangent of a derivative's
  /// selected
  /// parameter or result `bits` comes in, or goes out.
  MarkSource,
  MarkSink,
  /// () and (leaves...): those tangents.
  Source,
  Sink,
  /// (Call, inputs...): what the call does to shadows.
  Invoke,
  /// (arguments..., inputs...): a call of the Variant `data`.
  CallVariant,
  /// (linear map, leaves...): applies the MapType `data`.
  Apply,
  /// (inputs...): `name` says what cannot be differentiated.
  Unsupported,
  /// (node): its result `bits`.
  Output,
};

enum LinearFlags : uint16_t {
  ZeroWins = opt::FirstClientFlag,
  Divides = ZeroWins << 1,
  /// A Call that gets a value from `withoutDerivative` whose shadows are found
  /// by address.
  TakesFrozen = Divides,
  /// A Write, a Transfer or an Unsupported that matters whoever reads it.
  IsAlwaysNeeded = Divides << 1,
  /// A handle, or an Unsupported's results, that count as varied from the
  /// start.
  IsAlwaysVaried = IsAlwaysNeeded << 1,
  /// An Own for a registered derivative. Also the PackCell that lends its cell
  /// to the linear map, and the UnpackCell that takes it back.
  IsLent = IsAlwaysVaried << 1,
};

inline bool isOp(const Node *node, LinearOp op) {
  return node->is(NodeKind::Custom) && node->index == uint32_t(op);
}
inline LinearOp opOf(const Node &node) { return LinearOp(node.index); }

/// A node for each leaf.
using Shadow = SmallVector<Node *, 2>;

/// Where the shadow of what an address points to is kept.
struct Place {
  enum class Kind : uint8_t {
    /// It reads as zero, and what is written is dropped.
    None,
    /// The same, but to write what varies is an error.
    ReadOnly,
    Variables,
    Cells,
    /// To read it is an error too.
    Unknown,
  };

  Kind kind = Kind::None;
  /// The slots, for Variables.
  ArrayRef<Node *> variables;
  /// For Cells, as in a Read. Without a count, the position tells it.
  Node *handle = nullptr, *position = nullptr, *count = nullptr;
  TypeId element;
  /// Among the leaves of the variables or of the element.
  uint32_t offset = 0;
  bool isAliased = false;
  /// It reads as zero, and zero is written.
  bool isFrozen = false;
};

class ShadowBuilder : public NodeBuilder {
public:
  ShadowBuilder(Shadows &shadows, Graph &graph)
      : NodeBuilder(shadows.types, graph), shadows(shadows) {}

  Node *op(LinearOp which, TypeId type, ArrayRef<Node *> operands,
           uint64_t bits = 0, uint16_t flags = 0, TypeId about = {});
  Node *zero(const Leaf &leaf) { return graph.undefined(shadows.typeOf(leaf)); }
  Shadow zeros(ArrayRef<Leaf> leaves);
  Shadow outputs(Node *producer, ArrayRef<Leaf> leaves, size_t first = 0);
  Node *sum(Node *a, Node *b);
  Node *fresh(TypeId element, uint16_t flags = 0);
  Shadow unsupported(const llvm::Twine &what, ArrayRef<Node *> inputs,
                     ArrayRef<Leaf> leaves, uint16_t flags = 0);

  Place variables(ArrayRef<Leaf> leaves);
  Place cells(Node *handle, TypeId element, Node *position = nullptr,
              Node *count = nullptr) {
    return {Place::Kind::Cells,
            {},
            handle,
            position ? position : integer(0),
            count,
            element};
  }
  /// Of a stored property of an object.
  Place propertyOf(Node *address, TypeId owner, uint32_t index);
  Place locate(Node *address, TypeId key);
  Place partOf(Place whole, TypeId type, uint32_t index);
  Shadow partOf(ArrayRef<Node *> whole, TypeId type, uint32_t index,
                TypeId part);
  Shadow read(const Place &place, ArrayRef<Leaf> leaves);
  void write(const Place &place, ArrayRef<Node *> shadow, uint16_t flags = 0);

  /// The shadow of a Builtin or a Math node on floats, or null if that has no
  /// rule.
  Node *differentiate(Node *node, function_ref<Node *(Node *)> shadowOf);

  Shadows &shadows;
};

inline bool isZero(const Node *shadow) {
  return shadow->is(NodeKind::Undefined);
}

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_LINEAR_H
