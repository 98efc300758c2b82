// What the rewrites share: the names of declarations, and edits of their text.

#include "Rewrites.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"

using namespace witness;
using mangle::NodeKind;

static std::string ownNameOf(const Context &context,
                             const Declaration &declaration) {
  if (declaration.name)
    return unquoted(context[declaration.name]).str();
  if (declaration.kind == DeclarationKind::Extension)
    return declaration.type ? spell(context, declaration.type) : "";
  return MemberText(context, declaration).fullName();
}

std::string witness::qualifiedNameOf(const Context &context,
                                     const Declaration &declaration,
                                     ModuleDraft::Containers containers) {
  std::string name;
  for (const Declaration *container : containers)
    name += "." + ownNameOf(context, *container);
  return name + "." + ownNameOf(context, declaration);
}

std::string witness::qualifiedNameOf(const mangle::Node &symbol) {
  if (symbol.kind == NodeKind::Extension)
    return qualifiedNameOf(*symbol.child(0));
  const mangle::Node *entity = getEntity(symbol);
  if (!entity)
    return "";
  StringRef name = getBaseName(*entity);
  bool hasLabels = llvm::is_contained(
      {NodeKind::Function, NodeKind::Initializer, NodeKind::Subscript},
      entity->kind);
  return qualifiedNameOf(*getContext(*entity)) + "." +
         (hasLabels ? withLabels(name, getArgumentLabels(*entity))
                    : name.str());
}

void witness::replaceText(Context &context, Declaration &declaration,
                          StringRef part, StringRef replacement) {
  StringRef text = context[declaration.text];
  assert(part.begin() >= text.begin() && part.end() <= text.end() &&
         "not a part of the text");
  declaration.text =
      context.getName((text.take_front(part.begin() - text.begin()) +
                       replacement + text.drop_front(part.end() - text.begin()))
                          .str());
}

bool witness::replaceModifier(Context &context, Declaration &declaration,
                              StringRef modifier, StringRef replacement) {
  StringRef text = context[declaration.text],
            word = findModifier(text, modifier);
  if (word.empty())
    return false;
  StringRef rest = text.substr(word.begin() - text.begin());
  if (replacement.empty())
    word = rest.drop_back(rest.substr(word.size()).ltrim().size());
  replaceText(context, declaration, word, replacement);
  return true;
}

StringRef witness::accessorsOf(StringRef text) {
  takeUntil(text, "{");
  return text;
}
