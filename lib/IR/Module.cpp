// Adding items to a module, and finding them.

#include "witness/IR/Module.h"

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

Module::Module(const Module &original, Context &snapshot)
    : context(snapshot), stage(original.stage), name(original.name),
      allItems(original.allItems), allDeclarations(original.allDeclarations),
      allGlobals(original.allGlobals), allFunctions(original.allFunctions),
      allWitnesses(original.allWitnesses), allTables(original.allTables),
      functionsByName(original.functionsByName),
      globalsByName(original.globalsByName),
      witnessesByKey(original.witnessesByKey) {}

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

FunctionId Module::add(const Function &function) {
  functionsByName.try_emplace(function.name.index, allFunctions.size());
  return append<FunctionId>(ItemKind::Function, allFunctions, function);
}

WitnessId Module::add(const Witness &witness) {
  witnessesByKey.try_emplace(canonicalKey(context, witness.key()),
                             allWitnesses.size());
  return append<WitnessId>(ItemKind::Witness, allWitnesses, witness);
}

TableId Module::add(const Table &table) {
  return append<TableId>(ItemKind::Table, allTables, table);
}

void Module::replace(FunctionId id, const Function &function) {
  assert(function.name == (*this)[id].name && "the name must stay");
  allFunctions[id.index] = function;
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
  functionsByName.clear();
  for (auto [index, function] : llvm::enumerate(allFunctions))
    functionsByName.try_emplace(function.name.index, index);
}

void Module::remove(ArrayRef<WitnessId> ids) {
  erase(ItemKind::Witness, allWitnesses, ids);
  witnessesByKey.clear();
  for (auto [index, witness] : llvm::enumerate(allWitnesses))
    witnessesByKey.try_emplace(canonicalKey(context, witness.key()), index);
}

template <typename Map, typename Key>
static typename Map::mapped_type lookup(const Map &map, const Key &key) {
  auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

FunctionId Module::findFunction(NameId symbol) const {
  return symbol ? functionsByName.lookup(symbol.index) : FunctionId();
}

GlobalId Module::findGlobal(NameId symbol) const {
  return lookup(globalsByName, symbol);
}

WitnessId Module::findWitness(const WitnessKey &key) const {
  return lookup(witnessesByKey, canonicalKey(context, key));
}
