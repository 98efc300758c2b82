// The machine's values and memory.

#include "Machine.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using Kind = Datum::Kind;

void Machine::reset() {
  heap.Reset();
  globals.clear();
  closures.clear();
  ++generation;
}

/// Gives null, and fails, past the limit.
Datum *Machine::allocate(uint64_t count) {
  if (count >= UINT32_MAX ||
      heap.getBytesAllocated() + count * sizeof(Datum) > options.maxMemory) {
    fail(absl::ResourceExhaustedError("the run needs more than " +
                                      std::to_string(options.maxMemory >> 20) +
                                      " MiB of memory"));
    return nullptr;
  }
  return heap.Allocate<Datum>(count);
}

Datum Machine::aggregate(ArrayRef<Datum> elements, Kind kind) {
  Datum *cells = allocate(elements.size());
  if (!cells)
    return {};
  std::uninitialized_copy(elements.begin(), elements.end(), cells);
  return Datum::at(kind, elements.size(), cells);
}

Datum Machine::wrap(Kind kind, uint32_t index, Datum inner) {
  Datum *cell = allocate(1);
  return cell ? Datum::at(kind, index, new (cell) Datum(inner)) : Datum();
}

Datum Machine::elementOf(Datum value, uint64_t index) {
  if (value.is(Kind::Aggregate))
    return index < value.index ? value.cells[index] : Datum();
  if (value.is(Kind::Flagged))
    return index ? Datum::boolean(value.index) : Datum::of(value.scalar());
  return value.is(Kind::Opaque) || value.is(Kind::Text)
             ? Datum()
             : reject("a struct or a tuple");
}

Datum Machine::withElement(Datum value, uint32_t index, Datum element) {
  if (value.is(Kind::Flagged))
    value = aggregate({elementOf(value, 0), elementOf(value, 1)});
  ArrayRef<Datum> old =
      value.is(Kind::Aggregate) ? value.elements() : ArrayRef<Datum>();
  uint64_t size = std::max<uint64_t>(old.size(), uint64_t(index) + 1);
  Datum *cells = allocate(size);
  if (!cells)
    return {};
  std::uninitialized_fill(
      std::uninitialized_copy(old.begin(), old.end(), cells), cells + size,
      Datum());
  cells[index] = element;
  return Datum::at(Kind::Aggregate, size, cells);
}

uint32_t Machine::caseOf(Datum value) {
  if (!value.is(Kind::Case))
    reject("an enum");
  return value.index;
}

Datum Machine::payloadOf(Datum value, uint32_t name) {
  if (!value.is(Kind::Case) || value.index != name)
    return {};
  return value.cells ? *value.cells : Datum::unit();
}

Datum Machine::optional(std::optional<Datum> value) {
  return value ? wrap(Kind::Case, known.some.index, *value)
               : Datum::at(Kind::Case, known.none.index);
}

std::optional<Datum> Machine::unwrap(Datum optional) {
  if (caseOf(optional) != known.some.index)
    return std::nullopt;
  return payloadOf(optional, known.some.index);
}

Datum Machine::newBlock(uint64_t size, TypeId type) {
  Datum *header = allocate(std::min<uint64_t>(size, UINT32_MAX) + 1);
  if (!header)
    return {};
  std::uninitialized_fill_n(header, size + 1, Datum());
  *header = {Kind::Header, {}, uint32_t(size), {type.index}};
  return Datum::at(Kind::Reference, 0, header);
}

void Machine::checkDeinitializer(const TypeInfo &type) {
  if (loader.hasObservableDeinitializer(type))
    refuse(deinitializerNeeded(spell(context, type.type)));
}

Datum Machine::newObject(const TypeInfo &type) {
  if (!type.is(TypeClass::Class))
    return reject("a class");
  checkDeinitializer(type);
  return newBlock(type.members.size(), type.type);
}

/// References are not counted. An array's storage can pass for shared, since
/// its copy behaves the same, but the program can tell with its own objects.
Datum Machine::isUnique(Datum reference) {
  if (reference.is(Kind::Reference))
    if (TypeId type = typeOfObject(reference);
        !type || loader.types.isArrayStorage(type))
      return Datum::boolean(false);
  return refuse("cannot tell whether a reference is unique, since references "
                "are not counted");
}

void Machine::beginAccess(Datum address, uint32_t flags) {
  if (!address.is(Kind::Cell) || !spend(accesses.size()))
    return;
  Access access{findCell(address), bool(flags & Modifies)};
  for (Access other : accesses)
    if (other.cell == access.cell && (other.modifies || access.modifies))
      trap("simultaneous accesses, but modification requires exclusive access");
  if (flags & IsTracked)
    accesses.push_back(access);
}

void Machine::endAccess(Datum address) {
  if (!address.is(Kind::Cell))
    return;
  const Datum *cell = findCell(address);
  auto last = std::find_if(accesses.rbegin(), accesses.rend(),
                           [&](Access access) { return access.cell == cell; });
  if (last != accesses.rend())
    accesses.erase(&*last);
}

Datum Machine::newCell(Datum value) {
  Datum address = cellAddress(newBlock(1), 0);
  store(value, address);
  return address;
}

Datum Machine::cellAddress(Datum reference, uint32_t index) {
  return reference.is(Kind::Reference) ? reference.cell(index)
                                       : reject("a reference");
}

TypeId Machine::typeOfObject(Datum object) {
  if (object.is(Kind::Metatype))
    return TypeId(object.index);
  if (object.is(Kind::Reference))
    return TypeId(object.cells->bits);
  reject("an object");
  return {};
}

Datum *Machine::findCell(Datum address) {
  if (!address.is(Kind::Cell))
    reject("an address");
  else if (address.index >= address.cells->index)
    refuse("an address is out of bounds");
  else
    return address.cells + 1 + address.index;
  return nullptr;
}

/// Moves `address` to its cell, and gives the projections, innermost first.
static Data splitPath(Datum &address) {
  Data path;
  while (address.kind > Kind::Cell && path.size() < limits::typeDepth) {
    path.push_back(address);
    address = *address.cells;
  }
  return path;
}

Datum Machine::load(Datum address) {
  Data path = splitPath(address);
  Datum *cell = findCell(address);
  Datum value = cell ? *cell : Datum();
  for (Datum part : llvm::reverse(path))
    value = part.is(Kind::Field) ? elementOf(value, part.index)
                                 : payloadOf(value, part.index);
  return value;
}

void Machine::store(Datum value, Datum address) {
  Data path = splitPath(address);
  Datum *cell = findCell(address);
  if (!cell)
    return;
  Data wholes;
  Datum whole = *cell;
  for (Datum part : llvm::reverse(path)) {
    wholes.push_back(whole);
    whole = part.is(Kind::Payload)      ? payloadOf(whole, part.index)
            : whole.is(Kind::Aggregate) ? elementOf(whole, part.index)
                                        : Datum();
  }
  for (auto [part, outer] : llvm::zip(path, llvm::reverse(wholes)))
    value = part.is(Kind::Field) ? withElement(outer, part.index, value)
                                 : wrap(Kind::Case, part.index, value);
  *cell = value;
}

Datum Machine::indexAddress(Datum address, int64_t offset) {
  if (offset == 0)
    return address;
  if (!address.is(Kind::Cell))
    return reject("the address of an array's element");
  // An address outside the block is a fault only when it is used.
  return address.cell(
      std::min<uint64_t>(address.index + uint64_t(offset), UINT32_MAX));
}

void Machine::copyCells(Datum to, Datum from, int64_t count) {
  if (count <= 0 || !spend(count))
    return;
  Datum *source = findCell(from), *target = findCell(to);
  if (source && target && findCell(indexAddress(from, count - 1)) &&
      findCell(indexAddress(to, count - 1)))
    std::memmove(target, source, count * sizeof(Datum));
}

/// The first cell holds the count, and the capacity shifted past a flag.
Datum Machine::newArray(ArrayRef<Datum> elements) {
  auto count = int64_t(elements.size());
  Datum array = spend(count) ? newBlock(count + 1) : Datum();
  if (array.is(Kind::Reference)) {
    array.cells[1] =
        aggregate({Datum::integer(count), Datum::integer(count * 2)});
    llvm::copy(elements, array.cells + 2);
  }
  return array;
}

ArrayRef<Datum> Machine::elementsOfArray(Datum array) {
  uint64_t count = integerOf(elementOf(load(cellAddress(array, 0)), 0));
  if (hasFailed())
    return {};
  if (count >= array.cells->index) {
    reject("an array");
    return {};
  }
  return {array.cells + 2, size_t(count)};
}

Datum Machine::globalAddress(NameId name, const Module *client) {
  if (auto found = globals.find({name, client}); found != globals.end())
    return found->second;
  // Files that declare one variable share it.
  std::optional<Provided<Global>> global =
      loader.program.findGlobal(name, client);
  auto [entry, isNew] =
      globals.try_emplace({name, global ? global->module : nullptr});
  if (isNew)
    entry->second =
        name == known.emptyArray ? cellAddress(newArray({}), 0) : newCell();
  Datum address = entry->second;
  globals[{name, client}] = address;
  if (Routine *initializer =
          isNew ? loader.findInitializer(name, client) : nullptr)
    store(execute(enter(*initializer, {})), address);
  return address;
}

Datum Machine::stepInMemory(const RoutineOp &op, Datum *registers) {
  auto operand = [&](size_t n) { return registers[op.operands[n]]; };
  switch (op.code) {
  case Code::StackAddress:
    registers[op.index + 1] = {};
    return Datum::at(Kind::Cell, 0, registers + op.index);
  case Code::NewBlock:
    return newBlock(op.index + (op.operands.empty()
                                    ? 0
                                    : std::min<uint64_t>(integerOf(operand(0)),
                                                         UINT32_MAX)),
                    op.type);
  case Code::NewObject:
    return newObject(loader.types.describe(typeOfObject(operand(0))));
  case Code::CellAddress:
    return cellAddress(operand(0), op.index);
  case Code::FieldAddress:
    return wrap(Kind::Field, op.index, operand(0));
  case Code::PayloadAddress:
    return wrap(Kind::Payload, op.index, operand(0));
  case Code::IndexAddress:
    return indexAddress(operand(0), integerOf(operand(1)));
  case Code::GlobalAddress:
    return globalAddress(NameId(op.index), current->routine->module);
  case Code::AsReference:
    return operand(0).is(Kind::Cell)
               ? Datum::at(Kind::Reference, 0, operand(0).cells)
               : operand(0);
  case Code::CastAddress:
    return castAddress(operand(0), loader.types.describe(op.type));
  case Code::IsUnique:
    return isUnique(load(operand(0)));
  case Code::BeginAccess:
    beginAccess(operand(0), op.index);
    return operand(0);
  case Code::EndAccess:
    endAccess(operand(0));
    return {};
  case Code::Load:
    return load(operand(0));
  case Code::Store:
    store(operand(0), operand(1));
    return operand(1);
  case Code::InjectCase:
    if (Datum old = load(operand(0));
        !old.is(Kind::Case) || old.index != op.index)
      store(Datum::at(Kind::Case, op.index), operand(0));
    return {};
  case Code::CopyCells:
    copyCells(operand(0), operand(1), integerOf(operand(2)));
    return {};
  case Code::Once:
    if (!load(operand(0)).is(Kind::Text)) {
      store(Datum::at(Kind::Text, known.some.index), operand(0));
      apply(operand(1), Datum());
    }
    return {};
  default:
    llvm_unreachable("the operation is not on memory");
  }
}
