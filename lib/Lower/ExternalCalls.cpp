// Calls of named functions, also of those that have no SIL.

#include "ModuleLowering.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

using namespace witness;
using namespace witness::lower;

namespace {
enum class BuiltInFunction : uint8_t {
#define RUNTIME_FUNCTION(Id, ...) Id,
#define RUNTIME_ALIAS(...)
#include "witness/Eval/RuntimeFunctions.def"
};
} // namespace

static std::optional<BuiltInFunction> findBuiltInFunction(StringRef name,
                                                          size_t arity) {
#define RUNTIME_FUNCTION(Id, symbol, count)                                    \
  if (name == (symbol) && arity == (count))                                    \
    return BuiltInFunction::Id;
#define RUNTIME_ALIAS RUNTIME_FUNCTION
#include "witness/Eval/RuntimeFunctions.def"
  return std::nullopt;
}

std::optional<NativeValue>
ModuleLowering::callBuiltIn(ValueWriter &caller, StringRef name,
                            ArrayRef<TypeId> types, const MemoryLayout &result,
                            ArrayRef<NativeValue> arguments) {
  std::optional<BuiltInFunction> function =
      findBuiltInFunction(name, arguments.size());
  if (!function)
    return std::nullopt;
  auto pointer = [&](size_t n) {
    return caller.wordOf(arguments[n], pointerType);
  };
  auto size = [&](size_t n) { return caller.wordOf(arguments[n], sizeType); };
  auto give = [&](const Word &word) { return caller.valueOf(word, result); };
  using enum BuiltInFunction;
  switch (*function) {
  // Lowered code prints nothing.
  case Discard:
    return caller.zero(result);
  case IsClassType:
    return give(Word::size(!types.empty() && specializer.isClass(types[0])));
  case ClassInstanceExtents:
    return caller.record(
        {caller.zero(layouts.word),
         caller.valueOf(caller.sizeOfObjects(pointer(0)), layouts.word)});
  case BufferAllocate:
    return give(
        caller.callRuntime(RuntimeFunction::Allocate, {pointer(0), size(1)}));
  case Allocate:
    // The second argument is a mask, or -1.
    return give(caller.callRuntime(
        RuntimeFunction::AllocateRaw,
        {size(0), arguments.size() > 1
                      ? caller.binary("add", size(1), Word::size(1))
                      : Word::size(1)}));
  case Deallocate:
    caller.callRuntime(RuntimeFunction::DeallocateRaw, pointer(0));
    return caller.zero(result);
  case Memmove:
    caller.moveBytes(pointer(0), pointer(1), size(2));
    return give(pointer(0));
  case Memset:
    caller.callExternal(voidType, "llvm.memset.p0.i64",
                        {pointer(0),
                         caller.wordOf(arguments[1], IRType::integer(8)),
                         size(2), Word::zero(flagType)});
    return give(pointer(0));
  case Memcmp:
    return give(caller.callExternal(IRType::integer(32), "memcmp",
                                    {pointer(0), pointer(1), size(2)}));
  case Strlen:
    return give(caller.callExternal(sizeType, "strlen", pointer(0)));
  // It is called only where the supplement says that it may be.
  case MallocSize:
    caller.trapIf(Word::integer(flagType, 1),
                  "the size of a block is not known");
    return caller.zero(result);
  default:
    return std::nullopt;
  }
}

/// The library's functions for the rounding rules of later releases, and for
/// forms of string that lowered code does not make.
static bool isNeverReached(StringRef symbol) {
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  const mangle::Node *owner = root && mangle::getModuleName(*root) == "Swift"
                                  ? mangle::getContext(*root)
                                  : nullptr;
  return owner && (mangle::getBaseName(*root) == "_roundSlowPath" ||
                   mangle::getBaseName(*root).starts_with("_foreign") ||
                   llvm::is_contained({"_StringGuts", "_StringObject"},
                                      mangle::getBaseName(*owner)));
}

NativeValue ModuleLowering::call(ValueWriter &caller,
                                 const opt::Routine &routine, const Call &type,
                                 ArrayRef<NativeValue> arguments) {
  const Implementation &callee = routine.implementation;
  const Provided<Function> &function = callee.function;
  NativeSignature wanted = signatureOf(type);
  StringRef name = linkNameOf(function.item);
  std::optional<NativeValue> result;
  if (routine.graph) {
    result = caller.call(reach(routine), signatureOf(*routine.type), arguments);
    if (routine.type->throws())
      return wanted.error ? *result : caller.part(*result, 0);
  } else if (!function->body) {
    result =
        callBuiltIn(caller, name, callee.arguments, *wanted.result, arguments);
    if (auto supplied = result ? std::nullopt
                               : program.findFunction(context.getName(name),
                                                      function.module);
        supplied && supplied->item.body)
      return call(caller, optimizer.routineOf({*supplied, callee.arguments}),
                  type, arguments);
  }
  if (!result && isNeverReached(context[function->name])) {
    caller.trapIf(Word::integer(flagType, 1),
                  "it calls " + quoteSymbol(context[function->name]));
    result = caller.zero(*wanted.result);
  }
  if (!result) {
    place.moveTo(routine.obstacleOrigin);
    caller.fail(quoteSymbol(context[function->name]) +
                (function->body ? " cannot be lowered: " + routine.obstacle
                                : " has no body, and lowered code can call out "
                                  "only to the C maths functions"));
    result = caller.zero(*wanted.result);
  }
  return wanted.error ? caller.record({*result, caller.zero(*wanted.error),
                                       caller.zero(layouts.flag)})
                      : *result;
}
