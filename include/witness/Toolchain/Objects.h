// Compiles LLVM IR to machine code with the toolchain's clang.

#ifndef WITNESS_TOOLCHAIN_OBJECTS_H
#define WITNESS_TOOLCHAIN_OBJECTS_H

#include "witness/Toolchain/Toolchain.h"

namespace witness {

/// Gives the bytes of an optimized, position-independent object file. What the
/// IR calls of `library`, a C file, is inside and has no symbols. The flags are
/// passed on to clang.
absl::StatusOr<std::string> compileObject(Toolchain &toolchain, StringRef ir,
                                          StringRef library,
                                          ArrayRef<std::string> flags);

} // namespace witness

#endif // WITNESS_TOOLCHAIN_OBJECTS_H
