// Counted objects and linear-map traces, on nothing but the C library.

#include "witness/Runtime/Runtime.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Header {
  atomic_size_t references;
  WitnessRtDestroyer destroy;
} Header;
_Static_assert(sizeof(Header) == WITNESS_RT_HEADER_SIZE,
               "lowered code is for 64-bit targets");

void witness_rt_fail(const char *reason) {
  fprintf(stderr, "Fatal error: %s\n", reason);
  abort();
}

static void *allocate(size_t size) {
  void *memory = malloc(size);
  if (!memory)
    witness_rt_fail("out of memory");
  return memory;
}

void *witness_rt_allocate(size_t size, WitnessRtDestroyer destroy) {
  Header *object = allocate(sizeof(Header) + size);
  atomic_init(&object->references, 1);
  object->destroy = destroy;
  return object;
}

void witness_rt_retain(void *object) {
  if (object)
    atomic_fetch_add_explicit(&((Header *)object)->references, 1,
                              memory_order_relaxed);
}

void witness_rt_release(void *object) {
  Header *header = object;
  if (!header)
    return;
  // The only owner races with nobody, and spares itself the atomic update.
  if (atomic_load_explicit(&header->references, memory_order_acquire) != 1 &&
      atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) !=
          1)
    return;
  if (header->destroy)
    header->destroy(header + 1);
  free(header);
}

/// Stands before each record that needs destroying.
typedef struct Cleanup {
  struct Cleanup *previous;
  WitnessRtDestroyer destroy;
} Cleanup;

/// Stands before the records that did not fit in the trace's own object.
typedef struct Slab {
  struct Slab *previous;
} Slab;

typedef struct Trace {
  void *first;
  char *next, *end;
  size_t slabSize;
  Slab *lastSlab;
  Cleanup *lastCleanup;
} Trace;

/// Short loops need one allocation, and long ones waste little.
enum { FirstSlabSize = 896, LargestSlabSize = 1 << 16 };

static Trace *traceOf(void *object) { return (Trace *)((Header *)object + 1); }

static void destroyTrace(void *contents) {
  Trace *trace = contents;
  for (Cleanup *cleanup = trace->lastCleanup; cleanup;
       cleanup = cleanup->previous)
    cleanup->destroy(cleanup + 1);
  for (Slab *slab = trace->lastSlab, *previous; slab; slab = previous) {
    previous = slab->previous;
    free(slab);
  }
}

static void *reserve(Trace *trace, size_t size) {
  size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
  if (size > (size_t)(trace->end - trace->next)) {
    if (trace->slabSize < LargestSlabSize)
      trace->slabSize *= 2;
    size_t capacity = size > trace->slabSize ? size : trace->slabSize;
    Slab *slab = allocate(sizeof(Slab) + capacity);
    slab->previous = trace->lastSlab;
    trace->lastSlab = slab;
    trace->next = (char *)(slab + 1);
    trace->end = trace->next + capacity;
  }
  void *memory = trace->next;
  trace->next += size;
  return memory;
}

void *witness_rt_trace_add(void *object, size_t size,
                           WitnessRtDestroyer destroy) {
  Trace *trace = traceOf(object);
  if (!destroy)
    return memset(reserve(trace, size), 0, size);
  Cleanup *cleanup = reserve(trace, sizeof(Cleanup) + size);
  *cleanup = (Cleanup){trace->lastCleanup, destroy};
  trace->lastCleanup = cleanup;
  return memset(cleanup + 1, 0, size);
}

void *witness_rt_trace_create(size_t size, WitnessRtDestroyer destroy) {
  void *object =
      witness_rt_allocate(sizeof(Trace) + FirstSlabSize, destroyTrace);
  Trace *trace = traceOf(object);
  char *slab = (char *)(trace + 1);
  *trace = (Trace){
      .next = slab, .end = slab + FirstSlabSize, .slabSize = FirstSlabSize};
  trace->first = witness_rt_trace_add(object, size, destroy);
  return object;
}

void *witness_rt_trace_first(void *object) { return traceOf(object)->first; }
