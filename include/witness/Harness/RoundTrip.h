// Checks that a module survives being printed and being stored.

#ifndef WITNESS_HARNESS_ROUNDTRIP_H
#define WITNESS_HARNESS_ROUNDTRIP_H

#include "absl/status/status.h"
#include "witness/Verify/Verifier.h"

namespace witness {

/// Takes the module through text and through the binary format, each into a
/// fresh context, and compares what comes back: as text, and as stored bytes.
/// A failure says which way lost what, and shows the first line that differs.
absl::Status checkRoundTrip(const Module &module);

/// Verifies the module, and then checks its round trip. Errors that the
/// verifier finds give InvalidArgument, with the diagnostics as its message.
absl::Status checkModule(const Module &module,
                         const VerifyOptions &options = {});

} // namespace witness

#endif // WITNESS_HARNESS_ROUNDTRIP_H
