// Moves IR from one context to another.

#ifndef WITNESS_IR_TRANSFER_H
#define WITNESS_IR_TRANSFER_H

#include "witness/IR/Module.h"

namespace witness {

/// Adds a copy of each item of `source` to `target`, whose context is another.
/// Locations are copied as they are.
void appendCopy(Module &target, const Module &source);

} // namespace witness

#endif // WITNESS_IR_TRANSFER_H
