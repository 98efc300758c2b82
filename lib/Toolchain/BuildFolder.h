// A folder in the cache, and the records that make work in it incremental.

#ifndef WITNESS_LIB_TOOLCHAIN_BUILDFOLDER_H
#define WITNESS_LIB_TOOLCHAIN_BUILDFOLDER_H

#include "Subprocess.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/JSON.h"

namespace witness {

std::string joinPath(const llvm::Twine &folder, const llvm::Twine &name);
/// Relative to `folder`, or else to the current one.
std::string absolutePath(StringRef path, StringRef folder = "");

/// A hash that serves as a file's name.
std::string digest(ArrayRef<std::string> words);

/// Changes when the file does, or for a folder, when anything in it does that
/// is not hidden.
std::string stampOf(StringRef path);

/// Empty if the file cannot be read.
std::string readText(StringRef path);
/// Replaces the file in one step.
absl::Status writeText(StringRef path, StringRef text);

/// The inputs that a compiler, running in `folder`, listed in a `.d` file.
Strings readDependencies(StringRef path, StringRef folder);

/// One thread of one process has the folder at a time.
class BuildFolder {
public:
  /// Creates the folder and waits for its turn. Fails if it cannot be written.
  static absl::StatusOr<BuildFolder> open(std::string path);

  BuildFolder(BuildFolder &&other) noexcept
      : path(std::move(other.path)), lock(std::exchange(other.lock, -1)) {}
  ~BuildFolder();

  std::string operator/(const llvm::Twine &name) const {
    return joinPath(path, name);
  }

  std::string path;

private:
  BuildFolder(std::string path, int lock) : path(std::move(path)), lock(lock) {}

  int lock;
};

/// Work whose result holds until its settings or one of its files change.
class BuildStep {
public:
  /// `record` is the file that remembers the last time.
  BuildStep(std::string record, ArrayRef<std::string> settings)
      : record(std::move(record)), settings(digest(settings)) {}

  /// What was given to `finish`, if it still holds.
  std::optional<llvm::json::Value> lastResult() const;

  /// Remembers the work, unless an input has changed since this object was
  /// made. Inputs may be folders, and need not exist.
  void finish(Strings inputs, const Strings &outputs,
              llvm::json::Value result = nullptr) const;

private:
  std::string seal(const Strings &files, const llvm::json::Value &result) const;

  std::string record, settings;
  llvm::sys::TimePoint<> start = std::chrono::system_clock::now();
};

/// These give nothing for a member that is absent or of another type.
const llvm::json::Value &memberOf(const llvm::json::Value &object,
                                  StringRef key);
ArrayRef<llvm::json::Value> arrayOf(const llvm::json::Value &object,
                                    StringRef key);
std::string stringOf(const llvm::json::Value &object, StringRef key);
Strings stringsOf(const llvm::json::Value &object, StringRef key);
/// Null if the text is not JSON.
llvm::json::Value parseJson(StringRef text);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_BUILDFOLDER_H
