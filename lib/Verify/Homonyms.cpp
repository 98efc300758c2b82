// Finds the names that mean two types in one file.

#include "Homonyms.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

SmallVector<NameId> witness::findHomonyms(const Module &module) {
  const Context &context = module.context;
  // These two are imported without saying so.
  llvm::StringSet<> imported = {"_Concurrency", "__C"};
  llvm::StringMap<NameId> declared;
  for (const Declaration &declaration : module.declarations()) {
    if (declaration.name && declaration.kind == DeclarationKind::Import)
      imported.insert(context[declaration.name]);
    else if (declaration.name && declaration.hasMembers())
      declared[context[declaration.name]] = declaration.name;
  }

  SmallVector<NameId> homonyms;
  Demangler demangler;
  for (const Function &function : module.functions()) {
    const mangle::Node *symbol =
        declared.empty() ? nullptr : demangler.parse(context[function.name]);
    if (!symbol)
      continue;
    for (const mangle::SymbolType &type :
         mangle::collectNominalTypes(*symbol)) {
      auto found = declared.find(type.name);
      if (found != declared.end() && type.parent.empty() &&
          imported.contains(type.module)) {
        homonyms.push_back(found->second);
        declared.erase(found);
      }
    }
  }
  return homonyms;
}
