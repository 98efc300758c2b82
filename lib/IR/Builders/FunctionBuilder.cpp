// Blocks, values and instructions in general. InstructionHelpers.cpp has the
// calls for particular instructions.

#include "witness/IR/Builders/FunctionBuilder.h"
#include "OperandLayout.h"
#include "witness/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using llvm::Twine;

FunctionBuilder::FunctionBuilder(Builder &builder, StringRef name, TypeId type,
                                 const FunctionOptions &options)
    : builder(builder), context(builder.context),
      identity(context.copy<char>(ArrayRef('f')).data()),
      replaces(options.replace),
      hasOwnership(llvm::is_contained(options.attributes, "ossa")) {
  builder.checkFunction(name, type, options.linkage);
  PhraseBuilder attributes;
  for (StringRef attribute : options.attributes)
    if (builder.checkKeyword(attribute))
      attributes.add(attributes.text.empty() ? "[" : " [")
          .add(attribute)
          .add(']');
  if (!isHealthy())
    return;
  function = {{context.getName(name), type, options.linkage}};
  if (TypeId signature = signatureOf(context, type);
      signature != context.canonical(signature))
    scope = signature;
  if (!options.attributes.empty())
    function.attributes = context.getPhrase(attributes);
  ArrayRef<TypeId> &arguments = builder.entryArguments[{type, hasOwnership}];
  if (arguments.empty())
    arguments = computeEntryArguments();
  addBlock(arguments);
}

ArrayRef<TypeId> FunctionBuilder::computeEntryArguments() {
  TypeId type = context.canonical(function.type);
  if (!FunctionType::decode(context, type)->applySubstitutions(context)) {
    fail("the substitutions in the function's type do not fit its pattern");
    return {};
  }
  TypeRules &rules = builder.rules();
  SmallVector<TypeId, 4> arguments;
  for (const Passed &passed : rules.callOf(type)->arguments) {
    bool isMarked = hasOwnership && !rules.isAddress(passed.type);
    arguments.push_back(
        context.getModified(isMarked ? passed.convention : Modifier::None,
                            rules.asWritten(passed.type)));
  }
  return context.copy<TypeId>(arguments);
}

ValueRef FunctionBuilder::fail(const Twine &message) {
  builder.fail(message);
  isHealthy();
  return {};
}

bool FunctionBuilder::failLocal(StringRef what, const void *owner) {
  fail(what + (owner && owner != identity ? " is from another function"
                                          : " is missing"));
  return false;
}

BlockRef FunctionBuilder::addBlock(ArrayRef<TypeId> argumentTypes) {
  builder.checkTypes(argumentTypes);
  if (!isHealthy())
    return {};
  blocks.push_back({uint32_t(values.size()), uint32_t(argumentTypes.size())});
  blocks.back().location = location;
  for (TypeId type : argumentTypes) {
    TypeNode node = context[type];
    bool isOwnership =
        node.is(Modifier::Owned) || node.is(Modifier::Guaranteed);
    type = context.canonical(isOwnership ? node[0] : type, scope);
    values.push_back({type, inScope(type),
                      isOwnership && hasOwnership ? node.name() : NameId()});
  }
  return {identity, uint32_t(blocks.size() - 1)};
}

void FunctionBuilder::setBlock(BlockRef block) {
  if (checkBlock(block.function, block.index))
    currentBlock = block.index;
}

ValueRef FunctionBuilder::argument(BlockRef block, uint32_t index) {
  if (!checkBlock(block.function, block.index))
    return {};
  if (index >= blocks[block.index].numArguments)
    return fail("the block has no argument " + Twine(index));
  return {identity, blocks[block.index].firstArgument + index};
}

/// The text between the quotes of a string literal.
static std::string escape(StringRef bytes) {
  std::string text;
  for (char c : bytes) {
    if (c == '"' || c == '\\')
      text += {'\\', c};
    else if (uint8_t(c) < ' ' || c == '\x7F')
      text += "\\u{" + llvm::utohexstr(c) + "}";
    else
      text += c;
  }
  return text;
}

/// Takes the operands that are a name, and the flags and keywords.
bool FunctionBuilder::addText(const Operand &operand) {
  StringRef text = operand.text;
  auto add = [&](OperandKind kind, StringRef name) {
    outline += char(kind);
    operandWords.push_back(context.getName(name).index);
    return true;
  };
  switch (operand.kind) {
  case Operand::Kind::Symbol:
    return builder.checkSymbol(text) && add(OperandKind::Symbol, text);
  case Operand::Kind::Member: {
    auto [path, suffix] = text.split('!');
    return builder.checkSymbol(path) &&
           (path.size() == text.size() || builder.checkSymbol(suffix)) &&
           add(OperandKind::Member, text);
  }
  case Operand::Kind::String:
    if (llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
      return add(OperandKind::String, text);
    return add(OperandKind::String, escape(text));
  case Operand::Kind::Keyword:
    outline += text;
    return (text.size() == 1 && StringRef(",():").contains(text[0])) ||
           builder.checkKeyword(text);
  case Operand::Kind::Flag:
    outline.append({"[", text});
    if (IndexSubsetId indices(operand.number); indices) {
      if (!context.contains(indices))
        return builder.fail("the indices are from another context");
      for (uint32_t index : context[indices]) {
        outline.append({' ', char(OperandKind::Number)});
        operandWords.push_back(index);
      }
    }
    outline += ']';
    return builder.checkKeyword(text);
  default:
    return builder.fail("there is no such kind of operand");
  }
}

/// Appends to `operandWords` and `outline`.
bool FunctionBuilder::addOperand(const Operand &operand) {
  // The reader takes longer numbers as text.
  constexpr uint64_t maxNumber = 999'999'999;
  auto add = [&](OperandKind kind, uint32_t word) {
    outline += char(kind);
    operandWords.push_back(word);
    return true;
  };
  auto addLiteral = [&](const std::string &text) {
    return add(OperandKind::Literal, context.getName(text).index);
  };
  TypeId type(operand.number);
  switch (operand.kind) {
  case Operand::Kind::Value:
    return checkValue(operand.function, operand.number) &&
           add(OperandKind::Value, operand.number);
  case Operand::Kind::Block:
    return checkBlock(operand.function, operand.number) &&
           add(OperandKind::Block, operand.number);
  case Operand::Kind::Type:
    return builder.checkType(type) &&
           add(OperandKind::Type, inScope(type).index);
  case Operand::Kind::FormalType:
    return builder.checkObjects(type) &&
           add(OperandKind::FormalType, inScope(type).index);
  case Operand::Kind::Substitutions:
    return builder.checkNode(type, TypeKind::List, TypeKind::List,
                             "a list of types") &&
           builder.checkObjects(context[type].children()) &&
           add(OperandKind::Substitutions, inScope(type).index);
  case Operand::Kind::Signature:
    return builder.checkNode(type, TypeKind::Signature, TypeKind::Signature,
                             "a signature") &&
           add(OperandKind::Signature, type.index);
  case Operand::Kind::Integer:
    return operand.number <= maxNumber
               ? add(OperandKind::Number, operand.number)
               : addLiteral(llvm::itostr(operand.number));
  case Operand::Kind::FloatBits:
    return addLiteral("0x" + llvm::utohexstr(operand.number));
  default:
    return addText(operand);
  }
}

ShapeId FunctionBuilder::shapeOfOutline(Opcode opcode) {
  ShapeId &shape = builder.shapes[outline];
  if (shape)
    return shape;
  if (std::optional<std::string> text =
          layOutOperands(opcode, outline.substr(sizeof(opcode))))
    return shape = context.getShape(*text);
  const OpcodeInfo &info = infoOf(opcode);
  fail("the operands do not fit '" + info.mnemonic + " " + info.syntax + "'");
  return {};
}

bool FunctionBuilder::canAppend(Opcode opcode) {
  return !blocks[currentBlock].isTerminated ||
         fail("'" + infoOf(opcode).mnemonic +
              "' comes after the terminator of bb" + Twine(currentBlock));
}

ValueRef FunctionBuilder::append(Opcode opcode, ShapeId shape,
                                 uint32_t firstOperand,
                                 ArrayRef<TypeId> resultTypes) {
  PendingBlock &block = blocks[currentBlock];
  block.isTerminated = infoOf(opcode).isTerminator();
  uint32_t firstResult = values.size();
  (block.last == UINT32_MAX ? block.first : instructions[block.last].next) =
      instructions.size();
  block.last = instructions.size();
  instructions.push_back(
      {{opcode, uint16_t(resultTypes.size()), firstResult, shape, firstOperand},
       location});
  for (TypeId type : resultTypes)
    values.push_back({context.canonical(type, scope)});
  return resultTypes.empty() ? ValueRef() : ValueRef{identity, firstResult};
}

ValueRef FunctionBuilder::instruction(Opcode opcode, ArrayRef<Operand> operands,
                                      ArrayRef<TypeId> resultTypes) {
  builder.checkTypes(resultTypes);
  if (!isHealthy())
    return {};
  if (opcode >= Opcode::Unknown)
    return fail("there is no such opcode");
  const OpcodeInfo &info = infoOf(opcode);
  if (!info.allowsResults(resultTypes.size()) ||
      resultTypes.size() > limits::instructionResults)
    return fail("'" + info.mnemonic + "' cannot have " +
                Twine(resultTypes.size()) + " results");
  if (!canAppend(opcode))
    return {};

  uint32_t firstOperand = operandWords.size();
  outline.assign({char(uint16_t(opcode) >> 8), char(opcode)});
  for (const Operand &operand : operands) {
    if (!addOperand(operand))
      return fail("an operand is wrong");
    outline += outlineSeparator;
  }
  ShapeId shape = shapeOfOutline(opcode);
  return shape ? append(opcode, shape, firstOperand, resultTypes) : ValueRef();
}

/// Puts the instructions in the order of their blocks, and numbers the values.
const Body *FunctionBuilder::layOutBody() {
  SmallVector<uint32_t, 32> numbers(values.size());
  uint32_t numValues = 0;
  auto number = [&](uint32_t first, uint32_t count) {
    for (uint32_t index = first; index < first + count; ++index)
      numbers[index] = numValues++;
  };
  for (const PendingBlock &block : blocks) {
    number(block.firstArgument, block.numArguments);
    for (uint32_t at = block.first; at != UINT32_MAX;
         at = instructions[at].next)
      number(instructions[at].firstResult, instructions[at].numResults);
  }

  BodyBuilder &body = builder.bodies;
  for (const PendingBlock &block : blocks) {
    body.addBlock(LocalName::numbered(body.numBlocks()), block.location);
    for (PendingValue value :
         ArrayRef(values).slice(block.firstArgument, block.numArguments))
      body.addArgument({LocalName::numbered(body.numValues()), value.written,
                        value.ownership});
    for (uint32_t at = block.first; at != UINT32_MAX;
         at = instructions[at].next) {
      const PendingInstruction &pending = instructions[at];
      ArrayRef<OperandKind> kinds = context[pending.shape].kinds;
      body.addInstruction(pending.opcode, pending.shape, pending.numResults,
                          pending.location);
      for (uint32_t index = 0; index < pending.numResults; ++index)
        body.addResult(LocalName::numbered(body.numValues()));
      const uint32_t *word = operandWords.data() + pending.firstOperand;
      uint32_t *operand = body.addOperands(kinds.size());
      for (OperandKind kind : kinds) {
        bool isValue = kind == OperandKind::Value && ValueId(*word);
        *operand++ = isValue ? numbers[*word++] : *word++;
      }
    }
  }
  return body.finish();
}

bool FunctionBuilder::checkEarlierFunction(FunctionId earlier) {
  StringRef name = context[function.name];
  if (!earlier)
    return !replaces || builder.findFunction(name);
  const Function &declared = builder.module[earlier];
  if (replaces || (!declared.body && context.canonical(declared.type) ==
                                         context.canonical(function.type)))
    return true;
  return builder.fail("'@" + name +
                          (declared.body
                               ? "' is already defined"
                               : "' is already declared with another type"),
                      absl::StatusCode::kAlreadyExists);
}

absl::Status FunctionBuilder::finish() {
  for (auto [index, block] : llvm::enumerate(blocks))
    if (!block.isTerminated)
      fail("bb" + Twine(index) + " has no terminator");
  FunctionId earlier = builder.module.findFunction(function.name);
  if (isHealthy())
    checkEarlierFunction(earlier);
  if (!isHealthy())
    return !function.name
               ? error
               : absl::Status(error.code(),
                              "in '@" + context[function.name].str() +
                                  "': " + std::string(error.message()));

  function.body = layOutBody();
  if (earlier && !replaces)
    function.linkage = Builder::inheritLinkage(function.linkage,
                                               builder.module[earlier].linkage);
  if (earlier)
    builder.module.replace(earlier, function);
  else
    builder.module.add(function);
  error = absl::FailedPreconditionError("the function is finished");
  return absl::OkStatus();
}
