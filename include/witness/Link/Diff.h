// Compares the derivatives of two releases of a module.

#ifndef WITNESS_LINK_DIFF_H
#define WITNESS_LINK_DIFF_H

#include "witness/Link/SearchPath.h"

namespace witness {

/// A witness that was added, removed or changed.
struct Change {
  struct Detail {
    /// `indices`, `signature`, `linkage`, `type`, `derivative` or `body`.
    StringRef aspect;
    std::string description;
  };

  /// Null if it was added, or removed.
  const Witness *before, *after;
  std::vector<Detail> details;
  /// Whether a client of the old release would no longer build, link or run.
  bool breaksClients = false;
};

/// Compares the witnesses that the two define, in the order of `before` and
/// then of `after`. Warns if one of them lacks bodies that the other has.
std::vector<Change> diff(Provider &before, Provider &after, TypeSystem &types,
                         Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_LINK_DIFF_H
