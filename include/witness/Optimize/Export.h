// Turns graphs into the functions of a module.

#ifndef WITNESS_OPTIMIZE_EXPORT_H
#define WITNESS_OPTIMIZE_EXPORT_H

#include "witness/Optimize/Optimizer.h"

namespace witness::opt {

/// Collects new functions for a module, with the declarations and the copies of
/// other modules' private functions that they need. The module does not change.
class Exporter {
public:
  Exporter(Specializer &specializer, const Module &module)
      : specializer(specializer), module(module) {}

  /// Gives the function the graph as its body, without ownership. That uses the
  /// graph up, which may have no Custom node.
  void add(Optimizer &optimizer, Function function, Graph &graph);
  /// A symbol that starts with `stem`, and that nothing else has.
  NameId freshName(const llvm::Twine &stem);
  /// A type of the specializer's, as the module writes it.
  TypeId writtenTypeOf(TypeId type, bool isLowered = true);

  std::vector<Function> functions;
  std::vector<Global> globals;
  std::vector<Witness> witnesses;

private:
  class BodyWriter;

  void declare(NameId symbol, TypeId type, const Module *client);
  Node *localize(Optimizer &optimizer, NodeBuilder &builder,
                 const Node &application);

  Specializer &specializer;
  Context &context = specializer.context;
  const Module &module;
  absl::flat_hash_set<NameId> taken;
  absl::flat_hash_map<const Routine *, Function> copies;
  absl::flat_hash_map<std::pair<TypeId, bool>, TypeId> writtenTypes;
};

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_EXPORT_H
