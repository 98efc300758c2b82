// Types, signatures and configurations. The context owns all that is returned
// here, and nothing needs to be destroyed.

#ifndef WITNESS_C_TYPES_H
#define WITNESS_C_TYPES_H

#include "witness-c/Core.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A type, a requirement or a signature. All zeros is none. The fields are
/// private.
typedef struct WitnessType {
  const void *context;
  uint32_t id;
} WitnessType;

/// What is differentiated with respect to what. The fields are private.
typedef struct WitnessConfiguration {
  const void *context;
  uint32_t ids[4];
} WitnessConfiguration;

typedef int32_t WitnessRepresentation;
enum { WitnessThin, WitnessMethod, WitnessCFunction, WitnessClosure };

typedef int32_t WitnessDifferentiability;
enum { WitnessReverse, WitnessForward, WitnessNormal, WitnessLinear };

typedef int32_t WitnessDerivative;
enum { WitnessJVP, WitnessVJP };

/// What is left zero is absent.
typedef struct WitnessFunctionTypeSpec {
  const WitnessType *parameters;
  size_t numParameters;
  const WitnessType *results;
  size_t numResults;
  WitnessRepresentation representation;
  WitnessType signature;
  /// For `@substituted pattern (...) -> ... for <substitutions>`.
  WitnessType pattern;
  const WitnessType *substitutions;
  size_t numSubstitutions;
} WitnessFunctionTypeSpec;

typedef struct WitnessConfigurationSpec {
  const uint32_t *parameters;
  size_t numParameters;
  const uint32_t *results;
  size_t numResults;
  WitnessType signature;
  WitnessDifferentiability kind;
} WitnessConfigurationSpec;

/// `name<arguments>`, or a protocol. The context owns it.
WITNESS_API WitnessType witnessTypeNamed(WitnessContext *context,
                                         const char *name,
                                         const WitnessType *arguments,
                                         size_t numArguments,
                                         WitnessStatus *status);
/// `base.name<arguments>`. The context owns it.
WITNESS_API WitnessType witnessTypeMember(WitnessContext *context,
                                          WitnessType base, const char *name,
                                          const WitnessType *arguments,
                                          size_t numArguments,
                                          WitnessStatus *status);
/// `Builtin.name`. The context owns it.
WITNESS_API WitnessType witnessTypeBuiltin(WitnessContext *context,
                                           const char *name,
                                           WitnessStatus *status);
/// `labels` may be null, and so may each of them. The context owns the result.
WITNESS_API WitnessType witnessTypeTuple(WitnessContext *context,
                                         const WitnessType *elements,
                                         const char *const *labels,
                                         size_t count, WitnessStatus *status);
/// `*pointee`. The context owns it.
WITNESS_API WitnessType witnessTypeAddress(WitnessContext *context,
                                           WitnessType pointee,
                                           WitnessStatus *status);
/// `@thin instance.Type`, or `@thick`. The context owns it.
WITNESS_API WitnessType witnessTypeMetatype(WitnessContext *context,
                                            WitnessType instance, bool isThick,
                                            WitnessStatus *status);
/// Takes a modifier such as "@in_guaranteed". The context owns the result.
WITNESS_API WitnessType witnessTypeModified(WitnessContext *context,
                                            const char *modifier,
                                            WitnessType type,
                                            WitnessStatus *status);
/// A SIL function type. The context owns it.
WITNESS_API WitnessType witnessTypeFunction(WitnessContext *context,
                                            const WitnessFunctionTypeSpec *spec,
                                            WitnessStatus *status);
/// The generic parameter at a position. The context owns it.
WITNESS_API WitnessType witnessTypeParameter(WitnessContext *context,
                                             uint32_t depth, uint32_t index,
                                             WitnessStatus *status);
/// The requirement `subject : protocol`. The context owns it.
WITNESS_API WitnessType witnessTypeConformance(WitnessContext *context,
                                               WitnessType subject,
                                               WitnessType protocol,
                                               WitnessStatus *status);
/// The requirement `left == right`. The context owns it.
WITNESS_API WitnessType witnessTypeSameType(WitnessContext *context,
                                            WitnessType left, WitnessType right,
                                            WitnessStatus *status);
/// Takes the number of parameters at each depth. The context owns the result.
WITNESS_API WitnessType witnessTypeSignature(WitnessContext *context,
                                             const uint32_t *parameterCounts,
                                             size_t numDepths,
                                             const WitnessType *requirements,
                                             size_t numRequirements,
                                             WitnessStatus *status);
/// Reads any type, without its `$`. The context owns the result.
WITNESS_API WitnessType witnessTypeParse(WitnessContext *context,
                                         const char *text,
                                         WitnessStatus *status);

/// Whether two types differ only in spelling. Borrows the context.
WITNESS_API bool witnessTypeEqual(WitnessContext *context, WitnessType left,
                                  WitnessType right, WitnessStatus *status);
/// Spells a type. Borrows the writer for the call.
WITNESS_API void witnessTypePrint(WitnessContext *context, WitnessType type,
                                  WitnessWriter writer, void *userData,
                                  WitnessStatus *status);

/// The context owns the result.
WITNESS_API WitnessConfiguration witnessConfigurationGet(
    WitnessContext *context, const WitnessConfigurationSpec *spec,
    WitnessStatus *status);
/// The indices are ascending, and the context owns them.
WITNESS_API WitnessConfigurationSpec witnessConfigurationDescribe(
    WitnessContext *context, WitnessConfiguration configuration,
    WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_TYPES_H
