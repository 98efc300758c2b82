// The last changes to a graph before its map is built from it.

#include "Generator.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

/// Whether a value is numbers, functions and closures of such, which a map can
/// make again from the numbers.
static bool canRebuild(Types &types, Node *value) {
  if (value->is(NodeKind::Closure) ||
      (value->is(NodeKind::Reinterpret) &&
       isFunctionType(types.context, value->type)))
    return llvm::all_of(value->operands, [&](Node *operand) {
      return canRebuild(types, operand);
    });
  std::function<bool(TypeId)> isNumbers = [&](TypeId type) {
    std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
    return types.laneOf(type) || (parts && llvm::all_of(*parts, isNumbers));
  };
  return (value->is(NodeKind::Function) && value->operands.empty()) ||
         value->is(NodeKind::Metatype) || isNumbers(value->type);
}

static Node *rebuild(NodeBuilder &builder, Node *value) {
  Node copy = *value;
  if (value->is(NodeKind::Closure) ||
      isFunctionType(builder.context, value->type)) {
    for (Node *&operand : copy.operands)
      operand = rebuild(builder, operand);
    copy.flags |= IsStable;
  } else if (std::optional<ArrayRef<TypeId>> parts =
                 builder.types.partsOf(value->type)) {
    copy = {NodeKind::Compose, value->type};
    for (uint32_t index = 0; index < parts->size(); ++index)
      copy.operands.push_back(rebuild(builder, builder.part(value, index)));
  } else {
    return value;
  }
  // Folding would give the value back.
  Node *added = builder.graph.add(copy);
  builder.append(added);
  return added;
}

/// An Apply has consumed its map so far. From now on that is a recipe or a
/// pointer.
static void detachMaps(ShadowBuilder &builder) {
  builder.rewrite([&](Node *node) {
    if (!isOp(node, LinearOp::Apply))
      return false;
    Node *&map = node->operands[0], *original = map;
    node->substitutions = map->type;
    if (canRebuild(builder.types, map)) {
      map = rebuild(builder, map);
      builder.release(original);
    } else {
      map = builder.op(LinearOp::Snapshot, builder.types.rawPointer,
                       builder.spill(map), 0, Takes);
    }
    return false;
  });
  builder.graph.commit();
}

static void hoistOwnership(ShadowBuilder &builder) {
  llvm::DenseMap<const Node *, Node *> owners;
  builder.graph.forEachNode([&](Node *node) {
    if (isOp(node, LinearOp::Own) && node->operands.size() == 2)
      owners[(*node)[1]] = node;
  });
  hoistUniqueness(builder.types, builder.graph,
                  [&](NodeBuilder &at, Node *old, Node *hoisted) {
                    Node *own = owners.lookup(old),
                         *handle = own ? latest((*own)[0]) : nullptr;
                    if (!own)
                      return;
                    if (hoisted && handle->is(NodeKind::Parameter) &&
                        handle->block == (*old)[0]->block) {
                      Node *&start =
                          at.block->terminator->operands[positionOf(handle)];
                      Node moved = *own;
                      moved.operands = {start, hoisted};
                      start = owners[hoisted] = at.add(moved);
                    } else if (hoisted || !own->has(IsLent)) {
                      // The array is its own by then, and only the handle may
                      // be missing.
                      own->operands.pop_back();
                      own->flags |= HasEffects;
                      return;
                    }
                    Graph::replace(own, handle);
                  });
}

static void expandOwnership(ShadowBuilder &builder,
                            TangentConverter &converter) {
  Types &types = builder.types;
  llvm::DenseMap<const Node *, std::pair<Node *, Node *>> before;
  builder.graph.forEachNode([&](Node *node) {
    if (isOp(node, LinearOp::Own) && node->operands.size() == 2)
      before[(*node)[1]];
  });
  builder.rewrite([&](Node *node) {
    if (before.contains(node))
      before[node] = {
          builder.add(NodeKind::IsUniqueArray, types.flag, (*node)[0]),
          builder.add(NodeKind::ArrayCount, types.int64, (*node)[0])};
    if (!isOp(node, LinearOp::Own))
      return false;
    Node *handle = (*node)[0],
         *array = node->operands.size() == 2 ? (*node)[1] : nullptr,
         *result = builder.spill(handle);
    Node *isKept =
        isOp(handle, LinearOp::Fresh)
            ? builder.boolean(true)
            : builder.compute(Builtin::CmpNE, {handle, builder.integer(0)});
    builder.choose(
        array && handle->block
            ? builder.compute(Builtin::And, {isKept, before[array].first})
            : isKept,
        nullptr, [&] {
          TypeId element = array ? types.arrayElementOf(array->type) : TypeId();
          Node *fresh = builder.fresh(element);
          fresh->type = types.int64;
          builder.store(fresh, result);
          if (!array || !handle->block)
            return;
          Node *count = before[array].second;
          if (TypeId tangent = converter.isFlatArray(array->type)
                                   ? builder.shadows.tangentOf(array->type)
                                   : TypeId())
            builder.op(
                LinearOp::UnpackCell, {},
                {fresh, count,
                 builder.op(LinearOp::PackCell, builder.shadows.linear(tangent),
                            {handle, count}, 0, 0, element)},
                0, 0, element);
          else
            builder.op(
                LinearOp::Transfer, {},
                {fresh, builder.integer(0), handle, builder.integer(0), count},
                0, 0, element);
        });
    Graph::replace(node, builder.load(result));
    return true;
  });
  builder.graph.commit();
}

static void findLocalCells(Shadows &shadows, const Graph &graph) {
  using enum LinearOp;
  NodeMap<SmallVector<Node *, 2>> users = findUsers(graph);
  graph.forEachNode([&](Node *node) {
    if (!isOp(node, Fresh) || node->bits != 1 || users[node].empty())
      return;
    TypeId element = users[node][0]->substitutions;
    if (llvm::all_of(users[node], [&](Node *user) {
          return isLinearWork(shadows, *user) &&
                 llvm::is_contained({Read, Write, PackCell, UnpackCell},
                                    opOf(*user)) &&
                 user->substitutions == element;
        })) {
      node->index = uint32_t(LocalCell);
      node->substitutions = shadows.positionOf(element, 0).stored;
    }
  });
}

static const BasicBlock *findSecondEntry(const Graph &graph) {
  Flow flow(graph);
  for (const BasicBlock *block : graph.blocks)
    for (const BasicBlock *next : block->successors)
      if (next->id <= block->id && !flow.dominates(next, block))
        return block;
  return nullptr;
}

bool Generator::finish(Graph &graph) {
  plain.optimize(graph);
  ShadowBuilder builder(shadows, graph);
  TangentConverter converter(builder, plain);
  hoistOwnership(builder);
  expandOwnership(builder, converter);
  simplify(types, graph);
  forwardCounts(types, graph);
  foldNodes(types, graph);
  hoistInvariants(types, graph);
  foldNodes(types, graph);
  removeUnreadArrays(types, graph);
  removeEmptyLoops(types, graph);
  detachMaps(builder);
  removeDeadNodes(graph);
  findLocalCells(shadows, graph);
  normalizeLoops(types, graph);
  if (const BasicBlock *block = findSecondEntry(graph))
    refusal = {"a loop that can be entered at two blocks",
               block->terminator->origin};
  return !refusal;
}
