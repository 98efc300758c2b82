// A maximum flow from the needed values back to those that cannot be
// recomputed.

#include "MinCut.h"
#include "Skeleton.h"

using namespace witness;
using namespace witness::ad;

namespace {
class Network {
public:
  static constexpr uint32_t source = 0, sink = 1, unbounded = UINT32_MAX / 2;

  uint32_t addVertex() {
    leaving.emplace_back();
    return leaving.size() - 1;
  }
  /// An arc and its reverse differ in the lowest bit of their numbers.
  void connect(uint32_t from, uint32_t to, uint32_t capacity) {
    leaving[from].push_back(arcs.size());
    arcs.push_back({to, capacity});
    leaving[to].push_back(arcs.size());
    arcs.push_back({from, 0});
  }
  /// Afterwards the vertices that are reached are those on the source's side.
  void saturate() {
    while (findPath()) {
      uint32_t room = unbounded;
      for (uint32_t at = sink; at != source; at = arcs[entering[at] ^ 1].to)
        room = std::min(room, arcs[entering[at]].room);
      for (uint32_t at = sink; at != source; at = arcs[entering[at] ^ 1].to) {
        arcs[entering[at]].room -= room;
        arcs[entering[at] ^ 1].room += room;
      }
    }
  }
  bool isReached(uint32_t vertex) const {
    return entering[vertex] != unbounded;
  }

private:
  struct Arc {
    uint32_t to, room;
  };

  bool findPath() {
    entering.assign(leaving.size(), unbounded);
    entering[source] = 0;
    SmallVector<uint32_t, 64> queue{source};
    for (size_t next = 0; next < queue.size() && !isReached(sink); ++next)
      for (uint32_t arc : leaving[queue[next]])
        if (arcs[arc].room && !isReached(arcs[arc].to))
          entering[queue.emplace_back(arcs[arc].to)] = arc;
    return isReached(sink);
  }

  std::vector<Arc> arcs;
  std::vector<SmallVector<uint32_t, 4>> leaving{2};
  std::vector<uint32_t> entering;
};
} // namespace

llvm::SmallPtrSet<Node *, 8>
ad::findCheapestCut(opt::Types &types, ArrayRef<Node *> needed,
                    function_ref<bool(Node *)> isFree) {
  // The time is quadratic in this. Further values are taped if they can be.
  constexpr size_t maxExplored = 1024;
  Network network;
  // A value is the arc from its vertex to the next one.
  llvm::MapVector<Node *, uint32_t> vertices;
  auto reach = [&](uint32_t from, Node *value) {
    if (isFree(value))
      return;
    auto [entry, isNew] = vertices.try_emplace(value);
    if (isNew) {
      uint32_t size = sizeOnTape(types, *value),
               start = entry->second = network.addVertex();
      network.connect(start, network.addVertex(),
                      size ? size : Network::unbounded);
    }
    network.connect(from, entry->second, Network::unbounded);
  };
  llvm::SmallPtrSet<Node *, 8> cut;
  for (Node *value : needed)
    if (vertices.size() < maxExplored || !sizeOnTape(types, *value))
      reach(Network::source, value);
    else if (!isFree(value))
      cut.insert(value);
  // Else each of many blocks could compute one long chain again.
  constexpr unsigned maxDepth = 16;
  for (size_t next = 0, depth = 0, depthEnd = vertices.size();
       next < vertices.size(); ++next) {
    if (next == depthEnd) {
      ++depth;
      depthEnd = vertices.size();
    }
    auto [value, start] = vertices.begin()[ptrdiff_t(next)];
    if (isRecomputable(types, *value) &&
        ((next < maxExplored && depth < maxDepth) ||
         !sizeOnTape(types, *value)))
      for (Node *operand : value->operands)
        reach(start + 1, operand);
    else
      network.connect(start + 1, Network::sink, Network::unbounded);
  }
  network.saturate();
  for (auto [value, start] : vertices)
    if (network.isReached(start) && !network.isReached(start + 1))
      cut.insert(value);
  return cut;
}
