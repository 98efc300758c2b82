// Cuts a module down and writes it, for the commands that give one.

#include "Emit.h"
#include "Json.h"
#include "witness/Frontend/ForSwiftc.h"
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
      isForSwiftc("for-swiftc", cl::desc("Rewrite what swiftc cannot read"),
                  cl::sub(command.subcommand), cl::cat(command.category)),
      extracted(
          "extract",
          cl::desc("Keep only this function, its witnesses and what they need"),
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
  if (isForSwiftc && (format == Emit::Dot || format == Emit::Llvm))
    return absl::InvalidArgumentError(
        "--for-swiftc does not go with --emit=dot or --emit=llvm");
  if (options.strict && options.noVerify)
    return absl::InvalidArgumentError("--strict does not go with --no-verify");
  return absl::OkStatus();
}

/// A witness of 2019 may have an original that is not declared.
static SmallVector<NameId> findFunctionsOrOriginals(const Module &module,
                                                    StringRef name) {
  SmallVector<NameId> symbols;
  for (const Function &function : module.functions())
    symbols.push_back(function.name);
  for (const Witness &witness : module.witnesses())
    symbols.push_back(witness.original.name);
  return matchSymbols(module.context, symbols, name);
}

static std::vector<const Module *> importsOf(Session &session) {
  std::vector<const Module *> imports;
  for (Provider *library : session.libraries)
    imports.push_back(&library->typeInformation());
  return imports;
}

void EmitFlags::reduce(std::unique_ptr<Module> &module, Session &session,
                       Location file) {
  SmallVector<NameId> originals;
  for (const std::string &name : extracted) {
    // Not all overloads of a differentiable function can be lowered.
    SmallVector<NameId> found;
    if (format == Emit::Llvm)
      found = findOriginals(*module, name);
    if (found.empty())
      found = findFunctionsOrOriginals(*module, name);
    if (found.empty())
      session.diagnostics.report(Diag::NoSuchFunction, file, name);
    originals.append(found);
  }
  // It reads bodies and tables that the others may drop.
  if (isForSwiftc) {
    std::unique_ptr<Module> rewritten =
        rewriteForSwiftc(*module, importsOf(session));
    for (NameId &symbol : originals)
      if (FunctionId id = module->findFunction(symbol))
        symbol = (*rewritten)[id].name;
    module = std::move(rewritten);
  }
  if (!extracted.empty() && format != Emit::Llvm)
    module = extract(*module, originals);
  if (stripsBodies)
    module = stripBodies(*module);
  if (isForSwiftc)
    checkForSwiftc(*module, session.diagnostics);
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
  // With another name, classes compile but crash when they are freed.
  if (isForSwiftc && format == Emit::Sil && module.name)
    os << "// swiftc needs -module-name "
       << makePrintable(module.context[module.name]) << '\n';
  if (format == Emit::Json)
    writeModuleAsJson(module, session, os);
  else if (format == Emit::Llvm)
    os << lowered.at(&module);
  else
    printModule(module, os, session.options.threads);
  return absl::OkStatus();
}
