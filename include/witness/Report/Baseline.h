// The failures and skips that a project knows of. docs/gradcheck.md has the
// format.

#ifndef WITNESS_REPORT_BASELINE_H
#define WITNESS_REPORT_BASELINE_H

#include "witness/Report/Finding.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

namespace witness {

class Baseline {
public:
  /// An empty one, with a comment that explains it.
  explicit Baseline(Program &program);
  /// `start` is the location of the text.
  Baseline(Program &program, StringRef text, Location start,
           Diagnostics &diagnostics);

  /// Leaves the entry of a witness that is not checked as it is.
  void ignore(const Provided<Witness> &witness);

  /// Marks the findings that it expects, and reports its stale entries.
  void apply(llvm::MutableArrayRef<Finding> findings, Diagnostics &diagnostics,
             Severity severity = Severity::Warning) const;

  /// Makes it expect just these findings. An entry that stays keeps its
  /// comments, even if its outcome changes.
  void update(ArrayRef<Finding> findings);

  void print(raw_ostream &os) const;

private:
  struct Entry {
    std::string key;
    WitnessCheck::Status status;
    /// Whole lines above it, and the comment at its end.
    std::string above, beside;
    Location location;
  };

  /// For each finding, the position of its entry. No entry is given twice.
  std::vector<std::optional<size_t>> match(ArrayRef<Finding> findings) const;

  Program &program;
  std::string header, footer;
  std::vector<Entry> entries;
  llvm::StringSet<> ignored;
};

} // namespace witness

#endif // WITNESS_REPORT_BASELINE_H
