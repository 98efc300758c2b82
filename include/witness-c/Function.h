// Function bodies. docs/api.md describes the instructions.
//
// After one call on a function has failed, all later ones give that error.

#ifndef WITNESS_C_FUNCTION_H
#define WITNESS_C_FUNCTION_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessFunction WitnessFunction;

/// These two are good only in the function that made them, which owns what they
/// name. All zeros is none. The fields are private.
typedef struct WitnessValue {
  const void *function;
  uint32_t index;
} WitnessValue;
typedef struct WitnessBlock {
  const void *function;
  uint32_t index;
} WitnessBlock;

typedef struct WitnessFunctionOptions {
  WitnessLinkage linkage;
  /// Such as "serialized" or "ossa".
  const char *const *attributes;
  size_t numAttributes;
  /// Takes the place of the function with the same name.
  bool replace;
} WitnessFunctionOptions;

/// Each says which fields of a WitnessOperand it reads.
typedef int32_t WitnessOperandKind;
enum {
  WitnessOperandValue,         ///< value
  WitnessOperandBlock,         ///< block
  WitnessOperandType,          ///< type
  WitnessOperandFormalType,    ///< type
  WitnessOperandSubstitutions, ///< types and count
  WitnessOperandSignature,     ///< type
  WitnessOperandSymbol,        ///< text
  WitnessOperandMember,        ///< text
  WitnessOperandString,        ///< text
  WitnessOperandInteger,       ///< number
  WitnessOperandFloatBits,     ///< number
  WitnessOperandFlag,          ///< text, and any indices and count
  WitnessOperandKeyword        ///< text
};

typedef struct WitnessOperand {
  WitnessOperandKind kind;
  WitnessValue value;
  WitnessBlock block;
  WitnessType type;
  const char *text;
  int64_t number;
  const WitnessType *types;
  const uint32_t *indices;
  size_t count;
} WitnessOperand;

/// Starts a body in its entry block. `options` may be null. The result is
/// owned.
WITNESS_API WitnessFunction *
witnessFunctionCreate(WitnessModule *module, const char *name, WitnessType type,
                      const WitnessFunctionOptions *options,
                      WitnessStatus *status);
/// Copies the function into its module. It must still be destroyed.
WITNESS_API void witnessFunctionFinish(WitnessFunction *function,
                                       WitnessStatus *status);
/// Frees the function. One that is not finished leaves no trace in the module.
WITNESS_API void witnessFunctionDestroy(WitnessFunction *function);

/// The function owns the block.
WITNESS_API WitnessBlock witnessFunctionEntryBlock(WitnessFunction *function,
                                                   WitnessStatus *status);
/// Adds a block after the others. The function owns it.
WITNESS_API WitnessBlock witnessFunctionAddBlock(
    WitnessFunction *function, const WitnessType *argumentTypes,
    size_t numArguments, WitnessStatus *status);
/// Says where instructions go from now on. Borrows the function.
WITNESS_API void witnessFunctionSetBlock(WitnessFunction *function,
                                         WitnessBlock block,
                                         WitnessStatus *status);
/// An argument of the entry block. The function owns it.
WITNESS_API WitnessValue witnessFunctionArgument(WitnessFunction *function,
                                                 uint32_t index,
                                                 WitnessStatus *status);
/// The function owns the result.
WITNESS_API WitnessValue witnessFunctionBlockArgument(WitnessFunction *function,
                                                      WitnessBlock block,
                                                      uint32_t index,
                                                      WitnessStatus *status);
/// The context owns the result.
WITNESS_API WitnessType witnessFunctionTypeOf(WitnessFunction *function,
                                              WitnessValue value,
                                              WitnessStatus *status);

/// Adds any instruction, given its operands in the order of its syntax. Fills
/// in `results`, unless that is null. The function owns them.
WITNESS_API void
witnessEmitInstruction(WitnessFunction *function, const char *mnemonic,
                       const WitnessOperand *operands, size_t numOperands,
                       const WitnessType *resultTypes, WitnessValue *results,
                       size_t numResults, WitnessStatus *status);

/// Of a builtin type, or one such as Int. The function owns the result.
WITNESS_API WitnessValue witnessEmitInteger(WitnessFunction *function,
                                            WitnessType type, int64_t value,
                                            WitnessStatus *status);
/// Of a builtin type, or one such as Float. The function owns the result.
WITNESS_API WitnessValue witnessEmitFloat(WitnessFunction *function,
                                          WitnessType type, double value,
                                          WitnessStatus *status);
/// Takes the builtin's whole name. The function owns the result.
WITNESS_API WitnessValue witnessEmitBuiltin(WitnessFunction *function,
                                            const char *name,
                                            const WitnessValue *arguments,
                                            size_t count, WitnessType result,
                                            WitnessStatus *status);
/// Takes an operation such as "fmul". The function owns the result.
WITNESS_API WitnessValue witnessEmitArithmetic(WitnessFunction *function,
                                               const char *operation,
                                               const WitnessValue *arguments,
                                               size_t count,
                                               WitnessStatus *status);

/// The function owns the result.
WITNESS_API WitnessValue witnessEmitStruct(WitnessFunction *function,
                                           WitnessType type,
                                           const WitnessValue *fields,
                                           size_t count, WitnessStatus *status);
/// The function owns the result.
WITNESS_API WitnessValue witnessEmitTuple(WitnessFunction *function,
                                          const WitnessValue *elements,
                                          size_t count, WitnessStatus *status);
/// An address gives the field's address. The function owns the result.
WITNESS_API WitnessValue witnessEmitField(WitnessFunction *function,
                                          WitnessValue aggregate,
                                          const char *name,
                                          WitnessStatus *status);
/// An address gives the element's address. The function owns the result.
WITNESS_API WitnessValue witnessEmitElement(WitnessFunction *function,
                                            WitnessValue tuple, uint32_t index,
                                            WitnessStatus *status);

/// The function owns the result.
WITNESS_API WitnessValue witnessEmitAllocStack(WitnessFunction *function,
                                               WitnessType type,
                                               WitnessStatus *status);
/// The function owns the instruction.
WITNESS_API void witnessEmitDeallocStack(WitnessFunction *function,
                                         WitnessValue address,
                                         WitnessStatus *status);
/// The qualifier may be null. The function owns the result.
WITNESS_API WitnessValue witnessEmitLoad(WitnessFunction *function,
                                         WitnessValue address,
                                         const char *qualifier,
                                         WitnessStatus *status);
/// The qualifier may be null. The function owns the instruction.
WITNESS_API void witnessEmitStore(WitnessFunction *function, WitnessValue value,
                                  WitnessValue address, const char *qualifier,
                                  WitnessStatus *status);

/// The function owns the result.
WITNESS_API WitnessValue witnessEmitFunctionRef(WitnessFunction *function,
                                                const char *name,
                                                WitnessStatus *status);
/// The function owns the result.
WITNESS_API WitnessValue witnessEmitApply(WitnessFunction *function,
                                          WitnessValue callee,
                                          const WitnessValue *arguments,
                                          size_t numArguments,
                                          const WitnessType *substitutions,
                                          size_t numSubstitutions,
                                          WitnessStatus *status);
/// Captures the callee's last parameters. The function owns the result.
WITNESS_API WitnessValue
witnessEmitPartialApply(WitnessFunction *function, WitnessValue callee,
                        const WitnessValue *captures, size_t numCaptures,
                        const WitnessType *substitutions,
                        size_t numSubstitutions, WitnessStatus *status);
/// The function owns the result.
WITNESS_API WitnessValue witnessEmitThinToThick(WitnessFunction *function,
                                                WitnessValue thin,
                                                WitnessStatus *status);

/// The module must have the witness. The function owns the result.
WITNESS_API WitnessValue witnessEmitWitnessFunction(
    WitnessFunction *function, WitnessDerivative kind, const char *original,
    WitnessConfiguration configuration, WitnessStatus *status);
/// Takes both derivatives or none. The function owns the result.
WITNESS_API WitnessValue witnessEmitDifferentiableFunction(
    WitnessFunction *function, WitnessValue original,
    WitnessConfiguration configuration, WitnessValue jvp, WitnessValue vjp,
    WitnessStatus *status);
/// Takes a `@differentiable` value. The function owns the result.
WITNESS_API WitnessValue witnessEmitExtractOriginal(WitnessFunction *function,
                                                    WitnessValue bundle,
                                                    WitnessStatus *status);
/// Takes a `@differentiable` value. The function owns the result.
WITNESS_API WitnessValue witnessEmitExtractDerivative(WitnessFunction *function,
                                                      WitnessValue bundle,
                                                      WitnessDerivative kind,
                                                      WitnessStatus *status);

/// The function owns the instruction.
WITNESS_API void witnessEmitBranch(WitnessFunction *function,
                                   WitnessBlock target,
                                   const WitnessValue *arguments, size_t count,
                                   WitnessStatus *status);
/// The function owns the instruction.
WITNESS_API void witnessEmitCondBranch(WitnessFunction *function,
                                       WitnessValue condition,
                                       WitnessBlock ifTrue,
                                       WitnessBlock ifFalse,
                                       WitnessStatus *status);
/// Returns a tuple, unless there is one value. The function owns the
/// instruction.
WITNESS_API void witnessEmitReturn(WitnessFunction *function,
                                   const WitnessValue *results, size_t count,
                                   WitnessStatus *status);
/// The function owns the instruction.
WITNESS_API void witnessEmitUnreachable(WitnessFunction *function,
                                        WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_FUNCTION_H
