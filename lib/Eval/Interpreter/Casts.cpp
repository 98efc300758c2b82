// Reinterprets values and memory as another type.
//
// Values are trees and not bytes, so that works only between types with the
// same tree of scalars, and between pointers.

#include "Machine.h"

using namespace witness;
using Kind = Datum::Kind;

static bool isWrapper(const TypeInfo &type) {
  return type.is(TypeClass::Struct) && type.members.size() == 1;
}

/// The types of the elements, if a value of this type is an aggregate.
static std::optional<SmallVector<const TypeInfo *, 4>>
partsOf(const TypeInfo &type) {
  SmallVector<const TypeInfo *, 4> parts;
  if (type.is(TypeClass::Vector))
    parts.assign(llvm::PowerOf2Ceil(type.lanes), type.element);
  else if (type.isRecord() && !type.is(TypeClass::Class))
    for (const MemberInfo &member : type.members)
      parts.push_back(member.type);
  else
    return std::nullopt;
  return parts;
}

Datum Machine::bitCast(Datum value, const TypeInfo &type, unsigned depth) {
  if (depth > limits::valueDepth || !spend(depth > 0))
    return {};
  if (isWrapper(type))
    return bitCast(value, *type.members[0].type, depth + 1);
  if (type.isScalar()) {
    if (!value.is(Kind::Scalar) || value.type.width != type.scalar.width)
      return {};
    return value.type == type.scalar
               ? value
               : compute({Builtin::BitCast, value.type, type.scalar}, value);
  }
  if (auto parts = partsOf(type)) {
    if (!value.is(Kind::Aggregate) || value.index != parts->size())
      return {};
    Data elements;
    for (auto [element, part] : llvm::zip(value.elements(), *parts))
      elements.push_back(bitCast(element, *part, depth + 1));
    return aggregate(elements);
  }
  bool isPointer = value.is(Kind::Reference) || value.isAddress();
  bool takesPointer = type.is(TypeClass::Class) || type.isArray() ||
                      type.is(TypeClass::Unknown);
  return isPointer && takesPointer ? value : Datum();
}

/// Where either is not known, they are taken to agree: a use of the value then
/// checks its kind.
bool Machine::isLaidOutAs(Datum value, const TypeInfo &type, unsigned depth) {
  if (value.is(Kind::Opaque) || value.is(Kind::Flagged))
    return true;
  if (depth > limits::valueDepth || !spend(depth > 0))
    return false;
  if (isWrapper(type))
    return isLaidOutAs(value, *type.members[0].type, depth + 1);
  if (type.isScalar())
    return value.is(Kind::ExtendedLiteral) ||
           (value.is(Kind::Scalar) && value.type == type.scalar);
  if (auto parts = partsOf(type))
    return value.is(Kind::Aggregate) &&
           std::equal(value.cells, value.cells + value.index, parts->begin(),
                      parts->end(), [&](Datum element, const TypeInfo *part) {
                        return isLaidOutAs(element, *part, depth + 1);
                      });
  if (type.is(TypeClass::Optional))
    return value.is(Kind::Case) &&
           llvm::is_contained({known.none, known.some}, NameId(value.index));
  if (type.is(TypeClass::Enum))
    return value.is(Kind::Case) &&
           llvm::any_of(type.members, [&](const MemberInfo &member) {
             return member.name == context[NameId(value.index)];
           });
  return value.is(Kind::Reference) ||
         !(type.is(TypeClass::Class) || type.isArray());
}

Datum Machine::castAddress(Datum address, const TypeInfo &type) {
  // A pointer may be just past the end of its block.
  bool holdsValue = address.is(Kind::Cell)
                        ? address.index < address.cells->index
                        : address.isAddress();
  return !holdsValue || isLaidOutAs(load(address), type) ? address : Datum();
}
