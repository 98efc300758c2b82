// Finds what modules and the standard library say about a named type.

#ifndef WITNESS_IR_TYPESYSTEM_TYPECATALOG_H
#define WITNESS_IR_TYPESYSTEM_TYPECATALOG_H

#include "absl/container/node_hash_map.h"
#include "witness/IR/Module.h"
#include "witness/IR/NominalType.h"
#include "witness/IR/TypeSystem/StandardLibrary.h"

#include <deque>

namespace witness {

/// All that is said about one struct, enum, class, protocol or type alias.
struct Nominal {
  bool isKnown() const {
    return !isAmbiguous &&
           (declaration || standard || standardProtocol || standardDeclaration);
  }
  DeclarationKind kind() const;

  /// The qualified name: the type without generic arguments.
  TypeId path;
  const Declaration *declaration = nullptr;
  const Module *declaringModule = nullptr;
  const StandardType *standard = nullptr;
  const StandardProtocol *standardProtocol = nullptr;
  /// Stands in for the declaration, unless a module has one.
  const StandardDeclaration *standardDeclaration = nullptr;
  SmallVector<const Declaration *, 1> extensions;
  /// Its witness tables, and the module that holds each.
  SmallVector<std::pair<const Table *, const Module *>, 2> conformances;
  /// SIL does not print modules or local contexts, so one name can be two
  /// types.
  bool isAmbiguous = false;
  /// Inlined code may mean another module's type by the name.
  bool mayHideAnother = false;
};

/// A witness table's header.
struct ConformanceHeader {
  static ConformanceHeader decode(Context &context, const Table &table);

  /// As written, for the names in the entries.
  TypeId scope;
  /// Both canonical.
  TypeId type, protocol;
  NameId module;
};

struct Protocol {
  SmallVector<NameId, 2> associatedTypes;
  /// Canonical, with τ_0_0 for `Self`.
  SmallVector<TypeId, 4> requirements;
};

class TypeCatalog {
public:
  TypeCatalog(Context &context, ArrayRef<const Module *> modules);

  /// Sets a flag of these types and of those in them. Must come before
  /// questions.
  void mark(ArrayRef<NameId> names, bool Nominal::*flag);

  /// Stands in for a declaration that no module has. It must outlive this, and
  /// come before questions.
  void assume(const StandardDeclaration &declaration);

  /// Fails unless it is a struct about whose name nothing has been asked.
  bool tryAdd(const Declaration &declaration, const Module &module);

  /// `type` is canonical. Gives null unless it is a name or a member of one.
  const Nominal *find(TypeId type);
  /// The entry for `name` within `parent`, if anything is said about it.
  const Nominal *findNested(const Nominal &parent, NameId name);
  const Nominal *parentOf(const Nominal &nominal);

  /// The stored properties and cases of a struct, an enum or a class, among
  /// other members. Nothing unless a declaration gives them.
  std::optional<ArrayRef<Declaration>> membersOf(const Nominal &nominal);

  /// Whether it is declared `~Copyable` or `~Escapable`.
  bool suppressesConformance(const Nominal &nominal) const;

  /// Gives null for a protocol whose declaration has not been seen.
  const Protocol *findProtocol(TypeId type);

  /// The signature, as written, that declares the generic parameters of a type
  /// and of its parents.
  TypeId scopeOf(const Nominal &nominal);

  /// The generic arguments of a type and of its parents, outermost first.
  SmallVector<TypeId, 4> argumentsOf(TypeId type) const {
    return genericArgumentsOf(context, type);
  }

  /// The type itself, with generic parameters as its arguments.
  TypeId declaredTypeOf(const Nominal &nominal);

  /// The requirements that a declaration states for `subject`, by inheritance
  /// and in its `where` clause.
  SmallVector<TypeId, 4> requirementsOf(const Declaration &declaration,
                                        TypeId subject);

  Context &context;
  /// The width of `Int`. Must be set before questions.
  unsigned wordBits = 64;
  /// Whether a function or a metatype may keep Swift's spelling where SIL has
  /// another. That will do for layouts, but not for comparing types. Must be
  /// set before questions.
  bool keepsFormalTypes = false;
  /// Set by those who ask, once an answer may depend on the questions before
  /// it: a recursion was circular or too deep, or requirements were found to
  /// conflict.
  bool dependsOnOrder = false;

private:
  void add(const Declaration &declaration, TypeId parentPath,
           const Module &module);
  void add(const Table &table, const Module &module);
  Nominal &entryFor(TypeId path);
  bool isStandardLibrary(const Module &module);

  TypeId parametersOf(const Nominal &nominal);
  Protocol readProtocol(const Declaration &declaration);
  Protocol readProtocol(const StandardProtocol &standard);

  std::deque<Nominal> nominals;
  SideTable<TypeId, Nominal *> nominalsByPath;
  absl::node_hash_map<TypeId, Protocol> protocols;
  SideTable<TypeId, std::optional<TypeId>> scopes;
  absl::flat_hash_map<const Nominal *, ArrayRef<Declaration>> standardMembers;
  absl::flat_hash_map<const Module *, bool> standardLibraries;
};

/// Which of the toolchain's own modules this is, if it is one.
NameId libraryNameOf(const Module &module);

/// Whether the module has an `import` of that name.
bool imports(const Module &module, StringRef name);

bool isSameDeclaration(const Declaration &a, const Declaration &b);

/// A name without its backticks.
StringRef unquoted(StringRef name);

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_TYPECATALOG_H
