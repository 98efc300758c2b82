// Builds the shared libraries through which C functions are called.

#include "CLibraries.h"
#include "HarmlessCode.h"
#include "witness/Support/Parallel.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <atomic>

using namespace witness;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

namespace {
class CBuilder {
public:
  CBuilder(Installation &installation, const BuildFolder &folder,
           const CSources &sources)
      : installation(installation), folder(folder), sources(sources) {}

  CLibraries build(const CSources::Scope &scope,
                   ArrayRef<CDeclaration> declarations);

private:
  /// These give what went wrong, or an empty string.
  std::string make(const std::string &output, Invocation invocation,
                   Strings inputs);
  std::string link(const std::string &output, const Strings &inputs,
                   const Strings &libraries);
  std::string makeServer(const std::string &server);

  std::string compileTargets();

  void extractHarmless(const std::string &stem,
                       ArrayRef<CDeclaration> declarations, CLibraries &result);
  Invocation clang() const { return clangFor(installation, {}, ""); }

  Installation &installation;
  const BuildFolder &folder;
  const CSources &sources;
  /// Of the C targets' files that compile.
  Strings objects;
};
} // namespace

std::string CBuilder::make(const std::string &output, Invocation invocation,
                           Strings inputs) {
  BuildStep step(output + ".json", invocation.add({"-o", output}).arguments);
  if (step.lastResult())
    return "";
  // Another run may have the old file loaded.
  std::ignore = fs::remove(output);
  Installation::Activity activity(installation, "Compiling C functions");
  std::string failure = failureOf(runProgram(invocation));
  llvm::append_range(inputs,
                     readDependencies(output + ".d", invocation.folder));
  if (failure.empty())
    step.finish(std::move(inputs), {output});
  return failure;
}

/// A library that is missing matters only to the functions that it defines.
std::string CBuilder::link(const std::string &output, const Strings &inputs,
                           const Strings &libraries) {
  Invocation bare = clang().add({"-shared"}).add(inputs);
  if (llvm::any_of(sources.files, [](const CSources::File &file) {
        return llvm::is_contained({".cc", ".cpp", ".cxx"},
                                  llvm::sys::path::extension(file.path));
      }))
    bare.add({"--driver-mode=g++"});
  Invocation full = Invocation(bare).add(libraries);
  for (StringRef flag : libraries)
    if (flag.consume_front("-L"))
      full.add({"-Xlinker", "-rpath", "-Xlinker", flag.str()});
  std::string failure = make(output, full.add({"-lm"}), inputs);
  return failure.empty() || libraries.empty()
             ? failure
             : make(output, bare.add({"-lm"}), inputs);
}

std::string CBuilder::makeServer(const std::string &server) {
  std::string source = server + ".c";
  if (readText(source) != cServerSource)
    if (absl::Status status = writeText(source, cServerSource); !status.ok())
      return std::string(status.message());
  return make(server, clang().add({source, "-pthread", "-ldl"}), {});
}

/// To bitcode, so that their functions can be inlined into the wrappers.
std::string CBuilder::compileTargets() {
  Strings outputs(sources.files.size()), failures(sources.files.size());
  std::atomic<size_t> next = 0;
  unsigned threads =
      threadsFor(outputs.size(), 1, installation.options.threads);
  runOnThreads(threads, [&](unsigned) {
    for (size_t index; (index = next++) < outputs.size();) {
      const CSources::File &file = sources.files[index];
      bool isAssembly = StringRef(file.path).ends_with_insensitive(".s");
      outputs[index] =
          folder / (digest(file.path) + (isAssembly ? ".o" : ".bc"));
      Invocation invocation = clangFor(installation, file.flags, file.folder);
      if (!isAssembly)
        invocation.add({"-emit-llvm"});
      failures[index] = make(outputs[index],
                             invocation.add({"-c", file.path, "-MD", "-MF",
                                             outputs[index] + ".d"}),
                             {file.path});
    }
  });
  std::string first;
  for (auto [output, failure] : llvm::zip(outputs, failures))
    if (failure.empty())
      objects.push_back(output);
    else if (first.empty())
      first = failure;
  return first;
}

void CBuilder::extractHarmless(const std::string &stem,
                               ArrayRef<CDeclaration> declarations,
                               CLibraries &result) {
  Invocation inlining = clang().add({"-S", "-emit-llvm", stem + ".ll", "-o",
                                     "-", "-mllvm", "-inline-threshold=5000"});
  for (const std::string &object : objects)
    if (object.ends_with(".bc"))
      inlining.add({"-Xclang", "-mlink-bitcode-file", "-Xclang", object});
  absl::StatusOr<Outcome> inlined = runProgram(inlining);
  if (!failureOf(inlined).empty())
    return;
  PrintedIR module(inlined->output);
  SmallVector<size_t> harmless;
  for (auto [index, declaration] : llvm::enumerate(declarations))
    if (module.extractIfHarmless(wrapperName(index),
                                 declaration.parameters.size()))
      harmless.push_back(index);

  // The loader knows a library by its name, so other code needs another.
  std::string text = module.harmlessModule();
  std::string library = stem + "-" + digest(text) + ".so";
  if (harmless.empty() || !writeText(stem + "-harmless.ll", text).ok() ||
      !make(library,
            clang().add({"-O0", "-shared", stem + "-harmless.ll", "-lm"}), {})
           .empty())
    return;
  result.harmless = library;
  for (size_t index : harmless)
    result.entries[index].isHarmless = true;
}

/// The libraries that module maps name, as in `link "z"`.
static Strings findLinkedLibraries(ArrayRef<std::string> inputs) {
  llvm::Regex pattern("(^|[ \t{])link +\"([^\"]+)\"");
  SmallVector<StringRef> groups;
  Strings flags;
  for (StringRef input : inputs) {
    std::string text = input.ends_with(".modulemap") ? readText(input) : "";
    for (StringRef line : llvm::split(text, '\n'))
      if (pattern.match(line.split("//").first, &groups))
        flags.push_back("-l" + groups[2].str());
  }
  return flags;
}

static json::Value encodeLibraries(const CLibraries &libraries) {
  json::Array entries;
  for (const CLibraries::Entry &entry : libraries.entries)
    entries.push_back(json::Object{{"error", json::fixUTF8(entry.error)},
                                   {"isHarmless", entry.isHarmless},
                                   {"isExternal", entry.isExternal}});
  return json::Object{{"entries", std::move(entries)},
                      {"harmless", libraries.harmless}};
}

static void decodeLibraries(const json::Value &value, CLibraries &libraries) {
  for (const json::Value &entry : arrayOf(value, "entries"))
    libraries.entries.push_back({stringOf(entry, "error"),
                                 memberOf(entry, "isHarmless") == true,
                                 memberOf(entry, "isExternal") == true});
  libraries.harmless = stringOf(value, "harmless");
}

CLibraries CBuilder::build(const CSources::Scope &scope,
                           ArrayRef<CDeclaration> declarations) {
  std::string targetError = compileTargets();
  Strings settings = scope.flags;
  llvm::append_range(settings, scope.imports);
  for (const CDeclaration &declaration : declarations)
    settings.push_back(spell(declaration));
  std::string stem = folder / digest(settings), targets = folder / "targets.so";
  CLibraries result{.all = stem + ".so",
                    .server = folder / "server",
                    .targetError = targetError};
  llvm::append_range(settings, objects);
  BuildStep step(stem + ".json", settings);
  if (std::optional<json::Value> last = step.lastResult()) {
    decodeLibraries(*last, result);
    return result;
  }

  Installation::Activity activity(installation, "Compiling C functions");
  WrapperSource source =
      compileWrappers(installation, scope, declarations, stem);
  std::string text = readText(stem + ".ll");
  PrintedIR wrappers(text);
  for (auto [declaration, error] : llvm::zip(declarations, source.errors))
    result.entries.push_back(
        {error, /*isHarmless=*/false, wrappers.declares(declaration.name)});
  extractHarmless(stem, declarations, result);

  // All wrappers share one copy of the C targets, and so of their globals.
  std::string failure = makeServer(result.server);
  Strings linked = {stem + ".ll"}, libraries = sources.linkerFlags;
  if (failure.empty() && !objects.empty())
    failure = link(linked.emplace_back(targets), objects, libraries);
  llvm::append_range(libraries, findLinkedLibraries(source.inputs));
  if (failure.empty())
    failure = link(result.all, linked, libraries);
  for (CLibraries::Entry &entry : result.entries)
    if (entry.error.empty() && !entry.isHarmless)
      entry.error = failure;

  if (failure.empty() && source.sawAllHeaders) {
    llvm::append_range(source.inputs, objects);
    step.finish(source.inputs,
                {result.harmless, result.all, result.server, targets},
                encodeLibraries(result));
  }
  return result;
}

CLibraries witness::buildCLibraries(Installation &installation,
                                    const BuildFolder &folder,
                                    const CSources &sources,
                                    const CSources::Scope &scope,
                                    ArrayRef<CDeclaration> declarations) {
  return CBuilder(installation, folder, sources).build(scope, declarations);
}
