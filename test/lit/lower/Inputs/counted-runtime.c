// The runtime, with a count of its live allocations.

#define _GNU_SOURCE // NOLINT: as in the runtime.
#include <stdlib.h>

int liveAllocations;

static void *countedMalloc(size_t size) {
  ++liveAllocations;
  return malloc(size);
}

static void countedFree(void *memory) {
  --liveAllocations;
  free(memory);
}

#define WITNESS_RT_PLAIN_MALLOC
#define malloc countedMalloc
#define free countedFree
#include "../../../../lib/Runtime/Runtime.c"
