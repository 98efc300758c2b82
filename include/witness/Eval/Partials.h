// The partial derivatives of builtins and of the C maths functions.

#ifndef WITNESS_EVAL_PARTIALS_H
#define WITNESS_EVAL_PARTIALS_H

#include "witness/Eval/Builtins.h"

namespace witness {

/// One for each operand, and NaN where it is not known.
///
/// The formulas of Primitives.def round as Swift's do. These judge them, so
/// they stay exact where a function saturates.
using Partials = std::array<double, 3>;

/// `result` is the value at the operands.
Partials partialsOf(MathFunction function, ArrayRef<Scalar> operands,
                    Scalar result);
/// The builtin gives a float.
Partials partialsOf(Builtin builtin, ArrayRef<Scalar> operands, Scalar result);

} // namespace witness

#endif // WITNESS_EVAL_PARTIALS_H
