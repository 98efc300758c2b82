// A file that takes its place only once it is whole.

#ifndef WITNESS_LIB_FRONTEND_PENDINGFILE_H
#define WITNESS_LIB_FRONTEND_PENDINGFILE_H

#include "witness/Support/LLVM.h"
#include "llvm/ADT/SmallString.h"

#include <system_error>

namespace witness {

/// Where the system allows, it has no name while it is written, so that not
/// even SIGKILL leaves a part of it behind. Without a commit it is removed.
class PendingFile {
public:
  PendingFile(StringRef target, bool handleSignals)
      : target(target), handleSignals(handleSignals) {}
  ~PendingFile();
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;

  /// If the target exists, it gets its permissions, and its owner and its group
  /// where the user may set them.
  std::error_code open();
  int descriptor() const { return file; }
  std::error_code commit();

private:
  /// Picks a temporary name beside the target, for `create` to make.
  std::error_code
  createName(function_ref<std::error_code(const char *)> create);
  std::string pathOfDescriptor() const;
  bool openUnnamed();
  std::error_code giveName();
  std::error_code close();

  StringRef target;
  bool handleSignals;
  int file = -1;
  llvm::SmallString<128> temporary;
};

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_PENDINGFILE_H
