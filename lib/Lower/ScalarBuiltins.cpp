// Spells the builtins of Builtins.def in LLVM IR. Where LLVM leaves a result
// undefined, the code does what the interpreter does.

#include "FunctionLowering.h"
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

/// The suffix of an intrinsic that is overloaded on the type.
static std::string overload(ScalarType type) {
  return (type.isFloat ? ".f" : ".i") + llvm::utostr(type.width);
}

static bool countsZeros(Builtin builtin) {
  return builtin == Builtin::Ctlz || builtin == Builtin::Cttz;
}

static Word cast(FunctionWriter &writer, StringRef operation, const Word &value,
                 ScalarType to) {
  std::string type = llvmTypeOf(to);
  return value.type == type
             ? value
             : writer.emit(type,
                           operation + " " + value.typed() + " to " + type);
}

static Word resize(FunctionWriter &writer, const Word &value, ScalarType from,
                   ScalarType to, bool isSigned) {
  StringRef widen = from.isFloat ? "fpext" : isSigned ? "sext" : "zext";
  StringRef narrow = from.isFloat ? "fptrunc" : "trunc";
  return cast(writer, from.width < to.width ? widen : narrow, value, to);
}

static Word emitCast(FunctionWriter &writer, TypedBuiltin call,
                     const Word &value) {
  std::string name = llvmNameOf(call.builtin);
  if (call.builtin == Builtin::FPToSI || call.builtin == Builtin::FPToUI)
    return writer.callExternal(llvmTypeOf(call.result),
                               "llvm." + name + ".sat" + overload(call.result) +
                                   overload(call.operand),
                               value);
  if (call.operand.isFloat == call.result.isFloat)
    return resize(writer, value, call.operand, call.result, name == "sext");
  return cast(writer, name, value, call.result);
}

static SmallVector<Word, 2> emitChecked(FunctionWriter &writer,
                                        TypedBuiltin call, const Word &value) {
  StringRef name = infoOf(call.builtin).name;
  bool fromSigned = name.starts_with("s_"), toSigned = name.contains("_to_s_");
  ScalarType wide = ScalarType::integer(128);
  Word result = resize(writer, value, call.operand, call.result, fromSigned);
  Word before = resize(writer, value, call.operand, wide, fromSigned);
  Word after = resize(writer, result, call.result, wide, toSigned);
  return {result,
          writer.emit("i1", "icmp ne " + before.typed() + ", " + after.text)};
}

static Word emitBinary(FunctionWriter &writer, TypedBuiltin call, const Word &x,
                       const Word &y) {
  std::string name = llvmNameOf(call.builtin);
  unsigned width = call.operand.width;
  auto test = [&](StringRef predicate, const Word &value, int64_t constant) {
    return writer.emit("i1", "icmp " + predicate + " " + value.typed() + ", " +
                                 Twine(constant));
  };
  if (llvm::is_contained({"sdiv", "srem", "udiv", "urem"}, name))
    writer.trapIf(test("eq", y, 0), "division by zero");
  if (name == "sdiv" || name == "srem") {
    Word isLeast = test("eq", x, llvm::minIntN(width));
    Word isMinusOne = test("eq", y, -1);
    writer.trapIf(
        writer.emit("i1", "and " + isLeast.typed() + ", " + isMinusOne.text),
        "division overflows");
  }
  Word result = writer.emit(x.type, name + " " + x.typed() + ", " + y.text);
  if (!llvm::is_contained({"shl", "lshr", "ashr"}, name))
    return result;
  Word shiftedOut =
      name == "ashr"
          ? writer.emit(x.type, "ashr " + x.typed() + ", " + Twine(width - 1))
          : Word{x.type, "0"};
  return writer.emit(x.type, "select " + test("ule", y, width - 1).typed() +
                                 ", " + result.typed() + ", " +
                                 shiftedOut.typed());
}

SmallVector<Word, 2> lower::emitBuiltin(FunctionWriter &writer,
                                        TypedBuiltin builtin,
                                        ArrayRef<Word> operands) {
  const Word &x = operands[0];
  std::string name = llvmNameOf(builtin.builtin);
  std::string intrinsic = "llvm." + name + overload(builtin.operand);
  switch (infoOf(builtin.builtin).form) {
  case BuiltinForm::Unary:
    return {writer.emit(x.type, name + " " + x.typed())};
  case BuiltinForm::Binary:
    return {emitBinary(writer, builtin, x, operands[1])};
  case BuiltinForm::Compare:
    return {
        writer.emit("i1", name + " " + x.typed() + ", " + operands[1].text)};
  case BuiltinForm::Cast:
    return {emitCast(writer, builtin, x)};
  case BuiltinForm::Intrinsic:
    if (countsZeros(builtin.builtin))
      return {writer.callExternal(x.type, intrinsic, {x, {"i1", "false"}})};
    return {writer.callExternal(x.type, intrinsic, operands)};
  case BuiltinForm::Overflow: {
    Word pair = writer.callExternal("{ " + x.type + ", i1 }", intrinsic,
                                    operands.take_front(2));
    return {writer.emit(x.type, "extractvalue " + pair.typed() + ", 0"),
            writer.emit("i1", "extractvalue " + pair.typed() + ", 1")};
  }
  case BuiltinForm::Checked:
    return emitChecked(writer, builtin, x);
  case BuiltinForm::Hint:
    return {x};
  case BuiltinForm::Other:
    break;
  }
  llvm_unreachable("a TypedBuiltin computes on scalars");
}
