// Execution contexts in C, and engines that are written in C.

#include "Wrap.h"
#include "witness/Eval/ExecutionContext.h"

using namespace witness;
using namespace witness::capi;

struct WitnessEngines {
  EngineRegistry registry;
};

struct WitnessExecution : llvm::RefCountedBase<WitnessExecution> {
  llvm::IntrusiveRefCntPtr<WitnessModule> owner;
  std::unique_ptr<ExecutionContext> engine;
};

struct WitnessOperation {
  /// Null for one that is lent to an engine.
  llvm::IntrusiveRefCntPtr<WitnessExecution> owner;
  const Context &context;
  Operation operation;
  Handles outputs;
};

static Handle toHandle(WitnessHandle handle) {
  return {handle.execution, handle.index};
}
static WitnessHandle fromHandle(Handle handle) {
  return {handle.function, handle.index};
}
static const TracedFunction &toFunction(const WitnessTracedFunction *function) {
  return *reinterpret_cast<const TracedFunction *>(function);
}

template <typename T>
static T valueOrReport(absl::StatusOr<T> result, WitnessStatus *status) {
  return report(status, result.status()) ? std::move(*result) : T();
}

namespace {
class CallbackContext final : public ExecutionContext {
public:
  CallbackContext(const Module &scope, const WitnessEngineSpec &spec)
      : ExecutionContext(scope), spec(spec),
        state(spec.create ? spec.create(spec.userData) : spec.userData) {}
  ~CallbackContext() override {
    if (spec.destroy)
      spec.destroy(state);
  }

  absl::StatusOr<RuntimeValue> read(Handle handle) override {
    if (!spec.readNumber)
      return ExecutionContext::read(handle);
    double number = 0;
    if (const char *message =
            spec.readNumber(state, fromHandle(handle), &number))
      return absl::FailedPreconditionError(message);
    return RuntimeValue::of(Scalar::real(ScalarType::real(64), number));
  }

private:
  absl::Status run(const Operation &operation, ArrayRef<Handle> inputs,
                   ArrayRef<Handle> outputs) override {
    WitnessOperation lent{nullptr, context, operation, Handles(outputs)};
    auto in = convertAll(inputs.data(), inputs.size(), fromHandle);
    auto out = convertAll(outputs.data(), outputs.size(), fromHandle);
    const char *message =
        spec.run(state, &lent, in.data(), in.size(), out.data(), out.size());
    return message ? absl::FailedPreconditionError(message) : absl::OkStatus();
  }

  WitnessEngineSpec spec;
  void *state;
};
} // namespace

WitnessEngines *witnessEnginesCreate() { return new WitnessEngines; }
void witnessEnginesDestroy(WitnessEngines *engines) { delete engines; }

void witnessEnginesAdd(WitnessEngines *engines, const char *name,
                       const WitnessEngineSpec *spec, WitnessStatus *status) {
  if (mayRun(status, engines, name, spec, spec ? spec->run : nullptr))
    report(status,
           engines->registry.add(
               name,
               [spec = *spec](const Module &scope) -> EngineRegistry::Result {
                 return std::make_unique<CallbackContext>(scope, spec);
               }));
}

WitnessExecution *witnessExecutionCreate(WitnessEngines *engines,
                                         const char *engine,
                                         WitnessModule *scope,
                                         WitnessStatus *status) {
  if (!mayRun(status, engine, scope))
    return nullptr;
  const Module &module = scope->editor->module;
  std::unique_ptr<ExecutionContext> created =
      valueOrReport(engines ? engines->registry.create(engine, module)
                            : EngineRegistry().create(engine, module),
                    status);
  if (!created)
    return nullptr;
  auto *execution = new WitnessExecution;
  execution->owner = scope;
  execution->engine = std::move(created);
  execution->Retain();
  return execution;
}

void witnessExecutionDestroy(WitnessExecution *execution) {
  if (execution)
    execution->Release();
}

WitnessType witnessExecutionTypeOf(WitnessExecution *execution,
                                   WitnessHandle handle,
                                   WitnessStatus *status) {
  if (!mayRun(status, execution))
    return {};
  ExecutionContext &engine = *execution->engine;
  return wrap(engine.context,
              valueOrReport(engine.typeOf(toHandle(handle)), status));
}

double witnessExecutionReadNumber(WitnessExecution *execution,
                                  WitnessHandle handle, WitnessStatus *status) {
  if (!mayRun(status, execution))
    return 0;
  return valueOrReport(execution->engine->readNumber(toHandle(handle)), status);
}

WitnessHandle witnessExecutionAddParameter(WitnessExecution *execution,
                                           WitnessType type,
                                           WitnessStatus *status) {
  if (!mayRun(status, execution))
    return {};
  ExecutionContext &engine = *execution->engine;
  return fromHandle(
      valueOrReport(engine.addParameter(unwrap(engine.context, type)), status));
}

const WitnessTracedFunction *
witnessExecutionFinalize(WitnessExecution *execution, const char *name,
                         const WitnessHandle *results, size_t numResults,
                         WitnessStatus *status) {
  if (!mayRun(status, execution, name))
    return nullptr;
  return reinterpret_cast<const WitnessTracedFunction *>(
      valueOrReport(execution->engine->finalize(
                        name, convertAll(results, numResults, toHandle)),
                    status));
}

void witnessExecutionRegisterFunction(WitnessExecution *execution,
                                      const WitnessTracedFunction *function,
                                      WitnessStatus *status) {
  if (mayRun(status, execution, function))
    report(status, execution->engine->registerFunction(toFunction(function)));
}

void witnessModuleRegisterFunction(WitnessModule *module,
                                   const WitnessTracedFunction *function,
                                   WitnessStatus *status) {
  if (mayRun(status, module, function))
    report(status, toFunction(function).registerIn(module->editor->module));
}

WitnessOperation *witnessOperationCreate(WitnessExecution *execution,
                                         const char *name,
                                         WitnessStatus *status) {
  if (!mayRun(status, execution, name))
    return nullptr;
  absl::StatusOr<Operation> operation =
      execution->engine->createOperation(name);
  if (!report(status, operation.status()))
    return nullptr;
  return new WitnessOperation{execution, execution->engine->context,
                              std::move(*operation)};
}

void witnessOperationDestroy(WitnessOperation *operation) { delete operation; }

void witnessOperationSetAttribute(WitnessOperation *operation, const char *key,
                                  WitnessAttribute value,
                                  WitnessStatus *status) {
  if (!mayRun(status, operation, key))
    return;
  Operation &target = operation->operation;
  if (value.kind == WitnessAttributeNone)
    target.attributes.erase(key);
  else if (value.kind == WitnessAttributeReal)
    target.set(key, value.real);
  else if (value.kind == WitnessAttributeInteger)
    target.set(key, value.integer);
  else if (value.kind == WitnessAttributeString)
    target.set(key, unwrap(value.string).str());
  else if (value.kind == WitnessAttributeType)
    target.set(key, unwrap(operation->context, value.type));
  else
    report(status,
           absl::InvalidArgumentError("there is no such kind of attribute"));
}

WitnessAttribute witnessOperationGetAttribute(const WitnessOperation *operation,
                                              const char *key,
                                              WitnessStatus *status) {
  if (!mayRun(status, operation, key))
    return {};
  const Operation &source = operation->operation;
  if (const auto *real = source.get<double>(key))
    return {.kind = WitnessAttributeReal, .real = *real};
  if (const auto *integer = source.get<int64_t>(key))
    return {.kind = WitnessAttributeInteger, .integer = *integer};
  if (const auto *string = source.get<std::string>(key))
    return {.kind = WitnessAttributeString, .string = string->c_str()};
  if (const auto *type = source.get<TypeId>(key))
    return {.kind = WitnessAttributeType,
            .type = wrap(operation->context, *type)};
  return {};
}

const char *witnessOperationName(const WitnessOperation *operation,
                                 WitnessStatus *status) {
  return mayRun(status, operation) ? operation->operation.name.c_str()
                                   : nullptr;
}

size_t witnessOperationExecute(WitnessOperation *operation,
                               const WitnessHandle *inputs, size_t numInputs,
                               WitnessStatus *status) {
  if (!mayRun(status, operation, operation ? operation->owner.get() : nullptr))
    return 0;
  operation->outputs = valueOrReport(
      operation->owner->engine->execute(
          operation->operation, convertAll(inputs, numInputs, toHandle)),
      status);
  return operation->outputs.size();
}

WitnessHandle witnessOperationOutput(const WitnessOperation *operation,
                                     size_t index, WitnessStatus *status) {
  if (!mayRun(status, operation) ||
      !checkIndex(status, index, operation->outputs.size()))
    return {};
  return fromHandle(operation->outputs[index]);
}
