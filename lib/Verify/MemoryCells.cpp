// Divides stack slots and indirect arguments into the parts that a body uses.

#include "MemoryCells.h"

using namespace witness;

/// These bound the work for each use of an address.
static constexpr size_t maxCells = 64, maxDepth = 16;

static std::optional<MemoryEffect> effectOfPassing(const Op &op,
                                                   const Passed &passed) {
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

static std::optional<MemoryEffect> effectOfCall(const Op &op, size_t operand) {
  if (!op.call || operand == 0)
    return std::nullopt;
  // A closure captures the last arguments.
  const Passed &passed =
      op.call->arguments
          .end()[ptrdiff_t(operand) - ptrdiff_t(op.operands.size())];
  if (!op.is(OpKind::PartialApply))
    return effectOfPassing(op, passed);
  if (!op.has(Flag::OnStack) &&
      llvm::is_contained({Modifier::In, Modifier::InGuaranteed},
                         passed.convention))
    return MemoryEffect::Take;
  return std::nullopt;
}

std::optional<MemoryEffect> witness::effectOn(const TypedBody &body,
                                              const Op &op, size_t operand) {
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
  case OpKind::BeginApply:
  case OpKind::TryApply:
  case OpKind::PartialApply:
    return effectOfCall(op, operand);
  case OpKind::Yield:
    return body.signature()
               ? effectOfPassing(op, body.signature()->yields[operand])
               : std::nullopt;
  case OpKind::BeginAccess:
  case OpKind::EndScope:
    return None;
  default:
    return op.opcode() == Opcode::DebugValue ? std::optional(None)
                                             : std::nullopt;
  }
}

void MemoryCells::reset(TypeRules &typeRules, const TypedBody &typed) {
  rules = &typeRules;
  body = &typed;
  cells.clear();
}

Contents MemoryCells::contentsOf(TypeId type) const {
  if (!rules->isKnown(type))
    return Contents::Unknown;
  Triviality triviality = rules->trivialityOf(type, body->environment());
  if (triviality == Triviality::NonTrivial)
    return Contents::Managed;
  const Aggregate *aggregate = rules->aggregateOf(type);
  return triviality == Triviality::Trivial && aggregate &&
                 aggregate->nominal->standard &&
                 aggregate->kind != DeclarationKind::Enum
             ? Contents::Trivial
             : Contents::Unknown;
}

/// Where a variable is initialized on some paths only, the compiler keeps a bit
/// that says whether to destroy it. `[dynamic_lifetime]` marks such a slot, but
/// is lost when the slot becomes an indirect result.
bool MemoryCells::isGuardedByBit(BlockId block) const {
  ArrayRef<Edge> edges = body->cfg().predecessors(block);
  if (edges.size() != 1)
    return false;
  const Op &branch = body->opsOf(edges[0].from).back();
  ValueId condition = branch.operand(0);
  if (!branch.is(OpKind::CondBranch) || !condition)
    return false;
  // The bit is a phi, is loaded, or is truncated from several.
  const Op *definition = body->definitionOf(condition);
  return definition ? definition->is(OpKind::Load) ||
                          (definition->is(OpKind::Builtin) &&
                           definition->operands.size() == 1)
                    : body->blockOf(condition).index != 0;
}

bool MemoryCells::isModelled(const Use &use) const {
  // Memory that holds a case such as `nil` need not be destroyed.
  if (use.op->opcode() == Opcode::LoadBorrow &&
      llvm::any_of(body->uses(use.op->result()), [](const Use &next) {
        return next.op->is(OpKind::SwitchEnum);
      }))
    return false;
  if (use.op->is(OpKind::Store)) {
    const OpOperand &stored = use.op->operand(0);
    const Op *definition = body->definitionOf(stored);
    if ((body->ownershipOf(stored) != Ownership::Owned ||
         (definition && definition->is(OpKind::Enum))) &&
        rules->trivialityOf(stored.type, body->environment()) !=
            Triviality::Trivial)
      return false;
  }
  std::optional<MemoryEffect> effect = effectOn(*body, *use.op, use.operand);
  return effect &&
         !(effect == MemoryEffect::Take && isGuardedByBit(use.op->block));
}

bool MemoryCells::getParts(TypeId type, SmallVectorImpl<TypeId> &parts) const {
  if (rules->getElements(type, parts))
    return true;
  const Aggregate *aggregate = rules->aggregateOf(type);
  if (!aggregate)
    return false;
  // One too many is enough to give up.
  for (const StoredMember &member :
       ArrayRef(aggregate->members).take_front(maxCells + 1))
    parts.push_back(member.type);
  return true;
}

/// `aliases` are addresses of the same memory, which holds a `type`.
MemoryCells::Tracking MemoryCells::divide(Addresses aliases, TypeId type,
                                          unsigned depth) {
  SmallVector<const Op *, 4> projections;
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (const Use &use : body->uses(aliases[next])) {
      const Op &user = *use.op;
      bool isProjection =
          user.is(OpKind::Field) || user.is(OpKind::TupleElement);
      if (isProjection ? user.index == Op::unresolved : !isModelled(use))
        return Tracking::NotModelled;
      if (isProjection && user.numResults())
        projections.push_back(&user);
      else if (user.is(OpKind::BeginAccess) && user.numResults())
        aliases.push_back(user.result());
    }
  }

  uint32_t begin = cells.size() + newCells.size();
  SmallVector<TypeId, 8> parts;
  if (projections.empty())
    newCells.push_back(contentsOf(type));
  else if (!getParts(type, parts))
    return Tracking::NotModelled;
  else if (depth == maxDepth || parts.size() > maxCells)
    return Tracking::TooManyParts;
  for (auto [index, part] : llvm::enumerate(parts)) {
    Addresses addresses;
    for (const Op *projection : projections)
      if (projection->index == index)
        addresses.push_back(projection->result());
    if (Tracking result = divide(std::move(addresses), part, depth + 1);
        result != Tracking::Followed)
      return result;
  }
  for (ValueId alias : aliases)
    newRanges.push_back(
        {alias, {begin, uint32_t(cells.size() + newCells.size())}});
  return newCells.size() <= maxCells ? Tracking::Followed
                                     : Tracking::TooManyParts;
}

MemoryCells::Tracking MemoryCells::track(ValueId root, bool isLent) {
  TypeId type = rules->pointeeOf(body->typeOf(root));
  newCells.clear();
  newRanges.clear();
  if (!body->hasOwnership() || !type)
    return Tracking::NotModelled;
  if (Tracking result = divide({root}, type, 0); result != Tracking::Followed)
    return result;
  if (cells.empty())
    ranges.assign(body->body().values.size(), {});
  for (Contents contents : newCells)
    cells.push_back({root, contents, isLent});
  for (auto [address, range] : newRanges)
    ranges[address.index] = range;
  return Tracking::Followed;
}
