// Stores a large module while it is still being verified.

#include "Overlap.h"
#include "witness/Binary/Binary.h"
#include "witness/Support/Parallel.h"

#include <mutex>

using namespace witness;

absl::Status witness::checkAndStore(Session &session,
                                    const ParsedModule &parsed,
                                    StringRef path) {
  constexpr size_t itemsPerThread = 1000;
  unsigned threads = threadsFor(parsed.module->items().size(), itemsPerThread,
                                session.options.threads);
  // Reading them adds to the context, which no thread may do from here on.
  if (!session.options.noVerify)
    for (Provider *library : session.libraries)
      library->typeInformation();

  absl::StatusOr<EncodedModule> encoded;
  std::once_flag once;
  runOnThreads(std::min(threads, 2U), [&](unsigned thread) {
    if (thread == 0)
      session.check(parsed, std::max(threads - 1, 1U));
    if (thread != 0 || !session.diagnostics.hasErrors())
      std::call_once(once, [&] { encoded = encodeBinary(*parsed.module); });
  });
  if (session.diagnostics.hasErrors())
    return absl::OkStatus();
  if (!encoded.ok())
    return encoded.status();
  return writeOutput(path, [&](raw_ostream &os) {
    (*encoded)(os);
    return absl::OkStatus();
  });
}
