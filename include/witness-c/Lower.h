// From a module to LLVM IR. docs/lowering.md describes the result.

#ifndef WITNESS_C_LOWER_H
#define WITNESS_C_LOWER_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Verifies the module, and writes the text of an LLVM module with the named
/// functions, their witnesses and what those reach. Without names, the roots
/// are all witnesses. Writes nothing on failure. Borrows its arguments.
WITNESS_API void witnessModuleLower(WitnessModule *module,
                                    const char *const *roots, size_t numRoots,
                                    WitnessWriter writer, void *userData,
                                    WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_LOWER_H
