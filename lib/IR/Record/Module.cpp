// Adding items to a module, and finding them.

#include "witness/IR/Module.h"
#include "witness/Support/Hashing.h"

using namespace witness;

StringRef witness::spell(Stage stage) {
  static constexpr StringRef spellings[] = {"", "raw", "canonical", "lowered"};
  return spellings[size_t(stage)];
}

StringRef witness::spell(TableKind kind) {
  static constexpr StringRef keywords[] = {"sil_vtable",
                                           "sil_witness_table",
                                           "sil_default_witness_table",
                                           "sil_default_override_table",
                                           "sil_moveonlydeinit",
                                           "sil_coverage_map",
                                           "sil_property",
                                           "sil_scope"};
  static_assert(std::size(keywords) == size_t(lastTableKind) + 1);
  return keywords[size_t(kind)];
}

void Module::reserve(size_t numItems, size_t numFunctions,
                     size_t numWitnesses) {
  allItems.reserve(numItems);
  allFunctions.reserve(numFunctions);
  allWitnesses.reserve(numWitnesses);
}

template <typename IdT, typename T>
IdT Module::append(ItemKind kind, std::vector<T> &store, const T &item) {
  allItems.push_back({kind, uint32_t(store.size())});
  store.push_back(item);
  return IdT(allItems.back().index);
}

DeclarationId Module::add(const Declaration &declaration) {
  return append<DeclarationId>(ItemKind::Declaration, allDeclarations,
                               declaration);
}

GlobalId Module::add(const Global &global) {
  globalsByName.try_emplace(global.name, allGlobals.size());
  return append<GlobalId>(ItemKind::Global, allGlobals, global);
}

static uint32_t countInstructions(const Function &function) {
  return function.body ? function.body->instructions.size() : 0;
}

void Module::indexFunction(uint32_t index, uint32_t numInstructions) {
  instructionCounts.push_back(numInstructions);
  if (NameId symbol = allFunctions[index].name; symbol && !findFunction(symbol))
    functionsByName.set(symbol, FunctionId(index));
}

FunctionId Module::add(const Function &function) {
  auto id = append<FunctionId>(ItemKind::Function, allFunctions, function);
  indexFunction(id.index, countInstructions((*this)[id]));
  return id;
}

static uint64_t hashOf(const WitnessKey &key) {
  const Configuration &configuration = key.configuration;
  uint64_t hash = uint64_t(configuration.kind) << 32;
  for (uint32_t word :
       {key.original.index, configuration.parameters.index,
        configuration.results.index, configuration.signature.index})
    hash = mixHash(hash, word);
  return hash;
}

WitnessKey Module::canonicalKeyOf(uint32_t index) const {
  WitnessKey key = allWitnesses[index].key();
  key.configuration.signature = keySignatures[index];
  return key;
}

void Module::indexWitness(uint32_t index, const WitnessKey &key) {
  keySignatures.push_back(key.configuration.signature);
  if (!key.original)
    return;
  WitnessId first = firstWitnesses.lookup(key.original).id;
  firstWitnesses.set(key.original,
                     {first ? first : WitnessId(index), bool(first)});
  auto hasKey = [&](uint32_t other) { return canonicalKeyOf(other) == key; };
  if (!first || hasKey(first.index))
    return;
  IndexSubsetId parameters = key.configuration.parameters;
  WitnessId second = witnessesByParameters.lookup(parameters);
  if (parameters && !second)
    witnessesByParameters.set(parameters, WitnessId(index));
  else if (!second || !hasKey(second.index))
    furtherWitnesses.findOrInsert(hashOf(key), index, hasKey);
}

WitnessId Module::add(const Witness &witness) {
  auto id = append<WitnessId>(ItemKind::Witness, allWitnesses, witness);
  indexWitness(id.index, canonicalKey(context, (*this)[id].key()));
  return id;
}

TableId Module::add(const Table &table) {
  return append<TableId>(ItemKind::Table, allTables, table);
}

void Module::addAll(const Module &other) {
  assert(&other != this && "the items would move while they are read");
  for (Item item : other.items()) {
    if (item.kind == ItemKind::Function)
      indexFunction(append<FunctionId>(item.kind, allFunctions,
                                       other.allFunctions[item.index])
                        .index,
                    other.instructionCounts[item.index]);
    else if (item.kind == ItemKind::Witness)
      indexWitness(append<WitnessId>(item.kind, allWitnesses,
                                     other.allWitnesses[item.index])
                       .index,
                   other.canonicalKeyOf(item.index));
    else
      other.visit(item, [&](const auto &entity) { add(entity); });
  }
}

void Module::replace(FunctionId id, const Function &function) {
  assert(function.name == (*this)[id].name && "the name must stay");
  allFunctions[id.index] = function;
  instructionCounts[id.index] = countInstructions(function);
}

void Module::replace(WitnessId id, const Witness &witness) {
  assert(canonicalKey(context, witness.key()) ==
             canonicalKey(context, (*this)[id].key()) &&
         "the key must stay");
  allWitnesses[id.index] = witness;
}

template <typename IdT, typename T>
void Module::erase(ItemKind kind, std::vector<T> &store, ArrayRef<IdT> ids) {
  std::vector<bool> isRemoved(store.size());
  for (IdT id : ids)
    isRemoved[id.index] = true;
  llvm::erase_if(allItems, [&](Item item) {
    return item.kind == kind && isRemoved[item.index];
  });
  uint32_t numKept = 0;
  for (Item &item : allItems) {
    if (item.kind != kind)
      continue;
    store[numKept] = store[item.index];
    item.index = numKept++;
  }
  store.resize(numKept);
}

// The indices are made afresh, since a removal may uncover a second item of the
// same name or key.

void Module::remove(ArrayRef<FunctionId> ids) {
  erase(ItemKind::Function, allFunctions, ids);
  functionsByName = {};
  instructionCounts.clear();
  for (uint32_t index = 0; index < allFunctions.size(); ++index)
    indexFunction(index, countInstructions(allFunctions[index]));
}

void Module::remove(ArrayRef<WitnessId> ids) {
  erase(ItemKind::Witness, allWitnesses, ids);
  firstWitnesses = {};
  witnessesByParameters = {};
  furtherWitnesses = {};
  keySignatures.clear();
  for (uint32_t index = 0; index < allWitnesses.size(); ++index)
    indexWitness(index, canonicalKey(context, allWitnesses[index].key()));
}

GlobalId Module::findGlobal(NameId symbol) const {
  auto found = globalsByName.find(symbol);
  return found == globalsByName.end() ? GlobalId() : found->second;
}

WitnessId Module::findWitness(const WitnessKey &key) const {
  WitnessId first = firstWitnesses.lookup(key.original).id;
  if (!first)
    return {};
  WitnessKey wanted = canonicalKey(context, key);
  auto hasKey = [&](uint32_t other) { return canonicalKeyOf(other) == wanted; };
  for (WitnessId id :
       {first, witnessesByParameters.lookup(key.configuration.parameters)})
    if (id && hasKey(id.index))
      return id;
  return WitnessId(
      furtherWitnesses.find(hashOf(wanted), hasKey).value_or(WitnessId::none));
}
