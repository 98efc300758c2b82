// Reading inputs, and writing outputs so that a failure loses nothing.

#ifndef WITNESS_LIB_DRIVER_FILES_H
#define WITNESS_LIB_DRIVER_FILES_H

#include "absl/status/statusor.h"
#include "witness/IR/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

namespace witness {

/// `-` is standard input.
absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> readInput(StringRef path);

/// The module files that a `-I` argument stands for: itself, or the `.sil` and
/// `.wmod` files in it, sorted.
absl::StatusOr<std::vector<std::string>> listModuleFiles(StringRef path);

/// `-` is standard output. A regular file, also behind a symbolic link, is
/// replaced in one step and only if all went well. If the reader of a pipe has
/// gone away, the status is Cancelled.
absl::Status writeOutput(StringRef path,
                         function_ref<absl::Status(raw_ostream &)> write);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_FILES_H
