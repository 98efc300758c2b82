// Writing files so that a failure loses nothing.

#ifndef WITNESS_FRONTEND_OUTPUT_H
#define WITNESS_FRONTEND_OUTPUT_H

#include "absl/status/status.h"
#include "witness/IR/LLVM.h"

namespace witness {

/// `-` is standard output. A regular file, also behind a symbolic link, is
/// replaced in one step and only if all went well. If the reader of a pipe has
/// gone away, the status is Cancelled.
///
/// With `handleSignals`, LLVM installs handlers that remove the temporary file,
/// which only a program that owns its process should ask for.
absl::Status writeFile(StringRef path,
                       function_ref<absl::Status(raw_ostream &)> write,
                       bool handleSignals = false);

} // namespace witness

#endif // WITNESS_FRONTEND_OUTPUT_H
