// Works out what must hold along each path through a body.

#include "Obligations.h"

using namespace witness;

bool Obligations::addNeed(ValueId value, Fact fact) {
  // Keeps the check linear.
  constexpr size_t maxNeeds = 32;
  if (llvm::is_contained(needsOf(value), fact))
    return true;
  OfValue &own = values[value.index];
  if (own.numNeeds == maxNeeds)
    return false;
  if (own.numNeeds++ == 0)
    own.firstNeed = needs.size();
  needs.push_back(fact);
  assert(own.firstNeed + own.numNeeds == needs.size() &&
         "one value gets all its needs before the next");
  return true;
}

bool Obligations::inheritNeeds(ValueId value, ValueId from) {
  // Adding a need may move the others.
  for (size_t index = 0; from && index < needsOf(from).size(); ++index)
    if (!addNeed(value, needsOf(from)[index]))
      return false;
  return true;
}

void Obligations::inheritNeeds(ValueId value, const Op &op,
                               ArrayRef<OpOperand> parts) {
  for (const OpOperand &part : parts) {
    // A closure on the stack borrows only the objects that it captures.
    if (op.is(OpKind::PartialApply) && rules->isAddress(part.type))
      continue;
    if (!inheritNeeds(value, part))
      return gaps.push_back({&op, Unchecked::Cause::TooManyParts});
  }
}

void Obligations::track(ValueId root, bool isLent) {
  if (cells.track(root, isLent) != MemoryCells::Tracking::TooManyParts)
    return;
  const Op *definition = body->definitionOf(root);
  gaps.push_back({definition ? definition : body->uses(root).front().op,
                  Unchecked::Cause::TooManyParts});
}

void Obligations::setScope(ValueId value, Scope scope) {
  if (scope == Scope::None)
    return;
  OfValue &own = values[value.index];
  own.scope = scope;
  for (const Use &use : body->uses(value)) {
    if (use.op->operands[use.operand].use != UseKind::Unknown)
      continue;
    own.mayEndUnseen = true;
    gaps.push_back({use.op, Unchecked::Cause::UnknownUse});
    break;
  }
  // swiftc's own optimizations use an address after its access has ended.
  if (scope != Scope::Access)
    addNeed(value, {value, Fact::Kind::Alive});
}

void Obligations::addArgument(ValueId argument) {
  BlockId block = body->blockOf(argument);
  Ownership ownership = body->ownershipOf(argument);
  if (ownership == Ownership::Owned)
    return setScope(argument, Scope::Owned);
  if (body->isReborrow(argument))
    return setScope(argument, Scope::Borrow);

  if (block.index == 0 && body->signature()) {
    using enum Modifier;
    Modifier convention =
        body->signature()->arguments[argument.index].convention;
    if (llvm::is_contained({In, InGuaranteed, Inout, Out}, convention))
      track(argument, /*isLent=*/convention == InGuaranteed);
  } else if (ArrayRef<Edge> edges = body->cfg().predecessors(block);
             ownership == Ownership::Guaranteed && edges.size() == 1) {
    const Op &terminator = body->opsOf(edges[0].from).back();
    if (terminator.info().ownership == OwnershipRule::Forward)
      inheritNeeds(argument, terminator.operand(0));
  }
}

bool witness::hasAttribute(const Context &context, TypeId function,
                           Modifier attribute) {
  TypeNode node = context[function];
  return node.is(attribute) || (node.is(TypeKind::Modified) &&
                                hasAttribute(context, node[0], attribute));
}

bool witness::isToken(const Op &op, ValueId result) {
  return op.is(OpKind::BeginApply) && op.call &&
         result.index - op.source->firstResult == op.call->yields.size();
}

Scope Obligations::scopeOf(const Op &op, ValueId result) const {
  if (body->ownershipOf(result) == Ownership::Owned)
    return Scope::Owned;
  if (op.is(OpKind::BeginAccess))
    return Scope::Access;
  if (isToken(op, result))
    return Scope::Coroutine;
  // Before Swift 5.8, nothing used or ended a `store_borrow`.
  bool isBorrow = op.info().ownership == OwnershipRule::Borrow &&
                  (op.is(OpKind::Store)
                       ? !body->uses(result).empty()
                       : body->ownershipOf(result) == Ownership::Guaranteed);
  return isBorrow ? Scope::Borrow : Scope::None;
}

bool Obligations::isOnStack(const Op &op, ValueId result) const {
  if (op.has(Flag::NonNested))
    return false;
  // Before Swift 5.7, `dealloc_ref [stack]` freed an object there.
  if (op.is(OpKind::AllocRef) && op.has(Flag::Stack))
    return llvm::none_of(body->uses(result), [](const Use &use) {
      return use.op->opcode() == Opcode::DeallocRef && use.op->has(Flag::Stack);
    });
  // Compilers differ on which other instructions allocate there.
  return op.is(OpKind::AllocStack) ||
         (op.is(OpKind::PartialApply) && op.has(Flag::OnStack) &&
          !body->hasOwnership()) ||
         llvm::any_of(body->uses(result), [](const Use &use) {
           return use.op->is(OpKind::DeallocStack);
         });
}

void Obligations::addResult(const Op &op, ValueId result) {
  OfValue &own = values[result.index];
  setScope(result, scopeOf(op, result));
  own.isOnStack = isOnStack(op, result);
  if (op.is(OpKind::AllocStack) && own.isOnStack) {
    addNeed(result, {result, Fact::Kind::Allocated});
    if (!op.has(Flag::DynamicLifetime))
      track(result);
  } else if (op.opcode() == Opcode::StoreBorrow) {
    track(result, /*isLent=*/true);
  }

  ValueId first = op.operand(0);
  auto isDerived = [&](ValueId value) {
    return body->ownershipOf(value) == Ownership::Guaranteed ||
           rules->isAddress(body->typeOf(value));
  };

  if (op.opcode() == Opcode::Borrowed && first)
    own.ended = first;

  switch (op.info().ownership) {
  case OwnershipRule::Borrow:
    // An outer scope that is dropped is still checked where inner ones end.
    if (own.scope != Scope::None && !op.is(OpKind::Load))
      inheritNeeds(result, first);
    return;
  case OwnershipRule::Forward:
  case OwnershipRule::Interior:
    if (isDerived(result) && isDerived(first))
      inheritNeeds(result, first);
    return;
  case OwnershipRule::ForwardAll:
  case OwnershipRule::Project:
    if (isDerived(result))
      inheritNeeds(result, op, op.operands);
    return;
  default:
    if (op.is(OpKind::PartialApply) && op.has(Flag::OnStack) &&
        own.scope == Scope::Owned)
      inheritNeeds(result, op, op.operands.drop_front());
    // What a coroutine lends lasts until it ends.
    if (op.is(OpKind::BeginApply) && op.call && isDerived(result) &&
        op.call->yields.size() < op.numResults() &&
        result.index < op.result(op.call->yields.size()).index)
      addNeed(result, {op.result(op.call->yields.size()), Fact::Kind::Alive});
  }
}

void Obligations::compute(TypeRules &typeRules, const TypedBody &typed) {
  rules = &typeRules;
  body = &typed;
  cells.reset(typeRules, typed);
  gaps.clear();
  needs.clear();
  needs.reserve(2 * typed.numValues());
  values.resize(body->body().values.size());
  for (auto [index, value] : llvm::enumerate(values))
    value = {.ended = ValueId(index)};
  for (BlockId block : body->dominators().reachableBlocks()) {
    for (uint32_t index = 0; index < typed[block].numArguments; ++index)
      addArgument(typed[block].argument(index));
    for (const Op &op : body->opsOf(block))
      for (unsigned index = 0; index < op.numResults(); ++index)
        addResult(op, op.result(index));
  }
}
