// The tangent types and layouts that derivative types are made from.

#ifndef WITNESS_IR_TYPESYSTEM_TANGENTSPACES_H
#define WITNESS_IR_TYPESYSTEM_TANGENTSPACES_H

#include "witness/IR/TypeSystem/TypeResolver.h"
#include "witness/IR/TypeSystem/TypeSystem.h"

namespace witness {

struct Tangent {
  /// None if the type is not differentiable. Unknown parts are `some` types.
  TypeId type;
  /// What it would take to be sure that there is a tangent at all.
  TypeId doubt;
  /// Set along with no type, if another file could add the conformance.
  TypeId extensible;
};

/// The layouts that a type may have, as far as the text says.
struct LayoutRange {
  LayoutRange() = default;
  LayoutRange(Layout layout) : least(layout), most(layout) {}
  LayoutRange(Layout least, TypeId doubt)
      : least(least), most(Layout::AddressOnly), doubt(doubt) {}

  /// Makes this the layout of an aggregate that also holds `member`.
  void include(const LayoutRange &member);

  Layout least = Layout::Trivial, most = Layout::Trivial;
  /// The type that leaves the range open.
  TypeId doubt;
};

class TangentSpaces final : public TypeResolver {
public:
  TangentSpaces(Context &context, ArrayRef<const Module *> modules,
                TangentHook hook)
      : TypeResolver(context, modules), hook(std::move(hook)) {}

  /// The type is reduced. Its tangent is not.
  Tangent tangentOf(TypeId type, GenericEnvironment &environment);
  LayoutRange layoutOf(TypeId type, GenericEnvironment &environment);

private:
  /// Keyed by type and signature. An answer is missing while it is computed.
  template <typename Answer>
  using Answers =
      absl::flat_hash_map<std::pair<TypeId, TypeId>, std::optional<Answer>>;

  TypeId projectTangent(TypeId type) override;
  Tangent undecidedTangentOf(TypeId type) {
    return {unknown(context.getMember(type, names::tangentVector)), type};
  }
  Tangent computeTangent(TypeId type, GenericEnvironment &environment);
  bool isRetroactive(const Nominal &nominal, TypeId type,
                     GenericEnvironment &environment);
  Tangent tangentOfParameter(TypeId type, GenericEnvironment &environment);
  Tangent tangentOfTuple(TypeNode tuple, GenericEnvironment &environment);
  Tangent tangentOfStandard(const Nominal &nominal, TypeId type,
                            GenericEnvironment &environment);
  Tangent tangentOfDeclared(const Nominal &nominal, TypeId type,
                            GenericEnvironment &environment);
  /// The conditions under which a type conforms, or the reason that it does
  /// not.
  Tangent checkConformance(const Nominal &nominal, TypeId type,
                           GenericEnvironment &environment);
  Tangent checkConditions(ArrayRef<TypeId> conditions, TypeId scope,
                          TypeId type, GenericEnvironment &environment);

  LayoutRange computeLayout(TypeId type, GenericEnvironment &environment);
  LayoutRange layoutOfStandard(const Nominal &nominal, TypeId type,
                               GenericEnvironment &environment);
  LayoutRange layoutOfDeclared(const Nominal &nominal, TypeId type,
                               GenericEnvironment &environment);
  LayoutRange layoutOfExistential(TypeId constraint);
  bool isExportedAndUnfrozen(const Nominal &nominal);
  bool mayEvolve(const Module &module);

  TangentHook hook;
  Answers<Tangent> tangents;
  Answers<LayoutRange> layouts;
  absl::flat_hash_map<const Module *, bool> evolving;
};

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_TANGENTSPACES_H
