// The instructions whose operands and result types FunctionBuilder works out.

#include "witness/IR/Builders/FunctionBuilder.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/APFloat.h"

using namespace witness;
using llvm::Twine;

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
    std::optional<BuiltinType> integer = BuiltinType::parse(storage);
    if (!integer || integer->kind != BuiltinType::Kind::Integer)
      fail("an integer literal needs an integer type");
    else if (unsigned width = integer->bits ? integer->bits : 64;
             !llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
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
  // The verifier says so if there is no such builtin.
  const absl::StatusOr<BuiltinSignature> &signature =
      builder.rules().builtinOf(context.getName(name));
  TypeId resultType =
      signature.ok() && signature->result ? signature->result : type;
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
  // A comparison gives a bit, even if the operands are `Bool`s.
  bool isComparison = operation.starts_with("cmp_");
  return result && !isComparison && typeOf(result) == storage
             ? makeStruct(type, result)
             : result;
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
  TypeId result = builder.rules().elementOf(type, index);
  if (!result)
    return fail("'" + spell(context, type) + "' has no element " +
                Twine(index));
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
const Call *FunctionBuilder::prepareCall(ValueRef callee,
                                         ArrayRef<ValueRef> arguments,
                                         ArrayRef<TypeId> substitutions,
                                         Operands &operands) {
  builder.checkObjects(substitutions);
  TypeId type = typeOf(callee);
  if (!isHealthy())
    return nullptr;
  TypeId list = substitutions.empty()
                    ? TypeId()
                    : context.canonical(context.getList(substitutions), scope);
  const Call *call = builder.rules().callOf(type, list);
  if (!call || call->numGenericParameters != substitutions.size()) {
    fail(call
             ? "the generic arguments do not fit '" + spell(context, type) + "'"
             : "'" + spell(context, type) + "' is not a function type");
    return nullptr;
  }

  operands.push_back(callee);
  if (list)
    operands.push_back(Operand::substitutions(list));
  llvm::append_range(operands, arguments);
  operands.push_back(type);
  return call;
}

ValueRef FunctionBuilder::apply(ValueRef callee, ArrayRef<ValueRef> arguments,
                                ArrayRef<TypeId> substitutions) {
  Operands operands;
  const Call *call = prepareCall(callee, arguments, substitutions, operands);
  if (!call)
    return {};
  if (arguments.size() != call->arguments.size())
    return fail("the call has " + Twine(arguments.size()) +
                " arguments, but the callee takes " +
                Twine(call->arguments.size()));
  return instruction(Opcode::Apply, operands,
                     builder.rules().asWritten(call->result));
}

TypeId FunctionBuilder::closureTypeOf(const Call &call, size_t numCaptured) {
  Flags flags;
  flags.add(Flag::CalleeGuaranteed);
  TypeRules &rules = builder.rules();
  return rules.asWritten(rules.closureOf(call, numCaptured, flags));
}

ValueRef FunctionBuilder::partialApply(ValueRef callee,
                                       ArrayRef<ValueRef> captures,
                                       ArrayRef<TypeId> substitutions) {
  Operands operands = {Operand::flag("callee_guaranteed")};
  const Call *call = prepareCall(callee, captures, substitutions, operands);
  if (!call)
    return {};
  if (captures.size() > call->numParameters)
    return fail("the closure captures more values than the callee takes");
  return instruction(Opcode::PartialApply, operands,
                     closureTypeOf(*call, captures.size()));
}

ValueRef FunctionBuilder::thinToThick(ValueRef thin) {
  if (!functionTypeOf(thin))
    return {};
  TypeId thick = closureTypeOf(*builder.rules().callOf(typeOf(thin)), 0);
  return instruction(Opcode::ThinToThickFunction, {thin, thick}, thick);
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
  return instruction(Opcode::DifferentiabilityWitnessFunction, operands,
                     derivative ? derivative.type
                                : builder.derivativeType(witness.original.type,
                                                         configuration, kind));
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
  return instruction(Opcode::DifferentiableFunction, operands,
                     builder.rules().bundleOf(*type, configuration));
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
  TypeRules &rules = builder.rules();
  TypeId result = rules.unbundle(typeOf(bundle), kind,
                                 rules.types.environmentOf(context.canonical(
                                     signatureOf(context, function.type))));
  // This fails with the reason.
  if (!result) {
    Configuration configuration = unmarkDifferentiable(context, *type);
    result =
        builder.derivativeType(type->encode(context), configuration, *kind);
  }
  return instruction(Opcode::DifferentiableFunctionExtract,
                     {Operand::flag(kind ? spell(*kind) : "original"), bundle},
                     result);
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
