// Runs the rewrites for swiftc, and reports what they cannot mend.

#include "witness/Frontend/ForSwiftc.h"
#include "Gaps.h"
#include "Rewrites.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

std::unique_ptr<Module>
witness::rewriteForSwiftc(const Module &module,
                          ArrayRef<const Module *> imports) {
  std::unique_ptr<Module> result =
      fillGaps(module, Gaps::of(module), {imports});
  for (auto rewrite :
       {padLabelledTuples, revealOpaqueResults, stateDerivativeTypes}) {
    ModuleDraft draft(*result);
    {
      TypedModule typed(*result, {imports});
      rewrite(draft, typed);
    }
    result = draft.finish();
  }
  ModuleDraft draft(*result);
  for (auto rewrite :
       {mendTypes, mendPhrases, mendDeclarations, declareAllGenericParameters,
        restoreVariadics, restoreAccessLevels, restoreDifferentiableAccessors,
        exportWitnesses, exportPropertyDescriptors, mendClasses,
        addImplicitImports})
    rewrite(draft);
  return draft.finish();
}

/// Why what a function is a member of does not come through, if it does not.
static std::string findFaultOfContext(const mangle::Node &symbol,
                                      bool isExported) {
  using mangle::NodeKind;
  for (const mangle::Node *node = getContext(symbol); node;
       node = getContext(*node)) {
    if (!node->isNominal() || !node->child(1))
      continue;
    std::string name = qualifiedNameOf(*node).substr(1);
    if (node->child(1)->kind == NodeKind::LocalName)
      return "swiftc will not find the local type '" + name +
             "', since SIL has no declaration of it";
    if (isExported && node->kind == NodeKind::Class &&
        getContext(*node)->kind != NodeKind::Module)
      return "the metadata of the nested class '" + name +
             "' will have other symbols";
  }
  if (isExported && isOpaqueStorage(symbol))
    return "the descriptor of the opaque type of '" +
           qualifiedNameOf(symbol).substr(1) + "' will not be exported";
  return "";
}

void witness::checkForSwiftc(const Module &module, Diagnostics &diagnostics) {
  const Context &context = module.context;
  llvm::StringSet<> reported;
  auto report = [&](Location location, StringRef fault) {
    if (!fault.empty() && reported.insert(fault).second)
      diagnostics.report(Diag::NotForSwiftc, location, fault);
  };

  Demangler demangler;
  for (const Function &function : module.functions()) {
    const mangle::Node *symbol = demangler.parse(context[function.name]);
    if (!symbol || !function.body || isExternal(function.linkage) ||
        function.linkage == Linkage::Shared)
      continue;
    report(function.location,
           findFaultOfContext(*symbol,
                              symbol->isEntity() &&
                                  isExported(function.effectiveLinkage())));
    if (module.stage == Stage::Raw)
      report(function.location,
             "swiftc needs the source to differentiate raw SIL and to check "
             "its initializers; use -emit-sil instead of -emit-silgen");
  }

  Gaps gaps = Gaps::of(module);
  for (const Witness &witness : module.witnesses())
    if (gaps.witnesses.contains(witness.key()))
      report(witness.location,
             "swiftc needs both derivatives of a witness; to make the missing "
             "one, give the modules that declare its types with -I");
}
