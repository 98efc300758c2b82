// Collecting diagnostics.

#include "witness/IR/Diagnostics.h"

using namespace witness;

StringRef witness::spell(Severity severity) {
  static constexpr StringRef spellings[] = {"error", "warning", "note"};
  return spellings[size_t(severity)];
}

const DiagnosticInfo &witness::infoOf(Diag kind) {
  static constexpr DiagnosticInfo table[] = {
#define DIAGNOSTIC(Id, name, severity, format)                                 \
  {name, Severity::severity, format},
#include "witness/IR/Diagnostics.def"
  };
  return table[size_t(kind)];
}

Diagnostic &Diagnostics::add(Diagnostic diagnostic) {
  errorCount += diagnostic.severity == Severity::Error;
  return all.emplace_back(std::move(diagnostic));
}

std::vector<Diagnostic> Diagnostics::take() {
  std::vector<Diagnostic> sorted(std::make_move_iterator(all.begin()),
                                 std::make_move_iterator(all.end()));
  llvm::stable_sort(sorted, [](const Diagnostic &a, const Diagnostic &b) {
    return a.location < b.location;
  });
  all.clear();
  errorCount = 0;
  return sorted;
}
