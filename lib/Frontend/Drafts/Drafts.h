// Mutable copies of phrases, bodies and modules. Unlike a Cloner they keep all
// that is not edited as it was written, and they take invalid modules too.

#ifndef WITNESS_LIB_FRONTEND_DRAFTS_DRAFTS_H
#define WITNESS_LIB_FRONTEND_DRAFTS_DRAFTS_H

#include "witness/IR/Module.h"
#include "witness/IR/Typed/TypedBody.h"

#include <variant>

namespace witness {

struct PhraseDraft {
  struct Part {
    /// The keywords and punctuation in front of the operand.
    std::string before;
    OperandKind kind;
    uint32_t operand;
  };

  PhraseDraft() = default;
  explicit PhraseDraft(const PhraseView &phrase);

  template <typename Tag>
  PhraseDraft &add(StringRef before, OperandKind kind, Id<Tag> operand) {
    parts.push_back(
        {std::exchange(end, {}) + before.str(), kind, operand.index});
    return *this;
  }
  Phrase finish(Context &context) const;

  SmallVector<Part, 2> parts;
  /// What follows the last operand.
  std::string end;
};

/// An instruction's phrase up to its location, its scope or its variable.
PhraseDraft withoutDebugInformation(Context &context, const PhraseView &phrase);

struct InstructionDraft {
  Opcode opcode;
  PhraseDraft phrase;
  SmallVector<ValueId, 1> results;
  Location location;
};

struct BlockDraft {
  BlockId id;
  LocalName label;
  SmallVector<ValueId, 2> arguments;
  std::vector<InstructionDraft> instructions;
  Location location;
};

/// Values and blocks go by their ids in the source, however they are moved.
class BodyDraft {
public:
  BodyDraft(Context &context, const Body &source);

  /// The draft of an op of the source. Those up to it in its block must not
  /// have moved.
  InstructionDraft &operator[](const Op &op) {
    return blocks[op.block.index].instructions[positionOf(op)];
  }
  /// In its block of the source.
  size_t positionOf(const Op &op) const {
    return op.source -
           source.instructionsOf(source.blocks[op.block.index]).begin();
  }

  /// With a number that no other has.
  ValueId addValue();
  /// Numbers the values and the blocks from 0, in layout order.
  void renumber();
  /// Null if it uses a value or a block that it no longer has.
  const Body *finish() const { return finishIn(context); }
  /// For a body that is to be freed early. It lies in `memory`, but its ids are
  /// still those of the draft's context.
  const Body *finishIn(Context &memory) const;

  std::vector<BlockDraft> blocks;

private:
  Context &context;
  const Body &source;
  std::vector<Value> values;
  uint32_t nextNumber = 0;
};

/// Whether a value is used above its definition. swiftc reads that only where
/// the use states the type.
bool hasForwardUse(const Context &context, const Body &body);
/// Lays out each block after those that dominate it.
BodyDraft orderBlocks(Context &context, const Body &body);

using Entity = std::variant<Declaration, Global, Function, Witness, Table>;

/// Null unless it is a function or a global.
Symbol *asSymbol(Entity &entity);

/// SIL spells the type of a value, and Swift the type in a declaration or a
/// generic argument.
enum class TypeLevel : uint8_t { Lowered, Formal };

struct ModuleDraft {
  explicit ModuleDraft(const Module &source);

  template <typename T>
  auto all() {
    return llvm::map_range(
        llvm::make_filter_range(
            entities,
            [](Entity &entity) { return std::holds_alternative<T>(entity); }),
        [](Entity &entity) -> T & { return std::get<T>(entity); });
  }

  /// Gives `edit` each instruction's phrase, attribute list, table header and
  /// entry. It returns the phrase to put there.
  void editPhrases(function_ref<Phrase(Phrase)> edit);
  /// The same for each operand of one kind that holds a name.
  void editNames(OperandKind kind, function_ref<NameId(NameId)> edit);
  /// The same for each whole type outside the Swift declarations. The symbol is
  /// the one that it is written in, if any.
  void editTypes(function_ref<TypeId(TypeId, TypeLevel, const Symbol *)> edit);
  /// Members first. Returning false removes the declaration. The containers are
  /// given from the outside in.
  using Containers = ArrayRef<const Declaration *>;
  void editDeclarations(function_ref<bool(Declaration &, Containers)> edit);

  /// Also where they are named, except in witnesses.
  void renameFunctions(const absl::flat_hash_map<NameId, NameId> &newNames);

  /// After the other imports, unless it is there or is the module itself.
  void addImport(StringRef module);
  /// Past the declarations that the module starts with.
  std::vector<Entity>::iterator endOfDeclarations();

  std::unique_ptr<Module> finish() const;

  Context &context;
  Stage stage;
  NameId name;
  /// In the order of the source's items.
  std::vector<Entity> entities;
};

/// Rebuilds a type from the leaves up, under nested signatures too.
class TypeRewriter {
public:
  TypeRewriter(Context &context, std::function<TypeId(TypeId)> rewriteNode)
      : context(context), rewriteNode(std::move(rewriteNode)) {}

  TypeId operator()(TypeId type);

private:
  Context &context;
  std::function<TypeId(TypeId)> rewriteNode;
  SideTable<TypeId, TypeId> rewritten;
};

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_DRAFTS_DRAFTS_H
