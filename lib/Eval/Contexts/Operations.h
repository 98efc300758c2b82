// The meaning of each operation of an execution context, as SIL. Tracing keeps
// that SIL, and the eager engine interprets it.

#ifndef WITNESS_LIB_EVAL_CONTEXTS_OPERATIONS_H
#define WITNESS_LIB_EVAL_CONTEXTS_OPERATIONS_H

#include "witness/Eval/ExecutionContext.h"

namespace witness {

using ValueRefs = SmallVector<ValueRef, 4>;

bool isBuiltInOperation(StringRef name);

/// The function that an operation calls or closes over, if it names one.
std::optional<StringRef> calleeOf(const Operation &operation);

/// Closures are the only values of a context that have an owner.
bool isClosure(const Context &context, TypeId type);

/// The type of the number that a `Float`, an `Int` or the like holds.
std::optional<ScalarType> numberTypeOf(const Context &context, TypeId type);

/// Borrows the inputs, and gives outputs that the caller owns. The callee must
/// be declared in the builder's module.
absl::StatusOr<ValueRefs> emitOperation(Builder &builder,
                                        FunctionBuilder &function,
                                        TypeSystem &typeSystem,
                                        const Operation &operation,
                                        ArrayRef<ValueRef> inputs);

} // namespace witness

#endif // WITNESS_LIB_EVAL_CONTEXTS_OPERATIONS_H
