// Demangles the symbols in running text, as c++filt does.

#ifndef WITNESS_MANGLE_FILTER_H
#define WITNESS_MANGLE_FILTER_H

#include "absl/status/status.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace witness {

/// Copies `text` to `os`, with the simplified text in place of each readable
/// symbol. That includes the forms of `SymbolForms::Linker`.
void demangleText(llvm::StringRef text, llvm::raw_ostream &os);

/// Does the same for all that can be read from `input`, in bounded memory. It
/// flushes `os` before it waits for more, so it can follow a running build.
/// Then it also asks `isUnwanted`, if that is given, whether to stop.
absl::Status demangleStream(llvm::sys::fs::file_t input, llvm::raw_ostream &os,
                            llvm::function_ref<bool()> isUnwanted = {});

} // namespace witness

#endif // WITNESS_MANGLE_FILTER_H
