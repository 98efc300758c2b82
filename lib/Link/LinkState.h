// What the passes of the linker decide about each input.

#ifndef WITNESS_LIB_LINK_LINKSTATE_H
#define WITNESS_LIB_LINK_LINKSTATE_H

#include "absl/container/flat_hash_set.h"
#include "witness/Link/Linker.h"

namespace witness {

/// How well an item stands for its name, best first.
enum class Strength : uint8_t {
  /// Two of these clash.
  Definition,
  /// Any number of files may have the same one.
  Shared,
  /// The body of what is defined elsewhere.
  Copy,
  Declaration,
};
Strength strengthOf(Linkage linkage, bool hasBody);

struct LinkInput {
  NameId renamed(NameId symbol) const {
    auto found = newNames.find(symbol);
    return found == newNames.end() ? symbol : found->second;
  }
  void drop(ItemKind kind, size_t index) {
    dropped[size_t(kind)].set(Id<Item>(index), true);
  }
  bool isKept(Item item) const {
    return !dropped[size_t(item.kind)].lookup(Id<Item>(item.index));
  }

  Provider &provider;
  const Module &module;
  /// For private symbols whose name another file uses too.
  absl::flat_hash_map<NameId, NameId> newNames;
  /// A module has one witness for each key. One that is not visible to another
  /// file with the same key moves to a copy of its original, by minimal key.
  absl::flat_hash_map<WitnessKey, NameId> newOriginals;
  SideTable<Id<Item>, uint8_t> dropped[size_t(ItemKind::Table) + 1];
};

struct LinkState {
  /// `name.1`, or the next that is free.
  NameId makeUniqueName(NameId name);
  WitnessKey minimalKey(const WitnessKey &key, TypeId original) {
    return key.configuration.signature
               ? path.typeSystem().minimalKey(key, original)
               : key;
  }
  template <typename... Arguments>
  Diagnostic &warn(Diag kind, Location location,
                   const Arguments &...arguments) {
    Diagnostic warning = Diagnostics().report(kind, location, arguments...);
    if (options.strict)
      warning.severity = Severity::Error;
    return diagnostics.add(std::move(warning));
  }

  Context &context;
  SearchPath &path;
  Diagnostics &diagnostics;
  const LinkOptions &options;
  std::vector<LinkInput> inputs;
  /// Every symbol, with the last suffix that was tried for it.
  absl::flat_hash_map<NameId, uint32_t> suffixes;
  /// The derivatives of witnesses that clash, which need no error of their own.
  absl::flat_hash_set<NameId> reportedSymbols;
  /// The copies of originals to make: the new name, and the old.
  std::vector<std::pair<NameId, NameId>> copiedOriginals;
};

/// Chooses the witnesses to keep. Private symbols must have their new names.
std::vector<Dependency> resolveWitnesses(LinkState &state);

/// Choose the Swift declarations and the tables to keep.
void resolveDeclarations(LinkState &state);
void resolveTables(LinkState &state);

} // namespace witness

#endif // WITNESS_LIB_LINK_LINKSTATE_H
