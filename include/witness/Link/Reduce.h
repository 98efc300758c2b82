// Makes smaller modules that are valid if the whole one is.

#ifndef WITNESS_LINK_REDUCE_H
#define WITNESS_LINK_REDUCE_H

#include "witness/Link/SearchPath.h"

namespace witness {

/// What clients of the module need: its Swift declarations, witnesses and own
/// tables, and declarations of the functions that are exported or named there.
std::unique_ptr<Module> stripBodies(const Module &module);

/// These functions and their witnesses, with the code, witnesses and types that
/// they reach. Tables stay whole: IRGen reads their entries by position, and
/// library code calls methods that no body here names.
std::unique_ptr<Module> extract(const Module &module, ArrayRef<NameId> symbols);

/// Without its body, and with the linkage that this calls for.
Function asDeclaration(Function function);

/// Just these witnesses, whose keys must differ, and declarations of the
/// functions that they name. It reads nothing else of a stored module.
std::unique_ptr<Module> isolate(Context &context,
                                ArrayRef<Found<Witness>> witnesses);

} // namespace witness

#endif // WITNESS_LINK_REDUCE_H
