// Where a toolchain's programs and our cache are, and how the user hears of
// the work.

#ifndef WITNESS_LIB_TOOLCHAIN_INSTALLATION_H
#define WITNESS_LIB_TOOLCHAIN_INSTALLATION_H

#include "BuildFolder.h"
#include "witness/Toolchain/Toolchain.h"

#include <list>
#include <mutex>

namespace witness {

/// A hash of the sources of this layer and of those that it uses. The build
/// generates it.
extern const char sourceFingerprint[];

class Toolchain::Installation {
public:
  /// `root` holds the toolchain's `bin` and `lib`.
  Installation(std::string root, ToolchainOptions options);
  ~Installation();

  std::string program(StringRef name) const {
    return joinPath(root, "bin/" + name);
  }
  std::string resource(const llvm::Twine &name) const {
    return joinPath(root, "lib/swift/" + name);
  }
  /// The file of one of the toolchain's Swift modules, or empty.
  std::string moduleFile(StringRef name) const;

  /// Where a folder of this name may be from earlier runs, if anywhere. Another
  /// compiler, or another release of ours, has other folders.
  std::string cachePath(const llvm::Twine &name) const;
  /// That folder, or a temporary one if it cannot be written.
  absl::StatusOr<BuildFolder> openFolder(const llvm::Twine &name);
  /// For the compiler's precompiled C modules. Its own choice may be
  /// unwritable.
  std::string moduleCache();

  /// Gives the program's output. If it fails, what it printed is shown, and the
  /// status is "cannot `action`" and why.
  absl::StatusOr<std::string> run(const Invocation &invocation,
                                  const llvm::Twine &action);
  /// The second half of that.
  absl::Status reportFailure(const Invocation &invocation,
                             const Outcome &outcome, const llvm::Twine &action);

  /// Shows a line of progress for as long as it lives.
  class Activity {
  public:
    Activity(Installation &installation, const llvm::Twine &text);
    ~Activity();

  private:
    Installation &installation;
    std::list<std::string>::iterator entry;
  };

  const ToolchainOptions options;

private:
  void showProgress();

  std::string root, cacheRoot;
  std::mutex mutex;
  std::string temporaryRoot;
  std::list<std::string> activities;
};

using Installation = Toolchain::Installation;

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_INSTALLATION_H
