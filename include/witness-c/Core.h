// Statuses, strings and contexts, and the rules of the C API.
//
// Errors. A call that can fail takes a status last. It does nothing while the
// status holds an error, so a run of calls needs one check at its end. A call
// that fails or does nothing returns zeros. With a null status, errors are
// lost.
//
// Ownership. A pointer that is "owned" goes to its Destroy function once; those
// take null too, and may come in any order. Structs are plain values. No call
// keeps a pointer to an argument unless it says so. Names are null-terminated.
//
// Threads. One thread at a time may use a context and all that was made in it.
// Different contexts share nothing.

#ifndef WITNESS_C_CORE_H
#define WITNESS_C_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define WITNESS_API __attribute__((visibility("default")))
#else
#define WITNESS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WitnessStatus WitnessStatus;
typedef struct WitnessContext WitnessContext;

/// Borrowed bytes, without a null at their end.
typedef struct WitnessString {
  const char *data;
  size_t size;
} WitnessString;

/// Receives output piece by piece. The bytes last only for the call.
typedef void (*WitnessWriter)(const char *data, size_t size, void *userData);

/// The numbers are Abseil's.
typedef int32_t WitnessCode;
enum {
  WitnessCodeOk = 0,
  WitnessCodeCancelled = 1,
  WitnessCodeInvalidArgument = 3,
  WitnessCodeNotFound = 5,
  WitnessCodeAlreadyExists = 6,
  WitnessCodeResourceExhausted = 8,
  WitnessCodeFailedPrecondition = 9,
  WitnessCodeOutOfRange = 11,
  WitnessCodeUnavailable = 14,
  WitnessCodeDataLoss = 15
};

/// Such as "0.1.0". The string is static.
WITNESS_API const char *witnessVersion(void);

/// The result is owned.
WITNESS_API WitnessStatus *witnessStatusCreate(void);
/// Frees the status and its message.
WITNESS_API void witnessStatusDestroy(WitnessStatus *status);
/// Forgets the error, and frees its message.
WITNESS_API void witnessStatusReset(WitnessStatus *status);
/// Borrows the status. A null one gives InvalidArgument.
WITNESS_API WitnessCode witnessStatusCode(const WitnessStatus *status);
/// Never null. The status owns it, until it is reset or destroyed.
WITNESS_API const char *witnessStatusMessage(const WitnessStatus *status);

/// Holds names and types. The result is owned.
WITNESS_API WitnessContext *witnessContextCreate(void);
/// The memory is freed once all that was created in the context is destroyed.
WITNESS_API void witnessContextDestroy(WitnessContext *context);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_C_CORE_H
