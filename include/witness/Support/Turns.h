// Orders the output of threads that work on numbered parts.

#ifndef WITNESS_SUPPORT_TURNS_H
#define WITNESS_SUPPORT_TURNS_H

#include <condition_variable>
#include <mutex>

namespace witness {

/// Each part has one turn, in order from 0.
class Turns {
public:
  /// Returns once all earlier parts have passed the turn on.
  void waitFor(size_t part) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return current == part; });
  }

  void pass() {
    std::lock_guard lock(mutex);
    ++current;
    changed.notify_all();
  }

private:
  std::mutex mutex;
  std::condition_variable changed;
  size_t current = 0;
};

} // namespace witness

#endif // WITNESS_SUPPORT_TURNS_H
