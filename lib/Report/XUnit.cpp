// The report that CI systems read.

#include "Xml.h"
#include "witness/Report/Formats.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace witness;
using Status = WitnessCheck::Status;

static bool countsAsFailure(const Finding &finding) {
  return finding.check.fault && !finding.isExpected;
}

/// A skip that no baseline expects fails the check, so CI must not show green.
static bool countsAsError(const Finding &finding) {
  return !finding.isAcceptable() && !finding.check.fault;
}

static void writeTestCase(ArrayRef<Finding> findings, const Finding &finding,
                          raw_ostream &os) {
  const SourcePlace &source = finding.source;
  os << llvm::formatv(
      R"(    <testcase classname="{0}" name="{1}")",
      source.line ? escapeXml(llvm::sys::path::stem(source.file)) : "gradcheck",
      escapeXml(finding.title));
  if (source.line)
    os << llvm::formatv(R"( file="{0}" line="{1}")", escapeXml(source.file),
                        source.line);
  if (finding.check.status == Status::Passed) {
    os << "/>\n";
    return;
  }
  os << ">\n      ";
  if (countsAsFailure(finding)) {
    os << llvm::formatv(R"(<failure type="{0}" message="{1}">{1})",
                        spell(finding.check.fault->kind),
                        escapeXml(finding.message));
    for (const std::string &line : explainFailure(findings, finding))
      os << '\n' << escapeXml(line);
    os << "</failure>";
  } else if (countsAsError(finding)) {
    os << llvm::formatv(R"(<error type="{0}" message="{1}">{2}</error>)",
                        spell(finding.check.obstacle),
                        escapeXml(finding.message), escapeXml(finding.remedy));
  } else {
    os << llvm::formatv(R"(<skipped message="as the baseline expects: {0}"/>)",
                        escapeXml(finding.message));
  }
  os << "\n    </testcase>\n";
}

void witness::writeXUnit(ArrayRef<Finding> findings, raw_ostream &os) {
  size_t numFailures = llvm::count_if(findings, countsAsFailure),
         numErrors = llvm::count_if(findings, countsAsError);
  std::string counts =
      llvm::formatv(R"(tests="{0}" failures="{1}" errors="{2}" skipped="{3}")",
                    findings.size(), numFailures, numErrors,
                    findings.size() - numFailures - numErrors -
                        countStatus(findings, Status::Passed));
  os << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << counts
     << ">\n  <testsuite name=\"gradcheck\" " << counts << ">\n";
  for (const Finding &finding : findings)
    writeTestCase(findings, finding, os);
  os << "  </testsuite>\n</testsuites>\n";
}
