// Decides whether two types, or two signatures, are the same.

#include "witness/IR/TypeSystem/TypeComparison.h"
#include "witness/IR/FunctionType.h"

using namespace witness;

TypeId witness::flatten(TangentSpaces &types, TypeId type) {
  Context &context = types.context;
  TypeNode node = context[type];
  if (!node.has(HasSubstituted))
    return type;
  TypeId result;
  if (node.is(TypeKind::Substituted)) {
    result = types.instantiate(flatten(types, node[1]),
                               Signature::decode(context, node[0]),
                               context[flatten(types, node[2])].children());
  } else if (node.is(TypeKind::Generic)) {
    TypeId function = flatten(types, node[1]);
    result = context[function].is(TypeKind::Function)
                 ? context.getType(node.kind, {node[0], function})
                 : TypeId();
  } else {
    result = rewriteChildren(
        context, type, [&](TypeId child) { return flatten(types, child); });
  }
  if (result && !context[result].exceedsLimits())
    return result;
  return node.is(TypeKind::List) ? context.getList({}) : types.unknown(type);
}

namespace {
class Comparison {
public:
  Comparison(TangentSpaces &types, Strictness strictness)
      : types(types), context(types.context), strictness(strictness) {}

  bool compare(TypeId a, TypeId b, GenericEnvironment &environment) {
    return a == b || (a && b &&
                      compareReduced(types.reduce(a, environment),
                                     types.reduce(b, environment)));
  }

private:
  bool compareReduced(TypeId a, TypeId b);
  bool isWildcard(TypeId type) const;
  TypeId strip(TypeId type) const;
  bool areEquivalent(TypeId a, TypeId b);

  TangentSpaces &types;
  Context &context;
  Strictness strictness;
};
} // namespace

bool Comparison::isWildcard(TypeId type) const {
  TypeNode node = context[type];
  bool isMember = node.is(TypeKind::Member);
  while (node.is(TypeKind::Member))
    node = context[node[0]];
  if (node.is(Modifier::Some) || node.is(Modifier::OpaqueResult))
    return true;
  if (strictness == Strictness::Exact)
    return false;
  return node.is(TypeKind::Opened) || node.is(Modifier::PackElement) ||
         (isMember && node.is(TypeKind::Parameter));
}

TypeId Comparison::strip(TypeId type) const {
  for (TypeNode node;; type = node[0]) {
    node = context[type];
    // People may leave out `any`, and may write what is the default.
    bool isOptional = node.is(Modifier::Any) ||
                      (node.is(Modifier::Convention) &&
                       context[node.name()] == "@convention(thick)");
    using enum Modifier;
    if (!isOptional &&
        (strictness == Strictness::Exact ||
         !llvm::is_contained({MoveOnly, DynamicSelf, NoDerivative, Lifetime},
                             node.modifier)))
      break;
  }
  return type;
}

bool Comparison::areEquivalent(TypeId a, TypeId b) {
  if (a == b || !a || !b)
    return a == b;
  GenericEnvironment &left = types.environmentOf(a),
                     &right = types.environmentOf(b);
  return left.signature.parameterCounts == right.signature.parameterCounts &&
         !findUnimplied(types, left, right.signature) &&
         !findUnimplied(types, right, left.signature);
}

bool Comparison::compareReduced(TypeId a, TypeId b) {
  if (a == b || !a || !b)
    return a == b;
  a = strip(a);
  b = strip(b);
  if (a == b || isWildcard(a) || isWildcard(b))
    return true;

  TypeNode x = context[a], y = context[b];
  // Old compilers print no kind of differentiability.
  bool isSameHead = x.payload == y.payload || (x.is(Modifier::Differentiable) &&
                                               y.is(Modifier::Differentiable));
  if (!isSameHead && x.kind == y.kind && hasName(x.kind))
    isSameHead = unquoted(context[x.name()]) == unquoted(context[y.name()]);
  if (x.kind != y.kind || x.numChildren != y.numChildren || !isSameHead)
    return false;
  size_t position = 0;
  if (isUnderOwnSignature(x.kind, x.children(), 0)) {
    if (!areEquivalent(x[0], y[0]) ||
        !compare(x[1], y[1], types.environmentOf(x[0])))
      return false;
    position = 2;
  }
  for (; position < x.numChildren; ++position)
    if (!compareReduced(x[position], y[position]))
      return false;
  return true;
}

bool witness::mayBeSame(TangentSpaces &types, TypeId a, TypeId b,
                        GenericEnvironment &environment,
                        Strictness strictness) {
  if (a == b)
    return true;
  if (strictness == Strictness::Inferred) {
    a = flatten(types, a);
    b = flatten(types, b);
  }
  return Comparison(types, strictness).compare(a, b, environment);
}

Verdict witness::implies(TangentSpaces &types, GenericEnvironment &environment,
                         TypeId requirement) {
  Context &context = types.context;
  TypeNode node = context[requirement];
  // `~Copyable` takes a requirement away.
  if (context[node[1]].is(TypeKind::Inverse))
    return Verdict::Yes;
  if (!isTypeParameter(context, node[0]))
    return llvm::is_contained(environment.signature.requirements, requirement)
               ? Verdict::Yes
               : Verdict::No;

  TypeId subject = types.reduce(node[0], environment);
  if (node.is(TypeKind::SameType)) {
    TypeId other = types.reduce(node[1], environment);
    if (subject == other)
      return Verdict::Yes;
    bool mayHold = environment.unknownBound ||
                   context[subject].has(HasOpaque) ||
                   context[other].has(HasOpaque);
    return mayHold ? Verdict::Unknown : Verdict::No;
  }

  // Only this one conformance of a concrete type is ours to check.
  bool isDifferentiable = context[node[1]].isNamed(names::differentiable);
  if (isDifferentiable) {
    Tangent tangent = types.tangentOf(subject, environment);
    if (!isTypeParameter(context, subject) && tangent.extensible)
      return Verdict::Yes;
    return !tangent.type ? Verdict::No
           : tangent.doubt && isTypeParameter(context, subject)
               ? Verdict::Unknown
               : Verdict::Yes;
  }
  if (!isTypeParameter(context, subject))
    return Verdict::Yes;
  Verdict verdict = environment.conforms(subject, node[1]);
  return verdict == Verdict::No && environment.classOf(subject).superclass
             ? Verdict::Unknown
             : verdict;
}

TypeId witness::findUnimplied(TangentSpaces &types,
                              GenericEnvironment &environment,
                              const Signature &signature) {
  for (TypeId requirement : signature.requirements)
    if (implies(types, environment, requirement) == Verdict::No)
      return requirement;
  return {};
}

/// States each requirement in terms of anchors.
static SmallVector<TypeId, 4>
normalizeRequirements(TangentSpaces &types, GenericEnvironment &environment) {
  Context &context = types.context;
  SmallVector<TypeId, 4> requirements;
  for (TypeId requirement : environment.signature.requirements) {
    TypeNode node = context[requirement];
    if (!isTypeParameter(context, node[0])) {
      requirements.push_back(requirement);
    } else if (node.is(TypeKind::Conformance)) {
      requirements.push_back(context.getType(
          node.kind, {environment.classOf(node[0]).anchor, node[1]}));
    } else {
      for (TypeId side : node.children()) {
        if (!isTypeParameter(context, side))
          continue;
        if (TypeNode member = context[side]; member.is(TypeKind::Member))
          side = context.getMember(environment.classOf(member[0]).anchor,
                                   member.name());
        const GenericEnvironment::Class &equal = environment.classOf(side);
        TypeId anchor = equal.anchor, concrete = equal.concrete;
        if (concrete) {
          TypeId reduced = types.reduce(concrete, environment);
          requirements.push_back(context.getType(
              node.kind,
              {side, context[reduced].has(HasOpaque) ? concrete : reduced}));
        } else if (side != anchor) {
          requirements.push_back(context.getType(node.kind, {anchor, side}));
        }
      }
    }
  }
  sortRequirements(context, requirements);
  return requirements;
}

TypeId witness::minimize(TangentSpaces &types, TypeId signature) {
  Context &context = types.context;
  Signature minimal = Signature::decode(context, signature);
  minimal.requirements =
      normalizeRequirements(types, types.environmentOf(signature));
  // Each requirement is tried against all others, so this is quadratic.
  if (minimal.requirements.size() > limits::minimizedRequirements)
    return minimal.encode(context);
  for (size_t position = minimal.requirements.size(); position-- > 0;) {
    Signature others = minimal;
    others.requirements.erase(others.requirements.begin() + position);
    GenericEnvironment environment(types.catalog, others.encode(context));
    if (implies(types, environment, minimal.requirements[position]) ==
        Verdict::Yes)
      minimal = others;
  }
  return minimal.encode(context);
}
