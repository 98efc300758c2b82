// Adds declarations, functions and witnesses to a module, and changes them.

#ifndef WITNESS_IR_BUILDERS_BUILDER_H
#define WITNESS_IR_BUILDERS_BUILDER_H

#include "absl/status/statusor.h"
#include "witness/IR/Builders/TypeBuilder.h"
#include "witness/IR/Module.h"
#include "llvm/ADT/StringMap.h"

#include <functional>

namespace witness {

/// The builtin type in a number or a Bool, such as `FPIEEE32` for `Float`, or
/// an empty string.
std::string storageOf(StringRef name);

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

/// Gives the type that a derivative must have, as TypeSystem::derivativeType.
using DerivativeTyper = std::function<absl::StatusOr<TypeId>(
    TypeId original, const Configuration &, DerivativeKind)>;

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
  /// Lets instructions find the fields of the structs in another module.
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

  Module &module;
  /// For instructions whose result is a derivative that the module lacks.
  DerivativeTyper derivativeTyper;

protected:
  /// Makes the fields of these structs known.
  void indexStructs(ArrayRef<Declaration> declarations);

private:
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
  /// Records an error, and gives none, if there is no such function.
  FunctionId findFunction(StringRef name);
  bool putWitness(const WitnessSpec &spec, Action action);

  struct KnownStruct {
    Declaration declaration;
    /// Declares its generic parameters, and those of the types around it.
    TypeId scope;
  };
  void indexStruct(const Declaration &declaration, TypeId parent, TypeId scope);
  void indexNewStructs();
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

  /// By their type without generic arguments.
  absl::flat_hash_map<TypeId, KnownStruct> structs;
  size_t numIndexedDeclarations = 0;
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
