// Runs a witness's functions, and counts their steps.

#include "Trial.h"

using namespace witness;

Trial::Trial(Interpreter &interpreter, const Provided<Witness> &witness)
    : interpreter(interpreter), witness(witness),
      parameters(
          interpreter.program.context[witness->configuration.parameters]),
      results(interpreter.program.context[witness->configuration.results]) {}

/// Whether a function has no way to return.
static bool isStub(Program &program, NameId name, const Module *client) {
  std::optional<Provided<Function>> function =
      program.findFunction(name, client);
  const Body *body = function ? function->item.body : nullptr;
  return body && body->blocks.size() == 1 && !body->instructions.empty() &&
         body->instructions.back().opcode == Opcode::Unreachable;
}

absl::Status Trial::prepare(ArrayRef<TypeId> genericArguments) {
  absl::StatusOr<Callable> found =
      interpreter.findOriginal(witness, genericArguments);
  if (!found.ok())
    return found.status();
  original = *found;
  resultTypes = original.convention().semanticResults();
  for (const Convention::Entry &parameter : original.convention().parameters)
    parameterTypes.push_back(parameter.type);

  for (DerivativeKind kind : {DerivativeKind::VJP, DerivativeKind::JVP}) {
    NameId name = witness->derivative(kind).name;
    // The compiler makes a stub for each JVP, unless forward mode is enabled.
    if (!name || (kind == DerivativeKind::JVP &&
                  isStub(interpreter.program, name, witness.module)))
      continue;
    absl::StatusOr<Derivative> derivative =
        Derivative::find(interpreter, witness, kind, genericArguments);
    if (!derivative.ok())
      return derivative.status();
    if (derivative->parameters.size() != parameterTypes.size() ||
        derivative->results.size() != resultTypes.size())
      return absl::UnimplementedError(
          "the derivative's type does not fit the original");
    derivatives.push_back(*derivative);
  }
  return absl::OkStatus();
}

Interpreter &Trial::startAfresh(RunMode wanted) {
  constexpr uint64_t derivativeOverhead = 32;
  mode = wanted;
  interpreter.reset();
  interpreter.options.precision = mode.precision;
  interpreter.options.carry = mode.carry;
  interpreter.options.maxSteps =
      std::min(stepsPerRun * derivativeOverhead, limits::checkSteps);
  return interpreter;
}

template <typename Run>
auto Trial::count(Run run) {
  // Getting values in and out takes as long as so many steps.
  constexpr uint64_t stepsPerCall = 64;
  interpreter.options.trace = mode.trace;
  auto result = run();
  interpreter.options.trace = nullptr;
  steps += stepsPerCall + interpreter.stepsTaken();
  return result;
}

absl::StatusOr<RuntimeValues>
Trial::runOriginal(ArrayRef<RuntimeValue> arguments, RunMode wanted) {
  startAfresh(wanted).options.maxSteps = stepsPerRun;
  return count([&] { return interpreter.call(original, arguments); });
}

absl::StatusOr<Derivative::Linearization>
Trial::linearize(const Derivative &derivative, ArrayRef<RuntimeValue> arguments,
                 RunMode wanted) {
  startAfresh(wanted);
  return linearizeAgain(derivative, arguments);
}

absl::StatusOr<Derivative::Linearization>
Trial::linearizeAgain(const Derivative &derivative,
                      ArrayRef<RuntimeValue> arguments) {
  return count([&] { return derivative.at(arguments); });
}

absl::StatusOr<RuntimeValues> Trial::apply(const Derivative &derivative,
                                           const RuntimeValue &map,
                                           ArrayRef<RuntimeValue> seeds) {
  return count([&] { return derivative.apply(map, seeds); });
}

absl::StatusOr<RuntimeValues>
Trial::runDerivative(const Derivative &derivative,
                     ArrayRef<RuntimeValue> arguments,
                     ArrayRef<RuntimeValue> seeds, RunMode wanted) {
  absl::StatusOr<Derivative::Linearization> linearization =
      linearize(derivative, arguments, wanted);
  return linearization.ok() ? apply(derivative, linearization->map, seeds)
                            : linearization.status();
}

absl::StatusOr<Chart> Trial::chart(ArrayRef<RuntimeValue> values,
                                   ArrayRef<const TypeInfo *> types,
                                   ArrayRef<uint32_t> selected) {
  startAfresh();
  return count([&] { return Chart::at(interpreter, values, types, selected); });
}
