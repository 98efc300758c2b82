// The interpreter's public face.

#include "witness/Eval/Interpreter.h"
#include "../Library/Arithmetic.h"

using namespace witness;

Interpreter::Interpreter(Program &program)
    : program(program), machine(std::make_unique<Machine>(program, options)) {}

Interpreter::~Interpreter() = default;

void Interpreter::reset() { machine->reset(); }
Location Interpreter::failureLocation() const {
  return machine->failureLocation;
}
uint64_t Interpreter::stepsTaken() const { return machine->steps; }

const TypeInfo &Interpreter::describe(TypeId type) {
  TypeTable &types = machine->loader.types;
  return types.describe(types.instantiate(type, {}));
}

const TypeInfo &Interpreter::tangentOf(const TypeInfo &type) {
  return machine->loader.types.tangentOf(type);
}

absl::StatusOr<SmallVector<TypeId>>
Interpreter::chooseArguments(ArrayRef<TypeId> signatures) {
  if (std::optional<SmallVector<TypeId>> arguments =
          machine->loader.types.chooseArguments(signatures))
    return *arguments;
  return absl::UnimplementedError(
      "no known types meet its generic requirements");
}

static absl::StatusOr<Callable> prepare(Loader &loader, NameId symbol,
                                        TypeId type, const Module *client,
                                        ArrayRef<TypeId> written) {
  Context &context = loader.context;
  SmallVector<TypeId> arguments;
  for (TypeId argument : written)
    arguments.push_back(loader.types.instantiate(argument, {}));
  size_t count = countGenericParameters(context, type);
  if (arguments.size() != count || llvm::is_contained(arguments, TypeId()))
    return absl::InvalidArgumentError(quoteSymbol(context[symbol]) + " takes " +
                                      std::to_string(count) +
                                      " generic arguments");
  const TypeInfo &info = loader.types.describeFunction(type, arguments);
  if (!info.is(TypeClass::Function) || info.convention.isCoroutine)
    return absl::UnimplementedError(
        "cannot call " + quoteSymbol(context[symbol]) +
        (info.convention.isCoroutine ? ", which is a coroutine"
                                     : " with its type"));
  Callee *callee = loader.specialize(
      loader.symbol(symbol, type, client),
      arguments.empty() ? TypeId() : context.getList(arguments));
  if (absl::Status status = loader.resolve(*callee); !status.ok())
    return status;
  return Callable{callee, &info};
}

absl::StatusOr<Callable> Interpreter::findFunction(NameId symbol,
                                                   const Module *client,
                                                   ArrayRef<TypeId> arguments) {
  std::optional<Provided<Function>> function =
      program.findFunction(symbol, client);
  if (!function)
    return absl::NotFoundError("there is no function " +
                               quoteSymbol(program.context[symbol]));
  return prepare(machine->loader, symbol, function->item.type, client,
                 arguments);
}

absl::StatusOr<Callable>
Interpreter::findOriginal(const Provided<Witness> &witness,
                          ArrayRef<TypeId> arguments) {
  return prepare(machine->loader, witness->original.name,
                 witness->original.type, witness.module, arguments);
}

absl::StatusOr<Callable>
Interpreter::findDerivative(const Provided<Witness> &witness,
                            DerivativeKind kind, ArrayRef<TypeId> arguments) {
  const FunctionRef &derivative = witness->derivative(kind);
  if (!derivative)
    return absl::NotFoundError("the witness has no " + spell(kind).upper());
  return prepare(
      machine->loader, derivative.name, derivative.type, witness.module,
      argumentsOfDerivative(program.context, derivative.type, arguments));
}

static absl::Status statusOf(Machine &machine) {
  if (machine.hasFailed() || !machine.thrown)
    return machine.status;
  Datum error = *machine.thrown;
  if (error.is(Datum::Kind::Reference) && error.cells->index)
    error = error.cells[1];
  std::string name =
      error.is(Datum::Kind::Case) && NameId(error.index)
          ? "'" + machine.context[NameId(error.index)].str() + "'"
          : "an error";
  return absl::UnknownError("it throws " + name);
}

static absl::StatusOr<RuntimeValues> invoke(Machine &machine, Datum function,
                                            const Convention &convention,
                                            ArrayRef<RuntimeValue> values) {
  if (!machine.hasFailed() && values.size() != convention.parameters.size())
    return absl::InvalidArgumentError(
        "the function takes " + std::to_string(convention.parameters.size()) +
        " arguments, not " + std::to_string(values.size()));
  Data arguments;
  for (auto [value, parameter] : llvm::zip(values, convention.parameters))
    arguments.push_back(machine.import(value, *parameter.type));
  Data results = machine.call(function, convention, arguments);
  RuntimeValues exported;
  if (!machine.thrown)
    for (auto [result, type] : llvm::zip(results, convention.semanticResults()))
      exported.push_back(machine.exportValue(result, *type));
  if (absl::Status status = statusOf(machine); !status.ok())
    return status;
  return exported;
}

absl::StatusOr<RuntimeValues>
Interpreter::call(Callable function, ArrayRef<RuntimeValue> arguments) {
  machine->start();
  return invoke(*machine, Datum::of(function.callee), function.convention(),
                arguments);
}

absl::StatusOr<RuntimeValues>
Interpreter::call(const RuntimeValue &closure,
                  ArrayRef<RuntimeValue> arguments) {
  machine->start();
  auto [function, type] = machine->findClosure(closure);
  return invoke(*machine, function, type->convention, arguments);
}

absl::StatusOr<RuntimeValue> Interpreter::move(const RuntimeValue &value,
                                               const TypeInfo &type,
                                               const RuntimeValue &tangent) {
  machine->start();
  Datum start = machine->import(value, type);
  Datum offset = machine->import(tangent, tangentOf(type));
  RuntimeValue moved = machine->exportValue(
      Arithmetic(*machine).move(type, start, offset), type);
  if (absl::Status status = statusOf(*machine); !status.ok())
    return status;
  return moved;
}
