// Looks things up in several modules, and chooses among the answers.

#include "witness/Link/SearchPath.h"
#include "witness/Link/Loading.h"
#include "llvm/Support/FileSystem.h"

using namespace witness;
namespace fs = llvm::sys::fs;

Provider &SearchPath::add(const Module &module, StringRef file) {
  types.reset();
  return all.emplace_back(module, file);
}

Provider &SearchPath::add(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  types.reset();
  return all.emplace_back(context, std::move(buffer), diagnostics, options);
}

absl::Status SearchPath::addPath(StringRef path, ArrayRef<std::string> except) {
  absl::StatusOr<std::vector<std::string>> paths = listModuleFiles(path);
  if (!paths.ok())
    return paths.status();
  std::set<fs::UniqueID> excepted;
  fs::UniqueID id;
  for (const std::string &file : except)
    if (!fs::getUniqueID(file, id))
      excepted.insert(id);
  for (const std::string &file : *paths) {
    if (!fs::getUniqueID(file, id) &&
        (excepted.contains(id) || !files.insert(id).second))
      continue;
    absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
        readInput(file);
    if (!buffer.ok())
      return buffer.status();
    add(std::move(*buffer));
  }
  return absl::OkStatus();
}

std::vector<const Module *> SearchPath::typeInformation() {
  std::vector<const Module *> modules;
  for (Provider &provider : all)
    modules.push_back(&provider.typeInformation());
  return modules;
}

TypeSystem &SearchPath::typeSystem() {
  return types ? *types : types.emplace(context, typeInformation());
}

bool SearchPath::hasSignature(const Witness &witness, TypeId signature) {
  WitnessKey own = witness.key(), other = own;
  other.configuration.signature = signature;
  // Only signatures that are spelled differently make it read declarations.
  return canonicalKey(context, own) == canonicalKey(context, other) ||
         (signature && own.configuration.signature &&
          typeSystem().minimalKey(own, witness.original.type) ==
              typeSystem().minimalKey(other, witness.original.type));
}

bool SearchPath::hasKey(const Witness &witness, const WitnessKey &key) {
  WitnessKey own = witness.key();
  own.configuration.signature = key.configuration.signature;
  return own == key && hasSignature(witness, key.configuration.signature);
}

/// Lower is better.
static int rankOf(bool isDefinition, Linkage linkage, bool isClient) {
  if (!isDefinition)
    return 3;
  return isExternal(linkage) ? 2 : !isClient;
}

std::vector<Found<Witness>> SearchPath::findWitnesses(NameId original) {
  std::vector<Found<Witness>> found;
  for (Provider &provider : all)
    for (const Witness &witness : provider.findWitnesses(original))
      found.push_back({witness, &provider});
  return found;
}

std::optional<Found<Witness>>
SearchPath::findCovering(const WitnessQuery &query, Provider *client) {
  return chooseCovering(query, findWitnesses(query.original), client);
}

std::optional<Found<Witness>>
SearchPath::chooseCovering(const WitnessQuery &query,
                           ArrayRef<Found<Witness>> candidates,
                           Provider *client) {
  auto covers = [&](const Found<Witness> &found) {
    const Configuration &own = found->configuration;
    return query.kind.value_or(own.kind) == own.kind &&
           (!query.results || query.results == own.results) &&
           (!query.parameters ||
            std::ranges::includes(context[own.parameters],
                                  context[query.parameters])) &&
           (found->isDefinition || !query.needsDefinition) &&
           (!client || client->canSee(*found.provider, found->linkage)) &&
           (!query.signature || hasSignature(*found, *query.signature));
  };
  auto cost = [&](const Found<Witness> &found) {
    return std::pair(
        context[found->configuration.parameters].size(),
        rankOf(found->isDefinition, found->linkage, found.provider == client));
  };
  std::optional<Found<Witness>> best;
  for (const Found<Witness> &found : candidates)
    if ((!best || cost(found) < cost(*best)) && covers(found))
      best = found;
  return best;
}

std::optional<Found<Witness>> SearchPath::findWitness(const WitnessKey &key,
                                                      Provider *client) {
  const Configuration &wanted = key.configuration;
  std::optional<Found<Witness>> found =
      findCovering({key.original, wanted.kind, wanted.parameters,
                    wanted.results, wanted.signature},
                   client);
  if (found && (*found)->configuration.parameters != wanted.parameters)
    return std::nullopt;
  return found;
}

std::optional<Found<Function>> SearchPath::findFunction(NameId symbol,
                                                        Provider *client) {
  std::optional<Found<Function>> best;
  int bestRank = INT_MAX;
  for (Provider &provider : all) {
    std::optional<Function> function = provider.findFunction(symbol);
    if (!function)
      continue;
    int rank = rankOf(function->body, function->linkage, &provider == client);
    if (rank < bestRank &&
        (!client || client->canSee(provider, function->linkage))) {
      best = {*function, &provider};
      bestRank = rank;
    }
  }
  return best;
}
