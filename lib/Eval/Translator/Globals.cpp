// Globals and string literals, which a run creates when it first needs them.

#include "Translator.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

static constexpr llvm::StringLiteral emptyArraySymbol =
    "_swiftEmptyArrayStorage";

uint32_t Translator::findGlobal(NameId name, TypeId type, const Module *user) {
  Provided<Global> variable =
      specializer.program.findGlobal(name, user)
          .value_or(Provided<Global>{
              Global{{name, type, Linkage::PublicExternal}}, user});
  // Each module declares those of the runtime for itself.
  bool isDefined = variable->body || !isExternal(variable->linkage);
  auto [entry, isNew] = globalsByName.try_emplace(
      {name, isDefined && variable->linkage != Linkage::Shared ? variable.module
                                                               : nullptr},
      globals.size());
  if (isNew)
    globals.push_back({variable});
  return entry->second;
}

void Translator::translateGlobal(const Op &op) {
  NameId name = body().phraseOf(op).symbol();
  if (!name)
    return define(op, refuseInstruction(op));
  uint32_t number = findGlobal(name, rules.objectTypeOf(op.type), client());
  if (op.opcode() != Opcode::AllocGlobal)
    return define(
        op, op.opcode() == Opcode::GlobalValue
                ? emit.load(emit.addressOfGlobal(number), layouts.of(op.type))
                : emit.addressOfGlobal(number));
  emit.act(layouts.unit, {},
           [global = &globals[number], number](Invocation call) {
             global->isBeingAllocated = true;
             call.machine.globalAddress(number);
             global->isBeingAllocated = false;
           });
}

Datum Translator::addressOfText(StringRef escaped) {
  auto [entry, isNew] = globalsByText.try_emplace(escaped, globals.size());
  if (isNew)
    globals.push_back({std::nullopt, unescapeString(escaped)});
  return emit.addressOfGlobal(entry->second);
}

const std::string *Translator::textAt(Datum pointer) {
  const Piece *piece = pointer.asOne(Piece::Kind::Global);
  return piece && !piece->bits && !globals[piece->source].variable
             ? &globals[piece->source].text
             : nullptr;
}

/// `object $Class (%fields..., [tail_elems] %elements...)`, in an initializer.
Datum Translator::makeStaticObject(const Op &op) {
  SmallVector<uint32_t> offsets;
  TypeId type = writtenType(op);
  const MemoryLayout &object = requireKnown(layouts.objectOf(type));
  if (!emit.isOpen())
    return emit.unit();
  for (TypeId owner : specializer.ancestryOf(type))
    for (MemoryLayout::Field field :
         llvm::reverse(layouts.objectOf(owner).fields))
      offsets.push_back(field.offset);
  std::reverse(offsets.begin(), offsets.end());
  Data parts = valuesOf(op.operands);
  uint64_t size = object.size;
  for (Datum element :
       ArrayRef(parts).drop_front(std::min(offsets.size(), parts.size()))) {
    size = llvm::alignTo(size, element.layout().alignment);
    offsets.push_back(std::exchange(size, size + element.layout().stride()));
  }
  Datum reference =
      emit.act(layouts.reference, {}, [size, &object](Invocation call) {
        call.result().write(
            call.machine.allocate(BlockKind::Static, size, &object));
      });
  for (auto [part, offset] : llvm::zip(parts, offsets))
    emit.store(part, emit.displace(reference, offset));
  return reference;
}

Pointer Translator::emptyArrayStorage(Machine &machine) {
  return machine.globalAddress(
      findGlobal(context.getName(emptyArraySymbol), {}, nullptr));
}

/// Those that Swift's runtime defines in C++.
bool Translator::createRuntimeGlobal(uint32_t number, Machine &machine) {
  const Global &variable = globals[number].variable->item;
  NameId linkName = context.view(variable.attributes).stringOf(Flag::AsmName);
  StringRef name = context[linkName ? linkName : variable.name];
  StringRef className =
      llvm::StringSwitch<StringRef>(name)
          .Case(emptyArraySymbol, "__EmptyArrayStorage")
          .Case("_swiftEmptyDictionarySingleton", "__EmptyDictionarySingleton")
          .Case("_swiftEmptySetSingleton", "__EmptySetSingleton")
          .Default("");
  if (className.empty() && name != "_swift_stdlib_Hashing_parameters")
    return false;
  const MemoryLayout &layout =
      layouts.objectOf(context.getNamed(context.getName(className)));
  // The table of an empty dictionary follows its fields.
  constexpr uint32_t tailSize = 32;
  Pointer address =
      machine.allocate(BlockKind::Static, layout.size + tailSize, &layout);
  machine.setGlobal(number, address);
  std::optional<Provided<Function>> function = specializer.program.findFunction(
      context.getName(("witness_initialize" + name).str()), nullptr);
  std::array<uint64_t, 2> frame{0, address};
  if (Routine *routine = function ? routineFor({*function}) : nullptr)
    machine.call(*routine, {reinterpret_cast<std::byte *>(frame.data())},
                 sizeof(frame));
  return true;
}

/// The position after the instructions that first write all of an address.
static std::optional<uint32_t> findEndOfInitialization(const TypeRules &rules,
                                                       const TypedBody &body,
                                                       ValueId address,
                                                       unsigned depth = 0) {
  for (const Use &use : body.uses(address)) {
    const Op &op = *use.op;
    if (op.is(OpKind::Store) || op.is(OpKind::CopyAddr) ||
        op.is(OpKind::Apply) || op.is(OpKind::InjectEnum))
      return body.indexOf(op) + 1;
    // The elements of a tuple are written in order.
    bool isLastPart = op.opcode() == Opcode::InitExistentialAddr ||
                      (op.is(OpKind::TupleElement) &&
                       !rules.elementOf(rules.objectTypeOf(op.operand(0).type),
                                        op.index + 1));
    if (isLastPart && depth < limits::valueDepth)
      return findEndOfInitialization(rules, body, op.result(), depth + 1);
    if (!op.is(OpKind::TupleElement) && !op.is(OpKind::Payload) &&
        !op.is(OpKind::Marker))
      break;
  }
  return std::nullopt;
}

/// Whether a value of the type may refer to an object of the program's classes.
static bool mayHoldObject(Specializer &specializer, TypeId type) {
  SmallVector<TypeId> parts{type};
  auto add = [&](TypeId part) {
    if (part && !llvm::is_contained(parts, part))
      parts.push_back(part);
  };
  for (size_t next = 0; next < parts.size(); ++next) {
    TypeId part = parts[next];
    const Aggregate *aggregate = specializer.isFromLibrary(part)
                                     ? nullptr
                                     : specializer.rules.aggregateOf(part);
    if (next == limits::valueDepth ||
        (aggregate && aggregate->kind == DeclarationKind::Class))
      return true;
    llvm::for_each(specializer.context[part].children(), add);
    for (const StoredMember &member :
         aggregate ? aggregate->members : ArrayRef<StoredMember>())
      add(member.type);
  }
  return false;
}

/// A global of the main file is set by top-level code. For a constant, the part
/// of that code which sets it runs. Null if `main` does not mention the global.
absl::StatusOr<Routine *> Translator::findTopLevelInitializer(uint32_t number) {
  const Provided<Global> &variable = *globals[number].variable;
  std::optional<Provided<Function>> main = specializer.program.findFunction(
      context.getName("main"), variable.module);
  absl::StatusOr<const Instance *> instance =
      main && main->module == variable.module && main->item.body
          ? specializer.instantiate(main->item, main->module)
          : absl::NotFoundError("");
  if (!instance.ok())
    return nullptr;
  const TypedBody &body = (*instance)->body;
  auto mentionsIt = [&](const Op &op) {
    return op.is(OpKind::Global) &&
           body.phraseOf(op).symbol() == variable->name;
  };
  const Op *first = llvm::find_if(
      body.ops(), [&](const Op &op) { return mentionsIt(op) && op.result(); });
  if (first == body.ops().end())
    return nullptr;
  std::optional<uint32_t> end =
      findEndOfInitialization(rules, body, first->result());
  // Later code may change an object that a constant refers to.
  auto usesItLater = [&](const Op &op) {
    return mentionsIt(op) && llvm::any_of(body.uses(op.result()), [&](Use use) {
             return body.indexOf(*use.op) >= end && !use.op->is(OpKind::Marker);
           });
  };
  if (!end || !context.view(variable->attributes).has(Flag::Let) ||
      (llvm::any_of(body.ops(), usesItLater) &&
       mayHoldObject(specializer, specializer.resolveWritten(variable->type,
                                                             variable.module))))
    return absl::UnimplementedError("the global " +
                                    quoteSymbol(context[variable->name]) +
                                    " is set by top-level code");
  return emit.addRoutine(layouts.unit, [=, this, code = *instance](Datum) {
    cursor = {};
    Scope *scope = addScope(
        *code, {[this](Datum) { emit.leave(Code::Return, emit.unit()); }});
    scope->activation->end = *end;
    scope->blocks[first->block.index].region = ++numRegions;
    cursor = {scope, first->block, code->body.indexOf(*first)};
  });
}

/// Null if the global starts as zeros.
absl::StatusOr<Routine *> Translator::findInitializer(uint32_t number) {
  const Provided<Global> &variable = *globals[number].variable;
  if (!variable->body)
    return isExternal(variable->linkage)
               ? absl::UnimplementedError("the global " +
                                          quoteSymbol(context[variable->name]) +
                                          " has no definition")
               : findTopLevelInitializer(number);
  absl::StatusOr<const Instance *> instance =
      specializer.instantiate(variable.item, variable.module);
  if (!instance.ok())
    return instance.status();
  return emit.addRoutine(layouts.unit, [=, this, code = *instance](Datum) {
    cursor = {};
    activate(*code, {}, {[=, this](Datum value) {
      emit.store(value, emit.addressOfGlobal(number));
      emit.leave(Code::Return, emit.unit());
    }});
    // It has no terminator: its last value is the result.
    if (emit.isOpen() && !code->body.ops().empty())
      cursor.scope->activation->end = code->body.ops().size();
  });
}

void Translator::createGlobal(uint32_t number, Machine &machine) {
  GlobalObject &global = globals[number];
  if (!global.variable) {
    Pointer text =
        machine.allocate(BlockKind::Static, global.text.size() + 1, nullptr);
    if (Place place = machine.access(text, global.text.size() + 1))
      std::memcpy(place.bytes, global.text.data(), global.text.size());
    return machine.setGlobal(number, text);
  }
  const Provided<Global> &variable = *global.variable;
  if (!variable->body && createRuntimeGlobal(number, machine))
    return;
  const MemoryLayout &layout =
      layouts.of(specializer.resolveWritten(variable->type, variable.module));
  machine.setGlobal(number,
                    machine.allocate(BlockKind::Static, layout.size, nullptr));
  if (global.isBeingAllocated && !variable->body)
    return;
  if (!global.initializer)
    global.initializer = findInitializer(number);
  if (!global.initializer->ok())
    return machine.fail(global.initializer->status());
  if (**global.initializer &&
      machine.call(***global.initializer) == Machine::Outcome::Failed &&
      !variable->body && absl::IsUnimplemented(machine.status))
    machine.status = absl::UnimplementedError(
        "the global " + quoteSymbol(context[variable->name]) +
        " is set by top-level code, and " + messageOf(machine.status).str());
}
