// Tests whose expected diagnostics stand in comments beside their cause.

#include "witness/Harness/Expectations.h"
#include "llvm/ADT/DenseSet.h"

using namespace witness;

namespace {
struct Expectation {
  Severity severity;
  Location location;
  int64_t line;
  StringRef message;
  /// For `@above` and `@below`: the direction in which to look for a line that
  /// has no expectation itself.
  int direction = 0;
  bool isMet = false;
};
} // namespace

/// Parses what follows `expected-error`.
static bool parseExpectation(StringRef text, Expectation &expectation) {
  text = text.ltrim();
  if (text.consume_front("@above")) {
    expectation.direction = -1;
  } else if (text.consume_front("@below")) {
    expectation.direction = 1;
  } else if (text.consume_front("@")) {
    int32_t offset = 0;
    text.consume_front("+");
    if (text.consumeInteger(10, offset))
      return false;
    expectation.line += offset;
  }
  text = text.ltrim();
  size_t end = text.find("}}");
  if (!text.starts_with("{{") || end == StringRef::npos)
    return false;
  // A message may itself end in a brace.
  expectation.message = text.slice(
      2, std::min(text.find_first_not_of('}', end), text.size()) - 2);
  return true;
}

static std::vector<Expectation> findExpectations(StringRef text, Location start,
                                                 SourceManager &sources,
                                                 Diagnostics &mismatches) {
  std::vector<Expectation> found;
  for (size_t at = 0; (at = text.find("expected-", at)) != StringRef::npos;
       ++at) {
    Location location(start.index + at);
    SourcePosition position = sources.resolve(location);
    if (!position.lineText.take_front(position.offset).contains("//"))
      continue;
    for (Severity severity :
         {Severity::Error, Severity::Warning, Severity::Note}) {
      StringRef rest =
          position.lineText.substr(position.offset).split('-').second;
      if (!rest.consume_front(spell(severity)))
        continue;
      if (Expectation expectation{severity, location, position.line};
          parseExpectation(rest, expectation))
        found.push_back(expectation);
      else
        mismatches.report(
            Diag::Expectation, location,
            "malformed expectation; write 'expected-error @+1 {{text}}'");
    }
  }

  llvm::DenseSet<uint32_t> commentLines;
  for (const Expectation &expectation : found)
    if (SourcePosition position = sources.resolve(expectation.location);
        position.lineText.ltrim().starts_with("//"))
      commentLines.insert(position.line);
  for (Expectation &expectation : found)
    if (expectation.direction)
      do
        expectation.line += expectation.direction;
      while (commentLines.contains(expectation.line));
  return found;
}

void witness::checkExpectations(StringRef text, Location start,
                                ArrayRef<Diagnostic> actual,
                                SourceManager &sources,
                                Diagnostics &mismatches) {
  std::vector<Expectation> expectations =
      findExpectations(text, start, sources, mismatches);
  auto meet = [&](Severity severity, Location location, StringRef message) {
    uint32_t line = sources.resolve(location).line;
    auto match =
        llvm::find_if(expectations, [&](const Expectation &expectation) {
          // A diagnostic about the file as a whole is on any line.
          return !expectation.isMet && expectation.severity == severity &&
                 (expectation.line == line || line == 0) &&
                 message.contains(expectation.message);
        });
    return match != expectations.end() && (match->isMet = true);
  };

  for (const Diagnostic &diagnostic : actual) {
    std::string message =
        diagnostic.message + " [" + infoOf(diagnostic.kind).name.str() + "]";
    if (!meet(diagnostic.severity, diagnostic.location, message))
      mismatches.report(Diag::Expectation, diagnostic.location,
                        "unexpected " + spell(diagnostic.severity).str() +
                            ": " + message);
    for (const Diagnostic::Note &note : diagnostic.notes)
      meet(Severity::Note, note.location ? note.location : diagnostic.location,
           note.message);
  }
  for (const Expectation &expectation : expectations)
    if (!expectation.isMet)
      mismatches.report(Diag::Expectation, expectation.location,
                        llvm::formatv("expected {0} \"{1}\" was not produced",
                                      spell(expectation.severity),
                                      expectation.message)
                            .str());
}
