// An installed Swift toolchain, and the SIL of its own modules.

#ifndef WITNESS_TOOLCHAIN_TOOLCHAIN_H
#define WITNESS_TOOLCHAIN_TOOLCHAIN_H

#include "absl/status/statusor.h"
#include "witness/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>

namespace witness {

struct ToolchainOptions {
  /// The toolchain's root, or its `usr` or `bin`. If empty, `PATH` is searched.
  std::string folder;
  /// If empty, `witness-opt` in the user's cache folder. Where that cannot be
  /// written, a temporary folder serves for as long as the toolchain lives.
  std::string cacheFolder;
  /// Gets what a program printed before it failed.
  raw_ostream *messages = nullptr;
  /// A terminal, on which slow steps are shown while they last.
  raw_ostream *progress = nullptr;
  /// The most threads or jobs to use, or 0 for as many as there are cores.
  unsigned threads = 0;
};

/// All members may be called from several threads, and several processes may
/// share a cache folder.
class Toolchain {
public:
  /// NotFound if there is none. This starts a process only if `swiftc` is a
  /// proxy for a toolchain elsewhere, as a version manager's is.
  static absl::StatusOr<std::unique_ptr<Toolchain>>
  find(ToolchainOptions options = {});
  ~Toolchain();

  /// One of the toolchain's modules, such as `Swift` or `Glibc`, as a stored
  /// module that knows its name. The first call prints it, which takes seconds;
  /// later ones, in any process, only map a file. NotFound if the toolchain
  /// lacks the module or cannot print it.
  ///
  /// A cached file that was cut or written to is replaced here. Damage that
  /// left its size and date alone shows only when that part is read, as a
  /// DataLoss status from StoredModule. Then call `refillLibraryModule`, and
  /// repeat the read on its result.
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>
  libraryModule(StringRef name);

  /// The same, but printed afresh. Earlier buffers stay valid.
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>
  refillLibraryModule(StringRef name);

  /// What the rest of the layer works with.
  class Installation;
  Installation &installation() { return *state; }

private:
  explicit Toolchain(std::unique_ptr<Installation> state);

  std::unique_ptr<Installation> state;
};

} // namespace witness

#endif // WITNESS_TOOLCHAIN_TOOLCHAIN_H
