// What the builtins and the C maths functions compute.

#include "witness/Eval/Builtins.h"
#include "FloatFormats.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace witness;
using llvm::APInt;

static constexpr MathFunctionInfo mathFunctions[] = {
#define MATH(Id, name, arity) {#name, arity},
#include "witness/Eval/MathFunctions.def"
};

const MathFunctionInfo &witness::infoOf(MathFunction function) {
  return mathFunctions[size_t(function)];
}

TypedBuiltin TypedBuiltin::on(Builtin builtin, ScalarType operand) {
  bool compares = infoOf(builtin).form == BuiltinForm::Compare;
  return {builtin, operand, compares ? ScalarType::integer(1) : operand};
}

std::optional<TypedBuiltin> TypedBuiltin::of(const BuiltinName &name) {
  const BuiltinInfo &info = infoOf(name.builtin);
  if (info.form == BuiltinForm::Other)
    return std::nullopt;
  std::optional<ScalarType> operand = ScalarType::parse(name.types.front()),
                            result = ScalarType::parse(name.types.back());
  if (!operand || !result ||
      (name.builtin == Builtin::BSwap && operand->width % 16 != 0) ||
      (name.builtin == Builtin::BitCast && operand->width != result->width))
    return std::nullopt;
  return info.converts() ? TypedBuiltin{name.builtin, *operand, *result,
                                        name.types[0] == "IntLiteral"}
                         : on(name.builtin, *operand);
}

std::optional<TypedBuiltin> TypedBuiltin::parse(StringRef name) {
  absl::StatusOr<BuiltinName> parsed = BuiltinName::parse(name);
  return parsed.ok() ? of(*parsed) : std::nullopt;
}

std::string TypedBuiltin::spell() const {
  std::string name = infoOf(builtin).name.str() + "_" + operand.spell();
  return infoOf(builtin).converts() ? name + "_" + result.spell() : name;
}

std::optional<TypedMathFunction> TypedMathFunction::parse(StringRef symbol) {
  if (size_t length = 0; symbol.consume_front("$sSo")) {
    if (symbol.consumeInteger(10, length) || !symbol.ends_with("FTo") ||
        !symbol.substr(length).starts_with("y"))
      return std::nullopt;
    symbol = symbol.take_front(length);
  }
  static constexpr std::pair<StringRef, MathFunction> spellings[] = {
#define MATH(Id, name, arity) {#name, MathFunction::Id},
#define MATH_ALIAS(Id, name) {#name, MathFunction::Id},
#include "witness/Eval/MathFunctions.def"
  };
  for (auto [name, function] : spellings)
    if (symbol.starts_with(name))
      for (auto [suffix, width] : {std::pair("", 64), {"f", 32}, {"l", 80}})
        if (symbol.substr(name.size()) == suffix)
          return TypedMathFunction{function, ScalarType::real(width)};
  return std::nullopt;
}

std::string TypedMathFunction::spell() const {
  return infoOf(function).name.str() + (type.width == 64   ? ""
                                        : type.width == 80 ? "l"
                                                           : "f");
}

template <typename T>
static T callMath(MathFunction function, T x, T y, T z) {
#define OPERANDS_1 x
#define OPERANDS_2 x, y
#define OPERANDS_3 x, y, z
  switch (function) {
#define MATH(Id, name, arity)                                                  \
  case MathFunction::Id:                                                       \
    return std::name(OPERANDS_##arity);
#include "witness/Eval/MathFunctions.def"
  }
  llvm_unreachable("every function is in the table");
}

Scalar witness::evaluate(MathFunction function, ArrayRef<Scalar> operands,
                         Precision precision) {
  std::array<double, 3> x{};
  llvm::transform(operands, x.begin(), std::mem_fn(&Scalar::asReal));
  ScalarType type = operands[0].type;
  return Scalar::real(
      type,
      type.width <= 32 && precision == Precision::Native
          ? callMath(function, float(x[0]), float(x[1]), float(x[2]))
          : callMath(function, x[0], x[1], x[2]),
      precision);
}

static MathFunction functionOf(Builtin builtin) {
  using enum MathFunction;
  // clang-format off
  switch (builtin) {
  case Builtin::FRem: return Fmod;
  case Builtin::Sqrt: return Sqrt;
  case Builtin::Floor: return Floor;
  case Builtin::Ceil: return Ceil;
  case Builtin::FTrunc: return Trunc;
  case Builtin::Round: return Round;
  case Builtin::RoundEven: case Builtin::Rint: case Builtin::NearbyInt: return Rint;
  case Builtin::Sin: return Sin;
  case Builtin::Cos: return Cos;
  case Builtin::Exp: return Exp;
  case Builtin::Exp2: return Exp2;
  case Builtin::Log: return Log;
  case Builtin::Log2: return Log2;
  case Builtin::Log10: return Log10;
  case Builtin::Pow: return Pow;
  case Builtin::MinNum: return Fmin;
  case Builtin::MaxNum: return Fmax;
  case Builtin::FMA: return Fma;
  default: llvm_unreachable("the builtin is no maths function");
  }
  // clang-format on
}

static Scalar evaluateOnFloats(TypedBuiltin call, ArrayRef<Scalar> operands,
                               Precision precision) {
  double x = operands.front().asReal(), y = operands.back().asReal();
  auto real = [&](double value) {
    return Scalar::real(call.result, value, precision);
  };
  auto truth = Scalar::boolean;
  using enum Builtin;
  // clang-format off
  switch (call.builtin) {
  // These change only the sign, even of a signaling NaN.
  case FNeg: return real(-x);
  case FAbs: return real(std::fabs(x));
  case CopySign: return real(std::copysign(x, y));
  case FAdd: return real(x + y);
  case FSub: return real(x - y);
  case FMul: return real(x * y);
  case FDiv: return real(x / y);
  case FPTrunc: case FPExt: return real(std::isnan(x) ? x + x : x); // Quiets it.
  case FCmpOEQ: return truth(x == y);
  case FCmpONE: return truth(std::islessgreater(x, y));
  case FCmpOLT: return truth(x < y);
  case FCmpOLE: return truth(x <= y);
  case FCmpOGT: return truth(x > y);
  case FCmpOGE: return truth(x >= y);
  case FCmpORD: return truth(!std::isunordered(x, y));
  case FCmpUEQ: return truth(!std::islessgreater(x, y));
  case FCmpUNE: return truth(x != y);
  case FCmpULT: return truth(!(x >= y));
  case FCmpULE: return truth(!(x > y));
  case FCmpUGT: return truth(!(x <= y));
  case FCmpUGE: return truth(!(x < y));
  case FCmpUNO: return truth(std::isunordered(x, y));
  // clang-format on
  case FPToSI:
  case FPToUI: {
    // Out of range there is no right answer, and this gives the nearest.
    llvm::APSInt result(call.result.width, call.builtin == FPToUI);
    bool isExact = false;
    llvm::APFloat(x).convertToInteger(result, llvm::APFloat::rmTowardZero,
                                      &isExact);
    return Scalar::integer(call.result, result.getZExtValue());
  }
  case BitCast:
    return call.result.isFloat
               ? real(x)
               : Scalar::integer(
                     call.result,
                     encodeFloat(x, call.operand.width).getZExtValue());
  default:
    return evaluate(functionOf(call.builtin), operands, precision);
  }
}

static std::optional<BuiltinResult>
evaluateOnIntegers(TypedBuiltin call, ArrayRef<Scalar> operands,
                   Precision precision) {
  unsigned width = call.operand.width;
  APInt x = APInt(64, operands[0].bits).trunc(width),
        y = APInt(64, operands[operands.size() > 1].bits).trunc(width);
  bool flag = false;
  auto number = [&](uint64_t value) {
    return BuiltinResult{Scalar::integer(call.result, value), flag};
  };
  auto integer = [&](const APInt &value) {
    return number(value.getZExtValue());
  };
  // Going through `double` would round twice.
  auto real = [&](auto value) {
    bool isSingle = call.result.width == 32 && precision == Precision::Native;
    return BuiltinResult{Scalar::real(
        call.result, isSingle ? float(value) : double(value), precision)};
  };
  auto checked = [&](bool fromSigned, bool toSigned) {
    llvm::APSInt from(x, !fromSigned),
        to(from.extOrTrunc(call.result.width), !toSigned);
    flag = !llvm::APSInt::isSameValue(from, to);
    return flag && call.isOnLiteral ? number(0) : integer(to);
  };

  using enum Builtin;
  switch (call.builtin) {
  case SDiv:
  case SDivExact:
  case SRem:
    if (y.isZero() || (x.isMinSignedValue() && y.isAllOnes()))
      return std::nullopt;
    return integer(call.builtin == SRem ? x.srem(y) : x.sdiv(y));
  case UDiv:
  case UDivExact:
  case URem:
    if (y.isZero())
      return std::nullopt;
    return integer(call.builtin == URem ? x.urem(y) : x.udiv(y));
  case BitCast:
    return call.result.isFloat ? BuiltinResult{Scalar::real(
                                     call.result, decodeFloat(x), precision)}
                               : integer(x);
    // clang-format off
  case Add: return integer(x + y);
  case Sub: return integer(x - y);
  case Mul: return integer(x * y);
  case And: return integer(x & y);
  case Or: return integer(x | y);
  case Xor: return integer(x ^ y);
  case Shl: return integer(x.shl(y));
  case LShr: return integer(x.lshr(y));
  case AShr: return integer(x.ashr(y));
  case CmpEQ: return number(x == y);
  case CmpNE: return number(x != y);
  case CmpSLT: return number(x.slt(y));
  case CmpSLE: return number(x.sle(y));
  case CmpSGT: return number(x.sgt(y));
  case CmpSGE: return number(x.sge(y));
  case CmpULT: return number(x.ult(y));
  case CmpULE: return number(x.ule(y));
  case CmpUGT: return number(x.ugt(y));
  case CmpUGE: return number(x.uge(y));
  case Trunc: case TruncOrBitCast: case ZExt: case ZExtOrBitCast:
  case Expect: case AssumeNonNegative: return integer(x);
  case SExt: case SExtOrBitCast: return number(x.getSExtValue());
  case SIToFP: case LiteralToFP: return real(x.getSExtValue());
  case UIToFP: return real(x.getZExtValue());
  case CtPop: return number(x.popcount());
  case BSwap: return integer(x.byteSwap());
  case Ctlz: return number(x.countl_zero());
  case Cttz: return number(x.countr_zero());
  case SAddWithOverflow: return integer(x.sadd_ov(y, flag));
  case SSubWithOverflow: return integer(x.ssub_ov(y, flag));
  case SMulWithOverflow: return integer(x.smul_ov(y, flag));
  case UAddWithOverflow: return integer(x.uadd_ov(y, flag));
  case USubWithOverflow: return integer(x.usub_ov(y, flag));
  case UMulWithOverflow: return integer(x.umul_ov(y, flag));
  case SToSCheckedTrunc: return checked(true, true);
  case SToUCheckedTrunc: return checked(true, false);
  case UToSCheckedTrunc: return checked(false, true);
  case UToUCheckedTrunc: return checked(false, false);
  default: llvm_unreachable("the builtin takes no integers");
    // clang-format on
  }
}

std::optional<BuiltinResult> witness::evaluate(TypedBuiltin builtin,
                                               ArrayRef<Scalar> operands,
                                               Precision precision) {
  if (builtin.operand.isFloat)
    return BuiltinResult{evaluateOnFloats(builtin, operands, precision)};
  return evaluateOnIntegers(builtin, operands, precision);
}
