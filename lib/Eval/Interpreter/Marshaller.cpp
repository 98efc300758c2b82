// Copies values into the machine and out of it.

#include "Marshaller.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;
using Form = RuntimeValue::Kind;
using BlockKind = MemoryBlock::Kind;

/// An array's storage has its count and then twice its capacity.
static constexpr uint32_t countOffset = MemoryLayouts::headerSize,
                          capacityOffset = countOffset + wordSize,
                          arrayHeaderSize = capacityOffset + wordSize;

static bool fits(const RuntimeValue &value, const TypeInfo &type) {
  size_t size = value.elements.size();
  switch (value.kind) {
  case Form::Opaque:
    return !type.isScalar() && !type.isRecord() && !type.isEnum() &&
           !type.isList();
  case Form::Scalar:
    return type.isScalar() && value.scalar.type == type.scalar;
  case Form::List:
    return type.isArray() || (type.isRecord() && size == type.members.size()) ||
           (type.is(TypeClass::Vector) && size == type.lanes) ||
           (type.key && size == value.keys.size());
  case Form::Case:
    return type.isEnum() && value.index < type.members.size() && size == 1;
  case Form::Closure:
  case Form::Sample:
    return type.is(TypeClass::Function);
  }
  return false;
}

void Marshaller::reset() {
  closures.clear();
  samples.reset();
  numUnknownStrings = 0;
  ++generation;
}

const Marshaller::Closure *Marshaller::findClosure(const RuntimeValue &handle) {
  if (handle.kind == Form::Closure && handle.scalar.bits == generation &&
      handle.index < closures.size())
    return &closures[handle.index];
  machine.fail(
      absl::InvalidArgumentError("the value is not a closure that is alive"));
  return nullptr;
}

std::pair<Pointer, Place> Marshaller::allocate(BlockKind kind, uint64_t size,
                                               const MemoryLayout &layout,
                                               bool hasShadow) {
  Pointer pointer = machine.allocate(kind, size, &layout);
  return {pointer, pointer ? machine.accessWithShadow(pointer, size, hasShadow)
                           : Place()};
}

std::pair<Pointer, Place> Marshaller::addTemporary(const MemoryLayout &layout) {
  // Of this kind, so that the code cannot free it.
  std::pair block =
      allocate(BlockKind::Static, layout.size, layout, layout.hasNarrowFloat);
  temporaries.push_back(block.first);
  return block;
}

SmallVector<MemoryLayout::Field> Marshaller::fieldsOf(const TypeInfo &type) {
  if (!type.is(TypeClass::Class))
    return SmallVector<MemoryLayout::Field>(
        ArrayRef(layouts.of(type.type).fields));
  SmallVector<MemoryLayout::Field> fields;
  for (TypeId owner = type.type; owner;
       owner = translator.specializer.superclassOf(owner))
    fields.insert(fields.begin(), layouts.objectOf(owner).fields.begin(),
                  layouts.objectOf(owner).fields.end());
  return fields;
}

/// Writes what any use refuses. Fails if there is no such value.
bool Marshaller::writeUnknown(Place place, const MemoryLayout &layout) {
  using enum MemoryLayout::Kind;
  if (layout.is(Reference) || layout.is(Pointer) || layout.is(Metatype)) {
    bool isWeak = layout.type && translator.specializer.context[layout.type].is(
                                     Modifier::Weak);
    place.write(isWeak ? 0 : unknownReference);
    return true;
  }
  if (!layout.is(Record))
    return !layout.size && !layout.is(Unknown);
  return llvm::all_of(layout.fields, [&](MemoryLayout::Field field) {
    return writeUnknown(place + field.offset, *field.layout);
  });
}

void Marshaller::writeArray(Place place, const RuntimeValue &value,
                            const TypeInfo &element, unsigned depth) {
  if (value.elements.empty())
    return place.write(translator.emptyArrayStorage(machine));
  const MemoryLayout &layout = layouts.of(element.type),
                     *&storage = arrayStorages[&element];
  if (!storage)
    storage = &layouts.objectOf(translator.arrayStorageOf(element.type));
  if (storage->size != arrayHeaderSize)
    return machine.refuse("cannot tell how the library stores an array");
  uint64_t count = value.elements.size(), stride = layout.stride();
  auto [reference, object] =
      allocate(BlockKind::Object, arrayHeaderSize + count * stride, *storage,
               layout.hasNarrowFloat);
  if (!object)
    return;
  place.write(reference);
  (object + countOffset).write(count);
  (object + capacityOffset).write(2 * count);
  for (auto [index, part] : llvm::enumerate(value.elements))
    write(object + arrayHeaderSize + index * stride, part, element, depth);
}

void Marshaller::writeCase(Place place, const RuntimeValue &value,
                           const TypeInfo &type, unsigned depth) {
  const MemberInfo &member = type.members[value.index];
  Place payload = place;
  if (member.isBoxed) {
    const MemoryLayout &contents = layouts.of(member.type->type);
    Pointer box = 0;
    std::tie(box, payload) = allocate(BlockKind::Box, contents.size, contents,
                                      contents.hasNarrowFloat);
    place.write(box);
  }
  write(payload, value.elements[0], *member.type, depth);
  place.writeCase(innermostOf(layouts.of(type.type)), value.index);
}

void Marshaller::write(Place place, const RuntimeValue &value,
                       const TypeInfo &type, unsigned depth) {
  auto quoted = [&] {
    return "'" +
           (type.type ? spell(translator.specializer.context, type.type)
                      : "?") +
           "'";
  };
  if (depth++ > limits::valueDepth)
    machine.fail(absl::ResourceExhaustedError("a value is nested too deeply"));
  if (!fits(value, type))
    machine.fail(
        absl::InvalidArgumentError("a value is not of type " + quoted()));
  if (machine.hasFailed())
    return;
  if (value.kind == Form::Scalar)
    return machine.writeScalar(place, value.scalar);
  if (type.isEnum())
    return writeCase(place, value, type, depth);
  if (type.key)
    return writeDictionary(place, value, type, depth);

  const MemoryLayout &layout = layouts.of(type.type);
  if (type.isArray()) {
    writeArray(place, value, *type.element, depth);
    if (layout.size == sizeof(SliceBuffer))
      place.write(SliceBuffer{place.read(), place.read() + arrayHeaderSize, 0,
                              2 * value.elements.size() + 1});
  } else if (value.kind == Form::Sample) {
    samples.write(place, value.index, type);
  } else if (value.kind == Form::Closure) {
    if (const Closure *closure = findClosure(value)) {
      std::memcpy(place.bytes, closure->words.data(), layout.size);
      machine.retain(place, layout);
    }
  } else if (type.is(TypeClass::Metatype)) {
    place.write(translator.metatypes.wordOf(type.element->type));
  } else if (type.is(TypeClass::String)) {
    // As the prelude makes them: foreign, immortal, and unlike any other.
    place.write(std::array<uint64_t, 2>{(1ULL << 47) + ++numUnknownStrings,
                                        0x9ULL << 60});
  } else if (value.kind == Form::Opaque) {
    if (!writeUnknown(place, layout))
      machine.refuse("cannot make a value of type " + quoted());
  } else if (type.is(TypeClass::Vector)) {
    for (auto [index, element] : llvm::enumerate(value.elements))
      write(place + innermostOf(layout).part(index).offset, element,
            *type.element, depth);
  } else {
    if (type.is(TypeClass::Class)) {
      const MemoryLayout &contents = layouts.objectOf(type.type);
      auto [reference, object] = allocate(BlockKind::Object, contents.size,
                                          contents, contents.hasNarrowFloat);
      std::exchange(place, object).write(reference);
    }
    for (auto [field, member, element] :
         llvm::zip(fieldsOf(type), type.members, value.elements))
      if (place)
        write(place + field.offset, element, *member.type, depth);
  }
}

RuntimeValue Marshaller::readCase(Place place, const TypeInfo &type,
                                  unsigned depth) {
  std::optional<uint32_t> index =
      place.readCase(innermostOf(layouts.of(type.type)));
  if (!index) {
    machine.refuse("it gives an enum that has none of its cases");
    return {};
  }
  const MemberInfo &member = type.members[*index];
  if (member.isBoxed)
    place = machine.access(place.read(), layouts.of(member.type->type).size);
  return RuntimeValue::enumCase(*index, read(place, *member.type, depth));
}

RuntimeValue Marshaller::read(Place place, const TypeInfo &type,
                              unsigned depth) {
  if (depth++ > limits::valueDepth)
    machine.fail(absl::ResourceExhaustedError("a value is nested too deeply"));
  // Parts are shared inside and copied outside, so the copy counts as memory.
  if ((bytesRead += sizeof(RuntimeValue)) > machine.options.maxMemory)
    machine.failAtMemoryLimit();
  if (!machine.spend(1))
    return {};
  if (type.isScalar())
    return RuntimeValue::of(machine.readScalar(place, type.scalar));
  if (type.isEnum())
    return readCase(place, type, depth);
  if (type.key)
    return readDictionary(place, type, depth);
  if (type.is(TypeClass::Function)) {
    Closure &closure = closures.emplace_back(Closure{{}, &type});
    std::memcpy(closure.words.data(), place.bytes, layouts.of(type.type).size);
    return {Form::Closure, uint32_t(closures.size() - 1), {{}, generation}};
  }

  RuntimeValue list = RuntimeValue::list({});
  if (type.isRecord()) {
    if (type.is(TypeClass::Class))
      place = machine.access(place.read(), layouts.objectOf(type.type).size);
    list.elements.reserve(type.members.size());
    for (auto [field, member] : llvm::zip(fieldsOf(type), type.members))
      if (place)
        list.elements.push_back(
            read(place + field.offset, *member.type, depth));
    return list;
  }
  if (!type.isList())
    return {};
  uint64_t count = type.lanes, stride = layouts.of(type.element->type).stride();
  if (type.isArray() && layouts.of(type.type).size == sizeof(SliceBuffer)) {
    auto slice = place.read<SliceBuffer>();
    count = slice.twiceEndAndFlag / 2 - slice.start;
    place = machine.access(slice.elements + slice.start * stride,
                           llvm::SaturatingMultiply(count, stride));
  } else if (type.isArray()) {
    Pointer storage = place.read();
    place = machine.access(storage, arrayHeaderSize);
    count = place ? (place + countOffset).read() : 0;
    place = machine.access(storage + arrayHeaderSize,
                           llvm::SaturatingMultiply(count, stride));
  }
  for (uint64_t index = 0; index < count && !machine.hasFailed(); ++index)
    list.elements.push_back(read(place + index * stride, *type.element, depth));
  return list;
}

std::string Marshaller::describeError(Place error, TypeId type) {
  if (layouts.of(type).is(MemoryLayout::Kind::Reference))
    if (MemoryBlock *box = machine.memory.blockAt(error.read());
        box && box->kind == BlockKind::Existential) {
      error = box->place;
      type = box->layout->type;
    }
  const TypeInfo &info = types.describe(type);
  std::optional<uint32_t> index = info.is(TypeClass::Enum)
                                      ? error.readCase(layouts.of(type))
                                      : std::nullopt;
  return index ? "'" + info.members[*index].name.str() + "'" : "an error";
}

Callable Marshaller::instantiate(const FunctionRef &function,
                                 const Module *client,
                                 ArrayRef<TypeId> arguments) {
  Specializer &specializer = translator.specializer;
  const Call *call = specializer.callOf(function.type, client, arguments);
  return {translator.entryOf({FunctionName::Kind::Symbol, function.name,
                              specializer.resolveWritten(function.type, client),
                              client}),
          arguments.empty() ? TypeId() : specializer.context.getList(arguments),
          &types.describe(call ? call->callee : TypeId())};
}

const Marshaller::Plan &Marshaller::planOf(Callable function) {
  auto [entry, isNew] =
      plans.try_emplace({function.entry, function.arguments, function.type});
  if (isNew) {
    const Call &type =
        *translator.specializer.rules.callOf(function.type->type);
    entry->second = {
        &type, translator.routineFor(function.entry, function.arguments, type),
        &translator.parametersOf(type), &layouts.of(type.result),
        type.error ? &layouts.of(type.error) : &layouts.unit};
  }
  return entry->second;
}

absl::StatusOr<RuntimeValues>
Marshaller::invoke(Callable function, Pointer context,
                   ArrayRef<RuntimeValue> values) {
  const Convention &convention = function.convention();
  if (values.size() != convention.parameters.size())
    return absl::InvalidArgumentError(
        "the function takes " + std::to_string(convention.parameters.size()) +
        " arguments, not " + std::to_string(values.size()));
  const Plan &plan = planOf(function);
  if (!plan.routine || convention.isCoroutine || plan.type->isAsync)
    return absl::UnimplementedError(plan.type->isAsync
                                        ? "cannot run 'async' code"
                                        : "it calls an unknown value");
  for (const MemoryLayout *layout : {plan.frame, plan.result})
    if (layout->is(MemoryLayout::Kind::Unknown))
      return absl::UnimplementedError(
          whyUnknown(translator.specializer.context, *layout));

  // The places of the indirect results and the error, and then of the
  // parameters.
  Place frame = addTemporary(*plan.frame).second;
  Place direct =
      addTemporary(layouts.recordOf({plan.result, plan.error})).second;
  SmallVector<Place, 8> places;
  for (auto [index, argument] : llvm::enumerate(plan.type->arguments)) {
    if (machine.hasFailed())
      return machine.status;
    Place &place =
        places.emplace_back(frame + plan.frame->part(index + 1).offset);
    if (TypeId pointee =
            translator.specializer.rules.pointeeOf(argument.type)) {
      auto [address, indirect] = addTemporary(layouts.of(pointee));
      std::exchange(place, indirect).write(address);
    }
  }
  ArrayRef<Place> parameters = ArrayRef(places).take_back(values.size());
  for (auto [place, value, parameter] :
       llvm::zip(parameters, values, convention.parameters))
    write(place, value, *parameter.type);
  if (machine.hasFailed())
    return machine.status;
  frame.write(context);

  Machine::Outcome outcome =
      machine.call(*plan.routine, frame, plan.frame->size, direct);
  if (outcome == Machine::Outcome::Threw) {
    const Passed *indirect =
        llvm::find_if(plan.type->arguments, std::mem_fn(&Passed::isError));
    return absl::UnknownError(
        "it throws " +
        (plan.type->error
             ? describeError(direct, plan.type->error)
             : describeError(
                   places[indirect - plan.type->arguments.begin()],
                   translator.specializer.rules.pointeeOf(indirect->type))));
  }
  RuntimeValues results;
  uint32_t nextIndirect = 0, nextDirect = 0;
  bytesRead = 0;
  for (const Convention::Entry &result : convention.results)
    results.push_back(
        read(result.isIndirect ? places[nextIndirect++]
             : plan.type->results.size() == 1
                 ? direct
                 : direct + plan.result->part(nextDirect++).offset,
             *result.type));
  for (auto [place, parameter] : llvm::zip(parameters, convention.parameters))
    if (parameter.isInout)
      results.push_back(read(place, *parameter.type));
  if (machine.hasFailed())
    return machine.status;
  return results;
}

absl::StatusOr<RuntimeValues>
Marshaller::call(Callable function, ArrayRef<RuntimeValue> arguments) {
  return callWith(function, 0, arguments);
}

absl::StatusOr<RuntimeValues>
Marshaller::call(const RuntimeValue &handle, ArrayRef<RuntimeValue> arguments) {
  machine.start();
  const Closure *closure = findClosure(handle);
  if (!closure)
    return machine.status;
  return callWith({closure->words[0], {}, closure->type}, closure->words[1],
                  arguments);
}

absl::StatusOr<RuntimeValues>
Marshaller::callWith(Callable function, Pointer context,
                     ArrayRef<RuntimeValue> arguments) {
  machine.start();
  absl::StatusOr<RuntimeValues> results = invoke(function, context, arguments);
  for (; !temporaries.empty(); temporaries.pop_back())
    if (temporaries.back())
      machine.memory.free(temporaries.back());
  return results;
}
