// The Swift declarations in a SIL file.

#ifndef WITNESS_IR_DECLARATION_H
#define WITNESS_IR_DECLARATION_H

#include "witness/IR/Ids.h"
#include "witness/Support/LLVM.h"

namespace witness {

/// Stored modules hold these numbers: only ever append.
enum class DeclarationKind : uint8_t {
  /// Functions, operators and all else that no tangent or layout depends on.
  Other,
  Import,
  TypeAlias,
  AssociatedType,
  Variable,
  Case,
  Struct,
  Enum,
  Class, ///< Also actors.
  Protocol,
  Extension,
};
inline constexpr DeclarationKind lastDeclarationKind =
    DeclarationKind::Extension;

/// Stored modules hold these numbers.
enum DeclarationFlags : uint8_t {
  IsStored = 1,
  IsStatic = 2,
  IsNoDerivative = 4,
  IsIndirect = 8,
  IsWeak = 16,
  IsFrozen = 32,
  /// Public, open, package or `@usableFromInline`.
  IsExported = 64,
};

/// The text is what gets printed. The other fields are what was understood of
/// it, and any of them may be missing.
struct Declaration {
  bool hasMembers() const {
    using enum DeclarationKind;
    return kind == Struct || kind == Enum || kind == Class ||
           kind == Protocol || kind == Extension;
  }
  bool has(DeclarationFlags flag) const { return flags & flag; }

  DeclarationKind kind = DeclarationKind::Other;
  uint8_t flags = 0;
  /// The declaration without comments; up to the `{` if it has members.
  NameId text;
  NameId name;
  /// The type of a variable, the target of an alias or an extension, or a List
  /// with one Labeled tuple for each case.
  TypeId type;
  /// Lists: the generic parameters, the inherited types, and the `where`
  /// clause.
  TypeId parameters, inherited, requirements;
  ArrayRef<Declaration> members;
  Location location;
};

} // namespace witness

#endif // WITNESS_IR_DECLARATION_H
