// The walk over a body: its operands, blocks and branches.

#include "FunctionLowering.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

void lower::lowerFunction(ModuleLowering &parent, const Function &function,
                          ArrayRef<TypeId> arguments, StringRef symbol,
                          StringRef linkage) {
  Specializer &specializer = parent.specializer;
  const Call *call = specializer.callOf(
      symbolTypeOf(parent.context, function.type), &parent.module, arguments);
  absl::StatusOr<NativeSignature> signature =
      parent.types.signatureOf(call ? call->callee : TypeId());
  absl::StatusOr<const Instance *> instance =
      signature.ok()
          ? specializer.instantiate(function, &parent.module, arguments)
          : signature.status();
  if (!instance.ok())
    signature = instance.status();
  if (signature.ok() && function.body->blocks.empty())
    signature = absl::InvalidArgumentError("it has no blocks");
  if (!signature.ok()) {
    parent.diagnostics.report(Diag::CannotLower, function.location,
                              "this function", messageOf(signature.status()));
    return;
  }
  FunctionWriter writer(parent.writer, linkage, symbol, *signature);
  FunctionLowering(parent, **instance, *signature, writer).run();
  writer.finish();
}

void FunctionLowering::fail(const Twine &reason) {
  if (std::exchange(hasFailed, true))
    return;
  std::string subject = "this block";
  if (op)
    subject = op->is(OpKind::Unknown) ? "this instruction"
                                      : "'" + op->info().mnemonic.str() + "'";
  parent.diagnostics.report(Diag::CannotLower, location, subject, reason.str());
}

const NativeType *FunctionLowering::check(const NativeTypes::Result &type) {
  if (!type.ok())
    fail(messageOf(type.status()));
  return type.value_or(types.empty);
}

NativeValue FunctionLowering::valueOf(const OpOperand &operand,
                                      const NativeType *undefined) {
  if (!operand.value)
    return NativeValue::zero(undefined ? undefined : lower(operand.type));
  if (values[operand.value.index].type)
    return values[operand.value.index];
  fail("an operand is not defined");
  return {types.empty};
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
FunctionLowering::valuesAs(ArrayRef<OpOperand> operands,
                           ArrayRef<const NativeType *> wanted) {
  if (operands.size() != wanted.size())
    fail(operands.size() > wanted.size() ? "there are too many operands"
                                         : "there are too few operands");
  Values found;
  for (auto [index, type] : llvm::enumerate(wanted))
    found.push_back(index < operands.size()
                        ? convert(valueOf(operands[index], type), type)
                        : NativeValue::zero(type));
  return found;
}

FunctionLowering::Values FunctionLowering::allOperands() {
  Values found;
  for (const OpOperand &next : op->operands)
    found.push_back(valueOf(next));
  return found;
}

NativeValue FunctionLowering::addressOperand(unsigned n) {
  NativeValue address = operand(n);
  if (address.type->kind == Kind::Address)
    return address;
  fail("an operand is not an address");
  return NativeValue::zero(types.address(types.empty));
}

bool FunctionLowering::checkMember(const NativeType *type, Kind kind,
                                   uint32_t index) {
  bool hasMember = type->kind == kind && index < type->members.size();
  if (!hasMember)
    fail("the operand has no such member");
  return hasMember;
}

void FunctionLowering::define(ArrayRef<NativeValue> results) {
  // A result that nothing uses need not be named.
  if (results.size() == 1 && op->numResults() == 0)
    return;
  if (results.size() != op->numResults())
    return fail("it has the wrong number of results");
  for (auto [index, result] : llvm::enumerate(results)) {
    values[op->result(index).index] = result;
    numWords += result.words.size();
  }
}

static std::string labelOf(BlockId id) { return "bb" + llvm::utostr(id.index); }

SmallVector<const NativeType *, 4>
FunctionLowering::argumentTypesOf(BlockId id) {
  SmallVector<const NativeType *, 4> argumentTypes;
  for (uint32_t index = 0; index < body[id].numArguments; ++index)
    argumentTypes.push_back(lower(body.typeOf(body[id].argument(index))));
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
      NativeValue &value = values[body[target].argument(index).index];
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

void FunctionLowering::lowerBranch(const Edge &edge) {
  jump(edge.to, valuesAs(body.argumentsOf(edge), argumentTypesOf(edge.to)));
}

// Each edge gets a block of its own, so that no phi has a predecessor twice.
void FunctionLowering::lowerConditionalBranch() {
  NativeValue condition =
      convert(operand(), types.scalar(ScalarType::integer(1)));
  std::string labels[] = {writer.freshLabel(), writer.freshLabel()};
  writer.branch(condition.words[0], labels[0], labels[1]);
  for (auto [label, edge] :
       llvm::zip(labels, body.cfg().successors(op->block))) {
    writer.startBlock(label);
    lowerBranch(edge);
  }
}

void FunctionLowering::lowerSwitch() {
  NativeValue subject = operand();
  bool isEnum = op->is(OpKind::SwitchEnum);
  if (subject.type->kind != (isEnum ? Kind::Enum : Kind::Scalar) ||
      !subject.words[0].type.starts_with("i"))
    return fail("the operand is not an enum or an integer");

  // A chain of tests, which LLVM turns back into a switch.
  ArrayRef<Edge> edges = body.cfg().successors(op->block);
  ArrayRef<Case> cases = isEnum ? body.casesOf(*op) : ArrayRef<Case>();
  size_t numCases = isEnum ? cases.size() : op->operands.size() - 1;
  for (auto [index, edge] : llvm::enumerate(edges)) {
    BlockId target = edge.to;
    size_t numArguments = body[target].numArguments;
    if (index == numCases)
      return jump(target, ArrayRef(subject).take_front(numArguments));

    Word tag;
    Values payload;
    if (!isEnum) {
      tag = convert(operand(1 + index), subject.type).words[0];
    } else if (checkMember(subject.type, Kind::Enum, cases[index].index)) {
      tag.text = llvm::utostr(cases[index].index);
      payload.push_back(subject.member(cases[index].index));
    }
    if (hasFailed)
      return;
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
std::optional<StringRef> FunctionLowering::findFatalError(BlockId block) const {
  if (!body.opsOf(block).back().is(OpKind::Unreachable))
    return std::nullopt;
  Demangler demangler;
  for (const Op &candidate : body.opsOf(block)) {
    if (!candidate.is(OpKind::FunctionRef))
      continue;
    StringRef name = context[body.phraseOf(candidate).symbol()];
    if (name == "_fatalErrorForwardModeDifferentiationDisabled")
      return "this JVP was compiled without forward-mode differentiation";
    if (const mangle::Node *symbol = demangler.parse(name);
        symbol && mangle::getModuleName(*symbol) == "Swift" &&
        llvm::is_contained({"_assertionFailure", "_fatalErrorMessage"},
                           mangle::getBaseName(*symbol)))
      return "an assertion failed";
  }
  return std::nullopt;
}

void FunctionLowering::lowerBlock(BlockId id) {
  ArrayRef<Op> ops = body.opsOf(id);
  op = nullptr;
  location = body[id].location;
  const Op *terminator = llvm::find_if(
      ops, [](const Op &candidate) { return candidate.info().isTerminator(); });
  if (ops.end() - terminator != 1)
    return fail("it does not end in its only terminator");

  writer.startBlock(labelOf(id));
  blocks[id.index].phiPosition = writer.body.size();
  if (std::optional<StringRef> reason = findFatalError(id))
    return writer.trap(*reason);
  for (const Op &next : ops) {
    op = &next;
    location = body.locationOf(next);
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
  location = body[BlockId(0)].location;
  jump(BlockId(0), writer.arguments);
  for (size_t next = 0; next < reached.size() && !hasFailed; ++next)
    lowerBlock(reached[next]);
  if (!hasFailed)
    insertPhis();
}
