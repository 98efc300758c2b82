// The interpreter and the gradient check as a library.

#include "Support.h"
#include "witness/Eval/Builtins.h"
#include "witness/Eval/Derivative.h"
#include "witness/Eval/GradientCheck.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <random>

using namespace witness;

namespace {

/// The pullback of `square` is right if OPERATION is `fadd`.
constexpr StringRef squares = R"(
sil @square : $@convention(thin) (Double) -> Double {
bb0(%0 : $Double):
  %1 = struct_extract %0, #Double._value
  %2 = builtin "fmul_FPIEEE64"(%1, %1) : $Builtin.FPIEEE64
  %3 = struct $Double (%2)
  return %3
}
sil @pullback : $@convention(thin) (Double, Double) -> Double {
bb0(%0 : $Double, %1 : $Double):
  %2 = struct_extract %0, #Double._value
  %3 = struct_extract %1, #Double._value
  %4 = builtin "OPERATION_FPIEEE64"(%3, %3) : $Builtin.FPIEEE64
  %5 = builtin "fmul_FPIEEE64"(%2, %4) : $Builtin.FPIEEE64
  %6 = struct $Double (%5)
  return %6
}
sil @vjp : $@convention(thin) (Double) -> (Double, @owned @callee_guaranteed (Double) -> Double) {
bb0(%0 : $Double):
  %1 = function_ref @square : $@convention(thin) (Double) -> Double
  %2 = apply %1(%0) : $@convention(thin) (Double) -> Double
  %3 = function_ref @pullback : $@convention(thin) (Double, Double) -> Double
  %4 = partial_apply [callee_guaranteed] %3(%0) : $@convention(thin) (Double, Double) -> Double
  %5 = tuple (%2, %4)
  return %5
}
sil_differentiability_witness [reverse] [parameters 0] [results 0] @square : $@convention(thin) (Double) -> Double {
  vjp: @vjp : $@convention(thin) (Double) -> (Double, @owned @callee_guaranteed (Double) -> Double)
}
)";

RuntimeValue real(double value) {
  return RuntimeValue::of(Scalar::real(ScalarType::real(64), value));
}

class EvalTest : public test::ParsingTest {
protected:
  void load(StringRef text) {
    module = parse(text);
    program = std::make_unique<ModuleList>(
        context, ArrayRef<const Module *>{module.get()});
    interpreter = std::make_unique<Interpreter>(*program);
  }
  void loadSquares(StringRef operation) {
    auto [before, after] = squares.split("OPERATION");
    load((before + operation + after).str());
  }
  absl::StatusOr<RuntimeValues> call(StringRef name,
                                     ArrayRef<RuntimeValue> arguments = {}) {
    absl::StatusOr<Callable> function =
        interpreter->findFunction(context.getName(name));
    return function.ok() ? interpreter->call(*function, arguments)
                         : function.status();
  }
  /// Runs a body that takes and gives nothing.
  absl::Status runBody(const std::string &body) {
    load("sil @f : $@convention(thin) () -> () {\nbb0:\n" + body + "\n}");
    interpreter->options.maxSteps = 1'000'000;
    interpreter->options.maxMemory = 1 << 24;
    return call("f").status();
  }

  std::unique_ptr<Module> module;
  std::unique_ptr<ModuleList> program;
  std::unique_ptr<Interpreter> interpreter;
};

TEST_F(EvalTest, ClosuresLastUntilReset) {
  loadSquares("fadd");
  absl::StatusOr<RuntimeValues> results = call("vjp", real(3));
  ASSERT_TRUE(results.ok());
  EXPECT_EQ((*results)[0].scalar.asReal(), 9);
  absl::StatusOr<RuntimeValues> slope =
      interpreter->call((*results)[1], real(2));
  ASSERT_TRUE(slope.ok());
  EXPECT_EQ((*slope)[0].scalar.asReal(), 12);
  interpreter->reset();
  EXPECT_TRUE(absl::IsInvalidArgument(
      interpreter->call((*results)[1], real(2)).status()));
}

TEST_F(EvalTest, RefusesWrongArguments) {
  loadSquares("fadd");
  EXPECT_TRUE(absl::IsInvalidArgument(call("square").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(
      call("square", RuntimeValue::of(Scalar::boolean(true))).status()));
  EXPECT_TRUE(absl::IsNotFound(call("cube").status()));
}

TEST_F(EvalTest, IsBoundedInStepsDepthAndMemory) {
  EXPECT_THAT(runBody("br bb1\nbb1:\nbr bb1").ToString(),
              testing::HasSubstr("1000000 steps"));
  EXPECT_THAT(
      runBody("%0 = function_ref @f : $@convention(thin) () -> ()\n"
              "%1 = apply %0() : $@convention(thin) () -> ()\nreturn %1")
          .ToString(),
      testing::HasSubstr("nested"));
  EXPECT_THAT(
      runBody("br bb1\nbb1:\n%0 = alloc_box ${ var Int }\nbr bb1").ToString(),
      testing::HasSubstr("16 MiB"));
}

TEST_F(EvalTest, ReusesMemoryThatWasFreed) {
  EXPECT_THAT(runBody("br bb1\nbb1:\n%0 = alloc_box ${ var Int }\n"
                      "strong_release %0\nbr bb1")
                  .ToString(),
              testing::HasSubstr("1000000 steps"));
}

TEST_F(EvalTest, MakesNoPointerFromANumber) {
  EXPECT_TRUE(
      absl::IsUnimplemented(runBody("%0 = integer_literal $Builtin.Word, 4096\n"
                                    "%1 = pointer_to_address %0 to $*Int\n"
                                    "%2 = load %1\nreturn %2")));
}

TEST_F(EvalTest, ValuesReadBackAsTheyArePrinted) {
  load("sil_stage canonical\nstruct P { @_hasStorage var x: Float { get set "
       "}\n@_hasStorage var n: "
       "[Int?] { get set } }\n"
       "enum E { case a\ncase b(Double, flag: Bool) }");
  const TypeInfo *pair = &interpreter->describe(type("(P, E)"));
  for (const char *text : {"((x: -0.1, n: [1, nil]), .b(1e-07, flag: true))",
                           "((x: inf, n: []), .a)"}) {
    absl::StatusOr<RuntimeValues> values =
        parseValues(context, std::string(text), pair);
    ASSERT_TRUE(values.ok()) << values.status();
    EXPECT_EQ(spell((*values)[0], *pair), text);
  }
  EXPECT_FALSE(parseValues(context, std::string("1 [2 .a"), pair).ok());
}

TEST_F(EvalTest, ChecksGradientsForEverySeed) {
  for (bool isRight : {true, false}) {
    loadSquares(isRight ? "fadd" : "fmul");
    for (uint64_t seed = 0; seed < 20; ++seed) {
      std::vector<WitnessCheck> report =
          checkGradients(*program, {module.get()}, {seed});
      ASSERT_EQ(report.size(), 1U);
      EXPECT_EQ(spell(report[0].status), isRight ? "passed" : "failed");
    }
  }
}

TEST_F(EvalTest, NamesEachBreachOfTheContract) {
  using enum GradientFault::Kind;
  // The pullback has its seed in %2, and gives %5 if it is right.
  auto check = [&](StringRef instructions) {
    auto [before, after] = squares.split("OPERATION");
    auto [middle, rest] = after.split("%6 = struct $Double (%5)");
    load(("sil_global @sum : $Builtin.FPIEEE64\n" + before + "fadd" + middle +
          instructions + "\n%6 = struct $Double (%r)" + rest)
             .str());
    std::optional<GradientFault> fault =
        checkGradients(*program, {module.get()}).at(0).fault;
    return fault ? std::optional(fault->kind) : std::nullopt;
  };
  EXPECT_EQ(check(R"(%t = builtin "fmul_FPIEEE64"(%5, %2) : $Builtin.FPIEEE64
                     %r = builtin "fdiv_FPIEEE64"(%t, %2) : $Builtin.FPIEEE64)"),
            Zero);
  EXPECT_EQ(check(R"(%c = float_literal $Builtin.FPIEEE64, 0x412E848000000000
                     %b = builtin "fcmp_olt_FPIEEE64"(%c, %2) : $Builtin.Int1
                     cond_fail %b
                     %r = builtin "fmul_FPIEEE64"(%4, %2) : $Builtin.FPIEEE64)"),
            Linearity);
  EXPECT_EQ(check(R"(%a = global_addr @sum : $*Builtin.FPIEEE64
                     %s = load %a
                     %r = builtin "fadd_FPIEEE64"(%s, %5) : $Builtin.FPIEEE64
                     store %r to %a)"),
            SecondCall);
  EXPECT_EQ(check(R"(%c = float_literal $Builtin.FPIEEE64, 0x40B3880000000000
                     %b = builtin "fcmp_olt_FPIEEE64"(%c, %3) : $Builtin.Int1
                     cond_fail %b
                     %r = builtin "fmul_FPIEEE64"(%4, %2) : $Builtin.FPIEEE64)"),
            Trap);
  EXPECT_EQ(
      check(R"(%r = builtin "fmul_FPIEEE64"(%4, %2) : $Builtin.FPIEEE64)"),
      std::nullopt);
}

/// The steps that stand in for `evaluate` must agree with it, for every
/// operand.
TEST_F(EvalTest, RunsBuiltinsAsTheyAreEvaluated) {
  for (StringRef name :
       {"add",      "sub",      "mul",      "and",     "or",       "xor",
        "shl",      "lshr",     "cmp_eq",   "cmp_ne",  "cmp_slt",  "cmp_sle",
        "cmp_sgt",  "cmp_sge",  "cmp_ult",  "cmp_ule", "cmp_ugt",  "cmp_uge",
        "fadd",     "fsub",     "fmul",     "fdiv",    "fcmp_oeq", "fcmp_une",
        "fcmp_olt", "fcmp_ole", "fcmp_ogt", "fcmp_oge"})
    for (StringRef type : name[0] == 'f' ? std::array{"FPIEEE32", "FPIEEE64"}
                                         : std::array{"Int8", "Int64"}) {
      TypedBuiltin builtin = *TypedBuiltin::parse((name + "_" + type).str());
      load(llvm::formatv(
               "sil @f : $@convention(thin) (Builtin.{1}, Builtin.{1}) -> "
               "Builtin.{2} {{\n"
               "bb0(%0 : $Builtin.{1}, %1 : $Builtin.{1}):\n"
               "%2 = builtin \"{0}\"(%0, %1) : $Builtin.{2}\nreturn %2\n}",
               builtin.spell(), type, builtin.result.spell())
               .str());
      SmallVector<Scalar> edges;
      for (double x : {0.0, -0.0, 0.1, -1.0, 7.0, 64.0, 3e9, -0x1p63, HUGE_VAL,
                       double(NAN)})
        if (builtin.operand.isFloat || std::isfinite(x))
          edges.push_back(builtin.operand.isFloat
                              ? Scalar::real(builtin.operand, x)
                              : Scalar::integer(builtin.operand, int64_t(x)));
      for (Scalar x : edges)
        for (Scalar y : edges) {
          absl::StatusOr<RuntimeValues> results =
              call("f", {RuntimeValue::of(x), RuntimeValue::of(y)});
          ASSERT_TRUE(results.ok()) << results.status();
          EXPECT_EQ(spell((*results)[0].scalar),
                    spell(evaluate(builtin, {x, y})->value))
              << builtin.spell() << ' ' << spell(x) << ' ' << spell(y);
        }
    }
}

/// Swaps the values that real code uses, which makes it ill typed.
TEST_F(EvalTest, SurvivesCodeThatIsNotVerified) {
  auto file = llvm::MemoryBuffer::getFile(WITNESS_TEST_DIR
                                          "/lit/eval/Inputs/ok-loop.sil");
  ASSERT_TRUE(file);
  std::mt19937 random(1);
  unsigned numBroken = 0;
  for (int round = 0; round < 30; ++round) {
    std::string text = (*file)->getBuffer().str();
    for (int edit = 0; edit < 12; ++edit)
      if (size_t at = text.find("(%", random() % text.size());
          at != std::string::npos &&
          text.compare(text.rfind('\n', at), 3, "\nbb") != 0)
        text.replace(
            at + 2, text.find_first_not_of("0123456789", at + 2) - at - 2, "0");
    load(text);
    for (const Witness &witness : module->witnesses()) {
      absl::StatusOr<Derivative> vjp = Derivative::find(
          *interpreter, {witness, module.get()}, DerivativeKind::VJP);
      if (!vjp.ok())
        continue;
      interpreter->options.maxSteps = 10'000;
      absl::StatusOr<RuntimeValues> point = parseValues(
          context, std::vector<std::string>(vjp->parameters.size(), "2"),
          vjp->parameters);
      ASSERT_TRUE(point.ok());
      absl::StatusOr<Derivative::Linearization> result = vjp->at(*point);
      numBroken +=
          !result.ok() || !vjp->apply(result->map, result->results).ok();
    }
  }
  EXPECT_GT(numBroken, 5U);
}

} // namespace
