// The types that calls, closures and a function's own exits take and give.

#include "BodyChecks.h"

using namespace witness;

const BodyChecks::Call *BodyChecks::callTypesOf(TypeId callee,
                                                TypeId substitutions) {
  auto [entry, isNew] = calls.try_emplace({callee, substitutions});
  if (isNew)
    entry->second = computeCall(callee, substitutions);
  return entry->second ? &*entry->second : nullptr;
}

/// Without substitutions, a generic function is seen from inside.
std::optional<BodyChecks::Call> BodyChecks::computeCall(TypeId callee,
                                                        TypeId substitutions) {
  std::optional<FunctionType> function = FunctionType::decode(context, callee);
  if (!function)
    return std::nullopt;
  if (!function->pattern && !(function->signature && substitutions))
    return Call{CallTypes::of(context, *function, checks.reading.passing),
                callee};

  auto apply = [&](TypeId signature, TypeId list) {
    // Neither packs nor the lowering of a function or metatype are modelled.
    SmallVector<TypeId, 4> arguments;
    for (TypeId argument : context[list].children())
      arguments.push_back(context[argument].has(HasLowering | HasPack)
                              ? types.unknown(argument)
                              : argument);
    Signature declared = Signature::decode(context, signature);
    for (TypeId &slot :
         llvm::concat<TypeId>(function->parameters, function->results)) {
      TypeId type = Slot::decode(context, slot).type;
      slot =
          replaceSlotType(context, slot,
                          context[type].has(HasPack)
                              ? types.unknown(type)
                              : types.instantiate(type, declared, arguments));
    }
  };
  if (function->pattern)
    apply(std::exchange(function->pattern, {}), function->substitutions);
  if (function->signature && substitutions)
    apply(std::exchange(function->signature, {}), substitutions);
  return Call{CallTypes::of(context, *function, checks.reading.passing),
              function->encode(context)};
}

const BodyChecks::Call *BodyChecks::checkCall(const PhraseView &phrase) {
  TypeId callee = written(phrase.type()),
         substitutions = written(phrase.substitutions());
  if (!callee || operands.empty())
    return nullptr;
  expectType(operand(0), callee, "the call is written with");
  const Call *call = callTypesOf(callee, substitutions);
  if (!call) {
    reportKind("a function", callee);
    return nullptr;
  }

  TypeId signature = signatureOf(context, callee);
  size_t numWanted =
      signature ? types.environmentOf(signature).signature.numParameters() : 0;
  if (size_t numGiven = substitutions ? context[substitutions].numChildren : 0;
      numGiven != numWanted) {
    checks.report(Diag::CountMismatch, location, "the call",
                  counted(numGiven, "generic argument"), "the callee takes",
                  numWanted);
    return nullptr;
  }

  if (instruction->opcode == Opcode::TryApply ||
      (instruction->opcode == Opcode::Apply && !phrase.hasFlag("nothrow"))) {
    bool mustThrow = instruction->opcode == Opcode::TryApply;
    if (mustThrow != (call->error || call->hasIndirectError))
      reportKind(mustThrow ? "a function that throws"
                           : "[nothrow], or a function that does not throw",
                 callee);
  }

  ArrayRef<Operand> arguments = ArrayRef(operands).drop_front();
  ArrayRef<TypeId> expected = call->arguments;
  if (instruction->opcode == Opcode::PartialApply)
    expected = expected.take_back(arguments.size());
  expectTypes("the call", arguments, expected, "argument", "the callee takes");
  return call;
}

TypeId BodyChecks::inferPartialApply(const PhraseView &phrase) {
  const Call *call = checkCall(phrase);
  std::optional<FunctionType> closure =
      call ? FunctionType::decode(context, call->callee) : std::nullopt;
  size_t numCaptured = operands.size() - 1;
  // What isolation adds to the type differs between compilers.
  if (!closure || numCaptured > closure->parameters.size() ||
      phrase.hasFlag("isolated_any"))
    return {};

  captureParameters(context, *closure, numCaptured,
                    phrase.hasFlag("callee_guaranteed")
                        ? Modifier::CalleeGuaranteed
                        : Modifier::CalleeOwned);
  if (phrase.hasFlag("on_stack"))
    closure->attributes.push_back(names::of(Modifier::NoEscape));
  // A closure owns what it returns.
  for (TypeId entry : closure->results)
    if (Modifier convention = Slot::decode(context, entry).convention;
        convention == Modifier::Autoreleased ||
        convention == Modifier::UnownedInnerPointer)
      return {};
  TypeId type = closure->encode(context);
  return context[type].exceedsLimits() ? TypeId() : context.canonical(type);
}

void BodyChecks::checkTryApply(const PhraseView &phrase) {
  const Call *call = checkCall(phrase);
  if (!call)
    return;
  auto checkSuccessor = [&](StringRef name, BlockId id,
                            ArrayRef<TypeId> passed) {
    const Block &block = body->blocks[id.index];
    if (block.numArguments > 1)
      return; // That is wrong for any terminator, and reported as such.
    Operand argument{block.argument(0), block.numArguments
                                            ? valueTypes[block.firstArgument]
                                            : TypeId()};
    expectTypes(name, ArrayRef(argument).take_front(block.numArguments), passed,
                "argument", "the call gives");
  };
  if (!phrase.block(1))
    return;
  checkSuccessor("the normal block", phrase.block(0), call->result);
  if (call->error || call->hasIndirectError)
    checkSuccessor("the error block", phrase.block(1),
                   ArrayRef(call->error).drop_front(call->hasIndirectError));
}

void BodyChecks::checkIsCoroutine() {
  FunctionType function = *FunctionType::decode(context, own->callee);
  using enum Modifier;
  if (llvm::none_of(std::array{YieldOnce, YieldOnce2, YieldMany},
                    [&](Modifier kind) {
                      return bool(function.findAttribute(context, kind));
                    }))
    checks.report(Diag::MisplacedTerminator, location, "unwind",
                  "a coroutine's block");
}

void BodyChecks::checkExit() {
  if (!own)
    return;
  if (instruction->opcode == Opcode::Return)
    expectType(operand(0), own->result, "the function returns");
  else if (instruction->opcode == Opcode::Unwind)
    checkIsCoroutine();
  else if (instruction->opcode == Opcode::Yield)
    expectTypes("the yield", operands, own->yields, "value",
                "the function yields");
  else
    expectTypes("the throw", operands,
                ArrayRef(own->error).drop_front(!own->error), "error",
                "the function throws");
}
