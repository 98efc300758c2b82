// Spells the builtins of Builtins.def in LLVM IR. Where LLVM leaves a result
// undefined, the code does what the interpreter does.

#include "IRWriter.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

/// `FAdd` is `fadd`, `ICMP_EQ` is `icmp eq`, and `sadd_with_overflow` is
/// `sadd.with.overflow`.
static std::string llvmNameOf(Builtin builtin) {
  static constexpr std::pair<Builtin, StringRef> enumerators[] = {
#define SCALAR_BUILTIN(Id, llvm) {Builtin::Id, #llvm},
#include "witness/Eval/Builtins.def"
  };
  const auto *row = llvm::find_if(
      enumerators, [&](const auto &other) { return other.first == builtin; });
  assert(row != std::end(enumerators) && "it computes on scalars");
  std::string name = row->second.lower();
  std::ranges::replace(
      name, '_', infoOf(builtin).form == BuiltinForm::Compare ? ' ' : '.');
  return name;
}

static Word emitCast(FunctionWriter &writer, TypedBuiltin call,
                     const Word &value) {
  std::string name = llvmNameOf(call.builtin);
  IRType type = IRType::of(call.result, value.type.lanes);
  if (call.builtin == Builtin::FPToSI || call.builtin == Builtin::FPToUI)
    return writer.callExternal(
        type, "llvm." + name + ".sat" + type.overload() + value.type.overload(),
        value);
  if (call.operand.isFloat == call.result.isFloat)
    return writer.resize(value, type, name == "sext");
  return writer.cast(name, value, type);
}

static SmallVector<Word, 2> emitChecked(FunctionWriter &writer,
                                        TypedBuiltin call, const Word &value) {
  StringRef name = infoOf(call.builtin).name;
  bool fromSigned = name.starts_with("s_"), toSigned = name.contains("_to_s_");
  IRType wide =
      value.type.withBits(std::max(call.operand.width, call.result.width) + 1);
  Word result =
      writer.resize(value, value.type.withBits(call.result.width), fromSigned);
  Word before = writer.resize(value, wide, fromSigned),
       after = writer.resize(result, wide, toSigned);
  return {result, writer.compare("icmp ne", before, after)};
}

static Word emitBinary(FunctionWriter &writer, TypedBuiltin call, const Word &x,
                       const Word &y) {
  std::string name = llvmNameOf(call.builtin);
  auto equals = [&](const Word &value, int64_t constant) {
    return writer.compare("icmp eq", value, Word::integer(x.type, constant));
  };
  auto trapIfAny = [&](const Word &lanes, StringRef reason) {
    writer.trapIf(lanes.type.lanes
                      ? writer.callExternal(flagType,
                                            "llvm.vector.reduce.or" +
                                                lanes.type.overload(),
                                            lanes)
                      : lanes,
                  reason);
  };
  if (llvm::is_contained({"sdiv", "srem", "udiv", "urem"}, name))
    trapIfAny(equals(y, 0), "division by zero");
  if (name == "sdiv" || name == "srem") {
    Word least = Word::number(
        x.type, Scalar::ofBits(call.operand,
                               llvm::APInt::getSignedMinValue(x.type.bits)));
    Word isLeast = writer.compare("icmp eq", x, least);
    trapIfAny(writer.binary("and", isLeast, equals(y, -1)),
              "division overflows");
  }
  Word result = writer.binary(name, x, y);
  if (!llvm::is_contained({"shl", "lshr", "ashr"}, name))
    return result;
  Word last = Word::integer(x.type, x.type.bits - 1);
  Word shiftedOut =
      name == "ashr" ? writer.binary(name, x, last) : Word::zero(x.type);
  return writer.select(writer.compare("icmp ule", y, last), result, shiftedOut);
}

static SmallVector<Word, 2> emitOverflowing(FunctionWriter &writer,
                                            const Twine &intrinsic,
                                            const Word &x, const Word &y) {
  Word pair = writer.callExternal({IRType::Kind::Overflowing, x.type.bits},
                                  intrinsic, {x, y});
  return {writer.emit(x.type, "extractvalue " + pair.typed() + ", 0"),
          writer.emit(flagType, "extractvalue " + pair.typed() + ", 1")};
}

/// One whose form is Other.
static SmallVector<Word, 2> emitOther(FunctionWriter &writer, Builtin builtin,
                                      ArrayRef<Word> operands) {
  const BuiltinInfo &info = infoOf(builtin);
  const Word &x = operands[0];
  if (builtin == Builtin::StringObjectOr)
    return {writer.binary("or", x, operands[1])};
  if (builtin == Builtin::Freeze)
    return {x};
  if (builtin == Builtin::IsNegative)
    return {writer.compare("icmp slt", x, Word::zero(x.type))};
  if (builtin == Builtin::SToUCheckedConversion ||
      builtin == Builtin::UToSCheckedConversion)
    return {x, writer.compare("icmp slt", x, Word::zero(x.type))};

  // The rest are intrinsics, of which those on one type are known.
  std::string name = info.name.str();
  if (!name.starts_with("int_") ||
      info.operands.find_first_not_of("A ") != StringRef::npos)
    return {};
  std::ranges::replace(name, '_', '.');
  name = "llvm" + name.substr(3) + x.type.overload();
  if (info.results == "A")
    return {writer.callExternal(x.type, name, operands)};
  return x.type.lanes ? SmallVector<Word, 2>()
                      : emitOverflowing(writer, name, x, operands[1]);
}

SmallVector<Word, 2> lower::emitBuiltin(FunctionWriter &writer,
                                        TypedBuiltin builtin,
                                        ArrayRef<Word> operands) {
  if (infoOf(builtin.builtin).form == BuiltinForm::Other)
    return emitOther(writer, builtin.builtin, operands);
  const Word &x = operands[0];
  std::string name = llvmNameOf(builtin.builtin);
  std::string intrinsic = "llvm." + name + x.type.overload();
  switch (infoOf(builtin.builtin).form) {
  case BuiltinForm::Unary:
    return {writer.emit(x.type, name + " " + x.typed())};
  case BuiltinForm::Binary:
    return {emitBinary(writer, builtin, x, operands[1])};
  case BuiltinForm::Compare:
    return {writer.compare(name, x, operands[1])};
  case BuiltinForm::Cast:
    return {emitCast(writer, builtin, x)};
  case BuiltinForm::Intrinsic:
    if (builtin.builtin == Builtin::Ctlz || builtin.builtin == Builtin::Cttz)
      return {
          writer.callExternal(x.type, intrinsic, {x, Word::zero(flagType)})};
    return {writer.callExternal(x.type, intrinsic, operands)};
  case BuiltinForm::Overflow:
    return emitOverflowing(writer, intrinsic, x, operands[1]);
  case BuiltinForm::Checked:
    return emitChecked(writer, builtin, x);
  case BuiltinForm::Hint:
    return {x};
  case BuiltinForm::Other:
    break;
  }
  llvm_unreachable("every form is handled");
}
