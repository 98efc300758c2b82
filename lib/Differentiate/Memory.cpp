// The shadows of pointers, objects, existentials and casts.

#include "Linearizer.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

Node *Linearizer::pointerTo(Node *address) {
  Place place = placeOf(address);
  if (place.kind == Place::Kind::Cells &&
      place.element == types.pointeeOf(address->type))
    return op(LinearOp::Advance, shadows.handle, {place.handle, place.position},
              0, 0, place.element);
  return unsupported("a pointer to a part of a value", contentsOf(address),
                     shadows.leavesOf(types.rawPointer),
                     place.kind == Place::Kind::None ? 0 : IsAlwaysVaried)[0];
}

Place Linearizer::placeAt(Node *pointer, TypeId element) {
  bool isKnown = isOp(pointer, LinearOp::Advance);
  if (isKnown && pointer->substitutions && pointer->substitutions != element)
    return {Place::Kind::Unknown};
  Place place =
      isZero(pointer) ? cells(pointer, element)
      : isKnown
          ? cells((*pointer)[0], element, (*pointer)[1])
          : cells(op(LinearOp::HandleOf, shadows.handle, pointer), element,
                  op(LinearOp::PositionOf, types.int64, pointer));
  place.isAliased = true;
  return place;
}

/// The library is about to write to storage that may have had no cells.
Node *Linearizer::ownedHandle(Node *handle) {
  return op(LinearOp::Own, shadows.handle, handle, 0, IsAlwaysVaried);
}

/// A cast looks through these, and they add no leaves.
static TypeId withoutOptionals(const Context &context, TypeId type) {
  while (context[type].isNamed(names::optional))
    type = context[type][0];
  return type;
}

/// Its shadow is the handle of its value's cells.
static bool isErased(Types &types, TypeId type) {
  return types.isExistential(type) || types.context[type].is(TypeKind::Opened);
}

/// Gives an existential new cells for a value of the type.
Place Linearizer::erase(Node *existential, TypeId concrete) {
  concrete = withoutOptionals(context, concrete);
  if (isErased(types, concrete) && types.rules.isAddress(existential->type))
    return placeOf(existential);
  Node *handle = shadows.carries(concrete) ? fresh(concrete)
                                           : graph.undefined(shadows.handle);
  if (types.rules.isAddress(existential->type))
    write(placeOf(existential), handle);
  else
    values[existential] = {handle};
  return isZero(handle) ? Place() : cells(handle, concrete);
}

Shadow Linearizer::linearizeCast(Node *node) {
  Node *source = (*node)[0], *target = (*node)[node->operands.size() - 1];
  if (source == target)
    return {};
  TypeId from = withoutOptionals(context, types.pointeeOf(source->type)),
         to = withoutOptionals(context, types.pointeeOf(target->type));
  auto isPlainStruct = [&](TypeId type) {
    return types.partsOf(type) && !types.arrayElementOf(type) &&
           !context[type].is(TypeKind::Tuple) &&
           !context[type].has(HasParameter);
  };
  // Such a cast fails.
  if (from != to && isPlainStruct(from) && isPlainStruct(to))
    return {};
  auto transfer = [&] {
    Shadow shadow = contentsOf(source);
    ArrayRef<Leaf> leaves = shadows.leavesOf(to);
    if (isErased(types, from) != isErased(types, to))
      isErased(types, to)
          ? write(erase(target, from), shadow)
          : write(placeOf(target), shadow.empty()
                                       ? zeros(leaves)
                                       : read(cells(shadow[0], to), leaves));
    else if (from != to && types.arrayElementOf(from))
      write(placeOf(target),
            unsupported("a cast of an array's elements", shadow, leaves));
    else
      write(placeOf(target), convertShadow(node, shadow, from, to));
  };
  if (node->type)
    choose(node, transfer);
  else
    transfer();
  return {};
}

Shadow Linearizer::linearizeOther(Node *node) {
  using enum Opcode;
  Node *first = node->operands.empty() ? nullptr : (*node)[0];
  TypeId pointee = types.pointeeOf(node->type);
  ArrayRef<Leaf> leaves = shadows.leavesOf(node->type);
  auto isAt = [&](Place place) {
    places[node] = shadows.carries(pointee) ? place : Place();
    return Shadow();
  };
  auto handleOf = [&](Node *reference) {
    return shadows.carries(reference->type) ? onlyShadowOf(reference)
                                            : graph.undefined(shadows.handle);
  };
  switch (node->opcode) {
  case AddressToPointer:
    return {pointerTo(first)};
  case PointerToAddress:
    return isAt(placeAt(onlyShadowOf(first), pointee));
  case RefTailAddr:
  case TailAddr: {
    // Only an array has a handle for its tail. Other objects keep pointers to
    // theirs.
    bool isArray = node->is(RefTailAddr) && shadows.carries(first->type);
    if (!shadows.carries(pointee))
      return {};
    if (node->is(RefTailAddr) && !isArray)
      return isAt({Place::Kind::Unknown});
    Place place =
        cells(isArray ? onlyShadowOf(first) : fresh(pointee, IsAlwaysVaried),
              pointee);
    place.isAliased = true;
    return isAt(place);
  }
  case AllocRef:
  case AllocRefDynamic:
    return leaves.empty() ? Shadow() : Shadow{fresh({}, IsAlwaysVaried)};
  case BeginCowMutation:
    return leaves.empty() ? Shadow() : Shadow{ownedHandle(handleOf(first))};
  case IsUnique:
    if (pointeeLeaves(first).size() == 1 && pointeeLeaves(first)[0].isAliased)
      write(placeOf(first), ownedHandle(contentsOf(first)[0]));
    return {};
  case Upcast:
  case UncheckedRefCast:
  case EndCowMutation:
  case InitExistentialRef:
  case OpenExistentialRef:
  case UnconditionalCheckedCast:
  case CheckedCastBr:
  case RefToUnmanaged:
  case UnmanagedToRef:
  case StrongCopyUnmanagedValue:
    return leaves.size() == 1 ? Shadow{handleOf(first)} : Shadow();

  case AllocStack:
    return isAt(placeForLocal(node));
  case ProjectBox:
    return isAt(locate(node, node->type));
  case GlobalAddr:
    return isAt(
        locate(node, context.getNamed(context.view(*node->phrase).symbol())));
  case InitExistentialAddr:
    return isAt(erase(first, pointee));
  case AllocExistentialBox:
    return {fresh({})};
  case ProjectExistentialBox:
    return isAt(cells(onlyShadowOf(first), pointee));
  case OpenExistentialAddr:
    return isAt(placeOf(first));
  case OpenExistentialBox: {
    Place place = variables(shadows.leavesOf(pointee));
    write(place, shadowOf(first));
    return isAt(place);
  }
  case CheckedCastAddrBr:
  case UnconditionalCheckedCastAddr:
    return linearizeCast(node);

  case DifferentiableFunction:
    return shadowOf(first);
  case DifferentiableFunctionExtract:
    if (context.view(*node->phrase).has(Flag::Original))
      return shadowOf(first);
    break;
  case RebindMemory:
    return unsupported("memory that is bound to another type", shadowOf(first),
                       {}, IsAlwaysNeeded);
  default:
    break;
  }
  if (pointee)
    return isAt({Place::Kind::Unknown});
  return leaves.empty() ? Shadow()
                        : unsupported("'" + infoOf(node->opcode).mnemonic + "'",
                                      contentsOfAll(node->operands), leaves);
}
