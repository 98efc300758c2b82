// Writing files so that a failure loses nothing.

#include "witness/Frontend/Output.h"
#include "PendingFile.h"
#include "witness/Link/Loading.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

using namespace witness;
namespace fs = llvm::sys::fs;

static absl::Status writeToStream(llvm::raw_fd_ostream &os, StringRef path,
                                  FileWriter write) {
  absl::Status status = write(os);
  os.flush();
  // A stream that is destroyed with an error ends the process.
  std::error_code error = os.error();
  os.clear_error();
  return error ? fileError("write", path == "-" ? "<stdout>" : path, error)
               : status;
}

/// Such a path stands for a file that is open, and perhaps being appended to.
static bool isDescriptor(StringRef path) {
  return path.starts_with("/dev/fd/") ||
         (path.starts_with("/proc/") && path.contains("/fd/"));
}

/// Unlike realpath, this also follows a link whose target does not exist yet.
static std::string followLinks(StringRef start, std::error_code &error) {
  std::filesystem::path path = start.str();
  for (int hops = 0; !error && !isDescriptor(path.string()) &&
                     fs::is_symlink_file(path.string());
       ++hops) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
    if (hops == 40)
      error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  return path.string();
}

static absl::Status replaceFile(StringRef path, StringRef target,
                                FileWriter write, bool handleSignals) {
  PendingFile file(target, handleSignals);
  std::error_code error = file.open();
  if (error)
    return fileError("write", path, error);
  llvm::raw_fd_ostream os(file.descriptor(), /*shouldClose=*/false);
  absl::Status status = writeToStream(os, path, write);
  if (status.ok() && (error = file.commit()))
    return fileError("write", path, error);
  return status;
}

static bool isReplaceable(StringRef path, StringRef target) {
  return path != "-" && !isDescriptor(target) &&
         (!fs::exists(target) || fs::is_regular_file(target));
}

bool witness::isReplacedInOneStep(StringRef path) {
  std::error_code error;
  return isReplaceable(path, followLinks(path, error)) && !error;
}

absl::Status witness::writeFile(StringRef path, FileWriter write,
                                bool handleSignals) {
  std::error_code error;
  std::string target = path == "-" ? "-" : followLinks(path, error);
  if (error)
    return fileError("write", path, error);
  if (isReplaceable(path, target))
    return replaceFile(path, target, write, handleSignals);
  llvm::raw_fd_ostream os(path, error, fs::CD_OpenExisting, fs::FA_Write,
                          fs::OF_Append);
  return error ? fileError("write", path, error)
               : writeToStream(os, path, write);
}
