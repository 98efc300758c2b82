// Rewrites what swiftc prints but cannot read. docs/for-swiftc.md lists it.

#ifndef WITNESS_FRONTEND_FORSWIFTC_H
#define WITNESS_FRONTEND_FORSWIFTC_H

#include "witness/IR/Module.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

/// A module of the same context that does the same and exports the same
/// symbols. Functions keep their ids, though some get other names. Its name, if
/// known, is the one to give to swiftc. `imports` declare the types that it
/// uses.
std::unique_ptr<Module> rewriteForSwiftc(const Module &module,
                                         ArrayRef<const Module *> imports = {});

/// Warns of what a rewritten module still has that swiftc is known to refuse.
void checkForSwiftc(const Module &module, Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_FRONTEND_FORSWIFTC_H
