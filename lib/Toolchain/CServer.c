// The child process in which C functions run. The build embeds this text, and
// the toolchain's clang compiles it. CCaller.cpp is the other side.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// A function of the user's must win over the C library's of the same name.
#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

enum { Socket = 3, MaxParameters = 64, MaxPointers = 8, GuardSize = 1 << 20 };

typedef struct {
  _Alignas(16) char bytes[16];
} Value;

// After the arguments come three strings: the library, the wrapper, and the
// symbol that must be defined, if any.
static struct {
  uint32_t size, count;
  uint8_t pointeeSizes[MaxParameters];
  Value arguments[MaxParameters + 512];
} request;

static struct {
  char error[240];
  Value result, arguments[MaxParameters];
} reply;

// Each pointee ends where a guard begins, so a function that takes it for an
// array crashes instead of giving a wrong result.
static char *guards[MaxPointers];

static void makeGuards(void) {
  size_t page = getpagesize();
  for (int index = 0; index < MaxPointers; ++index) {
    char *region =
        mmap(NULL, page + GuardSize, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    mprotect(region, page, PROT_READ | PROT_WRITE);
    guards[index] = region + page;
  }
}

// A function that hangs must not outlive a parent that was killed.
static void *watchParent(void *unused) {
  struct pollfd hangUp = {Socket, 0, 0};
  while (poll(&hangUp, 1, -1) < 1) {
  }
  _exit(0);
  return unused;
}

static int receive(void) {
  size_t have = 0;
  do {
    ssize_t count =
        read(Socket, (char *)&request + have, sizeof request - have);
    if (count <= 0)
      return 0;
    have += count;
  } while (have < sizeof request.size || have < request.size);
  return 1;
}

static void call(void) {
  const char *path = request.arguments[request.count].bytes;
  const char *name = path + strlen(path) + 1;
  const char *symbol = name + strlen(name) + 1;
  void *library = dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
  void (*wrapper)(Value *, Value *, void *, void *, void *, void *, void *,
                  void *, void *, void *) = library ? dlsym(library, name) : 0;
  if (!wrapper) {
    snprintf(reply.error, sizeof reply.error, "cannot be loaded: %s",
             dlerror());
    return;
  }
  if (*symbol && !dlsym(library, symbol)) {
    strcpy(reply.error, "is defined by no C target or library");
    return;
  }

  void *p[MaxPointers] = {0};
  for (size_t index = 0, next = 0, size; index < request.count; ++index)
    if ((size = request.pointeeSizes[index])) {
      p[next] = memcpy(guards[next] - size, &request.arguments[index], size);
      ++next;
    }
  wrapper(request.arguments, &reply.result, p[0], p[1], p[2], p[3], p[4], p[5],
          p[6], p[7]);
  for (size_t index = 0, next = 0, size; index < request.count; ++index)
    if ((size = request.pointeeSizes[index]))
      memcpy(&reply.arguments[index], p[next++], size);
}

int main(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  makeGuards();
  pthread_t watcher;
  pthread_create(&watcher, NULL, watchParent, NULL);
  for (pid_t self = getpid(); receive();) {
    size_t size = (char *)&reply.arguments[request.count] - (char *)&reply;
    memset(&reply, 0, size);
    call();
    // After a `fork`, only one process answers.
    if (getpid() != self || write(Socket, &reply, size) != (ssize_t)size)
      break;
  }
  _exit(0);
}
