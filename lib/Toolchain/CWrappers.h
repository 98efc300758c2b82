// Writes and compiles the wrappers of C functions.

#ifndef WITNESS_LIB_TOOLCHAIN_CWRAPPERS_H
#define WITNESS_LIB_TOOLCHAIN_CWRAPPERS_H

#include "CFunction.h"
#include "Installation.h"

namespace witness {

/// The name of the wrapper for the declaration at `index`.
std::string wrapperName(size_t index);

/// Such as `double lgamma_r(double, int *)`.
std::string spell(const CDeclaration &declaration);

/// clang, with `flags` and then those that all C code here is compiled with.
Invocation clangFor(const Installation &installation,
                    ArrayRef<std::string> flags, StringRef folder);

/// What went wrong in a run of clang, in one line. Empty if nothing did.
std::string failureOf(const absl::StatusOr<Outcome> &outcome);

struct WrapperSource {
  /// For each declaration; empty if it has a wrapper.
  Strings errors;
  /// The headers and module maps that were read.
  Strings inputs;
  /// False if a header was passed over because it does not compile.
  bool sawAllHeaders = true;
};

/// Compiles wrappers to LLVM IR in `stem`.ll. A function that no header of the
/// scope declares is called by its signature alone.
WrapperSource compileWrappers(const Installation &installation,
                              const CSources::Scope &scope,
                              ArrayRef<CDeclaration> declarations,
                              const std::string &stem);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_CWRAPPERS_H
