// What calls, closures and differentiable values make of a function type.

#ifndef WITNESS_IR_TYPESYSTEM_CALLTYPES_H
#define WITNESS_IR_TYPESYSTEM_CALLTYPES_H

#include "witness/IR/FunctionType.h"
#include "witness/IR/Witness.h"

namespace witness {

/// How `@in`, `@in_guaranteed` and `@out` values are passed.
enum class Passing : uint8_t {
  ByAddress,
  /// By value, as in raw SIL made with `-enable-sil-opaque-values`.
  Opaque,
};

/// What a call passes and gets back.
struct CallTypes {
  static CallTypes of(Context &context, const FunctionType &function,
                      Passing passing = Passing::ByAddress);

  /// Indirect results first.
  SmallVector<TypeId, 4> arguments;
  TypeId result, error;
  SmallVector<TypeId, 1> yields;
  bool hasIndirectError = false;
};

/// Turns a function type into that of a closure over its last parameters.
/// `ownership` is CalleeGuaranteed or CalleeOwned.
void captureParameters(const Context &context, FunctionType &function,
                       size_t count, Modifier ownership);

/// The entries that result indices count: formal results, then inout
/// parameters, then yields.
SmallVector<TypeId, 4> semanticResults(const Context &context,
                                       const FunctionType &function);

/// Adds `@differentiable`, and `@noDerivative` to all that is not selected.
void markDifferentiable(Context &context, FunctionType &function,
                        const Configuration &configuration);

/// The reverse: takes those marks off, and returns what they selected.
Configuration unmarkDifferentiable(Context &context, FunctionType &function);

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_CALLTYPES_H
