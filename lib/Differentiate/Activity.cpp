// Propagates variation forward through linear nodes, and into callees.

#include "Activity.h"
#include "witness/IR/TypePrinter.h"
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
          activity.variedLocations.insert(node->substitutions);
    mark(node, isOp(node, LinearOp::Fresh) || isOp(node, LinearOp::Own) ||
                   isOp(node, LinearOp::Locate));
    if (isOp(node, LinearOp::Advance) || isOp(node, LinearOp::HandleOf) ||
        isOp(node, LinearOp::Read) || node->has(IsLent))
      work.push_back((*node)[0]);
    work.append(incomingValuesOf(node));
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
  if (node->is(Opcode::GlobalAddr) &&
      activity.shadows.hides(activity.types.pointeeOf(node->type)))
    activity.hasChanged |= !std::exchange(activity.usesGlobalObjects, true) &&
                           !activity.variedLocations.empty();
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
                                graph.entry()->parameters.back(), number,
                                made.flags & OnStack);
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
  optimizer.optimize(graph, /*budget=*/1);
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

std::optional<Refusal> Activity::findComputingDeinitializer() {
  for (TypeId key : llvm::to_vector(variedLocations)) {
    TypeId owner =
        context[key].is(TypeKind::Member) ? context[key][0] : TypeId();
    std::optional<Implementation> found =
        owner && !types.specializer.isFromLibrary(owner)
            ? types.specializer.findDeinitializer(owner)
            : std::nullopt;
    const Routine *routine = found ? &optimizer.routineOf(*found) : nullptr;
    if (routine && routine->graph &&
        summarize(linearizedOf(*routine),
                  Mask(inputLeavesOf(shadows, *routine->type).size()))
            .hasEffects)
      return Refusal{"the 'deinit' of '" + spell(context, owner) +
                         "', which stores what varies",
                     routine->graph->entry()->terminator->origin,
                     {},
                     "do that in a method"};
  }
  return std::nullopt;
}
