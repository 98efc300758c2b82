// The eager and the tracing engine, and the registry that finds them.

#include "Operations.h"
#include "witness/Eval/Interpreter.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

using namespace witness;

namespace {
class TracingContext final : public ExecutionContext {
public:
  using ExecutionContext::ExecutionContext;

  absl::StatusOr<Handle> addParameter(TypeId type) override {
    absl::StatusOr<Handle> parameter = addHandle(type);
    if (parameter.ok())
      parameters.push_back(*parameter);
    return parameter;
  }

  absl::StatusOr<const TracedFunction *>
  finalize(StringRef name, ArrayRef<Handle> results) override {
    return build(name, parameters, steps, results);
  }

private:
  absl::Status run(const Operation &operation, ArrayRef<Handle> inputs,
                   ArrayRef<Handle> outputs) override {
    steps.push_back({operation, Handles(inputs), Handles(outputs)});
    return absl::OkStatus();
  }

  Handles parameters;
  std::vector<Step> steps;
};

/// A context's own module over its scope. Types come from the former alone, so
/// the scope may change in any way.
class ScopedProgram final : public Program {
public:
  ScopedProgram(const Module &own, const Module &scope, TypeSystem &typeSystem)
      : Program(own.context), own(&own), scope(scope), typeSystem(typeSystem) {}

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *) override {
    FunctionId id = own->findFunction(symbol);
    FunctionId outer = scope.findFunction(symbol);
    if (id && ((*own)[id].body || !outer))
      return {{(*own)[id], own}};
    return provide(outer);
  }
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *) override {
    return provide(scope.findGlobal(symbol));
  }
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *) override {
    return provide(scope.findWitness(key));
  }
  ArrayRef<const Module *> modules() override { return own; }
  TypeSystem &types() override { return typeSystem; }

private:
  template <typename IdT>
  auto provide(IdT id) const -> std::optional<
      Provided<std::remove_cvref_t<decltype(std::declval<Module>()[id])>>> {
    if (!id)
      return std::nullopt;
    return {{scope[id], own}};
  }

  const Module *own;
  const Module &scope;
  TypeSystem &typeSystem;
};

/// Traces each kind of operation once, and interprets that.
class EagerContext final : public ExecutionContext {
public:
  using ExecutionContext::ExecutionContext;

  absl::StatusOr<RuntimeValue> read(Handle handle) override {
    absl::StatusOr<TypeId> type = typeOf(handle);
    if (!type.ok())
      return type.status();
    return values[handle.index];
  }

private:
  absl::Status run(const Operation &operation, ArrayRef<Handle> inputs,
                   ArrayRef<Handle> outputs) override;
  absl::StatusOr<Callable> prepare(const Step &step);

  ScopedProgram program{own, scope, typeSystem};
  Interpreter interpreter{program};
  /// Only constants have a `double` attribute, so the keys are well ordered.
  std::map<std::pair<Operation, SmallVector<TypeId, 4>>, Callable> prepared;
  std::deque<RuntimeValue> values;
  uint32_t numFunctions = 0;
};
} // namespace

absl::StatusOr<Callable> EagerContext::prepare(const Step &step) {
  std::pair key(step.operation, *typesOf(step.inputs));
  if (auto known = prepared.find(key); known != prepared.end())
    return known->second;

  absl::StatusOr<const TracedFunction *> function =
      buildAlone("$eager" + llvm::utostr(numFunctions++), step);
  if (absl::Status status =
          function.ok() ? (*function)->registerIn(own) : function.status();
      !status.ok())
    return status;
  absl::StatusOr<Callable> callable =
      interpreter.findFunction((*function)->function.name, &own);
  if (callable.ok())
    prepared.emplace(std::move(key), *callable);
  return callable;
}

/// Constants are all different, so a function for each would never be reused.
static Scalar constantOf(const Operation &operation, ScalarType type) {
  const auto *integer = operation.get<int64_t>("value");
  if (!type.isFloat)
    return Scalar::integer(type, *integer);
  return Scalar::real(type, integer ? double(*integer)
                                    : *operation.get<double>("value"));
}

absl::Status EagerContext::run(const Operation &operation,
                               ArrayRef<Handle> inputs,
                               ArrayRef<Handle> outputs) {
  if (operation.name == "constant") {
    values.push_back(RuntimeValue::of(
        constantOf(operation, *numberTypeOf(context, *typeOf(outputs[0])))));
    return absl::OkStatus();
  }
  absl::StatusOr<Callable> function =
      prepare({operation, Handles(inputs), Handles(outputs)});
  if (!function.ok())
    return function.status();
  RuntimeValues arguments;
  for (Handle input : inputs)
    arguments.push_back(values[input.index]);
  absl::StatusOr<RuntimeValues> results =
      interpreter.call(*function, arguments);
  if (results.ok())
    llvm::append_range(values, *results);
  return results.status();
}

template <typename Engine>
static EngineRegistry::Result makeEngine(const Module &scope) {
  return std::make_unique<Engine>(scope);
}

EngineRegistry::EngineRegistry()
    : factories{{"eager", makeEngine<EagerContext>},
                {"tracing", makeEngine<TracingContext>}} {}

absl::Status EngineRegistry::add(StringRef name, Factory factory) {
  if (name.empty() || !factory)
    return absl::InvalidArgumentError("an engine needs a name and a factory");
  if (!factories.emplace(name, std::move(factory)).second)
    return absl::AlreadyExistsError("there is already an engine '" +
                                    name.str() + "'");
  return absl::OkStatus();
}

EngineRegistry::Result EngineRegistry::create(StringRef name,
                                              const Module &scope) const {
  if (auto found = factories.find(name.str()); found != factories.end())
    return found->second(scope);
  return absl::NotFoundError(
      "there is no engine '" + name.str() + "'; the engines are " +
      llvm::join(llvm::make_first_range(factories), ", "));
}
