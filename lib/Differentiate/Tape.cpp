// The code that writes and reads the tape, and opens cells.

#include "Tape.h"
#include "Skeleton.h"
#include "Tangents.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

static constexpr int64_t wordSize = 8, linkSize = 2 * wordSize;

TypeId Tape::stateTypeOf(Types &types) {
  SmallVector<TypeId> fields(ChunkSize, types.rawPointer);
  fields.append(Kept - ChunkSize, types.int64);
  TypeId words = types.named("Array", types.int64);
  fields.append(
      {types.named("Array", builtinType(types.context, "NativeObject")),
       types.named("Array", words), words});
  return types.context.getTuple(fields);
}

Node *Tape::state() {
  return address ? address : address = builder.slot(stateTypeOf(types));
}

void Tape::initialize() {
  constexpr int64_t firstChunkSize = 1024;
  for (uint32_t which = Cursor; which <= Locations; ++which) {
    TypeId type = types.pointeeOf(field(Field(which))->type);
    builder.store(which >= Kept ? emptyArray(type)
                  : type == types.rawPointer
                      ? builder.builtin("inttoptr_Int64", builder.integer(0))
                      : builder.integer(which == ChunkSize ? firstChunkSize
                                        : which == NumHandles
                                            ? output.firstHandle()
                                            : 0),
                  field(Field(which)));
  }
}

void Tape::initializeForMap(Node *cursor, Node *limit, Node *numHandles) {
  builder.store(cursor, field(Cursor));
  builder.store(limit, field(Limit));
  for (Field which : {Kept, Locations})
    builder.store(emptyArray(types.pointeeOf(field(which)->type)),
                  field(which));
  Node *cells = builder.add(NodeKind::NewArray,
                            types.pointeeOf(field(Cells)->type), numHandles);
  Node *empty = emptyArray(types.arrayElementOf(cells->type));
  builder.repeat(numHandles, [&](Node *index) {
    builder.retain(empty);
    builder.store(empty, builder.elementAddress(cells, index));
  });
  builder.release(empty);
  builder.store(cells, field(Cells));
}

/// No handle is 0, so that cell stays empty.
void Tape::vacate(Node *entry) {
  Node *empty = builder.load(cell(
      builder.integer(0), types.arrayElementOf(types.pointeeOf(entry->type))));
  builder.retain(empty);
  builder.store(empty, entry);
}

void Tape::destroy() {
  for (Field which : {Kept, Cells, Locations})
    builder.destroy(field(which));
}

Node *Tape::slotOf(Field which) {
  state();
  return cursorSlots[which]
             ? cursorSlots[which]
             : cursorSlots[which] = builder.slot(types.rawPointer);
}

void Tape::loadCursor() {
  for (Field which : {Cursor, Limit})
    builder.store(builder.load(field(which)), slotOf(which));
}

void Tape::storeCursor() {
  for (Field which : {Cursor, Limit})
    builder.store(builder.load(slotOf(which)), field(which));
}

void Tape::append(Node *array, Node *value) {
  Node *old = builder.load(array),
       *count = builder.add(NodeKind::ArrayCount, types.int64, old);
  Node *grown = builder.add(NodeKind::GrowArray, old->type, {old, count});
  builder.store(grown, array);
  builder.store(value, builder.elementAddress(grown, count));
}

Node *Tape::keep(Node *object) {
  Node *position =
      builder.add(NodeKind::ArrayCount, types.int64, builder.load(field(Kept)));
  if (types.arrayElementOf(object->type))
    object = builder.part(builder.part(object, 0), 0);
  TypeId erased = builtinType(context, "NativeObject");
  append(field(Kept), builder.reinterpret(object, erased));
  return position;
}

TypeId Tape::boxOf(TypeId type) {
  TypeId parameter = context.getParameter({0, 0});
  return context.getType(
      TypeKind::Box,
      {Signature{{context.getList(parameter)}, {1}}.encode(context),
       context.getList(context.getModified(Modifier::Var, parameter)),
       context.getList(type)});
}

Node *Tape::project(Node *box, TypeId type) {
  return builder.other(Opcode::ProjectBox, types.addressOf(type), "%, 0", box);
}

std::pair<Node *, Node *> Tape::keepValue(Node *source) {
  TypeId type = types.pointeeOf(source->type);
  Node *box =
           builder.other(Opcode::AllocBox, boxOf(type), "$", {}, boxOf(type)),
       *contents = project(box, type);
  builder.copy(source, contents, Takes | Initializes);
  return {contents, keep(box)};
}

Node *Tape::keptValue(Node *position, TypeId type) {
  return project(builder.reinterpret(builder.load(builder.elementAddress(
                                         builder.load(field(Kept)), position)),
                                     boxOf(type)),
                 type);
}

/// The address of a word of the links between chunks.
static Node *linkAt(NodeBuilder &builder, Node *pointer, int64_t offset) {
  return builder.toAddress(builder.advance(pointer, builder.integer(offset)),
                           builder.types.rawPointer);
}

void Tape::grow(Node *needed) {
  constexpr int64_t maxChunkSize = 1 << 20;
  auto lesser = [&](Node *a, Node *b) {
    return builder.select(builder.compute(Builtin::CmpSLT, {a, b}), a, b);
  };
  Node *usual = builder.load(field(ChunkSize)),
       *least = builder.compute(Builtin::Add,
                                {needed, builder.integer(2 * linkSize)});
  builder.store(
      lesser(builder.compute(Builtin::Mul, {usual, builder.integer(4)}),
             builder.integer(maxChunkSize)),
      field(ChunkSize));
  // With the array's own header, it then has a size that allocators like.
  constexpr int64_t arrayHeaderSize = 32;
  usual =
      builder.compute(Builtin::Sub, {usual, builder.integer(arrayHeaderSize)});
  Node *size = builder.select(builder.compute(Builtin::CmpSLT, {usual, least}),
                              least, usual);
  Node *chunk =
      builder.add(NodeKind::NewArray, types.named("Array", types.int64),
                  builder.compute(Builtin::LShr, {size, builder.integer(3)}));
  Node *base =
           builder.toPointer(builder.elementAddress(chunk, builder.integer(0))),
       *start = builder.advance(base, builder.integer(linkSize)),
       *limit = builder.advance(
           base,
           builder.compute(Builtin::Sub, {size, builder.integer(linkSize)})),
       *cursor = builder.load(field(Cursor));
  builder.store(cursor, linkAt(builder, base, 0));
  builder.store(builder.load(field(Start)), linkAt(builder, base, wordSize));
  builder.choose(
      builder.compute(
          Builtin::CmpEQ,
          {builder.builtin("ptrtoint_Int64", cursor), builder.integer(0)}),
      [&] {
        builder.store(start, field(FirstCursor));
        builder.store(limit, field(FirstLimit));
      },
      [&] {
        builder.store(start, linkAt(builder, cursor, 0));
        builder.store(limit, linkAt(builder, cursor, wordSize));
      });
  builder.store(start, field(Cursor));
  builder.store(start, field(Start));
  builder.store(limit, field(Limit));
  keep(chunk);
}

namespace {
/// Where the lanes of some values go, the largest first.
struct Record {
  Record(Types &types, ArrayRef<Node *> values) : offsets(values.size()) {
    auto laneSize = [&](size_t index) {
      return types.laneOf(values[index]->type)
          .value_or(ScalarType::integer(64))
          .size();
    };
    for (uint32_t each = 16; each; each /= 2)
      for (size_t index = 0; index < values.size(); ++index)
        if (laneSize(index) == each)
          offsets[index] =
              std::exchange(size, size + sizeOnTape(types, *values[index]));
    size = int64_t(llvm::alignTo(size, wordSize));
  }

  SmallVector<int64_t> offsets;
  int64_t size = 0;
};
} // namespace

/// The tape is not aligned for vectors. `visit` gets each lane's position and
/// address.
static void forEachLane(NodeBuilder &builder, TypeId vector, Node *pointer,
                        function_ref<void(Node *, Node *)> visit) {
  Node *first = builder.toAddress(pointer, builder.types.laneTypeOf(vector));
  for (uint32_t lane = 0; lane < builder.types.countLanes(vector); ++lane)
    visit(builder.laneNumber(lane),
          builder.add(NodeKind::IndexAddress, first->type,
                      {first, builder.integer(lane)}));
}

void Tape::push(ArrayRef<Node *> values) {
  if (values.empty())
    return;
  Record record(types, values);
  Node *size = builder.integer(record.size);
  builder.choose(
      builder.compute(Builtin::CmpUGT,
                      {builder.advance(builder.load(slotOf(Cursor)), size),
                       builder.load(slotOf(Limit))}),
      [&] {
        builder.store(builder.load(slotOf(Cursor)), field(Cursor));
        output.call(builder,
                    output.helper(
                        "grow_tape", {}, {state()->type, types.int64}, {},
                        [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
                          Tape(output, inner, arguments[0]).grow(arguments[1]);
                          return nullptr;
                        }),
                    {state(), size});
        loadCursor();
      });
  Node *cursor = builder.load(slotOf(Cursor));
  for (auto [given, offset] : llvm::zip(values, record.offsets)) {
    Node *value = types.rules.isAddress(given->type) ? builder.toPointer(given)
                                                     : given,
         *pointer = builder.advance(cursor, builder.integer(offset));
    if (types.isVector(value->type))
      forEachLane(builder, value->type, pointer,
                  [&](Node *position, Node *lane) {
                    builder.store(builder.lane(value, position), lane);
                  });
    else
      builder.store(value, builder.toAddress(pointer, value->type));
  }
  builder.store(builder.advance(cursor, size), slotOf(Cursor));
}

SmallVector<Node *> Tape::pop(ArrayRef<Node *> pushed, bool isBackwards) {
  if (pushed.empty())
    return {};
  Record record(types, pushed);
  Node *cursor = builder.load(slotOf(Cursor)),
       *limit = builder.load(slotOf(Limit)),
       *size = builder.integer(record.size);
  builder.choose(
      isBackwards ? builder.compute(Builtin::CmpEQ, {cursor, limit})
                  : builder.compute(Builtin::CmpUGT,
                                    {builder.advance(cursor, size), limit}),
      [&] {
        int64_t link = isBackwards ? -linkSize : 0;
        builder.store(builder.load(linkAt(builder, cursor, link)),
                      slotOf(Cursor));
        builder.store(builder.load(linkAt(builder, cursor, link + wordSize)),
                      slotOf(Limit));
      });
  cursor = builder.load(slotOf(Cursor));
  Node *moved = builder.advance(
      cursor, builder.integer(isBackwards ? -record.size : record.size));
  builder.store(moved, slotOf(Cursor));

  SmallVector<Node *> values;
  for (auto [original, offset] : llvm::zip(pushed, record.offsets)) {
    TypeId type = original->type;
    Node *pointer = builder.advance(isBackwards ? moved : cursor,
                                    builder.integer(offset)),
         *&value = values.emplace_back();
    if (types.isVector(type)) {
      value = builder.graph.constant(type, 0);
      forEachLane(builder, type, pointer, [&](Node *position, Node *lane) {
        value = builder.withLane(value, builder.load(lane), position);
      });
    } else if (types.rules.isAddress(type)) {
      value = builder.toAddress(
          builder.load(builder.toAddress(pointer, types.rawPointer)),
          types.pointeeOf(type));
    } else {
      value = builder.load(builder.toAddress(pointer, type));
    }
  }
  return values;
}

Node *Tape::fresh(uint64_t numCells) {
  Node *handle = builder.load(field(NumHandles));
  builder.store(builder.compute(Builtin::Add,
                                {handle, builder.integer(int64_t(numCells))}),
                field(NumHandles));
  return handle;
}

/// An entry of the table of locations is an address, a key and a handle.
static constexpr int64_t entryWords = 3;

/// The position of the entry with this address and key, or of an empty one.
Node *Tape::probe(Node *table, Node *wanted, Node *key) {
  constexpr int64_t multiplier = 0x2545F4914F6CDD1D;
  Node *count = builder.compute(
      Builtin::UDiv, {builder.add(NodeKind::ArrayCount, types.int64, table),
                      builder.integer(entryWords)});
  Node *mask = builder.compute(Builtin::Sub, {count, builder.integer(1)});
  BasicBlock *header = builder.graph.addBlock();
  Node *hash = builder.graph.addParameter(header, types.int64);
  builder.branch(
      header,
      builder.compute(
          Builtin::LShr,
          {builder.compute(Builtin::Mul, {wanted, builder.integer(multiplier)}),
           builder.integer(24)}));
  builder.block = header;
  Node *position = builder.compute(Builtin::Mul,
                                   {builder.compute(Builtin::And, {hash, mask}),
                                    builder.integer(entryWords)});
  auto differs = [&](int64_t word, Node *from) {
    return builder.compute(
        Builtin::CmpNE,
        {builder.load(builder.elementAddress(
             table,
             builder.compute(Builtin::Add, {position, builder.integer(word)}))),
         from});
  };
  builder.choose(
      builder.compute(Builtin::And,
                      {differs(2, builder.integer(0)),
                       builder.compute(Builtin::Or,
                                       {differs(0, wanted), differs(1, key)})}),
      [&] {
        builder.branch(
            header, builder.compute(Builtin::Add, {hash, builder.integer(1)}));
      });
  return position;
}

void Tape::growLocations() {
  constexpr int64_t leastEntries = 16;
  Node *old = builder.load(field(Locations)),
       *oldSize = builder.add(NodeKind::ArrayCount, types.int64, old);
  Node *size = builder.select(
      builder.compute(Builtin::CmpEQ, {oldSize, builder.integer(0)}),
      builder.integer(leastEntries * entryWords),
      builder.compute(Builtin::Mul, {oldSize, builder.integer(4)}));
  Node *table = builder.add(NodeKind::NewArray, old->type, size);
  builder.repeat(size, [&](Node *index) {
    builder.store(builder.integer(0), builder.elementAddress(table, index));
  });
  builder.repeat(
      builder.compute(Builtin::UDiv, {oldSize, builder.integer(entryWords)}),
      [&](Node *index) {
        auto word = [&](Node *array, Node *position, int64_t n) {
          return builder.elementAddress(
              array,
              builder.compute(Builtin::Add, {position, builder.integer(n)}));
        };
        Node *from =
            builder.compute(Builtin::Mul, {index, builder.integer(entryWords)});
        Node *to = probe(table, builder.load(word(old, from, 0)),
                         builder.load(word(old, from, 1)));
        for (int64_t n = 0; n < entryWords; ++n)
          builder.store(builder.load(word(old, from, n)), word(table, to, n));
      });
  builder.store(table, field(Locations));
  builder.release(old);
}

Node *Tape::locate(Node *pointer, uint64_t key, uint64_t numCells) {
  const Function &function = output.helper(
      "locate", {}, {state()->type, types.int64, types.int64, types.int64},
      types.int64, [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
        Tape tape(output, inner, arguments[0]);
        Node *count = inner.load(tape.field(NumLocations));
        inner.choose(inner.compute(
                         Builtin::CmpSGE,
                         {inner.compute(Builtin::Mul,
                                        {count, inner.integer(2 * entryWords)}),
                          inner.add(NodeKind::ArrayCount, types.int64,
                                    inner.load(tape.field(Locations)))}),
                     [&] { tape.growLocations(); });
        Node *table = inner.load(tape.field(Locations)),
             *position = tape.probe(table, arguments[1], arguments[2]);
        auto word = [&](int64_t n) {
          return inner.elementAddress(
              table, inner.compute(Builtin::Add, {position, inner.integer(n)}));
        };
        inner.choose(
            inner.compute(Builtin::CmpEQ,
                          {inner.load(word(2)), inner.integer(0)}),
            [&] {
              Node *handle = inner.load(tape.field(NumHandles));
              for (auto [n, value] : llvm::enumerate(
                       std::array{arguments[1], arguments[2], handle}))
                inner.store(value, word(int64_t(n)));
              inner.store(inner.compute(Builtin::Add, {handle, arguments[3]}),
                          tape.field(NumHandles));
              inner.store(
                  inner.compute(Builtin::Add, {count, inner.integer(1)}),
                  tape.field(NumLocations));
            });
        return inner.load(word(2));
      });
  return output.call(builder, function,
                     {state(), builder.builtin("ptrtoint_Int64", pointer),
                      builder.integer(int64_t(key)),
                      builder.integer(int64_t(numCells))});
}

Node *Tape::cell(Node *handle, TypeId stored) {
  return builder.reinterpret(
      builder.elementAddress(builder.load(field(Cells)), handle),
      types.addressOf(types.named("Array", stored)));
}

void Tape::initializeWithZero(Node *element) {
  TypeId type = types.pointeeOf(element->type);
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
  if (types.laneOf(type))
    builder.store(builder.graph.constant(type, 0), element);
  else if (parts && parts->size() == 1 && types.laneOf(parts->front()))
    initializeWithZero(builder.part(element, 0));
  else
    builder.call(requirementOf(builder, "AdditiveArithmetic.zero!getter", type),
                 {element, builder.metatype(type, Modifier::Thick)}, type);
}

Node *Tape::resized(Node *old, Node *count) {
  Node *oldCount = builder.add(NodeKind::ArrayCount, types.int64, old),
       *numKept =
           builder.select(builder.compute(Builtin::CmpSLT, {count, oldCount}),
                          count, oldCount),
       *array = builder.add(NodeKind::NewArray, old->type, count);
  builder.repeat(numKept, [&](Node *index) {
    builder.copy(builder.elementAddress(old, index),
                 builder.elementAddress(array, index), Initializes);
  });
  builder.repeat(builder.compute(Builtin::Sub, {count, numKept}),
                 [&](Node *index) {
                   initializeWithZero(builder.elementAddress(
                       array, builder.compute(Builtin::Add, {numKept, index})));
                 });
  return array;
}

Node *Tape::grownCount(Node *count, Node *needed) {
  Node *twice = builder.compute(Builtin::Add, {count, count});
  return builder.select(builder.compute(Builtin::CmpSLT, {twice, needed}),
                        needed, twice);
}

/// Some loop may still add to the old storage of a sink.
void Tape::growCell(Node *entry, Node *needed, Node *isSink) {
  Node *old = builder.load(entry),
       *count = builder.add(NodeKind::ArrayCount, types.int64, old);
  builder.store(resized(old, grownCount(count, needed)), entry);
  builder.choose(isSink, [&] { keep(old); }, [&] { builder.release(old); });
}

Node *Tape::open(Node *handle, uint32_t cellNumber, TypeId stored,
                 Node *count) {
  bool hasSink =
      stored != types.int64 && !output.shadows.isOpaqueTangent(stored);
  Node *isSink =
      hasSink ? builder.compute(Builtin::CmpEQ, {handle, builder.integer(0)})
              : builder.boolean(false);
  handle = builder.compute(Builtin::Add, {handle, builder.integer(cellNumber)});
  Node *entry = cell(
      hasSink ? builder.select(isSink, builder.integer(output.sinkFor(stored)),
                               handle)
              : handle,
      stored);
  builder.choose(
      builder.compute(
          Builtin::CmpSLT,
          {builder.add(NodeKind::ArrayCount, types.int64, builder.load(entry)),
           count}),
      [&] {
        output.call(
            builder,
            output.helper(
                "grow_cell", stored,
                {state()->type, entry->type, types.int64, types.flag}, {},
                [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
                  Tape(output, inner, arguments[0])
                      .growCell(arguments[1], arguments[2], arguments[3]);
                  return nullptr;
                }),
            {state(), entry, count, isSink});
      });
  return builder.elementAddress(builder.load(entry), builder.integer(0));
}

Node *Tape::openOutOfLine(Node *handle, CellPosition position, Node *count) {
  const Function &function = output.helper(
      "open_cell_" + std::to_string(position.cell), position.stored,
      {state()->type, types.int64, types.int64}, types.rawPointer,
      [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
        return inner.toPointer(Tape(output, inner, arguments[0])
                                   .open(arguments[1], position.cell,
                                         position.stored, arguments[2]));
      });
  return builder.toAddress(
      output.call(builder, function, {state(), handle, count}),
      position.stored);
}

Node *Tape::openInSweep(Node *handle, Node *count) {
  const Function &function = output.helper(
      "open_handles", {}, {state()->type, types.int64, types.int64},
      types.rawPointer, [&](NodeBuilder &inner, ArrayRef<Node *> arguments) {
        Tape tape(output, inner, arguments[0]);
        Node *size = inner.add(NodeKind::ArrayCount, types.int64,
                               inner.load(tape.field(Cells)));
        inner.choose(inner.compute(Builtin::CmpSLE, {size, arguments[1]}), [&] {
          Node *empty = tape.emptyArray(types.named("Array", types.int64));
          inner.repeat(
              inner.compute(Builtin::Sub,
                            {inner.load(tape.field(NumHandles)), size}),
              [&](Node *) {
                inner.retain(empty);
                tape.append(tape.field(Cells), empty);
              });
          inner.release(empty);
        });
        return inner.toPointer(
            tape.open(arguments[1], 0, types.int64, arguments[2]));
      });
  return builder.toAddress(
      output.call(builder, function, {state(), handle, count}), types.int64);
}
