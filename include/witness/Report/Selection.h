// Chooses the witnesses to check.

#ifndef WITNESS_REPORT_SELECTION_H
#define WITNESS_REPORT_SELECTION_H

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "witness/Transform/Program.h"

#include <string>

namespace witness {

/// Witnesses by their module and key.
class WitnessSet {
public:
  explicit WitnessSet(ArrayRef<Provided<Witness>> witnesses);

  bool contains(const Provided<Witness> &witness) const {
    return keys.contains({witness.module, witness->key()});
  }

private:
  absl::flat_hash_set<std::pair<const Module *, WitnessKey>> keys;
};

/// The originals of `witnesses` that a function's name means.
SmallVector<NameId> matchOriginals(const Context &context,
                                   ArrayRef<Provided<Witness>> witnesses,
                                   StringRef name);

/// Those that one of the names means, or all if there are no names. A name is a
/// function's, or failing that an enclosing type's or module's. One that means
/// nothing gives NotFound.
absl::StatusOr<std::vector<Provided<Witness>>>
filterWitnesses(const Context &context, ArrayRef<Provided<Witness>> witnesses,
                ArrayRef<std::string> names);

} // namespace witness

#endif // WITNESS_REPORT_SELECTION_H
