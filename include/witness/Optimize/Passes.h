// The passes that work within one graph. Each takes it committed, and leaves it
// so.

#ifndef WITNESS_OPTIMIZE_PASSES_H
#define WITNESS_OPTIMIZE_PASSES_H

#include "witness/Optimize/Flow.h"
#include "witness/Optimize/NodeBuilder.h"

namespace witness::opt {

/// Turns the slots that are only loaded and stored into values.
bool promoteSlots(Types &types, Graph &graph);
/// Makes the uses that `isCut` selects get their value through a slot.
void demoteValues(
    Types &types, Graph &graph,
    function_ref<bool(const Node *value, const Node *user)> isCut);
/// The same for each value that does not dominate its use.
void repairDominance(Types &types, Graph &graph);
/// Folds constants and branches, merges blocks and equal nodes.
bool foldNodes(Types &types, Graph &graph);
/// Lets a branch go straight to where its arguments would lead.
bool threadJumps(Types &types, Graph &graph);
/// Removes pairs of retains and releases, and closures that are only counted.
bool removeCounting(Types &types, Graph &graph);
/// A node that has an owner does nothing but change that.
void removeDeadNodes(Graph &graph,
                     function_ref<Node *(Node *)> ownerOf = nullptr);
/// All those, until little changes.
void simplify(Types &types, Graph &graph);

/// Unrolls the small loops that take a few known turns.
bool unrollLoops(Types &types, Graph &graph, size_t maxSize);
/// Gives each loop one block that enters it and one that goes round again.
void normalizeLoops(Types &types, Graph &graph);
/// Those that only count.
void removeEmptyLoops(Types &types, Graph &graph);
void hoistInvariants(Types &types, Graph &graph);
/// It may leave slots to promote.
bool hoistArrayLoads(Types &types, Graph &graph);
/// A parameter of a loop's header that grows by a constant in each turn.
struct Induction {
  Node *start;
  int64_t step;
};
std::optional<Induction> inductionOf(const Flow &flow, Node *parameter);

/// Keeps the counts of arrays in values.
void forwardCounts(Types &types, Graph &graph);
/// Drops the UniqueArrays that cannot copy, and moves others before their loop.
/// `moved` gets the old node and the new one, which is null if there is none.
void hoistUniqueness(Types &types, Graph &graph,
                     function_ref<void(NodeBuilder &, Node *old, Node *hoisted)>
                         moved = nullptr);
/// Drops the new arrays of numbers that are only written to.
void removeUnreadArrays(Types &types, Graph &graph);
/// Spells out the nodes on arrays in those on objects and memory, and in calls.
void expandArrays(Types &types, Graph &graph);

/// Copies blocks into the builder's graph.
class GraphCloner {
public:
  explicit GraphCloner(NodeBuilder &builder) : builder(builder) {}

  /// The blocks are in reverse postorder. Parameters that are mapped already
  /// are not copied, and what is neither mapped nor copied stays what it is.
  void clone(ArrayRef<BasicBlock *> originals);
  Node *map(Node *node);

  llvm::DenseMap<const Node *, Node *> values;
  llvm::DenseMap<const BasicBlock *, BasicBlock *> blocks;

private:
  NodeBuilder &builder;
};

/// A committed copy.
std::unique_ptr<Graph> copyGraph(Types &types, const Graph &graph);

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_PASSES_H
