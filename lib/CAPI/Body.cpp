// Reading bodies in C.

#include "Wrap.h"

using namespace witness;
using namespace witness::capi;

static_assert(WITNESS_NONE == ValueId::none && WITNESS_NONE == Op::unresolved &&
              WitnessOwnershipUnknown == int(Ownership::Unknown) &&
              WitnessUseUnknown == int(UseKind::Unknown) &&
              WitnessEffectsWrites == int(Effects::Writes));

struct WitnessBody {
  Context &context() const { return owner->editor->context; }
  /// Fills in `immediates` and `flags`, unless they are the op's already.
  void listWrittenParts(const Op &op);
  void addImmediates(OperandKind kind, uint32_t word);

  llvm::IntrusiveRefCntPtr<WitnessModule> owner;
  TypedBody typed;
  const Op *listed = nullptr;
  SmallVector<WitnessImmediate, 4> immediates;
  SmallVector<WitnessFlag, 4> flags;
};

static uint32_t memberIndexOf(const Op &op) {
  using enum OpKind;
  return llvm::is_contained(
             {Enum, InjectEnum, Field, Payload, TupleElement, ProjectBox},
             op.kind)
             ? op.index
             : Op::unresolved;
}

void WitnessBody::addImmediates(OperandKind kind, uint32_t word) {
  auto add = [&](WitnessImmediateKind as) -> WitnessImmediate & {
    return immediates.emplace_back(
        WitnessImmediate{.kind = as, .memberIndex = WITNESS_NONE});
  };
  auto addType = [&](TypeId type) {
    add(WitnessImmediateType).type = wrap(context(), typed.resolve(type));
  };
  auto addText = [&](WitnessImmediateKind as, NameId text) {
    add(as).text = wrap(context(), text);
  };
  switch (kind) {
  case OperandKind::Value:
  case OperandKind::Annotation:
  case OperandKind::Block:
    return;
  case OperandKind::Type:
  case OperandKind::FormalType:
    return addType(TypeId(word));
  case OperandKind::Substitutions:
    for (TypeId argument : context()[TypeId(word)].children())
      addType(argument);
    return;
  case OperandKind::Signature:
  case OperandKind::Requirements:
    return addText(WitnessImmediateClause,
                   context().getName(spell(context(), TypeId(word))));
  case OperandKind::Symbol:
    return addText(WitnessImmediateSymbol, NameId(word));
  case OperandKind::Member:
    return addText(WitnessImmediateMember, NameId(word));
  case OperandKind::String:
    return addText(WitnessImmediateString, NameId(word));
  case OperandKind::Literal:
    return addText(WitnessImmediateLiteral, NameId(word));
  case OperandKind::Number:
    add(WitnessImmediateNumber).number = word;
    return;
  }
}

void WitnessBody::listWrittenParts(const Op &op) {
  if (std::exchange(listed, &op) == &op)
    return;
  immediates.clear();
  flags.clear();
  PhraseView phrase = typed.phraseOf(op);
  ArrayRef<Case> cases = typed.casesOf(op);
  SmallVector<uint32_t> starts = {0};
  for (auto [kind, word] : llvm::zip(phrase.shape.kinds, phrase.operands)) {
    addImmediates(kind, word);
    starts.push_back(immediates.size());
    if (kind != OperandKind::Member)
      continue;
    immediates.back().memberIndex =
        cases.empty() ? memberIndexOf(op) : cases.front().index;
    cases = cases.drop_front(!cases.empty());
  }
  for (const WrittenFlag &flag : findFlags(phrase.shape.text)) {
    uint32_t first = starts[flag.firstOperand];
    flags.push_back({wrap(flag.word), first,
                     starts[flag.firstOperand + flag.numOperands] - first});
  }
}

static bool checkBlock(WitnessBody *body, uint32_t block,
                       WitnessStatus *status) {
  return mayRun(status, body) &&
         checkIndex(status, block, body->typed.numBlocks());
}

static bool checkValue(WitnessBody *body, uint32_t value,
                       WitnessStatus *status) {
  return mayRun(status, body) &&
         checkIndex(status, value, body->typed.numValues());
}

/// Null if the call may not go on.
static const Op *findOp(WitnessBody *body, uint32_t instruction,
                        WitnessStatus *status) {
  return mayRun(status, body) &&
                 checkIndex(status, instruction, body->typed.ops().size())
             ? &body->typed.ops()[instruction]
             : nullptr;
}

static WitnessUse describe(const WitnessBody &body, Use use) {
  const OpOperand &operand = use.op->operands[use.operand];
  return {operand.value.index, body.typed.indexOf(*use.op), use.operand,
          wrap(body.context(), operand.type), WitnessUseKind(operand.use)};
}

static WitnessEdge getEdge(ArrayRef<Edge> edges, uint32_t index,
                           WitnessStatus *status) {
  if (!checkIndex(status, index, edges.size()))
    return {};
  const Edge &edge = edges[index];
  return {edge.from.index, edge.to.index, edge.firstArgument,
          edge.numArguments};
}

WitnessBody *witnessBodyCreate(WitnessModule *module, const char *function,
                               WitnessStatus *status) {
  if (!mayRun(status, module, function))
    return nullptr;
  absl::StatusOr<TypedBody> typed = module->editor->decode(function);
  return report(status, typed.status())
             ? new WitnessBody{module, std::move(*typed)}
             : nullptr;
}

void witnessBodyDestroy(WitnessBody *body) { delete body; }

WitnessBodyInfo witnessBodyGetInfo(WitnessBody *body, WitnessStatus *status) {
  if (!mayRun(status, body))
    return {};
  const TypedBody &typed = body->typed;
  return {uint32_t(typed.numBlocks()), uint32_t(typed.ops().size()),
          uint32_t(typed.numValues()), typed.hasOwnership()};
}

WitnessBlockInfo witnessBodyGetBlock(WitnessBody *body, uint32_t block,
                                     WitnessStatus *status) {
  if (!checkBlock(body, block, status))
    return {};
  const TypedBody &typed = body->typed;
  BlockId id(block);
  LoopId loop = typed.loops().innermostOf(id);
  return {typed[id].firstArgument,
          typed[id].numArguments,
          typed[id].firstInstruction,
          typed[id].numInstructions,
          uint32_t(typed.cfg().successors(id).size()),
          uint32_t(typed.cfg().predecessors(id).size()),
          typed.dominators().immediateDominator(id).index,
          loop ? typed.loops()[loop].header.index : WITNESS_NONE,
          typed.loops().depthOf(id),
          typed.dominators().isReachable(id)};
}

WitnessEdge witnessBodyGetSuccessor(WitnessBody *body, uint32_t block,
                                    uint32_t index, WitnessStatus *status) {
  if (!checkBlock(body, block, status))
    return {};
  return getEdge(body->typed.cfg().successors(BlockId(block)), index, status);
}

WitnessEdge witnessBodyGetPredecessor(WitnessBody *body, uint32_t block,
                                      uint32_t index, WitnessStatus *status) {
  if (!checkBlock(body, block, status))
    return {};
  return getEdge(body->typed.cfg().predecessors(BlockId(block)), index, status);
}

bool witnessBodyDominates(WitnessBody *body, uint32_t dominator, uint32_t block,
                          WitnessStatus *status) {
  return checkBlock(body, dominator, status) &&
         checkBlock(body, block, status) &&
         body->typed.dominators().dominates(BlockId(dominator), BlockId(block));
}

WitnessInstructionInfo witnessBodyGetInstruction(WitnessBody *body,
                                                 uint32_t instruction,
                                                 WitnessStatus *status) {
  const Op *op = findOp(body, instruction, status);
  if (!op)
    return {};
  body->listWrittenParts(*op);
  auto [file, line, column] =
      resolve(body->context(), body->typed.locationOf(*op));
  return {wrap(body->typed.mnemonicOf(*op)),
          op->block.index,
          op->result().index,
          uint32_t(op->numResults()),
          uint32_t(op->operands.size()),
          uint32_t(body->immediates.size()),
          uint32_t(body->flags.size()),
          memberIndexOf(*op),
          WitnessEffects(op->effects()),
          file,
          line,
          column};
}

WitnessUse witnessBodyGetOperand(WitnessBody *body, uint32_t instruction,
                                 uint32_t index, WitnessStatus *status) {
  const Op *op = findOp(body, instruction, status);
  if (!op || !checkIndex(status, index, op->operands.size()))
    return {};
  return describe(*body, {op, index});
}

WitnessImmediate witnessBodyGetImmediate(WitnessBody *body,
                                         uint32_t instruction, uint32_t index,
                                         WitnessStatus *status) {
  const Op *op = findOp(body, instruction, status);
  if (!op)
    return {};
  body->listWrittenParts(*op);
  return checkIndex(status, index, body->immediates.size())
             ? body->immediates[index]
             : WitnessImmediate{};
}

WitnessFlag witnessBodyGetFlag(WitnessBody *body, uint32_t instruction,
                               uint32_t index, WitnessStatus *status) {
  const Op *op = findOp(body, instruction, status);
  if (!op)
    return {};
  body->listWrittenParts(*op);
  return checkIndex(status, index, body->flags.size()) ? body->flags[index]
                                                       : WitnessFlag{};
}

bool witnessBodyMatchCall(WitnessBody *body, uint32_t instruction,
                          WitnessCall *found, WitnessStatus *status) {
  const Op *op = findOp(body, instruction, status);
  std::optional<DirectCall> call =
      op ? body->typed.matchCall(*op) : std::nullopt;
  if (call && found)
    *found = {wrap(call->name),
              uint32_t(call->arguments.data() - op->operands.data()),
              uint32_t(call->arguments.size())};
  return call.has_value();
}

WitnessValueInfo witnessBodyGetValue(WitnessBody *body, uint32_t value,
                                     WitnessStatus *status) {
  if (!checkValue(body, value, status))
    return {};
  const TypedBody &typed = body->typed;
  ValueId id(value);
  const Op *definition = typed.definitionOf(id);
  return {wrap(body->context(), typed.typeOf(id)),
          WitnessOwnership(typed.ownershipOf(id)),
          definition ? typed.indexOf(*definition) : WITNESS_NONE,
          typed.blockOf(id).index, uint32_t(typed.uses(id).size())};
}

WitnessUse witnessBodyGetUse(WitnessBody *body, uint32_t value, uint32_t index,
                             WitnessStatus *status) {
  if (!checkValue(body, value, status))
    return {};
  ArrayRef<Use> uses = body->typed.uses(ValueId(value));
  return checkIndex(status, index, uses.size()) ? describe(*body, uses[index])
                                                : WitnessUse{};
}
