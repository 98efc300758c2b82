// Lookups in a list of modules.

#include "witness/Transform/Program.h"

using namespace witness;

static bool isDefinition(const Function &function) { return function.body; }
static bool isDefinition(const Global &global) {
  return global.body || !isExternal(global.linkage);
}
static bool isDefinition(const Witness &witness) {
  return witness.isDefinition;
}

/// `find` gives the id of the item in the module at a position.
template <typename T, typename Find>
static std::optional<Provided<T>> search(ArrayRef<const Module *> modules,
                                         const Module *client, Find find) {
  enum Rank { Own, Definition, Copy, Declaration, None };
  std::optional<Provided<T>> best;
  Rank bestRank = None;
  for (auto [position, module] : llvm::enumerate(modules)) {
    auto id = find(position);
    if (!id)
      continue;
    const T &item = (*module)[id];
    Rank rank = !isDefinition(item)        ? Declaration
                : isExternal(item.linkage) ? Copy
                : module == client         ? Own
                                           : Definition;
    bool isVisible =
        !client || module == client || item.linkage != Linkage::Private;
    if (rank < bestRank && isVisible)
      best = {item, module}, bestRank = rank;
  }
  return best;
}

bool witness::hasKey(Context &context, function_ref<TypeSystem &()> types,
                     const Witness &witness, const WitnessKey &key) {
  WitnessKey own = witness.key();
  return canonicalKey(context, own) == canonicalKey(context, key) ||
         (own.configuration.signature && key.configuration.signature &&
          types().minimalKey(own, witness.original.type) ==
              types().minimalKey(key, witness.original.type));
}

std::optional<Provided<Function>>
ModuleList::findFunction(NameId symbol, const Module *client) {
  return search<Function>(all, client, [&](size_t position) {
    return all[position]->findFunction(symbol);
  });
}

std::optional<Provided<Global>> ModuleList::findGlobal(NameId symbol,
                                                       const Module *client) {
  return search<Global>(all, client, [&](size_t position) {
    return all[position]->findGlobal(symbol);
  });
}

std::optional<Provided<Witness>> ModuleList::findWitness(const WitnessKey &key,
                                                         const Module *client) {
  auto indicesOf = [](const WitnessKey &key) {
    return std::tuple(key.original, key.configuration.parameters,
                      key.configuration.results);
  };
  return search<Witness>(all, client, [&](size_t position) {
    ArrayRef<Witness> witnesses = all[position]->witnesses();
    WitnessIndex &index = indices[position];
    for (; index.size < witnesses.size(); ++index.size)
      index.byIndices[indicesOf(witnesses[index.size].key())].emplace_back(
          index.size);
    if (auto found = index.byIndices.find(indicesOf(key));
        found != index.byIndices.end())
      for (WitnessId id : found->second)
        if (hasKey(
                context, [&]() -> TypeSystem & { return types(); },
                witnesses[id.index], key))
          return id;
    return WitnessId();
  });
}
