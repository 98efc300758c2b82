// Builds routines, callees first, and decides what to inline.

#include "Import.h"
#include "witness/Support/Status.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;
using namespace witness::opt;

/// Of routines that are being built for inlining.
static constexpr unsigned maxBuildDepth = 96;

static bool isInLibrary(const Implementation &implementation) {
  const Module *module = implementation.function.module;
  return module && libraryNameOf(*module);
}

bool opt::isNonVarying(const Context &context, const Function &function) {
  PhraseView attributes = context.view(function.attributes);
  // The library rounds out of sight by the rules that it may get later.
  return context[function.name].ends_with(
             "14_roundSlowPathyys25FloatingPointRoundingRuleOF") ||
         llvm::any_of(llvm::zip(attributes.shape.kinds, attributes.operands),
                      [&](auto pair) {
                        return std::get<0>(pair) == OperandKind::String &&
                               context[NameId(std::get<1>(pair))] ==
                                   "autodiff.nonvarying";
                      });
}

absl::StatusOr<Implementation> Optimizer::resolve(const Node &call) {
  const Node *callee = stripConversions(call[0]);
  if (!callee->is(NodeKind::Function) ||
      (callee->function->kind == FunctionName::Kind::Method &&
       !callee->function->self))
    return absl::UnimplementedError("the callee is known only at run time");
  auto [entry, isNew] =
      implementations.try_emplace({*callee->function, call.substitutions});
  if (isNew) {
    entry->second = specializer.resolve(*callee->function,
                                        types.argumentsIn(call.substitutions));
    if (entry->second.ok())
      for (TypeId &argument : entry->second->arguments)
        argument = types.reduce(argument);
  }
  return entry->second;
}

void Optimizer::build(Routine &routine) {
  const Provided<Function> &function = routine.implementation.function;
  if (!routine.type) {
    routine.obstacle = "its type is not known";
  } else if (buildIntrinsic(*this, routine)) {
    routine.isLibrary = true;
  } else if (!function->body) {
    routine.obstacle = "it has no body";
  } else if (isRunaway(routine)) {
    routine.obstacle = "it calls itself with ever new types";
  } else if (auto instance =
                 specializer.instantiate(function.item, function.module,
                                         routine.implementation.arguments);
             !instance.ok()) {
    routine.obstacle = messageOf(instance.status());
  } else {
    importInstance(*this, **instance, routine);
  }
  if (!routine.graph)
    return;
  optimize(*routine.graph);
  measure(routine);
}

void Optimizer::define(const Function &function, std::unique_ptr<Graph> graph) {
  TypeId arguments = signatureOf(context, function.type)
                         ? context.getList(types.parameters())
                         : TypeId();
  Routine &routine = routines[{function.name, nullptr, arguments}];
  routine = {
      {{function}}, types.callOf(function.type, arguments), std::move(graph)};
  routine.isFinished = true;
  measure(routine);
}

void Optimizer::measure(Routine &routine) {
  Flow flow(*routine.graph);
  routine.graph->forEachNode([&](Node *node) {
    using enum NodeKind;
    if (flow.isDoomed(node->block))
      return;
    routine.size +=
        !llvm::is_contained({Parameter, Compose, Extract, Metatype, Function,
                             Reinterpret, PartAddress, Slot, Branch},
                            node->kind);
    routine.hasLoop |= bool(flow.loopOf(node->block));
  });
  routine.graph->forEachNode([&](Node *node) {
    routine.opensExistential |=
        node->type && context[node->type].has(HasLocalArchetype);
    if (TypeId made = node->is(Opcode::InitExistentialAddr)
                          ? types.pointeeOf(node->type)
                      : node->is(Opcode::InitExistentialRef) ? (*node)[0]->type
                      : node->is(Opcode::AllocRef)           ? node->type
                                                             : TypeId())
      madeTypes.insert(made);
  });
}

/// Whether it has met too many instances of a function that calls itself with
/// ever larger types.
bool Optimizer::isRunaway(const Routine &routine) {
  constexpr unsigned usualDepth = 6, maxDeepInstances = 64;
  std::function<bool(TypeId, unsigned)> isDeep = [&](TypeId type,
                                                     unsigned level) {
    return type && (level > usualDepth ||
                    llvm::any_of(context[type].children(), [&](TypeId child) {
                      return isDeep(child, level + 1);
                    }));
  };
  return !routine.isLibrary &&
         llvm::any_of(routine.implementation.arguments,
                      [&](TypeId type) { return isDeep(type, 0); }) &&
         ++numDeepInstances[routine.implementation.function->name] >
             maxDeepInstances;
}

const Routine &Optimizer::routineOf(const Implementation &implementation) {
  const Provided<Function> &function = implementation.function;
  TypeId arguments = implementation.arguments.empty()
                         ? TypeId()
                         : context.getList(implementation.arguments);
  auto [entry, isNew] =
      routines.try_emplace({function->name, function->body, arguments});
  Routine &routine = entry->second;
  if (!isNew) {
    routine.isRecursive |= !routine.isFinished;
    return routine;
  }
  routine.implementation = {function, implementation.arguments};
  routine.type =
      types.callOf(specializer.resolveWritten(
                       symbolTypeOf(context, function->type), function.module),
                   arguments);
  routine.isLibrary = isInLibrary(implementation);
  llvm::SaveAndRestore nested(depth, depth + 1);
  routine.isCutShort = !routine.isLibrary && depth > maxBuildDepth;
  build(routine);
  routine.isFinished = true;
  return routine;
}

/// Text is much code, and has no numbers worth looking for.
static bool handlesText(const Context &context, const Call &call) {
  auto isText = [&](const Passed &passed) {
    TypeNode node = context[context[passed.type].is(TypeKind::Address)
                                ? context[passed.type][0]
                                : passed.type];
    return node.is(TypeKind::Named) &&
           llvm::is_contained<StringRef>(
               {"String", "DefaultStringInterpolation", "Hasher"},
               context[node.name()]);
  };
  return llvm::any_of(call.arguments, isText) ||
         llvm::any_of(call.results, isText);
}

static bool isKnownFunction(Node *value) {
  value = stripConversions(value);
  if (value->is(Opcode::DifferentiableFunction))
    return isKnownFunction((*value)[0]);
  return value->is(NodeKind::Closure) || value->is(NodeKind::Function) ||
         findKeyPath(value);
}

const Routine *Optimizer::chooseInlined(const Node &call, bool isInLoop,
                                        size_t &budget) {
  constexpr size_t small = 40, large = 1000;
  absl::StatusOr<Implementation> callee = resolve(call);
  if (!callee.ok() || callee->specializedType ||
      depth > (isInLibrary(*callee) ? 2 * maxBuildDepth : maxBuildDepth) ||
      (options.keepsCallsOf && options.keepsCallsOf(*callee)))
    return nullptr;
  bool mustInline = call.call->isCoroutine,
       takesClosure =
           llvm::any_of(llvm::drop_begin(call.operands), isKnownFunction);
  if (!mustInline && !takesClosure && isInLibrary(*callee) &&
      handlesText(context, *call.call))
    return nullptr;
  const Routine &routine = routineOf(*callee);
  if (!routine.graph || routine.isRecursive ||
      routine.type->arguments.size() + 1 != call.operands.size() ||
      ((routine.opensExistential || routine.isCutShort) && !mustInline))
    return nullptr;
  if (mustInline || routine.size <= (takesClosure ? large : small))
    return &routine;
  if (!(isInLoop || routine.hasLoop) ||
      routine.size > std::min(budget, routine.isLibrary ? 3 * small : large))
    return nullptr;
  budget -= routine.size;
  return &routine;
}

Node *Optimizer::inlineCall(NodeBuilder &builder, const Graph &callee,
                            const Call &type, ArrayRef<Node *> arguments) {
  GraphCloner cloner(builder);
  for (auto [parameter, argument] :
       llvm::zip(callee.entry()->parameters, arguments))
    cloner.values[parameter] = argument;
  cloner.blocks[callee.entry()] = builder.block;
  cloner.clone(callee.blocks);
  BasicBlock *exit = callee.exit();
  builder.block = exit ? cloner.blocks[exit] : builder.graph.addBlock();
  if (!exit)
    return builder.graph.undefined(types.resultOf(type));
  SmallVector<Node *, 2> results =
      std::exchange(builder.block->terminator, nullptr)->operands;
  if (!type.throws())
    return results[0];
  if (results.size() == 1)
    results.append(
        {builder.graph.undefined(type.error ? type.error : types.unit),
         builder.boolean(false)});
  return builder.compose(types.resultOf(type), results);
}

Node *Optimizer::callDirectly(NodeBuilder &builder, const Node &closure,
                              ArrayRef<Node *> arguments) {
  SmallVector<Node *> all(arguments);
  ArrayRef<Node *> captures = ArrayRef(closure.operands).drop_front();
  for (auto [capture, passed] : llvm::zip(
           captures,
           ArrayRef(closure.call->arguments).take_back(captures.size()))) {
    Node *&argument = all.emplace_back(capture);
    bool isAddress = types.rules.isAddress(capture->type);
    if (passed.isOwned() && isAddress)
      builder.copy(capture,
                   argument = builder.slot(types.pointeeOf(capture->type)),
                   Initializes);
    else if (passed.isOwned())
      builder.retain(capture);
    if (isPassedIn(passed) && !isAddress)
      argument = builder.spill(capture);
  }
  return builder.call(closure[0], all,
                      types.argumentsIn(closure.substitutions));
}

static bool canCallDirectly(Types &types, const Node &closure,
                            const Node &call) {
  return closure.is(NodeKind::Closure) && !call.call->isCoroutine &&
         call.operands.size() + closure.operands.size() ==
             closure.call->arguments.size() + 2 &&
         !takesFromMemory(types, closure);
}

/// Passes by address what a call of a specialization passes directly.
Node *Optimizer::callGeneric(NodeBuilder &builder, const Node &call,
                             const Implementation &generic) {
  Node *callee = builder.function(generic.function);
  const Call &type =
      *types.callOf(callee->type, context.getList(generic.arguments));
  SmallVector<Node *> arguments(llvm::drop_begin(call.operands));
  Node *result = nullptr;
  if (type.arguments.size() == arguments.size() + 1 && type.results.empty() &&
      !type.throws())
    arguments.insert(arguments.begin(),
                     result =
                         builder.slot(types.pointeeOf(type.arguments[0].type)));
  if (type.arguments.size() != arguments.size() ||
      type.yields.size() != call.call->yields.size())
    return nullptr;
  for (auto [argument, passed] : llvm::zip(arguments, type.arguments))
    if (types.rules.isAddress(passed.type) &&
        !types.rules.isAddress(argument->type))
      argument = builder.spill(argument);
  Node *inner = builder.call(callee, arguments, generic.arguments);
  return result ? builder.load(result) : inner;
}

/// The value at an address within a constant global, or null.
Node *Optimizer::loadConstant(NodeBuilder &builder, Node *address) {
  if (address->is(NodeKind::PartAddress)) {
    Node *whole = loadConstant(builder, (*address)[0]);
    return whole ? builder.part(whole, address->index) : whole;
  }
  std::optional<Provided<Global>> global =
      address->is(Opcode::GlobalAddr)
          ? specializer.program.findGlobal(
                context.view(*address->phrase).symbol(), address->client)
          : std::nullopt;
  if (!global || !global->item.body ||
      !context.view(global->item.attributes).has(Flag::Let))
    return nullptr;
  absl::StatusOr<const Instance *> initializer =
      specializer.instantiate(global->item, global->module);
  return initializer.ok() ? importConstant(builder, (*initializer)->body)
                          : nullptr;
}

bool Optimizer::rewriteCalls(Graph &graph, size_t &budget, bool dispatches) {
  // Inlining stops where a function would grow without bound.
  constexpr size_t maxNodes = 1 << 20;
  Flow flow(graph);
  NodeBuilder builder(types, graph);
  bool hasChanged = false;
  std::function<Node *(Node &, bool)> rewriteCall =
      [&](Node &call, bool isInLoop) -> Node * {
    ArrayRef<Node *> arguments = ArrayRef(call.operands).drop_front();
    if (Node *closure = stripConversions(call[0]);
        canCallDirectly(types, *closure, call)) {
      Node *result =
          adaptResult(builder, callDirectly(builder, *closure, arguments),
                      *closure->call, *call.call);
      if (call.call->closure == Closure::Owned)
        builder.release(call[0]);
      return result;
    }
    if (Node *result = applyKeyPath(builder, call))
      return result;
    if (absl::StatusOr<Implementation> callee = resolve(call);
        callee.ok() && callee->specializedType)
      return callGeneric(builder, call, *callee);
    if (const Routine *routine = call.call->isCoroutine
                                     ? nullptr
                                     : chooseInlined(call, isInLoop, budget))
      return adaptResult(
          builder,
          inlineCall(builder, *routine->graph, *routine->type, arguments),
          *routine->type, *call.call);
    return dispatches && !call.has(IsDispatched) ? dispatch(builder, call)
                                                 : nullptr;
  };
  builder.rewrite([&](Node *node) {
    Node *result = nullptr;
    if (node->is(NodeKind::Call) && graph.numNodes() < maxNodes &&
        (node->call->isCoroutine || !flow.isDoomed(node->block)))
      result = rewriteCall(*node, bool(flow.loopOf(node->block)));
    else if (node->is(NodeKind::Load))
      result = loadConstant(builder, (*node)[0]);
    // A specialization may yield a value where the generic function yields its
    // address.
    else if (node->is(NodeKind::Extract) && (*node)[0]->is(NodeKind::Call) &&
             !types.rules.isAddress(node->type) &&
             types.rules.isAddress(
                 types.rules.elementOf((*node)[0]->type, node->index)))
      result = builder.load(builder.part((*node)[0], node->index));
    if (result)
      Graph::replace(node, result);
    hasChanged |= result != nullptr;
    return result != nullptr;
  });
  graph.commit();
  return inlineCoroutines(graph) || hasChanged;
}

void Optimizer::optimize(Graph &graph, size_t budget) {
  constexpr unsigned maxRounds = 32;
  // Without a budget it is for the lanes of vectors.
  size_t maxUnrolled = budget ? 1200 : 160;
  bool isHot = budget, isSimple = false;
  for (unsigned round = 0; round < maxRounds; ++round) {
    if (rewriteCalls(graph, budget, !options.dispatchesLate) ||
        (options.dispatchesLate && isHot && isSimple &&
         rewriteCalls(graph, budget, true))) {
      isSimple = false;
      continue;
    }
    if (isSimple &&
        (graph.blocks.size() == 1 || !unrollLoops(types, graph, maxUnrolled)))
      break;
    simplify(types, graph);
    isSimple = true;
  }
  if (!isSimple)
    simplify(types, graph);
  if (!isHot)
    return;
  forwardCounts(types, graph);
  hoistUniqueness(types, graph);
  simplify(types, graph);
  hoistInvariants(types, graph);
  foldNodes(types, graph);
  if (hoistArrayLoads(types, graph)) {
    simplify(types, graph);
    hoistInvariants(types, graph);
    foldNodes(types, graph);
  }
}
