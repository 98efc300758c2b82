// Times the C++ and the C API on one module: api-benchmark WITNESSES SEED
// FOLDER. Prints the least CPU time of each job over several rounds, as JSON.

#include "witness/Witness.h"
#include "workload.h"
#include "llvm/Support/JSON.h"

#include <ctime>
#include <map>
#include <random>

using namespace witness;

static void require(bool holds, const llvm::Twine &complaint) {
  if (holds)
    return;
  llvm::errs() << "api-benchmark: " << complaint << '\n';
  std::exit(1);
}

static void check(const absl::Status &status) {
  if (!status.ok())
    require(false, status.ToString());
}

/// Bodies and names like those of tools/make-module.
static std::vector<Entry> makeEntries(unsigned count, unsigned seed,
                                      std::deque<std::string> &names) {
  std::mt19937 random(seed);
  std::vector<Entry> entries(count);
  for (auto [index, entry] : llvm::enumerate(entries)) {
    std::string base = "flowNorm" + std::to_string(index);
    std::string name =
        "$s5Bench" + std::to_string(base.size()) + base + "ySfSf_S2ftF";
    entry = {names.emplace_back(name).c_str(),
             names.emplace_back(name + "TJfSSUpSr").c_str(),
             names.emplace_back(name + "TJrSSUpSr").c_str()};
    entry.numParameters = 1 + random() % 4;
    entry.numSelected = 1 + random() % entry.numParameters;
    entry.numSteps = 1 + random() % std::size(entry.steps);
    for (uint32_t step = 0; step < entry.numSteps; ++step)
      entry.steps[step] = {
          std::array{"fadd", "fsub", "fmul", "fdiv"}[random() % 4],
          uint32_t(random() % (step + 1))};
  }
  return entries;
}

static Configuration configurationOf(TypeBuilder &types, const Entry &entry) {
  static constexpr uint32_t indices[] = {0, 1, 2, 3};
  return types.configuration({indices, entry.numSelected}, 0);
}

static void build(ModuleEditor &m, ArrayRef<Entry> entries) {
  TypeId real = m.named("Float");
  TypeId reals[] = {real, real, real, real};
  for (const Entry &entry : entries) {
    TypeId type = m.function({reals, entry.numParameters}, real);
    FunctionBuilder f(m, entry.name, type);
    SmallVector<ValueRef, 17> values = {f.field(f.argument(0), "_value")};
    for (Step step : ArrayRef(entry.steps, entry.numSteps))
      values.push_back(
          f.arithmetic(step.operation, {values.back(), values[step.other]}));
    f.ret(f.makeStruct(real, values.back()));
    check(f.finish());

    Configuration configuration = configurationOf(m, entry);
    for (DerivativeKind kind : derivativeKinds)
      check(
          m.declareFunction(kind == DerivativeKind::JVP ? entry.jvp : entry.vjp,
                            m.derivativeType(type, configuration, kind)));
    check(m.defineWitness({entry.name, configuration, entry.jvp, entry.vjp}));
  }
}

static size_t lookUp(Context &context, StringRef path,
                     ArrayRef<Entry> entries) {
  ModuleSet modules(context);
  TypeBuilder types(context);
  check(modules.addPath(path));
  return llvm::count_if(entries, [&](const Entry &entry) {
    Lookup<Witness> found = modules.findWitness(
        {context.getName(entry.name), configurationOf(types, entry)});
    return found.ok() && *found;
  });
}

namespace {
struct Benchmark {
  void time(const std::string &job, function_ref<void()> work) {
    std::clock_t start = std::clock();
    work();
    double seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
    double &least = times.try_emplace(job, seconds).first->second;
    least = std::min(least, seconds);
  }

  void runCxx() {
    Context context, fresh;
    std::optional<ModuleEditor> m;
    time("build/c++", [&] { build(m.emplace(context, "Bench"), entries); });
    time("verify/c++", [&] { check(m->verify(/*strict=*/true)); });
    time("save/c++", [&] { check(m->save(cxxFile)); });
    time("lookup/c++", [&] {
      require(lookUp(fresh, cxxFile, entries) == entries.size(),
              "a witness is missing");
    });
    if (text.empty())
      text = printToString(m->module);
  }

  void runC() {
    WitnessStatus *status = witnessStatusCreate();
    WitnessContext *context = witnessContextCreate(),
                   *fresh = witnessContextCreate();
    WitnessModule *module = nullptr;
    size_t numFound = 0;
    time("build/c", [&] {
      module = buildInC(context, entries.data(), entries.size(), status);
    });
    time("verify/c",
         [&] { witnessModuleVerify(module, /*strict=*/true, status); });
    time("save/c", [&] {
      witnessModuleSave(module, cFile.c_str(), WitnessBinary, status);
    });
    time("lookup/c", [&] {
      numFound = lookUpInC(fresh, cFile.c_str(), entries.data(), entries.size(),
                           status);
    });
    require(numFound == entries.size(), llvm::Twine("a witness is missing: ") +
                                            witnessStatusMessage(status));
    witnessModuleDestroy(module);
    witnessContextDestroy(fresh);
    witnessContextDestroy(context);
    witnessStatusDestroy(status);
  }

  void runParser() {
    Context context;
    Diagnostics diagnostics;
    ParsedModule parsed;
    time("parse", [&] {
      parsed = parseModule(context, llvm::MemoryBuffer::getMemBuffer(text),
                           diagnostics);
    });
    require(!diagnostics.hasErrors(), "the text does not parse");
  }

  std::vector<Entry> entries;
  std::string cxxFile, cFile, text;
  std::map<std::string, double> times;
};
} // namespace

int main(int argc, char **argv) {
  unsigned count = 0, seed = 0;
  require(argc == 4 && !StringRef(argv[1]).getAsInteger(10, count) &&
              !StringRef(argv[2]).getAsInteger(10, seed),
          "usage: api-benchmark WITNESSES SEED FOLDER");
  std::deque<std::string> names;
  std::string folder = argv[3];
  Benchmark benchmark{makeEntries(count, seed, names), folder + "/cxx.wmod",
                      folder + "/c.wmod"};
  for (int round = 0; round < 15; ++round) {
    benchmark.runCxx();
    benchmark.runC();
    benchmark.runParser();
  }
  llvm::json::Object report;
  for (const auto &[job, seconds] : benchmark.times)
    report[job] = seconds;
  llvm::outs() << llvm::json::Value(std::move(report)) << '\n';
  return 0;
}
