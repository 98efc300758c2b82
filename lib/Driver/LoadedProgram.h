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
  Provider &providerOf(const Module *module) { return *providers[module]; }

  Context &context;
  SmallVector<const Module *> inputs;

private:
  Session &session;
  std::optional<ModuleList> list;
  llvm::DenseMap<const Module *, Provider *> providers;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_LOADEDPROGRAM_H
