// Shrinks a module for as long as it stays interesting.

#ifndef WITNESS_FRONTEND_MINIMIZE_H
#define WITNESS_FRONTEND_MINIMIZE_H

#include "absl/status/statusor.h"
#include "witness/Verify/Verifier.h"

namespace witness {

/// Valid only during the call that it is given to.
struct Candidate {
  const Module &module;
  /// As `printModule` writes it.
  StringRef text;
};

/// Says whether a candidate still shows what is looked for. An error ends the
/// search. Calls from several threads overlap, and may only read the context;
/// no two of those have the same `thread`, which counts from 0.
using InterestTest =
    function_ref<absl::StatusOr<bool>(const Candidate &, unsigned thread)>;

struct MinimizeProgress {
  /// What was done, such as "removed instructions". Empty for the input.
  StringRef step;
  size_t numLines, numTests;
  /// Whether each candidate verifies.
  bool keepsValid;
};

struct MinimizeOptions {
  /// If the input verifies with these, so does each candidate.
  VerifyOptions verify;
  /// False lets invalid candidates be tested too.
  bool keepsValid = true;
  /// The most tests at a time, or 0 for one on each core. The result does not
  /// depend on it.
  unsigned threads = 1;
  /// Gets the input once it has passed the test, and then each better result.
  /// An error ends the search.
  function_ref<absl::Status(const Candidate &, const MinimizeProgress &)>
      onProgress;
  /// Asked before each candidate is made, since many in a row may be invalid
  /// and go untested. True ends the search, with the status Cancelled.
  function_ref<bool()> isCancelled;
};

/// Gives a module of the same context that no step makes smaller. If the input
/// itself is not interesting, the status is FailedPrecondition.
absl::StatusOr<std::unique_ptr<Module>>
minimize(const Module &module, InterestTest test,
         const MinimizeOptions &options = {});

} // namespace witness

#endif // WITNESS_FRONTEND_MINIMIZE_H
