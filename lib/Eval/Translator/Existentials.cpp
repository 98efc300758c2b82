// Makes existentials, and opens them.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

void Translator::chooseType(Datum type, std::function<void(TypeId)> sequel) {
  emit.choose(type, [this, sequel = std::move(sequel)](uint64_t word) {
    if (TypeId known = metatypes.typeOf(word))
      sequel(known);
    else
      emit.refuse("it uses an unknown value as a type");
  });
}

/// Reads the result's type as it is written, since the instance may already
/// have replaced all `@opened` types.
static NameId findOpened(const Context &context, const PhraseView &phrase) {
  TypeId type;
  for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
    if (kind == OperandKind::Type)
      type = TypeId(operand);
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
        *own, isShared ? NameId() : findOpened(context, own->body.phraseOf(op)),
        concrete);
    if (!instance.ok()) {
      emit.fail(instance.status());
      return;
    }
    startVersion(**instance);
    define(op, project(concrete));
  });
}

/// `type(of:)` looks through all existentials, and gives an object's own class.
Datum Translator::innermostTypeOf(Datum reference) {
  return emit.act(layouts.metatype, reference, [this](Invocation call) {
    Machine &machine = call.machine;
    Pointer inner = call.word(0);
    for (MemoryBlock *block; (block = machine.objectAt(inner)) &&
                             block->kind == BlockKind::Existential &&
                             block->layout->is(MemoryLayout::Kind::Reference) &&
                             machine.spend(1);) {
      MemoryBlock *held = machine.memory.blockAt(block->place.read());
      // A key path is a box, which does not know its class.
      if (!held || held->kind == BlockKind::Box)
        break;
      inner = block->place.read();
    }
    call.result().write(metatypes.wordOf(machine.dynamicTypeOf(inner)));
  });
}

/// Gives the existential a box of its own.
Datum Translator::unshare(Datum reference) {
  return emit.act(layouts.pointer, reference, [](Invocation call) {
    Machine &machine = call.machine;
    Pointer box = call.word(0);
    if (MemoryBlock *block = machine.objectAt(box);
        block && block->kind == BlockKind::Existential && block->count > 1) {
      const MemoryLayout &layout = *block->layout;
      machine.retain(block->place, layout);
      machine.release(
          std::exchange(box, machine.allocateCopy(BlockKind::Existential,
                                                  block->place, layout)));
    }
    call.result().write(box);
  });
}

/// An existential is a box that its copies share, and that knows the type it
/// was made with. One that is bound to classes is an object, and a cast may
/// leave an object in any other too, except in an error.
bool Translator::translateExistential(const Op &op) {
  using enum Opcode;
  auto loadBox = [&] { return emit.load(operand(op), layouts.reference); };
  switch (op.opcode()) {
  case InitExistentialAddr: {
    Datum fresh = box(emit.undefined(layouts.of(writtenType(op))),
                      BlockKind::Existential);
    emit.store(fresh, operand(op));
    define(op, emit.retype(fresh, layouts.pointer));
    break;
  }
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
                   : innermostTypeOf(rules.isAddress(op.operand(0).type)
                                         ? loadBox()
                                         : operand(op)));
    break;

  case OpenExistentialAddr: {
    Datum address = operand(op),
          reference = emit.retype(loadBox(), layouts.pointer);
    if (op.has(Flag::MutableAccess))
      emit.store(reference = unshare(reference), address);
    open(op, dynamicTypeOf(reference), [=, this](TypeId type) {
      if (!specializer.isClass(type))
        return reference;
      Datum isBox = emit.act(layouts.flag, reference, [](Invocation call) {
        MemoryBlock *block = call.machine.memory.blockAt(call.word(0));
        call.result().write(block && block->kind == BlockKind::Existential);
      });
      return select(isBox, reference, address);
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
