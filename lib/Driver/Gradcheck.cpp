// `witness-opt gradcheck`.

#include "Command.h"
#include "Json.h"
#include "LoadedProgram.h"
#include "witness/Eval/GradientCheck.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Names.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using Status = WitnessCheck::Status;

namespace {
/// Words the outcome of a check.
class Report {
public:
  Report(Session &session, LoadedProgram &program,
         ArrayRef<WitnessCheck> checks)
      : session(session), context(session.context), program(program),
        checks(checks),
        originalNames(
            context, llvm::map_to_vector(checks, [](const WitnessCheck &check) {
              return check.witness->original.name;
            })) {}

  void printText(raw_ostream &os);
  void printJSON(raw_ostream &os, uint64_t seed);
  size_t count(Status status) const {
    return llvm::count_if(checks, [&](const WitnessCheck &check) {
      return check.status == status;
    });
  }

private:
  std::string nameOf(const WitnessCheck &check) const {
    return originalNames[check.witness->original.name];
  }
  SmallVector<std::string> parametersOf(const WitnessCheck &check);
  std::string titleOf(const WitnessCheck &check);
  std::string parameterOf(const WitnessCheck &check);
  std::string resultOf(const WitnessCheck &check);
  std::string messageOf(const WitnessCheck &check);
  std::string commandOf(const WitnessCheck &check);
  void printFailure(const WitnessCheck &check, raw_ostream &os);
  llvm::json::Object faultToJSON(const WitnessCheck &check);

  Session &session;
  Context &context;
  LoadedProgram &program;
  ArrayRef<WitnessCheck> checks;
  DistinctNames originalNames;
};

class GradcheckCommand final : public Command {
public:
  explicit GradcheckCommand(cl::OptionCategory &category)
      : Command(category, "gradcheck",
                "Compare derivatives with finite differences") {}

  ExitStatus run() override;

private:
  cl::list<std::string> inputs{cl::Positional, cl::desc("[INPUT...]"),
                               cl::sub(subcommand), cl::cat(category)};
  cl::opt<uint64_t> seed{"seed", cl::desc("Draw other points"),
                         cl::value_desc("number"), cl::sub(subcommand),
                         cl::cat(category)};
  JsonFlag json{*this};
  InputFlags flags{*this};
};
} // namespace

SmallVector<std::string> Report::parametersOf(const WitnessCheck &check) {
  return program.nameParameters(check.witness->original, check.witness.module);
}

std::string Report::titleOf(const WitnessCheck &check) {
  SmallVector<std::string> names = parametersOf(check), selected, types;
  for (uint32_t index : context[check.witness->configuration.parameters])
    selected.push_back(index < names.size() ? names[index] : "?");
  for (TypeId type : check.genericArguments)
    types.push_back(spell(context, type));
  return nameOf(check) + " wrt " + llvm::join(selected, ", ") +
         (types.empty() ? "" : " for <" + llvm::join(types, ", ") + ">");
}

std::string Report::parameterOf(const WitnessCheck &check) {
  return parametersOf(check)[*check.fault->parameter] +
         check.fault->parameterPath;
}

std::string Report::resultOf(const WitnessCheck &check) {
  return nameResults(context, check.witness->original.type,
                     parametersOf(check))[*check.fault->result] +
         check.fault->resultPath;
}

std::string Report::messageOf(const WitnessCheck &check) {
  const GradientFault &fault = *check.fault;
  std::string derivative = spell(fault.derivative).upper();
  if (fault.kind == GradientFault::Kind::Trap)
    return llvm::formatv("the original returns, but the {0} does not: {1}",
                         derivative, fault.trap);
  if (fault.kind == GradientFault::Kind::Value)
    return llvm::formatv("the {0} gives {1} = {2}, but the original gives {3}",
                         derivative, resultOf(check), fault.computed,
                         fault.expected);
  bool isVJP = fault.derivative == DerivativeKind::VJP;
  return llvm::formatv(
      "{0}({1}) gives d {2} = {3}, but finite differences give {4}",
      isVJP ? "pullback" : "differential", llvm::join(fault.seeds, ", "),
      isVJP ? parameterOf(check)
            : resultOf(check) + " by " + parameterOf(check),
      fault.computed, fault.expected);
}

static std::string quoteForShell(StringRef word) {
  if (!word.empty() && llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("+-./_=,").contains(c);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

std::string Report::commandOf(const WitnessCheck &check) {
  const GradientFault &fault = *check.fault;
  const Witness &witness = check.witness.item;
  const SessionOptions &options = session.options;
  Provider &provider = program.providerOf(check.witness.module);
  bool isCompiled = session.isCompiled(provider);
  // The files of compiled modules are in the cache, and are not for users.
  std::vector<std::string> files =
      isCompiled ? options.inputs
                 : std::vector<std::string>{
                       provider.file == "<stdin>" ? "-" : provider.file};
  if (isCompiled && files.size() > 1)
    llvm::erase_if(files,
                   [](StringRef file) { return !file.ends_with(".swift"); });
  std::string name = nameOf(check);
  // The name that people know, unless it is overloaded.
  if (!llvm::is_contained(program.inputs, check.witness.module) ||
      !llvm::equal(findFunctions(*check.witness.module, name),
                   ArrayRef<FunctionId>(check.witness.module->findFunction(
                       witness.original.name))) ||
      name.starts_with("-") ||
      (isCompiled && llvm::count_if(program.inputs, [&](const Module *input) {
                       return !findFunctions(*input, name).empty();
                     }) > 1))
    name = context[witness.original.name];
  std::vector<std::string> words = {"witness-opt", "run"};
  llvm::append_range(words, files);
  words.push_back(name);
  llvm::copy_if(fault.arguments, std::back_inserter(words),
                [](StringRef argument) { return !argument.empty(); });
  words.emplace_back(fault.derivative == DerivativeKind::VJP
                         ? "--gradient"
                         : "--differential");
  for (const std::string &seed : fault.seeds)
    words.push_back("--seed=" + seed);
  if (program.findDefinitions(witness.original.name).size() > 1)
    for (auto [flag, subset] :
         {std::pair("parameters", witness.configuration.parameters),
          {"results", witness.configuration.results}})
      words.push_back(llvm::formatv("--{0}={1:$[,]}", flag,
                                    llvm::iterator_range(context[subset])));
  for (const std::string &path :
       llvm::concat<const std::string>(options.inputs, options.searchPath))
    if (!llvm::is_contained(files, path) && path != "-")
      words.insert(words.end(), {"-I", path});
  if (!options.moduleName.empty())
    words.push_back("--module-name=" + options.moduleName);
  if (!options.toolchain.empty())
    words.push_back("--toolchain=" + options.toolchain);
  for (const std::string &flag : options.swiftcFlags)
    words.insert(words.end(), {"-Xswiftc", flag});
  if (options.noVerify)
    words.emplace_back("--no-verify");
  if (options.allowUnknownInstructions)
    words.emplace_back("--allow-unknown-instructions");
  return llvm::join(llvm::map_range(words, quoteForShell), " ");
}

void Report::printFailure(const WitnessCheck &check, raw_ostream &os) {
  auto line = [&](const std::string &text) {
    os << "         " << makePrintable(text) << '\n';
  };
  if (check.cause)
    line("it uses the wrong derivative of " + nameOf(checks[*check.cause]));
  // Whatever makes a generated derivative wrong is elsewhere.
  if (check.cause && check.isGenerated)
    return;
  if (check.isGenerated && !checks.front().isGenerated) {
    line("the compiler made it, and may have inlined a wrong derivative above");
    return;
  }
  SmallVector<std::string> point;
  for (auto [name, value] :
       llvm::zip(parametersOf(check), check.fault->arguments))
    if (!value.empty())
      point.push_back(llvm::join_items(" = ", name, value));
  line("at " + llvm::join(point, ", "));
  line(messageOf(check));
  line(commandOf(check));
}

void Report::printText(raw_ostream &os) {
  for (const WitnessCheck &check : checks) {
    os << llvm::left_justify(check.fault ? "FAILED" : spell(check.status), 9)
       << makePrintable(titleOf(check) +
                        (check.reason.empty() ? "" : ": " + check.reason))
       << '\n';
    if (check.fault)
      printFailure(check, os);
  }
  os << count(Status::Passed) << " passed, " << count(Status::Failed)
     << " failed, " << count(Status::Skipped) << " skipped\n";
}

llvm::json::Object Report::faultToJSON(const WitnessCheck &check) {
  const GradientFault &fault = *check.fault;
  llvm::json::Array point, seeds;
  for (auto [name, value] : llvm::zip(parametersOf(check), fault.arguments))
    if (!value.empty())
      point.push_back(
          llvm::json::Object{{"name", toJson(name)}, {"value", toJson(value)}});
  for (const std::string &seed : fault.seeds)
    seeds.push_back(toJson(seed));
  constexpr StringRef kinds[] = {"slope", "value", "trap"};
  llvm::json::Object object{{"kind", kinds[size_t(fault.kind)]},
                            {"derivative", spell(fault.derivative)},
                            {"point", std::move(point)},
                            {"seeds", std::move(seeds)},
                            {"message", toJson(messageOf(check))},
                            {"command", toJson(commandOf(check))}};
  if (fault.kind == GradientFault::Kind::Trap)
    return object;
  bool isSlope = fault.kind == GradientFault::Kind::Slope;
  if (isSlope)
    object["parameter"] = toJson(parameterOf(check));
  if (!isSlope || fault.derivative == DerivativeKind::JVP)
    object["result"] = toJson(resultOf(check));
  object["computed"] = toJson(fault.computed);
  object["expected"] = toJson(fault.expected);
  return object;
}

void Report::printJSON(raw_ostream &os, uint64_t seed) {
  llvm::json::Array witnesses;
  for (const WitnessCheck &check : checks) {
    const Configuration &configuration = check.witness->configuration;
    llvm::json::Array derivatives, types;
    for (DerivativeKind kind : check.derivatives)
      derivatives.push_back(spell(kind));
    for (TypeId type : check.genericArguments)
      types.push_back(toJson(spell(context, type)));
    llvm::json::Object object{
        {"name", toJson(nameOf(check))},
        {"original", toJson(context[check.witness->original.name])},
        {"file", toJson(program.providerOf(check.witness.module).file)},
        {"parameters", llvm::json::Array(context[configuration.parameters])},
        {"results", llvm::json::Array(context[configuration.results])},
        {"types", std::move(types)},
        {"status", spell(check.status)},
        {"derivatives", std::move(derivatives)},
        {"points", check.numPoints}};
    if (check.status == Status::Skipped)
      object["reason"] = toJson(check.reason);
    if (check.fault) {
      object["fault"] = faultToJSON(check);
      object["generated"] = check.isGenerated;
    }
    if (check.cause)
      object["cause"] = *check.cause;
    witnesses.push_back(std::move(object));
  }
  writeJsonDocument(os, [&](llvm::json::OStream &json) {
    json.attribute("seed", seed);
    for (Status status : {Status::Passed, Status::Failed, Status::Skipped})
      json.attribute(spell(status), count(status));
    json.attribute("witnesses", std::move(witnesses));
  });
}

ExitStatus GradcheckCommand::run() {
  Session session(flags.get(inputs));
  LoadedProgram program(session);
  if (absl::Status status = program.load();
      !status.ok() || session.diagnostics.hasErrors())
    return session.finish(status);

  GradientCheckOptions options{
      .seed = seed, .host = program.host(), .threads = session.options.threads};
  constexpr StringRef clearLine = "\r\x1B[K";
  if (llvm::errs().is_displayed())
    options.progress = [&](const Witness &, size_t done, size_t all) {
      llvm::errs() << clearLine << "checking witness " << done + 1 << " of "
                   << all;
    };
  std::vector<WitnessCheck> checks =
      checkGradients(program.program(), program.inputs, options);
  if (options.progress)
    llvm::errs() << clearLine;

  Report report(session, program, checks);
  size_t numSkipped = report.count(Status::Skipped);
  if (numSkipped == checks.size()) {
    session.diagnostics.report(Diag::NothingChecked, {},
                               checks.empty() ? "the input defines no witness"
                                              : "every witness was skipped");
  } else if (numSkipped && session.options.strict) {
    const WitnessCheck &first =
        *llvm::find_if(checks, [](const WitnessCheck &check) {
          return check.status == Status::Skipped;
        });
    session.diagnostics.report(
        Diag::CannotRun,
        first.location ? first.location : first.witness->location,
        demangledName(session.context[first.witness->original.name]),
        first.reason);
  }
  ExitStatus exit = session.finish(writeOutput("-", [&](raw_ostream &os) {
    json ? report.printJSON(os, seed) : report.printText(os);
    return absl::OkStatus();
  }));
  return std::max(exit, report.count(Status::Failed) ? ExitStatus::Faults
                                                     : ExitStatus::Success);
}

std::unique_ptr<Command>
witness::makeGradcheckCommand(cl::OptionCategory &category) {
  return std::make_unique<GradcheckCommand>(category);
}
