// The inputs and the search path of a session, as the interpreter sees them.

#ifndef WITNESS_LIB_DRIVER_LOADEDPROGRAM_H
#define WITNESS_LIB_DRIVER_LOADEDPROGRAM_H

#include "Session.h"
#include "witness/Eval/Interpreter.h"

namespace witness {

class LoadedProgram {
public:
  explicit LoadedProgram(Session &session)
      : context(session.context), session(session) {}

  /// Reads all modules and verifies the inputs. Their faults are in the
  /// diagnostics.
  absl::Status load();

  Program &program() { return *list; }
  Host host() { return {session.toolchain(), session.cFunctions()}; }

  /// The witnesses of an original that have derivatives, in any module.
  std::vector<Provided<Witness>> findDefinitions(NameId original);
  /// A name for each parameter of a function, as `x`, or else as `#0`.
  SmallVector<std::string> nameParameters(const FunctionRef &function,
                                          const Module *client);
  Provider &providerOf(const Module *module) { return *providers[module]; }

  Context &context;
  SmallVector<const Module *> inputs;

private:
  Session &session;
  std::optional<ModuleList> list;
  llvm::DenseMap<const Module *, Provider *> providers;
};

/// A name for each semantic result: `value`, or `value.0` and so on, and then
/// those of the inout parameters.
SmallVector<std::string> nameResults(Context &context, TypeId function,
                                     ArrayRef<std::string> parameterNames);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_LOADEDPROGRAM_H
