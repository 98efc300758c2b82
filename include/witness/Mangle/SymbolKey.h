// Plain data for all that the symbol of a witness or derivative says.

#ifndef WITNESS_MANGLE_SYMBOLKEY_H
#define WITNESS_MANGLE_SYMBOLKEY_H

#include "llvm/ADT/SmallBitVector.h"

#include <optional>
#include <string>
#include <vector>

namespace witness::mangle {

struct SymbolSignature;

/// A type in a generic signature. The fields that a kind does not use stay
/// empty, and the functions below fill in the others.
struct SymbolType {
  enum class Kind : uint8_t {
    GenericParameter,
    Member,
    Tuple,
    Class,
    Enum,
    Struct,
    Protocol,
    TypeAlias,
  };

  static SymbolType getParameter(unsigned depth, unsigned index);

  /// swiftc names the protocol that declares the member only if `base` conforms
  /// to several. Implied conformances count, but not a protocol that another of
  /// them refines, nor Copyable and Escapable.
  static SymbolType getMember(SymbolType base, std::string name);
  static SymbolType getMember(SymbolType base, std::string name,
                              SymbolType protocol);

  static SymbolType getTuple(std::vector<SymbolType> elements);

  static SymbolType getNominal(Kind kind, std::string module, std::string name);
  static SymbolType getNominal(Kind kind, std::string module, std::string name,
                               std::vector<SymbolType> arguments);

  bool isNominal() const { return kind >= Kind::Class; }
  bool operator==(const SymbolType &other) const;

  Kind kind = Kind::GenericParameter;
  unsigned depth = 0;
  unsigned index = 0;
  /// The module that declares a nominal type, be it in an extension.
  std::string module;
  std::string name;
  /// The discriminator of the file that a private type is in.
  std::string file;
  /// The label that this type has as an element of a tuple.
  std::string label;
  /// The generic arguments, or the elements of a tuple.
  std::vector<SymbolType> arguments;

  // Each of these has at most one element.

  /// The base of a member, or the type that a nominal type is nested in.
  std::vector<SymbolType> parent;
  /// The protocol that qualifies a member.
  std::vector<SymbolType> protocol;
  /// The signature of the constrained extension that declares a nested type.
  std::vector<SymbolSignature> extension;
};

struct SymbolRequirement {
  enum class Kind : uint8_t {
    // These three have a constraint.
    Conformance,
    Superclass,
    SameType,
    /// The layout requirement, of which Swift source has only this one.
    AnyObject,
    // The subject of the rest is a generic parameter.
    SameShape,
    NotCopyable,
    NotEscapable,
    /// `each T` and `let N: Int`, which come before all other requirements.
    Pack,
    Value,
  };

  bool operator==(const SymbolRequirement &) const = default;

  Kind kind = Kind::Conformance;
  SymbolType subject;
  /// The right side, which `SameShape` and `Value` have too. Other kinds ignore
  /// it.
  SymbolType constraint;
};

struct SymbolSignature {
  bool operator==(const SymbolSignature &) const = default;

  /// The number of generic parameters at each depth.
  std::vector<unsigned> parameterCounts;
  /// Mangled in this order, which must be the canonical one that swiftc prints.
  std::vector<SymbolRequirement> requirements;
};

enum class AutoDiffKind : uint8_t {
  ForwardWitness,
  ReverseWitness,
  NormalWitness,
  LinearWitness,
  JVP,
  VJP,
  Differential,
  Pullback,
  JVPVTableThunk,
  VJPVTableThunk,
};

constexpr bool isWitness(AutoDiffKind kind) {
  return kind <= AutoDiffKind::LinearWitness;
}

struct SymbolKey {
  bool operator==(const SymbolKey &) const = default;

  /// The original's symbol as SIL has it: mangled with a prefix, or a C name.
  std::string original;
  AutoDiffKind kind = AutoDiffKind::ReverseWitness;
  /// Each bit is a letter of the symbol, so the sizes matter.
  llvm::SmallBitVector parameters;
  llvm::SmallBitVector results;
  std::optional<SymbolSignature> signature;
};

} // namespace witness::mangle

#endif // WITNESS_MANGLE_SYMBOLKEY_H
