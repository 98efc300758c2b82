// The helpers that add nodes and blocks.

#include "witness/Optimize/NodeBuilder.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::opt;

Node *opt::stripConversions(Node *function) {
  while (function->is(NodeKind::Reinterpret))
    function = latest((*function)[0]);
  return function;
}

bool opt::takesFromMemory(Types &types, const Node &closure) {
  return !closure.has(OnStack) &&
         llvm::any_of(
             llvm::zip(llvm::reverse(llvm::drop_begin(closure.operands)),
                       llvm::reverse(closure.call->arguments)),
             [&](auto pair) {
               return isPassedIn(std::get<1>(pair)) &&
                      types.rules.isAddress(std::get<0>(pair)->type);
             });
}

/// They are kept in the entry block, where they dominate whatever may use them.
static bool isValidEverywhere(const Context &context, const Node &node) {
  return node.is(NodeKind::Slot) ||
         (node.is(NodeKind::Function) && node.operands.empty() &&
          !(node.function->self &&
            context[node.function->self].has(HasLocalArchetype))) ||
         (node.is(NodeKind::Metatype) &&
          !context[node.type].has(HasLocalArchetype));
}

Node *NodeBuilder::add(Node node) {
  if (node.is(NodeKind::Constant))
    return graph.constant(node.type, node.bits, node.highBits);
  if (node.is(NodeKind::Undefined))
    return graph.undefined(node.type);
  for (Node *&operand : node.operands)
    operand = latest(operand);
  if (!node.origin.op)
    node.origin = origin;
  if (Node *simpler = fold(node))
    return simpler;
  Node *added = graph.add(node);
  added->block = isValidEverywhere(context, node) ? graph.entry() : block;
  added->block->nodes.push_back(added);
  return added;
}

Node *NodeBuilder::real(TypeId type, double value) {
  Scalar number = Scalar::real(*types.laneOf(type), value);
  return graph.constant(type, number.bits, number.highBits);
}

Node *NodeBuilder::builtin(const llvm::Twine &name, ArrayRef<Node *> operands,
                           TypeId result, TypeId substitutions) {
  SmallVector<char, 64> text;
  Node node{NodeKind::Builtin, result, SmallVector<Node *, 2>(operands)};
  node.name = context.getName(name.toStringRef(text));
  node.substitutions = substitutions;
  const absl::StatusOr<BuiltinSignature> &signature =
      types.rules.builtinOf(node.name);
  assert(signature.ok() && "the builtin exists");
  node.builtin = &*signature;
  node.type = result ? result : signature->result;
  return add(node);
}

Node *NodeBuilder::compute(Builtin which, ArrayRef<Node *> operands) {
  return builtin(infoOf(which).name + "_" +
                     builtinNameOf(context, operands[0]->type),
                 operands);
}

Node *NodeBuilder::convert(Builtin which, Node *operand, TypeId type) {
  if (operand->type == type)
    return operand;
  return builtin(infoOf(which).name + "_" +
                     builtinNameOf(context, operand->type) + "_" +
                     builtinNameOf(context, type),
                 operand);
}

Node *NodeBuilder::select(Node *condition, Node *ifTrue, Node *ifFalse) {
  return builtin("select_" + builtinNameOf(context, condition->type) + "_" +
                     builtinNameOf(context, ifTrue->type),
                 {condition, ifTrue, ifFalse});
}

Node *NodeBuilder::resize(Node *real, TypeId type) {
  return convert(types.laneOf(type)->width > types.laneOf(real->type)->width
                     ? Builtin::FPExt
                     : Builtin::FPTrunc,
                 real, type);
}

Node *NodeBuilder::lane(Node *vector, Node *position) {
  return builtin("extractelement_" + builtinNameOf(context, vector->type) +
                     "_" + builtinNameOf(context, position->type),
                 {vector, position});
}

Node *NodeBuilder::withLane(Node *vector, Node *value, Node *position) {
  return builtin("insertelement_" + builtinNameOf(context, vector->type) + "_" +
                     builtinNameOf(context, value->type) + "_" +
                     builtinNameOf(context, position->type),
                 {vector, value, position});
}

void NodeBuilder::ret(Node *result, const Call &type) {
  if (type.throws())
    terminate(NodeKind::Return,
              {part(result, 0), part(result, 1), part(result, 2)});
  else
    terminate(NodeKind::Return, result);
}

void NodeBuilder::trapIf(Node *condition, StringRef message) {
  add({.kind = NodeKind::Check,
       .operands = {condition},
       .name = context.getName(message)});
}

Node *NodeBuilder::tuple(ArrayRef<Node *> elements) {
  if (elements.size() == 1)
    return elements[0];
  return compose(context.getTuple(llvm::to_vector(
                     llvm::map_range(elements, std::mem_fn(&Node::type)))),
                 elements);
}

Node *NodeBuilder::part(Node *whole, uint32_t index) {
  TypeId type = (*types.partsOf(types.rules.objectTypeOf(whole->type)))[index];
  return types.rules.isAddress(whole->type)
             ? add(NodeKind::PartAddress, types.addressOf(type), whole, index)
             : add(NodeKind::Extract, type, whole, index);
}

Node *NodeBuilder::other(Opcode opcode, TypeId type, StringRef text,
                         ArrayRef<Node *> operands, ArrayRef<TypeId> written,
                         NameId name) {
  PhraseBuilder phrase;
  for (char c : text)
    if (c == '%')
      phrase.add(OperandKind::Value, 0);
    else if (c == '$')
      phrase.add(OperandKind::Type,
                 std::exchange(written, written.drop_front())[0]);
    else if (c == '#')
      phrase.add(OperandKind::Member, name);
    else if (llvm::isDigit(c))
      phrase.add(OperandKind::Number, c - '0');
    else
      phrase.add(c);
  Node node{NodeKind::Other, type, SmallVector<Node *, 2>(operands)};
  node.opcode = opcode;
  node.phrase = types.intern(phrase);
  return add(node);
}

Node *NodeBuilder::slot(TypeId type) {
  return add(NodeKind::Slot, types.addressOf(type), {});
}

Node *NodeBuilder::spill(Node *value) {
  Node *address = slot(value->type);
  store(value, address);
  return address;
}

void NodeBuilder::copy(Node *from, Node *to, uint16_t flags) {
  TypeId type = types.pointeeOf(from->type);
  if (!types.isLoadable(type)) {
    add(NodeKind::CopyAddress, {}, {from, to}, 0, flags);
    return;
  }
  Node *value = load(from),
       *old = flags & Initializes || types.isTrivial(type) ? nullptr : load(to);
  if (!(flags & Takes))
    retain(value);
  add(NodeKind::Store, {}, {value, to}, 0, flags & Fills);
  if (old)
    release(old);
}

void NodeBuilder::destroy(Node *address) {
  TypeId type = types.pointeeOf(address->type);
  if (!types.isLoadable(type))
    add(NodeKind::DestroyAddress, {}, address);
  else if (!types.isTrivial(type))
    release(load(address));
}

void NodeBuilder::count(NodeKind kind, Node *value) { add(kind, {}, value); }

Node *NodeBuilder::toAddress(Node *pointer, TypeId pointee) {
  TypeId type = types.addressOf(pointee);
  return other(Opcode::PointerToAddress, type, "% to $", pointer, type);
}

Node *NodeBuilder::toPointer(Node *address) {
  return other(Opcode::AddressToPointer, types.rawPointer, "% to $", address,
               types.rawPointer);
}

Node *NodeBuilder::advance(Node *pointer, Node *bytes) {
  return bytes->isConstant(0)
             ? pointer
             : other(Opcode::IndexRawPointer, types.rawPointer, "%, %",
                     {pointer,
                      convert(Builtin::TruncOrBitCast, bytes, types.word)});
}

Node *NodeBuilder::elementAddress(Node *array, Node *index) {
  TypeId type = types.addressOf(types.arrayElementOf(array->type));
  return add(NodeKind::IndexAddress, type,
             {add(NodeKind::ArrayBase, type, array), index});
}

Node *NodeBuilder::function(const FunctionName &name, TypeId type,
                            ArrayRef<Node *> operands) {
  Node node{NodeKind::Function, type, SmallVector<Node *, 2>(operands)};
  node.function = types.intern(name);
  return add(node);
}

Node *NodeBuilder::function(const Provided<Function> &symbol) {
  TypeId type = types.specializer.resolveWritten(
      symbolTypeOf(context, symbol->type), symbol.module);
  return function(
      {FunctionName::Kind::Symbol, symbol->name, type, symbol.module}, type);
}

static Node makeApplication(Types &types, NodeKind kind, Node *callee,
                            ArrayRef<Node *> arguments,
                            ArrayRef<TypeId> substitutions) {
  Node node{kind, {}, {callee}};
  node.operands.append(arguments.begin(), arguments.end());
  node.substitutions =
      substitutions.empty() ? TypeId() : types.context.getList(substitutions);
  node.call = types.callOf(callee->type, node.substitutions);
  assert(node.call && "the callee is a function");
  return node;
}

Node *NodeBuilder::call(Node *callee, ArrayRef<Node *> arguments,
                        ArrayRef<TypeId> substitutions) {
  Node node =
      makeApplication(types, NodeKind::Call, callee, arguments, substitutions);
  assert(arguments.size() == node.call->arguments.size() &&
         "a call passes each argument");
  node.type = types.resultOf(*node.call);
  return add(node);
}

Node *NodeBuilder::closure(Node *callee, ArrayRef<Node *> captures,
                           ArrayRef<TypeId> substitutions) {
  Node node = makeApplication(types, NodeKind::Closure, callee, captures,
                              substitutions);
  Flags flags;
  flags.add(Flag::CalleeGuaranteed);
  node.type = types.rules.closureOf(*node.call, captures.size(), flags);
  return add(node);
}

void NodeBuilder::terminate(NodeKind kind, ArrayRef<Node *> operands,
                            ArrayRef<BasicBlock *> successors) {
  block->terminator = graph.add({.kind = kind,
                                 .operands = SmallVector<Node *, 2>(operands),
                                 .origin = origin});
  block->terminator->block = block;
  block->successors = SmallVector<BasicBlock *, 2>(successors);
}

std::pair<BasicBlock *, BasicBlock *> NodeBuilder::fork(Node *condition) {
  BasicBlock *ifTrue = graph.addBlock(), *ifFalse = graph.addBlock();
  terminate(NodeKind::CondBranch, condition, {ifTrue, ifFalse});
  return {ifTrue, ifFalse};
}

void NodeBuilder::choose(Node *condition, function_ref<void()> ifTrue,
                         function_ref<void()> ifFalse) {
  auto [first, second] = fork(condition);
  BasicBlock *after = graph.addBlock();
  for (auto [start, arm] : {std::pair(first, ifTrue), {second, ifFalse}}) {
    block = start;
    if (arm)
      arm();
    if (!block->terminator)
      branch(after);
  }
  block = after;
}

void NodeBuilder::repeat(Node *count, function_ref<void(Node *)> body) {
  BasicBlock *header = graph.addBlock();
  Node *index = graph.addParameter(header, types.int64);
  branch(header, integer(0));
  block = header;
  auto [after, inside] = fork(compute(Builtin::CmpEQ, {index, count}));
  block = inside;
  body(index);
  branch(header, compute(Builtin::Add, {index, integer(1)}));
  block = after;
}

void NodeBuilder::rewrite(function_ref<bool(Node *)> visit) {
  auto isDealtWith = [&](Node *node) {
    for (Node *&operand : node->operands)
      operand = latest(operand);
    origin = node->origin;
    return node->isErased || visit(node);
  };
  for (BasicBlock *original : std::vector(graph.blocks)) {
    block = original;
    for (Node *parameter : SmallVector<Node *, 2>(original->parameters))
      isDealtWith(parameter);
    Node *terminator = std::exchange(original->terminator, nullptr);
    SmallVector<BasicBlock *, 2> successors = original->successors;
    for (Node *node : std::exchange(original->nodes, {}))
      if (!isDealtWith(node))
        append(node);
    block->successors = successors;
    if (!isDealtWith(terminator)) {
      block->terminator = terminator;
      block->successors = successors;
    }
  }
}

Node *opt::adaptResult(NodeBuilder &builder, Node *result, const Call &given,
                       const Call &wanted) {
  if (given.throws() == wanted.throws())
    return result;
  if (given.throws())
    return builder.part(result, 0);
  return builder.compose(builder.types.resultOf(wanted),
                         {result,
                          builder.graph.undefined(
                              wanted.error ? wanted.error : builder.types.unit),
                          builder.boolean(false)});
}
