// Loading, checking and reporting, for all commands.

#include "Session.h"
#include "witness/Support/Status.h"
#include "witness/Verify/Verifier.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

ParsedModule Session::load(std::unique_ptr<llvm::MemoryBuffer> buffer,
                           uint32_t firstLine) {
  ParsedModule parsed = loadModule(
      context, std::move(buffer), diagnostics,
      {options.allowUnknownInstructions, firstLine, options.threads});
  if (!moduleName.empty())
    parsed.module->name = context.getName(moduleName);
  return parsed;
}

Toolchain *Session::toolchain() {
  return swift.toolchain().ok() ? swift.toolchain()->get() : nullptr;
}

Provider &Session::add(InputModule module) {
  Provider &provider = searchPath.add(std::move(module.buffer));
  if (!module.name.empty())
    provider.setSwiftModule(context.getName(module.name));
  if (module.isCompiled)
    compiled.push_back(&provider);
  return provider;
}

absl::Status Session::loadSearchPath() {
  auto addCompiled = [&] {
    for (InputModule &module : std::exchange(swift.libraries, {}))
      add(std::move(module));
  };
  addCompiled();
  for (const std::string &path : options.searchPath) {
    // `-I .` often takes in the input itself.
    if (absl::Status status = SwiftInputs::isSourceLibrary(path)
                                  ? swift.addLibrary(path)
                                  : searchPath.addPath(path, options.inputs);
        !status.ok())
      return status;
    addCompiled();
  }
  for (Provider &provider :
       llvm::drop_begin(searchPath.providers(), inputs.size()))
    libraries.push_back(&provider);
  if (swift.cSources)
    foreign.emplace(*toolchain(), *swift.cSources);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> Session::readSoleInput() {
  assert(options.arity == InputArity::One && "the command takes several");
  absl::StatusOr<std::vector<InputModule>> modules = swift.readInputs();
  if (absl::Status status = modules.ok() ? loadSearchPath() : modules.status();
      !status.ok())
    return status;
  moduleName = modules->front().name;
  isSoleInputCompiled = modules->front().isCompiled;
  return std::move(modules->front().buffer);
}

absl::Status Session::openInputs() {
  absl::StatusOr<std::vector<InputModule>> modules = swift.readInputs();
  if (!modules.ok())
    return modules.status();
  for (InputModule &module : *modules) {
    if (module.buffer->getBufferSize() == 0)
      diagnostics.report(
          Diag::EmptyInput,
          context.sources.addBinary(module.buffer->getBufferIdentifier()));
    inputs.push_back(&add(std::move(module)));
  }
  return loadSearchPath();
}

void Session::check(const Module &module, ArrayRef<Provider *> imports,
                    bool hasAllItems, function_ref<void()> sideJob) {
  if (options.noVerify)
    return;
  SmallVector<const Module *> modules;
  for (Provider *provider : imports)
    modules.push_back(&provider->typeInformation());
  verify(module, diagnostics,
         {modules,
          options.strict,
          hasAllItems,
          {},
          options.threads,
          options.allowUnknownInstructions,
          sideJob});
}

void Session::check(const ParsedModule &parsed, function_ref<void()> sideJob) {
  check(*parsed.module, libraries, parsed.hasAllItems, sideJob);
}

void Session::checkAlone(const Module &module) {
  if (options.noVerify)
    return;
  Diagnostics found;
  verify(module, found,
         {.hasAllItems = !diagnostics.hasErrors(), .threads = options.threads});
  for (Diagnostic &diagnostic : found.take())
    if (diagnostic.kind != Diag::Unchecked &&
        diagnostic.kind != Diag::NotDifferentiable)
      diagnostics.add(std::move(diagnostic));
}

void Session::checkForReport(const Module &module,
                             ArrayRef<Provider *> imports) {
  if (options.strict)
    check(module, imports, !diagnostics.hasErrors());
  else
    checkAlone(module);
}

void Session::reportNoWitness(StringRef name, Location file) {
  diagnostics.report(Diag::NoSuchWitness, file, "'" + name + "'")
      .note({}, "'witness-opt list' shows the functions that have one");
}

ExitStatus Session::finishWithReport(function_ref<void(raw_ostream &)> write) {
  if (diagnostics.hasErrors())
    return finish();
  return finish(writeOutput("-", [&](raw_ostream &os) {
    write(os);
    return absl::OkStatus();
  }));
}

ExitStatus Session::finish(const absl::Status &status) {
  ExitStatus exit =
      diagnostics.hasErrors() ? ExitStatus::Faults : ExitStatus::Success;
  llvm::raw_fd_ostream &os = llvm::errs();
  os.enable_colors(os.has_colors() && !llvm::sys::Process::GetEnv("NO_COLOR"));
  printDiagnostics(diagnostics.take(), context.sources, os);
  os.clear_error();
  return std::max(exit, reportFailure(status));
}

ExitStatus witness::reportFailure(const absl::Status &status) {
  // Whoever closed the pipe, such as `head`, has seen enough.
  if (!status.ok() && !absl::IsCancelled(status))
    llvm::errs() << "witness-opt: error: " << makePrintable(messageOf(status))
                 << '\n';
  llvm::errs().clear_error();
  return status.ok() ? ExitStatus::Success : ExitStatus::Failure;
}
