// Edges, dominators and loops on random graphs, against their definitions.

#include "PassFixture.h"

#include <random>
#include <set>

using namespace witness;

namespace {
using Blocks = std::set<unsigned>;

struct RandomGraph {
  explicit RandomGraph(std::mt19937 &random) : successors(2 + random() % 11) {
    for (auto [block, targets] : llvm::enumerate(successors)) {
      targets.resize(block && random() % 10 == 0 ? 0 : 1 + random() % 2);
      for (unsigned &target : targets)
        target = 1 + (random() % 3 ? block : random()) % (size() - 1);
    }
    for (unsigned block = 0; block < size(); ++block)
      reachedWithout.push_back(reach(0, block));
    reachable = reach(0, size());
  }

  unsigned size() const { return successors.size(); }

  std::string text() const {
    std::string text = "sil @f : $() -> () {\n";
    for (auto [block, to] : llvm::enumerate(successors)) {
      text += llvm::formatv("bb{0}:\n", block);
      if (to.empty())
        text += "unreachable\n";
      else if (to.size() == 1)
        text += llvm::formatv("br bb{0}\n", to[0]);
      else
        text += llvm::formatv("cond_br undef, bb{0}, bb{1}\n", to[0], to[1]);
    }
    return text + "}";
  }

  Blocks reach(unsigned start, unsigned avoided) const {
    Blocks seen;
    for (SmallVector<unsigned> work = {start}; !work.empty();)
      if (unsigned block = work.pop_back_val();
          block != avoided && seen.insert(block).second)
        llvm::append_range(work, successors[block]);
    return seen;
  }

  bool dominates(unsigned dominator, unsigned block) const {
    return reachable.contains(block) &&
           !reachedWithout[dominator].contains(block);
  }

  Blocks latchesOf(unsigned header) const {
    Blocks latches;
    for (unsigned block : reachable)
      if (dominates(header, block) &&
          llvm::is_contained(successors[block], header))
        latches.insert(block);
    return latches;
  }

  /// The header, and what reaches a latch without going through the header.
  Blocks loopOf(unsigned header) const {
    Blocks blocks;
    for (unsigned latch : latchesOf(header))
      for (unsigned block : reachable)
        if (block == header || reach(block, header).contains(latch))
          blocks.insert(block);
    return blocks;
  }

  std::vector<std::vector<unsigned>> successors;
  std::vector<Blocks> reachedWithout;
  Blocks reachable;
};

class ControlFlowTest : public test::PassTest {
protected:
  void forRandomGraphs(
      function_ref<void(const RandomGraph &, const TypedBody &)> check) {
    std::mt19937 random(1);
    // One body serves all, so that what is left from the last would show.
    TypedBody body;
    for (int round = 0; round < 200 && !HasFailure(); ++round) {
      RandomGraph graph(random);
      SCOPED_TRACE(graph.text());
      read(graph.text());
      editor->typed()->decode(editor->module[FunctionId(0)], body);
      check(graph, body);
    }
  }
};
} // namespace

TEST_F(ControlFlowTest, EdgesAreThoseOfTheTerminators) {
  forRandomGraphs([](const RandomGraph &graph, const TypedBody &body) {
    using Edges = std::vector<std::pair<unsigned, unsigned>>;
    auto pairsOf = [](ArrayRef<Edge> edges) {
      Edges pairs;
      for (const Edge &edge : edges)
        pairs.emplace_back(edge.from.index, edge.to.index);
      return pairs;
    };
    std::vector<Edges> leaving(graph.size()), entering(graph.size());
    for (unsigned from = 0; from < graph.size(); ++from)
      for (unsigned to : graph.successors[from])
        entering[to].push_back(leaving[from].emplace_back(from, to));
    for (unsigned block = 0; block < graph.size(); ++block) {
      EXPECT_EQ(pairsOf(body.cfg().successors(BlockId(block))), leaving[block]);
      EXPECT_EQ(pairsOf(body.cfg().predecessors(BlockId(block))),
                entering[block]);
    }
  });
}

TEST_F(ControlFlowTest, TheImmediateDominatorIsTheClosestStrictOne) {
  forRandomGraphs([](const RandomGraph &graph, const TypedBody &body) {
    const Dominators &tree = body.dominators();
    for (unsigned block = 0; block < graph.size(); ++block) {
      BlockId closest;
      for (unsigned other = 0; other < graph.size(); ++other) {
        bool dominates = graph.dominates(other, block);
        EXPECT_EQ(tree.dominates(BlockId(other), BlockId(block)), dominates);
        if (dominates && other != block &&
            (!closest || graph.dominates(closest.index, other)))
          closest = BlockId(other);
      }
      EXPECT_EQ(tree.immediateDominator(BlockId(block)).index, closest.index);
    }
    Blocks earlier;
    for (BlockId block : tree.reachableBlocks()) {
      EXPECT_TRUE(block.index == 0 ||
                  earlier.contains(tree.immediateDominator(block).index));
      earlier.insert(block.index);
    }
    EXPECT_EQ(earlier, graph.reachable);
  });
}

TEST_F(ControlFlowTest, LoopsAreTheNaturalOnes) {
  uint32_t deepest = 0;
  forRandomGraphs([&](const RandomGraph &graph, const TypedBody &body) {
    const Loops &loops = body.loops();
    std::vector<Blocks> expected;
    for (unsigned header = 0; header < graph.size(); ++header)
      expected.push_back(graph.loopOf(header));

    std::vector<Blocks> found(graph.size());
    for (auto [index, loop] : llvm::enumerate(loops.all())) {
      Blocks latches;
      for (BlockId latch : loop.latches)
        latches.insert(latch.index);
      EXPECT_EQ(latches, graph.latchesOf(loop.header.index));
      EXPECT_EQ(loop.depth, loop.parent ? loops[loop.parent].depth + 1 : 1);
      EXPECT_TRUE(!loop.parent || (loop.parent.index > index &&
                                   loops.contains(loop.parent, loop.header)));
      for (unsigned block = 0; block < graph.size(); ++block)
        if (loops.contains(LoopId(index), BlockId(block)))
          found[loop.header.index].insert(block);
      deepest = std::max(deepest, loop.depth);
    }
    EXPECT_EQ(found, expected);
    for (unsigned block = 0; block < graph.size(); ++block)
      EXPECT_EQ(loops.depthOf(BlockId(block)),
                llvm::count_if(expected, [&](const Blocks &loop) {
                  return loop.contains(block);
                }));
  });
  EXPECT_GE(deepest, 3U);
}
