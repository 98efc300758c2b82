// Keeps the C functions that are ready to be called.

#include "CLibraries.h"
#include "llvm/ADT/StringMap.h"

#include <dlfcn.h>
#include <map>

using namespace witness;

void CSources::merge(CSources other) {
  llvm::append_range(scopes, other.scopes);
  for (File &file : other.files)
    if (llvm::none_of(
            files, [&](const File &known) { return known.path == file.path; }))
      files.push_back(std::move(file));
  for (std::string &flag : other.linkerFlags)
    if (!llvm::is_contained(linkerFlags, flag))
      linkerFlags.push_back(std::move(flag));
}

class CFunctions::State {
public:
  State(Installation &installation, CSources sources)
      : installation(installation), sources(std::move(sources)) {}
  ~State() {
    for (void *library : loaded)
      dlclose(library);
  }

  /// A scope, by its position, and the declaration as C spells it.
  using Key = std::pair<size_t, std::string>;

  Key keyOf(const CDeclaration &declaration);
  void prepare(ArrayRef<CDeclaration> declarations);

  std::mutex mutex;
  std::map<Key, absl::StatusOr<CFunction>> functions;

private:
  size_t findScope(StringRef swiftModule);
  CLibraries build(size_t scope, ArrayRef<CDeclaration> declarations);
  void load(size_t scope, ArrayRef<CDeclaration> declarations);

  Installation &installation;
  const CSources sources;
  /// Swift modules that see the same C code share a scope.
  std::vector<CSources::Scope> scopes;
  llvm::StringMap<size_t> scopeOfModule;
  std::vector<void *> loaded;
};

size_t CFunctions::State::findScope(StringRef swiftModule) {
  if (auto known = scopeOfModule.find(swiftModule);
      known != scopeOfModule.end())
    return known->second;
  bool isSource =
      llvm::any_of(sources.scopes, [&](const CSources::Scope &scope) {
        return scope.swiftModule == swiftModule;
      });
  // The standard library's inlinable code calls the shims.
  CSources::Scope wanted{.imports = {"SwiftShims"}};
  for (const CSources::Scope &scope : sources.scopes) {
    if (isSource && scope.swiftModule != swiftModule)
      continue;
    wanted.folder = scope.folder;
    llvm::append_range(wanted.flags, scope.flags);
    for (StringRef name : scope.imports)
      if (!llvm::is_contained(wanted.imports, name) &&
          installation.moduleFile(name.split('.').first).empty())
        wanted.imports.push_back(name.str());
  }
  size_t position = llvm::find_if(scopes,
                                  [&](const CSources::Scope &scope) {
                                    return scope.folder == wanted.folder &&
                                           scope.flags == wanted.flags &&
                                           scope.imports == wanted.imports;
                                  }) -
                    scopes.begin();
  if (position == scopes.size())
    scopes.push_back(std::move(wanted));
  return scopeOfModule[swiftModule] = position;
}

CFunctions::State::Key
CFunctions::State::keyOf(const CDeclaration &declaration) {
  return {findScope(declaration.swiftModule), spell(declaration)};
}

CLibraries CFunctions::State::build(size_t scope,
                                    ArrayRef<CDeclaration> declarations) {
  // Without flags, no path is relative, so all such runs can share a folder.
  Strings identity = sources.linkerFlags;
  if (!scopes[scope].flags.empty())
    identity.push_back(scopes[scope].folder);
  for (const CSources::File &file : sources.files) {
    identity.push_back(file.path);
    llvm::append_range(identity, file.flags);
  }
  absl::StatusOr<BuildFolder> folder =
      installation.openFolder("c/" + digest(identity));
  if (!folder.ok())
    return {std::vector<CLibraries::Entry>(
        declarations.size(), {std::string(folder.status().message())})};
  return buildCLibraries(installation, *folder, sources, scopes[scope],
                         declarations);
}

void CFunctions::State::load(size_t scope,
                             ArrayRef<CDeclaration> declarations) {
  CLibraries libraries = build(scope, declarations);
  void *harmless = libraries.harmless.empty()
                       ? nullptr
                       : dlopen(libraries.harmless.c_str(), RTLD_NOW);
  if (harmless)
    loaded.push_back(harmless);
  for (auto [index, declaration, entry] :
       llvm::enumerate(declarations, libraries.entries)) {
    absl::StatusOr<CFunction> &function = functions[keyOf(declaration)];
    if (!entry.error.empty()) {
      function =
          absl::FailedPreconditionError("the C function '" + declaration.name +
                                        "' cannot be called: " + entry.error);
      continue;
    }
    function = CFunction{declaration,          nullptr,
                         libraries.server,     libraries.all,
                         wrapperName(index),   entry.isExternal,
                         libraries.targetError};
    if (harmless && entry.isHarmless)
      function->direct = reinterpret_cast<CWrapper>(
          dlsym(harmless, function->wrapper.c_str()));
  }
}

void CFunctions::State::prepare(ArrayRef<CDeclaration> declarations) {
  // Sorted, so that the cache does not depend on the caller's order.
  std::map<Key, const CDeclaration *> fresh;
  for (const CDeclaration &declaration : declarations)
    if (Key key = keyOf(declaration); !functions.contains(key))
      fresh.emplace(key, &declaration);
  std::map<size_t, std::vector<CDeclaration>> batches;
  for (const auto &[key, declaration] : fresh)
    batches[key.first].push_back(*declaration);
  for (const auto &[scope, batch] : batches)
    load(scope, batch);
}

CFunctions::CFunctions(Toolchain &toolchain, CSources sources)
    : state(std::make_unique<State>(toolchain.installation(),
                                    std::move(sources))) {}
CFunctions::~CFunctions() = default;

void CFunctions::prepare(ArrayRef<CDeclaration> declarations) {
  std::lock_guard lock(state->mutex);
  state->prepare(declarations);
}

absl::StatusOr<const CFunction *>
CFunctions::find(const CDeclaration &declaration) {
  std::lock_guard lock(state->mutex);
  state->prepare(declaration);
  const absl::StatusOr<CFunction> &function =
      state->functions.at(state->keyOf(declaration));
  if (!function.ok())
    return function.status();
  return &*function;
}
