// The C library that lowered code links with. Runtime.def describes its
// functions; callers of lowered code need only witness_rt_release.

#ifndef WITNESS_RUNTIME_RUNTIME_H
#define WITNESS_RUNTIME_RUNTIME_H

// This is C too.
// NOLINTBEGIN(modernize-deprecated-headers, modernize-use-using)
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /// The offset of an object's contents, which for an array start with its
  /// count.
  WitnessRtHeaderSize = 16,
  WitnessRtElementsOffset = 32,
  /// An object starts with the address of its type, plus these flags. The
  /// arrays of Swift and C have neither, and are only ever read.
  WitnessRtIsCounted = 1,
  WitnessRtIsOwn = 2,
  WitnessRtFlags = WitnessRtIsCounted | WitnessRtIsOwn,
};

typedef void (*WitnessRtAction)(void *object);
/// Does the action to each reference that an object or a record holds.
typedef void (*WitnessRtVisitor)(void *holder, WitnessRtAction action);

typedef struct WitnessRtType {
  /// Null if its objects hold no references.
  WitnessRtVisitor visit;
  /// If there is one, this destroys and frees an object.
  WitnessRtAction deinitialize;
  const struct WitnessRtType *superclass;
  /// Of an object, without elements at its tail.
  size_t size;
} WitnessRtType;
// NOLINTEND(modernize-deprecated-headers, modernize-use-using)

/// One step of the hash that witness_rt_check_source takes, which starts as 0.
static inline size_t witnessRtHashByte(size_t hash, unsigned char byte) {
  return (hash ^ (byte + 1U)) * 0x100000001b3;
}

#define RUNTIME_VOID void
#define RUNTIME_SIZE size_t
#define RUNTIME_POINTER void *
#define RUNTIME_TEXT const char *
#define RUNTIME_TYPE const WitnessRtType *
#define RUNTIME_ACTION WitnessRtAction
#define RUNTIME_VISITOR WitnessRtVisitor
#define RUNTIME(Id, name, result, parameters, ...) result name parameters;
#include "witness/Runtime/Runtime.def"

#ifdef __cplusplus
}
#endif

#endif // WITNESS_RUNTIME_RUNTIME_H
