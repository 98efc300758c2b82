// Tests the questions that can be asked of a tree.

#include "witness/Mangle/Queries.h"

#include "witness/Mangle/Demangler.h"

#include "gmock/gmock.h"

using namespace witness;
using namespace witness::mangle;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {

class Queries : public testing::Test {
protected:
  const Node &parse(llvm::StringRef symbol) {
    static constexpr Node placeholder;
    const Node *root = demangler.parse(symbol);
    EXPECT_NE(root, nullptr) << symbol.str();
    return root ? *root : placeholder;
  }

  Demangler demangler{SymbolForms::Linker};
};

TEST_F(Queries, DescribeAMethod) {
  const Node &root = parse("$s6Shapes5PointV4move_2byySi_SftFZTA");
  EXPECT_EQ(getModuleName(root), "Shapes");
  EXPECT_EQ(getBaseName(root), "move");
  EXPECT_THAT(getArgumentLabels(root), ElementsAre("", "by"));
  ASSERT_NE(getContext(root), nullptr);
  EXPECT_EQ(getContext(root)->kind, NodeKind::Struct);
  EXPECT_EQ(getBaseName(*getContext(root)), "Point");
  EXPECT_FALSE(getAutoDiffParts(root));
}

TEST_F(Queries, GiveTheModuleOfAnExtension) {
  EXPECT_EQ(getModuleName(parse("$sSf5ExtraE1fyyF")), "Extra");
  EXPECT_EQ(getModuleName(parse("$sSf1poiyS2f_SftFZ")), "Swift");
}

TEST_F(Queries, NameEveryKindOfEntity) {
  EXPECT_EQ(getBaseName(parse("$sSf2peoiyySfz_SftFZ")), "+=");
  EXPECT_EQ(getBaseName(parse("$s1m1TVACycfC")), "init");
  EXPECT_EQ(getBaseName(parse("$s1m1TVyS2icig")), "subscript");
  EXPECT_EQ(getBaseName(parse("$s1m1x3_ABLLSivg")), "x");
  EXPECT_EQ(getBaseName(parse("$s1m1fyyF1gL_yyF")), "g");
  EXPECT_EQ(getBaseName(parse("$s1m1TVSQAASQ2eeoiySbx_xtFZTW")), "==");
  EXPECT_EQ(getBaseName(parse("$s1m1fyyFyycfU_")), "");
}

TEST_F(Queries, FindNoEntityInAStructuralType) {
  const Node &root = parse("$sSi_SftN");
  EXPECT_EQ(getEntity(root), nullptr);
  EXPECT_EQ(getModuleName(root), "");
  EXPECT_THAT(getArgumentLabels(root), IsEmpty());
}

TEST_F(Queries, TakeAWitnessApart) {
  auto parts = getAutoDiffParts(parse("1m1fyxx_xxtlFSFRzlWJrUSSpSr"));
  ASSERT_TRUE(parts);
  EXPECT_EQ(parts->kind, AutoDiffKind::ReverseWitness);
  EXPECT_EQ(getBaseName(*parts->original), "f");
  EXPECT_NE(parts->signature, nullptr);
  EXPECT_EQ(parts->parameters.size(), 3U);
  EXPECT_EQ(parts->parameters.find_first(), 1);
  EXPECT_EQ(parts->parameters.count(), 2U);
  EXPECT_EQ(parts->results, llvm::SmallBitVector(1, true));
}

TEST_F(Queries, CollectNominalTypesOnce) {
  using Kind = SymbolType::Kind;
  SymbolType box = SymbolType::getNominal(Kind::Class, "m", "Box");
  SymbolType inner = SymbolType::getNominal(Kind::Enum, "m", "Inner");
  inner.parent = {box};
  EXPECT_THAT(
      collectNominalTypes(
          parse("$s1m1fyAA3BoxC5InnerOySf_GADySfG3Lib5CurveRzlF")),
      ElementsAre(inner, box,
                  SymbolType::getNominal(Kind::Struct, "Swift", "Float"),
                  SymbolType::getNominal(Kind::Protocol, "Lib", "Curve")));
}

} // namespace
