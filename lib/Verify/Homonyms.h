// Finds the names that mean two types in one file.

#ifndef WITNESS_LIB_VERIFY_HOMONYMS_H
#define WITNESS_LIB_VERIFY_HOMONYMS_H

#include "witness/IR/Module.h"

namespace witness {

/// The names of the types that `module` declares, and that its symbols show an
/// imported module to have too. SIL prints both alike. This demangles every
/// function's name.
SmallVector<NameId> findHomonyms(const Module &module);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_HOMONYMS_H
