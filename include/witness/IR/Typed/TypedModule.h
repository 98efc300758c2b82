// Gives the bodies of a module their meaning.

#ifndef WITNESS_IR_TYPED_TYPEDMODULE_H
#define WITNESS_IR_TYPED_TYPEDMODULE_H

#include "witness/IR/Typed/Reading.h"
#include "witness/IR/Typed/TypedBody.h"

namespace witness {

struct TypedModuleOptions {
  /// Modules that declare the types which this one uses.
  ArrayRef<const Module *> imports;
  TangentHook tangentHook;
  Reading reading;
  /// Where new types are made: an extension of the module's context, for a
  /// thread that must leave that as it is.
  Context *extension = nullptr;
};

/// The modules must outlive it, and their declarations, tables and witnesses
/// must not change. Functions may be added and replaced.
class TypedModule {
public:
  explicit TypedModule(const Module &module, TypedModuleOptions options = {});

  /// A declaration gives a body without blocks, which has only its signature.
  void decode(const Function &function, TypedBody &body);
  void decode(const Global &global, TypedBody &body);
  /// Specializes while it decodes, and leaves ownership out. The symbol may be
  /// of any module of the context. The substitution must outlive the body.
  void decode(const Symbol &symbol, const Substitution &substitution,
              TypedBody &body);
  TypedBody decode(FunctionId function) {
    TypedBody body;
    decode(module[function], body);
    return body;
  }

  /// The first witness with the key, however that is spelled.
  WitnessId findWitness(const WitnessKey &key, TypeId original);
  /// The canonical type from which a function's derivatives get theirs. Those
  /// of a reabstraction thunk take its callee as a `@differentiable` function.
  TypeId originalTypeOf(NameId original, TypeId written);
  /// The type of a witness's derivative, whether it has one yet or not.
  TypeId derivativeTypeOf(const Witness &witness, DerivativeKind kind);
  /// The function that a Bundle op differentiates, if its type is known.
  std::optional<FunctionType> originalOf(const TypedBody &body, const Op &op);

  /// A generic parameter of the function type that may also mean another type
  /// there, so that the text does not say what the function's type is.
  NameId findMisleadingParameter(TypeId function) const;

  const Module &module;
  Context &context;
  const Reading reading;
  TypeSystem typeSystem;
  TypeRules rules;

private:
  /// Only those with a signature and an original that has several: the module
  /// finds the others by itself.
  std::optional<absl::flat_hash_map<WitnessKey, WitnessId>> genericWitnesses;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_TYPEDMODULE_H
