// The inputs and the search path of a session, as the interpreter sees them.

#ifndef WITNESS_LIB_DRIVER_LOADEDPROGRAM_H
#define WITNESS_LIB_DRIVER_LOADEDPROGRAM_H

#include "Session.h"
#include "witness/Transform/Program.h"

namespace witness {

class LoadedProgram final : public Program {
public:
  explicit LoadedProgram(Session &session)
      : Program(session.context), session(session) {}

  /// Reads and verifies the inputs. Their faults are in the diagnostics.
  absl::Status load();

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *client) override;
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *client) override;
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *client) override;
  ArrayRef<const Module *> modules() override { return all; }
  TypeSystem &types() override { return session.searchPath.typeSystem(); }

  /// The witnesses of an original that have derivatives, in any module.
  std::vector<Provided<Witness>> findDefinitions(NameId original);
  /// A name for each parameter of a function, as `x`, or else as `#0`.
  SmallVector<std::string> nameParameters(const FunctionRef &function,
                                          const Module *client);
  StringRef fileOf(const Module *module) { return providers[module]->file; }

  SmallVector<const Module *> inputs;

private:
  template <typename T>
  std::optional<Provided<T>> provide(const std::optional<Found<T>> &found);

  Session &session;
  /// A stored module stands for itself by its declarations and tables.
  std::vector<const Module *> all;
  llvm::DenseMap<const Module *, Provider *> providers;
  llvm::DenseMap<const Provider *, const Module *> handles;
};

/// A name for each semantic result: `value`, or `value.0` and so on, and then
/// those of the inout parameters.
SmallVector<std::string> nameResults(Context &context, TypeId function,
                                     ArrayRef<std::string> parameterNames);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_LOADEDPROGRAM_H
