// The simpler nodes that some nodes stand for.

#include "witness/Optimize/NodeBuilder.h"
#include "witness/Transform/Metatypes.h"

using namespace witness;
using namespace witness::opt;

static bool isConcrete(const Context &context, TypeId type) {
  return type &&
         !context[type].has(HasParameter | HasOpaque | HasLocalArchetype) &&
         !hasDynamicSelf(context, type);
}

/// The builtins that ask about a type or about the build.
Node *NodeBuilder::foldQuestion(const Node &node) {
  using enum Builtin;
  ArrayRef<TypeId> arguments = types.argumentsIn(node.substitutions);
  TypeId type = !arguments.empty() ? arguments[0]
                : node.operands.empty()
                    ? TypeId()
                    : instanceTypeOf(context, node.operands.back()->type);
  auto answer = [&](uint64_t value) {
    return isConcrete(context, type) ? graph.constant(node.type, value)
                                     : nullptr;
  };
  auto typeOf = [&](const Node *metatype) {
    if (metatype->is(Opcode::InitExistentialMetatype))
      metatype = (*metatype)[0];
    return metatype->is(NodeKind::Metatype)
               ? instanceTypeOf(context, metatype->type)
               : TypeId();
  };
  switch (node.builtin->name.builtin) {
  case AssertConfiguration:
    // As under -O: checks stay, and assertions go.
    return graph.constant(node.type, 1);
  case OnFastPath:
  case TsanInoutAccess:
  case WillThrow:
    return graph.undefined(node.type);
  case InfiniteLoopTrueCondition:
    return boolean(true);
  case IsConcrete:
    return answer(1);
  case Ispod:
    return answer(types.isTrivial(type));
  case IsOptional:
    return answer(type && context[type].isNamed(names::optional));
  case CanBeClass:
    return answer(type && types.specializer.isClass(type));
  case ZeroInitializer:
    return node.operands.empty() && types.laneOf(node.type)
               ? graph.constant(node.type, 0)
               : nullptr;
  case IsSameMetatype:
    return node.operands.size() == 2 && isConcrete(context, typeOf(node[0])) &&
                   isConcrete(context, typeOf(node[1]))
               ? boolean(typeOf(node[0]) == typeOf(node[1]))
               : nullptr;
  default:
    return nullptr;
  }
}

Node *NodeBuilder::foldBuiltin(const Node &node) {
  using enum Builtin;
  const BuiltinName &name = node.builtin->name;
  const BuiltinInfo &info = infoOf(name.builtin);
  if (name.types.empty() ||
      node.operands.size() < std::max<size_t>(node.builtin->numRequired, 1))
    return foldQuestion(node);
  if (info.form == BuiltinForm::Hint ||
      (info.form == BuiltinForm::Cast && node.type == node[0]->type))
    return node[0];

  switch (name.builtin) {
  case Extractelement:
    if (node[0]->is(NodeKind::Constant))
      return graph.constant(node.type, node[0]->bits, node[0]->highBits);
    for (const Node *vector = node[0];
         vector->is(Insertelement) && !(*vector)[2]->block && !node[1]->block;
         vector = (*vector)[0])
      if ((*vector)[2]->bits == node[1]->bits)
        return (*vector)[1];
      else if ((*vector)[0]->is(NodeKind::Constant))
        return graph.constant(node.type, (*vector)[0]->bits,
                              (*vector)[0]->highBits);
    return nullptr;
  case Select:
    return node[1] == node[2] ? node[1]
           : node[0]->block   ? nullptr
                              : node[node[0]->bits ? 1 : 2];
  case Add:
  case Sub:
  case Or:
  case Xor:
    if (node[1]->isConstant(0) ||
        (name.builtin != Sub && node[0]->isConstant(0)))
      return node[node[1]->isConstant(0) ? 0 : 1];
    break;
  case Mul:
    if (node[1]->isConstant(1))
      return node[0];
    break;
  case FAdd:
  case FMul:
    for (size_t side : {0, 1})
      if (node[side] == real(node.type, name.builtin == FAdd ? -0.0 : 1))
        return node[1 - side];
    break;
  case TruncOrBitCast:
  case ZExtOrBitCast:
  case SExtOrBitCast:
    // A word has 64 bits.
    if (node.type == types.int64 && node[0]->type == types.word &&
        node[0]->is(TruncOrBitCast) && (*node[0])[0]->type == node.type)
      return (*node[0])[0];
    break;
  default:
    break;
  }

  if (!llvm::all_of(node.operands, [&](Node *operand) {
        return operand->is(NodeKind::Constant) &&
               !types.isVector(operand->type);
      }))
    return nullptr;
  std::optional<TypedBuiltin> typed = TypedBuiltin::of(name);
  if (!typed)
    return nullptr;
  SmallVector<Scalar, 3> numbers;
  for (Node *operand : node.operands)
    numbers.push_back(operand->scalar(*types.laneOf(operand->type)));
  std::optional<BuiltinResult> result = evaluate(*typed, numbers);
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(node.type);
  if (!result)
    return nullptr;
  Node *value = graph.constant(parts ? parts->front() : node.type,
                               result->value.bits, result->value.highBits);
  return parts ? compose(node.type, {value, boolean(result->flag)}) : value;
}

Node *NodeBuilder::foldAggregate(const Node &node) {
  using enum NodeKind;
  if (node.is(Compose)) {
    Node *whole = !node.operands.empty() && node[0]->is(Extract) ? (*node[0])[0]
                                                                 : nullptr;
    for (auto [index, part] : llvm::enumerate(node.operands))
      if (!part->is(Extract) || part->index != index || (*part)[0] != whole)
        return nullptr;
    return whole && whole->type == node.type ? whole : nullptr;
  }
  Node *whole = node[0];
  if (whole->is(Undefined))
    return node.is(IsCase) ? boolean(false) : graph.undefined(node.type);
  if (node.is(Extract))
    return whole->is(Compose) ? (*whole)[node.index] : nullptr;
  if (!whole->is(Enum))
    return nullptr;
  if (node.is(IsCase))
    return boolean(whole->index == node.index);
  return whole->index == node.index && !whole->operands.empty()
             ? (*whole)[0]
             : graph.undefined(node.type);
}

Node *NodeBuilder::fold(const Node &node) {
  using enum NodeKind;
  // What has no result folds to this.
  auto nothing = [&] { return graph.undefined(types.unit); };
  // The library's own structs stay whole, since their members may not be known
  // elsewhere.
  auto isOpen = [&](Node *value) {
    return types.partsOf(value->type) && !types.arrayElementOf(value->type) &&
           (value->is(Compose) || types.isTrivial(value->type) ||
            !types.specializer.isFromLibrary(value->type));
  };
  switch (node.kind) {
  case Builtin:
    return node.builtin ? foldBuiltin(node) : nullptr;
  case Check:
    return node[0]->isConstant(0) ? nothing() : nullptr;
  case Resume:
    return node[0]->is(Call) ? nullptr : nothing();
  case Compose:
  case Extract:
  case Payload:
  case IsCase:
    return foldAggregate(node);
  case Reinterpret:
    return node[0]->type == node.type ? node[0]
           : node[0]->is(Undefined)   ? graph.undefined(node.type)
                                      : nullptr;
  case IndexAddress:
    return node[1]->isConstant(0) ? node[0] : nullptr;
  case Freeze: {
    Node *value = node[0];
    if (!value->block || value->is(Freeze) || value->is(Metatype) ||
        isFunctionType(context, value->type) ||
        (types.laneOf(value->type) && !types.isFloat(value->type)))
      return value;
    if (!isOpen(value))
      return nullptr;
    SmallVector<Node *, 4> parts;
    for (auto [index, type] : llvm::enumerate(*types.partsOf(value->type)))
      parts.push_back(add(Freeze, type, part(value, index)));
    return compose(node.type, parts);
  }
  case Retain:
  case Release: {
    Node *value = node[0];
    if (!value->block || value->is(Function) || types.isTrivial(value->type))
      return nothing();
    bool holdsOperands =
        value->is(Enum) || value->is(Freeze) || value->is(Opcode::Upcast) ||
        value->is(Opcode::DifferentiableFunction) ||
        (value->is(Reinterpret) && isFunctionType(context, value->type));
    if (holdsOperands) {
      for (Node *held : value->operands)
        count(node.kind, held);
      return nothing();
    }
    if (!isOpen(value) || types.specializer.findDeinitializer(value->type))
      return nullptr;
    for (auto [index, type] : llvm::enumerate(*types.partsOf(value->type)))
      if (!types.isTrivial(type))
        count(node.kind, part(value, index));
    return nothing();
  }
  case Other:
    if (node.is(Opcode::PointerToAddress) &&
        node[0]->is(Opcode::AddressToPointer) &&
        (*node[0])[0]->type == node.type)
      return (*node[0])[0];
    if (node.is(Opcode::DifferentiableFunctionExtract))
      if (Node *bundle = stripConversions(node[0]);
          bundle->is(Opcode::DifferentiableFunction)) {
        uint32_t index = bundleIndexOf(context.view(*node.phrase));
        if (index < bundle->operands.size() && node.type)
          return reinterpret((*bundle)[index], node.type);
      }
    return nullptr;
  default:
    return nullptr;
  }
}
