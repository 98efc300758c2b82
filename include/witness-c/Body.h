// Reading the body of a function. docs/passes.md describes what it holds.
//
// Blocks, instructions and values go by their index in the body, in layout
// order. Block 0 is the entry. An index past the last gives OutOfRange.

#ifndef WITNESS_C_BODY_H
#define WITNESS_C_BODY_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessBody WitnessBody;

/// The index of nothing, and the value `undef`.
#define WITNESS_NONE UINT32_MAX

/// Outside of `[ossa]` functions, every value has None.
typedef int32_t WitnessOwnership;
enum {
  WitnessOwnershipNone,
  WitnessOwnershipOwned,
  WitnessOwnershipGuaranteed,
  WitnessOwnershipUnowned,
  WitnessOwnershipUnknown
};

/// What an instruction does to the lifetime of an operand.
typedef int32_t WitnessUseKind;
enum {
  WitnessUseRead,     ///< The value must be alive.
  WitnessUseProject,  ///< The same, and it must not be an owned one.
  WitnessUseConsume,  ///< Ends its lifetime.
  WitnessUseEndScope, ///< Ends a borrow, an access or a coroutine.
  WitnessUseIgnore,   ///< The value need not be alive.
  WitnessUseUnknown
};

/// The most that an instruction may do besides giving its results.
typedef int32_t WitnessEffects;
enum {
  WitnessEffectsNone,
  WitnessEffectsReads,
  WitnessEffectsTraps,
  WitnessEffectsWrites
};

/// Each says which fields of a WitnessImmediate it fills in.
typedef int32_t WitnessImmediateKind;
enum {
  WitnessImmediateType,    ///< type: a written type, or a generic argument
  WitnessImmediateSymbol,  ///< text, without the `@`
  WitnessImmediateMember,  ///< text, without the `#`
  WitnessImmediateString,  ///< text, without the quotes but with its escapes
  WitnessImmediateNumber,  ///< number: one of nine digits at most, without a
                           ///< sign
  WitnessImmediateLiteral, ///< text: any other number, or a bare name
  WitnessImmediateClause   ///< text: a generic signature or requirements
};

typedef struct WitnessBodyInfo {
  uint32_t numBlocks, numInstructions, numValues;
  /// Whether the function is `[ossa]`.
  bool hasOwnership;
} WitnessBodyInfo;

typedef struct WitnessBlockInfo {
  uint32_t firstArgument, numArguments;
  uint32_t firstInstruction, numInstructions;
  uint32_t numSuccessors, numPredecessors;
  /// None for the entry and for unreachable blocks.
  uint32_t immediateDominator;
  /// The header of the innermost loop around it, if any.
  uint32_t loopHeader, loopDepth;
  bool isReachable;
} WitnessBlockInfo;

typedef struct WitnessInstructionInfo {
  WitnessString mnemonic;
  uint32_t block;
  uint32_t firstResult, numResults;
  uint32_t numOperands, numImmediates, numFlags;
  /// The index of the field, case or element that it names, in its type's
  /// declaration. None if it names none or several, or that is not known.
  uint32_t memberIndex;
  WitnessEffects effects;
  /// Empty and zero for what was not read from a text.
  WitnessString file;
  uint32_t line, column;
} WitnessInstructionInfo;

/// Types are canonical. They are none, or have `some` parts, where the module
/// and its imports do not decide them.
typedef struct WitnessValueInfo {
  WitnessType type;
  WitnessOwnership ownership;
  /// The instruction that defines it, or none for a block's argument.
  uint32_t definition;
  uint32_t block;
  uint32_t numUses;
} WitnessValueInfo;

/// A value as the operand of an instruction.
typedef struct WitnessUse {
  uint32_t value, instruction, operand;
  WitnessType type;
  WitnessUseKind kind;
} WitnessUse;

/// What is written in an instruction besides values, their types and blocks.
typedef struct WitnessImmediate {
  WitnessImmediateKind kind;
  WitnessType type;
  WitnessString text;
  uint32_t number;
  /// Of a member: its index in its type's declaration, if that is known.
  uint32_t memberIndex;
} WitnessImmediate;

/// `[take]`, or `[parameters 0 1]`, whose arguments are immediates.
typedef struct WitnessFlag {
  WitnessString name;
  uint32_t firstImmediate, numImmediates;
} WitnessFlag;

typedef struct WitnessEdge {
  uint32_t from, to;
  /// The operands of a `br` or a `cond_br` that become the arguments of `to`.
  uint32_t firstOperand, numOperands;
} WitnessEdge;

typedef struct WitnessCall {
  WitnessString callee;
  /// The operands that are the arguments, indirect results first.
  uint32_t firstOperand, numOperands;
} WitnessCall;

/// Decodes a function's body. Later changes to the module do not show in it.
/// The result is owned.
WITNESS_API WitnessBody *witnessBodyCreate(WitnessModule *module,
                                           const char *function,
                                           WitnessStatus *status);
/// Frees the body.
WITNESS_API void witnessBodyDestroy(WitnessBody *body);

/// Borrows the body.
WITNESS_API WitnessBodyInfo witnessBodyGetInfo(WitnessBody *body,
                                               WitnessStatus *status);

/// Borrows the body.
WITNESS_API WitnessBlockInfo witnessBodyGetBlock(WitnessBody *body,
                                                 uint32_t block,
                                                 WitnessStatus *status);
/// In the order in which the terminator names them. Borrows the body.
WITNESS_API WitnessEdge witnessBodyGetSuccessor(WitnessBody *body,
                                                uint32_t block, uint32_t index,
                                                WitnessStatus *status);
/// In the order of the blocks that they come from. Borrows the body.
WITNESS_API WitnessEdge witnessBodyGetPredecessor(WitnessBody *body,
                                                  uint32_t block,
                                                  uint32_t index,
                                                  WitnessStatus *status);
/// False if either is unreachable. A block dominates itself. Borrows the body.
WITNESS_API bool witnessBodyDominates(WitnessBody *body, uint32_t dominator,
                                      uint32_t block, WitnessStatus *status);

/// The context owns the strings.
WITNESS_API WitnessInstructionInfo witnessBodyGetInstruction(
    WitnessBody *body, uint32_t instruction, WitnessStatus *status);
/// Borrows the body.
WITNESS_API WitnessUse witnessBodyGetOperand(WitnessBody *body,
                                             uint32_t instruction,
                                             uint32_t index,
                                             WitnessStatus *status);
/// In the order in which they are written. The context owns the text.
WITNESS_API WitnessImmediate witnessBodyGetImmediate(WitnessBody *body,
                                                     uint32_t instruction,
                                                     uint32_t index,
                                                     WitnessStatus *status);
/// In the order in which they are written. The context owns the name.
WITNESS_API WitnessFlag witnessBodyGetFlag(WitnessBody *body,
                                           uint32_t instruction, uint32_t index,
                                           WitnessStatus *status);
/// Returns whether it calls a function that is known by name, and then fills in
/// `found` unless that is null. The context owns the name.
WITNESS_API bool witnessBodyMatchCall(WitnessBody *body, uint32_t instruction,
                                      WitnessCall *found,
                                      WitnessStatus *status);

/// The context owns the type.
WITNESS_API WitnessValueInfo witnessBodyGetValue(WitnessBody *body,
                                                 uint32_t value,
                                                 WitnessStatus *status);
/// In layout order. Borrows the body.
WITNESS_API WitnessUse witnessBodyGetUse(WitnessBody *body, uint32_t value,
                                         uint32_t index, WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_BODY_H
