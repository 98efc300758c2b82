// Counted objects, arrays and traces, on nothing but the C library. It is one
// file, since `witness-opt compile` builds it into each object that it writes.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT: the C library asks for it, for dl_iterate_phdr.
#endif

#include "witness/Runtime/Runtime.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __linux__
#include <link.h>
#endif

#define OUT_OF_LINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

COLD __attribute__((noreturn)) void witness_rt_fail(const char *reason) {
  (void)fprintf(stderr, "Fatal error: %s\n", reason);
  abort();
}

void *witness_rt_raw_allocate(size_t size, size_t alignment) {
  void *memory = NULL;
  if (alignment <= _Alignof(max_align_t))
    memory = malloc(size ? size : 1);
  else if (posix_memalign(&memory, alignment, size ? size : 1))
    memory = NULL;
  if (!memory)
    witness_rt_fail("out of memory");
  return memory;
}

void witness_rt_raw_deallocate(void *memory) { free(memory); }

//===-- Blocks ------------------------------------------------------------===//

/// There are four classes of size for each power of two.
enum { NumSizeClasses = 256, LeastBlockSize = 64 };
static const size_t largestBlockSize = (size_t)1 << 60;

static unsigned sizeClassOf(size_t size) {
  if (UNLIKELY(size > largestBlockSize))
    witness_rt_fail("out of memory");
  size_t last = (size < LeastBlockSize ? LeastBlockSize : size) - 1;
  unsigned shift = 61 - __builtin_clzl(last);
  return 4 * shift + (unsigned)(last >> shift & 3);
}

static size_t sizeOfClass(size_t sizeClass) {
  return (5 + sizeClass % 4) << sizeClass / 4;
}

typedef struct FreeBlock {
  struct FreeBlock *next;
} FreeBlock;

/// The blocks that one thread has freed. The next gradient then finds its tape
/// in pages that are mapped already.
typedef struct Pool {
  size_t room;
  FreeBlock *blocks[NumSizeClasses];
} Pool;

static const size_t poolCapacity = (size_t)1 << 30;
/// It has neither blocks nor room, so nothing writes to it.
static Pool noPool;
static _Thread_local Pool *pool __attribute__((tls_model("initial-exec"))) =
    &noPool;
static pthread_key_t poolKey;
static bool usesPools;

static void drainPool(void *drained) {
  pool = &noPool;
  for (unsigned sizeClass = 0; sizeClass < NumSizeClasses; ++sizeClass)
    for (FreeBlock *block = ((Pool *)drained)->blocks[sizeClass], *next; block;
         block = next) {
      next = block->next;
      free(block);
    }
  free(drained);
}

#if defined(__ELF__) && !defined(WITNESS_RT_PLAIN_MALLOC)
// NOLINTNEXTLINE: only AddressSanitizer defines it.
extern void __asan_init(void) __attribute__((weak));
static bool wantsPools(void) { return !__asan_init; }
#else
static bool wantsPools(void) { return false; }
#endif

__attribute__((constructor)) static void startPools(void) {
  usesPools = wantsPools() && pthread_key_create(&poolKey, drainPool) == 0;
}

/// A thread may outlive the library that has `drainPool`.
__attribute__((destructor)) static void stopPools(void) {
  if (pool != &noPool)
    drainPool(pool);
  if (usesPools)
    pthread_key_delete(poolKey);
}

COLD static void *allocateFresh(unsigned sizeClass) {
  if (usesPools && pool == &noPool) {
    Pool *fresh = witness_rt_raw_allocate(sizeof(Pool), 1);
    *fresh = (Pool){.room = poolCapacity};
    if (pthread_setspecific(poolKey, fresh) == 0)
      pool = fresh;
    else
      free(fresh);
  }
  return witness_rt_raw_allocate(sizeOfClass(sizeClass), 1);
}

// These two stay calls: LLVM must not see that a block is used again.
OUT_OF_LINE __attribute__((__malloc__, returns_nonnull)) static void *
allocateBlock(unsigned sizeClass) {
  Pool *own = pool;
  FreeBlock *block = own->blocks[sizeClass];
  if (UNLIKELY(!block))
    return allocateFresh(sizeClass);
  own->blocks[sizeClass] = block->next;
  own->room += sizeOfClass(sizeClass);
  return block;
}

OUT_OF_LINE static void freeBlock(void *memory, unsigned sizeClass) {
  Pool *own = pool;
  if (UNLIKELY(own->room < sizeOfClass(sizeClass))) {
    free(memory);
    return;
  }
  FreeBlock *block = memory;
  own->room -= sizeOfClass(sizeClass);
  block->next = own->blocks[sizeClass];
  own->blocks[sizeClass] = block;
}

//===-- Objects -----------------------------------------------------------===//

/// Its types are not those of an array's count, so that they cannot alias.
typedef struct Header {
  const char *type;
  /// The size class, plus OneReference for each reference but the first.
  unsigned long long counts;
} Header;
_Static_assert(sizeof(Header) == WitnessRtHeaderSize,
               "lowered code is for 64-bit targets");

enum { OneReference = NumSizeClasses, LeastValidPointer = 4096 };

/// Small numbers are the cases of enums, and negative ones are strings.
static bool isCounted(const Header *object) {
  return (intptr_t)object >= LeastValidPointer &&
         (uintptr_t)object->type & WitnessRtIsCounted;
}

/// The object must be our own.
static const WitnessRtType *typeOf(const Header *object) {
  return (const WitnessRtType *)(object->type -
                                 ((uintptr_t)object->type & WitnessRtFlags));
}

void *witness_rt_allocate(const WitnessRtType *type, size_t size) {
  unsigned sizeClass = sizeClassOf(size);
  Header *object = allocateBlock(sizeClass);
  object->type = (const char *)type + WitnessRtFlags;
  object->counts = sizeClass;
  return object;
}

void witness_rt_deallocate(void *object) {
  freeBlock(object, ((Header *)object)->counts % OneReference);
}

void witness_rt_retain(void *object) {
  if (isCounted(object))
    ((Header *)object)->counts += OneReference;
}

size_t witness_rt_is_unique(void *object) {
  return isCounted(object) && ((Header *)object)->counts < OneReference;
}

OUT_OF_LINE static void destroy(Header *object) {
  const WitnessRtType *type = typeOf(object);
  if (type->deinitialize) {
    // The deinitializer may retain and release it.
    object->type -= WitnessRtIsCounted;
    type->deinitialize(object);
    return;
  }
  if (type->visit)
    type->visit(object, witness_rt_release);
  witness_rt_deallocate(object);
}

void witness_rt_release(void *object) {
  Header *header = object;
  if (!isCounted(header))
    return;
  if (header->counts < OneReference)
    destroy(header);
  else
    header->counts -= OneReference;
}

void witness_rt_make_immortal(void *object) {
  if (!isCounted(object))
    return;
  const WitnessRtType *type = typeOf(object);
  ((Header *)object)->type -= WitnessRtIsCounted;
  if (type->visit)
    type->visit(object, witness_rt_make_immortal);
}

size_t witness_rt_is_subclass(const WitnessRtType *type,
                              const WitnessRtType *superclass) {
  while (type && type != superclass)
    type = type->superclass;
  return type != NULL;
}

void *witness_rt_box_unique(void *box) {
  if (witness_rt_is_unique(box))
    return box;
  const WitnessRtType *type = typeOf(box);
  Header *copy = witness_rt_allocate(type, type->size);
  memcpy(copy + 1, (Header *)box + 1, type->size - sizeof(Header));
  if (type->visit)
    type->visit(copy, witness_rt_retain);
  witness_rt_release(box);
  return copy;
}

//===-- Arrays ------------------------------------------------------------===//

/// As in Swift's standard library. The elements follow.
typedef struct Array {
  Header header;
  unsigned long count, twiceCapacity;
} Array;
_Static_assert(sizeof(Array) == WitnessRtElementsOffset, "Swift's layout");

/// Its capacity is all that fits its block.
static Array *allocateArray(const WitnessRtType *type, size_t stride,
                            size_t capacity) {
  if (UNLIKELY(capacity > largestBlockSize / stride))
    witness_rt_fail("out of memory");
  size_t size = sizeof(Array) + capacity * stride;
  Array *array = witness_rt_allocate(type, size);
  array->twiceCapacity =
      2 * ((sizeOfClass(sizeClassOf(size)) - sizeof(Array)) / stride);
  return array;
}

void *witness_rt_array_new(const WitnessRtType *type, size_t stride,
                           size_t count) {
  // Nothing writes to an array without capacity.
  static const Array empty;
  if (!count)
    return (void *)&empty;
  Array *array = allocateArray(type, stride, count);
  array->count = count;
  return array;
}

OUT_OF_LINE __attribute__((returns_nonnull)) static Array *
reallocateArray(const WitnessRtType *type, size_t stride, Array *old,
                size_t capacity) {
  // An empty array is about to be appended to, and most stay short.
  enum { FirstSize = 320 - sizeof(Array) };
  if (!old->count && capacity < FirstSize / stride)
    capacity = FirstSize / stride;
  Array *array = allocateArray(type, stride, capacity);
  array->count = old->count;
  memcpy(array + 1, old + 1, old->count * stride);
  if (witness_rt_is_unique(old)) {
    witness_rt_deallocate(old);
    return array;
  }
  if (type->visit)
    type->visit(array, witness_rt_retain);
  witness_rt_release(old);
  return array;
}

void *witness_rt_array_unique(const WitnessRtType *type, size_t stride,
                              void *storage) {
  Array *array = storage;
  return UNLIKELY(!witness_rt_is_unique(array))
             ? reallocateArray(type, stride, array, array->count)
             : array;
}

void *witness_rt_array_reserve(const WitnessRtType *type, size_t stride,
                               void *storage, size_t capacity) {
  Array *array = storage;
  return (long)capacity > (long)(array->twiceCapacity / 2)
             ? reallocateArray(type, stride, array, capacity)
             : array;
}

void *witness_rt_array_grow(const WitnessRtType *type, size_t stride,
                            void *storage, size_t count) {
  Array *array = storage;
  if (UNLIKELY(2 * count >= array->twiceCapacity - array->twiceCapacity % 2))
    array = reallocateArray(type, stride, array, 2 * count + 1);
  array->count = count + 1;
  return array;
}

//===-- Traces ------------------------------------------------------------===//

/// Stands before each record that holds references.
typedef struct Holder {
  struct Holder *previous;
  WitnessRtVisitor visit;
} Holder;

/// An object for the records that did not fit in the trace's own.
typedef struct Slab {
  Header header;
  struct Slab *previous;
  size_t size;
} Slab;

typedef struct Trace {
  Header header;
  void *first;
  char *next, *end;
  Slab *lastSlab;
  Holder *lastHolder;
  _Alignas(16) char firstSlab[832];
} Trace;

static void visitTrace(void *object, WitnessRtAction action) {
  Trace *trace = object;
  for (Holder *holder = trace->lastHolder; holder; holder = holder->previous)
    holder->visit(holder + 1, action);
  for (Slab *slab = trace->lastSlab, *previous; slab; slab = previous) {
    previous = slab->previous;
    action(slab);
  }
}

static const WitnessRtType traceType = {.visit = visitTrace}, slabType;

static void *reserveRecord(Trace *trace, size_t size) {
  // Short loops need one allocation, and long ones waste little.
  enum { Alignment = 16, LargestSlabSize = 1 << 16 };
  size = (size + Alignment - 1) / Alignment * Alignment;
  if (size > (size_t)(trace->end - trace->next)) {
    size_t last = trace->lastSlab ? trace->lastSlab->size : 1024,
           whole = last < LargestSlabSize ? 2 * last : LargestSlabSize;
    if (whole < sizeof(Slab) + size)
      whole = sizeof(Slab) + size;
    Slab *slab = witness_rt_allocate(&slabType, whole);
    slab->previous = trace->lastSlab;
    slab->size = whole;
    trace->lastSlab = slab;
    trace->next = (char *)(slab + 1);
    trace->end = (char *)slab + whole;
  }
  void *memory = trace->next;
  trace->next += size;
  return memory;
}

void *witness_rt_trace_add(void *object, size_t size, WitnessRtVisitor visit) {
  Trace *trace = object;
  if (!visit)
    return memset(reserveRecord(trace, size), 0, size);
  Holder *holder = reserveRecord(trace, sizeof(Holder) + size);
  *holder = (Holder){trace->lastHolder, visit};
  trace->lastHolder = holder;
  return memset(holder + 1, 0, size);
}

void *witness_rt_trace_create(size_t size, WitnessRtVisitor visit) {
  Trace *trace = witness_rt_allocate(&traceType, sizeof(Trace));
  trace->next = trace->firstSlab;
  trace->end = trace->firstSlab + sizeof(trace->firstSlab);
  trace->lastSlab = NULL;
  trace->lastHolder = NULL;
  trace->first = witness_rt_trace_add(trace, size, visit);
  return trace;
}

void *witness_rt_trace_first(void *object) { return ((Trace *)object)->first; }

//===-- Threads -----------------------------------------------------------===//

/// The word of a lock or of `once` is one of these, or else tells its owner.
enum { Unowned = 0, Done = 1 };

/// False if the word has become Done instead.
static bool acquire(atomic_uintptr_t *word) {
  uintptr_t self = (uintptr_t)&pool;
  for (uintptr_t owner = Unowned;
       !atomic_compare_exchange_strong(word, &owner, self); owner = Unowned) {
    if (owner == Done)
      return false;
    if (owner == self)
      witness_rt_fail("the initializer of a global needs that global");
    sched_yield();
  }
  return true;
}

void witness_rt_lock(void *word) { acquire(word); }

void witness_rt_unlock(void *word) {
  atomic_store_explicit((atomic_uintptr_t *)word, Unowned,
                        memory_order_release);
}

COLD static void runOnce(atomic_uintptr_t *word, WitnessRtAction action,
                         void *argument) {
  if (!acquire(word))
    return;
  action(argument);
  atomic_store_explicit(word, Done, memory_order_release);
}

void witness_rt_once(void *word, WitnessRtAction action, void *argument) {
  if (atomic_load_explicit((atomic_uintptr_t *)word, memory_order_acquire) !=
      Done)
    runOnce(word, action, argument);
}

//===-- Stale code --------------------------------------------------------===//

#ifdef __linux__
/// Sets a path if the program or shared library has this code in it.
static int findOwnImage(struct dl_phdr_info *image, size_t size, void *path) {
  (void)size;
  uintptr_t own = (uintptr_t)&findOwnImage - image->dlpi_addr;
  for (size_t index = 0; index < image->dlpi_phnum; ++index) {
    const ElfW(Phdr) *segment = &image->dlpi_phdr[index];
    if (segment->p_type == PT_LOAD &&
        own - segment->p_vaddr < segment->p_memsz) {
      *(const char **)path =
          *image->dlpi_name ? image->dlpi_name : "/proc/self/exe";
      return 1;
    }
  }
  return 0;
}
#endif

/// Such a program has neither the new source nor derivatives of it.
static bool isNewerThanProgram(FILE *file) {
#ifdef __linux__
  const char *path = NULL;
  struct stat source, program;
  if (!dl_iterate_phdr(findOwnImage, (void *)&path) ||
      fstat(fileno(file), &source) || stat(path, &program))
    return false;
  return source.st_mtim.tv_sec != program.st_mtim.tv_sec
             ? source.st_mtim.tv_sec > program.st_mtim.tv_sec
             : source.st_mtim.tv_nsec > program.st_mtim.tv_nsec;
#else
  (void)file;
  return false;
#endif
}

void witness_rt_check_source(const char *generated, const char *relative,
                             const char *absolute, size_t expected) {
  char nearby[4096];
  const char *slash = strrchr(generated, '/'), *path = nearby;
  (void)snprintf(nearby, sizeof(nearby), "%.*s%s",
                 slash ? (int)(slash + 1 - generated) : 0, generated, relative);
  FILE *file = fopen(path, "rb");
  if (!file && !(file = fopen(path = absolute, "rb")))
    return;
  size_t hash = 0;
  for (int byte; (byte = getc(file)) != EOF;)
    hash = witnessRtHashByte(hash, (unsigned char)byte);
  bool isStale = hash != expected && !isNewerThanProgram(file);
  (void)fclose(file);
  if (!isStale)
    return;
  (void)fprintf(stderr, "%s has changed since its derivatives were compiled\n",
                path);
  witness_rt_fail("the derivatives are stale: run 'witness-opt compile' again");
}
