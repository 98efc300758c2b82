// Reads the parts of one input on several threads, into one context.

#include "witness/IR/Pipeline.h"
#include "witness/Support/Parallel.h"
#include "witness/Support/Pause.h"

using namespace witness;

void Pipeline::run(Context &context, unsigned threads, size_t numParts,
                   function_ref<void(Context &, NextPart)> make,
                   function_ref<bool(size_t part)> take) {
  Pause pause;
  context.pause = &pause;
  std::vector<std::unique_ptr<Context>> siblings;
  while (siblings.size() + 1 < threads)
    siblings.emplace_back(new Context(context, StoreBase::Sibling()));

  std::vector<std::atomic<bool>> isMade(numParts);
  std::atomic<size_t> numStarted = 0;
  size_t numTaken = 0;
  auto takeNext = [&] {
    if (!take(numTaken++))
      numStarted = numTaken = numParts;
  };
  runOnThreads(threads, [&](unsigned thread) {
    Context &own = thread == 0 ? context : *siblings[thread - 1];
    pause.enter();
    own.refresh();
    size_t part = numParts;
    make(own, [&]() -> std::optional<size_t> {
      if (part < numParts)
        isMade[part] = true;
      while (thread == 0 && numTaken < numParts && isMade[numTaken])
        takeNext();
      own.yieldIfAsked();
      part = numStarted++;
      return part < numParts ? std::optional(part) : std::nullopt;
    });
    pause.leave();
  });

  context.finishSharing();
  for (const std::unique_ptr<Context> &sibling : siblings) {
    sibling->finishSharing();
    context.adopted.push_back(std::move(sibling->arena));
  }
  while (numTaken < numParts)
    takeNext();
}
