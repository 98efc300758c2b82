// Keeps the linear nodes that both vary and are needed, and decides each call.

#include "Generator.h"
#include "witness/Link/Names.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

class Generator::Pruner : ShadowBuilder {
public:
  Pruner(Generator &generator, Graph &graph, const Mask &inputs,
         const Mask &needed, DerivativeKind kind)
      : ShadowBuilder(generator.shadows, graph), generator(generator),
        variation(generator.activity.analyze(graph, inputs)),
        users(findUsers(graph)), needed(needed), kind(kind) {}

  bool run();

private:
  /// What a call gives: its own result, and a shadow for each output.
  struct Outcome {
    Node *result;
    Shadow outputs;
  };

  void findNeeded();
  bool refuse(const Node &node, Refusal refusal);
  void tracePath(const Node &node);
  bool check(Node &node);
  bool rewriteCall(Node &call, Node &invoke);
  std::optional<Outcome> callVariant(const Node &invoke, const CallPlan &plan,
                                     const Linearized &callee,
                                     ArrayRef<Node *> arguments);
  std::optional<Outcome> applyRule(const Node &invoke, const Rule &rule);
  std::optional<Outcome> dispatch(const Node &invoke, const CallPlan &plan);
  Shadow inputsOf(const Node &invoke) {
    return llvm::to_vector<2>(
        llvm::map_range(llvm::drop_begin(invoke.operands), latest));
  }
  void lowerHandles();

  Generator &generator;
  Variation variation;
  NodeMap<SmallVector<Node *, 2>> users;
  const Mask &needed;
  const DerivativeKind kind;
  NodeMap<char> isNeeded;
  /// Of the needed parameters, from before their blocks are rewritten.
  NodeMap<SmallVector<Node *, 2>> incoming;
};

static bool writesCells(const Node *node) {
  return isOp(node, LinearOp::Write) || isOp(node, LinearOp::Transfer) ||
         isOp(node, LinearOp::UnpackCell);
}

void Generator::Pruner::findNeeded() {
  using enum LinearOp;
  SmallVector<Node *> work;
  auto need = [&](Node *node) {
    if (node->block && variation.varies(node) &&
        !std::exchange(isNeeded[node], true))
      work.push_back(node);
  };
  graph.forEachNode([&](Node *node) {
    if (node->is(NodeKind::Custom) &&
        (node->has(IsAlwaysNeeded) ||
         llvm::is_contained(
             {Result, Source, PositionOf, Captured, CapturedAddress, Snapshot},
             opOf(*node)) ||
         (isOp(node, Invoke) && variation.plansByNode[node->id].hasEffects)))
      need(node);
  });
  while (!work.empty()) {
    Node *node = work.pop_back_val();
    for (auto [position, operand] : llvm::enumerate(node->operands))
      if (!isOp(node, Result) || needed[position])
        need(operand);
    llvm::for_each(incoming[node] = incomingValuesOf(node), need);
    for (Node *user :
         node->type == shadows.handle ? users[node] : ArrayRef<Node *>())
      if (writesCells(user) && (*user)[0] == node)
        need(user);
  }
}

/// Searches back through what varies for the way that it came in.
void Generator::Pruner::tracePath(const Node &node) {
  llvm::DenseMap<const Node *, const Node *> later{{&node, nullptr}};
  SmallVector<const Node *> queue{&node};
  const Node *start = nullptr;
  for (size_t next = 0; next < queue.size() && !start; ++next) {
    const Node *at = queue[next];
    SmallVector<Node *> earlier(at->operands.begin(), at->operands.end());
    earlier.append(incoming[at]);
    llvm::copy_if(users[at], std::back_inserter(earlier), writesCells);
    for (Node *each : earlier)
      if (each->block && variation.varies(each) &&
          later.try_emplace(each, at).second)
        queue.push_back(each);
    start =
        isOp(at, LinearOp::Input) || isOp(at, LinearOp::Source) ? at : nullptr;
  }
  SmallVector<const Node *> way;
  for (const Node *at = start; at && at != &node; at = later[at])
    way.push_back(at);
  auto &path = generator.refusal->path;
  for (const Node *step : llvm::reverse(way))
    if (isOp(step, LinearOp::Source) && step->name)
      path.emplace_back(step->origin, "that depends on the parameter '" +
                                          context[step->name].str() + "'");
    else if (step->origin.op && !isOp(step, LinearOp::Input) &&
             step->origin.op !=
                 (path.empty() ? node.origin.op : path.back().first.op))
      path.emplace_back(step->origin, "it gets a value that is computed here");
}

bool Generator::Pruner::refuse(const Node &node, Refusal refusal) {
  refusal.origin = node.origin;
  generator.refusal = std::move(refusal);
  tracePath(node);
  return false;
}

bool Generator::Pruner::check(Node &node) {
  if (!isNeeded[&node])
    return true;
  if (isOp(&node, LinearOp::Unsupported))
    return refuse(node, {context[node.name].str()});
  if (isOp(&node, LinearOp::Invoke) &&
      variation.plansByNode[node.id].kind == CallPlan::Kind::Unsupported)
    return refuse(node, variation.plansByNode[node.id].refusal);
  return !writesCells(&node) || variation.varies(node[0]) ||
         refuse(node, {"a write through a pointer whose memory is not known"});
}

std::optional<Generator::Pruner::Outcome>
Generator::Pruner::callVariant(const Node &invoke, const CallPlan &plan,
                               const Linearized &callee,
                               ArrayRef<Node *> arguments) {
  Mask inputs = plan.inputs, wanted(plan.outputs.size());
  inputs.resize(inputLeavesOf(shadows, *callee.type).size());
  for (Node *user : users[&invoke])
    wanted[user->bits] = isNeeded[user];
  const Variant *variant = generator.variantOf(callee, inputs, wanted, kind);
  if (!variant) {
    Refusal &refusal = *generator.refusal;
    if (!refusal.origin.op)
      refusal.origin = invoke.origin;
    else if (invoke.origin.op)
      refusal.path.emplace_back(invoke.origin,
                                "in this call of '" +
                                    demangledName(context[callee.name]) + "'");
    return std::nullopt;
  }
  Shadow given = inputsOf(invoke), operands(arguments);
  for (auto [position, leaf] : variant->inputs)
    operands.push_back(given[position]);
  Node *call =
      op(LinearOp::CallVariant, types.resultOf(*callee.type), operands);
  call->data = variant;
  Outcome outcome{nullptr, zeros(outputLeavesOf(shadows, *invoke[0]->call))};
  for (auto [position, leaf] : variant->outputs)
    outcome.outputs[position] = outputs(call, leaf, position)[0];
  outcome.result = adaptResult(*this, call, *callee.type, *invoke[0]->call);
  return outcome;
}

std::optional<Generator::Pruner::Outcome>
Generator::Pruner::applyRule(const Node &invoke, const Rule &rule) {
  const Node &call = *invoke[0];
  const Call &type = *call.call;
  ArrayRef<Node *> arguments = ArrayRef(call.operands).drop_front();
  Derivation derivation = generator.derivationOf(type, rule.configuration);
  const MapType &mapType =
      generator.mapTypes.emplace_back(shadows, derivation, kind);
  SmallVector<Position> positions = positionsOf(derivation, type);
  auto countLeaves = [&](ArrayRef<Passed> all,
                         function_ref<bool(const Passed &)> counts) {
    size_t count = 0;
    for (const Passed &passed : all)
      count += counts(passed)
                   ? shadows.leavesOf(valueTypeOf(types, passed)).size()
                   : 0;
    return count;
  };

  TangentConverter converter(*this, generator.plain);
  Shadow given = inputsOf(invoke), operands{nullptr};
  llvm::SmallDenseMap<uint32_t, Node *> lent;
  for (Position position :
       ArrayRef(positions).take_front(mapType.numParameters)) {
    ArrayRef<Passed> passed = type.arguments;
    ArrayRef<Node *> shadow = ArrayRef(given).slice(
        countLeaves(passed.take_front(position.index), isInput),
        countLeaves(passed[position.index], isInput));
    bool isLent = shadow.size() == 1 && isInout(passed[position.index]) &&
                  shadow[0]->has(IsLent) && !type.throws();
    lent[position.index] = isLent ? shadow[0] : nullptr;
    operands.append(converter.toTangent(
        addressAt(*this, position, type, arguments, nullptr), shadow, isLent));
  }
  auto [result, map] =
      generator.callRule(*this, rule, kind, type, arguments, &call);
  if (!map)
    return std::nullopt;
  operands[0] = map;

  SmallVector<Leaf> leaves = outputLeavesOf(shadows, type);
  Place all = variables(leaves);
  write(all, zeros(leaves));
  choose(
      type.throws() ? part(result, 2) : boolean(false), nullptr,
      [&, result = result] {
        Node *apply = op(LinearOp::Apply, {}, operands);
        apply->data = &mapType;
        SmallVector<Shadow> tangents;
        for (size_t next = 0;
             TypeId tangent :
             ArrayRef(mapType.tangents).drop_front(mapType.numParameters))
          next += tangents
                      .emplace_back(outputs(
                          apply, shadows.leavesOfTangent(tangent), next))
                      .size();
        for (auto [position, tangent] :
             llvm::zip(ArrayRef(positions).drop_front(mapType.numParameters),
                       tangents)) {
          Node *address = addressAt(*this, position, type, arguments, result);
          if (types.classOf(address->type))
            unsupported("a registered derivative that gives an object", tangent,
                        {}, IsAlwaysNeeded);
          Place place = all;
          place.offset =
              position.isArgument
                  ? countLeaves(
                        ArrayRef(type.arguments).take_front(position.index),
                        isOutput)
                  : countLeaves(type.arguments, isOutput) +
                        countLeaves(
                            ArrayRef(type.results).take_front(position.index),
                            isInput);
          write(place, converter.toShadow(address, tangent,
                                          position.isArgument
                                              ? lent.lookup(position.index)
                                              : nullptr));
        }
      });
  return Outcome{result, read(all, leaves)};
}

std::optional<Generator::Pruner::Outcome>
Generator::Pruner::dispatch(const Node &invoke, const CallPlan &plan) {
  const Node &call = *invoke[0];
  SmallVector<Leaf> leaves = outputLeavesOf(shadows, *call.call);
  Place all = variables(leaves);
  Node *result = slot(call.type),
       *code = reinterpret(inputsOf(invoke).end()[-2], types.int64);
  BasicBlock *after = graph.addBlock();
  bool isRefused = false;
  auto finish = [&](std::optional<Outcome> outcome) {
    if ((isRefused |= !outcome))
      return;
    store(outcome->result, result);
    write(all, outcome->outputs);
    branch(after);
  };
  SmallVector<Node *> arguments(llvm::drop_begin(call.operands));
  arguments.push_back(call[0]);
  for (size_t index = 0; index < plan.sites.size() && !isRefused; ++index)
    choose(compute(Builtin::CmpEQ, {compute(Builtin::LShr, {code, integer(32)}),
                                    integer(plan.sites[index] + 1)}),
           [&] {
             finish(callVariant(invoke, plan, *plan.callees[index], arguments));
           });
  if (plan.rule && !isRefused) {
    finish(applyRule(invoke, *plan.rule));
  } else {
    // With nothing that varies, it is a call like any other.
    bool isVaried =
        llvm::any_of(llvm::zip(plan.inputs, inputLeavesOf(shadows, *call.call)),
                     [](auto pair) {
                       return std::get<0>(pair) &&
                              std::get<1>(pair).kind != Leaf::Kind::Code;
                     });
    if (isVaried || call.has(IsFallback)) {
      trapIf(boolean(true), "the derivative has no code for this callee");
      terminate(NodeKind::Unreachable, {});
    } else {
      finish(Outcome{add(call), zeros(leaves)});
    }
  }
  block = after;
  return isRefused ? std::nullopt
                   : std::optional(Outcome{load(result), read(all, leaves)});
}

bool Generator::Pruner::rewriteCall(Node &call, Node &invoke) {
  const CallPlan &plan = variation.plansByNode[invoke.id];
  std::optional<Outcome> outcome =
      plan.kind == CallPlan::Kind::Body
          ? callVariant(invoke, plan, *plan.callees[0],
                        ArrayRef(call.operands).drop_front())
      : plan.kind == CallPlan::Kind::Rule ? applyRule(invoke, *plan.rule)
                                          : dispatch(invoke, plan);
  if (!outcome) {
    tracePath(invoke);
    return false;
  }
  Graph::replace(&call, outcome->result);
  invoke.isErased = true;
  for (Node *user : users[&invoke])
    if (isNeeded[user])
      Graph::replace(user, outcome->outputs[user->bits]);
  return true;
}

/// A pointer's handle is in the upper half of a word, and its position is added
/// to that.
void Generator::Pruner::lowerHandles() {
  using enum LinearOp;
  graph.forEachNode([&](Node *node) {
    for (Node *&operand : node->operands)
      if (isZero(operand) && operand->type == shadows.handle)
        operand = integer(0);
  });
  graph.forEachNode([&](Node *node) {
    node->type = node->type == shadows.handle ? types.int64 : node->type;
  });
  Node *half = integer(32);
  auto handleOf = [&](Node *pointer) {
    return compute(
        Builtin::AShr,
        {compute(Builtin::Add, {pointer, integer(int64_t(1) << 31)}), half});
  };
  auto isNone = [&](Node *handle) {
    return compute(Builtin::CmpEQ, {handle, integer(0)});
  };
  rewrite([&](Node *node) {
    Node *value = nullptr,
         *first = node->operands.empty() ? nullptr : (*node)[0];
    if (isOp(node, Advance))
      value = compute(Builtin::Add,
                      {compute(Builtin::Shl, {first, half}), (*node)[1]});
    else if (isOp(node, HandleOf))
      value = handleOf(first);
    else if (isOp(node, PositionOf))
      value = compute(Builtin::Sub,
                      {first, compute(Builtin::Shl, {handleOf(first), half})});
    else if (isOp(node, CapturedAddress))
      value = toAddress(first, types.pointeeOf(node->type));
    if (value)
      Graph::replace(node, value);

    constexpr StringRef message =
        "the derivative cannot follow a write through this pointer";
    if (isOp(node, Write) && node->has(IsAlwaysNeeded) && (*node)[3]->block &&
        !isOp(first, Fresh) && !isOp(first, Locate))
      trapIf((*node)[3]->type == types.int64
                 ? compute(Builtin::And,
                           {isNone(first),
                            compute(Builtin::CmpNE, {(*node)[3], integer(0)})})
                 : isNone(first),
             message);
    if (isOp(node, Transfer))
      trapIf(compute(Builtin::And,
                     {isNone(first),
                      compute(Builtin::CmpNE,
                              {compute(Builtin::Mul, {(*node)[2], (*node)[4]}),
                               integer(0)})}),
             message);
    return value != nullptr;
  });
  graph.commit();
}

bool Generator::Pruner::run() {
  findNeeded();
  bool isSound = true;
  graph.forEachNode([&](Node *node) { isSound = isSound && check(*node); });
  if (!isSound)
    return false;

  graph.forEachNode([&](Node *node) {
    bool addsNothing = isOp(node, LinearOp::Write) && node->has(Fills) &&
                       !isNeeded[(*node)[3]];
    if (shadows.isShadow(node->type) && !isNeeded[node])
      Graph::replace(node, graph.undefined(node->type));
    else if (node->is(NodeKind::Custom) && (!isNeeded[node] || addsNothing))
      node->isErased = true;
  });
  rewrite([&](Node *node) {
    if (isOp(node, LinearOp::Sum) && llvm::any_of(node->operands, isZero))
      Graph::replace(node, sum((*node)[0], (*node)[1]));
    if (isOp(node, LinearOp::Capture))
      node->operands =
          generator.activity.capturesOf(*this, *(*node)[0], node->bits);
    for (Node *user : node->is(NodeKind::Call) && isSound
                          ? llvm::to_vector(users[node])
                          : SmallVector<Node *>())
      if (isOp(user, LinearOp::Invoke) && isNeeded[user])
        isSound = rewriteCall(*node, *user);
    return node->isErased;
  });
  if (!isSound)
    return false;
  graph.commit();
  // The conversions for registered derivatives are new.
  graph.forEachNode([&](Node *node) {
    isSound = isSound && (!isOp(node, LinearOp::Unsupported) ||
                          refuse(*node, {context[node->name].str()}));
  });
  promoteSlots(types, graph);
  lowerHandles();
  return isSound;
}

bool Generator::prune(Graph &graph, const Mask &inputs, const Mask &needed,
                      DerivativeKind kind) {
  return Pruner(*this, graph, inputs, needed, kind).run();
}
