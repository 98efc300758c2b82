// Dominance on random graphs against its definition, and on every cut of a
// file.

#include "Support.h"
#include "witness/Verify/Verifier.h"

#include <random>

using namespace witness;
using Graph = std::vector<std::array<unsigned, 2>>;
using Verifier = test::ParsingTest;

/// The blocks that the entry reaches without going through `avoided`.
static std::vector<bool> reachable(const Graph &graph, unsigned avoided) {
  std::vector<bool> seen(graph.size());
  for (std::vector<unsigned> work = {0}; !work.empty();) {
    unsigned block = work.back();
    work.pop_back();
    if (block == avoided || seen[block])
      continue;
    seen[block] = true;
    llvm::append_range(work, graph[block]);
  }
  return seen;
}

TEST_F(Verifier, AValueDominatesExactlyTheBlocksThatCannotAvoidIt) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Graph graph(2 + random() % 12);
    for (auto [block, successors] : llvm::enumerate(graph))
      for (unsigned &successor : successors)
        successor = 1 + (random() % 2 ? block + random() % 2 : random()) %
                            (graph.size() - 1);

    // Each block uses every other block's value, one use a line.
    std::string text = "sil @f : $() -> () {\n";
    std::vector<uint32_t> expectedLines;
    for (unsigned block = 0; block < graph.size(); ++block) {
      text += llvm::formatv("bb{0}:\n%{0} = tuple ()\n", block);
      for (unsigned other = 0; other < graph.size(); ++other) {
        text += llvm::formatv("debug_value %{0}\n", other);
        if (reachable(graph, other)[block])
          expectedLines.push_back(llvm::count(text, '\n'));
      }
      text += llvm::formatv("cond_br undef, bb{0}, bb{1}\n", graph[block][0],
                            graph[block][1]);
    }

    verify(*parse(text + "}"), diagnostics);
    std::vector<uint32_t> lines;
    for (const Diagnostic &diagnostic : diagnostics.take())
      if (diagnostic.kind == Diag::NotDominated)
        lines.push_back(context.sources.resolve(diagnostic.location).line);
    ASSERT_EQ(lines, expectedLines) << text;
  }
}

TEST_F(Verifier, EveryCutOfAFileGivesALocatedErrorOrAValidModule) {
  std::string text = test::readSample("swift-6.3/opaque.raw.sil");
  size_t valid = 0;
  // This takes a hundred times as long with sanitizers.
  constexpr size_t step = LLVM_ADDRESS_SANITIZER_BUILD ? 11 : 1;
  for (size_t length = 0; length <= text.size(); length += step) {
    Context fresh;
    ParsedModule parsed = parseModule(
        fresh, llvm::MemoryBuffer::getMemBufferCopy(text.substr(0, length)),
        diagnostics);
    verify(*parsed.module, diagnostics, {.hasAllItems = parsed.hasAllItems});
    ASSERT_TRUE(parsed.hasAllItems || diagnostics.hasErrors()) << length;
    valid += !diagnostics.hasErrors();
    for (const Diagnostic &diagnostic : diagnostics.take())
      ASSERT_GT(fresh.sources.resolve(diagnostic.location).line, 0U) << length;
  }
  EXPECT_GT(valid, 0U);
  EXPECT_LT(valid, text.size() / 2);
}
