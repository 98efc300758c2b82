// Moves IR from one context to another.

#include "witness/IR/Transfer.h"

using namespace witness;

namespace {
/// Each `map` changes something of the source's into its equal in the target.
class Transfer {
public:
  Transfer(Context &target, const Context &source)
      : target(target), source(source) {}

  void map(Declaration &declaration) {
    mapAll(declaration.text, declaration.name, declaration.type,
           declaration.parameters, declaration.inherited,
           declaration.requirements, declaration.members);
  }

  void map(Symbol &symbol) {
    mapAll(symbol.name, symbol.type, symbol.attributes);
    if (symbol.body)
      symbol.body = copyBody(*symbol.body);
  }

  void map(Function &function) {
    mapAll(static_cast<Symbol &>(function), function.effects);
  }

  void map(Witness &witness) {
    Configuration &configuration = witness.configuration;
    mapAll(witness.original, witness.jvp, witness.vjp, witness.whereClause,
           configuration.parameters, configuration.results,
           configuration.signature);
  }

  void map(Table &table) { mapAll(table.header, table.entries); }

private:
  template <typename... Parts>
  void mapAll(Parts &...parts) {
    (map(parts), ...);
  }

  template <typename IdT, typename Make>
  void mapId(IdT &id, SideTable<IdT, IdT> &known, Make make) {
    if (!id)
      return;
    IdT mapped = known.lookup(id);
    if (!mapped)
      known.set(id, mapped = make());
    id = mapped;
  }

  void map(NameId &name) {
    mapId(name, names, [&] { return target.getName(source[name]); });
  }
  void map(ShapeId &shape) {
    mapId(shape, shapes, [&] { return target.getShape(source[shape].text); });
  }
  void map(IndexSubsetId &subset) {
    mapId(subset, subsets,
          [&] { return target.getIndexSubset(source[subset]); });
  }
  void map(TypeId &type) {
    mapId(type, types, [&] { return copyType(source[type]); });
  }

  void map(FunctionRef &reference) { mapAll(reference.name, reference.type); }
  void map(Table::Entry &entry) { map(entry.phrase); }
  void map(Block &block) { map(block.label); }
  void map(Value &value) { mapAll(value.name, value.type, value.attributes); }

  void map(LocalName &local) {
    if (!local || local.isNumber())
      return;
    NameId name = local.name();
    map(name);
    local = LocalName::named(name);
  }

  void map(Phrase &phrase) {
    llvm::MutableArrayRef<uint32_t> operands =
        target.copy(source.view(phrase).operands);
    mapOperands(phrase.shape, operands.data());
    phrase.operands = operands.data();
  }

  template <typename T>
  void map(ArrayRef<T> &elements) {
    llvm::MutableArrayRef<T> copied = target.copy(elements);
    for (T &element : copied)
      map(element);
    elements = copied;
  }

  void mapOperands(ShapeId &shape, uint32_t *operand) {
    auto mapAs = [&](auto id) {
      map(id);
      *operand = id.index;
    };
    for (OperandKind kind : source[shape].kinds) {
      if (holdsType(kind))
        mapAs(TypeId(*operand));
      else if (holdsName(kind))
        mapAs(NameId(*operand));
      ++operand;
    }
    map(shape);
  }

  TypeId copyType(TypeNode node) {
    SmallVector<TypeId, 8> children(node.children());
    for (TypeId &child : children)
      map(child);
    NameId payload = node.name();
    if (hasName(node.kind))
      map(payload);
    return target.getType(node.kind, payload, children);
  }

  const Body *copyBody(Body body) {
    llvm::MutableArrayRef<Instruction> instructions =
        target.copy(body.instructions);
    llvm::MutableArrayRef<uint32_t> operands = target.copy(body.operands);
    for (Instruction &instruction : instructions)
      mapOperands(instruction.shape,
                  operands.data() + instruction.firstOperand);
    mapAll(body.blocks, body.values);
    return target
        .copy<Body>(Body{body.blocks, instructions, body.values, operands,
                         target.copy(body.locations)})
        .data();
  }

  Context &target;
  const Context &source;
  SideTable<NameId, NameId> names;
  SideTable<TypeId, TypeId> types;
  SideTable<ShapeId, ShapeId> shapes;
  SideTable<IndexSubsetId, IndexSubsetId> subsets;
};
} // namespace

void witness::appendCopy(Module &target, const Module &source) {
  Transfer transfer(target.context, source.context);
  for (Item item : source.items()) {
    source.visit(item, [&](auto entity) {
      transfer.map(entity);
      target.add(entity);
    });
  }
}
