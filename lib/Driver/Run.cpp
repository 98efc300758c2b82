// `witness-opt run`.

#include "Command.h"
#include "LoadedProgram.h"
#include "witness/Eval/Derivative.h"
#include "witness/IR/FunctionType.h"
#include "witness/Link/Names.h"
#include "witness/Report/ValueNames.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

namespace {
/// What to run, from the command line.
struct Request {
  std::string function;
  std::vector<std::string> arguments, seeds, types;
  std::optional<DerivativeKind> derivative;
  std::vector<uint32_t> parameters, results;
};

/// A failure is InvalidArgument or NotFound if the request is at fault.
class Runner {
public:
  Runner(LoadedProgram &program, const Request &request)
      : context(program.context), program(program), request(request),
        interpreter(program.program(), program.host()) {}

  absl::Status run();

  Context &context;
  LoadedProgram &program;
  const Request &request;
  Interpreter interpreter;
  Provided<Function> function;
  std::string output;

private:
  absl::Status findFunction();
  absl::StatusOr<Provided<Witness>> findWitness();
  absl::StatusOr<SmallVector<TypeId>> findTypes(TypeId requirements);
  absl::Status runFunction();
  absl::Status runDerivative(DerivativeKind kind);
  void print(StringRef name, const RuntimeValue &value, const TypeInfo &type);

  SmallVector<std::string> parameterNames, resultNames;
};

class RunCommand final : public Command {
public:
  explicit RunCommand(cl::OptionCategory &category)
      : Command(category, "run", "Evaluate a function, or its gradient") {}

  ExitStatus run() override;

private:
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("INPUT"),
                             cl::sub(subcommand), cl::cat(category)};
  cl::opt<std::string> function{cl::Positional, cl::Required,
                                cl::desc("FUNCTION"), cl::sub(subcommand),
                                cl::cat(category)};
  cl::list<std::string> arguments{cl::Positional, cl::desc("[ARGUMENT...]"),
                                  cl::sub(subcommand), cl::cat(category)};
  cl::opt<bool> gradient{"gradient", cl::desc("Run the VJP and its pullback"),
                         cl::sub(subcommand), cl::cat(category)};
  cl::opt<bool> differential{"differential",
                             cl::desc("Run the JVP and its differential"),
                             cl::sub(subcommand), cl::cat(category)};
  cl::list<std::string> seeds{
      "seed",
      cl::desc("What to give the pullback or differential (default: ones)"),
      cl::value_desc("value"), cl::sub(subcommand), cl::cat(category)};
  cl::list<unsigned> parameters{
      "parameters",          cl::desc("Use the witness for these parameters"),
      cl::value_desc("0,1"), cl::CommaSeparated,
      cl::sub(subcommand),   cl::cat(category)};
  cl::list<unsigned> results{
      "results",           cl::desc("Use the witness for these results"),
      cl::value_desc("0"), cl::CommaSeparated,
      cl::sub(subcommand), cl::cat(category)};
  cl::list<std::string> types{
      "type",
      cl::desc("The next generic argument (default: Double, if it fits)"),
      cl::value_desc("type"), cl::sub(subcommand), cl::cat(category)};
  cl::opt<uint64_t> maxSteps{"max-steps",
                             cl::desc("Give up after this many steps"),
                             cl::value_desc("count"),
                             cl::init(limits::runSteps),
                             cl::sub(subcommand),
                             cl::cat(category)};
  InputFlags flags{*this};
};
} // namespace

absl::Status Runner::findFunction() {
  // A package has several inputs, and each may declare what another defines.
  SmallVector<const Module *> definers, declarers;
  for (const Module *input : program.inputs)
    if (SmallVector<FunctionId> ids = findFunctions(*input, request.function);
        !ids.empty())
      (isOwnDefinition((*input)[ids.front()]) ? definers : declarers)
          .push_back(input);
  if (definers.size() > 1)
    return absl::InvalidArgumentError("several modules define '" +
                                      request.function +
                                      "'; choose one with --module-name");
  const Module &module = !definers.empty()    ? *definers[0]
                         : !declarers.empty() ? *declarers[0]
                                              : *program.inputs[0];
  SmallVector<FunctionId> found = findFunctions(module, request.function);
  if (found.empty())
    return absl::NotFoundError("no function is called '" + request.function +
                               "'");
  if (found.size() > 1) {
    SmallVector<std::string> symbols;
    constexpr size_t shown = 8;
    SmallVector<NameId> candidates;
    for (FunctionId id : ArrayRef(found).take_front(shown))
      candidates.push_back(module[id].name);
    DistinctNames names(context, candidates);
    for (NameId symbol : candidates)
      symbols.push_back(names[symbol] + " is '" + context[symbol].str() + "'");
    return absl::InvalidArgumentError(
        "several functions are called '" + request.function +
        "'; give a symbol: " + llvm::join(symbols, ", "));
  }
  function = {module[found[0]], &module};
  parameterNames = nameParameters(program.program(),
                                  {function->name, function->type}, &module);
  resultNames = nameResults(context, function->type, parameterNames);
  return absl::OkStatus();
}

/// Of those that fit the request, the one with the most parameters.
absl::StatusOr<Provided<Witness>> Runner::findWitness() {
  std::optional<Provided<Witness>> best;
  auto fits = [&](ArrayRef<uint32_t> wanted, IndexSubsetId subset) {
    return wanted.empty() || context.getIndexSubset(wanted) == subset;
  };
  for (const Provided<Witness> &witness :
       program.findDefinitions(function->name)) {
    const Configuration &configuration = witness->configuration;
    if (fits(request.parameters, configuration.parameters) &&
        fits(request.results, configuration.results) &&
        (!best || context[configuration.parameters].size() >
                      context[best->item.configuration.parameters].size()))
      best = witness;
  }
  if (best)
    return *best;
  return absl::NotFoundError("no module defines such a witness for '" +
                             demangledName(context[function->name]) + "'");
}

absl::StatusOr<SmallVector<TypeId>> Runner::findTypes(TypeId requirements) {
  if (request.types.empty())
    return interpreter.chooseArguments(
        {signatureOf(context, function->type), requirements}, function.module);
  SmallVector<TypeId> types;
  for (const std::string &text : request.types) {
    Diagnostics ignored;
    types.push_back(parseType(context, text, ignored));
    if (!types.back() || ignored.hasErrors())
      return absl::InvalidArgumentError("'" + text + "' is not a type");
  }
  return types;
}

void Runner::print(StringRef name, const RuntimeValue &value,
                   const TypeInfo &type) {
  output += makePrintable((name.empty() ? "" : name.str() + " = ") +
                          spell(value, type)) +
            "\n";
}

absl::Status Runner::runFunction() {
  absl::StatusOr<SmallVector<TypeId>> types = findTypes({});
  absl::StatusOr<Callable> callable =
      types.ok()
          ? interpreter.findFunction(function->name, function.module, *types)
          : types.status();
  if (!callable.ok())
    return callable.status();
  SmallVector<const TypeInfo *> parameters;
  for (const Convention::Entry &parameter : callable->convention().parameters)
    parameters.push_back(parameter.type);
  absl::StatusOr<RuntimeValues> values =
      parseValues(context, request.arguments, parameters);
  if (values.ok())
    values = interpreter.call(*callable, *values);
  if (!values.ok())
    return values.status();
  for (auto [name, value, type] : llvm::zip(
           resultNames, *values, callable->convention().semanticResults()))
    print(name == "value" && values->size() == 1 ? "" : name, value, *type);
  return absl::OkStatus();
}

absl::Status Runner::runDerivative(DerivativeKind kind) {
  absl::StatusOr<Provided<Witness>> witness = findWitness();
  absl::StatusOr<SmallVector<TypeId>> types =
      witness.ok() ? findTypes(witness->item.configuration.signature)
                   : witness.status();
  absl::StatusOr<Derivative> derivative =
      types.ok() ? Derivative::find(interpreter, *witness, kind, *types)
                 : types.status();
  absl::StatusOr<RuntimeValues> arguments =
      derivative.ok()
          ? parseValues(context, request.arguments, derivative->parameters)
          : derivative.status();
  absl::StatusOr<Derivative::Linearization> linearization =
      arguments.ok() ? derivative->at(*arguments) : arguments.status();
  if (!linearization.ok())
    return linearization.status();
  for (auto [name, value, type] :
       llvm::zip(resultNames, linearization->results, derivative->results))
    print(name, value, *type);

  bool isVJP = kind == DerivativeKind::VJP;
  ArrayRef<uint32_t> parameters =
                         context[witness->item.configuration.parameters],
                     results = context[witness->item.configuration.results];
  absl::StatusOr<RuntimeValues> tangents = RuntimeValues();
  if (!request.seeds.empty())
    tangents = parseValues(context, request.seeds, derivative->inputs);
  else
    for (auto [index, type] :
         llvm::zip(isVJP ? results : parameters, derivative->inputs)) {
      absl::StatusOr<RuntimeValue> ones = uniformTangent(
          (isVJP ? linearization->results : *arguments)[index],
          *(isVJP ? derivative->results : derivative->parameters)[index], *type,
          1);
      if (!ones.ok())
        return absl::InvalidArgumentError("this function needs --seed");
      tangents->push_back(*ones);
    }
  if (tangents.ok())
    tangents = derivative->apply(linearization->map, *tangents);
  if (!tangents.ok())
    return tangents.status();
  const SmallVector<std::string> &names = isVJP ? parameterNames : resultNames;
  for (auto [index, value, type] :
       llvm::zip(isVJP ? parameters : results, *tangents, derivative->outputs))
    print("d " + (index < names.size() ? names[index] : "?"), value, *type);
  return absl::OkStatus();
}

absl::Status Runner::run() {
  if (absl::Status status = findFunction(); !status.ok())
    return status;
  return request.derivative ? runDerivative(*request.derivative)
                            : runFunction();
}

ExitStatus RunCommand::run() {
  std::vector<std::string> inputs = takeInputs(input, function, arguments);
  Request request{function,     arguments,  seeds,  types,
                  std::nullopt, parameters, results};
  if (gradient || differential)
    request.derivative = gradient ? DerivativeKind::VJP : DerivativeKind::JVP;
  if (gradient && differential)
    return reportFailure(absl::InvalidArgumentError(
        "--gradient and --differential exclude each other"));
  if (!request.derivative &&
      !(seeds.empty() && parameters.empty() && results.empty()))
    return reportFailure(
        absl::InvalidArgumentError("--seed, --parameters and --results need "
                                   "--gradient or --differential"));

  Session session(flags.get(inputs));
  LoadedProgram program(session);
  if (absl::Status status = program.load();
      !status.ok() || session.diagnostics.hasErrors())
    return session.finish(status);
  Runner runner(program, request);
  runner.interpreter.options.maxSteps = maxSteps;
  absl::Status status = runner.run();
  if (absl::IsInvalidArgument(status) || absl::IsNotFound(status))
    return session.finish(status);
  if (!status.ok()) {
    Location location = runner.interpreter.failureLocation();
    session.diagnostics.report(
        absl::IsAborted(status) || absl::IsUnknown(status) ? Diag::RunFailed
                                                           : Diag::CannotRun,
        location ? location : runner.function->location,
        demangledName(session.context[runner.function->name]),
        messageOf(status));
  }
  return session.finish(writeOutput("-", [&](raw_ostream &os) {
    os << runner.output;
    return absl::OkStatus();
  }));
}

std::unique_ptr<Command> witness::makeRunCommand(cl::OptionCategory &category) {
  return std::make_unique<RunCommand>(category);
}
