// Reading a body through the C API, and its misuse.

#include "Fixture.h"

using testing::ElementsAre;

constexpr std::string_view loopText = R"(sil_stage canonical
import Builtin
import Swift
sil @sink : $@convention(thin) <T> (@in_guaranteed T, Builtin.Int64) -> ()
sil [ossa] @loop : $@convention(thin) (@owned Optional<String>, @inout Float) -> () {
bb0(%0 : @owned $Optional<String>, %1 : $*Float):
  %2 = integer_literal $Builtin.Int64, -7
  %3 = begin_access [read] [static] %1
  %4 = function_ref @sink : $@convention(thin) <τ_0_0> (@in_guaranteed τ_0_0, Builtin.Int64) -> ()
  %5 = apply %4<Float>(%3, %2) : $@convention(thin) <τ_0_0> (@in_guaranteed τ_0_0, Builtin.Int64) -> ()
  end_access %3
  br bb1(%0)
bb1(%6 : @owned $Optional<String>):
  switch_enum %6, case #Optional.some!enumelt: bb2, case #Optional.none!enumelt: bb3
bb2(%7 : @owned $String):
  %8 = enum $Optional<String>, #Optional.some!enumelt, %7
  br bb1(%8)
bb3:
  return undef : $()
}
sil @bundle : $@convention(thin) (@guaranteed @callee_guaranteed (Float, Float) -> Float) -> () {
bb0(%0 : $@callee_guaranteed (Float, Float) -> Float):
  %1 = differentiable_function [parameters 0 1] [results 0] %0
  unreachable
}
)";

namespace {
class CBodyTest : public CAPITest {
protected:
  void SetUp() override {
    WitnessModule *read =
        witnessModuleRead(context, loopText.data(), loopText.size(), s);
    body = witnessBodyCreate(read, "loop", s);
    bundle = witnessBodyCreate(read, "bundle", s);
    // The bodies must outlast both.
    const char *names[] = {"loop", "sink"};
    witnessModuleRemoveFunctions(read, names, 2, s);
    witnessModuleDestroy(read);
  }
  void TearDown() override {
    witnessBodyDestroy(body);
    witnessBodyDestroy(bundle);
    CAPITest::TearDown();
  }

  std::string spell(WitnessType type) {
    std::string text;
    witnessTypePrint(context, type, append, &text, s);
    return text;
  }
  WitnessImmediate immediate(uint32_t instruction, uint32_t index) {
    return witnessBodyGetImmediate(body, instruction, index, s);
  }

  WitnessBody *body = nullptr, *bundle = nullptr;
};
} // namespace

TEST_F(CBodyTest, WalksBlocksAndInstructions) {
  WitnessBodyInfo info = witnessBodyGetInfo(body, s);
  EXPECT_TRUE(info.hasOwnership);
  EXPECT_EQ(info.numInstructions, 10U);
  EXPECT_EQ(info.numValues, 9U);
  std::vector<std::string> blocks(info.numBlocks);
  for (uint32_t index = 0; index < info.numBlocks; ++index) {
    WitnessBlockInfo block = witnessBodyGetBlock(body, index, s);
    blocks[index] = std::to_string(block.numArguments);
    for (uint32_t n = 0; n < block.numInstructions; ++n) {
      WitnessInstructionInfo op =
          witnessBodyGetInstruction(body, block.firstInstruction + n, s);
      EXPECT_EQ(op.block, index);
      blocks[index] += " " + str(op.mnemonic);
    }
  }
  EXPECT_THAT(blocks,
              ElementsAre("2 integer_literal begin_access function_ref apply "
                          "end_access br",
                          "1 switch_enum", "1 enum br", "0 return"));
  WitnessInstructionInfo call = witnessBodyGetInstruction(body, 3, s);
  EXPECT_EQ(call.firstResult, 5U);
  EXPECT_EQ(call.effects, WitnessEffectsWrites);
  EXPECT_EQ(str(call.file), "<memory>");
  EXPECT_EQ(call.line, 10U);
}

TEST_F(CBodyTest, ReadsLiteralsSymbolsMembersAndFlags) {
  EXPECT_EQ(spell(immediate(0, 0).type), "Builtin.Int64");
  EXPECT_EQ(immediate(0, 1).kind, WitnessImmediateLiteral);
  EXPECT_EQ(str(immediate(0, 1).text), "-7");
  EXPECT_EQ(immediate(2, 0).kind, WitnessImmediateSymbol);
  EXPECT_EQ(str(immediate(2, 0).text), "sink");
  EXPECT_EQ(spell(immediate(3, 0).type), "Float");
  EXPECT_EQ(str(immediate(6, 0).text), "Optional.some!enumelt");
  EXPECT_EQ(immediate(6, 0).memberIndex, 1U);
  EXPECT_EQ(immediate(6, 1).memberIndex, 0U);
  EXPECT_EQ(immediate(7, 1).memberIndex, 1U);
  EXPECT_EQ(witnessBodyGetInstruction(body, 7, s).memberIndex, 1U);
  EXPECT_EQ(witnessBodyGetInstruction(body, 2, s).memberIndex, WITNESS_NONE);

  EXPECT_EQ(witnessBodyGetInstruction(body, 1, s).numFlags, 2U);
  EXPECT_EQ(str(witnessBodyGetFlag(body, 1, 1, s).name), "static");
  WitnessFlag results = witnessBodyGetFlag(bundle, 0, 1, s);
  EXPECT_EQ(str(results.name), "results");
  EXPECT_EQ(results.firstImmediate, 2U);
  EXPECT_EQ(results.numImmediates, 1U);
  EXPECT_EQ(witnessBodyGetImmediate(bundle, 0, 1, s).number, 1U);
}

TEST_F(CBodyTest, FollowsDefinitionsUsesAndCalls) {
  WitnessValueInfo wrapped = witnessBodyGetValue(body, 8, s);
  EXPECT_EQ(spell(wrapped.type), "Optional<String>");
  EXPECT_EQ(wrapped.ownership, WitnessOwnershipOwned);
  EXPECT_EQ(wrapped.definition, 7U);
  EXPECT_EQ(wrapped.block, 2U);
  EXPECT_EQ(witnessBodyGetUse(body, 8, 0, s).kind, WitnessUseConsume);
  EXPECT_EQ(witnessBodyGetValue(body, 7, s).definition, WITNESS_NONE);

  EXPECT_EQ(witnessBodyGetValue(body, 3, s).numUses, 2U);
  EXPECT_EQ(witnessBodyGetUse(body, 3, 0, s).operand, 1U);
  EXPECT_EQ(witnessBodyGetUse(body, 3, 1, s).instruction, 4U);
  EXPECT_EQ(witnessBodyGetUse(body, 3, 1, s).kind, WitnessUseEndScope);
  WitnessUse undefined = witnessBodyGetOperand(body, 9, 0, s);
  EXPECT_EQ(undefined.value, WITNESS_NONE);
  EXPECT_EQ(spell(undefined.type), "()");

  WitnessCall call;
  EXPECT_FALSE(witnessBodyMatchCall(body, 2, &call, s));
  ASSERT_TRUE(witnessBodyMatchCall(body, 3, &call, s));
  EXPECT_EQ(str(call.callee), "sink");
  EXPECT_EQ(call.numOperands, 2U);
  EXPECT_EQ(witnessBodyGetOperand(body, 3, call.firstOperand, s).value, 3U);
}

TEST_F(CBodyTest, KnowsEdgesDominatorsAndLoops) {
  WitnessBlockInfo header = witnessBodyGetBlock(body, 1, s);
  EXPECT_EQ(header.numSuccessors, 2U);
  EXPECT_EQ(header.numPredecessors, 2U);
  EXPECT_EQ(header.immediateDominator, 0U);
  EXPECT_EQ(witnessBodyGetSuccessor(body, 1, 1, s).to, 3U);
  WitnessEdge back = witnessBodyGetPredecessor(body, 1, 1, s);
  EXPECT_EQ(back.from, 2U);
  EXPECT_EQ(back.numOperands, 1U);
  EXPECT_TRUE(witnessBodyDominates(body, 1, 3, s));
  EXPECT_FALSE(witnessBodyDominates(body, 2, 3, s));
  EXPECT_EQ(witnessBodyGetBlock(body, 2, s).loopHeader, 1U);
  EXPECT_EQ(witnessBodyGetBlock(body, 2, s).loopDepth, 1U);
  EXPECT_EQ(witnessBodyGetBlock(body, 3, s).loopHeader, WITNESS_NONE);
}

TEST_F(CBodyTest, MisuseGivesAStatus) {
  auto outOfRange = [&](auto) { return takeCode() == WitnessCodeOutOfRange; };
  EXPECT_TRUE(outOfRange(witnessBodyGetBlock(body, 4, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetSuccessor(body, 3, 0, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetPredecessor(body, 4, 0, s)));
  EXPECT_TRUE(outOfRange(witnessBodyDominates(body, 0, WITNESS_NONE, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetInstruction(body, 10, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetOperand(body, 0, 0, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetImmediate(body, 0, 2, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetFlag(body, 0, 0, s)));
  EXPECT_TRUE(outOfRange(witnessBodyMatchCall(body, 10, nullptr, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetValue(body, WITNESS_NONE, s)));
  EXPECT_TRUE(outOfRange(witnessBodyGetUse(body, 5, 0, s)));

  EXPECT_EQ(witnessBodyGetInfo(nullptr, s).numBlocks, 0U);
  EXPECT_EQ(witnessBodyGetInfo(body, s).numBlocks, 0U);
  EXPECT_EQ(takeCode(), WitnessCodeInvalidArgument);
  EXPECT_FALSE(witnessBodyCreate(module, "absent", s));
  EXPECT_EQ(takeCode(), WitnessCodeNotFound);
  witnessModuleDeclareFunction(module, "f", unary, WitnessLinkageDefault, s);
  EXPECT_FALSE(witnessBodyCreate(module, "f", s));
  EXPECT_EQ(takeCode(), WitnessCodeFailedPrecondition);
}
