// The C API through its shared library, and its misuse.

#include "Fixture.h"

using testing::HasSubstr;

TEST_F(CAPITest, MakesTheTypesThatItParses) {
  WitnessType t = witnessTypeParameter(context, 0, 0, s);
  WitnessType requirements[] = {
      witnessTypeConformance(context, t, named("Differentiable"), s),
      witnessTypeSameType(
          context, t,
          witnessTypeMember(context, t, "TangentVector", nullptr, 0, s), s)};
  WitnessType pair[] = {witnessTypeBuiltin(context, "Int1", s),
                        witnessTypeMetatype(context, real, false, s)};
  const char *labels[] = {"flag", nullptr};
  WitnessType parameter = witnessTypeModified(context, "@in", t, s),
              result = witnessTypeModified(
                  context, "@out",
                  witnessTypeTuple(context, pair, labels, 2, s), s);
  uint32_t count = 1;
  WitnessFunctionTypeSpec spec = {
      &parameter,
      1,
      &result,
      1,
      WitnessMethod,
      witnessTypeSignature(context, &count, 1, requirements, 2, s)};
  WitnessType built =
      witnessTypeAddress(context, witnessTypeFunction(context, &spec, s), s);
  EXPECT_TRUE(witnessTypeEqual(
      context, built,
      witnessTypeParse(context,
                       "*@convention(method) <T where T : Differentiable, T == "
                       "T.TangentVector> (@in T) -> @out (flag: Builtin.Int1, "
                       "@thin Float.Type)",
                       s),
      s));
  EXPECT_FALSE(witnessTypeEqual(context, built, real, s));
  std::string text;
  witnessTypePrint(context, requirements[0], append, &text, s);
  EXPECT_EQ(text, "τ_0_0 : Differentiable");
}

TEST_F(CAPITest, NullHandlesGiveAStatus) {
#define EXPECT_INVALID(call)                                                   \
  (void)(call);                                                                \
  EXPECT_EQ(takeCode(), WitnessCodeInvalidArgument) << #call
  EXPECT_INVALID(witnessTypeNamed(nullptr, "A", nullptr, 0, s));
  EXPECT_INVALID(witnessTypeNamed(context, nullptr, nullptr, 0, s));
  EXPECT_INVALID(witnessTypeNamed(context, "A", nullptr, 2, s));
  EXPECT_INVALID(witnessTypeFunction(context, nullptr, s));
  EXPECT_INVALID(witnessTypeModified(context, "@nonsense", real, s));
  EXPECT_INVALID(witnessTypeParse(context, "(", s));
  EXPECT_INVALID(witnessTypePrint(context, real, nullptr, nullptr, s));
  EXPECT_INVALID(witnessTypePrint(context, {}, append, nullptr, s));
  EXPECT_INVALID(witnessConfigurationDescribe(context, {}, s));
  EXPECT_INVALID(witnessModuleCreate(context, "no good", s));
  EXPECT_INVALID(witnessModuleLoad(context, nullptr, s));
  EXPECT_INVALID(witnessModuleVerify(nullptr, false, s));
  EXPECT_INVALID(witnessModuleAddStruct(module, nullptr, s));
  EXPECT_INVALID(witnessModuleDefineWitness(module, nullptr, s));
  EXPECT_INVALID(witnessModuleDeclareFunction(module, "f", {}, 0, s));
  EXPECT_INVALID(witnessModuleRemoveWitnesses(module, nullptr, 1, s));
  EXPECT_INVALID(witnessModuleGetWitness(nullptr, 0, s));
  EXPECT_INVALID(witnessModuleFindWitness(module, "f", {}, nullptr, s));
  EXPECT_INVALID(witnessFunctionCreate(nullptr, "f", unary, nullptr, s));
  EXPECT_INVALID(witnessFunctionTypeOf(nullptr, {}, s));
  EXPECT_INVALID(witnessEmitFloat(nullptr, real, 1, s));
  EXPECT_INVALID(witnessEmitInstruction(nullptr, "unreachable", nullptr, 0,
                                        nullptr, nullptr, 0, s));
  EXPECT_INVALID(witnessSearchPathFindFunction(nullptr, "f", nullptr, s));
  EXPECT_INVALID(witnessProviderFile(nullptr, s));
  EXPECT_EQ(witnessModuleCreate(nullptr, "A", nullptr), nullptr);
  witnessModuleDestroy(nullptr);
  witnessContextDestroy(nullptr);
}

TEST_F(CAPITest, NumbersOutOfRangeGiveAStatus) {
  EXPECT_INVALID(witnessModuleDeclareFunction(module, "f", unary, 256, s));
  EXPECT_INVALID(witnessModuleDerivativeType(module, unary, wrt({0}), -1, s));
  EXPECT_INVALID(
      witnessModuleDerivativeType(module, unary, wrt({1}), WitnessVJP, s));
  EXPECT_INVALID(write(7));
  witnessModuleGetWitness(module, 0, s);
  EXPECT_EQ(takeCode(), WitnessCodeOutOfRange);
  witnessModuleGetFunction(module, SIZE_MAX, s);
  EXPECT_EQ(takeCode(), WitnessCodeOutOfRange);
  witnessModuleGetDiagnostic(module, 0, s);
  EXPECT_EQ(takeCode(), WitnessCodeOutOfRange);

  WitnessStructSpec endless = {
      .name = "Endless", .nested = &endless, .numNested = 1};
  witnessModuleAddStruct(module, &endless, s);
  EXPECT_EQ(takeCode(), WitnessCodeResourceExhausted);
}

TEST_F(CAPITest, RefusesWhatIsFromAnotherContext) {
  WitnessContext *other = witnessContextCreate();
  WitnessModule *foreign = witnessModuleCreate(other, "Other", s);
  witnessModuleDeclareFunction(foreign, "f", unary, WitnessLinkageDefault, s);
  EXPECT_THAT(witnessStatusMessage(s), HasSubstr("another context"));
  // Nothing happens until the error is dealt with.
  witnessModuleDeclareFunction(module, "f", unary, WitnessLinkageDefault, s);
  witnessStatusReset(s);
  EXPECT_EQ(witnessModuleNumFunctions(module, s), 0U);
  EXPECT_INVALID(witnessModuleImportModule(module, foreign, s));
  witnessModuleDestroy(foreign);
  witnessContextDestroy(other);
}

TEST_F(CAPITest, DeclaresDefinesFindsAndRemoves) {
  witnessModuleDeclareFunction(module, "f", function({real, real}, real), 0, s);
  WitnessEntrySpec spec = {"f", wrt({1, 0})};
  witnessModuleDeclareWitness(module, &spec, s);
  EXPECT_FALSE(witnessModuleGetWitness(module, 0, s).isDefinition);
  spec.vjp = "f";
  witnessModuleDefineWitness(module, &spec, s);
  EXPECT_INVALID(witnessModuleVerify(module, false, s));
  ASSERT_EQ(witnessModuleNumDiagnostics(module, s), 1U);
  EXPECT_EQ(str(witnessModuleGetDiagnostic(module, 0, s).name),
            "derivative-type");
  spec.vjp = nullptr;
  witnessModuleReplaceWitness(module, &spec, s);

  std::string bytes = write(WitnessBinary);
  WitnessModule *copy =
      witnessModuleRead(context, bytes.data(), bytes.size(), s);
  WitnessModule *client = witnessModuleCreate(context, "Client", s);
  witnessModuleImportModule(client, copy, s);
  WitnessSearchPath *imports = witnessSearchPathCreateOfImports(client, s);
  witnessModuleDestroy(copy);
  witnessModuleDestroy(client);
  WitnessEntry found{};
  EXPECT_FALSE(witnessSearchPathFindWitness(imports, "f", wrt({1}), &found, s));
  EXPECT_TRUE(witnessSearchPathFindCovering(imports, "f", wrt({1}), &found, s));
  EXPECT_EQ(witnessConfigurationDescribe(context, found.configuration, s)
                .numParameters,
            2U);
  EXPECT_EQ(str(witnessProviderModuleName(found.provider, s)), "Test");
  EXPECT_TRUE(witnessSearchPathFindFunction(imports, "f", nullptr, s));
  witnessSearchPathDestroy(imports);

  WitnessEntryKey key = {"f", spec.configuration};
  EXPECT_TRUE(
      witnessModuleFindWitness(module, "f", key.configuration, nullptr, s));
  witnessModuleRemoveWitnesses(module, &key, 1, s);
  witnessModuleRemoveFunctions(module, &key.original, 1, s);
  EXPECT_FALSE(
      witnessModuleFindWitness(module, "f", key.configuration, nullptr, s));
  EXPECT_FALSE(witnessModuleFindFunction(module, "f", nullptr, s));
}

TEST_F(CAPITest, AsksTheTangentHook) {
  WitnessType tensor = named("Tensor");
  auto hook = [](WitnessType, WitnessType *tangent, WitnessLayout *,
                 void *answer) {
    *tangent = *static_cast<WitnessType *>(answer);
    return true;
  };
  witnessModuleSetTangentHook(module, hook, &real, s);
  EXPECT_TRUE(witnessTypeEqual(
      context, witnessModuleTangentOf(module, tensor, {}, s), real, s));
}

TEST_F(CAPITest, BuildsABody) {
  WitnessMemberSpec field = {"x", real};
  WitnessStructSpec box = {"Box", &field, 1};
  witnessModuleAddStruct(module, &box, s);
  witnessModuleDeclareFunction(module, "g", unary, 0, s);
  WitnessEntrySpec witness = {"g", wrt({0})};
  witnessModuleDeclareWitness(module, &witness, s);

  WitnessFunction *f = witnessFunctionCreate(module, "f", unary, nullptr, s);
  WitnessValue x = witnessFunctionArgument(f, 0, s),
               slot = witnessEmitAllocStack(f, named("Box"), s);
  witnessEmitStore(f, witnessEmitStruct(f, named("Box"), &x, 1, s), slot,
                   nullptr, s);
  x = witnessEmitLoad(f, witnessEmitField(f, slot, "x", s), nullptr, s);
  witnessEmitDeallocStack(f, slot, s);

  WitnessValue jvp =
      witnessEmitWitnessFunction(f, WitnessJVP, "g", wrt({0}), s);
  WitnessValue vjp =
      witnessEmitWitnessFunction(f, WitnessVJP, "g", wrt({0}), s);
  WitnessValue bundle = witnessEmitDifferentiableFunction(
      f, witnessEmitFunctionRef(f, "g", s), wrt({0}), jvp, vjp, s);
  WitnessValue pair = witnessEmitApply(
      f, witnessEmitExtractDerivative(f, bundle, WitnessVJP, s), &x, 1, nullptr,
      0, s);
  WitnessType types[] = {
      real, witnessFunctionTypeOf(f, witnessEmitElement(f, pair, 1, s), s)};
  WitnessOperand operand = {WitnessOperandValue, pair};
  WitnessValue parts[2];
  witnessEmitInstruction(f, "destructure_tuple", &operand, 1, types, parts, 2,
                         s);

  WitnessBlock yes = witnessFunctionAddBlock(f, nullptr, 0, s),
               no = witnessFunctionAddBlock(f, nullptr, 0, s),
               exit = witnessFunctionAddBlock(f, &real, 1, s);
  witnessEmitCondBranch(f, witnessEmitInteger(f, named("Bool"), 1, s), yes, no,
                        s);
  witnessFunctionSetBlock(f, no, s);
  witnessEmitUnreachable(f, s);
  witnessFunctionSetBlock(f, yes, s);
  WitnessValue one = witnessEmitFloat(f, real, 1, s),
               slope = witnessEmitApply(f, parts[1], &one, 1, nullptr, 0, s);
  witnessEmitBranch(f, exit, &slope, 1, s);
  witnessFunctionSetBlock(f, exit, s);
  x = witnessFunctionBlockArgument(f, exit, 0, s);
  witnessEmitReturn(f, &x, 1, s);
  witnessFunctionFinish(f, s);
  EXPECT_THAT(write(), HasSubstr("(%12, %13) = destructure_tuple %10"));

  WitnessFunction *other =
      witnessFunctionCreate(module, "other", unary, nullptr, s);
  EXPECT_INVALID(witnessEmitReturn(other, &x, 1, s));
  EXPECT_INVALID(witnessFunctionFinish(other, s));
  witnessFunctionDestroy(other);
  witnessFunctionDestroy(f);
}
