// What a pass can ask about values and ops.

#include "PassFixture.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace witness;
using testing::ElementsAre;

namespace {
class TypedBodyTest : public test::PassTest {
protected:
  void SetUp() override {
    readItems(R"(
struct Pair { @_hasStorage var count: Int { get set }
              @_hasStorage var name: String { get set } }
sil @sink : $@convention(thin) (@guaranteed String, @owned Pair) -> ()
sil [ossa] @f : $@convention(thin) (@owned Pair, @in String, Builtin.Int64) -> () {
bb0(%0 : @owned $Pair, %1 : $*String, %2 : $Builtin.Int64):
  %3 = copy_value %0
  %4 = begin_borrow %0
  %5 = struct_extract %4, #Pair.name
  %6 = struct_extract %4, #Pair.count
  %7 = function_ref @sink : $@convention(thin) (@guaranteed String, @owned Pair) -> ()
  %8 = apply %7(%5, %3) : $@convention(thin) (@guaranteed String, @owned Pair) -> ()
  %9 = builtin "add_Int64"(%2, %2) : $Builtin.Int64
  %10 = load [take] %1
  end_borrow %4
  %11 = struct $Pair (%6, %10)
  destroy_value %11
  destroy_value %0
  return %8
})");
    body = decode("f");
  }

  const Op &definition(uint32_t value) {
    return *body.definitionOf(ValueId(value));
  }
  std::vector<UseKind> useKinds(uint32_t value) {
    std::vector<UseKind> kinds;
    for (Use use : body.uses(ValueId(value)))
      kinds.push_back(use.op->operand(use.operand).use);
    return kinds;
  }

  TypedBody body;
};
} // namespace

TEST_F(TypedBodyTest, KnowsTypesAndOwnership) {
  using enum Ownership;
  std::vector<std::string> types;
  std::vector<Ownership> ownerships;
  for (uint32_t value : {0, 1, 2, 3, 4, 5, 6, 8, 10}) {
    types.push_back(spell(context, body.typeOf(ValueId(value))));
    ownerships.push_back(body.ownershipOf(ValueId(value)));
  }
  EXPECT_THAT(types, ElementsAre("Pair", "*String", "Builtin.Int64", "Pair",
                                 "Pair", "String", "Int", "()", "String"));
  EXPECT_THAT(ownerships, ElementsAre(Owned, None, None, Owned, Guaranteed,
                                      Guaranteed, None, None, Owned));
  EXPECT_EQ(definition(5).index, 1U);
}

TEST_F(TypedBodyTest, KnowsWhatEachUseDoesToALifetime) {
  EXPECT_THAT(useKinds(0),
              ElementsAre(UseKind::Use, UseKind::Use, UseKind::Consume));
  EXPECT_THAT(useKinds(3), ElementsAre(UseKind::Consume));
  EXPECT_THAT(useKinds(4), ElementsAre(UseKind::Project, UseKind::Project,
                                       UseKind::EndScope));
  EXPECT_THAT(useKinds(5), ElementsAre(UseKind::Use));
  EXPECT_THAT(useKinds(9), ElementsAre());
}

TEST_F(TypedBodyTest, MatchesOnlyTheCall) {
  for (const Op &op : body.ops())
    EXPECT_EQ(body.matchCall(op).has_value(), &op == &definition(8));
  DirectCall call = body.matchCall(definition(8)).value_or(DirectCall());
  EXPECT_EQ(call.name, "sink");
  EXPECT_EQ(call.callee, FunctionId(0));
  EXPECT_THAT(
      std::vector<ValueId>(call.arguments.begin(), call.arguments.end()),
      ElementsAre(ValueId(5), ValueId(3)));
}

TEST_F(TypedBodyTest, WhatConsumesOrWritesIsNotRemovable) {
  std::vector<StringRef> removable;
  for (const Op &op : body.ops())
    if (op.isRemovableIfUnused())
      removable.push_back(body.mnemonicOf(op));
  EXPECT_THAT(removable,
              ElementsAre("begin_borrow", "struct_extract", "struct_extract",
                          "function_ref", "builtin"));
}

TEST_F(TypedBodyTest, AskingAboutNothingGivesNothing) {
  for (ValueId value :
       {ValueId(), ValueId(99), body.argument(3), body.ops().back().result()}) {
    EXPECT_FALSE(body.typeOf(value));
    EXPECT_FALSE(body.blockOf(value));
    EXPECT_FALSE(body.definitionOf(value));
    EXPECT_TRUE(body.uses(value).empty());
  }
  EXPECT_TRUE(body.casesOf(definition(5)).empty());
}

TEST_F(TypedBodyTest, ADeclarationHasASignatureAndNoBlocks) {
  // What an earlier body has left in it must not show.
  editor->typed()->decode(editor->module[FunctionId(0)], body);
  ASSERT_TRUE(body.signature());
  EXPECT_EQ(body.signature()->arguments.size(), 2U);
  EXPECT_EQ(body.numBlocks(), 0U);
  EXPECT_EQ(body.cfg().numBlocks(), 0U);
  EXPECT_TRUE(body.ops().empty());
  EXPECT_TRUE(body.dominators().reachableBlocks().empty());
  EXPECT_TRUE(body.loops().all().empty());
  EXPECT_TRUE(body.uses(body.argument(0)).empty());
  absl::Status cloned = Cloner(*editor, body).run([](const Op &) {});
  EXPECT_THAT(cloned.ToString(), testing::HasSubstr("the source has no body"));
}

TEST_F(TypedBodyTest, EachSwitchHasItsOwnCases) {
  readItems(R"(
enum E { case a, b, c }
sil @f : $(E) -> () {
bb0(%0 : $E):
  switch_enum %0, case #E.c!enumelt: bb1, case #E.a!enumelt: bb2, default bb3
bb1:
  switch_enum %0, default bb2
bb2:
  switch_enum %0, case #E.b!enumelt: bb1, default bb3
bb3:
  unreachable
})");
  body = decode("f");
  auto indices = [&](size_t op) {
    return llvm::map_to_vector(body.casesOf(body.ops()[op]),
                               std::mem_fn(&Case::index));
  };
  EXPECT_THAT(indices(0), ElementsAre(2, 0));
  EXPECT_THAT(indices(1), ElementsAre());
  EXPECT_THAT(indices(2), ElementsAre(1));
}

TEST_F(TypedBodyTest, APassReadsAndWritesIntAsTheVerifierTakesIt) {
  readItems(R"(
import SwiftShims
sil @f : $(Int) -> Builtin.Int32 {
bb0(%0 : $Int):
  %1 = struct_extract %0, #Int._value
  return %1
})");
  TypeId narrow = decode("f").ops()[0].type;
  EXPECT_EQ(spell(context, narrow), "Builtin.Int32");
  FunctionBuilder g(*editor, "g",
                    editor->function(editor->named("Int"), narrow));
  ValueRef field = g.field(g.argument(0), "_value");
  EXPECT_EQ(g.typeOf(field), narrow);
}

TEST_F(TypedBodyTest, APassClonesOpaqueValues) {
  read(R"(
sil_stage raw
func same<T>(_ x: T) -> T
sil [ossa] @same : $@convention(thin) <T> (@in T) -> @out T {
bb0(%0 : @owned $T):
  return %0
})");
  body = decode("same");
  EXPECT_EQ(body.signature()->arguments.size(), 1U);
  Cloner cloner(*editor, body);
  EXPECT_OK(cloner.run([&](const Op &op) { cloner.clone(op); }));
  EXPECT_OK(editor->verify(/*strict=*/true));
}

TEST_F(TypedBodyTest, DecodingSeesLaterDeclarationsAndEarlierBodiesLast) {
  std::shared_ptr<TypedModule> first = editor->typed();
  TypeId point = editor->named("Point"), real = editor->named("Float");
  EXPECT_OK(editor->declareFunction("g", editor->function(point, real)));
  EXPECT_EQ(editor->typed(), first);
  first.reset();

  EXPECT_OK(editor->addStruct({"Point", MemberSpec{"x", real}}));
  FunctionBuilder g(*editor, "g", editor->function(point, real));
  g.ret(g.field(g.argument(0), "x"));
  EXPECT_OK(g.finish());
  EXPECT_EQ(decode("g").ops()[0].type, real);
  EXPECT_EQ(definition(5).aggregate->members.size(), 2U);
}

TEST_F(TypedBodyTest, AWalkSurvivesRemovalsAndStopsAtAFailure) {
  read(test::readSample("swift-6.3/opaque.sil"));
  size_t count = 0;
  auto fail = [&](const TypedBody &) {
    ++count;
    return absl::CancelledError();
  };
  EXPECT_EQ(editor->forEachBody(fail), absl::CancelledError());
  EXPECT_EQ(count, 1U);
  EXPECT_OK(editor->forEachBody([&](const TypedBody &visited) {
    return editor->removeFunctions(context[visited.symbol().name]);
  }));
  EXPECT_OK(editor->forEachBody(fail));
}

TEST_F(TypedBodyTest, UsesAndDefinitionsAgreeWithAScanOfRealBodies) {
  read(test::readSample("swift-6.3/excerpts.txt"));
  size_t numUses = 0;
  EXPECT_OK(editor->forEachBody([&](const TypedBody &real) {
    using Uses = std::vector<std::pair<const Op *, size_t>>;
    std::vector<Uses> expected(real.numValues()), found(real.numValues());
    for (const Op &op : real.ops()) {
      for (auto [index, operand] : llvm::enumerate(op.operands))
        if (operand.value)
          expected[operand.value.index].emplace_back(&op, index);
      for (unsigned index = 0; index < op.numResults(); ++index) {
        EXPECT_EQ(real.definitionOf(op.result(index)), &op);
        EXPECT_EQ(real.blockOf(op.result(index)), op.block);
      }
    }
    for (uint32_t value = 0; value < real.numValues(); ++value)
      for (Use use : real.uses(ValueId(value))) {
        found[value].emplace_back(use.op, use.operand);
        ++numUses;
      }
    EXPECT_EQ(found, expected);
    return absl::OkStatus();
  }));
  EXPECT_GT(numUses, 300U);
}
