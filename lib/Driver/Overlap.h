// Stores a large module while it is still being verified.

#ifndef WITNESS_LIB_DRIVER_OVERLAP_H
#define WITNESS_LIB_DRIVER_OVERLAP_H

#include "Session.h"

namespace witness {

/// Verifies the module and, unless it has errors, stores it at `path`. The
/// writer cannot be shared out among threads, so one of the verifier's runs it
/// first.
absl::Status checkAndStore(Session &session, const ParsedModule &parsed,
                           StringRef path);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_OVERLAP_H
