// Runs the linear nodes in order. It computes again what is cheap, loops and
// branches included, so that only the rest is taped.

#include "MapBuilder.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

namespace {
class DifferentialBuilder final : public MapBuilder {
public:
  using MapBuilder::MapBuilder;

private:
  enum class Need : uint8_t { None, Recomputed, Taped };

  void build() override;
  Node *primal(Node *value) override {
    return value->block ? values[value] : add(*value);
  }

  void findNeeds();
  void buildBlock(BasicBlock *original);
  void buildEdge(BasicBlock *from, BasicBlock *to);
  void compute(Node &node);
  using NodeBuilder::compute;
  Node *tangentOf(Node *linear);
  void define(const Node *linear, Node *tangent);

  NodeMap<Need> needs;
  /// Of the sweep's values, and of the tangents that are floats.
  NodeMap<Node *> values;
  std::vector<BasicBlock *> copies{source.blocks.size()};
};
} // namespace

void DifferentialBuilder::findNeeds() {
  SmallVector<Node *> work;
  source.forEachNode([&](Node *node) {
    if (skeleton.contains(node->block) && isLinearWork(shadows, *node))
      work.append(primalOperandsOf(*node));
    if (node == node->block->terminator && skeleton.contains(node->block) &&
        skeleton.successorsOf(node->block).size() == 2)
      work.push_back((*node)[0]);
  });
  for (ArrayRef<OpenCell> cells : openCells)
    for (const OpenCell &cell : cells)
      work.append(cell.operands());
  while (!work.empty()) {
    Node *value = work.pop_back_val();
    if (!value->block || needs[value] != Need::None)
      continue;
    bool isMerged =
        value->is(NodeKind::Parameter) && value->block != source.entry();
    needs[value] = isMerged || isRecomputable(types, *value) ? Need::Recomputed
                                                             : Need::Taped;
    skeleton.add(value->block, &work);
    if (needs[value] == Need::Recomputed)
      work.append(value->operands);
    work.append(incomingValuesOf(value));
    for (BasicBlock *from :
         isMerged ? value->block->predecessors : ArrayRef<BasicBlock *>())
      skeleton.add(from, &work);
  }
}

Node *DifferentialBuilder::tangentOf(Node *linear) {
  TypeId type = shadows.plain(linear->type);
  if (isZero(linear))
    return zeroOf(type);
  if (!isOpaque(type))
    return values[linear];
  Variable variable = variableOf(linear);
  if (users[linear].size() > 1 ||
      flow.loopOf(users[linear][0]->block) != flow.loopOf(linear->block))
    return duplicate(variable.slot);
  store(boolean(false), variable.isSet);
  return takeFrom(variable.slot);
}

void DifferentialBuilder::define(const Node *linear, Node *tangent) {
  if (!linear)
    return drop(tangent);
  if (!isOpaque(tangent->type)) {
    values[linear] = tangent;
    return;
  }
  Variable variable = variableOf(linear);
  choose(load(variable.isSet), [&] { destroy(variable.slot); });
  moveTo(tangent, variable.slot);
  store(boolean(true), variable.isSet);
}

void DifferentialBuilder::compute(Node &node) {
  using enum LinearOp;
  TypeId type =
      shadows.isLinear(node.type) ? shadows.plain(node.type) : TypeId();
  SmallVector<Node *> operands, leaves;
  for (auto [position, operand] : llvm::enumerate(node.operands))
    if (shadows.isLinear(operand->type) &&
        (!isOp(&node, Result) || ends.results.contains(position)))
      operands.push_back(tangentOf(operand));
  ArrayRef<Node *> rest = operands;
  auto defineResults = [&](ArrayRef<Node *> tangents) {
    for (auto [result, tangent] : llvm::zip(resultsOf(node), tangents))
      define(result.second, tangent);
  };
  switch (opOf(node)) {
  case LinearOp::Output:
    return;
  case LocalCell:
    return freeCells(&node);
  case Input:
    return define(&node, std::exchange(ends.given[node.bits], nullptr));
  case Sum:
    return define(&node, plus(operands[0], operands[1]));
  case Negate:
    return define(&node, negated(operands[0]));
  case Scale:
  case ScaleOpaque:
    return define(&node, scaled(node, operands[0]));
  case Resize:
    return define(&node, resize(operands[0], type));
  case Lane:
    return define(&node, lane(operands[0], primal(node[1])));
  case WithLane:
    return define(&node, withLane(operands[0], operands[1], primal(node[2])));
  case Choose:
    return define(&node, select(primal(node[0]), operands[0], operands[1]));
  case Read: {
    Node *result = slot(type);
    tape.initializeWithZero(result);
    accessLeaf(node, [&](Node *address) { copy(address, result, 0); });
    return define(&node, takeFrom(result));
  }
  case Write:
    accessLeaf(node, [&](Node *address) {
      isOpaque(operands[0]->type) ? copy(operands[0], address, 0)
                                  : store(operands[0], address);
    });
    return drop(operands[0]);
  case Transfer:
    return transfer(node, /*isBackwards=*/false);
  case PackCell:
    return define(&node, packCell(node, type, node.has(Takes)));
  case UnpackCell:
    return addToCell(node, operands[0]);
  case Assemble:
    return define(&node, assemble(type, rest));
  case Sink:
    for (Node *&leaf : operands)
      leaf = withoutSignedZero(leaf);
    return moveTo(
        assemble(types.pointeeOf(ends.addresses[node.bits]->type), rest),
        ends.addresses[node.bits]);
  case Disassemble:
  case Source:
    disassemble(operands.empty() ? ends.addresses[node.bits] : operands[0],
                leaves);
    return defineResults(leaves);
  case WrapSome:
    return define(&node, wrapSome(type, operands[0]));
  case UnwrapSome:
    return define(&node, unwrapSome(operands[0], type));
  case Result:
    for (uint32_t position = 0; position < node.operands.size(); ++position)
      if (ends.results.contains(position))
        ends.results[position] = std::exchange(rest, rest.drop_front())[0];
    return;
  case CallVariant:
    return defineResults(callMap(node, operands, /*isBackwards=*/false));
  case Apply:
    return defineResults(applyMap(node, operands));
  default:
    llvm_unreachable("it is no linear node");
  }
}

void DifferentialBuilder::buildEdge(BasicBlock *from, BasicBlock *to) {
  if (LoopId loop = flow.loopOf(to);
      loop && flow.headerOf(loop) == to && !flow.contains(loop, from))
    openCellsOf(loop);
  SmallVector<Node *> arguments;
  SmallVector<std::pair<Node *, Node *>> opaque;
  for (auto [position, parameter] : llvm::enumerate(to->parameters)) {
    if (needs[parameter] == Need::Recomputed)
      arguments.push_back(primal((*from->terminator)[position]));
    else if (Node *tangent = shadows.isLinear(parameter->type)
                                 ? tangentOf((*from->terminator)[position])
                                 : nullptr)
      isOpaque(tangent->type) ? opaque.push_back({parameter, tangent})
                              : arguments.push_back(tangent);
  }
  for (auto [parameter, tangent] : opaque)
    define(parameter, tangent);
  branch(copies[to->id], arguments);
}

void DifferentialBuilder::buildBlock(BasicBlock *original) {
  block = copies[original->id];
  SmallVector<Node *> nodes(original->parameters.begin(),
                            original->parameters.end());
  llvm::append_range(nodes, original->nodes);
  nodes.push_back(original->terminator);
  // A callee's records come between those of the nodes before and after its
  // call.
  for (ArrayRef<Node *> rest = nodes; !rest.empty();) {
    size_t count = 1 +
                   llvm::find_if(rest.drop_back(),
                                 [](Node *node) {
                                   return isOp(node, LinearOp::CallVariant);
                                 }) -
                   rest.begin();
    ArrayRef<Node *> segment =
        std::exchange(rest, rest.drop_front(count)).take_front(count);
    SmallVector<Node *> taped;
    llvm::copy_if(segment.drop_back(), std::back_inserter(taped),
                  [&](Node *node) { return needs[node] == Need::Taped; });
    if (Node *call =
            segment.begin() != nodes.begin() ? segment.begin()[-1] : nullptr;
        call && needs[call] == Need::Taped)
      taped.push_back(call);
    origin = segment.back()->origin;
    for (auto [value, received] : llvm::zip(
             taped, receive(segment.back(), taped, /*isBackwards=*/false)))
      values[value] = received;
    for (Node *node : segment) {
      origin = node->origin;
      if (isLinearWork(shadows, *node)) {
        compute(*node);
      } else if (needs[node] == Need::Recomputed &&
                 !node->is(NodeKind::Parameter)) {
        Node *again = recompute(*node);
        values[node] = again;
      }
    }
  }

  SmallVector<BasicBlock *, 2> successors = skeleton.successorsOf(original);
  if (successors.size() == 2)
    terminate(NodeKind::CondBranch, primal((*original->terminator)[0]),
              {copies[successors[0]->id], copies[successors[1]->id]});
  else if (!successors.empty())
    buildEdge(original, successors[0]);
}

void DifferentialBuilder::build() {
  findNeeds();
  for (BasicBlock *original : source.blocks) {
    if (!skeleton.contains(original))
      continue;
    BasicBlock *copy = copies[original->id] =
        original == source.entry() ? block : graph.addBlock();
    for (Node *parameter : original->parameters)
      if (TypeId type = shadows.isLinear(parameter->type)
                            ? shadows.plain(parameter->type)
                            : parameter->type;
          type == parameter->type ? needs[parameter] == Need::Recomputed
                                  : !isOpaque(type))
        values[parameter] = graph.addParameter(copy, type);
  }
  BasicBlock *end = nullptr;
  for (BasicBlock *original : source.blocks)
    if (skeleton.contains(original)) {
      buildBlock(original);
      end = original == skeleton.exit ? block : end;
    }
  block = end;
}

std::unique_ptr<MapBuilder>
ad::makeDifferentialBuilder(Output &output, Graph &source, Graph &map,
                            BasicBlock *start, Node *state,
                            MapBuilder::Ends &ends) {
  return std::make_unique<DifferentialBuilder>(output, source, map, start,
                                               state, ends);
}
