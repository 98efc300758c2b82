// Tells apart the types that several modules declare under one name.

#ifndef WITNESS_TRANSFORM_NAMESPACES_H
#define WITNESS_TRANSFORM_NAMESPACES_H

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "witness/IR/Module.h"

namespace witness {

/// SIL prints no modules, so a program's `Range` looks like the library's. Here
/// it becomes `Model.Range`, as one name, wherever it is the one in scope. The
/// modules that Swift's own spelling of a type has are taken off.
class Namespaces {
public:
  Namespaces(Context &context, ArrayRef<const Module *> modules);

  /// For each module one with its declarations, tables and functions' types, in
  /// the new names.
  ArrayRef<const Module *> modules() const { return renamed; }
  /// The module that one of those stands for.
  const Module *originalOf(const Module *module) const;

  bool renamesIn(const Module *client) const { return scopes.contains(client); }
  /// A type as `client` writes it.
  TypeId rename(TypeId type, const Module *client);

  /// The name that a type had.
  StringRef writtenNameOf(NameId name) const {
    return context[name].substr(context[name].rfind('.') + 1);
  }

private:
  struct Homonym {
    const Declaration *declaration;
    const Module *module;
    NameId uniqueName;
    /// Then only the number of generic arguments tells them apart.
    bool hidesLibraryType;
  };
  struct Scope {
    absl::flat_hash_map<NameId, Homonym> homonyms;
    /// The names that may stand before a type, as in `Model.Point`.
    absl::flat_hash_set<NameId> modules;
  };
  enum class Place : uint8_t { Body, Declaration, ExtendedType };

  void addHomonyms(NameId name, llvm::MutableArrayRef<Homonym> homonyms,
                   ArrayRef<const Module *> clients);
  TypeId rename(TypeId type, const Scope &scope, Place place);
  Phrase rename(Phrase phrase, const Scope &scope);
  Declaration rename(Declaration declaration, const Scope &scope);
  const Module *rename(const Module &module, const Scope &scope);

  Context &context;
  absl::node_hash_map<const Module *, Scope> scopes;
  /// By the name of a module and that of its type.
  absl::flat_hash_map<std::pair<NameId, NameId>, NameId> uniqueNames;
  absl::flat_hash_map<std::tuple<TypeId, const Scope *, Place>, TypeId> types;
  SmallVector<const Module *> renamed;
  std::vector<std::pair<std::unique_ptr<Module>, const Module *>> copies;
};

} // namespace witness

#endif // WITNESS_TRANSFORM_NAMESPACES_H
