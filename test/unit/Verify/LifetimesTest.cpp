// Holds the verifier's one walk of a body against a walk of each of its paths.

#include "Support.h"
#include "witness/Verify/Verifier.h"

#include <random>

using namespace witness;

namespace {
/// The header of every program defines these. The borrow is of the owned value.
enum Resource : uint8_t { Owned, Borrow, OlderSlot, NewerSlot, NumResources };

struct Action {
  Resource resource;
  bool ends;
};

struct Node {
  std::vector<Action> actions;
  std::vector<size_t> successors;
};

/// Node 0 is the header. A node without successors returns if it is `exit`, and
/// is a dead end otherwise.
struct Program {
  std::vector<Node> nodes;
  size_t exit = 0;
};

using Alive = std::array<bool, NumResources>;
} // namespace

/// Each node expects a number of resources to have ended, and the node on each
/// edge ends those that are missing. So the program is valid.
static Program makeValidProgram(std::mt19937 &random) {
  static constexpr Resource orders[][NumResources] = {
      {Borrow, Owned, NewerSlot, OlderSlot},
      {NewerSlot, Borrow, OlderSlot, Owned},
      {NewerSlot, OlderSlot, Borrow, Owned}};
  const Resource *order = orders[random() % std::size(orders)];
  size_t size = 2 + random() % 5;
  std::vector<size_t> numEnded(size);
  for (size_t &count : llvm::drop_begin(numEnded))
    count = random() % (NumResources + 1);
  llvm::sort(numEnded);
  numEnded.back() = NumResources;

  Program program{std::vector<Node>(size), size - 1};
  auto connect = [&](size_t from, size_t to) {
    Node edge{.actions = {}, .successors = {to}};
    size_t last = to == 0 ? size_t(NumResources) : numEnded[to];
    for (size_t next = numEnded[from]; next < last; ++next) {
      if (random() % 2)
        edge.actions.push_back({order[next], /*ends=*/false});
      edge.actions.push_back({order[next], /*ends=*/true});
    }
    program.nodes[from].successors.push_back(program.nodes.size());
    program.nodes.push_back(edge);
  };
  size_t deadEnd = program.nodes.size();
  program.nodes.emplace_back();
  for (size_t from = 0; from < program.exit; ++from) {
    connect(from, from + 1);
    if (size_t to = random() % size;
        to == 0 || numEnded[to] >= numEnded[from]) {
      connect(from, to);
      if (random() % 4 == 0)
        program.nodes.back().successors = {deadEnd};
    }
  }
  return program;
}

static void mutate(Program &program, std::mt19937 &random) {
  std::vector<Action> &actions =
      program.nodes[random() % program.nodes.size()].actions;
  if (!actions.empty() && random() % 2)
    actions.erase(actions.begin() + ptrdiff_t(random() % actions.size()));
  else
    actions.insert(actions.begin() + ptrdiff_t(random() % (actions.size() + 1)),
                   {Resource(random() % NumResources), random() % 2 == 0});
}

/// A fault shows by the second time around a loop.
static bool areAllPathsValid(const Program &program, size_t index, Alive alive,
                             std::vector<int> visits) {
  if (++visits[index] > 2)
    return true;
  if (index == 0) {
    if (alive != Alive())
      return false;
    alive.fill(true);
  }
  const Node &node = program.nodes[index];
  for (auto [resource, ends] : node.actions) {
    if (!alive[resource] || (resource == Borrow && !alive[Owned]) ||
        (resource == OlderSlot && ends && alive[NewerSlot]))
      return false;
    alive[resource] = !ends;
  }
  if (index == program.exit)
    return alive == Alive();
  return llvm::all_of(node.successors, [&](size_t next) {
    return areAllPathsValid(program, next, alive, visits);
  });
}

static std::string print(const Program &program) {
  static constexpr const char *enders[] = {"destroy_value", "end_borrow",
                                           "dealloc_stack", "dealloc_stack"};
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "sil [ossa] @f : $(@guaranteed Builtin.NativeObject, Builtin.Int1) -> "
        "Builtin.Int1 {\n"
        "entry(%object : @guaranteed $Builtin.NativeObject, %bit : "
        "$Builtin.Int1):\n"
        "  br bb0\n";
  for (auto [index, node] : llvm::enumerate(program.nodes)) {
    os << "bb" << index << ":\n";
    if (index == 0)
      os << "  %0 = copy_value %object\n  %1 = begin_borrow %0\n"
            "  %2 = alloc_stack $Int\n  %3 = alloc_stack $Int\n";
    for (auto [resource, ends] : node.actions)
      os << "  " << (ends ? enders[resource] : "fix_lifetime") << " %"
         << int(resource) << "\n";
    if (node.successors.empty())
      os << (index == program.exit ? "  return %bit\n" : "  unreachable\n");
    else if (node.successors.size() == 1)
      os << "  br bb" << node.successors[0] << "\n";
    else
      os << "  cond_br %bit, bb" << node.successors[0] << ", bb"
         << node.successors[1] << "\n";
  }
  os << "}\n";
  return text;
}

using LifetimesTest = test::ParsingTest;

TEST_F(LifetimesTest, AgreesWithAWalkOfAllPaths) {
  constexpr int numPrograms = 1000;
  std::mt19937 random(14);
  int numValid = 0;
  for (int round = 0; round < numPrograms; ++round) {
    Program program = makeValidProgram(random);
    for (size_t count = random() % 3; count > 0; --count)
      mutate(program, random);
    bool isValid = areAllPathsValid(program, 0, {},
                                    std::vector<int>(program.nodes.size()));
    std::string text = print(program);
    bool isAccepted = verify(*parse(text), diagnostics, {.strict = true});
    std::string errors = takeDiagnostics();
    ASSERT_EQ(isAccepted, isValid) << text << errors;
    numValid += isValid;
  }
  EXPECT_GT(numValid, numPrograms / 4);
  EXPECT_LT(numValid, numPrograms * 3 / 4);
}
