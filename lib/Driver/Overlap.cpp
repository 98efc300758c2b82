// Stores a large module while it is still being verified.

#include "Overlap.h"
#include "witness/Binary/Binary.h"

using namespace witness;

/// Verifies the module while `job` runs. If there was no thread for that, the
/// job runs afterwards, and only for a valid module.
static bool checkDuring(Session &session, const ParsedModule &parsed,
                        function_ref<void()> job) {
  bool hasRun = false;
  session.check(parsed, [&] {
    job();
    hasRun = true;
  });
  if (session.diagnostics.hasErrors())
    return false;
  if (!hasRun)
    job();
  return true;
}

/// Nobody sees the file before it is whole, so it is written during the check.
static absl::Status
checkAndReplace(Session &session, const ParsedModule &parsed, StringRef path) {
  bool isOpen = false;
  absl::Status status = writeOutput(path, [&](raw_ostream &os) {
    isOpen = true;
    absl::Status written;
    return checkDuring(session, parsed,
                       [&] { written = writeBinary(*parsed.module, os); })
               ? written
               : absl::AbortedError("the module has errors");
  });
  if (!isOpen)
    session.check(parsed);
  return session.diagnostics.hasErrors() ? absl::OkStatus() : status;
}

absl::Status witness::checkAndStore(Session &session,
                                    const ParsedModule &parsed,
                                    StringRef path) {
  if (isReplacedInOneStep(path))
    return checkAndReplace(session, parsed, path);
  absl::StatusOr<EncodedModule> encoded;
  if (!checkDuring(session, parsed,
                   [&] { encoded = encodeBinary(*parsed.module); }))
    return absl::OkStatus();
  if (!encoded.ok())
    return encoded.status();
  return writeOutput(path, [&](raw_ostream &os) {
    (*encoded)(os);
    return absl::OkStatus();
  });
}
