// A SIL module: its items in their order, and the indices that find them.

#ifndef WITNESS_IR_MODULE_H
#define WITNESS_IR_MODULE_H

#include "absl/container/flat_hash_map.h"
#include "witness/IR/Context.h"
#include "witness/IR/Declaration.h"
#include "witness/IR/Witness.h"
#include "witness/Support/InternTable.h"

namespace witness {

/// Stored modules hold these numbers: only ever append.
enum class Stage : uint8_t { Unspecified, Raw, Canonical, Lowered };
StringRef spell(Stage stage);

/// What functions and globals have in common.
struct Symbol {
  NameId name;
  TypeId type;
  Linkage linkage = Linkage::Default;
  Location location;
  /// Such as `[serialized] [ossa]`. A profile's `!function_entry_count(1)`,
  /// which is written after the type, comes last.
  Phrase attributes;
  /// A function's blocks or a global's static initializer, if it has them.
  const Body *body = nullptr;
};

struct Function : Symbol {
  Linkage effectiveLinkage() const { return resolveDefault(linkage, body); }

  /// The lines such as `[%0: noescape]` that the optimizer puts before the
  /// first block.
  ArrayRef<NameId> effects;
};

struct Global : Symbol {};

/// Stored modules hold these numbers: only ever append.
enum class TableKind : uint8_t {
  VTable,
  WitnessTable,
  DefaultWitnessTable,
  DefaultOverrideTable,
  MoveOnlyDeinit,
  CoverageMap,
  // These two are all header.
  Property,
  Scope,
};
inline constexpr TableKind lastTableKind = TableKind::Scope;

/// The keyword that starts a table, such as `sil_vtable`.
StringRef spell(TableKind kind);

struct Table {
  struct Entry {
    Phrase phrase;
    Location location;
  };

  TableKind kind;
  /// Whether the entries' braces are written.
  bool isDefinition = false;
  Location location;
  /// What follows the keyword.
  Phrase header;
  ArrayRef<Entry> entries;
};

/// Stored modules hold these numbers: only ever append.
enum class ItemKind : uint8_t { Declaration, Global, Function, Witness, Table };

/// One top-level item: an index into the module's store of its kind.
struct Item {
  friend bool operator==(Item, Item) = default;

  ItemKind kind;
  uint32_t index;
};

/// A module holds whatever is added to it, valid or not; it is for the verifier
/// to object. Where a name or a key is taken twice, lookups find the first.
class Module {
public:
  explicit Module(Context &context) : context(context) {}
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;

  DeclarationId add(const Declaration &declaration);
  GlobalId add(const Global &global);
  FunctionId add(const Function &function);
  WitnessId add(const Witness &witness);
  TableId add(const Table &table);
  /// Adds all items of a module whose ids mean the same here. It takes no look
  /// at their bodies and types, which may be in another core's cache.
  void addAll(const Module &other);

  /// Makes room for so many items in all.
  void reserve(size_t numItems, size_t numFunctions, size_t numWitnesses);

  /// Changes an item in place. Its name or key must stay the same.
  void replace(FunctionId id, const Function &function);
  void replace(WitnessId id, const Witness &witness);

  /// Takes items out, in time linear in the module, so give them all at once.
  /// Later items move up, and their ids change. What refers to a removed item
  /// stays, for the verifier to object to.
  void remove(ArrayRef<FunctionId> ids);
  void remove(ArrayRef<WitnessId> ids);

  const Declaration &operator[](DeclarationId id) const {
    return allDeclarations[id.index];
  }
  const Global &operator[](GlobalId id) const { return allGlobals[id.index]; }
  const Function &operator[](FunctionId id) const {
    return allFunctions[id.index];
  }
  const Witness &operator[](WitnessId id) const {
    return allWitnesses[id.index];
  }
  const Table &operator[](TableId id) const { return allTables[id.index]; }

  ArrayRef<Item> items() const { return allItems; }
  ArrayRef<Declaration> declarations() const { return allDeclarations; }
  ArrayRef<Global> globals() const { return allGlobals; }
  ArrayRef<Function> functions() const { return allFunctions; }
  ArrayRef<Witness> witnesses() const { return allWitnesses; }
  ArrayRef<Table> tables() const { return allTables; }

  /// That of a function, or else 0. It takes no look at the body, which would
  /// make verifying 10,000 built witnesses take 5% longer.
  uint32_t numInstructions(Item item) const {
    return item.kind == ItemKind::Function ? instructionCounts[item.index] : 0;
  }

  /// Calls `visitor` with what the item stands for.
  template <typename Visitor>
  void visit(Item item, Visitor &&visitor) const {
    switch (item.kind) {
    case ItemKind::Declaration:
      return visitor(allDeclarations[item.index]);
    case ItemKind::Global:
      return visitor(allGlobals[item.index]);
    case ItemKind::Function:
      return visitor(allFunctions[item.index]);
    case ItemKind::Witness:
      return visitor(allWitnesses[item.index]);
    case ItemKind::Table:
      return visitor(allTables[item.index]);
    }
  }

  // Lookups take constant time, and give none if there is no such item.
  FunctionId findFunction(NameId symbol) const {
    return functionsByName.lookup(symbol);
  }
  GlobalId findGlobal(NameId name) const;
  /// Generic parameters may have other names, and requirements another order.
  WitnessId findWitness(const WitnessKey &key) const;
  /// None also if the original has several.
  WitnessId findOnlyWitness(NameId original) const {
    FirstWitness first = firstWitnesses.lookup(original);
    return first.hasMore ? WitnessId() : first.id;
  }

  /// Whether the mandatory passes are known to have run.
  bool isCanonical() const {
    return stage == Stage::Canonical || stage == Stage::Lowered;
  }

  Context &context;
  Stage stage = Stage::Unspecified;
  /// The Swift module's name, where it was given. SIL text does not hold it.
  NameId name;

private:
  template <typename IdT, typename T>
  IdT append(ItemKind kind, std::vector<T> &store, const T &item);
  template <typename IdT, typename T>
  void erase(ItemKind kind, std::vector<T> &store, ArrayRef<IdT> ids);
  WitnessKey canonicalKeyOf(uint32_t index) const;
  void indexFunction(uint32_t index, uint32_t numInstructions);
  /// The key must be canonical.
  void indexWitness(uint32_t index, const WitnessKey &key);

  std::vector<Item> allItems;
  std::vector<Declaration> allDeclarations;
  std::vector<Global> allGlobals;
  std::vector<Function> allFunctions;
  std::vector<uint32_t> instructionCounts;
  std::vector<Witness> allWitnesses;
  std::vector<Table> allTables;
  SideTable<NameId, FunctionId> functionsByName;
  absl::flat_hash_map<NameId, GlobalId> globalsByName;
  /// A witness is in the first of these three that has room for it. Most
  /// originals have one, and most others differ in their parameters. Without
  /// the first, parsing 10,000 witnesses takes 5% longer; without the second,
  /// 100,000 keys on one original take 28% longer from text to text.
  struct FirstWitness {
    WitnessId id;
    bool hasMore = false;
  };
  SideTable<NameId, FirstWitness> firstWitnesses;
  SideTable<IndexSubsetId, WitnessId> witnessesByParameters;
  InternTable furtherWitnesses;
  /// That of each witness, canonical.
  std::vector<TypeId> keySignatures;
};

} // namespace witness

#endif // WITNESS_IR_MODULE_H
