// Members that the compiler makes are printed without their access level, which
// decides what IRGen exports for them. The linkage of their functions shows it.

#include "Rewrites.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringMap.h"

using namespace witness;
using mangle::NodeKind;

static bool statesAccess(const Context &context,
                         const Declaration &declaration) {
  return declaration.has(IsExported) ||
         llvm::any_of(ArrayRef<StringRef>{"internal", "fileprivate", "private"},
                      [&](StringRef word) {
                        return hasModifier(context, declaration, word);
                      });
}

/// The linkage of each declaration that has an exported function, and of the
/// types around it.
static llvm::StringMap<Linkage> findExported(ModuleDraft &draft) {
  llvm::StringMap<Linkage> exported;
  Demangler demangler;
  for (const Function &function : draft.all<Function>()) {
    const mangle::Node *symbol = demangler.parse(draft.context[function.name]);
    if (!function.body || !isExported(function.effectiveLinkage()) || !symbol ||
        !symbol->isEntity() || getEntity(*symbol)->kind == NodeKind::Anonymous)
      continue;
    for (const mangle::Node *node = symbol; node;
         node = node->kind == NodeKind::Extension ? node->child(0)
                                                  : getContext(*node)) {
      Linkage &linkage = exported[qualifiedNameOf(*node)];
      if (linkage != Linkage::Public)
        linkage = function.effectiveLinkage();
    }
  }
  return exported;
}

void witness::restoreAccessLevels(ModuleDraft &draft) {
  Context &context = draft.context;
  llvm::StringMap<Linkage> exported = findExported(draft);
  // Where an overload states that it is exported, the others are not.
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        if (declaration.has(IsExported) &&
            declaration.kind != DeclarationKind::Extension)
          exported.erase(qualifiedNameOf(context, declaration, containers));
        return true;
      });
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        if (containers.empty() ||
            containers.back()->kind == DeclarationKind::Protocol ||
            declaration.kind == DeclarationKind::Case ||
            statesAccess(context, declaration) ||
            isExportedIn(context, containers.back(), declaration))
          return true;
        Linkage linkage =
            exported.lookup(qualifiedNameOf(context, declaration, containers));
        if (!isExported(linkage))
          return true;
        StringRef text = context[declaration.text];
        takeAttributes(text);
        replaceText(context, declaration, text.take_front(0),
                    spell(linkage).str() + " ");
        declaration.flags |= IsExported;
        return true;
      });
}
