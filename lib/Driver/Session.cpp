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
  if (!options.moduleName.empty())
    parsed.module->name = context.getName(options.moduleName);
  return parsed;
}

absl::Status Session::loadSearchPath() {
  // `-I .` often takes in the input itself.
  for (const std::string &path : options.searchPath)
    if (absl::Status status = searchPath.addPath(path, options.inputs);
        !status.ok())
      return status;
  for (Provider &provider :
       llvm::drop_begin(searchPath.providers(), inputs.size()))
    libraries.push_back(&provider);
  return absl::OkStatus();
}

absl::Status Session::openInputs() {
  std::vector<std::string> paths = options.inputs;
  if (paths.empty())
    paths.emplace_back("-");
  if (llvm::count(paths, "-") > 1)
    return absl::InvalidArgumentError("standard input can be read only once");
  for (const std::string &path : paths) {
    absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
        readInput(path);
    if (!buffer.ok())
      return buffer.status();
    if ((*buffer)->getBufferSize() == 0)
      diagnostics.report(
          Diag::EmptyInput,
          context.sources.addBinary((*buffer)->getBufferIdentifier()));
    inputs.push_back(&searchPath.add(std::move(*buffer)));
    if (!options.moduleName.empty())
      inputs.back()->setSwiftModule(context.getName(options.moduleName));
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
