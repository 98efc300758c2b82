// A program of the user's that gives a verdict on a file by its exit status.

#include "witness/Toolchain/TestProgram.h"
#include "Subprocess.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace witness;

absl::StatusOr<TestProgram>
TestProgram::find(StringRef name, std::vector<std::string> arguments) {
  std::string path = name.str();
  if (!name.contains('/') && llvm::sys::fs::is_regular_file(name)) {
    path = "./" + path;
  } else if (name.contains('/') && !llvm::sys::fs::exists(name)) {
    return absl::NotFoundError("there is no program '" + path + "'");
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

/// For a script, the system's own words mislead: "No such file or directory" is
/// about its interpreter.
static std::string explainFailureToStart(const std::string &program) {
  auto file = llvm::MemoryBuffer::getFile(program);
  if (!file || !llvm::sys::fs::can_execute(program))
    return "";
  StringRef line = (*file)->getBuffer().split('\n').first;
  if (!line.starts_with("#!"))
    return line.contains('\0') ? "" : "; a script must start with a '#!' line";
  return line.ends_with("\r") ? "; its '#!' line ends in a carriage return"
                              : "; check the program on its '#!' line";
}

absl::StatusOr<TestResult>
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
    return absl::UnavailableError(std::string(ending.status().message()) +
                                  explainFailureToStart(arguments.front()));
  if (!*ending)
    return TestResult{
        llvm::formatv("did not end within {0:F1} s", limit.count()),
        /*hasTimedOut=*/true};
  return TestResult{(*ending)->isSuccess() ? "" : (*ending)->describe()};
}
