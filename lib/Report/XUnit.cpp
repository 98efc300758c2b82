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
  } else {
    os << llvm::formatv(R"(<skipped message="{0}{1}">{2}</skipped>)",
                        finding.isExpected ? "as the baseline expects: " : "",
                        escapeXml(finding.message), escapeXml(finding.remedy));
  }
  os << "\n    </testcase>\n";
}

void witness::writeXUnit(ArrayRef<Finding> findings, raw_ostream &os) {
  size_t numFailures = llvm::count_if(findings, countsAsFailure);
  std::string counts = llvm::formatv(
      R"(tests="{0}" failures="{1}" errors="0" skipped="{2}")", findings.size(),
      numFailures,
      findings.size() - numFailures - countStatus(findings, Status::Passed));
  os << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << counts
     << ">\n  <testsuite name=\"gradcheck\" " << counts << ">\n";
  for (const Finding &finding : findings)
    writeTestCase(findings, finding, os);
  os << "  </testsuite>\n</testsuites>\n";
}
