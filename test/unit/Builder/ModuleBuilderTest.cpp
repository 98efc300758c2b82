// Types, structs and witnesses through the builder, and its misuse.

#include "Builder/Fixture.h"
#include "witness/Binary/Binary.h"

using namespace witness;
using namespace witness::test;
using testing::HasSubstr;

TEST_F(BuilderTest, TypesAreThoseThatTheParserMakes) {
  TypeId t = b.parameter(0, 0), tangent = b.member(t, "TangentVector");
  TypeId signature = b.signature(
      1, {b.conformance(t, b.named("Differentiable")), b.sameType(t, tangent)});
  EXPECT_EQ(b.function({.parameters = b.modified(Modifier::InGuaranteed, t),
                        .results = b.modified(Modifier::Out, tangent),
                        .signature = signature}),
            type("@convention(thin) <τ_0_0 where τ_0_0 : Differentiable, τ_0_0 "
                 "== τ_0_0.TangentVector> "
                 "(@in_guaranteed τ_0_0) -> @out τ_0_0.TangentVector"));
  EXPECT_EQ(
      b.function({.parameters = t,
                  .representation = Representation::Closure,
                  .pattern = b.signature(1),
                  .substitutions = real}),
      type(
          "@callee_guaranteed @substituted <τ_0_0> (τ_0_0) -> () for <Float>"));
  EXPECT_EQ(b.address(b.tuple({b.named("Array", real), b.builtin("Int1")},
                              {"a", ""})),
            type("*(a: Array<Float>, Builtin.Int1)"));
  EXPECT_EQ(b.metatype(real), type("@thin Float.Type"));
  EXPECT_OK(b.takeStatus());
}

TEST_F(BuilderTest, NamesMayBeUnicode) {
  EXPECT_OK(b.declareFunction("größe.1", b.function(b.named("Größe"), {})));
}

TEST_F(BuilderTest, StructsHaveTangentsAndFields) {
  TypeId t = b.parameter(0, 0), box = b.named("Box", t),
         differentiable = b.named("Differentiable");
  TypeId tangent = b.member(box, "TangentVector");
  EXPECT_OK(b.addStruct(
      {.name = "Box",
       .fields = {{"value", t},
                  {"count", b.named("Int"), /*isNoDerivative=*/true}},
       .conformances = differentiable,
       .nested =
           StructSpec{
               .name = "TangentVector",
               .fields = MemberSpec{"value", b.member(t, "TangentVector")},
               .conformances = {b.named("AdditiveArithmetic"), differentiable},
               .aliases = MemberSpec{"TangentVector", tangent}},
       .numGenericParameters = 1,
       .requirements = b.conformance(t, differentiable)}));
  TypeId original = b.function(b.named("Box", real), real);
  declareWithVjp("unbox", original, first);
  EXPECT_THAT(text(), HasSubstr("(Float) -> Box<Float>.TangentVector)"));
  FunctionBuilder f(b, "unbox", original);
  ValueRef value = f.field(f.argument(0), "value");
  EXPECT_EQ(f.typeOf(value), real);
  f.ret(value);
  EXPECT_OK(f.finish());
  EXPECT_OK(b.defineWitness(
      {.original = "unbox", .configuration = first, .vjp = "unbox_vjp"}));

  EXPECT_TRUE(absl::IsAlreadyExists(b.addStruct({"Box"})));
  EXPECT_TRUE(absl::IsAlreadyExists(
      b.addStruct({"Twice", {{"x", real}, {"x", real}}})));
}

TEST_F(BuilderTest, DeclaresAWitnessAndDefinesItLater) {
  declareWithVjp("f", unary, first);
  EXPECT_OK(b.declareWitness({"f", first}));
  EXPECT_TRUE(absl::IsAlreadyExists(b.declareWitness({"f", first})));
  EXPECT_FALSE(module.witnesses()[0].isDefinition);

  EXPECT_OK(b.defineWitness(
      {.original = "f", .configuration = first, .vjp = "f_vjp"}));
  EXPECT_TRUE(absl::IsAlreadyExists(b.defineWitness({"f", first})));
  ASSERT_EQ(module.witnesses().size(), 1U);
  EXPECT_EQ(context[module.witnesses()[0].vjp.name], "f_vjp");

  EXPECT_OK(b.replaceWitness(
      {.original = "f", .configuration = first, .jvp = "f_vjp"}));
  EXPECT_FALSE(module.witnesses()[0].vjp);
  EXPECT_TRUE(absl::IsNotFound(b.replaceWitness({"f_vjp", first})));
}

TEST_F(BuilderTest, ARemovalLeavesTheModuleAsIfNothingHadBeenAdded) {
  auto add = [&](const std::string &name) {
    declareWithVjp(name, unary, first);
    EXPECT_OK(b.defineWitness({name, first, "", name + "_vjp"}));
  };
  auto store = [](const Module &source) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    EXPECT_OK(writeBinary(source, os));
    return bytes;
  };
  add("a");
  add("c");
  std::string expected = store(module);
  EXPECT_OK(b.removeWitnesses(b.key("c", first)));
  EXPECT_OK(b.removeFunctions({"c", "c_vjp"}));
  add("b");
  add("c");

  EXPECT_TRUE(absl::IsNotFound(b.removeFunctions({"b", "absent"})));
  EXPECT_OK(b.removeFunctions({"b", "b_vjp", "b"}));
  EXPECT_FALSE(verify(module, diagnostics));
  EXPECT_THAT(takeDiagnostics(), HasSubstr("[undefined-symbol]"));
  EXPECT_OK(b.removeWitnesses(b.key("b", first)));
  EXPECT_TRUE(absl::IsNotFound(b.removeWitnesses(b.key("b", first))));

  EXPECT_EQ(store(module), expected);
  EXPECT_EQ(module.findWitness(b.key("c", first)), WitnessId(1));
  EXPECT_EQ(module.findFunction(context.getName("c")), FunctionId(2));
}
