// The C library that lowered code links with. Runtime.def describes its
// functions; callers of lowered code need only witness_rt_release.

#ifndef WITNESS_RUNTIME_RUNTIME_H
#define WITNESS_RUNTIME_RUNTIME_H

#include <stddef.h> // NOLINT(modernize-deprecated-headers): this is C too.

/// The offset of an object's contents.
#define WITNESS_RT_HEADER_SIZE 16

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTNEXTLINE(modernize-use-using)
typedef void (*WitnessRtDestroyer)(void *contents);

#define RUNTIME_VOID void
#define RUNTIME_SIZE size_t
#define RUNTIME_POINTER void *
#define RUNTIME_TEXT const char *
#define RUNTIME_DESTROYER WitnessRtDestroyer
#define RUNTIME(Id, name, result, parameters, ...) result name parameters;
#include "witness/Runtime/Runtime.def"

#ifdef __cplusplus
}
#endif

#endif // WITNESS_RUNTIME_RUNTIME_H
