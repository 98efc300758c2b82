// Generating the derivatives of what a frontend has built.

#include "Statuses.h"
#include "Support.h"
#include "witness/Eval/GradientCheck.h"
#include "witness/Harness/Matchers.h"
#include "witness/Witness.h"

using namespace witness;

namespace {
class DifferentiateTest : public testing::Test {
protected:
  /// Multiplies by x until a count, with both in block arguments.
  void addPower() {
    FunctionBuilder f(m, "power", m.function({real, integer}, real));
    BlockRef header = f.addBlock({real, integer}), body = f.addBlock(),
             exit = f.addBlock();
    f.branch(header, {f.floatLiteral(real, 1), f.integerLiteral(integer, 0)});
    f.setBlock(header);
    ValueRef product = f.argument(header, 0), turn = f.argument(header, 1);
    f.condBranch(f.arithmetic("cmp_slt", {turn, f.argument(1)}), body, exit);
    f.setBlock(body);
    f.branch(header,
             {f.arithmetic("fmul", {product, f.argument(0)}),
              f.arithmetic("add", {turn, f.integerLiteral(integer, 1)})});
    f.setBlock(exit);
    f.ret(product);
    EXPECT_OK(f.finish());
  }

  void expectBothModesPass() {
    EXPECT_THAT(m.module, verifiesAndRoundTrips(m.verifyOptions(true)));
    const Module *module = &m.module;
    ModuleList program(context, module);
    std::vector<WitnessCheck> checks = checkGradients(program, module);
    ASSERT_EQ(checks.size(), 1U);
    EXPECT_EQ(checks[0].status, WitnessCheck::Status::Passed);
    EXPECT_TRUE(checks[0].witness->jvp && checks[0].witness->vjp);
  }

  Context context;
  ModuleEditor m{context, "Library"};
  TypeId real = m.named("Double"), integer = m.named("Int");
};
} // namespace

TEST_F(DifferentiateTest, TakesALoopWithBlockArguments) {
  addPower();
  absl::StatusOr<WitnessKey> key = m.differentiate("power");
  ASSERT_TRUE(key.ok()) << key.status();
  EXPECT_EQ(*key, m.key("power", m.configuration(0, 0)));
  expectBothModesPass();
}

TEST_F(DifferentiateTest, FillsWitnessesWithoutDerivatives) {
  addPower();
  EXPECT_OK(m.defineWitness(
      {.original = "power", .configuration = m.configuration(0, 0)}));
  EXPECT_OK(m.differentiateWitnesses());
  expectBothModesPass();
}

TEST_F(DifferentiateTest, ARefusalChangesNothing) {
  addPower();
  EXPECT_OK(m.declareFunction("unknown", m.function(real, real)));
  FunctionBuilder f(m, "f", m.function(real, real));
  f.ret(f.apply(f.functionRef("unknown"), f.argument(0)));
  EXPECT_OK(f.finish());
  EXPECT_TRUE(absl::IsFailedPrecondition(m.differentiate("f").status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(m.differentiate("power", 1).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(m.differentiate("power", 7).status()));
  EXPECT_TRUE(absl::IsNotFound(m.differentiate("absent").status()));
  EXPECT_EQ(m.module.functions().size(), 3U);
  EXPECT_TRUE(m.module.witnesses().empty());
}
