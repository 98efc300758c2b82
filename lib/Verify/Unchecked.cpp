// Sums up what the text does not decide, as one warning.

#include "Unchecked.h"
#include "DerivativeCheck.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

void Unchecked::addType(StringRef type, Cause cause) {
  if (seen.insert(type).second)
    types.emplace_back(type, cause);
}

void Unchecked::add(Location location, StringRef type, Cause cause) {
  if (count++ == 0)
    first = location;
  addType(type, cause);
}

void Unchecked::append(const Unchecked &later) {
  if (count == 0)
    first = later.first;
  count += later.count;
  for (const auto &[type, cause] : later.types)
    addType(type, cause);
}

void Unchecked::report(Diagnostics &diagnostics, Severity severity) const {
  if (count == 0)
    return;
  static constexpr const char *explanations[] = {
      "no declaration was seen of {0}; give the SIL or .wmod that has it with "
      "-I, unless it is inside a function",
      "{0} can mean more than one type, since SIL does not print modules",
      "SIL does not say which type {0} is",
      "the conformance or a member of {0} may be in a file that -I could give, "
      "or library evolution may hide its layout"};

  SmallVector<std::string> all, byCause[std::size(explanations)];
  for (const auto &[type, cause] : types) {
    all.push_back("'" + type + "'");
    byCause[size_t(cause)].push_back(all.back());
  }
  auto list = [](ArrayRef<std::string> names) {
    constexpr size_t shown = 6;
    return llvm::join(names.take_front(shown), ", ") +
           (names.size() > shown
                ? " and " + llvm::utostr(names.size() - shown) + " more"
                : "");
  };

  Diagnostics one;
  Diagnostic &diagnostic =
      one.report(Diag::Unchecked, first,
                 "the types of " + counted(count, "derivative pair"),
                 "too little is known about " + list(all));
  for (auto [names, explanation] : llvm::zip(byCause, explanations))
    if (!names.empty())
      diagnostic.note({}, explanation, list(names));
  diagnostic.severity = severity;
  diagnostics.add(std::move(diagnostic));
}
