// Generates a JVP or a VJP, with the types that Swift gives it and its linear
// map.

#include "Generator.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

Generator::Generator(eval::LinkedProgram &program,
                     witness::Specializer &specializer, Exporter &exporter,
                     TypeId signature, bool hasSources)
    : program(program),
      careful(specializer, {signature,
                            [this](const Implementation &callee) {
                              const Function &function = callee.function.item;
                              return isStandIn(callee) ||
                                     rules.hasHandWritten(function.name) ||
                                     (isNonVarying(context, function) &&
                                      !libraryNameOf(*callee.function.module));
                            },
                            /*freezes=*/true, /*dispatchesLate=*/true,
                            /*mayHaveForwarded=*/!hasSources}),
      plain(specializer, {signature,
                          [this](const Implementation &callee) {
                            return isStandIn(callee);
                          }}),
      rules(program, types), output(plain, shadows, exporter) {}

/// The output may be linked with the real library, which hashes and prints in
/// its own way.
bool Generator::isStandIn(const Implementation &callee) const {
  return program.isSupplement(callee.function.module) &&
         !FunctionType::decode(context, callee.function->type)
              ->hasAnyOf(context, Modifier::YieldOnce);
}

SmallVector<Position> ad::positionsOf(const Derivation &derivation,
                                      const Call &type) {
  const Context &context = derivation.types.context;
  auto firstParameter = uint32_t(type.arguments.size() - type.numParameters);
  SmallVector<Position> results, positions;
  std::array<uint32_t, 2> counts{};
  for (TypeId entry : derivation.base.results)
    if (Slot slot = Slot::decode(context, entry);
        slot.role == Slot::Role::Value)
      results.push_back({slot.isIndirect(), counts[slot.isIndirect()]++});
  for (uint32_t index = firstParameter; index < type.arguments.size(); ++index)
    if (isInout(type.arguments[index]))
      results.push_back({true, index});
  for (const Selected &selected : derivation.selected)
    positions.push_back(selected.isParameter
                            ? Position{true, firstParameter + selected.index}
                            : results[selected.index]);
  return positions;
}

Node *ad::addressAt(NodeBuilder &builder, Position position, const Call &type,
                    ArrayRef<Node *> arguments, Node *result) {
  Node *value = position.isArgument ? arguments[position.index]
                : type.throws()     ? builder.part(result, 0)
                                    : result;
  if (!position.isArgument && type.results.size() > 1)
    value = builder.part(value, position.index);
  return builder.types.rules.isAddress(value->type) ? value
                                                    : builder.spill(value);
}

Derivation Generator::derivationOf(const Call &type,
                                   const Configuration &configuration) {
  return {types.rules.types, *FunctionType::decode(context, type.callee),
          configuration, types.environment.signatureType};
}

const Function *Generator::transposeOf(const Rule &rule, DerivativeKind kind,
                                       const Node &call) {
  const FunctionName &other = rule.derivatives[kind == DerivativeKind::JVP];
  auto [entry, isNew] =
      transposes.try_emplace({other, context.getList(rule.arguments), kind});
  Function &function = entry->second;
  if (!isNew)
    return &function;
  Implementation original = *careful.resolve(call);
  TypeId type =
      derivationOf(*careful.routineOf(original).type, rule.configuration)
          .derivativeType(kind);
  function = output.declare(context[other.name] + "_" + spell(kind),
                            *FunctionType::decode(context, type),
                            !original.arguments.empty());
  std::string mapName =
      (context[other.name] +
       (kind == DerivativeKind::JVP ? "_differential" : "_pullback"))
          .str();
  return buildDerivative(
             {original, rule.configuration, kind, rule, function, mapName})
             ? &function
             : nullptr;
}

std::pair<Node *, Node *>
Generator::callRule(NodeBuilder &builder, const Rule &rule, DerivativeKind kind,
                    const Call &type, ArrayRef<Node *> arguments,
                    const Node *call) {
  Node *both;
  if (rule.isBundle) {
    Node *bundle = stripConversions((*call)[0]);
    bundle = bundle->is(Opcode::DifferentiableFunctionExtract) ? (*bundle)[0]
                                                               : (*call)[0];
    TypeId derivative = types.reduce(
        types.rules.unbundle(bundle->type, kind, types.environment));
    if (!derivative) {
      refusal = {
          "a call of a function value whose derivatives' types are not known",
          call->origin};
      return {};
    }
    both = builder.call(
        builder.other(Opcode::DifferentiableFunctionExtract, derivative,
                      kind == DerivativeKind::JVP ? "[jvp] %" : "[vjp] %",
                      bundle),
        arguments);
  } else if (rule.has(kind)) {
    const FunctionName &name = rule.derivatives[size_t(kind)];
    TypeId original = name.kind == FunctionName::Kind::Derivative
                          ? name.type
                          : stripConversions((*call)[0])->type;
    absl::StatusOr<TypeId> derivative =
        types.specializer.typeSystem.derivativeType(original,
                                                    rule.configuration, kind);
    if (!derivative.ok()) {
      refusal = {"a call whose derivative's type is not known: " +
                     messageOf(derivative.status()).str(),
                 builder.origin};
      return {};
    }
    // A method is looked up in its object, at run time.
    Node *callee = builder.function(
        name, context.canonical(*derivative),
        name.kind == FunctionName::Kind::Derivative
            ? ArrayRef<Node *>()
            : ArrayRef(stripConversions((*call)[0])->operands));
    both = builder.call(
        callee, arguments,
        ArrayRef(rule.arguments)
            .take_front(countGenericParameters(context, callee->type)));
    both->flags |= IsDispatched;
  } else if (const Function *transposed = transposeOf(rule, kind, *call)) {
    both = output.call(builder, *transposed, arguments);
  } else {
    refusal->path.emplace_back(
        call->origin,
        "for the " + spell(kind).upper() +
            " of this call, which is made from its other derivative");
    return {};
  }

  Node *direct = type.throws() ? builder.part(both, 0) : both;
  SmallVector<Node *> results;
  for (uint32_t index = 0; index < type.results.size(); ++index)
    results.push_back(builder.part(direct, index));
  Node *result =
      results.size() == 1 ? results[0] : builder.compose(type.result, results);
  if (type.throws())
    result =
        builder.compose(types.resultOf(type),
                        {result, builder.part(both, 1), builder.part(both, 2)});
  return {result,
          results.empty() ? direct : builder.part(direct, results.size())};
}

/// A linear map's own pullback is its transpose. So this runs the rule's other
/// map, on any tangents of the right shapes.
Node *Generator::markTransposed(ShadowBuilder &builder, const Request &request,
                                const Derivation &derivation, const Call &type,
                                ArrayRef<Node *> arguments) {
  DerivativeKind other = request.kind == DerivativeKind::JVP
                             ? DerivativeKind::VJP
                             : DerivativeKind::JVP;
  MapType mapType(shadows, derivation, other);
  SmallVector<Position> positions = positionsOf(derivation, type);
  SmallVector<Node *> tangents;
  for (TypeId tangent : mapType.tangents)
    tangents.push_back(builder.slot(tangent));
  auto markInputs = [&](size_t first, size_t end, Node *result) {
    for (size_t index = first; index < end && mapType.isInput(index); ++index) {
      TangentConverter(builder, plain)
          .makeDense(
              addressAt(builder, positions[index], type, arguments, result),
              tangents[index]);
      builder.op(LinearOp::MarkSource, {}, tangents[index], index);
    }
  };
  markInputs(0, mapType.numParameters, nullptr);
  auto [result, map] =
      callRule(builder, *request.rule, other, type, arguments, nullptr);
  if (!map)
    return nullptr;
  builder.choose(type.throws() ? builder.part(result, 2)
                               : builder.boolean(false),
                 nullptr, [&, result = result, map = map] {
                   markInputs(mapType.numParameters, tangents.size(), result);
                   mapType.call(builder, map, tangents);
                   builder.release(map);
                   for (auto [index, tangent] : llvm::enumerate(tangents))
                     if (!mapType.isInput(index)) {
                       builder.op(LinearOp::MarkSink, {}, tangent, index);
                       builder.destroy(tangent);
                     }
                 });
  return result;
}

/// The `debug_value` that names an argument.
std::optional<Origin> Generator::declarationOf(const Routine &routine,
                                               uint32_t argument) {
  const Implementation &own = routine.implementation;
  if (!own.function->body)
    return std::nullopt;
  absl::StatusOr<const Instance *> instance = types.specializer.instantiate(
      own.function.item, own.function.module, own.arguments);
  if (instance.ok())
    for (const Op &op : (*instance)->body.opsOf(BlockId(0)))
      if (op.opcode() == Opcode::DebugValue &&
          op.operand(0).value == (*instance)->body.argument(argument))
        return Origin{*instance, &op};
  return std::nullopt;
}

std::unique_ptr<Graph> Generator::buildMarked(const Request &request,
                                              const Routine &original,
                                              const Derivation &derivation) {
  const Call &type = *original.type;
  auto graph = std::make_unique<Graph>();
  ShadowBuilder builder(shadows, *graph);
  if (original.graph)
    original.graph->forEachNode([&](Node *node) {
      builder.origin = builder.origin.op ? builder.origin : node->origin;
    });
  SmallVector<Node *> arguments;
  for (auto [own, passed] : llvm::zip(
           types.callOf(request.derivative.type)->arguments, type.arguments)) {
    Node *&argument =
        arguments.emplace_back(graph->addParameter(graph->entry(), own.type));
    // The derivatives of a thunk take its callee as a `@differentiable`
    // function.
    if (TypeId inner = own.type != passed.type
                           ? types.rules.unbundle(own.type, std::nullopt,
                                                  types.environment)
                           : TypeId())
      argument = builder.other(Opcode::DifferentiableFunctionExtract, inner,
                               "[original] %", argument);
  }

  Node *result;
  if (request.rule) {
    if (!(result =
              markTransposed(builder, request, derivation, type, arguments)))
      return nullptr;
  } else {
    SmallVector<Position> positions = positionsOf(derivation, type);
    for (auto [index, selected, position] :
         llvm::enumerate(derivation.selected, positions)) {
      if (!selected.isParameter)
        continue;
      Node *address = addressAt(builder, position, type, arguments, nullptr),
           *mark = builder.op(LinearOp::MarkSource, {}, address, index);
      mark->origin =
          declarationOf(original, position.index).value_or(mark->origin);
      if (selected.index < request.parameterNames.size())
        mark->name = context.getName(request.parameterNames[selected.index]);
      if (address != arguments[position.index])
        arguments[position.index] = builder.load(address);
    }
    result = careful.inlineCall(builder, *original.graph, type, arguments);
    if (BasicBlock *exit = original.graph->exit(); exit && !exit->nodes.empty())
      builder.origin = exit->nodes.back()->origin;
    builder.choose(
        type.throws() ? builder.part(result, 2) : builder.boolean(false),
        nullptr, [&] {
          for (auto [index, selected, position] :
               llvm::enumerate(derivation.selected, positions))
            if (!selected.isParameter)
              builder.op(LinearOp::MarkSink, {},
                         addressAt(builder, position, type, arguments, result),
                         index);
        });
  }
  builder.ret(result, type);
  graph->commit();
  return graph;
}

/// After the tangents, it takes its captures, and then these fields if it needs
/// a state.
static SmallVector<Tape::Field, 4> capturedFields(bool isBackwards) {
  return {isBackwards ? Tape::Cursor : Tape::FirstCursor,
          isBackwards ? Tape::Start : Tape::FirstLimit, Tape::NumHandles,
          Tape::Kept};
}

std::pair<Function, Residuals>
Generator::buildOwnMap(const Request &request, Graph &graph,
                       const MapType &type, TypeId mapType, bool &usesState) {
  const Call &call = *types.callOf(mapType);
  FunctionType written = *FunctionType::decode(context, call.callee);
  auto map = std::make_unique<Graph>();
  NodeBuilder builder(types, *map);
  for (const Passed &passed : call.arguments)
    map->addParameter(map->entry(), passed.type);
  SmallVector<Node *> arguments = llvm::to_vector(map->entry()->parameters);
  MapBuilder::Ends ends;
  for (TypeId tangent : type.tangents)
    ends.addresses.push_back(builder.slot(tangent));
  size_t numIndirect = arguments.size() - type.parameters.size();
  for (auto [index, tangent] : llvm::enumerate(type.parameters)) {
    Node *argument = arguments[numIndirect + index];
    const Passed &passed = call.arguments[numIndirect + index];
    builder.copy(types.rules.isAddress(passed.type) ? argument
                                                    : builder.spill(argument),
                 ends.addresses[tangent],
                 passed.isOwned() || isInout(passed) ? Takes | Initializes
                                                     : Initializes);
  }

  bool isBackwards = request.rule || request.kind == DerivativeKind::VJP;
  BasicBlock *start = map->addBlock();
  std::unique_ptr<MapBuilder> inner =
      (isBackwards ? makePullbackBuilder : makeDifferentialBuilder)(
          output, graph, *map, start, nullptr, ends);
  inner->run();
  for (auto [value, parameter] : inner->residuals.captures)
    written.parameters.push_back(parameter->type);

  // Each call has cells of its own, so several may run at once.
  usesState = inner->tape.isUsed() || !inner->residuals.keptArrays.empty() ||
              llvm::any_of(inner->residuals.captures, [&](const auto &capture) {
                return isOp(capture.first, LinearOp::Snapshot);
              });
  Tape tape(output, builder,
            inner->tape.isUsed() ? inner->tape.state() : nullptr);
  SmallVector<Node *> fields;
  for (Tape::Field field : usesState ? capturedFields(isBackwards)
                                     : SmallVector<Tape::Field, 4>()) {
    TypeId held = (*types.partsOf(Tape::stateTypeOf(types)))[field];
    fields.push_back(map->addParameter(map->entry(), held));
    written.parameters.push_back(context.getModified(
        field == Tape::Kept ? Modifier::Guaranteed : Modifier::None, held));
  }
  if (tape.isUsed())
    tape.initializeForMap(fields[0], fields[1], fields[2]);
  builder.branch(start);

  builder.block = inner->block;
  if (tape.isUsed())
    tape.destroy();
  for (auto [index, after] : llvm::enumerate(type.updated))
    if (after)
      builder.copy(ends.addresses[*after], arguments[numIndirect + index],
                   Takes | Initializes);
  SmallVector<Node *> direct;
  for (size_t next = 0;
       auto [entry, tangent] : llvm::zip(written.results, type.results))
    if (Slot::decode(context, entry).isIndirect())
      builder.copy(ends.addresses[tangent], arguments[next++],
                   Takes | Initializes);
    else
      direct.push_back(builder.load(ends.addresses[tangent]));
  builder.terminate(NodeKind::Return, builder.tuple(direct));
  map->commit();
  plain.optimize(*map);

  Function function =
      output.declare(request.mapName, written,
                     bool(signatureOf(context, request.derivative.type)));
  if (request.rule)
    plain.define(function, copyGraph(types, *map));
  output.define(function, std::move(map));
  return {function, std::move(inner->residuals)};
}

bool Generator::buildDerivative(const Request &request) {
  const Routine &original = careful.routineOf(request.original);
  if (!original.type || (!original.graph && !request.rule) ||
      original.type->isCoroutine || original.type->isAsync) {
    refusal = {original.type &&
                       (original.type->isCoroutine || original.type->isAsync)
                   ? "a function that suspends"
                   : "its body: " + original.obstacle,
               original.obstacleOrigin};
    if (StringRef(original.obstacle).contains("raw SIL"))
      refusal->remedy = "give the Swift source, or SIL from 'swiftc -emit-sil'";
    return false;
  }
  Derivation derivation = derivationOf(*original.type, request.configuration);
  MapType mapType(shadows, derivation, request.kind);
  if (llvm::is_contained(mapType.tangents, TypeId())) {
    refusal = {"a parameter or a result whose tangent type is not known"};
    return false;
  }
  std::unique_ptr<Graph> marked = buildMarked(request, original, derivation);
  if (!marked)
    return false;
  constexpr size_t budget = 2500;
  careful.optimize(*marked, budget);
  activity.linearize(*marked, nullptr);
  activity.settle(*marked);
  // What was generated before took no account of what varies in memory.
  if (!std::exchange(hasStarted, true) && activity.isParticular()) {
    variants.clear();
    transposes.clear();
  }
  if ((refusal = activity.findComputingDeinitializer()))
    return false;
  std::unique_ptr<Graph> graph =
      copyGraph(types, *roots.emplace_back(std::move(marked)));
  bool isBackwards = request.rule || request.kind == DerivativeKind::VJP;
  if (!prune(*graph, {}, {},
             isBackwards ? DerivativeKind::VJP : DerivativeKind::JVP) ||
      !finish(*graph))
    return false;

  const Call &own = *types.callOf(request.derivative.type);
  TypeId wanted = own.results.back().type;
  bool usesState = false;
  auto [map, residuals] =
      graph->exit() ? buildOwnMap(request, *graph, mapType, wanted, usesState)
                    : std::pair<Function, Residuals>();
  SweepBuilder sweep(output, *graph, nullptr);
  llvm::DenseMap<uint32_t, Node *> none;
  sweep.run(
      residuals, none, none,
      [&, &map = map, &residuals = residuals](Node &end) {
        Node *closure = sweep.slot(wanted);
        sweep.choose(
            own.throws() ? end[2] : sweep.boolean(false), nullptr, [&] {
              SmallVector<Node *> captures;
              for (auto [value, parameter] : residuals.captures)
                captures.push_back(sweep.capturedValueOf(value));
              for (Tape::Field field : usesState
                                           ? capturedFields(isBackwards)
                                           : SmallVector<Tape::Field, 4>())
                sweep.retain(
                    captures.emplace_back(sweep.load(sweep.tape.field(field))));
              sweep.store(sweep.reinterpret(
                              output.closure(sweep, map, captures), wanted),
                          closure);
            });
        if (sweep.tape.isUsed())
          sweep.tape.destroy();
        SmallVector<Node *> results;
        for (uint32_t index = 0; index + 1 < own.results.size(); ++index)
          results.push_back(
              own.results.size() == 2 ? end[0] : sweep.part(end[0], index));
        results.push_back(sweep.load(closure));
        end.operands[0] = sweep.tuple(results);
      });
  simplify(types, *graph);
  if (request.rule)
    plain.define(request.derivative, copyGraph(types, *graph));
  output.define(request.derivative, std::move(graph));
  return true;
}

std::optional<Refusal> Generator::generate(const Request &request) {
  hasStarted = false;
  activity.startDerivative();
  if (buildDerivative(request))
    output.publish(request.derivative.name);
  // What is unfinished, or holds only for this derivative, is of no use to the
  // next.
  if (refusal || activity.isParticular()) {
    variants.clear();
    transposes.clear();
    activity.forget();
  }
  return std::exchange(refusal, std::nullopt);
}
