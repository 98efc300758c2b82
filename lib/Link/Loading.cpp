// Reads module files, text or binary.

#include "witness/Link/Loading.h"
#include "witness/Binary/Binary.h"
#include "witness/Link/Provider.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace witness;
namespace fs = llvm::sys::fs;

absl::Status witness::fileError(StringRef action, StringRef path,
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
  // To add a null byte to a file that fills its last page, LLVM reads all of it
  // instead of mapping it. Only text needs that byte.
  bool seemsStored = path.ends_with(".wmod");
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/!seemsStored);
  if (!buffer)
    return fileError("read", path, buffer.getError());
  if (seemsStored && !isBinaryModule((*buffer)->getBuffer()))
    return std::unique_ptr(
        llvm::MemoryBuffer::getMemBufferCopy((*buffer)->getBuffer(), path));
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
    return fileError("read", path, error);
  llvm::sort(files);
  return files;
}

ParsedModule witness::loadModule(Context &context,
                                 std::unique_ptr<llvm::MemoryBuffer> buffer,
                                 Diagnostics &diagnostics,
                                 const ParseOptions &options) {
  return Provider(context, std::move(buffer), diagnostics, options).take();
}
