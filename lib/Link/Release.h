// The types that one release of a module declares, as its clients see them.

#ifndef WITNESS_LIB_LINK_RELEASE_H
#define WITNESS_LIB_LINK_RELEASE_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Module.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace witness {

/// A struct, enum, class, protocol or type alias.
struct DeclaredType {
  bool is(DeclarationKind kind) const { return declaration->kind == kind; }

  const Declaration *declaration;
  /// Such as `Point.TangentVector`, without generic arguments.
  TypeId path;
  /// Null at the top level, and in an extension of another module's type.
  const DeclaredType *parent = nullptr;
  bool isExported = false;
  bool isTangent = false;
  SmallVector<const Declaration *, 1> extensions;
  /// A class's vtable, or some conformance to a protocol.
  const Table *table = nullptr;
};

/// Such as `struct`.
StringRef keywordOf(const DeclaredType &type);

bool isDifferentiableProtocol(const Context &context, TypeId path);

struct Conformance {
  TypeId type, protocol;
  const Table *table;
};

class Release {
public:
  /// `hasEvolution` says so of a module that shows no sign of it.
  Release(const Module &module, bool hasEvolution);

  const DeclaredType *find(TypeId path) const {
    return byPath.lookup(path.index);
  }
  /// By a path that is spelled `A.B`.
  const DeclaredType *find(StringRef path) const;
  /// What a canonical type names, where it is written inside `scope`.
  const DeclaredType *resolve(TypeId type, const DeclaredType *scope) const;
  /// Visits the path of each nominal type in `type`, which may be none.
  void forEachMention(TypeId type, const DeclaredType *scope,
                      function_ref<void(TypeId)> visit) const;

  /// The superclass and the protocols that a type lists, and all that those
  /// list in turn, nearest first. Another module's types list nothing.
  SmallVector<TypeId> ancestorsOf(const DeclaredType &type) const;

  /// Whether library evolution hides the type's layout and table from clients.
  bool isResilient(const DeclaredType &type) const {
    return hasEvolution && !type.declaration->has(IsFrozen);
  }
  /// The same for a table, which `@frozen` does not fix.
  bool hasResilientTables() const { return hasEvolution; }

  /// Whether the module's code may dispatch to a member such as `Shape.area`.
  bool mayCall(StringRef member);

  const Module &module;
  Context &context;
  std::deque<DeclaredType> types;
  /// The exported ones, by the paths of the type and the protocol.
  llvm::MapVector<std::pair<uint64_t, uint64_t>, Conformance> conformances;

private:
  void addTypes(const Declaration *container, TypeId parent);
  void addTable(const Table &table);

  /// By the index of the path.
  llvm::DenseMap<uint64_t, DeclaredType *> byPath;
  std::vector<std::pair<TypeId, const Declaration *>> extensions;
  bool hasEvolution, hasBodies;
  std::optional<absl::flat_hash_set<std::string>> calledMembers;
};

} // namespace witness

#endif // WITNESS_LIB_LINK_RELEASE_H
