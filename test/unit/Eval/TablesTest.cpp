// The tables of builtins, maths functions and derivatives.

#include "witness/Eval/Primitives.h"
#include "gtest/gtest.h"

using namespace witness;

namespace {

constexpr ScalarType f32 = ScalarType::real(32), f64 = ScalarType::real(64),
                     i8 = ScalarType::integer(8);

std::optional<BuiltinResult> onBytes(StringRef name, int a, int b) {
  std::optional<TypedBuiltin> builtin = TypedBuiltin::parse(name);
  EXPECT_TRUE(builtin);
  return builtin ? evaluate(*builtin,
                            {Scalar::integer(i8, a), Scalar::integer(i8, b)})
                 : std::nullopt;
}

TEST(Builtins, NamesReadBackOnlyWithFittingTypes) {
  for (StringRef name :
       {"fadd_FPIEEE32", "sitofp_Int64_FPIEEE64", "sdiv_exact_Int8"})
    EXPECT_EQ(TypedBuiltin::parse(name).value_or(TypedBuiltin()).spell(), name);
  for (StringRef name :
       {"fadd_Int64", "add_Int256", "sitofp_Int64", "bitcast_Int8_FPIEEE32"})
    EXPECT_FALSE(TypedBuiltin::parse(name)) << name.str();
}

TEST(Builtins, IntegersOverflowAtTheirWidth) {
  EXPECT_TRUE(onBytes("sadd_with_overflow_Int8", 100, 28)
                  .value_or(BuiltinResult())
                  .flag);
  EXPECT_FALSE(onBytes("uadd_with_overflow_Int8", 100, 28)
                   .value_or(BuiltinResult{{}, true})
                   .flag);
  EXPECT_EQ(onBytes("sdiv_Int8", -7, 2)
                .value_or(BuiltinResult{{i8}})
                .value.asSigned(),
            -3);
  EXPECT_FALSE(onBytes("sdiv_Int8", -128, -1));
  EXPECT_FALSE(onBytes("urem_Int8", 1, 0));
}

TEST(Builtins, FloatsRoundUnlessWide) {
  Scalar two = Scalar::real(f32, 2);
  EXPECT_EQ(evaluate(MathFunction::Sqrt, two).asReal(), double(1.41421354F));
  EXPECT_EQ(evaluate(MathFunction::Sqrt, two, Precision::Wide).asReal(),
            1.4142135623730951);
}

TEST(Builtins, BitCastsKeepASignalingNaN) {
  constexpr ScalarType i32 = ScalarType::integer(32);
  auto run = [](TypedBuiltin builtin, Scalar operand) {
    return evaluate(builtin, operand).value_or(BuiltinResult()).value;
  };
  Scalar nan =
      run({Builtin::BitCast, i32, f32}, Scalar::integer(i32, 0x7F800001));
  Scalar negated = run(TypedBuiltin::on(Builtin::FNeg, f32), nan);
  EXPECT_EQ(run({Builtin::BitCast, f32, i32}, negated).bits, 0xFF800001);
}

TEST(MathFunctions, AreFoundByEverySpelling) {
  for (auto [symbol, name] : {std::pair("erf", "erf"),
                              {"erff", "erff"},
                              {"ceil", "ceil"},
                              {"_stdlib_squareRootf", "sqrtf"},
                              {"$sSo4cosfyS2fFTo", "cosf"}})
    EXPECT_EQ(
        TypedMathFunction::parse(symbol).value_or(TypedMathFunction()).spell(),
        name);
  EXPECT_FALSE(TypedMathFunction::parse("system"));
}

TEST(Primitives, DerivativesMatchFiniteDifferences) {
  constexpr Primitive all[] = {
#define PRIMITIVE(Id, ...) Primitive::Id,
#include "witness/Eval/Primitives.def"
  };
  for (Primitive primitive : all) {
    const PrimitiveInfo &info = infoOf(primitive);
    for (size_t index = 0; index < info.arity; ++index) {
      ScalarAlgebra algebra(f64);
      auto operandsAt = [&](double offset) {
        SmallVector<Algebra::Term> operands;
        for (double x : {primitive == Primitive::Acosh ? 1.7 : 0.7, 0.26, -1.3})
          operands.push_back(
              algebra.constant(x + (operands.size() == index ? offset : 0)));
        operands.truncate(info.arity);
        return operands;
      };
      auto valueAt = [&](double offset) {
        return algebra[algebra.valueOf(primitive, operandsAt(offset))].asReal();
      };
      Algebra::Term slope = algebra.derivativeOf(primitive, operandsAt(0),
                                                 algebra.constant(valueAt(0)),
                                                 index, algebra.constant(3));
      EXPECT_NEAR(algebra[slope].asReal(),
                  3 * (valueAt(1e-6) - valueAt(-1e-6)) / 2e-6, 1e-7)
          << info.name.str() << " by operand " << index;
    }
  }
}

} // namespace
