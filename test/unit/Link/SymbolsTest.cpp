// The symbols of witnesses and derivatives, against those that swiftc printed.

#include "witness/Link/Symbols.h"
#include "Support.h"
#include "witness/Support/Status.h"

using namespace witness;

namespace {
class SymbolsTest : public test::ParsingTest {
protected:
  SearchPath path{context, diagnostics};
  SymbolNamer namer{path};
};

class SampleTest : public SymbolsTest,
                   public testing::WithParamInterface<
                       std::tuple<const char *, const char *>> {};
INSTANTIATE_TEST_SUITE_P(
    , SampleTest,
    testing::Combine(testing::Values("6.0", "6.3"),
                     testing::Values("Classes", "Collections", "Generics",
                                     "Mutation", "Structs")));

TEST_P(SampleTest, NamesDerivativesAsTheCompilerDoesAndReadsKeysBack) {
  auto [version, name] = GetParam();
  std::unique_ptr<Module> module = parse(test::readSample(llvm::formatv(
      "swift-{0}/witnesses/{1}.txt", version, StringRef(name).lower())));
  Provider &owner = path.add(*module);
  owner.setSwiftModule(context.getName(name));
  ASSERT_FALSE(module->witnesses().empty());
  for (const Witness &witness : module->witnesses()) {
    for (DerivativeKind kind : derivativeKinds)
      EXPECT_EQ(namer.derivativeSymbol(witness, owner, kind).value_or("none"),
                context[witness.derivative(kind).name].str());
    absl::StatusOr<mangle::SymbolKey> key =
        Mangler().readKey(namer.witnessSymbol(witness, owner).value_or(""));
    ASSERT_TRUE(key.ok());
    EXPECT_TRUE(path.hasKey(witness, toWitnessKey(context, *key)))
        << key->original;
  }
}

TEST_F(SymbolsTest, NamesTheDerivativesOfACFunctionByItsNameInC) {
  std::unique_ptr<Module> module = parse(R"(
sil [readnone] [asmname "cbrtf"] [clang cbrtf] @$sSo5cbrtfyS2fFTo : $@convention(c) (Float) -> Float
sil_differentiability_witness [reverse] [parameters 0] [results 0] @$sSo5cbrtfyS2fFTo : $@convention(c) (Float) -> Float
)");
  Provider &owner = path.add(*module);
  const Witness &witness = module->witnesses()[0];
  EXPECT_EQ(namer.witnessSymbol(witness, owner).value_or(""),
            "ToSo5cbrtfyS2fFWJrSpSr");
  EXPECT_EQ(
      namer.derivativeSymbol(witness, owner, DerivativeKind::VJP).value_or(""),
      "cbrtfTJrSpSr");
}

TEST_F(SymbolsTest, SaysWhichFactIsMissing) {
  std::unique_ptr<Module> module = parse(
      "sil_differentiability_witness [reverse] [parameters 0] [results 0] "
      "<T where T : Curve> @$s1M1fyxxlF : $<T> (@in T) -> @out T");
  Provider &owner = path.add(*module);
  absl::Status status =
      namer.witnessSymbol(module->witnesses()[0], owner).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_EQ(messageOf(status), "nothing says which module declares 'Curve'");

  std::unique_ptr<Module> library =
      parse("sil_stage raw\npublic protocol Curve {\n}");
  path.add(*library).setSwiftModule(context.getName("Shapes"));
  EXPECT_EQ(namer.witnessSymbol(module->witnesses()[0], owner).value_or(""),
            "1M1fyxxlF6Shapes5CurveRzlWJrSpSr");
}

TEST_F(SymbolsTest, ReadsEveryWitnessOfTheStandardLibrary) {
  const Module &standard = path.standardLibrary().module();
  for (StringRef symbol : {
#define WITNESS(symbol) symbol,
#include "../../../lib/Link/StandardWitnesses.def"
       }) {
    absl::StatusOr<mangle::SymbolKey> key = Mangler().readKey(symbol);
    EXPECT_TRUE(key.ok() && standard.findWitness(toWitnessKey(context, *key)))
        << symbol.str();
  }
}
} // namespace
