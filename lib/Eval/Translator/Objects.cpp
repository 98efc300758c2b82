// Memory, boxes, objects and existentials.

#include "Translator.h"
#include "witness/IR/TypePrinter.h"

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
  return emit.act(layouts.reference, contents,
                  [kind, &layout](Invocation call) {
                    Pointer box = call.machine.allocate(kind, layout);
                    if (Place place = call.machine.accessWithShadow(
                            box, layout.size, layout.hasNarrowFloat))
                      place.copyFrom(call[0], layout.size);
                    call.result().write(box);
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
    return !op.is(DestroyAddr) && isNoDerivative(body().definitionOf(op.operand(n))) ? freeze(value) : value;
  };
  auto isChecked = [&](const Op *access) {
    return access && access->is(BeginAccess) && access->has(Flag::Dynamic);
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
  case ProjectBox: {
    const MemoryLayout &contents = layouts.contentsOf(op.operand(0).type);
    emit.part(emit.undefined(contents), op.index);
    if (emit.isOpen())
      define(op, emit.displace(operand(op), contents.part(op.index).offset));
    return;
  }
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
    count = computeInteger(Builtin::SExt, count, {});
    tails.push_back(
        &emit.undefined(layouts.of(writtenType(op, tails.size()))).layout());
  }
  operands.push_back(type);
  define(op,
         emit.act(layouts.reference, operands,
                  [this, tails, word = uint64_t(),
                   object = &layouts.unit](Invocation call) mutable {
                    if (std::exchange(word, call.word(tails.size())) != word)
                      object = &layouts.objectOf(metatypes.typeOf(word));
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
    // The fields of the given class and its superclasses have been initialized.
    emit.act(layouts.unit, {operand(op), operand(op, 1)},
             [this](Invocation call) {
               Machine &machine = call.machine;
               const MemoryLayout &inherited = layouts.objectOf(
                   specializer.superclassOf(metatypes.typeOf(call.word(1))));
               if (Place object = machine.access(call.word(0), inherited.size))
                 machine.release(object, inherited);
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
  case RefTailAddr: {
    const MemoryLayout &object =
        emit.undefined(layouts.objectOf(op.operand(0).type)).layout();
    define(op,
           emit.displace(operand(op),
                         llvm::alignTo(object.size,
                                       layouts.of(writtenType(op)).alignment)));
    break;
  }
  case TailAddr: {
    Datum end = emit.index(operand(op),
                           computeInteger(Builtin::SExt, operand(op, 1), {}),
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
  case ValueMetatype: {
    TypeId type = op.operand(0).type, object = rules.objectTypeOf(type);
    define(
        op,
        !specializer.isClass(object)
            ? emit.constant(layouts.metatype,
                            metatypes.wordOf(instanceTypeOf(context, op.type)))
            : dynamicTypeOf(rules.isAddress(type) ? loadWord() : operand(op)));
    break;
  }
  default:
    return false;
  }
  return true;
}

void Translator::chooseType(Datum type, std::function<void(TypeId)> sequel) {
  emit.choose(type, [this, sequel = std::move(sequel)](uint64_t word) {
    if (TypeId known = metatypes.typeOf(word))
      sequel(known);
    else
      emit.refuse("it uses an unknown value as a type");
  });
}

static NameId findOpened(const Context &context, TypeId type) {
  while (type && !context[type].is(TypeKind::Opened))
    type = context[type].numChildren ? context[type][0] : TypeId();
  return type ? context[type].name() : NameId();
}

/// Goes on in a version of the function for each type.
void Translator::open(const Op &op, Datum type,
                      std::function<Datum(TypeId)> project) {
  // Short versions share one instance for each type, in which all that the
  // function opens is that type. Otherwise decoding would take quadratic time.
  const Instance *own = cursor.scope->instance;
  bool isShared =
      own->substitution.opened.empty() &&
      cursor.scope->facts->endsOfScopes.contains(cursor.position - 1);
  chooseType(type, [=, this, startVersion = versionMaker(), &op,
                    project = std::move(project)](TypeId concrete) {
    absl::StatusOr<const Instance *> instance = specializer.open(
        *own, isShared ? NameId() : findOpened(context, op.type), concrete);
    if (!instance.ok()) {
      emit.fail(instance.status());
      return;
    }
    startVersion(**instance);
    define(op, project(concrete));
  });
}

/// An existential is an object, or else a box that copies of it share. Only an
/// error boxes an object too.
bool Translator::translateExistential(const Op &op) {
  using enum Opcode;
  auto loadBox = [&] { return emit.load(operand(op), layouts.reference); };
  switch (op.opcode()) {
  case InitExistentialAddr:
    if (TypeId type = writtenType(op);
        specializer.isClass(rules.objectTypeOf(type))) {
      define(op, operand(op));
    } else {
      Datum fresh =
          box(emit.undefined(layouts.of(type)), BlockKind::Existential);
      emit.store(fresh, operand(op));
      define(op, emit.retype(fresh, layouts.pointer));
    }
    break;
  case AllocExistentialBox:
    define(op, box(emit.undefined(layouts.of(writtenType(op, 1))),
                   BlockKind::Existential));
    break;
  case ProjectExistentialBox:
    define(op, emit.retype(operand(op), layouts.pointer));
    break;
  case DeinitExistentialAddr:
    // An object that was taken out of it may be gone.
    emit.act(layouts.unit, loadBox(), [](Invocation call) {
      if (MemoryBlock *block = call.machine.memory.blockAt(call.word(0));
          block && block->kind == BlockKind::Existential)
        call.machine.deallocate(call.word(0));
    });
    break;
  case ExistentialMetatype:
    define(op, operand(op).layout().is(MemoryLayout::Kind::Metatype)
                   ? refuseInstruction(op)
                   : dynamicTypeOf(rules.isAddress(op.operand(0).type)
                                       ? loadBox()
                                       : operand(op)));
    break;

  case OpenExistentialAddr: {
    Datum address = operand(op), reference = loadBox();
    open(op, dynamicTypeOf(reference),
         [=, this, mutates = op.has(Flag::MutableAccess)](TypeId type) {
           if (specializer.isClass(type))
             return address;
           if (!mutates)
             return emit.retype(reference, layouts.pointer);
           Datum own = emit.act(
               layouts.pointer, reference,
               [layout = &layouts.of(type)](Invocation call) {
                 Machine &machine = call.machine;
                 Pointer shared = call.word(0), box = shared;
                 if (!machine.isUnique(shared)) {
                   box = machine.allocate(BlockKind::Existential, *layout);
                   Place from = machine.access(shared, layout->size),
                         to = machine.accessWithShadow(box, layout->size,
                                                       layout->hasNarrowFloat);
                   if (machine.hasFailed())
                     return;
                   to.copyFrom(from, layout->size);
                   machine.retain(to, *layout);
                   machine.release(shared);
                 }
                 call.result().write(box);
               });
           emit.store(own, address);
           return own;
         });
    break;
  }
  case OpenExistentialBox:
  case OpenExistentialRef:
  case OpenExistentialMetatype: {
    Datum value = operand(op);
    open(op,
         op.opcode() == OpenExistentialMetatype ? value : dynamicTypeOf(value),
         [=, this, isBox = op.opcode() == OpenExistentialBox](TypeId) {
           return isBox ? emit.retype(value, layouts.pointer) : value;
         });
    break;
  }
  default:
    return false;
  }
  return true;
}

TypeId Translator::arrayStorageOf(TypeId element) {
  return context.getNamed(context.getName("_ContiguousArrayStorage"), element);
}

Destructor Translator::findDestructor(const MemoryLayout &object) {
  TypeId type = object.type;
  SmallVector<TypeId, 4> arguments = rules.types.catalog.argumentsOf(type);
  if (arguments.size() == 1 && type == arrayStorageOf(arguments[0]))
    return {.element = &layouts.of(arguments[0])};
  std::optional<Implementation> found = specializer.findDeinitializer(type);
  if (found && found->function->body)
    return {routineFor(*found)};
  if (!specializer.isFromLibrary(type))
    return {.failure = !found
                           ? absl::OkStatus()
                           : absl::UnimplementedError(
                                 quoteSymbol(context[found->function->name]) +
                                 " has no body")};
  // For a class whose deinitializer the library's SIL lacks, the supplement has
  // a function that destroys the elements at its tail.
  std::optional<Provided<Function>> supplied = specializer.program.findFunction(
      context.getName(
          ("witness_deinit_" + context[context[type].name()]).str()),
      nullptr);
  const Call *call = supplied ? specializer.callOf(supplied->item.type,
                                                   supplied->module, arguments)
                              : nullptr;
  if (!call)
    return {};
  return {emit.addRoutine(layouts.function, [=, this, &object](Datum frame) {
    Datum self = emit.part(frame, 1);
    Continuation finish = [=, this, &object](Datum) {
      emit.release(emit.load(self, object));
      deallocate(self);
      emit.leave(Code::Return, emit.unit());
    };
    cursor = {};
    callSymbol({supplied->item.name, call->callee}, supplied->module,
               {call, {self}, {finish}, context.getList(arguments)});
  })};
}

const Destructor &Translator::destructorOf(const MemoryLayout &object) {
  auto [entry, isNew] = destructors.try_emplace(&object);
  if (isNew)
    entry->second = findDestructor(object);
  return entry->second;
}
