// The passes on the nodes that stand for arrays.

#include "witness/Optimize/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace witness;
using namespace witness::opt;

static bool consumesArray(const Node &node) {
  return node.is(NodeKind::UniqueArray) || node.is(NodeKind::ReserveArray) ||
         node.is(NodeKind::GrowArray);
}

/// The arrays whose storage other nodes may change without giving a new value,
/// and the arrays that are made from those.
static NodeMap<char> findOpenedArrays(Types &types, const Graph &graph) {
  NodeMap<char> isOpened;
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    auto open = [&](const Node *array) {
      hasChanged |= types.arrayElementOf(array->type) &&
                    !std::exchange(isOpened[array], true);
    };
    graph.forEachNode([&](Node *node) {
      if (node->is(NodeKind::Extract) && !(*node)[0]->is(NodeKind::NewArray))
        open((*node)[0]);
      if (node->is(NodeKind::Compose) ||
          ((consumesArray(*node) || node->is(NodeKind::Freeze)) &&
           isOpened[(*node)[0]]))
        open(node);
      if (node->is(NodeKind::Branch))
        for (auto [argument, parameter] :
             llvm::zip(node->operands, node->block->successors[0]->parameters))
          if (isOpened[argument])
            open(parameter);
    });
  }
  return isOpened;
}

void opt::forwardCounts(Types &types, Graph &graph) {
  using enum NodeKind;
  NodeMap<char> isOpened = findOpenedArrays(types, graph);
  NodeBuilder builder(types, graph);
  NodeMap<Node *> counts;
  SmallVector<std::pair<Node *, size_t>> merged;
  auto countOf = [&](Node *array) -> Node * {
    while (array->is(Freeze))
      array = (*array)[0];
    if (!counts[array] && array->is(Parameter) &&
        array->block != graph.entry()) {
      counts[array] = graph.addParameter(array->block, types.int64);
      merged.emplace_back(array, positionOf(array));
    }
    if (array->is(Undefined))
      return graph.undefined(types.int64);
    return counts[array]
               ? counts[array]
               : builder.add(ArrayCount, types.int64, array, 0, IsStable);
  };
  builder.rewrite([&](Node *node) {
    if (node->is(NewArray))
      counts[node] = (*node)[0];
    if ((!consumesArray(*node) && !node->is(ArrayCount)) ||
        isOpened[(*node)[0]])
      return false;
    Node *count =
        node->is(GrowArray)
            ? builder.compute(Builtin::Add, {(*node)[1], builder.integer(1)})
            : countOf((*node)[0]);
    counts[node] = count;
    if (node->is(ArrayCount))
      Graph::replace(node, count);
    return node->is(ArrayCount);
  });
  // The parameters of one block are found, and so passed, in their order.
  for (size_t next = 0; next < merged.size();) {
    auto [array, position] = merged[next++];
    for (BasicBlock *predecessor : array->block->predecessors) {
      builder.block = predecessor;
      Node *count = countOf((*predecessor->terminator)[position]);
      predecessor->terminator->operands.push_back(count);
    }
  }
  graph.commit();
}

namespace {
/// Which arrays have storage of their own.
class Uniqueness {
public:
  Uniqueness(Types &types, const Graph &graph, const Flow &flow)
      : flow(flow), users(findUsers(graph)) {
    SmallVector<Node *> parameters;
    graph.forEachNode([&](Node *node) {
      bool isMerged = node->is(NodeKind::Parameter) &&
                      node->block != graph.entry() &&
                      types.arrayElementOf(node->type);
      startsUnique[node] =
          isMerged || node->is(NodeKind::NewArray) || consumesArray(*node);
      if (isMerged)
        parameters.push_back(node);
    });
    for (bool hasChanged = true; std::exchange(hasChanged, false);)
      for (Node *parameter : parameters)
        if (startsUnique[parameter] &&
            !llvm::all_of(parameter->block->predecessors,
                          [&](BasicBlock *from) {
                            return passesUnique(from, parameter);
                          })) {
          startsUnique[parameter] = false;
          hasChanged = true;
        }
  }

  bool isUniqueAt(Node *array, const Node *user) {
    return startsUnique[array] && !mayBeSharedBefore(array, user);
  }
  bool passesUnique(const BasicBlock *from, const Node *parameter) {
    return isUniqueAt((*from->terminator)[positionOf(parameter)],
                      from->terminator);
  }

  bool mayBeSharedBefore(Node *array, const Node *user) {
    using enum NodeKind;
    LoopId outermost;
    for (LoopId loop = flow.loopOf(user->block);
         loop && !flow.contains(loop, array->block);
         loop = flow.loops[loop].parent)
      outermost = loop;
    return llvm::any_of(users[array], [&](const Node *other) {
      return !consumesArray(*other) &&
             !llvm::is_contained(
                 {ArrayCount, ArrayBase, IsUniqueArray, Release, Branch},
                 other->kind) &&
             (!other->is(Custom) || other->has(HasEffects)) &&
             !flow.isDoomed(other->block) &&
             (flow.contains(outermost, other->block) ||
              (other->block->id <= user->block->id &&
               mayReach(other->block, user->block)));
    });
  }

private:
  /// What follows a loop may come before its body in reverse postorder.
  bool mayReach(const BasicBlock *from, const BasicBlock *to) const {
    for (LoopId loop = flow.loopOf(to); loop; loop = flow.loops[loop].parent)
      if (!flow.contains(loop, from) &&
          flow.dominates(flow.headerOf(loop), from))
        return false;
    return true;
  }

  const Flow &flow;
  NodeMap<SmallVector<Node *, 2>> users;
  NodeMap<char> startsUnique;
};
} // namespace

void opt::hoistUniqueness(
    Types &types, Graph &graph,
    function_ref<void(NodeBuilder &, Node *, Node *)> moved) {
  NodeBuilder builder(types, graph);
  for (bool hasHoisted = true; std::exchange(hasHoisted, false);
       graph.commit()) {
    SmallVector<Node *> candidates;
    graph.forEachNode([&](Node *node) {
      if (node->is(NodeKind::UniqueArray))
        candidates.push_back(node);
    });
    if (candidates.empty())
      return;
    normalizeLoops(types, graph);
    Flow flow(graph);
    Uniqueness uniqueness(types, graph, flow);
    for (Node *node : candidates) {
      Node *array = (*node)[0], *hoisted = nullptr;
      if (!uniqueness.isUniqueAt(array, node)) {
        // A copy that the first turn would make anyway.
        LoopId loop = array->is(NodeKind::Parameter) ? flow.loopOf(array->block)
                                                     : LoopId();
        if (!loop || flow.headerOf(loop) != array->block ||
            uniqueness.mayBeSharedBefore(array, node) ||
            !flow.dominates(node->block, array->block->predecessors[1]) ||
            !uniqueness.passesUnique(array->block->predecessors[1], array))
          continue;
        builder.block = flow.preheaderOf(loop);
        builder.origin = node->origin;
        Node *&start = builder.block->terminator->operands[positionOf(array)];
        start = hoisted =
            builder.add(NodeKind::UniqueArray, array->type, start);
        hasHoisted = true;
      }
      if (moved)
        moved(builder, node, hoisted);
      Graph::replace(node, array);
    }
  }
}

void opt::removeUnreadArrays(Types &types, Graph &graph) {
  using enum NodeKind;
  // The values of one class may be the same array. Null is with those that
  // come from elsewhere.
  llvm::EquivalenceClasses<Node *> arrays;
  arrays.insert(nullptr);
  graph.forEachNode([&](Node *node) {
    TypeId element = types.arrayElementOf(node->type);
    if (!element)
      return;
    bool isMerged = node->is(Parameter) && node->block != graph.entry();
    for (Node *incoming : incomingValuesOf(node))
      arrays.unionSets(node, incoming);
    arrays.unionSets(
        node, consumesArray(*node) ? (*node)[0]
              : isMerged || (node->is(NewArray) && types.isTrivial(element))
                  ? node
                  : nullptr);
  });
  removeDeadNodes(graph, [&](Node *node) -> Node * {
    if (node->is(Store))
      for (node = (*node)[1]; node->is(IndexAddress) || node->is(PartAddress);)
        node = (*node)[0];
    if (node->is(ArrayBase) || node->is(Retain) || node->is(Release))
      node = (*node)[0];
    return node->block && types.arrayElementOf(node->type) &&
                   arrays.getLeaderValue(node) != arrays.getLeaderValue(nullptr)
               ? arrays.getLeaderValue(node)
               : nullptr;
  });
}

namespace {
/// Reaches into an array as optimized Swift does.
class ArrayExpander : NodeBuilder {
public:
  using NodeBuilder::NodeBuilder;

  void run() {
    rewrite([&](Node *node) {
      Node *expanded = expand(*node);
      if (expanded)
        Graph::replace(node, expanded);
      return expanded != nullptr;
    });
    graph.commit();
  }

private:
  Node *expand(const Node &node);
  Node *storageOf(Node *array) { return part(part(array, 0), 0); }
  /// The count comes first, and then twice the capacity.
  Node *headerField(Node *array, uint32_t index) {
    Node *storage = storageOf(array);
    TypeId body =
        types.addressOf(types.classOf(storage->type)->members[0].type);
    return part(
        part(part(add(NodeKind::FieldAddress, body, storage, 0), 0), index), 0);
  }
  Node *callLibrary(const llvm::Twine &symbol, ArrayRef<Node *> arguments,
                    TypeId array) {
    std::optional<Provided<Function>> found =
        types.specializer.program.findFunction(context.getName(symbol.str()),
                                               nullptr);
    assert(found && "every library has it");
    return call(function(*found), arguments, types.arrayElementOf(array));
  }
  /// Gives the array after `reserveCapacity`, which is called only if
  /// `isNeeded`.
  Node *reserveIf(Node *isNeeded, Node *array, function_ref<Node *()> capacity);
};
} // namespace

Node *ArrayExpander::reserveIf(Node *isNeeded, Node *array,
                               function_ref<Node *()> capacity) {
  Node *result = spill(array);
  choose(isNeeded, [&] {
    Node *address = spill(array);
    callLibrary((context[array->type].name() == names::array
                     ? "$sSa"
                     : "$ss15ContiguousArrayV") +
                    llvm::Twine("15reserveCapacityyySiF"),
                {compose(types.integer, capacity()), address}, array->type);
    store(load(address), result);
  });
  return load(result);
}

Node *ArrayExpander::expand(const Node &node) {
  using enum NodeKind;
  auto isUnique = [&] {
    return other(Opcode::IsUnique, types.flag, "%", spill(storageOf(node[0])));
  };
  auto capacity = [&] {
    return compute(Builtin::LShr, {load(headerField(node[0], 1)), integer(1)});
  };
  switch (node.kind) {
  case NewArray: {
    Node *array =
        part(callLibrary("$ss27_allocateUninitializedArrayySayxG_BptBwlF",
                         convert(Builtin::TruncOrBitCast, node[0], types.word),
                         node.type),
             0);
    return array->type == node.type ? array
                                    : compose(node.type, part(array, 0));
  }
  case ArrayCount:
    return load(headerField(node[0], 0));
  case ArrayBase:
    return other(Opcode::RefTailAddr, node.type, "%, $", storageOf(node[0]),
                 types.pointeeOf(node.type));
  case IsUniqueArray:
    return isUnique();
  case UniqueArray:
    return reserveIf(compute(Builtin::Xor, {isUnique(), boolean(true)}),
                     node[0], [&] { return integer(0); });
  case ReserveArray:
    return reserveIf(compute(Builtin::CmpSLT, {capacity(), node[1]}), node[0],
                     [&] { return node[1]; });
  case GrowArray: {
    // Most arrays are short, and then grow only once.
    constexpr int64_t leastCapacity = 8;
    Node *array = reserveIf(
        compute(Builtin::CmpSLE, {capacity(), node[1]}), node[0], [&] {
          return compute(Builtin::Add,
                         {compute(Builtin::Add, {node[1], node[1]}),
                          integer(leastCapacity)});
        });
    store(compute(Builtin::Add, {node[1], integer(1)}), headerField(array, 0));
    return array;
  }
  default:
    return nullptr;
  }
}

void opt::expandArrays(Types &types, Graph &graph) {
  ArrayExpander(types, graph).run();
  promoteSlots(types, graph);
}
