// Interning of all but types, and what threads need to share a context.

#include "witness/IR/Context.h"
#include "Canonicalizer.h"
#include "witness/Support/Hashing.h"
#include "witness/Support/Pause.h"
#include "witness/Support/TextBuffer.h"
#include "llvm/Support/xxhash.h"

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
    : base(&base), spellings(base.spellings, relation),
      types(base.types, relation), shapes(base.shapes, relation),
      subsets(base.subsets, relation),
      canonicalizer(std::make_unique<Canonicalizer>(*this)) {
  assert(!base.base && "an extension cannot be extended");
}

Context::Context(Context &other, StoreBase::Sibling relation)
    : pause(other.pause), spellings(other.spellings, relation),
      types(other.types, relation), shapes(other.shapes, relation),
      subsets(other.subsets, relation),
      canonicalizer(std::make_unique<Canonicalizer>(*this)) {
  assert(!other.base && "an extension cannot be shared");
}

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

void Context::grow(StoreBase &store) {
  store.makeRoom(pause);
  refresh();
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
      [&](uint32_t other) { return spellings[other].text == name.spelling; },
      [&] { return StoredName{copyText(name.spelling)}; }));
}

NameId Context::findName(StringRef spelling) const {
  std::optional<uint32_t> index =
      spellings.find(llvm::xxh3_64bits(spelling), [&](uint32_t other) {
        return spellings[other].text == spelling;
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
  return {text, copy<OperandKind>(kinds), copy<StringRef>(pieces),
          Flags::in(text)};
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

TypeId Context::computeCanonical(TypeId type, TypeId scope) {
  return canonicalizer->run(type, scope);
}
