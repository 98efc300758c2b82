// Binds a call to a function that the interpreter supplies itself.

#ifndef WITNESS_LIB_EVAL_NATIVES_H
#define WITNESS_LIB_EVAL_NATIVES_H

#include "Datum.h"
#include "witness/Eval/Primitives.h"
#include "witness/Eval/TypeInfo.h"

namespace witness {

class Machine;
struct NativeCall;

/// Gives the result; several as an aggregate. A function that has none gives
/// the new value of its inout parameter.
using Handler = Datum (*)(NativeCall &call);
/// A pullback gives the tangent of parameter `index` from that of the result,
/// and a differential what the former adds to the latter.
using LinearHandler = Datum (*)(NativeCall &call, size_t index, Datum tangent);

/// A native function for one set of types.
struct Binding {
  const Convention *convention = nullptr;
  /// The type that it is a member of, and else that of its first parameter.
  const TypeInfo *self = nullptr;
  Handler handler = nullptr;
  LinearHandler pullback = nullptr, differential = nullptr;
  std::optional<Primitive> primitive;
  std::optional<MathFunction> math;

  // For a derivative.
  ArrayRef<uint32_t> parameters;
  Callee *linearMap = nullptr;
};

/// The message of the trap in a JVP that the compiler has left out.
inline constexpr char forwardModeDisabled[] = "forward mode is disabled";

std::optional<Binding> bindSymbol(StringRef symbol, const TypeInfo &type);
/// `member` is such as `AdditiveArithmetic.zero!getter`.
std::optional<Binding> bindRequirement(StringRef member, const TypeInfo &type);
/// Fails if the function has no derivative by these parameters.
bool bindDerivative(Binding &binding, ArrayRef<uint32_t> parameters);
/// Whether a function's body leans on more of the library than the native does.
bool prefersNative(StringRef symbol);

/// Takes the arguments that `apply` does. A coroutine gives what it yields.
Datum callNative(Machine &machine, const Callee &callee,
                 ArrayRef<Datum> arguments);

} // namespace witness

#endif // WITNESS_LIB_EVAL_NATIVES_H
