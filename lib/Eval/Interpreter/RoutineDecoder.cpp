// Decodes blocks and control flow, and keeps the registers.

#include "RoutineDecoder.h"
#include "witness/IR/FunctionType.h"

#include <numeric>

using namespace witness;

void witness::decode(Loader &loader, const Body &body, const Generics &generics,
                     Routine &routine) {
  RoutineDecoder(loader, body, generics, routine).run();
}

void RoutineDecoder::run() {
  routine.registers.resize(body.values.size());
  registerOf.resize(body.values.size());
  std::iota(registerOf.begin(), registerOf.end(), 0);
  undefined = addRegister();
  discarded = addRegister();
  if (!body.blocks.empty())
    routine.numArguments = body.blocks[0].numArguments;

  for (const Instruction &each : body.instructions)
    if (each.opcode == Opcode::BeginAccess && each.numResults &&
        isTrackedAccess(context.view(body, each)))
      trackedAccesses.insert(each.firstResult);

  llvm::BitVector doomed = findDoomedBlocks();
  SmallVector<uint32_t> starts;
  for (auto [index, block] : llvm::enumerate(body.blocks)) {
    starts.push_back(routine.ops.size());
    isDoomed = doomed[index];
    instruction = nullptr;
    for (const Instruction &next : body.instructionsOf(block)) {
      instruction = &next;
      decodeInstruction(context.view(body, next));
    }
    // A static initializer has no terminator: its last value is the result.
    if (instruction && instruction->numResults && body.blocks.size() == 1) {
      emit(Code::Return, use(instruction->result()));
    } else if (!instruction || !infoOf(instruction->opcode).isTerminator()) {
      emitUnsupported("a block has no terminator");
    }
  }
  instruction = nullptr;
  starts.push_back(routine.ops.size());
  emitUnsupported("a block is missing");
  for (RoutineOp &op : routine.ops)
    for (RoutineEdge &edge : op.edges)
      edge.target = starts[std::min<size_t>(edge.target, body.blocks.size())];
}

/// The blocks from which every way ends in `unreachable`. The code that words
/// the message of a trap is there, and need not run for the trap to be known.
llvm::BitVector RoutineDecoder::findDoomedBlocks() const {
  size_t count = body.blocks.size();
  std::vector<SmallVector<uint32_t, 2>> predecessors(count);
  SmallVector<uint32_t> alive;
  for (auto [index, block] : llvm::enumerate(body.blocks)) {
    if (!block.numInstructions) {
      alive.push_back(index);
      continue;
    }
    const Instruction &last = body.instructionsOf(block).back();
    PhraseView phrase = context.view(body, last);
    for (auto [kind, target] : llvm::zip(phrase.shape.kinds, phrase.operands))
      if (kind == OperandKind::Block && target < count)
        predecessors[target].push_back(index);
    if (!phrase.block() && last.opcode != Opcode::Unreachable)
      alive.push_back(index);
  }
  llvm::BitVector doomed(count, true);
  while (!alive.empty())
    if (uint32_t block = alive.pop_back_val(); doomed[block]) {
      doomed.reset(block);
      llvm::append_range(alive, predecessors[block]);
    }
  return doomed;
}

uint32_t RoutineDecoder::addRegister(Datum initial) {
  routine.registers.push_back(initial);
  return routine.registers.size() - 1;
}

uint32_t RoutineDecoder::use(ValueId value) {
  if (value.index >= registerOf.size())
    return undefined;
  isUsed.set(value.index);
  return registerOf[value.index];
}

RoutineOp &RoutineDecoder::emit(Code code, ArrayRef<uint32_t> operands,
                                uint32_t index) {
  bool hasResult = instruction && instruction->numResults;
  return routine.ops.emplace_back(RoutineOp{
      .code = code,
      .isDoomed = isDoomed,
      .result = hasResult ? instruction->firstResult : discarded,
      .index = index,
      .location = instruction ? body.locationOf(*instruction) : Location(),
      .operands = keep(operands)});
}

uint32_t RoutineDecoder::intoTemporary() {
  return routine.ops.back().result = addRegister();
}

void RoutineDecoder::emitUnsupported(const llvm::Twine &reason) {
  emit(Code::Unsupported, {}, context.getName(reason.str()).index);
}

void RoutineDecoder::define(Datum constant, unsigned result) {
  if (result < instruction->numResults)
    routine.registers[instruction->firstResult + result] = constant;
}

void RoutineDecoder::alias(uint32_t source, unsigned result) {
  if (result >= instruction->numResults)
    return;
  uint32_t value = instruction->firstResult + result;
  if (isUsed[value])
    emit(Code::Move, source).result = value;
  else
    registerOf[value] = source;
}

uint32_t RoutineDecoder::caseName(NameId member) {
  return member ? context.getName(baseNameOfMember(context[member])).index
                : NameId::none;
}

bool RoutineDecoder::mentionsDynamicSelf(TypeId type) const {
  return type && (context[type].is(Modifier::DynamicSelf) ||
                  llvm::any_of(context[type].children(), [&](TypeId child) {
                    return mentionsDynamicSelf(child);
                  }));
}

void RoutineDecoder::decodeInstruction(const PhraseView &phrase) {
  values.clear();
  for (auto [kind, value] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::Value)
      values.push_back(use(ValueId(value)));
  if (decodeValue(phrase) || decodeMemory(phrase) || decodeCall(phrase) ||
      decodeTerminator(phrase))
    return;
  StringRef mnemonic = instruction->opcode == Opcode::Unknown
                           ? splitMnemonic(phrase.shape.text).first
                           : infoOf(instruction->opcode).mnemonic;
  emitUnsupported("cannot run the instruction '" + mnemonic + "'");
}

/// Only a branch passes arguments; other terminators make them.
void RoutineDecoder::addEdges(RoutineOp &op, const PhraseView &phrase) {
  bool passesArguments = op.code == Code::Jump || op.code == Code::Branch;
  SmallVector<RoutineEdge, 2> edges;
  SmallVector<SmallVector<uint32_t, 4>, 2> arguments;
  for (auto [kind, bits] : llvm::zip(phrase.shape.kinds, phrase.operands)) {
    if (kind == OperandKind::Block) {
      Block block = bits < body.blocks.size() ? body.blocks[bits] : Block{};
      edges.push_back({bits, block.firstArgument, block.numArguments});
      arguments.emplace_back();
    } else if (kind == OperandKind::Value && passesArguments &&
               !edges.empty()) {
      arguments.back().push_back(use(ValueId(bits)));
    }
  }
  for (auto [edge, passed] : llvm::zip(edges, arguments)) {
    if (passesArguments)
      passed.resize(edge.numArguments, undefined);
    edge.arguments = keep<uint32_t>(passed);
  }
  // An edge that is missing leads to the operation that says so.
  size_t needed = op.code == Code::Jump ? 1
                  : op.code == Code::SwitchCase || op.code == Code::SwitchValue
                      ? op.operands.size()
                      : 2;
  if (edges.size() < needed)
    edges.resize(needed, {BlockId::none});
  op.edges = keep<RoutineEdge>(edges);
}

void RoutineDecoder::decodeSwitch(const PhraseView &phrase, uint32_t subject) {
  SmallVector<uint32_t> operands = {subject};
  for (auto [kind, bits] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::Member)
      operands.push_back(caseName(NameId(bits)));
  addEdges(emit(Code::SwitchCase, operands), phrase);
}

bool RoutineDecoder::decodeTerminator(const PhraseView &phrase) {
  switch (instruction->opcode) {
  case Opcode::Br:
    addEdges(emit(Code::Jump, {}), phrase);
    break;
  case Opcode::CondBr:
    addEdges(emit(Code::Branch, operand(0)), phrase);
    break;
  case Opcode::SwitchEnum:
    decodeSwitch(phrase, operand(0));
    break;
  case Opcode::SwitchEnumAddr:
    emit(Code::Load, operand(0));
    decodeSwitch(phrase, intoTemporary());
    break;
  case Opcode::SwitchValue:
    if (values.empty())
      return false;
    addEdges(emit(Code::SwitchValue, values), phrase);
    break;
  case Opcode::CheckedCastAddrBr: {
    TypeId target = instantiate(phrase.formalType(1));
    TypeClass kind = loader.types.describe(target).kind;
    if ((kind != TypeClass::Enum && kind != TypeClass::Struct) ||
        !context[context.canonical(phrase.formalType(0))].is(Modifier::Any))
      return false;
    RoutineOp &op = emit(Code::CastBranch, {operand(0), operand(1)});
    op.type = target;
    addEdges(op, phrase);
    break;
  }
  case Opcode::Return:
  case Opcode::Unwind:
    emit(Code::Return, operand(0));
    break;
  case Opcode::Throw:
  case Opcode::ThrowAddr:
    emit(Code::Throw, operand(0));
    break;
  case Opcode::Yield:
    addEdges(emit(Code::Yield, values), phrase);
    break;
  case Opcode::Unreachable:
    emit(Code::Trap, {});
    break;
  case Opcode::CondFail:
    emit(Code::Check, operand(0), phrase.string().index);
    break;
  default:
    return false;
  }
  return true;
}

void RoutineDecoder::decodeWitnessFunction(const PhraseView &phrase) {
  if (phrase.has(Flag::Transpose) || !phrase.symbol())
    return emitUnsupported("cannot run a transpose");
  define(Datum::of(
      loader.add({.kind = Callee::Kind::Derivative,
                  .derivative = phrase.has(Flag::JVP) ? DerivativeKind::JVP
                                                      : DerivativeKind::VJP,
                  .name = phrase.symbol(),
                  .type = phrase.annotationOf(phrase.find(OperandKind::Symbol)),
                  .configuration = configurationOf(context, phrase),
                  .client = routine.module})));
}

/// The SIL type that ends an instruction, before any location and scope.
static TypeId lastTypeOf(const PhraseView &phrase) {
  for (auto [kind, bits] :
       llvm::reverse(llvm::zip_equal(phrase.shape.kinds, phrase.operands)))
    if (holdsType(kind))
      return TypeId(bits);
  return {};
}

/// A closure owns the value of an indirect argument, and keeps the address only
/// of an inout one. Fails if the callee's type does not tell which is which.
bool RoutineDecoder::captureIndirectArguments(const PhraseView &phrase) {
  TypeId type = context.canonical(lastTypeOf(phrase), generics.scope);
  std::optional<FunctionType> callee =
      type ? FunctionType::decode(context, type) : std::nullopt;
  if (!callee || values.empty() ||
      values.size() - 1 > callee->parameters.size())
    return false;
  for (auto [value, parameter] :
       llvm::zip(llvm::reverse(llvm::drop_begin(values)),
                 llvm::reverse(callee->parameters)))
    if (Slot slot = Slot::decode(context, parameter);
        slot.isIndirect() && !slot.isInout()) {
      emit(Code::Capture, value);
      value = intoTemporary();
    }
  return true;
}

bool RoutineDecoder::decodeCall(const PhraseView &phrase) {
  auto emitCall = [&](Code code) -> RoutineOp * {
    TypeId arguments = instantiate(phrase.substitutions());
    if (values.empty() || (phrase.substitutions() && !arguments) ||
        mentionsDynamicSelf(phrase.substitutions())) {
      emitUnsupported("cannot tell the generic arguments of a call");
      return nullptr;
    }
    RoutineOp &op = emit(code, values, instruction->numResults);
    op.type = arguments;
    return &op;
  };
  switch (instruction->opcode) {
  case Opcode::DynamicFunctionRef:
    emitUnsupported("cannot tell what replaces a dynamic function");
    break;
  case Opcode::FunctionRef:
    if (!phrase.symbol())
      return false;
    define(Datum::of(loader.symbol(
        phrase.symbol(), phrase.annotationOf(phrase.find(OperandKind::Symbol)),
        routine.module)));
    break;
  case Opcode::WitnessMethod:
    if (!phrase.member())
      return false;
    define(Datum::of(loader.add({.kind = Callee::Kind::Requirement,
                                 .name = phrase.member(),
                                 .type = lastTypeOf(phrase),
                                 .formalType = phrase.formalType()})));
    break;
  case Opcode::ClassMethod:
    if (!phrase.member())
      return false;
    emit(Code::ClassMethod, operand(0), phrase.member().index).type =
        phrase.formalType();
    break;
  case Opcode::DifferentiabilityWitnessFunction:
    decodeWitnessFunction(phrase);
    break;
  case Opcode::DifferentiableFunction:
    emit(Code::Aggregate, {operand(0), operand(1), operand(2)});
    break;
  case Opcode::DifferentiableFunctionExtract:
    emit(Code::Element, operand(0),
         phrase.has(Flag::JVP) + 2 * phrase.has(Flag::VJP));
    break;
  case Opcode::Apply:
    emitCall(Code::Apply);
    break;
  case Opcode::PartialApply:
    if (!captureIndirectArguments(phrase))
      return false;
    emitCall(Code::PartialApply);
    break;
  case Opcode::BeginApply:
    emitCall(Code::BeginApply);
    break;
  case Opcode::TryApply:
    if (RoutineOp *op = emitCall(Code::TryApply))
      addEdges(*op, phrase);
    break;
  case Opcode::EndApply:
  case Opcode::AbortApply:
    emit(Code::EndApply, operand(0), instruction->opcode == Opcode::AbortApply);
    break;
  case Opcode::Builtin:
    decodeBuiltin(phrase);
    break;
  default:
    return false;
  }
  return true;
}
