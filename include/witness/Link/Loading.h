// Reads module files, text or binary.

#ifndef WITNESS_LINK_LOADING_H
#define WITNESS_LINK_LOADING_H

#include "absl/status/statusor.h"
#include "witness/Text/Parser.h"

#include <system_error>

namespace witness {

/// "cannot `action` 'path': reason". A broken pipe is Cancelled, and all else
/// Unavailable.
absl::Status fileError(StringRef action, StringRef path, std::error_code error);

/// `-` is standard input. Input past the limit on size is ResourceExhausted.
absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> readInput(StringRef path);

/// The module files that a path stands for: itself, or the `.sil` and `.wmod`
/// files in it, sorted.
absl::StatusOr<std::vector<std::string>> listModuleFiles(StringRef path);

/// Reads all of a text or of a stored module, whichever the buffer holds. There
/// is always a module, though after errors it may lack items.
ParsedModule loadModule(Context &context,
                        std::unique_ptr<llvm::MemoryBuffer> buffer,
                        Diagnostics &diagnostics,
                        const ParseOptions &options = {});

} // namespace witness

#endif // WITNESS_LINK_LOADING_H
