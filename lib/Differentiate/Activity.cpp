// Propagates variation forward through linear nodes, and plans each call.

#include "Activity.h"
#include "witness/Support/Status.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

class Activity::Propagator {
public:
  Propagator(Activity &activity, const Graph &graph, const Mask &inputs)
      : activity(activity), graph(graph), inputs(inputs) {}

  Variation run() {
    do
      graph.forEachNode([&](Node *node) { visit(node); });
    while (std::exchange(hasChanged, false));
    return std::move(result);
  }

private:
  void mark(const Node *node, bool isVaried = true) {
    hasChanged |= isVaried && !std::exchange(result.isVaried[node], true);
  }
  bool anyVaries(ArrayRef<Node *> nodes) {
    return llvm::any_of(nodes, [&](Node *node) {
      return activity.shadows.isShadow(node->type) && result.varies(node);
    });
  }
  void markWritten(Node *handle);
  void visit(Node *node);
  void visitInvoke(Node *node);

  Activity &activity;
  const Graph &graph;
  const Mask &inputs;
  Variation result;
  NodeMap<char> isWritten;
  bool hasChanged = false;
};

/// Memory has cells from its start if anything that varies is written to it.
void Activity::Propagator::markWritten(Node *handle) {
  for (SmallVector<Node *> work{handle}; !work.empty();) {
    Node *node = work.pop_back_val();
    if (!node->block || std::exchange(isWritten[node], true))
      continue;
    if (isOp(node, LinearOp::Locate))
      activity.hasChanged |=
          activity.variedLocations.insert(node->substitutions).second;
    mark(node, isOp(node, LinearOp::Fresh) || isOp(node, LinearOp::Own) ||
                   isOp(node, LinearOp::Locate));
    if (isOp(node, LinearOp::Advance) || isOp(node, LinearOp::HandleOf) ||
        isOp(node, LinearOp::Read) || node->has(IsLent))
      work.push_back((*node)[0]);
    for (BasicBlock *from : node->is(NodeKind::Parameter)
                                ? node->block->predecessors
                                : ArrayRef<BasicBlock *>())
      work.push_back(
          (*from->terminator)[llvm::find(node->block->parameters, node) -
                              node->block->parameters.begin()]);
  }
}

void Activity::Propagator::visitInvoke(Node *node) {
  Mask given;
  for (Node *input : llvm::drop_begin(node->operands))
    given.push_back(result.varies(input));
  CallPlan &plan = result.plansByNode[node->id];
  if (plan.inputs != given)
    plan = activity.plan(*(*node)[0], given);
  mark(node, plan.kind != CallPlan::Kind::Nothing);
  if (const Call &type = *(*node)[0]->call; plan.callees.empty()) {
    activity.noteForeignFunctions(type.result);
    for (const Passed &passed :
         llvm::make_filter_range(type.arguments, isOutput))
      activity.noteForeignFunctions(passed.type);
  }
  result.hasEffects |= plan.hasEffects;
  for (Node *input : plan.rule ? node->operands : ArrayRef<Node *>())
    if (isOp(input, LinearOp::Own) && input->has(IsLent))
      markWritten(input);
}

void Activity::Propagator::visit(Node *node) {
  using enum LinearOp;
  if (node->is(NodeKind::Branch))
    for (auto [argument, parameter] :
         llvm::zip(node->operands, node->block->successors[0]->parameters))
      mark(parameter, anyVaries(argument));
  if (!node->is(NodeKind::Custom))
    return;
  switch (opOf(*node)) {
  case Input:
    return mark(node, inputs[node->bits]);
  case Result:
    result.outputs = Mask(node->operands.size());
    for (auto [index, output] : llvm::enumerate(node->operands))
      result.outputs[index] = result.varies(output);
    return mark(node);
  case Locate:
    return mark(node, activity.variedLocations.contains(node->substitutions));
  case Write:
  case Transfer:
  case UnpackCell:
    if (result.varies((*node)[isOp(node, Write) ? 3 : 2]))
      markWritten((*node)[0]);
    result.hasEffects |= node->has(IsAlwaysNeeded) && anyVaries(node->operands);
    return mark(node, anyVaries(node->operands));
  case Capture:
    activity.hasChanged |= activity.reachedSites.insert(node->bits).second &&
                           activity.hasDispatched;
    return mark(node);
  case Invoke:
    return visitInvoke(node);
  case Output:
    return mark(
        node, isOp((*node)[0], Invoke)
                  ? bool(result.plansByNode[(*node)[0]->id].outputs[node->bits])
                  : result.varies((*node)[0]));
  case Unsupported:
    mark(node, node->has(IsAlwaysVaried) ||
                   llvm::any_of(node->operands, [&](Node *input) {
                     return result.varies(input) && !isOp(input, Capture);
                   }));
    result.hasEffects |= node->has(IsAlwaysNeeded) && result.varies(node);
    return;
  case Sink:
  case Snapshot:
  case Captured:
  case CapturedAddress:
  case PositionOf:
    return mark(node);
  default:
    return mark(node, node->has(IsAlwaysVaried) || anyVaries(node->operands));
  }
}

Variation Activity::analyze(const Graph &graph, const Mask &inputs) {
  return Propagator(*this, graph, inputs).run();
}

void Activity::noteForeignFunctions(TypeId type) {
  if (!type || !context[type].has(HasLowering))
    return;
  if (const Call *call = types.callOf(type))
    hasChanged |= foreignFunctions.insert(call) && hasDispatched;
  else
    for (TypeId part : context[type].children())
      noteForeignFunctions(part);
}

void Activity::settle(const Graph &root) {
  foreignFunctions.clear();
  for (Node *parameter : root.entry()->parameters)
    noteForeignFunctions(parameter->type);
  for (hasChanged = false; analyze(root, {}), std::exchange(hasChanged, false);)
    ++round;
}

void Activity::forget() {
  summaries.clear();
  variedLocations.clear();
  reachedSites.clear();
  hasDispatched = false;
}

const Activity::Summary &Activity::summarize(const Linearized &function,
                                             const Mask &inputs) {
  Summary &summary = summaries[{&function, inputs}];
  summary.wasUsedEarly |= summary.isInProgress;
  if (std::exchange(summary.round, round) == round)
    return summary;
  summary.outputs.resize(outputLeavesOf(shadows, *function.type).size());
  llvm::SaveAndRestore nested(depth, depth + 1);
  summary.isInProgress = true;
  Variation variation = analyze(*function.graph, inputs);
  summary.isInProgress = false;
  // A function that never returns has no outputs.
  variation.outputs.resize(summary.outputs.size());
  for (size_t index = 0; index < summary.outputs.size(); ++index)
    variation.outputs[index] =
        variation.outputs[index] || summary.outputs[index];
  variation.hasEffects |= summary.hasEffects;
  hasChanged |= std::exchange(summary.wasUsedEarly, false) &&
                (variation.outputs != summary.outputs ||
                 variation.hasEffects != summary.hasEffects);
  summary.outputs = variation.outputs;
  summary.hasEffects = variation.hasEffects;
  return summary;
}

const Linearized &Activity::linearizedOf(const Routine &routine) {
  auto [entry, isNew] = routines.try_emplace(&routine);
  Linearized &function = entry->second;
  if (isNew) {
    function = {routine.implementation.function->name, routine.type,
                copyGraph(types, *routine.graph)};
    constexpr size_t budget = 1500;
    optimizer.optimize(*function.graph, routine.hasLoop ? budget : 1);
    linearize(*function.graph, routine.type);
  }
  return function;
}

/// Takes a call's arguments and then the closure, and calls what the site has
/// made.
const Linearized &Activity::adapterOf(uint32_t number, const Node &call) {
  auto [entry, isNew] = adapters.try_emplace({number, call.call});
  Linearized &adapter = entry->second;
  if (!isNew)
    return adapter;
  FunctionType type = *FunctionType::decode(context, call.call->callee);
  type.attributes = {names::conventionThin};
  type.parameters.push_back(context.getModified(
      types.isTrivial(call[0]->type) ? Modifier::None : Modifier::Guaranteed,
      call[0]->type));
  adapter = {context.getName("closure"), types.callOf(type.encode(context)),
             std::make_unique<Graph>()};

  Graph &graph = *adapter.graph;
  ShadowBuilder builder(shadows, graph);
  for (const Passed &argument : adapter.type->arguments)
    graph.addParameter(graph.entry(), argument.type);
  const Site &site = sites[number];
  Node made = *site.node;
  builder.origin = made.origin;
  ArrayRef<Node *> arguments = ArrayRef(graph.entry()->parameters).drop_back();
  Node *result;
  if (made.is(NodeKind::Closure)) {
    Node *captures = builder.op(LinearOp::Captured, site.captures,
                                graph.entry()->parameters.back(), number);
    for (auto [index, capture] : llvm::enumerate(made.operands))
      capture = capture->is(NodeKind::Function) && capture->operands.empty()
                    ? builder.add(*capture)
                : types.rules.isAddress(capture->type)
                    ? builder.op(LinearOp::CapturedAddress, capture->type,
                                 builder.part(captures, index),
                                 uint64_t(number) << 32 | index)
                    : builder.part(captures, index);
    result =
        adaptResult(builder, optimizer.callDirectly(builder, made, arguments),
                    *made.call, *call.call);
  } else {
    result = builder.call(builder.add(made), arguments);
    result = adaptResult(builder, result, *result->call, *call.call);
  }
  builder.ret(result, *adapter.type);
  graph.commit();
  optimizer.optimize(graph);
  linearize(graph, adapter.type);
  return adapter;
}

SmallVector<Node *, 2> Activity::capturesOf(NodeBuilder &builder,
                                            const Node &function,
                                            uint32_t site) {
  if (!function.is(NodeKind::Closure))
    return {};
  SmallVector<Node *> held;
  for (auto [index, type] :
       llvm::enumerate(*types.partsOf(sites[site].captures))) {
    Node *capture =
        type == types.unit ? builder.tuple({}) : latest(function[index]);
    held.push_back(types.rules.isAddress(capture->type)
                       ? builder.toPointer(capture)
                       : capture);
  }
  return {builder.compose(sites[site].captures, held)};
}

void Activity::addCallee(CallPlan &plan, const Linearized &callee) {
  // Only an adapter takes the callee's own two leaves.
  Mask inputs = plan.inputs;
  inputs.resize(inputLeavesOf(shadows, *callee.type).size());
  const Summary &summary = summarize(callee, inputs);
  for (size_t index = 0; index < plan.outputs.size(); ++index)
    plan.outputs[index] = plan.outputs[index] || summary.outputs[index];
  plan.hasEffects |= summary.hasEffects;
  plan.callees.push_back(&callee);
}

/// Generic code spells functions and metatypes in other ways than its
/// instances.
static bool passesAlike(const Context &context, ArrayRef<Passed> a,
                        ArrayRef<Passed> b) {
  return llvm::equal(a, b, [&](const Passed &x, const Passed &y) {
    return x.type == y.type ? x.isOwned() == y.isOwned()
                            : context[x.type].has(HasLowering) &&
                                  context[y.type].has(HasLowering) &&
                                  x.convention == y.convention;
  });
}

static bool mayCall(const Context &context, const Call &call,
                    const Call *type) {
  return type && !type->numGenericParameters &&
         passesAlike(context, type->arguments, call.arguments) &&
         passesAlike(context, type->results, call.results) &&
         (!type->throws() || call.throws());
}

void Activity::planDispatch(const Node &call, CallPlan &plan) {
  plan.kind = CallPlan::Kind::Dispatch;
  for (uint32_t number : llvm::to_vector(reachedSites)) {
    if (!mayCall(context, *call.call, types.callOf(sites[number].node->type)))
      continue;
    plan.sites.push_back(number);
    addCallee(plan, adapterOf(number, call));
  }
}

bool Activity::mayTouchLocations(const Node &call,
                                 const Implementation &callee) {
  if (variedLocations.empty())
    return false;
  if (!callee.function.module || !libraryNameOf(*callee.function.module))
    return true;
  std::function<bool(TypeId)> isOwn = [&](TypeId type) {
    const Nominal *nominal =
        type ? types.rules.types.catalog.find(type) : nullptr;
    return type && ((nominal && nominal->declaration &&
                     !types.specializer.isFromLibrary(type)) ||
                    llvm::any_of(context[type].children(), isOwn));
  };
  return isOwn(call.substitutions) ||
         (call.substitutions &&
          llvm::any_of(types.argumentsIn(call.substitutions),
                       [&](TypeId type) { return shadows.carries(type); }));
}

CallPlan Activity::plan(const Node &call, const Mask &inputs) {
  using enum CallPlan::Kind;
  const Call &type = *call.call;
  SmallVector<Leaf> outputs = outputLeavesOf(shadows, type);
  CallPlan plan{Nothing, inputs, Mask(outputs.size())};

  SmallVector<uint32_t> varied;
  bool passesMemory = false, passesObject = false;
  size_t next = 0;
  for (auto [index, argument] : llvm::enumerate(
           ArrayRef(type.arguments).take_back(type.numParameters))) {
    TypeId value = valueTypeOf(types, argument);
    bool isVaried = false;
    for (const Leaf &leaf : shadows.leavesOf(value))
      if (inputs[next++]) {
        isVaried |= leaf.kind != Leaf::Kind::Code;
        passesMemory |= leaf.isAliased || leaf.kind == Leaf::Kind::Code;
      }
    bool isObject =
        types.classOf(value) && !types.specializer.isFromLibrary(value);
    passesObject |= isObject;
    if (isVaried ||
        (isObject && llvm::any_of(variedLocations, [&](TypeId key) {
           return context[key].is(TypeKind::Member) &&
                  llvm::is_contained(types.specializer.ancestryOf(value),
                                     context[key][0]);
         })))
      varied.push_back(index);
  }
  bool hasCode = inputs[next], hasCaptures = inputs[next + 1];
  // What it makes needs a shadow even if nothing in it varies yet.
  bool makesMemory =
      llvm::any_of(outputs, [](const Leaf &leaf) { return leaf.isAliased; });

  absl::StatusOr<Implementation> callee = optimizer.resolve(call);
  if (callee.ok() && isNonVarying(context, callee->function.item))
    return plan;
  bool touches =
      callee.ok() ? mayTouchLocations(call, *callee) : !variedLocations.empty();
  if (!touches && !makesMemory &&
      (outputs.empty()
           ? !passesMemory &&
                 (varied.empty() ||
                  (callee.ok() && !passesObject && callee->function.module &&
                   libraryNameOf(*callee->function.module)))
           : varied.empty() && !hasCaptures && !passesMemory))
    return plan;

  constexpr unsigned maxDepth = 4096;
  const Routine *routine =
      callee.ok() && !callee->specializedType && depth < maxDepth
          ? &optimizer.routineOf(*callee)
          : nullptr;
  bool hasBody =
      routine && routine->graph &&
      inputLeavesOf(shadows, *routine->type).size() == next &&
      outputLeavesOf(shadows, *routine->type).size() == outputs.size();
  if (!varied.empty() && !(hasCaptures && !hasCode))
    plan.rule = rules.find(call, callee.ok() ? &*callee : nullptr, hasBody,
                           varied, shadows);
  if (plan.rule) {
    plan.kind = Rule;
    for (auto [index, leaf] : llvm::enumerate(outputs))
      plan.outputs[index] = leaf.kind != Leaf::Kind::Code;
  }
  hasDispatched |= hasCode;
  if (hasCode && (plan.rule || varied.empty() ||
                  llvm::none_of(foreignFunctions, [&](const Call *foreign) {
                    return mayCall(context, type, foreign);
                  }))) {
    planDispatch(call, plan);
    // Where no site is the callee it traps, and so the call must stay.
    plan.hasEffects |= !varied.empty();
  } else if (!plan.rule && hasBody) {
    addCallee(plan, linearizedOf(*routine));
    plan.kind = plan.hasEffects || llvm::is_contained(plan.outputs, true)
                    ? Body
                    : Nothing;
  } else if (!plan.rule && (!varied.empty() || hasCaptures)) {
    // The call that stays after a dispatch is for types that the program lacks.
    plan.kind = call.has(IsFallback) ? Dispatch : Unsupported;
    plan.outputs.assign(outputs.size(), plan.kind == Unsupported);
    plan.hasEffects = plan.kind == Dispatch || passesObject ||
                      (types.classOf(type.result) &&
                       !types.specializer.isFromLibrary(type.result));
    const Node *function = stripConversions(call[0]);
    std::string name = callee.ok()
                           ? quoteSymbol(context[callee->function->name])
                       : function->is(NodeKind::Function)
                           ? "'" + context[function->function->name].str() + "'"
                           : "a function value";
    plan.reason =
        "a call of " + name + ": " +
        (depth >= maxDepth           ? "calls are nested too deeply"
         : routine && routine->graph ? "its type does not fit the call"
         : routine
             ? routine->obstacle + ", and no derivative is registered for it"
         : function->is(NodeKind::Function)
             ? "which function that runs is not known, and it is not "
               "'@differentiable' in these arguments"
             : "it is not '@differentiable'");
  }
  return plan;
}
