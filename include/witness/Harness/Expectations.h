// Tests whose expected diagnostics stand in comments beside their cause.

#ifndef WITNESS_HARNESS_EXPECTATIONS_H
#define WITNESS_HARNESS_EXPECTATIONS_H

#include "witness/Support/Diagnostics.h"
#include "witness/Support/SourceManager.h"

namespace witness {

/// Matches `actual` against the comments in `text`, whose first byte is at
/// `start`, and reports each diagnostic that is missing or unexpected:
///
///   // expected-error {{part of the message, or its [name]}}
///   // expected-warning @+1 {{...}}, and @-2, @above, @below
///   // expected-note {{...}}
///
/// Notes may be left out.
void checkExpectations(StringRef text, Location start,
                       ArrayRef<Diagnostic> actual, SourceManager &sources,
                       Diagnostics &mismatches);

} // namespace witness

#endif // WITNESS_HARNESS_EXPECTATIONS_H
