// Execution contexts: code that is written once, and then computed or recorded.
// docs/contexts.md lists the operations.

#ifndef WITNESS_C_EXECUTION_H
#define WITNESS_C_EXECUTION_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessEngines WitnessEngines;
typedef struct WitnessExecution WitnessExecution;
typedef struct WitnessOperation WitnessOperation;
/// The WitnessContext owns it.
typedef struct WitnessTracedFunction WitnessTracedFunction;

/// A number, a struct of numbers or a closure. It lasts as long as its
/// execution context, whose handles are numbered from 0 as they are made.
typedef struct WitnessHandle {
  const void *execution;
  uint32_t index;
} WitnessHandle;

typedef int32_t WitnessAttributeKind;
enum {
  WitnessAttributeNone,
  WitnessAttributeReal,
  WitnessAttributeInteger,
  WitnessAttributeString,
  WitnessAttributeType
};

/// Only the member that `kind` names counts.
typedef struct WitnessAttribute {
  WitnessAttributeKind kind;
  double real;
  int64_t integer;
  const char *string;
  WitnessType type;
} WitnessAttribute;

/// An engine of your own. The callbacks that give a string give null for
/// success, and else a message, which is copied. Only `run` is required.
typedef struct WitnessEngineSpec {
  /// Makes the state of one execution context. Without it, that is `userData`.
  void *(*create)(void *userData);
  void (*destroy)(void *state);
  /// The operation is borrowed, and its inputs have been checked. The outputs
  /// have their types, and are forgotten if this fails. It must not execute
  /// operations in the same context.
  const char *(*run)(void *state, const WitnessOperation *operation,
                     const WitnessHandle *inputs, size_t numInputs,
                     const WitnessHandle *outputs, size_t numOutputs);
  const char *(*readNumber)(void *state, WitnessHandle handle, double *number);
  void *userData;
} WitnessEngineSpec;

/// A registry with the engines "eager" and "tracing". The result is owned.
WITNESS_API WitnessEngines *witnessEnginesCreate(void);
/// Execution contexts that were made from it live on.
WITNESS_API void witnessEnginesDestroy(WitnessEngines *engines);
/// Copies the name and the spec, and keeps `userData` without owning it.
WITNESS_API void witnessEnginesAdd(WitnessEngines *engines, const char *name,
                                   const WitnessEngineSpec *spec,
                                   WitnessStatus *status);

/// Operations may use the functions of `scope`, and the structs that it has by
/// now. Null `engines` stands for the two built-in ones. The result is owned.
WITNESS_API WitnessExecution *witnessExecutionCreate(WitnessEngines *engines,
                                                     const char *engine,
                                                     WitnessModule *scope,
                                                     WitnessStatus *status);
/// Frees its values, once its operations are destroyed.
WITNESS_API void witnessExecutionDestroy(WitnessExecution *execution);
/// The WitnessContext owns the result.
WITNESS_API WitnessType witnessExecutionTypeOf(WitnessExecution *execution,
                                               WitnessHandle handle,
                                               WitnessStatus *status);
/// For an engine that computes. Borrows the execution context.
WITNESS_API double witnessExecutionReadNumber(WitnessExecution *execution,
                                              WitnessHandle handle,
                                              WitnessStatus *status);
/// For a tracing context, which owns the result.
WITNESS_API WitnessHandle witnessExecutionAddParameter(
    WitnessExecution *execution, WitnessType type, WitnessStatus *status);
/// For a tracing context: makes a function of the parameters and operations so
/// far. The WitnessContext owns it.
WITNESS_API const WitnessTracedFunction *
witnessExecutionFinalize(WitnessExecution *execution, const char *name,
                         const WitnessHandle *results, size_t numResults,
                         WitnessStatus *status);
/// Makes a copy of the function an operation of this execution context.
WITNESS_API void
witnessExecutionRegisterFunction(WitnessExecution *execution,
                                 const WitnessTracedFunction *function,
                                 WitnessStatus *status);
/// Copies the function, and all that it calls, into a module.
WITNESS_API void
witnessModuleRegisterFunction(WitnessModule *module,
                              const WitnessTracedFunction *function,
                              WitnessStatus *status);

/// The name is that of a built-in operation or a function. The result is owned.
WITNESS_API WitnessOperation *
witnessOperationCreate(WitnessExecution *execution, const char *name,
                       WitnessStatus *status);
/// Its outputs live on, in the execution context.
WITNESS_API void witnessOperationDestroy(WitnessOperation *operation);
/// Copies the key and the value. WitnessAttributeNone removes the attribute.
WITNESS_API void witnessOperationSetAttribute(WitnessOperation *operation,
                                              const char *key,
                                              WitnessAttribute value,
                                              WitnessStatus *status);
/// The operation owns a string, until the attribute is set again.
WITNESS_API WitnessAttribute witnessOperationGetAttribute(
    const WitnessOperation *operation, const char *key, WitnessStatus *status);
/// The operation owns the result.
WITNESS_API const char *witnessOperationName(const WitnessOperation *operation,
                                             WitnessStatus *status);
/// Gives the number of outputs. Borrows the inputs. It may be called again.
WITNESS_API size_t witnessOperationExecute(WitnessOperation *operation,
                                           const WitnessHandle *inputs,
                                           size_t numInputs,
                                           WitnessStatus *status);
/// An output of the last execution. The execution context owns it.
WITNESS_API WitnessHandle witnessOperationOutput(
    const WitnessOperation *operation, size_t index, WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_EXECUTION_H
