// The interpreter's public face.

#include "Engine.h"

using namespace witness;

Interpreter::Interpreter(Program &program, Host host)
    : program(program), host(host),
      linked(std::make_unique<eval::LinkedProgram>(program, host.toolchain)) {}

Interpreter::Interpreter(Program &fork, const Interpreter &base)
    : program(fork), options(base.options), host(base.host),
      linked(std::make_unique<eval::LinkedProgram>(fork, *base.linked)) {}

Interpreter::Engine &Interpreter::engine() const {
  if (!madeEngine)
    madeEngine = std::make_unique<Engine>(*linked, host.cFunctions, options);
  return *madeEngine;
}

Interpreter::~Interpreter() = default;

void Interpreter::reset() {
  engine().machine.reset();
  engine().marshaller.reset();
}

void Interpreter::restart() {
  reset();
  engine().machine.clearStack();
  engine().translator.foreign.restart();
}

bool Interpreter::isFull() const {
  return engine().specializer.isFull() ||
         engine().translator.codeSize() > limits::codeSize;
}

Location Interpreter::failureLocation() const {
  return engine().machine.failureLocation;
}
uint64_t Interpreter::stepsTaken() const { return engine().machine.steps; }

const TypeInfo &Interpreter::describe(TypeId type) {
  ArrayRef<const Module *> modules = program.modules();
  return engine().types.describe(engine().specializer.resolveWritten(
      type, modules.empty() ? nullptr : modules[0]));
}

const TypeInfo &Interpreter::tangentOf(const TypeInfo &type) {
  return engine().types.tangentOf(type);
}

absl::StatusOr<SmallVector<TypeId>>
Interpreter::chooseArguments(ArrayRef<TypeId> signatures,
                             const Module *client) {
  if (std::optional<SmallVector<TypeId>> arguments =
          engine().types.chooseArguments(signatures, client))
    return *arguments;
  return absl::UnimplementedError(
      "no known types meet its generic requirements");
}

absl::StatusOr<Callable> Interpreter::prepare(const FunctionRef &function,
                                              const Module *client,
                                              ArrayRef<TypeId> written) {
  Context &context = program.context;
  Specializer &specializer = engine().specializer;
  auto name = [&] { return quoteSymbol(context[function.name]); };
  SmallVector<TypeId> arguments;
  for (TypeId argument : written)
    arguments.push_back(specializer.resolveWritten(argument, client));
  size_t count = countGenericParameters(context, function.type);
  if (arguments.size() != count || llvm::is_contained(arguments, TypeId()))
    return absl::InvalidArgumentError(
        name() + " takes " + std::to_string(count) + " generic arguments");
  Callable callable =
      engine().marshaller.instantiate(function, client, arguments);
  const TypeInfo &info = *callable.type;
  if (!info.is(TypeClass::Function) || info.convention.isCoroutine)
    return absl::UnimplementedError("cannot call " + name() +
                                    (info.convention.isCoroutine
                                         ? ", which is a coroutine"
                                         : " with its type"));
  return callable;
}

absl::StatusOr<Callable> Interpreter::findFunction(NameId symbol,
                                                   const Module *client,
                                                   ArrayRef<TypeId> arguments) {
  std::optional<Provided<Function>> function =
      program.findFunction(symbol, client);
  if (!function)
    return absl::NotFoundError("there is no function " +
                               quoteSymbol(program.context[symbol]));
  return prepare({symbol, function->item.type}, function->module, arguments);
}

absl::StatusOr<Callable>
Interpreter::findOriginal(const Provided<Witness> &witness,
                          ArrayRef<TypeId> arguments) {
  return prepare(witness->original, witness.module, arguments);
}

absl::StatusOr<Callable>
Interpreter::findDerivative(const Provided<Witness> &witness,
                            DerivativeKind kind, ArrayRef<TypeId> arguments) {
  const FunctionRef &derivative = witness->derivative(kind);
  if (!derivative)
    return absl::NotFoundError("the witness has no " + spell(kind).upper());
  // A witness whose signature fixes every parameter is not generic.
  return prepare(derivative, witness.module,
                 arguments.take_front(
                     countGenericParameters(program.context, derivative.type)));
}

absl::StatusOr<RuntimeValues>
Interpreter::call(Callable function, ArrayRef<RuntimeValue> arguments) {
  return engine().marshaller.call(function, arguments);
}

absl::StatusOr<RuntimeValues>
Interpreter::call(const RuntimeValue &closure,
                  ArrayRef<RuntimeValue> arguments) {
  return engine().marshaller.call(closure, arguments);
}
