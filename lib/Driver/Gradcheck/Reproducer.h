// The `witness-opt run` command that shows a failure.

#ifndef WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H
#define WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H

#include "../LoadedProgram.h"
#include "witness/Report/Finding.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

class Reproducers {
public:
  /// `run` refuses inputs with faulty functions unless it is told not to verify
  /// them.
  Reproducers(Session &session, LoadedProgram &program, bool hasFaultyFunctions)
      : session(session), program(program),
        hasFaultyFunctions(hasFaultyFunctions) {}

  /// It is quoted for a POSIX shell.
  std::string of(const Finding &failure);

private:
  /// The functions of a module that the failure's name means.
  SmallVector<NameId> findNamesakes(const Module &module,
                                    const Finding &failure);

  Session &session;
  LoadedProgram &program;
  bool hasFaultyFunctions;
  /// By base name. Wording every symbol for each failure took 15% of the time
  /// for a package with 28 failures.
  llvm::DenseMap<const Module *, llvm::StringMap<SmallVector<NameId, 1>>>
      symbols;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_GRADCHECK_REPRODUCER_H
