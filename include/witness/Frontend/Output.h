// Writing files so that a failure loses nothing.

#ifndef WITNESS_FRONTEND_OUTPUT_H
#define WITNESS_FRONTEND_OUTPUT_H

#include "absl/status/status.h"
#include "witness/Support/LLVM.h"
#include "llvm/Support/raw_ostream.h"

namespace witness {

/// It need not check the stream for errors, but may, to stop early.
using FileWriter = function_ref<absl::Status(llvm::raw_fd_ostream &)>;

/// `-` is standard output. A regular file, also behind a symbolic link, is
/// replaced in one step and only if all went well. If the reader of a pipe has
/// gone away, the status is Cancelled.
///
/// Where the temporary file must have a name, `handleSignals` has LLVM install
/// handlers that remove it, which only a program that owns its process should
/// ask for.
absl::Status writeFile(StringRef path, FileWriter write,
                       bool handleSignals = false);

/// Whether `writeFile` would keep a failed write to itself. It cannot for a
/// pipe or a device.
bool isReplacedInOneStep(StringRef path);

} // namespace witness

#endif // WITNESS_FRONTEND_OUTPUT_H
