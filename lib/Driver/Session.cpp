// Loading, checking and reporting, for all commands.

#include "Session.h"
#include "witness/IR/Status.h"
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
  return absl::OkStatus();
}

void Session::check(const ParsedModule &parsed) {
  if (options.noVerify)
    return;
  verify(*parsed.module, diagnostics,
         {searchPath.typeInformation(), options.strict, parsed.hasAllItems});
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
