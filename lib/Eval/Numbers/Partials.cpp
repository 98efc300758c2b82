// The formulas of the partial derivatives.

#include "witness/Eval/Partials.h"

#include <cmath>
#include <numbers>

using namespace witness;

static Partials partialsOfChoice(double x, double result) {
  return x == result ? Partials{1, 0} : Partials{0, 1};
}

Partials witness::partialsOf(MathFunction function, ArrayRef<Scalar> operands,
                             Scalar result) {
  using namespace std::numbers;
  double x = numberOf(operands[0]), y = numberOf(operands[operands.size() > 1]),
         r = result.asReal();
  using enum MathFunction;
  // clang-format off
  switch (function) {
  case Acos: return {-1 / std::sqrt((1 - x) * (1 + x))};
  case Acosh: return {1 / (std::sqrt(x - 1) * std::sqrt(x + 1))};
  case Asin: return {1 / std::sqrt((1 - x) * (1 + x))};
  case Asinh: return {1 / std::hypot(1, x)};
  case Atan: return {1 / (1 + x * x)};
  case Atanh: return {1 / ((1 - x) * (1 + x))};
  case Cbrt: return {1 / (3 * r * r)};
  case Cos: return {-std::sin(x)};
  case Cosh: return {std::sinh(x)};
  case Erf: return {2 * inv_sqrtpi * std::exp(-x * x)};
  case Erfc: return {-2 * inv_sqrtpi * std::exp(-x * x)};
  case Exp: return {r};
  case Exp2: return {ln2 * r};
  case Expm1: return {std::exp(x)};
  case Fabs: return {std::copysign(1, x)};
  case Log: return {1 / x};
  case Log10: return {log10e / x};
  case Log1p: return {1 / (1 + x)};
  case Log2: return {log2e / x};
  case Sin: return {std::cos(x)};
  case Sinh: return {std::cosh(x)};
  case Sqrt: return {1 / (2 * r)};
  case Tan: return {1 + r * r};
  case Tanh: return {1 / std::cosh(x) / std::cosh(x)};
  case Tgamma: return {NAN};
  case Ceil: case Floor: case Logb: case Nearbyint: case Rint: case Round: case Trunc: return {0};
  case Atan2: return {y / std::hypot(x, y) / std::hypot(x, y), -x / std::hypot(x, y) / std::hypot(x, y)};
  case Copysign: return {std::copysign(1, x) * std::copysign(1, y), 0};
  case Fdim: return x > y ? Partials{1, -1} : Partials{0, 0};
  case Fmax: case Fmin: return partialsOfChoice(x, r);
  case Fmod: case Remainder: return {1, -std::round((x - r) / y)};
  case Hypot: return {x / r, y / r};
  case Pow: return {y == 0 ? 0 : y * std::pow(x, y - 1), r == 0 ? 0 : r * std::log(x)};
  case Fma: return {y, x, 1};
  }
  // clang-format on
  llvm_unreachable("every function is handled");
}

Partials witness::partialsOf(Builtin builtin, ArrayRef<Scalar> operands,
                             Scalar result) {
  double x = numberOf(operands[0]), y = numberOf(operands[operands.size() > 1]),
         r = result.asReal();
  if (std::optional<MathFunction> function = findMathFunction(builtin))
    return partialsOf(*function, operands, result);
  using enum Builtin;
  // clang-format off
  switch (builtin) {
  case FPTrunc: case FPExt: case IntCanonicalize: return {1};
  case FNeg: return {-1};
  case FAdd: return {1, 1};
  case FSub: return {1, -1};
  case FMul: return {y, x};
  case FDiv: return {1 / y, -r / y};
  case FAbs: return partialsOf(MathFunction::Fabs, operands, result);
  case CopySign: return partialsOf(MathFunction::Copysign, operands, result);
  case IntPowi: return partialsOf(MathFunction::Pow, operands, result);
  case IntMinimum: case IntMaximum: return partialsOfChoice(x, r);
  case IntExp10: return {std::numbers::ln10 * r};
  case IntLdexp: return {std::scalbln(1.0, operands[1].asSigned())};
  default: return {NAN, NAN, NAN};
  }
  // clang-format on
}
