// Works out what must hold along each path through a body.

#include "Obligations.h"

using namespace witness;

static std::optional<MemoryEffect> effectOfCall(const Op &op, size_t operand) {
  if (!op.call || operand == 0)
    return std::nullopt;
  const Passed &passed = op.call->arguments[operand - 1];
  switch (passed.convention) {
  case Modifier::In:
    return MemoryEffect::Take;
  case Modifier::InGuaranteed:
    return MemoryEffect::Read;
  case Modifier::Inout:
    return MemoryEffect::Assign;
  case Modifier::Out:
    if (passed.isError && !op.is(OpKind::TryApply))
      return MemoryEffect::None;
    return MemoryEffect::Initialize;
  default:
    return std::nullopt;
  }
}

std::optional<MemoryEffect> witness::effectOn(const Op &op, size_t operand) {
  using enum MemoryEffect;
  MemoryEffect reading = op.has(Flag::Take) ? Take : Read;
  MemoryEffect writing = op.has(Flag::Init) ? Initialize : Assign;
  switch (op.kind) {
  case OpKind::Load:
    return reading;
  case OpKind::Store:
    return op.opcode() == Opcode::Store ? std::optional(writing) : std::nullopt;
  case OpKind::CopyAddr:
    return operand == 0 ? reading : writing;
  case OpKind::DestroyAddr:
    return Take;
  case OpKind::DeallocStack:
    return Free;
  case OpKind::Apply:
  case OpKind::TryApply:
    return effectOfCall(op, operand);
  case OpKind::BeginAccess:
  case OpKind::EndScope:
    return None;
  default:
    return op.opcode() == Opcode::DebugValue ? std::optional(None)
                                             : std::nullopt;
  }
}

bool Obligations::hasUse(ValueId value, UseKind kind) const {
  return llvm::any_of(body->uses(value), [&](const Use &use) {
    return use.op->operands[use.operand].use == kind;
  });
}

void Obligations::addNeed(ValueId value, Fact fact) {
  OfValue &own = values[value.index];
  if (own.numFacts < own.facts.size() && !llvm::is_contained(own.needs(), fact))
    own.facts[own.numFacts++] = fact;
}

void Obligations::inheritNeeds(ValueId value, ValueId from) {
  if (from)
    for (Fact fact : values[from.index].needs())
      addNeed(value, fact);
}

void Obligations::setScope(ValueId value, Scope scope) {
  // A use whose meaning is not known may be the end.
  if (scope == Scope::None || hasUse(value, UseKind::Unknown))
    return;
  values[value.index].scope = scope;
  // swiftc's own optimizations use an address after its access has ended.
  if (scope != Scope::Access)
    addNeed(value, {value, Fact::Kind::Alive});
}

bool Obligations::hasOnlyWholeUses(ValueId address, unsigned depth) const {
  constexpr unsigned maxNestedAccesses = 8;
  return depth < maxNestedAccesses &&
         llvm::all_of(
             body->uses(address),
             [&](const Use &use) {
               return effectOn(*use.op, use.operand) &&
                      (!use.op->is(OpKind::BeginAccess) ||
                       !use.op->numResults() ||
                       hasOnlyWholeUses(use.op->result(), depth + 1));
             });
}

Contents Obligations::contentsOf(ValueId address) const {
  TypeId type = rules->pointeeOf(body->typeOf(address));
  if (!body->hasOwnership() || !rules->isKnown(type) ||
      !hasOnlyWholeUses(address))
    return Contents::Unknown;
  // An enum may hold a case that needs no destroying, and an empty type needs
  // no initializing.
  const Aggregate *aggregate = rules->aggregateOf(type);
  bool isEnum = aggregate && aggregate->kind == DeclarationKind::Enum;
  switch (rules->trivialityOf(type, body->environment())) {
  case Triviality::NonTrivial:
    return !isEnum && (aggregate || isTypeParameter(rules->context, type) ||
                       isFunctionType(rules->context, type))
               ? Contents::Managed
               : Contents::Unknown;
  case Triviality::Trivial:
    return aggregate && aggregate->nominal->standard && !isEnum
               ? Contents::Trivial
               : Contents::Unknown;
  default:
    return Contents::Unknown;
  }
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
    if (llvm::is_contained(
            {In, InGuaranteed, Inout, Out},
            body->signature()->arguments[argument.index].convention))
      values[argument.index].contents = contentsOf(argument);
  } else if (ArrayRef<Edge> edges = body->cfg().predecessors(block);
             ownership == Ownership::Guaranteed && edges.size() == 1) {
    const Op &terminator = body->opsOf(edges[0].from).back();
    if (terminator.info().ownership == OwnershipRule::Forward)
      inheritNeeds(argument, terminator.operand(0));
  }
}

static bool isToken(const Op &op, ValueId result) {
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
  // Before Swift 5.8, nothing ended a `store_borrow`.
  bool isBorrow = op.info().ownership == OwnershipRule::Borrow &&
                  (op.is(OpKind::Store)
                       ? hasUse(result, UseKind::EndScope)
                       : body->ownershipOf(result) == Ownership::Guaranteed);
  return isBorrow ? Scope::Borrow : Scope::None;
}

bool Obligations::isOnStack(const Op &op, ValueId result) const {
  if (op.has(Flag::NonNested))
    return false;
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
      own.contents = contentsOf(result);
  }

  ValueId first = op.operand(0);
  auto isDerived = [&](ValueId value) {
    return body->ownershipOf(value) == Ownership::Guaranteed ||
           rules->isAddress(body->typeOf(value));
  };
  if (op.is(OpKind::BeginAccess) && first)
    own.memory = values[first.index].memory;
  if (op.opcode() == Opcode::Borrowed && first)
    own.reborrow = first;

  switch (op.info().ownership) {
  case OwnershipRule::Borrow:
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
      for (const OpOperand &operand : op.operands)
        inheritNeeds(result, operand);
    return;
  default:
    // What a coroutine lends lasts until it ends.
    if (op.is(OpKind::BeginApply) && op.call && isDerived(result) &&
        op.call->yields.size() < op.numResults() &&
        result.index < op.result(op.call->yields.size()).index &&
        !hasUse(op.result(op.call->yields.size()), UseKind::Unknown))
      addNeed(result, {op.result(op.call->yields.size()), Fact::Kind::Alive});
  }
}

void Obligations::compute(TypeRules &typeRules, const TypedBody &typed) {
  rules = &typeRules;
  body = &typed;
  values.resize(body->body().values.size());
  for (auto [index, value] : llvm::enumerate(values))
    value = {.reborrow = ValueId(index), .memory = ValueId(index)};
  for (BlockId block : body->dominators().reachableBlocks()) {
    for (uint32_t index = 0; index < typed[block].numArguments; ++index)
      addArgument(typed[block].argument(index));
    for (const Op &op : body->opsOf(block))
      for (unsigned index = 0; index < op.numResults(); ++index)
        addResult(op, op.result(index));
  }
}
