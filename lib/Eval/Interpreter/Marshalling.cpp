// Copies values into the machine and out of it.

#include "Machine.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using Kind = Datum::Kind;
using Form = RuntimeValue::Kind;

static bool fits(const RuntimeValue &value, const TypeInfo &type) {
  size_t size = value.elements.size();
  switch (value.kind) {
  case Form::Opaque:
    return !type.isIn(TypeClass::Real, TypeClass::Vector);
  case Form::Scalar:
    return type.isScalar() && value.scalar.type == type.scalar;
  case Form::List:
    return type.isArray() || (type.isRecord() && size == type.members.size()) ||
           (type.is(TypeClass::Vector) && size == type.lanes);
  case Form::Case:
    return type.isEnum() && value.index < type.members.size() && size == 1;
  case Form::Closure:
    return type.is(TypeClass::Function);
  }
  return false;
}

std::pair<Datum, const TypeInfo *>
Machine::findClosure(const RuntimeValue &handle) {
  if (handle.kind == Form::Closure && handle.scalar.bits == generation &&
      handle.index < closures.size())
    return closures[handle.index];
  fail(absl::InvalidArgumentError("the value is not a closure that is alive"));
  return {{}, &loader.types.describe({})};
}

Datum Machine::import(const RuntimeValue &value, const TypeInfo &type,
                      unsigned depth) {
  if (depth > limits::valueDepth)
    return fail(absl::ResourceExhaustedError("a value is nested too deeply"));
  if (!fits(value, type))
    return fail(absl::InvalidArgumentError(
        "a value is not of type '" +
        (type.type ? spell(context, type.type) : "?") + "'"));
  if (value.kind == Form::Scalar)
    return Datum::of(value.scalar);
  if (value.kind == Form::Closure)
    return findClosure(value).first;
  if (type.is(TypeClass::Metatype))
    return Datum::at(Kind::Metatype, type.element->type.index);
  if (value.kind == Form::Opaque)
    return {};

  if (type.isIn(TypeClass::Struct, TypeClass::Enum))
    checkDeinitializer(type);

  Data parts;
  for (auto [index, element] : llvm::enumerate(value.elements))
    parts.push_back(
        import(element, typeOfElement(type, value, index), depth + 1));
  auto box = [&](TypeId dynamicType) {
    Datum object = newBlock(parts.size(), dynamicType);
    for (auto [index, part] : llvm::enumerate(parts))
      store(part, cellAddress(object, index));
    return object;
  };
  if (type.isEnum()) {
    const MemberInfo &member = type.members[value.index];
    return wrap(Kind::Case, context.getName(member.name).index,
                member.isBoxed ? box({}) : parts[0]);
  }
  if (type.isArray())
    return newArray(parts);
  if (type.is(TypeClass::Class))
    return box(type.type);
  // The storage of a vector has a power of two of lanes.
  if (type.is(TypeClass::Vector))
    parts.resize(llvm::PowerOf2Ceil(parts.size()),
                 Datum::of(Scalar{type.element->scalar}));
  return type.is(TypeClass::Struct) && parts.size() == 1 ? parts[0]
                                                         : aggregate(parts);
}

RuntimeValue Machine::exportValue(Datum value, const TypeInfo &type,
                                  unsigned depth) {
  if (depth > limits::valueDepth)
    fail(absl::ResourceExhaustedError("a value is nested too deeply"));
  // Parts are shared inside and copied outside, so the copy counts as memory.
  if (!spend(1) || !allocate(sizeof(RuntimeValue) / sizeof(Datum)))
    return {};
  if (type.isScalar()) {
    if (scalarOf(value).type != type.scalar)
      reject("a number of this type");
    return RuntimeValue::of({type.scalar, scalarOf(value).bits});
  }
  if (type.is(TypeClass::Function)) {
    closures.emplace_back(value, &type);
    return {Form::Closure, uint32_t(closures.size() - 1), {{}, generation}};
  }
  if (type.isEnum()) {
    uint32_t name = caseOf(value);
    for (auto [index, member] : llvm::enumerate(type.members)) {
      if (hasFailed() || context.getName(member.name).index != name)
        continue;
      Datum payload = payloadOf(value, name);
      return RuntimeValue::enumCase(
          index, exportValue(member.isBoxed && payload.is(Kind::Reference)
                                 ? load(cellAddress(payload, 0))
                                 : payload,
                             *member.type, depth + 1));
    }
    reject("a case of this enum");
  }
  if (!type.isRecord() && !type.isList())
    return {};

  Data parts;
  size_t count = type.isRecord() ? type.members.size() : type.lanes;
  if (type.isArray())
    llvm::append_range(parts, elementsOfArray(value));
  else if (type.is(TypeClass::Struct) && count == 1)
    parts = {value};
  else
    for (size_t index = 0; index < count; ++index)
      parts.push_back(type.is(TypeClass::Class)
                          ? load(cellAddress(value, index))
                          : elementOf(value, index));
  RuntimeValue list = RuntimeValue::list({});
  list.elements.reserve(parts.size());
  for (auto [index, part] : llvm::enumerate(parts))
    list.elements.push_back(
        exportValue(part, typeOfElement(type, list, index), depth + 1));
  return list;
}
