// Compares the derivatives of two releases of a module.

#ifndef WITNESS_LINK_DIFF_H
#define WITNESS_LINK_DIFF_H

#include "witness/Link/SearchPath.h"

namespace witness {

/// A witness that was added, removed or changed.
struct Change {
  struct Detail {
    /// `indices`, `signature`, `linkage`, `type`, `derivative` or `body`. For a
    /// type: `linkage`, `layout`, `conformance` or `table`.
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

/// A type that derivatives depend on, and that was removed or changed.
struct TypeChange {
  void note(StringRef aspect, const llvm::Twine &description, bool breaks) {
    details.push_back({aspect, description.str()});
    breaksClients |= breaks;
  }

  /// `struct`, `enum`, `class`, `protocol`, or `extension` for another module's
  /// type.
  StringRef kind;
  /// Such as `Point.TangentVector`.
  std::string name;
  bool isRemoved = false;
  std::vector<Change::Detail> details;
  bool breaksClients = false;
};

/// Compares what clients compile in of the exported types that derivatives use:
/// layouts, conformances, and the tables of classes and protocols.
/// `hasEvolution` says that both were built with library evolution, which their
/// SIL does not always show. Warns of what SIL leaves out.
std::vector<TypeChange> diffTypes(Provider &before, Provider &after,
                                  bool hasEvolution, Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_LINK_DIFF_H
