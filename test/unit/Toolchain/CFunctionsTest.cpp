// Calling C functions. Any clang serves as the toolchain's.

#include "witness/Toolchain/CFunctions.h"
#include "FakeToolchain.h"
#include "llvm/Support/Program.h"

#include <cmath>

using namespace witness;
using namespace witness::test;
using enum CType;

static constexpr StringRef header = R"(
static inline double shim(double x) { return x < 0 ? 0 : __builtin_sin(x); }
static inline double logGamma(double x, int *sign) {
  extern double lgamma_r(double, int *);
  return lgamma_r(x, sign);
}
static inline long double mix(_Bool a, signed char b, unsigned short c, long d,
                              float e, long double f) {
  return f + a + b + c + d + e;
}
static inline int quotient(int a, int b) { return a / b; }
static inline int load(long address) { return *(int *)address; }
static inline double second(double *values) { return values[1]; }
static inline int spin(int x) { while (x) {} return 7; }
struct Pair { double a, b; };
static inline double sum(struct Pair pair) { return pair.a + pair.b; }
double scaled(double x);
int count(int *previous);
void chatter(int status);
double undefined(double x);
__attribute__((const)) double liar(double x);
)";

static constexpr StringRef source = R"(
#include <stdio.h>
#include <stdlib.h>
static int counter;
__attribute__((constructor)) static void start(void) { counter = atoi("10"); }
double scaled(double x) { return FACTOR * x; }
int count(int *previous) { *previous = counter; return ++counter; }
void chatter(int status) { puts("noise"); fflush(stdout); if (status) exit(status); }
double liar(double x) { abort(); }
)";

namespace {
class CFunctionsTest : public FakeToolchainTest {
protected:
  void SetUp() override {
    FakeToolchainTest::SetUp();
    auto clang = llvm::sys::findProgramByName("clang", {WITNESS_LLVM_TOOLS});
    if (!clang && !(clang = llvm::sys::findProgramByName("clang")))
      GTEST_SKIP() << "there is no clang";
    writeProgram("clang", "exec '" + *clang + "' \"$@\"");
    write("lib/swift/shims/module.modulemap", "module SwiftShims {}");
    write("include/module.modulemap", "module CLib { header \"CLib.h\" }");
    write("include/CLib.h", header);
    write("lib.c", source);
    toolchain = find();
    sources = {{{"App", at(""), {"-Iinclude"}, {"NotC", "CLib"}}},
               {{at("lib.c"), at(""), {"-DFACTOR=3"}}}};
  }

  /// As another run of the tool would.
  void prepare(ArrayRef<CDeclaration> all) {
    caller.reset();
    declarations = all;
    functions.emplace(*toolchain, sources).prepare(all);
  }

  absl::StatusOr<const CFunction *> lookUp(StringRef name) {
    return functions->find(*llvm::find_if(
        declarations, [&](const CDeclaration &it) { return it.name == name; }));
  }

  /// Leaves the arguments in `values`.
  absl::StatusOr<CValue> call(StringRef name, auto... arguments) {
    values = {CValue::of(arguments)...};
    absl::StatusOr<const CFunction *> function = lookUp(name);
    return function.ok() ? caller.call(**function, values) : function.status();
  }

  std::unique_ptr<Toolchain> toolchain;
  CSources sources;
  std::vector<CDeclaration> declarations;
  std::optional<CFunctions> functions;
  CCaller caller{std::chrono::seconds(1)};
  std::vector<CValue> values;
};
} // namespace

TEST_F(CFunctionsTest, RunsWhatOnlyComputesInThisProcess) {
  prepare({{"shim", Double, {{Double}}},
           {"scaled", Double, {{Double}}},
           {"erf", Double, {{Double}}},
           {"logGamma", Double, {{Double}, {Int32, true}}},
           {"mix",
            LongDouble,
            {{Bool}, {Int8}, {UInt16}, {Int64}, {Float}, {LongDouble}}}});
  for (const CDeclaration &declaration : declarations)
    EXPECT_TRUE(runsInProcess(*lookUp(declaration.name).value()))
        << declaration.name;
  EXPECT_EQ(call("shim", 0.5).value().as<double>(), std::sin(0.5));
  EXPECT_EQ(call("shim", -0.5).value().as<double>(), 0);
  EXPECT_EQ(call("scaled", 2.0).value().as<double>(), 6);
  EXPECT_DOUBLE_EQ(call("erf", 0.5).value().as<double>(), std::erf(0.5));
  EXPECT_DOUBLE_EQ(call("logGamma", -0.5, 0).value().as<double>(),
                   std::lgamma(-0.5));
  EXPECT_EQ(values[1].as<int>(), -1);
  EXPECT_EQ(call("mix", true, int8_t(-3), uint16_t(60000), int64_t(-1) << 40,
                 0.5F, 0x1p-20L)
                .value()
                .as<long double>(),
            59998.5L - 0x1p40L + 0x1p-20L);
}

TEST_F(CFunctionsTest, SurvivesEveryWayToFail) {
  prepare({{"quotient", Int32, {{Int32}, {Int32}}},
           {"load", Int32, {{Int64}}},
           {"second", Double, {{Double, true}}},
           {"spin", Int32, {{Int32}}},
           {"chatter", Void, {{Int32}}},
           {"liar", Double, {{Double}}},
           {"undefined", Double, {{Double}}},
           {"sum", Double, {{Double}}},
           {"f(); int g", Void}});
  EXPECT_FALSE(runsInProcess(*lookUp("quotient").value()));
  auto expectFailure = [&](const absl::StatusOr<CValue> &result,
                           const char *words) {
    EXPECT_THAT(result.status(), failsWith(words));
    EXPECT_EQ(call("quotient", 7, 2).value().as<int>(), 3);
  };
  expectFailure(call("load", int64_t(0)), "'load' crashed (Segmentation");
  expectFailure(call("second", 1.0), "'second' crashed");
  expectFailure(call("liar", 1.0), "'liar' crashed (Abort");
  expectFailure(call("spin", 1), "'spin' did not return within 1000 ms");
  expectFailure(call("chatter", 3), "'chatter' exited with status 3");
  expectFailure(call("undefined", 1.0), "'undefined' is defined by no");
  expectFailure(call("sum", 1.0), "'sum' cannot be called: passing 'double'");
  expectFailure(call("f(); int g"), "not a name in C");

  caller.reset();
  testing::internal::CaptureStdout();
  absl::Status status = call("chatter", 0).status();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_OK(status);
}

TEST_F(CFunctionsTest, KeepsGlobalsForEachCallerUntilReset) {
  prepare({{"count", Int32, {{Int32, true}}}});
  EXPECT_EQ(call("count", 0).value().as<int>(), 11);
  EXPECT_EQ(call("count", 0).value().as<int>(), 12);
  EXPECT_EQ(values[0].as<int>(), 11);
  EXPECT_EQ(CCaller().call(*lookUp("count").value(), values).value().as<int>(),
            11);
  // A function that is prepared later shares them.
  declarations = {{"count", Int64, {{Int32, true}}}};
  EXPECT_EQ(call("count", 0).value().as<int64_t>(), 13);
  caller.reset();
  EXPECT_EQ(call("count", 0).value().as<int64_t>(), 11);
}

TEST_F(CFunctionsTest, RebuildsOnlyAfterAChange) {
  std::vector<CDeclaration> both = {{"shim", Double, {{Double}}},
                                    {"scaled", Double, {{Double}}}};
  prepare(both);
  uint64_t before = runs();
  prepare({both[1], both[0]});
  EXPECT_EQ(call("scaled", 2.0).value().as<double>(), 6);
  EXPECT_EQ(runs(), before);

  write("lib.c", "double scaled(double x) { return 5 * x; }");
  prepare(both);
  EXPECT_EQ(call("scaled", 2.0).value().as<double>(), 10);
  write("include/CLib.h", "static inline double shim(double x) { return -x; }");
  write("lib.c", "double scaled(double x) { return y; }");
  prepare(both);
  EXPECT_EQ(call("shim", 2.0).value().as<double>(), -2);
  EXPECT_THAT(call("scaled", 2.0).status(),
              failsWith("undeclared identifier 'y'"));
}

TEST_F(CFunctionsTest, TellsApartTheStaticFunctionsOfTwoModules) {
  write("bridge.h", "static inline double shim(double x) { return x + 1; }");
  sources.scopes.push_back({"Other", at(""), {"--include=bridge.h"}});
  for (auto [module, expected] : {std::pair("App", 0), {"Other", -1}}) {
    prepare({{"shim", Double, {{Double}}, module}});
    EXPECT_EQ(call("shim", -2.0).value().as<double>(), expected);
  }
}
