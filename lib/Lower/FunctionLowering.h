// Lowers the graph of one routine.

#ifndef WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
#define WITNESS_LIB_LOWER_FUNCTIONLOWERING_H

#include "ModuleLowering.h"
#include "witness/Optimize/Flow.h"

namespace witness::lower {

/// Looks through conversions and bundles.
const opt::Node *originOfFunction(const Context &context,
                                  const opt::Node *function);

class FunctionLowering : ValueWriter {
public:
  FunctionLowering(ModuleLowering &parent, const opt::Routine &routine)
      : ValueWriter(parent), routine(routine) {}

  void run(StringRef linkage, const Word &name);

private:
  using Node = opt::Node;
  using NodeKind = opt::NodeKind;

  /// A function that is known by name, or else a value.
  struct Callee {
    const opt::Routine *known = nullptr;
    NativeValue value;
  };

  const MemoryLayout &layoutOf(const Node *node) {
    return node->type ? parent.layoutOf(node->type) : layouts.unit;
  }
  const MemoryLayout &pointeeOf(const Node *address) {
    return layouts.of(types.pointeeOf(address->type));
  }
  bool isLazy(const Node *node);
  NativeValue get(const Node *node);
  NativeValues getAll(ArrayRef<Node *> nodes);
  Word pointer(const Node *node) { return wordOf(get(node), pointerType); }
  /// Extends the sign of a narrower integer.
  Word size(const Node *node);
  Address address(const Node *node) {
    return {pointer(node), aliasClassOf(node)};
  }
  AliasClass aliasClassOf(const Node *address);
  NativeValue as(const Node *node, const Word &word) {
    return valueOf(word, layoutOf(node));
  }
  NativeValue none() { return {&layouts.unit}; }

  void lowerBlock(const opt::BasicBlock &block);
  NativeValue lower(const Node *node);
  void lowerTerminator(const Node *node);
  /// Reports a failure, if there is one.
  bool check(const Node *node);
  NativeValue lowerArray(const Node *node);

  // Builtins.cpp
  NativeValue lowerBuiltin(const Node *node);
  std::optional<NativeValue> lowerArithmetic(const Node *node);
  NativeValue lowerVector(const Node *node);
  Word shuffle(const Word &first, const Word &second, const Word &mask);
  void moveElements(Builtin builtin, const MemoryLayout &layout,
                    ArrayRef<Node *> operands);
  NativeValue lowerTrace(const Node *node, TypeId record);

  // Calls.cpp
  Callee findCallee(const Node *function, TypeId substitutions);
  NativeValue findDerivative(const FunctionName &name,
                             const absl::Status &status);
  NativeValue functionValue(const Node *function);
  NativeValue lowerCall(const Node *node);
  NativeValue lowerClosure(const Node *node);

  // Objects.cpp
  NativeValue lowerOther(const Node *node);
  std::optional<NativeValue> lowerObject(const Node *node,
                                         const PhraseView &phrase);
  std::optional<NativeValue> lowerExistential(const Node *node,
                                              const PhraseView &phrase);
  NativeValue lowerCast(const Node *node, const PhraseView &phrase);
  NativeValue allocateObject(const Node *node, const PhraseView &phrase);
  NativeValue lowerMetatype(const Node *node);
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
  const Place caller = parent.place;
  opt::NodeMap<NativeValue> values;
  std::vector<Block *> labels;
  absl::flat_hash_map<TypeId, Word> openedTypes;
  /// Those that this function initializes.
  SmallVector<std::pair<Word, const MemoryLayout *>, 0> ownGlobals;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_FUNCTIONLOWERING_H
