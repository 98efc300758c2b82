// Checks the witnesses of modules, and traces failures to their causes.

#include "witness/Eval/GradientCheck.h"
#include "WitnessChecker.h"
#include "absl/container/flat_hash_set.h"

#include <deque>

using namespace witness;
using Status = WitnessCheck::Status;

StringRef witness::spell(Status status) {
  return status == Status::Passed   ? "passed"
         : status == Status::Failed ? "failed"
                                    : "skipped";
}

namespace {
struct Entry {
  WitnessCheck check;
  /// The functions that ran at the fault, and those that are the derivative.
  llvm::DenseSet<uint32_t> used;
  SmallVector<NameId, 2> own;
  bool isImported = false;
  /// Among the failures, from the inside out.
  size_t rank = 0;
};

class ModuleChecker {
public:
  ModuleChecker(Program &program, uint64_t seed)
      : program(program), context(program.context), interpreter(program),
        seed(seed) {}

  void check(const Provided<Witness> &witness, bool isImported);
  void checkImportedCauses();
  std::vector<WitnessCheck> finish();

private:
  void forEachInstruction(
      NameId function, const Module *client,
      function_ref<void(Opcode, const PhraseView &, const Module *)> visit);
  void findCauses();

  Program &program;
  Context &context;
  Interpreter interpreter;
  uint64_t seed;
  std::deque<Entry> entries;
  absl::flat_hash_set<std::pair<NameId, NameId>> checked;
};
} // namespace

void ModuleChecker::forEachInstruction(
    NameId name, const Module *client,
    function_ref<void(Opcode, const PhraseView &, const Module *)> visit) {
  std::optional<Provided<Function>> function =
      program.findFunction(name, client);
  if (const Body *body = function ? function->item.body : nullptr)
    for (const Instruction &instruction : body->instructions)
      visit(instruction.opcode, context.view(*body, instruction),
            function->module);
}

void ModuleChecker::check(const Provided<Witness> &witness, bool isImported) {
  if (!checked.emplace(witness->jvp.name, witness->vjp.name).second &&
      isImported)
    return;
  WitnessChecker checker(interpreter, witness, seed);
  Entry &entry = entries.emplace_back(Entry{checker.run()});
  entry.isImported = isImported;
  if (!entry.check.fault)
    return;
  entry.used = std::move(checker.functionsAtFault);
  NameId name = witness->derivative(entry.check.fault->derivative).name;
  entry.own = {name};

  // The compiler gives a registered derivative a thunk, and mangles its own.
  std::optional<Provided<Function>> function =
      program.findFunction(name, witness.module);
  bool isThunk =
      function && context.view(function->item.attributes).has(Flag::Thunk);
  entry.check.isGenerated = !isThunk && context[name].contains("TJ");
  SmallVector<NameId, 2> called;
  if (isThunk)
    forEachInstruction(
        name, witness.module,
        [&](Opcode opcode, const PhraseView &phrase, const Module *) {
          if (opcode == Opcode::FunctionRef)
            called.push_back(phrase.symbol());
        });
  // Other derivatives may call the registered one directly.
  if (!called.empty() && called[0] != witness->original.name)
    entry.own.push_back(called[0]);
}

/// Follows the witnesses that ran at a fault into the other modules.
void ModuleChecker::checkImportedCauses() {
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds entries.
  for (size_t next = 0; next < entries.size(); ++next) {
    const Entry &entry = entries[next];
    SmallVector<uint32_t> functions(entry.used.begin(), entry.used.end());
    llvm::sort(functions, [&](uint32_t a, uint32_t b) {
      return context[NameId(a)] < context[NameId(b)];
    });
    for (uint32_t function : functions)
      forEachInstruction(
          NameId(function), entry.check.witness.module,
          [&](Opcode opcode, const PhraseView &phrase, const Module *client) {
            if (opcode != Opcode::DifferentiabilityWitnessFunction ||
                !phrase.symbol())
              return;
            std::optional<Provided<Witness>> witness = program.findWitness(
                {phrase.symbol(), configurationOf(context, phrase)}, client);
            if (witness && witness->item.isDefinition)
              check(*witness, /*isImported=*/true);
          });
  }
}

void ModuleChecker::findCauses() {
  auto uses = [](const Entry &outer, const Entry &inner) {
    return llvm::any_of(inner.own, [&](NameId name) {
      return outer.used.contains(name.index);
    });
  };
  // What an inner derivative runs, its callers run too.
  SmallVector<size_t> failed;
  for (auto [index, entry] : llvm::enumerate(entries))
    if (entry.check.fault)
      failed.push_back(index);
  llvm::sort(failed, [&](size_t a, size_t b) {
    return std::tuple(entries[a].check.isGenerated, entries[a].used.size(), a) <
           std::tuple(entries[b].check.isGenerated, entries[b].used.size(), b);
  });
  for (size_t outer : failed)
    for (size_t inner : failed)
      if (!entries[outer].check.cause && uses(entries[outer], entries[inner]) &&
          !uses(entries[inner], entries[outer]))
        entries[outer].check.cause = inner;
  for (auto [rank, index] : llvm::enumerate(failed))
    entries[index].rank = rank;
}

std::vector<WitnessCheck> ModuleChecker::finish() {
  findCauses();
  SmallVector<size_t> order, positions(entries.size());
  for (auto [index, entry] : llvm::enumerate(entries))
    if (entry.check.fault || !entry.isImported)
      order.push_back(index);
  auto keyOf = [&](size_t index) {
    const Entry &entry = entries[index];
    return std::tuple(!entry.check.fault, entry.check.cause.has_value(),
                      entry.rank, index);
  };
  llvm::sort(order, [&](size_t a, size_t b) { return keyOf(a) < keyOf(b); });
  for (auto [position, index] : llvm::enumerate(order))
    positions[index] = position;
  std::vector<WitnessCheck> report;
  for (size_t index : order)
    if (WitnessCheck &check = report.emplace_back(entries[index].check);
        check.cause)
      check.cause = positions[*check.cause];
  return report;
}

std::vector<WitnessCheck>
witness::checkGradients(Program &program, ArrayRef<const Module *> modules,
                        const GradientCheckOptions &options) {
  // The optimizer copies in other modules' witnesses, to inline them.
  std::vector<Provided<Witness>> witnesses;
  for (const Module *module : modules)
    for (const Witness &witness : module->witnesses())
      if (witness.isDefinition && !isExternal(witness.effectiveLinkage()))
        witnesses.push_back({witness, module});

  ModuleChecker checker(program, options.seed);
  for (auto [index, witness] : llvm::enumerate(witnesses)) {
    if (options.progress)
      options.progress(witness.item, index, witnesses.size());
    checker.check(witness, /*isImported=*/false);
  }
  checker.checkImportedCauses();
  return checker.finish();
}
