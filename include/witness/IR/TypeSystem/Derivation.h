// The types that the derivatives of one original must have.

#ifndef WITNESS_IR_TYPESYSTEM_DERIVATION_H
#define WITNESS_IR_TYPESYSTEM_DERIVATION_H

#include "witness/IR/FunctionType.h"
#include "witness/IR/TypeSystem/CallTypes.h"
#include "witness/IR/TypeSystem/TypeComparison.h"

namespace witness {

/// A parameter or a result that is differentiated.
struct Selected {
  /// Such as "parameter 2".
  std::string describe() const;

  bool isParameter;
  uint32_t index;
  Slot slot;
  Tangent tangent;
  LayoutRange layout;
  /// For a result that is an inout parameter: whether that is selected too.
  bool isSelectedInout = false;
};

/// A parameter or a result of a differential or a pullback.
struct MapSlot {
  Modifier conventionFor(Layout layout) const {
    return conventions[size_t(layout)];
  }
  /// Whether the layouts that the tangent may have all give one convention.
  bool hasKnownConvention() const {
    return conventionFor(source->layout.least) ==
           conventionFor(source->layout.most);
  }

  const Selected *source;
  std::array<Modifier, 3> conventions;
  bool isYield = false;
};

struct LinearMap {
  SmallVector<MapSlot, 8> parameters, results;
  bool isCoroutine = false;
};

/// Applies docs/derivative-types.md, as far as the text decides it.
class Derivation {
public:
  /// `original` is canonical, and the indices are in range. `signature` holds
  /// all requirements under which the derivatives exist.
  Derivation(TangentSpaces &types, FunctionType original,
             const Configuration &configuration, TypeId signature);

  /// A selected parameter or result that has no tangent.
  Selected *findNonDifferentiable();
  /// What is missing to know the derivatives' types in full, if anything.
  TypeId findDoubt() const;

  /// These need every tangent, be it an unknown one.
  LinearMap linearMap(DerivativeKind kind) const;
  TypeId derivativeType(DerivativeKind kind) const;
  /// Whether that is `actual`, which it tells without making a type.
  bool isDerivativeType(DerivativeKind kind, TypeId actual) const;

  /// Moves the tangents that depend on generic parameters to a `for` list.
  void abstract(FunctionType &map) const;

  TangentSpaces &types;
  GenericEnvironment &environment;
  /// The derivatives' type but for the linear map.
  FunctionType base;
  /// The parameters, and then the results.
  SmallVector<Selected, 8> selected;

private:
  FunctionType linearMapType(DerivativeKind kind) const;
  Selected select(bool isParameter, uint32_t index, TypeId entry);

  size_t numParameters;
};

/// Where a derivative has its linear map: after all results but the error.
size_t linearMapPosition(const Context &context, const FunctionType &original);

/// The signature of `original` with the requirements of `witnessSignature`.
TypeId combineSignatures(TangentSpaces &types, const FunctionType &original,
                         TypeId witnessSignature);

/// Adds `T : Differentiable` for what the selected types need it of.
TypeId requireDifferentiable(TangentSpaces &types, const FunctionType &original,
                             const Configuration &configuration,
                             TypeId signature);

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_DERIVATION_H
