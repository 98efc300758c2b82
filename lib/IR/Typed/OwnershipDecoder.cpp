// Applies each opcode's OwnershipRule.

#include "OwnershipDecoder.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

namespace witness {
class OwnershipDecoder {
public:
  explicit OwnershipDecoder(TypedBody &body) : body(body), rules(*body.rules) {}

  void run();

private:
  void decodeArguments();
  void findReborrows();
  void decode(const Op &op);
  void forward(const Op &op, ArrayRef<OpOperand> forwarded);
  void decodeDestructure(const Op &op);
  void decodeBranch(const Op &op);
  void decodeCall(const Op &op);
  void decodeBuiltin(const Op &op);
  void decodeExit(const Op &op);

  void setUses(ArrayRef<OpOperand> operands, UseKind use) {
    for (const OpOperand &operand : operands)
      body.operands[&operand - body.operands.data()].use = use;
  }
  void pass(ArrayRef<OpOperand> operands, ArrayRef<Passed> conventions);
  /// The value has `ownership` unless its type is trivial. If the text does not
  /// say whether it is, `isCertain` says that the instruction does.
  void define(ValueId value, Ownership ownership, bool isCertain = false);
  void defineResults(const Op &op, Ownership ownership,
                     bool isCertain = false) {
    for (unsigned index = 0; index < op.numResults(); ++index)
      define(op.result(index), ownership, isCertain);
  }
  void receive(ValueId value, const Passed &passed, const Call &call);
  bool isUsedBy(ValueId value, Opcode opcode) const {
    return llvm::any_of(body.uses(value), [&](const Use &use) {
      return use.op->opcode() == opcode;
    });
  }

  TypedBody &body;
  TypeRules &rules;
};
} // namespace witness

void witness::decodeOwnership(TypedBody &body) { OwnershipDecoder(body).run(); }

void OwnershipDecoder::run() {
  decodeArguments();
  // What cannot be reached keeps None, and so is never at fault.
  for (BlockId block : body.dominators().reachableBlocks())
    for (const Op &op : body.opsOf(block))
      decode(op);
}

void OwnershipDecoder::decodeArguments() {
  bool hasGuaranteedPhis = false;
  for (const Block &block : body.body().blocks) {
    for (auto [index, argument] :
         llvm::enumerate(body.body().argumentsOf(block))) {
      if (!argument.attributes)
        continue;
      TypedBody::ValueInfo &value = body.values[block.argument(index).index];
      for (StringRef word :
           llvm::split(rules.context[argument.attributes], ' ')) {
        value.isReborrow |= word == "@reborrow";
        if (word == "@owned")
          value.ownership = Ownership::Owned;
        else if (word == "@guaranteed" || word == "@reborrow")
          value.ownership = Ownership::Guaranteed;
        else if (word == "@unowned")
          value.ownership = Ownership::Unowned;
      }
      hasGuaranteedPhis |=
          value.ownership == Ownership::Guaranteed && value.block.index != 0;
    }
  }
  if (hasGuaranteedPhis)
    findReborrows();
}

/// Before Swift 5.10, only an `end_borrow` shows that an argument is a
/// reborrow.
void OwnershipDecoder::findReborrows() {
  SmallVector<ValueId> work;
  auto mark = [&](ValueId value) {
    if (body.ownershipOf(value) == Ownership::Guaranteed &&
        !body.definitionOf(value) && body.blockOf(value).index != 0 &&
        !std::exchange(body.values[value.index].isReborrow, true))
      work.push_back(value);
  };
  for (const Op &op : body.ops())
    if (op.opcode() == Opcode::EndBorrow)
      mark(op.operand(0));
  while (!work.empty()) {
    ValueId phi = work.pop_back_val();
    uint32_t index = phi.index - body[body.blockOf(phi)].firstArgument;
    for (const Edge &edge : body.cfg().predecessors(body.blockOf(phi)))
      if (index < edge.numArguments)
        mark(body.argumentsOf(edge)[index]);
  }
}

void OwnershipDecoder::define(ValueId value, Ownership ownership,
                              bool isCertain) {
  if (ownership == Ownership::None)
    return;
  Triviality triviality =
      rules.trivialityOf(body.typeOf(value), body.environment());
  if (triviality == Triviality::Trivial)
    return;
  if (triviality == Triviality::Unknown && !isCertain)
    ownership = Ownership::Unknown;
  // Only an owned value can be destroyed.
  if (ownership == Ownership::Unknown && isUsedBy(value, Opcode::DestroyValue))
    ownership = Ownership::Owned;
  body.values[value.index].ownership = ownership;
}

void OwnershipDecoder::forward(const Op &op, ArrayRef<OpOperand> forwarded) {
  auto any = [&](Ownership wanted) {
    return llvm::any_of(forwarded, [&](const OpOperand &operand) {
      return body.ownershipOf(operand) == wanted;
    });
  };
  using enum Ownership;
  Ownership ownership = op.has(Flag::Owned)         ? Owned
                        : op.has(Flag::Guaranteed)  ? Guaranteed
                        : op.has(Flag::Unowned)     ? Unowned
                        : op.has(Flag::NoOwnership) ? None
                        : any(Owned)                ? Owned
                        : any(Guaranteed)           ? Guaranteed
                        : any(Unowned)              ? Unowned
                        : any(Unknown)              ? Unknown
                                                    : None;
  if (ownership == Owned || ownership == Unknown)
    setUses(forwarded, UseKind::Consume);
  if (op.is(OpKind::Destructure) && ownership == Owned)
    return decodeDestructure(op);
  // A whole is not trivial if a part is not.
  bool isWhole = !op.is(OpKind::Destructure) && !op.is(OpKind::Payload);
  defineResults(op, ownership, isWhole && any(ownership));
}

/// The conventions of a call's results say which of them are trivial.
void OwnershipDecoder::decodeDestructure(const Op &op) {
  const Op *source = body.definitionOf(op.operand(0));
  const Call *call =
      source && source->is(OpKind::Apply) ? source->call : nullptr;
  if (!call || call->results.size() != op.numResults() || op.numResults() < 2)
    return defineResults(op, Ownership::Owned);
  for (auto [index, result] : llvm::enumerate(call->results))
    define(op.result(index), Ownership::Owned,
           result.isOwned() && !call->isSubstituted);
}

void OwnershipDecoder::decodeBranch(const Op &op) {
  if (&op != &body.opsOf(op.block).back())
    return;
  for (const Edge &edge : body.cfg().successors(op.block)) {
    ArrayRef<OpOperand> arguments =
        body.argumentsOf(edge).take_front(body[edge.to].numArguments);
    for (auto [index, argument] : llvm::enumerate(arguments)) {
      ValueId phi = body[edge.to].argument(index);
      if (body.ownershipOf(phi) == Ownership::Owned)
        setUses(argument, UseKind::Consume);
      else if (body.isReborrow(phi))
        setUses(argument, UseKind::EndScope);
      else if (body.ownershipOf(phi) == Ownership::Guaranteed)
        setUses(argument, UseKind::Project);
    }
  }
}

void OwnershipDecoder::pass(ArrayRef<OpOperand> operands,
                            ArrayRef<Passed> conventions) {
  for (auto [operand, passed] : llvm::zip(operands, conventions))
    if (passed.isOwned() && !rules.isAddress(passed.type))
      setUses(operand, UseKind::Consume);
}

void OwnershipDecoder::receive(ValueId value, const Passed &passed,
                               const Call &call) {
  if (passed.isOwned() || passed.isGuaranteed())
    define(value, passed.isOwned() ? Ownership::Owned : Ownership::Guaranteed,
           !call.isSubstituted);
}

void OwnershipDecoder::decodeCall(const Op &op) {
  if (!op.call || op.operands.empty()) {
    setUses(op.operands, UseKind::Unknown);
    return defineResults(op, Ownership::Unknown);
  }
  const Call &call = *op.call;
  if (op.is(OpKind::PartialApply)) {
    // One on the stack only borrows what it captures. Before Swift 5.9 it was
    // deallocated rather than destroyed.
    if (op.has(Flag::OnStack))
      return defineResults(op,
                           op.numResults() &&
                                   !isUsedBy(op.result(), Opcode::DeallocStack)
                               ? Ownership::Owned
                               : Ownership::Unknown,
                           /*isCertain=*/true);
    for (const OpOperand &operand : op.operands)
      if (!rules.isAddress(operand.type))
        setUses(operand, UseKind::Consume);
    return defineResults(op, Ownership::Owned, /*isCertain=*/true);
  }

  if (call.closure == Closure::Owned)
    setUses(op.operands[0], UseKind::Consume);
  pass(op.operands.drop_front(), call.arguments);
  if (op.is(OpKind::BeginApply)) {
    for (auto [index, yielded] :
         llvm::enumerate(ArrayRef(call.yields).take_front(op.numResults())))
      receive(op.result(index), yielded, call);
  } else if (op.numResults()) {
    const Passed *owned =
        llvm::find_if(call.results, std::mem_fn(&Passed::isOwned));
    if (owned != call.results.end())
      receive(op.result(), *owned, call);
    else if (llvm::any_of(call.results, std::mem_fn(&Passed::isGuaranteed)))
      define(op.result(), Ownership::Unknown);
  }
}

void OwnershipDecoder::decodeBuiltin(const Op &op) {
  if (!op.builtin || op.builtin->isVariadic)
    setUses(op.operands, UseKind::Unknown);
  else
    for (auto [operand, parameter] :
         llvm::zip(op.operands, op.builtin->parameters))
      if (parameter.isConsumed)
        setUses(operand, UseKind::Consume);
  defineResults(op, op.builtin && op.builtin->isResultOwned
                        ? Ownership::Owned
                        : Ownership::Unknown);
}

void OwnershipDecoder::decodeExit(const Op &op) {
  const Call *own = body.signature();
  if (!own)
    setUses(op.operands, UseKind::Unknown);
  else if (op.is(OpKind::Yield))
    pass(op.operands, own->yields);
  else if (llvm::any_of(own->results, std::mem_fn(&Passed::isOwned)))
    setUses(op.operands, UseKind::Consume);
}

void OwnershipDecoder::decode(const Op &op) {
  ArrayRef<OpOperand> first = op.operands.take_front();
  Ownership given = body.ownershipOf(op.operand(0));
  // Compilers differ on whether a copy or a move of `nil` has ownership.
  bool isOfOwnedValue = given != Ownership::None && given != Ownership::Unknown;
  switch (op.info().ownership) {
  case OwnershipRule::Use:
  case OwnershipRule::EndScope:
    return;
  case OwnershipRule::Interior:
    // The fields of an object need a borrow, but those of a box do not.
    if (op.info().categoryOfOperand(0) == TypeCategory::Reference)
      setUses(first, UseKind::Project);
    return;
  case OwnershipRule::Ignore:
    // Debug information must not name a value that is gone.
    if (op.opcode() != Opcode::DebugValue || !isOfOwnedValue)
      setUses(op.operands, UseKind::Ignore);
    return;
  case OwnershipRule::Produce:
    return defineResults(op, Ownership::Owned, /*isCertain=*/true);
  case OwnershipRule::Copy:
    return defineResults(
        op, given == Ownership::None ? Ownership::Unknown : Ownership::Owned,
        /*isCertain=*/true);
  case OwnershipRule::Consume:
    return setUses(first, UseKind::Consume);
  case OwnershipRule::ConsumeAll:
    return setUses(op.operands, UseKind::Consume);
  case OwnershipRule::Move:
    setUses(first, UseKind::Consume);
    // `begin_cow_mutation` gives a condition too, before the object.
    if (op.numResults())
      define(op.result(op.numResults() - 1),
             isOfOwnedValue ? Ownership::Owned : Ownership::Unknown,
             /*isCertain=*/true);
    return;
  case OwnershipRule::Forward:
    return forward(op, first);
  case OwnershipRule::ForwardAll:
    return forward(op, op.operands);
  case OwnershipRule::Project:
    if (op.has(Flag::Owned))
      return forward(op, first);
    setUses(first, UseKind::Project);
    return defineResults(op,
                         given == Ownership::Owned ? Ownership::Unknown : given,
                         /*isCertain=*/op.is(OpKind::Identity));
  case OwnershipRule::Borrow:
    if (!op.is(OpKind::Store))
      defineResults(op, Ownership::Guaranteed,
                    /*isCertain=*/isOfOwnedValue || op.is(OpKind::Load));
    return;
  case OwnershipRule::Load:
    if (op.flags.has(Flag::Take, Flag::Copy))
      defineResults(op, Ownership::Owned, /*isCertain=*/true);
    return;
  case OwnershipRule::Call:
    if (op.is(OpKind::Builtin))
      return decodeBuiltin(op);
    return op.is(OpKind::Return) || op.is(OpKind::Yield) ? decodeExit(op)
                                                         : decodeCall(op);
  case OwnershipRule::Branch:
    return decodeBranch(op);
  case OwnershipRule::Alias:
    return defineResults(op, op.has(Flag::Immortal) ? Ownership::Unknown
                                                    : Ownership::Unowned);
  case OwnershipRule::Unknown:
    setUses(op.operands, UseKind::Unknown);
    [[fallthrough]];
  case OwnershipRule::Escape:
    return defineResults(op, Ownership::Unknown);
  }
}
