// The commands that SwiftPM would run, read from its llbuild manifest.

#ifndef WITNESS_LIB_TOOLCHAIN_BUILDMANIFEST_H
#define WITNESS_LIB_TOOLCHAIN_BUILDMANIFEST_H

#include "Subprocess.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

struct BuildCommand {
  std::string name;
  /// Such as `shell` or `clang`. A `shell` command is an argument list too.
  std::string tool;
  Strings inputs, outputs;
  Invocation invocation;
};

class BuildManifest {
public:
  /// What cannot be read is left out.
  explicit BuildManifest(StringRef yaml);

  /// Null for a file that no command makes.
  const BuildCommand *producerOf(StringRef output) const;

  std::vector<BuildCommand> commands;

private:
  llvm::StringMap<size_t> producers;
};

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_BUILDMANIFEST_H
