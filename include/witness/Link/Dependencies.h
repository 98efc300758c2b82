// What each item of a module needs of the others.

#ifndef WITNESS_LINK_DEPENDENCIES_H
#define WITNESS_LINK_DEPENDENCIES_H

#include "absl/container/flat_hash_map.h"
#include "witness/IR/Module.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

enum class Need : uint8_t {
  /// The item names the other one.
  Definition,
  /// A debug scope names a function, whose body it can do without.
  Declaration,
  /// The other one may be used without being named: an extension, a table or an
  /// operator of a type that the item names, or in raw SIL a function's
  /// witness.
  Companion,
};

struct NeededItem {
  /// Among the module's items.
  uint32_t position;
  Need need;
};

/// Types go by their unqualified names, so it may find too much. It is out of
/// date once the module changes.
class Dependencies {
public:
  explicit Dependencies(const Module &module);

  /// Those of the item at this position. They may repeat, and include itself.
  std::vector<NeededItem> of(uint32_t position, bool withBody = true);

private:
  using List = SmallVector<NeededItem, 1>;

  void index(const Declaration &declaration, uint32_t position);
  void index(const Symbol &symbol, uint32_t position);
  void index(const Witness &witness, uint32_t position);
  void index(const Table &table, uint32_t position);
  void indexCompanion(TypeId type, uint32_t position);
  void indexOperator(const Declaration &declaration, uint32_t position);

  void add(const Declaration &declaration);
  void add(const Symbol &symbol);
  void add(const Witness &witness);
  void add(const Table &table);
  void add(const PhraseView &phrase, Need ofSymbols = Need::Definition);
  void add(TypeId type);
  void addType(StringRef name);
  void addSymbol(NameId name, Need need = Need::Definition);

  const Module &module;
  Context &context;
  llvm::StringMap<List> types;
  absl::flat_hash_map<NameId, List> symbols, witnesses;
  absl::flat_hash_map<uint32_t, uint32_t> scopes;

  /// For each type, the last call of `of` that has met it.
  SideTable<TypeId, uint32_t> visits;
  uint32_t visit = 0;
  bool readsBody = true;
  std::vector<NeededItem> found;
};

} // namespace witness

#endif // WITNESS_LINK_DEPENDENCIES_H
