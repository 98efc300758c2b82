// The structure that the parser gives types, bodies and declarations.

#include "Support.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Text/Printer.h"

#include <set>

using namespace witness;
using Parser = test::ParsingTest;

TEST_F(Parser, TypesPrintAsTheyWereWritten) {
  for (StringRef text :
       {"*@thick (@opened(\"1\", any P & Q) Self).Type",
        "<τ_0_0> { var Outer<τ_0_0>, let Int } <T>",
        "Pack{Int, repeat (each T, each U)}",
        "(predecessor: _AD__$s1f_bb0__Pred)",
        "@out @_opaqueReturnTypeOf(\"$s, )\", 0) __<T>.Element",
        "<Self where Self : P><K where K : ~Copyable> (inout Self) -> ([K : "
        "Int]?, _ x: Int...) async throws(E) -> Self!",
        "<let N : Int, each T> (InlineArray<-3, [2 of `a b`]>) -> "
        "@lifetime(borrow 0) (@out N, @error E)",
        "nonisolated(nonsending) @Outer.Actor @convention(c, cType: \"int "
        "(*)(int)\") (sending any) -> ()",
        "Variadic<>"})
    EXPECT_EQ(spell(context, type(text)), text);
}

TEST_F(Parser, SubstitutionsBelongToTheNearestPattern) {
  FunctionType outer = *FunctionType::decode(
      context, type("@substituted <A> (@in A) -> @owned @callee_guaranteed "
                    "@substituted <B> () -> @out B for <A> for <Float>"));
  EXPECT_EQ(spell(context, outer.substitutions), "Float");
  Slot result = Slot::decode(context, outer.results[0]);
  EXPECT_EQ(result.convention, Modifier::Owned);
  EXPECT_EQ(
      spell(context, FunctionType::decode(context, result.type)->substitutions),
      "A");
}

TEST_F(Parser, ValuesAndBlocksResolveInEitherDirection) {
  std::unique_ptr<Module> module = parse(R"(sil @f : $() -> () {
      br second
    bb9:
      return %late
    second:
      (%5, %late) = destructure_tuple undef : $(Int, ())
      br bb9
    })");
  const Body &body = *module->functions()[0].body;
  EXPECT_EQ(context.view(body, body.instructions[0]).block(), BlockId(2));
  EXPECT_EQ(context.view(body, body.instructions[1]).value(),
            body.instructions[2].result(1));
  EXPECT_FALSE(context.view(body, body.instructions[2]).value());
  EXPECT_EQ(context.view(body, body.instructions[3]).block(), BlockId(1));
}

TEST_F(Parser, TypesAndNamesAreOperandsAndNeverPartOfAShape) {
  std::unique_ptr<Module> module =
      parse(test::readSample("swift-6.3/excerpts.txt"));
  std::set<Opcode> opcodes;
  for (const Function &function : module->functions()) {
    for (const Instruction &instruction : function.body
                                              ? function.body->instructions
                                              : ArrayRef<Instruction>()) {
      opcodes.insert(instruction.opcode);
      EXPECT_THAT(context[instruction.shape].text.str(),
                  testing::Not(testing::ContainsRegex("[A-Z<#\"]")));
    }
  }
  EXPECT_GT(opcodes.size(), 120U);
}

TEST_F(Parser, DeclarationsGiveWhatLayoutsNeed) {
  std::unique_ptr<Module> module = parse(R"(sil_stage raw
    @frozen
    public struct S<T> : P, Q where T : R {
      @noDerivative @_hasStorage public private(set) var a: [T] { get set }
      class var computed: Int { get }
      init(r: Regex = /[(]"/, s: String = #"\"#)
      enum E { case one(T), two = 2 }
    })");
  const Declaration &s = module->declarations()[0];
  EXPECT_EQ(s.flags, IsFrozen | IsExported);
  EXPECT_EQ(spell(context, s.parameters) + "|" + spell(context, s.inherited) +
                "|" + spell(context, s.requirements),
            "T|P, Q|T : R");
  ASSERT_EQ(s.members.size(), 4U);
  EXPECT_EQ(s.members[0].flags, IsNoDerivative | IsStored | IsExported);
  EXPECT_EQ(spell(context, s.members[0].type), "[T]");
  EXPECT_EQ(s.members[1].flags, IsStatic);
  EXPECT_EQ(spell(context, s.members[3].members[0].type), "one: (T), two: ()");
}
