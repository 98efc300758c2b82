// How a linear map reads and writes the shadows of memory.

#include "MapBuilder.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

Node *MapBuilder::entryOf(Node *handle, TypeId stored) {
  if (!isOp(handle, LinearOp::LocalCell))
    return tape.cell(primal(handle), stored);
  Node *&entry = localCells[handle];
  return entry ? entry
               : entry = slot(types.named("Array", handle->substitutions));
}

Node *MapBuilder::hasCells(Node *handle) {
  return isOp(handle, LinearOp::LocalCell)
             ? boolean(true)
             : compute(Builtin::CmpNE, {primal(handle), integer(0)});
}

void MapBuilder::vacate(Node *entry) {
  entry->is(NodeKind::Slot)
      ? store(add(NodeKind::NewArray, types.pointeeOf(entry->type), integer(0)),
              entry)
      : tape.vacate(entry);
}

Node *MapBuilder::open(Node *handle, CellPosition position, Node *count,
                       bool isOnce) {
  if (!isOp(handle, LinearOp::LocalCell))
    return isOnce ? tape.openOutOfLine(primal(handle), position, count)
                  : tape.open(primal(handle), position.cell, position.stored,
                              count);
  Node *entry = entryOf(handle, position.stored), *old = load(entry),
       *size = add(NodeKind::ArrayCount, types.int64, old);
  choose(compute(Builtin::CmpSLT, {size, count}), [&] {
    store(copyCell(old, tape.grownCount(size, count)), entry);
    release(old);
  });
  return elementAddress(load(entry), integer(0));
}

void MapBuilder::findOpenCells() {
  source.forEachNode([&](Node *node) {
    if ((!isOp(node, LinearOp::Read) && !isOp(node, LinearOp::Write)) ||
        !isLinearWork(shadows, *node) || !skeleton.isAlive(node->block))
      return;
    Node *handle = (*node)[0], *count = (*node)[2];
    if (count->isConstant(0) ||
        shadows.leavesOf(node->substitutions)[node->bits].kind !=
            Leaf::Kind::Real)
      return;
    auto isFixedIn = [&](LoopId loop) {
      return !flow.contains(loop, handle->block) &&
             !flow.contains(loop, count->block) &&
             llvm::none_of(users[handle], [&](Node *user) {
               return (isOp(user, LinearOp::PackCell) ||
                       isOp(user, LinearOp::UnpackCell)) &&
                      flow.contains(loop, user->block);
             });
    };
    LoopId outermost;
    for (LoopId loop = flow.loopOf(node->block); loop && isFixedIn(loop);
         loop = flow.loops[loop].parent)
      outermost = loop;
    if (!outermost)
      return;
    CellPosition position = shadows.positionOf(node->substitutions, node->bits);
    SmallVectorImpl<OpenCell> &cells = openCells[outermost.index];
    auto *found = llvm::find_if(cells, [&](const OpenCell &cell) {
      return cell.handle == handle && cell.count == count &&
             cell.element == node->substitutions &&
             shadows.positionOf(cell.element, cell.leaf).cell == position.cell;
    });
    if (found == cells.end())
      found = &cells.emplace_back(
          OpenCell{handle, count, node->substitutions, uint32_t(node->bits),
                   slot(types.addressOf(position.stored))});
    openSlots[node] = found->slot;
  });
}

void MapBuilder::openCellsOf(LoopId loop) {
  for (const OpenCell &cell : openCells[loop.index]) {
    CellPosition position = shadows.positionOf(cell.element, cell.leaf);
    store(open(cell.handle, position,
               compute(Builtin::Mul,
                       {primal(cell.count), integer(position.stride)}),
               captures && !flow.loops[loop].parent),
          cell.slot);
  }
}

/// A derivative's own map may read an array again that no later code changes in
/// place, if it keeps that. Keeping costs at most one copy, outside of loops.
void MapBuilder::findReloads() {
  auto outermostAround = [&](const BasicBlock *inner) {
    LoopId loop = flow.loopOf(inner);
    while (loop && flow.loops[loop].parent)
      loop = flow.loops[loop].parent;
    return loop;
  };
  std::function<bool(Node *, BasicBlock *)> mayChangeFrom =
      [&](Node *value, BasicBlock *header) {
        return llvm::any_of(users[value], [&](Node *user) {
          using enum NodeKind;
          if (llvm::is_contained({ArrayBase, IndexAddress, PartAddress, Freeze},
                                 user->kind))
            return mayChangeFrom(user, header);
          LoopId loop = outermostAround(user->block);
          bool onlyReads =
              llvm::is_contained({Load, ArrayCount, Retain, Release},
                                 user->kind) ||
              (!types.rules.isAddress(value->type) &&
               llvm::is_contained({Store, Call, Closure, Custom, Return},
                                  user->kind));
          return !onlyReads &&
                 (loop ? flow.headerOf(loop) : user->block)->id >= header->id &&
                 skeleton.isAlive(user->block);
        });
      };
  llvm::DenseMap<std::pair<Node *, BasicBlock *>, bool> areFixed;
  source.forEachNode([&](Node *node) {
    LoopId loop =
        captures && node->is(NodeKind::Load) && types.isTrivial(node->type)
            ? outermostAround(node->block)
            : LoopId();
    if (!loop)
      return;
    Node *base = (*node)[0];
    while (base->is(NodeKind::PartAddress) || base->is(NodeKind::IndexAddress))
      base = (*base)[0];
    if (!base->is(NodeKind::ArrayBase) || flow.contains(loop, base->block))
      return;
    Node *array = (*base)[0];
    while (array->is(NodeKind::Freeze))
      array = (*array)[0];
    auto [entry, isNew] = areFixed.try_emplace({array, flow.headerOf(loop)});
    if (isNew)
      entry->second = array->block && !array->has(Mutates) &&
                      !mayChangeFrom(array, flow.headerOf(loop));
    if (!entry->second)
      return;
    node->flags |= IsStable;
    reloads[node] = {array, flow.preheaderOf(loop)->terminator};
  });
}

/// The address of a stored tangent as that of its leaf.
static Node *leafAt(NodeBuilder &builder, Node *first, Node *index,
                    const Leaf &leaf) {
  Node *address =
      builder.add(NodeKind::IndexAddress, first->type, {first, index});
  return builder.types.pointeeOf(address->type) == leaf.type
             ? address
             : builder.part(address, 0);
}

void MapBuilder::accessLeaf(const Node &node,
                            function_ref<void(Node *)> access) {
  const Leaf &leaf = shadows.leavesOf(node.substitutions)[node.bits];
  CellPosition position = shadows.positionOf(node.substitutions, node.bits);
  Node *start =
           compute(Builtin::Mul, {primal(node[1]), integer(position.stride)}),
       *index = compute(Builtin::Add, {start, integer(position.offset)});
  if (Node *opened = openSlots.lookup(&node))
    return access(leafAt(*this, load(opened), index, leaf));
  auto run = [&] {
    access(leafAt(*this,
                  open(node[0], position,
                       compute(Builtin::Add, {start, integer(position.stride)}),
                       captures && !flow.loopOf(node.block)),
                  index, leaf));
  };
  isOpaque(leaf.type) ? choose(hasCells(node[0]), run) : run();
}

void MapBuilder::addTo(Node *address, Node *tangent) {
  moveTo(plus(takeFrom(address), tangent), address);
}

/// By way of a copy, since the two ranges may overlap.
void MapBuilder::transfer(const Node &node, bool isBackwards) {
  Node *count = primal(node[4]);
  for (auto [number, leaf] :
       llvm::enumerate(shadows.leavesOf(node.substitutions))) {
    CellPosition position = shadows.positionOf(node.substitutions, number);
    if (!leaf.isLinear() || position.offset)
      continue;
    Node *size = compute(Builtin::Mul, {count, integer(position.stride)}),
         *copies = add(NodeKind::NewArray,
                       types.named("Array", position.stored), size);
    repeat(size, [&](Node *index) {
      tape.initializeWithZero(elementAddress(copies, index));
    });
    auto forEachAt = [&,
                      &leaf = leaf](size_t side,
                                    function_ref<void(Node *, Node *)> visit) {
      Node *handle = primal(node[2 * side]),
           *start = compute(Builtin::Mul, {primal(node[2 * side + 1]),
                                           integer(position.stride)});
      choose(compute(Builtin::CmpNE, {handle, integer(0)}), [&] {
        Node *first = tape.open(handle, position.cell, position.stored,
                                compute(Builtin::Add, {start, size}));
        repeat(size, [&](Node *index) {
          visit(
              leafAt(*this, first, compute(Builtin::Add, {start, index}), leaf),
              leafAt(*this, elementAddress(copies, integer(0)), index, leaf));
        });
      });
    };
    auto swap = [&](Node *a, Node *b) {
      Node *first = takeFrom(a);
      moveTo(takeFrom(b), a);
      moveTo(first, b);
    };
    if (isBackwards) {
      forEachAt(0, swap);
      forEachAt(1, [&](Node *from, Node *held) {
        addTo(from, isOpaque(types.pointeeOf(held->type)) ? duplicate(held)
                                                          : load(held));
      });
    } else {
      forEachAt(1, [&](Node *from, Node *held) { copy(from, held, 0); });
      forEachAt(0, swap);
    }
    release(copies);
  }
}

/// A new array of `count` elements: the cell's, and then zeros.
Node *MapBuilder::copyCell(Node *cell, Node *count) {
  TypeId type = cell->type;
  Node *entry = spill(cell);
  const Function &function = output.helper(
      "copy_cell", type, {entry->type, entry->type, types.int64}, {},
      [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
        inner.store(
            Tape(output, inner).resized(inner.load(arguments[1]), arguments[2]),
            arguments[0]);
        return nullptr;
      });
  Node *copied = slot(type);
  output.call(*this, function, {copied, entry, count});
  return load(copied);
}

/// Gives the tangent of an array, which has as many elements.
Node *MapBuilder::packCell(const Node &node, TypeId type, bool takes) {
  Node *count = primal(node[1]), *tangent = slot(type),
       *result = part(tangent, 0),
       *entry = entryOf(node[0],
                        types.arrayElementOf(types.pointeeOf(result->type))),
       *cell = load(entry);
  choose(
      takes ? compute(Builtin::CmpEQ,
                      {add(NodeKind::ArrayCount, types.int64, cell), count})
            : boolean(false),
      [&] { store(cell, result); },
      [&] {
        store(copyCell(cell, count), result);
        if (takes)
          release(cell);
      });
  if (takes && !node.has(IsLent))
    vacate(entry);
  return tangent;
}

/// Takes the array. A cell has storage of its own, since it is written to
/// without asking.
static void accumulate(Output &output, NodeBuilder &builder, Node *entry,
                       Node *array) {
  Types &types = builder.types;
  TypeId stored = types.arrayElementOf(array->type);
  Node *old = builder.load(entry),
       *count = builder.add(NodeKind::ArrayCount, types.int64, array),
       *size = builder.add(NodeKind::ArrayCount, types.int64, old);
  builder.choose(
      builder.compute(Builtin::CmpEQ, {size, builder.integer(0)}),
      [&] {
        builder.store(builder.add(NodeKind::UniqueArray, array->type, array),
                      entry);
        builder.release(old);
      },
      [&] {
        builder.choose(builder.compute(Builtin::CmpSLT, {size, count}), [&] {
          builder.store(Tape(output, builder).resized(old, count), entry);
          builder.release(old);
        });
        Node *cell = builder.load(entry);
        builder.repeat(count, [&](Node *index) {
          Node *sum = builder.slot(stored),
               *element = builder.elementAddress(cell, index);
          builder.call(
              requirementOf(builder, "AdditiveArithmetic.\"+\"", stored),
              {sum, element, builder.elementAddress(array, index),
               builder.metatype(stored, Modifier::Thick)},
              stored);
          builder.copy(sum, element, Takes);
        });
        builder.release(array);
      });
}

void MapBuilder::addToCell(const Node &node, Node *tangent) {
  Node *given = part(tangent, 0), *array = load(given),
       *count = add(NodeKind::ArrayCount, types.int64, array),
       *isSet = compute(Builtin::CmpNE, {count, integer(0)});
  TypeId stored = types.arrayElementOf(array->type);
  trapIf(compute(Builtin::And,
                 {isSet, compute(Builtin::CmpNE, {count, primal(node[1])})}),
         "the tangent of an array has another count than the array");
  if (node.has(IsLent))
    return store(add(NodeKind::UniqueArray, array->type, array),
                 entryOf(node[0], stored));
  const Function &function = output.helper(
      "add_to_cell", stored, {given->type, given->type}, {},
      [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
        accumulate(output, inner, arguments[0], inner.load(arguments[1]));
        return nullptr;
      });
  choose(
      compute(Builtin::And, {hasCells(node[0]), isSet}),
      [&] {
        // By way of copies, so that a local cell's address does not escape.
        Node *entry = entryOf(node[0], stored), *cell = spill(load(entry));
        output.call(*this, function, {cell, spill(array)});
        store(load(cell), entry);
      },
      [&] { release(array); });
}

void MapBuilder::freeCells(Node *fresh) {
  for (int64_t cell = 0; cell < int64_t(fresh->bits); ++cell) {
    Node *entry = cell ? tape.cell(compute(Builtin::Add,
                                           {primal(fresh), integer(cell)}),
                                   types.int64)
                       : entryOf(fresh, types.int64),
         *old = load(entry);
    vacate(entry);
    release(old);
  }
}
