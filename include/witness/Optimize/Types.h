// What the optimizer asks of types, within one generic context.

#ifndef WITNESS_OPTIMIZE_TYPES_H
#define WITNESS_OPTIMIZE_TYPES_H

#include "absl/container/node_hash_set.h"
#include "witness/Eval/Scalar.h"
#include "witness/Transform/Specializer.h"

namespace witness::opt {

/// Types are the specializer's, but may have the parameters of a signature.
class Types {
public:
  Types(Specializer &specializer, TypeId signature);

  /// Applies the signature's equalities.
  TypeId reduce(TypeId type);
  /// The same of all that a function of this type takes and gives.
  const Call *callOf(TypeId function, TypeId substitutions = {});
  /// That of a Call node.
  TypeId resultOf(const Call &call);

  bool isLoadable(TypeId type);
  bool isTrivial(TypeId type);
  /// Those of a tuple or a struct, if they are known.
  std::optional<ArrayRef<TypeId>> partsOf(TypeId type);
  /// The members of an enum or a class, if it is one and they are known.
  const Aggregate *enumOf(TypeId type) {
    return aggregateOf(type, DeclarationKind::Enum);
  }
  const Aggregate *classOf(TypeId type) {
    return aggregateOf(type, DeclarationKind::Class);
  }
  TypeId payloadOf(TypeId type, uint32_t index) {
    return reduce(enumOf(type)->members[index].type);
  }
  /// None unless it is an Array or a ContiguousArray.
  TypeId arrayElementOf(TypeId type);
  /// Or of arrays of such, or of anything else that has no references.
  bool isArrayOfNumbers(TypeId type) {
    TypeId element = arrayElementOf(type);
    return element && (isTrivial(element) || isArrayOfNumbers(element));
  }
  bool isExistential(TypeId type);
  /// Of a builtin number, or of each lane of a vector.
  std::optional<ScalarType> laneOf(TypeId type) const;
  bool isVector(TypeId type) const {
    return type && builtinNameOf(context, type).starts_with("Vec");
  }
  /// A builtin number that is no vector has one.
  uint32_t countLanes(TypeId type) const {
    return isVector(type)
               ? BuiltinType::parse(builtinNameOf(context, type))->lanes
               : 1;
  }
  TypeId laneTypeOf(TypeId vector) const {
    return builtinType(context,
                       builtinNameOf(context, vector).split('x').second);
  }
  bool isFloat(TypeId type) const {
    return laneOf(type).value_or(ScalarType()).isFloat;
  }

  /// Those of the signature, as the arguments that pass them on.
  SmallVector<TypeId, 2> parameters();
  TypeId named(StringRef name, ArrayRef<TypeId> arguments = {}) {
    return context.getNamed(context.getName(name), arguments);
  }
  TypeId metatypeOf(TypeId type, Modifier representation);
  TypeId addressOf(TypeId type) { return rules.addressOf(type); }
  TypeId pointeeOf(TypeId type) const { return rules.pointeeOf(type); }
  ArrayRef<TypeId> argumentsIn(TypeId substitutions) const {
    return substitutions ? context[substitutions].children()
                         : ArrayRef<TypeId>();
  }

  /// These last as long as this does, and are the same for equal arguments.
  const FunctionName *intern(const FunctionName &name) {
    return &*names.insert(name).first;
  }
  const Phrase *intern(const PhraseBuilder &phrase);

  Specializer &specializer;
  Context &context = specializer.context;
  TypeRules &rules = specializer.rules;
  GenericEnvironment &environment;
  const TypeId unit = context.getTuple({}), flag = rules.condition,
               rawPointer = rules.rawPointer,
               int64 = builtinType(context, "Int64"),
               word = builtinType(context, "Word"), integer = named("Int");

private:
  const Aggregate *aggregateOf(TypeId type, DeclarationKind kind);

  absl::node_hash_set<FunctionName> names;
  absl::node_hash_map<std::pair<std::string, std::vector<uint32_t>>, Phrase>
      phrases;
  SideTable<TypeId, std::optional<bool>> loadables, trivials;
  absl::node_hash_map<const Call *, Call> calls;
  absl::node_hash_map<TypeId, std::optional<SmallVector<TypeId, 4>>> parts;
};

/// Whether the receiver gets the address of a value that it only reads or
/// takes.
inline bool isPassedIn(const Passed &argument) {
  using enum Modifier;
  return llvm::is_contained({In, InConstant, InGuaranteed},
                            argument.convention);
}

inline bool isInout(const Passed &argument) {
  return argument.convention == Modifier::Inout ||
         argument.convention == Modifier::InoutAliasable;
}

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_TYPES_H
