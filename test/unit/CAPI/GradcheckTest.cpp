// Checking gradients in C.

#include "Fixture.h"

TEST_F(CAPITest, ReportsAWrongDerivative) {
  WitnessModule *wrong = witnessModuleLoad(
      context, WITNESS_TEST_DIR "/lit/eval/Inputs/bad-sign.sil", s);
  WitnessGradientReport *report =
      witnessGradientReportCreate(wrong, nullptr, s);
  witnessModuleDestroy(wrong);
  EXPECT_FALSE(witnessGradientReportPassed(report, s));
  EXPECT_EQ(witnessGradientReportNumFindings(report, s), 1U);
  WitnessFinding finding = witnessGradientReportGetFinding(report, 0, s);
  EXPECT_EQ(finding.outcome, WitnessOutcomeFailed);
  EXPECT_EQ(str(finding.name), "ripple(_:phase:)");
  EXPECT_EQ(str(finding.kind), "slope");
  EXPECT_THAT(str(finding.message), testing::HasSubstr("gives d phase = "));
  std::string text;
  witnessGradientReportPrint(report, append, &text, s);
  EXPECT_THAT(text, testing::EndsWith("0 passed, 1 failed, 0 skipped\n"));
  witnessGradientReportGetFinding(report, 1, s);
  EXPECT_EQ(takeCode(), WitnessCodeOutOfRange);
  witnessGradientReportDestroy(report);
}

TEST_F(CAPITest, ChecksTheGradientsThatAFilterNames) {
  WitnessModule *right = witnessModuleLoad(
      context, WITNESS_TEST_DIR "/lit/eval/Inputs/ok-loop.sil", s);
  const char *names[] = {"compound", "nothing"};
  WitnessGradientCheckSpec spec = {7, names, 1};
  WitnessGradientReport *report = witnessGradientReportCreate(right, &spec, s);
  EXPECT_TRUE(witnessGradientReportPassed(report, s));
  EXPECT_EQ(witnessGradientReportNumFindings(report, s), 1U);
  witnessGradientReportDestroy(report);
  spec.numFilters = 2;
  EXPECT_EQ(witnessGradientReportCreate(right, &spec, s), nullptr);
  EXPECT_EQ(takeCode(), WitnessCodeNotFound);
  witnessModuleDestroy(right);
}

TEST_F(CAPITest, CheckingNoGradientIsNoPass) {
  WitnessGradientReport *report =
      witnessGradientReportCreate(module, nullptr, s);
  EXPECT_NE(report, nullptr);
  EXPECT_FALSE(witnessGradientReportPassed(report, s));
  witnessGradientReportDestroy(report);
  EXPECT_FALSE(witnessGradientReportPassed(nullptr, s));
  EXPECT_EQ(takeCode(), WitnessCodeInvalidArgument);
}

TEST_F(CAPITest, GeneratesDerivativesThatPass) {
  WitnessModule *loaded = witnessModuleLoad(
      context, WITNESS_TEST_DIR "/lit/eval/Inputs/ok-loop.sil", s);
  witnessModuleDifferentiateWitnesses(loaded, s);
  WitnessGradientReport *report =
      witnessGradientReportCreate(loaded, nullptr, s);
  EXPECT_TRUE(witnessGradientReportPassed(report, s));
  witnessGradientReportDestroy(report);
  witnessModuleDifferentiate(loaded, "absent", nullptr, 0, s);
  EXPECT_EQ(takeCode(), WitnessCodeNotFound);
  witnessModuleDifferentiate(loaded, "absent", nullptr, 1, s);
  EXPECT_EQ(takeCode(), WitnessCodeInvalidArgument);
  witnessModuleDestroy(loaded);
}
