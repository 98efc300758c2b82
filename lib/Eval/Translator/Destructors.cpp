// Finds how objects and structs with a `deinit` end.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;

TypeId Translator::arrayStorageOf(TypeId element) {
  return context.getNamed(context.getName("_ContiguousArrayStorage"), element);
}

/// Takes the object that the machine has moved the struct to.
Routine *Translator::deinitializerOfStruct(const Implementation &deinitializer,
                                           const MemoryLayout &layout) {
  return emit.addRoutine(layouts.function, [=, this, &layout](Datum frame) {
    const Provided<Function> &function = deinitializer.function;
    const Call *call = specializer.callOf(function->type, function.module,
                                          deinitializer.arguments);
    if (!call || call->arguments.size() != 1) {
      emit.refuseIllFormed("a 'deinit' takes more or less than its value");
      return;
    }
    Datum object = emit.part(frame, 1),
          self = rules.isAddress(call->arguments[0].type)
                     ? emit.retype(object, layouts.pointer)
                     : emit.load(object, layout);
    Continuation finish = [=, this](Datum) {
      deallocate(object);
      emit.leave(Code::Return, emit.unit());
    };
    cursor = {};
    callSymbol(
        {function->name, call->callee}, function.module,
        {call, {self}, {finish}, context.getList(deinitializer.arguments)});
  });
}

/// The result is destroyed field by field. A value can say so in its layout,
/// but the layout at an address comes from its type.
void Translator::dropDeinitializer(const Op &op) {
  Datum self = operand(op);
  if (!rules.isAddress(op.operand(0).type)) {
    Data fields;
    for (uint32_t index = 0; index < self.layout().numParts(); ++index)
      fields.push_back(emit.part(self, index));
    return define(op, emit.record(fields));
  }
  bool isTakenApart = llvm::all_of(body().uses(op.result()), [](Use use) {
    return use.op->is(OpKind::Field) || use.op->is(OpKind::Marker);
  });
  define(op, isTakenApart ? self : refuseInstruction(op));
}

Destructor Translator::findDestructor(const MemoryLayout &object) {
  TypeId type = object.type;
  SmallVector<TypeId, 4> arguments = rules.types.catalog.argumentsOf(type);
  if (arguments.size() == 1 && type == arrayStorageOf(arguments[0]))
    return {.element = &layouts.of(arguments[0])};
  std::optional<Implementation> found = specializer.findDeinitializer(type);
  if (found && !specializer.isClass(type))
    return {deinitializerOfStruct(*found, object)};
  if (found && found->function->body)
    return {routineFor(*found)};
  if (!specializer.isFromLibrary(type))
    return {.failure =
                found ? lacksBody(found->function->name) : absl::OkStatus()};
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
