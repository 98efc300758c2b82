// Reads module files, text or binary.

#include "witness/Link/Loading.h"
#include "witness/Binary/Binary.h"
#include "witness/Link/Provider.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <unistd.h>

using namespace witness;
namespace fs = llvm::sys::fs;

absl::Status witness::fileError(StringRef action, StringRef path,
                                std::error_code error) {
  std::string message =
      llvm::formatv("cannot {0} '{1}': {2}", action, path, error.message());
  return error == std::errc::broken_pipe ? absl::CancelledError(message)
                                         : absl::UnavailableError(message);
}

using InputBuffer = absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>;

static absl::Status inputTooLarge(StringRef path) {
  return absl::ResourceExhaustedError(
      llvm::formatv("cannot read '{0}': it exceeds the limit of 2 GiB", path)
          .str());
}

/// LLVM's own reading goes on for as long as a stream does.
static InputBuffer readStream(fs::file_t file, StringRef name) {
  constexpr size_t chunkSize = 1 << 20;
  SmallVector<char, 0> bytes;
  for (size_t size = 0; size <= limits::fileSize; size = bytes.size()) {
    bytes.resize_for_overwrite(size + chunkSize);
    llvm::Expected<size_t> count =
        fs::readNativeFile(file, {bytes.data() + size, chunkSize});
    if (!count)
      return fileError("read", name, llvm::errorToErrorCode(count.takeError()));
    bytes.truncate(size + *count);
    if (*count == 0)
      return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                             name);
  }
  return inputTooLarge(name);
}

static InputBuffer readOpenFile(fs::file_t file, StringRef path) {
  fs::file_status status;
  if (fs::status(file, status) || !fs::is_regular_file(status))
    return readStream(file, path);
  if (status.getSize() > limits::fileSize)
    return inputTooLarge(path);
  // To add a null byte to a file that fills its last page, LLVM reads all of it
  // instead of mapping it. Only text needs that byte.
  bool seemsStored = path.ends_with(".wmod");
  auto buffer = llvm::MemoryBuffer::getOpenFile(
      file, path, status.getSize(), /*RequiresNullTerminator=*/!seemsStored);
  if (!buffer)
    return fileError("read", path, buffer.getError());
  if (seemsStored && !isBinaryModule((*buffer)->getBuffer()))
    return std::unique_ptr(
        llvm::MemoryBuffer::getMemBufferCopy((*buffer)->getBuffer(), path));
  return std::move(*buffer);
}

/// Standard input may be a file, of which a part may have been read.
static InputBuffer readStandardInput() {
  fs::file_t file = fs::getStdinHandle();
  if (lseek(file, 0, SEEK_CUR) != 0)
    return readStream(file, "<stdin>");
  InputBuffer buffer = readOpenFile(file, "<stdin>");
  // Mapping a file does not consume it, as the next reader would expect.
  lseek(file, 0, SEEK_END);
  return buffer;
}

InputBuffer witness::readInput(StringRef path) {
  // A compiled module may be a folder, which deserves the same advice.
  if (path.rtrim('/').ends_with(".swiftmodule") && fs::is_directory(path))
    return absl::UnavailableError(
        llvm::formatv(
            "'{0}' is a compiled Swift module, not SIL; to get SIL, run "
            "'swiftc -emit-sil' on its sources",
            path)
            .str());
  if (path == "-")
    return readStandardInput();
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return fileError("read", path, llvm::errorToErrorCode(file.takeError()));
  InputBuffer buffer = readOpenFile(*file, path);
  std::ignore = fs::closeFile(*file);
  return buffer;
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
