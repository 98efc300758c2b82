// A program of the user's that gives a verdict on a file by its exit status.

#include "witness/Toolchain/TestProgram.h"
#include "Subprocess.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

using namespace witness;

absl::StatusOr<TestProgram>
TestProgram::find(StringRef name, std::vector<std::string> arguments) {
  std::string path = name.str();
  if (!name.contains('/') && llvm::sys::fs::is_regular_file(name)) {
    path = "./" + path;
  } else if (!name.contains('/')) {
    llvm::ErrorOr<std::string> found =
        name.empty() ? std::make_error_code(std::errc::invalid_argument)
                     : llvm::sys::findProgramByName(name);
    if (!found)
      return absl::NotFoundError("there is no program '" + path +
                                 "' here or on PATH");
    path = *found;
  }
  arguments.insert(arguments.begin(), path);
  return TestProgram{std::move(arguments)};
}

absl::StatusOr<std::optional<std::string>>
TestProgram::run(const std::string &file, const std::string &log,
                 std::chrono::duration<double> limit,
                 const std::atomic<bool> &isCancelled) const {
  auto start = std::chrono::steady_clock::now();
  absl::StatusOr<std::optional<Ending>> ending =
      runWhile(Invocation{arguments}.add(file), log, [&] {
        return !isCancelled && std::chrono::steady_clock::now() - start < limit;
      });
  if (isCancelled)
    return absl::CancelledError("interrupted");
  if (!ending.ok())
    return ending.status();
  if (!*ending)
    return llvm::formatv("did not end within {0:F1} s", limit.count()).str();
  if ((*ending)->isSuccess())
    return std::nullopt;
  return (*ending)->describe();
}
