// Moves before a loop the loads of arrays that it does not replace, such as a
// matrix's row or an object's property, and their bounds checks.

#include "witness/Optimize/Passes.h"
#include "llvm/ADT/DenseSet.h"

using namespace witness;
using namespace witness::opt;

namespace {
/// Finds what can run once before the first turn, in the order that it must.
class LoadHoister {
public:
  LoadHoister(Types &types, const Flow &flow, LoopId loop,
              ArrayRef<BasicBlock *> blocks)
      : types(types), flow(flow), loop(loop), blocks(blocks) {}

  /// Gives nothing unless that has a load.
  SmallVector<Node *> run();

private:
  bool findEffects();
  bool isInvariant(const Node *value) const {
    return !flow.contains(loop, value->block) || hoisted.contains(value);
  }
  bool isValid(const Node *address) const;
  bool canHoist(const Node &node) const;

  Types &types;
  const Flow &flow;
  const LoopId loop;
  const ArrayRef<BasicBlock *> blocks;
  llvm::DenseSet<const Node *> hoisted;
  /// The types of the arrays that it stores anew, and that it shares.
  llvm::DenseSet<uint32_t> replaced, shared;
  /// For the load of each `a = unique(a)`, the store.
  llvm::DenseMap<const Node *, Node *> updates;
  /// What the checks that stay compare.
  llvm::DenseSet<const Node *> unchecked;
};
} // namespace

/// Fails if any array may be replaced.
bool LoadHoister::findEffects() {
  using enum NodeKind;
  for (BasicBlock *block : blocks)
    for (Node *node : block->nodes) {
      Node *first = node->operands.empty() ? nullptr : (*node)[0];
      if (node->effects() != Effects::Writes ||
          llvm::is_contained({NewArray, UniqueArray, ReserveArray, GrowArray},
                             node->kind) ||
          (node->is(Store) && types.isTrivial(first->type)))
        continue;
      if (!llvm::is_contained({Store, Retain, Release}, node->kind) ||
          !types.isArrayOfNumbers(first->type))
        return false;
      if (node->is(Retain))
        shared.insert(first->type.index);
      else if (node->is(Store) && first->is(UniqueArray) &&
               (*first)[0]->is(Load) && (*first)[0]->block == block &&
               (*(*first)[0])[0] == (*node)[1])
        updates[(*first)[0]] = node;
      else if (node->is(Store))
        replaced.insert(first->type.index);
    }
  return true;
}

bool LoadHoister::isValid(const Node *address) const {
  using enum NodeKind;
  for (; address->is(PartAddress) || address->is(IndexAddress);
       address = (*address)[0])
    if (address->is(IndexAddress) && unchecked.contains((*address)[1]))
      return false;
  return llvm::is_contained({ArrayBase, FieldAddress, Slot, Parameter},
                            address->kind);
}

bool LoadHoister::canHoist(const Node &node) const {
  using enum NodeKind;
  if (!llvm::all_of(node.operands,
                    [&](Node *operand) { return isInvariant(operand); }) ||
      (node.type && types.context[node.type].has(HasLocalArchetype)))
    return false;
  if (!node.is(Load))
    return node.isSpeculatable() || node.is(Check) || node.is(FieldAddress);
  if (!types.isArrayOfNumbers(node.type) ||
      replaced.contains(node.type.index) || !isValid(node[0]))
    return false;
  // An update may be of the same address, and then gives it new storage.
  return updates.contains(&node)
             ? !shared.contains(node.type.index)
             : llvm::all_of(updates, [&](const auto &update) {
                 return update.first->type != node.type ||
                        hoisted.contains(update.first);
               });
}

SmallVector<Node *> LoadHoister::run() {
  SmallVector<Node *> order;
  if (!findEffects())
    return order;
  BasicBlock *latch = blocks[0]->predecessors[1];
  for (size_t before = SIZE_MAX; before != order.size();) {
    before = order.size();
    unchecked.clear();
    for (BasicBlock *block : blocks.drop_front())
      for (Node *node : block->nodes) {
        if (hoisted.contains(node))
          continue;
        if (flow.loopOf(block) != loop || !flow.dominates(block, latch) ||
            !canHoist(*node)) {
          if (node->is(NodeKind::Check))
            unchecked.insert((*node)[0]->operands.begin(),
                             (*node)[0]->operands.end());
          continue;
        }
        if (node->is(NodeKind::Load) && !updates.empty())
          node->flags |= Mutates;
        size_t first = order.size();
        order.push_back(node);
        if (Node *store = updates.lookup(node))
          order.append({(*store)[0], store});
        hoisted.insert(order.begin() + first, order.end());
      }
  }
  // An update that stays may give one that has moved new storage.
  bool isSound = llvm::none_of(updates, [&](const auto &stays) {
    return !hoisted.contains(stays.first) &&
           llvm::any_of(order, [&](Node *node) {
             return node->is(NodeKind::Load) && node->type == stays.first->type;
           });
  });
  if (!isSound ||
      llvm::none_of(order, [](Node *node) { return node->is(NodeKind::Load); }))
    order.clear();
  return order;
}

/// Whether it is left only from its header, which does nothing but test.
static bool testsFirst(const Flow &flow, LoopId loop,
                       ArrayRef<BasicBlock *> blocks) {
  for (BasicBlock *block : blocks)
    if (llvm::any_of(block->successors, [&](BasicBlock *next) {
          return !flow.contains(loop, next) && !flow.isDoomed(next);
        }) != (block == blocks[0]))
      return false;
  return llvm::all_of(blocks[0]->nodes, [](Node *node) {
    return node->effects() == Effects::None;
  });
}

/// Puts a copy of the header's test before the loop. Gives the block that is
/// between the two.
static BasicBlock *guard(NodeBuilder &builder, BasicBlock *header,
                         bool entersIfTrue) {
  BasicBlock *entering = header->predecessors[0],
             *&exit = header->successors[entersIfTrue];
  SmallVector<Node *, 2> arguments = entering->terminator->operands;
  GraphCloner cloner(builder);
  for (auto [parameter, argument] : llvm::zip(header->parameters, arguments))
    cloner.values[parameter] = argument;
  cloner.blocks[header] = entering;
  cloner.clone(header);
  BasicBlock *after = exit;
  for (BasicBlock **edge : {&exit, &entering->successors[entersIfTrue]}) {
    *edge = builder.block = builder.graph.addBlock();
    builder.branch(after);
  }
  builder.block = entering->successors[!entersIfTrue] =
      builder.graph.addBlock();
  builder.branch(header, arguments);
  return builder.block;
}

bool opt::hoistArrayLoads(Types &types, Graph &graph) {
  struct Plan {
    SmallVector<BasicBlock *> blocks;
    SmallVector<Node *> nodes;
    bool entersIfTrue = false;
  };
  normalizeLoops(types, graph);
  Flow flow(graph);
  std::vector<Plan> plans(flow.loops.all().size());
  for (BasicBlock *block : graph.blocks)
    for (LoopId loop = flow.loopOf(block); loop; loop = flow.loops[loop].parent)
      plans[loop.index].blocks.push_back(block);
  std::vector<bool> isGuarded(graph.blocks.size());
  for (auto [index, plan] : llvm::enumerate(plans)) {
    if (testsFirst(flow, LoopId(index), plan.blocks))
      plan.nodes = LoadHoister(types, flow, LoopId(index), plan.blocks).run();
    isGuarded[plan.blocks[0]->id] = !plan.nodes.empty();
    plan.entersIfTrue =
        flow.contains(LoopId(index), plan.blocks[0]->successors[0]);
  }
  if (!llvm::is_contained(isGuarded, true))
    return false;

  demoteValues(types, graph, [&](const Node *value, const Node *user) {
    return isGuarded[value->block->id] &&
           !flow.contains(flow.loopOf(value->block), user->block);
  });
  NodeBuilder builder(types, graph);
  for (Plan &plan : plans) {
    if (plan.nodes.empty())
      continue;
    BasicBlock *before = guard(builder, plan.blocks[0], plan.entersIfTrue);
    // One array must have one value, or its shadows would differ.
    llvm::SmallDenseMap<const Node *, Node *> stored;
    for (Node *node : plan.nodes) {
      builder.append(node);
      Node *first = node->operands.empty() ? nullptr : latest((*node)[0]);
      if (node->is(NodeKind::Store))
        stored[(*node)[1]] = first;
      else if (node->is(NodeKind::Load) && stored.contains(first))
        Graph::replace(node, stored[first]);
      else if (node->is(NodeKind::UniqueArray) && first->is(node->kind))
        Graph::replace(node, first);
    }
    for (BasicBlock *block : plan.blocks)
      llvm::erase_if(block->nodes,
                     [&](Node *node) { return node->block == before; });
  }
  graph.commit();
  return true;
}
