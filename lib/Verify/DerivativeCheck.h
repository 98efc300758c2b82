// Says in words how a derivative's type differs from the expected one.

#ifndef WITNESS_LIB_VERIFY_DERIVATIVECHECK_H
#define WITNESS_LIB_VERIFY_DERIVATIVECHECK_H

#include "witness/IR/TypeSystem/Derivation.h"

namespace witness {

/// Checks the JVP and the VJP of one derivation. Where a tangent is unknown,
/// the first of them settles it for the second.
class DerivativeCheck {
public:
  struct Tolerance {
    Strictness strictness = Strictness::Exact;
    /// 2019 linear maps have no `@substituted`, and may reduce their tangents.
    bool anyAbstraction = false;
    /// Lowering may pass large values by address.
    bool anyConvention = false;
  };

  DerivativeCheck(const Derivation &derivation, Tolerance tolerance)
      : derivation(derivation), types(derivation.types), context(types.context),
        tolerance(tolerance), doubt(derivation.findDoubt()) {}

  /// The first difference, or an empty string. `actual` is canonical.
  std::string findDifference(DerivativeKind kind, TypeId actual);

  /// What keeps the check from being a full one, if anything.
  TypeId getDoubt() const { return doubt; }

private:
  std::string compareAttributes(StringRef owner, ArrayRef<NameId> actual,
                                ArrayRef<NameId> expected);
  std::string compareSignatures(TypeId actual);
  std::string compareEntries(StringRef noun, ArrayRef<TypeId> actual,
                             ArrayRef<TypeId> expected);
  std::string compareLinearMap(DerivativeKind kind, TypeId entry);
  std::string compareSlots(StringRef mapName, StringRef noun,
                           ArrayRef<TypeId> actual, ArrayRef<MapSlot> expected);
  std::string compareTangent(TypeId actual, const Selected &source);
  std::string compareConvention(const Slot &actual, const MapSlot &expected);
  std::string quote(TypeId type) const;

  /// What an earlier derivative has shown about a selected value.
  struct Evidence {
    TypeId tangent;
    /// A bit for each layout that fits the conventions so far.
    unsigned layouts = ~0U;
  };

  const Derivation &derivation;
  TangentSpaces &types;
  Context &context;
  Tolerance tolerance;
  TypeId doubt;
  absl::flat_hash_map<const Selected *, Evidence> evidence;
};

/// Such as "1 parameter" and "2 parameters".
std::string counted(size_t count, StringRef noun);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_DERIVATIVECHECK_H
