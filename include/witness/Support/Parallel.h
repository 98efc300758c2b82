// Runs work on several threads.

#ifndef WITNESS_SUPPORT_PARALLEL_H
#define WITNESS_SUPPORT_PARALLEL_H

#include "witness/Support/LLVM.h"

namespace witness {

/// The number of threads to use for `amount` of work, so that each gets at
/// least `minimum`. A `limit` of 0 stands for the machine's cores.
unsigned threadsFor(size_t amount, size_t minimum, unsigned limit);

/// Calls `work` with 0 on this thread, and with 1 to `count` - 1 on new ones.
/// Where no thread can be had, that call is left out: the others must be able
/// to do its share.
void runOnThreads(unsigned count, function_ref<void(unsigned)> work);

} // namespace witness

#endif // WITNESS_SUPPORT_PARALLEL_H
