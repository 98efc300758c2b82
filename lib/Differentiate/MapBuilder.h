// Builds a differential or a pullback from the linear nodes of a graph.

#ifndef WITNESS_LIB_DIFFERENTIATE_MAPBUILDER_H
#define WITNESS_LIB_DIFFERENTIATE_MAPBUILDER_H

#include "Skeleton.h"
#include "Tape.h"
#include "Variant.h"
#include "llvm/ADT/SetVector.h"

namespace witness::ad {

/// What a map asks of its sweep.
struct Residuals {
  /// What is taped just before each node.
  llvm::DenseMap<const Node *, SmallVector<Node *>> taped;
  /// The same of what the map captures, since it is computed only once.
  llvm::DenseMap<const Node *, SmallVector<Node *>> capturedBefore;
  llvm::MapVector<Node *, Node *> captures;
  /// The arrays that the map reads again, and must be kept before each node.
  llvm::MapVector<const Node *, llvm::SmallSetVector<Node *, 2>> keptArrays;
};

/// While it is built, a tangent is a float, or the address of an opaque one
/// that its receiver must take or destroy.
class MapBuilder : protected NodeBuilder {
public:
  struct Ends {
    /// For a variant: by the position of a leaf, the tangents that come in and
    /// go out.
    llvm::DenseMap<uint32_t, Node *> given, results;
    /// For a derivative's own map: an address for each of its tangents.
    SmallVector<Node *> addresses;
  };

  /// It goes on from the map's `start`, and leaves its end in `block`. Only a
  /// derivative's own map has no state yet, and may capture.
  MapBuilder(Output &output, Graph &source, Graph &map, BasicBlock *start,
             Node *state, Ends &ends);
  virtual ~MapBuilder() = default;

  void run();

  using NodeBuilder::block;
  Tape tape;
  Residuals residuals;

protected:
  /// A cell whose address does not change in a loop.
  struct OpenCell {
    /// The values of the sweep that open it.
    SmallVector<Node *, 2> operands() const {
      return isOp(handle, LinearOp::LocalCell)
                 ? SmallVector<Node *, 2>{count}
                 : SmallVector<Node *, 2>{handle, count};
    }

    Node *handle, *count;
    TypeId element;
    uint32_t leaf;
    Node *slot;
  };
  struct Variable {
    Node *slot = nullptr;
    /// For an opaque tangent: whether the slot has one. Else it is zero.
    Node *isSet = nullptr;
  };

  virtual void build() = 0;
  /// A value of the sweep.
  virtual Node *primal(Node *value) = 0;

  // MapBuilder.cpp
  SmallVector<Node *, 4> primalOperandsOf(const Node &node);
  Node *recompute(const Node &node);
  /// Notes that the sweep provides these before `point`, and gives them.
  SmallVector<Node *> receive(const Node *point, ArrayRef<Node *> values,
                              bool isBackwards);
  Variable variableOf(const Node *linear);
  bool isLocal(const Node *linear) { return !isShared[linear]; }
  bool isOpaque(TypeId type) const { return !types.isFloat(type); }
  Node *zeroOf(TypeId type);
  Node *combine(StringRef operation, Node *a, Node *b);
  Node *plus(Node *a, Node *b);
  Node *negated(Node *tangent);
  Node *scaled(const Node &node, Node *tangent);
  Node *withoutSignedZero(Node *tangent) {
    return isOpaque(tangent->type) ? tangent
                                   : plus(tangent, real(tangent->type, 0));
  }
  Node *duplicate(Node *tangent);
  void drop(Node *tangent);
  void moveTo(Node *tangent, Node *address);
  Node *takeFrom(Node *address);
  Node *assemble(TypeId type, ArrayRef<Node *> &leaves);
  void disassemble(Node *address, SmallVectorImpl<Node *> &leaves);
  Node *wrapSome(TypeId type, Node *tangent);
  Node *unwrapSome(Node *tangent, TypeId type);
  /// These take tangents in the order of the map's inputs, and give its
  /// results.
  SmallVector<Node *> applyMap(const Node &node, ArrayRef<Node *> tangents);
  SmallVector<Node *> callMap(const Node &node, ArrayRef<Node *> tangents,
                              bool isBackwards);
  /// The type and the Output, if there is one, of each linear result of a node.
  SmallVector<std::pair<TypeId, Node *>> resultsOf(const Node &node);

  // Cells.cpp
  /// The address of the array that is the first cell of a handle of the source.
  Node *entryOf(Node *handle, TypeId stored);
  Node *hasCells(Node *handle);
  /// Makes a cell empty, and leaves its old array to the caller.
  void vacate(Node *entry);
  /// The address of a cell's first element, once it has at least `count`. What
  /// `isOnce` in a run of the map is kept short and not quick.
  Node *open(Node *handle, CellPosition position, Node *count, bool isOnce);
  void findOpenCells();
  void findReloads();
  void openCellsOf(LoopId loop);
  /// Runs `access` on the address of the leaf that a Read or a Write is of,
  /// unless that is opaque and does not vary.
  void accessLeaf(const Node &node, function_ref<void(Node *)> access);
  void addTo(Node *address, Node *tangent);
  void transfer(const Node &node, bool isBackwards);
  Node *copyCell(Node *cell, Node *count);
  Node *packCell(const Node &node, TypeId type, bool takes);
  void addToCell(const Node &node, Node *tangent);
  void freeCells(Node *fresh);

  Output &output;
  Shadows &shadows = output.shadows;
  Graph &source;
  Skeleton skeleton;
  const opt::Flow &flow = skeleton.flow;
  Ends &ends;
  const bool captures;
  opt::NodeMap<SmallVector<Node *, 2>> users;
  std::vector<SmallVector<OpenCell, 2>> openCells;
  llvm::DenseMap<const Node *, Node *> openSlots;
  /// For a load that can be done again: its array, and where that is to be
  /// kept.
  llvm::DenseMap<const Node *, std::pair<Node *, const Node *>> reloads;

private:
  opt::NodeMap<char> isShared;
  opt::NodeMap<Variable> variables;
  SmallVector<Variable> allVariables;
  llvm::MapVector<const Node *, Node *> localCells;
};

std::unique_ptr<MapBuilder> makePullbackBuilder(Output &, Graph &, Graph &,
                                                BasicBlock *, Node *,
                                                MapBuilder::Ends &);
std::unique_ptr<MapBuilder> makeDifferentialBuilder(Output &, Graph &, Graph &,
                                                    BasicBlock *, Node *,
                                                    MapBuilder::Ends &);

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_MAPBUILDER_H
