// Generic signatures and substitution.

#include "witness/IR/Signature.h"

#include <numeric>

using namespace witness;

Signature Signature::decode(const Context &context, TypeId signature) {
  Signature result;
  if (!signature)
    return result;
  for (TypeId id : context[signature].children()) {
    TypeNode clause = context[id];
    result.parameterLists.push_back(clause[0]);
    result.parameterCounts.push_back(context[clause[0]].numChildren);
    llvm::append_range(result.requirements, context[clause[1]].children());
  }
  return result;
}

TypeId Signature::encode(Context &context) const {
  if (parameterLists.empty())
    return {};
  SmallVector<TypeId, 2> clauses;
  for (auto [depth, parameters] : llvm::enumerate(parameterLists)) {
    bool isLast = depth + 1 == parameterLists.size();
    TypeId where =
        context.getList(isLast ? ArrayRef(requirements) : ArrayRef<TypeId>());
    clauses.push_back(context.getType(TypeKind::Clause, {parameters, where}));
  }
  return context.getType(TypeKind::Signature, clauses);
}

std::optional<size_t> Signature::positionOf(GenericParameter parameter) const {
  if (parameter.depth >= parameterCounts.size() ||
      parameter.index >= parameterCounts[parameter.depth])
    return std::nullopt;
  return std::accumulate(parameterCounts.begin(),
                         parameterCounts.begin() + parameter.depth,
                         size_t(parameter.index));
}

size_t Signature::numParameters() const {
  return std::accumulate(parameterCounts.begin(), parameterCounts.end(),
                         size_t(0));
}

SmallVector<NameId> Signature::parameterNames(const Context &context) const {
  SmallVector<NameId> names;
  for (TypeId list : parameterLists)
    for (TypeId entry : context[list].children())
      if (TypeNode parameter = context[declaredParameter(context, entry)];
          parameter.is(TypeKind::Named))
        names.push_back(parameter.name());
  return names;
}

TypeId witness::declaredParameter(const Context &context, TypeId entry) {
  while (context[entry].is(TypeKind::Conformance) ||
         context[entry].is(TypeKind::Modified))
    entry = context[entry][0];
  return entry;
}

/// The number of members after a generic parameter, or UINT_MAX for a type that
/// does not start with one.
static unsigned pathLength(const Context &context, TypeId type) {
  unsigned length = 0;
  for (; context[type].is(TypeKind::Member); type = context[type][0])
    ++length;
  return context[type].is(TypeKind::Parameter) ? length : UINT_MAX;
}

bool witness::isTypeParameter(const Context &context, TypeId type) {
  return context[type].has(HasParameter) &&
         pathLength(context, type) != UINT_MAX;
}

std::strong_ordering witness::compareTypes(const Context &context, TypeId a,
                                           TypeId b) {
  if (a == b || !a || !b)
    return bool(a) <=> bool(b);
  TypeNode x = context[a], y = context[b];
  if (auto order = std::tuple(pathLength(context, a), x.kind, x.numChildren) <=>
                   std::tuple(pathLength(context, b), y.kind, y.numChildren);
      order != 0)
    return order;
  for (auto [left, right] : llvm::zip(x.children(), y.children()))
    if (left != right)
      return compareTypes(context, left, right);
  if (hasName(x.kind))
    return context[x.name()].compare(context[y.name()]) <=> 0;
  return x.payload <=> y.payload;
}

void witness::sortRequirements(const Context &context,
                               SmallVectorImpl<TypeId> &requirements) {
  llvm::sort(requirements, [&](TypeId a, TypeId b) {
    TypeId left = context[a][0], right = context[b][0];
    return (left == right ? compareTypes(context, a, b)
                          : compareTypes(context, left, right)) < 0;
  });
  requirements.erase(llvm::unique(requirements), requirements.end());
}

TypeId witness::rewriteChildren(Context &context, TypeId type,
                                function_ref<TypeId(TypeId)> rewrite) {
  TypeNode node = context[type];
  SmallVector<TypeId, 8> children(node.children());
  for (auto [position, child] : llvm::enumerate(children)) {
    if (!child || isUnderOwnSignature(node.kind, node.children(), position))
      continue;
    if (!(child = rewrite(child)))
      return {};
  }
  if (node.children().equals(children))
    return type;
  TypeId result = context.getType(node.kind, node.payload, children);
  return context[result].exceedsLimits() ? TypeId() : result;
}

TypeId witness::substitute(Context &context, TypeId type,
                           const Signature &signature,
                           ArrayRef<TypeId> arguments) {
  TypeNode node = context[type];
  if (!node.has(HasParameter))
    return type;
  if (node.is(TypeKind::Parameter)) {
    std::optional<size_t> position = signature.positionOf(node.parameter());
    return position && *position < arguments.size() ? arguments[*position]
                                                    : TypeId();
  }
  return rewriteChildren(context, type, [&](TypeId child) {
    return substitute(context, child, signature, arguments);
  });
}

TypeId witness::nameParameters(Context &context, TypeId type,
                               TypeId signature) {
  Signature scope = Signature::decode(context, signature);
  SmallVector<TypeId> parameters;
  for (TypeId list : scope.parameterLists)
    for (TypeId entry : context[list].children())
      parameters.push_back(declaredParameter(context, entry));
  TypeId named = substitute(context, type, scope, parameters);
  return named ? named : type;
}
