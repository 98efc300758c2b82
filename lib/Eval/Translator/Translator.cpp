// Goes from one instruction to the next, and hands each to its own file.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;

Translator::Translator(Specializer &specializer, CFunctions *cFunctions)
    : specializer(specializer), foreign(specializer, layouts, cFunctions) {}

void Translator::proceed() {
  while (emit.isOpen()) {
    auto [scope, block, position] = cursor;
    const Activation &activation = *scope->activation;
    const Block &range = body()[block];
    if (position == scope->end) {
      endVersion();
      return;
    }
    if (position == activation.end) {
      const Op &last = body().ops()[position - 1];
      exits().onReturn(last.result() ? valueOf({last.result()}) : emit.unit());
      continue;
    }
    if (position == range.firstInstruction + range.numInstructions) {
      emit.refuseIllFormed("a block has no terminator");
      return;
    }
    if (emit.size() > limits::codeSize) {
      emit.fail(absl::ResourceExhaustedError("the run reaches too much code"));
      return;
    }
    const Op &op = body().ops()[cursor.position++];
    Location own = activation.isLibrary ? Location() : body().locationOf(op);
    emit.origin = {own ? own : activation.origin.location,
                   activation.origin.isDoomed ||
                       scope->facts->doomed[block.index],
                   !activation.isLibrary, scope->instance->name()};
    translate(op);
  }
}

Datum Translator::valueOf(const OpOperand &used) {
  if (!used.value)
    return used.type ? emit.undefined(layouts.of(used.type))
                     : emit.refuseIllFormed("an operand is missing");
  Datum &value = (*cursor.scope)[used.value];
  if (value)
    return value;
  // The initializer of a global of the main file starts within `main`.
  if (const Op *op = body().definitionOf(used.value);
      op && op->operands.empty() && op->info().effects == Effects::None) {
    translate(*op);
    if (value)
      return std::exchange(value, {});
  }
  return emit.refuse("it uses a value that has not been computed");
}

Data Translator::valuesOf(ArrayRef<OpOperand> operands) {
  Data values;
  for (const OpOperand &used : operands)
    values.push_back(valueOf(used));
  return values;
}

void Translator::define(const Op &op, Datum value, unsigned result) {
  if (ValueId id = op.result(result))
    (*cursor.scope)[id] = value;
}

void Translator::forward(const Op &op) {
  Datum value = operand(op);
  define(op, op.type ? emit.retype(value, layouts.of(op.type)) : value);
}

TypeId Translator::writtenType(const Op &op, unsigned n) {
  return body().resolve(body().phraseOf(op).type(n));
}

const MemoryLayout &Translator::pointeeOf(const OpOperand &address) {
  return layouts.of(rules.pointeeOf(address.type));
}

Datum Translator::refuseInstruction(const Op &op) {
  return emit.refuse("cannot run '" + body().mnemonicOf(op) + "'");
}

void Translator::translate(const Op &op) {
  using enum OpKind;
  if (op.info().isTerminator())
    return translateTerminator(op);
  switch (op.kind) {
  case Marker:
    return;
  case Identity:
    return define(op, operand(op));
  case Convert:
  case ThinToThick:
    return forward(op);
  case Copy:
    define(op, operand(op));
    [[fallthrough]];
  case Retain:
    return emit.retain(operand(op));
  case Release:
    return emit.release(operand(op));

  case Literal:
  case Metatype:
    return translateLiteral(op);
  case Tuple:
    // A closure's type may be unknown, but not its layout.
    return define(op, emit.record(valuesOf(op.operands)));
  case Struct:
    return define(op, emit.compose(layouts.of(op.type), valuesOf(op.operands)));
  case TupleElement:
  case Field:
  case Destructure:
    return translatePart(op);
  case Enum:
  case Payload:
  case InjectEnum:
    return translateEnum(op);
  case SelectEnum:
    return selectEnum(op);
  case Builtin:
    return translateBuiltin(op);
  case CondFail: {
    NameId message = body().phraseOf(op).string();
    return emit.trapIf(operand(op),
                       message ? context[message] : "a check fails");
  }
  case Global:
    return translateGlobal(op);

  case FunctionRef:
  case Method:
  case WitnessFunction:
    return translateReference(op);
  case Apply:
  case BeginApply:
    return translateApply(op);
  case EndApply:
    return endApply(op);
  case PartialApply:
    return partialApply(op);
  case Bundle:
  case LinearBundle: {
    // Raw SIL leaves out the derivatives.
    Data functions = valuesOf(op.operands);
    functions.resize(3, emit.constant(layouts.function, 0));
    return define(op, emit.record(functions));
  }
  case Unbundle:
    return define(
        op, emit.part(operand(op), op.has(Flag::VJP) ? 2 : op.has(Flag::JVP)));

  case Other:
  case Unknown:
    return translateOther(op);
  default:
    return translateMemory(op);
  }
}

void Translator::translateOther(const Op &op) {
  using enum Opcode;
  switch (op.opcode()) {
  case IncrementProfilerCounter:
  case MarkFunctionEscape:
  case EndCowMutationAddr:
  case UnownedRetain:
  case UnownedRelease:
  case HopToExecutor:
    return;
  case BindMemory:
  case RebindMemory:
    return define(op, emit.constant(layouts.word, 0));
  case ExtractExecutor:
    return define(op, emit.constant(layouts.pointer, 0));
  case HasSymbol:
    return define(op, emit.constant(layouts.flag, 1));

  case Upcast:
  case UncheckedRefCast:
  case UncheckedAddrCast:
  case RefToRawPointer:
  case RawPointerToRef:
  case RefToUnowned:
  case RefToUnmanaged:
  case UnmanagedToRef:
  case UnownedToRef:
  case EndInitLetRef:
  case EndCowMutation:
  case InitExistentialRef:
  case InitExistentialMetatype:
  case VectorBaseAddr:
  case CopyableToMoveonlywrapper:
  case CopyableToMoveonlywrapperAddr:
  case MoveonlywrapperToCopyable:
  case MoveonlywrapperToCopyableAddr:
  case MoveonlywrapperToCopyableBox:
  case MarkMustCheck:
  case MarkUnresolvedNonCopyableValue:
    return forward(op);
  case UncheckedTrivialBitCast:
  case UncheckedBitwiseCast:
  case UncheckedValueCast:
  case ValueToBridgeObject:
  case BridgeObjectToWord:
    return define(op, reinterpret(operand(op), layouts.of(op.type)));

  case IndexAddr:
  case IndexRawPointer:
    return define(
        op,
        emit.index(
            operand(op), computeInteger(Builtin::SExt, operand(op, 1), {}),
            op.opcode() == IndexAddr ? pointeeOf(op.operand(0)).stride() : 1));
  case BaseAddrForOffset:
    return define(op, emit.constant(layouts.pointer, 0));
  case StringLiteral:
  case TypeValue:
    return translateLiteral(op);
  case Vector: {
    Data elements = valuesOf(op.operands);
    return define(
        op, emit.compose(layouts.rowOf(operand(op).layout(), elements.size()),
                         elements));
  }
  case Object:
    return define(op, makeStaticObject(op));
  case Keypath:
    return makeKeyPath(op);
  case LinearFunctionExtract:
    return define(op, emit.part(operand(op), op.has(Flag::Transpose)));
  case UnconditionalCheckedCast:
  case UnconditionalCheckedCastAddr:
    return translateCast(op);
  default:
    if (!translateObject(op) && !translateExistential(op))
      refuseInstruction(op);
  }
}
