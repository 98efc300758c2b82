// Compiles Swift modules to SIL, for loose files and packages alike.

#include "SwiftCompiler.h"
#include "witness/Support/Parallel.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <condition_variable>
#include <map>
#include <set>

using namespace witness;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

json::Value witness::toJSON(const SwiftModule &module) {
  return json::Object{{"name", module.name},
                      {"kind", int(module.kind)},
                      {"sources", module.sources},
                      {"flags", module.flags},
                      {"dependencies", module.dependencies},
                      {"macros", module.macros},
                      {"isDependency", module.isDependency}};
}

SwiftModule witness::swiftModuleOf(const json::Value &value) {
  return {stringOf(value, "name"),
          SwiftModule::Kind(memberOf(value, "kind").getAsInteger().value_or(0)),
          stringsOf(value, "sources"),
          stringsOf(value, "flags"),
          stringsOf(value, "dependencies"),
          stringsOf(value, "macros"),
          memberOf(value, "isDependency") == true};
}

/// For `import A.B`, both `A` and `A.B`, since `B` may be a submodule.
static Strings findImports(StringRef sil) {
  llvm::Regex pattern("^(@[^ ]+ |[a-z]+ )*import ([a-z]+ )?([[:alnum:]_.]+)$");
  std::set<std::string> imports;
  SmallVector<StringRef> groups;
  while (!sil.empty()) {
    StringRef line;
    std::tie(line, sil) = sil.split('\n');
    if (!line.starts_with(" ") && line.contains("import ") &&
        pattern.match(line, &groups))
      imports.insert({groups[3].split('.').first.str(), groups[3].str()});
  }
  imports.erase("Builtin");
  return {imports.begin(), imports.end()};
}

/// Picks from swiftc's flags those that it would give to clang or the linker.
static void translateFlags(ArrayRef<std::string> flags, CSources::Scope &scope,
                           Strings &linkerFlags) {
  for (size_t index = 0; index < flags.size(); ++index) {
    StringRef flag = flags[index];
    auto takeValue = [&] {
      return index + 1 < flags.size() ? flags[++index] : "";
    };
    auto joinedValue = [&] {
      return flag.size() > 2 ? flag.drop_front(2).str() : takeValue();
    };
    if (flag == "-Xcc")
      scope.flags.push_back(takeValue());
    else if (flag == "-Xllvm")
      takeValue();
    else if (flag == "-sdk")
      scope.flags.push_back("--sysroot=" + takeValue());
    else if (flag == "-Isystem")
      scope.flags.push_back("-isystem" + takeValue());
    else if (flag.starts_with("-I"))
      scope.flags.push_back("-I" + joinedValue());
    else if (flag.starts_with("-import-") && flag.ends_with("-header"))
      scope.flags.push_back("--include=" + takeValue());
    else if (flag.starts_with("-L"))
      linkerFlags.push_back("-L" + absolutePath(joinedValue(), scope.folder));
    // Options such as `-load-plugin-library` start alike.
    else if (flag.starts_with("-l") && !flag.drop_front().contains('-'))
      linkerFlags.push_back("-l" + joinedValue());
  }
}

/// A module's last compilation stays in these files.
namespace {
struct ModuleFiles {
  ModuleFiles(const BuildFolder &folder, const std::string &name)
      : sil(folder / ("sil/" + name + ".sil")),
        interface(folder / ("modules/" + name + ".swiftmodule")),
        dependencies(folder / ("sil/" + name + ".d")),
        record(folder / ("sil/" + name + ".json")) {}

  std::string sil, interface, dependencies, record;
};

class SwiftCompiler {
public:
  SwiftCompiler(Installation &installation, const BuildFolder &folder,
                ArrayRef<SwiftModule> modules, StringRef workingFolder,
                const CompileOptions &options)
      : installation(installation), folder(folder), modules(modules),
        workingFolder(workingFolder), options(options) {}

  void removeStaleFiles();
  absl::Status compileAll();
  absl::StatusOr<CompiledSources> collect();

private:
  Invocation invocationFor(const SwiftModule &module, bool isLibrary);
  absl::Status runCompiler(const SwiftModule &module);
  /// Gives the module's imports.
  absl::StatusOr<Strings> compile(const SwiftModule &module);
  Strings findCImports(const SwiftModule &module);

  Installation &installation;
  const BuildFolder &folder;
  ArrayRef<SwiftModule> modules;
  std::string workingFolder;
  const CompileOptions &options;
  /// Of the modules that are done.
  std::map<std::string, Strings> imports;
};
} // namespace

/// A module that is gone must no longer be importable.
void SwiftCompiler::removeStaleFiles() {
  for (StringRef subfolder : {"sil", "modules"}) {
    std::error_code error = fs::create_directory(folder / subfolder);
    for (fs::directory_iterator entry(folder / subfolder, error), end;
         !error && entry != end; entry.increment(error))
      if (llvm::none_of(modules, [&](const SwiftModule &module) {
            return module.name == llvm::sys::path::stem(entry->path());
          }))
        std::ignore = fs::remove(entry->path());
  }
}

Invocation SwiftCompiler::invocationFor(const SwiftModule &module,
                                        bool isLibrary) {
  ModuleFiles files(folder, module.name);
  Invocation invocation{.arguments = {installation.program("swiftc")},
                        .folder = workingFolder,
                        .hasOwnTemporaryFolder = true};
  invocation.add(module.flags)
      .add({"-module-name", module.name, "-whole-module-optimization", "-Onone",
            "-g", "-emit-sil", "-o", files.sil, "-emit-dependencies"});
  if (isLibrary)
    invocation.add({"-parse-as-library"});
  if (modules.size() > 1)
    invocation.add({"-I", folder / "modules", "-emit-module",
                    "-emit-module-path", files.interface,
                    "-no-emit-module-separately-wmo"});
  return invocation.add(options.swiftcFlags).add(module.sources);
}

absl::Status SwiftCompiler::runCompiler(const SwiftModule &module) {
  Installation::Activity activity(installation, "Compiling " + module.name);
  Invocation invocation;
  auto attempt = [&](bool isLibrary) {
    invocation = invocationFor(module, isLibrary);
    invocation.arguments.insert(
        invocation.arguments.begin() + 1,
        {"-module-cache-path", installation.moduleCache()});
    absl::StatusOr<Outcome> outcome = runProgram(invocation);
    if (options.retryFlags.empty() || !outcome.ok() ||
        outcome->ending.isSuccess() || outcome->ending.wasInterrupted())
      return outcome;
    return runProgram(invocation.add(options.retryFlags));
  };
  absl::StatusOr<Outcome> outcome =
      attempt(module.kind != SwiftModule::Kind::Program);
  if (module.kind == SwiftModule::Kind::Either && outcome.ok() &&
      !outcome->ending.isSuccess() && !outcome->ending.wasInterrupted()) {
    // Where both fail, the messages that fit the file are shown.
    absl::StatusOr<Outcome> second = attempt(/*isLibrary=*/false);
    if (!second.ok() || second->ending.isSuccess() ||
        StringRef(outcome->errors).contains("at the top level"))
      outcome = std::move(second);
  }
  if (outcome.ok() && !outcome->ending.isSuccess())
    return installation.reportFailure(invocation, *outcome,
                                      "compile module '" + module.name + "'");
  return outcome.status();
}

absl::StatusOr<Strings> SwiftCompiler::compile(const SwiftModule &module) {
  ModuleFiles files(folder, module.name);
  BuildStep step(
      files.record,
      invocationFor(module, module.kind == SwiftModule::Kind::Library)
          .arguments);
  if (std::optional<json::Value> last = step.lastResult())
    return stringsOf(*last, "imports");

  // Another run may have the old file mapped.
  std::ignore = fs::remove(files.sil);
  std::ignore = fs::remove(files.dependencies);
  if (absl::Status status = runCompiler(module); !status.ok())
    return status;
  Strings found = findImports(readText(files.sil));
  Strings inputs = readDependencies(files.dependencies, workingFolder);
  if (!inputs.empty()) {
    llvm::append_range(inputs, module.macros);
    step.finish(std::move(inputs),
                {files.sil, files.interface, files.dependencies},
                json::Object{{"imports", found}});
  }
  return found;
}

absl::Status SwiftCompiler::compileAll() {
  std::mutex mutex;
  std::condition_variable progressed;
  SmallVector<const SwiftModule *> waiting(llvm::make_pointer_range(modules));
  unsigned running = 0;
  absl::Status status;
  auto isReady = [&](const SwiftModule *module) {
    return llvm::all_of(module->dependencies, [&](const std::string &name) {
      return imports.contains(name);
    });
  };
  unsigned threads =
      threadsFor(modules.size(), 1, installation.options.threads);
  runOnThreads(threads, [&](unsigned) {
    std::unique_lock lock(mutex);
    while (status.ok() && !waiting.empty()) {
      auto *next = llvm::find_if(waiting, isReady);
      if (next == waiting.end()) {
        if (running == 0)
          status = absl::FailedPreconditionError(
              "the package's modules depend on each other in a cycle");
        else
          progressed.wait(lock);
        continue;
      }
      const SwiftModule &module = **next;
      waiting.erase(next);
      ++running;
      lock.unlock();
      absl::StatusOr<Strings> found = compile(module);
      lock.lock();
      --running;
      status.Update(found.status());
      if (found.ok())
        imports[module.name] = std::move(*found);
      progressed.notify_all();
    }
  });
  return status;
}

/// Also those of the Swift modules that it imports, whose code it may inline.
Strings SwiftCompiler::findCImports(const SwiftModule &module) {
  llvm::SetVector<StringRef> reached;
  reached.insert(module.name);
  Strings found;
  for (size_t next = 0; next < reached.size(); ++next) {
    StringRef name = reached[next];
    if (auto compiled = imports.find(name.str()); compiled != imports.end())
      reached.insert(compiled->second.begin(), compiled->second.end());
    else if (!imports.contains(name.split('.').first.str()))
      found.push_back(name.str());
  }
  return found;
}

absl::StatusOr<CompiledSources> SwiftCompiler::collect() {
  CompiledSources compiled;
  for (const SwiftModule &module : modules) {
    std::string path = ModuleFiles(folder, module.name).sil;
    auto sil = llvm::MemoryBuffer::getFile(path);
    if (!sil)
      return absl::UnavailableError("swiftc wrote no SIL for module '" +
                                    module.name +
                                    "': " + sil.getError().message());
    compiled.modules.push_back(
        {module.name, std::move(*sil), module.isDependency, module.sources});
    CSources::Scope scope{module.name, workingFolder, {}, findCImports(module)};
    translateFlags(module.flags, scope, compiled.c.linkerFlags);
    translateFlags(options.swiftcFlags, scope, compiled.c.linkerFlags);
    compiled.c.scopes.push_back(std::move(scope));
  }
  return compiled;
}

absl::StatusOr<CompiledSources>
witness::compileModules(Installation &installation, const BuildFolder &folder,
                        ArrayRef<SwiftModule> modules, StringRef workingFolder,
                        const CompileOptions &options) {
  SwiftCompiler compiler(installation, folder, modules, workingFolder, options);
  compiler.removeStaleFiles();
  if (absl::Status status = compiler.compileAll(); !status.ok())
    return status;
  return compiler.collect();
}
