// Loading, checking and reporting, for all commands.

#include "Session.h"
#include "witness/Binary/Binary.h"
#include "witness/IR/Status.h"
#include "witness/Verify/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

ParsedModule Session::load(std::unique_ptr<llvm::MemoryBuffer> buffer,
                           uint32_t firstLine, Part part) {
  if (!isBinaryModule(buffer->getBuffer()))
    return parseModule(context, std::move(buffer), diagnostics,
                       {options.allowUnknownInstructions, firstLine});

  Location location = context.sources.addBinary(buffer->getBufferIdentifier());
  absl::StatusOr<StoredModule> stored =
      StoredModule::open(context, std::move(buffer));
  absl::StatusOr<std::unique_ptr<Module>> module =
      !stored.ok()          ? stored.status()
      : part == Part::Whole ? stored->readModule()
                            : stored->readTypeInformation();
  if (module.ok())
    return {std::move(*module)};
  diagnostics.report(Diag::UnreadableBinary, location,
                     messageOf(module.status()));
  return {std::make_unique<Module>(context), /*hasAllItems=*/false};
}

ParsedModule Session::load(std::unique_ptr<llvm::MemoryBuffer> buffer,
                           uint32_t firstLine) {
  ParsedModule parsed = load(std::move(buffer), firstLine, Part::Whole);
  if (!options.moduleName.empty())
    parsed.module->name = context.getName(options.moduleName);
  return parsed;
}

absl::Status Session::loadSearchPath() {
  for (const std::string &path : options.searchPath) {
    absl::StatusOr<std::vector<std::string>> files = listModuleFiles(path);
    if (!files.ok())
      return files.status();
    for (const std::string &file : *files) {
      // `-I .` often takes in the input itself.
      if (llvm::any_of(options.inputs, [&](const std::string &input) {
            return llvm::sys::fs::equivalent(input, file);
          }))
        continue;
      absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
          readInput(file);
      if (!buffer.ok())
        return buffer.status();
      imports.push_back(
          load(std::move(*buffer), 1, Part::TypeInformation).module);
    }
  }
  return absl::OkStatus();
}

void Session::check(const ParsedModule &parsed) {
  if (options.noVerify)
    return;
  SmallVector<const Module *> modules;
  for (const std::unique_ptr<Module> &module : imports)
    modules.push_back(module.get());
  verify(*parsed.module, diagnostics,
         {modules, options.strict, parsed.hasAllItems});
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
