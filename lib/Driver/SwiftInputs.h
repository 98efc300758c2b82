// Turns the Swift files and packages on a command line into SIL.

#ifndef WITNESS_LIB_DRIVER_SWIFTINPUTS_H
#define WITNESS_LIB_DRIVER_SWIFTINPUTS_H

#include "witness/Toolchain/Sources.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace witness {

struct SessionOptions;

/// A module that has not been read yet.
struct InputModule {
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  /// Empty unless it is known from elsewhere than the buffer.
  std::string name;
  bool isCompiled = false;
};

class SwiftInputs {
public:
  explicit SwiftInputs(const SessionOptions &options) : options(options) {}

  /// Looks for it at the first call. Thread-safe.
  const absl::StatusOr<std::unique_ptr<Toolchain>> &toolchain();

  /// The modules of `options.inputs`, in order, whether source or SIL.
  absl::StatusOr<std::vector<InputModule>> readInputs();

  /// Whether a path of `-I` is one for `addLibrary`.
  static bool isSourceLibrary(StringRef path);
  absl::Status addLibrary(const std::string &path);

  /// The compiled modules that are not inputs.
  std::vector<InputModule> libraries;
  /// Set once something was compiled.
  std::optional<CSources> cSources;
  /// The Swift files of each compiled module.
  llvm::StringMap<std::vector<std::string>> sources;

private:
  absl::StatusOr<std::vector<CompiledModule>>
  compile(ArrayRef<std::string> paths, const std::string &moduleName);
  absl::Status readPackage(const std::string &path,
                           std::vector<InputModule> &inputs);

  const SessionOptions &options;
  std::once_flag searched;
  absl::StatusOr<std::unique_ptr<Toolchain>> found;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_SWIFTINPUTS_H
