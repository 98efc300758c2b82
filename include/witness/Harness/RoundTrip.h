// Checks that a module survives being printed and being stored.

#ifndef WITNESS_HARNESS_ROUNDTRIP_H
#define WITNESS_HARNESS_ROUNDTRIP_H

#include "absl/status/status.h"
#include "witness/IR/Module.h"

namespace witness {

/// Takes the module through text and through the binary format, each into a
/// fresh context, and compares what comes back: as text, and as stored bytes.
/// A failure says which way lost what, and shows the first line that differs.
absl::Status checkRoundTrip(const Module &module);

} // namespace witness

#endif // WITNESS_HARNESS_ROUNDTRIP_H
