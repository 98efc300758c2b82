// Lowers the graph of one routine.

#ifndef WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
#define WITNESS_LIB_LOWER_FUNCTIONLOWERING_H

#include "ModuleLowering.h"
#include "witness/Optimize/Flow.h"

namespace witness::lower {

/// The first opened type that a type mentions, if any.
TypeId openedTypeIn(const Context &context, TypeId type);

class FunctionLowering : ValueWriter {
public:
  FunctionLowering(ModuleLowering &parent, const opt::Routine &routine) : ValueWriter(parent), routine(routine) {}

  void run(StringRef linkage, const Word &name);

private:
  using Node = opt::Node;
  using NodeKind = opt::NodeKind;

  /// A function that is known by name, or else a value.
  struct Callee {
    std::optional<Implementation> known;
    Value value;
  };

  const MemoryLayout &layoutOf(const Node *node) { return node->type ? parent.layoutOf(node->type) : layouts.unit; }
  const MemoryLayout &pointeeOf(const Node *address) { return layouts.of(types.pointeeOf(address->type)); }
  Value get(const Node *node);
  Values getAll(ArrayRef<Node *> nodes);
  Word pointer(const Node *node) { return wordOf(get(node), pointerType); }
  /// Extends the sign of a narrower integer.
  Word size(const Node *node);
  Address address(const Node *node) { return {pointer(node), aliasClassOf(node)}; }
  AliasClass aliasClassOf(const Node *address);
  Value as(const Node *node, const Word &word) { return valueOf(word, layoutOf(node)); }
  Value none() { return {&layouts.unit}; }

  void lowerBlock(const opt::BasicBlock &block);
  Value lower(const Node *node);
  void lowerTerminator(const Node *node);
  /// Reports a failure, if there is one.
  bool check(const Node *node);
  Value lowerArray(const Node *node);

  // Builtins.cpp
  Value lowerBuiltin(const Node *node);
  std::optional<Value> lowerArithmetic(const Node *node);
  Value lowerVector(const Node *node);
  void moveElements(Builtin builtin, const MemoryLayout &layout, ArrayRef<Node *> operands);
  Value lowerTrace(const Node *node, TypeId record);

  // Calls.cpp
  Callee findCallee(const Node *function, TypeId substitutions);
  Value findDerivative(const FunctionName &name, const absl::Status &status);
  Value functionValue(const Node *function);
  Value lowerCall(const Node *node);
  Value lowerClosure(const Node *node);

  // Objects.cpp
  Value lowerOther(const Node *node);
  std::optional<Value> lowerObject(const Node *node, const PhraseView &phrase);
  std::optional<Value> lowerExistential(const Node *node, const PhraseView &phrase);
  Value lowerCast(const Node *node, const PhraseView &phrase);
  Value allocateObject(const Node *node, const PhraseView &phrase);
  Value lowerMetatype(const Node *node);
  /// Of an object, a metatype, or what lies at the address of an opened type.
  Word descriptorOfValue(const Node *value);
  /// The variable that holds the descriptor of an opened type.
  Word slotOfOpened(TypeId opened);
  void copyAddress(const Node *node);
  void visitMemory(const Node *place, RuntimeFunction action);

  const opt::Routine &routine;
  const opt::Graph &graph = *routine.graph;
  const opt::Flow flow{graph};
  Context &context = parent.context;
  opt::Types &types = parent.types;
  const Location caller = parent.place;
  opt::NodeMap<Value> values;
  std::vector<Block *> labels;
  absl::flat_hash_map<TypeId, Word> openedTypes;
  /// Those that this function initializes.
  SmallVector<std::pair<Word, const MemoryLayout *>, 0> ownGlobals;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
