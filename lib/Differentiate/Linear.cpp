// Builds the nodes of shadows, and reads and writes places.

#include "Linear.h"

using namespace witness;
using namespace witness::ad;

static bool isPure(LinearOp op) {
  using enum LinearOp;
  return llvm::is_contained({Sum, Negate, Scale, Resize, Lane, WithLane, Choose,
                             Advance, HandleOf, PositionOf, Output},
                            op);
}

Node *ShadowBuilder::op(LinearOp which, TypeId type, ArrayRef<Node *> operands,
                        uint64_t bits, uint16_t flags, TypeId about) {
  return add({.kind = NodeKind::Custom,
              .type = type,
              .operands = SmallVector<Node *, 2>(operands),
              .index = uint32_t(which),
              .flags = uint16_t(isPure(which) || (which == LinearOp::Own &&
                                                  operands.size() == 2)
                                    ? flags
                                    : flags | opt::HasEffects),
              .substitutions = about,
              .bits = bits});
}

Shadow ShadowBuilder::zeros(ArrayRef<Leaf> leaves) {
  Shadow shadow;
  for (const Leaf &leaf : leaves)
    shadow.push_back(zero(leaf));
  return shadow;
}

Shadow ShadowBuilder::outputs(Node *producer, ArrayRef<Leaf> leaves,
                              size_t first) {
  Shadow shadow;
  for (const Leaf &leaf : leaves)
    shadow.push_back(
        op(LinearOp::Output, shadows.typeOf(leaf), producer, first++));
  return shadow;
}

Node *ShadowBuilder::sum(Node *a, Node *b) {
  return isZero(a) ? b : isZero(b) ? a : op(LinearOp::Sum, a->type, {a, b});
}

Node *ShadowBuilder::fresh(TypeId element, uint16_t flags) {
  return op(LinearOp::Fresh, shadows.handle, {},
            element ? shadows.countCells(element) : Shadows::maxCells, flags);
}

Shadow ShadowBuilder::unsupported(const llvm::Twine &what,
                                  ArrayRef<Node *> inputs,
                                  ArrayRef<Leaf> leaves, uint16_t flags) {
  if ((llvm::all_of(inputs, isZero) && !(flags & IsAlwaysVaried)) ||
      (leaves.empty() && !(flags & IsAlwaysNeeded)))
    return zeros(leaves);
  Node *node = op(LinearOp::Unsupported, {}, inputs, 0, flags);
  node->name = context.getName(what.str());
  return outputs(node, leaves);
}

Place ShadowBuilder::variables(ArrayRef<Leaf> leaves) {
  Shadow slots;
  for (const Leaf &leaf : leaves)
    slots.push_back(slot(shadows.typeOf(leaf)));
  return {leaves.empty() ? Place::Kind::None : Place::Kind::Variables,
          context.copy<Node *>(slots)};
}

Place ShadowBuilder::locate(Node *address, TypeId key) {
  TypeId type = types.pointeeOf(address->type);
  if (!shadows.carries(type))
    return {};
  Place place = cells(op(LinearOp::Locate, shadows.handle, toPointer(address),
                         shadows.countCells(type), 0, key),
                      type);
  place.isAliased = true;
  return place;
}

Place ShadowBuilder::propertyOf(Node *address, TypeId owner, uint32_t index) {
  return locate(
      address,
      context.getMember(
          owner, context.getName(types.classOf(owner)->members[index].name)));
}

Place ShadowBuilder::partOf(Place whole, TypeId type, uint32_t index) {
  if (!shadows.carries(type))
    return {};
  whole.offset += shadows.offsetOf(type, index);
  return whole;
}

Shadow ShadowBuilder::partOf(ArrayRef<Node *> whole, TypeId type,
                             uint32_t index, TypeId part) {
  ArrayRef<Leaf> leaves = shadows.leavesOf(part);
  return whole.empty() || leaves.empty()
             ? zeros(leaves)
             : Shadow(
                   whole.slice(shadows.offsetOf(type, index), leaves.size()));
}

static constexpr StringRef unknownPlace =
    "an access through an address that is chosen at run time";

Shadow ShadowBuilder::read(const Place &place, ArrayRef<Leaf> leaves) {
  if (place.kind == Place::Kind::Unknown)
    return unsupported(unknownPlace, {}, leaves, IsAlwaysVaried);
  if (place.kind == Place::Kind::None || place.kind == Place::Kind::ReadOnly ||
      place.isFrozen || (place.handle && isZero(place.handle)))
    return zeros(leaves);
  Shadow shadow;
  for (auto [index, leaf] : llvm::enumerate(leaves))
    shadow.push_back(place.handle
                         ? op(LinearOp::Read, shadows.typeOf(leaf),
                              {place.handle, place.position,
                               place.count ? place.count : integer(0)},
                              place.offset + index, 0, place.element)
                         : load(place.variables[place.offset + index]));
  return shadow;
}

void ShadowBuilder::write(const Place &place, ArrayRef<Node *> shadow,
                          uint16_t flags) {
  if (place.kind == Place::Kind::Unknown || place.kind == Place::Kind::ReadOnly)
    unsupported(unknownPlace, shadow, {}, IsAlwaysNeeded);
  if (place.handle && shadows.countCells(place.element) > Shadows::maxCells)
    unsupported("an element that has numbers of many types", shadow, {},
                IsAlwaysNeeded);
  for (auto [index, value] : llvm::enumerate(shadow))
    if (place.kind == Place::Kind::Variables)
      store(value, place.variables[place.offset + index]);
    else if (place.kind == Place::Kind::Cells)
      op(LinearOp::Write, {},
         {place.handle, place.position, place.count ? place.count : integer(0),
          place.isFrozen ? graph.undefined(value->type) : value},
         place.offset + index, flags | (place.isAliased ? IsAlwaysNeeded : 0),
         place.element);
}
