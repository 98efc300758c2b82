// A SIL file has only the imports that it states. A Swift file has more, and a
// module that was reduced or written by hand may lack even those.

#include "Rewrites.h"
#include "witness/Mangle/Demangler.h"

using namespace witness;

static bool callsPrespecializedCode(ModuleDraft &draft) {
  Demangler demangler;
  return llvm::any_of(draft.all<Function>(), [&](const Function &function) {
    const mangle::Node *symbol =
        isExternal(function.effectiveLinkage())
            ? demangler.parse(draft.context[function.name])
            : nullptr;
    return symbol && symbol->kind == mangle::NodeKind::Specialization;
  });
}

static bool usesDifferentiation(ModuleDraft &draft) {
  Context &context = draft.context;
  bool isUsed = !draft.all<Witness>().empty();
  auto note = [&](NameId text) {
    for (StringRef part :
         {"Differentiable", "@differentiable", "AnyDerivative"})
      isUsed |= context[text].contains(part);
  };
  draft.editDeclarations([&](Declaration &declaration, auto) {
    note(declaration.text);
    return true;
  });
  TypeRewriter noteNames(context, [&](TypeId type) {
    TypeNode node = context[type];
    isUsed |= node.is(Modifier::Differentiable);
    if (node.is(TypeKind::Named) || node.is(TypeKind::Member))
      note(node.name());
    return type;
  });
  draft.editTypes([&](TypeId type, auto...) { return noteNames(type); });
  return isUsed;
}

void witness::addImplicitImports(ModuleDraft &draft) {
  draft.addImport("Builtin");
  if (draft.name && draft.context[draft.name] == "Swift")
    return;
  // The last two also make the object ask for their libraries.
  for (StringRef name : {"Swift", "_Concurrency", "_StringProcessing"})
    draft.addImport(name);
  if (usesDifferentiation(draft))
    draft.addImport("_Differentiation");
  if (callsPrespecializedCode(draft))
    draft.addImport("SwiftOnoneSupport");
}
