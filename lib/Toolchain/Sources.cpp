// Compiles Swift files and packages to SIL.

#include "PackagePlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace witness;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static constexpr StringRef manifestName = "Package.swift";

bool witness::isSwiftPackage(StringRef input) {
  return path::filename(input) == manifestName ||
         fs::is_regular_file(joinPath(input, manifestName));
}

bool witness::isSwiftFile(StringRef input) {
  return input.ends_with(".swift") && !isSwiftPackage(input);
}

static bool isModuleName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) && name != "Swift" &&
         name != "Builtin" && llvm::all_of(name, [](char c) {
           return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c);
         });
}

std::string witness::defaultModuleName(ArrayRef<std::string> files) {
  StringRef stem = files.size() == 1 ? path::stem(files.front()) : "";
  return isModuleName(stem) ? stem.str() : "main";
}

static absl::Status cannotRead(StringRef input, std::error_code error) {
  return absl::UnavailableError(
      ("cannot read '" + input + "': " + error.message()).str());
}

/// Records are JSON, and swiftc crashes on such text.
static absl::Status requireUTF8(ArrayRef<std::string> words) {
  for (const std::string &word : words)
    if (!llvm::json::isUTF8(word))
      return absl::InvalidArgumentError("swiftc cannot take '" + word +
                                        "', which is not UTF-8");
  return absl::OkStatus();
}

absl::StatusOr<CompiledSources>
witness::compileFiles(Toolchain &toolchain, ArrayRef<std::string> files,
                      const CompileOptions &options) {
  SwiftModule module{options.moduleName.empty() ? defaultModuleName(files)
                                                : options.moduleName};
  if (!isModuleName(module.name))
    return absl::InvalidArgumentError("'" + module.name +
                                      "' cannot be the name of a Swift module");
  if (files.size() == 1)
    module.kind = SwiftModule::Kind::Either;
  for (const std::string &file : files) {
    if (std::error_code error = fs::access(file, fs::AccessMode::Exist))
      return cannotRead(file, error);
    module.sources.push_back(absolutePath(file));
    if (path::filename(file) == "main.swift")
      module.kind = SwiftModule::Kind::Program;
  }

  // Each variant has its own folder, since one run may need several.
  std::string workingFolder = absolutePath(".");
  Strings identity = module.sources;
  llvm::append_range(identity, options.swiftcFlags);
  identity.push_back(module.name);
  if (!options.swiftcFlags.empty())
    identity.push_back(workingFolder);
  if (absl::Status status = requireUTF8(identity); !status.ok())
    return status;
  absl::StatusOr<BuildFolder> folder =
      toolchain.installation().openFolder("files/" + digest(identity));
  if (!folder.ok())
    return folder.status();
  return compileModules(toolchain.installation(), *folder, module,
                        workingFolder, options);
}

absl::StatusOr<CompiledSources>
witness::compilePackage(Toolchain &toolchain, StringRef input,
                        const CompileOptions &options) {
  std::string manifest =
      fs::is_directory(input) ? joinPath(input, manifestName) : input.str();
  llvm::SmallString<256> real;
  std::error_code error = fs::access(manifest, fs::AccessMode::Exist);
  if (error ||
      (error = fs::real_path(path::parent_path(absolutePath(manifest)), real)))
    return cannotRead(manifest, error);
  std::string root(real);
  if (absl::Status status = requireUTF8(root); !status.ok())
    return status;

  Installation &installation = toolchain.installation();
  absl::StatusOr<BuildFolder> folder =
      installation.openFolder("packages/" + digest(root));
  if (!folder.ok())
    return folder.status();
  absl::StatusOr<PackagePlan> plan =
      planPackage(installation, *folder, root, options);
  if (!plan.ok())
    return plan.status();
  absl::StatusOr<CompiledSources> compiled =
      compileModules(installation, *folder, plan->modules, root, options);
  if (compiled.ok())
    compiled->c.merge(std::move(plan->c));
  return compiled;
}
