// Checks the inputs and attributes of an operation, and emits its instructions.

#include "Operations.h"
#include "witness/Eval/Primitives.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace witness;
using Outputs = absl::StatusOr<ValueRefs>;

namespace {
/// The algebra that records instructions.
class SilAlgebra final : public Algebra {
public:
  SilAlgebra(Builder &builder, FunctionBuilder &function, TypeId type,
             ScalarType scalar)
      : builder(builder), function(function), type(type), scalar(scalar) {}

  Term add(ValueRef value) {
    values.push_back(value);
    return values.size() - 1;
  }
  ValueRef operator[](Term term) const { return values[term]; }

  Term constant(double value) override {
    return add(function.floatLiteral(type, value));
  }

  Term apply(Builtin builtin, ArrayRef<Term> operands) override {
    ValueRef result =
        function.arithmetic(infoOf(builtin).name, lookUp(operands));
    if (infoOf(builtin).form != BuiltinForm::Compare)
      return add(result);
    return add(function.makeStruct(
        type, cast({Builtin::UIToFP, ScalarType::integer(1), scalar}, result)));
  }

  Term call(MathFunction callee, ArrayRef<Term> operands) override {
    std::string name = TypedMathFunction{callee, scalar}.spell();
    SmallVector<TypeId, 3> parameters(operands.size(), type);
    status.Update(builder.declareFunction(
        name, builder.function(parameters, type, Representation::C)));
    return add(function.apply(function.functionRef(name), lookUp(operands)));
  }

  /// Masks the value's bits, so that a trace stays one block.
  Term onlyIf(Term condition, Term value) override {
    ScalarType bits = ScalarType::integer(scalar.width);
    ValueRef holds = function.arithmetic(infoOf(Builtin::FCmpONE).name,
                                         lookUp({condition, constant(0)}));
    ValueRef mask = cast({Builtin::SExt, ScalarType::integer(1), bits}, holds);
    ValueRef all = cast({Builtin::BitCast, scalar, bits},
                        function.field(values[value], "_value"));
    ValueRef kept = function.arithmetic(infoOf(Builtin::And).name, {all, mask});
    return add(function.makeStruct(
        type, cast({Builtin::BitCast, bits, scalar}, kept)));
  }

  absl::Status status;

private:
  ValueRef cast(TypedBuiltin builtin, ValueRef value) {
    return function.builtin(builtin.spell(), value,
                            builder.builtin(builtin.result.spell()));
  }

  ValueRefs lookUp(ArrayRef<Term> terms) const {
    return ValueRefs(llvm::map_range(terms, [&](Term t) { return values[t]; }));
  }

  Builder &builder;
  FunctionBuilder &function;
  TypeId type;
  ScalarType scalar;
  SmallVector<ValueRef, 16> values;
};

struct OperationWriter {
  using Term = Algebra::Term;

  template <typename... Arguments>
  absl::Status refuse(const char *format, const Arguments &...arguments) const {
    return absl::InvalidArgumentError(
        "'" + operation.name + "' " +
        llvm::formatv(format, arguments...).str());
  }
  absl::Status allowAttributes(ArrayRef<StringRef> keys) const;
  absl::Status checkInputs(ArrayRef<ValueRef> given, ArrayRef<TypeId> wanted);
  Outputs compute(size_t arity,
                  function_ref<Term(Algebra &, ArrayRef<Term>)> formula);
  void retain(ValueRef value);
  absl::StatusOr<FunctionType> typeOfCallee(ValueRef callee);

  Outputs constant();
  Outputs derivative();
  Outputs makeStruct();
  Outputs field();
  Outputs closure();
  Outputs call();

  Builder &builder;
  FunctionBuilder &function;
  TypeSystem &typeSystem;
  const Operation &operation;
  ArrayRef<ValueRef> inputs;
  Context &context = builder.context;
};

struct BuiltIn {
  StringRef name;
  Outputs (OperationWriter::*emit)();
  std::array<StringRef, 2> attributes;
};
} // namespace

static constexpr BuiltIn builtIns[] = {
    {"call", &OperationWriter::call, {"function"}},
    {"closure", &OperationWriter::closure, {"function"}},
    {"constant", &OperationWriter::constant, {"value", "type"}},
    {"derivative", &OperationWriter::derivative, {"of", "index"}},
    {"field", &OperationWriter::field, {"name"}},
    {"struct", &OperationWriter::makeStruct, {"type"}},
};

static const BuiltIn *findBuiltIn(StringRef name) {
  const BuiltIn *found = std::ranges::find(builtIns, name, &BuiltIn::name);
  return found == std::end(builtIns) ? nullptr : found;
}

static std::optional<Builtin> findComparison(StringRef name) {
  return llvm::StringSwitch<std::optional<Builtin>>(name)
      .Case("equal", Builtin::FCmpOEQ)
      .Case("less", Builtin::FCmpOLT)
      .Case("less_equal", Builtin::FCmpOLE)
      .Default(std::nullopt);
}

bool witness::isBuiltInOperation(StringRef name) {
  return findBuiltIn(name) || findPrimitive(name) || findComparison(name);
}

std::optional<StringRef> witness::calleeOf(const Operation &operation) {
  if (!isBuiltInOperation(operation.name))
    return operation.name;
  if (const auto *name = operation.get<std::string>("function"))
    return *name;
  return std::nullopt;
}

bool witness::isClosure(const Context &context, TypeId type) {
  return type && context[type].is(Modifier::CalleeGuaranteed);
}

std::optional<ScalarType> witness::numberTypeOf(const Context &context,
                                                TypeId type) {
  if (!type || !context[type].is(TypeKind::Named))
    return std::nullopt;
  std::optional<ScalarType> scalar =
      ScalarType::parse(storageOf(context[context[type].name()]));
  return scalar && !scalar->isFloat && scalar->width > 64 ? std::nullopt
                                                          : scalar;
}

absl::Status OperationWriter::allowAttributes(ArrayRef<StringRef> keys) const {
  for (const auto &[key, value] : operation.attributes)
    if (key.empty() || !llvm::is_contained(keys, key))
      return refuse("has no attribute '{0}'", key);
  return absl::OkStatus();
}

absl::Status OperationWriter::checkInputs(ArrayRef<ValueRef> given,
                                          ArrayRef<TypeId> wanted) {
  size_t skipped = inputs.size() - given.size();
  if (given.size() != wanted.size())
    return refuse("takes {0} input{1}, not {2}", skipped + wanted.size(),
                  skipped + wanted.size() == 1 ? "" : "s", inputs.size());
  for (auto [index, value, type] : llvm::enumerate(given, wanted))
    if (function.typeOf(value) != type)
      return refuse("needs '{0}' as input {1}, not '{2}'", spell(context, type),
                    skipped + index, spell(context, function.typeOf(value)));
  return absl::OkStatus();
}

Outputs OperationWriter::compute(
    size_t arity, function_ref<Term(Algebra &, ArrayRef<Term>)> formula) {
  TypeId type = inputs.empty() ? TypeId() : function.typeOf(inputs[0]);
  if (absl::Status status =
          checkInputs(inputs, SmallVector<TypeId>(arity, type));
      !status.ok())
    return status;
  std::optional<ScalarType> scalar = numberTypeOf(context, type);
  if (scalar != ScalarType::real(32) && scalar != ScalarType::real(64))
    return refuse("needs 'Float' or 'Double', not '{0}'", spell(context, type));
  SilAlgebra algebra(builder, function, type, *scalar);
  SmallVector<Term, 4> terms;
  for (ValueRef input : inputs)
    terms.push_back(algebra.add(input));
  ValueRef result = algebra[formula(algebra, terms)];
  return algebra.status.ok() ? Outputs({result}) : algebra.status;
}

Outputs OperationWriter::constant() {
  if (absl::Status status = checkInputs(inputs, {}); !status.ok())
    return status;
  const auto *real = operation.get<double>("value");
  const auto *integer = operation.get<int64_t>("value");
  if (!real && !integer)
    return refuse("needs a number as its 'value'");
  TypeId type = builder.named(real ? "Double" : "Int");
  if (operation.attributes.contains("type")) {
    const auto *given = operation.get<TypeId>("type");
    if (!given || !builder.checkType(*given))
      return refuse("needs a type as its 'type'");
    type = context.canonical(*given);
  }
  std::optional<ScalarType> scalar = numberTypeOf(context, type);
  if (!scalar || (real && !scalar->isFloat))
    return refuse("cannot give this value the type '{0}'",
                  spell(context, type));
  return ValueRefs{scalar->isFloat ? function.floatLiteral(
                                         type, real ? *real : double(*integer))
                                   : function.integerLiteral(type, *integer)};
}

Outputs OperationWriter::derivative() {
  const auto *name = operation.get<std::string>("of");
  std::optional<Primitive> primitive =
      name ? findPrimitive(*name) : std::nullopt;
  if (!primitive)
    return refuse("needs the name of an arithmetic operation as its 'of'");
  size_t arity = infoOf(*primitive).arity, index = 0;
  if (operation.attributes.contains("index")) {
    const auto *given = operation.get<int64_t>("index");
    if (!given || uint64_t(*given) >= arity)
      return refuse("needs an integer below {0} as its 'index'", arity);
    index = *given;
  }
  return compute(arity + 1, [&](Algebra &algebra, ArrayRef<Term> terms) {
    ArrayRef<Term> operands = terms.drop_back();
    return algebra.derivativeOf(*primitive, operands,
                                algebra.valueOf(*primitive, operands), index,
                                terms.back());
  });
}

Outputs OperationWriter::makeStruct() {
  const auto *given = operation.get<TypeId>("type");
  TypeId type =
      given && builder.checkType(*given) ? context.canonical(*given) : TypeId();
  NominalInstance instance =
      type ? typeSystem.describe(type) : NominalInstance();
  if (!instance.members)
    return refuse("needs a struct of the module as its 'type'");
  SmallVector<TypeId> fields(
      llvm::map_range(*instance.members, std::mem_fn(&StoredMember::type)));
  if (absl::Status status = checkInputs(inputs, fields); !status.ok())
    return status;
  return ValueRefs{function.makeStruct(type, inputs)};
}

Outputs OperationWriter::field() {
  const auto *name = operation.get<std::string>("name");
  if (!name || inputs.size() != 1)
    return refuse("needs a string as its 'name', and one input");
  return ValueRefs{function.field(inputs[0], *name)};
}

void OperationWriter::retain(ValueRef value) {
  if (isClosure(context, function.typeOf(value)))
    function.instruction(Opcode::StrongRetain, {value});
}

absl::StatusOr<FunctionType> OperationWriter::typeOfCallee(ValueRef callee) {
  TypeId type = function.typeOf(callee);
  if (!function.status().ok())
    return function.status();
  std::optional<FunctionType> decoded = FunctionType::decode(context, type);
  auto isDirect = [&](TypeId entry) {
    Slot slot = Slot::decode(context, entry);
    return !slot.isIndirect() && slot.role == Slot::Role::Value;
  };
  if (!decoded || decoded->signature || decoded->pattern ||
      !llvm::all_of(decoded->parameters, isDirect) ||
      !llvm::all_of(decoded->results, isDirect))
    return refuse(
        "needs a function that takes and gives plain values, not '{0}'",
        spell(context, type));
  return *decoded;
}

Outputs OperationWriter::closure() {
  std::optional<StringRef> name = calleeOf(operation);
  if (!name)
    return refuse("needs a name as its 'function'");
  ValueRef callee = function.functionRef(*name);
  absl::StatusOr<FunctionType> type = typeOfCallee(callee);
  if (!type.ok())
    return type.status();
  SmallVector<TypeId> wanted = CallTypes::of(context, *type).argumentTypes();
  if (absl::Status status =
          checkInputs(inputs, ArrayRef(wanted).take_back(inputs.size()));
      !status.ok())
    return status;
  for (ValueRef capture : inputs)
    retain(capture);
  return ValueRefs{function.partialApply(callee, inputs)};
}

Outputs OperationWriter::call() {
  std::optional<StringRef> name = calleeOf(operation);
  if (!name && (inputs.empty() || !operation.attributes.empty()))
    return refuse("needs a closure, or a name as its 'function'");
  ValueRef callee = name ? function.functionRef(*name) : inputs[0];
  ArrayRef<ValueRef> arguments = inputs.drop_front(!name);
  absl::StatusOr<FunctionType> type = typeOfCallee(callee);
  if (!type.ok())
    return type.status();
  if (absl::Status status =
          checkInputs(arguments, CallTypes::of(context, *type).argumentTypes());
      !status.ok())
    return status;

  for (auto [argument, entry] : llvm::zip(arguments, type->parameters))
    if (Slot::decode(context, entry).convention == Modifier::Owned)
      retain(argument);
  ValueRef result = function.apply(callee, arguments);
  ValueRefs outputs;
  for (auto [index, entry] : llvm::enumerate(type->results)) {
    outputs.push_back(
        type->results.size() == 1 ? result : function.element(result, index));
    if (Slot::decode(context, entry).convention != Modifier::Owned)
      retain(outputs.back());
  }
  return outputs;
}

static Outputs emit(OperationWriter &emitter) {
  StringRef name = emitter.operation.name;
  const BuiltIn *builtIn = findBuiltIn(name);
  if (absl::Status status = emitter.allowAttributes(
          builtIn ? builtIn->attributes : ArrayRef<StringRef>());
      !status.ok())
    return status;
  if (builtIn)
    return (emitter.*builtIn->emit)();
  if (std::optional<Primitive> primitive = findPrimitive(name))
    return emitter.compute(
        infoOf(*primitive).arity,
        [&](Algebra &algebra, ArrayRef<Algebra::Term> terms) {
          return algebra.valueOf(*primitive, terms);
        });
  if (std::optional<Builtin> comparison = findComparison(name))
    return emitter.compute(
        2, [&](Algebra &algebra, ArrayRef<Algebra::Term> terms) {
          return algebra.apply(*comparison, terms);
        });
  return emitter.call();
}

Outputs witness::emitOperation(Builder &builder, FunctionBuilder &function,
                               TypeSystem &typeSystem,
                               const Operation &operation,
                               ArrayRef<ValueRef> inputs) {
  OperationWriter emitter{builder, function, typeSystem, operation, inputs};
  Outputs outputs = emit(emitter);
  absl::Status status = outputs.status();
  status.Update(function.status());
  status.Update(builder.takeStatus());
  return status.ok() ? outputs : status;
}
