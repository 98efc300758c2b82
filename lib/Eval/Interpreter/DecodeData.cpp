// Decodes the instructions on values and memory, and the builtins.

#include "../Numbers/FloatFormats.h"
#include "RoutineDecoder.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using Kind = Datum::Kind;

void RoutineDecoder::decodeField(const PhraseView &phrase) {
  std::optional<FieldPosition> field = loader.types.findField(phrase.member());
  if (!field)
    return emitUnsupported(
        "cannot find the declaration of '" +
        (phrase.member() ? context[phrase.member()] : "a property") + "'");
  if (instruction->opcode == Opcode::RefElementAddr)
    emit(Code::CellAddress, operand(0), field->index);
  else if (field->count == 1)
    alias(operand(0));
  else
    emit(instruction->opcode == Opcode::StructExtract ? Code::Element
                                                      : Code::FieldAddress,
         operand(0), field->index);
}

/// Refuses to make a struct or an enum that could not be treated rightly.
void RoutineDecoder::checkConstruction(const PhraseView &phrase) {
  NameId name;
  if (NameId member = phrase.member()) {
    StringRef owner = context[member].split('!').first.rsplit('.').first;
    name = context.getName(baseNameOfMember(owner));
    if (loader.types.findField(member).value_or(FieldPosition()).isOverloaded)
      emitUnsupported("cannot tell which '" + context[member] +
                      "' is meant, since SIL leaves out the labels of cases");
  } else if (TypeId type = context.canonical(phrase.type());
             type && (context[type].is(TypeKind::Named) ||
                      context[type].is(TypeKind::Member))) {
    name = context[type].name();
  }
  if (name && loader.hasValueDeinitializer(name))
    emitUnsupported(deinitializerNeeded(context[name]));
}

void RoutineDecoder::decodeCast(const PhraseView &phrase, Code code) {
  TypeId type = instantiate(phrase.type());
  // The optimizer casts between spellings of a function type.
  if (type && context[type].has(HasLowering))
    alias(operand(0));
  else if (instruction->opcode == Opcode::UncheckedAddrCast &&
           anyPartOf(loader.types.describe(type), [](const TypeInfo &part) {
             return part.is(TypeClass::Enum);
           }))
    emitUnsupported("cannot reinterpret memory as an enum, since cases are "
                    "held by name");
  else
    emit(code, operand(0)).type = type;
}

void RoutineDecoder::decodeMetatype(const PhraseView &phrase) {
  const TypeInfo &type = loader.types.describe(instantiate(phrase.type()));
  if (!type.is(TypeClass::Metatype))
    return;
  // A function that uses a class's `Self` gets it from its last argument.
  if (!mentionsDynamicSelf(phrase.type()))
    define(Datum::at(Kind::Metatype, type.element->type.index));
  else if (type.element->is(TypeClass::Class) && routine.numArguments)
    emit(Code::DynamicType, routine.numArguments - 1);
}

void RoutineDecoder::decodeSelect(const PhraseView &phrase, uint32_t subject) {
  SmallVector<uint32_t> operands = {subject, undefined};
  size_t next = 1;
  for (auto [kind, bits] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::Member)
      operands.append({caseName(NameId(bits)), operand(next++)});
  operands[1] = operand(next);
  emit(Code::SelectCase, operands);
}

bool RoutineDecoder::decodeValue(const PhraseView &phrase) {
  using enum Opcode;
  if (llvm::is_contained({Struct, StructElementAddr, Enum, InjectEnumAddr},
                         instruction->opcode))
    checkConstruction(phrase);
  switch (instruction->opcode) {
    // clang-format off
  case DebugValue: case DebugValueAddr: case DebugStep: case IgnoredUse:
  case IncrementProfilerCounter: case MarkFunctionEscape: case AllocGlobal:
  case DeallocStack: case DeallocStackRef: case DeallocRef: case DeallocBox:
  case DeallocPartialRef: case DeallocExistentialBox: case DestroyAddr:
  case EndBorrow: case DestroyValue: case EndLifetime:
  case ExtendLifetime: case FixLifetime: case MarkDependenceAddr:
  case RetainValue: case RetainValueAddr: case ReleaseValue:
  case ReleaseValueAddr: case StrongRetain: case StrongRelease:
  case UnownedRetain: case UnownedRelease:
  case SetDeallocating: case EndCowMutationAddr: case BindMemory:
  case RebindMemory: case DeinitExistentialAddr:
  // The bits of a string are opaque, as is a reference that may dangle.
  case ValueToBridgeObject: case RefToUnowned: case UnownedToRef:
    break;
  case BeginBorrow: case Borrowed: case CopyValue:
  case ExplicitCopyValue: case MoveValue: case MarkDependence:
  case MarkUninitialized: case UncheckedOwnership:
  case UncheckedOwnershipConversion: case EndInitLetRef: case EndCowMutation:
  case BeginDeallocRef: case MarkUnresolvedNonCopyableValue:
  case CopyableToMoveonlywrapper: case MoveonlywrapperToCopyable:
  case CopyableToMoveonlywrapperAddr: case MoveonlywrapperToCopyableAddr:
  case Upcast: case UncheckedRefCast: case InitExistentialRef:
  case RefToUnmanaged: case UnmanagedToRef: case StrongCopyUnmanagedValue:
  case AddressToPointer: case RefToRawPointer:
  case ConvertFunction: case ConvertEscapeToNoescape: case ThinToThickFunction:
  case InitExistentialMetatype:
    alias(operand(0));
    break;
    // clang-format on
  case UncheckedTrivialBitCast:
  case UncheckedBitwiseCast:
    decodeCast(phrase, Code::BitCast);
    break;
  case UncheckedAddrCast:
  case PointerToAddress:
    decodeCast(phrase, Code::CastAddress);
    break;
  case RawPointerToRef:
    emit(Code::AsReference, operand(0));
    break;
  case IsUnique:
    // A deinitializer that may run has no effects, whichever the answer is.
    if (isDeinitializer(context[routine.name]))
      define(Datum::boolean(false));
    else
      emit(Code::IsUnique, operand(0));
    break;
  case StrongCopyUnownedValue:
  case StrongRetainUnowned:
  case LoadUnowned:
  case LoadWeak:
    emitUnsupported("cannot tell whether the object of a weak or unowned "
                    "reference is alive, since references are not counted");
    break;
  // Only arrays use this, whose storage is then copied before each change.
  case BeginCowMutation:
    define(Datum::boolean(false));
    alias(operand(0), 1);
    break;

  case IntegerLiteral:
  case FloatLiteral:
    if (std::optional<llvm::APInt> bits = bitsOfLiteral(context, phrase);
        bits && bits->getBitWidth() == float80.width)
      define({Kind::ExtendedLiteral,
              {},
              uint32_t(bits->extractBitsAsZExtValue(16, 64)),
              {bits->extractBitsAsZExtValue(64, 0)}});
    else if (std::optional<Scalar> scalar = Scalar::ofLiteral(context, phrase))
      define(Datum::of(*scalar));
    else
      emitUnsupported("cannot compute with a literal of this size or type");
    break;
  case StringLiteral:
    if (phrase.string())
      define(Datum::at(Kind::Text, phrase.string().index));
    break;
  case Metatype:
    decodeMetatype(phrase);
    break;

  case Struct:
    if (values.size() == 1) {
      alias(operand(0));
      break;
    }
    [[fallthrough]];
  case Tuple:
    if (values.empty())
      define(Datum::unit());
    else
      emit(Code::Aggregate, values);
    break;
  case TupleExtract:
    emit(Code::Element, operand(0), phrase.number().value_or(UINT32_MAX));
    break;
  case StructExtract:
    decodeField(phrase);
    break;
  case DestructureStruct:
    if (instruction->numResults == 1) {
      alias(operand(0));
      break;
    }
    [[fallthrough]];
  case DestructureTuple:
    for (uint32_t index = 0; index < instruction->numResults; ++index)
      emit(Code::Element, operand(0), index).result += index;
    break;

  case Enum:
    if (values.empty())
      define(Datum::at(Kind::Case, caseName(phrase.member())));
    else
      emit(Code::MakeCase, operand(0), caseName(phrase.member()));
    break;
  case UncheckedEnumData:
    emit(Code::Payload, operand(0), caseName(phrase.member()));
    break;
  case SelectEnum:
    decodeSelect(phrase, operand(0));
    break;
  case SelectEnumAddr:
    emit(Code::Load, operand(0));
    decodeSelect(phrase, intoTemporary());
    break;
  default:
    return false;
  }
  return true;
}

bool RoutineDecoder::decodeMemory(const PhraseView &phrase) {
  // The last type is the class, after that of any elements at its tail.
  auto allocate = [&](ArrayRef<uint32_t> tail, TypeId written) {
    const TypeInfo &type = loader.types.describe(instantiate(written));
    if (loader.types.isArrayStorage(type.type))
      emit(Code::NewBlock, tail.take_front(), 1).type = type.type;
    else if (type.is(TypeClass::Class))
      emit(Code::NewObject,
           addRegister(Datum::at(Kind::Metatype, type.type.index)));
    else
      emitUnsupported("cannot find the declaration of the class '" +
                      (written ? spell(context, written) : "") + "'");
  };
  TypeId lastType = phrase.type(1) ? phrase.type(1) : phrase.type();
  using enum Opcode;
  switch (instruction->opcode) {
  case AllocStack:
    emit(Code::StackAddress, {}, addRegister(Datum::at(Kind::Header, 1)));
    addRegister();
    break;
  case AllocBox:
    emit(Code::NewBlock, {}, 1);
    break;
  case AllocExistentialBox:
    emit(Code::NewBlock, {}, 1).type = instantiate(lastType);
    break;
  case AllocRef:
  case AllocRefDynamic:
    if (instruction->opcode == AllocRefDynamic && values.size() == 1)
      emit(Code::NewObject, operand(0));
    else
      allocate(values, lastType);
    break;
  case Object: {
    emit(Code::NewBlock, {}, values.size()).type = instantiate(phrase.type());
    uint32_t object = routine.ops.back().result;
    for (auto [index, value] : llvm::enumerate(values)) {
      emit(Code::CellAddress, object, index);
      emit(Code::Store, {value, intoTemporary()}).result = discarded;
    }
    break;
  }
  case InitExistentialAddr: {
    emit(Code::NewBlock, {}, 1).type = instantiate(phrase.type());
    uint32_t box = intoTemporary();
    emit(Code::Store, {box, operand(0)});
    emit(Code::CellAddress, box, 0);
    break;
  }
  case ProjectBox:
    emit(Code::CellAddress, operand(0), phrase.number().value_or(0));
    break;
  case ProjectExistentialBox:
    emit(Code::CellAddress, operand(0), 0);
    break;
  case RefTailAddr:
    emit(Code::CellAddress, operand(0), 1);
    break;
  case RefElementAddr:
  case StructElementAddr:
    decodeField(phrase);
    break;
  case TupleElementAddr:
    emit(Code::FieldAddress, operand(0), phrase.number().value_or(UINT32_MAX));
    break;
  case InitEnumDataAddr:
  case UncheckedTakeEnumDataAddr:
  case UncheckedInplaceEnumDataAddr:
    emit(Code::PayloadAddress, operand(0), caseName(phrase.member()));
    break;
  case InjectEnumAddr:
    emit(Code::InjectCase, operand(0), caseName(phrase.member()));
    break;
  case IndexAddr:
    emit(Code::IndexAddress, {operand(0), operand(1)});
    break;
  case GlobalAddr:
  case GlobalValue:
    if (!phrase.symbol())
      return false;
    emit(Code::GlobalAddress, {}, phrase.symbol().index);
    if (instruction->opcode == GlobalValue)
      emit(Code::Load, intoTemporary());
    break;

  case BeginAccess:
    if (phrase.has(Flag::Dynamic))
      emit(Code::BeginAccess, operand(0),
           (phrase.has(Flag::Read) ? 0 : Modifies) |
               (isTrackedAccess(phrase) ? IsTracked : 0));
    else
      alias(operand(0));
    break;
  case EndAccess:
    if (trackedAccesses.contains(phrase.value().index))
      emit(Code::EndAccess, operand(0));
    break;

  case Load:
  case LoadBorrow:
    emit(Code::Load, operand(0));
    break;
  case Store:
  case StoreBorrow:
  case Assign:
    emit(Code::Store, {operand(0), operand(1)});
    alias(operand(1));
    break;
  case StoreWeak:
  case StoreUnowned:
    emit(Code::Store, {undefined, operand(1)});
    break;
  case CopyAddr:
  case ExplicitCopyAddr:
    emit(Code::Load, operand(0));
    emit(Code::Store, {intoTemporary(), operand(1)});
    break;
  default:
    return false;
  }
  return true;
}

bool RoutineDecoder::decodeVectorBuiltin(StringRef name,
                                         const PhraseView &phrase) {
  // Takes `Vec4x` out of a name or a type.
  unsigned lanes = 0;
  auto scalarize = [&](StringRef text) {
    auto [before, after] = text.split("Vec");
    if (after.consumeInteger(10, lanes) || !after.consume_front("x"))
      return std::string();
    return (before + after).str();
  };
  if (name.starts_with("extractelement_")) {
    emit(Code::ExtractLane, {operand(0), operand(1)});
  } else if (name.starts_with("insertelement_")) {
    emit(Code::InsertLane, {operand(0), operand(1), operand(2)});
  } else if (name.starts_with("shufflevector_")) {
    emit(Code::ShuffleLanes, {operand(0), operand(1), operand(2)});
  } else if (name == "zeroInitializer" && values.empty()) {
    TypeId type = instantiate(phrase.type());
    std::string path = type ? qualifiedNameOf(context, type) : "";
    StringRef vector = path;
    vector.consume_front("Builtin.");
    std::optional<ScalarType> lane = ScalarType::parse(scalarize(vector));
    constexpr unsigned maxLanes = 64;
    if (lane && lanes <= maxLanes)
      emit(Code::Aggregate,
           SmallVector<uint32_t>(lanes, addRegister(Datum::of(Scalar{*lane}))));
    else if (const TypeInfo &info = loader.types.describe(type);
             info.isScalar())
      define(Datum::of(Scalar{info.scalar}));
  } else if (std::optional<TypedBuiltin> builtin =
                 TypedBuiltin::parse(scalarize(name));
             builtin && values.size() == infoOf(builtin->builtin).arity) {
    emit(Code::Lanewise, values).builtin = *builtin;
  } else {
    return false;
  }
  return true;
}

void RoutineDecoder::decodeBuiltin(const PhraseView &phrase) {
  StringRef name = phrase.string() ? context[phrase.string()] : "";
  auto isOneOf = [&](std::initializer_list<StringRef> prefixes) {
    return llvm::any_of(
        prefixes, [&](StringRef start) { return name.starts_with(start); });
  };
  std::optional<TypedBuiltin> builtin = TypedBuiltin::parse(name);
  if (builtin && values.size() == infoOf(builtin->builtin).arity) {
    if (infoOf(builtin->builtin).form == BuiltinForm::Hint)
      alias(operand(0));
    else
      emit(Code::Builtin, values).builtin = *builtin;
  } else if (isOneOf({"ptrtoint_", "inttoptr_", "stringObjectOr_"})) {
    alias(operand(0));
  } else if (name.consume_back("_RawPointer")) {
    if (!(builtin = TypedBuiltin::parse(name.str() + "_Word")))
      return emitUnsupported("cannot run the builtin '" + name + "'");
    emit(Code::ComparePointers, {operand(0), operand(1)}).builtin = *builtin;
  } else if (isOneOf({"autoDiffCreateLinearMapContext"})) {
    emit(Code::NewBlock, {}, 1);
  } else if (isOneOf({"autoDiffProjectTopLevelSubcontext"})) {
    emit(Code::CellAddress, operand(0), 0);
  } else if (isOneOf({"autoDiffAllocateSubcontext"})) {
    emit(Code::NewBlock, {}, 1);
    emit(Code::CellAddress, intoTemporary(), 0);
  } else if (isOneOf({"copyArray", "takeArray", "assignCopyArray"})) {
    emit(Code::CopyCells, {operand(1), operand(2), operand(3)});
  } else if (name == "once") {
    emit(Code::Once, {operand(0), operand(1)});
  } else if (name == "int_trap" || name == "unexpectedError") {
    emit(Code::Trap, {});
  } else if (!isOneOf({"destroyArray", "willThrow", "prepareInitialization",
                       "assume_Int1", "onFastPath"}) &&
             !decodeVectorBuiltin(name, phrase)) {
    emitUnsupported("cannot run the builtin '" + name + "'");
  }
}
