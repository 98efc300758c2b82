// What a valid module may leave open, but swiftc needs.

#ifndef WITNESS_LIB_FRONTEND_SWIFTC_GAPS_H
#define WITNESS_LIB_FRONTEND_SWIFTC_GAPS_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Typed/TypedModule.h"

namespace witness {

struct Gaps {
  static Gaps of(const Module &module);
  /// Without those that it was loaded with, and without witnesses that have no
  /// derivative at all: those still wait to be differentiated.
  static Gaps builtInto(const Module &module, const Gaps &loaded);

  bool empty() const { return bodies.empty() && witnesses.empty(); }

  /// Those that use a value above its definition.
  absl::flat_hash_set<const Body *> bodies;
  /// Definitions that lack a derivative, past the stage that would add it.
  absl::flat_hash_set<WitnessKey> witnesses;
};

/// Orders the blocks of those bodies. A missing derivative becomes a function
/// that traps, as in swiftc's own output, if its type is known.
std::unique_ptr<Module> fillGaps(const Module &module, const Gaps &gaps,
                                 TypedModuleOptions options);

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_SWIFTC_GAPS_H
