// The builtins that compute on numbers and on vectors of them.

#include "Translator.h"
#include "witness/Eval/Conversions.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;
using namespace witness::eval;
using LayoutKind = MemoryLayout::Kind;

/// A pointer counts as a word.
static ScalarType scalarTypeOf(const MemoryLayout &layout) {
  return {layout.is(LayoutKind::Float),
          uint8_t(layout.is(LayoutKind::Float) || layout.is(LayoutKind::Integer)
                      ? layout.count
                      : 8 * layout.size)};
}

static std::optional<Scalar> constantOf(Emitter &emit, MemoryLayouts &layouts,
                                        Datum value) {
  bool isLong = value.size() > wordSize;
  if (llvm::any_of(value.pieces(), [](const Piece &piece) {
        return !piece.is(Piece::Kind::Constant);
      }))
    return std::nullopt;
  std::optional<uint64_t>
      low = (isLong ? emit.slice(value, 0, layouts.word) : value).asConstant(),
      high =
          isLong ? emit.slice(value, wordSize, layouts.word).asConstant() : 0;
  ScalarType type = scalarTypeOf(value.layout());
  if (!low || !high || !type.width)
    return std::nullopt;
  return Scalar::ofBits(type,
                        llvm::APInt(128, {*low, *high}).trunc(type.width));
}

namespace {
/// A step that computes a builtin without the help of `evaluate`.
struct DirectStep {
  Code code;
  bool swapsOperands = false;
};
} // namespace

static std::optional<DirectStep> findDirectStep(TypedBuiltin call) {
  using enum Builtin;
  // clang-format off
  if (call.operand.isFloat && (call.operand.width == 32 || call.operand.width == 64))
    switch (call.builtin) {
    case FAdd: return {{Code::FloatAdd}};
    case FSub: return {{Code::FloatSubtract}};
    case FMul: return {{Code::FloatMultiply}};
    case FDiv: return {{Code::FloatDivide}};
    case FNeg: return {{Code::FloatNegate}};
    case FCmpOEQ: return {{Code::FloatEqual}};
    case FCmpUNE: return {{Code::FloatUnequal}};
    case FCmpOLT: case FCmpOGT: return {{Code::FloatLess, call.builtin == FCmpOGT}};
    case FCmpOLE: case FCmpOGE: return {{Code::FloatLessOrEqual, call.builtin == FCmpOGE}};
    default: return std::nullopt;
    }
  if (call.operand == ScalarType::integer(64))
    switch (call.builtin) {
    case Add: return {{Code::Add}};
    case Sub: return {{Code::Subtract}};
    case Mul: return {{Code::Multiply}};
    case And: return {{Code::And}};
    case Or: return {{Code::Or}};
    case Xor: return {{Code::Xor}};
    case Shl: return {{Code::ShiftLeft}};
    case LShr: return {{Code::ShiftRight}};
    case SAddWithOverflow: return {{Code::CheckedAdd}};
    case SSubWithOverflow: return {{Code::CheckedSubtract}};
    case SMulWithOverflow: return {{Code::CheckedMultiply}};
    case CmpEQ: return {{Code::Equal}};
    case CmpNE: return {{Code::Unequal}};
    case CmpSLT: case CmpSGT: return {{Code::Less, call.builtin == CmpSGT}};
    case CmpSLE: case CmpSGE: return {{Code::LessOrEqual, call.builtin == CmpSGE}};
    case CmpULT: case CmpUGT: return {{Code::Below, call.builtin == CmpUGT}};
    case CmpULE: case CmpUGE: return {{Code::BelowOrEqual, call.builtin == CmpUGE}};
    default: return std::nullopt;
    }
  if (!call.operand.isFloat && call.operand.width <= 8)
    switch (call.builtin) {
    case And: return {{Code::AndByte}};
    case Or: return {{Code::OrByte}};
    case Xor: return {{Code::XorByte}};
    default: return std::nullopt;
    }
  // clang-format on
  return std::nullopt;
}

/// Gives no value unless it takes at most one quick step.
Datum Translator::computeDirectly(TypedBuiltin builtin,
                                  const MemoryLayout &result,
                                  ArrayRef<Datum> operands) {
  using enum Builtin;
  Datum x = operands[0], y = operands.size() > 1 ? operands[1] : Datum();
  if (std::optional<DirectStep> step = findDirectStep(builtin))
    return step->swapsOperands ? emit.compute(step->code, result, y, x)
                               : emit.compute(step->code, result, x, y);
  bool resizes = llvm::is_contained(
      {Trunc, TruncOrBitCast, ZExt, ZExtOrBitCast}, builtin.builtin);
  if (infoOf(builtin.builtin).form == BuiltinForm::Hint ||
      ((resizes || builtin.builtin == SExtOrBitCast) &&
       builtin.operand == builtin.result))
    return emit.retype(x, result);
  if (builtin.builtin == BitCast)
    return reinterpret(x, result);
  if (resizes && builtin.result.width > builtin.operand.width)
    return emit.insert(emit.constant(result, 0), 0, x);
  if (resizes && builtin.result.width == 8 * result.size)
    return emit.slice(x, 0, result);
  return {};
}

/// The result is a number, or a tuple of one and a flag.
Datum Translator::computeScalar(TypedBuiltin builtin,
                                const MemoryLayout &result,
                                ArrayRef<Datum> operands) {
  SmallVector<Scalar, 3> known;
  SmallVector<ScalarType, 3> types;
  for (Datum operand : operands) {
    types.push_back(scalarTypeOf(operand.layout()));
    if (std::optional<Scalar> number = constantOf(emit, layouts, operand))
      known.push_back(*number);
  }
  if (!emit.isOpen())
    return emit.unit();
  bool hasFlag = result.is(LayoutKind::Record);
  if (known.size() == operands.size())
    if (std::optional<BuiltinResult> folded = evaluate(builtin, known))
      return hasFlag ? emit.compose(result,
                                    {emit.constant(*result.part(0).layout,
                                                   folded->value),
                                     emit.constant(layouts.flag, folded->flag)})
                     : emit.constant(result, folded->value);
  if (Datum direct = computeDirectly(builtin, result, operands))
    return direct;

  bool isObserved = infoOf(builtin.builtin).form == BuiltinForm::Compare &&
                    (builtin.operand.isFloat || emit.origin.isUsersCode);
  return emit.act(
      result, operands,
      [builtin, types, isObserved,
       flag = hasFlag ? result.part(1).offset : 0](Invocation call) {
        Machine &machine = call.machine;
        SmallVector<Scalar, 3> numbers;
        for (auto [n, type] : llvm::enumerate(types))
          numbers.push_back(machine.readScalar(call[n], type));
        std::optional<BuiltinResult> outcome =
            evaluate(builtin, numbers, machine.options.precision);
        if (!outcome)
          return machine.trap("an integer division has no result");
        machine.writeScalar(
            call.result(), machine.chain(outcome->value, numbers, [&] {
              return partialsOf(builtin.builtin, numbers, outcome->value);
            }));
        if (flag)
          (call.result() + flag).write(outcome->flag);
        if (isObserved)
          machine.observe(outcome->value.bits, numberOf(numbers[0]),
                          numberOf(numbers[1]), builtin.operand.isFloat);
      });
}

Datum Translator::computeLanes(TypedBuiltin builtin, const MemoryLayout &result,
                               ArrayRef<Datum> operands) {
  const MemoryLayout &vector =
      result.is(LayoutKind::Record) ? *result.part(0).layout : result;
  if (!vector.is(LayoutKind::Row) || !emit.isOpen())
    return computeScalar(builtin, result, operands);
  const MemoryLayout &number = *vector.part(0).layout;
  Data numbers, flags;
  for (uint32_t lane = 0; lane < vector.count; ++lane) {
    Data inputs;
    for (Datum operand : operands)
      inputs.push_back(operand.layout().is(LayoutKind::Row)
                           ? emit.part(operand, lane)
                           : operand);
    if (&vector == &result) {
      numbers.push_back(computeScalar(builtin, number, inputs));
      continue;
    }
    Datum pair = computeScalar(
        builtin, layouts.recordOf({&number, &layouts.flag}), inputs);
    numbers.push_back(emit.part(pair, 0));
    flags.push_back(emit.part(pair, 1));
  }
  Datum value = emit.compose(vector, numbers);
  return flags.empty()
             ? value
             : emit.compose(result, {value, emit.compose(*result.part(1).layout,
                                                         flags)});
}

Datum Translator::extendToWord(Builtin extension, Datum x) {
  if (!x.layout().is(LayoutKind::Integer) || x.layout().count == 64)
    return emit.retype(x, layouts.word);
  return computeScalar(
      {extension, scalarTypeOf(x.layout()), ScalarType::integer(64)},
      layouts.word, x);
}

Datum Translator::computeInteger(Builtin builtin, Datum x, Datum y) {
  if (!x.layout().is(LayoutKind::Integer))
    x = emit.retype(x, layouts.word);
  ScalarType type = scalarTypeOf(x.layout());
  TypedBuiltin typed = TypedBuiltin::on(builtin, type);
  return computeScalar(typed, typed.result == type ? x.layout() : layouts.flag,
                       {x, emit.retype(y, x.layout())});
}

Datum Translator::computeMath(TypedMathFunction function,
                              const MemoryLayout &result,
                              ArrayRef<Datum> operands) {
  const MemoryLayout &number =
      layouts.of(builtinType(context, function.type.spell()));
  Data numbers;
  for (Datum operand : operands)
    numbers.push_back(emit.retype(operand, number));
  return emit.retype(
      emit.act(number, numbers,
               [function](Invocation call) {
                 std::array<Scalar, 3> x;
                 for (size_t n = 0; n < call.inputs.size(); ++n)
                   x[n] = call.machine.readScalar(call[n], function.type);
                 ArrayRef numbers(x.data(), call.inputs.size());
                 Scalar value = evaluate(function.function, numbers,
                                         call.machine.options.precision);
                 if (function.type.width < 64)
                   call.machine.note(&Trace::sawNarrowFloat);
                 call.machine.writeScalar(
                     call.result(), call.machine.chain(value, numbers, [&] {
                       return partialsOf(function.function, numbers, value);
                     }));
               }),
      result);
}

Datum Translator::select(Datum condition, Datum ifTrue, Datum ifFalse) {
  const MemoryLayout &layout = ifTrue.layout();
  ifFalse = emit.retype(ifFalse, layout);
  if (std::optional<uint64_t> known = condition.asConstant())
    return *known ? ifTrue : ifFalse;
  if (layout.size == 1 && ifTrue.asConstant() == 1 && ifFalse.asConstant() == 0)
    return emit.retype(condition, layout);
  return emit.act(layout, {condition, ifTrue, ifFalse},
                  [size = layout.size](Invocation call) {
                    call.result().copyFrom(
                        call[call[0].read<uint8_t>() ? 1 : 2], size);
                  });
}

/// The operands are as many as the builtin takes.
Datum Translator::translateVector(Builtin builtin, const MemoryLayout &result,
                                  ArrayRef<Datum> operands) {
  using enum Builtin;
  Datum vector = operands[0];
  uint32_t count = vector.layout().count;
  Data lanes;
  // The lane of the first two operands, which are side by side.
  auto laneOfBoth = [&](uint64_t lane) {
    return emit.part(operands[lane >= count], lane % count);
  };
  switch (builtin) {
  case Extractelement:
  case Insertelement: {
    const MemoryLayout &lane = *vector.layout().part(0).layout;
    Datum address = emit.spill(vector),
          place =
              emit.index(address, zeroExtend(operands.back()), lane.stride());
    if (builtin == Insertelement)
      emit.store(emit.retype(operands[1], lane), place);
    Datum value = builtin == Insertelement ? emit.load(address, result)
                                           : emit.load(place, lane);
    emit.endLocal(address);
    return value;
  }
  case Select:
    if (!vector.layout().is(LayoutKind::Row))
      return select(vector, operands[1], operands[2]);
    for (uint32_t lane = 0; lane < count; ++lane)
      lanes.push_back(select(emit.part(vector, lane),
                             emit.part(operands[1], lane),
                             emit.part(operands[2], lane)));
    return emit.compose(result, lanes);
  case Shufflevector:
    for (uint32_t lane = 0; lane < operands[2].layout().count; ++lane) {
      std::optional<uint64_t> choice =
          emit.part(operands[2], lane).asConstant();
      if (!choice)
        return emit.refuseIllFormed("the mask of a shuffle is no constant");
      lanes.push_back(laneOfBoth(*choice));
    }
    return emit.compose(result, lanes);
  default:
    for (uint32_t lane = 0; lane < 2 * count; ++lane)
      lanes.push_back(laneOfBoth(builtin == Interleave
                                     ? lane / 2 + lane % 2 * count
                                     : lane % count * 2 + lane / count));
    return emit.record(
        {emit.compose(vector.layout(), ArrayRef(lanes).take_front(count)),
         emit.compose(vector.layout(), ArrayRef(lanes).drop_front(count))});
  }
}

/// The operands have the layouts that the builtin's name gives them.
bool Translator::translateArithmetic(const Op &op, ArrayRef<Datum> operands) {
  using enum Builtin;
  BuiltinName name = op.builtin->name;
  if (llvm::is_contained({Extractelement, Insertelement, Select, Shufflevector,
                          Interleave, Deinterleave},
                         name.builtin)) {
    define(op, translateVector(name.builtin, layouts.of(op.type), operands));
    return true;
  }
  if (name.builtin == BitCast) {
    define(op, reinterpret(operands[0], layouts.of(op.builtin->result)));
    return true;
  }
  std::ranges::replace(name.types, StringRef("RawPointer"), StringRef("Word"));
  std::optional<TypedBuiltin> builtin =
      name.types.empty() ? std::nullopt : TypedBuiltin::of(name);
  if (builtin)
    define(op,
           computeLanes(*builtin, layouts.of(op.builtin->result), operands));
  return builtin.has_value();
}

bool eval::truncates(StringRef function) {
  static const llvm::StringSet<> symbols{
#define TRUNCATES(symbol) symbol,
#include "../Library/Conversions.def"
  };
  return symbols.contains(function);
}

bool eval::clamps(StringRef function) {
  Demangler demangler;
  const mangle::Node *root = demangler.parse(function);
  return root &&
         llvm::is_contained(mangle::getArgumentLabels(*root), "clamping");
}

/// SIL prints `T(x)`, `T(clamping: x)` and `T(truncatingIfNeeded: x)` alike in
/// generic code. They agree on a number that fits.
bool Translator::convertInteger(const CallRequest &request) {
  ArrayRef<TypeId> types = argumentsIn(request.substitutions);
  auto storageOf = [&](TypeId type) -> const MemoryLayout * {
    const MemoryLayout &layout = layouts.of(type);
    return specializer.isFromLibrary(type) && layout.numParts() == 1 &&
                   layout.part(0).layout->is(LayoutKind::Integer)
               ? layout.part(0).layout
               : nullptr;
  };
  auto isSigned = [&](TypeId type) {
    return !context[context[type].name()].starts_with("U");
  };
  if (types.size() != 2 || request.arguments.size() != 3 ||
      !storageOf(types[0]) || !storageOf(types[1]) || !cursor.scope ||
      !request.exits.onReturn)
    return false;
  const MemoryLayout &to = *storageOf(types[0]), &from = *storageOf(types[1]);
  using enum Builtin;
  Builtin conversion =
      isSigned(types[1])
          ? (isSigned(types[0]) ? SToSCheckedTrunc : SToUCheckedTrunc)
          : (isSigned(types[0]) ? UToSCheckedTrunc : UToUCheckedTrunc);
  Datum number = emit.load(request.arguments[1], from);
  Datum pair = computeScalar({conversion, scalarTypeOf(from), scalarTypeOf(to)},
                             layouts.recordOf({&to, &layouts.flag}), number);
  Datum hasChanged = emit.part(pair, 1);
  StringRef caller = context[cursor.scope->instance->name()];
  if (!cursor.scope->activation->isLibrary || clamps(caller))
    emit.act(layouts.unit, hasChanged, [](Invocation call) {
      if (call[0].read<uint8_t>())
        call.machine.refuse("cannot tell how generic code converts an integer "
                            "that does not fit");
    });
  else if (!truncates(caller)) {
    if (conversion == SToUCheckedTrunc)
      emit.trapIf(computeInteger(CmpSLT, number, emit.constant(from, 0)),
                  "Negative value is not representable");
    emit.trapIf(hasChanged, "Not enough bits to represent the passed value");
  }
  emit.store(emit.part(pair, 0), request.arguments[0]);
  request.exits.onReturn(emit.unit());
  return true;
}
