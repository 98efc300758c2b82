// A search path that owns its modules, and answers with statuses.

#ifndef WITNESS_FRONTEND_MODULESET_H
#define WITNESS_FRONTEND_MODULESET_H

#include "witness/Link/SearchPath.h"

namespace witness {

/// None if no module has it.
template <typename T>
using Lookup = absl::StatusOr<std::optional<Found<T>>>;

/// Stored modules are read only as far as each lookup needs. A syntax error or
/// damage gives a DataLoss status, then and on every later call, so that a
/// broken file never passes for one that lacks the answer.
class ModuleSet {
public:
  /// With a `client`, lookups find only what that Swift module may refer to.
  explicit ModuleSet(Context &context, NameId client = {});
  ModuleSet(const ModuleSet &) = delete;
  ModuleSet &operator=(const ModuleSet &) = delete;

  /// Adds a file, or the `.sil` and `.wmod` files in a folder.
  absl::Status addPath(StringRef path);
  /// Adds a module of the same context as it is now. It may change or go later.
  absl::Status add(const Module &module);

  size_t size() { return searchPath.providers().size(); }

  Lookup<Witness> findWitness(const WitnessKey &key);
  /// The witness with the key's parameters, or else with the fewest more. A key
  /// without a signature matches any.
  Lookup<Witness> findCovering(const WitnessKey &key);
  Lookup<Function> findFunction(StringRef name);

  /// Modules with the declarations and tables of all that were added.
  absl::StatusOr<std::vector<const Module *>> typeInformation();
  /// The same modules, read in full.
  absl::StatusOr<std::vector<const Module *>> modules();

  Context &context;

private:
  absl::Status check(const WitnessKey &key);
  /// Gives the result, unless a fault has turned up.
  template <typename T>
  absl::StatusOr<T> unlessFaulty(T result);
  const absl::Status &collectFaults();
  Provider *client() { return clientProvider ? &*clientProvider : nullptr; }

  Diagnostics diagnostics;
  absl::Status fault;
  std::deque<Module> copies;
  std::optional<Provider> clientProvider;
  SearchPath searchPath;
};

} // namespace witness

#endif // WITNESS_FRONTEND_MODULESET_H
