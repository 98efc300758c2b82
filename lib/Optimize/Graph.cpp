// The properties of nodes, and the upkeep of a graph.

#include "witness/Optimize/Graph.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;
using namespace witness::opt;

static bool onlyComputes(const BuiltinSignature &builtin) {
  using enum Builtin;
  const BuiltinInfo &info = infoOf(builtin.name.builtin);
  return info.form != BuiltinForm::Other || info.takesFloats() ||
         llvm::is_contained({Extractelement, Insertelement, Shufflevector,
                             Select, Ptrtoint, Inttoptr, Sizeof, Strideof,
                             Alignof, IsSameMetatype, StringObjectOr,
                             IsNegative, BitWidth},
                            builtin.name.builtin);
}

Effects Node::effects() const {
  using enum NodeKind;
  switch (kind) {
  case Parameter:
  case Undefined:
  case Constant:
  case Math:
  case Compose:
  case Extract:
  case Enum:
  case Payload:
  case Metatype:
  case Freeze:
  case Reinterpret:
  case PartAddress:
  case IndexAddress:
  case FieldAddress:
  case ArrayBase:
  case Function:
    return Effects::None;
  case Builtin:
    return builtin && onlyComputes(*builtin) ? Effects::None : Effects::Writes;
  case ArrayCount:
    return has(IsStable) ? Effects::None : Effects::Reads;
  // A slot is the same as no other, and an IsCase may be of an address.
  case Slot:
  case IsCase:
  case Load:
  case IsUniqueArray:
  case HasType:
  case Downcast:
    return Effects::Reads;
  case Check:
    return Effects::Traps;
  case Custom:
    return has(HasEffects) ? Effects::Writes : Effects::None;
  case Other:
    return has(HasEffects) ? Effects::Writes : infoOf(opcode).effects;
  default:
    return Effects::Writes;
  }
}

bool Node::isSpeculatable() const {
  using enum NodeKind;
  if (is(Builtin))
    return effects() == Effects::None && !builtin->name.types.empty() &&
           (infoOf(builtin->name.builtin).takesFloats() ||
            (!infoOf(builtin->name.builtin).name.contains("div") &&
             !infoOf(builtin->name.builtin).name.contains("rem")));
  return llvm::is_contained({Math, Compose, Extract, Enum, Freeze, PartAddress,
                             IndexAddress, ArrayBase},
                            kind) ||
         (is(ArrayCount) && has(IsStable));
}

BasicBlock *Graph::exit() const {
  for (BasicBlock *block : llvm::reverse(blocks))
    if (block->terminator->is(NodeKind::Return))
      return block;
  return nullptr;
}

BasicBlock *Graph::addBlock() {
  BasicBlock *block = &storage.emplace_back();
  block->id = blocks.size();
  return blocks.emplace_back(block);
}

Node *Graph::add(const Node &node) {
  Node &added = nodes.emplace_back(node);
  added.id = nodes.size() - 1;
  added.block = nullptr;
  added.replacement = nullptr;
  added.isErased = false;
  return &added;
}

Node *Graph::addParameter(BasicBlock *block, TypeId type) {
  Node *parameter =
      block->parameters.emplace_back(add({NodeKind::Parameter, type}));
  parameter->block = block;
  return parameter;
}

Node *Graph::constant(TypeId type, uint64_t bits, uint64_t highBits) {
  Node *&node = constants[{type, bits, highBits}];
  if (!node)
    node = add({.kind = NodeKind::Constant,
                .type = type,
                .bits = bits,
                .highBits = highBits});
  return node;
}

Node *Graph::undefined(TypeId type) {
  Node *&node = undefineds[type];
  if (!node)
    node = add({NodeKind::Undefined, type});
  return node;
}

static std::vector<BasicBlock *> orderBlocks(ArrayRef<BasicBlock *> blocks) {
  std::vector<bool> isSeen(blocks.size());
  std::vector<BasicBlock *> order;
  SmallVector<std::pair<BasicBlock *, size_t>, 16> path{
      {blocks[0], blocks[0]->successors.size()}};
  while (!path.empty()) {
    auto &[block, numLeft] = path.back();
    if (!numLeft) {
      order.push_back(path.pop_back_val().first);
    } else if (BasicBlock *next = block->successors[--numLeft];
               !isSeen[next->id]) {
      isSeen[next->id] = true;
      path.emplace_back(next, next->successors.size());
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

void Graph::commit() {
  blocks = orderBlocks(blocks);
  for (auto [index, block] : llvm::enumerate(blocks)) {
    block->id = index;
    block->predecessors.clear();
  }
  auto isErased = [](const Node *node) { return node->isErased; };
  for (BasicBlock *block : blocks) {
    assert(block->terminator && "every block that is reached has an end");
    for (BasicBlock *successor : block->successors)
      successor->predecessors.push_back(block);
    if (block->terminator->is(NodeKind::Branch)) {
      ArrayRef<Node *> parameters = block->successors[0]->parameters;
      SmallVectorImpl<Node *> &arguments = block->terminator->operands;
      assert(arguments.size() == parameters.size() &&
             "a branch passes each parameter");
      size_t numKept = 0;
      for (auto [argument, parameter] : llvm::zip(arguments, parameters))
        if (!parameter->isErased)
          arguments[numKept++] = argument;
      arguments.truncate(numKept);
    }
  }
  for (BasicBlock *block : blocks) {
    llvm::erase_if(block->parameters, isErased);
    llvm::erase_if(block->nodes, isErased);
    auto update = [&](Node *node) {
      node->block = block;
      for (Node *&operand : node->operands)
        operand = latest(operand);
    };
    llvm::for_each(block->parameters, update);
    llvm::for_each(block->nodes, update);
    update(block->terminator);
  }
}

SmallVector<Node *, 2> opt::incomingValuesOf(const Node *node) {
  SmallVector<Node *, 2> values;
  if (node->is(NodeKind::Parameter))
    for (size_t position = positionOf(node);
         const BasicBlock *from : node->block->predecessors)
      values.push_back((*from->terminator)[position]);
  return values;
}

NodeMap<SmallVector<Node *, 2>> opt::findUsers(const Graph &graph) {
  NodeMap<SmallVector<Node *, 2>> users;
  graph.forEachNode([&](Node *node) {
    for (Node *operand : node->operands)
      users[operand].push_back(node);
  });
  return users;
}

void opt::print(const Graph &graph, const Context &context, raw_ostream &os) {
  static constexpr StringRef kinds[] = {"parameter",
                                        "undefined",
                                        "constant",
                                        "builtin",
                                        "math",
                                        "check",
                                        "compose",
                                        "extract",
                                        "enum",
                                        "payload",
                                        "is_case",
                                        "metatype",
                                        "freeze",
                                        "reinterpret",
                                        "slot",
                                        "part_address",
                                        "payload_address",
                                        "inject_case",
                                        "index_address",
                                        "field_address",
                                        "load",
                                        "store",
                                        "copy_address",
                                        "destroy_address",
                                        "retain",
                                        "release",
                                        "new_array",
                                        "array_count",
                                        "array_base",
                                        "is_unique_array",
                                        "unique_array",
                                        "reserve_array",
                                        "grow_array",
                                        "function",
                                        "closure",
                                        "end_closure",
                                        "call",
                                        "resume",
                                        "has_type",
                                        "downcast",
                                        "other",
                                        "custom",
                                        "branch",
                                        "cond_branch",
                                        "return",
                                        "yield",
                                        "unwind",
                                        "unreachable"};
  static_assert(std::size(kinds) == size_t(NodeKind::Unreachable) + 1);
  const BasicBlock *current = nullptr;
  graph.forEachNode([&](const Node *node) {
    if (std::exchange(current, node->block) != node->block)
      os << "bb" << current->id << ":\n";
    os << "  %" << node->id << " = "
       << (node->is(NodeKind::Other) ? infoOf(node->opcode).mnemonic
                                     : kinds[size_t(node->kind)]);
    if (NameId name =
            node->is(NodeKind::Function) ? node->function->name : node->name)
      os << ' ' << context[name];
    if (node->index)
      os << " #" << node->index;
    for (const Node *operand : node->operands)
      operand->is(NodeKind::Constant) ? os << ' ' << operand->bits
      : operand->block                ? os << " %" << operand->id
                                      : os << " undef";
    if (node->type && !node->is(NodeKind::Function))
      os << " : " << spell(context, node->type);
    for (const BasicBlock *successor : node == current->terminator
                                           ? current->successors
                                           : ArrayRef<BasicBlock *>())
      os << " bb" << successor->id;
    os << '\n';
  });
}

std::optional<SwiftPosition> opt::positionOf(const Origin &origin,
                                             const Context &context) {
  if (!origin.op)
    return std::nullopt;
  PhraseView phrase = origin.instance->body.phraseOf(*origin.op);
  ArrayRef<uint32_t> words = phrase.operands;
  for (size_t at = 0; at + 2 < words.size(); ++at)
    if (phrase.shape.pieces[at].contains(", loc ") && words[at + 1])
      return SwiftPosition{unescapeString(context[NameId(words[at])]),
                           words[at + 1], words[at + 2]};
  return std::nullopt;
}

std::string opt::sourceOf(const Origin &origin, const Context &context) {
  std::optional<SwiftPosition> at = positionOf(origin, context);
  return at ? llvm::formatv(" ({0}:{1}:{2})", at->file, at->line, at->column)
                  .str()
            : "";
}
