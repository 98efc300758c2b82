// The standard library's types that have a short spelling, such as `Sf`.

#ifndef WITNESS_LIB_MANGLE_STANDARDTYPES_H
#define WITNESS_LIB_MANGLE_STANDARDTYPES_H

#include "witness/Mangle/Node.h"

namespace witness::mangle {

/// The type spelled `S<letter>`, or `Sc<letter>` for concurrency; or null.
const Node *getStandardType(char letter, bool isConcurrency = false);

/// What follows the `S` for a top-level type. Empty if it has no short
/// spelling.
llvm::StringRef getStandardSpelling(llvm::StringRef module,
                                    llvm::StringRef name);

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_STANDARDTYPES_H
