// Merges modules, and resolves each witness that one needs against the others.

#ifndef WITNESS_LINK_LINKER_H
#define WITNESS_LINK_LINKER_H

#include "witness/Link/SearchPath.h"

namespace witness {

struct LinkOptions {
  /// Keeps a witness that nobody defines as a declaration.
  bool allowUndefined = false;
  /// Makes the linker's warnings errors.
  bool strict = false;
};

/// One file's use of another's witness. Both sides go by their Swift module, or
/// by their file if that is not known.
struct Dependency {
  /// Empty if nobody defines the witness.
  StringRef provider;
  StringRef client;
  NameId original;
};

struct LinkedModule {
  /// After errors, it has the first of the definitions that clash.
  std::unique_ptr<Module> module;
  std::vector<Dependency> dependencies;
};

/// Merges `inputs`, which are on `path`. The other modules there are libraries:
/// like the standard library they satisfy needs, which stay declarations. It
/// does not verify the inputs or the result. docs/modules.md has the rules.
LinkedModule link(ArrayRef<Provider *> inputs, SearchPath &path,
                  Diagnostics &diagnostics, const LinkOptions &options = {});

} // namespace witness

#endif // WITNESS_LINK_LINKER_H
