// The builtins on types, on memory, and on the contexts of linear maps.

#include "Translator.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;

Datum Translator::askAboutType(const Op &op, Builtin builtin, TypeId type) {
  using enum Builtin;
  const MemoryLayout &layout = emit.undefined(layouts.of(type)).layout();
  auto answer = [&](uint64_t value) {
    return emit.constant(layouts.of(op.type), value);
  };
  switch (builtin) {
  case Ispod:
    return answer(layout.isTrivial());
  case IsOptional:
    return answer(type && context[type].isNamed(names::optional));
  case CanBeClass:
    return answer(type && specializer.isClass(type));
  default:
    // The library only allocates by these sizes. A program may compute with
    // them.
    if (!layout.isExact && emit.origin.isUsersCode && emit.isOpen())
      return emit.refuse("cannot tell the size that Swift gives '" +
                         spell(context, type) + "'");
    return answer(builtin == Sizeof     ? layout.size
                  : builtin == Strideof ? layout.stride()
                                        : layout.alignment);
  }
}

/// `destroyArray`, `copyArray` and the like. The operands are the destination,
/// the source if there is one, and the count.
Datum Translator::moveElements(Builtin builtin, const MemoryLayout &element,
                               ArrayRef<Datum> operands) {
  using enum Builtin;
  bool assignsCopies =
      llvm::is_contained({AssignCopyArrayNoAlias, AssignCopyArrayFrontToBack,
                          AssignCopyArrayBackToFront},
                         builtin);
  bool retains =
           (assignsCopies || builtin == CopyArray) && !element.isTrivial(),
       releases = (assignsCopies || builtin == AssignTakeArray ||
                   builtin == DestroyArray) &&
                  !element.isTrivial();
  if (!emit.undefined(element).size() || (builtin == DestroyArray && !releases))
    return emit.unit();
  return emit.act(
      layouts.unit, operands, [retains, releases, &element](Invocation call) {
        Machine &machine = call.machine;
        bool hasSource = call.inputs.size() == 3;
        uint64_t count = call.word(hasSource ? 2 : 1),
                 stride = element.stride();
        if (!count)
          return;
        uint64_t size = llvm::SaturatingMultiplyAdd<uint64_t>(count - 1, stride,
                                                              element.size);
        Place from = machine.access(call.word(hasSource), size),
              to = machine.accessWithShadow(call.word(0), size,
                                            element.hasNarrowFloat);
        if (!machine.spend(retains || releases ? count : size / bytesPerStep))
          return;
        for (uint64_t index = count; (retains || releases) && index-- > 0;) {
          if (retains)
            machine.retain(from + index * stride, element);
          if (releases)
            machine.release(to + index * stride, element);
        }
        if (hasSource)
          to.copyFrom(from, size);
      });
}

/// A pullback with loops keeps a record for each step. Here each is a box that
/// also holds the one before, and the context holds the last and its own.
Datum Translator::translateLinearMapContext(Builtin builtin,
                                            ArrayRef<Datum> operands,
                                            TypeId type) {
  using enum Builtin;
  // No record is aligned to more than this.
  constexpr uint32_t recordOffset = 16;
  if (builtin == AutoDiffProjectTopLevelSubcontext)
    return emit.displace(operands[0], recordOffset);
  const MemoryLayout *record = &layouts.of(type);
  // Before Swift 5.10 the size was given, and the record was never destroyed.
  if (builtin == AutoDiffCreateLinearMapContext ||
      builtin == AutoDiffAllocateSubcontext)
    record = &layouts.rowOf(layouts.integer(8),
                            operands.back().asConstant().value_or(UINT64_MAX));
  Datum fresh = box(emit.undefined(
      layouts.recordOf({&layouts.reference, &layouts.word, record})));
  if (operands.size() == 1)
    return fresh;
  emit.store(emit.load(operands[0], layouts.reference), fresh);
  emit.store(fresh, operands[0]);
  return emit.displace(fresh, recordOffset);
}

/// `once(token, function)`, where the function takes a context or nothing.
Datum Translator::runOnce(const Op &op, ArrayRef<Datum> operands) {
  const Call *type = rules.callOf(op.operand(1).type);
  constexpr uint32_t frameSize = 2 * wordSize;
  if (!type || parametersOf(*type).size > frameSize || !type->results.empty() ||
      type->throws())
    return refuseInstruction(op);
  emit.act(
      layouts.unit, {operands[0], emit.part(operands[1], 0), operands.back()},
      [this, type, size = parametersOf(*type).size](Invocation call) {
        enum State : int64_t { NotBegun = 0, Running = 1, Done = -1 };
        Machine &machine = call.machine;
        Pointer token = call.word(0);
        Place state = machine.access(token, sizeof(State));
        if (!state || state.read<State>() == Done)
          return;
        if (state.read<State>() == Running)
          return machine.trap("the initializer of a global needs that global");
        Routine *routine = routineFor(call.word(1), {}, *type);
        if (!routine)
          return machine.refuse("it calls an unknown value");
        state.write(Running);
        std::array<uint64_t, 2> frame{0, call.word(2)};
        machine.call(*routine, {reinterpret_cast<std::byte *>(frame.data())},
                     size);
        if (Place after = machine.memory.find(token, sizeof(State)))
          after.write(machine.hasFailed() ? NotBegun : Done);
      });
  return emit.undefined(layouts.of(op.type));
}

void Translator::translateBuiltin(const Op &op) {
  using enum Builtin;
  PhraseView phrase = body().phraseOf(op);
  auto refuse = [&] {
    emit.refuse("cannot run the builtin '" +
                (phrase.string() ? context[phrase.string()] : "") + "'");
  };
  const BuiltinSignature *signature = op.builtin;
  Data operands = valuesOf(op.operands);
  if (!signature || operands.size() < signature->numRequired ||
      (!signature->isVariadic &&
       operands.size() > signature->parameters.size()))
    return refuse();
  for (auto [value, parameter] : llvm::zip(operands, signature->parameters))
    if (parameter.type)
      value = emit.retype(value, layouts.of(parameter.type));
  if (!emit.isOpen() || translateArithmetic(op, operands))
    return;

  ArrayRef<TypeId> types = argumentsIn(body().resolve(phrase.substitutions()));
  // Some take a metatype and no generic argument.
  TypeId type = !types.empty()
                    ? types[0]
                    : instanceTypeOf(context, op.operands.empty()
                                                  ? TypeId()
                                                  : op.operands.back().type);
  const MemoryLayout &result = layouts.of(op.type);
  auto give = [&](Datum value) { define(op, emit.retype(value, result)); };
  auto toWord = [&](Datum value) { return computeInteger(ZExt, value, {}); };
  // Most give `()`.
  define(op, emit.constant(result, 0));
  switch (Builtin builtin = signature->name.builtin) {
  case Assume:
  case OnFastPath:
  case WillThrow:
  case TsanInoutAccess:
  case PrepareInitialization:
  case PoundAssert:
  case StaticReport:
  case Fence:
  case IntIsConstant:
  case Ifdef:
  case BuildMainActorExecutorRef:
  // The toolchain's machine code has the debug configuration too.
  case AssertConfiguration:
    return;
  case IsConcrete:
  case Isbitwisetakable:
  case InfiniteLoopTrueCondition:
  case TargetOSVersionAtLeast:
  case TargetVariantOSVersionAtLeast:
  case TargetOSVersionOrVariantOSVersionAtLeast:
    return give(emit.constant(result, 1));
  case ZeroInitializer:
    if (!operands.empty())
      emit.store(emit.constant(pointeeOf(op.operand(0)), 0), operands[0]);
    return;
  case Ptrtoint:
  case Inttoptr:
  case AssumeAlignment:
  case COWBufferForReading:
  case AddressOfBorrowOpaque:
  case UnprotectedAddressOfBorrowOpaque:
    return give(operands[0]);

  case Sizeof:
  case Strideof:
  case Alignof:
  case Ispod:
  case IsOptional:
  case CanBeClass:
    return give(askAboutType(op, builtin, type));
  case GetEnumTag:
    return give(numberCase(operands[0], layouts.of(type)));
  case IsSameMetatype:
    return give(computeInteger(CmpEQ, operands[0], operands[1]));

  case AllocRaw:
    return give(allocateRaw(operands[0], operands[1]));
  case StackAlloc:
  case UnprotectedStackAlloc:
    return give(allocateRaw(computeInteger(Mul, operands[0], operands[1]),
                            operands[2]));
  case DeallocRaw:
  case StackDealloc:
    return freeRaw(operands[0]);
  case IntMemcpy:
  case IntMemmove:
    return copyBytes(operands[0], operands[1], toWord(operands[2]));
  case IntMemset:
    return fillBytes(operands[0], operands[1], toWord(operands[2]));
  case DestroyArray:
  case CopyArray:
  case TakeArrayNoAlias:
  case TakeArrayFrontToBack:
  case TakeArrayBackToFront:
  case AssignCopyArrayNoAlias:
  case AssignCopyArrayFrontToBack:
  case AssignCopyArrayBackToFront:
  case AssignTakeArray:
    return give(moveElements(builtin, layouts.of(type),
                             ArrayRef(operands).drop_front()));

  // A run has one thread.
  case Atomicload:
    return give(emit.load(operands[0], result));
  case Atomicstore:
    return emit.store(operands[1], operands[0]);
  case Cmpxchg: {
    Datum old = emit.load(operands[0], operands[1].layout()),
          isExpected = computeInteger(CmpEQ, old, operands[1]);
    emit.store(select(isExpected, operands[2], old), operands[0]);
    return give(emit.record({old, isExpected}));
  }
  case Once:
  case OnceWithContext:
    return give(runOnce(op, operands));

  case AutoDiffCreateLinearMapContextWithType:
  case AutoDiffAllocateSubcontextWithType:
  case AutoDiffProjectTopLevelSubcontext:
  case AutoDiffCreateLinearMapContext:
  case AutoDiffAllocateSubcontext:
    return give(translateLinearMapContext(builtin, operands, type));

  case CondfailMessage: {
    const std::string *message = textAt(operands[1]);
    return emit.trapIf(operands[0], message ? *message : "a check fails");
  }
  case IntTrap:
  case Unreachable:
  case ConditionallyUnreachable:
  case UnexpectedError:
    emit.fail(absl::AbortedError("it reaches a fatal error"));
    return;
  default:
    return refuse();
  }
}
