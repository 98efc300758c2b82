// Copies a body op by op, so that a pass can change it on the way.

#include "witness/IR/Builders/Cloner.h"

using namespace witness;

Cloner::Cloner(Builder &builder, const TypedBody &source, StringRef name,
               TypeId type, const FunctionOptions &options)
    : FunctionBuilder(builder, name, type, options), source(source),
      newValues(source.body().values.size()), newBlocks(source.numBlocks()) {
  if (!isHealthy())
    return;
  function.location = source.symbol().location;
  blocks[0].location = source[BlockId(0)].location;
  newBlocks[0] = entryBlock();
  for (uint32_t index = 1; index < source.numBlocks(); ++index) {
    BlockId block(index);
    if (!source.dominators().isReachable(block))
      continue;
    setLocation(source[block].location);
    newBlocks[index] = addBlock();
    cloneArguments(block);
  }
}

Cloner::Cloner(Builder &builder, const TypedBody &source, StringRef name)
    : Cloner(builder, source,
             name.empty() ? builder.context[source.symbol().name] : name,
             source.symbol().type,
             {.linkage = source.symbol().linkage, .replace = name.empty()}) {
  if (!isHealthy())
    return;
  function.attributes = source.symbol().attributes;
  hasOwnership = source.hasOwnership();
  // As they are written, with their ownership and other attributes.
  cloneArguments(BlockId(0));
}

void Cloner::cloneArguments(BlockId block) {
  PendingBlock &target = blocks[newBlocks[block.index].index];
  target.firstArgument = values.size();
  target.numArguments = source[block].numArguments;
  for (auto [index, argument] :
       llvm::enumerate(source.body().argumentsOf(source[block]))) {
    ValueId old = source[block].argument(index);
    newValues[old.index] = {identity, uint32_t(values.size())};
    values.push_back({source.typeOf(old), argument.type, argument.attributes});
  }
}

void Cloner::replace(ValueId old, ValueRef value) {
  if (old.index >= newValues.size())
    fail("the value to replace is not one of the source's");
  else if (checkValue(value.function, value.index))
    newValues[old.index] = value;
}

ValueRef Cloner::map(ValueId value) {
  if (value.index < newValues.size() && newValues[value.index])
    return newValues[value.index];
  return fail("a value is used that was neither cloned nor replaced");
}

SmallVector<ValueRef, 4> Cloner::map(ArrayRef<OpOperand> operands) {
  SmallVector<ValueRef, 4> mapped;
  for (const OpOperand &operand : operands)
    mapped.push_back(map(operand.value));
  return mapped;
}

ValueRef Cloner::clone(const Op &op) {
  SmallVector<ValueRef, 4> operands;
  for (const OpOperand &operand : op.operands)
    operands.push_back(operand.value ? map(operand.value) : ValueRef());
  return clone(op, operands);
}

ValueRef Cloner::clone(const Op &op, ArrayRef<ValueRef> operands) {
  if (operands.size() != op.operands.size())
    return fail("a clone needs as many operands as its op has");
  if (!isHealthy() || !canAppend(op.opcode()))
    return {};

  uint32_t firstOperand = operandWords.size();
  PhraseView phrase = source.phraseOf(op);
  size_t numValues = 0;
  for (auto [kind, word] : llvm::zip(phrase.shape.kinds, phrase.operands)) {
    operandWords.push_back(word);
    if (kind == OperandKind::Block) {
      BlockRef target = map(BlockId(word));
      checkBlock(target.function, operandWords.back() = target.index);
    } else if (kind == OperandKind::Value) {
      // `undef` stays so unless it is given.
      if (ValueRef value = operands[numValues++]; value || ValueId(word))
        checkValue(value.function, operandWords.back() = value.index);
    }
  }
  if (!isHealthy())
    return {};

  SmallVector<TypeId, 2> resultTypes;
  for (unsigned index = 0; index < op.numResults(); ++index)
    resultTypes.push_back(
        builder.rules().asWritten(source.typeOf(op.result(index))));
  ValueRef first =
      append(op.opcode(), op.source->shape, firstOperand, resultTypes);
  for (unsigned index = 0; index < op.numResults(); ++index)
    newValues[op.result(index).index] = nextResult(first, index);
  // An opcode from a newer compiler may be a terminator.
  blocks[currentBlock].isTerminated |= &op == &source.opsOf(op.block).back();
  return first;
}

absl::Status Cloner::run(function_ref<void(const Op &)> rewrite) {
  for (BlockId block : source.dominators().reachableBlocks()) {
    setBlock(map(block));
    for (const Op &op : source.opsOf(block)) {
      if (!isHealthy())
        return finish();
      setLocation(source.locationOf(op));
      rewrite(op);
    }
  }
  return finish();
}
