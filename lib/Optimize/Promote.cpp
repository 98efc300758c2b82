// From slots to values, and back.

#include "witness/Optimize/Passes.h"

using namespace witness;
using namespace witness::opt;

namespace {
/// A slot, or a struct's part within one. Those without parts are the
/// variables.
struct Region {
  TypeId type;
  Region *root;
  SmallVector<Region *, 0> parts;
  bool escapes = false;
  /// Whether some block reads it before it writes it.
  bool crossesBlocks = false;
  SmallVector<BasicBlock *, 1> writers;
  Node *value = nullptr;
};

class SlotPromoter {
public:
  SlotPromoter(Types &types, Graph &graph)
      : types(types), graph(graph), builder(types, graph) {}

  bool run();

private:
  struct Access {
    /// The smallest that the address is in.
    Region *region = nullptr;
    /// Whether that is all of it, and not something in an enum.
    bool isWhole = true;
  };

  Region *addRegion(TypeId type, Region *root, unsigned depth = 0);
  void split(Region &region, unsigned depth);
  void findAccesses();
  void findWriters();
  void addParameters(const Flow &flow);
  void rename(BasicBlock *block);
  Region *promoted(const Node *address) {
    Region *region = accesses[address].region;
    return region && !region->root->escapes ? region : nullptr;
  }
  Node *read(Region &region);
  void write(Region &region, Node *value);
  Node *read(Node *address);
  void write(Node *address, Node *value);

  Types &types;
  Graph &graph;
  NodeBuilder builder;
  std::deque<Region> regions;
  NodeMap<Access> accesses;
  /// For each block, the variables of its new parameters, which come last.
  std::vector<SmallVector<Region *, 2>> merged;
  std::vector<std::pair<Region *, Node *>> overwritten;
};
} // namespace

static bool projectsAddress(const Node &node) {
  return node.is(NodeKind::PartAddress) || node.is(NodeKind::PayloadAddress) ||
         node.is(NodeKind::Freeze);
}

/// The position of the operand through which a node reads or writes memory.
static std::optional<size_t> addressOperandOf(const Node &node) {
  if (node.is(NodeKind::Store))
    return 1;
  return projectsAddress(node) || node.is(NodeKind::Load) ||
                 node.is(NodeKind::InjectCase) || node.is(NodeKind::IsCase)
             ? std::optional(0)
             : std::nullopt;
}

Region *SlotPromoter::addRegion(TypeId type, Region *root, unsigned depth) {
  Region &region = regions.emplace_back(Region{type, root});
  region.root = root ? root : &region;
  // A whole struct would hide which of its members a loop leaves alone.
  constexpr unsigned maxDepth = 8, maxParts = 32;
  if (std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
      parts && parts->size() <= maxParts && depth < maxDepth &&
      (types.isTrivial(type) || !types.specializer.isFromLibrary(type)) &&
      !types.specializer.findDeinitializer(type))
    split(region, depth);
  return &region;
}

void SlotPromoter::split(Region &region, unsigned depth) {
  ArrayRef<TypeId> parts = *types.partsOf(region.type);
  if (region.parts.empty())
    for (TypeId type : parts)
      region.parts.push_back(addRegion(type, region.root, depth + 1));
}

void SlotPromoter::findAccesses() {
  graph.forEachNode([&](Node *node) {
    if (node->is(NodeKind::Slot) &&
        types.isLoadable(types.pointeeOf(node->type)))
      accesses[node] = {addRegion(types.pointeeOf(node->type), nullptr)};
    for (auto [position, operand] : llvm::enumerate(node->operands)) {
      Access access = accesses[operand];
      if (!access.region)
        continue;
      if (addressOperandOf(*node) != position ||
          (node->is(NodeKind::PartAddress) &&
           !types.partsOf(types.pointeeOf(operand->type)))) {
        access.region->root->escapes = true;
      } else if (node->is(NodeKind::PartAddress) && access.isWhole) {
        split(*access.region, 0);
        accesses[node] = {access.region->parts[node->index]};
      } else if (projectsAddress(*node)) {
        accesses[node] = {access.region, false};
      }
    }
  });
}

template <typename Visit>
static void forEachVariable(Region &region, Visit visit) {
  if (region.parts.empty())
    visit(region);
  for (Region *part : region.parts)
    forEachVariable(*part, visit);
}

void SlotPromoter::findWriters() {
  graph.forEachNode([&](Node *node) {
    std::optional<size_t> position = addressOperandOf(*node);
    Region *region = position ? promoted((*node)[*position]) : nullptr;
    if (!region || (projectsAddress(*node) && !node->has(Initializes)))
      return;
    bool writes = !node->is(NodeKind::Load) && !node->is(NodeKind::IsCase),
         reads = !writes || node->is(NodeKind::InjectCase) ||
                 !accesses[(*node)[*position]].isWhole;
    forEachVariable(*region, [&](Region &variable) {
      bool isWritten =
          !variable.writers.empty() && variable.writers.back() == node->block;
      variable.crossesBlocks |= reads && !isWritten;
      if (writes && !isWritten)
        variable.writers.push_back(node->block);
    });
  });
}

/// At the iterated dominance frontier of each variable's writers.
void SlotPromoter::addParameters(const Flow &flow) {
  std::vector<SmallVector<BasicBlock *, 2>> frontiers(graph.blocks.size());
  for (BasicBlock *block : graph.blocks)
    for (BasicBlock *runner : block->predecessors)
      for (; runner != flow.dominatorOf(block) &&
             (frontiers[runner->id].empty() ||
              frontiers[runner->id].back() != block);
           runner = flow.dominatorOf(runner))
        frontiers[runner->id].push_back(block);

  merged.resize(graph.blocks.size());
  for (Region &variable : regions)
    for (SmallVector<BasicBlock *, 1> &work = variable.writers;
         variable.crossesBlocks && !work.empty();)
      for (BasicBlock *block : frontiers[work.pop_back_val()->id])
        if (merged[block->id].empty() ||
            merged[block->id].back() != &variable) {
          merged[block->id].push_back(&variable);
          graph.addParameter(block, variable.type);
          work.push_back(block);
        }
}

Node *SlotPromoter::read(Region &region) {
  if (region.parts.empty())
    return region.value ? region.value : graph.undefined(region.type);
  SmallVector<Node *, 4> parts;
  for (Region *part : region.parts)
    parts.push_back(read(*part));
  return builder.compose(region.type, parts);
}

void SlotPromoter::write(Region &region, Node *value) {
  if (region.parts.empty())
    overwritten.emplace_back(&region, std::exchange(region.value, value));
  for (auto [index, part] : llvm::enumerate(region.parts))
    write(*part, builder.add(NodeKind::Extract, part->type, value, index));
}

Node *SlotPromoter::read(Node *address) {
  if (Access access = accesses[address]; access.isWhole)
    return read(*access.region);
  NodeKind kind = address->is(NodeKind::Freeze)        ? NodeKind::Freeze
                  : address->is(NodeKind::PartAddress) ? NodeKind::Extract
                                                       : NodeKind::Payload;
  return builder.add(kind, types.pointeeOf(address->type), read((*address)[0]),
                     address->index);
}

void SlotPromoter::write(Node *address, Node *value) {
  if (Access access = accesses[address]; access.isWhole)
    return write(*access.region, value);
  Node *outer = (*address)[0];
  TypeId type = types.pointeeOf(outer->type);
  if (!address->is(NodeKind::PartAddress))
    return write(outer,
                 builder.add(address->is(NodeKind::Freeze) ? NodeKind::Freeze
                                                           : NodeKind::Enum,
                             type, value, address->index));
  Node *whole = read(outer);
  SmallVector<Node *, 4> parts;
  for (auto [index, part] : llvm::enumerate(*types.partsOf(type)))
    parts.push_back(index == address->index
                        ? value
                        : builder.add(NodeKind::Extract, part, whole, index));
  write(outer, builder.compose(type, parts));
}

void SlotPromoter::rename(BasicBlock *block) {
  using enum NodeKind;
  builder.block = block;
  for (auto [variable, parameter] : llvm::zip(llvm::reverse(merged[block->id]),
                                              llvm::reverse(block->parameters)))
    write(*variable, parameter);
  for (Node *node : std::exchange(block->nodes, {})) {
    std::optional<size_t> position = addressOperandOf(*node);
    Node *address = position ? (*node)[*position] : node;
    if (!promoted(address)) {
      builder.append(node);
      continue;
    }
    builder.origin = node->origin;
    TypeId type = types.pointeeOf(address->type);
    if (node->is(Load))
      Graph::replace(node, read(address));
    else if (node->is(IsCase))
      Graph::replace(
          node, builder.add(IsCase, types.flag, read(address), node->index));
    else if (node->is(Store))
      write(address, latest((*node)[0]));
    else if (node->is(PayloadAddress) && node->has(Initializes))
      write(address, builder.add(Enum, type,
                                 graph.undefined(types.pointeeOf(node->type)),
                                 node->index));
    else if (node->is(InjectCase) &&
             !types.enumOf(type)->members[node->index].hasPayload)
      write(address, builder.add(Enum, type, {}, node->index));
    else if (node->is(InjectCase))
      write(address,
            builder.add(Enum, type,
                        builder.add(Payload, types.payloadOf(type, node->index),
                                    read(address), node->index),
                        node->index));
  }
  if (block->terminator->is(Branch))
    for (Region *variable : merged[block->successors[0]->id])
      block->terminator->operands.push_back(read(*variable));
}

bool SlotPromoter::run() {
  findAccesses();
  if (llvm::all_of(regions,
                   [](const Region &region) { return region.root->escapes; }))
    return false;
  findWriters();
  Flow flow(graph);
  addParameters(flow);

  std::vector<SmallVector<BasicBlock *, 2>> dominated(graph.blocks.size());
  for (BasicBlock *block : llvm::drop_begin(graph.blocks))
    dominated[flow.dominatorOf(block)->id].push_back(block);
  // Each block, with how many writes were in force at the end of its dominator.
  SmallVector<std::pair<BasicBlock *, size_t>> work{{graph.entry(), 0}};
  while (!work.empty()) {
    auto [block, numWrites] = work.pop_back_val();
    for (; overwritten.size() > numWrites; overwritten.pop_back())
      overwritten.back().first->value = overwritten.back().second;
    rename(block);
    for (BasicBlock *child : dominated[block->id])
      work.emplace_back(child, overwritten.size());
  }
  graph.commit();
  return true;
}

bool opt::promoteSlots(Types &types, Graph &graph) {
  return SlotPromoter(types, graph).run();
}

void opt::demoteValues(Types &types, Graph &graph,
                       function_ref<bool(const Node *, const Node *)> isCut) {
  NodeBuilder builder(types, graph);
  NodeMap<Node *> slots;
  SmallVector<Node *> values;
  llvm::DenseSet<std::pair<const Node *, const Node *>> cuts;
  graph.forEachNode([&](Node *user) {
    for (Node *value : user->operands)
      if (value->block && isCut(value, user) &&
          cuts.insert({value, user}).second)
        values.push_back(value);
  });
  if (values.empty())
    return;
  for (Node *value : values)
    if (!slots[value])
      slots[value] = builder.slot(value->type);
  builder.rewrite([&](Node *node) {
    for (Node *&value : node->operands)
      if (cuts.contains({value, node}))
        value = builder.load(slots[value]);
    Node *slot = slots[node];
    if (slot && !node->is(NodeKind::Parameter))
      builder.append(node);
    if (slot)
      builder.store(node, slot);
    return slot != nullptr;
  });
  graph.commit();
}

void opt::repairDominance(Types &types, Graph &graph) {
  Flow flow(graph);
  demoteValues(types, graph, [&](const Node *value, const Node *user) {
    return !flow.dominates(value->block, user->block);
  });
}
