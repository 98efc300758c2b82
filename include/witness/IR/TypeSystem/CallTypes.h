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

/// A value that crosses a call. Its type is an address if it is passed so.
struct Passed {
  /// Whether the receiver must destroy it.
  bool isOwned() const {
    using enum Modifier;
    return llvm::is_contained({Owned, Autoreleased, In, InConstant, Out},
                              convention);
  }
  bool isGuaranteed() const {
    return convention == Modifier::Guaranteed ||
           convention == Modifier::InGuaranteed;
  }

  TypeId type;
  Modifier convention = Modifier::None;
  bool isError = false;
};

/// Where a function value keeps what it has captured.
enum class Closure : uint8_t {
  /// It is thin.
  None,
  /// In a context that a call only borrows.
  Guaranteed,
  /// In a context that a call consumes.
  Owned,
};
Closure closureOf(const Context &context, const FunctionType &function);

/// What a call passes and gets back: the calling convention of SIL.
struct CallTypes {
  static CallTypes of(Context &context, const FunctionType &function,
                      Passing passing = Passing::ByAddress);

  bool throws() const { return error || hasIndirectError; }
  SmallVector<TypeId> argumentTypes() const {
    return llvm::to_vector(
        llvm::map_range(arguments, std::mem_fn(&Passed::type)));
  }

  /// The addresses of indirect results and errors, and then the parameters.
  SmallVector<Passed, 4> arguments;
  /// The direct ones, and the type of the value that holds them.
  SmallVector<Passed, 2> results;
  TypeId result;
  SmallVector<Passed, 1> yields;
  TypeId error;
  uint32_t numParameters = 0;
  Closure closure = Closure::None;
  bool hasIndirectError = false, isCoroutine = false, isAsync = false;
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
