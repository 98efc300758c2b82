// The deepest input that the limits allow, and deeper, on a small stack.

#include "Support.h"
#include "witness/Harness/RoundTrip.h"
#include "witness/Verify/Verifier.h"
#include "llvm/Support/thread.h"

using namespace witness;

static std::string nested(StringRef open, StringRef core, StringRef close,
                          unsigned depth) {
  std::string text;
  for (unsigned level = 0; level < depth; ++level)
    text += open;
  text += core;
  for (unsigned level = 0; level < depth; ++level)
    text += close;
  return text;
}

/// The name of the first diagnostic, or how the round trip went.
static std::string outcomeOnSmallStack(const std::string &text) {
  std::string outcome;
  // Sanitizers make each frame several times as large.
  constexpr unsigned stackSize =
      LLVM_ADDRESS_SANITIZER_BUILD ? 8 << 20 : 512 << 10;
  llvm::thread(std::optional(stackSize), [&] {
    Context context;
    Diagnostics diagnostics;
    ParsedModule parsed = parseModule(
        context, llvm::MemoryBuffer::getMemBuffer(text), diagnostics);
    verify(*parsed.module, diagnostics);
    outcome = diagnostics.hasErrors()
                  ? infoOf(diagnostics.take()[0].kind).name.str()
                  : checkRoundTrip(*parsed.module).ToString();
  }).join();
  return outcome;
}

TEST(SmallStack, DeepTypesAreReadOrRefused) {
  for (auto [open, close] : {std::pair("Array<", ">"),
                             {"(Float, ", ")"},
                             {"[", "]"},
                             {"", "?"},
                             {"@in () -> ", ""}}) {
    auto witnessAt = [&, open = open, close = close](unsigned depth) {
      return "sil_differentiability_witness [parameters 1] [results 0] @f : "
             "$(" +
             nested(open, "Float", close, depth) +
             ", Float) -> Float {\n vjp: @v : $(" +
             nested(open, "Float32", close, depth) +
             ", Float) -> (Float, @owned @callee_guaranteed (Float) -> "
             "Float)\n}";
    };
    unsigned nodesPerLevel = open[0] == '@' ? 2 : 1;
    EXPECT_EQ(
        outcomeOnSmallStack(witnessAt(limits::typeDepth / nodesPerLevel - 4)),
        "OK")
        << open;
    EXPECT_EQ(outcomeOnSmallStack(witnessAt(100000)), "limit-exceeded") << open;
  }
}

TEST(SmallStack, DeepDeclarationsAreReadOrRefused) {
  EXPECT_EQ(
      outcomeOnSmallStack("sil_stage raw\n" + nested("struct S {\n", "", "}\n",
                                                     limits::declarationDepth)),
      "OK");
  EXPECT_EQ(outcomeOnSmallStack("sil_stage raw\n" +
                                nested("struct S {\n", "", "}\n", 100000)),
            "limit-exceeded");
}

TEST(SmallStack, ATypeThatGrowsWithoutEndIsUndecided) {
  EXPECT_EQ(outcomeOnSmallStack(R"(
    struct Endless<T> : Differentiable {
      var next: Endless<(T, Int)>
      typealias TangentVector = Endless<T>
    }
    sil_differentiability_witness [parameters 0] [results 0] @f : $(Endless<Int>) -> Float {
      vjp: @v : $(Endless<Int>) -> (Float, @owned @callee_guaranteed (Float) -> Endless<Int>)
    })"),
            "OK");
}
