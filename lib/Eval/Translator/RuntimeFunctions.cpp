// Calls of functions that have no SIL: those of Swift's runtime, of the C
// library, and those that the prelude asks for.

#include "../Numbers/FloatFormats.h"
#include "Translator.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;
using BlockKind = MemoryBlock::Kind;

namespace {
enum class RuntimeFunction : uint8_t {
#define RUNTIME_FUNCTION(Id, ...) Id,
#define RUNTIME_ALIAS(...)
#include "witness/Eval/RuntimeFunctions.def"
};
} // namespace

static std::optional<RuntimeFunction> findRuntimeFunction(StringRef name,
                                                          size_t arity) {
#define RUNTIME_FUNCTION(Id, symbol, count)                                    \
  if (name == (symbol) && arity == (count))                                    \
    return RuntimeFunction::Id;
#define RUNTIME_ALIAS RUNTIME_FUNCTION
#include "witness/Eval/RuntimeFunctions.def"
  return std::nullopt;
}

Datum Translator::allocateRaw(Datum size, Datum alignment) {
  return emit.act(layouts.pointer, {size, alignment}, [](Invocation call) {
    // An alignment of 0 is the default.
    constexpr uint64_t maxAlignment = 1 << 16;
    call.result().write(
        call.machine.allocate(BlockKind::Raw, call.word(0), nullptr,
                              llvm::PowerOf2Ceil(std::clamp<uint64_t>(
                                  call.word(1), 1, maxAlignment))));
  });
}

void Translator::freeRaw(Datum pointer) {
  emit.act(layouts.unit, pointer, [](Invocation call) {
    Memory &memory = call.machine.memory;
    if (MemoryBlock *block = memory.blockAt(call.word(0));
        block && block->kind == BlockKind::Raw)
      memory.free(call.word(0));
    else if (call.word(0))
      call.machine.refuse(
          "it frees memory that has been freed, or was not allocated");
  });
}

void Translator::copyBytes(Datum to, Datum from, Datum size) {
  emit.act(layouts.unit, {to, from, size}, [](Invocation call) {
    Place source = call.machine.access(call.word(1), call.word(2)),
          target = call.machine.accessWithShadow(call.word(0), call.word(2),
                                                 source.shadow);
    if (call.machine.spend(call.word(2) / bytesPerStep))
      target.copyFrom(source, call.word(2));
  });
}

void Translator::fillBytes(Datum to, Datum byte, Datum size) {
  emit.act(layouts.unit, {to, byte, size}, [](Invocation call) {
    Place target = call.machine.access(call.word(0), call.word(2));
    if (!call.machine.spend(call.word(2) / bytesPerStep))
      return;
    std::memset(target.bytes, call[1].read<uint8_t>(), call.word(2));
    if (target.shadow)
      std::memset(target.shadow, 0, call.word(2) * shadowScale);
  });
}

/// Empty unless the bytes are there.
static StringRef readText(Machine &machine, Pointer start, uint64_t size) {
  Place place = size ? machine.memory.find(start, size) : Place();
  return place ? StringRef(reinterpret_cast<char *>(place.bytes), size) : "";
}

/// A small string has its bytes in itself. Those of any other lie after a
/// header, or where one would be.
static StringRef readString(Machine &machine, Place string) {
  constexpr uint64_t smallFlag = 1ULL << 61, countMask = UINT64_MAX >> 16,
                     addressMask = UINT64_MAX >> 4, headerSize = 32;
  uint64_t object = (string + wordSize).read();
  if (object & smallFlag)
    return {reinterpret_cast<char *>(string.bytes), size_t(object >> 56 & 0xF)};
  return readText(machine, (object & addressMask) + headerSize,
                  string.read() & countMask);
}

/// The library's traps take a prefix and then a message.
void Translator::failWithText(absl::StatusCode code,
                              const CallRequest &request) {
  auto isNamed = [&](size_t n, StringRef name) {
    return n < request.arguments.size() &&
           context[request.type->arguments[n].type].isNamed(
               context.getName(name)) &&
           request.arguments[n].size() >= 2 * wordSize;
  };
  size_t position = isNamed(1, "StaticString") || isNamed(1, "String");
  bool isStatic = isNamed(position, "StaticString");
  constexpr StringRef plain = "it reaches a fatal error";
  if (isStatic || isNamed(position, "String"))
    emit.act(layouts.unit, request.arguments[position], [=](Invocation call) {
      StringRef text = isStatic ? readText(call.machine, call.word(0),
                                           (call[0] + wordSize).read())
                                : readString(call.machine, call[0]);
      call.machine.fail({code, (text.empty() ? plain : text).str()});
    });
  emit.fail({code, plain.str()});
}

/// Whether making text of a value may run the program's code.
bool Translator::mayDescribeItself(TypeId type) {
  SmallVector<TypeId> parts{type};
  for (size_t next = 0; next < parts.size(); ++next) {
    TypeId part = rules.objectTypeOf(parts[next]);
    TypeNode node = context[part];
    if (next == limits::valueDepth || node.is(TypeKind::Modified) ||
        node.is(TypeKind::Composition))
      return next == limits::valueDepth || !isFunctionType(context, part);
    const Nominal *nominal = rules.types.catalog.find(part);
    if (!nominal || specializer.isFromLibrary(part) || !nominal->isKnown()) {
      if (nominal && layouts.of(part).is(MemoryLayout::Kind::Reference))
        return true;
      if (node.is(TypeKind::Tuple) || node.is(TypeKind::Labeled))
        llvm::append_range(parts, node.children());
      else if (nominal)
        parts.append(rules.types.catalog.argumentsOf(part));
      continue;
    }
    const Aggregate *aggregate = rules.aggregateOf(part);
    if (!aggregate || aggregate->kind == DeclarationKind::Class)
      return true;
    for (StringRef protocol :
         {"CustomStringConvertible", "CustomDebugStringConvertible",
          "TextOutputStreamable", "CustomReflectable"})
      if (specializer.conforms(part, context.getNamed(context.getName(
                                         protocol))) == Verdict::Yes)
        return true;
    for (const StoredMember &member : aggregate->members)
      if (TypeId held = member.isBoxed && member.hasPayload
                            ? rules.boxFieldOf(member.type, 0)
                            : member.type;
          !llvm::is_contained(parts, held))
        parts.push_back(held);
  }
  return false;
}

/// Gives no value if there is no such function.
Datum Translator::callRuntime(StringRef name, ArrayRef<TypeId> types,
                              const CallRequest &request) {
  ArrayRef<Datum> arguments = request.arguments;
  std::optional<RuntimeFunction> function =
      findRuntimeFunction(name, arguments.size());
  if (!function)
    return {};
  const MemoryLayout &result = layouts.of(request.type->result);
  using enum RuntimeFunction;
  switch (*function) {
  case Refuse:
    // That this call never returns does not make it a trap.
    if (cursor.scope)
      emit.origin.isDoomed = cursor.scope->activation->origin.isDoomed;
    failWithText(absl::StatusCode::kUnimplemented, request);
    return emit.unit();
  case ForwardModeDisabled:
    return emit.fail(absl::AbortedError(forwardModeDisabled));
  case Discard: {
    if (types.empty())
      return {};
    auto check = [this](Machine &machine, TypeId type) {
      if (type && mayDescribeItself(type))
        machine.refuse("cannot make text of '" + spell(context, type) +
                       "', which may run its own code");
    };
    if (!layouts.of(types[0]).is(MemoryLayout::Kind::Reference))
      return emit.act(layouts.unit, {}, [=, type = types[0]](Invocation call) {
        check(call.machine, type);
      });
    return emit.act(layouts.unit, emit.load(arguments[0], layouts.reference),
                    [=](Invocation call) {
                      check(call.machine,
                            call.machine.dynamicTypeOf(call.word(0)));
                    });
  }

  case IsClassType:
    return types.empty() ? Datum()
                         : emit.constant(result, specializer.isClass(types[0]));
  // A run has one thread, which is that of every actor.
  case MainActor:
    return emit.constant(result, unknownReference);
  case IsCurrentExecutor:
    return emit.constant(result, 1);
  case ClassInstanceExtents:
    return emit.record(
        {emit.constant(layouts.word, 0),
         emit.act(layouts.word, arguments, [this](Invocation call) {
           call.result().write<uint64_t>(
               layouts.objectOf(metatypes.typeOf(call.word(0))).size);
         })});
  case BufferAllocate:
    return emit.act(layouts.reference, arguments, [this](Invocation call) {
      const MemoryLayout &object =
          layouts.objectOf(metatypes.typeOf(call.word(0)));
      if (!object.size || call.word(1) < object.size)
        return call.machine.refuse("cannot tell how a buffer is stored");
      call.result().write(
          call.machine.allocate(BlockKind::Object, call.word(1), &object));
    });
  case MallocSize:
    return emit.act(layouts.word, arguments, [](Invocation call) {
      call.result().write<uint64_t>(
          call.machine.memory.blockOf(call.word(0)).size);
    });
  case Allocate:
    return allocateRaw(arguments[0], arguments.size() > 1
                                         ? arguments[1]
                                         : emit.constant(layouts.word, 0));
  case Deallocate:
    freeRaw(arguments[0]);
    return emit.unit();

  case Memmove:
    copyBytes(arguments[0], arguments[1], arguments[2]);
    return arguments[0];
  case Memset:
    fillBytes(arguments[0], arguments[1], arguments[2]);
    return arguments[0];
  case Memcmp:
    return emit.act(layouts.integer(32), arguments, [](Invocation call) {
      Place left = call.machine.access(call.word(0), call.word(2)),
            right = call.machine.access(call.word(1), call.word(2));
      if (call.machine.spend(call.word(2) / bytesPerStep))
        call.result().write<int32_t>(
            std::memcmp(left.bytes, right.bytes, call.word(2)));
    });
  case Strlen:
    return emit.act(layouts.word, arguments, [](Invocation call) {
      uint64_t length = 0;
      for (Place place;
           (place = call.machine.access(call.word(0) + length, 1)) &&
           place.read<char>();)
        ++length;
      call.machine.spend(length);
      call.result().write(length);
    });
  }
  llvm_unreachable("every function is handled");
}

/// Swift 6.3 mangles the symbols of C functions, and gives their names apart.
StringRef Translator::linkNameOf(const Function &function) {
  NameId name = context.view(function.attributes).stringOf(Flag::AsmName);
  return context[name ? name : function.name];
}

void Translator::callExternal(const Implementation &implementation,
                              CallRequest request) {
  const Provided<Function> &function = implementation.function;
  StringRef name = linkNameOf(function.item);
  if (applyKeyPath(name, request))
    return;
  const MemoryLayout &layout = layouts.of(request.type->result);
  Datum result = callRuntime(name, implementation.arguments, request);
  if (std::optional<TypedMathFunction> math = TypedMathFunction::parse(name);
      math && infoOf(math->function).arity == request.arguments.size() &&
      (math->type.width <= 64 || hostHasFloat80))
    result = computeMath(*math, layout, request.arguments);
  if (!result && name != context[function->name])
    if (std::optional<Provided<Function>> supplied =
            specializer.program.findFunction(context.getName(name),
                                             function.module);
        supplied && supplied->item.body) {
      FunctionRef symbol{supplied->item.name, request.type->callee};
      return callSymbol(symbol, supplied->module, std::move(request));
    }
  if (!result && layout.is(MemoryLayout::Kind::Enum) && layout.fields.empty())
    return failWithText(absl::StatusCode::kAborted, request);
  if (!result)
    result = foreign.call(emit, function, *request.type, request.arguments);
  if (result && request.exits.onReturn)
    request.exits.onReturn(emit.retype(result, layout));
  else
    emit.fail(lacksBody(function->name));
}

absl::Status Translator::lacksBody(NameId function) const {
  StringRef symbol = context[function];
  absl::Status status =
      absl::UnimplementedError(quoteSymbol(symbol) + " has no body");
  status.SetPayload(missingBodyPayload, absl::Cord(absl::string_view(
                                            symbol.data(), symbol.size())));
  return status;
}
