// Asks SwiftPM how it would build a package.

#include "PackagePlan.h"
#include "BuildManifest.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>
#include <set>

using namespace witness;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;
namespace path = llvm::sys::path;

using NameSet = std::set<std::string>;

/// The names, and all that `successors` leads to from them.
static NameSet
closeOver(NameSet names,
          function_ref<Strings(const std::string &)> successors) {
  for (Strings pending(names.begin(), names.end()); !pending.empty();) {
    Strings next = successors(pending.back());
    pending.pop_back();
    for (std::string &name : next)
      if (names.insert(name).second)
        pending.push_back(std::move(name));
  }
  return names;
}

/// Leaves out `alone`, and each of `withValue` with the word after it.
static Strings dropFlags(ArrayRef<std::string> flags, ArrayRef<StringRef> alone,
                         ArrayRef<StringRef> withValue) {
  Strings kept;
  for (size_t index = 0; index < flags.size(); ++index) {
    StringRef flag = flags[index];
    if (llvm::is_contained(withValue, flag))
      ++index;
    else if (flag.starts_with("-X") && index + 1 < flags.size())
      llvm::append_range(kept, flags.slice(index++, 2));
    else if (!llvm::is_contained(alone, flag))
      kept.push_back(flag.str());
  }
  return kept;
}

/// What is left says what the code means, and not what to make of it.
static Strings keepSwiftFlags(ArrayRef<std::string> all) {
  // `-enable-testing` would make internal functions public.
  Strings flags =
      dropFlags(all,
                {"-incremental", "-enable-batch-mode", "-serialize-diagnostics",
                 "-parseable-output", "-emit-objc-header", "-enable-testing",
                 "-parse-as-library", "-color-diagnostics"},
                {"-emit-objc-header-path", "-emit-module-interface-path",
                 "-num-threads", "-module-cache-path", "-index-store-path"});
  llvm::erase_if(flags, [](StringRef flag) {
    return flag.consume_front("-j") && llvm::all_of(flag, llvm::isDigit);
  });
  // Top-level code is in `main`, as it is for loose files.
  auto rename = llvm::find(flags, "-entry-point-function-name");
  if (rename != flags.begin() && flags.end() - rename >= 3)
    flags.erase(rename - 1, rename + 3);
  return flags;
}

namespace {
class Planner {
public:
  Planner(Installation &installation, const BuildFolder &folder,
          const std::string &root, const CompileOptions &options)
      : installation(installation), folder(folder), root(root),
        options(options) {}

  absl::StatusOr<PackagePlan> plan();

  /// The files that the plan depends on, and those that it made.
  Strings inputs, outputs;

private:
  absl::Status makeWorkspace();
  Invocation swiftPM(StringRef tool, ArrayRef<std::string> arguments) const;
  absl::Status build(const Strings &arguments, const llvm::Twine &what);
  absl::Status askSwiftPM();
  void listInputs();

  NameSet findOwnModules() const;
  Strings dependenciesOf(const std::string &module) const;
  absl::StatusOr<SwiftModule> prepareModule(const std::string &name);
  absl::Status generate(const std::string &file);
  absl::Status addCTargets(const NameSet &modules, CSources &sources);

  Installation &installation;
  const BuildFolder &folder;
  const std::string &root;
  const CompileOptions &options;
  const std::string scratch = folder / "swiftpm",
                    workspace = folder / "package.xcworkspace";

  /// `swift package describe`, and the plan in its two forms.
  json::Value package = nullptr, description = nullptr;
  std::optional<BuildManifest> manifest;
  /// By module, without those that are built to run in the compiler.
  std::map<std::string, const json::Value *> swiftCommands;
  NameSet builtMacros;
};
} // namespace

/// SwiftPM rewrites the `Package.resolved` of a package, but for a package in a
/// workspace it uses the workspace's. So that gets a copy.
absl::Status Planner::makeWorkspace() {
  std::string shared = joinPath(workspace, "xcshareddata/swiftpm"), location;
  std::ignore = fs::create_directories(shared);
  std::string mirrors = joinPath(root, ".swiftpm/configuration"),
              link = joinPath(shared, "configuration");
  std::ignore = fs::remove(link);
  if (fs::exists(mirrors))
    std::ignore = fs::create_link(mirrors, link);
  std::string pins = joinPath(root, "Package.resolved");
  llvm::append_range(inputs, Strings{mirrors, pins});
  if (fs::exists(pins))
    if (absl::Status status =
            writeText(joinPath(shared, "Package.resolved"), readText(pins));
        !status.ok())
      return status;

  llvm::raw_string_ostream os(location);
  llvm::printHTMLEscaped(root, os);
  return writeText(joinPath(workspace, "contents.xcworkspacedata"),
                   "<Workspace version=\"1.0\"><FileRef location=\"absolute:" +
                       location + "\"></FileRef></Workspace>\n");
}

Invocation Planner::swiftPM(StringRef tool,
                            ArrayRef<std::string> arguments) const {
  std::string modules = installation.moduleCache();
  Invocation invocation{{installation.program(tool), "--scratch-path", scratch,
                         "--multiroot-data-file", workspace},
                        root,
                        {"SWIFT_EXEC=" + installation.program("swiftc"),
                         "SWIFTPM_MODULECACHE_OVERRIDE=" + modules}};
  if (installation.options.threads)
    invocation.add({"--jobs", std::to_string(installation.options.threads)});
  return invocation.add({"--build-system", "native", "--disable-index-store"})
      .add(arguments);
}

absl::Status Planner::build(const Strings &arguments, const llvm::Twine &what) {
  Installation::Activity activity(installation, "Building " + what);
  return installation.run(swiftPM("swift-build", arguments), "build " + what)
      .status();
}

absl::Status Planner::askSwiftPM() {
  Installation::Activity activity(installation, "Planning the package's build");
  std::string action = "plan the build of '" + root + "'";
  absl::StatusOr<std::string> answer = installation.run(
      swiftPM("swift-build", {"--disable-build-manifest-caching",
                              "--print-manifest-job-graph"}),
      action);
  if (answer.ok())
    answer = installation.run(
        swiftPM("swift-package", {"describe", "--type", "json"}), action);
  if (!answer.ok())
    return answer.status();
  // A manifest may print too.
  StringRef text = *answer;
  package =
      parseJson(text.substr(text.starts_with("{\n") ? 0 : text.find("\n{\n")));
  manifest.emplace(readText(joinPath(scratch, "debug.yaml")));

  std::error_code error;
  for (fs::directory_iterator entry(scratch, error), end;
       !error && entry != end; entry.increment(error))
    if (std::string file = joinPath(entry->path(), "debug/description.json");
        fs::exists(file))
      description = parseJson(readText(file));
  const json::Object *commands =
      memberOf(description, "swiftCommands").getAsObject();
  if (!commands || !package.getAsObject() || manifest->commands.empty())
    return absl::FailedPreconditionError(
        "cannot " + action +
        ": this release of SwiftPM writes its plan in an "
        "unknown form; pass the package's SIL instead");
  for (const auto &[name, command] : *commands)
    if (!stringOf(command, "importPath").ends_with("-tool"))
      swiftCommands[stringOf(command, "moduleName")] = &command;
  return absl::OkStatus();
}

/// Dependencies that were fetched change only with the pins.
void Planner::listInputs() {
  for (const json::Value &target : arrayOf(package, "targets"))
    if (stringOf(target, "type") != "test")
      inputs.push_back(absolutePath(stringOf(target, "path"), root));
  json::Value state =
      parseJson(readText(joinPath(scratch, "workspace-state.json")));
  for (const json::Value &dependency :
       arrayOf(memberOf(state, "object"), "dependencies"))
    if (std::string local = stringOf(memberOf(dependency, "state"), "path");
        !local.empty())
      inputs.push_back(local);
}

/// A target that serves a plugin or a macro counts only if the package also
/// offers it as a library.
NameSet Planner::findOwnModules() const {
  std::map<std::string, const json::Value *> targets;
  NameSet tools, offered, modules;
  for (const json::Value &target : arrayOf(package, "targets")) {
    std::string name = stringOf(target, "name"),
                type = stringOf(target, "type");
    targets[name] = &target;
    if (type == "plugin" || type == "macro")
      tools.insert(name);
  }
  tools = closeOver(tools, [&](const std::string &name) {
    return targets.contains(name)
               ? stringsOf(*targets[name], "target_dependencies")
               : Strings();
  });
  for (const json::Value &product : arrayOf(package, "products"))
    if (!arrayOf(memberOf(product, "type"), "library").empty())
      for (const std::string &name : stringsOf(product, "targets"))
        offered.insert(name);
  for (const auto &[name, target] : targets)
    if (std::string type = stringOf(*target, "type"),
        module = stringOf(*target, "c99name");
        (type == "library" || type == "executable") &&
        (!tools.contains(name) || offered.contains(name)) &&
        swiftCommands.contains(module))
      modules.insert(module);
  return modules;
}

Strings Planner::dependenciesOf(const std::string &module) const {
  Strings names;
  for (const json::Value &input :
       arrayOf(*swiftCommands.at(module), "inputs")) {
    std::string file = stringOf(input, "name");
    if (auto other = swiftCommands.find(path::stem(file).str());
        other != swiftCommands.end() &&
        stringOf(*other->second, "moduleOutputPath") == file)
      names.push_back(other->first);
  }
  return names;
}

/// Runs the plugin's command that makes a file, if there is one and its result
/// is out of date. Planning has built the plugin's tools.
absl::Status Planner::generate(const std::string &file) {
  const BuildCommand *command = manifest->producerOf(file);
  if (!command) {
    // SwiftPM and plugins write some files while planning.
    (StringRef(file).starts_with(scratch) ? outputs : inputs).push_back(file);
    return absl::OkStatus();
  }
  if (command->tool != "shell" || command->invocation.arguments.empty() ||
      StringRef(command->name).starts_with("C.") ||
      llvm::is_contained(outputs, file))
    return absl::OkStatus();
  llvm::append_range(outputs, command->outputs);
  for (const std::string &input : command->inputs)
    if (absl::Status status = generate(input); !status.ok())
      return status;

  Invocation invocation = command->invocation;
  if (invocation.folder.empty())
    invocation.folder = root;
  Strings settings = invocation.arguments;
  llvm::append_range(settings, invocation.environment);
  llvm::append_range(settings, command->inputs);
  BuildStep step(folder / ("plugin-" + digest(command->outputs) + ".json"),
                 settings);
  if (step.lastResult())
    return absl::OkStatus();
  for (const std::string &output : command->outputs)
    std::ignore = fs::create_directories(path::parent_path(output));
  StringRef name = path::filename(file);
  Installation::Activity activity(installation, "Generating " + name);
  absl::Status status =
      installation.run(invocation, "generate '" + name + "'").status();
  if (status.ok())
    step.finish(command->inputs, command->outputs);
  return status;
}

absl::StatusOr<SwiftModule> Planner::prepareModule(const std::string &name) {
  const json::Value &command = *swiftCommands.at(name);
  Strings flags = stringsOf(command, "otherArguments");
  bool isLibrary = memberOf(command, "isLibrary") == true ||
                   llvm::is_contained(flags, "-parse-as-library");
  SwiftModule module{
      name, isLibrary ? SwiftModule::Kind::Library : SwiftModule::Kind::Program,
      stringsOf(command, "sources"), keepSwiftFlags(flags),
      dependenciesOf(name)};

  absl::Status status;
  for (size_t index = 0; index < flags.size() && status.ok(); ++index) {
    if (StringRef(flags[index]).starts_with("-fmodule-map-file="))
      status = generate(StringRef(flags[index]).split('=').second.str());
    // -Xfrontend -load-plugin-executable -Xfrontend FOLDER/PRODUCT-tool#MODULE
    if (flags[index] != "-load-plugin-executable" || index + 2 >= flags.size())
      continue;
    std::string file = StringRef(flags[index + 2]).rsplit('#').first.str();
    module.macros.push_back(absolutePath(file, root));
    StringRef product = path::filename(file);
    product.consume_back("-tool");
    if (manifest->producerOf(file) && builtMacros.insert(file).second) {
      outputs.push_back(file);
      status = build({"--product", product.str()}, "macro '" + product + "'");
    }
  }

  bool embedsResources = false;
  for (const std::string &source : module.sources) {
    if (status.ok())
      status = generate(source);
    const BuildCommand *producer = manifest->producerOf(source);
    if (producer && producer->tool != "shell") {
      embedsResources = true;
      outputs.push_back(source);
    }
  }
  // Only SwiftPM can write that source, and only by building the target.
  const BuildCommand *compilation =
      manifest->producerOf(stringOf(command, "moduleOutputPath"));
  if (status.ok() && embedsResources && compilation) {
    // The command is `C.TARGET-TRIPLE-debug.module`.
    std::string imports = stringOf(command, "importPath");
    StringRef triple =
        path::filename(path::parent_path(path::parent_path(imports)));
    StringRef target = StringRef(compilation->name)
                           .drop_front(2)
                           .rsplit(triple)
                           .first.drop_back();
    Strings arguments = {"--target", target.str()};
    for (const std::string &flag : options.swiftcFlags)
      llvm::append_range(arguments, Strings{"-Xswiftc", flag});
    status = build(arguments, "target '" + target + "'");
  }
  if (!status.ok())
    return status;
  return module;
}

absl::Status Planner::addCTargets(const NameSet &modules, CSources &sources) {
  // An object is somewhere in `debug/TARGET.build`.
  auto targetOf = [&](StringRef object) {
    return object.drop_front(std::min(scratch.size(), object.size()))
        .split("/debug/")
        .second.split(".build/")
        .first.str();
  };
  NameSet targets;
  for (const std::string &module : modules)
    for (const json::Value &input : arrayOf(*swiftCommands[module], "inputs"))
      if (std::string file = stringOf(input, "name"); file.ends_with(".o"))
        targets.insert(targetOf(file));
  targets = closeOver(targets, [&](const std::string &target) {
    return stringsOf(memberOf(description, "targetDependencyMap"), target);
  });

  for (const BuildCommand &command : manifest->commands) {
    const Strings &arguments = command.invocation.arguments;
    // Libraries show only where something is linked.
    if (llvm::is_contained(arguments, "-emit-executable") ||
        llvm::is_contained(arguments, "-emit-library"))
      for (StringRef flag : arguments)
        if (flag.size() > 2 &&
            (flag.starts_with("-l") || flag.starts_with("-L")))
          sources.linkerFlags.push_back(flag.str());
    auto source = llvm::find(arguments, "-c");
    if (command.tool != "clang" || arguments.end() - source < 2 ||
        !targets.contains(targetOf(command.name)))
      continue;
    for (const std::string &input : command.inputs)
      if (absl::Status status = generate(input); !status.ok())
        return status;
    sources.files.push_back({source[1], root,
                             dropFlags(ArrayRef(arguments).drop_front(),
                                       {"-MD"}, {"-c", "-o", "-MT", "-MF"})});
  }
  return absl::OkStatus();
}

absl::StatusOr<PackagePlan> Planner::plan() {
  absl::Status status = makeWorkspace();
  if (status.ok())
    status = askSwiftPM();
  if (!status.ok())
    return status;
  listInputs();

  NameSet own = findOwnModules();
  if (own.empty())
    return absl::FailedPreconditionError(
        "the package in '" + root + "' has no Swift library or executable");
  NameSet needed = closeOver(
      own, [&](const std::string &name) { return dependenciesOf(name); });
  for (const json::Value &target : arrayOf(package, "targets"))
    own.insert(stringOf(target, "c99name"));
  PackagePlan plan;
  for (const std::string &name : needed) {
    absl::StatusOr<SwiftModule> module = prepareModule(name);
    if (!module.ok())
      return module.status();
    module->isDependency = !own.contains(name);
    plan.modules.push_back(std::move(*module));
  }
  if (status = addCTargets(needed, plan.c); !status.ok())
    return status;
  return plan;
}

static json::Value encodePlan(const PackagePlan &plan) {
  json::Array files;
  for (const CSources::File &file : plan.c.files)
    files.push_back(json::Object{{"path", file.path}, {"flags", file.flags}});
  return json::Object{{"modules", plan.modules},
                      {"cFiles", std::move(files)},
                      {"linkerFlags", plan.c.linkerFlags}};
}

static PackagePlan decodePlan(const json::Value &value,
                              const std::string &root) {
  PackagePlan plan;
  for (const json::Value &module : arrayOf(value, "modules"))
    plan.modules.push_back(swiftModuleOf(module));
  for (const json::Value &file : arrayOf(value, "cFiles"))
    plan.c.files.push_back(
        {stringOf(file, "path"), root, stringsOf(file, "flags")});
  plan.c.linkerFlags = stringsOf(value, "linkerFlags");
  return plan;
}

absl::StatusOr<PackagePlan>
witness::planPackage(Installation &installation, const BuildFolder &folder,
                     const std::string &root, const CompileOptions &options) {
  // A manifest may read the environment. A shell changes these by itself.
  Strings settings = currentEnvironment(), manifests;
  llvm::erase_if(settings, [](StringRef variable) {
    return llvm::is_contained({"_", "PWD", "OLDPWD", "SHLVL"},
                              variable.split('=').first);
  });
  // There may be one for each release, as `Package@swift-6.swift`.
  std::error_code error;
  for (fs::directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error))
    if (StringRef name = path::filename(entry->path());
        name.starts_with("Package") && name.ends_with(".swift"))
      manifests.push_back(entry->path());
  llvm::append_range(settings, manifests);
  llvm::sort(settings);

  BuildStep step(folder / "plan.json", settings);
  if (std::optional<json::Value> last = step.lastResult())
    return decodePlan(*last, root);
  Planner planner(installation, folder, root, options);
  planner.inputs = manifests;
  absl::StatusOr<PackagePlan> plan = planner.plan();
  if (plan.ok())
    step.finish(planner.inputs, planner.outputs, encodePlan(*plan));
  return plan;
}
