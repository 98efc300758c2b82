// Congruence closure over generic parameters and their members.

#include "witness/IR/TypeSystem/GenericEnvironment.h"
#include "witness/Support/Limits.h"

using namespace witness;

GenericEnvironment::GenericEnvironment(TypeCatalog &catalog,
                                       TypeId signatureType)
    : signatureType(signatureType),
      signature(Signature::decode(catalog.context, signatureType)),
      catalog(catalog), context(catalog.context) {
  for (TypeId requirement : signature.requirements)
    apply(requirement, std::nullopt);
  // What the signature mentions can affect any other class.
  for (uint32_t node = 0, mentioned = nodes.size(); node < mentioned; ++node)
    expand(node);
}

uint32_t GenericEnvironment::addNode(TypeId anchor) {
  Node &node = nodes.emplace_back();
  node.anchor = anchor;
  return node.representative = nodes.size() - 1;
}

uint32_t GenericEnvironment::find(uint32_t node) {
  while (nodes[node].representative != node)
    node = nodes[node].representative =
        nodes[nodes[node].representative].representative;
  return node;
}

uint32_t GenericEnvironment::memberOf(uint32_t node, NameId name) {
  Node &base = nodes[find(node)];
  auto [entry, isNew] = base.members.try_emplace(name.index, nodes.size());
  if (isNew) {
    // Equations can chain members without end; past the limit none is told
    // apart.
    bool isTooDeep = context[base.anchor].depth >= limits::typeDepth;
    addNode(isTooDeep ? base.anchor : context.getMember(base.anchor, name));
  }
  return find(entry->second);
}

uint32_t GenericEnvironment::nodeOf(TypeId term, std::optional<uint32_t> self) {
  TypeNode node = context[term];
  if (node.is(TypeKind::Member))
    return memberOf(nodeOf(node[0], self), node.name());
  if (self)
    return find(*self);
  auto [entry, isNew] = parameterNodes.try_emplace(term, nodes.size());
  return isNew ? addNode(term) : find(entry->second);
}

void GenericEnvironment::apply(TypeId requirement,
                               std::optional<uint32_t> self) {
  TypeNode node = context[requirement];
  // Requirements on packs take no part in differentiation.
  if (!isTypeParameter(context, node[0]))
    return;
  uint32_t subject = nodeOf(node[0], self);
  if (node.is(TypeKind::SameType) && isTypeParameter(context, node[1]))
    return merge(subject, nodeOf(node[1], self));

  TypeId right = node[1];
  if (self && !(right = substitute(context, right, {{}, {1}},
                                   nodes[find(*self)].anchor)))
    return;
  if (node.is(TypeKind::SameType))
    setConcrete(subject, right);
  else
    addBound(subject, right);
}

static bool isTrivialBound(const Context &context, TypeId bound) {
  TypeNode node = context[bound];
  return node.is(TypeKind::Named) &&
         (context[node.name()].starts_with("_Trivial") ||
          context[node.name()] == "BitwiseCopyable");
}

void GenericEnvironment::addBound(uint32_t node, TypeId bound) {
  Node &target = nodes[find(node)];
  hasTrivialBound |= isTrivialBound(context, bound);
  if (target.bounds.insert(bound.index))
    target.pending.push_back(bound);
}

void GenericEnvironment::setConcrete(uint32_t node, TypeId type) {
  TypeId &concrete = nodes[find(node)].concrete;
  if (!concrete) {
    concrete = type;
  } else if (concrete != type && !conflict.first) {
    conflict = {concrete, type};
    catalog.dependsOnOrder = true;
  }
}

void GenericEnvironment::merge(uint32_t a, uint32_t b) {
  for (SmallVector<std::pair<uint32_t, uint32_t>> work = {{a, b}};
       !work.empty();) {
    auto [first, second] = work.pop_back_val();
    if ((first = find(first)) == (second = find(second)))
      continue;
    if (compareTypes(context, nodes[second].anchor, nodes[first].anchor) < 0)
      std::swap(first, second);
    Node &kept = nodes[first], &dropped = nodes[second];
    dropped.representative = first;
    for (uint32_t bound : dropped.bounds)
      addBound(first, TypeId(bound));
    if (dropped.concrete)
      setConcrete(first, dropped.concrete);
    for (auto [name, member] : dropped.members)
      if (auto [entry, isNew] = kept.members.try_emplace(name, member); !isNew)
        work.emplace_back(entry->second, member);
    if (!dropped.members.empty())
      improveAnchors(first);
  }
}

/// Members of a class with a new anchor may now have a shorter spelling.
void GenericEnvironment::improveAnchors(uint32_t start) {
  for (SmallVector<uint32_t> work = {start}; !work.empty();) {
    const Node &base = nodes[work.pop_back_val()];
    for (auto [name, member] : base.members) {
      TypeId candidate = context.getMember(base.anchor, NameId(name));
      if (Node &node = nodes[find(member)];
          compareTypes(context, candidate, node.anchor) < 0) {
        node.anchor = candidate;
        work.push_back(node.representative);
      }
    }
  }
}

static bool isLayout(const Context &context, TypeId bound) {
  TypeNode node = context[bound];
  return node.is(TypeKind::Inverse) || node.isNamed(names::anyObject) ||
         isTrivialBound(context, bound);
}

uint32_t GenericEnvironment::expand(uint32_t node) {
  while (!nodes[node = find(node)].pending.empty()) {
    TypeId bound = nodes[node].pending.pop_back_val();
    const Nominal *nominal = catalog.find(bound);
    DeclarationKind kind = nominal ? nominal->kind() : DeclarationKind::Other;
    const Protocol *protocol = catalog.findProtocol(bound);
    // Each signature follows inheritance afresh, so a long chain would be
    // quadratic.
    constexpr size_t maxInherited = 192;
    if (protocol && ++nodes[node].numProtocolsApplied <=
                        maxInherited + signature.requirements.size()) {
      for (TypeId requirement : protocol->requirements)
        apply(requirement, node);
    } else if (kind == DeclarationKind::Class) {
      nodes[node].superclass = bound;
      addBound(node, context.getNamed(names::anyObject));
    } else if (context[bound].is(TypeKind::Composition)) {
      for (TypeId member : context[bound].children())
        addBound(node, member);
    } else if (kind == DeclarationKind::TypeAlias &&
               nominal->declaration->type && !catalog.scopeOf(*nominal)) {
      TypeId target = context.canonical(nominal->declaration->type);
      addBound(node,
               context[target].is(Modifier::Any) ? context[target][0] : target);
    } else if (!isLayout(context, bound)) {
      unknownBound = nodes[node].unknownBound = bound;
    }
  }
  return node;
}

uint32_t GenericEnvironment::expandedNodeOf(TypeId term) {
  TypeNode node = context[term];
  if (!node.is(TypeKind::Member))
    return expand(nodeOf(term, std::nullopt));
  uint32_t base = expandedNodeOf(node[0]);
  TypeId inherited = nodes[base].unknownBound;
  uint32_t member = expand(memberOf(base, node.name()));
  if (!nodes[member].unknownBound)
    nodes[member].unknownBound = inherited;
  return member;
}

const GenericEnvironment::Class &GenericEnvironment::classOf(TypeId term) {
  return nodes[expandedNodeOf(term)];
}

Verdict GenericEnvironment::conforms(TypeId term, TypeId bound) {
  const Class &found = classOf(term);
  if (found.bounds.contains(bound.index))
    return Verdict::Yes;
  return found.unknownBound ? Verdict::Unknown : Verdict::No;
}

Verdict GenericEnvironment::isClassBound(TypeId term) {
  return conforms(term, context.getNamed(names::anyObject));
}
