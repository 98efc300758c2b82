// The wording of faults and skips, and names and numbers that are hard to draw.

#include "witness/Report/Formats.h"
#include "witness/Report/Selection.h"
#include "witness/Support/Diagnostics.h"
#include "witness/Text/Parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include <cfloat>
#include <cmath>

using namespace witness;
using Kind = GradientFault::Kind;
using testing::HasSubstr;
using testing::Not;

namespace {
class ReportTest : public testing::Test {
protected:
  /// A failed check of the one witness.
  WitnessCheck failure(Kind kind, std::string trap = "") {
    WitnessCheck check{witnesses[0], WitnessCheck::Status::Failed};
    check.fault = {.kind = kind,
                   .arguments = {"[1]"},
                   .seeds = {"2"},
                   .parameter = 0,
                   .result = 0,
                   .computed = "3",
                   .expected = "4",
                   .trap = std::move(trap),
                   .factor = 1e6};
    return check;
  }
  std::vector<Finding> describe(std::vector<WitnessCheck> checks) {
    return describeChecks(program, std::move(checks), witnesses);
  }
  std::string plot(std::vector<GradientFault::Slopes> curve) {
    Finding finding = describe({failure(Kind::Slope)})[0];
    finding.check.fault->faultX = curve.empty() ? 0 : curve[0].x;
    finding.check.fault->curve = std::move(curve);
    std::string svg;
    llvm::raw_string_ostream os(svg);
    writePlot(finding, os);
    return svg;
  }

  Context context;
  Diagnostics diagnostics;
  std::unique_ptr<Module> module =
      parseModule(context, llvm::MemoryBuffer::getMemBuffer(R"(
sil @f : $@convention(thin) (Float) -> Float
sil_differentiability_witness [reverse] [parameters 0] [results 0] @f : $@convention(thin) (Float) -> Float {
})"),
                  diagnostics)
          .module;
  ModuleList program{context, module.get()};
  std::vector<Provided<Witness>> witnesses = ownWitnesses(module.get());
  std::string text;
  llvm::raw_string_ostream os{text};
};
} // namespace

TEST_F(ReportTest, EachFaultHasItsMessage) {
  auto messageOf = [&](Kind kind, std::string trap = "") {
    return describe({failure(kind, std::move(trap))})[0].message;
  };
  EXPECT_EQ(messageOf(Kind::Slope),
            "pullback(2) gives d #0 = 3, but the slope is 4");
  EXPECT_EQ(messageOf(Kind::Value),
            "the VJP gives value = 3, but the original gives 4");
  EXPECT_EQ(messageOf(Kind::Trap, "overflow"),
            "the original returns, but the VJP does not: overflow");
  EXPECT_EQ(messageOf(Kind::Zero, "overflow"),
            "the pullback must take .zero, in which arrays are empty, but "
            "pullback(2) does not return: overflow");
  EXPECT_EQ(messageOf(Kind::Linearity),
            "the pullback is not linear: for 1e+06 times a seed, it gives d #0 "
            "= 3 instead of 4");
  EXPECT_EQ(messageOf(Kind::SecondCall),
            "when it is called a second time, pullback(2) gives d #0 = 3 "
            "instead of 4");
  EXPECT_EQ(messageOf(Kind::Interference),
            "after a call of the VJP at another point, pullback(2) gives d #0 "
            "= 3 instead of 4");
  EXPECT_EQ(messageOf(Kind::Shape), "pullback(2) gives d #0 with a count of 3, "
                                    "but its value has a count of 4");
  EXPECT_EQ(messageOf(Kind::NotFinite),
            "in its type's own precision, pullback(2) gives d #0 = 3, but the "
            "slope is 4");
}

TEST_F(ReportTest, TheCompilerIsSuspectedOnlyWithoutAHandWrittenCause) {
  std::vector<WitnessCheck> checks(3, failure(Kind::Slope));
  for (size_t index : {1, 2}) {
    checks[index].isGenerated = true;
    checks[index].cause = index - 1;
  }
  EXPECT_FALSE(describe(checks)[2].suspectsCompiler);
  checks[0].isGenerated = true;
  EXPECT_TRUE(describe(checks)[2].suspectsCompiler);
}

TEST_F(ReportTest, TheCommonestSkipComesFirst) {
  std::vector<WitnessCheck> checks(9,
                                   {.witness = witnesses[0], .reason = "many"});
  checks[0].reason = "one";
  printFindings(describe(checks), os);
  EXPECT_THAT(text, testing::StartsWith("skipped 8: many\n"));
  EXPECT_THAT(text, HasSubstr("and 3 more, which --verbose lists\n  remedy: "));
  EXPECT_THAT(text, HasSubstr("skipped 1: one\n"));
}

TEST_F(ReportTest, NamesStayText) {
  std::vector<Finding> findings = describe({2, failure(Kind::Slope)});
  findings[0].title = findings[0].message = findings[0].parameter =
      "../<b>&\"\x01\xFF\xEF\xBF\xBFτ";
  findings[0].check.fault->curve = {{0, 1, 2}};
  writeXUnit(findings, os);
  writePlot(findings[0], os);
  EXPECT_THAT(text,
              HasSubstr(R"(../&lt;b&gt;&amp;&quot;\x01\xFF\xEF\xBF\xBFτ)"));
  EXPECT_THAT(text, Not(HasSubstr("<b>")));

  findings[1].title = "../B/x01 xff xef xbf xbfτ";
  EXPECT_THAT(namePlots(findings),
              testing::ElementsAre("b-x01-xFF-xEF-xBF-xBFτ.svg",
                                   "B-x01-xff-xef-xbf-xbfτ-2.svg"));
}

TEST_F(ReportTest, PlotsHaveFiniteCoordinates) {
  using Curve = std::vector<GradientFault::Slopes>;
  for (const Curve &curve :
       {Curve{{0, 0, 0}}, Curve{{-DBL_MAX, DBL_MAX, -DBL_MAX}, {DBL_MAX, 0, 0}},
        Curve{{0, DBL_TRUE_MIN, 0}, {DBL_TRUE_MIN, NAN, INFINITY}},
        Curve{{1e9, 1, 1}, {1e9 + 1e-6, 1, 1 + DBL_EPSILON}}})
    EXPECT_THAT(plot(curve),
                testing::AllOf(HasSubstr("true slope"), Not(HasSubstr("nan")),
                               Not(HasSubstr("INF"))));
  EXPECT_THAT(plot({{0, -1.2e14, 1.2e14}}), HasSubstr(">-5e+13<"));
  EXPECT_THAT(plot({}), HasSubstr("no slopes"));
  EXPECT_THAT(plot({{0, NAN, NAN}}), HasSubstr("no slopes"));
}
