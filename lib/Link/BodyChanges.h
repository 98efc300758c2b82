// Finds the functions whose behaviour may differ between two modules.

#ifndef WITNESS_LIB_LINK_BODYCHANGES_H
#define WITNESS_LIB_LINK_BODYCHANGES_H

#include "witness/IR/Module.h"

namespace witness {

/// Maps each symbol of `after` that reaches changed code to the nearest
/// function or global that changed. Debug information and the names of values
/// do not count, and neither does a body that only one module has.
absl::flat_hash_map<NameId, NameId> findBodyChanges(const Module &before,
                                                    const Module &after);

} // namespace witness

#endif // WITNESS_LIB_LINK_BODYCHANGES_H
