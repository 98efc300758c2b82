// Decoding and encoding SIL function types.

#include "witness/IR/FunctionType.h"

using namespace witness;

static bool belongsToSlot(TypeNode node) {
  ModifierRole role = roleOf(node.modifier);
  return role == ModifierRole::Slot || role == ModifierRole::Convention;
}

Slot Slot::decodeModified(const Context &context, TypeId entry) {
  Slot slot{entry};
  for (TypeNode node; belongsToSlot(node = context[slot.type]);
       slot.type = node[0]) {
    if (roleOf(node.modifier) == ModifierRole::Convention)
      slot.convention = node.modifier;
    else if (node.is(Modifier::NoDerivative))
      slot.isNoDerivative = true;
    else if (node.is(Modifier::Yields))
      slot.role = Role::Yield;
    else if (node.is(Modifier::Error) || node.is(Modifier::ErrorUnowned) ||
             node.is(Modifier::ErrorIndirect))
      slot.role = Role::Error;
    if (node.is(Modifier::ErrorIndirect))
      slot.convention = Modifier::Out;
  }
  return slot;
}

TypeId witness::replaceSlotType(Context &context, TypeId entry, TypeId type) {
  TypeNode node = context[entry];
  if (!belongsToSlot(node))
    return type;
  return context.getType(node.kind, node.name(),
                         replaceSlotType(context, node[0], type));
}

std::optional<FunctionType> FunctionType::decode(const Context &context,
                                                 TypeId type) {
  std::optional<FunctionType> result(std::in_place);
  TypeNode node = context[type];
  for (; isAttribute(node); node = context[node[0]])
    result->attributes.push_back(node.name());
  if (node.is(TypeKind::Generic)) {
    result->signature = node[0];
    node = context[node[1]];
  }
  if (node.is(TypeKind::Substituted)) {
    result->pattern = node[0];
    result->substitutions = node[2];
    node = context[node[1]];
  }
  if (!node.is(TypeKind::Function)) {
    result.reset();
    return result;
  }

  llvm::append_range(result->parameters, node.children().drop_front(2));
  TypeId results = node[0];
  if (context[results].is(Modifier::Lifetime)) {
    result->resultLifetime = context[results].name();
    results = context[results][0];
  }
  // With a label, as in `-> (_: Double)`, the tuple is one result.
  auto isLabeled = [&](TypeId element) {
    return context[element].is(TypeKind::Labeled);
  };
  if (context[results].is(TypeKind::Tuple) &&
      llvm::none_of(context[results].children(), isLabeled))
    llvm::append_range(result->results, context[results].children());
  else
    result->results.push_back(results);
  return result;
}

TypeId FunctionType::encode(Context &context) const {
  TypeId result = results.size() == 1 ? results[0] : context.getTuple(results);
  if (resultLifetime)
    result = context.getType(TypeKind::Modified, resultLifetime, result);
  SmallVector<TypeId, 10> children = {result, TypeId()};
  children.append(parameters);
  TypeId type = context.getType(TypeKind::Function, children);
  if (pattern)
    type =
        context.getType(TypeKind::Substituted, {pattern, type, substitutions});
  if (signature)
    type = context.getType(TypeKind::Generic, {signature, type});
  for (NameId attribute : llvm::reverse(attributes))
    type = context.getType(TypeKind::Modified, attribute, type);
  return type;
}

NameId FunctionType::findAttribute(const Context &context,
                                   Modifier modifier) const {
  for (NameId attribute : attributes)
    if (context.modifierOf(attribute) == modifier)
      return attribute;
  return {};
}

bool FunctionType::hasAnyOf(const Context &context,
                            ArrayRef<Modifier> modifiers) const {
  return llvm::any_of(attributes, [&](NameId attribute) {
    return llvm::is_contained(modifiers, context.modifierOf(attribute));
  });
}

void FunctionType::removeAttribute(const Context &context, Modifier modifier) {
  llvm::erase(attributes, findAttribute(context, modifier));
}

static bool substituteSlots(Context &context, FunctionType &function,
                            TypeId signature, TypeId list,
                            FunctionType::Substituter substituter) {
  Signature declared = Signature::decode(context, signature);
  ArrayRef<TypeId> arguments = context[list].children();
  for (TypeId &entry :
       llvm::concat<TypeId>(function.parameters, function.results)) {
    TypeId type = Slot::decode(context, entry).type;
    type = substituter ? substituter(type, declared, arguments)
                       : substitute(context, type, declared, arguments);
    if (!type)
      return false;
    entry = replaceSlotType(context, entry, type);
  }
  return true;
}

bool FunctionType::applySubstitutions(Context &context,
                                      Substituter substituter) {
  return !pattern ||
         substituteSlots(context, *this, std::exchange(pattern, {}),
                         std::exchange(substitutions, {}), substituter);
}

bool FunctionType::applyArguments(Context &context, TypeId arguments,
                                  Substituter substituter) {
  assert(signature && !pattern);
  return substituteSlots(context, *this, std::exchange(signature, {}),
                         arguments, substituter);
}

TypeId witness::symbolTypeOf(Context &context, TypeId written) {
  TypeNode node = context[written];
  for (; node.is(TypeKind::Modified); node = context[node[0]])
    if (node.is(Modifier::Convention) || node.is(Modifier::CalleeGuaranteed))
      return context.canonical(written);
  if (!isFunctionType(context, written))
    return context.canonical(written);
  TypeId thin =
      context.getType(TypeKind::Modified, names::conventionThin, written);
  return context.canonical(context[thin].exceedsLimits() ? written : thin);
}

TypeId witness::signatureOf(const Context &context, TypeId functionType) {
  TypeNode node = context[functionType];
  while (node.is(TypeKind::Modified))
    node = context[node[0]];
  return node.is(TypeKind::Generic) ? node[0] : TypeId();
}
