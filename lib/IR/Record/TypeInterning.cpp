// Finding and making the nodes of types.

#include "Canonicalizer.h"
#include "witness/Support/Hashing.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace witness;

struct Context::TypeKey {
  TypeKey(TypeKind kind, uint32_t payload, ArrayRef<TypeId> children)
      : kind(kind), payload(payload), children(children) {
    uint64_t state = uint64_t(kind) << 32 | payload;
    // Adding one makes a missing child the oldest.
    uint32_t afterNewest = 0;
    for (TypeId child : children) {
      state = std::rotl(state * 0x9E3779B97F4A7C15, 26) + child.index;
      afterNewest = std::max(afterNewest, child.index + 1);
    }
    hash = mixHash(state, 0);
    newest = TypeId(afterNewest - 1);
  }

  bool describes(const TypeNode &node) const {
    if (node.kind != kind || node.payload != payload ||
        node.numChildren != children.size())
      return false;
    // Too short for a call to memcmp to pay.
    for (size_t at = 0; at < children.size(); ++at)
      if (node.firstChild[at] != children[at])
        return false;
    return true;
  }

  /// The type in a bucket, if it is this one.
  TypeId match(const Context &context, uint64_t bucket) const {
    TypeId type(StoreBase::idOf(bucket));
    return type && StoreBase::hashOf(bucket) == hash && describes(context[type])
               ? type
               : TypeId();
  }

  TypeKind kind;
  uint32_t payload;
  ArrayRef<TypeId> children;
  uint32_t hash;
  TypeId newest;
};

/// Null if the type has no bucket.
uint64_t *Context::findBucket(const TypeKey &key) const {
  if (key.newest)
    return &types[key.newest.index].firstParent;
  return key.kind == TypeKind::Named ? &spellings[key.payload].plainType
                                     : nullptr;
}

TypeId Context::findType(const TypeKey &key) const {
  if (const uint64_t *bucket = findBucket(key))
    if (TypeId type = key.match(*this, *bucket); type || !*bucket)
      return type;
  auto isEqual = [&](uint32_t other) {
    return key.describes(types[other].node);
  };
  return TypeId(types.find(key.hash, isEqual).value_or(TypeId::none));
}

TypeId Context::getType(TypeKind kind, uint32_t payload,
                        ArrayRef<TypeId> children) {
  TypeKey key(kind, payload, children);
  uint64_t *bucket = findBucket(key);
  if (base && (key.newest ? base->contains(key.newest)
                          : kind != TypeKind::Named ||
                                base->contains(NameId(payload)))) {
    if (TypeId type = base->findType(key))
      return type;
    // The bucket is the base's, which must not change.
    bucket = nullptr;
  }

  auto add = [&] { return types.add({makeNode(key)}); };
  if (bucket) {
    uint64_t found = readWord(*bucket);
    if (!found) {
      makeRoom(types);
      uint32_t index = add();
      if (!(found = claimWord(*bucket, StoreBase::makeBucket(key.hash, index),
                              pause)))
        return TypeId(index);
    }
    if (TypeId type = key.match(*this, found))
      return type;
  }
  yieldIfAsked();
  makeRoom(types);
  auto isEqual = [&](uint32_t other) {
    return key.describes(types[other].node);
  };
  return TypeId(types.findOrAdd(key.hash, pause, isEqual, add));
}

/// The TypeProperties that a node has whatever its children are.
static uint8_t ownProperties(TypeKind kind, Modifier modifier) {
  if (kind == TypeKind::Parameter)
    return HasParameter;
  if (kind == TypeKind::Substituted)
    return HasSubstituted;
  if (kind == TypeKind::Function || kind == TypeKind::Metatype)
    return HasLowering;
  if (modifier == Modifier::OpaqueResult || modifier == Modifier::Some)
    return HasOpaque;
  if (kind == TypeKind::Opened || modifier == Modifier::PackElement)
    return HasLocalArchetype;
  if (kind == TypeKind::Pack || modifier == Modifier::Repeat)
    return HasPack;
  return 0;
}

TypeNode Context::makeNode(const TypeKey &key) {
  auto [kind, payload, children, hash, newest] = key;
  Modifier modifier =
      kind == TypeKind::Modified ? modifierOf(NameId(payload)) : Modifier::None;
  uint8_t properties = ownProperties(kind, modifier);
  if (kind == TypeKind::Named && children.empty())
    properties |= HasName;

  auto *copied = arena.Allocate<TypeId>(children.size());
  uint64_t size = 1;
  uint32_t depth = 0;
  for (size_t position = 0; position < children.size(); ++position) {
    if (!(copied[position] = children[position]))
      continue;
    const TypeNode &node = types[children[position].index].node;
    size += node.size;
    depth = std::max<uint32_t>(depth, node.depth);
    bool isBound =
        node.has(HasParameter) && isUnderOwnSignature(kind, children, position);
    properties |= node.properties & (isBound ? ~HasParameter : ~0);
  }
  constexpr uint32_t maxSize = (1 << 24) - 1;
  static_assert(maxSize > limits::typeSize);
  TypeNode node{copied,     uint32_t(children.size()),
                payload,    uint32_t(std::min<uint64_t>(size, maxSize)),
                properties, uint16_t(std::min<uint32_t>(depth + 1, UINT16_MAX)),
                kind,       modifier};
  if (Canonicalizer::mayRewrite(*this, node))
    node.properties |= NeedsRewriting;
  return node;
}

/// What each kind takes: a letter for each child, in lower case if it may be
/// missing, with `*` to repeat the last. T is a type, S a signature, C a
/// clause, L a list, and F a function type without modifiers.
static StringRef childPattern(TypeKind kind) {
  using enum TypeKind;
  switch (kind) {
  case Parameter:
  case Integer:
    return "";
  case Named:
  case Tuple:
  case Pack:
  case List:
    return "T*";
  case Member:
    return "TT*";
  case Composition:
    return "TTT*";
  case Function:
    return "TtT*";
  case Generic:
    return "SF";
  case Substituted:
    return "SFL";
  case Opened:
    return "tT";
  case Box:
    return "sLl";
  case Signature:
    return "CC*";
  case Clause:
    return "LL";
  case Dictionary:
  case InlineArray:
  case Conformance:
  case SameType:
    return "TT";
  default:
    return "T";
  }
}

bool witness::isWellFormed(const Context &context, TypeKind kind,
                           ArrayRef<TypeId> children) {
  using enum TypeKind;
  StringRef pattern = childPattern(kind);
  bool repeats = pattern.consume_back("*");
  if (repeats ? children.size() + 1 < pattern.size()
              : children.size() != pattern.size())
    return false;

  auto fits = [&](TypeId child, char letter) {
    if (!child)
      return llvm::isLower(letter);
    TypeKind actual = context[child].kind;
    switch (llvm::toUpper(letter)) {
    case 'S':
      return actual == Signature;
    case 'C':
      return actual == Clause;
    case 'L':
      return actual == List;
    case 'F':
      return actual == Function || (kind == Generic && actual == Substituted);
    default:
      return isProperType(actual) || (kind == List && isRequirement(actual));
    }
  };
  for (auto [position, child] : llvm::enumerate(children))
    if (!fits(child, pattern[std::min(position, pattern.size() - 1)]))
      return false;
  return kind != Clause ||
         llvm::all_of(context[children[1]].children(), [&](TypeId requirement) {
           return isRequirement(context[requirement].kind);
         });
}
