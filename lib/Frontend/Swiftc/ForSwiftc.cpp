// Runs the rewrites for swiftc, and reports what they cannot mend.

#include "witness/Frontend/ForSwiftc.h"
#include "Gaps.h"
#include "Rewrites.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

std::unique_ptr<Module>
witness::rewriteForSwiftc(const Module &module,
                          ArrayRef<const Module *> imports) {
  std::unique_ptr<Module> result =
      fillGaps(module, Gaps::of(module), {imports});
  for (auto rewrite : {padLabelledTuples, revealOpaqueResults}) {
    ModuleDraft draft(*result);
    {
      TypedModule typed(*result, {imports});
      rewrite(draft, typed);
    }
    result = draft.finish();
  }
  ModuleDraft draft(*result);
  for (auto rewrite : {mendTypes, mendPhrases, mendDeclarations,
                       declareAllGenericParameters, restoreAccessLevels,
                       restoreDifferentiableAccessors, addImplicitImports})
    rewrite(draft);
  return draft.finish();
}

/// The type that is declared in a function, and that the symbol is a member of.
static const mangle::Node *findLocalType(const mangle::Node &symbol) {
  for (const mangle::Node *node = getContext(symbol); node;
       node = getContext(*node))
    if (node->isNominal() && node->child(1) &&
        node->child(1)->kind == mangle::NodeKind::LocalName)
      return node;
  return nullptr;
}

void witness::checkForSwiftc(const Module &module, Diagnostics &diagnostics) {
  const Context &context = module.context;
  Demangler demangler;
  llvm::StringSet<> localTypes;
  for (const Function &function : module.functions()) {
    const mangle::Node *symbol = demangler.parse(context[function.name]);
    const mangle::Node *local = symbol ? findLocalType(*symbol) : nullptr;
    if (local && localTypes.insert(getBaseName(*local)).second)
      diagnostics
          .report(Diag::NotForSwiftc, function.location,
                  "SIL has no declaration of the local type '" +
                      getBaseName(*local) + "'")
          .note({}, "declare it outside the function");
  }

  Gaps gaps = Gaps::of(module);
  for (const Witness &witness : module.witnesses()) {
    if (gaps.witnesses.contains(witness.key()))
      diagnostics
          .report(Diag::NotForSwiftc, witness.location,
                  "the witness lacks a derivative, whose type is not known")
          .note({}, "give the modules that declare its types with -I");
    if (module.stage == Stage::Raw && witness.isDefinition && !witness.vjp &&
        context[witness.original.name].starts_with("$s")) {
      diagnostics
          .report(Diag::NotForSwiftc, witness.location,
                  "in raw SIL it does not find the library's derivatives")
          .note({}, "use -emit-sil instead of -emit-silgen");
      return;
    }
  }
}
