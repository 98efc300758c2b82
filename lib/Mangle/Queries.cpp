// Questions about a demangled symbol.

#include "witness/Mangle/Queries.h"

#include "AutoDiffKinds.h"
#include "Describer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

using llvm::StringRef;

namespace witness::mangle {

using K = NodeKind;

const Node *getEntity(const Node &node) {
  const Node *current = &node;
  while (current) {
    if (current->isEntity() && current->kind != K::Static)
      return current;
    if (!current->isGlobal() && current->kind != K::Static &&
        current->kind != K::BoundGeneric)
      return nullptr;
    // A protocol witness starts with its conformance, which is a mere phrase.
    const Node *first = current->child(0);
    current = first && first->kind == K::Phrase ? current->child(1) : first;
  }
  return nullptr;
}

const Node *getContext(const Node &node) {
  const Node *entity = getEntity(node);
  return entity ? entity->child(0) : nullptr;
}

StringRef getModuleName(const Node &node) {
  const Node *context = &node;
  while (context && context->kind != K::Module)
    context = context->kind == K::Extension ? context->child(1)
                                            : getContext(*context);
  return context ? context->text : "";
}

StringRef getBaseName(const Node &node) {
  const Node *entity = getEntity(node);
  if (!entity || entity->kind == K::Anonymous)
    return "";
  const Node *name = entity->child(1);
  if (!name)
    return entity->text;
  while (name->kind != K::Identifier)
    name = name->child(0);
  return name->text;
}

/// A tuple, or the only parameter. Null if the entity takes none.
static const Node *getParameters(const Node &node) {
  const Node *entity = getEntity(node);
  if (!entity || !llvm::is_contained(
                     {K::Function, K::Initializer, K::Subscript}, entity->kind))
    return nullptr;
  const Node *type = entity->child(3);
  if (type->kind == K::GenericType)
    type = type->child(0);
  return type->kind == K::FunctionType ? type->child(1) : nullptr;
}

llvm::SmallVector<StringRef> getArgumentLabels(const Node &node) {
  const Node *parameters = getParameters(node);
  if (!parameters)
    return {};
  llvm::SmallVector<StringRef> labels(
      parameters->kind == K::Tuple ? parameters->children.size() : 1);
  if (const Node *written = getEntity(node)->child(2))
    for (auto [label, part] : llvm::zip(labels, written->children))
      if (part->kind == K::Identifier)
        label = part->text;
  return labels;
}

bool hasVariadicParameter(const Node &node) {
  const Node *parameters = getParameters(node);
  return parameters && parameters->kind == K::Tuple &&
         llvm::any_of(parameters->children, [](const Node *element) {
           if (element->kind == K::TupleElement)
             element = element->child(0);
           return element->text.ends_with("...");
         });
}

static llvm::SmallBitVector toBits(StringRef mask) {
  llvm::SmallBitVector bits(mask.size());
  for (size_t i = 0; i < mask.size(); ++i)
    bits[i] = mask[i] == 'S';
  return bits;
}

std::optional<AutoDiffParts> getAutoDiffParts(const Node &node) {
  for (const AutoDiffSpelling &spelling : autoDiffSpellings)
    if (spelling.nodeKind == node.kind &&
        spelling.text.back() == char(node.child(2)->number))
      return AutoDiffParts{spelling.kind, node.child(0), node.child(1),
                           toBits(node.child(3)->text),
                           toBits(node.child(4)->text)};
  return std::nullopt;
}

std::vector<SymbolType> collectNominalTypes(const Node &node) {
  std::vector<SymbolType> types;
  Describer describer;
  llvm::SmallPtrSet<const Node *, 32> seen;
  llvm::SmallVector<const Node *, 32> pending = {&node};
  while (!pending.empty()) {
    const Node *current = pending.pop_back_val();
    if (!current || !seen.insert(current).second)
      continue;
    llvm::append_range(pending, llvm::reverse(current->children));
    SymbolType type;
    if (!current->isNominal() || !describer.describeType(*current, type))
      continue;
    type = withoutArguments(std::move(type));
    if (!llvm::is_contained(types, type))
      types.push_back(std::move(type));
  }
  return types;
}

} // namespace witness::mangle
