// Lookups in a list of modules.

#include "witness/Eval/Program.h"

using namespace witness;

static bool isDefinition(const Symbol &symbol) { return symbol.body; }
static bool isDefinition(const Witness &witness) {
  return witness.isDefinition;
}

/// `find` gives the id of the item in one module.
template <typename T, typename Find>
static std::optional<Provided<T>> search(ArrayRef<const Module *> modules,
                                         const Module *client, Find find) {
  std::optional<Provided<T>> declaration;
  ArrayRef<const Module *> own(&client, client != nullptr);
  for (const Module *module : llvm::concat<const Module *const>(own, modules)) {
    auto id = find(*module);
    if (id && isDefinition((*module)[id]))
      return Provided<T>{(*module)[id], module};
    if (id && !declaration)
      declaration = {(*module)[id], module};
  }
  return declaration;
}

std::optional<Provided<Function>>
ModuleList::findFunction(NameId symbol, const Module *client) {
  return search<Function>(all, client, [&](const Module &module) {
    return module.findFunction(symbol);
  });
}

std::optional<Provided<Global>> ModuleList::findGlobal(NameId symbol,
                                                       const Module *client) {
  return search<Global>(all, client, [&](const Module &module) {
    return module.findGlobal(symbol);
  });
}

std::optional<Provided<Witness>> ModuleList::findWitness(const WitnessKey &key,
                                                         const Module *client) {
  return search<Witness>(all, client, [&](const Module &module) {
    return module.findWitness(key);
  });
}
