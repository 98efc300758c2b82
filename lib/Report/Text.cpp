// The report that people read.

#include "witness/Report/Formats.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using Status = WitnessCheck::Status;

static std::string prefixOf(const SourcePlace &place) {
  std::string prefix = place.file.empty() ? "witness-opt" : place.file;
  if (place.line)
    prefix += llvm::formatv(":{0}:{1}", place.line, place.column);
  return prefix + ": ";
}

static void printLine(raw_ostream &os, unsigned depth,
                      const llvm::Twine &text) {
  os.indent(2 * depth) << makePrintable(text.str()) << '\n';
}

SmallVector<std::string> witness::explainFailure(ArrayRef<Finding> findings,
                                                 const Finding &failure) {
  SmallVector<std::string> lines, point;
  for (const auto &[name, value] : failure.point)
    point.push_back(llvm::join_items(" = ", name, value));
  if (!point.empty())
    lines.push_back("at " + llvm::join(point, ", "));
  if (failure.check.cause)
    lines.push_back("it uses the wrong derivative of " +
                    findings[*failure.check.cause].name);
  else if (failure.check.usesUnchecked)
    lines.emplace_back("it uses a hand-written derivative that was skipped, "
                       "which may be the cause");
  if (failure.suspectsCompiler) {
    lines.emplace_back("the compiler made this derivative and no hand-written "
                       "one is the cause, so the compiler may be at fault");
    if (llvm::any_of(findings, [](const Finding &other) {
          return other.check.fault && !other.check.isGenerated;
        }))
      lines.emplace_back("in optimized SIL, it may instead have inlined "
                         "another wrong derivative");
  }
  if (!failure.command.empty())
    lines.push_back(failure.command);
  return lines;
}

static void printFailure(ArrayRef<Finding> findings, const Finding &failure,
                         raw_ostream &os) {
  std::string head =
      prefixOf(failure.source.line ? failure.source : failure.definition) +
      (failure.isExpected ? "note: as the baseline expects, " : "error: ") +
      "the derivative of " + failure.title + " is wrong: ";
  // Whatever makes a generated derivative wrong is elsewhere.
  if (failure.check.cause && failure.check.isGenerated)
    return printLine(os, 0,
                     head + "it uses the wrong derivative of " +
                         findings[*failure.check.cause].name);
  printLine(os, 0, head + failure.message);
  for (const std::string &line : explainFailure(findings, failure))
    printLine(os, 1, line);
}

static void printSkips(ArrayRef<Finding> findings, raw_ostream &os,
                       bool verbose) {
  llvm::MapVector<std::pair<StringRef, StringRef>, SmallVector<const Finding *>>
      byReason;
  for (const Finding &finding : findings)
    if (finding.check.status == Status::Skipped &&
        (verbose || !finding.isExpected))
      byReason[{finding.message, finding.remedy}].push_back(&finding);
  auto groups = byReason.takeVector();
  llvm::sort(groups, [](const auto &left, const auto &right) {
    return std::pair(right.second.size(), left.first) <
           std::pair(left.second.size(), right.first);
  });
  for (const auto &[words, skipped] : groups) {
    auto [reason, remedy] = words;
    printLine(os, 0, "skipped " + llvm::Twine(skipped.size()) + ": " + reason);
    constexpr size_t few = 5;
    size_t shown = verbose || skipped.size() <= few + 1 ? skipped.size() : few;
    for (const Finding *finding : ArrayRef(skipped).take_front(shown))
      printLine(os, 1,
                (finding->source.line ? prefixOf(finding->source) : "") +
                    finding->title +
                    (finding->isExpected ? ", as the baseline expects" : ""));
    if (shown < skipped.size())
      printLine(os, 1,
                "and " + llvm::Twine(skipped.size() - shown) +
                    " more, which --verbose lists");
    printLine(os, 1, "remedy: " + remedy);
  }
}

void witness::printFindings(ArrayRef<Finding> findings, raw_ostream &os,
                            bool verbose) {
  for (const Finding &finding : findings)
    if (verbose && finding.check.status == Status::Passed)
      printLine(os, 0, "passed: " + finding.title);
  for (const Finding &finding : findings)
    if (finding.check.fault && (verbose || !finding.isExpected))
      printFailure(findings, finding, os);
  printSkips(findings, os, verbose);
  os << countStatus(findings, Status::Passed) << " passed, "
     << countStatus(findings, Status::Failed) << " failed, "
     << countStatus(findings, Status::Skipped) << " skipped";
  if (size_t numExpected = llvm::count_if(
          findings, [](const Finding &each) { return each.isExpected; }))
    os << "; the baseline expects " << numExpected << " of these";
  os << '\n';
}
