// Sees through type aliases, member types and same-type requirements.

#ifndef WITNESS_IR_TYPESYSTEM_TYPERESOLVER_H
#define WITNESS_IR_TYPESYSTEM_TYPERESOLVER_H

#include "witness/IR/TypeSystem/GenericEnvironment.h"
#include "witness/IR/TypeSystem/TypeSystem.h"

namespace witness {

/// All types here are canonical. Where the text does not say what a type is,
/// the result holds `some Name` in its place, which matches any type.
class TypeResolver {
public:
  TypeResolver(Context &context, ArrayRef<const Module *> modules)
      : context(context), catalog(context, modules) {}
  virtual ~TypeResolver() = default;

  GenericEnvironment &environmentOf(TypeId signature);

  /// Expands type aliases, and replaces each type parameter by the type that it
  /// is required to be, or else by the smallest that it equals.
  TypeId reduce(TypeId type, GenericEnvironment &environment);
  TypeId expandAliases(TypeId type) { return reduce(type, environmentOf({})); }

  /// Substitutes generic arguments, and looks up the members that they have.
  TypeId instantiate(TypeId type, const Signature &signature,
                     ArrayRef<TypeId> arguments);

  /// The member type `name` of a type.
  TypeId project(TypeId base, NameId name);

  /// A type as it is written in the declaration of `owner`, for the instance
  /// `type` of that declaration.
  TypeId resolveWritten(TypeId written, const Nominal &owner, TypeId type) {
    return expandAliases(substituteWritten(written, owner, type));
  }

  /// What a witness table of `type` gives for an associated type.
  TypeId findTypeWitness(const Nominal &nominal, TypeId type, NameId name);

  /// The superclass of a class, if it is known to have one.
  TypeId superclassOf(const Nominal &nominal, TypeId type);

  /// Nothing unless a declaration gives them all.
  std::optional<StoredMembers> storedMembersOf(const Nominal &nominal,
                                               TypeId type);

  /// Whether SIL spells a Swift type in another way, and that matters.
  bool needsLowering(TypeId type) const {
    return context[type].has(HasLowering) && !catalog.keepsFormalTypes;
  }

  TypeId unknown(TypeId description);
  /// The first name in `type` that stands for an unknown type.
  TypeId findUnknown(TypeId type) const;

  Context &context;
  TypeCatalog catalog;
  /// If set, gives the underlying type of an opaque result type, or none. Must
  /// be set before questions.
  std::function<TypeId(TypeId)> findUnderlyingType;

protected:
  /// Counts one level of a recursion that declarations drive, and so that may
  /// be circular.
  class Descent {
  public:
    explicit Descent(TypeResolver &resolver) : resolver(resolver) {
      ++resolver.depth;
      resolver.catalog.dependsOnOrder |= isTooDeep();
      resolver.numCuts += isTooDeep();
    }
    ~Descent() { --resolver.depth; }
    bool isTooDeep() const { return resolver.depth > maxDepth; }

  private:
    /// Each level takes up to a kilobyte of stack.
    static constexpr unsigned maxDepth = 192;
    TypeResolver &resolver;
  };

  /// How often a descent has been too deep.
  size_t numCuts = 0;

  /// For a question that needs its own answer.
  template <typename Answer>
  Answer breakCycle(Answer unknown) {
    catalog.dependsOnOrder = true;
    return unknown;
  }

  /// `TangentVector` of a concrete type, or none.
  virtual TypeId projectTangent(TypeId type) = 0;

private:
  TypeId computeReduced(TypeId type, GenericEnvironment &environment);
  TypeId followAliases(TypeId type, GenericEnvironment &environment);
  TypeId substituteWritten(TypeId written, const Nominal &owner, TypeId type);
  TypeId computeProjection(TypeId base, NameId name);
  TypeId argumentNamed(const Nominal &nominal, TypeId base, NameId name);
  TypeId qualify(TypeId type, const Nominal &owner);
  TypeId orUnknown(TypeId type) {
    return type ? type : unknown(context.getNamed(names::selfType));
  }

  absl::node_hash_map<TypeId, GenericEnvironment> environments;
  absl::flat_hash_map<std::pair<TypeId, NameId>, TypeId> projections;
  unsigned depth = 0;
};

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_TYPERESOLVER_H
