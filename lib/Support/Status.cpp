// Diagnostics as a status.

#include "witness/Support/Status.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

absl::Status witness::toStatus(ArrayRef<Diagnostic> diagnostics,
                               SourceManager &sources, absl::StatusCode code) {
  if (llvm::none_of(diagnostics, [](const Diagnostic &diagnostic) {
        return diagnostic.severity == Severity::Error;
      }))
    return absl::OkStatus();
  std::string message;
  llvm::raw_string_ostream os(message);
  printDiagnostics(diagnostics, sources, os);
  return {code, StringRef(message).rtrim('\n').str()};
}
