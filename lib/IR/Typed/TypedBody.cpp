// The queries on a typed body that take some work.

#include "witness/IR/Typed/TypedBody.h"
#include "Grouping.h"

using namespace witness;

Effects Op::effects() const {
  for (const OpOperand &used : operands)
    if (llvm::is_contained(
            {UseKind::Consume, UseKind::EndScope, UseKind::Unknown}, used.use))
      return Effects::Writes;
  if (is(OpKind::Builtin) && builtin &&
      infoOf(builtin->name.builtin).form != BuiltinForm::Other)
    return Effects::None;
  return has(Flag::Take) || has(Flag::Copy) ? Effects::Writes : info().effects;
}

bool Op::isRemovableIfUnused() const {
  using enum Opcode;
  // These also define an `@opened` type, whose uses are not operands.
  bool definesType = llvm::is_contained(
      {OpenComExistential, OpenExistentialAddr, OpenExistentialValue,
       OpenExistentialRef, OpenExistentialMetatype, OpenExistentialBox,
       OpenExistentialBoxValue},
      opcode());
  return !definesType && !info().isTerminator() && !is(OpKind::Marker) &&
         llvm::is_contained({Effects::None, Effects::Reads}, effects());
}

StringRef TypedBody::mnemonicOf(const Op &op) const {
  return op.opcode() == Opcode::Unknown
             ? splitMnemonic(phraseOf(op).shape.text).first
             : op.info().mnemonic;
}

TypeId TypedBody::obscureParameters(TypeId type) const {
  if (!(*context)[type].has(HasParameter))
    return type;
  TypeId obscured = isTypeParameter(*context, type)
                        ? TypeId()
                        : rewriteChildren(*context, type, [&](TypeId child) {
                            return obscureParameters(child);
                          });
  return obscured ? obscured
                  : rules->types.unknown(context->getNamed(names::selfType));
}

/// What follows `@opened(...)` is `Self`, or a member of it.
static TypeId closeMembers(TypeRules &rules, TypeId path, TypeId self) {
  TypeNode node = rules.context[path];
  return node.is(TypeKind::Member)
             ? rules.types.project(closeMembers(rules, node[0], self),
                                   node.name())
             : self;
}

TypeId TypedBody::closeOpened(TypeId type) const {
  TypeNode node = (*context)[type];
  if (!node.has(HasLocalArchetype))
    return type;
  if (node.is(TypeKind::Opened)) {
    for (auto [identifier, concrete] : llvm::reverse(substitution->opened))
      if (!identifier || identifier == node.name())
        return closeMembers(*rules, node[1], concrete);
    return type;
  }
  TypeId closed = rewriteChildren(
      *context, type, [&](TypeId child) { return closeOpened(child); });
  if (!closed)
    return type;
  bool isProjection = node.is(TypeKind::Member) && node.numChildren == 1 &&
                      !(*context)[closed].has(HasLocalArchetype);
  return isProjection ? rules->types.project((*context)[closed][0], node.name())
                      : closed;
}

TypeId TypedBody::resolve(TypeId written) const {
  TypeId type = context->canonical(written, scope);
  if (type && hasShadowing)
    type = obscureParameters(type);
  if (!type || !substitution)
    return type;
  if (substitution->rename)
    type = substitution->rename(type);
  TypeResolver &types = rules->types;
  return types.expandAliases(closeOpened(
      types.instantiate(type, *substituted, substitution->arguments)));
}

ArrayRef<Case> TypedBody::casesOf(const Op &op) const {
  if (!op.is(OpKind::SwitchEnum) && !op.is(OpKind::SelectEnum))
    return {};
  return ArrayRef(cases).slice(op.index, cases[op.index - 1].index);
}

std::optional<DirectCall> TypedBody::matchCall(const Op &op) const {
  using enum OpKind;
  if (!llvm::is_contained({Apply, BeginApply, TryApply}, op.kind))
    return std::nullopt;
  // The bound also ends a cycle, which unreachable code may have.
  constexpr int maxSteps = 8;
  const Op *callee = definitionOf(op.operand(0));
  for (int step = 0; callee && step < maxSteps; ++step) {
    if (callee->is(FunctionRef) && callee->index != Op::unresolved)
      return DirectCall{FunctionId(callee->index),
                        (*context)[phraseOf(*callee).symbol()],
                        op.operands.drop_front()};
    if (!llvm::is_contained({Identity, Copy, Convert, ThinToThick},
                            callee->kind))
      break;
    callee = definitionOf(callee->operand(0));
  }
  return std::nullopt;
}

ArrayRef<Use> TypedBody::uses(ValueId value) const {
  if (!std::exchange(hasUses, true))
    groupByKey(
        values.size(),
        [&](auto add) {
          for (const Op &op : allOps)
            for (uint32_t index = 0; index < op.operands.size(); ++index)
              if (ValueId used = op.operands[index])
                add(used.index, Use{&op, index});
        },
        firstUse, allUses);
  if (value.index >= values.size())
    return {};
  return {allUses.data() + firstUse[value.index],
          allUses.data() + firstUse[value.index + 1]};
}

const Loops &TypedBody::loops() const {
  if (!std::exchange(hasLoops, true))
    loopForest.compute(graph, tree);
  return loopForest;
}
