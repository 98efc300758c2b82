// Compiles Swift modules to SIL, for loose files and packages alike.

#ifndef WITNESS_LIB_TOOLCHAIN_SWIFTCOMPILER_H
#define WITNESS_LIB_TOOLCHAIN_SWIFTCOMPILER_H

#include "Installation.h"
#include "witness/Toolchain/Sources.h"

namespace witness {

struct SwiftModule {
  enum class Kind {
    Library,
    /// `main.swift`, or a lone file, holds top-level code.
    Program,
    /// A library, if it compiles as one.
    Either,
  };

  std::string name;
  Kind kind = Kind::Library;
  Strings sources, flags;
  /// The modules to compile first.
  Strings dependencies;
  /// The executables of its macros.
  Strings macros;
  bool isDependency = false;
};

llvm::json::Value toJSON(const SwiftModule &module);
SwiftModule swiftModuleOf(const llvm::json::Value &value);

/// Compiles those that have changed, in parallel, with `workingFolder` as the
/// base of relative paths. The result has no C files.
absl::StatusOr<CompiledSources> compileModules(Installation &installation,
                                               const BuildFolder &folder,
                                               ArrayRef<SwiftModule> modules,
                                               StringRef workingFolder,
                                               const CompileOptions &options);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_SWIFTCOMPILER_H
