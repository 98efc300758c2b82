// The owner of everything that is interned: names, types, shapes and index
// subsets. Modules in one context compare these by id.

#ifndef WITNESS_IR_CONTEXT_H
#define WITNESS_IR_CONTEXT_H

#include "witness/IR/Body.h"
#include "witness/IR/Ids.h"
#include "witness/IR/Phrase.h"
#include "witness/IR/Type.h"
#include "witness/Support/Prefetch.h"
#include "witness/Support/SourceManager.h"
#include "witness/Support/Store.h"
#include "llvm/Support/Allocator.h"

namespace witness {

/// Every context starts with the same names: the mnemonics, the modifiers, and
/// those of Names.def.
namespace names {
namespace detail {
enum : uint32_t {
  lastModifier = numKnownOpcodes + uint32_t(Modifier::Other) - 1,
#define NAME(id, spelling) id,
#include "witness/IR/Names.def"
};
} // namespace detail

#define NAME(id, spelling) inline constexpr NameId id{detail::id};
#include "witness/IR/Names.def"

constexpr NameId of(Opcode opcode) { return NameId(uint32_t(opcode)); }
constexpr NameId of(Modifier modifier) {
  return NameId(numKnownOpcodes + uint32_t(modifier));
}
constexpr Opcode toOpcode(NameId mnemonic) {
  return Opcode(std::min(mnemonic.index, numKnownOpcodes));
}
} // namespace names

/// Const members may be called from several threads at once. What they return
/// stays valid for as long as the context lives.
class Context {
public:
  Context();
  /// A context that goes on from `base` without changing it, so that each of
  /// several threads can have one. The base must outlive it, must not grow
  /// meanwhile, and must not be an extension itself. Sources are not shared.
  using Extension = StoreBase::Extension;
  Context(const Context &base, Extension);
  ~Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  StringRef operator[](NameId id) const { return spellings[id.index].text; }
  TypeNode operator[](TypeId id) const { return types[id.index].node; }
  Shape operator[](ShapeId id) const { return shapes[id.index]; }
  /// The indices of a subset, ascending.
  ArrayRef<uint32_t> operator[](IndexSubsetId id) const {
    return subsets[id.index];
  }

  /// Hints that a type will soon be read, in two steps with other work between
  /// them. What it is made of lies just before it, unless other types have it
  /// too.
  void prefetchNode(TypeId id) const {
    prefetchBytes(&types[id.index], -7 * ptrdiff_t(sizeof(StoredType)), 32);
  }
  void prefetchChildren(TypeId id) const {
    prefetchBytes((*this)[id].firstChild, -124, 4);
  }

  /// Classifies the name of an attribute or a keyword.
  Modifier modifierOf(NameId name) const {
    if (uint32_t bare = name.index - numKnownOpcodes;
        bare < uint32_t(Modifier::Other))
      return Modifier(bare);
    return name == names::conventionThin || name == names::conventionMethod
               ? Modifier::Convention
               : classifyModifier((*this)[name]);
  }

  /// Whether an id is in range here.
  bool contains(NameId id) const { return id.index < spellings.size(); }
  bool contains(TypeId id) const { return id.index < types.size(); }
  bool contains(IndexSubsetId id) const { return id.index < subsets.size(); }

  PhraseView view(Phrase phrase) const {
    return {(*this)[phrase.shape], phrase.operands};
  }
  PhraseView view(const Body &body, const Instruction &instruction) const {
    return view(
        {instruction.shape, body.operands.data() + instruction.firstOperand});
  }

  NameId getName(StringRef spelling) { return getName(hashName(spelling)); }
  /// The same in two steps. A new name is a cache miss, which work that is done
  /// between the two hides. That saves 3% in parsing 10,000 witnesses, and 2 to
  /// 3% in printing them when stored.
  struct HashedName {
    StringRef spelling;
    uint32_t hash;
  };
  HashedName hashName(StringRef spelling) const;
  NameId getName(HashedName name);
  /// None unless the name has been made.
  NameId findName(StringRef spelling) const;
  ShapeId getShape(StringRef text);
  Phrase getPhrase(const PhraseBuilder &builder);
  /// The indices may repeat, and come in any order.
  IndexSubsetId getIndexSubset(ArrayRef<uint32_t> indices);

  /// The children must be those that `kind` documents; see isWellFormed.
  TypeId getType(TypeKind kind, uint32_t payload, ArrayRef<TypeId> children);
  TypeId getType(TypeKind kind, ArrayRef<TypeId> children) {
    return getType(kind, 0, children);
  }
  TypeId getType(TypeKind kind, NameId name, ArrayRef<TypeId> children) {
    return getType(kind, name.index, children);
  }
  TypeId getNamed(NameId name, ArrayRef<TypeId> arguments = {}) {
    return getType(TypeKind::Named, name, arguments);
  }
  TypeId getMember(TypeId base, NameId name) {
    return getType(TypeKind::Member, name, base);
  }
  TypeId getTuple(ArrayRef<TypeId> elements) {
    return getType(TypeKind::Tuple, elements);
  }
  TypeId getList(ArrayRef<TypeId> elements) {
    return getType(TypeKind::List, elements);
  }
  TypeId getAddress(TypeId pointee) {
    return getType(TypeKind::Address, pointee);
  }
  TypeId getParameter(GenericParameter parameter) {
    return getType(
        TypeKind::Parameter,
        parameter.depth << GenericParameter::indexBits | parameter.index, {});
  }
  /// Modifier::None leaves the type as it is.
  TypeId getModified(Modifier modifier, TypeId type) {
    return modifier == Modifier::None
               ? type
               : getType(TypeKind::Modified, names::of(modifier), type);
  }

  /// The form in which types that differ only in spelling are equal: no sugar,
  /// modifiers and requirements in a fixed order, and generic parameters named
  /// by position. `scope` is the signature, as written, that declares the names
  /// which the type does not declare itself.
  TypeId canonical(TypeId type, TypeId scope = {}) {
    bool isCanonical =
        !type || !((*this)[type].properties &
                   (scope ? NeedsRewriting | HasName : NeedsRewriting));
    return isCanonical ? type : computeCanonical(type, scope);
  }

  template <typename T>
  llvm::MutableArrayRef<T> copy(ArrayRef<T> elements) {
    return elements.empty() ? llvm::MutableArrayRef<T>() : elements.copy(arena);
  }

  /// Makes room for about so many more names and types.
  void reserve(size_t moreNames, size_t moreTypes);

  SourceManager sources;

private:
  class Canonicalizer;
  friend class Pipeline;

  // Most types are the only one made from their newest child, or from their
  // name. The first such has a bucket there, which saves the index and its
  // cache misses. Without `firstParent`, 10,000 witnesses take 13% longer from
  // text to text; without `plainType`, 10,000 recursive types take 6% longer.
  struct StoredName {
    StringRef text;
    uint64_t plainType = 0;
  };
  struct StoredType {
    TypeNode node;
    uint64_t firstParent = 0;
  };
  struct TypeKey;

  Context(Context &other, StoreBase::Sibling);
  void refresh();
  void yieldIfAsked();
  void finishSharing();
  void makeRoom(StoreBase &store) {
    if (LLVM_UNLIKELY(!store.hasRoom()))
      grow(store);
  }
  void grow(StoreBase &store);

  using Arena =
      llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 16, 1 << 16, 16>;

  template <typename T>
  uint32_t intern(Store<T> Context::*store, uint32_t hash, const auto &isEqual,
                  const auto &make);
  uint64_t *findBucket(const TypeKey &key) const;
  TypeId findType(const TypeKey &key) const;
  Shape makeShape(StringRef text);
  StringRef copyText(StringRef text);
  TypeNode makeNode(const TypeKey &key);
  TypeId computeCanonical(TypeId type, TypeId scope);

  const Context *base = nullptr;
  /// Set while threads share the stores.
  Pause *pause = nullptr;
  Arena arena;
  /// Those of the threads that have shared the stores.
  std::vector<Arena> adopted;
  /// Where the next text goes.
  llvm::MutableArrayRef<char> textRoom;
  Store<StoredName> spellings;
  Store<StoredType> types;
  Store<Shape> shapes;
  Store<ArrayRef<uint32_t>> subsets;
  std::unique_ptr<Canonicalizer> canonicalizer;
};

/// Whether a node with these children may be made. Nodes that come from outside
/// the library are checked, so that no walk needs to.
bool isWellFormed(const Context &context, TypeKind kind,
                  ArrayRef<TypeId> children);

} // namespace witness

#endif // WITNESS_IR_CONTEXT_H
