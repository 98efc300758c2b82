// Canonical types. This is spelling only: what takes knowledge of protocols or
// type aliases is left to the verifier.

#include "Canonicalizer.h"

using namespace witness;

static GenericParameter positional(size_t depth, size_t index) {
  return {uint32_t(depth), uint32_t(index)};
}

/// Whether a child means a protocol or an opened type's `Self`, even if a
/// generic parameter has the same name.
static bool isNeverParameter(const Context &context, TypeNode parent,
                             size_t position) {
  if (parent.is(TypeKind::Opened))
    return position == 1;
  bool isConstraint = parent.is(Modifier::Any) ||
                      parent.is(TypeKind::Composition) ||
                      (parent.is(TypeKind::Conformance) && position == 1);
  return isConstraint && context[parent[position]].numChildren == 0;
}

TypeId Context::Canonicalizer::enterScope(TypeId signature) {
  if (!signature)
    return {};
  auto [entry, isNew] = declaresNames.try_emplace(signature, false);
  if (isNew) {
    // A name that is declared twice means the innermost.
    for (auto [depth, clause] :
         llvm::enumerate(context[signature].children())) {
      for (auto [index, declared] :
           llvm::enumerate(context[context[clause][0]].children())) {
        TypeId name = declaredParameter(context, declared);
        TypeId parameter = context.getParameter(positional(depth, index));
        if (name != parameter) {
          scoped[{name, signature}] = parameter;
          entry->second = true;
        }
      }
    }
  }
  return entry->second ? signature : TypeId();
}

TypeId Context::Canonicalizer::visit(TypeId type, TypeId scope) {
  if (!type ||
      !context[type].has(scope ? NeedsRewriting | HasName : NeedsRewriting))
    return type;
  if (!scope) {
    TypeId result = unscoped.lookup(type);
    if (!result)
      unscoped.set(type, result = compute(type, scope));
    return result;
  }
  if (auto found = scoped.find({type, scope}); found != scoped.end())
    return found->second;
  TypeId result = compute(type, scope);
  return scoped[{type, scope}] = result;
}

TypeId Context::Canonicalizer::compute(TypeId type, TypeId scope) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Signature))
    return computeSignature(type);

  SmallVector<TypeId, 8> children(node.children());
  for (auto [position, child] : llvm::enumerate(children)) {
    if (isUnderOwnSignature(node.kind, node.children(), position))
      child = visit(child, position == 0 ? TypeId() : enterScope(node[0]));
    else if (scope && child && isNeverParameter(context, node, position))
      child = visit(child, {});
    else
      child = visit(child, scope);
  }
  if (!node.children().equals(children))
    type = context.getType(node.kind, node.payload, children);
  return desugar(type);
}

/// The name of the type that a kind of node is sugar for.
static NameId nameOfSugar(TypeKind kind) {
  switch (kind) {
  case TypeKind::Optional:
  case TypeKind::Unwrapped:
    return names::optional;
  case TypeKind::Array:
    return names::array;
  case TypeKind::Dictionary:
    return names::dictionary;
  case TypeKind::InlineArray:
    return names::inlineArray;
  default:
    return {};
  }
}

/// The name that a standard type alias stands for.
static NameId targetOfAlias(NameId name) {
  return name == names::float32             ? names::floatType
         : name == names::float64           ? names::doubleType
         : name == names::oldDifferentiable ? names::differentiable
                                            : NameId();
}

bool Context::Canonicalizer::mayRewrite(const Context &context,
                                        const TypeNode &node) {
  switch (node.kind) {
  case TypeKind::Signature:
    return true;
  case TypeKind::Tuple:
    return node.numChildren == 1 && !context[node[0]].is(TypeKind::Labeled) &&
           !context[node[0]].is(Modifier::Repeat);
  case TypeKind::Member:
    return context[node[0]].isNamed(names::swiftModule) ||
           context[node[0]].isNamed(names::differentiationModule);
  case TypeKind::Named:
    return node.name() == names::voidType || targetOfAlias(node.name());
  case TypeKind::Modified: {
    Modifier inner = context[node[0]].modifier;
    ModifierRole outerRole = roleOf(node.modifier), innerRole = roleOf(inner);
    bool commute = outerRole != ModifierRole::Type &&
                   innerRole != ModifierRole::Type &&
                   (outerRole == ModifierRole::Function) ==
                       (innerRole == ModifierRole::Function);
    return commute && node.modifier > inner;
  }
  default:
    return bool(nameOfSugar(node.kind));
  }
}

/// Rewrites a node whose children are canonical.
TypeId Context::Canonicalizer::desugar(TypeId type) {
  TypeNode node = context[type];
  if (!mayRewrite(context, node))
    return type;
  switch (node.kind) {
  case TypeKind::Tuple:
    return node[0];
  case TypeKind::Member:
    return desugar(context.getNamed(node.name(), node.children().drop_front()));
  case TypeKind::Named:
    return node.name() == names::voidType
               ? context.getTuple({})
               : context.getNamed(targetOfAlias(node.name()));
  case TypeKind::Modified:
    return swapModifiers(node);
  default:
    return context.getNamed(nameOfSugar(node.kind), node.children());
  }
}

/// Moves the outermost modifier inwards, past those that belong before it.
TypeId Context::Canonicalizer::swapModifiers(TypeNode outer) {
  TypeNode inner = context[outer[0]];
  TypeId moved =
      desugar(context.getType(TypeKind::Modified, outer.name(), inner[0]));
  return context.getType(TypeKind::Modified, inner.name(), moved);
}

void Context::Canonicalizer::addRequirement(TypeId requirement,
                                            SmallVectorImpl<TypeId> &all) {
  TypeNode node = context[requirement];
  if (node.is(TypeKind::SameType) &&
      compareTypes(context, node[0], node[1]) > 0) {
    all.push_back(context.getType(node.kind, {node[1], node[0]}));
  } else if (node.is(TypeKind::Conformance) &&
             context[node[1]].is(TypeKind::Composition)) {
    for (TypeId protocol : context[node[1]].children())
      addRequirement(context.getType(node.kind, {node[0], protocol}), all);
  } else {
    all.push_back(requirement);
  }
}

TypeId Context::Canonicalizer::computeSignature(TypeId signature) {
  TypeId scope = enterScope(signature);
  Signature written = Signature::decode(context, signature), result;
  for (auto [depth, list] : llvm::enumerate(written.parameterLists)) {
    SmallVector<TypeId> parameters;
    for (auto [index, entry] : llvm::enumerate(context[list].children())) {
      TypeId parameter = context.getParameter(positional(depth, index));
      TypeNode node = context[entry];
      if (node.is(TypeKind::Conformance)) {
        // `T : P` states a requirement; `let N : Int` does not.
        if (!context[node[0]].is(Modifier::Let))
          addRequirement(
              context.getType(node.kind, {parameter, visit(node[1], scope)}),
              result.requirements);
        node = context[node[0]];
      }
      parameters.push_back(
          node.is(TypeKind::Modified)
              ? context.getType(node.kind, node.name(), parameter)
              : parameter);
    }
    result.parameterLists.push_back(context.getList(parameters));
  }
  for (TypeId requirement : written.requirements)
    addRequirement(visit(requirement, scope), result.requirements);
  sortRequirements(context, result.requirements);
  return result.encode(context);
}
