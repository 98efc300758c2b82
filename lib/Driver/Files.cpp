// Reading inputs, and writing outputs so that a failure loses nothing.

#include "Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

using namespace witness;
namespace fs = llvm::sys::fs;

static absl::Status cannot(StringRef action, StringRef path,
                           std::error_code error) {
  std::string message =
      llvm::formatv("cannot {0} '{1}': {2}", action, path, error.message());
  return error == std::errc::broken_pipe ? absl::CancelledError(message)
                                         : absl::UnavailableError(message);
}

absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>
witness::readInput(StringRef path) {
  // A compiled module may be a folder, which deserves the same advice.
  if (path.rtrim('/').ends_with(".swiftmodule") && fs::is_directory(path))
    return absl::UnavailableError(
        llvm::formatv(
            "'{0}' is a compiled Swift module, not SIL; to get SIL, run "
            "'swiftc -emit-sil' on its sources",
            path)
            .str());
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return cannot("read", path, buffer.getError());
  return std::move(*buffer);
}

absl::StatusOr<std::vector<std::string>>
witness::listModuleFiles(StringRef path) {
  if (!fs::is_directory(path))
    return std::vector{path.str()};
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error))
    if (StringRef extension = llvm::sys::path::extension(entry->path());
        extension == ".sil" || extension == ".wmod")
      files.push_back(entry->path());
  if (error)
    return cannot("read", path, error);
  llvm::sort(files);
  return files;
}

static absl::Status
writeToStream(llvm::raw_fd_ostream &os, StringRef path,
              function_ref<absl::Status(raw_ostream &)> write) {
  absl::Status status = write(os);
  os.flush();
  // A stream that is destroyed with an error ends the process.
  std::error_code error = os.error();
  os.clear_error();
  return error ? cannot("write", path == "-" ? "<stdout>" : path, error)
               : status;
}

/// Unlike realpath, this also follows a link whose target does not exist yet.
static std::string followLinks(StringRef start, std::error_code &error) {
  std::filesystem::path path = start.str();
  for (int hops = 0; !error && fs::is_symlink_file(path.string()); ++hops) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
    if (hops == 40)
      error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  return path.string();
}

static absl::Status
replaceFile(StringRef path, function_ref<absl::Status(raw_ostream &)> write) {
  std::error_code error;
  std::string target = followLinks(path, error);
  if (error)
    return cannot("write", path, error);
  llvm::SmallString<128> model = llvm::sys::path::parent_path(target);
  llvm::sys::path::append(model, ".witness-opt-%%%%%%%%");
  llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(model);
  if (!temporary)
    return cannot("write", path, llvm::errorToErrorCode(temporary.takeError()));

  if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target))
    error = fs::setPermissions(temporary->FD, *permissions);
  llvm::raw_fd_ostream os(temporary->FD, /*shouldClose=*/false);
  absl::Status status =
      error ? cannot("write", path, error) : writeToStream(os, path, write);
  error = llvm::errorToErrorCode(status.ok() ? temporary->keep(target)
                                             : temporary->discard());
  return status.ok() && error ? cannot("write", path, error) : status;
}

absl::Status
witness::writeOutput(StringRef path,
                     function_ref<absl::Status(raw_ostream &)> write) {
  bool isStream = path == "-" || path == "/dev/stdout" ||
                  path.starts_with("/dev/fd/") ||
                  (fs::exists(path) && !fs::is_regular_file(path));
  if (!isStream)
    return replaceFile(path, write);
  std::error_code error;
  llvm::raw_fd_ostream os(path, error, fs::CD_OpenExisting, fs::FA_Write,
                          fs::OF_Append);
  return error ? cannot("write", path, error) : writeToStream(os, path, write);
}
