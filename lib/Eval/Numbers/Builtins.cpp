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

static bool roundsToInteger(Builtin builtin) {
  using enum Builtin;
  return llvm::is_contained({IntLround, IntLlround, IntLrint, IntLlrint},
                            builtin);
}

/// Those that compute on scalars although the lowering has no form for them.
static bool isEvaluated(Builtin builtin) {
  using enum Builtin;
  // clang-format off
  return roundsToInteger(builtin) || llvm::is_contained({
      IntTan, IntAsin, IntAcos, IntAtan, IntSinh, IntCosh, IntTanh, IntExp10, IntCanonicalize,
      IntAtan2, IntMinimum, IntMaximum, IntMinimumnum, IntMaximumnum, IntFmuladd, IntPowi, IntLdexp,
      IntBitreverse, IntAbs, IntSmin, IntSmax, IntUmin, IntUmax, IntSaddSat, IntSsubSat, IntUaddSat,
      IntUsubSat, IntFshl, IntFshr, IntSaddWithOverflow, IntSsubWithOverflow, IntSmulWithOverflow,
      IntUaddWithOverflow, IntUsubWithOverflow, IntUmulWithOverflow, StringObjectOr, Freeze,
      SToUCheckedConversion, UToSCheckedConversion, BitWidth, IsNegative, WordAtIndex}, builtin);
  // clang-format on
}

std::optional<TypedBuiltin> TypedBuiltin::of(const BuiltinName &name) {
  const BuiltinInfo &info = infoOf(name.builtin);
  if (info.form == BuiltinForm::Other && !isEvaluated(name.builtin))
    return std::nullopt;
  auto laneOf = [](StringRef type) {
    return ScalarType::parse(type.starts_with("Vec") ? type.split('x').second
                                                     : type);
  };
  std::optional<ScalarType> operand = laneOf(name.types.front()),
                            result = laneOf(name.types.back());
  if (operand && result && roundsToInteger(name.builtin))
    return TypedBuiltin{name.builtin, *result, *operand};
  if (!operand || !result ||
      (operand == float80 && !hostHasFloat80 && !info.converts()) ||
      (name.builtin == Builtin::BSwap && operand->width % 16 != 0) ||
      (name.builtin == Builtin::BitCast && operand->width != result->width))
    return std::nullopt;
  if (info.form == BuiltinForm::Other && info.results.size() > 1 &&
      !info.results.starts_with("A "))
    return TypedBuiltin{name.builtin, *operand,
                        *ScalarType::parse(info.results)};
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
  ScalarType type = operands[0].type;
  if (type == float80) {
    std::array<long double, 3> x{};
    llvm::transform(operands, x.begin(), toHostFloat80);
    return fromHostFloat80(callMath(function, x[0], x[1], x[2]));
  }
  std::array<double, 3> x{};
  llvm::transform(operands, x.begin(), std::mem_fn(&Scalar::asReal));
  return Scalar::real(
      type,
      type.width <= 32 && precision == Precision::Native
          ? callMath(function, float(x[0]), float(x[1]), float(x[2]))
          : callMath(function, x[0], x[1], x[2]),
      precision);
}

std::optional<MathFunction> witness::findMathFunction(Builtin builtin) {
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
  case Builtin::MinNum: case Builtin::IntMinimumnum: return Fmin;
  case Builtin::MaxNum: case Builtin::IntMaximumnum: return Fmax;
  case Builtin::FMA: case Builtin::IntFmuladd: return Fma;
  case Builtin::IntTan: return Tan;
  case Builtin::IntAsin: return Asin;
  case Builtin::IntAcos: return Acos;
  case Builtin::IntAtan: return Atan;
  case Builtin::IntAtan2: return Atan2;
  case Builtin::IntSinh: return Sinh;
  case Builtin::IntCosh: return Cosh;
  case Builtin::IntTanh: return Tanh;
  default: return std::nullopt;
  }
  // clang-format on
}

/// `x` and `y` are the first operand and the last, and `real` rounds a result.
template <typename T>
static Scalar evaluateOnFloats(TypedBuiltin call, ArrayRef<Scalar> operands,
                               Precision precision, T x, T y, auto real) {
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
  case IntCanonicalize: return real(std::isnan(x) ? x + x : x);
  case IntExp10: return real(std::pow(T(10), x));
  case IntPowi: return real(std::pow(x, T(operands[1].asSigned())));
  case IntLdexp: return real(std::scalbln(x, operands[1].asSigned()));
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
  case IntMinimum:
  case IntMaximum: {
    bool isLess = x < y || (x == y && std::signbit(x));
    return real(std::isunordered(x, y)                   ? x + y
                : isLess == (call.builtin == IntMinimum) ? x
                                                         : y);
  }
  case IntLround:
  case IntLlround:
    return integerOfFloat(real(std::round(x)), call.result, true);
  case IntLrint:
  case IntLlrint:
    return integerOfFloat(real(std::rint(x)), call.result, true);
  default:
    return evaluate(*findMathFunction(call.builtin), operands, precision);
  }
}

static Scalar evaluateOnFloats(TypedBuiltin call, ArrayRef<Scalar> operands,
                               Precision precision) {
  Scalar x = operands.front(),
         y = operands.back().type.isFloat ? operands.back() : x;
  switch (call.builtin) {
  case Builtin::FPTrunc:
  case Builtin::FPExt:
    // A conversion quiets a NaN.
    return std::isnan(x.asReal())
               ? Scalar::real(call.result, x.asReal() + x.asReal())
               : convertFloat(x, call.result, precision);
  case Builtin::FPToSI:
  case Builtin::FPToUI:
    return integerOfFloat(x, call.result, call.builtin == Builtin::FPToSI);
  case Builtin::BitCast:
    return call.result.isFloat ? x : Scalar::ofBits(call.result, x.asBits());
  default:
    break;
  }
  if (call.operand == float80)
    return evaluateOnFloats(call, operands, precision, toHostFloat80(x),
                            toHostFloat80(y), fromHostFloat80);
  return evaluateOnFloats(call, operands, precision, x.asReal(), y.asReal(),
                          [&](double value) {
                            return Scalar::real(call.operand, value, precision);
                          });
}

static std::optional<BuiltinResult>
evaluateOnIntegers(TypedBuiltin call, ArrayRef<Scalar> operands,
                   Precision precision) {
  unsigned width = call.operand.width;
  APInt x = operands[0].asBits(),
        y = operands[operands.size() > 1].asBits().zextOrTrunc(width);
  bool flag = false;
  auto number = [&](uint64_t value) {
    return BuiltinResult{Scalar::integer(call.result, value), flag};
  };
  auto integer = [&](const APInt &value) {
    return BuiltinResult{
        Scalar::ofBits(call.result, value.zextOrTrunc(call.result.width)),
        flag};
  };
  auto real = [&](bool isSigned) {
    return BuiltinResult{floatOfInteger(x, isSigned, call.result, precision)};
  };
  auto funnel = [&](bool isLeft) {
    unsigned count = operands[2].asBits().urem(width);
    return integer(x.concat(y).lshr(isLeft ? width - count : count));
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
    // clang-format off
  case Add: return integer(x + y);
  case Sub: return integer(x - y);
  case Mul: return integer(x * y);
  case And: return integer(x & y);
  case Or: case StringObjectOr: return integer(x | y);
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
  case BitCast: case Expect: case AssumeNonNegative: case Freeze: return integer(x);
  case SExt: case SExtOrBitCast: return integer(x.sextOrTrunc(call.result.width));
  case SIToFP: case LiteralToFP: return real(true);
  case UIToFP: return real(false);
  case IntBitreverse: return integer(x.reverseBits());
  case IntAbs: return integer(x.abs());
  case IntSmin: return integer(llvm::APIntOps::smin(x, y));
  case IntSmax: return integer(llvm::APIntOps::smax(x, y));
  case IntUmin: return integer(llvm::APIntOps::umin(x, y));
  case IntUmax: return integer(llvm::APIntOps::umax(x, y));
  case IntSaddSat: return integer(x.sadd_sat(y));
  case IntSsubSat: return integer(x.ssub_sat(y));
  case IntUaddSat: return integer(x.uadd_sat(y));
  case IntUsubSat: return integer(x.usub_sat(y));
  case IntFshl: return funnel(true);
  case IntFshr: return funnel(false);
  case BitWidth: return number(x.getSignificantBits());
  case IsNegative: return number(x.isNegative());
  case WordAtIndex: return integer(x.ashr(y.getLimitedValue(width / 64) * 64));
  case SToUCheckedConversion: return checked(true, false);
  case UToSCheckedConversion: return checked(false, true);
  case CtPop: return number(x.popcount());
  case BSwap: return integer(x.byteSwap());
  case Ctlz: return number(x.countl_zero());
  case Cttz: return number(x.countr_zero());
  case SAddWithOverflow: case IntSaddWithOverflow: return integer(x.sadd_ov(y, flag));
  case SSubWithOverflow: case IntSsubWithOverflow: return integer(x.ssub_ov(y, flag));
  case SMulWithOverflow: case IntSmulWithOverflow: return integer(x.smul_ov(y, flag));
  case UAddWithOverflow: case IntUaddWithOverflow: return integer(x.uadd_ov(y, flag));
  case USubWithOverflow: case IntUsubWithOverflow: return integer(x.usub_ov(y, flag));
  case UMulWithOverflow: case IntUmulWithOverflow: return integer(x.umul_ov(y, flag));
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
