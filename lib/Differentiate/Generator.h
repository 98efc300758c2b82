// Generates derivatives, and the variants of the functions that they call.

#ifndef WITNESS_LIB_DIFFERENTIATE_GENERATOR_H
#define WITNESS_LIB_DIFFERENTIATE_GENERATOR_H

#include "Sweep.h"

namespace witness::ad {

/// For one generic signature. What it generates for one derivative serves the
/// next.
class Generator {
public:
  Generator(eval::LinkedProgram &program, Specializer &specializer,
            opt::Exporter &exporter, TypeId signature, bool hasSources);

  struct Request {
    /// With its generic arguments, which may be the signature's parameters.
    Implementation original;
    Configuration configuration;
    DerivativeKind kind;
    /// If set, the derivative is the transpose of this rule's other one.
    std::optional<Rule> rule;
    Function derivative;
    /// For the differential or the pullback.
    std::string mapName;
    /// For messages.
    SmallVector<std::string> parameterNames;
  };
  /// Exports the derivative and all that it needs, unless it is refused.
  std::optional<Refusal> generate(const Request &request);

private:
  bool isStandIn(const Implementation &callee) const;

  const eval::LinkedProgram &program;
  /// The one leaves the calls that have registered derivatives, for
  /// linearizing.
  opt::Optimizer careful, plain;

public:
  opt::Types &types = careful.types;
  Rules rules;

private:
  class Pruner;

  // Derivatives.cpp
  bool buildDerivative(const Request &request);
  std::optional<opt::Origin> declarationOf(const opt::Routine &routine,
                                           uint32_t argument);
  std::unique_ptr<Graph> buildMarked(const Request &request,
                                     const opt::Routine &original,
                                     const Derivation &derivation);
  Node *markTransposed(ShadowBuilder &builder, const Request &request,
                       const Derivation &derivation, const Call &type,
                       ArrayRef<Node *> arguments);
  std::pair<Function, Residuals> buildOwnMap(const Request &request,
                                             Graph &graph, const MapType &type,
                                             TypeId mapType, bool &usesState);
  Derivation derivationOf(const Call &type, const Configuration &configuration);
  /// Gives the primal result, and the linear map.
  std::pair<Node *, Node *> callRule(NodeBuilder &builder, const Rule &rule,
                                     DerivativeKind kind, const Call &type,
                                     ArrayRef<Node *> arguments,
                                     const Node *call);
  const Function *transposeOf(const Rule &rule, DerivativeKind kind,
                              const Node &call);

  // Variants.cpp
  const Variant *variantOf(const Linearized &function, const Mask &inputs,
                           const Mask &needed, DerivativeKind kind);
  bool buildVariant(Variant &variant, const Linearized &function,
                    const Mask &inputs, DerivativeKind kind);

  // Prune.cpp
  /// Leaves of the linear nodes only those that vary and are needed, and
  /// decides each call. After that, handles are plain integers.
  bool prune(Graph &graph, const Mask &inputs, const Mask &needed,
             DerivativeKind kind);
  // Finish.cpp
  /// Optimizes what is left, and makes it ready for a map to be built from it.
  bool finish(Graph &graph);

  Context &context = types.context;
  Shadows shadows{types};
  Activity activity{careful, shadows, rules};
  Output output;
  std::optional<Refusal> refusal;
  /// Whether variants may be in progress, as when a rule is transposed for one.
  bool hasStarted = false;
  absl::node_hash_map<
      std::tuple<const Linearized *, Mask, Mask, DerivativeKind>, Variant>
      variants;
  absl::node_hash_map<std::tuple<FunctionName, TypeId, DerivativeKind>,
                      Function>
      transposes;
  std::deque<MapType> mapTypes;
  /// Sites refer to their nodes.
  std::vector<std::unique_ptr<Graph>> roots;
};

/// Where a call has a parameter or a result that is differentiated.
struct Position {
  /// Else it is one of the direct results.
  bool isArgument;
  uint32_t index;
};
SmallVector<Position> positionsOf(const Derivation &derivation,
                                  const Call &type);
/// That of the value there. `result` is the call's, if that has returned.
Node *addressAt(NodeBuilder &builder, Position position, const Call &type,
                ArrayRef<Node *> arguments, Node *result);

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_GENERATOR_H
