// Takes types apart into leaves.

#include "Shadows.h"

using namespace witness;
using namespace witness::ad;
using LeafKind = Leaf::Kind;

static bool isNamedAnyOf(const Context &context, TypeId type,
                         ArrayRef<StringRef> names) {
  return (context[type].is(TypeKind::Named) ||
          context[type].is(TypeKind::Member)) &&
         llvm::is_contained(names, context[context[type].name()]);
}

SmallVector<TypeId, 4> Shadows::membersOf(TypeId type) {
  SmallVector<TypeId, 4> members(
      types.partsOf(type).value_or(ArrayRef<TypeId>()));
  if (const Aggregate *cases = types.enumOf(type))
    for (uint32_t index = 0; index < cases->members.size(); ++index)
      members.push_back(types.payloadOf(type, index));
  return members;
}

/// A lazy collection has one whatever its generic arguments are.
bool Shadows::holdsFunction(TypeId type, unsigned depth) {
  constexpr unsigned maxDepth = 4;
  return isFunctionType(context, type) ||
         (depth < maxDepth && llvm::any_of(
                                  membersOf(type),
                                  [&](TypeId member) {
                                    return member &&
                                           holdsFunction(member, depth + 1);
                                  }));
}

bool Shadows::hides(TypeId type) {
  auto [entry, isNew] = hiders.try_emplace(type, false);
  if (!isNew || !type || types.isTrivial(type))
    return entry->second;
  bool isLibrary = types.specializer.isFromLibrary(type);
  bool refers =
      context[type].is(TypeKind::Box) || (types.classOf(type) && !isLibrary) ||
      llvm::any_of(isLibrary ? genericArgumentsOf(context, type)
                             : membersOf(type),
                   [&](TypeId part) {
                     return hides(part) ||
                            (isLibrary && carries(part) && !carries(type));
                   });
  return hiders[type] = refers;
}

/// An array's elements may hold that array again.
bool Shadows::mayCarry(TypeId type, SmallVectorImpl<TypeId> &seen) {
  if (llvm::is_contained(seen, type))
    return false;
  if (seen.size() > limits::typeDepth || holdsFunction(type))
    return true;
  seen.push_back(type);
  if (TypeId element = types.arrayElementOf(type))
    return mayCarry(element, seen);
  SmallVector<TypeId, 4> members = types.specializer.isFromLibrary(type)
                                       ? genericArgumentsOf(context, type)
                                       : membersOf(type);
  return members.empty() ? carries(type)
                         : llvm::any_of(members, [&](TypeId member) {
                             return mayCarry(member, seen);
                           });
}

Shadows::Leaves Shadows::computeLeaves(TypeId type) {
  TypeNode node = context[type];
  Leaf memory{LeafKind::Handle, types.int64},
      aliased{LeafKind::Handle, types.int64, true};
  if (isLinear(type))
    return {{LeafKind::Opaque, node[0]}};
  if (types.isFloat(type))
    return {{LeafKind::Real, type}};
  if (isFunctionType(context, type))
    return {{LeafKind::Code, types.int64}, aliased};
  if (isNamedAnyOf(context, type,
                   {"RawPointer", "NativeObject", "AnyObject",
                    "__ContiguousArrayStorageBase",
                    "_ContiguousArrayStorage"}) ||
      (node.is(Modifier::Any) && context[node[0]].isNamed(names::anyObject)))
    return {aliased};
  if (types.isExistential(type) || node.is(TypeKind::Opened))
    return node.numChildren && context[node[0]].is(TypeKind::Metatype)
               ? Leaves()
               : Leaves{memory};
  if (node.is(Modifier::MoveOnly) || node.is(TypeKind::Labeled))
    return Leaves(leavesOf(node[0]));
  // What references refer to has its shadows by address.
  if (!builtinNameOf(context, type).empty() || node.is(TypeKind::Box) ||
      node.is(TypeKind::Metatype) || node.is(TypeKind::Address) ||
      isAttribute(node) || types.specializer.isClass(type) ||
      isNamedAnyOf(context, type,
                   {"String", "Substring", "Character", "StaticString",
                    "DefaultStringInterpolation", "Hasher",
                    "ObjectIdentifier"}))
    return {};

  SmallVector<TypeId> seen;
  if (types.specializer.isFromLibrary(type) &&
      !genericArgumentsOf(context, type).empty() && !mayCarry(type, seen))
    return {};
  if (types.arrayElementOf(type))
    return {memory};
  if (!types.partsOf(type) && !types.enumOf(type)) {
    // A leaf that only what cannot be differentiated gives, so that it is
    // missed.
    TypeId tangent = tangentOf(type);
    return {tangent ? Leaf{LeafKind::Opaque, tangent}
                    : Leaf{LeafKind::Real, builtinType(context, "FPIEEE64")}};
  }
  Leaves all;
  for (TypeId member : membersOf(type))
    llvm::append_range(all, leavesOf(member));
  return all;
}

ArrayRef<Leaf> Shadows::leavesOf(TypeId type) {
  auto [entry, isNew] = leaves.try_emplace(type);
  Leaves &known = entry->second;
  if (isNew && type)
    known = computeLeaves(type);
  return known;
}

uint32_t Shadows::offsetOf(TypeId whole, uint32_t index) {
  uint32_t offset = 0;
  for (uint32_t before = 0; before < index; ++before)
    offset += leavesOf(types.enumOf(whole) ? types.payloadOf(whole, before)
                                           : (*types.partsOf(whole))[before])
                  .size();
  return offset;
}

CellPosition Shadows::positionOf(TypeId element, uint32_t leaf) {
  ArrayRef<Leaf> all = leavesOf(element);
  SmallVector<TypeId, maxCells> earlier;
  auto isAlike = [&](const Leaf &other) {
    return other.type == all[leaf].type;
  };
  for (const Leaf &other : all.take_until(isAlike))
    if (!llvm::is_contained(earlier, other.type))
      earlier.push_back(other.type);
  return {uint32_t(earlier.size()), uint32_t(llvm::count_if(all, isAlike)),
          uint32_t(llvm::count_if(all.take_front(leaf), isAlike)),
          storedTypeOf(all[leaf].type)};
}

uint32_t Shadows::countCells(TypeId element) {
  uint32_t count = 1;
  for (uint32_t leaf = 0; leaf < leavesOf(element).size(); ++leaf)
    count = std::max(count, positionOf(element, leaf).cell + 1);
  return count;
}

TypeId Shadows::storedTypeOf(TypeId leaf) {
  if (!types.isFloat(leaf) || types.isVector(leaf))
    return leaf;
  unsigned width = types.laneOf(leaf)->width;
  return types.named(width == 32   ? "Float"
                     : width == 64 ? "Double"
                                   : "Float" + std::to_string(width));
}

TypeId Shadows::tangentOf(TypeId type) {
  Tangent tangent =
      types.rules.types.tangentOf(types.reduce(type), types.environment);
  return tangent.type && !context[tangent.type].has(HasOpaque)
             ? types.rules.types.reduce(tangent.type, types.environment)
             : TypeId();
}

ArrayRef<Leaf> Shadows::leavesOfTangent(TypeId tangent) {
  auto [entry, isNew] = tangentLeaves.try_emplace(tangent);
  Leaves &known = entry->second;
  if (!isNew)
    return known;
  if (types.isFloat(tangent))
    return known = {{LeafKind::Real, tangent}};
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(tangent);
  auto isReal = [&](TypeId type) {
    return types.isTrivial(type) && carries(type) && !types.enumOf(type) &&
           llvm::all_of(leavesOfTangent(type), [](const Leaf &leaf) {
             return leaf.kind == LeafKind::Real;
           });
  };
  if (!parts || !llvm::all_of(*parts, [&](TypeId part) {
        return isReal(part) || tangentOf(part) == part;
      }))
    return known = {{LeafKind::Opaque, tangent}};
  for (TypeId part : *parts)
    llvm::append_range(known, leavesOfTangent(part));
  return known;
}
