// Generates the sweep and the map of a function that is called.

#include "Generator.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

const Variant *Generator::variantOf(const Linearized &function,
                                    const Mask &inputs, const Mask &wanted,
                                    DerivativeKind kind) {
  Mask needed = activity.outputsOf(function, inputs);
  for (size_t index = 0; index < needed.size(); ++index)
    needed[index] = needed[index] && wanted[index];
  auto [entry, isNew] = variants.try_emplace({&function, inputs, needed, kind});
  Variant &variant = entry->second;
  if (!isNew)
    return &variant;
  variant.type = function.type;
  for (auto [position, leaf] :
       llvm::enumerate(inputLeavesOf(shadows, *function.type)))
    if (inputs[position])
      variant.inputs.emplace_back(position, leaf);
  for (auto [position, leaf] :
       llvm::enumerate(outputLeavesOf(shadows, *function.type)))
    if (needed[position])
      variant.outputs.emplace_back(position, leaf);

  auto inout = [&](TypeId type) {
    return context.getModified(Modifier::Inout, type);
  };
  FunctionType sweep = *FunctionType::decode(context, function.type->callee),
               map;
  for (auto [position, leaf] : linearLeavesIn(variant.inputs, false))
    sweep.parameters.push_back(leaf.type);
  for (auto [position, leaf] : linearLeavesIn(variant.outputs, false))
    sweep.parameters.push_back(inout(leaf.type));
  bool isBackwards = kind == DerivativeKind::VJP;
  for (auto [position, leaf] :
       linearLeavesIn(isBackwards ? variant.outputs : variant.inputs))
    map.parameters.push_back(context.getModified(
        leaf.kind == Leaf::Kind::Opaque ? Modifier::In : Modifier::None,
        leaf.type));
  for (auto [position, leaf] :
       linearLeavesIn(isBackwards ? variant.inputs : variant.outputs))
    map.results.push_back(context.getModified(
        leaf.kind == Leaf::Kind::Opaque ? Modifier::Out : Modifier::None,
        leaf.type));
  for (FunctionType *type : {&sweep, &map})
    type->parameters.push_back(inout(Tape::stateTypeOf(types)));
  variant.sweep =
      output.declare(context[function.name] + "_" + spell(kind) + "_sweep",
                     sweep, /*isGeneric=*/true);
  variant.map = output.declare(
      context[function.name] + (isBackwards ? "_pullback" : "_differential"),
      map, /*isGeneric=*/true);
  return buildVariant(variant, function, inputs, kind) ? &variant : nullptr;
}

bool Generator::buildVariant(Variant &variant, const Linearized &function,
                             const Mask &inputs, DerivativeKind kind) {
  std::unique_ptr<Graph> graph = copyGraph(types, *function.graph);
  Mask needed(outputLeavesOf(shadows, *function.type).size());
  for (auto [position, leaf] : variant.outputs)
    needed[position] = true;
  if (!prune(*graph, inputs, needed, kind) || !finish(*graph))
    return false;

  bool isBackwards = kind == DerivativeKind::VJP;
  auto given = linearLeavesIn(isBackwards ? variant.outputs : variant.inputs),
       results = linearLeavesIn(isBackwards ? variant.inputs : variant.outputs);
  auto map = std::make_unique<Graph>();
  NodeBuilder builder(types, *map);
  MapBuilder::Ends ends;
  llvm::DenseMap<uint32_t, Node *> addresses;
  for (auto [position, leaf] : results) {
    ends.results[position] = nullptr;
    if (leaf.kind == Leaf::Kind::Opaque)
      addresses[position] =
          map->addParameter(map->entry(), types.addressOf(leaf.type));
  }
  for (auto [position, leaf] : given)
    ends.given[position] =
        map->addParameter(map->entry(), leaf.kind == Leaf::Kind::Opaque
                                            ? types.addressOf(leaf.type)
                                            : leaf.type);
  TypeId stateType = types.addressOf(Tape::stateTypeOf(types));
  Node *state = map->addParameter(map->entry(), stateType);

  Residuals residuals;
  if (graph->exit()) {
    std::unique_ptr<MapBuilder> inner =
        (isBackwards ? makePullbackBuilder : makeDifferentialBuilder)(
            output, *graph, *map, map->entry(), state, ends);
    inner->run();
    inner->tape.storeCursor();
    builder.block = inner->block;
    residuals = std::move(inner->residuals);
    Tape tape(output, builder);
    // A pullback gives nothing for an input that is not needed, and a
    // differential takes none.
    for (auto [position, leaf] : given)
      if (Node *unused = isBackwards || leaf.kind != Leaf::Kind::Opaque
                             ? nullptr
                             : ends.given[position])
        builder.destroy(unused);
    SmallVector<Node *> direct;
    for (auto [position, leaf] : results)
      if (Node *result = ends.results[position];
          leaf.kind != Leaf::Kind::Opaque)
        direct.push_back(result ? result : builder.real(leaf.type, -0.0));
      else if (result)
        builder.copy(result, addresses[position], Takes | Initializes);
      else
        tape.initializeWithZero(addresses[position]);
    builder.terminate(NodeKind::Return, builder.tuple(direct));
  } else {
    builder.terminate(NodeKind::Unreachable, {});
  }
  map->commit();
  plain.optimize(*map);
  output.define(variant.map, std::move(map));

  llvm::DenseMap<uint32_t, Node *> integers, integerAddresses;
  for (auto [position, leaf] : linearLeavesIn(variant.inputs, false))
    integers[position] = graph->addParameter(graph->entry(), types.int64);
  for (auto [position, leaf] : linearLeavesIn(variant.outputs, false))
    integerAddresses[position] =
        graph->addParameter(graph->entry(), types.addressOf(types.int64));
  SweepBuilder(output, *graph, graph->addParameter(graph->entry(), stateType))
      .run(residuals, integers, integerAddresses, [](Node &) {});
  simplify(types, *graph);
  output.define(variant.sweep, std::move(graph));
  return true;
}
