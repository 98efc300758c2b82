// Spoils right derivatives at random, and counts how many the gradient check
// finds. The exit status is 1 unless that is 99% of those that change a result.
// One that never ends is skipped, which fails a check too, and so is found.
//
//   mutate-derivatives [--seed=N] [--count=N] FILE.sil...
//
// `--count` mutants of each file are tried. Whether one changes a result is
// told at points that have nothing to do with those of the check.

#include "Mutations.h"
#include "witness/Eval/Derivative.h"
#include "witness/Eval/GradientCheck.h"
#include "witness/Text/Parser.h"
#include "witness/Verify/Verifier.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>
#include <random>

using namespace witness;
using namespace witness::test;

namespace {
/// What a derivative and its linear map give at one point.
struct Sample {
  RuntimeValues arguments, seeds, outputs;
};

/// A witness that passes before it is spoiled.
struct Subject {
  std::string original;
  size_t position;
  DerivativeKind kind;
  std::vector<Sample> samples;
};

struct Tally {
  unsigned tried = 0, changed = 0, failed = 0, skipped = 0;
};

class Loaded {
public:
  explicit Loaded(StringRef text) {
    Diagnostics diagnostics;
    module = parseModule(context, llvm::MemoryBuffer::getMemBufferCopy(text),
                         diagnostics)
                 .module;
    if (!diagnostics.hasErrors() && verify(*module, diagnostics)) {
      interpreter.emplace(program.emplace(context, module.get()));
      interpreter->options.precision = Precision::Wide;
      interpreter->options.maxSteps = 1'000'000;
      witnesses = ownWitnesses(module.get());
    }
  }

  WitnessCheck::Status check(size_t position) {
    auto isIt = [&](const Provided<Witness> &witness) {
      return witness->key() == witnesses[position]->key();
    };
    return llvm::find_if(
               report =
                   checkGradients(*program, module.get(), {.filter = isIt}),
               [&](const WitnessCheck &each) { return isIt(each.witness); })
        ->status;
  }

  /// The derivative's results, and then the tangents.
  absl::StatusOr<RuntimeValues> run(const Derivative &derivative,
                                    const Sample &sample) {
    interpreter->reset();
    absl::StatusOr<Derivative::Linearization> at =
        derivative.at(sample.arguments);
    absl::StatusOr<RuntimeValues> tangents =
        at.ok() ? derivative.apply(at->map, sample.seeds) : at.status();
    if (tangents.ok())
      llvm::append_range(*tangents, at->results);
    return tangents;
  }

  Context context;
  std::unique_ptr<Module> module;
  /// These are empty if the text is not valid.
  std::optional<ModuleList> program;
  std::optional<Interpreter> interpreter;
  std::vector<Provided<Witness>> witnesses;

private:
  std::vector<WitnessCheck> report;
};

class Mutator {
public:
  Mutator(StringRef text, uint64_t seed) : text(text), random(seed) {}

  void run(size_t count, std::map<StringRef, Tally> &tallies);

private:
  RuntimeValue draw(const TypeInfo &type);
  std::optional<Sample> drawSample(Loaded &loaded,
                                   const Provided<Witness> &witness,
                                   const Derivative &derivative);
  void indexFunctions();
  void addReachable(StringRef function, llvm::SetVector<StringRef> &reached);
  void findSubjects();

  StringRef text;
  std::mt19937_64 random;
  std::map<StringRef, SmallVector<StringRef, 0>> bodies;
  std::vector<Subject> subjects;
  /// Each with the index of a subject that reaches it.
  std::vector<std::pair<Mutation, size_t>> mutations;
};
} // namespace

RuntimeValue Mutator::draw(const TypeInfo &type) {
  if (type.is(TypeClass::Real))
    return RuntimeValue::of(
        Scalar::real(type.scalar, (double(random() % 20'000) - 9999.5) /
                                      (random() % 4 ? 3001 : 499)));
  if (type.isScalar())
    return RuntimeValue::of(Scalar::integer(type.scalar, random() % 7));
  if (type.isEnum()) {
    size_t index = random() % type.members.size();
    return RuntimeValue::enumCase(index, draw(*type.members[index].type));
  }
  if (!type.isRecord() && !type.isList())
    return {};
  RuntimeValue list = RuntimeValue::list({});
  size_t count =
      type.isArray() ? 1 + random() % 6 : type.lanes + type.members.size();
  for (size_t index = 0; index < count; ++index)
    list.elements.push_back(draw(typeOfElement(type, list, index)));
  return list;
}

std::optional<Sample> Mutator::drawSample(Loaded &loaded,
                                          const Provided<Witness> &witness,
                                          const Derivative &derivative) {
  Sample sample;
  for (const TypeInfo *type : derivative.parameters)
    sample.arguments.push_back(draw(*type));
  loaded.interpreter->reset();
  absl::StatusOr<Derivative::Linearization> at =
      derivative.at(sample.arguments);
  if (!at.ok())
    return std::nullopt;
  bool isVJP = derivative.kind == DerivativeKind::VJP;
  const Configuration &configuration = witness->configuration;
  for (auto [index, type] :
       llvm::zip(loaded.context[isVJP ? configuration.results
                                      : configuration.parameters],
                 derivative.inputs))
    sample.seeds.push_back(
        uniformTangent(
            (isVJP ? at->results : sample.arguments)[index],
            *(isVJP ? derivative.results : derivative.parameters)[index], *type,
            0)
            .value_or(RuntimeValue()));
  for (Scalar *leaf : leavesOf(sample.seeds))
    *leaf = Scalar::real(leaf->type, double(1 + random() % 64) / 16);
  absl::StatusOr<RuntimeValues> outputs = loaded.run(derivative, sample);
  if (!outputs.ok() || !llvm::all_of(numbersOf(*outputs),
                                     [](double x) { return std::isfinite(x); }))
    return std::nullopt;
  sample.outputs = std::move(*outputs);
  return sample;
}

static StringRef symbolAfter(StringRef line, StringRef mark) {
  return line.split(mark).second.split(' ').first;
}

void Mutator::indexFunctions() {
  StringRef function;
  for (StringRef line : llvm::split(text, '\n'))
    if (line.starts_with("sil ") && line.ends_with("{"))
      function = symbolAfter(line, " @");
    else if (line.starts_with("}"))
      function = "";
    else if (!function.empty())
      bodies[function].push_back(line);
}

void Mutator::addReachable(StringRef function,
                           llvm::SetVector<StringRef> &reached) {
  auto found = bodies.find(function);
  if (found != bodies.end() && reached.insert(found->first))
    for (StringRef line : found->second)
      addReachable(symbolAfter(line, "= function_ref @"), reached);
}

void Mutator::findSubjects() {
  Loaded loaded(text);
  // To spoil what an original runs would spoil both sides alike.
  llvm::SetVector<StringRef> spared;
  for (const Provided<Witness> &witness : loaded.witnesses)
    addReachable(loaded.context[witness->original.name], spared);
  for (auto [position, witness] : llvm::enumerate(loaded.witnesses)) {
    if (loaded.check(position) != WitnessCheck::Status::Passed)
      continue;
    for (DerivativeKind kind : {DerivativeKind::VJP, DerivativeKind::JVP}) {
      absl::StatusOr<Derivative> derivative =
          Derivative::find(*loaded.interpreter, witness, kind);
      Subject subject{loaded.context[witness->original.name].str(), position,
                      kind};
      constexpr int numDraws = 40;
      for (int n = 0; derivative.ok() && n < numDraws; ++n)
        if (std::optional<Sample> sample =
                drawSample(loaded, witness, *derivative))
          subject.samples.push_back(std::move(*sample));
      if (subject.samples.empty())
        continue;
      size_t numSpared = spared.size();
      addReachable(loaded.context[witness->derivative(kind).name], spared);
      for (StringRef function : spared.getArrayRef().drop_front(numSpared))
        for (StringRef line : bodies[function])
          for (Mutation &mutation : findMutations(line))
            mutations.emplace_back(std::move(mutation), subjects.size());
      subjects.push_back(std::move(subject));
    }
  }
}

static size_t countChangedSamples(Loaded &mutant, const Subject &subject) {
  absl::StatusOr<Derivative> derivative = Derivative::find(
      *mutant.interpreter, mutant.witnesses[subject.position], subject.kind);
  if (!derivative.ok())
    return 0;
  auto isUnchanged = [](double before, double after) {
    // Terms in another order round differently.
    constexpr double rounding = 1e-9;
    return std::abs(after - before) <= rounding * (1 + std::abs(before));
  };
  size_t count = 0;
  for (const Sample &sample : subject.samples) {
    absl::StatusOr<RuntimeValues> outputs = mutant.run(*derivative, sample);
    count +=
        !outputs.ok() ||
        !std::ranges::equal(numbersOf(sample.outputs),
                            numbersLike(sample.outputs, *outputs), isUnchanged);
  }
  return count;
}

void Mutator::run(size_t count, std::map<StringRef, Tally> &tallies) {
  indexFunctions();
  findSubjects();
  for (size_t last = mutations.size(); last > 1; --last)
    std::swap(mutations[last - 1], mutations[random() % last]);
  for (const auto &[mutation, index] : ArrayRef(mutations).take_front(count)) {
    StringRef before = text.take_front(mutation.line.data() - text.data());
    Loaded mutant((before + mutation.replacement +
                   text.drop_front(before.size() + mutation.line.size()))
                      .str());
    Tally &tally = tallies[mutation.kind];
    ++tally.tried;
    size_t numChanged =
        mutant.program ? countChangedSamples(mutant, subjects[index]) : 0;
    if (!numChanged)
      continue;
    ++tally.changed;
    WitnessCheck::Status status = mutant.check(subjects[index].position);
    tally.failed += status == WitnessCheck::Status::Failed;
    tally.skipped += status == WitnessCheck::Status::Skipped;
    if (status != WitnessCheck::Status::Failed)
      llvm::outs() << llvm::formatv("{0} {1}, and differs at {2} of {3} "
                                    "points, with this at line {4}: {5}\n",
                                    subjects[index].original, spell(status),
                                    numChanged, subjects[index].samples.size(),
                                    before.count('\n') + 1,
                                    mutation.replacement);
  }
}

int main(int argc, char **argv) {
  uint64_t seed = 0, count = 100;
  std::map<StringRef, Tally> tallies;
  for (StringRef argument : ArrayRef(argv, argc).drop_front()) {
    if ((argument.consume_front("--seed=") &&
         llvm::to_integer(argument, seed)) ||
        (argument.consume_front("--count=") &&
         llvm::to_integer(argument, count)))
      continue;
    auto file = llvm::MemoryBuffer::getFile(argument);
    if (!file) {
      llvm::errs() << "error: cannot read '" << argument << "'\n";
      return 2;
    }
    Mutator((*file)->getBuffer(), seed).run(count, tallies);
  }
  unsigned changed = 0, found = 0;
  for (auto [kind, tally] : tallies) {
    llvm::outs() << llvm::formatv(
        "{0}: {1} tried, {2} change a result, {3} failed, {4} skipped\n", kind,
        tally.tried, tally.changed, tally.failed, tally.skipped);
    changed += tally.changed;
    found += tally.failed + tally.skipped;
  }
  llvm::outs() << found << " of " << changed << " found\n";
  return changed && 100 * found >= 99 * changed ? 0 : 1;
}
