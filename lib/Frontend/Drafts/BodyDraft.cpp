// Mutable copies of phrases and bodies.

#include "Drafts.h"
#include "witness/IR/Typed/Dominators.h"

using namespace witness;

PhraseDraft::PhraseDraft(const PhraseView &phrase)
    : end(phrase.shape.pieces.back()) {
  for (auto [before, kind, operand] :
       llvm::zip(phrase.shape.pieces, phrase.shape.kinds, phrase.operands))
    parts.push_back({before.str(), kind, operand});
}

static PhraseBuilder layOut(const PhraseDraft &draft) {
  PhraseBuilder builder;
  for (const PhraseDraft::Part &part : draft.parts)
    builder.add(part.before).add(part.kind, part.operand);
  builder.add(draft.end);
  return builder;
}

Phrase PhraseDraft::finish(Context &context) const {
  return context.getPhrase(layOut(*this));
}

PhraseDraft witness::withoutDebugInformation(Context &context,
                                             const PhraseView &phrase) {
  ShapeId code = context.getShape(phrase.shape.withoutDebugInformation());
  return PhraseDraft({context[code], phrase.operands.data()});
}

BodyDraft::BodyDraft(Context &context, const Body &source)
    : context(context), source(source), values(source.values) {
  for (const Value &value : values)
    if (value.name && value.name.isNumber())
      nextNumber = std::max(nextNumber, value.name.number() + 1);
  for (auto [index, block] : llvm::enumerate(source.blocks)) {
    BlockDraft &draft = blocks.emplace_back(
        BlockDraft{BlockId(index), block.label, {}, {}, block.location});
    for (uint32_t n = 0; n < block.numArguments; ++n)
      draft.arguments.push_back(block.argument(n));
    for (const Instruction &instruction : source.instructionsOf(block)) {
      draft.instructions.push_back(
          {instruction.opcode,
           PhraseDraft(context.view(source, instruction)),
           {},
           source.locationOf(instruction)});
      for (uint32_t n = 0; n < instruction.numResults; ++n)
        draft.instructions.back().results.push_back(instruction.result(n));
    }
  }
}

ValueId BodyDraft::addValue() {
  uint32_t number = nextNumber++;
  values.push_back(
      {number <= LocalName::maxNumber
           ? LocalName::numbered(number)
           : LocalName::named(context.getName("v" + std::to_string(number)))});
  return ValueId(values.size() - 1);
}

void BodyDraft::renumber() {
  nextNumber = 0;
  auto number = [&](ArrayRef<ValueId> defined) {
    for (ValueId value : defined)
      values[value.index].name = LocalName::numbered(nextNumber++);
  };
  for (auto [index, block] : llvm::enumerate(blocks)) {
    if (block.label)
      block.label = LocalName::numbered(index);
    number(block.arguments);
    for (const InstructionDraft &instruction : block.instructions)
      number(instruction.results);
  }
}

const Body *BodyDraft::finishIn(Context &memory) const {
  std::vector<ValueId> newValues(values.size());
  std::vector<BlockId> newBlocks(source.blocks.size());
  uint32_t numValues = 0;
  for (auto [index, block] : llvm::enumerate(blocks)) {
    newBlocks[block.id.index] = BlockId(index);
    for (ValueId argument : block.arguments)
      newValues[argument.index] = ValueId(numValues++);
    for (const InstructionDraft &instruction : block.instructions)
      for (ValueId result : instruction.results)
        newValues[result.index] = ValueId(numValues++);
  }
  auto update = [&](PhraseDraft::Part part) -> std::optional<uint32_t> {
    if (part.kind == OperandKind::Block)
      part.operand = newBlocks[part.operand].index;
    else if (part.kind == OperandKind::Value && ValueId(part.operand))
      part.operand = newValues[part.operand].index;
    else
      return part.operand;
    return ValueId(part.operand) ? std::optional(part.operand) : std::nullopt;
  };

  BodyBuilder builder(memory);
  for (const BlockDraft &block : blocks) {
    builder.addBlock(block.label, block.location);
    for (ValueId argument : block.arguments)
      builder.addArgument(values[argument.index]);
    for (const InstructionDraft &instruction : block.instructions) {
      builder.addInstruction(
          instruction.opcode,
          context.getShape(layOut(instruction.phrase).shapeText()),
          instruction.results.size(), instruction.location);
      for (ValueId result : instruction.results)
        builder.addResult(values[result.index].name);
      for (const PhraseDraft::Part &part : instruction.phrase.parts) {
        std::optional<uint32_t> operand = update(part);
        if (!operand)
          return nullptr;
        *builder.addOperands(1) = *operand;
      }
    }
  }
  return builder.finish();
}

bool witness::hasForwardUse(const Context &context, const Body &body) {
  // Two blocks have only one order.
  if (body.blocks.size() <= 2)
    return false;
  for (const Instruction &instruction : body.instructions) {
    PhraseView phrase = context.view(body, instruction);
    for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
      if (kind == OperandKind::Value && ValueId(operand) &&
          operand >= instruction.firstResult)
        return true;
  }
  return false;
}

BodyDraft witness::orderBlocks(Context &context, const Body &body) {
  Cfg cfg;
  cfg.compute(context, body);
  Dominators dominators;
  dominators.compute(cfg);

  // A block moves only as far up as the first block that it dominates.
  BodyDraft draft(context, body);
  std::vector<BlockDraft> source = std::exchange(draft.blocks, {});
  std::vector<bool> isPlaced(source.size());
  for (bool isReachable : {true, false})
    for (uint32_t index = 0; index < source.size(); ++index) {
      if (dominators.isReachable(BlockId(index)) != isReachable)
        continue;
      SmallVector<BlockId> chain;
      for (BlockId block(index); block && !isPlaced[block.index];
           block = dominators.immediateDominator(block))
        chain.push_back(block);
      for (BlockId block : llvm::reverse(chain)) {
        isPlaced[block.index] = true;
        draft.blocks.push_back(std::move(source[block.index]));
      }
    }
  return draft;
}
