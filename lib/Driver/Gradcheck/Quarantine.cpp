// Hides the bodies of functions that do not verify.

#include "Quarantine.h"
#include "witness/Transform/Specializer.h"

using namespace witness;

bool Quarantine::admit(Diagnostics &diagnostics) {
  // Once it has enough errors, the verifier does not look at the rest.
  bool isComplete = !diagnostics.isFull();
  std::vector<Diagnostic> all = diagnostics.take();
  bool areConfined =
      isComplete && llvm::all_of(all, [](const Diagnostic &diagnostic) {
        return diagnostic.severity != Severity::Error ||
               !diagnostic.function.empty();
      });
  for (Diagnostic &diagnostic : all) {
    if (areConfined && diagnostic.severity == Severity::Error) {
      faulty.insert(context.getName(diagnostic.function).index);
      diagnostic.severity = Severity::Warning;
    }
    diagnostics.add(std::move(diagnostic));
  }
  return areConfined;
}

void Quarantine::explain(llvm::MutableArrayRef<Finding> findings) const {
  for (Finding &finding : findings)
    if (NameId symbol = context.findName(finding.check.missingFunction);
        symbol && faulty.contains(symbol.index)) {
      finding.message =
          quoteSymbol(context[symbol]) + " does not pass the verifier";
      finding.remedy = "mend what the warning about it says, or run it all "
                       "the same with --no-verify";
    }
}

std::optional<Provided<Function>>
Quarantine::findFunction(NameId symbol, const Module *client) {
  std::optional<Provided<Function>> function =
      base.findFunction(symbol, client);
  if (function && faulty.contains(symbol.index))
    function->item.body = nullptr;
  return function;
}

std::unique_ptr<Program> Quarantine::fork(Context &extension) {
  std::unique_ptr<Program> forked = base.fork(extension);
  if (!forked)
    return nullptr;
  auto copy = std::make_unique<Quarantine>(*forked);
  copy->owned = std::move(forked);
  copy->faulty = faulty;
  return copy;
}
