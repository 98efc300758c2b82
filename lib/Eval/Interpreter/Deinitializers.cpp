// Tells whether a type's deinitializer could change the outcome of a run.
//
// References are not counted, so no deinitializer runs. That is right only for
// one that does nothing but release its members, whose own types are asked
// about when they are made.

#include "Loader.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/DenseSet.h"

using namespace witness;

namespace {
/// Looks for code that does more than compute, read, and write to its own stack
/// or to the dying object.
class EffectSearch {
public:
  explicit EffectSearch(Loader &loader) : loader(loader) {}

  /// `self` is the position of the argument that is the object, if any is.
  bool findsAny(Callee &callee, uint32_t self);

private:
  Loader &loader;
  llvm::DenseSet<std::pair<const Routine *, uint32_t>> visited;
};
} // namespace

static bool alwaysReturns(const Routine &routine, uint32_t argument) {
  return argument < routine.numArguments &&
         llvm::all_of(
             routine.ops,
             [&](const RoutineOp &op) {
               return op.code != Code::Return || op.operands[0] == argument;
             });
}

bool EffectSearch::findsAny(Callee &callee, uint32_t self) {
  if (visited.size() >= limits::valueDepth || !loader.resolve(callee).ok() ||
      !callee.routine)
    return true;
  const Routine &routine = *callee.routine;
  if (!visited.insert({&routine, self}).second)
    return false;
  // The registers that hold the object, and addresses that no one else can
  // read.
  llvm::SmallDenseSet<uint32_t> objects, privateAddresses;
  if (self < routine.numArguments)
    objects.insert(self);
  // The last operation only stands for missing blocks.
  for (const RoutineOp &op : ArrayRef(routine.ops).drop_back()) {
    using enum Code;
    switch (op.code) {
    case StackAddress:
      privateAddresses.insert(op.result);
      break;
    // The compiler's own deinitializer of a linked list clears its link.
    case CellAddress:
      if (objects.contains(op.operands[0]))
        privateAddresses.insert(op.result);
      break;
    case FieldAddress:
    case PayloadAddress:
    case BeginAccess:
      if (privateAddresses.contains(op.operands[0]))
        privateAddresses.insert(op.result);
      break;
    case Store:
    case InjectCase:
      if (!privateAddresses.contains(op.operands.back()))
        return true;
      break;
    case Apply: {
      Datum function = routine.registers[op.operands[0]];
      if (!function.is(Datum::Kind::Function))
        return true;
      Callee &next = *loader.specialize(function.callee, op.type);
      uint32_t position = op.operands.drop_front()
                              .take_until([&](uint32_t value) {
                                return objects.contains(value);
                              })
                              .size();
      if (findsAny(next, position))
        return true;
      // A superclass's deinitializer gives the object back.
      if (alwaysReturns(*next.routine, position))
        objects.insert(op.result);
      break;
    }
      // clang-format off
    case Move: case Builtin: case Aggregate: case Element:
    case MakeCase: case Payload: case SelectCase: case CastAddress:
    case GlobalAddress: case EndAccess: case Load: case Jump: case Branch:
    case SwitchCase: case SwitchValue: case Return:
      break;
    // clang-format on
    default:
      return true;
    }
  }
  return false;
}

bool Loader::hasObservableDeinitializer(const TypeInfo &type) {
  NameId name = context[type.type].name();
  if (!type.is(TypeClass::Class))
    return hasValueDeinitializer(name);
  auto [entry, isNew] = observableDeinitializers.try_emplace(type.type);
  if (!isNew)
    return entry->second;
  for (auto [table, module] : tablesOf(TableKind::VTable, name))
    for (const Table::Entry &each : table->entries) {
      PhraseView phrase = context.view(each.phrase);
      if (!phrase.member() ||
          !context[phrase.member()].ends_with("!deallocator"))
        continue;
      Callee *deinitializer = asMethodOf(type, phrase.symbol(), module);
      entry->second |=
          !deinitializer || EffectSearch(*this).findsAny(*deinitializer, 0);
    }
  return entry->second;
}

bool witness::isDeinitializer(StringRef symbol) {
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  const mangle::Node *entity = root ? mangle::getEntity(*root) : nullptr;
  return entity && entity->kind == mangle::NodeKind::Deinitializer;
}

std::string witness::deinitializerNeeded(StringRef type) {
  return "cannot run the deinitializer of '" + type.str() +
         "', since references are not counted";
}
