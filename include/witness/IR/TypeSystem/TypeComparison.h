// Decides whether two types, or two signatures, are the same.

#ifndef WITNESS_IR_TYPESYSTEM_TYPECOMPARISON_H
#define WITNESS_IR_TYPESYSTEM_TYPECOMPARISON_H

#include "witness/IR/TypeSystem/TangentSpaces.h"

namespace witness {

/// How much of a type's spelling counts.
enum class Strictness : uint8_t {
  /// All that the compiler compares.
  Exact,
  /// For a type that we inferred: `@substituted` is applied, the marks of
  /// differentiability on parameters are ignored, and a member of a generic
  /// parameter may be any type.
  Inferred,
};

/// The types are canonical. An opaque or unknown type may be any type.
bool mayBeSame(TangentSpaces &types, TypeId a, TypeId b,
               GenericEnvironment &environment, Strictness strictness);

/// Whether a canonical requirement follows from an environment.
Verdict implies(TangentSpaces &types, GenericEnvironment &environment,
                TypeId requirement);

/// A requirement of `signature` that does not follow from `environment`.
TypeId findUnimplied(TangentSpaces &types, GenericEnvironment &environment,
                     const Signature &signature);

/// A signature with the same meaning and no requirement that the others imply.
/// Signatures that mean the same give the same.
TypeId minimize(TangentSpaces &types, TypeId signature);

/// Applies every `@substituted` in a type.
TypeId flatten(TangentSpaces &types, TypeId type);

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_TYPECOMPARISON_H
