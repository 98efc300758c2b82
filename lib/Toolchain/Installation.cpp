// Finds a toolchain and the cache, and tells the user of the work.

#include "Installation.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace witness;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static std::string findCompiler(StringRef folder) {
  if (folder.empty()) {
    llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName("swiftc");
    return found ? *found : "";
  }
  for (StringRef place : {"swiftc", "bin/swiftc", "usr/bin/swiftc"})
    if (fs::can_execute(joinPath(folder, place)))
      return joinPath(folder, place);
  return "";
}

/// The folder that holds `bin` and `lib`, or empty.
static std::string findRoot(const std::string &compiler) {
  auto above = [](StringRef file) {
    std::string root = path::parent_path(path::parent_path(file)).str();
    return fs::can_execute(joinPath(root, "bin/swift-frontend")) ? root : "";
  };
  llvm::SmallString<256> real;
  if (fs::real_path(compiler, real))
    return "";
  if (std::string root = above(real); !root.empty())
    return root;
  // A proxy may choose another toolchain each time, so this is not cached.
  absl::StatusOr<Outcome> answer =
      runProgram({.arguments = {compiler, "-print-target-info"},
                  .hasOwnTemporaryFolder = true});
  if (!answer.ok())
    return "";
  std::string resources = stringOf(memberOf(parseJson(answer->output), "paths"),
                                   "runtimeResourcePath");
  return resources.empty() ? "" : above(resources);
}

absl::StatusOr<std::unique_ptr<Toolchain>>
Toolchain::find(ToolchainOptions options) {
  std::string compiler = findCompiler(options.folder);
  if (compiler.empty())
    return absl::NotFoundError(options.folder.empty()
                                   ? "there is no swiftc on PATH"
                                   : "there is no swiftc in '" +
                                         options.folder + "'");
  std::string root = findRoot(compiler);
  if (root.empty())
    return absl::NotFoundError("'" + compiler +
                               "' does not lead to a Swift toolchain");
  return std::unique_ptr<Toolchain>(new Toolchain(
      std::make_unique<Installation>(std::move(root), std::move(options))));
}

Toolchain::Toolchain(std::unique_ptr<Installation> state)
    : state(std::move(state)) {}
Toolchain::~Toolchain() = default;

Installation::Installation(std::string root, ToolchainOptions options)
    : options(std::move(options)), root(std::move(root)) {
  llvm::SmallString<256> cache(this->options.cacheFolder);
  if (cache.empty() && path::cache_directory(cache)) {
    // The XDG specification says to ignore an empty or relative setting.
    if (!path::is_absolute(cache) && path::home_directory(cache))
      path::append(cache, ".cache");
    path::append(cache, "witness-opt");
  }
  // Asking the compiler for its version would take longer than most runs do.
  if (!cache.empty())
    cacheRoot = joinPath(
        absolutePath(cache),
        digest({stampOf(program("swift-frontend")), sourceFingerprint}));
}

Installation::~Installation() {
  if (!temporaryRoot.empty())
    std::ignore = fs::remove_directories(temporaryRoot);
}

std::string Installation::moduleFile(StringRef name) const {
  if (name.contains('/'))
    return "";
  auto [architecture, rest] = StringRef(LLVM_HOST_TRIPLE).split('-');
  std::string module = resource(
      (rest.contains("linux") ? "linux/" : "macosx/") + name + ".swiftmodule");
  if (fs::is_regular_file(module))
    return module;
  std::error_code error;
  for (fs::directory_iterator entry(module, error), end; !error && entry != end;
       entry.increment(error))
    if (StringRef file = path::filename(entry->path());
        file.starts_with(architecture) && file.ends_with(".swiftmodule"))
      return entry->path();
  return "";
}

std::string Installation::cachePath(const llvm::Twine &name) const {
  return cacheRoot.empty() ? "" : joinPath(cacheRoot, name);
}

absl::StatusOr<BuildFolder> Installation::openFolder(const llvm::Twine &name) {
  if (!cacheRoot.empty())
    if (auto folder = BuildFolder::open(cachePath(name)); folder.ok())
      return folder;
  {
    std::lock_guard lock(mutex);
    if (temporaryRoot.empty()) {
      llvm::SmallString<256> created;
      if (std::error_code error =
              fs::createUniqueDirectory("witness-opt", created))
        return absl::UnavailableError(
            "cannot write to the cache folder or to a temporary one: " +
            error.message());
      temporaryRoot = absolutePath(created);
    }
  }
  return BuildFolder::open(joinPath(temporaryRoot, name));
}

std::string Installation::moduleCache() {
  absl::StatusOr<BuildFolder> folder = openFolder("c-modules");
  return folder.ok() ? folder->path : cachePath("c-modules");
}

absl::StatusOr<std::string> Installation::run(const Invocation &invocation,
                                              const llvm::Twine &action) {
  absl::StatusOr<Outcome> outcome = runProgram(invocation);
  if (!outcome.ok())
    return outcome.status();
  if (!outcome->ending.isSuccess())
    return reportFailure(invocation, *outcome, action);
  return std::move(outcome->output);
}

static constexpr StringRef clearLine = "\r\x1B[K";

absl::Status Installation::reportFailure(const Invocation &invocation,
                                         const Outcome &outcome,
                                         const llvm::Twine &action) {
  if (options.messages) {
    std::lock_guard lock(mutex);
    if (options.progress)
      *options.progress << clearLine;
    // SwiftPM passes on the compiler's messages as its standard output.
    for (StringRef text :
         {StringRef(outcome.output), StringRef(outcome.errors)})
      for (; !text.empty(); text = text.split('\n').second)
        // The user did not give that option, and cannot act on the warning.
        if (!text.starts_with("warning: --multiroot-data-file"))
          *options.messages << makePrintable(text.split('\n').first) << '\n';
  }
  return absl::FailedPreconditionError(
      ("cannot " + action + ": " + path::filename(invocation.arguments[0]) +
       " " + outcome.ending.describe())
          .str());
}

void Installation::showProgress() {
  if (!options.progress)
    return;
  // A line that wraps could not be cleared.
  constexpr size_t width = 72;
  *options.progress << clearLine;
  if (!activities.empty())
    *options.progress << makePrintable(
                             StringRef(activities.back()).take_front(width))
                      << "...";
  options.progress->flush();
}

Installation::Activity::Activity(Installation &installation,
                                 const llvm::Twine &text)
    : installation(installation) {
  std::lock_guard lock(installation.mutex);
  entry =
      installation.activities.insert(installation.activities.end(), text.str());
  installation.showProgress();
}

Installation::Activity::~Activity() {
  std::lock_guard lock(installation.mutex);
  installation.activities.erase(entry);
  installation.showProgress();
}
