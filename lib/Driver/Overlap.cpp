// Writes a large module while it is still being verified.

#include "Overlap.h"
#include "witness/Binary/Binary.h"
#include "witness/IR/Parallel.h"
#include "witness/Text/Printer.h"

#include <condition_variable>
#include <mutex>

using namespace witness;

namespace {
/// Holds back what other threads write until it is told what to do with it.
class HeldStream final : public raw_ostream {
public:
  HeldStream() : raw_ostream(/*unbuffered=*/true) {}

  /// Passes on what is held and all that follows. Null drops it.
  void release(raw_ostream *target) {
    std::lock_guard lock(mutex);
    sink = target;
    isReleased = true;
    for (const std::string &chunk : std::exchange(held, {}))
      if (sink)
        *sink << chunk;
    released.notify_all();
  }

private:
  void write_impl(const char *bytes, size_t size) override {
    constexpr uint64_t maxHeld = 64 << 20;
    std::unique_lock lock(mutex);
    position += size;
    released.wait(lock, [&] { return isReleased || position <= maxHeld; });
    if (!isReleased)
      held.emplace_back(bytes, size);
    else if (sink)
      sink->write(bytes, size);
  }
  uint64_t current_pos() const override { return position; }

  std::mutex mutex;
  std::condition_variable released;
  std::vector<std::string> held;
  raw_ostream *sink = nullptr;
  uint64_t position = 0;
  bool isReleased = false;
};
} // namespace

bool witness::isWorthOverlapping(const Module &module,
                                 const SessionOptions &options) {
  constexpr size_t itemsPerThread = 1000;
  return !options.noVerify &&
         threadsFor(module.items().size(), itemsPerThread, options.threads) > 1;
}

absl::Status witness::checkAndEmit(Session &session, const ParsedModule &parsed,
                                   const EmitFlags &flags) {
  // Verifying adds types to the context, so the writers need one of their own.
  Context snapshot(session.context, Context::Snapshot());
  Module copy(*parsed.module, snapshot);

  bool isChecked = false;
  absl::Status status = writeOutput(flags.output, [&](raw_ostream &os) {
    HeldStream held;
    auto check = [&] {
      session.check(parsed);
      isChecked = true;
      held.release(session.diagnostics.hasErrors() ? nullptr : &os);
    };
    absl::Status written;
    if (flags.format == Emit::Sil) {
      printModule(copy, held, session.options.threads, check);
    } else {
      std::once_flag once;
      runOnThreads(2, [&](unsigned thread) {
        if (thread == 0)
          check();
        std::call_once(once, [&] { written = writeBinary(copy, held); });
      });
    }
    // Failing keeps the output file as it was.
    return session.diagnostics.hasErrors() ? absl::AbortedError("") : written;
  });
  if (!isChecked)
    session.check(parsed);
  return session.diagnostics.hasErrors() ? absl::OkStatus() : status;
}
