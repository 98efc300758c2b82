// Compiles Swift files and packages to SIL.

#ifndef WITNESS_TOOLCHAIN_SOURCES_H
#define WITNESS_TOOLCHAIN_SOURCES_H

#include "witness/Toolchain/CFunctions.h"

#include <vector>

namespace witness {

bool isSwiftFile(StringRef path);
/// Whether the path is a folder with a `Package.swift`, or that file.
bool isSwiftPackage(StringRef path);

/// As in swiftc, a lone file's name if that can name a module, and else `main`.
std::string defaultModuleName(ArrayRef<std::string> files);

struct CompileOptions {
  /// Passed to each run of swiftc.
  std::vector<std::string> swiftcFlags;
  /// For files. If empty, the default.
  std::string moduleName;
  /// Added for a second try at a module that does not compile.
  std::vector<std::string> retryFlags;
};

struct CompiledModule {
  std::string name;
  /// Canonical, unoptimized SIL with source locations. The buffer is named
  /// after its file in the cache folder.
  std::unique_ptr<llvm::MemoryBuffer> sil;
  /// Whether it belongs to a package that the given one depends on.
  bool isDependency = false;
  /// The paths of its Swift files.
  std::vector<std::string> sources;
};

struct CompiledSources {
  /// Sorted by name.
  std::vector<CompiledModule> modules;
  /// The C code that those modules see.
  CSources c;
};

/// These two build in the cache folder, and only what has changed. If the build
/// fails, the compiler's messages go to `ToolchainOptions::messages`.

/// The files form one module. `main.swift` holds top-level code, and so may a
/// lone file.
absl::StatusOr<CompiledSources> compileFiles(Toolchain &toolchain,
                                             ArrayRef<std::string> files,
                                             const CompileOptions &options);

/// The package's Swift libraries and executables, and the modules that they
/// depend on. Tests, macros and plugins are left out.
absl::StatusOr<CompiledSources> compilePackage(Toolchain &toolchain,
                                               StringRef path,
                                               const CompileOptions &options);

} // namespace witness

#endif // WITNESS_TOOLCHAIN_SOURCES_H
