// What a native function is given, and the handlers of Natives.def.

#ifndef WITNESS_LIB_EVAL_LIBRARY_NATIVECALL_H
#define WITNESS_LIB_EVAL_LIBRARY_NATIVECALL_H

#include "Arithmetic.h"

namespace witness {

/// Arguments are values, however they are passed. `self` is the last.
struct NativeCall {
  NativeCall(Machine &machine, const Binding &binding)
      : machine(machine), binding(binding), self(*binding.self), math(machine) {
  }

  Datum operator[](size_t index) const { return arguments[index]; }
  Datum last() const { return arguments.back(); }
  const TypeInfo &typeOf(size_t index) const {
    return *binding.convention->parameters[index].type;
  }
  /// The type of what the handler gives.
  const TypeInfo &resultType() const {
    return binding.convention->results.empty()
               ? self
               : *binding.convention->results[0].type;
  }
  const TypeInfo &tangentOf(const TypeInfo &type) const {
    return machine.loader.types.tangentOf(type);
  }

  Machine &machine;
  const Binding &binding;
  const TypeInfo &self;
  Arithmetic math;
  /// Without a metatype at the end. A function that has a result changes its
  /// inout parameter here.
  Data arguments;
  /// The address of the inout parameter.
  Datum inout;
  /// What a derivative leaves for its linear map, beside the arguments.
  Datum residuals;
};

namespace native {
#define NATIVE(receiver, name, labels, handler) Datum handler(NativeCall &call);
#define REVERSE(receiver, name, labels, handler, pullback)                     \
  Datum handler(NativeCall &call);                                             \
  Data pullback(NativeCall &call, Datum seed);
#define DIFFERENTIABLE(receiver, name, labels, handler, pullback,              \
                       differential)                                           \
  REVERSE(receiver, name, labels, handler, pullback)                           \
  Datum differential(NativeCall &call, ArrayRef<Datum> tangents);
#include "Natives.def" // NOLINT(readability-redundant-declaration)

// For Primitives.def and MathFunctions.def.
Datum primitive(NativeCall &call);
Data primitiveBack(NativeCall &call, Datum seed);
Datum primitiveTangent(NativeCall &call, ArrayRef<Datum> tangents);
Datum unimplementedJVP(NativeCall &call);

/// Sums the lanes of a parameter's tangent if it is a scalar that an operator
/// spread over a vector.
Datum gatherTangent(NativeCall &call, size_t parameter, Datum tangent);
} // namespace native

} // namespace witness

#endif // WITNESS_LIB_EVAL_LIBRARY_NATIVECALL_H
