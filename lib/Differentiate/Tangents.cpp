// Walks a value and its tangent side by side.

#include "Tangents.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

/// A type that holds itself would be walked without end.
static constexpr unsigned maxDepth = 10;

Node *ad::requirementOf(NodeBuilder &builder, StringRef member, TypeId self) {
  Types &types = builder.types;
  Context &context = types.context;
  StringRef protocol = member.split('.').first;
  FunctionName name{.kind = FunctionName::Kind::Requirement,
                    .name = context.getName(member),
                    .self = self};
  // Double has them all, and its tables have their Swift types.
  for (auto [table, module] :
       types.rules.types.catalog.find(types.named("Double"))->conformances)
    for (const Table::Entry &entry : table->entries)
      if (PhraseView phrase = context.view(entry.phrase);
          phrase.member() == name.name)
        name.type = context.canonical(phrase.formalType());

  TypeId parameter = context.getParameter({0, 0});
  auto passed = [&](Modifier convention) {
    return context.getModified(convention, parameter);
  };
  FunctionType type;
  type.attributes = {
      context.getName(("@convention(witness_method: " + protocol + ")").str())};
  type.signature =
      Signature{{context.getList(parameter)},
                {1},
                {context.getType(TypeKind::Conformance,
                                 {parameter, types.named(protocol)})}}
          .encode(context);
  if (protocol == "Differentiable") {
    type.parameters = {
        context.getModified(Modifier::InGuaranteed,
                            context.getMember(parameter, names::tangentVector)),
        passed(Modifier::Inout)};
  } else {
    type.parameters.assign(member.ends_with("getter") ? 0 : 2,
                           passed(Modifier::InGuaranteed));
    type.parameters.push_back(types.metatypeOf(parameter, Modifier::Thick));
    type.results = {passed(Modifier::Out)};
  }
  return builder.function(name, context.canonical(type.encode(context)));
}

MapType::MapType(Shadows &shadows, const Derivation &derivation,
                 DerivativeKind kind)
    : kind(kind) {
  ArrayRef<Selected> selected = derivation.selected;
  SmallVector<uint32_t> inoutParameters, inoutResults;
  for (auto [index, each] : llvm::enumerate(selected)) {
    tangents.push_back(shadows.tangentOf(each.slot.type));
    numParameters += each.isParameter;
    if (each.isParameter ? each.slot.isInout() : each.isSelectedInout)
      (each.isParameter ? inoutParameters : inoutResults).push_back(index);
  }
  LinearMap map = derivation.linearMap(kind);
  for (const MapSlot &slot : map.parameters) {
    uint32_t index = parameters.emplace_back(slot.source - selected.data());
    updated.emplace_back();
    for (auto [parameter, result] : llvm::zip(inoutParameters, inoutResults))
      if (index == parameter || index == result)
        updated.back() = index == parameter ? result : parameter;
  }
  for (const MapSlot &slot : map.results)
    results.push_back(slot.source - selected.data());
}

void MapType::call(NodeBuilder &builder, Node *map,
                   ArrayRef<Node *> addresses) const {
  Types &types = builder.types;
  const Call &type = *types.callOf(map->type);
  FunctionType written = *FunctionType::decode(types.context, type.callee);
  SmallVector<Node *> arguments, direct;
  for (auto [entry, tangent] : llvm::zip(written.results, results))
    (Slot::decode(types.context, entry).isIndirect() ? arguments : direct)
        .push_back(addresses[tangent]);
  ArrayRef<Passed> passed =
      ArrayRef(type.arguments).take_back(parameters.size());
  for (auto [how, tangent] : llvm::zip(passed, parameters))
    arguments.push_back(types.rules.isAddress(how.type)
                            ? addresses[tangent]
                            : builder.load(addresses[tangent]));
  Node *result = builder.call(map, arguments);
  for (auto [index, address] : llvm::enumerate(direct))
    builder.store(direct.size() == 1 ? result : builder.part(result, index),
                  address);
  for (auto [how, tangent, after] : llvm::zip(passed, parameters, updated))
    if (after)
      builder.copy(addresses[tangent], addresses[*after], Takes | Initializes);
    else if (!how.isOwned())
      builder.destroy(addresses[tangent]);
}

static bool areReal(ArrayRef<Leaf> leaves) {
  return llvm::all_of(
      leaves, [](const Leaf &leaf) { return leaf.kind == Leaf::Kind::Real; });
}

/// Whether a value's shadow is the leaves of its tangent as they are.
bool TangentConverter::isOwnTangent(TypeId type) {
  TypeId tangent = types.isFloat(type) ? type : shadows.tangentOf(type);
  ArrayRef<Leaf> leaves = shadows.leavesOf(type);
  return tangent &&
         ((tangent == type && areReal(leaves) &&
           areReal(shadows.leavesOfTangent(tangent))) ||
          (!types.partsOf(type) && !types.enumOf(type) && leaves.size() == 1 &&
           leaves[0].kind == Leaf::Kind::Opaque));
}

bool TangentConverter::isFlatArray(TypeId type) {
  TypeId element = types.arrayElementOf(type);
  ArrayRef<Leaf> leaves = shadows.leavesOf(element);
  return leaves.size() == 1 && isOwnTangent(element) &&
         shadows.storedTypeOf(leaves[0].type) == shadows.tangentOf(element);
}

/// The array that a value is or, as a DifferentiableView, wraps. Else null.
Node *TangentConverter::arrayIn(Node *address) {
  TypeId type = types.pointeeOf(address->type);
  if (types.context[type].is(TypeKind::Member) &&
      types.context[type].name() == names::differentiableView &&
      types.partsOf(type))
    address = builder.part(address, 0);
  TypeId tangent = shadows.tangentOf(type);
  bool hasView = tangent && types.partsOf(tangent) &&
                 types.partsOf(tangent)->size() == 1 &&
                 types.arrayElementOf(types.partsOf(tangent)->front());
  return hasView && types.arrayElementOf(types.pointeeOf(address->type))
             ? address
             : nullptr;
}

/// Of a copy, since taking a payload out spoils its enum. The caller destroys
/// it.
Node *TangentConverter::payloadOf(Node *address) {
  TypeId type = types.pointeeOf(address->type);
  uint32_t index = *types.enumOf(type)->find("some");
  Node *copy = builder.slot(type);
  builder.copy(address, copy, Initializes);
  return builder.add(NodeKind::PayloadAddress,
                     types.addressOf(types.payloadOf(type, index)), copy,
                     index);
}

/// The Optional that a value is or, as an Optional's tangent, wraps. Else null.
static Node *optionalIn(ShadowBuilder &builder, Node *address) {
  const Context &context = builder.context;
  TypeNode node = context[builder.types.pointeeOf(address->type)];
  if (node.is(TypeKind::Member) && node.name() == names::tangentVector &&
      context[node[0]].isNamed(names::optional))
    return builder.part(address, 0);
  return node.isNamed(names::optional) ? address : nullptr;
}

std::optional<SmallVector<TangentConverter::Member>>
TangentConverter::matchMembers(Node *address) {
  TypeId type = types.pointeeOf(address->type),
         tangent = shadows.tangentOf(type);
  const Aggregate *wanted =
      tangent && types.partsOf(tangent) && !shadows.isOpaqueTangent(tangent)
          ? types.rules.aggregateOf(tangent)
          : nullptr;
  if (!wanted || types.enumOf(type) || depth > maxDepth)
    return std::nullopt;
  SmallVector<Member> members;
  uint32_t offset = 0;
  for (auto [tangentIndex, part] : llvm::enumerate(*types.partsOf(tangent))) {
    size_t numFound = members.size();
    for (TypeId owner : types.specializer.ancestryOf(type)) {
      const Aggregate *aggregate = types.rules.aggregateOf(owner);
      std::optional<uint32_t> index =
          aggregate ? aggregate->find(wanted->members[tangentIndex].name)
                    : std::nullopt;
      TypeId stored =
          index ? types.reduce(aggregate->members[*index].type) : TypeId();
      if (!index || members.size() != numFound ||
          shadows.tangentOf(stored) != part)
        continue;
      Node *member =
          types.classOf(owner)
              ? builder.add(NodeKind::FieldAddress, types.addressOf(stored),
                            builder.reinterpret(builder.load(address), owner),
                            *index)
              : builder.part(address, *index);
      members.push_back(
          {member, *index, uint32_t(tangentIndex), offset, owner, part});
    }
    if (members.size() == numFound)
      return std::nullopt;
    offset += shadows.leavesOfTangent(part).size();
  }
  return members;
}

static void appendReals(ShadowBuilder &builder, Node *value,
                        SmallVectorImpl<Node *> &reals) {
  if (builder.types.isFloat(value->type))
    reals.push_back(value);
  else if (std::optional<ArrayRef<TypeId>> parts =
               builder.types.partsOf(value->type))
    for (uint32_t index = 0; index < parts->size(); ++index)
      appendReals(builder, builder.part(value, index), reals);
}

static Node *composeReals(NodeBuilder &builder, TypeId type,
                          function_ref<Node *(TypeId)> next) {
  if (builder.types.isFloat(type))
    return next(type);
  SmallVector<Node *, 4> parts;
  for (auto [index, part] : llvm::enumerate(*builder.types.partsOf(type)))
    parts.push_back(composeReals(builder, part, next));
  return builder.compose(type, parts);
}

/// Differentiates `move(by:)` at no offset, if that is straight-line
/// arithmetic.
std::optional<TangentConverter::Jacobian>
TangentConverter::findJacobian(Node *address) {
  TypeId type = types.pointeeOf(address->type),
         tangent = shadows.tangentOf(type);
  auto isScalar = [&](const Leaf &leaf) {
    return leaf.kind == Leaf::Kind::Real && !types.isVector(leaf.type);
  };
  if (!tangent || !types.isTrivial(type) || !types.isLoadable(type) ||
      !llvm::all_of(shadows.leavesOf(type), isScalar) ||
      !llvm::all_of(shadows.leavesOfTangent(tangent), isScalar))
    return std::nullopt;
  Graph graph;
  ShadowBuilder probe(shadows, graph);
  Node *moved = probe.spill(graph.addParameter(graph.entry(), type));
  Node *offset = composeReals(probe, tangent, [&](TypeId real) {
    return graph.addParameter(graph.entry(), real);
  });
  probe.call(requirementOf(probe, "Differentiable.move", type),
             {probe.spill(offset), moved}, type);
  SmallVector<Node *> reals;
  appendReals(probe, probe.load(moved), reals);
  probe.terminate(NodeKind::Return, reals);
  graph.commit();
  optimizer.optimize(graph, /*budget=*/1000);
  if (graph.blocks.size() != 1 ||
      reals.size() != shadows.leavesOf(type).size() ||
      !llvm::all_of(graph.entry()->nodes, [](Node *node) {
        return node->effects() == Effects::None || node->is(NodeKind::Check);
      }))
    return std::nullopt;

  // With a unit for each leaf of the tangent, the linear nodes are what they
  // compute.
  ArrayRef<Node *> parameters = graph.entry()->parameters;
  Jacobian jacobian(reals.size());
  for (Node *varied : parameters.drop_front()) {
    GraphCloner cloner(builder);
    llvm::DenseMap<const Node *, Node *> slopes;
    cloner.values[parameters[0]] = builder.load(address);
    for (Node *parameter : parameters.drop_front())
      cloner.values[parameter] = builder.real(parameter->type, 0);
    slopes[varied] = builder.real(varied->type, 1);
    for (Node *node : graph.entry()->nodes) {
      Node copy = *node;
      for (Node *&operand : copy.operands)
        operand = cloner.map(operand);
      Node *value = builder.add(copy);
      cloner.values[node] = value;
      if (node->is(NodeKind::Freeze) ||
          llvm::none_of(
              node->operands,
              [&](Node *operand) { return slopes.lookup(operand); }) ||
          !shadows.carries(node->type))
        continue;
      Node *linear =
          types.isFloat(node->type) &&
                  (node->is(NodeKind::Builtin) || node->is(NodeKind::Math))
              ? (probe.block = graph.addBlock(),
                 probe.differentiate(
                     node,
                     [&](Node *operand) {
                       return slopes.lookup(operand)
                                  ? probe.op(LinearOp::Output,
                                             shadows.linear(operand->type),
                                             operand)
                                  : graph.undefined(
                                        shadows.linear(operand->type));
                     }))
              : nullptr;
      if (!linear)
        return std::nullopt;
      for (Node *step : probe.block->nodes) {
        Node each = *step;
        for (Node *&operand : each.operands)
          operand = cloner.map(operand);
        TypeId real =
            shadows.isLinear(step->type) ? shadows.plain(step->type) : TypeId();
        for (Node *&operand : each.operands)
          operand = shadows.isLinear(operand->type)
                        ? builder.real(shadows.plain(operand->type), 0)
                        : operand;
        Node *computed = !real                          ? builder.add(each)
                         : isOp(step, LinearOp::Output) ? slopes[(*step)[0]]
                         : isOp(step, LinearOp::Sum)
                             ? builder.compute(Builtin::FAdd, each.operands)
                         : isOp(step, LinearOp::Negate)
                             ? builder.compute(Builtin::FNeg, each.operands)
                         : isOp(step, LinearOp::Scale)
                             ? builder.compute(Builtin::FMul, each.operands)
                         : isOp(step, LinearOp::Choose)
                             ? builder.select(each[0], each[1], each[2])
                             : builder.resize(each[0], real);
        cloner.values[step] = computed;
      }
      slopes[node] = isZero(linear) ? nullptr : cloner.map(linear);
    }
    for (auto [row, real] :
         llvm::zip(jacobian, graph.entry()->terminator->operands))
      row.push_back(slopes.lookup(real));
  }
  return jacobian;
}

Node *TangentConverter::assemble(TypeId tangent, ArrayRef<Node *> leaves) {
  return shadows.isOpaqueTangent(tangent)
             ? leaves[0]
             : builder.op(LinearOp::Assemble, shadows.linear(tangent), leaves);
}

Shadow TangentConverter::disassemble(TypeId tangent, Node *whole) {
  return shadows.isOpaqueTangent(tangent)
             ? Shadow{whole}
             : builder.outputs(builder.op(LinearOp::Disassemble, {}, whole),
                               shadows.leavesOfTangent(tangent));
}

std::string TangentConverter::mismatchOf(TypeId type) {
  return "a value of type '" + spell(types.context, type) +
         "', whose tangent has neither its members' names nor a 'move(by:)' of "
         "plain arithmetic";
}

/// The product with a number of any width.
static Node *scaleBy(ShadowBuilder &builder, Node *shadow, Node *factor,
                     TypeId type) {
  auto resize = [&](TypeId to) {
    if (TypeId linear = builder.shadows.linear(to); shadow->type != linear)
      shadow = builder.op(LinearOp::Resize, linear, shadow);
  };
  resize(factor->type);
  if (factor != builder.real(factor->type, 1))
    shadow = builder.op(LinearOp::Scale, shadow->type, {shadow, factor});
  resize(type);
  return shadow;
}

Shadow TangentConverter::toShadow(Node *address, ArrayRef<Node *> tangent,
                                  Node *handle) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  TypeId type = types.pointeeOf(address->type);
  ArrayRef<Leaf> leaves = shadows.leavesOf(type);
  Shadow shadow = builder.zeros(leaves);
  if (isOwnTangent(type))
    return Shadow(tangent);

  if (Node *array = depth < maxDepth ? arrayIn(address) : nullptr) {
    array = builder.load(array);
    TypeId element = types.arrayElementOf(array->type),
           inner = shadows.tangentOf(element);
    Node *count = builder.add(NodeKind::ArrayCount, types.int64, array);
    bool isFlat = isFlatArray(array->type);
    TypeId packed = isFlat ? element : shadows.linear(inner);
    Node *cell =
        isFlat && handle ? handle : builder.fresh(packed, IsAlwaysVaried);
    builder.op(LinearOp::UnpackCell, {}, {cell, count, tangent[0]}, 0,
               IsAlwaysNeeded | (cell == handle ? IsLent : 0), packed);
    handle = isFlat ? cell : builder.fresh(element, IsAlwaysVaried);
    if (!isFlat)
      builder.repeat(count, [&](Node *index) {
        Node *whole = builder.read(builder.cells(cell, packed, index, count),
                                   shadows.leavesOf(packed))[0];
        builder.write(builder.cells(handle, element, index, count),
                      toShadow(builder.elementAddress(array, index),
                               disassemble(inner, whole)),
                      Fills);
      });
    return leaves.empty() ? shadow : Shadow{handle};
  }

  if (Node *optional = optionalIn(builder, address)) {
    Place result = builder.variables(leaves);
    builder.write(result, shadow);
    builder.choose(isSome(optional), [&] {
      Node *payload = payloadOf(optional);
      TypeId inner = shadows.tangentOf(types.pointeeOf(payload->type));
      builder.write(
          result,
          toShadow(payload, disassemble(inner, builder.op(LinearOp::UnwrapSome,
                                                          shadows.linear(inner),
                                                          tangent[0]))));
      builder.destroy(payload);
    });
    return builder.read(result, leaves);
  }

  if (std::optional<Jacobian> jacobian = findJacobian(address)) {
    for (auto [total, row, leaf] : llvm::zip(shadow, *jacobian, leaves))
      for (auto [slope, term] : llvm::zip(row, tangent))
        if (slope)
          total = builder.sum(total, scaleBy(builder, term, slope, leaf.type));
    return shadow;
  }

  std::optional<SmallVector<Member>> members = matchMembers(address);
  if (!members)
    return builder.unsupported(mismatchOf(type), tangent, leaves,
                               leaves.empty() ? IsAlwaysNeeded : 0);
  for (const Member &member : *members) {
    Shadow part =
        toShadow(member.address,
                 tangent.slice(member.tangentOffset,
                               shadows.leavesOfTangent(member.tangent).size()));
    if (member.address->is(NodeKind::FieldAddress))
      builder.write(
          builder.propertyOf(member.address, member.owner, member.index), part);
    else
      llvm::copy(part, shadow.begin() + shadows.offsetOf(type, member.index));
  }
  return shadow;
}

Shadow TangentConverter::toTangent(Node *address, ArrayRef<Node *> shadow,
                                   bool isLent) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  TypeId type = types.pointeeOf(address->type),
         tangentType = shadows.tangentOf(type);
  if (isOwnTangent(type))
    return Shadow(shadow);
  ArrayRef<Leaf> leaves = shadows.leavesOfTangent(tangentType);
  Shadow tangent = builder.zeros(leaves);

  if (Node *array = depth < maxDepth ? arrayIn(address) : nullptr) {
    array = builder.load(array);
    TypeId element = types.arrayElementOf(array->type),
           inner = shadows.tangentOf(element);
    Node *count = builder.add(NodeKind::ArrayCount, types.int64, array),
         *handle = shadow.empty() ? builder.graph.undefined(shadows.handle)
                                  : shadow[0];
    if (isFlatArray(array->type))
      return {builder.op(LinearOp::PackCell, tangent[0]->type, {handle, count},
                         0, isLent ? Takes | uint16_t(IsLent) : 0, element)};
    TypeId packed = shadows.linear(inner);
    Node *cell = builder.fresh(packed, IsAlwaysVaried);
    builder.repeat(count, [&](Node *index) {
      Shadow own = builder.read(builder.cells(handle, element, index, count),
                                shadows.leavesOf(element));
      builder.write(
          builder.cells(cell, packed, index, count),
          assemble(inner, toTangent(builder.elementAddress(array, index), own)),
          Fills);
    });
    return {builder.op(LinearOp::PackCell, tangent[0]->type, {cell, count}, 0,
                       Takes, packed)};
  }

  if (Node *optional = optionalIn(builder, address)) {
    Place result = builder.variables(leaves);
    builder.write(result, tangent);
    builder.choose(isSome(optional), [&] {
      Node *payload = payloadOf(optional);
      builder.write(
          result,
          builder.op(LinearOp::WrapSome, tangent[0]->type,
                     assemble(shadows.tangentOf(types.pointeeOf(payload->type)),
                              toTangent(payload, shadow))));
      builder.destroy(payload);
    });
    return builder.read(result, leaves);
  }

  // Where each member of the value moves with one of the tangent, that is the
  // projection onto its direction.
  std::optional<Jacobian> jacobian = findJacobian(address);
  if (jacobian && llvm::all_of(*jacobian, [](const auto &row) {
        return row.size() <= size_t(llvm::count(row, nullptr)) + 1;
      })) {
    for (auto [column, total, leaf] : llvm::enumerate(tangent, leaves)) {
      auto inLeafType = [&, own = leaf.type](Node *slope) {
        return builder.resize(slope, own);
      };
      Node *norm = builder.real(leaf.type, 0);
      for (auto [row, term] : llvm::zip(*jacobian, shadow))
        if (Node *slope = row[column] ? inLeafType(row[column]) : nullptr) {
          norm = builder.compute(
              Builtin::FAdd,
              {norm, builder.compute(Builtin::FMul, {slope, slope})});
          total = builder.sum(total, scaleBy(builder, term, slope, leaf.type));
        }
      if (!isZero(total))
        total = scaleBy(
            builder, total,
            builder.compute(Builtin::FDiv, {builder.real(leaf.type, 1), norm}),
            leaf.type);
    }
    return tangent;
  }

  std::optional<SmallVector<Member>> members =
      jacobian ? std::nullopt : matchMembers(address);
  if (!members)
    return builder.unsupported(
        jacobian ? "a result of type '" + spell(types.context, type) +
                       "', whose 'move(by:)' mixes the members of its tangent"
                 : mismatchOf(type),
        shadow, leaves, shadow.empty() ? IsAlwaysVaried : 0);
  for (const Member &member : *members) {
    TypeId stored = types.pointeeOf(member.address->type);
    llvm::copy(
        toTangent(
            member.address,
            member.address->is(NodeKind::FieldAddress)
                ? builder.read(builder.propertyOf(member.address, member.owner,
                                                  member.index),
                               shadows.leavesOf(stored))
                : builder.partOf(shadow, type, member.index, stored)),
        tangent.begin() + member.tangentOffset);
  }
  return tangent;
}

void TangentConverter::makeDense(Node *address, Node *tangent) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  TypeId type = types.pointeeOf(tangent->type);
  if (types.pointeeOf(address->type) == type &&
      !areReal(shadows.leavesOfTangent(type)))
    return builder.copy(address, tangent, Initializes);
  if (areReal(shadows.leavesOfTangent(type)))
    return builder.store(
        composeReals(builder, type,
                     [&](TypeId real) { return builder.real(real, 1); }),
        tangent);
  if (Node *array = depth < maxDepth ? arrayIn(address) : nullptr) {
    array = builder.load(array);
    Node *count = builder.add(NodeKind::ArrayCount, types.int64, array),
         *dense = builder.add(NodeKind::NewArray, types.partsOf(type)->front(),
                              count);
    builder.repeat(count, [&](Node *index) {
      makeDense(builder.elementAddress(array, index),
                builder.elementAddress(dense, index));
    });
    return builder.store(dense, builder.part(tangent, 0));
  }
  if (std::optional<SmallVector<Member>> members = matchMembers(address))
    for (const Member &member : *members)
      makeDense(member.address, builder.part(tangent, member.tangentIndex));
  else
    builder.call(requirementOf(builder, "AdditiveArithmetic.zero!getter", type),
                 {tangent, builder.metatype(type, Modifier::Thick)}, type);
}
