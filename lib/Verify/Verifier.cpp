// Goes through a module's items, those of a large one on several threads.

#include "witness/Verify/Verifier.h"
#include "BodyChecks.h"
#include "Readings.h"
#include "witness/IR/ItemRuns.h"
#include "witness/Support/Parallel.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace witness;

namespace {
class Verifier {
public:
  Verifier(const Module &module, const VerifyOptions &options,
           const Reading &reading)
      : module(module), context(workingContext(options)),
        checks(module, context, diagnostics, options, reading), bodies(checks) {
  }

  /// Gives what it could not check.
  Unchecked check(ArrayRef<Item> items) {
    for (const Item &item : items) {
      prefetchAfter(module, item);
      if (diagnostics.isFull())
        return {};
      module.visit(item, [&](const auto &entity) { check(entity); });
    }
    return std::exchange(checks.unchecked, {});
  }

  bool mixesWordWidths() const { return checks.mixesWordWidths; }
  bool dependsOnOrder() const { return checks.types.catalog.dependsOnOrder; }

  Diagnostics diagnostics;

private:
  /// A hook makes its types in the module's own context.
  Context &workingContext(const VerifyOptions &options) {
    return options.tangentHook
               ? module.context
               : extension.emplace(module.context, Context::Extension());
  }

  void check(const Declaration &) {}
  void check(const Witness &witness) { checkWitness(checks, witness); }
  void check(const Function &function);
  void check(const Global &global);
  void check(const Table &table);
  void checkUnique(StringRef kind, const Symbol &symbol, const Symbol &first);

  const Module &module;
  std::optional<Context> extension;
  Context &context;
  ModuleChecks checks;
  BodyChecks bodies;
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

  // A shared function's body may be in a Swift module's file, or in C.
  bool mayLackBody = context[function.attributes.shape].flags.has(
      Flag::Serialized, Flag::Clang);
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

/// Gives nothing if there are errors, or if one thread might have come to
/// another result, so that what is reported never depends on threads.
static std::optional<Unchecked> verifyOnThreads(const Module &module,
                                                const VerifyOptions &options) {
  ItemRuns runs(module);
  constexpr size_t runsPerThread = 4;
  unsigned threads = threadsFor(runs.size(), runsPerThread, options.threads);
  if (threads == 1 || options.tangentHook)
    return std::nullopt;

  std::vector<Unchecked> found(runs.size());
  std::atomic<bool> hasFailed = false;
  runOnThreads(threads, [&](unsigned thread) {
    if (thread == 0 && options.sideJob)
      options.sideJob();
    Reading usual;
    Verifier verifier(module, options, usual);
    for (std::optional<size_t> run; !hasFailed && (run = runs.take());) {
      found[*run] = verifier.check(runs[*run]);
      if (!verifier.diagnostics.take().empty() || verifier.dependsOnOrder())
        hasFailed = true;
    }
  });
  if (hasFailed)
    return std::nullopt;
  Unchecked all;
  for (const Unchecked &part : found)
    all.append(part);
  return all;
}

namespace {
struct Outcome {
  size_t numErrors = 0;
  std::vector<Diagnostic> diagnostics;
  Unchecked unchecked;
  Reading reading;
  bool mixesWordWidths = false;
};
} // namespace

static Outcome verifyInOrder(const Module &module, const VerifyOptions &options,
                             const Reading &reading) {
  Verifier verifier(module, options, reading);
  Unchecked unchecked = verifier.check(module.items());
  return {verifier.diagnostics.numErrors(), verifier.diagnostics.take(),
          std::move(unchecked), reading, verifier.mixesWordWidths()};
}

/// The errors of `before` at places where `after` has none.
static std::vector<Diagnostic> findExcused(const Outcome &before,
                                           const Outcome &after) {
  std::multiset<Location> remaining;
  for (const Diagnostic &error : after.diagnostics)
    remaining.insert(error.location);
  std::vector<Diagnostic> excused;
  for (const Diagnostic &error : before.diagnostics)
    if (!remaining.extract(error.location))
      excused.push_back(error);
  return excused;
}

/// Nothing but its uses says that `Int` has 32 bits, so all must agree.
static std::optional<Outcome> verifyWithNarrowInt(const Module &module,
                                                  const VerifyOptions &options,
                                                  const Outcome &wide) {
  if (!wide.mixesWordWidths)
    return std::nullopt;
  Reading narrow = wide.reading;
  narrow.wordBits = 32;
  Outcome revised = verifyInOrder(module, options, narrow);
  if (revised.mixesWordWidths)
    return std::nullopt;
  return revised;
}

/// Errors may come from reading the text in the usual way where another is
/// meant. That is rare and slow to find out, so it is asked only after errors.
static Outcome verifyAsProven(const Module &module,
                              const VerifyOptions &options) {
  Outcome outcome = verifyInOrder(module, options, {});
  if (!outcome.numErrors)
    return outcome;
  if (Reading evident = findEvidentReading(module); evident != Reading())
    outcome = verifyInOrder(module, options, evident);
  if (isCompilerOutput(module))
    if (std::optional<Outcome> narrow =
            verifyWithNarrowInt(module, options, outcome))
      return std::move(*narrow);
  return outcome;
}

/// What is merely possible turns an error into a doubt, and no more.
static Outcome excuseErrors(const Module &module, const VerifyOptions &options,
                            Outcome outcome) {
  if (!outcome.numErrors)
    return outcome;
  LenientReading lenient(module, options.imports, outcome.reading);
  if (!isCompilerOutput(module) &&
      verifyWithNarrowInt(module, options, outcome)) {
    lenient.reading.wordBits = 32;
    lenient.suppositions.emplace_back("the SIL is for a 32-bit target");
  }
  if (lenient.suppositions.empty())
    return outcome;
  Outcome revised = verifyInOrder(module, options, lenient.reading);
  std::vector<Diagnostic> excused = findExcused(outcome, revised);
  if (excused.empty())
    return outcome;
  revised.unchecked.addExcused(excused,
                               llvm::join(lenient.suppositions, ", or "));
  return revised;
}

Reading witness::findProvenReading(const Module &module,
                                   const VerifyOptions &options) {
  return verifyOnThreads(module, options)
             ? Reading()
             : verifyAsProven(module, options).reading;
}

bool witness::verify(const Module &module, Diagnostics &diagnostics,
                     const VerifyOptions &options) {
  Outcome outcome;
  if (std::optional<Unchecked> unchecked = verifyOnThreads(module, options))
    outcome.unchecked = std::move(*unchecked);
  else
    outcome = excuseErrors(module, options, verifyAsProven(module, options));

  Diagnostics found;
  for (Diagnostic &diagnostic : outcome.diagnostics)
    found.add(std::move(diagnostic));
  if (options.hasAllItems)
    outcome.unchecked.report(found, options.strict);
  bool isValid = !found.hasErrors();
  for (Diagnostic &diagnostic : found.take())
    diagnostics.add(std::move(diagnostic));
  return isValid;
}
