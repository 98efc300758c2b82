// Writes a large module while it is still being verified.

#ifndef WITNESS_LIB_DRIVER_OVERLAP_H
#define WITNESS_LIB_DRIVER_OVERLAP_H

#include "Emit.h"

namespace witness {

/// Whether that saves time, given the module's size and the cores.
bool isWorthOverlapping(const Module &module, const SessionOptions &options);

/// Has the effect of verifying the module and, if it has no errors, writing it
/// as SIL or as binary. No byte gets out before the verdict.
absl::Status checkAndEmit(Session &session, const ParsedModule &parsed,
                          const EmitFlags &flags);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_OVERLAP_H
