// Finding witnesses and functions, in one module or across a search path.

#ifndef WITNESS_C_LOOKUP_H
#define WITNESS_C_LOOKUP_H

#include "witness-c/Module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessSearchPath WitnessSearchPath;
/// One module on a search path, which owns it.
typedef struct WitnessProvider WitnessProvider;

/// The name is empty if there is no such function.
typedef struct WitnessSymbol {
  WitnessString name;
  WitnessType type;
} WitnessSymbol;

/// A witness. The context owns the strings.
typedef struct WitnessEntry {
  WitnessSymbol original, jvp, vjp;
  WitnessConfiguration configuration;
  WitnessLinkage linkage;
  bool isDefinition;
  bool isSerialized;
  /// Null unless a search path found it.
  WitnessProvider *provider;
} WitnessEntry;

/// A function. The context owns the string.
typedef struct WitnessFunctionInfo {
  WitnessSymbol symbol;
  WitnessLinkage linkage;
  bool hasBody;
  /// Null unless a search path found it.
  WitnessProvider *provider;
} WitnessFunctionInfo;

// A Find function returns whether there is an answer, and then fills in `found`
// unless that is null. Having no answer is no error.

/// Borrows the module.
WITNESS_API size_t witnessModuleNumWitnesses(WitnessModule *module,
                                             WitnessStatus *status);
/// The context owns what the result points to.
WITNESS_API WitnessEntry witnessModuleGetWitness(WitnessModule *module,
                                                 size_t index,
                                                 WitnessStatus *status);
/// Looks only in the module. The context owns what `found` points to.
WITNESS_API bool witnessModuleFindWitness(WitnessModule *module,
                                          const char *original,
                                          WitnessConfiguration configuration,
                                          WitnessEntry *found,
                                          WitnessStatus *status);
/// Borrows the module.
WITNESS_API size_t witnessModuleNumFunctions(WitnessModule *module,
                                             WitnessStatus *status);
/// The context owns what the result points to.
WITNESS_API WitnessFunctionInfo witnessModuleGetFunction(WitnessModule *module,
                                                         size_t index,
                                                         WitnessStatus *status);
/// Looks only in the module. The context owns what `found` points to.
WITNESS_API bool witnessModuleFindFunction(WitnessModule *module,
                                           const char *name,
                                           WitnessFunctionInfo *found,
                                           WitnessStatus *status);

/// An empty search path. The result is owned.
WITNESS_API WitnessSearchPath *witnessSearchPathCreate(WitnessContext *context,
                                                       WitnessStatus *status);
/// A view of a module's imports, which finds only what the module may refer to.
/// The result is owned.
WITNESS_API WitnessSearchPath *
witnessSearchPathCreateOfImports(WitnessModule *module, WitnessStatus *status);
/// Frees the search path and its providers.
WITNESS_API void witnessSearchPathDestroy(WitnessSearchPath *searchPath);
/// Adds a file, or those in a folder. It keeps them open, and reads stored
/// modules only as far as lookups need.
WITNESS_API void witnessSearchPathAddPath(WitnessSearchPath *searchPath,
                                          const char *path,
                                          WitnessStatus *status);
/// Adds a copy of a module of the same context.
WITNESS_API void witnessSearchPathAddModule(WitnessSearchPath *searchPath,
                                            WitnessModule *module,
                                            WitnessStatus *status);

/// Finds by key. The search path owns `found->provider`.
WITNESS_API bool
witnessSearchPathFindWitness(WitnessSearchPath *searchPath,
                             const char *original,
                             WitnessConfiguration configuration,
                             WitnessEntry *found, WitnessStatus *status);
/// Finds the witness with these parameters, or else with the fewest more. The
/// search path owns `found->provider`.
WITNESS_API bool
witnessSearchPathFindCovering(WitnessSearchPath *searchPath,
                              const char *original,
                              WitnessConfiguration configuration,
                              WitnessEntry *found, WitnessStatus *status);
/// The search path owns `found->provider`.
WITNESS_API bool witnessSearchPathFindFunction(WitnessSearchPath *searchPath,
                                               const char *name,
                                               WitnessFunctionInfo *found,
                                               WitnessStatus *status);

/// The file, or "<memory>". The search path owns the string.
WITNESS_API WitnessString witnessProviderFile(WitnessProvider *provider,
                                              WitnessStatus *status);
/// The Swift module's name, or an empty string. The context owns it.
WITNESS_API WitnessString witnessProviderModuleName(WitnessProvider *provider,
                                                    WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_LOOKUP_H
