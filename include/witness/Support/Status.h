// Between Abseil's statuses, and LLVM's strings and our diagnostics.

#ifndef WITNESS_SUPPORT_STATUS_H
#define WITNESS_SUPPORT_STATUS_H

#include "absl/status/status.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

inline StringRef messageOf(const absl::Status &status) {
  return {status.message().data(), status.message().size()};
}

/// OK unless there are errors. The message is what printDiagnostics writes.
absl::Status toStatus(ArrayRef<Diagnostic> diagnostics, SourceManager &sources,
                      absl::StatusCode code);

} // namespace witness

#endif // WITNESS_SUPPORT_STATUS_H
