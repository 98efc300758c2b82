// Interning.

#include "witness/IR/Context.h"
#include "Canonicalizer.h"
#include "Pause.h"
#include "witness/IR/InternTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <bit>

using namespace witness;

Context::Context() : canonicalizer(std::make_unique<Canonicalizer>(*this)) {
  for (unsigned opcode = 0; opcode < numKnownOpcodes; ++opcode)
    getName(infoOf(Opcode(opcode)).mnemonic);
#define MODIFIER(Id, spelling, role) getName(spelling);
#include "witness/IR/Modifiers.def"
#define NAME(id, spelling) getName(spelling);
#include "witness/IR/Names.def"
  // That of the default Phrase.
  makeRoom(shapes);
  shapes.add(makeShape(""));
}

Context::Context(const Context &base, Extension relation)
    : base(&base), numBaseTypes(base.types.size()),
      spellings(base.spellings, relation), types(base.types, relation),
      shapes(base.shapes, relation), subsets(base.subsets, relation),
      canonicalizer(std::make_unique<Canonicalizer>(*this)) {
  assert(!base.base && "an extension cannot be extended");
}

Context::Context(Context &other, StoreBase::Sibling relation)
    : base(other.base), numBaseTypes(other.numBaseTypes), pause(other.pause),
      spellings(other.spellings, relation), types(other.types, relation),
      shapes(other.shapes, relation), subsets(other.subsets, relation),
      canonicalizer(std::make_unique<Canonicalizer>(*this)) {}

Context::~Context() = default;

void Context::reserve(size_t moreNames, size_t moreTypes) {
  spellings.reserve(moreNames);
  // The others are found through `firstParent`.
  types.reserve(moreTypes / 3);
}

void Context::refresh() {
  spellings.refresh();
  types.refresh();
  shapes.refresh();
  subsets.refresh();
}

void Context::finishSharing() {
  pause = nullptr;
  spellings.finishSharing();
  types.finishSharing();
  shapes.finishSharing();
  subsets.finishSharing();
}

void Context::yieldIfAsked() {
  if (LLVM_UNLIKELY(pause && pause->isRequested())) {
    pause->wait();
    refresh();
  }
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void Context::makeRoom(StoreBase &store) {
  if (LLVM_UNLIKELY(!store.hasRoom())) {
    store.makeRoom(pause);
    refresh();
  }
}

template <typename T>
uint32_t Context::intern(Store<T> Context::*store, uint32_t hash,
                         const auto &isEqual, const auto &make) {
  if (base)
    if (std::optional<uint32_t> found = (base->*store).find(hash, isEqual))
      return *found;
  Store<T> &own = this->*store;
  yieldIfAsked();
  makeRoom(own);
  return own.findOrAdd(hash, pause, isEqual, [&] { return own.add(make()); });
}

StringRef Context::copyText(StringRef text) {
  if (size_t needed = text.size() + textPadding; textRoom.size() < needed) {
    size_t size = std::max<size_t>(needed, 16000);
    textRoom = {arena.Allocate<char>(size), size};
  }
  StringRef copied(textRoom.data(), text.size());
  llvm::copy(text, textRoom.data());
  textRoom = textRoom.drop_front(text.size());
  return copied;
}

Context::HashedName Context::hashName(StringRef spelling) const {
  uint32_t hash = llvm::xxh3_64bits(spelling);
  spellings.prefetch(hash);
  return {spelling, hash};
}

NameId Context::getName(HashedName name) {
  return NameId(intern(
      &Context::spellings, name.hash,
      [&](uint32_t other) { return spellings[other] == name.spelling; },
      [&] { return copyText(name.spelling); }));
}

NameId Context::findName(StringRef spelling) const {
  std::optional<uint32_t> index =
      spellings.find(llvm::xxh3_64bits(spelling), [&](uint32_t other) {
        return spellings[other] == spelling;
      });
  return index ? NameId(*index) : base ? base->findName(spelling) : NameId();
}

ShapeId Context::getShape(StringRef text) {
  if (text.empty())
    return Phrase().shape;
  return ShapeId(intern(
      &Context::shapes, llvm::xxh3_64bits(text),
      [&](uint32_t other) { return shapes[other].text == text; },
      [&] { return makeShape(text); }));
}

Shape Context::makeShape(StringRef text) {
  text = copyText(text);
  SmallVector<OperandKind> kinds;
  SmallVector<StringRef> pieces;
  for (StringRef rest = text;; rest = rest.drop_front()) {
    pieces.push_back(rest.take_until(Shape::isOperand));
    rest = rest.drop_front(pieces.back().size());
    if (rest.empty())
      break;
    kinds.push_back(OperandKind(rest.front()));
  }
  return {text, copy<OperandKind>(kinds), copy<StringRef>(pieces)};
}

Phrase Context::getPhrase(const PhraseBuilder &builder) {
  return {getShape(builder.shapeText()),
          copy<uint32_t>(builder.operands).data()};
}

IndexSubsetId Context::getIndexSubset(ArrayRef<uint32_t> indices) {
  SmallVector<uint32_t> sorted(indices);
  llvm::sort(sorted);
  sorted.erase(llvm::unique(sorted), sorted.end());
  uint64_t hash = 1;
  for (uint32_t element : sorted)
    hash = mixHash(hash, element);
  return IndexSubsetId(intern(
      &Context::subsets, hash,
      [&](uint32_t other) { return subsets[other].equals(sorted); },
      [&] { return copy<uint32_t>(sorted); }));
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

static uint32_t hashType(TypeKind kind, uint32_t payload,
                         ArrayRef<TypeId> children) {
  uint64_t hash = uint64_t(kind) << 32 | payload;
  for (TypeId child : children)
    hash = std::rotl(hash * 0x9E3779B97F4A7C15, 26) + child.index;
  return mixHash(hash, 0);
}

void Context::prefetchType(TypeKind kind, uint32_t payload,
                           ArrayRef<TypeId> children) const {
  types.prefetch(hashType(kind, payload, children));
}

TypeId Context::getType(TypeKind kind, uint32_t payload,
                        ArrayRef<TypeId> children) {
  auto isEqual = [&](uint32_t other) {
    const TypeNode &node = types[other].node;
    if (node.kind != kind || node.payload != payload ||
        node.numChildren != children.size())
      return false;
    // Too short for a call to memcmp to pay.
    for (size_t at = 0; at < children.size(); ++at)
      if (node.firstChild[at] != children[at])
        return false;
    return true;
  };
  // Adding one makes a missing child the oldest.
  uint32_t afterNewest = 0;
  for (TypeId child : children)
    afterNewest = std::max(afterNewest, child.index + 1);

  // Most types are the only one made from their newest child. Finding those
  // from that child saves a cache miss, which was a fifth of all reading time.
  uint32_t hash = hashType(kind, payload, children);
  auto make = [&] { return StoredType{makeNode(kind, payload, children)}; };
  if (afterNewest) {
    uint64_t &firstParent = types[afterNewest - 1].firstParent;
    uint64_t found = readWord(firstParent);
    if (!found && afterNewest > numBaseTypes) {
      makeRoom(types);
      uint32_t index = types.add(make());
      found = claimWord(firstParent, StoreBase::makeSlot(hash, index), pause);
      if (!found)
        return TypeId(index);
    }
    if (found && StoreBase::hashOf(found) == hash &&
        isEqual(StoreBase::idOf(found)))
      return TypeId(StoreBase::idOf(found));
  }
  TypeId type(intern(&Context::types, hash, isEqual, make));
  if (kind == TypeKind::Named && children.empty())
    plainTypes.set(NameId(payload), type);
  return type;
}

TypeNode Context::makeNode(TypeKind kind, uint32_t payload,
                           ArrayRef<TypeId> children) {
  Modifier modifier = Modifier::None;
  if (kind == TypeKind::Modified)
    modifier = payload - numKnownOpcodes < uint32_t(Modifier::Other)
                   ? Modifier(payload - numKnownOpcodes)
                   : classifyModifier(spellings[payload]);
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
