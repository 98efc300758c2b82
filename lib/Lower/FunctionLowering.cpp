// The walk over a graph: its blocks, and the nodes on values and on memory.

#include "FunctionLowering.h"

using namespace witness;
using namespace witness::lower;
using opt::Node;
using opt::NodeKind;

/// The first string literal that a value is made from.
static std::optional<std::string> findText(const Context &context,
                                           const Node *value) {
  constexpr size_t maxVisited = 64;
  SmallVector<const Node *> pending{value};
  for (size_t count = 0; !pending.empty() && count < maxVisited; ++count) {
    const Node *node = pending.pop_back_val();
    if (NameId text = node->is(Opcode::StringLiteral)
                          ? context.view(*node->phrase).string()
                          : NameId())
      return unescapeString(context[text]);
    llvm::append_range(pending, llvm::reverse(node->operands));
  }
  return std::nullopt;
}

/// What the trap says that a doomed block leads to.
static std::string findMessage(opt::Optimizer &optimizer,
                               const opt::BasicBlock *block,
                               unsigned depth = 0) {
  constexpr unsigned maxSteps = 64, maxDepth = 4;
  Context &context = optimizer.context;
  for (unsigned step = 0; !block->successors.empty() && step < maxSteps; ++step)
    block = block->successors.front();
  for (const Node *node : llvm::reverse(block->nodes)) {
    if (node->is(NodeKind::Check) && node->name && (*node)[0]->isConstant(1))
      return unescapeString(context[node->name]);
    if (node->is(Builtin::CondfailMessage))
      if (std::optional<std::string> text =
              findText(context, node->operands.back()))
        return *text;
    const Aggregate *result = node->is(NodeKind::Call)
                                  ? optimizer.types.enumOf(node->call->result)
                                  : nullptr;
    if (!result || !result->members.empty())
      continue;
    // The library's traps take a prefix and then a message.
    auto isText = [&](size_t n) {
      return n < node->operands.size() &&
             llvm::is_contained({optimizer.types.named("String"),
                                 optimizer.types.named("StaticString")},
                                (*node)[n]->type);
    };
    for (size_t n : {2, 1})
      if (std::optional<std::string> text =
              isText(n) ? findText(context, (*node)[n]) : std::nullopt;
          text && !text->empty())
        return *text;
    absl::StatusOr<Implementation> callee = optimizer.resolve(*node);
    if (const opt::Graph *graph = callee.ok() && depth < maxDepth
                                      ? optimizer.routineOf(*callee).graph.get()
                                      : nullptr)
      return findMessage(optimizer, graph->entry(), depth + 1);
    if (callee.ok())
      return "it calls " + quoteSymbol(context[callee->function->name]);
  }
  return "it reaches a fatal error";
}

/// These are lowered where they are used, if they are. A generic function has
/// no value until a call gives its arguments.
bool FunctionLowering::isLazy(const Node *node) {
  const Node *origin = originOfFunction(context, node);
  if (origin->is(Opcode::DifferentiableFunction))
    return llvm::all_of(origin->operands,
                        [&](const Node *function) { return isLazy(function); });
  return node->is(NodeKind::Metatype) || origin->is(NodeKind::Function);
}

NativeValue FunctionLowering::get(const Node *node) {
  if (node->is(NodeKind::Constant)) {
    ArrayRef<Leaf> leaves = leavesOf(layoutOf(node));
    std::optional<ScalarType> lane = types.laneOf(node->type);
    return as(node, lane && leaves.size() == 1
                        ? Word::number(leaves[0].type, node->scalar(*lane))
                        : Word::size(int64_t(node->bits)));
  }
  if (node->is(NodeKind::Metatype))
    return lowerMetatype(node);
  if (const Node *origin = originOfFunction(context, node); isLazy(node))
    return reshape(origin->is(NodeKind::Function) ? functionValue(origin)
                                                  : lowerOther(origin),
                   layoutOf(node));
  return values[node].layout ? values[node] : zero(layoutOf(node));
}

NativeValues FunctionLowering::getAll(ArrayRef<Node *> nodes) {
  return NativeValues(
      llvm::map_range(nodes, [&](const Node *node) { return get(node); }));
}

Word FunctionLowering::size(const Node *node) {
  NativeValue value = get(node);
  return value.words.size() == 1 &&
                 value.words[0].type.is(IRType::Kind::Integer)
             ? resize(value.words[0], sizeType, /*isSigned=*/true)
             : wordOf(value, sizeType);
}

AliasClass FunctionLowering::aliasClassOf(const Node *address) {
  while (address->is(NodeKind::PartAddress) ||
         address->is(NodeKind::PayloadAddress) || address->is(NodeKind::Freeze))
    address = (*address)[0];
  if (address->is(NodeKind::FieldAddress))
    return (*address)[0]->type == types.named("__ContiguousArrayStorageBase")
               ? AliasClass::ArrayHeader
               : AliasClass::Data;
  bool isData =
      address->is(NodeKind::IndexAddress) || address->is(NodeKind::ArrayBase) ||
      address->is(Opcode::RefTailAddr) || address->is(Opcode::ProjectBox) ||
      address->is(Opcode::PointerToAddress);
  return isData ? AliasClass::Data : AliasClass::Any;
}

NativeValue FunctionLowering::lowerArray(const Node *node) {
  using enum NodeKind;
  if (node->is(ArrayCount))
    return as(node, countOf(pointer((*node)[0])));
  if (node->is(ArrayBase))
    return as(node, elementsOf(pointer((*node)[0])));
  if (node->is(IsUniqueArray))
    return as(node,
              callRuntime(RuntimeFunction::IsUnique, pointer((*node)[0])));
  TypeId element = types.arrayElementOf(node->type);
  SmallVector<Word, 4> arguments{
      parent.descriptorOf(*this, parent.arrayStorageOf(element)),
      Word::size(layouts.of(element).stride())};
  for (const Node *operand : node->operands)
    arguments.push_back(operand->type == types.int64 ? size(operand)
                                                     : pointer(operand));
  return as(node,
            callRuntime(node->is(NewArray)       ? RuntimeFunction::NewArray
                        : node->is(UniqueArray)  ? RuntimeFunction::UniqueArray
                        : node->is(ReserveArray) ? RuntimeFunction::ReserveArray
                                                 : RuntimeFunction::GrowArray,
                        arguments));
}

NativeValue FunctionLowering::lower(const Node *node) {
  using enum NodeKind;
  const Node *first = node->operands.empty() ? nullptr : (*node)[0];
  switch (node->kind) {
  case Builtin:
    return lowerBuiltin(node);
  case Math: {
    SmallVector<Word, 3> numbers;
    TypedMathFunction function{MathFunction(node->index),
                               *types.laneOf(node->type)};
    for (const Node *operand : node->operands)
      numbers.push_back(wordOf(get(operand), IRType::of(function.type)));
    // Swift never reads errno.
    return as(node, callExternal(IRType::of(function.type), function.spell(),
                                 numbers, "nounwind willreturn memory(none)"));
  }
  case Check:
    trapIf(wordOf(get(first), flagType),
           node->name ? unescapeString(context[node->name]) : "a check fails");
    return none();

  case Compose:
    return compose(layoutOf(node), getAll(node->operands));
  case Extract:
  case Payload:
    return part(get(first), node->index);
  case Enum: {
    NativeValues payload = getAll(node->operands);
    return makeCase(layoutOf(node), node->index,
                    payload.empty() ? nullptr : payload.data());
  }
  case IsCase:
    return as(node, isCase(types.rules.isAddress(first->type)
                               ? load(pointeeOf(first), address(first))
                               : get(first),
                           node->index));
  case Reinterpret:
    if (layoutOf(node).size > layoutOf(first).size ||
        layoutOf(node).isExact != layoutOf(first).isExact)
      if (!isFunctionType(context, node->type) &&
          layoutOf(first).size != MemoryLayouts::wordSize)
        fail("cannot reinterpret bits that Swift lays out in another way");
    [[fallthrough]];
  case Freeze:
  case Downcast:
  case PayloadAddress:
    return get(first);

  case Slot:
    require(pointeeOf(node));
    return as(node, stackSlot(pointeeOf(node)));
  case PartAddress:
    return as(node, offset(pointer(first),
                           fieldOf(pointeeOf(first), node->index).offset));
  case FieldAddress:
    return as(
        node,
        offset(pointer(first),
               fieldOf(layouts.objectOf(first->type), node->index).offset));
  case IndexAddress:
    require(pointeeOf(node));
    return as(node, element(pointer(first), size((*node)[1]),
                            pointeeOf(node).stride()));
  case InjectCase:
    injectCase(pointeeOf(first), node->index, address(first));
    return none();
  case Load:
    return load(layoutOf(node), address(first));
  case Store: {
    NativeValue value = get(first);
    store(value, address((*node)[1]));
    return none();
  }
  case CopyAddress:
    copyAddress(node);
    return none();
  case DestroyAddress:
    visitMemory(first, RuntimeFunction::Release);
    return none();
  case Retain:
  case Release:
    if (!isLazy(first))
      visit(get(first),
            module.runtime(node->is(Retain) ? RuntimeFunction::Retain
                                            : RuntimeFunction::Release));
    return none();

  case NewArray:
  case ArrayCount:
  case ArrayBase:
  case IsUniqueArray:
  case UniqueArray:
  case ReserveArray:
  case GrowArray:
    return lowerArray(node);

  case Closure:
    return lowerClosure(node);
  case EndClosure:
    return none();
  case Call:
    return lowerCall(node);
  case HasType: {
    TypeId type = types.argumentsIn(node->substitutions)[0];
    Word expected = types.rules.isAddress(first->type)
                        ? parent.descriptorOfExistential(type)
                        : parent.descriptorOf(*this, type);
    return as(node, compare("icmp eq", descriptorOfValue(first), expected));
  }
  case Other:
    return lowerOther(node);
  default:
    fail("it is part of a coroutine that cannot be inlined");
    return none();
  }
}

void FunctionLowering::lowerTerminator(const Node *node) {
  ArrayRef<opt::BasicBlock *> successors = node->block->successors;
  if (node->is(NodeKind::Branch)) {
    SmallVector<Word> words;
    for (auto [argument, parameter] :
         llvm::zip(node->operands, successors[0]->parameters))
      words.append(reshape(get(argument), layoutOf(parameter)).words);
    jump(labels[successors[0]->id], words);
  } else if (node->is(NodeKind::CondBranch)) {
    branch(wordOf(get((*node)[0]), flagType), labels[successors[0]->id],
           labels[successors[1]->id]);
  } else if (node->is(NodeKind::Return)) {
    for (const auto &[global, layout] : ownGlobals)
      visitAt(*layout, global, module.runtime(RuntimeFunction::MakeImmortal));
    NativeValues results = getAll(node->operands);
    if (routine.type->throws() && results.size() == 1)
      results.append({none(), zero(layouts.flag)});
    give(results.size() == 1 ? results[0] : record(results));
  } else if (node->is(NodeKind::Unreachable)) {
    trap(findMessage(parent.optimizer, node->block));
  } else {
    fail("it is a coroutine");
  }
}

bool FunctionLowering::check(const Node *node) {
  if (failure.empty())
    return true;
  const opt::Origin &origin = node ? node->origin : opt::Origin();
  parent.report(
      origin.op && !routine.isLibrary
          ? "'" + origin.instance->body.mnemonicOf(*origin.op).str() + "'"
      : routine.isLibrary
          ? "the library's " +
                quoteSymbol(context[routine.implementation.function->name])
          : "this function",
      failure);
  return false;
}

/// What only prepares a message need not run before a trap, and so cannot stand
/// in the way of lowering.
static bool mayOnlyPrepareTrap(const Node *node) {
  return llvm::is_contained(
      {NodeKind::Call, NodeKind::Closure, NodeKind::Other}, node->kind);
}

void FunctionLowering::lowerBlock(const opt::BasicBlock &block) {
  current = labels[block.id];
  bool isDoomed = flow.isDoomed(&block);
  for (const Node *node : block.nodes) {
    if (isLazy(node))
      continue;
    parent.place = caller;
    parent.place.moveTo(node->origin);
    Block *start = current;
    size_t length = start->code.size();
    bool endsHere = isDoomed && mayOnlyPrepareTrap(node);
    NativeValue value =
        endsHere ? none() : reshape(lower(node), layoutOf(node));
    if (isDoomed && current == start && (endsHere || !failure.empty())) {
      failure.clear();
      start->code.resize(length);
      return trap(findMessage(parent.optimizer, &block));
    }
    if (!check(node))
      return;
    values[node] = std::move(value);
  }
  lowerTerminator(block.terminator);
  check(block.terminator);
}

void FunctionLowering::run(StringRef linkage, const Word &name) {
  for (auto [parameter, argument] :
       llvm::zip(graph.entry()->parameters,
                 receive(parent.signatureOf(*routine.type))))
    values[parameter] = argument;
  labels.push_back(current);
  for (const opt::BasicBlock *block : llvm::drop_begin(graph.blocks)) {
    Block *label = labels.emplace_back(addBlock());
    for (const Node *parameter : block->parameters) {
      NativeValue value{&layoutOf(parameter)};
      for (const Leaf &leaf : leavesOf(*value.layout))
        value.words.push_back(addPhi(label, leaf.type));
      values[parameter] = std::move(value);
    }
  }
  if (!check(nullptr))
    return;
  for (const opt::BasicBlock *block : graph.blocks)
    if (labels[block->id]->isReached && failure.empty())
      lowerBlock(*block);
  define(linkage, name.text);
}
