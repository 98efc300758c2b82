// Finds the names that mean two things in one file. SIL prints both alike, but
// symbols tell them apart.

#ifndef WITNESS_LIB_VERIFY_HOMONYMS_H
#define WITNESS_LIB_VERIFY_HOMONYMS_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Module.h"

namespace witness {

struct Homonyms {
  /// This demangles every function's name.
  static Homonyms find(const Module &module);

  bool empty() const { return types.empty() && parameters.empty(); }

  /// Types that the module declares, and that an imported module or the inside
  /// of a function has too.
  SmallVector<NameId> types;
  /// Generic parameters that are named like a type.
  absl::flat_hash_set<NameId> parameters;
};

/// The generic parameters of a function type that have names.
SmallVector<NameId> namedParametersOf(const Context &context, TypeId function);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_HOMONYMS_H
