// Finds the names that mean two things in one file.

#include "Homonyms.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

SmallVector<NameId> witness::namedParametersOf(const Context &context,
                                               TypeId function) {
  SmallVector<NameId> names;
  for (TypeId list : Signature::decode(context, signatureOf(context, function))
                         .parameterLists)
    for (TypeId entry : context[list].children())
      if (TypeNode parameter = context[declaredParameter(context, entry)];
          parameter.is(TypeKind::Named))
        names.push_back(parameter.name());
  return names;
}

namespace {
/// The types that SIL prints without a parent.
struct UnqualifiedTypes {
  void collect(const mangle::Node &symbol);

  llvm::StringSet<> importedModules = {"_Concurrency", "__C"};
  llvm::StringSet<> all, importedOrLocal;
};
} // namespace

void UnqualifiedTypes::collect(const mangle::Node &symbol) {
  llvm::SmallPtrSet<const mangle::Node *, 32> seen;
  for (SmallVector<const mangle::Node *> work = {&symbol}; !work.empty();) {
    const mangle::Node *node = work.pop_back_val();
    if (!node || !seen.insert(node).second)
      continue;
    llvm::append_range(work, node->children);
    if (!node->isNominal())
      continue;
    const mangle::Node *parent = node->child(0), *name = node->child(1);
    bool isLocal = name->kind == mangle::NodeKind::LocalName;
    if (!isLocal && parent->kind != mangle::NodeKind::Module)
      continue;
    StringRef text = name->child(0) ? name->child(0)->text : name->text;
    all.insert(text);
    if (isLocal || importedModules.contains(parent->text))
      importedOrLocal.insert(text);
  }
}

Homonyms Homonyms::find(const Module &module) {
  const Context &context = module.context;
  UnqualifiedTypes mentioned;
  SmallVector<NameId> declared;
  for (const Declaration &declaration : module.declarations()) {
    if (declaration.name && declaration.kind == DeclarationKind::Import)
      mentioned.importedModules.insert(context[declaration.name]);
    else if (declaration.name && declaration.hasMembers())
      declared.push_back(declaration.name);
  }
  Demangler demangler;
  for (const Function &function : module.functions())
    if (const mangle::Node *symbol = demangler.parse(context[function.name]))
      mentioned.collect(*symbol);

  Homonyms homonyms;
  for (NameId name : declared)
    if (mentioned.importedOrLocal.contains(context[name]))
      homonyms.types.push_back(name);
  for (const Function &function : module.functions())
    for (NameId name : namedParametersOf(context, function.type))
      if (mentioned.all.contains(context[name]))
        homonyms.parameters.insert(name);
  return homonyms;
}
