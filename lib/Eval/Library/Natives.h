// Binds a call to a function that the interpreter supplies itself.

#ifndef WITNESS_LIB_EVAL_LIBRARY_NATIVES_H
#define WITNESS_LIB_EVAL_LIBRARY_NATIVES_H

#include "../Interpreter/Datum.h"
#include "witness/Eval/Primitives.h"
#include "witness/Eval/TypeInfo.h"
#include "witness/IR/Witness.h"

namespace witness {

class Machine;
struct NativeCall;

/// Gives the result; several as an aggregate. A function that has none gives
/// the new value of its inout parameter.
using Handler = Datum (*)(NativeCall &call);
/// Gives a tangent for each parameter, which is opaque if it has none.
using PullbackHandler = Data (*)(NativeCall &call, Datum seed);
/// Takes the same.
using DifferentialHandler = Datum (*)(NativeCall &call,
                                      ArrayRef<Datum> tangents);

/// A native function for one set of types.
struct Binding {
  const Convention *convention = nullptr;
  /// The type that it is a member of, and else that of its first parameter.
  const TypeInfo *self = nullptr;
  Handler handler = nullptr;
  PullbackHandler pullback = nullptr;
  /// Null if the library has only a VJP.
  DifferentialHandler differential = nullptr;
  std::optional<Primitive> primitive;
  std::optional<MathFunction> math;

  // For a derivative.
  std::optional<DerivativeKind> derivative;
  ArrayRef<uint32_t> parameters;
  Callee *linearMap = nullptr;
};

/// The message of the trap in a JVP that the compiler has left out.
inline constexpr char forwardModeDisabled[] = "forward mode is disabled";

std::optional<Binding> bindSymbol(StringRef symbol, const TypeInfo &type);
/// `member` is such as `AdditiveArithmetic.zero!getter`. It is generic if it
/// has generic parameters beside `Self`.
std::optional<Binding> bindRequirement(StringRef member, bool isGeneric,
                                       const TypeInfo &type);
/// Fails if the function has no derivative by these parameters.
bool bindDerivative(Binding &binding, DerivativeKind kind,
                    ArrayRef<uint32_t> parameters);
/// Whether a function's body leans on more of the library than the native does.
bool prefersNative(StringRef symbol);

/// Takes the arguments that `apply` does. A coroutine gives what it yields.
Datum callNative(Machine &machine, const Callee &callee,
                 ArrayRef<Datum> arguments);

} // namespace witness

#endif // WITNESS_LIB_EVAL_LIBRARY_NATIVES_H
