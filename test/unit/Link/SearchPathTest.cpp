// Looking up witnesses, functions and names, in text and stored modules alike.

#include "witness/Link/SearchPath.h"
#include "Support.h"
#include "witness/Link/Names.h"

using namespace witness;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {
/// The parameter says whether modules are stored.
class SearchPathTest : public test::ParsingTest,
                       public testing::WithParamInterface<bool> {
protected:
  std::string store(StringRef text) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    EXPECT_TRUE(writeBinary(*parse(text), os).ok());
    return bytes;
  }
  Provider &add(const std::string &text) {
    return path.add(llvm::MemoryBuffer::getMemBufferCopy(
        GetParam() ? store(text) : text, "module"));
  }
  static std::string witness(const std::string &start,
                             const std::string &parameters,
                             const std::string &body = "{}") {
    return "sil_differentiability_witness " + start +
           " [reverse] [parameters " + parameters +
           "] [results 0] @f : $(Float, Float, Float) -> Float " + body + "\n";
  }
  WitnessKey key(ArrayRef<uint32_t> parameters) {
    return {context.getName("f"),
            {DifferentiabilityKind::Reverse, context.getIndexSubset(parameters),
             context.getIndexSubset(0)}};
  }

  SearchPath path{context, diagnostics};
};
INSTANTIATE_TEST_SUITE_P(, SearchPathTest, testing::Bool());

TEST_P(SearchPathTest, FindsTheSmallestSuperset) {
  Provider &wide = add(witness("", "0 1 2")), &narrow = add(witness("", "0 2"));
  auto providerFor = [&](ArrayRef<uint32_t> parameters) {
    auto found =
        path.findCovering({.original = context.getName("f"),
                           .parameters = context.getIndexSubset(parameters)});
    return found ? found->provider : nullptr;
  };
  EXPECT_EQ(providerFor({2}), &narrow);
  EXPECT_EQ(providerFor({1}), &wide);
  EXPECT_EQ(providerFor({3}), nullptr);
  EXPECT_TRUE(path.findWitness(key({0, 2})));
  EXPECT_FALSE(path.findWitness(key({2})));
}

TEST_P(SearchPathTest, PrefersADefinitionToACopyToADeclaration) {
  for (const std::string &text :
       {witness("", "0", ""), witness("public_external", "0"),
        witness("", "0")}) {
    Provider &latest = add(text);
    auto found = path.findWitness(key({0}));
    EXPECT_EQ(found ? found->provider : nullptr, &latest);
  }
}

TEST_P(SearchPathTest, ShowsAClientOnlyWhatItMayReferTo) {
  auto fileOf = [](const std::string &module) {
    return "sil @$s1" + module +
           "1gyyF : $() -> () {\nbb0:\n  unreachable\n}\n";
  };
  Provider &owner = add(fileOf("A") + witness("hidden", "0") +
                        witness("private", "1")),
           &sibling = add(fileOf("A")), &stranger = add(fileOf("B"));
  EXPECT_TRUE(path.findWitness(key({0}), &sibling));
  EXPECT_FALSE(path.findWitness(key({0}), &stranger));
  EXPECT_TRUE(path.findWitness(key({1}), &owner));
  EXPECT_FALSE(path.findWitness(key({1}), &sibling));
  auto function = path.findFunction(context.getName("$s1A1gyyF"), &sibling);
  EXPECT_EQ(function ? function->provider : nullptr, &sibling);
}

TEST_P(SearchPathTest, ComparesSignaturesByMeaning) {
  std::string
      start =
          "sil_differentiability_witness [reverse] [parameters 0] [results 0] ",
      end = " @f : $<T> (@in T) -> @out T {}";
  add(start + "<T where T : Differentiable, T == T.TangentVector>" + end);
  auto has = [&](const char *signature) {
    return path
        .findWitness(parse(start + signature + end)->witnesses()[0].key())
        .has_value();
  };
  EXPECT_TRUE(
      has("<U where U.TangentVector == U, U : Differentiable, U : Equatable>"));
  EXPECT_FALSE(has("<U where U : Differentiable>"));
  EXPECT_FALSE(has(""));
}

TEST_F(SearchPathTest, LookupReadsNoDeclarationsAndDamageIsReportedOnce) {
  std::string text = witness("", "0");
  for (int n = 0; n < 2000; ++n)
    text += "struct Padding" + std::to_string(n) + " {\n}\n";
  std::string bytes = store(text);
  bytes[bytes.find("Padding1000")] ^= 1;
  Provider &provider =
      path.add(llvm::MemoryBuffer::getMemBufferCopy(bytes, "module"));
  EXPECT_TRUE(path.findWitness(key({0})));
  EXPECT_EQ(takeDiagnostics(), "");

  EXPECT_TRUE(provider.typeInformation().declarations().empty());
  EXPECT_FALSE(path.findWitness(key({0})));
  EXPECT_EQ(diagnostics.numErrors(), 1U);
  EXPECT_THAT(takeDiagnostics(), HasSubstr("[unreadable-binary]"));
}

using NamesTest = test::ParsingTest;

TEST_F(NamesTest, MatchesQualifiedNamesLabelsAndSymbols) {
  SmallVector<NameId> symbols;
  for (StringRef symbol :
       {"$s1M4cubeyS2dF", "$s1M4cube2ofS2d_tF", "$s1M5PointV4normSdyF",
        "$s1M5PointV4cubeSdyF", "$s1M5PointV1xSdvg", "$s1M5PointV1xSdvs",
        "$s1M4cubeyS2dFTJrSpSr", "$sSo3sinyS2dFTo", "$sSf1moiyS2f_SftFZ",
        "plain", "$s1M4cubeyS2dFyycfU_"})
    symbols.push_back(context.getName(symbol));
  const std::pair<const char *, std::vector<long>> cases[] = {
      {"cube", {0, 1}},
      {"M.cube", {0, 1}},
      {"cube(_:)", {0}},
      {"cube(of:)", {1}},
      {"cube()", {3}},
      {"norm", {2}},
      {"Point.norm()", {2}},
      {"M.Point.norm", {2}},
      {"Point.x", {4, 5}},
      {"x.setter", {5}},
      {"@$s1M4cubeyS2dF", {0}},
      {"reverse-mode derivative of cube(_:)", {6}},
      {"sin", {7}},
      {"Float.*", {8}},
      {"plain", {9}},
      {"closure #1 in cube(_:)", {10}},
      {"ube", {}},
      {"N.cube", {}},
      {"", {}}};
  for (const auto &[name, expected] : cases) {
    std::vector<long> positions;
    for (NameId symbol : matchSymbols(context, symbols, name))
      positions.push_back(llvm::find(symbols, symbol) - symbols.begin());
    EXPECT_EQ(positions, expected) << name;
  }
}

TEST_F(NamesTest, NamesParametersByDebugNamesAndElseByLabels) {
  std::unique_ptr<Module> module = parse(R"(
sil @$s1M5PointV5scale2by_ySd_SdtF : $@convention(method) (Double, Double, @inout Point) -> ()
sil @g : $@convention(thin) (Float, Float) -> @out Float {
bb0(%0 : $*Float, %1 : $Float, %2 : $Float):
  debug_value %2, let, name "y", argno 2
  debug_value %2, let, name "copy"
  unreachable
})");
  EXPECT_THAT(parameterNames(context, module->functions()[0]),
              ElementsAre("by", "", "self"));
  EXPECT_THAT(parameterNames(context, module->functions()[1]),
              ElementsAre("", "y"));
}
} // namespace
