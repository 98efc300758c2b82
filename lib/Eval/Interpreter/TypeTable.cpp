// Describes types from their declarations and their layouts.

#include "TypeTable.h"
#include "../Machine/Memory.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::eval;
using LayoutKind = MemoryLayout::Kind;

SmallVector<const TypeInfo *, 4> Convention::semanticResults() const {
  SmallVector<const TypeInfo *, 4> types;
  for (const Entry &result : results)
    types.push_back(result.type);
  for (const Entry &parameter : parameters)
    if (parameter.isInout)
      types.push_back(parameter.type);
  return types;
}

const TypeInfo &TypeTable::describe(TypeId type) {
  // Labels, addresses and ownership change nothing about a value.
  while (type && (context[type].is(TypeKind::Labeled) ||
                  context[type].is(TypeKind::Address) ||
                  context[type].is(Modifier::Thin) ||
                  context[type].is(Modifier::Thick) ||
                  context[type].is(Modifier::MoveOnly) ||
                  context[type].is(Modifier::DynamicSelf)))
    type = context[type][0];
  auto [entry, isNew] = infos.try_emplace(type);
  TypeInfo &info = entry->second;
  if (!isNew || !type)
    return info;
  info.type = type;
  // A generic class can hold ever larger instances of itself.
  constexpr unsigned maxTypes = 1 << 14;
  numDescribed = depth ? numDescribed + 1 : 0;
  if (depth < limits::valueDepth && numDescribed < maxTypes &&
      !layouts.of(type).is(LayoutKind::Unknown)) {
    ++depth;
    fill(info);
    --depth;
  }
  return info;
}

static void fillScalar(TypeInfo &info, const MemoryLayout &number) {
  info.scalar = {number.is(LayoutKind::Float), uint8_t(number.count)};
  info.kind = info.scalar.isFloat      ? TypeClass::Real
              : info.scalar.width == 1 ? TypeClass::Bool
                                       : TypeClass::Integer;
}

void TypeTable::fill(TypeInfo &info) {
  TypeNode node = context[info.type];
  const MemoryLayout &layout = layouts.of(info.type);
  if (layout.is(LayoutKind::Integer) || layout.is(LayoutKind::Float)) {
    fillScalar(info, layout);
  } else if (node.is(TypeKind::Tuple)) {
    info.kind = TypeClass::Tuple;
    for (TypeId element : node.children())
      info.members.push_back({context[element].is(TypeKind::Labeled)
                                  ? context[context[element].name()]
                                  : "",
                              &describe(element)});
  } else if (node.is(TypeKind::Metatype)) {
    info.kind = TypeClass::Metatype;
    info.element = &describe(node[0]);
  } else if (const Aggregate *aggregate =
                 specializer.rules.aggregateOf(info.type)) {
    specializer.isFromLibrary(info.type) ? fillStandard(info, *aggregate)
                                         : fillDeclared(info, *aggregate);
  } else {
    fillFunction(info);
  }
}

void TypeTable::fillFunction(TypeInfo &info) {
  const Call *call = specializer.rules.callOf(info.type);
  if (!call || call->numGenericParameters)
    return;
  FunctionType function = *FunctionType::decode(context, call->callee);
  auto decode = [&](Slot slot) -> Convention::Entry {
    return {&describe(slot.type), slot.isIndirect(), slot.isInout(),
            slot.isNoDerivative};
  };
  info.kind = TypeClass::Function;
  Convention &convention = info.convention;
  for (TypeId entry : function.parameters)
    convention.parameters.push_back(decode(Slot::decode(context, entry)));
  for (TypeId entry : function.results)
    if (Slot slot = Slot::decode(context, entry);
        slot.role == Slot::Role::Value)
      convention.results.push_back(decode(slot));
  convention.isCoroutine = call->isCoroutine;
  convention.isDifferentiable =
      function.hasAnyOf(context, Modifier::Differentiable);
}

void TypeTable::fillDeclared(TypeInfo &info, const Aggregate &aggregate) {
  if (aggregate.kind == DeclarationKind::Class &&
      layouts.objectOf(info.type).is(LayoutKind::Unknown))
    return;
  // A member may lead back to a class, and so may one of its superclass.
  info.kind = aggregate.kind == DeclarationKind::Enum    ? TypeClass::Enum
              : aggregate.kind == DeclarationKind::Class ? TypeClass::Class
                                                         : TypeClass::Struct;
  SmallVector<const Aggregate *, 2> lineage{&aggregate};
  if (info.is(TypeClass::Class))
    for (TypeId type = info.type; (type = specializer.superclassOf(type));)
      lineage.push_back(specializer.rules.aggregateOf(type));
  for (const Aggregate *owner : llvm::reverse(lineage))
    for (const StoredMember &member : owner->members) {
      bool isBoxed = member.isBoxed && member.hasPayload;
      info.members.push_back(
          {member.name,
           &describe(isBoxed ? specializer.rules.boxFieldOf(member.type, 0)
                             : member.type),
           member.isNoDerivative, isBoxed});
    }
}

static bool isSimpleKey(const TypeInfo &type) {
  return type.isScalar() ||
         (type.is(TypeClass::Enum) && !type.members.empty() &&
          llvm::all_of(type.members, [](const MemberInfo &member) {
            return member.type->is(TypeClass::Tuple) &&
                   member.type->members.empty();
          }));
}

void TypeTable::fillStandard(TypeInfo &info, const Aggregate &aggregate) {
  std::string path = spell(context, aggregate.nominal->path);
  StringRef name = path;
  SmallVector<TypeId, 4> arguments = genericArgumentsOf(context, info.type);
  const MemoryLayout &storage = innermostOf(layouts.of(info.type));
  bool isNumber =
      storage.is(LayoutKind::Float) || storage.is(LayoutKind::Integer);
  if (uint32_t lanes = storage.count; arguments.empty()) {
    if (isNumber && (storage.is(LayoutKind::Float) ||
                     layouts.of(info.type).part(0).layout == &storage)) {
      info.isSigned = !name.starts_with("U");
      return fillScalar(info, storage);
    }
    if (name == "String" && storage.size == 2 * wordSize) {
      info.kind = TypeClass::String;
      return;
    }
  } else if (storage.is(LayoutKind::Row) &&
             (name == "InlineArray" ||
              (name.consume_front("SIMD") && !name.getAsInteger(10, lanes))) &&
             lanes <= storage.count &&
             layouts.of(arguments.back()).size ==
                 storage.part(0).layout->size) {
    info.kind = TypeClass::Vector;
    info.lanes = lanes;
    info.element = &describe(arguments.back());
    return;
  } else if (storage.is(LayoutKind::Reference) &&
             llvm::is_contained(
                 {"Array", "ContiguousArray", "Array.DifferentiableView"},
                 name)) {
    info.kind = name.contains('.') ? TypeClass::ArrayTangent : TypeClass::Array;
    info.element = &describe(arguments[0]);
    return;
  } else if (name == "Dictionary" && arguments.size() == 2 &&
             storage.size == wordSize && isSimpleKey(describe(arguments[0])) &&
             !describe(arguments[1]).is(TypeClass::Unknown)) {
    info.kind = TypeClass::Dictionary;
    info.key = &describe(arguments[0]);
    info.element = &describe(arguments[1]);
    return;
  } else if (name == "ArraySlice" && storage.size == sizeof(SliceBuffer)) {
    info.kind = TypeClass::Array;
    info.element = &describe(arguments[0]);
    return;
  } else if (storage.is(LayoutKind::Enum) && storage.numParts() == 2 &&
             llvm::is_contained({"Optional", "Optional.TangentVector"}, name)) {
    info.kind = TypeClass::Optional;
    info.element = &describe(context[storage.type][0]);
    info.members = {{"none", &describe(context.getTuple({}))},
                    {"some", info.element}};
    return;
  }

  // Any values of its members make a value, unless one is a pointer or an
  // object.
  if (aggregate.kind != DeclarationKind::Class)
    fillDeclared(info, aggregate);
  if (llvm::any_of(info.members, [](const MemberInfo &member) {
        return member.type->is(TypeClass::Unknown);
      })) {
    info = {.type = info.type};
  } else if (info.members.size() == 2 &&
             (name == "Range" || name == "ClosedRange")) {
    info.kind = name == "Range" ? TypeClass::Range : TypeClass::ClosedRange;
    info.element = info.members[0].type;
  }
}

const TypeInfo &TypeTable::tangentOf(const TypeInfo &type) {
  if (auto found = tangents.find(type.type); found != tangents.end())
    return *found->second;
  // A frontend may differentiate builtin floats, and types that only it knows.
  absl::StatusOr<TypeId> tangent =
      type.is(TypeClass::Real) || !type.type
          ? type.type
          : specializer.typeSystem.tangentOf(type.type);
  if (absl::IsFailedPrecondition(tangent.status()))
    tangent = specializer.program.types().tangentOf(type.type);
  const TypeInfo &info = describe(tangent.value_or(TypeId()));
  return *(tangents[type.type] = &info);
}
