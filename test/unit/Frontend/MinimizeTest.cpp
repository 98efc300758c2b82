// The reducer and what is written for swiftc, as a frontend reaches them.

#include "Statuses.h"
#include "witness/Harness/Matchers.h"
#include "witness/Witness.h"
#include "llvm/Support/Process.h"

using namespace witness;
using testing::HasSubstr;
using testing::Not;

namespace {
class BuiltModuleTest : public testing::Test {
protected:
  /// `f` uses a value from a block that is added later, and has no JVP.
  void SetUp() override {
    FunctionBuilder f(m, "f", m.function({real}, real));
    BlockRef last = f.addBlock(), middle = f.addBlock();
    f.branch(middle);
    f.setBlock(middle);
    ValueRef negated = f.arithmetic("fneg", {f.argument(0)});
    f.branch(last);
    f.setBlock(last);
    f.ret(f.arithmetic("fmul", {negated, negated}));
    EXPECT_OK(f.finish());
    Configuration all = m.configuration({0}, {0});
    EXPECT_OK(
        m.declareFunction("g", m.derivativeType(m.function({real}, real), all,
                                                DerivativeKind::VJP)));
    EXPECT_OK(
        m.defineWitness({.original = "f", .configuration = all, .vjp = "g"}));
  }

  static std::string written(const ModuleEditor &editor) {
    std::string text;
    llvm::raw_string_ostream os(text);
    EXPECT_OK(editor.write(os, Format::Text));
    return text;
  }

  Context context;
  ModuleEditor m{context, "Built"};
  TypeId real = m.named("Float");
};
} // namespace

TEST_F(BuiltModuleTest, IsWrittenWithOrderedBlocksAndBothDerivatives) {
  std::string before = printToString(m.module), text = written(m);
  EXPECT_GT(before.find("fneg"), before.find("fmul"));
  EXPECT_LT(text.find("fneg"), text.find("fmul"));
  EXPECT_THAT(text, HasSubstr("jvp: @f_no_jvp_0"));
  EXPECT_EQ(printToString(m.module), before);

  auto loaded = ModuleEditor::read(context, text);
  ASSERT_TRUE(loaded.ok());
  EXPECT_OK((*loaded)->verify(/*strict=*/true));
}

TEST_F(BuiltModuleTest, IsWrittenAsItWasLoaded) {
  std::string text = printToString(m.module);
  auto loaded = ModuleEditor::read(context, text);
  ASSERT_TRUE(loaded.ok());
  EXPECT_EQ(written(**loaded), text);
}

TEST_F(BuiltModuleTest, IsRewrittenForSwiftc) {
  std::unique_ptr<Module> rewritten = rewriteForSwiftc(m.module);
  EXPECT_THAT(*rewritten, verifiesAndRoundTrips());
  EXPECT_TRUE(rewritten->witnesses().front().jvp);
  Diagnostics diagnostics;
  checkForSwiftc(*rewritten, diagnostics);
  EXPECT_THAT(diagnostics.take(), testing::IsEmpty());
}

TEST_F(BuiltModuleTest, IsMinimized) {
  auto small = minimize(m.module,
                        [](const Candidate &candidate, unsigned) {
                          return candidate.text.contains("fneg");
                        },
                        {.threads = 3});
  ASSERT_TRUE(small.ok());
  EXPECT_THAT(**small, verifiesAndRoundTrips());
  EXPECT_THAT(printToString(**small),
              AllOf(HasSubstr("fneg"), Not(HasSubstr("fmul")),
                    Not(HasSubstr("bb1")), Not(HasSubstr("witness"))));
}

TEST_F(BuiltModuleTest, MinimizingEndsAtAnErrorOrADullInput) {
  EXPECT_TRUE(absl::IsFailedPrecondition(
      minimize(m.module, [](const Candidate &, unsigned) {
        return false;
      }).status()));
  int numTests = 0;
  auto failsLater = [&](const Candidate &, unsigned) -> absl::StatusOr<bool> {
    if (++numTests == 2)
      return absl::AbortedError("enough");
    return true;
  };
  EXPECT_TRUE(absl::IsAborted(minimize(m.module, failsLater).status()));
  EXPECT_EQ(numTests, 2);
}

TEST_F(BuiltModuleTest, MinimizingIsCancelledWithoutAnotherTest) {
  int numTests = 0;
  auto small = minimize(
      m.module, [&](const Candidate &, unsigned) { return ++numTests > 0; },
      {.isCancelled = [] { return true; }});
  EXPECT_TRUE(absl::IsCancelled(small.status()));
  EXPECT_EQ(numTests, 1);
}

TEST_F(BuiltModuleTest, MinimizingFreesRejectedCandidates) {
  constexpr size_t length = 50;
  FunctionBuilder chain(m, "chain", m.function({real}, real));
  ValueRef value = chain.argument(0);
  for (size_t step = 0; step < length; ++step)
    value = chain.arithmetic("fadd", {value, chain.argument(0)});
  chain.ret(value);
  EXPECT_OK(chain.finish());

  size_t before = llvm::sys::Process::GetMallocUsage();
  auto small = minimize(m.module, [&](const Candidate &candidate, unsigned) {
    return candidate.text.count("fadd") == length &&
           !candidate.text.contains("undef");
  });
  EXPECT_TRUE(small.ok());
  EXPECT_LT(llvm::sys::Process::GetMallocUsage(), before + (1 << 20));
}
