// The outcome of a gradient check, in the terms of Swift source.

#ifndef WITNESS_REPORT_FINDING_H
#define WITNESS_REPORT_FINDING_H

#include "witness/Eval/GradientCheck.h"

namespace witness {

struct SourcePlace {
  /// Empty if it is not known. The line is 0 if only the file is.
  std::string file;
  uint32_t line = 0, column = 0;
};

/// What reports say about one witness.
struct Finding {
  struct Argument {
    std::string name, value;
  };

  /// Whether it lets the whole check succeed.
  bool isAcceptable() const {
    return check.status == WitnessCheck::Status::Passed || isExpected;
  }

  WitnessCheck check;
  /// Such as `f(_:)`, and `f(_:) wrt x for <Double>`.
  std::string name, title;
  /// The hand-written derivative, or else the original.
  SourcePlace source;
  /// For a failure: the witness in its SIL.
  SourcePlace definition;
  /// What is wrong, or why it was skipped.
  std::string message;
  /// For a skip: what the user can do about it.
  StringRef remedy;

  /// For a failure: where it fails, and the numbers that the fault names.
  std::vector<Argument> point;
  std::string parameter, result;
  /// The compiler made it, and no hand-written derivative is the cause.
  bool suspectsCompiler = false;
  /// A command that shows the failure, if the caller has one.
  std::string command;

  /// False if it was checked only as the cause of another's failure.
  bool isSelected = true;
  /// Whether a baseline expects its outcome.
  bool isExpected = false;
};

/// One for each check, in order. `selected` are the witnesses that were asked
/// for.
std::vector<Finding> describeChecks(Program &program,
                                    std::vector<WitnessCheck> checks,
                                    ArrayRef<Provided<Witness>> selected);

/// The positions of its cause, of the cause of that, and so on.
SmallVector<size_t> causesOf(ArrayRef<Finding> findings,
                             const Finding &finding);

size_t countStatus(ArrayRef<Finding> findings, WitnessCheck::Status status);

/// Such as `slope` or `second-call`. Stable across releases.
StringRef spell(GradientFault::Kind kind);
StringRef spell(WitnessCheck::Obstacle obstacle);

} // namespace witness

#endif // WITNESS_REPORT_FINDING_H
