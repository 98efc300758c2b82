// Tests keys against the symbols that swiftc gives them.

#include "witness/Mangle/Mangler.h"

#include "Fixture.h"

#include "gtest/gtest.h"

using namespace witness;
using namespace witness::mangle;

namespace {

using Kind = SymbolType::Kind;
using enum SymbolRequirement::Kind;

const SymbolType first = SymbolType::getParameter(0, 0);
const SymbolType second = SymbolType::getParameter(0, 1);
const SymbolType differentiable = SymbolType::getNominal(
    Kind::Protocol, "_Differentiation", "Differentiable");

llvm::SmallBitVector toMask(llvm::StringRef letters) {
  llvm::SmallBitVector mask;
  for (char letter : letters)
    mask.push_back(letter == 'S');
  return mask;
}

SymbolKey makeKey(std::string original, AutoDiffKind kind,
                  llvm::StringRef parameters = "S",
                  std::optional<SymbolSignature> signature = {}) {
  return {std::move(original), kind, toMask(parameters), toMask("S"),
          std::move(signature)};
}

void expectBothWays(const SymbolKey &key, const std::string &symbol) {
  Mangler mangler;
  EXPECT_EQ(mangler.mangle(key).value_or("<error>"), symbol);
  absl::StatusOr<SymbolKey> read = mangler.readKey(symbol);
  ASSERT_TRUE(read.ok()) << symbol;
  EXPECT_TRUE(*read == key) << symbol;
}

TEST(Mangler, NamesWitnessesWithoutAPrefix) {
  const std::string original = "$s7Scalars6squareyS2fF";
  expectBothWays(makeKey(original, AutoDiffKind::ReverseWitness),
                 "7Scalars6squareyS2fFWJrSpSr");
  expectBothWays(makeKey(original, AutoDiffKind::JVP), original + "TJfSpSr");
  expectBothWays(makeKey(original, AutoDiffKind::VJP), original + "TJrSpSr");
}

TEST(Mangler, NamesThoseOfCFunctions) {
  expectBothWays(makeKey("fmal", AutoDiffKind::VJP, "SUS"), "fmalTJrSUSpSr");
  expectBothWays(makeKey("sin", AutoDiffKind::ReverseWitness), "sinWJrSpSr");
}

TEST(Mangler, MovesVariantsToTheFront) {
  expectBothWays(makeKey("$sSo5cbrtfyS2fFTo", AutoDiffKind::ReverseWitness),
                 "ToSo5cbrtfyS2fFWJrSpSr");
  expectBothWays(makeKey("$s7Corners8capturedyS2fFS2fcfU_Tf2ni_n",
                         AutoDiffKind::VJP, "SU"),
                 "$sTf2ni_n7Corners8capturedyS2fFS2fcfU_TJrSUpSr");
}

TEST(Mangler, RefersBackIntoTheOriginal) {
  expectBothWays(
      makeKey("$s8Generics8identityyxx16_Differentiation14DifferentiableRzlF",
              AutoDiffKind::ReverseWitness, "S",
              {{{1}, {{Conformance, first, differentiable}}}}),
      "8Generics8identityyxx16_"
      "Differentiation14DifferentiableRzlFAcDRzlWJrSpSr");
}

TEST(Mangler, SharesWordsAndMemberTypes) {
  SymbolType hasPart = SymbolType::getNominal(Kind::Protocol, "Sig", "HasPart");
  SymbolType scalar = SymbolType::getNominal(Kind::Struct, "Swift", "Float");
  expectBothWays(
      makeKey("$s3Sig2a2yS2f_xtlF", AutoDiffKind::ReverseWitness, "SU",
              {{{1},
                {{Conformance, first, hasPart},
                 {SameType, SymbolType::getMember(first, "Part"), scalar}}}}),
      "3Sig2a2yS2f_xtlFAA7HasPartRzSf0D0RtzlWJrSUpSr");
}

TEST(Mangler, EncodesNamesOutsideAscii) {
  SymbolType box =
      SymbolType::getNominal(Kind::Class, "Sig", "BaseBox", {second});
  SymbolType protocol = SymbolType::getNominal(Kind::Protocol, "Sig", "Über");
  expectBothWays(
      makeKey(
          "$s3Sig2b3yS2f_xq_tr0_lF", AutoDiffKind::ReverseWitness, "SUU",
          {{{2}, {{Superclass, first, box}, {Conformance, second, protocol}}}}),
      "3Sig2b3yS2f_xq_tr0_lFAA7BaseBoxCyq_GRbzAA007ber_skaR_r0_lWJrSUUpSr");
}

TEST(Mangler, RebuildsTheSymbolsOfSwiftc) {
  auto rows = test::readFixture("keys.tsv");
  ASSERT_FALSE(rows.empty());
  Mangler mangler;
  for (const auto &[symbol, original] : rows) {
    absl::StatusOr<SymbolKey> key = mangler.readKey(symbol);
    ASSERT_TRUE(key.ok()) << symbol;
    EXPECT_EQ(key->original, original);
    EXPECT_EQ(mangler.mangle(*key).value_or("<error>"), symbol);
  }
}

TEST(Mangler, RefusesMalformedKeys) {
  auto isRefused = [](const SymbolKey &key) {
    return absl::IsInvalidArgument(Mangler().mangle(key).status());
  };
  for (const char *original : {"", "$s1m1fyF", "$s1m1TV", "$s1m1fyyF.1"})
    EXPECT_TRUE(isRefused(makeKey(original, AutoDiffKind::VJP))) << original;
  EXPECT_TRUE(isRefused(makeKey("f", AutoDiffKind::VJP, "")));

  SymbolType deep = first;
  for (int i = 0; i < 60; ++i)
    deep = SymbolType::getMember(std::move(deep), "Next");
  const SymbolRequirement requirements[] = {
      {Conformance, first, second},
      {Conformance, first, SymbolType::getNominal(Kind::Protocol, "", "P")},
      {SameType, differentiable, first},
      {SameType, first, SymbolType::getMember(first, "\xff")},
      {SameType, first, deep},
      {Pack, SymbolType::getMember(first, "Element")},
  };
  for (const SymbolRequirement &requirement : requirements)
    EXPECT_TRUE(isRefused(
        makeKey("f", AutoDiffKind::VJP, "S", {{{1}, {requirement}}})));
}

TEST(Mangler, SaysWhatIsBeyondAKey) {
  Mangler mangler;
  EXPECT_TRUE(absl::IsUnimplemented(
      mangler.mangle(makeKey("$s1m1fyxxlFSf_Tg5", AutoDiffKind::VJP))
          .status()));
  EXPECT_TRUE(absl::IsUnimplemented(
      mangler.readKey("$s1m1fyxxlFyycRszlTJrSpSr").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(mangler.readKey("$s1m1fyyF").status()));
}

} // namespace
