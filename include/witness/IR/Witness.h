// Differentiability witnesses and their keys.

#ifndef WITNESS_IR_WITNESS_H
#define WITNESS_IR_WITNESS_H

#include "witness/IR/Flags.h"
#include "witness/IR/Ids.h"
#include "witness/IR/Linkage.h"

namespace witness {

class Context;
class PhraseView;

/// Stored modules hold these numbers: only ever append.
enum class DifferentiabilityKind : uint8_t { Reverse, Forward, Normal, Linear };

StringRef spell(DifferentiabilityKind kind);
std::optional<DifferentiabilityKind>
parseDifferentiabilityKind(StringRef spelling);

enum class DerivativeKind : uint8_t { JVP, VJP };
inline constexpr DerivativeKind derivativeKinds[] = {DerivativeKind::JVP,
                                                     DerivativeKind::VJP};

/// `jvp` or `vjp`.
StringRef spell(DerivativeKind kind);

/// What is differentiated with respect to what, and under which requirements.
struct Configuration {
  friend bool operator==(const Configuration &,
                         const Configuration &) = default;

  DifferentiabilityKind kind = DifferentiabilityKind::Reverse;
  IndexSubsetId parameters;
  IndexSubsetId results;
  /// Having none differs from having the original's.
  TypeId signature;
};

/// What the operands of a differentiability instruction select.
Configuration configurationOf(Context &context, const PhraseView &phrase);
/// Its `[jvp]` or `[vjp]`, if it has one.
std::optional<DerivativeKind> derivativeKindOf(Flags flags);

struct WitnessKey {
  friend bool operator==(const WitnessKey &, const WitnessKey &) = default;

  template <typename H>
  friend H AbslHashValue(H state, const WitnessKey &key) {
    const Configuration &c = key.configuration;
    return H::combine(std::move(state), key.original, c.kind, c.parameters,
                      c.results, c.signature);
  }

  NameId original;
  Configuration configuration;
};

/// The key with a canonical signature.
WitnessKey canonicalKey(Context &context, WitnessKey key);

/// `@name : $type`.
struct FunctionRef {
  explicit operator bool() const { return bool(name); }

  NameId name;
  TypeId type;
  Location location;
};

struct Witness {
  WitnessKey key() const { return {original.name, configuration}; }
  FunctionRef &derivative(DerivativeKind kind) {
    return kind == DerivativeKind::JVP ? jvp : vjp;
  }
  const FunctionRef &derivative(DerivativeKind kind) const {
    return kind == DerivativeKind::JVP ? jvp : vjp;
  }
  Linkage effectiveLinkage() const {
    return resolveDefault(linkage, isDefinition);
  }

  FunctionRef original;
  Configuration configuration;
  /// Only a definition has these, and it may lack either.
  FunctionRef jvp, vjp;
  Linkage linkage = Linkage::Default;
  bool isDefinition = false;
  bool isSerialized = false;
  bool isDefault = false;
  /// The 2019 spelling has no kind, and may name undeclared functions.
  bool uses2019Spelling = false;
  /// The List in that spelling's `[where ...]`. The configuration's signature
  /// is then the original's with these requirements added.
  TypeId whereClause;
  Location location;
};

} // namespace witness

#endif // WITNESS_IR_WITNESS_H
