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

std::error_code
PendingFile::createName(function_ref<std::error_code(const char *)> create) {
  // LLVM's own patterns would also replace a `%` in the folder's name.
  using llvm::sys::Process;
  llvm::SmallString<128> name = llvm::sys::path::parent_path(target);
  llvm::sys::path::append(
      name, ".witness-opt-" + llvm::utohexstr(Process::GetRandomNumber()) +
                "-" + llvm::utostr(Process::getProcessId()));
  if (handleSignals)
    llvm::sys::RemoveFileOnSignal(name);
  std::error_code error = create(name.c_str());
  if (!error)
    temporary = name;
  else if (handleSignals)
    llvm::sys::DontRemoveFileOnSignal(name);
  return error;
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
  fs::file_status old;
  bool exists = !fs::status(target, old);
  // A rename would get past the file's own protection.
  if (std::error_code error = fs::access(target, fs::AccessMode::Write);
      exists && error)
    return error;
  auto create = [&](const char *name) {
    return fs::openFileForWrite(name, file, fs::CD_CreateNew);
  };
  if (!openUnnamed())
    if (std::error_code error = createName(create))
      return error;
  if (!exists)
    return {};
  // Only root may give a file away, but any member of a group may give it to
  // that group. One call for both would fail as a whole.
  constexpr uint32_t unchanged = -1;
  std::ignore = fs::changeFileOwnership(file, unchanged, old.getGroup());
  std::ignore = fs::changeFileOwnership(file, old.getUser(), unchanged);
  return fs::setPermissions(file, old.permissions());
}

/// A link cannot replace a file, so the whole file has a temporary name for a
/// moment.
std::error_code PendingFile::giveName() {
  return createName([&](const char *name) {
    int result = ::linkat(AT_FDCWD, pathOfDescriptor().c_str(), AT_FDCWD, name,
                          AT_SYMLINK_FOLLOW);
    return std::error_code(result == 0 ? 0 : errno, std::generic_category());
  });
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
