// Modules: what they declare, their witnesses, and checking, saving and
// loading.

#ifndef WITNESS_C_MODULE_H
#define WITNESS_C_MODULE_H

#include "witness-c/Types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessModule WitnessModule;

typedef int32_t WitnessLinkage;
enum {
  WitnessLinkageDefault,
  WitnessLinkagePublic,
  WitnessLinkageNonAbi,
  WitnessLinkagePackage,
  WitnessLinkagePackageNonAbi,
  WitnessLinkageHidden,
  WitnessLinkageShared,
  WitnessLinkagePrivate,
  WitnessLinkagePublicExternal,
  WitnessLinkagePackageExternal,
  WitnessLinkageHiddenExternal,
  WitnessLinkageSharedExternal,
  WitnessLinkagePrivateExternal
};

typedef int32_t WitnessFormat;
enum { WitnessText, WitnessBinary };

typedef int32_t WitnessLayout;
enum { WitnessTrivial, WitnessLoadable, WitnessAddressOnly };

/// A stored property, or a type alias.
typedef struct WitnessMemberSpec {
  const char *name;
  WitnessType type;
  bool isNoDerivative;
} WitnessMemberSpec;

typedef struct WitnessStructSpec {
  const char *name;
  const WitnessMemberSpec *fields;
  size_t numFields;
  const WitnessType *conformances;
  size_t numConformances;
  const WitnessMemberSpec *aliases;
  size_t numAliases;
  const struct WitnessStructSpec *nested;
  size_t numNested;
  uint32_t numGenericParameters;
  const WitnessType *requirements;
  size_t numRequirements;
} WitnessStructSpec;

/// The functions must be in the module. A derivative may be null.
typedef struct WitnessEntrySpec {
  const char *original;
  WitnessConfiguration configuration;
  const char *jvp;
  const char *vjp;
  WitnessLinkage linkage;
  bool isSerialized;
} WitnessEntrySpec;

typedef struct WitnessEntryKey {
  const char *original;
  WitnessConfiguration configuration;
} WitnessEntryKey;

typedef struct WitnessDiagnostic {
  bool isError;
  /// The stable name, such as "derivative-type".
  WitnessString name;
  WitnessString message;
  /// Empty and zero for what was not read from a text.
  WitnessString file;
  uint32_t line, column;
} WitnessDiagnostic;

/// Returns whether it knows the type, and then sets the tangent, or leaves it
/// zero if there is none. It may make types, but must not use the module.
typedef bool (*WitnessTangentHook)(WitnessType type, WitnessType *tangent,
                                   WitnessLayout *layout, void *userData);

/// Starts a module with the standard imports. The result is owned.
WITNESS_API WitnessModule *witnessModuleCreate(WitnessContext *context,
                                               const char *name,
                                               WitnessStatus *status);
/// Reads a file of text or binary, without verifying it. The result is owned.
WITNESS_API WitnessModule *witnessModuleLoad(WitnessContext *context,
                                             const char *path,
                                             WitnessStatus *status);
/// The same from bytes, which are copied. The result is owned.
WITNESS_API WitnessModule *witnessModuleRead(WitnessContext *context,
                                             const char *bytes, size_t size,
                                             WitnessStatus *status);
/// Frees the module, once the functions under way in it are destroyed.
WITNESS_API void witnessModuleDestroy(WitnessModule *module);

/// Borrows the writer for the call.
WITNESS_API void witnessModuleWrite(WitnessModule *module, WitnessFormat format,
                                    WitnessWriter writer, void *userData,
                                    WitnessStatus *status);
/// Replaces the file in one step, and only on success. Borrows the path.
WITNESS_API void witnessModuleSave(WitnessModule *module, const char *path,
                                   WitnessFormat format, WitnessStatus *status);

/// Adds `import name`, and copies the name.
WITNESS_API void witnessModuleAddImport(WitnessModule *module, const char *name,
                                        WitnessStatus *status);
/// Copies the spec.
WITNESS_API void witnessModuleAddStruct(WitnessModule *module,
                                        const WitnessStructSpec *spec,
                                        WitnessStatus *status);
/// Adds a function that may get its body later. Copies the name.
WITNESS_API void witnessModuleDeclareFunction(WitnessModule *module,
                                              const char *name,
                                              WitnessType type,
                                              WitnessLinkage linkage,
                                              WitnessStatus *status);
/// Removes all or none, in time linear in the module. Borrows the names.
WITNESS_API void witnessModuleRemoveFunctions(WitnessModule *module,
                                              const char *const *names,
                                              size_t count,
                                              WitnessStatus *status);

/// Adds a witness without derivatives. Copies the spec.
WITNESS_API void witnessModuleDeclareWitness(WitnessModule *module,
                                             const WitnessEntrySpec *spec,
                                             WitnessStatus *status);
/// Adds a definition, or completes the declaration. Copies the spec.
WITNESS_API void witnessModuleDefineWitness(WitnessModule *module,
                                            const WitnessEntrySpec *spec,
                                            WitnessStatus *status);
/// Gives a function a witness, unless it has one, generates the derivatives
/// that this lacks, and gives its configuration. Without parameters, it selects
/// all that are differentiable. Borrows its arguments.
WITNESS_API WitnessConfiguration witnessModuleDifferentiate(
    WitnessModule *module, const char *function, const uint32_t *parameters,
    size_t numParameters, WitnessStatus *status);
/// The same for every witness that the module defines, all or none. Borrows the
/// module.
WITNESS_API void witnessModuleDifferentiateWitnesses(WitnessModule *module,
                                                     WitnessStatus *status);
/// Replaces the witness with the same key. Copies the spec.
WITNESS_API void witnessModuleReplaceWitness(WitnessModule *module,
                                             const WitnessEntrySpec *spec,
                                             WitnessStatus *status);
/// Removes all or none, in time linear in the module. Borrows the keys.
WITNESS_API void witnessModuleRemoveWitnesses(WitnessModule *module,
                                              const WitnessEntryKey *keys,
                                              size_t count,
                                              WitnessStatus *status);

/// Uses a file, or those in a folder. The module keeps them open.
WITNESS_API void witnessModuleImportPath(WitnessModule *module,
                                         const char *path,
                                         WitnessStatus *status);
/// Uses a copy of another module of the same context.
WITNESS_API void witnessModuleImportModule(WitnessModule *module,
                                           WitnessModule *other,
                                           WitnessStatus *status);
/// Declares a function with the type that an import gives it. Copies the name.
WITNESS_API void witnessModuleImportFunction(WitnessModule *module,
                                             const char *name,
                                             WitnessStatus *status);

/// The module keeps `userData`, without owning it. A null hook removes the
/// last.
WITNESS_API void witnessModuleSetTangentHook(WitnessModule *module,
                                             WitnessTangentHook hook,
                                             void *userData,
                                             WitnessStatus *status);
/// The signature may be none. The context owns the result.
WITNESS_API WitnessType witnessModuleTangentOf(WitnessModule *module,
                                               WitnessType type,
                                               WitnessType signature,
                                               WitnessStatus *status);
/// The type that a JVP or a VJP must have. The context owns it.
WITNESS_API WitnessType
witnessModuleDerivativeType(WitnessModule *module, WitnessType original,
                            WitnessConfiguration configuration,
                            WitnessDerivative kind, WitnessStatus *status);

/// Errors are the status's message. The module keeps the diagnostics.
WITNESS_API void witnessModuleVerify(WitnessModule *module, bool strict,
                                     WitnessStatus *status);
/// Counts the errors and warnings of the last verification. Borrows the module.
WITNESS_API size_t witnessModuleNumDiagnostics(WitnessModule *module,
                                               WitnessStatus *status);
/// The module owns the strings, until it is verified again.
WITNESS_API WitnessDiagnostic witnessModuleGetDiagnostic(WitnessModule *module,
                                                         size_t index,
                                                         WitnessStatus *status);
/// Checks that the module verifies, and survives text and binary. Borrows it.
WITNESS_API void witnessModuleCheckRoundTrip(WitnessModule *module,
                                             WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_MODULE_H
