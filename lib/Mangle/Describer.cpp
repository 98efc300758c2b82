// Turns parts of a demangled tree into the plain data of a key.

#include "Describer.h"

#include "llvm/ADT/STLExtras.h"

namespace witness::mangle {

using K = NodeKind;

SymbolType withoutArguments(SymbolType type) {
  SymbolType *level = &type;
  for (; !level->parent.empty(); level = &level->parent.front())
    level->arguments.clear();
  level->arguments.clear();
  return type;
}

bool Describer::describeText(const Node &node, std::string &text) {
  constexpr size_t bytesPerUnit = 32;
  work += node.text.size() / bytesPerUnit;
  text = node.text;
  return node.kind == K::Identifier || node.kind == K::Module;
}

bool Describer::describeType(const Node &node, SymbolType &type, size_t depth) {
  if (++work > maxWork || depth > maxKeyDepth)
    return false;
  auto describeInto = [&](std::vector<SymbolType> &types, const Node *part) {
    return describeType(*part, types.emplace_back(), depth + 1);
  };
  auto describeArgument = [&](const Node *argument) {
    return describeInto(type.arguments, argument);
  };

  switch (node.kind) {
  case K::GenericParameter:
    type.depth = node.getDepth();
    type.index = node.getIndex();
    return true;
  case K::MemberType: {
    const Node &name = *node.child(1);
    type.kind = SymbolType::Kind::Member;
    return describeText(*name.child(0), type.name) &&
           describeInto(type.parent, node.child(0)) &&
           (!name.child(1) || describeInto(type.protocol, name.child(1)));
  }
  case K::Tuple:
    type.kind = SymbolType::Kind::Tuple;
    return llvm::all_of(node.children, describeArgument);
  case K::TupleElement:
    return describeText(*node.child(1), type.label) &&
           describeType(*node.child(0), type, depth);
  case K::BoundGeneric:
    return !node.child(2) && describeNominal(*node.child(0), type, depth) &&
           llvm::all_of(node.child(1)->children, describeArgument);
  default:
    return describeNominal(node, type, depth);
  }
}

bool Describer::describeNominal(const Node &node, SymbolType &type,
                                size_t depth) {
  if (!node.isNominal())
    return false;
  static_assert(int(K::TypeAlias) - int(K::Class) ==
                int(SymbolType::Kind::TypeAlias) -
                    int(SymbolType::Kind::Class));
  type.kind = SymbolType::Kind(int(SymbolType::Kind::Class) + int(node.kind) -
                               int(K::Class));

  const Node *name = node.child(1);
  if (name->kind == K::PrivateName) {
    describeText(*name->child(1), type.file);
    name = name->child(0);
  }
  if (!describeText(*name, type.name))
    return false;

  const Node &context = *node.child(0);
  if (context.kind == K::Module)
    return describeText(context, type.module);
  bool isExtension = context.kind == K::Extension;
  SymbolType &parent = type.parent.emplace_back();
  if (!describeType(isExtension ? *context.child(0) : context, parent,
                    depth + 1))
    return false;
  if (!isExtension) {
    type.module = parent.module;
    return true;
  }
  return describeText(*context.child(1), type.module) &&
         (!context.child(2) ||
          describeSignature(*context.child(2), type.extension.emplace_back(),
                            depth + 1));
}

bool Describer::describeRequirement(const Node &node,
                                    SymbolRequirement &requirement,
                                    size_t depth) {
  using enum SymbolRequirement::Kind;
  auto describe = [&](SymbolRequirement::Kind kind, const Node *subject,
                      const Node *constraint = nullptr) {
    requirement.kind = kind;
    return describeType(*subject, requirement.subject, depth) &&
           (!constraint ||
            describeType(*constraint, requirement.constraint, depth));
  };
  const Node *first = node.child(0), *second = node.child(1);
  switch (node.kind) {
  case K::ConformanceRequirement:
    return describe(Conformance, second, first);
  case K::SuperclassRequirement:
    return describe(Superclass, second, first);
  case K::SameTypeRequirement:
    return describe(SameType, second, first);
  case K::SameShapeRequirement:
    return describe(SameShape, second, first);
  case K::ValueMarker:
    return describe(Value, second, first);
  case K::PackMarker:
    return describe(Pack, first);
  case K::LayoutRequirement:
    return second->number == 'C' && describe(AnyObject, first);
  case K::InverseRequirement:
    return second->kind == K::GenericParameter && first->number <= 1 &&
           describe(first->number ? NotEscapable : NotCopyable, second);
  default:
    return false;
  }
}

bool Describer::describeSignature(const Node &node, SymbolSignature &signature,
                                  size_t depth) {
  work += node.child(1)->children.size();
  for (const Node *count : node.child(1)->children)
    signature.parameterCounts.push_back(count->number);
  return llvm::all_of(node.child(0)->children, [&](const Node *requirement) {
    return describeRequirement(*requirement,
                               signature.requirements.emplace_back(), depth);
  });
}

} // namespace witness::mangle
