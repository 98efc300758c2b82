// What the builder refuses. These tests need no layer but the IR.

#include "Statuses.h"
#include "witness/IR/Builders/Builder.h"

using namespace witness;
using namespace witness::test;

namespace {
struct MisuseTest : testing::Test {
  Context context;
  Module module{context};
  Builder b{module};
  TypeId real = b.named("Float");
  TypeId unary = b.function(real, real);
  Configuration first = b.configuration(0, 0);
};
} // namespace

TEST_F(MisuseTest, RefusesNamesThatWouldNotSurvivePrinting) {
  for (StringRef name : {"", "a b", "1st", "a\nb", "a.b", "$x", "any", "Type",
                         "τ_0_0", "\xff", "a//"}) {
    EXPECT_FALSE(b.named(name)) << name.str();
    EXPECT_TRUE(absl::IsInvalidArgument(b.takeStatus()));
  }
  for (StringRef name : {"", "a b", "f : $() -> ()\nsil @g", "\"", "a/*"})
    EXPECT_THAT(b.declareFunction(name, unary), failsWith("is not a symbol"));
  EXPECT_THAT(b.addImport("A\nB"), failsWith("is not an identifier"));
}

TEST_F(MisuseTest, TheFirstErrorComesOutOfNestedCalls) {
  EXPECT_THAT(b.declareFunction(
                  "f", b.function(b.named("Array", b.named("no good")), real)),
              failsWith("'no good' is not an identifier"));
  // A signature that failed must not pass for having none.
  EXPECT_THAT(b.declareFunction("f", b.function({.signature = b.signature(0)})),
              failsWith("a parameter at each depth"));
  EXPECT_TRUE(module.functions().empty());
  EXPECT_OK(b.declareFunction("f", unary));
}

TEST_F(MisuseTest, RefusesMissingAndMisplacedIds) {
  EXPECT_THAT(b.declareFunction("f", {}), failsWith("is missing"));
  EXPECT_THAT(b.declareFunction("f", TypeId(1 << 20)),
              failsWith("another context"));
  EXPECT_THAT(b.declareFunction("f", real), failsWith("not a function type"));
  EXPECT_THAT(b.declareFunction("f", b.function(b.signature(1), {})),
              failsWith("a type is needed"));
  EXPECT_THAT(b.declareFunction("f", b.function({.signature = real})),
              failsWith("a signature is needed"));
  EXPECT_THAT(b.declareFunction("f", b.function(b.address(real), {})),
              failsWith("an address"));
  EXPECT_THAT(b.declareFunction("f", unary, Linkage(99)), failsWith("linkage"));
  EXPECT_OK(b.declareFunction("f", unary));
  EXPECT_THAT(b.declareWitness({"f", {}}),
              failsWith("needs parameter indices"));
  EXPECT_THAT(b.declareWitness({"g", first}), failsWith("no function '@g'"));
  EXPECT_THAT(b.defineWitness({"f", first, "", "g"}),
              failsWith("no function '@g'"));
}

TEST_F(MisuseTest, RefusesTypesPastTheLimits) {
  TypeId deep = real, wide = real;
  for (int level = 0; level < 600; ++level)
    deep = b.named("Array", deep);
  EXPECT_FALSE(deep);
  EXPECT_TRUE(absl::IsResourceExhausted(b.takeStatus()));
  for (int level = 0; level < 40; ++level)
    wide = b.tuple({wide, wide});
  EXPECT_FALSE(wide);
  EXPECT_TRUE(absl::IsResourceExhausted(b.takeStatus()));
  EXPECT_FALSE(b.signature(UINT32_MAX));
  EXPECT_TRUE(absl::IsResourceExhausted(b.takeStatus()));

  StructSpec endless{"Endless"};
  endless.nested = endless;
  EXPECT_TRUE(absl::IsResourceExhausted(b.addStruct(endless)));
}
