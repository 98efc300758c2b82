// The eager and the tracing engine, and what they refuse.

#include "Support.h"
#include "witness/Eval/ExecutionContext.h"
#include "witness/Support/Status.h"
#include "witness/Verify/Verifier.h"

#include <cmath>

using namespace witness;
using testing::HasSubstr;

namespace {
template <typename T>
std::string errorOf(const absl::StatusOr<T> &result) {
  return messageOf(result.status()).str();
}

class ExecutionTest : public test::ParsingTest {
protected:
  std::unique_ptr<ExecutionContext> create(StringRef engine) {
    return engines.create(engine, *module).value();
  }
  static Handle one(ExecutionContext &engine, const Operation &operation,
                    ArrayRef<Handle> inputs = {}) {
    return engine.execute(operation, inputs).value()[0];
  }
  Handle number(ExecutionContext &engine, const Attribute &value,
                StringRef name = "Float") {
    return one(
        engine,
        Operation{"constant"}.set("value", value).set("type", type(name)));
  }
  const TracedFunction &traceUnary(StringRef name, const Operation &operation) {
    auto tracing = create("tracing");
    Handle x = tracing->addParameter(type("Float")).value();
    return *tracing->finalize(name, one(*tracing, operation, x)).value();
  }

  EngineRegistry engines;
  std::unique_ptr<Module> module = parse(R"(
    struct Point {
      @_hasStorage var x: Float
      @_hasStorage var y: Float
    }
    sil @stop : $@convention(thin) (Float) -> Float {
    bb0(%0 : $Float):
      unreachable
    }
    sil @update : $@convention(thin) (@inout Float) -> ()
  )");
};

TEST_F(ExecutionTest, TheSameCodeRunsOnBothEngines) {
  auto code = [&](ExecutionContext &engine, Handle x) {
    Handle square = one(engine, {"mul"}, {x, x});
    Handle point = one(engine, Operation{"struct"}.set("type", type("Point")),
                       {square, one(engine, {"less"}, {x, square})});
    return one(engine, {"add"},
               {one(engine, Operation{"field"}.set("name", "x"), point),
                one(engine, Operation{"field"}.set("name", "y"), point)});
  };
  auto eager = create("eager"), tracing = create("tracing");
  Handle three = number(*eager, 3.0);
  EXPECT_EQ(eager->readNumber(code(*eager, three)).value(), 10);

  Handle result = code(*tracing, tracing->addParameter(type("Float")).value());
  const TracedFunction &f = *tracing->finalize("f", result).value();
  tracing.reset();
  EXPECT_FALSE(eager->createOperation("f").ok());
  ASSERT_TRUE(eager->registerFunction(f).ok());
  EXPECT_EQ(
      eager->readNumber(one(*eager, eager->createOperation("f").value(), three))
          .value(),
      10);
  EXPECT_FALSE(module->findFunction(context.getName("f")));

  ASSERT_TRUE(f.registerIn(*module).ok());
  EXPECT_TRUE(verify(*module, diagnostics)) << takeDiagnostics();
}

TEST_F(ExecutionTest, RepeatedInputsDoNotStick) {
  auto eager = create("eager");
  Handle two = number(*eager, 2.0), five = number(*eager, int64_t(5));
  EXPECT_EQ(eager->readNumber(one(*eager, {"sub"}, {two, two})).value(), 0);
  EXPECT_EQ(eager->readNumber(one(*eager, {"sub"}, {two, five})).value(), -3);
  EXPECT_EQ(eager->readNumber(number(*eager, int64_t(-5), "Int8")).value(), -5);
  EXPECT_EQ(eager->readNumber(number(*eager, int64_t(200), "UInt8")).value(),
            200);
}

TEST_F(ExecutionTest, ClosuresArePassedCapturedAndCalled) {
  auto tracing = create("tracing");
  Handle x = tracing->addParameter(type("Float")).value();
  Handle f = tracing->addParameter(type("@callee_guaranteed (Float) -> Float"))
                 .value();
  Handle twice = one(*tracing, {"call"}, {f, one(*tracing, {"call"}, {f, x})});

  auto eager = create("eager");
  ASSERT_TRUE(
      eager->registerFunction(*tracing->finalize("twice", twice).value()).ok());
  ASSERT_TRUE(eager->registerFunction(traceUnary("root", {"sqrt"})).ok());
  Handle root = one(*eager, Operation{"closure"}.set("function", "root"));
  Handle fourth =
      one(*eager, Operation{"closure"}.set("function", "twice"), root);
  EXPECT_EQ(
      eager->readNumber(one(*eager, {"call"}, {fourth, number(*eager, 81.0)}))
          .value(),
      3);
  EXPECT_THAT(errorOf(eager->readNumber(root)), HasSubstr("is not a number"));
}

TEST_F(ExecutionTest, RegisteringIsAllOrNothing) {
  auto tracing = create("tracing");
  ASSERT_TRUE(tracing->registerFunction(traceUnary("g", {"sin"})).ok());
  Handle x = tracing->addParameter(type("Float")).value();
  const TracedFunction &f =
      *tracing->finalize("f", one(*tracing, {"g"}, x)).value();

  Module other(context);
  ASSERT_TRUE(traceUnary("g", {"neg"}).registerIn(other).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(f.registerIn(other)));
  EXPECT_EQ(other.functions().size(), 1U);

  size_t before = module->functions().size();
  EXPECT_TRUE(f.registerIn(*module).ok());
  EXPECT_TRUE(f.registerIn(*module).ok());
  EXPECT_EQ(module->functions().size(), before + 3);

  Context foreign;
  Module stranger(foreign);
  EXPECT_FALSE(f.registerIn(stranger).ok());
  for (StringRef taken : {"add", "sinf", "g"})
    EXPECT_THAT(errorOf(tracing->finalize(taken, x)), HasSubstr("is already"));
}

TEST_F(ExecutionTest, BothEnginesRefuseTheSameMisuse) {
  for (StringRef name : {"eager", "tracing"}) {
    auto engine = create(name), other = create(name);
    Handle x = number(*engine, 1.0), wide = number(*engine, 1.0, "Double");
    Handle count = number(*engine, int64_t(1), "Int");
    auto refusal = [&](const Operation &operation, ArrayRef<Handle> inputs) {
      return errorOf(engine->execute(operation, inputs));
    };
    EXPECT_EQ(refusal({"add"}, x), "'add' takes 2 inputs, not 1");
    EXPECT_EQ(refusal({"add"}, {x, wide}),
              "'add' needs 'Float' as input 1, not 'Double'");
    EXPECT_THAT(refusal({"sin"}, count), HasSubstr("not 'Int'"));
    EXPECT_THAT(refusal({"sin"}, number(*other, 1.0)), HasSubstr("another"));
    EXPECT_THAT(refusal({"sin"}, Handle()), HasSubstr("missing"));
    EXPECT_THAT(refusal({"sine"}, x), HasSubstr("no operation"));
    EXPECT_THAT(refusal(Operation{"sin"}.set("fast", 1.0), x),
                HasSubstr("no attribute 'fast'"));
    EXPECT_THAT(refusal({"constant"}, {}), HasSubstr("'value'"));
    EXPECT_THAT(refusal({"call"}, x), HasSubstr("needs a function"));
    EXPECT_THAT(refusal({"update"}, x), HasSubstr("plain values"));
    EXPECT_THAT(refusal(Operation{"closure"}.set("function", "stop"), {x, x}),
                HasSubstr("takes 1 input, not 2"));
    EXPECT_THAT(refusal(Operation{"field"}.set("name", "z"), x),
                HasSubstr("'z'"));
    EXPECT_THAT(
        refusal(
            Operation{"derivative"}.set("of", "sin").set("index", int64_t(1)),
            {x, x}),
        HasSubstr("below 1"));
    EXPECT_TRUE(engine->execute({"sin"}, x).ok());
  }
}

TEST_F(ExecutionTest, OnlyTheChosenOperandOfMinOrMaxGetsTheSeed) {
  auto eager = create("eager");
  struct Case {
    const char *name;
    double x, y;
    int64_t chosen;
  };
  for (auto [name, x, y, chosen] : {Case{"min", 1, 2, 0},
                                    {"min", 2, 1, 1},
                                    {"min", 1, 1, 0},
                                    {"min", 1, NAN, 0},
                                    {"min", NAN, 1, 1},
                                    {"max", 1, 2, 1},
                                    {"max", 2, 1, 0},
                                    {"max", 1, 1, 1},
                                    {"max", 1, NAN, 0},
                                    {"max", NAN, 1, 1}})
    for (StringRef real : {"Float", "Double"})
      for (double seed : {-2.5, double(INFINITY)})
        for (int64_t index : {0, 1}) {
          Handle slope =
              one(*eager,
                  Operation{"derivative"}.set("of", name).set("index", index),
                  {number(*eager, x, real), number(*eager, y, real),
                   number(*eager, seed, real)});
          EXPECT_EQ(eager->readNumber(slope).value(),
                    index == chosen ? seed : 0)
              << name << "(" << x << ", " << y << ") by operand " << index;
        }
}

TEST_F(ExecutionTest, EachEngineLacksTheOthersCalls) {
  auto eager = create("eager"), tracing = create("tracing");
  EXPECT_TRUE(
      absl::IsFailedPrecondition(eager->addParameter(type("Float")).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(eager->finalize("f", {}).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(
      tracing->readNumber(number(*tracing, 1.0)).status()));
  EXPECT_FALSE(tracing->addParameter(type("Array<Float>")).ok());
}

TEST_F(ExecutionTest, ATrapLeavesTheContextUsable) {
  auto eager = create("eager");
  Handle x = number(*eager, 4.0);
  EXPECT_TRUE(absl::IsAborted(eager->execute({"stop"}, x).status()));
  EXPECT_EQ(eager->readNumber(one(*eager, {"sqrt"}, x)).value(), 2);
}

TEST_F(ExecutionTest, TheRegistryListsItsEnginesInOrder) {
  auto alias = [](const Module &scope) {
    return EngineRegistry().create("eager", scope);
  };
  EXPECT_TRUE(engines.add("mine", alias).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(engines.add("eager", alias)));
  EXPECT_TRUE(engines.create("mine", *module).ok());
  EXPECT_EQ(errorOf(engines.create("lazy", *module)),
            "there is no engine 'lazy'; the engines are eager, mine, tracing");
}
} // namespace
