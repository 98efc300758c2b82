// Runs a witness's JVP or VJP and the linear map that it gives.

#ifndef WITNESS_EVAL_DERIVATIVE_H
#define WITNESS_EVAL_DERIVATIVE_H

#include "witness/Eval/Interpreter.h"

namespace witness {

/// Puts inout parameters, which linear maps pass in their own way, in the order
/// of the witness's indices.
class Derivative {
public:
  /// `arguments` are for the generic parameters of the original.
  static absl::StatusOr<Derivative> find(Interpreter &interpreter,
                                         const Provided<Witness> &witness,
                                         DerivativeKind kind,
                                         ArrayRef<TypeId> arguments = {});

  struct Linearization {
    /// The original's semantic results.
    RuntimeValues results;
    /// The differential or the pullback.
    RuntimeValue map;
  };
  absl::StatusOr<Linearization> at(ArrayRef<RuntimeValue> arguments) const;

  /// Takes values of `inputs`, and gives values of `outputs`.
  absl::StatusOr<RuntimeValues> apply(const RuntimeValue &map,
                                      ArrayRef<RuntimeValue> tangents) const;

  DerivativeKind kind = DerivativeKind::VJP;
  /// Those of the original, the results being its semantic ones.
  SmallVector<const TypeInfo *, 4> parameters, results;
  /// The tangents that the linear map takes and gives. A pullback goes from the
  /// selected results to the selected parameters, and a differential back.
  SmallVector<const TypeInfo *, 4> inputs, outputs;

private:
  Interpreter *interpreter = nullptr;
  Callable function;
  /// For each output, its position among the linear map's semantic results.
  SmallVector<size_t, 4> positions;
};

/// A tangent of `value`, with as many elements and with `number` everywhere.
absl::StatusOr<RuntimeValue> uniformTangent(const RuntimeValue &value,
                                            const TypeInfo &type,
                                            const TypeInfo &tangent,
                                            double number);

} // namespace witness

#endif // WITNESS_EVAL_DERIVATIVE_H
