// What is known of Swift's standard library without seeing it.

#ifndef WITNESS_IR_TYPESYSTEM_STANDARDLIBRARY_H
#define WITNESS_IR_TYPESYSTEM_STANDARDLIBRARY_H

#include "witness/IR/Context.h"
#include "witness/IR/Declaration.h"

namespace witness {

enum class TangentRule : uint8_t {
  None,
  /// None in the standard library, but packages are known to add one.
  Retroactive,
  Itself,
  Vector,   ///< Itself, if its scalar has a tangent.
  View,     ///< `Array<tangent of the element>.DifferentiableView`
  Optional, ///< `Optional<Wrapped>.TangentVector`
  Erased,   ///< `AnyDerivative`
};

enum class LayoutRule : uint8_t {
  Trivial,
  Loadable,
  AddressOnly,
  OfArguments,
  /// That of the tangent of its argument.
  OfTangent,
};

struct StandardType {
  bool hasTangent() const {
    return tangent != TangentRule::None && tangent != TangentRule::Retroactive;
  }

  StringRef name;
  /// Empty where it differs between platforms.
  StringRef module;
  DeclarationKind kind;
  StringRef parameters;
  TangentRule tangent;
  LayoutRule layout;
};

/// A struct, an enum or a class of the toolchain's core modules, as declared.
struct StandardDeclaration {
  /// The members as a module would declare them, where `Int` is so wide.
  ArrayRef<Declaration> readMembers(Context &context, unsigned wordBits) const;

  StringRef name;
  DeclarationKind kind;
  StringRef parameters;
  /// Whether its stored members are the same in all releases.
  bool isFrozen;
  /// Whether it is `~Copyable` or `~Escapable`.
  bool suppressesConformance;
  /// Such as `count: Int; base: Optional<Base.Index>`, if it is frozen. A case
  /// without a payload has `()`, and `_` is a type that is not spelled out.
  StringRef members;
};

struct StandardProtocol {
  StringRef name;
  StringRef module;
  bool isMarker;
  StringRef associatedTypes;
  /// Such as `Self : Equatable; Self.A == Self.B`.
  StringRef requirements;
};

/// `name` is qualified by its parents, as in `Array.DifferentiableView`.
const StandardType *findStandardType(StringRef name);
const StandardDeclaration *findStandardDeclaration(StringRef name);
const StandardProtocol *findStandardProtocol(StringRef name);

/// The builtin type in a number or a Bool, such as `FPIEEE32` for `Float`, or
/// an empty string. `Int` has 64 bits.
StringRef storageOf(StringRef name);

/// The target of an alias such as `CInt`, if all platforms agree on it.
StringRef findStandardAlias(StringRef name);

/// Whether it is a type of SwiftShims or _Concurrency that compiled code looks
/// into. Toolchains cannot print those modules.
bool isUnlistedToolchainType(StringRef name);

/// Whether a module comes with the compiler or the platform.
bool isToolchainModule(StringRef name);

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_STANDARDLIBRARY_H
