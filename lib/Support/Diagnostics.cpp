// Collecting diagnostics.

#include "witness/Support/Diagnostics.h"

using namespace witness;

StringRef witness::spell(Severity severity) {
  static constexpr StringRef spellings[] = {"error", "warning", "note"};
  return spellings[size_t(severity)];
}

const DiagnosticInfo &witness::infoOf(Diag kind) {
  static constexpr DiagnosticInfo table[] = {
#define DIAGNOSTIC(Id, name, severity, format)                                 \
  {name, Severity::severity, format},
#include "witness/Support/Diagnostics.def"
  };
  return table[size_t(kind)];
}

Diagnostic &Diagnostics::add(Diagnostic diagnostic) {
  errorCount += diagnostic.severity == Severity::Error;
  return all.emplace_back(std::move(diagnostic));
}

std::vector<Diagnostic> Diagnostics::take() {
  // Those at one location stay in the order in which they were reported.
  std::vector<std::pair<Location, size_t>> order;
  for (auto [position, diagnostic] : llvm::enumerate(all))
    order.emplace_back(diagnostic.location, position);
  llvm::sort(order);
  std::vector<Diagnostic> sorted;
  sorted.reserve(all.size());
  for (auto [location, position] : order)
    sorted.push_back(std::move(all[position]));
  all.clear();
  errorCount = 0;
  return sorted;
}
