// Asks SwiftPM how it would build a package.
//
// SwiftPM only plans here. If it built too, it would generate code and link,
// and its `-sil-output-dir` files would be named after source files, so that
// two `main.swift` collide.

#ifndef WITNESS_LIB_TOOLCHAIN_PACKAGEPLAN_H
#define WITNESS_LIB_TOOLCHAIN_PACKAGEPLAN_H

#include "SwiftCompiler.h"

namespace witness {

struct PackagePlan {
  /// Sorted by name.
  std::vector<SwiftModule> modules;
  /// Without scopes.
  CSources c;
};

/// Also fetches the dependencies, and makes what the modules need before they
/// can be compiled: macros, and the sources that plugins generate. Starts no
/// process if nothing has changed.
absl::StatusOr<PackagePlan> planPackage(Installation &installation,
                                        const BuildFolder &folder,
                                        const std::string &root,
                                        const CompileOptions &options);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_PACKAGEPLAN_H
