// What `show` calls functions, and what they may be called by.

#ifndef WITNESS_LIB_DRIVER_SHOW_FUNCTIONNAMES_H
#define WITNESS_LIB_DRIVER_SHOW_FUNCTIONNAMES_H

#include "witness/Link/Names.h"
#include "witness/Link/SearchPath.h"

namespace witness {

/// For all functions on a search path.
class FunctionNames {
public:
  FunctionNames(Context &context, SearchPath &path);

  /// Demangled, with the symbol too if nothing else tells it from another.
  std::string operator[](NameId symbol) const;

  /// As `matchSymbols`, but the original in `pullback of f` may go by any name
  /// too, and `vjp of f` and `jvp of f` mean what its witnesses have.
  SmallVector<NameId> find(StringRef name) const;
  /// The name of a function that `name` may be a slip for, or nothing.
  std::string findNearest(StringRef name) const;

private:
  SmallVector<NameId> findDerivatives(ArrayRef<NameId> originals,
                                      DerivativeKind kind) const;

  Context &context;
  SearchPath &path;
  SmallVector<NameId> symbols;
  DistinctNames distinct;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_SHOW_FUNCTIONNAMES_H
