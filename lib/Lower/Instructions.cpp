// What each instruction becomes, apart from calls and branches.

#include "FunctionLowering.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

void FunctionLowering::lowerLiteral() {
  const NativeType *type = lower(phrase.type());
  std::optional<Scalar> number = Scalar::ofLiteral(context, phrase);
  if (!number || hasFailed)
    return fail("the number does not fit in 64 bits");
  // LLVM spells a float of any width as the bits of a double.
  define(
      {{type,
        {{type->leaves[0].llvmType,
          number->type.isFloat ? "0x" + llvm::utohexstr(number->bits, false, 16)
                               : llvm::itostr(number->asSigned())}}}});
}

bool FunctionLowering::lowerTraceBuiltin(StringRef name) {
  auto trace = [&] { return convert(operand(), types.object).words[0]; };
  auto withRecord = [&](SmallVector<Word, 3> arguments) {
    const NativeType *record = lower(operand(arguments.size()).type->instance);
    arguments.append(
        {Word::size(record->size), writer.module.destroyerOf(record)});
    return arguments;
  };
  using enum RuntimeFunction;
  if (name == "autoDiffCreateLinearMapContextWithType")
    define({{types.object, {writer.callRuntime(CreateTrace, withRecord({}))}}});
  else if (name == "autoDiffAllocateSubcontextWithType")
    define({{types.pointer,
             {writer.callRuntime(AddRecord, withRecord({trace()}))}}});
  else if (name == "autoDiffProjectTopLevelSubcontext")
    define({{types.pointer, {writer.callRuntime(FirstRecord, trace())}}});
  else
    return false;
  return true;
}

void FunctionLowering::lowerBuiltin() {
  StringRef name = phrase.string() ? context[phrase.string()] : "";
  if (lowerTraceBuiltin(name))
    return;
  const NativeType *type = lower(phrase.type());
  if (name == "int_trap") {
    writer.trapIf({"i1", "true"}, "a trap was reached");
    return define(NativeValue::zero(type));
  }
  std::optional<TypedBuiltin> builtin = TypedBuiltin::parse(name);
  if (!builtin || builtin->operand.width > 64 || builtin->result.width > 64)
    return fail("'" + name + "' has no native form");

  SmallVector<const NativeType *, 3> wanted;
  for (size_t index = 0; index < infoOf(builtin->builtin).arity; ++index)
    wanted.push_back(types.scalar(operandTypeOf(*builtin, index)));
  SmallVector<Word, 3> operands;
  for (const NativeValue &value : operandsAs(0, wanted))
    operands.push_back(value.words[0]);

  const NativeType *result = types.scalar(builtin->result);
  if (infoOf(builtin->builtin).hasFlag())
    result = check(types.tuple({result, types.scalar(ScalarType::integer(1))}));
  NativeValue value{result};
  value.words.append(emitBuiltin(writer, *builtin, operands));
  define(convert(value, type));
}

NativeValue FunctionLowering::aggregate(const NativeType *type,
                                        ArrayRef<NativeValue> members) {
  NativeValue whole{type};
  for (const NativeValue &member : members)
    whole.words.append(member.words);
  return hasFailed ? NativeValue::zero(type) : whole;
}

NativeValue FunctionLowering::tupleOf(ArrayRef<NativeValue> elements) {
  return aggregate(check(types.tuple(llvm::to_vector(llvm::map_range(
                       elements, std::mem_fn(&NativeValue::type))))),
                   elements);
}

void FunctionLowering::lowerStruct() {
  const NativeType *type = lower(phrase.type());
  if (type->kind != Kind::Aggregate)
    return fail("the type is not a struct or a tuple");
  define(aggregate(
      type, operandsAs(0, llvm::to_vector(llvm::map_range(
                              type->members,
                              std::mem_fn(&NativeType::Member::type))))));
}

void FunctionLowering::lowerEnum() {
  NativeValue value = NativeValue::zero(lower(phrase.type()));
  std::optional<size_t> index = findMember(value.type, Kind::Enum);
  if (!index)
    return;
  value.words[0].text = llvm::utostr(*index);
  const NativeType::Member &payload = value.type->members[*index];
  if (!payload.leaves.empty()) {
    Values given = operandsAs(0, payload.type);
    for (auto [leaf, word] : llvm::zip(payload.leaves, given[0].words))
      value.words[leaf] = word;
  }
  define(value);
}

void FunctionLowering::lowerProjection(Kind kind) {
  NativeValue whole = operand();
  if (std::optional<size_t> index = findMember(whole.type, kind))
    define(whole.member(*index));
}

void FunctionLowering::lowerAddressProjection() {
  NativeValue address = addressOperand();
  const NativeType *whole = address.type->pointee;
  if (std::optional<size_t> index = findMember(whole, Kind::Aggregate)) {
    const NativeType::Member &member = whole->members[*index];
    define({{types.address(member.type),
             {writer.offset(address.words[0], member.offset)}}});
  }
}

void FunctionLowering::lowerDestructure() {
  NativeValue whole = operand();
  if (whole.type->kind != Kind::Aggregate)
    return fail("the operand is not a struct or a tuple");
  Values members;
  for (size_t index = 0; index < whole.type->members.size(); ++index)
    members.push_back(whole.member(index));
  define(members);
}

void FunctionLowering::lowerSelectEnum() {
  Values operands = allOperands();
  if (operands.size() < 2)
    return fail("there are too few operands");
  // The last choice is the default, or the only case that is left.
  NativeValue result = operands.back();
  size_t choice = 0;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    if (kind != OperandKind::Member || ++choice + 1 >= operands.size())
      continue;
    std::optional<size_t> index =
        findMember(operands[0].type, Kind::Enum, position);
    if (!index)
      return;
    Word isMatch = writer.emit("i1", "icmp eq " + operands[0].words[0].typed() +
                                         ", " + Twine(*index));
    NativeValue chosen = convert(operands[choice], result.type);
    for (auto [word, other] : llvm::zip(result.words, chosen.words))
      word = writer.emit(word.type, "select " + isMatch.typed() + ", " +
                                        other.typed() + ", " + word.typed());
  }
  define(result);
}

// An empty box holds zeros, so that it can be destroyed like a full one.
void FunctionLowering::lowerBox() {
  bool isNew = instruction->opcode == Opcode::AllocBox;
  NativeValue box = isNew ? NativeValue::zero(lower(phrase.type())) : operand();
  if (box.type->kind != Kind::Box)
    return fail("the type is not a box");
  if (isNew)
    box.words[0] = writer.allocate(box.type->pointee);
  Word contents = writer.contentsOf(box.words[0]);
  if (instruction->opcode == Opcode::ProjectBox)
    return define({{types.address(box.type->pointee), {contents}}});
  writer.store(NativeValue::zero(box.type->pointee), contents);
  if (isNew)
    define(box);
  else
    writer.release(box);
}

void FunctionLowering::assign(const NativeValue &value,
                              const NativeValue &address, bool releasesOld) {
  const NativeType *type = address.type->pointee;
  NativeValue old = releasesOld && type->needsDestroying()
                        ? writer.load(type, address.words[0])
                        : NativeValue{types.empty};
  writer.store(convert(value, type), address.words[0]);
  writer.release(old);
}

void FunctionLowering::lowerInstruction() {
  auto loaded = [&] {
    NativeValue address = addressOperand();
    return writer.load(address.type->pointee, address.words[0]);
  };
  auto copied = [&](NativeValue value, bool isCopy = true) {
    if (isCopy)
      writer.retain(value);
    return value;
  };

  switch (instruction->opcode) {
    using enum Opcode;
  case DebugValue:
  case DebugValueAddr:
  case DebugStep:
  case DeallocStack:
  case EndAccess:
  case EndBorrow:
  case EndLifetime:
  case ExtendLifetime:
  case FixLifetime:
  case IgnoredUse:
  case MarkDependenceAddr:
    return;
  case BeginAccess:
  case BeginBorrow:
  case Borrowed:
  case MarkDependence:
  case MoveValue:
  case UncheckedOwnershipConversion:
    return define(operand());
  case AddressToPointer:
  case PointerToAddress:
  case ConvertFunction:
  case ConvertEscapeToNoescape:
    return define(convert(operand(), lower(phrase.type())));

  case IntegerLiteral:
  case FloatLiteral:
    return lowerLiteral();
  case Builtin:
    return lowerBuiltin();
  case Metatype:
    return define(convert({types.empty}, lower(phrase.type())));

  case Tuple:
    return phrase.type() ? lowerStruct() : define(tupleOf(allOperands()));
  case Struct:
    return lowerStruct();
  case Enum:
    return lowerEnum();
  case StructExtract:
  case TupleExtract:
    return lowerProjection(Kind::Aggregate);
  case UncheckedEnumData:
    return lowerProjection(Kind::Enum);
  case StructElementAddr:
  case TupleElementAddr:
    return lowerAddressProjection();
  case DestructureStruct:
  case DestructureTuple:
    return lowerDestructure();
  case SelectEnum:
    return lowerSelectEnum();

  case AllocStack: {
    const NativeType *type = lower(phrase.type());
    return define({{types.address(type), {writer.stackSlot(type)}}});
  }
  case AllocBox:
  case DeallocBox:
  case ProjectBox:
    return lowerBox();
  case Load:
  case LoadBorrow:
    return define(copied(loaded(), phrase.hasFlag("copy")));
  case Store:
    return assign(operand(), addressOperand(1), phrase.hasFlag("assign"));
  case StoreBorrow:
    assign(operand(), addressOperand(1), /*releasesOld=*/false);
    return define(operand(1));
  case CopyAddr:
  case ExplicitCopyAddr:
    return assign(copied(loaded(), !phrase.hasFlag("take")), addressOperand(1),
                  !phrase.hasFlag("init") && !phrase.hasFlag("initialization"));

  case CopyValue:
  case ExplicitCopyValue:
    return define(copied(operand()));
  case RetainValue:
  case StrongRetain:
    return writer.retain(operand());
  case RetainValueAddr:
    return writer.retain(loaded());
  case DestroyValue:
  case ReleaseValue:
  case StrongRelease:
    return writer.release(operand());
  case DestroyAddr:
  case ReleaseValueAddr:
    return writer.release(loaded());

  case FunctionRef:
    return lowerFunctionRef();
  case Apply:
    return lowerApply();
  case PartialApply:
    return lowerPartialApply();
  case ThinToThickFunction:
    return lowerThinToThick();
  case DifferentiabilityWitnessFunction:
    return lowerWitnessFunction();
  case DifferentiableFunction:
    if (Values parts = allOperands(); parts.size() == 3)
      return define(tupleOf(parts));
    return fail("it has no derivatives yet, as in raw SIL");
  case DifferentiableFunctionExtract:
    return lowerBundleExtract();

  case CondFail:
    return writer.trapIf(
        convert(operand(), types.scalar(ScalarType::integer(1))).words[0],
        phrase.string() ? context[phrase.string()] : "a check failed");
  case Unreachable:
    return writer.trap("unreachable code was reached");
  case Return:
    return writer.ret(operandsAs(0, signature.result)[0]);
  case Br:
    return lowerBranch(0);
  case CondBr:
    return lowerConditionalBranch();
  case SwitchEnum:
  case SwitchValue:
    return lowerSwitch();
  default:
    return fail("it is not numeric SIL");
  }
}
