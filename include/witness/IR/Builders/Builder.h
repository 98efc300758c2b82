// Adds declarations, functions and witnesses to a module, and changes them.

#ifndef WITNESS_IR_BUILDERS_BUILDER_H
#define WITNESS_IR_BUILDERS_BUILDER_H

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "witness/IR/Builders/TypeBuilder.h"
#include "witness/IR/Module.h"
#include "witness/IR/Typed/Reading.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

/// A stored property, or a type alias.
struct MemberSpec {
  StringRef name;
  TypeId type;
  /// Leaves a property out of the tangent.
  bool isNoDerivative = false;
};

/// A public struct. One that conforms to Differentiable names its
/// `TangentVector` among the aliases or the nested structs.
struct StructSpec {
  StringRef name;
  ArrayRef<MemberSpec> fields;
  ArrayRef<TypeId> conformances;
  ArrayRef<MemberSpec> aliases;
  ArrayRef<StructSpec> nested;
  /// They are at the next depth after those of the structs around this one.
  uint32_t numGenericParameters = 0;
  ArrayRef<TypeId> requirements;
};

/// Functions go by name, and must be in the module already.
struct WitnessSpec {
  StringRef original;
  Configuration configuration;
  /// A definition may lack either. A declaration has neither.
  StringRef jvp, vjp;
  Linkage linkage = Linkage::Default;
  bool isSerialized = false;
};

/// A call that returns a status changes the module only if that is OK. It also
/// reports, and forgets, an error that was waiting in `takeStatus`. Whether the
/// parts agree with each other is for the verifier to say.
class Builder : public TypeBuilder {
public:
  explicit Builder(Module &module)
      : TypeBuilder(module.context), module(module), bodies(context) {}

  /// Adds `import name`.
  absl::Status addImport(StringRef name);
  absl::Status addStruct(const StructSpec &spec);
  /// Makes the types of another module known. It must outlive the builder.
  absl::Status useDeclarationsOf(const Module &other);

  /// Adds a function without a body, which a FunctionBuilder may define later.
  /// Repeating a declaration with the same type does nothing.
  absl::Status declareFunction(StringRef name, TypeId type,
                               Linkage linkage = Linkage::Default);
  /// Takes time linear in the module, however many are removed.
  absl::Status removeFunctions(ArrayRef<StringRef> symbols);

  /// Adds a witness that another module defines, or this one later.
  absl::Status declareWitness(const WitnessSpec &spec);
  /// Adds a definition, or turns the declaration with its key into one.
  absl::Status defineWitness(const WitnessSpec &spec);
  /// Puts a definition in the place of the witness with its key.
  absl::Status replaceWitness(const WitnessSpec &spec);
  /// Takes time linear in the module, however many are removed.
  absl::Status removeWitnesses(ArrayRef<WitnessKey> keys);

  WitnessKey key(StringRef original, const Configuration &configuration) {
    return {context.getName(original), configuration};
  }

  /// Describes the frontend's own types.
  void setTangentHook(TangentHook hook);
  /// These two fail as a TypeBuilder's calls do.
  TypeId tangentOf(TypeId type, TypeId signature = {});
  TypeId derivativeType(TypeId original, const Configuration &configuration,
                        DerivativeKind kind);

  Module &module;

protected:
  /// Those whose declarations are known, apart from this one.
  /// Not virtual: the library has no RTTI, which a client's sanitizer asks for.
  ArrayRef<const Module *> (*findImports)(Builder &) = [](Builder &builder) {
    return ArrayRef(builder.usedModules);
  };
  /// Records an error, and gives none, if there is no such function.
  FunctionId findFunction(StringRef name);
  void setReading(Reading other);

  TangentHook tangentHook;
  Reading reading;
  /// Counts the changes of the hook and the reading, and the removals of
  /// witnesses, which the sizes of the module's stores do not show.
  size_t revision = 0;

private:
  friend class Cloner;
  friend class FunctionBuilder;
  enum class Action : uint8_t { Declare, Define, Replace };

  bool encodeStruct(const StructSpec &spec, unsigned nesting, uint32_t depth,
                    Declaration &declaration);
  bool encodeMember(const MemberSpec &spec, DeclarationKind kind,
                    Declaration &declaration);
  bool checkFunction(StringRef name, TypeId type, Linkage linkage);
  bool checkLinkage(Linkage linkage);
  /// A definition that states no linkage keeps that of its declaration.
  static Linkage inheritLinkage(Linkage stated, Linkage declared) {
    return stated == Linkage::Default && !isExternal(declared) ? declared
                                                               : stated;
  }
  bool putWitness(const WitnessSpec &spec, Action action);

  /// They are made afresh if the declarations have changed too much.
  TypeRules &rules();
  TypeId valueOrFail(const absl::StatusOr<TypeId> &type);

  struct Field {
    TypeId type;
    /// Such as `Point.x`.
    NameId path;
  };
  /// Records an error if the stored property is not known.
  Field findField(TypeId aggregate, StringRef name);

  /// What FunctionBuilder::arithmetic has worked out for an operation.
  struct Arithmetic {
    TypeId operandType;
    uint32_t numOperands;
    NameId builtin;
    TypeId result;
    ShapeId shape;
  };

  std::vector<const Module *> usedModules;
  std::optional<TypeSystem> typeSystem;
  std::optional<TypeRules> typeRules;
  /// What those have seen. The others are tables and imports.
  ArrayRef<Declaration> declarationsSeen;
  size_t numOthersSeen = 0;
  /// Many functions have the same type. The keys have no original.
  absl::flat_hash_map<std::tuple<TypeId, WitnessKey, DerivativeKind>, TypeId>
      derivativeTypes;

  absl::flat_hash_set<NameId> structNames;
  size_t numNamesIndexed = 0;
  absl::flat_hash_map<std::pair<TypeId, NameId>, Field> fields;
  llvm::StringMap<SmallVector<Arithmetic, 2>> operations;
  /// By a function's type, and whether it has ownership.
  absl::flat_hash_map<std::pair<TypeId, bool>, ArrayRef<TypeId>> entryArguments;
  /// By opcode and kinds of operands.
  llvm::StringMap<ShapeId> shapes;
  BodyBuilder bodies;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_BUILDER_H
