// What generated code keeps at run time: the tape, the objects that it refers
// to, and the cells. It is all made of Swift's own arrays and boxes.

#ifndef WITNESS_LIB_DIFFERENTIATE_TAPE_H
#define WITNESS_LIB_DIFFERENTIATE_TAPE_H

#include "Linear.h"
#include "witness/Optimize/Export.h"

namespace witness::ad {

/// The functions that have been generated under one generic signature.
class Output {
public:
  Output(opt::Optimizer &optimizer, Shadows &shadows, opt::Exporter &exporter)
      : optimizer(optimizer), shadows(shadows), exporter(exporter) {}

  /// A private function with a fresh name. It takes the generic parameters if
  /// its type has any, or if `isGeneric`.
  Function declare(const llvm::Twine &stem, FunctionType type, bool isGeneric);
  void define(const Function &function, std::unique_ptr<Graph> graph);
  Node *call(NodeBuilder &builder, const Function &function,
             ArrayRef<Node *> arguments);
  Node *closure(NodeBuilder &builder, const Function &function,
                ArrayRef<Node *> captures);
  /// Builds it when it is first asked for. `build` gets its arguments, and
  /// gives its result.
  const Function &
  helper(StringRef name, TypeId about, ArrayRef<TypeId> parameters,
         TypeId result,
         function_ref<Node *(NodeBuilder &, ArrayRef<Node *>)> build);
  /// Exports the function, and the generated ones that it needs.
  void publish(NameId name);

  /// The handle whose cell takes what is added to numbers that do not vary.
  int64_t sinkFor(TypeId stored) {
    return Shadows::maxCells +
           sinks.try_emplace(stored, sinks.size()).first->second;
  }
  int64_t firstHandle() const {
    return int64_t(Shadows::maxCells + sinks.size());
  }

  opt::Optimizer &optimizer;
  opt::Types &types = optimizer.types;
  Context &context = types.context;
  Shadows &shadows;
  opt::Exporter &exporter;
  /// The number of each property, type of box and global that has cells.
  absl::flat_hash_map<TypeId, uint64_t> locationKeys;

private:
  SmallVector<TypeId, 2> argumentsFor(const Function &function) {
    return signatureOf(context, function.type) ? types.parameters()
                                               : SmallVector<TypeId, 2>();
  }

  absl::flat_hash_map<NameId, std::pair<Function, std::unique_ptr<Graph>>>
      unpublished;
  absl::node_hash_map<std::pair<NameId, TypeId>, Function> helpers;
  absl::flat_hash_map<TypeId, int64_t> sinks;
};

/// Builds the code on the state of one sweep, or of one run of a linear map.
///
/// The tape is a list of chunks that double in size. Each starts with the way
/// back to the one before, and ends with the way on to the next.
class Tape {
public:
  enum Field : uint32_t {
    Cursor,
    /// Where the chunk ends, or starts if it is read backwards.
    Limit,
    Start,
    FirstCursor,
    FirstLimit,
    ChunkSize,
    NumHandles,
    NumLocations,
    // These three are arrays.
    /// The chunks, and the other objects that the tape refers to.
    Kept,
    /// An array for each handle. A sweep has only those of handles and codes.
    Cells,
    /// A hash table from an address to a handle.
    Locations,
  };

  static TypeId stateTypeOf(opt::Types &types);

  /// Without the address of a state, it makes a slot when it needs one.
  Tape(Output &output, NodeBuilder &builder, Node *state = nullptr)
      : output(output), builder(builder), address(state) {}

  Node *state();
  Node *field(Field which) { return builder.part(state(), which); }
  bool isUsed() const { return address; }
  /// Gives the fields their first values, and releases them.
  void initialize();
  /// The same for a map, with an empty cell for each handle.
  void initializeForMap(Node *cursor, Node *limit, Node *numHandles);
  void destroy();

  /// The cursor and the limit are in slots of their own, but for calls.
  void loadCursor();
  void storeCursor();
  void push(ArrayRef<Node *> values);
  /// Gives values of the types of those that were pushed.
  SmallVector<Node *> pop(ArrayRef<Node *> pushed, bool isBackwards);

  /// Consumes the object, and gives its position.
  Node *keep(Node *object);
  /// Takes a value out of memory, and gives its lasting address and its
  /// position.
  std::pair<Node *, Node *> keepValue(Node *source);
  Node *keptValue(Node *position, TypeId type);

  Node *fresh(uint64_t numCells);
  Node *locate(Node *pointer, uint64_t key, uint64_t numCells);
  /// The address of the array that is a cell.
  Node *cell(Node *handle, TypeId stored);
  void vacate(Node *entry);
  /// That of its first element, once it has at least `count`.
  Node *open(Node *handle, uint32_t cellNumber, TypeId stored, Node *count);
  Node *openOutOfLine(Node *handle, CellPosition position, Node *count);
  Node *openInSweep(Node *handle, Node *count);
  void initializeWithZero(Node *element);
  /// A new array of `count` tangents: those of the old one, and then zeros.
  Node *resized(Node *old, Node *count);
  Node *grownCount(Node *count, Node *needed);

private:
  Node *slotOf(Field which);
  void grow(Node *size);
  void growCell(Node *entry, Node *count, Node *isSink);
  void growLocations();
  Node *probe(Node *table, Node *address, Node *key);
  Node *emptyArray(TypeId type) {
    return builder.add(NodeKind::NewArray, type, builder.integer(0));
  }
  void append(Node *array, Node *value);
  TypeId boxOf(TypeId type);
  Node *project(Node *box, TypeId type);

  Output &output;
  NodeBuilder &builder;
  opt::Types &types = builder.types;
  Context &context = types.context;
  Node *address;
  std::array<Node *, 2> cursorSlots{};
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_TAPE_H
