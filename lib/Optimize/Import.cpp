// Turns a typed instance into a graph. Ownership becomes retains and releases,
// block arguments become slots, and every choice becomes a two-way branch.

#include "Import.h"
#include "witness/Eval/Conversions.h"

using namespace witness;
using namespace witness::opt;

namespace {
class Importer : NodeBuilder {
public:
  Importer(Optimizer &optimizer, const Instance &instance, Routine &routine)
      : NodeBuilder(optimizer.types, *routine.graph), instance(instance),
        body(instance.body), routine(routine), options(optimizer.options),
        values(body.numValues()), blocks(body.numBlocks()) {}

  void run();

private:
  Node *valueOf(const OpOperand &used) {
    return used.value && values[used.value.index]
               ? values[used.value.index]
               : graph.undefined(types.reduce(used.type));
  }
  Node *operand(const Op &op, size_t n = 0) { return valueOf(op.operand(n)); }
  SmallVector<Node *, 2> operandsOf(const Op &op);
  TypeId typeOf(const Op &op) { return types.reduce(op.type); }
  TypeId resolve(TypeId written) { return types.reduce(body.resolve(written)); }
  Node *refuse(const llvm::Twine &reason);
  Node *refuse(const Op &op) {
    return refuse("'" + body.mnemonicOf(op) + "' is not supported here");
  }

  Node *import(const Op &op);
  Node *importPart(const Op &op, Node *whole, uint32_t index, TypeId type);
  Node *importMemory(const Op &op);
  Node *importApplication(const Op &op);
  bool convertInteger(const Node &call);
  Node *importOther(const Op &op);
  Node *keep(const Op &op, TypeId type, uint16_t flags = 0);
  void importTerminator(const Op &op);
  void switchOnEnum(const Op &op);
  void follow(const Op &op, size_t successor, ArrayRef<Node *> arguments = {});
  void leave(Node *result, Node *error);

  const Instance &instance;
  const TypedBody &body;
  Routine &routine;
  const OptimizerOptions &options;
  /// A block's argument is its slot until the block is entered.
  std::vector<Node *> values;
  std::vector<BasicBlock *> blocks;
  llvm::DenseMap<uint32_t, Node *> argumentSlots;
  BasicBlock *exit = nullptr;
  SmallVector<Node *, 3> exitSlots;
};
} // namespace

Node *Importer::refuse(const llvm::Twine &reason) {
  if (routine.obstacle.empty()) {
    routine.obstacle = reason.str();
    routine.obstacleOrigin = origin;
  }
  return graph.undefined(types.unit);
}

SmallVector<Node *, 2> Importer::operandsOf(const Op &op) {
  SmallVector<Node *, 2> operands;
  for (const OpOperand &used : op.operands)
    operands.push_back(valueOf(used));
  return operands;
}

Node *Importer::keep(const Op &op, TypeId type, uint16_t flags) {
  PhraseView written = body.phraseOf(op);
  PhraseBuilder phrase;
  size_t position = 0;
  for (char c : written.shape.withoutDebugInformation()) {
    if (!Shape::isOperand(c)) {
      phrase.add(c);
      continue;
    }
    auto kind = OperandKind(c);
    bool repeatsType = kind == OperandKind::Annotation &&
                       written.isKind(position - 1, OperandKind::Value) &&
                       !op.info().annotatesFormally &&
                       op.info().results != ResultRule::WrittenLast;
    // A key path's types are in a scope of their own.
    bool isResolved = holdsType(kind) && kind != OperandKind::Signature &&
                      (!written.signature() || position == 0 ||
                       kind == OperandKind::Substitutions);
    uint32_t word = written.operands[position++];
    if (!repeatsType)
      phrase.add(kind,
                 isResolved ? resolve(TypeId(word)).index
                 : kind == OperandKind::Value || kind == OperandKind::Block
                     ? 0
                     : word);
  }
  Node node{NodeKind::Other, type, operandsOf(op), 0, flags, op.opcode()};
  node.phrase = types.intern(phrase);
  node.client = instance.module;
  return add(node);
}

Node *Importer::importPart(const Op &op, Node *whole, uint32_t index,
                           TypeId type) {
  if (index == Op::unresolved || !type)
    return refuse("the members of a type are not known, as when it is declared "
                  "in a function");
  NodeKind kind = op.opcode() == Opcode::RefElementAddr ? NodeKind::FieldAddress
                  : op.info().resultCategory == TypeCategory::Address
                      ? NodeKind::PartAddress
                      : NodeKind::Extract;
  Node *part = add(kind, type, whole, index);
  return options.freezes && !op.is(OpKind::TupleElement) && op.aggregate &&
                 op.aggregate->members[index].isNoDerivative
             ? add(NodeKind::Freeze, type, part)
             : part;
}

/// Whether it is the address of a `@noDerivative` float in a local variable.
static bool isFrozenLocal(Types &types, const Node *address) {
  std::optional<ArrayRef<TypeId>> parts =
      types.partsOf(types.pointeeOf(address->type));
  bool isFrozen = false;
  for (; address->is(NodeKind::Freeze) || address->is(NodeKind::PartAddress);
       address = (*address)[0])
    isFrozen |= address->is(NodeKind::Freeze);
  return isFrozen && address->is(NodeKind::Slot) && parts &&
         parts->size() == 1 && types.isFloat(parts->front());
}

Node *Importer::importMemory(const Op &op) {
  using enum OpKind;
  Node *first = op.operands.empty() ? nullptr : operand(op);
  switch (op.kind) {
  case AllocStack:
    return op.opcode() != Opcode::AllocStack ? refuse(op)
           : context[op.type].has(HasLocalArchetype)
               ? other(Opcode::AllocStack, op.type, "$", {},
                       types.pointeeOf(op.type))
               : slot(types.pointeeOf(typeOf(op)));
  case DeallocStack:
    if (stripConversions(first)->is(NodeKind::Closure))
      return add(NodeKind::EndClosure, {}, stripConversions(first));
    return first->is(NodeKind::Slot) ? nullptr : keep(op, {});
  case Load: {
    Node *value = add(NodeKind::Load, typeOf(op), first);
    if (op.has(Flag::Copy))
      retain(value);
    return value;
  }
  case Store: {
    if (op.opcode() == Opcode::Assign)
      return refuse("it is raw SIL, in which 'assign' may also initialize");
    if (options.mayHaveForwarded && first->block &&
        isFrozenLocal(types, operand(op, 1)))
      return refuse(
          "swiftc may have passed a value around this '@noDerivative' "
          "property, which only the Swift source tells");
    Node *old = op.has(Flag::Assign) ? load(operand(op, 1)) : nullptr;
    store(first, operand(op, 1));
    if (old)
      release(old);
    return operand(op, 1);
  }
  case CopyAddr:
    copy(first, operand(op, 1),
         (op.has(Flag::Take) ? Takes : 0) |
             (op.has(Flag::Init) ? Initializes : 0));
    return nullptr;
  case DestroyAddr:
    destroy(first);
    return nullptr;
  case RetainAddr:
    retain(load(first));
    return nullptr;
  case Copy:
  case Retain:
    retain(first);
    return first;
  case Release:
    // With ownership, this is how a closure on the stack ends.
    for (const Op *source = body.definitionOf(op.operand(0));
         source && op.opcode() == Opcode::DestroyValue;
         source = source->is(Identity) || source->is(Convert)
                      ? body.definitionOf(source->operand(0))
                      : nullptr)
      if (source->is(PartialApply) && source->has(Flag::OnStack))
        return add(NodeKind::EndClosure, {}, stripConversions(first));
    release(first);
    return nullptr;
  default:
    return keep(op, typeOf(op));
  }
}

/// Builds in the initializers of integers that SIL does not tell apart. They
/// agree on a number that fits.
bool Importer::convertInteger(const Node &call) {
  const FunctionName *name =
      call[0]->is(NodeKind::Function) ? call[0]->function : nullptr;
  ArrayRef<TypeId> both = types.argumentsIn(call.substitutions);
  auto isInteger = [&](TypeId type) {
    std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
    return types.specializer.isFromLibrary(type) && parts &&
           parts->size() == 1 && types.laneOf(parts->front());
  };
  if (!name || name->kind != FunctionName::Kind::Requirement ||
      context[name->name] != "BinaryInteger.init!allocator" ||
      both.size() != 2 || call.operands.size() != 4 ||
      !llvm::all_of(both, isInteger) ||
      types.isFloat(types.partsOf(both[1])->front()) ||
      types.specializer.resolve(*name, both).ok())
    return false;
  auto isSigned = [&](TypeId type) {
    return !context[context[type].name()].starts_with("U");
  };
  auto resize = [&](Node *number, TypeId type, bool isSigned) {
    return convert(types.laneOf(type)->width < types.laneOf(number->type)->width
                       ? Builtin::TruncOrBitCast
                   : isSigned ? Builtin::SExtOrBitCast
                              : Builtin::ZExtOrBitCast,
                   number, type);
  };
  Node *number = part(load(call[2]), 0),
       *result =
           resize(number, types.partsOf(both[0])->front(), isSigned(both[1]));
  StringRef caller = context[instance.name()];
  if (bool isUnknown = !routine.isLibrary || eval::clamps(caller);
      isUnknown || !eval::truncates(caller)) {
    StringRef message = isUnknown
                            ? "cannot tell how generic code converts an "
                              "integer that does not fit"
                            : "Not enough bits to represent the passed value";
    trapIf(compute(Builtin::CmpNE,
                   {resize(result, number->type, isSigned(both[0])), number}),
           message);
    if (Node *signedOne = isSigned(both[0]) ? result : number;
        isSigned(both[0]) != isSigned(both[1]))
      trapIf(compute(Builtin::CmpSLT,
                     {signedOne, graph.constant(signedOne->type, 0)}),
             message);
  }
  store(compose(both[0], result), call[1]);
  return true;
}

Node *Importer::importApplication(const Op &op) {
  PhraseView phrase = body.phraseOf(op);
  Node node{op.is(OpKind::PartialApply) ? NodeKind::Closure : NodeKind::Call,
            typeOf(op), operandsOf(op)};
  node.substitutions = resolve(phrase.substitutions());
  TypeId calleeType = resolve(phrase.type());
  node.call = types.callOf(calleeType, node.substitutions);
  if (!node.call || node.call->isAsync || node.operands.empty() ||
      node.operands.size() > node.call->arguments.size() + 1 ||
      (node.is(NodeKind::Closure)
           ? !node.type
           : node.operands.size() <= node.call->arguments.size()))
    return refuse(op);
  if (node.is(NodeKind::Call) && convertInteger(node))
    return tuple({});
  node.operands[0] = reinterpret(node[0], calleeType);
  if (node.is(NodeKind::Call))
    node.type = types.resultOf(*node.call);
  else if (op.has(Flag::OnStack))
    node.flags = OnStack;
  else
    for (auto [capture, passed] :
         llvm::zip(llvm::reverse(llvm::drop_begin(node.operands)),
                   llvm::reverse(node.call->arguments)))
      if (isPassedIn(passed) && types.isLoadable(types.pointeeOf(passed.type)))
        capture = load(capture);
  return add(node);
}

Node *Importer::importOther(const Op &op) {
  using enum Opcode;
  switch (op.opcode()) {
  case IncrementProfilerCounter:
  case MarkFunctionEscape:
  case EndCowMutationAddr:
    return nullptr;
  case EndInitLetRef:
  case MarkMustCheck:
  case MarkUnresolvedNonCopyableValue:
  case CopyableToMoveonlywrapper:
  case CopyableToMoveonlywrapperAddr:
  case MoveonlywrapperToCopyable:
  case MoveonlywrapperToCopyableAddr:
    return operand(op);
  case IndexAddr:
    return add(NodeKind::IndexAddress, typeOf(op),
               {operand(op),
                convert(Builtin::SExtOrBitCast, operand(op, 1), types.int64)});
  case UncheckedValueCast:
  case UncheckedBitwiseCast:
  case UncheckedTrivialBitCast:
  case UncheckedAddrCast:
    return reinterpret(operand(op), typeOf(op));
  case BeginCowMutation: {
    Node *both = keep(op, context.getTuple({types.flag, operand(op)->type}));
    if (ValueId object = op.result(1))
      values[object.index] = part(both, 1);
    return part(both, 0);
  }
  case BindMemory:
  case RebindMemory:
    return keep(op, types.word);
  case DestroyNotEscapedClosure:
    release(operand(op));
    [[fallthrough]];
  case IsEscapingClosure:
    return boolean(false);
  default:
    if (op.info().habitat == Habitat::Raw ||
        op.info().habitat == Habitat::Ossa || op.numResults() > 1 ||
        (op.numResults() && !op.type) || op.is(OpKind::Unknown))
      return op.info().habitat == Habitat::Raw ? refuse("it is raw SIL")
                                               : refuse(op);
    // What opens a type must stay where it is.
    return keep(op, typeOf(op),
                op.type && context[op.type].has(HasLocalArchetype) ? HasEffects
                                                                   : 0);
  }
}

Node *Importer::import(const Op &op) {
  using enum OpKind;
  PhraseView phrase = body.phraseOf(op);
  if (llvm::is_contained({Enum, Payload, InjectEnum, SelectEnum}, op.kind) &&
      (!op.aggregate || op.index == Op::unresolved))
    return refuse("the cases of an enum are not known");
  switch (op.kind) {
  case Marker:
  case EndScope:
    return nullptr;
  case Identity:
  case BeginAccess:
    return operand(op);
  case Convert:
  case ThinToThick:
    return isFunctionType(context, op.type)
               ? reinterpret(operand(op), typeOf(op))
           : op.opcode() == Opcode::PointerToAddress
               ? toAddress(operand(op), types.pointeeOf(typeOf(op)))
               : toPointer(operand(op));
  case Literal: {
    std::optional<Scalar> number = Scalar::ofLiteral(context, phrase);
    return number ? graph.constant(op.type, number->bits, number->highBits)
                  : keep(op, op.type);
  }
  case Metatype:
    return add(NodeKind::Metatype, typeOf(op), {});
  case Builtin: {
    Node node{.kind = NodeKind::Builtin,
              .type = typeOf(op),
              .operands = operandsOf(op),
              .substitutions = resolve(phrase.substitutions()),
              .name = phrase.string()};
    node.builtin = op.builtin;
    return add(node);
  }
  case CondFail:
    return add({.kind = NodeKind::Check,
                .operands = {operand(op)},
                .name = phrase.string()});
  case Tuple:
  case Struct:
    return op.type ? compose(typeOf(op), operandsOf(op))
                   : tuple(operandsOf(op));
  case TupleElement:
  case Field:
    return importPart(op, operand(op), op.index, typeOf(op));
  case Destructure:
    for (uint32_t index = 0; index < op.numResults(); ++index)
      values[op.result(index).index] = importPart(
          op, operand(op), index, types.reduce(body.typeOf(op.result(index))));
    return nullptr;
  case Enum:
    return add(NodeKind::Enum, typeOf(op), operandsOf(op), op.index);
  case Payload:
    return add(op.opcode() == Opcode::UncheckedEnumData
                   ? NodeKind::Payload
                   : NodeKind::PayloadAddress,
               typeOf(op), operand(op), op.index,
               op.opcode() == Opcode::InitEnumDataAddr ? Initializes : 0);
  case InjectEnum:
    return add(NodeKind::InjectCase, {}, operand(op), op.index);
  case SelectEnum: {
    Node *result = spill(valueOf(op.operands.back()));
    for (auto [n, written] : llvm::enumerate(body.casesOf(op)))
      if (n + 2 < op.operands.size())
        choose(add(NodeKind::IsCase, types.flag, operand(op), written.index),
               [&, n = n] { store(operand(op, n + 1), result); });
    return load(result);
  }
  case FunctionRef:
  case Method:
  case WitnessFunction: {
    std::optional<FunctionName> name = types.specializer.nameOf(instance, op);
    TypeId type = typeOf(op);
    if (name && name->kind == FunctionName::Kind::Derivative) {
      name->type =
          body.resolve(phrase.annotationOf(phrase.find(OperandKind::Symbol)));
      type = type ? type
                  : types.specializer.typeSystem
                        .derivativeType(name->type, name->configuration,
                                        name->derivative)
                        .value_or(TypeId());
    }
    if (!name || !type)
      return refuse(op);
    name->self = types.reduce(name->self);
    Node *reference = function(*name, type, operandsOf(op));
    reference->opcode = op.opcode();
    return reference;
  }
  case Apply: {
    Node *call = importApplication(op);
    return call->is(NodeKind::Call) && call->call->throws() ? part(call, 0)
                                                            : call;
  }
  case PartialApply:
    return importApplication(op);
  case BeginApply: {
    Node *call = importApplication(op);
    for (uint32_t index = 0;
         call->is(NodeKind::Call) && index < op.numResults(); ++index)
      values[op.result(index).index] =
          index < call->call->yields.size()    ? part(call, index)
          : index == call->call->yields.size() ? call
                                               : slot(types.unit);
    return nullptr;
  }
  case EndApply:
    add(NodeKind::Resume, {}, operand(op), 0,
        op.opcode() == Opcode::AbortApply ? Aborts : 0);
    return tuple({});
  case Other:
  case Unknown:
  case Bundle:
  case Unbundle:
  case LinearBundle:
    return importOther(op);
  default:
    return importMemory(op);
  }
}

void Importer::follow(const Op &op, size_t successor,
                      ArrayRef<Node *> arguments) {
  BlockId target = body.cfg().successors(op.block)[successor].to;
  for (auto [index, argument] :
       llvm::enumerate(arguments.take_front(body[target].numArguments)))
    store(argument, argumentSlots[body[target].argument(index).index]);
  branch(blocks[target.index]);
}

void Importer::leave(Node *result, Node *error) {
  if (!exit) {
    exit = graph.addBlock();
    TypeId type =
        routine.type->isCoroutine ? types.unit : types.resultOf(*routine.type);
    for (TypeId each :
         routine.type->throws() ? *types.partsOf(type) : ArrayRef(type))
      exitSlots.push_back(slot(each));
  }
  store(result ? result : error, exitSlots[!result]);
  if (routine.type->throws())
    store(boolean(!result), exitSlots[2]);
  branch(exit);
}

void Importer::switchOnEnum(const Op &op) {
  ArrayRef<Case> cases = body.casesOf(op);
  ArrayRef<Edge> edges = body.cfg().successors(op.block);
  Node *subject = operand(op);
  if (!op.aggregate || llvm::any_of(cases, [](Case written) {
        return written.index == Op::unresolved;
      }))
    refuse("the cases of an enum are not known");
  else if (edges.empty())
    terminate(NodeKind::Unreachable, {});
  for (size_t n = 0; n < edges.size() && routine.obstacle.empty(); ++n) {
    BasicBlock *otherwise = nullptr;
    if (n + 1 < edges.size())
      std::tie(block, otherwise) =
          fork(add(NodeKind::IsCase, types.flag, subject, cases[n].index));
    ValueId payload =
        n < cases.size() ? body.argument(0, edges[n].to) : ValueId();
    follow(op, n,
           payload ? add(NodeKind::Payload, types.reduce(body.typeOf(payload)),
                         subject, cases[n].index)
                   : subject);
    block = otherwise;
  }
}

void Importer::importTerminator(const Op &op) {
  using enum OpKind;
  ArrayRef<Edge> edges = body.cfg().successors(op.block);
  auto argumentsOf = [&](size_t n) {
    return llvm::to_vector(
        llvm::map_range(body.argumentsOf(edges[n]),
                        [&](const OpOperand &used) { return valueOf(used); }));
  };
  auto followEither = [&](Node *condition, auto first, auto second) {
    choose(
        condition, [&] { follow(op, 0, first()); },
        [&] { follow(op, 1, second()); });
  };
  auto none = [] { return ArrayRef<Node *>(); };
  switch (op.kind) {
  case Branch:
    return follow(op, 0, argumentsOf(0));
  case CondBranch:
    return followEither(
        operand(op), [&] { return argumentsOf(0); },
        [&] { return argumentsOf(1); });
  case SwitchEnum:
    return switchOnEnum(op);
  case SwitchValue:
    for (size_t n = 0; n + 1 < edges.size(); ++n)
      choose(compute(Builtin::CmpEQ, {operand(op), operand(op, n + 1)}),
             [&] { follow(op, n); });
    return follow(op, edges.size() - 1);
  case TryApply:
    if (Node *call = importApplication(op);
        call->is(NodeKind::Call) && !call->call->throws())
      follow(op, 0, call);
    else if (call->is(NodeKind::Call))
      choose(
          part(call, 2), [&] { follow(op, 1, part(call, 1)); },
          [&] { follow(op, 0, part(call, 0)); });
    return;
  case Yield: {
    BasicBlock *resume = graph.addBlock(), *unwind = graph.addBlock();
    terminate(NodeKind::Yield, operandsOf(op), {resume, unwind});
    for (auto [n, start] : llvm::enumerate(std::array{resume, unwind})) {
      block = start;
      follow(op, n);
    }
    return;
  }
  case Return:
    return leave(operand(op), nullptr);
  case Throw:
    return leave(nullptr, op.operands.empty() ? tuple({}) : operand(op));
  case Unwind:
    return terminate(NodeKind::Unwind, {});
  case Unreachable:
    return terminate(NodeKind::Unreachable, {});
  default:
    if (op.opcode() == Opcode::CheckedCastAddrBr)
      return followEither(keep(op, types.flag), none, none);
    if (op.opcode() != Opcode::CheckedCastBr)
      return void(refuse(op));
    Node *cast =
        keep(op,
             context.getTuple(
                 {types.reduce(body.typeOf(body.argument(0, edges[0].to))),
                  types.flag}),
             HasEffects);
    followEither(
        part(cast, 1), [&] { return part(cast, 0); },
        [&] { return operand(op); });
  }
}

void Importer::run() {
  if (body[BlockId(0)].numArguments != routine.type->arguments.size())
    return void(refuse("its arguments do not fit its type"));
  for (auto [index, passed] : llvm::enumerate(routine.type->arguments))
    values[body.argument(index).index] =
        graph.addParameter(graph.entry(), passed.type);
  ArrayRef<BlockId> order = body.dominators().reachableBlocks();
  for (BlockId id : order) {
    blocks[id.index] = graph.addBlock();
    for (uint32_t n = 0; id.index && n < body[id].numArguments; ++n)
      argumentSlots[body[id].argument(n).index] =
          slot(types.reduce(body.typeOf(body[id].argument(n))));
  }
  branch(blocks[0]);

  for (BlockId id : order) {
    block = blocks[id.index];
    for (uint32_t n = 0; id.index && n < body[id].numArguments; ++n)
      values[body[id].argument(n).index] =
          load(argumentSlots[body[id].argument(n).index]);
    for (const Op &op : body.opsOf(id)) {
      if (!routine.isLibrary)
        origin = {&instance, &op};
      if (op.info().isTerminator())
        importTerminator(op);
      else if (Node *result = import(op); result && op.result())
        values[op.result().index] = result;
      if (!routine.obstacle.empty())
        return;
    }
  }
  if ((block = exit))
    terminate(NodeKind::Return,
              llvm::to_vector(llvm::map_range(
                  exitSlots, [&](Node *address) { return load(address); })));
  graph.commit();
}

void opt::importInstance(Optimizer &optimizer, const Instance &instance,
                         Routine &routine) {
  routine.graph = std::make_unique<Graph>();
  Importer(optimizer, instance, routine).run();
  if (!routine.obstacle.empty())
    routine.graph.reset();
}

Node *opt::importConstant(NodeBuilder &builder, const TypedBody &initializer) {
  std::vector<Node *> values(initializer.numValues());
  Node *last = nullptr;
  for (const Op &op : initializer.ops()) {
    SmallVector<Node *, 2> parts;
    for (const OpOperand &used : op.operands)
      parts.push_back(used.value ? values[used.value.index] : nullptr);
    std::optional<Scalar> number =
        op.is(OpKind::Literal)
            ? Scalar::ofLiteral(builder.context, initializer.phraseOf(op))
            : std::nullopt;
    if (!op.result() || !op.type || llvm::is_contained(parts, nullptr) ||
        (!number && !op.is(OpKind::Struct) && !op.is(OpKind::Tuple)))
      return nullptr;
    last = values[op.result().index] =
        number ? builder.graph.constant(op.type, number->bits, number->highBits)
               : builder.compose(op.type, parts);
  }
  return last;
}
