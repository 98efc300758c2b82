// Which shadows vary, within a function and across its calls.

#ifndef WITNESS_LIB_DIFFERENTIATE_ACTIVITY_H
#define WITNESS_LIB_DIFFERENTIATE_ACTIVITY_H

#include "Linearizer.h"
#include "llvm/ADT/SetVector.h"

#include <map>
#include <set>

namespace witness::ad {

/// A flag for each leaf of a call's inputs or outputs.
using Mask = std::vector<bool>;

struct Linearized {
  NameId name;
  const Call *type;
  std::unique_ptr<Graph> graph;
};

/// What cannot be differentiated.
struct Refusal {
  std::string what;
  opt::Origin origin;
  /// From there back to the parameter.
  SmallVector<std::pair<opt::Origin, std::string>> path;
  std::string remedy = "register a derivative with '@derivative(of:)', or use "
                       "'withoutDerivative(at:)'";
};

/// What a call does to shadows.
struct CallPlan {
  enum class Kind : uint8_t {
    Nothing,
    /// It runs the only callee's sweep.
    Body,
    Rule,
    /// It runs the sweep of the site that its Code names. If that is 0, the
    /// rule does if there is one, and else it traps.
    Dispatch,
    Unsupported,
  };

  Kind kind = Kind::Nothing;
  Mask inputs, outputs;
  /// Whether it writes what varies to memory that is none of its outputs.
  bool hasEffects = false;
  SmallVector<const Linearized *, 1> callees;
  SmallVector<uint32_t, 1> sites;
  std::optional<Rule> rule;
  /// If it is unsupported.
  Refusal refusal;
};

struct Variation {
  bool varies(const Node *node) { return isVaried[node]; }

  opt::NodeMap<char> isVaried;
  std::map<uint32_t, CallPlan> plansByNode;
  Mask outputs;
  bool hasEffects = false;
};

/// Floats in objects, boxes and globals are not told apart by their owner: if
/// one object's property varies, that of every object of its class may.
class Activity {
public:
  Activity(opt::Optimizer &optimizer, Shadows &shadows, Rules &rules)
      : optimizer(optimizer), shadows(shadows), rules(rules) {}

  /// Analyzes a derivative's own graph and all that it calls, until nothing
  /// changes.
  void settle(const Graph &root);
  /// These are right once that is done.
  Variation analyze(const Graph &graph, const Mask &inputs);
  const Mask &outputsOf(const Linearized &function, const Mask &inputs) {
    return summarize(function, inputs).outputs;
  }

  void linearize(Graph &graph, const Call *type) {
    Linearizer(optimizer, shadows, rules, sites, graph).run(type);
  }
  /// The operands of a Capture in the sweep: the tuple that its site holds, if
  /// any.
  SmallVector<Node *, 2> capturesOf(NodeBuilder &builder, const Node &function,
                                    uint32_t site);
  /// Whether what it has found may not hold for another derivative.
  bool isParticular() const {
    return !variedLocations.empty() || hasDispatched;
  }
  void forget();
  void startDerivative() {
    foreignFunctions.clear();
    usesGlobalObjects = false;
  }
  /// No linear node stands for a release.
  std::optional<Refusal> findComputingDeinitializer();

  std::deque<Site> sites;

private:
  struct Summary {
    Mask outputs;
    bool hasEffects = false, isInProgress = false, wasUsedEarly = false;
    unsigned round = 0;
  };
  class Propagator;

  const Summary &summarize(const Linearized &function, const Mask &inputs);
  CallPlan plan(const Node &call, const Mask &inputs);
  void addCallee(CallPlan &plan, const Linearized &callee);
  bool variesInMemory(TypeId type);
  bool passesLocations(const Node &call);
  bool sharesLocations() const;
  Refusal explain(const Node &call, const opt::Routine *routine);
  bool mayTouchLocations(const Node &call, const Implementation &callee);
  void noteForeignFunctions(TypeId type);
  void planDispatch(const Node &call, CallPlan &plan);
  const Linearized &linearizedOf(const opt::Routine &routine);
  const Linearized &adapterOf(uint32_t site, const Node &call);

  opt::Optimizer &optimizer;
  opt::Types &types = optimizer.types;
  Context &context = types.context;
  Shadows &shadows;
  Rules &rules;

  absl::node_hash_map<const opt::Routine *, Linearized> routines;
  absl::node_hash_map<std::pair<uint32_t, const Call *>, Linearized> adapters;
  absl::node_hash_map<std::pair<const Linearized *, Mask>, Summary> summaries;
  /// A property is a Member, a global is Named, and a box is an Address.
  llvm::SetVector<TypeId, SmallVector<TypeId>, absl::flat_hash_set<TypeId>>
      variedLocations;
  std::set<uint32_t> reachedSites;
  /// The types of the function values that no site has made.
  llvm::SetVector<const Call *> foreignFunctions;
  unsigned round = 1, depth = 0;
  bool hasChanged = false, hasDispatched = false, usesGlobalObjects = false;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_ACTIVITY_H
