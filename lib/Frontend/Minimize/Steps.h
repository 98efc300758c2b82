// The ways to make a module smaller. A step finds its sites in a module, and
// can then be applied to any run of them. The result need not be valid.

#ifndef WITNESS_LIB_FRONTEND_MINIMIZE_STEPS_H
#define WITNESS_LIB_FRONTEND_MINIMIZE_STEPS_H

#include "../Drafts/Drafts.h"
#include "witness/IR/Typed/TypedModule.h"

namespace witness {

/// The module that steps work on, and what they ask about it.
class Specimen {
public:
  Specimen(const Module &module, TypedModuleOptions options)
      : module(module), typed(module, std::move(options)) {}

  /// Of the function at this position among the items. It must have a body.
  const TypedBody &bodyAt(uint32_t position);

  const Module &module;
  TypedModule typed;

private:
  absl::node_hash_map<uint32_t, TypedBody> bodies;
};

/// An item's position, and something in that item.
struct Site {
  uint32_t item, index = 0;
};

/// A smaller module in the making. Few are kept, so their bodies get memory of
/// their own.
struct CandidateDraft : ModuleDraft {
  using ModuleDraft::ModuleDraft;

  std::unique_ptr<Context> memory = std::make_unique<Context>();
};

/// Removes and returns the first sites, which are all of one item.
inline ArrayRef<Site> takeSitesOfItem(ArrayRef<Site> &sites) {
  ArrayRef<Site> taken = sites.take_while(
      [&](Site site) { return site.item == sites.front().item; });
  sites = sites.drop_front(taken.size());
  return taken;
}

struct Sites {
  /// Those of one item stand together.
  std::vector<Site> all;
  /// Returns false if it cannot make a module. It lasts as long as the
  /// specimen.
  std::function<bool(CandidateDraft &, ArrayRef<Site>)> apply;
};

// Items.

/// Items that nothing needs, with all that only they need.
Sites findRoots(Specimen &specimen);
/// Items that nothing names, alone.
Sites findUnnamedItems(Specimen &specimen);
/// Any item, with all that names it.
Sites findItems(Specimen &specimen);
Sites findDerivatives(Specimen &specimen);
Sites findBodies(Specimen &specimen);
Sites findTableEntries(Specimen &specimen);
Sites findMembers(Specimen &specimen);
/// Attributes and inherited types of declarations.
Sites findDeclarationDetails(Specimen &specimen);

// Bodies.

/// Locations, scopes, variables, and the optimizer's summaries of effects.
Sites findDebugInformation(Specimen &specimen);
/// The same for each instruction, where the test needs a variable's name.
Sites findLocations(Specimen &specimen);
/// Each edge that could become the only one from its block.
Sites findBranches(Specimen &specimen);
/// Each block, which could do nothing but trap.
Sites findBlocks(Specimen &specimen);
/// Each block that could be joined to its only predecessor.
Sites findStraightEdges(Specimen &specimen);
Sites findUnusedArguments(Specimen &specimen);
/// Instructions whose results nothing needs, with all that only they need.
Sites findUnusedInstructions(Specimen &specimen);
/// Any instruction, with all that uses it.
Sites findInstructions(Specimen &specimen);
/// Instructions whose result could be an earlier value: the first of its type,
/// or the nearest.
Sites findResultsLikeFirst(Specimen &specimen);
Sites findResultsLikeNearest(Specimen &specimen);
/// Any instruction alone, which leaves `undef` to its users.
Sites findDefinitions(Specimen &specimen);

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_MINIMIZE_STEPS_H
