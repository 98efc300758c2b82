// Function bodies through the builder, and its misuse.

#include "Builder/Fixture.h"

using namespace witness;
using namespace witness::test;
using testing::HasSubstr;

TEST_F(BuilderTest, FillsBlocksInAnyOrder) {
  FunctionBuilder f(b, "relu", unary);
  BlockRef positive = f.addBlock(), negative = f.addBlock(),
           exit = f.addBlock(real);
  f.setBlock(exit);
  f.ret(f.argument(exit, 0));
  f.setBlock(f.entryBlock());
  ValueRef zero = f.floatLiteral(real, 0);
  f.condBranch(f.arithmetic("fcmp_olt", {zero, f.argument(0)}), positive,
               negative);
  f.setBlock(negative);
  f.branch(exit, zero);
  f.setBlock(positive);
  f.branch(exit, f.argument(0));
  EXPECT_OK(f.finish());
  EXPECT_THAT(text(),
              HasSubstr(R"(sil @relu : $@convention(thin) (Float) -> Float {
bb0(%0 : $Float):
  %1 = float_literal $Builtin.FPIEEE32, 0x0
  %2 = struct $Float (%1)
  %3 = struct_extract %2, #Float._value
  %4 = struct_extract %0, #Float._value
  %5 = builtin "fcmp_olt_FPIEEE32"(%3, %4) : $Builtin.Int1
  cond_br %5, bb1, bb2

bb1:
  br bb3(%0)

bb2:
  br bb3(%2)

bb3(%6 : $Float):
  return %6
})"));
}

TEST_F(BuilderTest, ComparesBoolsToABit) {
  TypeId flag = b.named("Bool");
  FunctionBuilder f(b, "f", unary);
  ValueRef yes = f.integerLiteral(flag, 1);
  EXPECT_EQ(f.typeOf(f.arithmetic("and", {yes, yes})), flag);
  EXPECT_EQ(f.typeOf(f.arithmetic("cmp_eq", {yes, yes})),
            f.typeOf(f.field(yes, "_value")));
  f.ret(f.argument(0));
  EXPECT_OK(f.finish());
}

TEST_F(BuilderTest, KnowsTheTypesOfMemoryAndGenericCalls) {
  TypeId t = b.parameter(0, 0), pair = b.tuple({real, b.named("Int")});
  EXPECT_OK(b.declareFunction(
      "identity",
      b.function({.parameters = b.modified(Modifier::InGuaranteed, t),
                  .results = b.modified(Modifier::Out, t),
                  .signature = b.signature(1)})));
  FunctionBuilder f(b, "f", unary, {.attributes = StringRef("ossa")});
  ValueRef in = f.allocStack(pair), out = f.allocStack(pair);
  f.store(f.makeTuple({f.argument(0),
                       f.integerLiteral(b.named("Int"), -5'000'000'000)}),
          in, "trivial");
  f.apply(f.functionRef("identity"), {out, in}, pair);
  ValueRef result = f.load(f.element(out, 0), "trivial");
  EXPECT_EQ(f.typeOf(result), real);
  f.deallocStack(out);
  f.deallocStack(in);
  f.ret(result);
  EXPECT_OK(f.finish());
  EXPECT_THAT(text(), HasSubstr("integer_literal $Builtin.Int64, -5000000000"));
  EXPECT_THAT(text(), HasSubstr("store %5 to [trivial] %1"));
  EXPECT_THAT(text(), HasSubstr("apply %6<(Float, Int)>(%2, %1) : $"));
}

TEST_F(BuilderTest, TakesAGradientThroughAWitness) {
  EXPECT_OK(b.declareFunction("f", unary));
  EXPECT_OK(b.declareWitness({"f", first}));
  FunctionBuilder f(b, "gradient", unary);
  ValueRef bundle = f.differentiableFunction(
      f.thinToThick(f.functionRef("f")), first,
      f.thinToThick(f.witnessFunction(DerivativeKind::JVP, "f", first)),
      f.partialApply(f.witnessFunction(DerivativeKind::VJP, "f", first), {}));
  EXPECT_EQ(f.typeOf(f.extractFunction(bundle, std::nullopt)),
            b.function(real, real, Representation::Closure));
  ValueRef pair =
      f.apply(f.extractFunction(bundle, DerivativeKind::VJP), f.argument(0));
  f.ret(f.apply(f.element(pair, 1), f.floatLiteral(real, 1)));
  EXPECT_OK(f.finish());
  EXPECT_THAT(text(), HasSubstr("differentiability_witness_function [vjp] "
                                "[reverse] [parameters 0] [results 0] @f : $"));
  EXPECT_THAT(text(), HasSubstr("0x3F800000"));
}

TEST_F(BuilderTest, DefinesAndReplacesFunctions) {
  auto define = [&](TypeId type, bool replace) {
    FunctionBuilder f(b, "f", type, {.replace = replace});
    f.unreachable();
    return f.finish();
  };
  EXPECT_TRUE(absl::IsNotFound(define(unary, true)));
  EXPECT_OK(b.declareFunction("f", unary, Linkage::Hidden));
  EXPECT_THAT(define(b.function({}, real), false), failsWith("another type"));
  EXPECT_OK(define(unary, false));
  EXPECT_EQ(module.functions()[0].linkage, Linkage::Hidden);
  EXPECT_THAT(define(unary, false), failsWith("already defined"));
  EXPECT_OK(define(b.function({}, real), true));
  ASSERT_EQ(module.functions().size(), 1U);
  EXPECT_EQ(module.functions()[0].type, b.function({}, real));
}

TEST_F(BuilderTest, MisuseIsAStatusAndAddsNothing) {
  auto attempt = [&](function_ref<void(FunctionBuilder &, ValueRef)> misuse) {
    FunctionBuilder f(b, "f", unary);
    misuse(f, f.argument(0));
    f.ret(f.argument(0));
    return f.finish();
  };
  FunctionBuilder other(b, "other", unary);
#define EXPECT_REFUSED(code, words)                                            \
  EXPECT_THAT(                                                                 \
      attempt([&](FunctionBuilder &f, [[maybe_unused]] ValueRef x) { code; }), \
      failsWith(words))
  EXPECT_REFUSED(f.makeStruct(real, other.argument(0)),
                 "in '@f': a value is from another function");
  EXPECT_REFUSED(f.branch(other.entryBlock()),
                 "a block is from another function");
  EXPECT_REFUSED(f.load({}), "a value is missing");
  EXPECT_REFUSED(f.typeOf(f.nextResult(x, 9)), "a value is missing");
  EXPECT_REFUSED(f.argument(1), "no argument 1");
  EXPECT_REFUSED(f.ret(x), "after the terminator");
  EXPECT_REFUSED(f.addBlock(), "bb1 has no terminator");
  EXPECT_REFUSED(f.field(x, "absent"), "no known field");
  EXPECT_REFUSED(f.element(x, 0), "no element 0");
  EXPECT_REFUSED(f.load(x), "needs an address");
  EXPECT_REFUSED(f.apply(x, {}), "not a function type");
  EXPECT_REFUSED(f.apply(f.functionRef("f"), {}), "the callee takes 1");
  EXPECT_REFUSED(f.apply(f.functionRef("f"), x, real), "generic arguments");
  EXPECT_REFUSED(f.partialApply(f.functionRef("f"), {x, x}), "captures more");
  EXPECT_REFUSED(f.functionRef("absent"), "no function");
  EXPECT_REFUSED(f.witnessFunction(DerivativeKind::VJP, "f", first),
                 "no witness");
  EXPECT_REFUSED(f.extractFunction(f.functionRef("f"), {}),
                 "not '@differentiable'");
  EXPECT_REFUSED(f.integerLiteral(b.builtin("Int8"), 256), "does not fit");
  EXPECT_REFUSED(f.floatLiteral(b.named("Int"), 1), "a float literal needs");
  EXPECT_REFUSED(f.allocStack(b.named("no good")), "not an identifier");
  EXPECT_REFUSED(f.instruction(Opcode::Store, {x}),
                 "do not fit 'store %value to %address'");
  EXPECT_REFUSED(f.instruction(Opcode::Store, {x, x}, real),
                 "cannot have 1 results");
  EXPECT_REFUSED(f.instruction(Opcode::DebugValue, {x, Operand::keyword("(")}),
                 "do not fit");
  EXPECT_REFUSED(f.instruction(Opcode::CopyValue, {Operand::flag("a]\n"), x}),
                 "not an identifier");
  EXPECT_REFUSED(f.instruction(Opcode::Unknown, {}), "no such opcode");
  EXPECT_TRUE(module.functions().empty());
}

TEST_F(BuilderTest, EscapesStrings) {
  FunctionBuilder f(b, "f", b.function({}, {}));
  f.instruction(
      Opcode::StringLiteral,
      {Operand::keyword("utf8"), Operand::string(StringRef("a\"\\\n\0", 5))},
      b.builtin("RawPointer"));
  f.ret({});
  EXPECT_OK(f.finish());
  EXPECT_THAT(text(), HasSubstr(R"(string_literal utf8 "a\"\\\u{A}\u{0}")"));
}

/// Gives each opcode one operand for each sigil in its syntax.
TEST_F(BuilderTest, AddsEveryOpcode) {
  Module all(context);
  Builder builder(all);
  for (unsigned index = 0; index < numKnownOpcodes; ++index) {
    const OpcodeInfo &info = infoOf(Opcode(index));
    FunctionBuilder f(builder, info.mnemonic, unary);
    SmallVector<Operand> operands;
    for (StringRef rest = info.syntax; !rest.empty();
         rest = rest.drop_front()) {
      if (rest.starts_with("%"))
        operands.push_back(f.argument(0));
      else if (rest.starts_with("$"))
        operands.push_back(real);
      else if (rest.starts_with("^"))
        operands.push_back(f.entryBlock());
      else if (rest.starts_with("@"))
        operands.push_back(Operand::symbol("g"));
      else if (rest.starts_with("#"))
        operands.push_back(Operand::member("A.b!enumelt"));
      else if (rest.starts_with("0"))
        operands.push_back(Operand::integer(7));
      else if (rest.starts_with("?"))
        operands.push_back(Operand::keyword("take_always"));
      else if (rest.starts_with("<Types"))
        operands.push_back(Operand::substitutions(context.getList(real)));
      else if (rest.starts_with("<Signature") && !info.syntax.contains("#"))
        operands.push_back(Operand::signature(b.signature(1)));
      else if (rest.starts_with("Formal") && !rest.starts_with("Formal] [$"))
        operands.push_back(Operand::formalType(
            info.syntax.contains("#") ? type("(Float) -> Float") : real));
      else if (rest.starts_with("\"")) {
        operands.push_back(Operand::string("text"));
        rest = rest.drop_front(rest.find('"', 1));
      }
    }
    if (info.syntax.ends_with(", ..."))
      operands.push_back(Operand::symbol("owned"));
    f.instruction(Opcode(index), operands,
                  ArrayRef(real).take_front(info.allowsResults(1)));
    if (!info.isTerminator())
      f.unreachable();
    EXPECT_OK(f.finish());
  }
  EXPECT_EQ(all.functions().size(), numKnownOpcodes);
  EXPECT_OK(checkRoundTrip(all));
}

TEST_F(BuilderTest, WritesGenericParametersByTheirNames) {
  FunctionBuilder f(
      b, "recurse",
      type("@convention(thin) <A, B> (@in_guaranteed B) -> @out Optional<B>"));
  TypeId second = b.parameter(0, 1);
  EXPECT_EQ(f.typeOf(f.argument(1)), b.address(second));
  // A name and a position mean the same.
  ValueRef byName = f.allocStack(b.named("B"));
  ValueRef byPosition = f.allocStack(second);
  EXPECT_EQ(f.typeOf(byName), f.typeOf(byPosition));
  BlockRef next = f.addBlock(b.metatype(second, /*isThick=*/true));
  TypeId metatype = f.typeOf(f.argument(next, 0));
  f.branch(next, f.instruction(Opcode::Metatype, {metatype}, metatype));
  f.setBlock(next);
  f.apply(f.functionRef("recurse"), {f.argument(0), f.argument(1)},
          {b.named("A"), second});
  f.deallocStack(byPosition);
  f.deallocStack(byName);
  f.ret({});
  EXPECT_OK(f.finish());
  for (const char *written :
       {"bb0(%0 : $*Optional<B>, %1 : $*B)", "%3 = alloc_stack $B",
        "bb1(%5 : $@thick B.Type)", "<A, B>(%0, %1)"})
    EXPECT_THAT(text(), HasSubstr(written));
}
