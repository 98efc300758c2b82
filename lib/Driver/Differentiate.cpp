// `witness-opt differentiate`: generates the derivatives that witnesses lack.

#include "Differentiate.h"
#include "Emit.h"
#include "witness/Link/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

DifferentiateFlags::DifferentiateFlags(Command &command)
    : functions("function",
                cl::desc("Differentiate this function, and give it a witness "
                         "if it has none"),
                cl::value_desc("name"), cl::sub(command.subcommand),
                cl::cat(command.category)),
      parameters("wrt",
                 cl::desc("The parameters for the --function before it "
                          "(default: all that are differentiable)"),
                 cl::value_desc("name,..."), cl::CommaSeparated,
                 cl::sub(command.subcommand), cl::cat(command.category)) {}

void DifferentiateFlags::askForLosslessSil(SessionOptions &options,
                                           bool keepsSwifts) {
  for (StringRef flag : losslessSwiftcFlags)
    options.swiftcFlags.push_back(flag.str());
  for (const char *flag : {"-Xllvm", "-sil-disable-pass=differentiation"})
    (keepsSwifts ? options.retryFlags : options.swiftcFlags).emplace_back(flag);
}

/// Without its differentiation pass, swiftc calls SIL canonical in which
/// function values still lack their derivatives.
static bool leavesDerivativesOut(const Module &module) {
  return llvm::any_of(module.functions(), [&](const Function &function) {
    return function.body &&
           llvm::any_of(
               function.body->instructions, [&](const Instruction &each) {
                 return each.opcode == Opcode::DifferentiableFunction &&
                        llvm::count(module.context.view(*function.body, each)
                                        .shape.kinds,
                                    OperandKind::Value) == 1;
               });
  });
}

static std::optional<DerivativeRequest>
makeRequest(const Module &module, StringRef name,
            ArrayRef<StringRef> parameters, Diagnostics &diagnostics,
            Location file) {
  const Context &context = module.context;
  SmallVector<FunctionId> found = findFunctions(module, name);
  if (found.size() != 1) {
    Diagnostic &error =
        found.empty()
            ? diagnostics.report(Diag::NoSuchFunction, file, name)
            : diagnostics.report(Diag::CannotDifferentiate, file, name,
                                 "several functions have that name");
    for (FunctionId id : found)
      error.note(module[id].location, "this one is --function='{0}'",
                 context[module[id].name]);
    return std::nullopt;
  }
  const Function &function = module[found[0]];
  DerivativeRequest request{function.name};
  SmallVector<std::string> names = parameterNames(context, function);
  for (StringRef parameter : parameters) {
    auto index = uint32_t(llvm::find(names, parameter) - names.begin());
    if (index == names.size() &&
        (parameter.getAsInteger(10, index) || index >= names.size())) {
      llvm::erase(names, "");
      diagnostics
          .report(Diag::CannotDifferentiate, function.location, name,
                  "it has no parameter '" + parameter + "'")
          .note({}, "its parameters are: {0}", llvm::join(names, ", "));
      return std::nullopt;
    }
    request.parameters.push_back(index);
  }
  return request;
}

absl::StatusOr<DifferentiateFlags::Result>
DifferentiateFlags::run(Session &session, bool replaces,
                        Preparation prepare) const {
  std::vector<SmallVector<StringRef>> selected(functions.size());
  for (unsigned index = 0; index < parameters.size(); ++index) {
    unsigned numBefore = 0;
    while (numBefore < functions.size() &&
           functions.getPosition(numBefore) < parameters.getPosition(index))
      ++numBefore;
    if (functions.empty() || (!numBefore && functions.size() > 1))
      return absl::InvalidArgumentError(
          "--wrt must follow the --function that it is for");
    selected[std::max(numBefore, 1U) - 1].push_back(parameters[index]);
  }
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
      session.readSoleInput();
  if (!buffer.ok())
    return buffer.status();
  Diagnostics &diagnostics = session.diagnostics;
  Result result{.file = session.context.sources.addBinary(
                    (*buffer)->getBufferIdentifier())};
  if ((*buffer)->getBufferSize() == 0)
    diagnostics.report(Diag::EmptyInput, result.file);
  ParsedModule parsed = session.load(std::move(*buffer));
  if (leavesDerivativesOut(*parsed.module))
    parsed.module->stage = Stage::Raw;
  session.checkForReport(*parsed.module, session.libraries);

  SmallVector<DerivativeRequest> requests;
  for (auto [name, own] : llvm::zip(functions, selected))
    if (std::optional<DerivativeRequest> request =
            diagnostics.hasErrors() ? std::nullopt
                                    : makeRequest(*parsed.module, name, own,
                                                  diagnostics, result.file))
      requests.push_back(*request);
  SmallVector<const Module *> imports;
  for (Provider *library : session.libraries)
    imports.push_back(&library->module());
  if (diagnostics.hasErrors())
    return result;
  if (prepare)
    prepare(*parsed.module, requests);
  if (auto keys = differentiate(*parsed.module, diagnostics,
                                {requests, imports, session.toolchain(),
                                 replaces, session.options.strict,
                                 session.isSoleInputCompiled})) {
    result.module = std::move(parsed.module);
    result.keys = std::move(*keys);
  }
  return result;
}

namespace {
class DifferentiateCommand final : public Command {
public:
  explicit DifferentiateCommand(cl::OptionCategory &category)
      : Command(category, "differentiate",
                "Generate the JVPs and VJPs that witnesses lack") {}

  ExitStatus run() override;

private:
  cl::list<std::string> inputs{cl::Positional,
                               cl::desc("[INPUT | FILE.swift...]"),
                               cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
  EmitFlags emitFlags{*this};
  DifferentiateFlags flags{*this};
  cl::opt<bool> replaces{
      "replace",
      cl::desc("Also replace the derivatives that the compiler made"),
      cl::sub(subcommand), cl::cat(category)};
};
} // namespace

ExitStatus DifferentiateCommand::run() {
  SessionOptions options = inputFlags.get(inputs, InputArity::One);
  DifferentiateFlags::askForLosslessSil(options, /*keepsSwifts=*/true);
  Session session(options);
  if (absl::Status status =
          emitFlags.format == Emit::Dot
              ? absl::InvalidArgumentError(
                    "--emit=dot does not go with 'differentiate'")
              : emitFlags.checkUsage(options);
      !status.ok())
    return session.finish(status);
  absl::StatusOr<DifferentiateFlags::Result> result =
      flags.run(session, replaces);
  if (!result.ok() || !result->module)
    return session.finish(result.status());
  session.checkAlone(*result->module);
  if (!session.diagnostics.hasErrors())
    emitFlags.reduce(result->module, session, result->file);
  if (session.diagnostics.hasErrors() || emitFlags.format == Emit::None)
    return session.finish();
  return session.finish(writeOutput(emitFlags.output, [&](raw_ostream &os) {
    return emitFlags.emit(*result->module, session, os);
  }));
}

std::unique_ptr<Command>
witness::makeDifferentiateCommand(cl::OptionCategory &category) {
  return std::make_unique<DifferentiateCommand>(category);
}
