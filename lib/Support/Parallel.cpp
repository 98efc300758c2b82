// Runs work on several threads. LLVM's pool is global, and its threads and the
// standard library's end the process if they cannot start.

#include "witness/Support/Parallel.h"
#include "llvm/Support/Threading.h"

#include <pthread.h>

using namespace witness;

unsigned witness::threadsFor(size_t amount, size_t minimum, unsigned limit) {
  // Past this, the work that only one can do takes most of the time.
  constexpr size_t maxThreads = 8;
  size_t wanted = std::min(amount / minimum, maxThreads);
  if (wanted <= 1)
    return 1;
  return std::min<size_t>(
      wanted,
      limit ? limit : llvm::hardware_concurrency().compute_thread_count());
}

/// In a virtual machine Linux takes an idle core for a busy one, and leaves a
/// new thread beside its parent for longer than all its work takes.
static void avoidThisCore([[maybe_unused]] pthread_attr_t &attributes) {
#ifdef __GLIBC__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0 || CPU_COUNT(&cores) < 2)
    return;
  CPU_CLR(sched_getcpu(), &cores);
  pthread_attr_setaffinity_np(&attributes, sizeof(cores), &cores);
#endif
}

void witness::runOnThreads(unsigned count, function_ref<void(unsigned)> work) {
  if (count <= 1)
    return work(0);
  struct Worker {
    function_ref<void(unsigned)> work;
    unsigned index;
    pthread_t thread{};
    bool isRunning = false;
  };
  auto run = [](void *argument) -> void * {
    auto *worker = static_cast<Worker *>(argument);
    worker->work(worker->index);
    return nullptr;
  };

  SmallVector<Worker> workers;
  for (unsigned index = 1; index < count; ++index)
    workers.push_back({work, index});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  avoidThisCore(attributes);
  for (Worker &worker : workers)
    worker.isRunning =
        pthread_create(&worker.thread, &attributes, run, &worker) == 0;
  pthread_attr_destroy(&attributes);

  work(0);
  for (Worker &worker : workers)
    if (worker.isRunning)
      pthread_join(worker.thread, nullptr);
}
