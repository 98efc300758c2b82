// Runs the linear nodes backwards and transposed.

#include "MapBuilder.h"
#include "MinCut.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

namespace {
class PullbackBuilder final : public MapBuilder {
public:
  using MapBuilder::MapBuilder;

private:
  struct BlockPlan {
    BasicBlock *reversed = nullptr;
    SmallVector<BasicBlock *, 2> predecessors;
    /// Which of them came before, as its position or as whether it is the
    /// first.
    Node *selector = nullptr;
    /// The loops that have just been left, from the innermost.
    SmallVector<std::pair<LoopId, Node *>, 1> lastTurns;
    llvm::SetVector<Node *> needed;
    SmallVector<Node *> taped, recomputed;
  };
  struct LoopPlan {
    /// In the sweep, the number of the turn. In the map, the slot that counts
    /// it down.
    Node *turn = nullptr, *counter = nullptr;
    llvm::SetVector<Node *> invariants;
    SmallVector<BasicBlock *> blocks;
  };

  void build() override;
  Node *primal(Node *value) override;

  void addSelector(BasicBlock *merge);
  Node *countTurns(LoopId loop, BasicBlock *exit);
  void collectNeeds(BasicBlock *original);
  void chooseTaped(BasicBlock *original);
  std::optional<Induction> inductionIn(LoopId loop, Node *value) {
    return value->type == types.int64 && loop &&
                   value->block == flow.headerOf(loop)
               ? inductionOf(flow, value)
               : std::nullopt;
  }
  bool freesCells(Node *node) {
    return isOp(node, LinearOp::Fresh) &&
           (!captures || flow.loopOf(node->block));
  }

  void reverseBlock(BasicBlock *original);
  void provide(Node *value, Node *computed);
  void reverseEdge(BasicBlock *from, BasicBlock *to);
  void transpose(Node &node);
  /// Gives a node's adjoint, which is zero afterwards. It is null if it is
  /// zero.
  Node *takeAdjoint(const Node *linear);
  Node *takeOrZero(const Node *linear, TypeId type);
  void addAdjoint(const Node *linear, Node *tangent);

  std::vector<BlockPlan> blockPlans{source.blocks.size()};
  std::vector<LoopPlan> loopPlans{flow.loops.all().size()};
  /// The blocks of the source at whose reverse each value is had.
  llvm::DenseMap<const Node *, SmallVector<BasicBlock *, 1>> providers;
  llvm::DenseMap<const Node *, Node *> slots, localValues, localAdjoints;
};
} // namespace

void PullbackBuilder::addSelector(BasicBlock *merge) {
  BlockPlan &plan = blockPlans[merge->id];
  BasicBlock *branch = flow.dominatorOf(merge);
  if (plan.predecessors.size() == 2 && branch->successors.size() == 2 &&
      flow.loopOf(branch) == flow.loopOf(merge))
    for (int attempt = 0; attempt < 2;
         ++attempt, std::swap(plan.predecessors[0], plan.predecessors[1]))
      if (flow.dominates(branch->successors[0], plan.predecessors[0]) &&
          flow.dominates(branch->successors[1], plan.predecessors[1])) {
        plan.selector = (*branch->terminator)[0];
        return;
      }
  NodeBuilder sweep(types, source);
  TypeId type = builtinType(context, "Int32");
  Node *way = sweep.slot(type);
  for (auto [position, predecessor] : llvm::enumerate(plan.predecessors)) {
    sweep.block = predecessor;
    sweep.store(source.constant(type, position), way);
  }
  sweep.block = merge;
  plan.selector = sweep.load(way);
}

/// The number of the last turn of a loop that is left for `exit`.
Node *PullbackBuilder::countTurns(LoopId loop, BasicBlock *exit) {
  NodeBuilder sweep(types, source);
  BasicBlock *header = flow.headerOf(loop), *test = exit->predecessors[0];
  LoopPlan &plan = loopPlans[loop.index];
  if (!plan.counter)
    plan.counter = slot(types.int64);

  // Where a count has reached its bound, the bound tells it.
  Node *condition = (*test->terminator)[0];
  if (condition->is(test->successors[0] == exit ? Builtin::CmpEQ
                                                : Builtin::CmpNE))
    for (size_t side : {0, 1})
      if (std::optional<Induction> induction =
              inductionIn(loop, (*condition)[side]);
          induction && induction->step == 1 &&
          !flow.contains(loop, (*condition)[1 - side]->block)) {
        sweep.block = exit;
        return sweep.compute(Builtin::Sub,
                             {(*condition)[1 - side], induction->start});
      }
  if (!plan.turn) {
    plan.turn = source.addParameter(header, types.int64);
    header->predecessors[0]->terminator->operands.push_back(sweep.integer(0));
    sweep.block = header->predecessors[1];
    Node *next = sweep.compute(Builtin::Add, {plan.turn, sweep.integer(1)});
    sweep.block->terminator->operands.push_back(next);
  }
  return plan.turn;
}

void PullbackBuilder::collectNeeds(BasicBlock *original) {
  BlockPlan &plan = blockPlans[original->id];
  // One record serves all the blocks that run together.
  llvm::SetVector<Node *> &needed =
      blockPlans[skeleton.lastAlike(original)->id].needed;
  for (Node *node : original->nodes)
    if (isLinearWork(shadows, *node))
      for (Node *operand : primalOperandsOf(*node))
        needed.insert(operand);
    else if (freesCells(node))
      needed.insert(node);
  if (plan.selector)
    needed.insert(plan.selector);
  for (auto [loop, lastTurn] : plan.lastTurns) {
    needed.insert(lastTurn);
    needed.insert(loopPlans[loop.index].invariants.begin(),
                  loopPlans[loop.index].invariants.end());
    for (const OpenCell &cell : openCells[loop.index])
      needed.set_union(cell.operands());
  }
}

void PullbackBuilder::chooseTaped(BasicBlock *original) {
  BlockPlan &plan = blockPlans[original->id];
  LoopId loop = flow.loopOf(original);
  auto isInvariant = [&](Node *value) {
    return loop && !flow.contains(loop, value->block) &&
           sizeOnTape(types, *value);
  };
  auto isProvided = [&](Node *value) {
    constexpr size_t maxTried = 4;
    auto found = providers.find(value);
    return !value->block ||
           (found != providers.end() &&
            llvm::any_of(ArrayRef(found->second).take_back(maxTried),
                         [&](BasicBlock *later) {
                           return later == original ||
                                  skeleton.alwaysFollows(later, original);
                         }));
  };
  llvm::SmallPtrSet<Node *, 8> cut =
      findCheapestCut(types, plan.needed.getArrayRef(), [&](Node *value) {
        return isProvided(value) || isInvariant(value) ||
               inductionIn(loop, value);
      });

  // Operands come before what is computed from them.
  SmallVector<std::pair<Node *, bool>> work;
  for (Node *value : llvm::reverse(plan.needed))
    work.emplace_back(value, false);
  while (!work.empty()) {
    auto [value, hasOperands] = work.pop_back_val();
    if (isProvided(value))
      continue;
    if (isInvariant(value)) {
      loopPlans[loop.index].invariants.insert(value);
    } else if (cut.contains(value) || hasOperands) {
      (hasOperands ? plan.recomputed : plan.taped).push_back(value);
      providers[value].push_back(original);
    } else {
      work.emplace_back(value, true);
      if (std::optional<Induction> induction = inductionIn(loop, value))
        work.emplace_back(induction->start, false);
      for (Node *operand : value->operands)
        work.emplace_back(operand, false);
    }
  }
}

void PullbackBuilder::provide(Node *value, Node *computed) {
  Node *&home = slots[value];
  if (!home)
    home = slot(value->type);
  store(localValues[value] = computed, home);
}

Node *PullbackBuilder::primal(Node *value) {
  if (!value->block)
    return add(*value);
  if (Node *known = localValues.lookup(value))
    return known;
  Node *&home = slots[value];
  return load(home ? home : home = slot(value->type));
}

Node *PullbackBuilder::takeAdjoint(const Node *linear) {
  if (isLocal(linear))
    return std::exchange(localAdjoints[linear], nullptr);
  Variable variable = variableOf(linear);
  if (variable.isSet) {
    choose(load(variable.isSet), nullptr,
           [&] { tape.initializeWithZero(variable.slot); });
    store(boolean(false), variable.isSet);
  }
  Node *adjoint = takeFrom(variable.slot);
  if (!variable.isSet)
    store(zeroOf(adjoint->type), variable.slot);
  return adjoint;
}

Node *PullbackBuilder::takeOrZero(const Node *linear, TypeId type) {
  Node *adjoint = linear ? takeAdjoint(linear) : nullptr;
  return adjoint ? adjoint : zeroOf(type);
}

void PullbackBuilder::addAdjoint(const Node *linear, Node *tangent) {
  if (isZero(linear))
    return drop(tangent);
  if (isLocal(linear)) {
    Node *earlier = localAdjoints.lookup(linear),
         *sum = earlier ? plus(earlier, tangent) : tangent;
    localAdjoints[linear] = sum;
    return;
  }
  Variable variable = variableOf(linear);
  if (!variable.isSet)
    return addTo(variable.slot, tangent);
  choose(
      load(variable.isSet), [&] { addTo(variable.slot, tangent); },
      [&] { moveTo(tangent, variable.slot); });
  store(boolean(true), variable.isSet);
}

void PullbackBuilder::transpose(Node &node) {
  using enum LinearOp;
  TypeId type =
      shadows.isLinear(node.type) ? shadows.plain(node.type) : TypeId();
  if (isOp(&node, LinearOp::Output))
    return;
  Node *adjoint = type ? takeAdjoint(&node) : nullptr;
  if (isOp(&node, Input))
    ends.results[node.bits] = adjoint ? adjoint : zeroOf(type);
  if (type && (!adjoint || isOp(&node, Input)))
    return;
  auto typeOf = [&](size_t n) { return shadows.plain(node[n]->type); };
  auto addToLinearOperands = [&](ArrayRef<Node *> tangents) {
    for (auto [operand, tangent] : llvm::zip(
             llvm::make_filter_range(
                 node.operands,
                 [&](Node *each) { return shadows.isLinear(each->type); }),
             tangents))
      addAdjoint(operand, tangent);
  };
  auto takeResults = [&] {
    SmallVector<Node *> tangents;
    for (auto [leaf, result] : resultsOf(node))
      tangents.push_back(takeOrZero(result, leaf));
    return tangents;
  };
  SmallVector<Node *> leaves;
  ArrayRef<Node *> rest;
  switch (opOf(node)) {
  case LocalCell:
    return freeCells(&node);
  case Sum:
    return addToLinearOperands({duplicate(adjoint), adjoint});
  case Negate:
    return addAdjoint(node[0], negated(adjoint));
  case Scale:
  case ScaleOpaque:
    return addAdjoint(node[0], scaled(node, adjoint));
  case Resize:
    return addAdjoint(node[0], resize(adjoint, typeOf(0)));
  case Lane: {
    Node *position = primal(node[1]), *vector = takeOrZero(node[0], typeOf(0));
    return addAdjoint(
        node[0],
        withLane(vector, plus(lane(vector, position), adjoint), position));
  }
  case WithLane:
    addAdjoint(node[1], lane(adjoint, primal(node[2])));
    return addAdjoint(node[0],
                      withLane(adjoint, zeroOf(typeOf(1)), primal(node[2])));
  case Choose:
    addAdjoint(node[1], select(primal(node[0]), adjoint, zeroOf(type)));
    return addAdjoint(node[2], select(primal(node[0]), zeroOf(type), adjoint));
  case Read:
    if (!isOpaque(type))
      return accessLeaf(node, [&](Node *address) { addTo(address, adjoint); });
    accessLeaf(node,
               [&](Node *address) { addTo(address, duplicate(adjoint)); });
    return drop(adjoint);
  case Write: {
    Node *old = slot(typeOf(3));
    tape.initializeWithZero(old);
    accessLeaf(node, [&](Node *address) {
      Node *tangent = takeFrom(address);
      moveTo(takeFrom(old), address);
      moveTo(tangent, old);
    });
    return addAdjoint(node[3], takeFrom(old));
  }
  case Transfer:
    return transfer(node, /*isBackwards=*/true);
  case PackCell:
    return addToCell(node, adjoint);
  case UnpackCell:
    return addAdjoint(node[2], packCell(node, typeOf(2), /*takes=*/true));
  case Assemble:
  case Sink:
    disassemble(type ? adjoint : ends.addresses[node.bits], leaves);
    return addToLinearOperands(leaves);
  case Disassemble:
    return addAdjoint(node[0],
                      assemble(typeOf(0), rest = leaves = takeResults()));
  case Source: {
    Node *address = ends.addresses[node.bits];
    for (Node *&leaf : leaves = takeResults())
      leaf = withoutSignedZero(leaf);
    return moveTo(assemble(types.pointeeOf(address->type), rest = leaves),
                  address);
  }
  case WrapSome:
    return addAdjoint(node[0], unwrapSome(adjoint, typeOf(0)));
  case UnwrapSome:
    return addAdjoint(node[0], wrapSome(typeOf(0), adjoint));
  case Result:
    for (auto [position, operand] : llvm::enumerate(node.operands))
      if (Node *given = ends.given.lookup(position))
        addAdjoint(operand, given);
    return;
  case CallVariant:
    return addToLinearOperands(
        callMap(node, takeResults(), /*isBackwards=*/true));
  case Apply:
    return addToLinearOperands(applyMap(node, takeResults()));
  default:
    llvm_unreachable("it is no linear node");
  }
}

void PullbackBuilder::reverseEdge(BasicBlock *from, BasicBlock *to) {
  // Parameters may be each other's arguments.
  SmallVector<std::pair<Node *, Node *>> passed;
  for (auto [position, parameter] : llvm::enumerate(to->parameters))
    if (shadows.isLinear(parameter->type))
      passed.emplace_back((*from->terminator)[position],
                          takeAdjoint(parameter));
  for (auto [argument, adjoint] : passed)
    addAdjoint(argument, adjoint);
  branch(blockPlans[from->id].reversed);
}

void PullbackBuilder::reverseBlock(BasicBlock *original) {
  BlockPlan &plan = blockPlans[original->id];
  LoopId loop = flow.loopOf(original);
  block = plan.reversed;
  origin = original->terminator->origin;
  localValues.clear();
  for (auto [value, received] :
       llvm::zip(plan.taped, receive(original->terminator, plan.taped,
                                     /*isBackwards=*/true)))
    provide(value, received);
  for (Node *value : plan.recomputed)
    if (std::optional<Induction> induction = inductionIn(loop, value))
      provide(value, compute(Builtin::Add,
                             {primal(induction->start),
                              compute(Builtin::Mul,
                                      {load(loopPlans[loop.index].counter),
                                       integer(induction->step)})}));
    else
      provide(value, recompute(*value));

  for (Node *node : llvm::reverse(original->nodes)) {
    origin = node->origin;
    if (isLinearWork(shadows, *node))
      transpose(*node);
    else if (freesCells(node))
      freeCells(node);
  }
  for (auto [left, lastTurn] : plan.lastTurns) {
    store(primal(lastTurn), loopPlans[left.index].counter);
    openCellsOf(left);
  }

  if (loop && flow.headerOf(loop) == original) {
    Node *counter = loopPlans[loop.index].counter, *turn = load(counter);
    return choose(
        compute(Builtin::CmpEQ, {turn, integer(0)}),
        [&] { reverseEdge(original->predecessors[0], original); },
        [&] {
          store(compute(Builtin::Sub, {turn, integer(1)}), counter);
          reverseEdge(original->predecessors[1], original);
        });
  }
  for (auto [position, from] : llvm::enumerate(plan.predecessors)) {
    if (position + 1 == plan.predecessors.size())
      return reverseEdge(from, original);
    Node *selector = primal(plan.selector);
    choose(selector->type == types.flag
               ? selector
               : compute(Builtin::CmpEQ,
                         {selector, graph.constant(selector->type, position)}),
           [&, from = from] { reverseEdge(from, original); });
  }
}

void PullbackBuilder::build() {
  SmallVector<BasicBlock *> blocks, outside;
  llvm::copy_if(source.blocks, std::back_inserter(blocks),
                [&](BasicBlock *each) { return skeleton.contains(each); });
  for (BasicBlock *original : blocks) {
    blockPlans[original->id].reversed = graph.addBlock();
    LoopId loop = flow.loopOf(original);
    (loop ? loopPlans[loop.index].blocks : outside).push_back(original);
    for (BasicBlock *next : skeleton.successorsOf(original)) {
      blockPlans[next->id].predecessors.push_back(original);
      for (LoopId left = loop; left && !flow.contains(left, next);
           left = flow.loops[left].parent)
        blockPlans[next->id].lastTurns.emplace_back(left,
                                                    countTurns(left, next));
    }
  }
  for (BasicBlock *original : blocks)
    if (LoopId loop = flow.loopOf(original);
        blockPlans[original->id].predecessors.size() > 1 &&
        (!loop || flow.headerOf(loop) != original))
      addSelector(original);

  // What an inner loop does not change is needed where it is left.
  auto plan = [&](ArrayRef<BasicBlock *> level) {
    for (BasicBlock *original : level)
      collectNeeds(original);
    for (BasicBlock *original : llvm::reverse(level))
      chooseTaped(original);
  };
  for (const LoopPlan &loop : loopPlans)
    plan(loop.blocks);
  plan(outside);

  branch(blockPlans[skeleton.exit->id].reversed);
  for (BasicBlock *original : llvm::reverse(blocks))
    reverseBlock(original);
}

std::unique_ptr<MapBuilder> ad::makePullbackBuilder(Output &output,
                                                    Graph &source, Graph &map,
                                                    BasicBlock *start,
                                                    Node *state,
                                                    MapBuilder::Ends &ends) {
  return std::make_unique<PullbackBuilder>(output, source, map, start, state,
                                           ends);
}
