// Turns the Swift files and packages on a command line into SIL.

#include "Session.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

static InputModule toInput(CompiledModule &module) {
  return {std::move(module.sil), module.name, /*isCompiled=*/true};
}

const absl::StatusOr<std::unique_ptr<Toolchain>> &SwiftInputs::toolchain() {
  std::call_once(searched, [&] {
    llvm::raw_fd_ostream &os = llvm::errs();
    if (options.toolchain == "none")
      found = absl::NotFoundError("--toolchain=none was given");
    else
      found = Toolchain::find({.folder = options.toolchain,
                               .messages = &os,
                               .progress = os.has_colors() ? &os : nullptr,
                               .threads = options.threads});
  });
  return found;
}

absl::StatusOr<std::vector<CompiledModule>>
SwiftInputs::compile(ArrayRef<std::string> paths,
                     const std::string &moduleName) {
  if (!toolchain().ok())
    return absl::FailedPreconditionError(
        llvm::formatv("'{0}' needs a Swift toolchain, but {1}; name one with "
                      "--toolchain=FOLDER, or give SIL",
                      paths.front(), messageOf(found.status()))
            .str());
  CompileOptions how{options.swiftcFlags, moduleName, options.retryFlags};
  absl::StatusOr<CompiledSources> compiled =
      isSwiftPackage(paths.front())
          ? compilePackage(**found, paths.front(), how)
          : compileFiles(**found, paths, how);
  if (!compiled.ok())
    return compiled.status();
  (cSources ? *cSources : cSources.emplace()).merge(std::move(compiled->c));
  for (const CompiledModule &module : compiled->modules)
    llvm::append_range(sources[module.name], module.sources);
  return std::move(compiled->modules);
}

absl::Status SwiftInputs::readPackage(const std::string &path,
                                      std::vector<InputModule> &inputs) {
  absl::StatusOr<std::vector<CompiledModule>> modules = compile(path, "");
  if (!modules.ok())
    return modules.status();
  size_t before = inputs.size();
  SmallVector<StringRef> own;
  for (CompiledModule &module : *modules) {
    bool isInput = options.moduleName.empty()
                       ? !module.isDependency
                       : options.moduleName == module.name;
    (isInput ? inputs : libraries).push_back(toInput(module));
    if (!module.isDependency)
      own.push_back(module.name);
  }
  size_t count = inputs.size() - before;
  if (count == 0)
    return absl::InvalidArgumentError(
        llvm::formatv("the package '{0}' has no module '{1}', only {2}", path,
                      options.moduleName, llvm::join(own, ", "))
            .str());
  if (count > 1 && options.arity != InputArity::Many)
    return absl::InvalidArgumentError(
        llvm::formatv("the package '{0}' has several modules; choose one of "
                      "{1} with --module-name",
                      path, llvm::join(own, ", "))
            .str());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<InputModule>> SwiftInputs::readInputs() {
  // A folder that is no toolchain is wrong usage, even if none is needed.
  if (!options.toolchain.empty() && options.toolchain != "none" &&
      !toolchain().ok())
    return found.status();
  std::vector<std::string> paths = options.inputs, files;
  if (paths.empty())
    paths.emplace_back("-");
  if (llvm::count(paths, "-") > 1)
    return absl::InvalidArgumentError("standard input can be read only once");
  llvm::copy_if(paths, std::back_inserter(files), isSwiftFile);
  if (options.arity == InputArity::One && paths.size() > 1 && files != paths)
    return absl::InvalidArgumentError(
        "this command takes one module, so several inputs must all be Swift "
        "files; 'witness-opt link' merges modules");
  bool areReleases = options.arity == InputArity::Releases;
  std::string moduleName = options.moduleName;
  if (areReleases && moduleName.empty() && !files.empty())
    moduleName = defaultModuleName(files.back());

  std::vector<InputModule> inputs;
  for (const std::string &path : paths) {
    if (isSwiftPackage(path)) {
      if (absl::Status status = readPackage(path, inputs); !status.ok())
        return status;
    } else if (!isSwiftFile(path)) {
      absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
          readInput(path);
      if (!buffer.ok())
        return buffer.status();
      inputs.push_back({std::move(*buffer), options.moduleName});
    } else if (!files.empty()) {
      absl::StatusOr<std::vector<CompiledModule>> modules =
          compile(areReleases ? std::vector{path} : std::exchange(files, {}),
                  moduleName);
      if (!modules.ok())
        return modules.status();
      inputs.push_back(toInput(modules->front()));
    }
  }
  return inputs;
}

/// A package's folder with module files in it stands for those.
bool SwiftInputs::isSourceLibrary(StringRef path) {
  if (!llvm::sys::fs::is_directory(path))
    return isSwiftFile(path) || isSwiftPackage(path);
  return isSwiftPackage(path) &&
         listModuleFiles(path).value_or(std::vector<std::string>()).empty();
}

absl::Status SwiftInputs::addLibrary(const std::string &path) {
  std::vector<std::string> paths;
  // All Swift files form one module, which stands where the first does.
  for (const std::string &other : options.searchPath)
    if ((isSwiftFile(path) ? isSwiftFile(other) : other == path) &&
        !llvm::is_contained(paths, other) &&
        llvm::none_of(options.inputs, [&](const std::string &input) {
          return llvm::sys::fs::equivalent(input, other);
        }))
      paths.push_back(other);
  if (paths.empty() || paths.front() != path)
    return absl::OkStatus();
  absl::StatusOr<std::vector<CompiledModule>> modules = compile(paths, "");
  if (!modules.ok())
    return modules.status();
  for (CompiledModule &module : *modules)
    libraries.push_back(toInput(module));
  return absl::OkStatus();
}
