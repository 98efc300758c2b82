// The file of `gradcheck --points`.

#ifndef WITNESS_LIB_DRIVER_GRADCHECK_POINTS_H
#define WITNESS_LIB_DRIVER_GRADCHECK_POINTS_H

#include "witness/Eval/Interpreter.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

/// The arguments to check each original at, as `parseValues` reads them.
using GivenPoints = absl::flat_hash_map<NameId, std::vector<std::string>>;

/// Each line names the original of one of `witnesses`. The interpreter tells
/// which arguments that takes. `start` is the location of the text.
GivenPoints parsePoints(StringRef text, Location start,
                        ArrayRef<Provided<Witness>> witnesses,
                        Interpreter &interpreter, Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_GRADCHECK_POINTS_H
