// The walk over a body: its operands, blocks and branches.

#include "FunctionLowering.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

void lower::lowerFunction(ModuleLowering &parent, const Function &function,
                          StringRef symbol, StringRef linkage) {
  absl::StatusOr<NativeSignature> signature =
      parent.types.signatureOf(function.type);
  if (signature.ok() && function.body->blocks.empty())
    signature = absl::InvalidArgumentError("it has no blocks");
  if (!signature.ok()) {
    parent.diagnostics.report(Diag::CannotLower, function.location,
                              "this function", messageOf(signature.status()));
    return;
  }
  FunctionWriter writer(parent.writer, linkage, symbol, *signature);
  FunctionLowering(parent, *function.body, *signature, writer).run();
  writer.finish();
}

void FunctionLowering::fail(const Twine &reason) {
  if (std::exchange(hasFailed, true))
    return;
  std::string subject = "this block";
  if (instruction)
    subject = instruction->opcode == Opcode::Unknown
                  ? "this instruction"
                  : "'" + infoOf(instruction->opcode).mnemonic.str() + "'";
  parent.diagnostics.report(Diag::CannotLower, location, subject, reason.str());
}

const NativeType *FunctionLowering::check(const NativeTypes::Result &type) {
  if (!type.ok())
    fail(messageOf(type.status()));
  return type.value_or(types.empty);
}

NativeValue FunctionLowering::valueAt(size_t position,
                                      const NativeType *undefined) {
  if (phrase.isKind(position, OperandKind::Value)) {
    ValueId id(phrase.operands[position]);
    if (!id)
      return NativeValue::zero(
          undefined ? undefined : lower(phrase.annotationOf(position)));
    if (values[id.index].type)
      return values[id.index];
  }
  fail("an operand is not defined");
  return {types.empty};
}

NativeValue FunctionLowering::operand(unsigned n) {
  return valueAt(phrase.find(OperandKind::Value, n));
}

NativeValue FunctionLowering::convert(NativeValue value,
                                      const NativeType *type) {
  if (!value.type->hasSameLeaves(*type)) {
    fail("an operand has another layout than is needed");
    return NativeValue::zero(type);
  }
  value.type = type;
  return value;
}

FunctionLowering::Values
FunctionLowering::operandsAs(size_t position,
                             ArrayRef<const NativeType *> wanted) {
  Values found;
  for (; position < phrase.operands.size() &&
         !phrase.isKind(position, OperandKind::Block);
       ++position) {
    if (!phrase.isKind(position, OperandKind::Value))
      continue;
    if (found.size() == wanted.size()) {
      fail("there are too many operands");
      break;
    }
    const NativeType *type = wanted[found.size()];
    found.push_back(convert(valueAt(position, type), type));
  }
  for (const NativeType *type : wanted.drop_front(found.size())) {
    fail("there are too few operands");
    found.push_back(NativeValue::zero(type));
  }
  return found;
}

FunctionLowering::Values FunctionLowering::allOperands() {
  Values found;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds))
    if (kind == OperandKind::Value)
      found.push_back(valueAt(position));
  return found;
}

NativeValue FunctionLowering::addressOperand(unsigned n) {
  NativeValue address = operand(n);
  if (address.type->kind == Kind::Address)
    return address;
  fail("an operand is not an address");
  return NativeValue::zero(types.address(types.empty));
}

std::optional<size_t>
FunctionLowering::findMember(const NativeType *type, Kind kind,
                             std::optional<size_t> position) {
  if (!position)
    position = std::min(phrase.find(OperandKind::Member),
                        phrase.find(OperandKind::Number));
  size_t index = SIZE_MAX;
  if (phrase.isKind(*position, OperandKind::Number)) {
    index = phrase.operands[*position];
  } else if (phrase.isKind(*position, OperandKind::Member)) {
    // As in `Optional.some!enumelt.1`.
    StringRef path = context[NameId(phrase.operands[*position])];
    auto found = type->membersByName.find(
        path.split('!').first.rsplit('.').second.trim('`'));
    if (found != type->membersByName.end())
      index = found->second;
  }
  if (type->kind == kind && index < type->members.size())
    return index;
  fail("the operand has no such member");
  return std::nullopt;
}

void FunctionLowering::define(ArrayRef<NativeValue> results) {
  if (results.size() != instruction->numResults)
    return fail("it has the wrong number of results");
  for (auto [index, result] : llvm::enumerate(results)) {
    values[instruction->result(index).index] = result;
    numWords += result.words.size();
  }
}

static std::string labelOf(BlockId id) { return "bb" + llvm::utostr(id.index); }

SmallVector<const NativeType *, 4>
FunctionLowering::argumentTypesOf(BlockId id) {
  SmallVector<const NativeType *, 4> argumentTypes;
  if (!id)
    fail("a block is missing");
  else
    for (const Value &argument : body.argumentsOf(body.blocks[id.index]))
      argumentTypes.push_back(lower(argument.type));
  return argumentTypes;
}

void FunctionLowering::jump(BlockId target, ArrayRef<NativeValue> arguments) {
  SmallVector<const NativeType *, 4> wanted = argumentTypesOf(target);
  if (wanted.size() != arguments.size())
    fail("a block is given the wrong number of arguments");
  if (hasFailed)
    return;
  BlockState &state = blocks[target.index];
  if (!std::exchange(state.isReached, true)) {
    reached.push_back(target);
    for (auto [index, type] : llvm::enumerate(wanted)) {
      NativeValue &value =
          values[body.blocks[target.index].argument(index).index];
      value = writer.freshValue(type);
      for (const Word &word : value.words)
        state.phis.emplace_back(word, "");
    }
  }
  auto *phi = state.phis.begin();
  for (auto [argument, type] : llvm::zip(arguments, wanted))
    for (const Word &word : convert(argument, type).words) {
      std::string &incoming = phi++->second;
      incoming += (incoming.empty() ? " [ " : ", [ ") + word.text + ", %" +
                  writer.currentLabel + " ]";
      ++numWords;
    }
  writer.emit("br label %" + labelOf(target));
}

void FunctionLowering::lowerBranch(unsigned n) {
  BlockId target = phrase.block(n);
  jump(target, operandsAs(phrase.find(OperandKind::Block, n) + 1,
                          argumentTypesOf(target)));
}

// Each edge gets a block of its own, so that no phi has a predecessor twice.
void FunctionLowering::lowerConditionalBranch() {
  NativeValue condition =
      convert(operand(), types.scalar(ScalarType::integer(1)));
  std::string edges[] = {writer.freshLabel(), writer.freshLabel()};
  writer.branch(condition.words[0], edges[0], edges[1]);
  for (auto [index, edge] : llvm::enumerate(edges)) {
    writer.startBlock(edge);
    lowerBranch(index);
  }
}

void FunctionLowering::lowerSwitch() {
  NativeValue subject = operand();
  bool isEnum = instruction->opcode == Opcode::SwitchEnum;
  if (subject.type->kind != (isEnum ? Kind::Enum : Kind::Scalar) ||
      !subject.words[0].type.starts_with("i"))
    return fail("the operand is not an enum or an integer");

  // A chain of tests, which LLVM turns back into a switch.
  size_t key = 0;
  for (auto [position, kind] : llvm::enumerate(phrase.shape.kinds)) {
    if (kind == (isEnum ? OperandKind::Member : OperandKind::Value))
      key = position;
    if (kind != OperandKind::Block || hasFailed)
      continue;
    BlockId target(phrase.operands[position]);
    size_t numArguments = body.blocks[target.index].numArguments;
    if (phrase.shape.pieces[position].contains("default"))
      return jump(target, ArrayRef(subject).take_front(numArguments));

    Word tag;
    Values payload;
    if (!isEnum)
      tag = convert(valueAt(key), subject.type).words[0];
    else if (auto index = findMember(subject.type, Kind::Enum, key)) {
      tag.text = llvm::utostr(*index);
      payload.push_back(subject.member(*index));
    }
    std::string match = writer.freshLabel(), next = writer.freshLabel();
    Word isMatch = writer.emit("i1", "icmp eq " + subject.words[0].typed() +
                                         ", " + tag.text);
    writer.branch(isMatch, match, next);
    writer.startBlock(match);
    jump(target, ArrayRef(payload).take_front(numArguments));
    writer.startBlock(next);
  }
  writer.trap("no case matches");
}

/// A block that ends in one of Swift's fatal errors needs only to trap,
/// whatever it takes to build the message.
std::optional<StringRef>
FunctionLowering::findFatalError(const Block &block) const {
  static constexpr std::pair<StringRef, StringRef> reasons[] = {
      {"_fatalErrorForwardModeDifferentiationDisabled",
       "this JVP was compiled without forward-mode differentiation"},
      {"$ss17_assertionFailure", "an assertion failed"},
      {"$ss18_fatalErrorMessage", "an assertion failed"}};
  ArrayRef<Instruction> instructions = body.instructionsOf(block);
  if (instructions.back().opcode != Opcode::Unreachable)
    return std::nullopt;
  for (const Instruction &candidate : instructions)
    if (NameId callee = context.view(body, candidate).symbol())
      for (auto [prefix, reason] : reasons)
        if (context[callee].starts_with(prefix))
          return reason;
  return std::nullopt;
}

void FunctionLowering::lowerBlock(BlockId id) {
  const Block &block = body.blocks[id.index];
  ArrayRef<Instruction> instructions = body.instructionsOf(block);
  instruction = nullptr;
  location = block.location;
  const Instruction *terminator =
      llvm::find_if(instructions, [](const Instruction &candidate) {
        return infoOf(candidate.opcode).isTerminator();
      });
  if (instructions.end() - terminator != 1)
    return fail("it does not end in its only terminator");

  writer.startBlock(labelOf(id));
  blocks[id.index].phiPosition = writer.body.size();
  if (std::optional<StringRef> reason = findFatalError(block))
    return writer.trap(*reason);
  for (const Instruction &next : instructions) {
    instruction = &next;
    location = body.locationOf(next);
    phrase = context.view(body, next);
    lowerInstruction();
    if (writer.body.size() + numWords * sizeof(Word) > limits::loweredSize)
      fail("the function's LLVM IR would be too large");
    if (hasFailed)
      return;
  }
}

void FunctionLowering::insertPhis() {
  std::string text;
  size_t copied = 0;
  for (BlockId id : reached) {
    const BlockState &state = blocks[id.index];
    text += StringRef(writer.body).slice(copied, state.phiPosition);
    copied = state.phiPosition;
    for (const auto &[word, incoming] : state.phis)
      text += "  " + word.text + " = phi " + word.type + incoming + "\n";
  }
  writer.body = text + writer.body.substr(copied);
}

void FunctionLowering::run() {
  location = body.blocks[0].location;
  jump(BlockId(0), writer.arguments);
  for (size_t next = 0; next < reached.size() && !hasFailed; ++next)
    lowerBlock(reached[next]);
  if (!hasFailed)
    insertPhis();
}
