// Gives the functions of a program as graphs: specialized, simplified, and with
// their small callees inlined.

#ifndef WITNESS_OPTIMIZE_OPTIMIZER_H
#define WITNESS_OPTIMIZE_OPTIMIZER_H

#include "witness/Optimize/Passes.h"
#include "llvm/ADT/SetVector.h"

namespace witness::opt {

/// One instance of a function.
struct Routine {
  Implementation implementation;
  /// Its entry block has a parameter for each argument.
  const Call *type;
  /// Null if it has no body, or if that cannot be used, as `obstacle` then
  /// says.
  std::unique_ptr<Graph> graph;
  std::string obstacle;
  Origin obstacleOrigin;
  /// The nodes that are not on the way to a trap.
  size_t size = 0;
  bool hasLoop = false, opensExistential = false, isLibrary = false;
  bool isFinished = false, isRecursive = false;
  /// Its callees were too deep to be inlined, so that it only looks small.
  bool isCutShort = false;
};

struct OptimizerOptions {
  /// The generic parameters that types may mention.
  TypeId signature;
  /// The functions whose calls must stay.
  std::function<bool(const Implementation &)> keepsCallsOf;
  /// Whether to mark with Freeze what has no derivative.
  bool freezes = false;
  /// Splits dynamic calls only where there is a budget, once the types that the
  /// callees make are known.
  bool dispatchesLate = false;
  /// Whether swiftc may have replaced the loads of locals by what was stored.
  bool mayHaveForwarded = false;
};

class Optimizer {
public:
  explicit Optimizer(Specializer &specializer, OptimizerOptions options = {})
      : types(specializer, options.signature), options(std::move(options)) {}

  /// Fails unless the call or the closure has a callee that is known by name.
  absl::StatusOr<Implementation> resolve(const Node &call);
  /// It lasts as long as the optimizer. Only one that calls itself is ever seen
  /// unfinished, and then only from within the optimizer.
  const Routine &routineOf(const Implementation &implementation);

  /// Makes a function that is in no module yet known, with the generic
  /// parameters as its arguments if it has any.
  void define(const Function &function, std::unique_ptr<Graph> graph);

  /// Inlines and simplifies a committed graph. With a `budget` of nodes, it
  /// also inlines larger callees that have loops or are called in one.
  void optimize(Graph &graph, size_t budget = 0);
  /// Appends a copy of the routine, and gives what a Call of it would.
  Node *inlineCall(NodeBuilder &builder, const Graph &callee, const Call &type,
                   ArrayRef<Node *> arguments);
  /// Calls a closure's callee with the arguments and the captures.
  Node *callDirectly(NodeBuilder &builder, const Node &closure,
                     ArrayRef<Node *> arguments);

  Types types;
  Specializer &specializer = types.specializer;
  Context &context = types.context;
  const OptimizerOptions options;

private:
  void build(Routine &routine);
  void measure(Routine &routine);
  bool rewriteCalls(Graph &graph, size_t &budget, bool dispatches);
  bool isRunaway(const Routine &routine);
  const Routine *chooseInlined(const Node &call, bool isInLoop, size_t &budget);
  Node *callGeneric(NodeBuilder &builder, const Node &call,
                    const Implementation &generic);
  Node *loadConstant(NodeBuilder &builder, Node *address);
  // Coroutines.cpp
  bool inlineCoroutines(Graph &graph);
  // KeyPaths.cpp
  Node *applyKeyPath(NodeBuilder &builder, const Node &call);
  // Dispatch.cpp
  Node *dispatch(NodeBuilder &builder, Node &call);
  Node *dispatchOpened(NodeBuilder &builder, const Node &call, TypeId opened);
  Node *dispatchMethod(NodeBuilder &builder, const Node &call);
  SmallVector<TypeId> candidatesFor(TypeId type);

  absl::node_hash_map<std::tuple<NameId, const Body *, TypeId>, Routine>
      routines;
  absl::node_hash_map<std::pair<FunctionName, TypeId>,
                      absl::StatusOr<Implementation>>
      implementations;
  /// Those that existentials and objects have been made of.
  llvm::SetVector<TypeId, SmallVector<TypeId>, absl::flat_hash_set<TypeId>>
      madeTypes;
  absl::flat_hash_map<NameId, unsigned> numDeepInstances;
  std::optional<SmallVector<TypeId>> declaredTypes;
  unsigned depth = 0;
};

/// `withoutDerivative(at:)`, and the functions that are marked `@noDerivative`.
bool isNonVarying(const Context &context, const Function &function);

/// The first opened type that a type mentions, if any.
TypeId openedTypeIn(const Context &context, TypeId type);
/// The type with `concrete` in place of `opened`.
TypeId closeOpened(Context &context, TypeId type, TypeId opened,
                   TypeId concrete);

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_OPTIMIZER_H
