// Takes instructions and edges out of a body, and mends what that breaks.

#include "BodyEdit.h"

using namespace witness;

bool witness::isAttendant(const TypedBody &body, const Op &op) {
  using enum OpKind;
  return op.is(Marker) || op.is(EndScope) || op.is(DeallocStack) ||
         op.is(EndApply) || (op.is(Release) && body.hasOwnership());
}

BodyEdit::BodyEdit(TypedModule &typed, const TypedBody &body)
    : body(body), typed(typed), context(typed.context),
      draft(context, body.body()), removed(body.ops().size()),
      replacements(body.numValues()), endings(body.numBlocks()),
      joined(body.numBlocks()) {
  annotates = llvm::any_of(body.ops(), [&](const Op &op) {
    return op.is(OpKind::Return) && op.operand(0).value &&
           body.phraseOf(op).annotationOf(0);
  });
}

void BodyEdit::remove(const Op &op) {
  for (SmallVector<const Op *> work = {&op}; !work.empty();) {
    const Op &next = *work.pop_back_val();
    if (isRemoved(next))
      continue;
    removed[body.indexOf(next)] = true;
    for (unsigned n = 0; n < next.numResults(); ++n)
      for (Use use : body.uses(next.result(n)))
        if (isAttendant(body, *use.op))
          work.push_back(use.op);
  }
}

void BodyEdit::removeWithUsers(const Op &op) {
  for (SmallVector<const Op *> work = {&op}; !work.empty();) {
    const Op &next = *work.pop_back_val();
    if (isRemoved(next) || &next == &body.opsOf(next.block).back())
      continue;
    removed[body.indexOf(next)] = true;
    for (unsigned n = 0; n < next.numResults(); ++n)
      for (Use use : body.uses(next.result(n)))
        work.push_back(use.op);
  }
}

bool BodyEdit::isNeeded(const Op &definition) const {
  using enum OpKind;
  bool hasOnlyAttendants = llvm::is_contained(
      {AllocStack, AllocBox, BeginAccess, Copy, Identity, Load, PartialApply},
      definition.kind);
  if (!hasOnlyAttendants && !definition.isRemovableIfUnused())
    return true;
  for (unsigned n = 0; n < definition.numResults(); ++n) {
    ValueId result = definition.result(n);
    if (standIns.contains(result) ||
        llvm::any_of(body.uses(result), [&](Use use) {
          return !isRemoved(*use.op) && !isAttendant(body, *use.op);
        }))
      return true;
  }
  return false;
}

void BodyEdit::removeOrphans() {
  SmallVector<const Op *> work;
  for (const Op &op : body.ops())
    if (isRemoved(op))
      work.push_back(&op);
  while (!work.empty())
    for (const OpOperand &operand : work.pop_back_val()->operands)
      if (const Op *definition = body.definitionOf(operand);
          definition && !isRemoved(*definition) && !isNeeded(*definition)) {
        remove(*definition);
        work.push_back(definition);
      }
}

void BodyEdit::replace(ValueId old, ValueId value) {
  replacements[old.index] = value;
  standIns.insert(value);
}

TypeId BodyEdit::spellable(TypeId type) {
  TypeId scope = signatureOf(context, body.symbol().type);
  type = typed.rules.asWritten(type);
  return type && scope ? nameParameters(context, type, scope) : type;
}

bool BodyEdit::addValue(PhraseDraft &phrase, StringRef before,
                        OpOperand operand) {
  phrase.add(before, OperandKind::Value, operand.value);
  if (operand.value && !annotates)
    return true;
  TypeId type = spellable(operand.type);
  if (type)
    phrase.add("", OperandKind::Annotation, type);
  return bool(type);
}

std::optional<InstructionDraft>
BodyEdit::makeBranch(BlockId target, ArrayRef<OpOperand> arguments) {
  InstructionDraft branch{Opcode::Br};
  branch.phrase.add("", OperandKind::Block, target);
  for (const OpOperand &argument : arguments)
    if (!addValue(branch.phrase, &argument == arguments.begin() ? "(" : ", ",
                  argument))
      return std::nullopt;
  if (!arguments.empty())
    branch.phrase.end = ")";
  return branch;
}

void BodyEdit::branchAlong(const Edge &edge) {
  BlockId block = edge.from;
  const Op &terminator = body.opsOf(block).back();
  size_t n = &edge - body.cfg().successors(block).begin();
  std::vector<InstructionDraft> &ending = endings[block.index];
  if (!ending.empty())
    return;
  SmallVector<OpOperand> arguments(body.argumentsOf(edge));
  for (uint32_t index = arguments.size(); index < body[edge.to].numArguments;
       ++index)
    arguments.push_back({{}, body.typeOf(body[edge.to].argument(index))});

  if (terminator.opcode() != Opcode::SwitchEnum || arguments.size() != 1) {
    addDestroys(terminator, ending);
  } else if (ArrayRef<Case> cases = body.casesOf(terminator);
             n < cases.size() && cases[n].path) {
    InstructionDraft &payload = ending.emplace_back(
        InstructionDraft{Opcode::UncheckedEnumData, {}, {draft.addValue()}});
    hasFailed |= !addValue(payload.phrase, "", terminator.operand(0));
    payload.phrase.add(", ", OperandKind::Member, cases[n].path);
    arguments.front().value = payload.results.front();
  } else {
    arguments.front() = terminator.operand(0);
  }
  if (std::optional<InstructionDraft> branch = makeBranch(edge.to, arguments))
    ending.push_back(*branch);
  else
    hasFailed = true;
  removed[body.indexOf(terminator)] = true;
  if (!hasFailed && body.cfg().predecessors(edge.to).size() == 1 &&
      edge.to.index > 0 && body.dominators().isReachable(block))
    join(edge, arguments);
}

void BodyEdit::makeTrap(BlockId block) {
  for (const Op &op : body.opsOf(block))
    removed[body.indexOf(op)] = true;
  endings[block.index] = {{Opcode::Unreachable}};
}

void BodyEdit::join(const Edge &edge, ArrayRef<OpOperand> arguments) {
  for (auto [n, argument] : llvm::enumerate(arguments))
    if (ValueId parameter = body.argument(n, edge.to))
      replace(parameter, argument);
  joined[edge.from.index] = edge.to;
}

void BodyEdit::joinToPredecessor(BlockId block) {
  const Edge &edge = body.cfg().predecessors(block).front();
  join(edge, body.argumentsOf(edge));
}

void BodyEdit::removeArgument(BlockId block, uint32_t n) {
  SmallVectorImpl<ValueId> &parameters = draft.blocks[block.index].arguments;
  parameters.erase(parameters.begin() + n);
  for (const Edge &edge : body.cfg().predecessors(block)) {
    SmallVector<OpOperand> arguments;
    for (auto [index, argument] : llvm::enumerate(body.argumentsOf(edge)))
      if (llvm::is_contained(parameters, body.argument(index, block)))
        arguments.push_back(argument);
    if (std::optional<InstructionDraft> branch = makeBranch(block, arguments))
      draft[body.opsOf(edge.from).back()] = *branch;
    else
      hasFailed = true;
  }
}

void BodyEdit::removeDebugInformation(const Op &op) {
  if (op.opcode() == Opcode::DebugValue ||
      op.opcode() == Opcode::DebugValueAddr)
    remove(op);
  draft[op].phrase = withoutDebugInformation(context, body.phraseOf(op));
}

void BodyEdit::addDestroys(const Op &op,
                           std::vector<InstructionDraft> &instructions) {
  for (const OpOperand &operand : op.operands) {
    const Op *definition = body.definitionOf(operand);
    if (operand.use != UseKind::Consume ||
        body.ownershipOf(operand) != Ownership::Owned ||
        (definition && isRemoved(*definition)) ||
        standIns.contains(operand.value))
      continue;
    instructions.push_back({Opcode::DestroyValue});
    hasFailed |= !addValue(instructions.back().phrase, "", operand);
  }
}

void BodyEdit::layOutInstructions() {
  for (BlockDraft &block : draft.blocks) {
    const std::vector<InstructionDraft> &ending = endings[block.id.index];
    bool traps = !ending.empty() && ending[0].opcode == Opcode::Unreachable;
    std::vector<InstructionDraft> kept;
    for (const Op &op : body.opsOf(block.id))
      if (!isRemoved(op))
        kept.push_back(std::move(draft[op]));
      else if (!traps && !op.info().isTerminator() && !op.is(OpKind::Release))
        addDestroys(op, kept);
    llvm::append_range(kept, ending);
    block.instructions = std::move(kept);
  }
  // Dominators first, so a chain of blocks ends up in its first.
  for (BlockId first : body.dominators().reachableBlocks()) {
    std::vector<InstructionDraft> &instructions =
        draft.blocks[first.index].instructions;
    for (BlockId next = std::exchange(joined[first.index], {}); next;
         next = std::exchange(joined[next.index], {})) {
      if (!instructions.empty())
        instructions.pop_back();
      llvm::append_range(
          instructions,
          std::exchange(draft.blocks[next.index].instructions, {}));
    }
  }
}

void BodyEdit::dropUnreachableBlocks() {
  std::vector<bool> isReached(draft.blocks.size());
  for (SmallVector<uint32_t> work = {0}; !work.empty();) {
    uint32_t index = work.pop_back_val();
    if (isReached[index])
      continue;
    isReached[index] = true;
    for (const InstructionDraft &instruction : draft.blocks[index].instructions)
      for (const PhraseDraft::Part &part : instruction.phrase.parts)
        if (part.kind == OperandKind::Block)
          work.push_back(part.operand);
  }
  llvm::erase_if(draft.blocks, [&](const BlockDraft &block) {
    return !isReached[block.id.index];
  });
}

ValueId BodyEdit::resolve(ValueId value) const {
  // Only an invalid body has a cycle.
  for (size_t step = 0;
       step < replacements.size() && value.index < replacements.size() &&
       replacements[value.index];
       ++step)
    value = replacements[value.index];
  return value;
}

/// Whether swiftc wants no type after the nth value, having it from elsewhere.
static bool isTypeImplied(const InstructionDraft &instruction, size_t n) {
  using enum OpKind;
  OpKind kind = infoOf(instruction.opcode).kind;
  if (kind == Tuple)
    return instruction.phrase.parts.front().kind == OperandKind::Type;
  return llvm::is_contained(
             {Apply, BeginApply, TryApply, PartialApply, EndApply}, kind) ||
         (n == 0 && llvm::is_contained({Store, CopyAddr, CondBranch}, kind));
}

bool BodyEdit::updateOperands(InstructionDraft &instruction,
                              const std::vector<bool> &isGone) {
  SmallVectorImpl<PhraseDraft::Part> &parts = instruction.phrase.parts;
  for (size_t position = 0, n = 0; position < parts.size(); ++position) {
    if (parts[position].kind != OperandKind::Value)
      continue;
    ValueId value = resolve(ValueId(parts[position].operand));
    bool isUndefined = value.index < isGone.size() && isGone[value.index];
    parts[position].operand = (isUndefined ? ValueId() : value).index;
    bool hasType = isTypeImplied(instruction, n++) ||
                   (position + 1 < parts.size() &&
                    parts[position + 1].kind == OperandKind::Annotation);
    if (!isUndefined || hasType)
      continue;
    TypeId type = spellable(body.typeOf(value));
    if (!type)
      return false;
    parts.insert(parts.begin() + position + 1,
                 {"", OperandKind::Annotation, type.index});
  }
  return true;
}

const Body *BodyEdit::finishIn(Context &memory) {
  layOutInstructions();
  dropUnreachableBlocks();
  std::vector<bool> isGone(body.numValues(), true);
  auto keep = [&](ArrayRef<ValueId> values) {
    for (ValueId value : values)
      if (value.index < isGone.size())
        isGone[value.index] = false;
  };
  for (const BlockDraft &block : draft.blocks) {
    keep(block.arguments);
    for (const InstructionDraft &instruction : block.instructions)
      keep(instruction.results);
  }
  for (BlockDraft &block : draft.blocks)
    for (InstructionDraft &instruction : block.instructions)
      hasFailed |= !updateOperands(instruction, isGone);

  const Body *result = hasFailed ? nullptr : draft.finishIn(memory);
  return result && hasForwardUse(context, *result)
             ? orderBlocks(context, *result).finishIn(memory)
             : result;
}
