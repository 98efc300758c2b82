// Writes the findings of a gradient check for people and for CI systems.

#ifndef WITNESS_REPORT_FORMATS_H
#define WITNESS_REPORT_FORMATS_H

#include "witness/Report/Finding.h"

namespace witness {

/// Failures in the compiler's message format, skips by their reason, and the
/// counts. `verbose` lists every witness.
void printFindings(ArrayRef<Finding> findings, raw_ostream &os,
                   bool verbose = false);

/// The lines that follow a failure's message.
SmallVector<std::string> explainFailure(ArrayRef<Finding> findings,
                                        const Finding &failure);

/// A failure that the baseline expects counts as skipped.
void writeXUnit(ArrayRef<Finding> findings, raw_ostream &os);

/// An SVG of the true and the claimed slope around the fault.
void writePlot(const Finding &failure, raw_ostream &os);

/// A file name for each failure's plot, and an empty one for other findings.
/// They differ even where case is ignored, and hold nothing that a path or a
/// shell gives a meaning.
std::vector<std::string> namePlots(ArrayRef<Finding> findings);

} // namespace witness

#endif // WITNESS_REPORT_FORMATS_H
