// Decides which definition each file's witness stands for.

#include "LinkState.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "witness/Link/References.h"

using namespace witness;

namespace {
/// A witness of an input.
struct Entry {
  Strength strength() const {
    return strengthOf(witness->linkage, witness->isDefinition);
  }
  bool isPrivate() const {
    return strength() == Strength::Definition &&
           witness->linkage == Linkage::Private;
  }
  bool canSee(const Entry &other) const {
    return input->provider.canSee(other.input->provider,
                                  other.witness->linkage);
  }

  LinkInput *input;
  const Witness *witness;
  /// The entry that is kept in its place, which may be itself.
  Entry *target = nullptr;
  NameId newOriginal;
};
/// The entries of one key.
using Group = SmallVector<Entry, 2>;

/// What the code that an input emits takes from elsewhere.
struct Uses {
  absl::flat_hash_set<WitnessKey> witnesses;
  absl::flat_hash_set<NameId> functions;
};

class Resolver {
public:
  explicit Resolver(LinkState &state);

  void resolve(Group &group);

  std::vector<Dependency> dependencies;

private:
  Entry *chooseDefinition(Group &group);
  void chooseTargets(Group &group, Entry *definition);
  void separateTargets(Group &group);
  SmallVector<Found<Witness>, 1> findInLibraries(const Entry &entry);
  void resolveInLibraries(const Entry &entry);
  void warnOfRival(const Witness &witness, Provider &owner,
                   const Found<Witness> &rival);
  const Uses &usesOf(const LinkInput &input);
  bool isNeeded(const Entry &entry);
  void reportUndefined(const Entry &entry);
  std::string quote(const Witness &witness, Provider &owner);
  void addDependency(Provider *provider, const Entry &client);

  LinkState &state;
  /// By minimal key, for the originals that have been asked about.
  absl::flat_hash_map<WitnessKey, SmallVector<Found<Witness>, 1>>
      libraryDefinitions;
  absl::flat_hash_set<NameId> indexedOriginals;
  Context &context;
  std::vector<Provider *> libraries;
  absl::flat_hash_map<const LinkInput *, Uses> usesByInput;
};
} // namespace

Resolver::Resolver(LinkState &state) : state(state), context(state.context) {
  absl::flat_hash_set<Provider *> inputs;
  for (LinkInput &input : state.inputs)
    inputs.insert(&input.provider);
  for (Provider &provider : state.path.providers())
    if (!inputs.contains(&provider))
      libraries.push_back(&provider);
  libraries.push_back(&state.path.standardLibrary());
}

/// Such as `'cube(_:)' (wrt: x)`. The original's body has the best names.
std::string Resolver::quote(const Witness &witness, Provider &owner) {
  std::optional<Found<Function>> original =
      state.path.findFunction(witness.original.name, &owner);
  return "'" + demangledName(context[witness.original.name]) + "' (" +
         describe(witness,
                  original && (*original)->body ? *original->provider : owner) +
         ")";
}

Entry *Resolver::chooseDefinition(Group &group) {
  Entry *first = nullptr;
  for (Entry &entry : group) {
    if (entry.strength() != Strength::Definition || entry.isPrivate())
      continue;
    if (!first) {
      first = &entry;
      continue;
    }
    const Witness &witness = *entry.witness;
    state.reportedSymbols.insert({witness.jvp.name, witness.vjp.name});
    if (!state.diagnostics.isFull())
      state.diagnostics
          .report(Diag::ConflictingWitness, witness.location,
                  quote(witness, entry.input->provider),
                  describe(first->input->provider),
                  describe(entry.input->provider))
          .note(first->witness->location, "the other definition is here")
          .note(
              {},
              "the link order would pick the derivative; keep one of the two");
  }
  return first;
}

void Resolver::chooseTargets(Group &group, Entry *definition) {
  // Shared definitions are all alike, but one may be visible where another is
  // not.
  Entry *shared = nullptr;
  absl::flat_hash_set<NameId> sharingModules;
  for (Entry &entry : group) {
    if (entry.strength() != Strength::Shared)
      continue;
    if (!shared || visibilityOf(entry.witness->linkage) >
                       visibilityOf(shared->witness->linkage))
      shared = &entry;
    sharingModules.insert(entry.input->provider.swiftModule());
  }

  Entry *unresolved = nullptr;
  for (Entry &entry : group) {
    NameId module = entry.input->provider.swiftModule();
    if (entry.isPrivate())
      entry.target = &entry;
    else if (definition && (entry.strength() == Strength::Definition ||
                            entry.canSee(*definition)))
      entry.target = definition;
    else if (shared &&
             (entry.strength() == Strength::Shared || entry.canSee(*shared) ||
              (module && sharingModules.contains(module))))
      entry.target = shared;
    else if (!unresolved || entry.strength() < unresolved->strength())
      unresolved = &entry;
  }
  for (Entry &entry : group)
    if (!entry.target)
      entry.target = unresolved;
}

/// Leaves the key to the target that is most visible, and moves the others.
void Resolver::separateTargets(Group &group) {
  auto visibility = [](const Entry &entry) {
    return entry.target->strength() >= Strength::Copy
               ? Visibility::Everyone
               : visibilityOf(entry.target->witness->linkage);
  };
  Entry *keeper = std::ranges::max_element(group, {}, visibility)->target;
  for (Entry &entry : group) {
    if (entry.target == keeper)
      continue;
    const Witness &witness = *entry.witness;
    NameId &name = entry.target->newOriginal;
    if (!name) {
      name = state.makeUniqueName(witness.original.name);
      state.copiedOriginals.emplace_back(
          name, entry.input->renamed(witness.original.name));
    }
    entry.input
        ->newOriginals[state.minimalKey(witness.key(), witness.original.type)] =
        name;
  }
}

/// The definitions that the entry's file can see.
SmallVector<Found<Witness>, 1> Resolver::findInLibraries(const Entry &entry) {
  const Witness &wanted = *entry.witness;
  if (libraries.empty())
    return {};
  if (indexedOriginals.insert(wanted.original.name).second)
    for (Provider *library : libraries)
      for (const Witness &witness :
           library->findWitnesses(wanted.original.name))
        if (strengthOf(witness.linkage, witness.isDefinition) < Strength::Copy)
          libraryDefinitions[state.minimalKey(witness.key(),
                                              witness.original.type)]
              .push_back({witness, library});

  SmallVector<Found<Witness>, 1> found;
  if (auto known = libraryDefinitions.find(
          state.minimalKey(wanted.key(), wanted.original.type));
      known != libraryDefinitions.end())
    for (const Found<Witness> &definition : known->second)
      if (entry.input->provider.canSee(*definition.provider,
                                       definition->linkage))
        found.push_back(definition);
  return found;
}

/// A folder of libraries may hold one module twice, as text and stored, so only
/// modules with different names are rivals.
void Resolver::warnOfRival(const Witness &witness, Provider &owner,
                           const Found<Witness> &rival) {
  NameId module = owner.swiftModule(), other = rival.provider->swiftModule();
  if (strengthOf(witness.linkage, true) != Strength::Definition ||
      strengthOf(rival->linkage, true) != Strength::Definition || !module ||
      !other || module == other)
    return;
  Diagnostic &warning =
      state.warn(Diag::RivalWitness, witness.location, quote(witness, owner),
                 describe(owner), describe(*rival.provider));
  if (rival->location)
    warning.note(rival->location, "the other definition is here");
}

void Resolver::resolveInLibraries(const Entry &entry) {
  SmallVector<Found<Witness>, 1> found = findInLibraries(entry);
  if (!found.empty()) {
    addDependency(found.front().provider, entry);
    if (&entry == entry.target)
      for (const Found<Witness> &rival : llvm::drop_begin(found))
        warnOfRival(*found.front(), *found.front().provider, rival);
  } else if (isNeeded(entry)) {
    addDependency(nullptr, entry);
    if (!state.options.allowUndefined && !state.diagnostics.isFull())
      reportUndefined(entry);
  }
}

const Uses &Resolver::usesOf(const LinkInput &input) {
  auto [entry, isNew] = usesByInput.try_emplace(&input);
  Uses &uses = entry->second;
  auto addUses = [&](const PhraseView &phrase, Opcode opcode) {
    if (opcode == Opcode::DifferentiabilityWitnessFunction) {
      auto [key, type] = referencedWitness(context, phrase);
      uses.witnesses.insert(state.minimalKey(key, type));
    } else if (FunctionId id = input.module.findFunction(phrase.symbol());
               id && isExternal(input.module[id].effectiveLinkage())) {
      uses.functions.insert(phrase.symbol());
    }
  };
  if (isNew)
    for (const Function &function : input.module.functions())
      if (!isExternal(function.linkage))
        forEachPhrase(context, function, addUses);
  return uses;
}

/// The optimizer sees through a copy, and calls its derivatives or their linear
/// maps directly. It leaves the copy behind even if it has inlined all of
/// those.
bool Resolver::isNeeded(const Entry &entry) {
  if (entry.strength() == Strength::Declaration)
    return true;
  const Witness &witness = *entry.witness;
  const Uses &uses = usesOf(*entry.input);
  auto isCalled = [&](const FunctionRef &derivative, StringRef mark,
                      StringRef mapMark) {
    if (!derivative)
      return false;
    auto [original, indices] = context[derivative.name].rsplit(mark);
    return uses.functions.contains(derivative.name) ||
           uses.functions.contains(
               context.getName((original + mapMark + indices).str()));
  };
  return uses.witnesses.contains(
             state.minimalKey(witness.key(), witness.original.type)) ||
         isCalled(witness.jvp, "TJf", "TJd") ||
         isCalled(witness.vjp, "TJr", "TJp");
}

void Resolver::reportUndefined(const Entry &entry) {
  const Witness &witness = *entry.witness;
  Provider &client = entry.input->provider;
  Diagnostic &error =
      state.diagnostics.report(Diag::UnresolvedWitness, witness.location,
                               describe(client), quote(witness, client));
  std::vector<NearMiss> misses =
      findNearMisses(witness.key(), &client, state.path);
  for (const NearMiss &miss : misses)
    error.note(miss.witness->location, "{0} defines one, but {1}",
               describe(*miss.witness.provider), miss.reason);
  if (misses.empty())
    error.note({}, "add the module that registers the derivative, as an input "
                   "or with -I, or give --allow-undefined");
}

void Resolver::addDependency(Provider *provider, const Entry &client) {
  dependencies.push_back({provider ? provider->shortName() : "",
                          client.input->provider.shortName(),
                          client.witness->original.name});
}

void Resolver::resolve(Group &group) {
  Entry *definition = chooseDefinition(group);
  if (definition)
    for (const Found<Witness> &rival : findInLibraries(*definition))
      warnOfRival(*definition->witness, definition->input->provider, rival);
  chooseTargets(group, definition);
  separateTargets(group);
  for (Entry &entry : group) {
    if (entry.target != &entry)
      entry.input->drop(ItemKind::Witness,
                        entry.witness - entry.input->module.witnesses().data());
    if (entry.target->strength() >= Strength::Copy)
      resolveInLibraries(entry);
    else if (entry.strength() >= Strength::Copy)
      addDependency(&entry.target->input->provider, entry);
  }
}

std::vector<Dependency> witness::resolveWitnesses(LinkState &state) {
  std::vector<Group> groups;
  absl::flat_hash_map<WitnessKey, size_t> positions;
  for (LinkInput &input : state.inputs) {
    for (const Witness &witness : input.module.witnesses()) {
      WitnessKey key = state.minimalKey(witness.key(), witness.original.type);
      key.original = input.renamed(key.original);
      auto [position, isNew] = positions.try_emplace(key, groups.size());
      (isNew ? groups.emplace_back() : groups[position->second])
          .push_back({&input, &witness});
    }
  }
  Resolver resolver(state);
  for (Group &group : groups)
    resolver.resolve(group);
  return std::move(resolver.dependencies);
}
