// What differentials and pullbacks both do with tangents.

#include "MapBuilder.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

MapBuilder::MapBuilder(Output &output, Graph &source, Graph &map,
                       BasicBlock *start, Node *state, Ends &ends)
    : NodeBuilder(output.types, map), tape(output, *this, state),
      output(output), source(source), skeleton(source), ends(ends),
      captures(!state), users(findUsers(source)),
      openCells(flow.loops.all().size()) {
  block = start;
}

void MapBuilder::run() {
  source.forEachNode([&](Node *node) {
    if (!skeleton.isAlive(node->block))
      return;
    if (isLinearWork(shadows, *node))
      skeleton.add(node->block);
    if (!shadows.isLinear(node->type))
      return;
    isShared[node] =
        node->is(NodeKind::Parameter) ||
        llvm::any_of(users[node], [&](Node *user) {
          return user->block != node->block || user->is(NodeKind::Branch);
        });
    if (node->is(NodeKind::Parameter)) {
      skeleton.add(node->block);
      for (BasicBlock *predecessor : node->block->predecessors)
        skeleton.add(predecessor);
    }
  });
  findOpenCells();
  findReloads();

  BasicBlock *prologue = block, *body = block = graph.addBlock();
  build();
  for (Variable variable : allVariables)
    if (variable.isSet)
      choose(load(variable.isSet), [&] { destroy(variable.slot); });
  for (auto [handle, entry] : localCells)
    destroy(entry);
  BasicBlock *end = std::exchange(block, prologue);
  for (auto [handle, entry] : localCells)
    vacate(entry);
  for (Variable variable : allVariables)
    variable.isSet
        ? store(boolean(false), variable.isSet)
        : store(zeroOf(types.pointeeOf(variable.slot->type)), variable.slot);
  if (tape.isUsed())
    tape.loadCursor();
  branch(body);
  block = end;
}

SmallVector<Node *, 4> MapBuilder::primalOperandsOf(const Node &node) {
  using enum LinearOp;
  if (isOp(&node, CallVariant) || isOp(&node, Result) ||
      isOp(&node, LinearOp::Output))
    return {};
  ArrayRef<Node *> operands = node.operands;
  if (isOp(&node, Read) || isOp(&node, Write))
    operands = operands.take_front(2).drop_front(openSlots.contains(&node));
  return llvm::to_vector<4>(
      llvm::make_filter_range(operands, [&](Node *operand) {
        return !shadows.isLinear(operand->type) && !isOp(operand, LocalCell);
      }));
}

Node *MapBuilder::recompute(const Node &node) {
  if (auto found = reloads.find(&node); found != reloads.end())
    residuals.keptArrays[found->second.second].insert(found->second.first);
  Node copy = node;
  copy.flags &= ~IsStable;
  for (Node *&operand : copy.operands)
    operand = primal(operand);
  return add(copy);
}

SmallVector<Node *> MapBuilder::receive(const Node *point,
                                        ArrayRef<Node *> values,
                                        bool isBackwards) {
  if (!captures || flow.loopOf(point->block)) {
    residuals.taped[point].assign(values.begin(), values.end());
    return tape.pop(values, isBackwards);
  }
  residuals.capturedBefore[point].assign(values.begin(), values.end());
  SmallVector<Node *> received;
  for (Node *value : values) {
    bool isAddress = types.rules.isAddress(value->type);
    Node *&parameter = residuals.captures[value];
    if (!parameter)
      parameter = graph.addParameter(graph.entry(), isAddress ? types.rawPointer
                                                              : value->type);
    received.push_back(isAddress
                           ? toAddress(parameter, types.pointeeOf(value->type))
                           : parameter);
  }
  return received;
}

MapBuilder::Variable MapBuilder::variableOf(const Node *linear) {
  if (!variables[linear].slot) {
    TypeId type = shadows.plain(linear->type);
    variables[linear] = allVariables.emplace_back(
        Variable{slot(type), isOpaque(type) ? slot(types.flag) : nullptr});
  }
  return variables[linear];
}

Node *MapBuilder::zeroOf(TypeId type) {
  // Adding this zero changes no number, so that the sum can be folded.
  if (!isOpaque(type))
    return real(type, -0.0);
  Node *zero = slot(type);
  tape.initializeWithZero(zero);
  return zero;
}

/// Of two opaque tangents, which it only reads.
Node *MapBuilder::combine(StringRef operation, Node *a, Node *b) {
  TypeId type = types.pointeeOf(a->type);
  Node *result = slot(type);
  call(requirementOf(*this, operation, type),
       {result, a, b, metatype(type, Modifier::Thick)}, type);
  return result;
}

Node *MapBuilder::plus(Node *a, Node *b) {
  if (!isOpaque(a->type))
    return compute(Builtin::FAdd, {a, b});
  Node *sum = combine("AdditiveArithmetic.\"+\"", a, b);
  drop(a);
  drop(b);
  return sum;
}

Node *MapBuilder::negated(Node *tangent) {
  if (!isOpaque(tangent->type))
    return compute(Builtin::FNeg, tangent);
  Node *zero = zeroOf(types.pointeeOf(tangent->type)),
       *difference = combine("AdditiveArithmetic.\"-\"", zero, tangent);
  drop(zero);
  drop(tangent);
  return difference;
}

Node *MapBuilder::scaled(const Node &node, Node *tangent) {
  Node *factor = primal(node[1]);
  if (isOp(&node, LinearOp::ScaleOpaque)) {
    Node *product =
        combine(node.has(Divides) ? "FloatingPoint.\"/\"" : "Numeric.\"*\"",
                tangent, toAddress(factor, types.pointeeOf(tangent->type)));
    drop(tangent);
    return product;
  }
  Node *product = compute(Builtin::FMul, {tangent, factor}),
       *zero = real(factor->type, 0);
  if (!node.has(ZeroWins))
    return product;
  return select(compute(Builtin::FCmpOEQ, {tangent, zero}), zero, product);
}

Node *MapBuilder::duplicate(Node *tangent) {
  if (!isOpaque(tangent->type))
    return tangent;
  Node *other = slot(types.pointeeOf(tangent->type));
  copy(tangent, other, Initializes);
  return other;
}

void MapBuilder::drop(Node *tangent) {
  if (isOpaque(tangent->type))
    destroy(tangent);
}

void MapBuilder::moveTo(Node *tangent, Node *address) {
  isOpaque(tangent->type) ? copy(tangent, address, Takes | Initializes)
                          : store(tangent, address);
}

Node *MapBuilder::takeFrom(Node *address) {
  TypeId type = types.pointeeOf(address->type);
  if (!isOpaque(type))
    return load(address);
  Node *tangent = slot(type);
  copy(address, tangent, Takes | Initializes);
  return tangent;
}

/// Gives the address of a tangent that takes the first of the leaves.
Node *MapBuilder::assemble(TypeId type, ArrayRef<Node *> &leaves) {
  Node *whole = slot(type);
  if (!isOpaque(type) || shadows.isOpaqueTangent(type)) {
    moveTo(std::exchange(leaves, leaves.drop_front())[0], whole);
    return whole;
  }
  for (auto [index, member] : llvm::enumerate(*types.partsOf(type)))
    copy(assemble(member, leaves), part(whole, index), Takes | Initializes);
  return whole;
}

void MapBuilder::disassemble(Node *address, SmallVectorImpl<Node *> &leaves) {
  TypeId type = types.pointeeOf(address->type);
  if (!isOpaque(type) || shadows.isOpaqueTangent(type))
    return leaves.push_back(takeFrom(address));
  for (uint32_t index = 0; index < types.partsOf(type)->size(); ++index)
    disassemble(part(address, index), leaves);
}

Node *MapBuilder::wrapSome(TypeId type, Node *tangent) {
  Node *whole = slot(type), *optional = part(whole, 0);
  uint32_t some = *types.enumOf(optional->type)->find("some");
  moveTo(tangent, add(NodeKind::PayloadAddress, tangent->type, optional, some,
                      Initializes));
  add(NodeKind::InjectCase, {}, optional, some);
  return whole;
}

Node *MapBuilder::unwrapSome(Node *tangent, TypeId type) {
  Node *optional = part(tangent, 0), *inner = slot(type);
  uint32_t some = *types.enumOf(optional->type)->find("some");
  choose(
      add(NodeKind::IsCase, types.flag, optional, some),
      [&] {
        moveTo(add(NodeKind::PayloadAddress, inner->type, optional, some),
               inner);
      },
      [&] { tape.initializeWithZero(inner); });
  return inner;
}

SmallVector<Node *> MapBuilder::applyMap(const Node &node,
                                         ArrayRef<Node *> tangents) {
  const auto &type = *static_cast<const MapType *>(node.data);
  SmallVector<Node *> addresses, results;
  for (auto [index, tangent] : llvm::enumerate(type.tangents))
    addresses.push_back(type.isInput(index) ? assemble(tangent, tangents)
                                            : slot(tangent));
  // The map is either kept with the tape, or made anew for each call.
  Node *map = primal(node[0]);
  bool isKept = map->type == types.rawPointer;
  type.call(*this, isKept ? load(toAddress(map, node.substitutions)) : map,
            addresses);
  if (!isKept)
    release(map);
  for (auto [index, address] : llvm::enumerate(addresses))
    if (!type.isInput(index))
      disassemble(address, results);
  return results;
}

SmallVector<Node *> MapBuilder::callMap(const Node &node,
                                        ArrayRef<Node *> tangents,
                                        bool isBackwards) {
  const auto &callee = *static_cast<const Variant *>(node.data);
  SmallVector<Node *> arguments, results;
  size_t numDirect = 0;
  for (auto [position, leaf] :
       linearLeavesIn(isBackwards ? callee.inputs : callee.outputs)) {
    results.push_back(isOpaque(leaf.type)
                          ? arguments.emplace_back(slot(leaf.type))
                          : nullptr);
    numDirect += !results.back();
  }
  arguments.append(tangents.begin(), tangents.end());
  arguments.push_back(tape.state());
  tape.storeCursor();
  Node *direct = output.call(*this, callee.map, arguments);
  tape.loadCursor();
  uint32_t next = 0;
  for (Node *&result : results)
    if (!result)
      result = numDirect == 1 ? direct : part(direct, next++);
  return results;
}

SmallVector<std::pair<TypeId, Node *>> MapBuilder::resultsOf(const Node &node) {
  SmallVector<std::pair<uint32_t, Leaf>> leaves;
  auto addTangent = [&](TypeId tangent) {
    for (const Leaf &leaf : shadows.leavesOfTangent(tangent))
      leaves.emplace_back(leaves.size(), leaf);
  };
  if (isOp(&node, LinearOp::CallVariant))
    llvm::append_range(
        leaves,
        linearLeavesIn(static_cast<const Variant *>(node.data)->outputs));
  else if (const auto *map = isOp(&node, LinearOp::Apply)
                                 ? static_cast<const MapType *>(node.data)
                                 : nullptr)
    llvm::for_each(ArrayRef(map->tangents).drop_front(map->numParameters),
                   addTangent);
  else
    addTangent(isOp(&node, LinearOp::Source)
                   ? types.pointeeOf(ends.addresses[node.bits]->type)
                   : shadows.plain(node[0]->type));
  llvm::SmallDenseMap<uint64_t, Node *> outputs;
  for (Node *user : users[&node])
    if (isOp(user, LinearOp::Output))
      outputs[user->bits] = user;
  SmallVector<std::pair<TypeId, Node *>> results;
  for (auto [position, leaf] : leaves)
    results.emplace_back(leaf.type, outputs.lookup(position));
  return results;
}
