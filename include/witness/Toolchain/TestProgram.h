// A program of the user's that gives a verdict on a file by its exit status.

#ifndef WITNESS_TOOLCHAIN_TESTPROGRAM_H
#define WITNESS_TOOLCHAIN_TESTPROGRAM_H

#include "absl/status/statusor.h"
#include "witness/Support/LLVM.h"

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

namespace witness {

struct TestResult {
  bool passes() const { return failure.empty(); }

  /// Such as "exited with status 1".
  std::string failure;
  bool hasTimedOut = false;
};

struct TestProgram {
  /// A name without a slash is looked for here, and then on `PATH`.
  static absl::StatusOr<TestProgram> find(StringRef name,
                                          std::vector<std::string> arguments);

  /// Runs it with the file as its last argument, and all its output going to
  /// `log`. It is killed at the time limit; what it has started is killed too
  /// once it ends. It passes if it exits with 0. Setting `isCancelled` kills
  /// it, and gives that status. Thread-safe.
  absl::StatusOr<TestResult> run(const std::string &file,
                                 const std::string &log,
                                 std::chrono::duration<double> limit,
                                 const std::atomic<bool> &isCancelled) const;

  /// The first is the program's path.
  std::vector<std::string> arguments;
};

} // namespace witness

#endif // WITNESS_TOOLCHAIN_TESTPROGRAM_H
