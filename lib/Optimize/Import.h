// The two sources of a routine's graph.

#ifndef WITNESS_LIB_OPTIMIZE_IMPORT_H
#define WITNESS_LIB_OPTIMIZE_IMPORT_H

#include "witness/Optimize/Optimizer.h"

namespace witness::opt {

/// Gives the routine a committed graph of the instance, or else an obstacle.
void importInstance(Optimizer &optimizer, const Instance &instance,
                    Routine &routine);

/// Gives it one without looking at its body, if it is a maths function or one
/// of the few on arrays that have nodes of their own.
bool buildIntrinsic(Optimizer &optimizer, Routine &routine);

/// The value of a static initializer that has only literals and aggregates, or
/// null.
Node *importConstant(NodeBuilder &builder, const TypedBody &initializer);

} // namespace witness::opt

#endif // WITNESS_LIB_OPTIMIZE_IMPORT_H
