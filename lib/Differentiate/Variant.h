// A function as it is generated for some varied inputs and needed outputs.

#ifndef WITNESS_LIB_DIFFERENTIATE_VARIANT_H
#define WITNESS_LIB_DIFFERENTIATE_VARIANT_H

#include "Activity.h"
#include "Tangents.h"

namespace witness::ad {

/// Its *sweep* computes the function's value, and tapes what its *map* needs.
///
/// The sweep takes the function's arguments, the inputs that are integers, the
/// addresses for such outputs, and the state. The map takes the addresses for
/// its opaque results, then its inputs or, if it is a pullback, its outputs,
/// and the state.
struct Variant {
  const Call *type;
  /// Only the leaves that are passed, with their positions among all.
  SmallVector<std::pair<uint32_t, Leaf>> inputs, outputs;
  Function sweep, map;
};

inline auto linearLeavesIn(ArrayRef<std::pair<uint32_t, Leaf>> leaves,
                           bool isLinear = true) {
  return llvm::make_filter_range(leaves, [isLinear](const auto &each) {
    return each.second.isLinear() == isLinear;
  });
}

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_VARIANT_H
