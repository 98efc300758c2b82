// The witness-opt program.

#include "witness/Driver/Driver.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

[[noreturn]] static void exitOutOfMemory() {
  std::fputs("witness-opt: error: out of memory\n", stderr);
  // This removes a half-written temporary file.
  llvm::sys::RunInterruptHandlers();
  std::_Exit(2);
}

int main(int argc, char **argv) {
  // A closed pipe, a file size limit or a memory limit is a failure to report,
  // not a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(exitOutOfMemory);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitOutOfMemory(); });
  // Such as a failure to write what `--help` prints.
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    std::fprintf(stderr, "witness-opt: error: %s\n", reason);
    std::_Exit(2);
  });
#ifdef __GLIBC__
  // Keep freed memory for reuse, which saves a quarter of the page faults. Huge
  // pages would save more, but cost milliseconds each in some virtual machines.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  // A thread's arena would grow a few pages at a time, and stall the others.
  mallopt(M_TOP_PAD, 32 << 20);
  // Each arena takes 64 MB of address space, which may be capped.
  mallopt(M_ARENA_MAX, 4);
#endif
  return witness::runTool(argc, argv);
}
