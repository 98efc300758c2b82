// The shadows of numbers and aggregates, and the places of addresses.

#include "Linearizer.h"
#include "Tangents.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

SmallVector<Leaf> ad::inputLeavesOf(Shadows &shadows, const Call &type) {
  SmallVector<Leaf> leaves;
  for (const Passed &argument : type.arguments)
    if (isInput(argument))
      llvm::append_range(
          leaves, shadows.leavesOf(valueTypeOf(shadows.types, argument)));
  return leaves;
}

SmallVector<Leaf> ad::outputLeavesOf(Shadows &shadows, const Call &type) {
  SmallVector<Leaf> leaves;
  for (const Passed &argument : type.arguments)
    if (isOutput(argument))
      llvm::append_range(
          leaves, shadows.leavesOf(valueTypeOf(shadows.types, argument)));
  llvm::append_range(leaves, shadows.leavesOf(shadows.types.resultOf(type)));
  return leaves;
}

Shadow Linearizer::shadowOf(Node *value) {
  if (value->is(NodeKind::Function) && value->operands.empty())
    return capture(value);
  return values[value].empty() ? zeros(shadows.leavesOf(value->type))
                               : values[value];
}

Shadow Linearizer::contentsOfAll(ArrayRef<Node *> operands) {
  Shadow all;
  for (Node *operand : operands)
    all.append(contentsOf(operand));
  return all;
}

void Linearizer::findEscapes() {
  graph.forEachNode([&](Node *node) {
    if (!node->is(NodeKind::Closure) && !node->is(Opcode::AddressToPointer))
      return;
    for (Node *address : node->operands) {
      while (address->is(NodeKind::PartAddress) ||
             address->is(NodeKind::PayloadAddress))
        address = (*address)[0];
      escapes[address] = true;
    }
  });
}

/// A Freeze does not reach the shadows that are found by address.
void Linearizer::followFreeze(Node *node) {
  using enum NodeKind;
  auto holdsFrozen = [&](Node *value) {
    return frozen[value] != Frozen::Not &&
           shadows.hides(types.rules.objectTypeOf(value->type));
  };
  bool projects =
      llvm::is_contained({Extract, Payload, Load, FieldAddress, PartAddress,
                          PayloadAddress, IndexAddress, ArrayBase, Reinterpret},
                         node->kind) ||
      node->is(Opcode::Upcast) || node->is(Opcode::ProjectBox);
  if (Frozen state = node->is(Freeze) ? Frozen::Wholly
                     : projects       ? frozen[(*node)[0]]
                                      : Frozen::Not;
      state != Frozen::Not)
    frozen[node] = state;
  else if (node->is(Call) && llvm::any_of(node->operands, holdsFrozen))
    node->flags |= TakesFrozen;
  else if (node->is(Store) && holdsFrozen((*node)[0]))
    frozen[(*node)[1]] = std::max(frozen[(*node)[1]], Frozen::Partly);
}

Place Linearizer::placeForLocal(Node *address) {
  TypeId type = types.pointeeOf(address->type);
  if (!escapes[address] || !shadows.carries(type))
    return variables(shadows.leavesOf(type));
  Place place = cells(fresh(type, IsAlwaysVaried), type);
  place.isAliased = true;
  return place;
}

/// Between types that have the same bits.
Shadow Linearizer::convertShadow(Node *node, ArrayRef<Node *> shadow,
                                 TypeId from, TypeId to) {
  ArrayRef<Leaf> leaves = shadows.leavesOf(to);
  if (llvm::equal(shadow, leaves, [&](Node *value, const Leaf &leaf) {
        return value->type == shadows.typeOf(leaf);
      }))
    return Shadow(shadow);
  if (shadow.empty() && types.isFloat(to))
    return findLostBits(node);
  return unsupported("a cast from '" + spell(context, from) + "' to '" +
                         spell(context, to) + "'",
                     shadow, leaves);
}

/// A float or a pointer that is made of the bits of one that varies has lost
/// its shadow.
Shadow Linearizer::findLostBits(Node *node) {
  Shadow sources;
  llvm::SmallPtrSet<Node *, 16> seen;
  for (SmallVector<Node *, 2> work(node->operands); !work.empty();) {
    Node *bits = work.pop_back_val();
    if (!bits->block || bits->type == types.flag || !seen.insert(bits).second)
      continue;
    if ((bits->is(Builtin::BitCast) || bits->is(Builtin::Ptrtoint) ||
         bits->is(NodeKind::Reinterpret)) &&
        shadows.carries((*bits)[0]->type))
      sources.append(values[(*bits)[0]]);
    else if (bits->is(NodeKind::Parameter))
      for (BasicBlock *from : bits->block->predecessors)
        work.append(from->terminator && from->id < bits->block->id
                        ? from->terminator->operands
                        : SmallVector<Node *, 2>());
    else if (!shadows.carries(bits->type) && !bits->is(NodeKind::Custom))
      work.append(bits->operands);
  }
  return unsupported("a value that is made from the bits of another", sources,
                     shadows.leavesOf(node->type));
}

Shadow Linearizer::linearizeBuiltin(Node *node) {
  using enum Builtin;
  ArrayRef<Leaf> leaves = shadows.leavesOf(node->type);
  Builtin builtin = node->is(NodeKind::Builtin) && node->builtin
                        ? node->builtin->name.builtin
                        : Generic;
  switch (builtin) {
  case BitCast:
    return convertShadow(node, shadowOf((*node)[0]), (*node)[0]->type,
                         node->type);
  case Inttoptr:
    return findLostBits(node);
  case AllocRaw:
  case StackAlloc:
  case UnprotectedStackAlloc:
    return {op(LinearOp::Advance, shadows.handle,
               {fresh({}, IsAlwaysVaried), integer(0)})};
  case AssumeAlignment:
  case COWBufferForReading:
    return shadowOf((*node)[0]);
  case AddressOfBorrowOpaque:
  case UnprotectedAddressOfBorrowOpaque:
    return unsupported("the address of a borrowed value",
                       contentsOf((*node)[0]), leaves);
  case ZeroInitializer:
    if (!node->operands.empty())
      write(placeOf((*node)[0]), zeros(pointeeLeaves((*node)[0])));
    return {};
  case CopyArray:
  case TakeArrayNoAlias:
  case TakeArrayFrontToBack:
  case TakeArrayBackToFront:
  case AssignCopyArrayNoAlias:
  case AssignCopyArrayFrontToBack:
  case AssignCopyArrayBackToFront:
  case AssignTakeArray:
    if (TypeId element = types.argumentsIn(node->substitutions)[0];
        shadows.carries(element)) {
      Place to = placeAt(onlyShadowOf((*node)[1]), element),
            from = placeAt(onlyShadowOf((*node)[2]), element);
      if (!to.handle || !from.handle)
        return unsupported("memory that is bound to another type",
                           contentsOfAll(node->operands), {}, IsAlwaysNeeded);
      op(LinearOp::Transfer, {},
         {to.handle, to.position, from.handle, from.position,
          convert(SExtOrBitCast, (*node)[3], types.int64)},
         0, IsAlwaysNeeded, element);
    }
    return {};
  case IntMemcpy:
  case IntMemmove:
  case IntMemset:
    return unsupported("a copy of raw bytes", contentsOfAll(node->operands), {},
                       IsAlwaysNeeded);
  default:
    break;
  }
  if (types.isFloat(node->type))
    if (Node *shadow = differentiate(
            node, [&](Node *operand) { return onlyShadowOf(operand); }))
      return {shadow};
  if (leaves.empty())
    return {};
  return unsupported(node->is(NodeKind::Math)
                         ? "'" + infoOf(MathFunction(node->index)).name + "'"
                         : "the builtin '" + context[node->name] + "'",
                     contentsOfAll(node->operands), leaves);
}

Shadow Linearizer::linearizeAggregate(Node *node) {
  ArrayRef<Leaf> leaves = shadows.leavesOf(node->type);
  if (leaves.empty())
    return {};
  if (node->is(NodeKind::Extract) || node->is(NodeKind::Payload))
    return partOf(shadowOf((*node)[0]), (*node)[0]->type, node->index,
                  node->type);
  Shadow parts;
  for (Node *part : node->operands)
    parts.append(shadowOf(part));
  if (node->is(NodeKind::Compose))
    return parts.size() == leaves.size()
               ? parts
               : unsupported("a value whose members are not known", parts,
                             leaves);
  Shadow shadow = zeros(leaves);
  llvm::copy(parts, shadow.begin() + shadows.offsetOf(node->type, node->index));
  return shadow;
}

Place Linearizer::project(Node *node) {
  using enum NodeKind;
  TypeId type = types.pointeeOf(node->type);
  if (!shadows.carries(type) && !node->is(PayloadAddress))
    return {};
  if (node->is(Slot))
    return placeForLocal(node);
  Node *whole = node->operands.empty() ? nullptr : (*node)[0];
  TypeId outer = whole ? types.rules.objectTypeOf(whole->type) : TypeId();
  switch (node->kind) {
  case PayloadAddress:
    if (node->has(Initializes))
      write(placeOf(whole), zeros(shadows.leavesOf(outer)));
    [[fallthrough]];
  case PartAddress:
    return partOf(placeOf(whole), outer, node->index);
  case ArrayBase:
    return cells(onlyShadowOf(whole), type, nullptr,
                 add(ArrayCount, types.int64, whole));
  case IndexAddress: {
    Place place = placeOf(whole);
    if (place.kind == Place::Kind::Cells && place.element == type)
      place.position = compute(Builtin::Add, {place.position, (*node)[1]});
    else if (place.kind != Place::Kind::None)
      place.kind = Place::Kind::Unknown;
    return place;
  }
  case FieldAddress:
    return propertyOf(node, outer, node->index);
  case Downcast: {
    Node *handle = contentsOf(whole)[0];
    if (!node->has(Mutates))
      return cells(handle, type);
    Shadow before = read(cells(handle, type), shadows.leavesOf(type));
    Place place = erase(whole, type);
    write(place, before);
    return place;
  }
  // What an accessor that is not inlined yields does not vary, or it is
  // refused.
  case Extract:
    return whole->is(Call) && isInout(whole->call->yields[node->index])
               ? Place{Place::Kind::ReadOnly}
               : Place();
  case Custom: {
    const Place &captured =
        sites[node->bits >> 32].places[uint32_t(node->bits)];
    if (captured.kind != Place::Kind::Cells)
      return {};
    Place place = placeAt(onlyShadowOf(whole), captured.element);
    place.offset = captured.offset;
    return place;
  }
  case Freeze:
    return {};
  case Reinterpret:
    return llvm::equal(
               shadows.leavesOf(type), shadows.leavesOf(outer),
               [](const Leaf &a, const Leaf &b) { return a.type == b.type; })
               ? placeOf(whole)
           : shadows.carries(outer) ? Place{Place::Kind::Unknown}
                                    : Place();
  default:
    return {Place::Kind::Unknown};
  }
}

Shadow Linearizer::linearize(Node *node) {
  using enum NodeKind;
  if (node->is(Other))
    return linearizeOther(node);
  if (types.rules.isAddress(node->type)) {
    Place place = project(node);
    places[node] = place;
    return {};
  }
  switch (node->kind) {
  case Builtin:
  case Math:
    return linearizeBuiltin(node);
  case Compose:
  case Extract:
  case Enum:
  case Payload:
    return linearizeAggregate(node);
  case Reinterpret:
    return convertShadow(node, shadowOf((*node)[0]), (*node)[0]->type,
                         node->type);
  case Freeze: {
    // A closure that it holds can still be called.
    Shadow shadow = shadowOf((*node)[0]);
    for (auto [value, leaf] : llvm::zip(shadow, shadows.leavesOf(node->type)))
      value = leaf.kind == Leaf::Kind::Code ? value : zero(leaf);
    return shadow;
  }
  case Load:
    return read(placeOf((*node)[0]), shadows.leavesOf(node->type));
  case Store:
    write(placeOf((*node)[1]), shadowOf((*node)[0]), node->flags & Fills);
    return {};
  case CopyAddress:
    write(placeOf((*node)[1]), contentsOf((*node)[0]));
    return {};
  case InjectCase:
    if (!types.enumOf((*node)[0]->type)->members[node->index].hasPayload)
      write(placeOf((*node)[0]), zeros(pointeeLeaves((*node)[0])));
    return {};
  case NewArray:
    return shadows.carries(node->type)
               ? Shadow{fresh(types.arrayElementOf(node->type))}
               : Shadow();
  case UniqueArray:
    return shadows.carries(node->type)
               ? Shadow{op(LinearOp::Own, shadows.handle,
                           {onlyShadowOf((*node)[0]), node})}
               : Shadow();
  case ReserveArray:
  case GrowArray:
    return shadowOf((*node)[0]);
  case Closure:
    return capture(node);
  case Call:
    return linearizeCall(node);
  case Custom: {
    if (isOp(node, LinearOp::Captured))
      return restoreCaptures(node);
    TangentConverter converter(*this, optimizer);
    Node *address = (*node)[0];
    if (isOp(node, LinearOp::MarkSink)) {
      op(LinearOp::Sink, {}, converter.toTangent(address, contentsOf(address)),
         node->bits, IsAlwaysNeeded);
    } else {
      Node *source = op(LinearOp::Source, {}, {}, node->bits, IsAlwaysVaried);
      source->name = node->name;
      write(placeOf(address),
            converter.toShadow(
                address,
                outputs(source, shadows.leavesOfTangent(shadows.tangentOf(
                                    types.pointeeOf(address->type))))));
    }
    node->isErased = true;
    return {};
  }
  default:
    return {};
  }
}

void Linearizer::enter(const Call &type) {
  uint64_t next = 0;
  for (auto [parameter, passed] :
       llvm::zip(graph.entry()->parameters, type.arguments)) {
    if (!isInput(passed))
      continue;
    Shadow shadow;
    for (const Leaf &leaf : shadows.leavesOf(valueTypeOf(types, passed)))
      shadow.push_back(op(LinearOp::Input, shadows.typeOf(leaf), {}, next++));
    if (types.rules.isAddress(passed.type))
      write(placeOf(parameter), shadow);
    else
      values[parameter] = shadow;
  }
}

void Linearizer::leave(const Call &type, const Node &terminator) {
  Shadow all;
  for (auto [parameter, passed] :
       llvm::zip(graph.entry()->parameters, type.arguments))
    if (isOutput(passed))
      all.append(contentsOf(parameter));
  all.append(contentsOfAll(terminator.operands));
  op(LinearOp::Result, {}, all);
}

void Linearizer::run(const Call *type) {
  findEscapes();
  for (BasicBlock *each : llvm::drop_begin(graph.blocks)) {
    for (Node *parameter : llvm::to_vector(each->parameters)) {
      Shadow shadow;
      for (const Leaf &leaf : shadows.leavesOf(parameter->type))
        shadow.push_back(graph.addParameter(each, shadows.typeOf(leaf)));
      values[parameter] = shadow;
      if (types.rules.isAddress(parameter->type))
        places[parameter] = {Place::Kind::Unknown};
    }
  }
  bool hasEntered = false;
  rewrite([&](Node *node) {
    if (node->is(NodeKind::Parameter))
      return false;
    if (!std::exchange(hasEntered, true)) {
      for (Node *parameter : graph.entry()->parameters)
        if (types.rules.isAddress(parameter->type))
          places[parameter] = placeForLocal(parameter);
      if (type)
        enter(*type);
    }
    if (node->is(NodeKind::Branch)) {
      for (auto [argument, parameter] :
           llvm::zip(llvm::to_vector(node->operands),
                     block->successors[0]->parameters))
        node->operands.append(convertShadow(argument, shadowOf(argument),
                                            argument->type, parameter->type));
      return false;
    }
    if (node->is(NodeKind::Return) && type)
      leave(*type, *node);
    if (llvm::is_contained(
            {NodeKind::CondBranch, NodeKind::Return, NodeKind::Unreachable},
            node->kind))
      return false;
    followFreeze(node);
    if (!node->is(NodeKind::Call))
      append(node);
    Shadow shadow = linearize(node);
    if (frozen[node] == Frozen::Wholly && types.rules.isAddress(node->type))
      places[node].isFrozen = true;
    values[node] = std::move(shadow);
    return true;
  });
  graph.commit();
  promoteSlots(types, graph);
  foldNodes(types, graph);
}
