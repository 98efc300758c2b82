// Lets one of several threads run alone for a moment.

#ifndef WITNESS_SUPPORT_PAUSE_H
#define WITNESS_SUPPORT_PAUSE_H

#include "witness/Support/LLVM.h"

#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace witness {

/// The others stop of their own accord, when they next ask `isRequested`. That
/// costs them one load, where a lock would have to travel between cores.
class Pause {
public:
  /// A thread takes part between these two.
  void enter() {
    std::lock_guard afterRequests(turnstile);
    running.lock_shared();
  }
  void leave() { running.unlock_shared(); }

  bool isRequested() const { return requested.load(std::memory_order_relaxed); }
  void wait() {
    leave();
    enter();
  }

  void runAlone(function_ref<void()> work) {
    leave();
    {
      std::lock_guard first(turnstile);
      requested = true;
      std::lock_guard alone(running);
      work();
      requested = false;
    }
    enter();
  }

private:
  std::atomic<bool> requested = false;
  std::mutex turnstile;
  std::shared_mutex running;
};

} // namespace witness

#endif // WITNESS_SUPPORT_PAUSE_H
