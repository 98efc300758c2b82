// Runs the rewrites for swiftc, and reports what they cannot mend.

#include "witness/Frontend/ForSwiftc.h"
#include "Gaps.h"
#include "Rewrites.h"
#include "witness/Link/Provider.h"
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
  if (!result->name)
    result->name = inferSwiftModule(module);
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

static std::string describeLocalType(StringRef name) {
  return "swiftc will not find the local type '" + name.str() +
         "', since SIL has no declaration of it";
}

/// A local type may have no function, but its members show it:
/// `#<abstract function>State.idle!enumelt`.
static std::string findFaultOfMember(const Context &context,
                                     const PhraseView &phrase) {
  StringRef path = phrase.member() ? context[phrase.member()] : "";
  return path.starts_with("<")
             ? describeLocalType(path.split('>').second.split('.').first)
             : "";
}

/// Why what a function is a member of does not come through, if it does not.
static std::string findFaultOfContext(const mangle::Node &symbol,
                                      bool isExported) {
  using mangle::NodeKind;
  for (const mangle::Node *node = getContext(symbol); node;
       node = getContext(*node)) {
    if (!node->isNominal() || !node->child(1))
      continue;
    if (node->child(1)->kind == NodeKind::LocalName)
      return describeLocalType(getBaseName(*node));
    std::string name = qualifiedNameOf(*node).substr(1);
    if (node->kind == NodeKind::Class &&
        getContext(*node)->kind != NodeKind::Module)
      return isExported ? "the metadata of the nested class '" + name +
                              "' will have other symbols"
                        : "the nested class '" + name +
                              "' will have another name at run time";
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
    forEachPhrase(context, function, [&](const PhraseView &phrase, Opcode) {
      report(function.location, findFaultOfMember(context, phrase));
    });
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
