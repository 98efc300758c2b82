// Starts programs from argument lists. LLVM's own way has no pipes, no working
// folder, and passes on our ignored signals.

#ifndef WITNESS_LIB_TOOLCHAIN_SUBPROCESS_H
#define WITNESS_LIB_TOOLCHAIN_SUBPROCESS_H

#include "absl/status/statusor.h"
#include "witness/Support/LLVM.h"

#include <string>
#include <sys/types.h>
#include <vector>

namespace witness {

using Strings = std::vector<std::string>;

struct Invocation {
  Invocation &add(ArrayRef<std::string> more) {
    llvm::append_range(arguments, more);
    return *this;
  }

  /// The first is the program's path.
  Strings arguments;
  /// Where it runs, if not here.
  std::string folder;
  /// `NAME=value`, on top of our own environment.
  Strings environment;
  /// What the program is told that it is called, if not its path.
  std::string alias;
  /// Whether `runProgram` gives it a `TMPDIR` that goes when it ends. swiftc
  /// leaves a folder behind each time. SwiftPM must share ours, for its locks.
  bool hasOwnTemporaryFolder = false;
};

/// How a process ended, as `waitpid` gives it.
struct Ending {
  bool isSuccess() const { return status == 0; }
  /// Whether it was stopped from outside, and so might succeed another time.
  bool wasInterrupted() const;
  /// Such as "exited with status 3".
  std::string describe() const;

  int status = 0;
};

struct Outcome {
  Ending ending;
  std::string output, errors;
};

/// Runs a program to its end, with no input. Fails only if it cannot start.
absl::StatusOr<Outcome> runProgram(const Invocation &invocation);

/// Runs a program in a group of its own, with no input and all its output in a
/// file, for as long as `mayGoOn` says. Then it kills what is left of the
/// group. Gives nothing if the program had not ended by then.
absl::StatusOr<std::optional<Ending>> runWhile(const Invocation &invocation,
                                               const std::string &log,
                                               function_ref<bool()> mayGoOn);

Strings currentEnvironment();

/// A process in a group of its own, with no input or output but a socket. It is
/// killed with this object.
class Coprocess {
public:
  /// The descriptor under which the process has its end of the socket.
  static constexpr int remoteSocket = 3;

  Coprocess() = default;
  Coprocess(const Coprocess &) = delete;
  Coprocess &operator=(const Coprocess &) = delete;
  ~Coprocess() { stop(); }

  absl::Status start(const Invocation &invocation);
  /// If the process had ended by itself, this says how.
  Ending stop();

  int socket() const { return localSocket; }

private:
  pid_t id = 0;
  int localSocket = -1;
};

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_SUBPROCESS_H
