// Checks the witnesses of modules, and traces failures to their causes.

#include "witness/Eval/GradientCheck.h"
#include "WitnessChecker.h"
#include "absl/container/flat_hash_set.h"

#include "witness/Support/Parallel.h"

#include <deque>
#include <mutex>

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

/// Checks one witness after another, each as if it were the first.
class Worker {
public:
  Worker(Program &program, const Interpreter &base,
         const GradientCheckOptions &options)
      : program(program), base(base), options(options) {}

  Entry check(const Provided<Witness> &witness,
              ArrayRef<std::string> points = {}) {
    bool isFresh = !interpreter;
    if (isFresh)
      initializers.emplace(interpreter.emplace(program, base));
    interpreter->restart();
    WitnessChecker checker(*interpreter, *initializers, witness, options);
    WitnessCheck outcome = checker.run(points);
    if (interpreter->isFull())
      interpreter.reset();
    return interpreter || isFresh
               ? Entry{std::move(outcome), std::move(checker.functionsAtFault)}
               : check(witness, points);
  }

private:
  Program &program;
  const Interpreter &base;
  const GradientCheckOptions &options;
  std::optional<Interpreter> interpreter;
  std::optional<Initializers> initializers;
};

class ModuleChecker {
public:
  ModuleChecker(Program &program, const GradientCheckOptions &options)
      : program(program), context(program.context),
        interpreter(program, options.host), options(options) {}

  void checkAll(ArrayRef<Provided<Witness>> witnesses);
  void checkImportedCauses();
  std::vector<WitnessCheck> finish();

private:
  void forEachInstruction(
      NameId function, const Module *client,
      function_ref<void(Opcode, const PhraseView &, const Module *)> visit);
  void add(Entry entry);
  void findCauses();

  Program &program;
  Context &context;
  /// It only holds the library.
  Interpreter interpreter;
  const GradientCheckOptions &options;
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

/// Makes a type of an extension in its base.
static TypeId copyType(Context &base, const Context &extension, TypeId type) {
  if (!type)
    return type;
  TypeNode node = extension[type];
  SmallVector<TypeId> children;
  for (TypeId child : node.children())
    children.push_back(copyType(base, extension, child));
  return base.getType(node.kind,
                      hasName(node.kind)
                          ? base.getName(extension[node.name()]).index
                          : node.payload,
                      children);
}

void ModuleChecker::checkAll(ArrayRef<Provided<Witness>> witnesses) {
  std::vector<std::vector<std::string>> points;
  for (const Provided<Witness> &witness : witnesses)
    points.push_back(options.points ? options.points(witness)
                                    : std::vector<std::string>());
  // Each thread translates the code that it runs, which must pay off.
  constexpr size_t leastPerThread = 2;
  unsigned numThreads =
      threadsFor(witnesses.size(), leastPerThread, options.threads);
  std::deque<Context> extensions;
  SmallVector<std::unique_ptr<Program>> forks;
  while (numThreads > 1 && forks.size() < numThreads)
    if (!forks.emplace_back(program.fork(
            extensions.emplace_back(context, Context::Extension())))) {
      numThreads = 1;
      forks.clear();
    }

  std::vector<Entry> results(witnesses.size());
  std::vector<unsigned> threadOf(witnesses.size());
  size_t next = 0;
  std::mutex mutex;
  runOnThreads(numThreads, [&](unsigned thread) {
    Worker worker(forks.empty() ? program : *forks[thread], interpreter,
                  options);
    for (std::unique_lock lock(mutex); next < witnesses.size(); lock.lock()) {
      size_t index = next++;
      if (options.progress)
        options.progress(witnesses[index].item, index, witnesses.size());
      lock.unlock();
      results[index] = worker.check(witnesses[index], points[index]);
      threadOf[index] = thread;
    }
  });

  // The base may grow only once no extension is left, so the types go through
  // a context of their own.
  Context apart;
  for (auto [entry, thread] : llvm::zip(results, threadOf))
    for (TypeId &type : entry.check.genericArguments)
      type =
          copyType(apart, forks.empty() ? context : extensions[thread], type);
  forks.clear();
  extensions.clear();
  for (Entry &entry : results) {
    for (TypeId &type : entry.check.genericArguments)
      type = copyType(context, apart, type);
    add(std::move(entry));
  }
}

void ModuleChecker::add(Entry added) {
  Entry &entry = entries.emplace_back(std::move(added));
  const Provided<Witness> &witness = entry.check.witness;
  checked.emplace(witness->jvp.name, witness->vjp.name);
  NameId name = entry.check.fault
                    ? witness->derivative(entry.check.fault->derivative).name
                    : witness->vjp.name;
  if (entry.check.status == Status::Passed || !name)
    return;
  entry.own = {name};

  // The compiler gives a registered derivative a thunk, and mangles its own.
  std::optional<Provided<Function>> function =
      program.findFunction(name, witness.module);
  bool isThunk =
      function && context.view(function->item.attributes).has(Flag::Thunk);
  entry.check.isGenerated =
      !isThunk && context[name].starts_with("$s") &&
      context[name].contains(name == witness->vjp.name ? "TJr" : "TJf");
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
  Worker worker(program, interpreter, options);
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
            if (!witness || !witness->item.isDefinition ||
                checked.contains(
                    {witness->item.jvp.name, witness->item.vjp.name}))
              return;
            add(worker.check(*witness));
            entries.back().isImported = true;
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
  for (const Entry &inner : entries)
    if (inner.check.status == Status::Skipped && !inner.check.isGenerated)
      for (size_t outer : failed)
        entries[outer].check.usesUnchecked |= uses(entries[outer], inner);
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

std::vector<Provided<Witness>>
witness::ownWitnesses(ArrayRef<const Module *> modules) {
  std::vector<Provided<Witness>> witnesses;
  for (const Module *module : modules)
    for (const Witness &witness : module->witnesses())
      if (witness.isDefinition && !isExternal(witness.effectiveLinkage()))
        witnesses.push_back({witness, module});
  return witnesses;
}

std::vector<WitnessCheck>
witness::checkGradients(Program &program, ArrayRef<const Module *> modules,
                        const GradientCheckOptions &options) {
  std::vector<Provided<Witness>> witnesses = ownWitnesses(modules);
  if (options.filter)
    llvm::erase_if(witnesses, std::not_fn(options.filter));
  ModuleChecker checker(program, options);
  checker.checkAll(witnesses);
  checker.checkImportedCauses();
  return checker.finish();
}
