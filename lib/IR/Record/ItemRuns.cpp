// Cuts a module's items into runs of about equal work.

#include "witness/IR/ItemRuns.h"

using namespace witness;

ItemRuns::ItemRuns(const Module &module) {
  constexpr size_t linesPerRun = 4096;
  for (ArrayRef<Item> rest = module.items(); !rest.empty();) {
    size_t count = 0;
    for (size_t lines = 0; lines < linesPerRun && count < rest.size(); ++count)
      lines += 4 + module.numInstructions(rest[count]);
    runs.push_back(rest.take_front(count));
    rest = rest.drop_front(count);
  }
}

/// An item's parts are reached through pointers, so each step needs the last.
void witness::prefetchAfter(const Module &module, const Item &item) {
  constexpr ptrdiff_t step = 6;
  if (module.items().end() - &item <= 3 * step)
    return;
  const Context &context = module.context;
  const Item *items = &item;
  prefetchBytes(items, 512, 513);
  module.visit(items[3 * step], [](const auto &entity) {
    prefetchBytes(&entity, 0, sizeof(entity) + cacheLineSize);
  });

  if (Item next = items[2 * step]; next.kind == ItemKind::Function) {
    const Function &function = module[FunctionId(next.index)];
    context.prefetchNode(function.type);
    if (function.body)
      prefetchBytes(function.body, 0, sizeof(Body) + cacheLineSize);
  }

  if (Item next = items[step]; next.kind == ItemKind::Function) {
    const Function &function = module[FunctionId(next.index)];
    context.prefetchChildren(function.type);
    // The parts of a body lie in a row before it.
    constexpr uintptr_t maxBytes = 8192;
    if (const Body *body = function.body)
      prefetchBytes(
          body->blocks.data(), 0,
          std::min(uintptr_t(body) - uintptr_t(body->blocks.data()), maxBytes));
  }
}
