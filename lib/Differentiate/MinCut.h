// Chooses between taping a value and computing it again.

#ifndef WITNESS_LIB_DIFFERENTIATE_MINCUT_H
#define WITNESS_LIB_DIFFERENTIATE_MINCUT_H

#include "Linear.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace witness::ad {

/// The values of fewest bytes from which the needed ones can be computed, where
/// those that are `isFree` cost nothing. Of equal sets it is the one that
/// leaves least to compute.
llvm::SmallPtrSet<Node *, 8> findCheapestCut(opt::Types &types,
                                             ArrayRef<Node *> needed,
                                             function_ref<bool(Node *)> isFree);

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_MINCUT_H
