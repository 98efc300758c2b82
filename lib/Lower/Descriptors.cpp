// Tells the runtime what objects hold, and how they end.

#include "ModuleLowering.h"

using namespace witness;
using namespace witness::lower;

static constexpr uint32_t headerSize = MemoryLayouts::headerSize;

Word ModuleLowering::writeVisitor(
    function_ref<void(ValueWriter &, const Word &, const Word &)> body) {
  std::string name = writer.freshName("visit");
  ValueWriter code(*this);
  Word holder = code.addParameter(pointerType),
       action = code.addParameter(pointerType);
  body(code, holder, action);
  code.ret();
  code.finish("internal ", name);
  if (!code.failure.empty())
    report("this", code.failure);
  return Word::pointer(name);
}

Word ModuleLowering::visitorOf(const MemoryLayout &layout, uint32_t offset) {
  if (layout.isTrivial() || !leaves.of(layout).ok())
    return Word::zero(pointerType);
  if (auto known = visitors.find(std::pair(&layout, offset));
      known != visitors.end())
    return known->second;
  Word visitor = writeVisitor(
      [&](ValueWriter &code, const Word &holder, const Word &action) {
        Word place = code.offset(holder, offset);
        if (layout.is(MemoryLayout::Kind::Row)) {
          const MemoryLayout &element = *layout.part(0).layout;
          code.repeat(Word::size(layout.count), [&](const Word &index) {
            code.visitAt(element, code.element(place, index, element.stride()),
                         action);
          });
        } else if (layout.is(MemoryLayout::Kind::Enum) &&
                   layout.counted[0].layout == &layout) {
          NativeValue value = code.load(layout, place);
          for (uint32_t index = 0; index < layout.numParts(); ++index)
            if (const MemoryLayout &payload = *layout.part(index).layout;
                !payload.isTrivial())
              code.when(code.isCase(value, index),
                        [&] { code.visitAt(payload, place, action); });
        } else {
          code.visitAt(layout, place, action);
        }
      });
  return visitors[{&layout, offset}] = visitor;
}

Word ModuleLowering::defineDescriptor(const Word &name, const Word &visitor,
                                      const Word &deinitializer,
                                      const Word &superclass, uint32_t size) {
  writer.declare(name.text,
                 name.text + " = internal constant { ptr, ptr, ptr, i64 } { " +
                     visitor.typed() + ", " + deinitializer.typed() + ", " +
                     superclass.typed() + ", i64 " + Twine(size) +
                     " }, align 8");
  return name;
}

Word ModuleLowering::descriptorOfBox(const MemoryLayout &contents) {
  auto [entry, isNew] = boxDescriptors.try_emplace(&contents);
  if (isNew)
    entry->second = defineDescriptor(
        Word::pointer(writer.freshName("box")), visitorOf(contents, headerSize),
        Word::zero(pointerType), Word::zero(pointerType),
        headerSize + contents.size);
  return entry->second;
}

Word ModuleLowering::descriptorOfExistential(TypeId type) {
  auto [entry, isNew] = existentialDescriptors.try_emplace(type);
  if (isNew) {
    const MemoryLayout &contents = layouts.of(type);
    entry->second = defineDescriptor(
        Word::pointer(writer.freshName("type")),
        visitorOf(contents, headerSize), Word::zero(pointerType),
        Word::zero(pointerType), headerSize + contents.size);
    dynamicTypes.emplace_back(type, entry->second);
  }
  return entry->second;
}

void ModuleLowering::defineWrapperTest() {
  if (!wrapperTest)
    return;
  FunctionWriter code(writer);
  Word given = code.addParameter(pointerType), isFound = Word::zero(flagType);
  for (const auto &[type, descriptor] : dynamicTypes)
    if (context[type].isNamed(names::optional) || types.isExistential(type) ||
        type == types.named("AnyHashable"))
      isFound = code.binary("or", isFound,
                            code.compare("icmp eq", given, descriptor));
  code.ret(isFound);
  code.finish("internal ", wrapperTest->text, isFound);
}

Word ModuleLowering::descriptorOf(ValueWriter &user, TypeId type) {
  if (!specializer.isClass(type))
    return descriptorOfExistential(type);
  if (auto known = classDescriptors.find(type); known != classDescriptors.end())
    return known->second;
  Word name = classDescriptors[type] = Word::pointer(writer.freshName("class"));
  dynamicTypes.emplace_back(type, name);
  describeClass(user, type, name);
  return name;
}

void ModuleLowering::describeClass(ValueWriter &user, TypeId type,
                                   const Word &name) {
  const MemoryLayout &object = layouts.objectOf(type);
  if (object.size < headerSize)
    return user.fail(whyUnknown(context, object));
  for (MemoryLayout::Field field : object.fields)
    user.require(*field.layout);
  TypeId base = specializer.superclassOf(type);
  Word none = Word::zero(pointerType),
       superclass = base ? descriptorOf(user, base) : none;

  SmallVector<TypeId, 4> arguments =
      specializer.rules.types.catalog.argumentsOf(type);
  if (arguments.size() == 1 && type == arrayStorageOf(arguments[0])) {
    const MemoryLayout &element = layouts.of(arguments[0]);
    user.require(element);
    auto visitElements = [&](ValueWriter &code, const Word &array,
                             const Word &action) {
      Word elements = code.elementsOf(array);
      code.repeat(code.countOf(array), [&](const Word &index) {
        code.visitAt(element, code.element(elements, index, element.stride()),
                     action);
      });
    };
    defineDescriptor(name,
                     element.isTrivial() ? none : writeVisitor(visitElements),
                     none, superclass, object.size);
    return;
  }

  // For a class whose deinitializer the library's SIL lacks, the supplement has
  // a function that destroys only the elements at its tail.
  std::optional<Implementation> found = specializer.findDeinitializer(type);
  bool isSupplied =
      (!found || !found->function->body) && specializer.isFromLibrary(type);
  if (isSupplied) {
    found.reset();
    if (auto function = program.findFunction(
            context.getName(
                ("witness_deinit_" + context[context[type].name()]).str()),
            nullptr))
      found = {*function, SmallVector<TypeId, 2>(ArrayRef(arguments))};
  }
  Word deinitializer = none;
  if (const opt::Routine *routine =
          found ? &optimizer.routineOf(*found) : nullptr;
      routine && routine->type) {
    ValueWriter code(*this);
    Word self = code.addParameter(pointerType);
    call(code, *routine, *routine->type, code.valueOf(self, layouts.reference));
    if (isSupplied) {
      code.visitAt(object, self, writer.runtime(RuntimeFunction::Release));
      code.callRuntime(RuntimeFunction::Deallocate, self);
    }
    code.ret();
    deinitializer = Word::pointer(writer.freshName("deinit"));
    code.finish("internal ", deinitializer.text);
    user.fail(code.failure);
  }
  auto visitFields = [&](ValueWriter &code, const Word &self,
                         const Word &action) {
    code.visitAt(object, self, action);
  };
  defineDescriptor(name, object.isTrivial() ? none : writeVisitor(visitFields),
                   deinitializer, superclass, object.size);
}
