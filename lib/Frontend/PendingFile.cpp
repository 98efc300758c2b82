// A file that takes its place only once it is whole.

#include "PendingFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <fcntl.h>
#include <unistd.h>

using namespace witness;
namespace fs = llvm::sys::fs;

PendingFile::~PendingFile() {
  std::ignore = close();
  if (temporary.empty())
    return;
  std::ignore = fs::remove(temporary);
  if (handleSignals)
    llvm::sys::DontRemoveFileOnSignal(temporary);
}

llvm::SmallString<128> PendingFile::temporaryName() const {
  // LLVM's own patterns would also replace a `%` in the folder's name.
  llvm::SmallString<128> path = llvm::sys::path::parent_path(target);
  llvm::sys::path::append(
      path, ".witness-opt-" +
                llvm::utohexstr(llvm::sys::Process::GetRandomNumber()) + "-" +
                llvm::utostr(llvm::sys::Process::getProcessId()));
  return path;
}

std::string PendingFile::pathOfDescriptor() const {
  return "/proc/self/fd/" + std::to_string(file);
}

bool PendingFile::openUnnamed() {
#ifdef O_TMPFILE
  std::string folder = llvm::sys::path::parent_path(target).str();
  file = ::open(folder.empty() ? "." : folder.c_str(),
                O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  // Only that path can give it a name later.
  if (file >= 0 && !fs::exists(pathOfDescriptor()))
    std::ignore = close();
#endif
  return file >= 0;
}

std::error_code PendingFile::open() {
  if (!openUnnamed()) {
    llvm::SmallString<128> name = temporaryName();
    if (std::error_code error =
            fs::openFileForWrite(name, file, fs::CD_CreateNew))
      return error;
    temporary = name;
    if (handleSignals)
      llvm::sys::RemoveFileOnSignal(temporary);
  }
  llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target);
  return permissions ? fs::setPermissions(file, *permissions)
                     : std::error_code();
}

/// A link cannot replace a file, so the whole file has a temporary name for a
/// moment.
std::error_code PendingFile::giveName() {
  llvm::SmallString<128> name = temporaryName();
  if (::linkat(AT_FDCWD, pathOfDescriptor().c_str(), AT_FDCWD, name.c_str(),
               AT_SYMLINK_FOLLOW) != 0)
    return {errno, std::generic_category()};
  temporary = name;
  return {};
}

std::error_code PendingFile::close() {
  return file < 0 ? std::error_code()
                  : llvm::sys::Process::SafelyCloseFileDescriptor(
                        std::exchange(file, -1));
}

std::error_code PendingFile::commit() {
  std::error_code error;
  if ((temporary.empty() && (error = giveName())) || (error = close()) ||
      (error = fs::rename(temporary, target)))
    return error;
  if (handleSignals)
    llvm::sys::DontRemoveFileOnSignal(temporary);
  temporary.clear();
  return {};
}
