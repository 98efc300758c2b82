// What all engines share: handles, their types, functions, and the way to SIL.

#include "witness/Eval/ExecutionContext.h"
#include "Operations.h"
#include "absl/container/flat_hash_set.h"
#include "witness/Eval/Builtins.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Limits.h"

using namespace witness;

static absl::Status nameIsTaken(StringRef name) {
  return absl::AlreadyExistsError("'" + name.str() +
                                  "' is already another function or operation");
}

/// Whether `other`, which has the same name, may stand for `wanted`.
static bool mayStandFor(Context &context, const Function &other,
                        const Function &wanted) {
  if (context.canonical(other.type) != context.canonical(wanted.type))
    return false;
  if (!other.body || other.body == wanted.body)
    return true;
  return !wanted.body && !TypedMathFunction::parse(context[wanted.name]);
}

absl::Status TracedFunction::registerIn(Module &module) const {
  if (context != &module.context)
    return absl::InvalidArgumentError("the function is from another context");
  std::vector<const TracedFunction *> reached = {this};
  absl::flat_hash_set<const TracedFunction *> seen = {this};
  absl::flat_hash_map<NameId, const Function *> bodies;
  for (size_t next = 0; next < reached.size(); ++next) {
    const Function &wanted = reached[next]->function;
    FunctionId id = module.findFunction(wanted.name);
    const Function *&earlier = bodies[wanted.name];
    if ((id && !mayStandFor(module.context, module[id], wanted)) ||
        (earlier && !mayStandFor(module.context, *earlier, wanted)) ||
        module.findGlobal(wanted.name))
      return nameIsTaken(module.context[wanted.name]);
    if (!earlier || wanted.body)
      earlier = &wanted;
    if (!id || !module[id].body)
      for (const TracedFunction *callee : reached[next]->callees)
        if (seen.insert(callee).second)
          reached.push_back(callee);
  }
  for (const TracedFunction *traced : llvm::reverse(reached)) {
    FunctionId id = module.findFunction(traced->function.name);
    if (!id)
      module.add(traced->function);
    else if (traced->function.body)
      module.replace(id, traced->function);
  }
  return absl::OkStatus();
}

/// A type system needs declarations that stay where they are.
static const Module *copyTypes(const Module &from, Module &to) {
  to.name = from.name;
  for (const Declaration &declaration : from.declarations())
    to.add(declaration);
  for (const Table &table : from.tables())
    to.add(table);
  return &to;
}

ExecutionContext::ExecutionContext(const Module &scope)
    : context(scope.context), scope(scope), own(context),
      typeSystem(context, copyTypes(scope, own)), scratch(context),
      identity(context.copy<char>(ArrayRef('x')).data()) {
  builder.useDeclarationsOf(own).IgnoreError();
}

ExecutionContext::~ExecutionContext() = default;

absl::StatusOr<Operation>
ExecutionContext::createOperation(StringRef name) const {
  NameId symbol = context.getName(name);
  if (!isBuiltInOperation(name) && !own.findFunction(symbol) &&
      !scope.findFunction(symbol))
    return absl::NotFoundError("there is no operation or function '" +
                               name.str() + "'");
  return Operation{name.str()};
}

absl::Status
ExecutionContext::registerFunction(const TracedFunction &function) {
  if (function.context == &context)
    if (FunctionId id = scope.findFunction(function.function.name);
        id && !mayStandFor(context, scope[id], function.function))
      return nameIsTaken(context[function.function.name]);
  if (absl::Status status = function.registerIn(own); !status.ok())
    return status;
  // Its callees become operations too, and traces must know their bodies.
  for (std::vector work = {&function}; !work.empty();) {
    const TracedFunction *next = work.back();
    work.pop_back();
    if (next->function.body &&
        registered.emplace(next->function.name, next).second)
      llvm::append_range(work, next->callees);
  }
  return absl::OkStatus();
}

absl::StatusOr<TypeId> ExecutionContext::typeOf(Handle handle) const {
  if (handle.function != identity || handle.index >= handleTypes.size())
    return absl::InvalidArgumentError(
        handle ? "a handle is from another execution context"
               : "a handle is missing");
  return handleTypes[handle.index];
}

absl::StatusOr<SmallVector<TypeId, 4>>
ExecutionContext::typesOf(ArrayRef<Handle> handles) const {
  SmallVector<TypeId, 4> types;
  for (Handle handle : handles) {
    absl::StatusOr<TypeId> type = typeOf(handle);
    if (!type.ok())
      return type.status();
    types.push_back(*type);
  }
  return types;
}

bool ExecutionContext::isPlainData(TypeId type, uint32_t depth) {
  if (numberTypeOf(context, type))
    return true;
  if (!type || depth > limits::typeDepth || context[type].exceedsLimits())
    return false;
  if (auto [entry, isNew] = plainData.emplace(type, false); !isNew)
    return entry->second;
  NominalInstance instance = typeSystem.describe(type);
  bool isPlain =
      instance.members && instance.declaration &&
      instance.declaration->kind == DeclarationKind::Struct &&
      llvm::all_of(*instance.members, [&](const StoredMember &member) {
        return isPlainData(member.type, depth + 1);
      });
  return plainData[type] = isPlain;
}

absl::Status ExecutionContext::checkType(TypeId type) {
  if (isClosure(context, type) || isPlainData(type))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "'" + spell(context, type) +
      "' is not a number, a struct of numbers or a closure");
}

absl::StatusOr<Handle> ExecutionContext::addHandle(TypeId type) {
  if (!builder.checkType(type))
    return builder.takeStatus();
  type = context.canonical(type);
  if (absl::Status status = checkType(type); !status.ok())
    return status;
  handleTypes.push_back(type);
  return Handle{identity, uint32_t(handleTypes.size() - 1)};
}

absl::Status ExecutionContext::declareCallee(const Operation &operation) {
  std::optional<StringRef> name = calleeOf(operation);
  if (!name)
    return absl::OkStatus();
  for (const Module *module : {&std::as_const(own), &scope})
    if (FunctionId id = module->findFunction(context.getName(*name)))
      return builder.declareFunction(*name, (*module)[id].type);
  return absl::NotFoundError("there is no operation or function '" +
                             name->str() + "'");
}

TypeId ExecutionContext::functionType(ArrayRef<TypeId> parameters,
                                      ArrayRef<TypeId> results) {
  auto entries = [&](ArrayRef<TypeId> types, Modifier convention) {
    return SmallVector<TypeId, 4>(llvm::map_range(types, [&](TypeId type) {
      return isClosure(context, type) ? builder.modified(convention, type)
                                      : type;
    }));
  };
  return builder.function(entries(parameters, Modifier::Guaranteed),
                          entries(results, Modifier::Owned));
}

absl::StatusOr<Handles> ExecutionContext::execute(const Operation &operation,
                                                  ArrayRef<Handle> inputs) {
  absl::StatusOr<SmallVector<TypeId, 4>> types = typesOf(inputs);
  if (absl::Status status =
          types.ok() ? declareCallee(operation) : types.status();
      !status.ok())
    return status;

  // Emitting into a function that is thrown away finds the faults and types.
  FunctionBuilder trial(builder, "$trial", functionType(*types, {}));
  ValueRefs arguments;
  for (uint32_t index = 0; index < inputs.size(); ++index)
    arguments.push_back(trial.argument(index));
  absl::StatusOr<ValueRefs> results =
      emitOperation(builder, trial, typeSystem, operation, arguments);
  if (!results.ok())
    return results.status();

  size_t numHandles = handleTypes.size();
  absl::Status status;
  Handles outputs;
  for (ValueRef result : *results) {
    absl::StatusOr<Handle> output = addHandle(trial.typeOf(result));
    status.Update(output.status());
    outputs.push_back(output.value_or(Handle()));
  }
  if (status.ok())
    status = run(operation, inputs, outputs);
  if (status.ok())
    return outputs;
  handleTypes.resize(numHandles);
  return status;
}

absl::StatusOr<const TracedFunction *>
ExecutionContext::build(StringRef name, ArrayRef<Handle> parameters,
                        ArrayRef<Step> steps, ArrayRef<Handle> results) {
  absl::StatusOr<SmallVector<TypeId, 4>> resultTypes = typesOf(results);
  if (!resultTypes.ok())
    return resultTypes.status();
  NameId symbol = context.getName(name);
  if (isBuiltInOperation(name) || TypedMathFunction::parse(name) ||
      scratch.findFunction(symbol))
    return nameIsTaken(name);

  FunctionBuilder function(builder, name,
                           functionType(*typesOf(parameters), *resultTypes));
  absl::flat_hash_map<uint32_t, ValueRef> values;
  for (auto [index, parameter] : llvm::enumerate(parameters))
    values[parameter.index] = function.argument(index);
  auto lookUp = [&](ArrayRef<Handle> handles) {
    return ValueRefs(llvm::map_range(
        handles, [&](Handle handle) { return values[handle.index]; }));
  };
  auto count = [&](Opcode opcode, ArrayRef<Handle> handles) {
    for (Handle handle : handles)
      if (isClosure(context, handleTypes[handle.index]))
        function.instruction(opcode, {values[handle.index]});
  };
  for (const Step &step : steps) {
    absl::StatusOr<ValueRefs> outputs =
        function.status().ok()
            ? emitOperation(builder, function, typeSystem, step.operation,
                            lookUp(step.inputs))
            : function.status();
    if (!outputs.ok())
      return outputs.status();
    for (auto [handle, value] : llvm::zip(step.outputs, *outputs))
      values[handle.index] = value;
  }
  count(Opcode::StrongRetain, results);
  for (const Step &step : steps)
    count(Opcode::StrongRelease, step.outputs);
  function.ret(lookUp(results));
  if (absl::Status status = function.finish(); !status.ok())
    return status;

  FunctionId id = scratch.findFunction(symbol);
  Function built = scratch[id];
  scratch.remove(id);
  auto keep = [&](const TracedFunction &traced) {
    return context.copy<TracedFunction>(traced).data();
  };
  std::vector<const TracedFunction *> callees;
  absl::flat_hash_set<NameId> seen;
  for (const Instruction &instruction : built.body->instructions)
    if (NameId callee = context.view(*built.body, instruction).symbol();
        callee && seen.insert(callee).second)
      callees.push_back(
          registered.contains(callee)
              ? registered[callee]
              : keep({&context, scratch[scratch.findFunction(callee)]}));
  return keep({&context, built, context.copy<const TracedFunction *>(callees)});
}

absl::StatusOr<const TracedFunction *>
ExecutionContext::buildAlone(StringRef name, Step step) {
  size_t numHandles = handleTypes.size();
  for (Handle &input : step.inputs)
    input = *addHandle(handleTypes[input.index]);
  absl::StatusOr<const TracedFunction *> function =
      build(name, step.inputs, step, step.outputs);
  handleTypes.resize(numHandles);
  return function;
}

absl::StatusOr<RuntimeValue> ExecutionContext::read(Handle) {
  return absl::FailedPreconditionError(
      "only an engine that computes has values to read");
}

absl::StatusOr<double> ExecutionContext::readNumber(Handle handle) {
  absl::StatusOr<TypeId> type = typeOf(handle);
  absl::StatusOr<RuntimeValue> value = type.ok() ? read(handle) : type.status();
  if (!value.ok())
    return value.status();
  if (!numberTypeOf(context, *type))
    return absl::InvalidArgumentError("'" + spell(context, *type) +
                                      "' is not a number");
  Scalar number = value->scalar;
  if (number.type.isFloat)
    return number.asReal();
  bool isSigned = context[context[*type].name()].starts_with("Int");
  return isSigned ? double(number.asSigned()) : double(number.bits);
}

absl::StatusOr<Handle> ExecutionContext::addParameter(TypeId) {
  return absl::FailedPreconditionError("only a tracing context has parameters");
}

absl::StatusOr<const TracedFunction *>
ExecutionContext::finalize(StringRef, ArrayRef<Handle>) {
  return absl::FailedPreconditionError(
      "only a tracing context can be finalized");
}
