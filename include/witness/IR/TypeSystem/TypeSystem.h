// Answers questions about types from what a set of modules declares.

#ifndef WITNESS_IR_TYPESYSTEM_TYPESYSTEM_H
#define WITNESS_IR_TYPESYSTEM_TYPESYSTEM_H

#include "absl/status/statusor.h"
#include "witness/IR/Module.h"

#include <functional>

namespace witness {

class TangentSpaces;

/// How a value is held, which decides how its tangent is passed.
enum class Layout : uint8_t { Trivial, Loadable, AddressOnly };

/// What a frontend says about a type that has no Swift declaration.
struct CustomType {
  /// None if the type is not differentiable.
  TypeId tangent;
  /// That of the type itself.
  Layout layout = Layout::Trivial;
};

/// Is given a canonical type, and answers for those that it knows.
using TangentHook = std::function<std::optional<CustomType>(TypeId)>;

/// A stored property, or an enum's case with its payload.
struct StoredMember {
  StringRef name;
  TypeId type;
  bool isNoDerivative = false;
  /// Whether the case is `indirect`.
  bool isBoxed = false;
  bool isWeak = false;
  /// False for a case that is only a name.
  bool hasPayload = true;
};
using StoredMembers = SmallVector<StoredMember, 4>;

/// What the modules say about one instance of a struct, an enum or a class.
struct NominalInstance {
  /// Null for a type of the standard library, and for one that is not known.
  const Declaration *declaration = nullptr;
  /// In order, and without those of a superclass.
  std::optional<StoredMembers> members;
  TypeId superclass;
  /// The generic arguments of the type and of its parents, outermost first.
  SmallVector<TypeId, 4> arguments;
  /// Its witness tables, and the module that holds each.
  ArrayRef<std::pair<const Table *, const Module *>> conformances;
};

/// What is known of a struct, enum, class, protocol or type alias.
struct NominalFacts {
  DeclarationKind kind;
  /// Only for the standard library, and only if all platforms agree.
  StringRef standardModule;
  /// Null for the standard library.
  const Declaration *declaration;
  const Module *declaringModule;
  /// Those that a protocol declares itself.
  ArrayRef<NameId> associatedTypes;
};

/// The modules must outlive it, and their declarations and tables must not
/// change. Failures are InvalidArgument where the answer is that there is none,
/// and FailedPrecondition where the modules do not decide it.
class TypeSystem {
public:
  TypeSystem(Context &context, ArrayRef<const Module *> modules,
             TangentHook hook = {});
  ~TypeSystem();

  /// Takes in a declaration that was added to a module later, without moving
  /// its others. Fails where that could change an earlier answer.
  bool tryAdd(const Declaration &declaration, const Module &module);

  /// `signature` declares the generic parameters that `type` mentions.
  absl::StatusOr<TypeId> tangentOf(TypeId type, TypeId signature = {});

  /// The type that a JVP or a VJP must have. Generic parameters that the
  /// selected types need to be differentiable are required to be.
  absl::StatusOr<TypeId> derivativeType(TypeId original,
                                        const Configuration &configuration,
                                        DerivativeKind kind);

  /// A key that is equal for all ways to spell it, given the original's type:
  /// its signature has the original's requirements, and none that is implied.
  WitnessKey minimalKey(WitnessKey key, TypeId original);
  /// False past limits::minimizedRequirements, where spellings may differ.
  bool hasMinimalKey(const WitnessKey &key, TypeId original);

  // These three take and give canonical types without generic parameters. What
  // the modules do not decide is a `some` type.
  NominalInstance describe(TypeId type);
  TypeId expandAliases(TypeId type);
  /// A nested type, or the witness of an associated type.
  TypeId memberType(TypeId base, NameId name);

  /// `type` is canonical. Gives none if its name is unknown or ambiguous.
  std::optional<NominalFacts> factsOf(TypeId type);

  /// All protocols that a generic parameter, or a member of one, conforms to,
  /// be it by implication. Both arguments are canonical.
  absl::StatusOr<SmallVector<TypeId>> protocolsOf(TypeId term,
                                                  TypeId signature);

  /// For the layers above.
  TangentSpaces &spaces() { return *impl; }

private:
  std::unique_ptr<TangentSpaces> impl;
  absl::flat_hash_map<std::pair<TypeId, TypeId>, TypeId> minimalSignatures;
};

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_TYPESYSTEM_H
