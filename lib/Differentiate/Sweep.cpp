// Drops the linear nodes, spells out those on handles, and writes the tape.

#include "Sweep.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

SweepBuilder::SweepBuilder(Output &output, Graph &graph, Node *state)
    : NodeBuilder(output.types, graph), tape(output, *this, state),
      output(output), ownsState(!state) {}

/// Gives the handle that a Read reads, or stores that of a Write.
Node *SweepBuilder::accessHandle(const Node &access) {
  CellPosition position = shadows.positionOf(access.substitutions, access.bits);
  Node *handle = compute(Builtin::Add, {access[0], integer(position.cell)}),
       *start = compute(Builtin::Mul, {access[1], integer(position.stride)}),
       *index = compute(Builtin::Add, {start, integer(position.offset)}),
       *result = spill(integer(0));
  bool writes = isOp(&access, LinearOp::Write);
  auto isWithin = [&](Node *number, Node *array) {
    return compute(Builtin::CmpULT,
                   {number, add(NodeKind::ArrayCount, types.int64, array)});
  };
  BasicBlock *after = graph.addBlock();
  choose(isWithin(handle, load(tape.field(Tape::Cells))), [&] {
    Node *cell = load(tape.cell(handle, types.int64));
    choose(isWithin(index, cell), [&] {
      Node *address = elementAddress(cell, index);
      writes ? store(access[3], address) : store(load(address), result);
      branch(after);
    });
  });
  if (writes) {
    Node *first = tape.openInSweep(
        handle, compute(Builtin::Add, {start, integer(position.stride)}));
    store(access[3], add(NodeKind::IndexAddress, first->type, {first, index}));
  }
  branch(after);
  block = after;
  return writes ? nullptr : load(result);
}

void SweepBuilder::transferHandles(const Node &node) {
  ArrayRef<Leaf> leaves = shadows.leavesOf(node.substitutions);
  const Leaf *first =
      llvm::find_if(leaves, [](const Leaf &leaf) { return !leaf.isLinear(); });
  if (first == leaves.end())
    return;
  CellPosition position =
      shadows.positionOf(node.substitutions, first - leaves.begin());
  Node *size = compute(Builtin::Mul, {node[4], integer(position.stride)});
  auto rangeOf = [&](size_t side) {
    Node *start =
        compute(Builtin::Mul, {node[2 * side + 1], integer(position.stride)});
    Node *base = tape.openInSweep(
        compute(Builtin::Add, {node[2 * side], integer(position.cell)}),
        compute(Builtin::Add, {start, size}));
    return toPointer(add(NodeKind::IndexAddress, base->type, {base, start}));
  };
  // Opening one range may move the other.
  rangeOf(0);
  Node *from = rangeOf(1), *to = rangeOf(0);
  builtin("int_memmove_RawPointer_RawPointer_Int64",
          {to, from, compute(Builtin::Mul, {size, integer(sizeof(int64_t))}),
           boolean(false)});
}

Node *SweepBuilder::lowerCall(Node &node) {
  const auto &callee = *static_cast<const Variant *>(node.data);
  SmallVector<Node *> arguments;
  llvm::copy_if(
      node.operands, std::back_inserter(arguments),
      [&](Node *operand) { return !shadows.isLinear(operand->type); });
  SmallVector<std::pair<uint32_t, Node *>> addresses;
  for (auto [position, leaf] : linearLeavesIn(callee.outputs, false))
    addresses.emplace_back(position, arguments.emplace_back(spill(integer(0))));
  arguments.push_back(tape.state());
  tape.storeCursor();
  Node *result = output.call(*this, callee.sweep, arguments);
  tape.loadCursor();
  for (auto [position, address] : addresses)
    outputSlots[{result, position}] = address;
  return result;
}

/// A Code has the site, from 1, and then where its captures are kept.
Node *SweepBuilder::lowerCapture(Node &node) {
  Node *site = integer(int64_t(node.bits + 1) << 32);
  if (node.operands.empty())
    return site;
  // What a closure borrows must not become shared, or each write would copy it.
  Node *held = spill(node[0]);
  if (node.has(OnStack))
    held = spill(toPointer(held));
  else
    retain(node[0]);
  return compute(Builtin::Or, {site, tape.keepValue(held).second});
}

/// Gives the value of a Custom node in the sweep, if it has one.
Node *SweepBuilder::lower(Node &node) {
  using enum LinearOp;
  switch (opOf(node)) {
  case Fresh:
    return tape.fresh(node.bits);
  case Locate:
    return tape.locate(
        node[0],
        keys.try_emplace(node.substitutions, keys.size()).first->second,
        node.bits);
  case Read:
    return node.type == types.int64 ? accessHandle(node) : nullptr;
  case Write:
    return shadows.isLinear(node[3]->type) ? nullptr : accessHandle(node);
  case Transfer:
    transferHandles(node);
    return nullptr;
  case Capture:
    return lowerCapture(node);
  case Captured: {
    Node *held = load(
        tape.keptValue(compute(Builtin::And, {node[0], integer(UINT32_MAX)}),
                       node.has(OnStack) ? types.rawPointer : node.type));
    return node.has(OnStack) ? load(toAddress(held, node.type)) : held;
  }
  case Snapshot: {
    Node *copied = slot(types.pointeeOf(node[0]->type));
    copy(node[0], copied, node.has(Takes) ? Takes | Initializes : Initializes);
    return toPointer(tape.keepValue(copied).first);
  }
  case CallVariant:
    return lowerCall(node);
  case LinearOp::Output:
    return node.type == types.int64 ? load(outputSlots[{node[0], node.bits}])
                                    : nullptr;
  default:
    return nullptr;
  }
}

void SweepBuilder::run(const Residuals &residuals,
                       const llvm::DenseMap<uint32_t, Node *> &inputs,
                       const llvm::DenseMap<uint32_t, Node *> &outputs,
                       function_ref<void(Node &)> finish) {
  for (auto [value, parameter] : residuals.captures)
    captureSlots[value] = slot(parameter->type);
  auto latestOf = [](ArrayRef<Node *> values) {
    return llvm::to_vector(llvm::map_range(values, latest));
  };
  Node *end = nullptr;
  rewrite([&](Node *node) {
    if (const auto *found = residuals.keptArrays.find(node);
        found != residuals.keptArrays.end())
      for (Node *array : latestOf(found->second.getArrayRef())) {
        retain(array);
        tape.keep(array);
      }
    for (Node *value : residuals.capturedBefore.lookup(node))
      store(types.rules.isAddress(value->type) ? toPointer(value)
                                               : latest(value),
            captureSlots[value]);
    SmallVector<BasicBlock *, 2> successors = block->successors;
    tape.push(latestOf(residuals.taped.lookup(node)));
    block->successors = successors;

    if (node->is(NodeKind::Return))
      end = node;
    if (node->is(NodeKind::Parameter) && shadows.isLinear(node->type))
      node->isErased = true;
    if (isOp(node, LinearOp::Result))
      for (auto [position, address] : llvm::enumerate(node->operands))
        if (Node *target = outputs.lookup(position))
          store(address, target);
    // A closure that the map makes anew is not made here.
    if (!node->is(NodeKind::Custom))
      return node->is(NodeKind::Closure) && node->has(IsStable);
    if (Node *value = isOp(node, LinearOp::Input) ? inputs.lookup(node->bits)
                                                  : lower(*node))
      Graph::replace(node, value);
    return true;
  });
  graph.commit();

  if (end) {
    block = end->block;
    block->terminator = nullptr;
    origin = end->origin;
    if (tape.isUsed())
      tape.storeCursor();
    finish(*end);
    block->terminator = end;
  }
  if (tape.isUsed()) {
    // Slots and the like stay in the entry, whose other nodes come after these.
    BasicBlock *entry = block = graph.entry(), *body = graph.addBlock();
    body->terminator = entry->terminator;
    body->successors = entry->successors;
    for (Node *node : std::exchange(entry->nodes, {}))
      (node->is(NodeKind::Slot) ? entry : body)->nodes.push_back(node);
    origin = {};
    if (ownsState)
      tape.initialize();
    tape.loadCursor();
    branch(body);
  }
  graph.commit();
}
