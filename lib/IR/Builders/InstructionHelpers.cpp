// The instructions whose operands and result types FunctionBuilder works out.

#include "witness/IR/Builders/FunctionBuilder.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/APFloat.h"

using namespace witness;
using llvm::Twine;

/// The `X` of `Builtin.X`, or an empty string.
static StringRef builtinNameOf(const Context &context, TypeId type) {
  TypeNode node = context[type];
  bool isBuiltin =
      node.is(TypeKind::Member) && context[node[0]].isNamed(names::builtin);
  return isBuiltin ? context[node.name()] : StringRef();
}

ValueRef FunctionBuilder::literal(Opcode opcode, TypeId type,
                                  function_ref<Operand(StringRef)> operandFor) {
  if (!builder.checkType(type))
    return fail("a literal needs a type");
  type = context.canonical(type);
  TypeId storage = builtinNameOf(context, type).empty()
                       ? builder.findField(type, "_value").type
                       : type;
  if (!isHealthy())
    return {};
  ValueRef number = instruction(
      opcode, {storage, operandFor(builtinNameOf(context, storage))}, storage);
  return storage == type ? number : makeStruct(type, number);
}

ValueRef FunctionBuilder::integerLiteral(TypeId type, int64_t value) {
  return literal(Opcode::IntegerLiteral, type, [&](StringRef storage) {
    unsigned width = 64;
    if (storage != "Word" && storage != "IntLiteral" &&
        (!storage.consume_front("Int") || storage.getAsInteger(10, width) ||
         !width))
      fail("an integer literal needs an integer type");
    else if (!llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
      fail(Twine(value) + " does not fit in " + Twine(width) + " bits");
    return Operand::integer(value);
  });
}

ValueRef FunctionBuilder::floatLiteral(TypeId type, double value) {
  using llvm::APFloat;
  return literal(Opcode::FloatLiteral, type, [&](StringRef storage) {
    APFloat number(value);
    bool isInexact;
    if (storage == "FPIEEE32" || storage == "FPIEEE16")
      number.convert(storage == "FPIEEE32" ? APFloat::IEEEsingle()
                                           : APFloat::IEEEhalf(),
                     APFloat::rmNearestTiesToEven, &isInexact);
    else if (storage != "FPIEEE64")
      fail("a float literal needs a type of 16, 32 or 64 bits");
    return Operand::floatBits(number.bitcastToAPInt().getZExtValue());
  });
}

ValueRef FunctionBuilder::builtin(StringRef name, ArrayRef<ValueRef> arguments,
                                  TypeId result) {
  Operands operands = {Operand::string(name)};
  llvm::append_range(operands, arguments);
  operands.push_back(result);
  return instruction(Opcode::Builtin, operands, result);
}

static bool isComparison(StringRef operation) {
  return operation.starts_with("cmp_") || operation.starts_with("fcmp_");
}

/// Most instructions are arithmetic, so each operation takes the general way
/// only once for a type.
ValueRef FunctionBuilder::builtinArithmetic(StringRef operation,
                                            ArrayRef<ValueRef> numbers,
                                            TypeId type) {
  SmallVectorImpl<Builder::Arithmetic> &seen = builder.operations[operation];
  for (const Builder::Arithmetic &known : seen) {
    if (known.operandType != type || known.numOperands != numbers.size() ||
        !canAppend(Opcode::Builtin))
      continue;
    uint32_t firstOperand = operandWords.size();
    operandWords.push_back(known.builtin.index);
    for (ValueRef number : numbers)
      operandWords.push_back(number.index);
    operandWords.push_back(known.result.index);
    return append(Opcode::Builtin, known.shape, firstOperand, known.result);
  }

  builder.checkIdentifier(operation);
  std::string name = (operation + "_" + builtinNameOf(context, type)).str();
  TypeId resultType = isComparison(operation) ? builder.builtin("Int1") : type;
  ValueRef result = builtin(name, numbers, resultType);
  if (result)
    seen.push_back({type, uint32_t(numbers.size()), context.getName(name),
                    resultType, instructions.back().shape});
  return result;
}

ValueRef FunctionBuilder::arithmetic(StringRef operation,
                                     ArrayRef<ValueRef> arguments) {
  if (arguments.empty())
    return fail("'" + operation + "' needs operands");
  TypeId type = typeOf(arguments[0]);
  for (ValueRef argument : arguments.drop_front())
    if (typeOf(argument) != type)
      return fail("the operands of '" + operation + "' differ in type");
  if (!isHealthy())
    return {};
  if (!builtinNameOf(context, type).empty())
    return builtinArithmetic(operation, arguments, type);

  SmallVector<ValueRef, 3> numbers;
  for (ValueRef argument : arguments)
    numbers.push_back(field(argument, "_value"));
  if (!isHealthy())
    return {};
  TypeId storage = typeOf(numbers[0]);
  ValueRef result = builtinArithmetic(operation, numbers, storage);
  return isComparison(operation) ? result : makeStruct(type, result);
}

ValueRef FunctionBuilder::makeStruct(TypeId type, ArrayRef<ValueRef> fields) {
  Operands operands = {type};
  llvm::append_range(operands, fields);
  return instruction(Opcode::Struct, operands, type);
}

ValueRef FunctionBuilder::makeTuple(ArrayRef<ValueRef> elements) {
  if (elements.size() == 1)
    return elements[0];
  SmallVector<TypeId, 8> types;
  for (ValueRef element : elements)
    types.push_back(typeOf(element));
  return instruction(Opcode::Tuple, Operands(elements), builder.tuple(types));
}

/// Takes `*` off a type, and says whether it was there.
static bool stripAddress(const Context &context, TypeId &type) {
  if (!type || !context[type].is(TypeKind::Address))
    return false;
  type = context[type][0];
  return true;
}

ValueRef FunctionBuilder::field(ValueRef aggregate, StringRef name) {
  TypeId type = typeOf(aggregate);
  bool isAddress = stripAddress(context, type);
  auto [result, path] = type ? builder.findField(type, name) : Builder::Field();
  if (!isHealthy())
    return {};
  return instruction(isAddress ? Opcode::StructElementAddr
                               : Opcode::StructExtract,
                     {aggregate, Operand::member(context[path])},
                     isAddress ? builder.address(result) : result);
}

ValueRef FunctionBuilder::element(ValueRef tuple, uint32_t index) {
  TypeId type = typeOf(tuple);
  bool isAddress = stripAddress(context, type);
  if (!isHealthy())
    return {};
  if (!context[type].is(TypeKind::Tuple) || index >= context[type].numChildren)
    return fail("'" + spell(context, type) + "' has no element " +
                Twine(index));
  TypeId result = context[type][index];
  if (context[result].is(TypeKind::Labeled))
    result = context[result][0];
  return instruction(isAddress ? Opcode::TupleElementAddr
                               : Opcode::TupleExtract,
                     {tuple, Operand::integer(index)},
                     isAddress ? builder.address(result) : result);
}

ValueRef FunctionBuilder::allocStack(TypeId type) {
  return instruction(Opcode::AllocStack, {type}, builder.address(type));
}

void FunctionBuilder::deallocStack(ValueRef address) {
  instruction(Opcode::DeallocStack, {address});
}

ValueRef FunctionBuilder::load(ValueRef address, StringRef qualifier) {
  TypeId type = typeOf(address);
  if (!stripAddress(context, type))
    return fail("'load' needs an address");
  Operand operands[] = {Operand::flag(qualifier), address};
  return instruction(Opcode::Load,
                     ArrayRef(operands).drop_front(qualifier.empty()), type);
}

void FunctionBuilder::store(ValueRef value, ValueRef address,
                            StringRef qualifier) {
  if (qualifier.empty())
    instruction(Opcode::Store, {value, address});
  else
    instruction(Opcode::Store, {value, Operand::flag(qualifier), address});
}

ValueRef FunctionBuilder::functionRef(StringRef name) {
  if (!isHealthy())
    return {};
  TypeId type = function.type;
  if (name != context[function.name]) {
    FunctionId id = builder.findFunction(name);
    type = id ? context.canonical(builder.module[id].type) : TypeId();
  }
  return instruction(Opcode::FunctionRef, {Operand::symbol(name), type}, type);
}

std::optional<FunctionType> FunctionBuilder::functionTypeOf(ValueRef value) {
  TypeId type = typeOf(value);
  if (!isHealthy())
    return std::nullopt;
  std::optional<FunctionType> decoded = FunctionType::decode(context, type);
  if (!decoded)
    fail("'" + spell(context, type) + "' is not a function type");
  return decoded;
}

/// Appends the operands of a call, and gives the callee's type with its generic
/// arguments applied.
std::optional<FunctionType>
FunctionBuilder::prepareCall(ValueRef callee, ArrayRef<ValueRef> arguments,
                             ArrayRef<TypeId> substitutions,
                             Operands &operands) {
  builder.checkObjects(substitutions);
  std::optional<FunctionType> type = functionTypeOf(callee);
  if (!type)
    return type;
  Signature signature =
      Signature::decode(context, std::exchange(type->signature, {}));
  bool fits = substitutions.size() == signature.numParameters() &&
              type->applySubstitutions(context);
  if (fits && !substitutions.empty())
    for (TypeId &entry : llvm::concat<TypeId>(type->parameters, type->results))
      fits &=
          bool(entry = substitute(context, entry, signature, substitutions));
  if (!fits) {
    fail("the generic arguments do not fit '" + spell(context, typeOf(callee)) +
         "'");
    return std::nullopt;
  }

  operands.push_back(callee);
  if (!substitutions.empty())
    operands.push_back(Operand::substitutions(context.getList(substitutions)));
  llvm::append_range(operands, arguments);
  operands.push_back(typeOf(callee));
  return type;
}

ValueRef FunctionBuilder::apply(ValueRef callee, ArrayRef<ValueRef> arguments,
                                ArrayRef<TypeId> substitutions) {
  Operands operands;
  std::optional<FunctionType> type =
      prepareCall(callee, arguments, substitutions, operands);
  if (!type)
    return {};
  CallTypes call = CallTypes::of(context, *type);
  if (arguments.size() != call.arguments.size())
    return fail("the call has " + Twine(arguments.size()) +
                " arguments, but the callee takes " +
                Twine(call.arguments.size()));
  return instruction(Opcode::Apply, operands, call.result);
}

ValueRef FunctionBuilder::partialApply(ValueRef callee,
                                       ArrayRef<ValueRef> captures,
                                       ArrayRef<TypeId> substitutions) {
  Operands operands = {Operand::flag("callee_guaranteed")};
  std::optional<FunctionType> type =
      prepareCall(callee, captures, substitutions, operands);
  if (!type)
    return {};
  if (captures.size() > type->parameters.size())
    return fail("the closure captures more values than the callee takes");
  captureParameters(context, *type, captures.size(),
                    Modifier::CalleeGuaranteed);
  return instruction(Opcode::PartialApply, operands, type->encode(context));
}

ValueRef FunctionBuilder::thinToThick(ValueRef thin) {
  std::optional<FunctionType> type = functionTypeOf(thin);
  if (!type)
    return {};
  captureParameters(context, *type, 0, Modifier::CalleeGuaranteed);
  TypeId thick = type->encode(context);
  return instruction(Opcode::ThinToThickFunction, {thin, thick}, thick);
}

TypeId FunctionBuilder::derivativeType(TypeId original,
                                       const Configuration &configuration,
                                       DerivativeKind kind) {
  if (!builder.derivativeTyper) {
    fail("the type of the " + spell(kind) +
         " is not known without a derivativeTyper");
    return {};
  }
  absl::StatusOr<TypeId> type =
      builder.derivativeTyper(original, configuration, kind);
  if (!type.ok())
    builder.fail(messageOf(type.status()), type.status().code());
  return type.value_or(TypeId());
}

ValueRef FunctionBuilder::witnessFunction(DerivativeKind kind,
                                          StringRef original,
                                          const Configuration &configuration) {
  builder.checkConfiguration(configuration);
  builder.checkDerivativeKind(kind);
  if (!isHealthy())
    return {};
  WitnessId id =
      builder.module.findWitness(builder.key(original, configuration));
  if (!id) {
    builder.fail("there is no witness for '@" + original + "' with this key",
                 absl::StatusCode::kNotFound);
    isHealthy();
    return {};
  }
  const Witness &witness = builder.module[id];
  Operands operands = {Operand::flag(spell(kind)),
                       Operand::flag(spell(configuration.kind)),
                       Operand::flag("parameters", configuration.parameters),
                       Operand::flag("results", configuration.results)};
  if (configuration.signature)
    operands.push_back(Operand::signature(configuration.signature));
  operands.append({Operand::symbol(original), witness.original.type});
  const FunctionRef &derivative = witness.derivative(kind);
  return instruction(
      Opcode::DifferentiabilityWitnessFunction, operands,
      derivative ? derivative.type
                 : derivativeType(witness.original.type, configuration, kind));
}

ValueRef
FunctionBuilder::differentiableFunction(ValueRef original,
                                        const Configuration &configuration,
                                        ValueRef jvp, ValueRef vjp) {
  builder.checkConfiguration(configuration);
  std::optional<FunctionType> type = functionTypeOf(original);
  if (!type)
    return {};
  Operands operands = {Operand::flag("parameters", configuration.parameters),
                       Operand::flag("results", configuration.results),
                       original};
  if (jvp || vjp)
    operands.append({jvp, vjp});
  markDifferentiable(context, *type, configuration);
  return instruction(Opcode::DifferentiableFunction, operands,
                     type->encode(context));
}

ValueRef FunctionBuilder::extractFunction(ValueRef bundle,
                                          std::optional<DerivativeKind> kind) {
  builder.checkDerivativeKind(kind.value_or(DerivativeKind::JVP));
  std::optional<FunctionType> type = functionTypeOf(bundle);
  if (!type)
    return {};
  if (!type->findAttribute(context, Modifier::Differentiable))
    return fail("'" + spell(context, typeOf(bundle)) +
                "' is not '@differentiable'");
  Configuration configuration = unmarkDifferentiable(context, *type);
  TypeId original = type->encode(context);
  return instruction(Opcode::DifferentiableFunctionExtract,
                     {Operand::flag(kind ? spell(*kind) : "original"), bundle},
                     kind ? derivativeType(original, configuration, *kind)
                          : original);
}

void FunctionBuilder::branch(BlockRef target, ArrayRef<ValueRef> arguments) {
  Operands operands = {target};
  llvm::append_range(operands, arguments);
  instruction(Opcode::Br, operands);
}

void FunctionBuilder::condBranch(ValueRef condition, BlockRef ifTrue,
                                 BlockRef ifFalse) {
  if (TypeId type = typeOf(condition);
      type && builtinNameOf(context, type).empty())
    condition = field(condition, "_value");
  instruction(Opcode::CondBr, {condition, ifTrue, ifFalse});
}

void FunctionBuilder::ret(ArrayRef<ValueRef> results) {
  instruction(Opcode::Return, {makeTuple(results)});
}

void FunctionBuilder::unreachable() { instruction(Opcode::Unreachable, {}); }
