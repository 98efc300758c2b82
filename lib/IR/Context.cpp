// Interning.

#include "witness/IR/Context.h"
#include "Canonicalizer.h"
#include "witness/IR/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace witness;

Context::Context() : canonicalizer(std::make_unique<Canonicalizer>(*this)) {
  for (unsigned opcode = 0; opcode < numKnownOpcodes; ++opcode)
    getName(infoOf(Opcode(opcode)).mnemonic);
#define MODIFIER(Id, spelling, role) getName(spelling);
#include "witness/IR/Modifiers.def"
#define NAME(id, spelling) getName(spelling);
#include "witness/IR/Names.def"
  getShape("");
}

Context::Context(const Context &original, Snapshot)
    : spellings(original.spellings), types(original.types),
      plainTypes(original.plainTypes), shapes(original.shapes),
      subsets(original.subsets), nameIndex(original.nameIndex),
      typeIndex(original.typeIndex), shapeIndex(original.shapeIndex),
      subsetIndex(original.subsetIndex),
      canonicalizer(std::make_unique<Canonicalizer>(*this)) {}

Context::~Context() = default;

NameId Context::getName(StringRef spelling) {
  uint32_t index = nameIndex.findOrInsert(
      llvm::xxh3_64bits(spelling), spellings.size(),
      [&](uint32_t other) { return spellings[other] == spelling; });
  if (index == spellings.size())
    spellings.push_back(spelling.copy(arena));
  return NameId(index);
}

ShapeId Context::getShape(StringRef text) {
  uint32_t index = shapeIndex.findOrInsert(
      llvm::xxh3_64bits(text), shapes.size(),
      [&](uint32_t other) { return shapes[other].text == text; });
  if (index < shapes.size())
    return ShapeId(index);

  text = text.copy(arena);
  SmallVector<OperandKind> kinds;
  SmallVector<StringRef> pieces;
  for (StringRef rest = text;; rest = rest.drop_front()) {
    pieces.push_back(rest.take_until(Shape::isOperand));
    rest = rest.drop_front(pieces.back().size());
    if (rest.empty())
      break;
    kinds.push_back(OperandKind(rest.front()));
  }
  shapes.push_back({text, copy<OperandKind>(kinds), copy<StringRef>(pieces)});
  return ShapeId(index);
}

Phrase Context::getPhrase(const PhraseBuilder &builder) {
  return {getShape(builder.shapeText()),
          copy<uint32_t>(builder.operands).data()};
}

/// Keys of a few words are too short for xxh3 to pay for its set-up.
static uint64_t mix(uint64_t hash, uint32_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 32);
}

IndexSubsetId Context::getIndexSubset(ArrayRef<uint32_t> indices) {
  SmallVector<uint32_t> sorted(indices);
  llvm::sort(sorted);
  sorted.erase(llvm::unique(sorted), sorted.end());
  uint64_t hash = 1;
  for (uint32_t element : sorted)
    hash = mix(hash, element);
  uint32_t index =
      subsetIndex.findOrInsert(hash, subsets.size(), [&](uint32_t other) {
        return subsets[other].equals(sorted);
      });
  if (index == subsets.size())
    subsets.push_back(copy<uint32_t>(sorted));
  return IndexSubsetId(index);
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

TypeId Context::getType(TypeKind kind, uint32_t payload,
                        ArrayRef<TypeId> children) {
  auto isEqual = [&](uint32_t other) {
    const TypeNode &node = types[other];
    if (node.kind != kind || node.payload != payload ||
        node.numChildren != children.size())
      return false;
    // Too short for a call to memcmp to pay.
    uint32_t difference = 0;
    for (size_t at = 0; at < children.size(); ++at)
      difference |= node.firstChild[at].index ^ children[at].index;
    return difference == 0;
  };
  uint64_t hash = mix(uint64_t(kind) << 32, payload);
  TypeId newest;
  for (TypeId child : children) {
    hash = mix(hash, child.index);
    // Adding one makes a missing child the oldest.
    newest = child.index + 1 > newest.index + 1 ? child : newest;
  }

  // Most types are the only one made from their newest child. Finding those
  // from that child saves a cache miss, which was a fifth of all reading time.
  if (newest) {
    TypeId &parent = types[newest.index].firstParent;
    if (!parent) {
      parent = TypeId(types.size());
      return addType(kind, payload, children);
    }
    if (isEqual(parent.index))
      return parent;
  }
  uint32_t index = typeIndex.findOrInsert(hash, types.size(), isEqual);
  return index < types.size() ? TypeId(index)
                              : addType(kind, payload, children);
}

TypeId Context::addType(TypeKind kind, uint32_t payload,
                        ArrayRef<TypeId> children) {
  uint32_t index = types.size();
  Modifier modifier = Modifier::None;
  if (kind == TypeKind::Modified)
    modifier = payload - numKnownOpcodes < uint32_t(Modifier::Other)
                   ? Modifier(payload - numKnownOpcodes)
                   : classifyModifier(spellings[payload]);
  uint8_t properties = ownProperties(kind, modifier);
  if (kind == TypeKind::Named && children.empty()) {
    properties |= HasName;
    plainTypes.set(NameId(payload), TypeId(index));
  }
  uint64_t size = 1;
  uint32_t depth = 0;
  for (auto [position, child] : llvm::enumerate(children)) {
    if (!child)
      continue;
    const TypeNode &node = types[child.index];
    size += node.size;
    depth = std::max<uint32_t>(depth, node.depth);
    bool isBound = isUnderOwnSignature(kind, children, position);
    properties |= node.properties & (isBound ? ~HasParameter : ~0);
  }
  types.push_back({copy(children).data(), uint32_t(children.size()), payload,
                   uint32_t(std::min<uint64_t>(size, UINT32_MAX)),
                   uint16_t(std::min<uint32_t>(depth + 1, UINT16_MAX)), kind,
                   modifier, properties});
  if (Canonicalizer::mayRewrite(*this, types.back()))
    types.back().properties |= NeedsRewriting;
  return TypeId(index);
}

TypeId Context::computeCanonical(TypeId type, TypeId scope) {
  return canonicalizer->run(type, scope);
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
      return actual < List || (kind == List && actual > Clause);
    }
  };
  for (auto [position, child] : llvm::enumerate(children))
    if (!fits(child, pattern[std::min(position, pattern.size() - 1)]))
      return false;
  return kind != Clause ||
         llvm::all_of(context[children[1]].children(), [&](TypeId requirement) {
           return context[requirement].kind > Clause;
         });
}
