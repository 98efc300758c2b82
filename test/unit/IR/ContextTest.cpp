// Interning, canonical types, substitution and lookup by key.

#include "witness/IR/FunctionType.h"
#include "witness/IR/Module.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "gmock/gmock.h"

using namespace witness;
using testing::ElementsAre;

namespace {
class ContextTest : public testing::Test {
protected:
  TypeId named(StringRef name, ArrayRef<TypeId> arguments = {}) {
    return context.getNamed(context.getName(name), arguments);
  }
  TypeId conformance(TypeId subject, StringRef protocol) {
    return context.getType(TypeKind::Conformance, {subject, named(protocol)});
  }
  TypeId signature(ArrayRef<TypeId> parameters,
                   ArrayRef<TypeId> requirements = {}) {
    return Signature{
        {context.getList(parameters)}, {}, SmallVector<TypeId, 4>(requirements)}
        .encode(context);
  }

  Context context;
};
} // namespace

TEST_F(ContextTest, WellKnownNamesHaveTheirFixedIds) {
#define OPCODE(Id, mnemonic, ...)                                              \
  EXPECT_EQ(context[names::of(Opcode::Id)], mnemonic);
#include "witness/IR/Opcodes.def"
#define MODIFIER(Id, spelling, role)                                           \
  EXPECT_EQ(context[names::of(Modifier::Id)], spelling);
#include "witness/IR/Modifiers.def"
#define NAME(id, spelling) EXPECT_EQ(context[names::id], spelling);
#include "witness/IR/Names.def"
}

TEST_F(ContextTest, EqualContentsHaveEqualIds) {
  EXPECT_EQ(named("Box", named("Float")), named("Box", named("Float")));
  EXPECT_NE(named("Box", named("Float")), named("Box"));
  EXPECT_NE(context.getTuple(named("Float")), context.getList(named("Float")));
}

TEST_F(ContextTest, IndexSubsetsAreSetsOfAnyWidth) {
  IndexSubsetId subset = context.getIndexSubset({4000000000, 1, 64, 1});
  EXPECT_THAT(context[subset], ElementsAre(1, 64, 4000000000));
  EXPECT_EQ(subset, context.getIndexSubset({1, 64, 4000000000}));
  EXPECT_NE(context.getIndexSubset({}), context.getIndexSubset(0));
}

TEST_F(ContextTest, CanonicalTypesHaveNoSugar) {
  TypeId sugared = context.getType(
      TypeKind::Optional,
      context.getTuple(context.getType(TypeKind::Array, named("Float32"))));
  EXPECT_EQ(spell(context, sugared), "([Float32])?");
  EXPECT_EQ(spell(context, context.canonical(sugared)),
            "Optional<Array<Float>>");
}

TEST_F(ContextTest, CanonicalFunctionTypesOrderAttributesAndNumberParameters) {
  TypeId t = named("T");
  FunctionType function;
  function.attributes = {names::of(Modifier::Async), names::conventionThin};
  function.signature = signature(
      t, {conformance(t, "Q"), conformance(t, "P"), conformance(t, "Q")});
  function.parameters = {context.getModified(
      Modifier::In, context.getModified(Modifier::NoDerivative, t))};
  function.results = {named("U")};
  EXPECT_EQ(spell(context, context.canonical(function.encode(context))),
            "@convention(thin) @async <τ_0_0 where τ_0_0 : P, τ_0_0 : Q> "
            "(@noDerivative @in τ_0_0) -> U");
}

TEST_F(ContextTest, AProtocolIsNotTheParameterOfTheSameName) {
  TypeId error = named("Error");
  EXPECT_EQ(spell(context, context.canonical(
                               signature(error, conformance(error, "Error")))),
            "<τ_0_0 where τ_0_0 : Error>");
}

TEST_F(ContextTest, SubstitutionLeavesAPatternAlone) {
  TypeId parameter = context.getParameter({0, 0});
  FunctionType function;
  function.pattern = signature(parameter);
  function.substitutions = context.getList(named("Array", parameter));
  function.parameters = {parameter};
  TypeId result =
      substitute(context, function.encode(context), {{}, {1}}, named("Float"));
  EXPECT_EQ(spell(context, result),
            "@substituted <τ_0_0> (τ_0_0) -> () for <Array<Float>>");
  EXPECT_FALSE(context[result].has(HasParameter));
  EXPECT_FALSE(substitute(context, context.getParameter({0, 1}), {{}, {1}},
                          named("Float")));
}

TEST_F(ContextTest, SharedStructureCountsTowardsTheSizeLimit) {
  TypeId type = named("Float");
  for (int level = 0; level < 20; ++level)
    type = context.getTuple({type, type});
  EXPECT_FALSE(context[type].exceedsLimits());
  for (int level = 0; level < 20; ++level)
    type = context.getTuple({type, type});
  EXPECT_TRUE(context[type].exceedsLimits());
}

TEST_F(ContextTest, WitnessesAreFoundByKeyWhateverItsParametersAreCalled) {
  auto keyWith = [&](StringRef parameter) {
    IndexSubsetId first = context.getIndexSubset(0);
    TypeId generic =
        parameter.empty()
            ? TypeId()
            : signature(named(parameter),
                        conformance(named(parameter), "Differentiable"));
    return WitnessKey{context.getName("f"),
                      {DifferentiabilityKind::Reverse, first, first, generic}};
  };
  Module module(context);
  WitnessId id = module.add(
      Witness{{keyWith("T").original, named("F")}, keyWith("T").configuration});
  EXPECT_EQ(module.findWitness(keyWith("Element")), id);
  EXPECT_FALSE(module.findWitness(keyWith("")));
  EXPECT_EQ(module.findOnlyWitness(keyWith("").original), id);

  WitnessId second = module.add(
      Witness{{keyWith("").original, named("F")}, keyWith("").configuration});
  EXPECT_EQ(module.findWitness(keyWith("U")), id);
  EXPECT_EQ(module.findWitness(keyWith("")), second);
  EXPECT_FALSE(module.findOnlyWitness(keyWith("").original));

  WitnessKey key = keyWith("");
  key.configuration.kind = DifferentiabilityKind::Linear;
  EXPECT_FALSE(module.findWitness(key));
  Witness linear{{key.original, named("F")}, key.configuration};
  WitnessId third = module.add(linear), repeated = module.add(linear);
  EXPECT_EQ(module.findWitness(key), third);
  module.remove({id, second, third});
  EXPECT_EQ(module.findWitness(key), WitnessId(repeated.index - 3));
  EXPECT_FALSE(module.findWitness(keyWith("")));
}
