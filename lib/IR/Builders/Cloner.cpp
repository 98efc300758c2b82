// Copies a body op by op, so that a pass can change it on the way.

#include "witness/IR/Builders/Cloner.h"

using namespace witness;

bool Cloner::checkSource(Builder &builder, const TypedBody &source) {
  if (!source.isDecodedIn(builder.context))
    return builder.fail("the source is not a decoded body of this context");
  return source.numBlocks() || builder.fail("the source has no body");
}

static SmallVector<StringRef> attributesOfVariant(const TypedBody &source,
                                                  ArrayRef<StringRef> given) {
  SmallVector<StringRef> attributes(given);
  if (source.hasOwnership() && !llvm::is_contained(given, "ossa"))
    attributes.push_back("ossa");
  return attributes;
}

Cloner::Cloner(Builder &builder, const TypedBody &source, StringRef name,
               TypeId type, const FunctionOptions &options)
    : FunctionBuilder(builder, checkSource(builder, source) ? name : "", type,
                      {options.linkage,
                       attributesOfVariant(source, options.attributes),
                       options.replace}),
      source(source), newValues(source.numValues()) {
  if (!isHealthy())
    return;
  newBlocks.resize(source.numBlocks());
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
             name.empty() && checkSource(builder, source)
                 ? builder.context[source.symbol().name]
                 : name,
             source.symbol().type,
             {.linkage = source.symbol().linkage, .replace = name.empty()}) {
  if (!isHealthy())
    return;
  function.attributes = source.symbol().attributes;
  // As they are written, with their ownership and other attributes.
  cloneArguments(BlockId(0));
}

TypeId Cloner::typeOfOld(ValueId old) {
  return builder.rules().asWritten(source.typeOf(old));
}

void Cloner::cloneArguments(BlockId block) {
  PendingBlock &target = blocks[newBlocks[block.index].index];
  target.firstArgument = values.size();
  target.numArguments = source[block].numArguments;
  for (auto [index, argument] :
       llvm::enumerate(source.body().argumentsOf(source[block]))) {
    ValueId old = source[block].argument(index);
    newValues[old.index] = {identity, uint32_t(values.size())};
    values.push_back({typeOfOld(old), argument.type, argument.attributes});
  }
}

void Cloner::replace(ValueId old, ValueRef value) {
  if (old.index >= newValues.size())
    fail("the value to replace is not one of the source's");
  else if (checkValue(value.function, value.index))
    newValues[old.index] = value;
}

void Cloner::replace(const Op &op, ValueRef value) {
  if (!checkOp(op))
    return;
  if (op.numResults() > 1)
    fail("one value cannot replace an op with several results");
  else if (op.numResults())
    replace(op.result(), value);
}

ValueRef Cloner::map(ValueId value) {
  if (value.index < newValues.size() && newValues[value.index])
    return newValues[value.index];
  return fail(value ? "a value is used that was neither cloned nor replaced"
                    : "'undef' can only be cloned with its op");
}

SmallVector<ValueRef, 4> Cloner::map(ArrayRef<OpOperand> operands) {
  SmallVector<ValueRef, 4> mapped;
  for (const OpOperand &operand : operands)
    mapped.push_back(operand.value ? map(operand.value) : ValueRef());
  return mapped;
}

bool Cloner::checkOp(const Op &op) {
  if (!source.contains(op))
    fail("the op is not one of the source's");
  return isHealthy();
}

/// Appends to `operandWords`. Returns whether the values have kept their types.
bool Cloner::cloneOperands(const Op &op, ArrayRef<ValueRef> operands) {
  PhraseView phrase = source.phraseOf(op);
  size_t firstOperand = operandWords.size(), numValues = 0;
  llvm::append_range(operandWords, phrase.operands);
  bool keepsTypes = true;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    uint32_t &word = operandWords[firstOperand + position];
    if (kind == OperandKind::Block) {
      BlockRef target = map(BlockId(word));
      checkBlock(target.function, word = target.index);
    }
    if (kind != OperandKind::Value)
      continue;
    ValueId old(word);
    ValueRef value = operands[numValues++];
    // `undef` stays so unless it is given.
    if ((!value && !old) || !checkValue(value.function, word = value.index))
      continue;
    TypeId before = old ? typeOfOld(old) : op.operands[numValues - 1].type;
    TypeId after = values[value.index].type;
    if (!before || before == after)
      continue;
    keepsTypes = false;
    if (phrase.annotationOf(position) && !op.info().annotatesFormally)
      operandWords[firstOperand + position + 1] =
          (after ? inScope(after) : after).index;
  }
  return keepsTypes;
}

/// Takes out of the shape, and of the last operands, each annotation that has
/// lost its type and each `, scope 7` of another function, which Swift refuses.
ShapeId Cloner::dropStaleOperands(ShapeId id, uint32_t firstOperand) {
  Shape shape = context[id];
  bool keepsScopes = function.name == source.symbol().name;
  llvm::SmallString<64> text;
  uint32_t *kept = operandWords.data() + firstOperand;
  for (auto [position, kind] : llvm::enumerate(shape.kinds)) {
    StringRef piece = shape.pieces[position];
    uint32_t word = operandWords[firstOperand + position];
    if (!keepsScopes && shape.refersToScope(position)) {
      text += piece.rsplit(',').first;
      continue;
    }
    text += piece;
    if (kind == OperandKind::Annotation && !TypeId(word))
      continue;
    text += char(kind);
    *kept++ = word;
  }
  if (kept == operandWords.end())
    return id;
  operandWords.truncate(kept - operandWords.data());
  text += shape.pieces.back();
  return context.getShape(text);
}

ValueRef Cloner::clone(const Op &op) {
  return checkOp(op) ? clone(op, map(op.operands)) : ValueRef();
}

ValueRef Cloner::clone(const Op &op, ArrayRef<ValueRef> operands) {
  if (!checkOp(op) || !canAppend(op.opcode()))
    return {};
  if (operands.size() != op.operands.size())
    return fail("a clone needs as many operands as its op has");
  uint32_t firstOperand = operandWords.size();
  bool keepsTypes = cloneOperands(op, operands);
  if (!isHealthy())
    return {};

  ShapeId shape = dropStaleOperands(op.source->shape, firstOperand);
  SmallVector<TypeId, 2> resultTypes;
  for (unsigned index = 0; index < op.numResults(); ++index)
    resultTypes.push_back(keepsTypes ? typeOfOld(op.result(index)) : TypeId());
  ValueRef first = append(op.opcode(), shape, firstOperand, resultTypes);
  for (unsigned index = 0; index < op.numResults(); ++index)
    newValues[op.result(index).index] = nextResult(first, index);
  // An opcode from a newer compiler may be a terminator.
  blocks[currentBlock].isTerminated |= &op == &source.opsOf(op.block).back();
  return first;
}

absl::Status Cloner::run(function_ref<void(const Op &)> rewrite) {
  if (!isHealthy())
    return finish();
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
