// Goes through a module's items in order.

#include "witness/Verify/Verifier.h"
#include "BodyChecks.h"
#include "Homonyms.h"

using namespace witness;

namespace {
class Verifier {
public:
  Verifier(const Module &module, Diagnostics &diagnostics,
           const VerifyOptions &options, const Homonyms &homonyms)
      : checks(module, diagnostics, options, homonyms), bodies(checks),
        module(module), context(module.context) {}

  void run() {
    for (Item item : module.items()) {
      if (checks.diagnostics.isFull())
        return;
      module.visit(item, [&](const auto &entity) { check(entity); });
    }
    checks.reportUnchecked();
  }

private:
  void check(const Declaration &) {}
  void check(const Witness &witness) { checkWitness(checks, witness); }
  void check(const Function &function);
  void check(const Global &global);
  void check(const Table &table);
  void checkUnique(StringRef kind, const Symbol &symbol, const Symbol &first);

  ModuleChecks checks;
  BodyChecks bodies;
  const Module &module;
  Context &context;
};
} // namespace

void Verifier::checkUnique(StringRef kind, const Symbol &symbol,
                           const Symbol &first) {
  checks.enter(kind, symbol.name, symbol.type);
  if (&symbol != &first)
    checks.noteAt(checks.report(Diag::RedefinedSymbol, symbol.location, kind,
                                context[symbol.name]),
                  first.location, "the first declaration is here");
}

void Verifier::check(const Function &function) {
  checkUnique("function", function, module[module.findFunction(function.name)]);
  if (!isFunctionType(context, function.type))
    checks.report(Diag::NotAFunctionType, function.location,
                  checks.spell(function.type));

  // The compiler shows no body for a shared function that it has not loaded, or
  // that is written in C.
  bool mayLackBody = checks.isCompilerOutput ||
                     context.view(function.attributes).hasFlag("clang");
  if (function.body)
    bodies.check(function);
  else if (function.linkage == Linkage::Hidden ||
           function.linkage == Linkage::Private ||
           (function.linkage == Linkage::Shared && !mayLackBody))
    checks.report(Diag::MissingBody, function.location, "function",
                  spell(function.linkage));
}

void Verifier::check(const Global &global) {
  checkUnique("global", global, module[module.findGlobal(global.name)]);
  if (global.body)
    bodies.check(global);
}

void Verifier::check(const Table &table) {
  checks.enter({}, {}, {});
  for (const Table::Entry &entry : table.entries)
    if (NameId symbol = context.view(entry.phrase).symbol())
      checks.checkFunctionRef({symbol, {}, entry.location});
}

bool witness::verify(const Module &module, Diagnostics &diagnostics,
                     const VerifyOptions &options) {
  Diagnostics found;
  Homonyms homonyms;
  Verifier(module, found, options, homonyms).run();
  // An error may come from taking one type for another of the same name. That
  // is rare and slow to find out, so it is asked only now.
  if (found.hasErrors() && !(homonyms = Homonyms::find(module)).empty()) {
    found = {};
    Verifier(module, found, options, homonyms).run();
  }

  bool isValid = !found.hasErrors();
  for (Diagnostic &diagnostic : found.take())
    diagnostics.add(std::move(diagnostic));
  return isValid;
}
