// The types that instructions take and give. Decoding, verifying, building and
// lowering all ask here.

#ifndef WITNESS_IR_TYPED_TYPERULES_H
#define WITNESS_IR_TYPED_TYPERULES_H

#include "absl/container/node_hash_map.h"
#include "witness/IR/TypeSystem/CallTypes.h"
#include "witness/IR/TypeSystem/Derivation.h"
#include "witness/IR/Typed/Builtins.h"
#include "llvm/ADT/DenseMap.h"

namespace witness {

/// A struct, an enum or a class with its generic arguments applied.
struct Aggregate {
  std::optional<uint32_t> find(StringRef name) const {
    auto found = byName.find(name);
    return found == byName.end() ? std::nullopt : std::optional(found->second);
  }

  const Nominal *nominal;
  DeclarationKind kind;
  /// The stored properties or the cases, with the types that they have in SIL.
  StoredMembers members;
  using Index = llvm::SmallDenseMap<StringRef, uint32_t, 4>;
  Index byName;
};

/// A function type with its generic arguments applied.
struct Call : CallTypes {
  TypeId callee;
  /// Those that the type had before.
  uint32_t numGenericParameters = 0;
  /// Whether any slot's type came from a substitution. It may then be trivial
  /// although its convention is not.
  bool isSubstituted = false;
};

/// Whether values of a type have ownership.
enum class Triviality : uint8_t { Unknown, Trivial, NonTrivial };

/// Types in here are canonical. A result is none, or has `some` parts, where
/// the modules do not decide it; an argument may be either too.
class TypeRules {
public:
  explicit TypeRules(TangentSpaces &types, Passing passing = Passing::ByAddress)
      : context(types.context), types(types), passing(passing) {}

  /// Whether a type is there, and its outermost part is known.
  bool isKnown(TypeId type) const {
    return type && !context[type].is(Modifier::Some);
  }
  bool isAddress(TypeId type) const {
    return type && context[type].is(TypeKind::Address);
  }
  TypeId addressOf(TypeId type) {
    return type ? context.getAddress(type) : TypeId();
  }
  /// None unless it is an address.
  TypeId pointeeOf(TypeId type) const {
    return isAddress(type) ? context[type][0] : TypeId();
  }
  /// What a value is or points to, without `@moveOnly` and `@dynamic_self`.
  TypeId objectTypeOf(TypeId type) const;
  /// The SIL type of a value of a Swift type.
  TypeId lowerFormal(TypeId type);
  /// Replaces each unknown part by what stands in the text.
  TypeId asWritten(TypeId type);
  Triviality trivialityOf(TypeId type, GenericEnvironment &environment);

  /// Null unless the type is nominal and all its members are known.
  const Aggregate *aggregateOf(TypeId type);
  /// The index of what `#Type.name` refers to, if the aggregate has it.
  std::optional<uint32_t> findMember(const Aggregate &aggregate, NameId path);
  /// Without their labels. Fails unless it is a tuple of a known length.
  bool getElements(TypeId tuple, SmallVectorImpl<TypeId> &elements) const;
  TypeId elementOf(TypeId tuple, uint32_t index) const;
  TypeId boxFieldOf(TypeId box, uint32_t index);

  /// Null unless it is a function type. Without substitutions, a List, a
  /// generic function is seen from inside.
  const Call *callOf(TypeId callee, TypeId substitutions = {});
  /// The same without remembering it, for a type that is seen once.
  std::optional<Call> computeCall(TypeId callee, TypeId substitutions = {});
  /// The result of a `partial_apply` with these flags.
  TypeId closureOf(const Call &call, size_t numCaptured, Flags flags);
  /// The name is without quotes.
  const absl::StatusOr<BuiltinSignature> &builtinOf(NameId name);

  /// The result of `differentiable_function`.
  TypeId bundleOf(FunctionType original, const Configuration &configuration);
  /// That of `differentiable_function_extract`; without a kind, the original.
  TypeId unbundle(TypeId bundle, std::optional<DerivativeKind> kind,
                  GenericEnvironment &environment);
  /// The derivatives of a function value, whose indices must be in range.
  Derivation deriveValue(const FunctionType &original,
                         const Configuration &configuration,
                         GenericEnvironment &environment);

  Context &context;
  TangentSpaces &types;
  const Passing passing;
  const TypeId condition = builtinType(context, "Int1");
  const TypeId rawPointer = builtinType(context, "RawPointer");

private:
  std::optional<Aggregate> computeAggregate(TypeId type);
  Triviality computeTriviality(TypeId type, GenericEnvironment &environment);
  TypeId boxOf(TypeId field);
  TypeId instantiate(TypeId type, const Signature &signature,
                     ArrayRef<TypeId> arguments);
  TypeId encodeWithinLimits(const FunctionType &function);

  SideTable<TypeId, std::optional<const Aggregate *>> aggregatesByType;
  std::deque<Aggregate> aggregates;
  absl::flat_hash_map<std::pair<const Aggregate *, NameId>,
                      std::optional<uint32_t>>
      memberIndices;
  SideTable<TypeId, std::optional<Triviality>> trivialities;
  absl::node_hash_map<std::pair<TypeId, TypeId>, std::optional<Call>> calls;
  absl::flat_hash_map<std::tuple<const Call *, size_t, bool, bool>, TypeId>
      closures;
  SideTable<NameId, const absl::StatusOr<BuiltinSignature> *> builtinsByName;
  std::deque<absl::StatusOr<BuiltinSignature>> builtins;
  absl::flat_hash_map<std::tuple<TypeId, DerivativeKind, TypeId>, TypeId>
      unbundled;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_TYPERULES_H
