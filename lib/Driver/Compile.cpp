// `witness-opt compile`: differentiates, lowers, and writes what a build adds.

#include "Differentiate.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "witness/Lower/Export.h"
#include "witness/Toolchain/Objects.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <map>
#include <set>

using namespace witness;
namespace stdfs = std::filesystem;

namespace {
class CompileCommand : public Command {
public:
  explicit CompileCommand(cl::OptionCategory &category)
      : Command(
            category, "compile",
            "Compile derivatives to native code that Swift and C can call") {}

  ExitStatus run() override;

private:
  std::string pathOf(StringRef name) const {
    return (stdfs::path(folder.getValue()) / name.str()).string();
  }
  std::vector<ExportedSource>
  findSources(Session &session, ArrayRef<const Module *> modules) const;
  absl::Status write(Session &session, const ExportedCode &code) const;
  ExitStatus compare(Session &session, const ExportedCode &code) const;

  cl::list<std::string> inputs{cl::Positional, cl::desc("INPUT..."),
                               cl::OneOrMore, cl::sub(subcommand),
                               cl::cat(category)};
  InputFlags inputFlags{*this};
  DifferentiateFlags flags{*this};
  cl::opt<std::string> folder{"o",
                              cl::desc("Write Derivatives.o, Derivatives.h and "
                                       "Derivatives.swift to this folder"),
                              cl::value_desc("folder"),
                              cl::Required,
                              cl::sub(subcommand),
                              cl::cat(category)};
  cl::list<std::string> clangFlags{
      "Xcc", cl::desc("Pass this flag on to clang, such as -march=native"),
      cl::value_desc("flag"), cl::sub(subcommand), cl::cat(category)};
  cl::opt<bool> checks{
      "check",
      cl::desc("Write nothing, and fail if the folder's files are stale"),
      cl::sub(subcommand), cl::cat(category)};
  cl::opt<bool> keepsIR{"save-llvm", cl::desc("Also write Derivatives.ll"),
                        cl::sub(subcommand), cl::cat(category)};
};
} // namespace

static constexpr StringRef objectName = "Derivatives.o",
                           headerName = "Derivatives.h",
                           swiftName = "Derivatives.swift";

/// The module, and those of the libraries that it may use. A package also has
/// modules that only use this one.
static SmallVector<const Module *> findUsedModules(Session &session,
                                                   const Module &module) {
  llvm::SmallSetVector<const Module *, 4> used;
  used.insert(&module);
  for (size_t next = 0; next < used.size(); ++next)
    for (Provider *library : session.libraries)
      if (NameId name = library->module().name;
          !name || imports(*used[next], session.context[name]))
        used.insert(&library->module());
  return SmallVector<const Module *>(used.getArrayRef());
}

/// The Swift files that the modules were compiled from. Of SIL, only its debug
/// scopes tell them.
std::vector<ExportedSource>
CompileCommand::findSources(Session &session,
                            ArrayRef<const Module *> modules) const {
  Context &context = session.context;
  std::set<std::string> files;
  for (const Module *each : modules) {
    std::vector<std::string> compiled = session.sourcesOf(*each);
    files.insert(compiled.begin(), compiled.end());
    for (const Table &table :
         compiled.empty() ? each->tables() : ArrayRef<Table>())
      if (NameId file = table.kind == TableKind::Scope
                            ? context.view(table.header).string()
                            : NameId())
        files.insert(unescapeString(context[file]));
  }

  std::error_code error;
  stdfs::path base =
      stdfs::weakly_canonical(stdfs::absolute(folder.getValue(), error), error);
  std::map<std::string, ExportedSource> sources;
  for (const std::string &file : files) {
    auto buffer = isSwiftFile(file)
                      ? llvm::MemoryBuffer::getFile(file)
                      : std::make_error_code(std::errc::invalid_argument);
    if (!buffer || (*buffer)->getBuffer().contains(exportedBanner))
      continue;
    stdfs::path path = stdfs::canonical(file, error);
    sources[path.string()] = {path.lexically_relative(base).string(),
                              path.string(), (*buffer)->getBuffer().str()};
  }
  return std::vector<ExportedSource>(llvm::make_second_range(sources).begin(),
                                     llvm::make_second_range(sources).end());
}

absl::Status CompileCommand::write(Session &session,
                                   const ExportedCode &code) const {
  absl::StatusOr<std::string> object = compileObject(
      *session.toolchain(), code.llvm, runtimeSource(),
      std::vector<std::string>(clangFlags.begin(), clangFlags.end()));
  if (!object.ok())
    return object.status();
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    return absl::UnavailableError("cannot create '" + folder +
                                  "': " + error.message());
  SmallVector<std::pair<StringRef, StringRef>, 4> files{
      {objectName, *object},
      {headerName, code.header},
      {swiftName, code.swift}};
  if (keepsIR)
    files.emplace_back("Derivatives.ll", code.llvm);
  absl::Status status;
  for (auto [name, text] : files)
    if (status.ok())
      status = writeOutput(pathOf(name), [&, text = text](raw_ostream &os) {
        os << text;
        return absl::OkStatus();
      });
  return status;
}

/// Each file has the symbols, which hold a hash of the code and of its sources.
ExitStatus CompileCommand::compare(Session &session,
                                   const ExportedCode &code) const {
  for (StringRef name : {swiftName, headerName, objectName}) {
    std::string path = pathOf(name);
    if (auto old = llvm::MemoryBuffer::getFile(path);
        old && (*old)->getBuffer().contains(code.prefix))
      continue;
    session.diagnostics
        .report(Diag::StaleDerivatives, session.context.sources.addBinary(path))
        .note({}, "run the same command without --check");
    break;
  }
  return session.finish();
}

static bool sanitizesAddresses(StringRef clangFlag) {
  return clangFlag.consume_front("-fsanitize=") &&
         llvm::is_contained(llvm::split(clangFlag, ','), "address");
}

/// Whether another file could register derivatives for a witness that the
/// source has asked for. The getter of a stored property has one unasked.
static bool isWorthCompiling(const Module &module, const Witness &witness) {
  FunctionId id = module.findFunction(witness.original.name);
  return id && module[id].body &&
         !llvm::is_contained({Linkage::Private, Linkage::Shared},
                             module[id].linkage) &&
         !isExternal(module[id].linkage) &&
         !module.context.view(module[id].attributes).has(Flag::Transparent) &&
         !signatureOf(module.context,
                      module.context.canonical(module[id].type));
}

ExitStatus CompileCommand::run() {
  SessionOptions options = inputFlags.get(inputs, InputArity::One);
  DifferentiateFlags::askForLosslessSil(options, /*keepsSwifts=*/false);
  options.swiftcFlags.push_back(("-D" + exportingCondition).str());
  Session session(options);
  if (!session.toolchain())
    return session.finish(absl::FailedPreconditionError(
        "'compile' needs a Swift toolchain for its clang; name one with "
        "--toolchain=FOLDER"));

  // The witnesses that the module had, with their hand-written derivatives.
  absl::flat_hash_map<WitnessKey, SmallVector<DerivativeKind, 2>> earlier;
  auto prepare = [&](const Module &module,
                     SmallVectorImpl<DerivativeRequest> &requests) {
    Provider provider(module, "");
    for (const Witness &witness : module.witnesses()) {
      if (!witness.isDefinition)
        continue;
      SmallVector<DerivativeKind, 2> &handWritten = earlier[witness.key()];
      llvm::copy_if(derivativeKinds, std::back_inserter(handWritten),
                    [&](DerivativeKind kind) {
                      return originOf(witness, kind, provider) ==
                             DerivativeOrigin::Registered;
                    });
      if (flags.functions.empty() && handWritten.empty() &&
          isWorthCompiling(module, witness))
        requests.push_back(
            {witness.original.name,
             SmallVector<uint32_t, 2>(
                 session.context[witness.configuration.parameters])});
    }
  };
  absl::StatusOr<DifferentiateFlags::Result> result =
      flags.run(session, /*replaces=*/true, prepare);
  if (!result.ok() || !result->module)
    return session.finish(result.status());
  if (result->keys.empty())
    return session.finish(absl::InvalidArgumentError(
        "no function is marked @differentiable; name one with --function"));
  const Module &module = *result->module;
  session.checkAlone(module);
  if (session.diagnostics.hasErrors())
    return session.finish();

  SmallVector<ExportedWitness> witnesses;
  for (const WitnessKey &key : result->keys) {
    if (llvm::is_contained(
            llvm::map_range(witnesses, std::mem_fn(&ExportedWitness::key)),
            key))
      continue;
    auto known = earlier.find(key);
    witnesses.push_back({key, known == earlier.end()
                                  ? SmallVector<DerivativeKind, 2>()
                                  : known->second});
    if (known != earlier.end() && known->second.empty())
      session.diagnostics
          .report(Diag::RegisteredTwice, Location(),
                  demangledName(session.context[key.original]))
          .note({}, "drop the attribute, and give --function; else a debug "
                    "build of a package defines them twice");
  }
  SmallVector<const Module *> used = findUsedModules(session, module);
  std::vector<ExportedSource> sources = findSources(session, used);
  std::optional<ExportedCode> code = exportDerivatives(
      module, witnesses, session.diagnostics,
      {.lowering = {.imports = ArrayRef(used).drop_front(),
                    .toolchain = session.toolchain(),
                    .hasSources = session.isSoleInputCompiled},
       .sources = sources,
       .isSanitized = llvm::any_of(clangFlags, sanitizesAddresses)});
  if (!code)
    return session.finish();
  return checks ? compare(session, *code)
                : session.finish(write(session, *code));
}

std::unique_ptr<Command>
witness::makeCompileCommand(cl::OptionCategory &category) {
  return std::make_unique<CompileCommand>(category);
}
