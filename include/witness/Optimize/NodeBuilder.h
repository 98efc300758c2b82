// Adds nodes to a graph, and folds what it can on the way.

#ifndef WITNESS_OPTIMIZE_NODEBUILDER_H
#define WITNESS_OPTIMIZE_NODEBUILDER_H

#include "witness/Eval/Builtins.h"
#include "witness/Optimize/Graph.h"
#include "witness/Optimize/Types.h"

namespace witness::opt {

class NodeBuilder {
public:
  NodeBuilder(Types &types, Graph &graph)
      : types(types), graph(graph), block(graph.entry()) {}

  /// Appends a copy to `block`, unless it folds to another node.
  Node *add(Node node);
  Node *add(NodeKind kind, TypeId type, ArrayRef<Node *> operands,
            uint32_t index = 0, uint16_t flags = 0) {
    return add({kind, type, SmallVector<Node *, 2>(operands), index, flags});
  }
  /// A simpler node that means the same, or null. It may append some.
  Node *fold(const Node &node);

  // Numbers are builtin ones.
  Node *integer(int64_t value) { return graph.constant(types.int64, value); }
  Node *boolean(bool value) { return graph.constant(types.flag, value); }
  Node *real(TypeId type, double value);
  Node *builtin(const llvm::Twine &name, ArrayRef<Node *> operands,
                TypeId result = {}, TypeId substitutions = {});
  /// One that is named after its first operand's type.
  Node *compute(Builtin builtin, ArrayRef<Node *> operands);
  /// One that is named after that and the result's.
  Node *convert(Builtin builtin, Node *operand, TypeId type);
  Node *select(Node *condition, Node *ifTrue, Node *ifFalse);
  /// A float, or a vector of them, as one of another width.
  Node *resize(Node *real, TypeId type);
  Node *laneNumber(uint64_t number) {
    return graph.constant(builtinType(context, "Int32"), number);
  }
  Node *lane(Node *vector, Node *position);
  Node *withLane(Node *vector, Node *value, Node *position);
  void trapIf(Node *condition, StringRef message);

  Node *compose(TypeId type, ArrayRef<Node *> parts) {
    return add(NodeKind::Compose, type, parts);
  }
  Node *tuple(ArrayRef<Node *> elements);
  /// Of a value or of an address.
  Node *part(Node *whole, uint32_t index);
  Node *metatype(TypeId type, Modifier representation = Modifier::Thin) {
    return add(NodeKind::Metatype, types.metatypeOf(type, representation), {});
  }
  Node *reinterpret(Node *value, TypeId type) {
    return add(NodeKind::Reinterpret, type, value);
  }
  /// `text` is the instruction's shape, with `%` for a value, `$` for one of
  /// `written`, and `#` for `name`. A digit is a number.
  Node *other(Opcode opcode, TypeId type, StringRef text,
              ArrayRef<Node *> operands, ArrayRef<TypeId> written = {},
              NameId name = {});

  Node *slot(TypeId type);
  /// A slot that holds the value.
  Node *spill(Node *value);
  Node *load(Node *address) {
    return add(NodeKind::Load, types.pointeeOf(address->type), address);
  }
  void store(Node *value, Node *address) {
    add(NodeKind::Store, {}, {value, address});
  }
  /// With `Takes` and `Initializes`, for any type.
  void copy(Node *from, Node *to, uint16_t flags);
  void destroy(Node *address);
  void retain(Node *value) { count(NodeKind::Retain, value); }
  void release(Node *value) { count(NodeKind::Release, value); }
  Node *toAddress(Node *pointer, TypeId pointee);
  Node *toPointer(Node *address);
  Node *advance(Node *pointer, Node *bytes);
  Node *elementAddress(Node *array, Node *index);

  Node *function(const FunctionName &name, TypeId type,
                 ArrayRef<Node *> operands = {});
  Node *function(const Provided<Function> &symbol);
  Node *call(Node *callee, ArrayRef<Node *> arguments,
             ArrayRef<TypeId> substitutions = {});
  Node *closure(Node *callee, ArrayRef<Node *> captures,
                ArrayRef<TypeId> substitutions = {});

  void terminate(NodeKind kind, ArrayRef<Node *> operands,
                 ArrayRef<BasicBlock *> successors = {});
  /// Returns what a Call of this type gives.
  void ret(Node *result, const Call &type);
  void branch(BasicBlock *target, ArrayRef<Node *> arguments = {}) {
    terminate(NodeKind::Branch, arguments, target);
  }
  /// Gives the new blocks for where the condition holds and where it does not.
  std::pair<BasicBlock *, BasicBlock *> fork(Node *condition);
  /// The arms go on to what is built next, unless they end their blocks.
  void choose(Node *condition, function_ref<void()> ifTrue,
              function_ref<void()> ifFalse = nullptr);
  /// Runs `body` for each Int64 from 0 up to `count`.
  void repeat(Node *count, function_ref<void(Node *)> body);

  /// Appends a node that is in no block, or no longer in its own.
  void append(Node *node) {
    node->block = block;
    block->nodes.push_back(node);
  }
  /// Builds each block of a committed graph anew. `visit` gets the nodes in
  /// order, terminators too, and says whether it has dealt with one. Else that
  /// stays. It may add blocks. The graph is left to be committed.
  void rewrite(function_ref<bool(Node *)> visit);

  Types &types;
  Context &context = types.context;
  Graph &graph;
  BasicBlock *block;
  /// For the nodes that have none.
  Origin origin;

private:
  void count(NodeKind kind, Node *value);
  Node *foldBuiltin(const Node &node);
  Node *foldQuestion(const Node &node);
  Node *foldAggregate(const Node &node);
};

/// A function that cannot throw may be called through a type that can.
Node *adaptResult(NodeBuilder &builder, Node *result, const Call &given,
                  const Call &wanted);

/// Looks through conversions of a function value.
Node *stripConversions(Node *function);

/// Whether a Closure has taken a value out of memory, and has no other way to
/// reach it.
bool takesFromMemory(Types &types, const Node &closure);

/// The `keypath` instruction without indices that a value is, or null.
const Node *findKeyPath(const Node *value);

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_NODEBUILDER_H
