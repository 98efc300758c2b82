// Compares the methods that a class or a protocol dispatches in two releases.

#ifndef WITNESS_LIB_LINK_TABLECHANGES_H
#define WITNESS_LIB_LINK_TABLECHANGES_H

#include "Release.h"
#include "witness/Link/Diff.h"

namespace witness {

bool hasDerivativeEntries(const Context &context, const Table &table);

/// Whether it is a class or a protocol with a JVP or VJP in its table, or a
/// protocol through whose table generic code finds one, or finds a tangent.
bool dispatchesDerivatives(const Release &release, const DeclaredType &type);

/// Whether a protocol may have differentiable properties or subscripts. SIL
/// shows those only in a conformance.
bool mayHideDerivatives(const Release &release, const DeclaredType &type);

void compareTables(const DeclaredType &before, const Release &oldRelease,
                   const DeclaredType &after, Release &newRelease,
                   TypeChange &change);

} // namespace witness

#endif // WITNESS_LIB_LINK_TABLECHANGES_H
