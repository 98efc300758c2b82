// Cuts a module down and writes it, for the commands that give one.

#include "Emit.h"
#include "Json.h"
#include "witness/Link/Names.h"
#include "witness/Link/Reduce.h"
#include "witness/Lower/Lower.h"
#include "witness/Text/Printer.h"
#include "llvm/Support/Process.h"

using namespace witness;

EmitFlags::EmitFlags(Command &command)
    : output(command),
      format("emit", cl::desc("What to write"), cl::init(Emit::Sil),
             cl::values(
                 clEnumValN(Emit::Sil, "sil", "SIL text (the default)"),
                 clEnumValN(Emit::Binary, "binary", "A stored module (.wmod)"),
                 clEnumValN(Emit::Json, "json",
                            "Witnesses, functions and globals as JSON"),
                 clEnumValN(Emit::Llvm, "llvm",
                            "Witnesses and what they reach as LLVM IR"),
                 clEnumValN(Emit::Dot, "dot",
                            "With 'link': who provides derivatives to whom"),
                 clEnumValN(Emit::None, "none", "Nothing: only check")),
             cl::sub(command.subcommand), cl::cat(command.category)),
      stripsBodies("strip-bodies",
                   cl::desc("Keep only what other modules need"),
                   cl::sub(command.subcommand), cl::cat(command.category)),
      extracted(
          "extract",
          cl::desc("Keep only this function's witnesses and what they need"),
          cl::value_desc("name"), cl::sub(command.subcommand),
          cl::cat(command.category)) {}

absl::Status EmitFlags::checkUsage(const SessionOptions &options) const {
  if (format == Emit::Binary && output == "-" &&
      llvm::sys::Process::StandardOutIsDisplayed())
    return absl::InvalidArgumentError(
        "will not write a binary module to the terminal; give -o FILE");
  if (format == Emit::Dot && (stripsBodies || !extracted.empty()))
    return absl::InvalidArgumentError(
        "--emit=dot does not go with --extract or --strip-bodies");
  if (options.strict && options.noVerify)
    return absl::InvalidArgumentError("--strict does not go with --no-verify");
  return absl::OkStatus();
}

void EmitFlags::reduce(std::unique_ptr<Module> &module, Session &session,
                       Location file) {
  SmallVector<NameId> originals;
  for (const std::string &name : extracted) {
    SmallVector<NameId> found = findOriginals(*module, name);
    if (found.empty() && format == Emit::Llvm)
      for (FunctionId id : findFunctions(*module, name))
        found.push_back((*module)[id].name);
    if (found.empty())
      session.reportNoWitness(name, file);
    originals.append(found);
  }
  if (!extracted.empty() && format != Emit::Llvm)
    module = extract(*module, originals);
  if (stripsBodies)
    module = stripBodies(*module);
  if (format == Emit::Llvm && !session.diagnostics.hasErrors())
    lowered[module.get()] =
        lowerToLLVM(*module, session.diagnostics,
                    {session.searchPath.typeInformation(), originals,
                     session.toolchain(), session.cFunctions() != nullptr})
            .value_or("");
}

absl::Status EmitFlags::emit(const Module &module, Session &session,
                             raw_ostream &os) const {
  if (format == Emit::Binary)
    return writeBinary(module, os);
  if (format == Emit::Json)
    writeModuleAsJson(module, session, os);
  else if (format == Emit::Llvm)
    os << lowered.at(&module);
  else
    printModule(module, os, session.options.threads);
  return absl::OkStatus();
}
