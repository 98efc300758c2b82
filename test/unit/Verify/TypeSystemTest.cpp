// Tangents and derivative types, as frontends ask for them.

#include "Support.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Status.h"
#include "witness/Verify/Verifier.h"

using namespace witness;

namespace {
class TypeSystemTest : public test::ParsingTest {
protected:
  std::string show(const absl::StatusOr<TypeId> &result) {
    return result.ok() ? spell(context, *result)
                       : messageOf(result.status()).str();
  }

  std::string vjpOf(TypeSystem &types, StringRef original,
                    ArrayRef<uint32_t> parameters) {
    Configuration configuration{.parameters =
                                    context.getIndexSubset(parameters),
                                .results = context.getIndexSubset(0)};
    return show(types.derivativeType(type(original), configuration,
                                     DerivativeKind::VJP));
  }
};
} // namespace

TEST_F(TypeSystemTest, TangentsComeFromTablesThenDeclarationsThenSuperclasses) {
  std::unique_ptr<Module> module = parse(R"(
    class Base<T> : Differentiable { typealias TangentVector = [T].TangentVector }
    class Derived : Base<Double> {}
    struct Plain {}
    sil_witness_table Local: Differentiable module M {
      associated_type TangentVector: Float
    })");
  TypeSystem types(context, module.get());
  EXPECT_EQ(show(types.tangentOf(type("Local?"))),
            "Optional<Local>.TangentVector");
  EXPECT_EQ(show(types.tangentOf(type("[[Local]]"))),
            "Array<Array<Float>.DifferentiableView>.DifferentiableView");
  EXPECT_EQ(show(types.tangentOf(type("Derived"))),
            "Array<Double>.DifferentiableView");
  EXPECT_TRUE(
      absl::IsInvalidArgument(types.tangentOf(type("[Plain]")).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(
      types.tangentOf(type("[Elsewhere]")).status()));
}

TEST_F(TypeSystemTest, DerivativesRequireWhatTheSelectedTypesNeed) {
  TypeSystem types(context, {});
  EXPECT_EQ(vjpOf(types, "<T, U> (@guaranteed [T], @in U) -> Float", 0),
            "<τ_0_0, τ_0_1 where τ_0_0 : Differentiable> (@guaranteed "
            "Array<τ_0_0>, @in τ_0_1) -> (Float, @owned "
            "@callee_guaranteed @substituted <τ_0_0> (Float) -> @owned τ_0_0 "
            "for <Array<τ_0_0.TangentVector>.DifferentiableView>)");
  EXPECT_EQ(vjpOf(types, "(Int) -> Float", 0), "'Int' is not differentiable");
  EXPECT_EQ(vjpOf(types, "(Float) -> Float", 1),
            "parameter index 1 is out of range");
  EXPECT_EQ(vjpOf(types, "(Float) -> Float", {}), "no parameter is selected");
  EXPECT_EQ(vjpOf(types, "Float", 0), "'Float' is not a function type");
}

TEST_F(TypeSystemTest, AHookSuppliesAFrontendsOwnTypes) {
  TypeId tensor = type("Tensor");
  TypeSystem types(context, {}, [&](TypeId asked) {
    return asked == tensor ? std::optional(CustomType{tensor, Layout::Loadable})
                           : std::nullopt;
  });
  EXPECT_EQ(vjpOf(types, "(@guaranteed Tensor) -> Float", 0),
            "(@guaranteed Tensor) -> (Float, @owned @callee_guaranteed (Float) "
            "-> @owned Tensor)");
}

TEST_F(TypeSystemTest,
       LibraryEvolutionIsUndecidedUntilAConventionShowsOtherwise) {
  std::string text = R"(sil_stage canonical
    public class C : Differentiable { struct TangentVector { var x: Float } }
  )";
  std::unique_ptr<Module> silent = parse(text),
                          telling = parse(
                              text + "sil @move : $(C.TangentVector) -> ()");
  TypeSystem undecided(context, silent.get()), decided(context, telling.get());
  EXPECT_EQ(vjpOf(undecided, "(@guaranteed C) -> Float", 0),
            "too little is known about 'C.TangentVector'");
  EXPECT_EQ(vjpOf(decided, "(@guaranteed C) -> Float", 0),
            "(@guaranteed C) -> (Float, @owned @callee_guaranteed (Float) -> "
            "C.TangentVector)");
}
