// What each instruction becomes, apart from calls and branches.

#include "FunctionLowering.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

void FunctionLowering::lowerLiteral() {
  const NativeType *type = lower(op->type);
  std::optional<Scalar> number = Scalar::ofLiteral(context, body.phraseOf(*op));
  if (!number || hasFailed ||
      (number->type.width > 64 && !number->asBits().isSignedIntN(64)))
    return fail("the number does not fit in 64 bits");
  // LLVM spells a float of any width as the bits of a double.
  define(
      {{type,
        {{type->leaves[0].llvmType,
          number->type.isFloat ? "0x" + llvm::utohexstr(number->bits, false, 16)
                               : llvm::itostr(number->asSigned())}}}});
}

bool FunctionLowering::lowerTraceBuiltin(Builtin builtin) {
  auto trace = [&] { return convert(operand(), types.object).words[0]; };
  auto withRecord = [&](SmallVector<Word, 3> arguments) {
    const NativeType *record = lower(operand(arguments.size()).type->instance);
    arguments.append(
        {Word::size(record->size), writer.module.destroyerOf(record)});
    return arguments;
  };
  using enum RuntimeFunction;
  if (builtin == Builtin::AutoDiffCreateLinearMapContextWithType)
    define({{types.object, {writer.callRuntime(CreateTrace, withRecord({}))}}});
  else if (builtin == Builtin::AutoDiffAllocateSubcontextWithType)
    define({{types.pointer,
             {writer.callRuntime(AddRecord, withRecord({trace()}))}}});
  else if (builtin == Builtin::AutoDiffProjectTopLevelSubcontext)
    define({{types.pointer, {writer.callRuntime(FirstRecord, trace())}}});
  else
    return false;
  return true;
}

void FunctionLowering::lowerBuiltin() {
  if (op->builtin && lowerTraceBuiltin(op->builtin->name.builtin))
    return;
  const NativeType *type = lower(op->type);
  if (op->builtin && op->builtin->name.builtin == Builtin::IntTrap) {
    writer.trapIf({"i1", "true"}, "a trap was reached");
    return define(NativeValue::zero(type));
  }
  std::optional<TypedBuiltin> builtin =
      op->builtin ? TypedBuiltin::of(op->builtin->name) : std::nullopt;
  if (builtin && builtin->isOnLiteral)
    builtin->operand = literalType;
  if (!builtin || infoOf(builtin->builtin).form == BuiltinForm::Other ||
      builtin->operand.width > 64 || builtin->result.width > 64)
    return fail("'" + context[body.phraseOf(*op).string()] +
                "' has no native form");

  SmallVector<const NativeType *, 3> wanted;
  for (const BuiltinSignature::Parameter &parameter : op->builtin->parameters)
    wanted.push_back(lower(parameter.type));
  SmallVector<Word, 3> operands;
  for (const NativeValue &value : valuesAs(op->operands, wanted))
    llvm::append_range(operands, value.words);
  if (hasFailed)
    return;

  NativeValue value{lower(op->builtin->result)};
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
  const NativeType *type = lower(op->type);
  if (type->kind != Kind::Aggregate)
    return fail("the type is not a struct or a tuple");
  define(aggregate(
      type,
      valuesAs(op->operands,
               llvm::to_vector(llvm::map_range(
                   type->members, std::mem_fn(&NativeType::Member::type))))));
}

void FunctionLowering::lowerEnum() {
  NativeValue value = NativeValue::zero(lower(op->type));
  if (!checkMember(value.type, Kind::Enum, op->index))
    return;
  value.words[0].text = llvm::utostr(op->index);
  const NativeType::Member &payload = value.type->members[op->index];
  if (!payload.leaves.empty()) {
    Values given = valuesAs(op->operands, payload.type);
    for (auto [leaf, word] : llvm::zip(payload.leaves, given[0].words))
      value.words[leaf] = word;
  }
  define(value);
}

void FunctionLowering::lowerProjection(Kind kind) {
  NativeValue whole = operand();
  if (whole.type->kind == Kind::Address && kind == Kind::Aggregate)
    lowerAddressProjection();
  else if (checkMember(whole.type, kind, op->index))
    define(whole.member(op->index));
}

void FunctionLowering::lowerAddressProjection() {
  NativeValue address = addressOperand();
  const NativeType *whole = address.type->pointee;
  if (checkMember(whole, Kind::Aggregate, op->index)) {
    const NativeType::Member &member = whole->members[op->index];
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
  for (auto [choice, selected] :
       llvm::enumerate(body.casesOf(*op).take_front(operands.size() - 2))) {
    if (!checkMember(operands[0].type, Kind::Enum, selected.index))
      return;
    Word isMatch = writer.emit("i1", "icmp eq " + operands[0].words[0].typed() +
                                         ", " + Twine(selected.index));
    NativeValue chosen = convert(operands[1 + choice], result.type);
    for (auto [word, other] : llvm::zip(result.words, chosen.words))
      word = writer.emit(word.type, "select " + isMatch.typed() + ", " +
                                        other.typed() + ", " + word.typed());
  }
  define(result);
}

// An empty box holds zeros, so that it can be destroyed like a full one.
void FunctionLowering::lowerBox() {
  bool isNew = op->is(OpKind::AllocBox);
  NativeValue box = isNew ? NativeValue::zero(lower(op->type)) : operand();
  if (box.type->kind != Kind::Box)
    return fail("the type is not a box");
  if (isNew)
    box.words[0] = writer.allocate(box.type->pointee);
  Word contents = writer.contentsOf(box.words[0]);
  if (op->is(OpKind::ProjectBox))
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

  // It is the call that chooses an instance.
  if (isGenericReference(*op))
    return define({{types.empty}});
  switch (op->kind) {
    using enum OpKind;
  case Marker:
  case DeallocStack:
  case EndScope:
    return;
  case Identity:
  case BeginAccess:
    return define(operand());
  case Convert:
    return define(convert(operand(), lower(op->type)));

  case Literal:
    return lowerLiteral();
  case Builtin:
    return lowerBuiltin();
  case Metatype:
    return define(convert({types.empty}, lower(op->type)));

  case Tuple:
    return body.phraseOf(*op).type() ? lowerStruct()
                                     : define(tupleOf(allOperands()));
  case Struct:
    return lowerStruct();
  case Enum:
    return lowerEnum();
  case Field:
  case TupleElement:
    return lowerProjection(Kind::Aggregate);
  case Payload:
    return lowerProjection(Kind::Enum);
  case Destructure:
    return lowerDestructure();
  case SelectEnum:
    return lowerSelectEnum();

  case AllocStack: {
    const NativeType *type =
        lower(parent.specializer.rules.pointeeOf(op->type));
    return define({{types.address(type), {writer.stackSlot(type)}}});
  }
  case AllocBox:
  case DeallocBox:
  case ProjectBox:
    return lowerBox();
  case Load:
    return define(copied(loaded(), op->has(Flag::Copy)));
  case Store:
    // Whether `assign` initializes is for a mandatory pass to find out.
    if (op->info().habitat == Habitat::Raw)
      break;
    assign(operand(), addressOperand(1), op->has(Flag::Assign));
    if (op->numResults())
      define(operand(1));
    return;
  case CopyAddr:
    return assign(copied(loaded(), !op->has(Flag::Take)), addressOperand(1),
                  !op->has(Flag::Init));

  case Copy:
    return define(copied(operand()));
  case Retain:
    return writer.retain(operand());
  case RetainAddr:
    return writer.retain(loaded());
  case Release:
    return writer.release(operand());
  case DestroyAddr:
    return writer.release(loaded());

  case FunctionRef:
    return lowerFunctionRef();
  case Apply:
    return lowerApply();
  case PartialApply:
    return lowerPartialApply();
  case ThinToThick:
    return lowerThinToThick();
  case WitnessFunction:
    return lowerWitnessFunction();
  case Bundle:
    if (Values parts = allOperands(); parts.size() == 3)
      return define(tupleOf(parts));
    return fail("it has no derivatives yet, as in raw SIL");
  case Unbundle:
    return lowerBundleExtract();

  case CondFail: {
    NameId message = body.phraseOf(*op).string();
    return writer.trapIf(
        convert(operand(), types.scalar(ScalarType::integer(1))).words[0],
        message ? context[message] : "a check failed");
  }
  case Unreachable:
    return writer.trap("unreachable code was reached");
  case Return:
    return writer.ret(valuesAs(op->operands, signature.result)[0]);
  case Branch:
    return lowerBranch(body.cfg().successors(op->block).front());
  case CondBranch:
    return lowerConditionalBranch();
  case SwitchEnum:
  case SwitchValue:
    return lowerSwitch();
  default:
    break;
  }
  fail("it is not numeric SIL");
}
