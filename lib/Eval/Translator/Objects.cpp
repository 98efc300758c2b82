// Memory, boxes and objects.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

void Translator::assign(Datum value, Datum address) {
  Datum old = value.layout().isTrivial() ? emit.unit()
                                         : emit.load(address, value.layout());
  emit.store(value, address);
  emit.release(old);
}

Datum Translator::box(Datum contents, BlockKind kind) {
  const MemoryLayout &layout = contents.layout();
  if (contents.pieces().empty())
    return emit.act(layouts.reference, {}, [kind, &layout](Invocation call) {
      call.result().write(call.machine.allocate(kind, layout));
    });
  return emit.act(
      layouts.reference, contents, [kind, &layout](Invocation call) {
        call.result().write(call.machine.allocateCopy(kind, call[0], layout));
      });
}

void Translator::deallocate(Datum reference) {
  emit.act(layouts.unit, reference,
           [](Invocation call) { call.machine.deallocate(call.word(0)); });
}

void Translator::translateMemory(const Op &op) {
  using enum OpKind;
  auto load = [&](size_t n) {
    Datum value = emit.load(operand(op, n), pointeeOf(op.operand(n)));
    return !op.is(DestroyAddr) &&
                   isNoDerivative(body().definitionOf(op.operand(n)))
               ? freeze(value)
               : value;
  };
  auto isChecked = [&](const Op *access) {
    // An empty variable has the address of the next one.
    return access && access->is(BeginAccess) && access->has(Flag::Dynamic) &&
           pointeeOf(access->operand(0)).size;
  };
  switch (op.kind) {
  case AllocStack:
    return define(op, emit.addLocal(layouts.of(rules.pointeeOf(op.type))));
  case DeallocStack: {
    Datum value = operand(op);
    // An object on the stack may have been destroyed without being freed.
    if (op.opcode() == Opcode::DeallocStackRef)
      emit.act(layouts.unit, value, [](Invocation call) {
        if (call.machine.memory.blockAt(call.word(0)))
          call.machine.deallocate(call.word(0));
      });
    return emit.endLocal(
        value.size() == layouts.function.size ? emit.part(value, 1) : value);
  }
  case AllocBox:
    return define(op, box(emit.undefined(layouts.contentsOf(op.type))));
  case DeallocBox:
    return deallocate(operand(op));
  case ProjectBox:
    return define(op, addressOfPart(operand(op),
                                    layouts.contentsOf(op.operand(0).type),
                                    op.index));
  case AllocRef:
    return allocateObject(op);

  case Load:
    define(op, load(0));
    if (op.has(Flag::Copy) && op.result())
      emit.retain(valueOf({op.result()}));
    return;
  case Store: {
    Datum value = emit.retype(operand(op), pointeeOf(op.operand(1)));
    define(op, operand(op, 1));
    // Until raw SIL has been analyzed, an `assign` may also initialize. It then
    // finds the zeros of `mark_uninitialized`.
    bool replaces = op.has(Flag::Assign) ||
                    (op.opcode() == Opcode::Assign && !op.has(Flag::Init));
    if (op.opcode() == Opcode::Assign && value.layout().hasDeinitializer)
      emit.refuse("cannot tell whether raw SIL runs a 'deinit'");
    return replaces ? assign(value, operand(op, 1))
                    : emit.store(value, operand(op, 1));
  }
  case CopyAddr: {
    Datum value = load(0);
    if (!op.has(Flag::Take))
      emit.retain(value);
    return op.has(Flag::Init) ? emit.store(value, operand(op, 1))
                              : assign(value, operand(op, 1));
  }
  case DestroyAddr:
  case RetainAddr:
    if (const MemoryLayout &layout = pointeeOf(op.operand(0));
        !layout.isTrivial() || layout.is(MemoryLayout::Kind::Unknown))
      op.is(RetainAddr) ? emit.retain(load(0)) : emit.release(load(0));
    return;

  case BeginAccess:
    if (isChecked(&op))
      emit.act(layouts.unit, operand(op),
               [modifies = !op.has(Flag::Read),
                isBrief = op.has(Flag::NoNestedConflict)](Invocation call) {
                 call.machine.beginAccess(call.word(0), modifies, isBrief);
               });
    return define(op, operand(op));
  case EndScope:
    if (const Op *begin = body().definitionOf(op.operand(0));
        op.opcode() == Opcode::EndAccess && isChecked(begin) &&
        !begin->has(Flag::NoNestedConflict))
      emit.act(layouts.unit, operand(op),
               [](Invocation call) { call.machine.endAccess(call.word(0)); });
    return;
  default:
    refuseInstruction(op);
  }
}

/// `alloc_ref [tail_elems $E * %count]* %metatype?, $Class`
void Translator::allocateObject(const Op &op) {
  Data operands = valuesOf(op.operands);
  bool isDynamic = op.opcode() == Opcode::AllocRefDynamic && !operands.empty();
  Datum type =
      isDynamic ? operands.pop_back_val()
                : emit.constant(layouts.metatype,
                                metatypes.wordOf(rules.objectTypeOf(op.type)));
  SmallVector<const MemoryLayout *, 1> tails;
  for (Datum &count : operands) {
    count = signExtend(count);
    tails.push_back(&requireKnown(layouts.of(writtenType(op, tails.size()))));
  }
  operands.push_back(type);
  define(op,
         emit.act(layouts.reference, operands,
                  [this, tails, word = uint64_t(),
                   object = &layouts.unit](Invocation call) mutable {
                    if (word != call.word(tails.size())) {
                      word = call.word(tails.size());
                      object = &layouts.objectOf(metatypes.typeOf(word));
                    }
                    if (object->size < MemoryLayouts::headerSize)
                      return call.machine.refuse(whyUnknown(context, *object));
                    uint64_t size = object->size;
                    for (auto [n, element] : llvm::enumerate(tails))
                      size =
                          std::min(llvm::SaturatingMultiplyAdd<uint64_t>(
                                       call.word(n), element->stride(),
                                       llvm::alignTo(size, element->alignment)),
                                   2 * Memory::maxBlockSize);
                    call.result().write(
                        call.machine.allocate(BlockKind::Object, size, object));
                  }));
}

/// Gives a strong reference for one that is not counted.
Datum Translator::strengthen(Datum reference, bool isWeak) {
  return emit.act(layouts.reference, reference, [isWeak](Invocation call) {
    Pointer object = call.word(0);
    if (Memory::isUncounted(object) || call.machine.isAlive(object))
      call.machine.retain(object);
    else if (isWeak)
      object = 0;
    else
      call.machine.trap(
          "it reads an unowned reference to an object that was destroyed");
    call.result().write(object);
  });
}

Datum Translator::dynamicTypeOf(Datum reference) {
  return emit.act(layouts.metatype, reference, [this](Invocation call) {
    call.result().write(
        metatypes.wordOf(call.machine.dynamicTypeOf(call.word(0))));
  });
}

/// What `Self` is in a method of a class, whose last argument tells.
Datum Translator::dynamicSelf() {
  Datum self = valueOf({body().argument(body()[BlockId(0)].numArguments - 1)});
  return self.layout().is(MemoryLayout::Kind::Metatype) ? self
                                                        : dynamicTypeOf(self);
}

/// `value_metatype`, which only an object or a class answers at run time.
Datum Translator::typeOfValue(const Op &op) {
  TypeId type = instanceTypeOf(context, op.type),
         given = rules.objectTypeOf(op.operand(0).type),
         instance = instanceTypeOf(context, given);
  bool isObject = specializer.isClass(given);
  if (!isObject && !(instance && instanceTypeOf(context, type) &&
                     specializer.isClass(instance)))
    return emit.constant(layouts.metatype, metatypes.wordOf(type));
  Datum value = rules.isAddress(op.operand(0).type)
                    ? emit.load(operand(op), layouts.pointer)
                    : operand(op);
  if (isObject)
    return dynamicTypeOf(value);
  return emit.act(layouts.metatype, value, [this, type](Invocation call) {
    if (TypeId actual = metatypes.typeOf(call.word(0)))
      call.result().write(
          metatypes.wordOf(withInstanceType(context, type, actual)));
    else
      call.machine.refuse("it uses an unknown value as a type");
  });
}

bool Translator::translateObject(const Op &op) {
  using enum Opcode;
  auto loadWord = [&] { return emit.load(operand(op), layouts.pointer); };
  auto give = [&](Datum value) {
    define(op, op.type ? emit.retype(value, layouts.of(op.type)) : value);
  };
  // The flags of a string's object.
  constexpr uint64_t bridgeMask = UINT64_MAX >> 4;
  switch (op.opcode()) {
  case DeallocRef:
    if (op.has(Flag::Stack))
      break;
    [[fallthrough]];
  case DeallocExistentialBox:
    deallocate(operand(op));
    break;
  case DeallocPartialRef:
    // Only the subclasses of the given class have initialized their fields.
    emit.act(
        layouts.unit, {operand(op), operand(op, 1)}, [this](Invocation call) {
          Machine &machine = call.machine;
          SmallVector<TypeId, 4> classes =
              specializer.ancestryOf(machine.dynamicTypeOf(call.word(0)));
          classes.erase(llvm::find(classes, metatypes.typeOf(call.word(1))),
                        classes.end());
          // What is released last dies first.
          for (TypeId type : llvm::reverse(classes))
            for (auto [offset, field] :
                 llvm::reverse(layouts.objectOf(type).fields))
              if (Place place =
                      machine.access(call.word(0) + offset, field->size))
                machine.release(place, *field);
          machine.deallocate(call.word(0));
        });
    break;
  case SetDeallocating:
  case BeginDeallocRef:
    emit.act(layouts.unit, operand(op), [](Invocation call) {
      if (MemoryBlock *block = call.machine.objectAt(call.word(0));
          block && block->kind == BlockKind::Object)
        block->kind = BlockKind::Dying;
    });
    define(op, operand(op));
    break;
  case DropDeinit:
    dropDeinitializer(op);
    break;
  case RefTailAddr: {
    const MemoryLayout &object =
        requireKnown(layouts.objectOf(op.operand(0).type));
    define(op,
           emit.displace(operand(op),
                         llvm::alignTo(object.size,
                                       layouts.of(writtenType(op)).alignment)));
    break;
  }
  case TailAddr: {
    Datum end = emit.index(operand(op), signExtend(operand(op, 1)),
                           pointeeOf(op.operand(0)).stride());
    define(op, emit.act(layouts.pointer, end,
                        [alignment = layouts.of(writtenType(op)).alignment](
                            Invocation call) {
                          call.result().write(
                              llvm::alignTo(call.word(0), alignment));
                        }));
    break;
  }
  case MarkUninitialized:
    if (TypeId type = op.operand(0).type; rules.isAddress(type))
      emit.store(emit.constant(pointeeOf(op.operand(0)), 0), operand(op));
    define(op, operand(op));
    break;

  case IsUnique:
    define(op, emit.compute(Code::IsUnique, layouts.flag, loadWord()));
    break;
  case BeginCowMutation:
    define(op, emit.compute(Code::IsUnique, layouts.flag, operand(op)));
    define(op, operand(op), 1);
    break;
  case IsEscapingClosure:
  case DestroyNotEscapedClosure:
    define(op,
           emit.act(layouts.flag,
                    emit.slice(operand(op), wordSize, layouts.reference),
                    [](Invocation call) {
                      call.result().write(call.word(0) &&
                                          !call.machine.isUnique(call.word(0)));
                    }));
    if (op.opcode() == DestroyNotEscapedClosure)
      emit.release(operand(op));
    break;
  case UnmanagedRetainValue:
    emit.retain(operand(op));
    break;
  case UnmanagedReleaseValue:
    emit.release(operand(op));
    break;

  case LoadWeak:
  case LoadUnowned:
    give(strengthen(loadWord(), op.opcode() == LoadWeak));
    break;
  case StrongCopyUnownedValue:
  case CopyUnownedValue:
  case StrongRetainUnowned:
    give(strengthen(operand(op), /*isWeak=*/false));
    break;
  case StrongCopyUnmanagedValue:
  case CopyUnmanagedValue:
    emit.retain(emit.retype(operand(op), layouts.reference));
    give(operand(op));
    break;
  case StoreWeak:
  case StoreUnowned:
    emit.store(emit.retype(operand(op), layouts.pointer), operand(op, 1));
    break;

  case RefToBridgeObject:
    give(computeInteger(Builtin::Or, emit.retype(operand(op), layouts.word),
                        operand(op, 1)));
    break;
  case BridgeObjectToRef:
    give(computeInteger(Builtin::And, reinterpret(operand(op), layouts.word),
                        emit.constant(layouts.word, bridgeMask)));
    break;
  case ClassifyBridgeObject:
    give(emit.constant(layouts.integer(16), 0));
    break;
  case UncheckedRefCastAddr:
    emit.store(loadWord(), operand(op, 1));
    break;
  case ValueMetatype:
    define(op, typeOfValue(op));
    break;
  default:
    return false;
  }
  return true;
}
