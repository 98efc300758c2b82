// Checking the derivatives of a module. docs/gradcheck.md describes the check.

#ifndef WITNESS_C_GRADCHECK_H
#define WITNESS_C_GRADCHECK_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessGradientReport WitnessGradientReport;

/// All zeros is the default.
typedef struct WitnessGradientCheckSpec {
  /// Another seed draws other points.
  uint64_t seed;
  /// Names of functions, types or modules. Without any, all are checked.
  const char *const *filters;
  size_t numFilters;
} WitnessGradientCheckSpec;

typedef int32_t WitnessOutcome;
enum { WitnessOutcomeSkipped, WitnessOutcomeFailed, WitnessOutcomePassed };

/// What was found for one witness. The report owns the strings.
typedef struct WitnessFinding {
  WitnessOutcome outcome;
  /// The original's symbol, and its name for people.
  WitnessString original, name;
  WitnessConfiguration configuration;
  /// The kind of fault or obstacle as JSON spells it, such as "slope", and what
  /// is wrong or why it was skipped. Both are empty for a pass.
  WitnessString kind, message;
  /// The hand-written derivative, or else the original, in Swift source. Empty
  /// and zero without debug information.
  WitnessString file;
  uint32_t line, column;
  /// Whether it fails because it uses the derivative at the index `cause`.
  bool hasCause;
  size_t cause;
  /// The compiler made it, and no hand-written derivative is the cause.
  bool suspectsCompiler;
} WitnessFinding;

/// Verifies the module and checks the witnesses that it defines, with its
/// imports and the prelude. A wrong derivative is no error, but a filter that
/// matches nothing is, and so is any error of the verifier. `spec` may be null.
/// The result is owned.
WITNESS_API WitnessGradientReport *
witnessGradientReportCreate(WitnessModule *module,
                            const WitnessGradientCheckSpec *spec,
                            WitnessStatus *status);
/// Frees the report and its strings.
WITNESS_API void witnessGradientReportDestroy(WitnessGradientReport *report);

/// Whether there were witnesses, and all of them passed. Borrows the report.
WITNESS_API bool
witnessGradientReportPassed(const WitnessGradientReport *report,
                            WitnessStatus *status);
/// Borrows the report.
WITNESS_API size_t witnessGradientReportNumFindings(
    const WitnessGradientReport *report, WitnessStatus *status);
/// Failures come first. The report owns what the result points to.
WITNESS_API WitnessFinding witnessGradientReportGetFinding(
    const WitnessGradientReport *report, size_t index, WitnessStatus *status);
/// Writes the text that `witness-opt gradcheck` prints. Borrows its arguments.
WITNESS_API void witnessGradientReportPrint(const WitnessGradientReport *report,
                                            WitnessWriter writer,
                                            void *userData,
                                            WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_GRADCHECK_H
