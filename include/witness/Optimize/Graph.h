// The form in which a function is changed in place: SSA without ownership, with
// few kinds of node and one kind of choice.

#ifndef WITNESS_OPTIMIZE_GRAPH_H
#define WITNESS_OPTIMIZE_GRAPH_H

#include "witness/Eval/Scalar.h"
#include "witness/Transform/Specializer.h"

namespace witness::opt {

struct BasicBlock;

/// Each kind lists its operands.
enum class NodeKind : uint8_t {
  /// Of a block. Those of the entry are the function's arguments.
  Parameter,
  Undefined,
  /// A builtin number. A vector has it in every lane.
  Constant,
  /// (operands...), named by `name` and `builtin`.
  Builtin,
  /// (operands...): the MathFunction `index`, on builtin floats.
  Math,
  /// (condition): traps with the message `name` if it holds.
  Check,

  /// (parts...): a struct or a tuple.
  Compose,
  /// (whole): its part `index`.
  Extract,
  /// (payload, if any): the case `index`.
  Enum,
  /// (enum): it must have the case `index`.
  Payload,
  /// (enum, or its address): whether it has the case `index`.
  IsCase,
  Metatype,
  /// (value or address): the same, but without a derivative.
  Freeze,
  /// (value or address): the same bits, as another type.
  Reinterpret,

  /// Stack memory that lasts as long as the call. It is in the entry block.
  Slot,
  /// (address): that of part `index` of a struct or a tuple.
  PartAddress,
  /// (address): that of the payload of case `index`. With `Initializes` the
  /// enum has no case yet, and an InjectCase follows.
  PayloadAddress,
  /// (address)
  InjectCase,
  /// (address, Int64): that many elements further on.
  IndexAddress,
  /// (object): the address of its class's own stored property `index`.
  FieldAddress,
  /// (address) and (value, address). Neither counts references.
  Load,
  Store,
  /// (from, to) and (address), for types that are not loadable. A copy may have
  /// `Takes` and `Initializes`.
  CopyAddress,
  DestroyAddress,
  /// (value)
  Retain,
  Release,

  // An Array or a ContiguousArray is one value. Counts are Int64. Those that
  // give an array consume the one that they take.
  /// (count): its elements are not initialized.
  NewArray,
  /// (array)
  ArrayCount,
  /// (array): the address of its first element.
  ArrayBase,
  /// (array)
  IsUniqueArray,
  /// (array): the same with storage of its own.
  UniqueArray,
  /// (unique array, capacity)
  ReserveArray,
  /// (unique array, its count): with one more element, which is not
  /// initialized.
  GrowArray,

  /// What `function` names. A method of a class has (self), and a requirement
  /// of an opened type has (what opened it).
  Function,
  /// (callee, captures...) of the type `call`, with `substitutions`. It borrows
  /// its captures with `OnStack`, and else consumes them. Then a capture that
  /// is passed by address is given as a value, if it is loadable.
  Closure,
  /// (closure): ends one that is `OnStack`.
  EndClosure,
  /// (callee, arguments...) of the type `call`, with `substitutions`. If the
  /// callee may throw, it gives (result, error, whether it threw). A coroutine
  /// gives what it yields, as a tuple.
  Call,
  /// (call of a coroutine). It may have `Aborts`.
  Resume,
  /// (what opened an existential, or an object): whether its dynamic type is
  /// the one in `substitutions`.
  HasType,
  /// (address of an opened type): that of the type which HasType has found. It
  /// has `Mutates` if it may be written to.
  Downcast,

  /// Any other instruction, as `opcode` and `phrase` say. Several results are a
  /// tuple. `checked_cast_br` gives (value, success), and
  /// `checked_cast_addr_br`
  /// gives success.
  Other,
  /// Belongs to the client, who tells its meaning by `index`. Unless it has
  /// `HasEffects` it is a pure function of its operands.
  Custom,

  // These end a block.
  /// (arguments...)
  Branch,
  /// (condition). Both successors have this block as their only predecessor.
  CondBranch,
  /// (result), or (result, error, whether to throw it).
  Return,
  /// (values...). The successors resume and unwind, and are as for CondBranch.
  Yield,
  Unwind,
  Unreachable,
};

enum NodeFlags : uint16_t {
  Initializes = 1,
  Takes = 2,
  OnStack = 4,
  Aborts = 8,
  /// Of a Downcast, or of a Load whose array another value changes in place.
  Mutates = 16,
  HasEffects = 32,
  /// It has been moved out of a loop, so it may run where the source's did not.
  IsSpeculated = 64,
  /// It gives the same wherever it runs: an ArrayCount whose array no code
  /// changes in place, or a Load or a Closure that may be done again.
  IsStable = 128,
  /// A call whose callee has been looked for among the types of the program.
  IsDispatched = 256,
  /// The first store to an element of a new array.
  Fills = 512,
  /// The call that a dispatch has left for the types that it does not know.
  IsFallback = 1024,
  /// This and the higher bits are free for clients.
  FirstClientFlag = 2048,
};

/// The instruction of the user's that a node stands for.
struct Origin {
  Location location() const {
    return op ? instance->body.locationOf(*op) : Location();
  }

  const Instance *instance = nullptr;
  const Op *op = nullptr;
};

/// A place in Swift source. The column counts bytes.
struct SwiftPosition {
  std::string file;
  uint32_t line, column;
};
std::optional<SwiftPosition> positionOf(const Origin &origin,
                                        const Context &context);
/// Such as ` (Model.swift:3:7)`, if the SIL says where the user's code has it.
std::string sourceOf(const Origin &origin, const Context &context);

/// The part of a bundle that a `differentiable_function_extract` takes.
inline uint32_t bundleIndexOf(const PhraseView &phrase) {
  return phrase.has(Flag::VJP) ? 2 : phrase.has(Flag::JVP);
}

struct Node {
  bool is(NodeKind other) const { return kind == other; }
  bool is(Opcode other) const {
    return kind == NodeKind::Other && opcode == other;
  }
  bool is(Builtin other) const {
    return kind == NodeKind::Builtin && builtin &&
           builtin->name.builtin == other;
  }
  bool has(unsigned flag) const { return flags & flag; }
  Node *operator[](size_t n) const { return operands[n]; }
  /// Of a Constant.
  Scalar scalar(ScalarType type) const { return {type, bits, highBits}; }
  bool isConstant(uint64_t value) const {
    return is(NodeKind::Constant) && bits == value && !highBits;
  }

  Effects effects() const;
  /// Whether it may also run where the source would not have reached it.
  bool isSpeculatable() const;

  NodeKind kind;
  TypeId type;
  SmallVector<Node *, 2> operands;
  uint32_t index = 0;
  uint16_t flags = 0;
  Opcode opcode = Opcode::Unknown;
  /// A List of generic arguments, or none.
  TypeId substitutions;
  NameId name;
  /// As in Scalar.
  uint64_t bits = 0, highBits = 0;
  union {
    /// Null for a builtin that is not known.
    const BuiltinSignature *builtin = nullptr;
    const FunctionName *function;
    const Call *call;
    /// Without debug information, and with the node's own kind of types.
    const Phrase *phrase;
    const void *data;
  };
  /// Where a symbol in `phrase` is looked up.
  const Module *client = nullptr;
  Origin origin;

  /// Null for Constant and Undefined, which are valid everywhere.
  BasicBlock *block = nullptr;
  /// What its uses should use instead, until Graph::commit.
  Node *replacement = nullptr;
  /// Less than Graph::numNodes.
  uint32_t id = 0;
  bool isErased = false;
};

struct BasicBlock {
  SmallVector<Node *, 2> parameters;
  std::vector<Node *> nodes;
  Node *terminator = nullptr;
  SmallVector<BasicBlock *, 2> successors;
  /// Valid after Graph::commit, as is `id`, its position in Graph::blocks.
  SmallVector<BasicBlock *, 2> predecessors;
  uint32_t id = 0;
};

/// Follows replacements.
inline Node *latest(Node *node) {
  Node *last = node;
  while (last->replacement)
    last = last->replacement;
  while (node != last)
    node = std::exchange(node->replacement, last);
  return last;
}

inline size_t positionOf(const Node *parameter) {
  return llvm::find(parameter->block->parameters, parameter) -
         parameter->block->parameters.begin();
}
/// What the predecessors pass to a block's parameter. Nothing for another node.
SmallVector<Node *, 2> incomingValuesOf(const Node *node);

/// A graph has at most one Return. Nodes have no lists of uses: a pass marks
/// what it replaces or erases, and then commits.
class Graph {
public:
  Graph() { addBlock(); }
  Graph(const Graph &) = delete;

  BasicBlock *entry() const { return blocks.front(); }
  /// The block that returns, if one does.
  BasicBlock *exit() const;
  BasicBlock *addBlock();
  /// Adds a copy that is in no block yet.
  Node *add(const Node &node);
  Node *addParameter(BasicBlock *block, TypeId type);
  /// These two give the same node for the same arguments.
  Node *constant(TypeId type, uint64_t bits, uint64_t highBits = 0);
  Node *undefined(TypeId type);
  size_t numNodes() const { return nodes.size(); }

  static void replace(Node *old, Node *value) {
    assert(latest(value) != old && "a node cannot stand for itself");
    old->replacement = value;
    old->isErased = true;
  }
  /// Applies replacements, drops what is erased or cannot be reached, and puts
  /// the blocks in reverse postorder.
  void commit();

  /// Visits the parameters, the nodes and the terminator of each block in turn.
  template <typename Visit>
  void forEachNode(Visit visit) const {
    for (BasicBlock *block : blocks) {
      llvm::for_each(block->parameters, visit);
      llvm::for_each(block->nodes, visit);
      visit(block->terminator);
    }
  }

  std::vector<BasicBlock *> blocks;

private:
  std::deque<Node> nodes;
  std::deque<BasicBlock> storage;
  absl::flat_hash_map<std::tuple<TypeId, uint64_t, uint64_t>, Node *> constants;
  absl::flat_hash_map<TypeId, Node *> undefineds;
};

/// A value for each node of a graph, also for those that are added later.
template <typename T>
class NodeMap {
public:
  /// The reference lasts until another node is looked up.
  T &operator[](const Node *node) {
    if (node->id >= values.size())
      values.resize(std::max<size_t>(node->id + 1, 2 * values.size()));
    return values[node->id];
  }

private:
  SmallVector<T, 0> values;
};

/// The nodes that use each node of a committed graph, once for each operand.
NodeMap<SmallVector<Node *, 2>> findUsers(const Graph &graph);

/// For debugging.
void print(const Graph &graph, const Context &context, raw_ostream &os);

} // namespace witness::opt

#endif // WITNESS_OPTIMIZE_GRAPH_H
