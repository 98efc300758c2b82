// Prints the toolchain's own modules, and keeps them in the stored format.

#include "Installation.h"
#include "witness/Binary/Binary.h"
#include "witness/Text/Parser.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>

using namespace witness;
namespace fs = llvm::sys::fs;

using ModuleBuffer = std::unique_ptr<llvm::MemoryBuffer>;

static constexpr StringRef storedName = "module.wmod";

/// A stored module gets this date once it is whole. Any write changes it, so
/// most damage shows without reading the file.
static constexpr time_t sealedDate = 1'000'000'000;

static void sealFile(const std::string &path) {
  const timespec times[] = {{0, UTIME_OMIT}, {sealedDate, 0}};
  utimensat(AT_FDCWD, path.c_str(), times, 0);
}

static ModuleBuffer mapIfSealed(const std::string &path) {
  fs::file_status status;
  if (fs::status(path, status) ||
      llvm::sys::toTimeT(status.getLastModificationTime()) != sealedDate)
    return nullptr;
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  return buffer ? std::move(*buffer) : nullptr;
}

/// `stubs` is a file that may be written.
static absl::StatusOr<Outcome> printModule(Installation &installation,
                                           const std::string &source,
                                           StringRef name,
                                           const std::string &stubs) {
  // Releases have sil-opt inside the frontend, but no link by that name.
  Invocation invocation{.arguments = {installation.program("swift-frontend"),
                                      source, "-module-name", name.str(),
                                      "-module-cache-path",
                                      installation.moduleCache()},
                        .alias = installation.program("sil-opt")};
  absl::StatusOr<Outcome> printed = runProgram(invocation);
  if (!printed.ok() || printed->ending.isSuccess() || stubs.empty())
    return printed;

  // `_Concurrency` and `Dispatch` import C modules that releases lack. Their
  // inlinable code uses nothing of them, so empty ones serve.
  StringRef missing = StringRef(printed->errors)
                          .split("missing required module")
                          .second.split('\n')
                          .first;
  std::string text;
  SmallVector<StringRef> parts;
  missing.split(parts, '\'');
  for (size_t quoted = 1; quoted < parts.size(); quoted += 2)
    text += "module " + parts[quoted].str() + " {}\n";
  if (text.empty() || !writeText(stubs, text).ok())
    return printed;
  return runProgram(invocation.add({"-Xcc", "-fmodule-map-file=" + stubs}));
}

/// The bytes of the stored module, or an empty string if the text has errors.
static std::string storeText(StringRef name, const std::string &text,
                             unsigned threads) {
  Context context;
  Diagnostics diagnostics;
  ParsedModule parsed = parseModule(
      context, llvm::MemoryBuffer::getMemBuffer(text, name), diagnostics,
      {.allowUnknownInstructions = true, .threads = threads});
  parsed.module->name = context.getName(name);
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  // A function that cannot be read only lacks its body.
  if (parsed.hasAllItems && !text.empty())
    std::ignore = writeBinary(*parsed.module, os);
  return bytes;
}

static absl::StatusOr<ModuleBuffer>
getLibraryModule(Installation &installation, StringRef name, bool mayReuse) {
  std::string source = installation.moduleFile(name);
  if (source.empty())
    return absl::NotFoundError(
        ("the toolchain has no module '" + name + "'").str());
  std::string folderName =
      ("library/" + name + "-" + digest({stampOf(source)})).str();
  if (std::string cached =
          installation.cachePath(folderName + "/" + storedName);
      mayReuse)
    if (ModuleBuffer buffer = mapIfSealed(cached))
      return buffer;

  Installation::Activity activity(installation,
                                  "Reading the toolchain's module " + name);
  absl::StatusOr<BuildFolder> folder = installation.openFolder(folderName);
  std::string stored;
  std::optional<BuildStep> failure;
  absl::Status unprintable = absl::NotFoundError(
      ("the toolchain cannot print its module '" + name + "'").str());
  if (folder.ok()) {
    // Another run may have done the work while this one waited.
    stored = *folder / storedName;
    if (ModuleBuffer buffer = mayReuse ? mapIfSealed(stored) : nullptr)
      return buffer;
    // The cause may be mended, as by installing the C library's headers, so a
    // failure is remembered only for the day.
    failure.emplace(*folder / "failure.json",
                    std::to_string(time(nullptr) / (24L * 60 * 60)));
    if (mayReuse && failure->lastResult())
      return unprintable;
  }

  absl::StatusOr<Outcome> printed =
      printModule(installation, source, name,
                  folder.ok() ? *folder / "stubs.modulemap" : "");
  if (!printed.ok() || printed->ending.wasInterrupted())
    return unprintable;
  std::string bytes =
      printed->ending.isSuccess()
          ? storeText(name, printed->output, installation.options.threads)
          : "";
  if (bytes.empty()) {
    if (failure)
      failure->finish({}, {});
    return unprintable;
  }
  if (folder.ok() && writeText(stored, bytes).ok())
    sealFile(stored);
  return ModuleBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(bytes, folder.ok() ? stored : name));
}

absl::StatusOr<ModuleBuffer> Toolchain::libraryModule(StringRef name) {
  return getLibraryModule(*state, name, /*mayReuse=*/true);
}

absl::StatusOr<ModuleBuffer> Toolchain::refillLibraryModule(StringRef name) {
  return getLibraryModule(*state, name, /*mayReuse=*/false);
}
