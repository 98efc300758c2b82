// Compiles lowered code, and compares it with the interpreter.

#include "Support.h"
#include "witness/Eval/ExecutionContext.h"
#include "witness/Eval/Primitives.h"
#include "witness/Lower/Lower.h"
#include "witness/Runtime/Runtime.h"
#include "witness/Verify/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Program.h"

#include <random>

using namespace witness;

namespace {
class NativeTest : public test::ParsingTest {
protected:
  /// Lowers all functions that have a body, and loads them.
  void load(const Module &module) {
    SmallVector<NameId> roots;
    for (const Function &function : module.functions())
      if (function.body)
        roots.push_back(function.name);
    verify(module, diagnostics);
    std::optional<std::string> text =
        lowerToLLVM(module, diagnostics, {.roots = roots});
    ASSERT_EQ(takeDiagnostics(), "");

    llvm::SmallString<64> folder;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("witness", folder));
    std::string base = folder.str().str() + "/code";
    std::string ir = base + ".ll", object = base + ".o", shared = base + ".so";
    std::error_code error;
    llvm::raw_fd_ostream(ir, error) << *text;
    EXPECT_EQ(run({WITNESS_LLC, "-O0", "-relocation-model=pic", "-filetype=obj",
                   ir, "-o", object}),
              0);
    EXPECT_EQ(run({WITNESS_CC, "-shared", object, "-lm", "-o", shared,
#ifdef __APPLE__
                   "-undefined", "dynamic_lookup"
#endif
              }),
              0);
    std::string reason;
    library = llvm::sys::DynamicLibrary::getLibrary(shared.c_str(), &reason);
    EXPECT_FALSE(llvm::sys::fs::remove_directories(folder));
    ASSERT_TRUE(library.isValid()) << reason;
  }

  template <typename T>
  T *find(const std::string &name) {
    return reinterpret_cast<T *>(
        library.getAddressOfSymbol((nativePrefix + name).str().c_str()));
  }

  /// ExecuteAndWait would set off AddressSanitizer, in LLVM's prebuilt arena.
  static int run(ArrayRef<StringRef> command) {
    std::string line;
    llvm::raw_string_ostream os(line);
    for (StringRef word : command)
      llvm::sys::printArg(os << ' ', word, /*Quote=*/true);
    return std::system(line.c_str());
  }

  llvm::sys::DynamicLibrary library;
};

/// Every builtin that LLVM has a form for, on each combination of some types
/// that it takes.
std::vector<TypedBuiltin> allBuiltins() {
  static constexpr StringRef names[] = {
#define BUILTIN(Id, name, ...) name,
#include "witness/IR/Typed/Builtins.def"
  };
  std::vector<TypedBuiltin> all;
  for (StringRef name : names)
    for (StringRef from : {"_Int8", "_Int64", "_FPIEEE32", "_FPIEEE64"})
      for (StringRef to : {"", "_Int8", "_Int64", "_FPIEEE32", "_FPIEEE64"})
        if (auto builtin = TypedBuiltin::parse((name + from + to).str());
            builtin && infoOf(builtin->builtin).form != BuiltinForm::Other)
          all.push_back(*builtin);
  return all;
}

/// A function that reads the operands from memory, and writes the results
/// there.
std::string wrapInFunction(TypedBuiltin builtin) {
  const BuiltinInfo &info = infoOf(builtin.builtin);
  std::string operands =
      StringRef("%x, %y, %x").take_front(4 * info.arity - 2).str();
  if (info.form == BuiltinForm::Overflow)
    operands = "%x, %y, %no";
  if (builtin.builtin == Builtin::Ctlz || builtin.builtin == Builtin::Cttz)
    operands = "%x, %no";
  std::string result = "Builtin." + builtin.result.spell();
  return llvm::formatv(
      R"(sil @{0} : $@convention(thin) (@in Builtin.{1}, @in Builtin.{1}) -> @out {2} {{
bb0(%out : $*{2}, %0 : $*Builtin.{1}, %1 : $*Builtin.{1}):
  %x = load %0
  %y = load %1
  %no = integer_literal $Builtin.Int1, 0
  %r = builtin "{0}"({3}) : ${2}
  store %r to %out
  %unit = tuple ()
  return %unit
}
)",
      builtin.spell(), builtin.operand.spell(),
      info.hasFlag() ? "(" + result + ", Builtin.Int1)" : result, operands);
}

std::vector<Scalar> edgesOf(ScalarType type) {
  std::vector<Scalar> edges;
  if (type.isFloat)
    for (double x : {0.0, 0.5, -2.5, 3.0, 300.0, -1e30, HUGE_VAL, double(NAN)})
      edges.push_back(Scalar::real(type, x));
  else
    for (int64_t x :
         {int64_t(0), int64_t(1), int64_t(-1), int64_t(7), int64_t(64),
          int64_t(200), llvm::minIntN(type.width), llvm::maxIntN(type.width)})
      edges.push_back(Scalar::integer(type, x));
  return edges;
}

/// As it is in memory, on a little-endian machine.
uint64_t bytesOf(Scalar number) {
  return number.type == ScalarType::real(32)
             ? llvm::bit_cast<uint32_t>(float(number.asReal()))
             : number.bits;
}

TEST_F(NativeTest, BuiltinsComputeWhatTheInterpreterDoes) {
  std::vector<TypedBuiltin> builtins = allBuiltins();
  ASSERT_GT(builtins.size(), 200U);
  std::string text;
  for (TypedBuiltin builtin : builtins)
    text += wrapInFunction(builtin);
  ASSERT_NO_FATAL_FAILURE(load(*parse(text)));

  for (TypedBuiltin builtin : builtins) {
    auto *native = find<void(void *, void *, void *)>(builtin.spell());
    for (Scalar x : edgesOf(builtin.operand))
      for (Scalar y : edgesOf(builtin.operand)) {
        const BuiltinInfo &info = infoOf(builtin.builtin);
        Scalar operands[] = {x, y, x};
        auto expected = evaluate(builtin, ArrayRef(operands, info.arity));
        if (!expected)
          continue;
        uint64_t in[] = {bytesOf(x), bytesOf(y)}, out[2] = {};
        native(out, in, in + 1);
        size_t size = llvm::divideCeil(builtin.result.width, 8);
        uint64_t bits = out[0] & llvm::maskTrailingOnes<uint64_t>(8 * size);
        SCOPED_TRACE(builtin.spell() + " " + spell(x) + " " + spell(y));
        if (builtin.result.isFloat && std::isnan(expected->value.asReal()))
          EXPECT_TRUE(size == 4
                          ? std::isnan(llvm::bit_cast<float>(uint32_t(bits)))
                          : std::isnan(llvm::bit_cast<double>(bits)));
        else
          EXPECT_EQ(bits, bytesOf(expected->value));
        EXPECT_EQ(reinterpret_cast<char *>(out)[size], expected->flag);
      }
  }
}

/// A straight line of primitives on two numbers.
class RandomProgram {
public:
  explicit RandomProgram(unsigned seed) {
    static constexpr Primitive primitives[] = {
#define PRIMITIVE(Id, ...) Primitive::Id,
#include "witness/Eval/Primitives.def"
    };
    std::mt19937 random(seed);
    for (size_t numValues = 2; numValues < 8; ++numValues) {
      // Every other step is arithmetic, which keeps most numbers finite.
      const PrimitiveInfo &info = infoOf(
          primitives[random() % (numValues % 2 ? 3 : std::size(primitives))]);
      steps.push_back({info.name.str(), {numValues - 1}});
      while (steps.back().inputs.size() < info.arity)
        steps.back().inputs.push_back(random() % numValues);
    }
  }

  /// Gives the value, and the seed times the gradient.
  Handles run(ExecutionContext &engine, Handle seed, Handle x, Handle y) const {
    auto execute = [&](const Operation &operation, ArrayRef<Handle> inputs) {
      return engine.execute(operation, inputs).value()[0];
    };
    Handles values = {x, y};
    auto inputsOf = [&](const Step &step) {
      return Handles(
          llvm::map_range(step.inputs, [&](size_t i) { return values[i]; }));
    };
    for (const Step &step : steps)
      values.push_back(execute({step.name}, inputsOf(step)));

    Handles adjoints(values.size(),
                     execute(Operation{"constant"}.set("value", 0.0), {}));
    adjoints.back() = seed;
    for (const Step &step : llvm::reverse(steps)) {
      Handles inputs = inputsOf(step);
      inputs.push_back(adjoints.pop_back_val());
      for (auto [index, input] : llvm::enumerate(step.inputs)) {
        Operation partial{"derivative"};
        partial.set("of", step.name).set("index", int64_t(index));
        adjoints[input] =
            execute({"add"}, {adjoints[input], execute(partial, inputs)});
      }
    }
    return {values.back(), adjoints[0], adjoints[1]};
  }

private:
  struct Step {
    std::string name;
    std::vector<size_t> inputs;
  };
  std::vector<Step> steps;
};

TEST_F(NativeTest, RandomTracesComputeWhatEagerRunsDo) {
  constexpr unsigned numPrograms = 100;
  std::unique_ptr<Module> module = parse("sil_stage canonical");
  EngineRegistry engines;
  for (unsigned seed = 0; seed < numPrograms; ++seed) {
    std::string name = "f" + llvm::utostr(seed);
    auto inner = engines.create("tracing", *module).value();
    auto outer = engines.create("tracing", *module).value();
    Handles in, captures;
    for (int n = 0; n < 3; ++n)
      in.push_back(inner->addParameter(type("Double")).value());
    for (int n = 0; n < 2; ++n)
      captures.push_back(outer->addParameter(type("Double")).value());
    Handles out = RandomProgram(seed).run(*inner, in[0], in[1], in[2]);
    ASSERT_TRUE(
        outer->registerFunction(*inner->finalize(name + "_inner", out).value())
            .ok());
    Handles closure =
        outer
            ->execute(Operation{"closure"}.set("function", name + "_inner"),
                      captures)
            .value();
    ASSERT_TRUE(
        outer->finalize(name, closure).value()->registerIn(*module).ok());
  }
  ASSERT_NO_FATAL_FAILURE(load(*module));

  struct Closure {
    void (*call)(double *results, double seed, void *context);
    void *context;
  };
  auto eager = engines.create("eager", *module).value();
  auto constant = [&](double value) {
    return eager->execute(Operation{"constant"}.set("value", value), {})
        .value()[0];
  };
  unsigned numFinite = 0;
  for (unsigned seed = 0; seed < numPrograms; ++seed) {
    double x = 0.25 + seed / 64.0, y = 0.75 - seed / 256.0, results[3];
    Closure closure;
    find<void(Closure *, double, double)>("f" + llvm::utostr(seed))(&closure, x,
                                                                    y);
    closure.call(results, 2, closure.context);
    witness_rt_release(closure.context);
    Handles expected =
        RandomProgram(seed).run(*eager, constant(2), constant(x), constant(y));
    for (auto [result, handle] : llvm::zip(results, expected)) {
      EXPECT_THAT(result, testing::NanSensitiveDoubleEq(
                              eager->readNumber(handle).value()))
          << "seed " << seed;
      numFinite += std::isfinite(result);
    }
  }
  EXPECT_GT(numFinite, 2 * numPrograms);
}

TEST_F(NativeTest, DamagedModulesGiveTextOrAnError) {
  std::string text = test::readSample("../lit/lower/Inputs/ok-loop.opt.sil");
  std::mt19937 random(1);
  unsigned numLowered = 0;
  for (int round = 0; round < 300; ++round) {
    // Another digit makes another value, block, element or width.
    std::string damaged = text;
    for (int n = 0; n < 2; ++n)
      if (size_t at =
              damaged.find_first_of("0123456789", random() % text.size());
          at != std::string::npos)
        damaged[at] = char('0' + random() % 10);
    Diagnostics found;
    ParsedModule parsed = parseModule(
        context, llvm::MemoryBuffer::getMemBufferCopy(damaged), found);
    if (!found.hasErrors())
      verify(*parsed.module, found);
    if (found.hasErrors())
      continue;
    bool isLowered = lowerToLLVM(*parsed.module, found).has_value();
    EXPECT_NE(isLowered, found.hasErrors());
    numLowered += isLowered;
  }
  EXPECT_GT(numLowered, 0U);
}

TEST(Runtime, TracesKeepAndDestroyEveryRecord) {
  WitnessRtVisitor countOnce = [](void *record, WitnessRtAction) {
    ++**static_cast<int **>(record);
  };
  int numDestroyed = 0;
  void *trace = witness_rt_trace_create(sizeof(int *), countOnce);
  *static_cast<int **>(witness_rt_trace_first(trace)) = &numDestroyed;
  for (size_t size : {9, 5000, 200000, 8})
    for (int n = 0; n < 20; ++n) {
      void *record = witness_rt_trace_add(trace, size, countOnce);
      EXPECT_EQ(static_cast<char *>(record)[size - 1], 0);
      *static_cast<int **>(record) = &numDestroyed;
    }
  witness_rt_retain(trace);
  witness_rt_release(trace);
  EXPECT_EQ(numDestroyed, 0);
  witness_rt_release(trace);
  EXPECT_EQ(numDestroyed, 81);
}

TEST(Runtime, ArraysOfTheCallerAreCopiedAndNeverCounted) {
  static constexpr WitnessRtType type{};
  const std::array<int64_t, 6> before{0, 0, 2, 4, 11, 22};
  std::array<int64_t, 6> foreign = before;
  witness_rt_retain(foreign.data());
  EXPECT_FALSE(witness_rt_is_unique(foreign.data()));
  void *own = witness_rt_array_unique(&type, sizeof(int64_t), foreign.data());
  EXPECT_TRUE(witness_rt_is_unique(own));
  constexpr size_t first = WitnessRtElementsOffset / sizeof(int64_t),
                   count = 1000;
  for (size_t n = 2; n < count; ++n) {
    own = witness_rt_array_grow(&type, sizeof(int64_t), own, n);
    static_cast<int64_t *>(own)[first + n] = 11 * (int64_t(n) + 1);
  }
  for (size_t n = 0; n < count; ++n)
    ASSERT_EQ(static_cast<int64_t *>(own)[first + n], 11 * (int64_t(n) + 1));
  witness_rt_release(own);
  EXPECT_EQ(foreign, before);
}
} // namespace
