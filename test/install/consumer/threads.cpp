// Does at once all that docs/api.md says is safe across threads. With an
// argument it does what is not, to show that ThreadSanitizer is watching.

#include "witness/Harness/RoundTrip.h"
#include "witness/Witness.h"

#include <atomic>
#include <iostream>
#include <thread>

using namespace witness;

static void require(bool holds, const std::string &complaint) {
  if (holds)
    return;
  std::cerr << complaint << '\n';
  std::_Exit(1);
}

static void check(const absl::Status &status) {
  require(status.ok(), status.ToString());
}

static void build(ModuleEditor &m, int count = 20) {
  TypeId real = m.named("Float"), unary = m.function(real, real);
  Configuration first = m.configuration(0, 0);
  for (int index = 0; index < count; ++index) {
    std::string name = "$s4Test6f" + std::to_string(10000 + index) + "yS2fF",
                vjp = name + "TJrSpSr";
    FunctionBuilder f(m, name, unary);
    f.ret(f.arithmetic("fmul", {f.argument(0), f.argument(0)}));
    check(f.finish());
    check(m.declareFunction(
        vjp, m.derivativeType(unary, first, DerivativeKind::VJP)));
    check(m.defineWitness(
        {.original = name, .configuration = first, .vjp = vjp}));
  }
}

static void work(const Module &shared, const std::string &text) {
  require(printToString(shared) == text, "a shared module prints differently");
  require(bool(shared.findFunction(shared.functions().back().name)),
          "a function is missing");
  Diagnostics diagnostics;
  require(verify(shared, diagnostics), "a shared module is invalid");
  check(encodeBinary(shared).status());

  Context context;
  ModuleEditor m(context, "Test");
  build(m);
  check(checkModule(m.module));
  check(m.save("shared.wmod"));
  ModuleSet modules(context);
  check(modules.addPath("shared.wmod"));
  Lookup<Witness> found =
      modules.findWitness(m.module.witnesses().back().key());
  require(found.ok() && *found, "a witness is missing");
}

/// Large enough for each stage to start threads of its own.
static void useLibraryThreads() {
  constexpr unsigned threads = 3;
  Context first, second, third;
  ModuleEditor m(first, "Test");
  build(m, 16000);
  std::string text = printToString(m.module), bytes, printed;
  Diagnostics diagnostics;
  ParsedModule parsed =
      parseModule(second, llvm::MemoryBuffer::getMemBuffer(text), diagnostics,
                  {.threads = threads});
  require(verify(*parsed.module, diagnostics, {.threads = threads}),
          "the large module is invalid");
  llvm::raw_string_ostream binary(bytes), os(printed);
  check(writeBinary(*parsed.module, binary));
  auto stored =
      StoredModule::open(third, llvm::MemoryBuffer::getMemBuffer(bytes));
  check(stored.status());
  auto read = stored->readModule(threads);
  check(read.status());
  printModule(**read, os, threads);
  require(printed == text, "the large module has changed");
}

/// The two take turns, so nothing breaks, but nothing orders them either.
static void shareOneContext() {
  Context context;
  std::atomic<bool> isDone = false;
  std::thread other([&] {
    context.getName("first");
    isDone.store(true, std::memory_order_relaxed);
  });
  while (!isDone.load(std::memory_order_relaxed))
    std::this_thread::yield();
  context.getName("second");
  other.join();
}

int main(int argc, char **) {
  if (argc > 1)
    shareOneContext();
  Context context;
  ModuleEditor shared(context, "Test");
  build(shared);
  std::string text = printToString(shared.module);
  std::thread threads[4];
  for (std::thread &thread : threads)
    thread = std::thread([&] { work(shared.module, text); });
  for (std::thread &thread : threads)
    thread.join();
  useLibraryThreads();
  return 0;
}
