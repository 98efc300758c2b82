// SIL prints `T(x)`, `T(clamping: x)` and `T(truncatingIfNeeded: x)` alike in
// generic code. These tell which of them a function of the library means.

#ifndef WITNESS_EVAL_CONVERSIONS_H
#define WITNESS_EVAL_CONVERSIONS_H

#include "witness/Support/LLVM.h"

namespace witness::eval {

/// Whether each such call in it truncates, or its number always fits.
bool truncates(StringRef function);
/// Whether one of them may clamp.
bool clamps(StringRef function);

} // namespace witness::eval

#endif // WITNESS_EVAL_CONVERSIONS_H
