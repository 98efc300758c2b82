// Tests the simplified text, what is refused, and the limits.

#include "witness/Mangle/Demangler.h"

#include "Fixture.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/thread.h"
#include "gtest/gtest.h"

using namespace witness;
using test::repeat;

namespace {

const std::string unreadable = "<unreadable>";

std::string demangle(llvm::StringRef symbol,
                     SymbolForms forms = SymbolForms::Prefixed) {
  llvm::SmallString<64> text;
  return Demangler(forms).appendSimplified(symbol, text) ? text.str().str()
                                                         : unreadable;
}

TEST(Demangler, MatchesSwiftDemangle) {
  auto rows = test::readFixture("simplified.tsv");
  ASSERT_FALSE(rows.empty());
  Demangler demangler;
  for (const auto &[symbol, expected] : rows) {
    llvm::SmallString<64> text;
    EXPECT_TRUE(demangler.appendSimplified(symbol, text)) << symbol;
    EXPECT_EQ(text.str().str(), expected) << symbol;
  }
}

TEST(Demangler, MatchesSwiftDemangleWithModules) {
  auto rows = test::readFixture("full.tsv");
  ASSERT_FALSE(rows.empty());
  Demangler demangler;
  for (const auto &[symbol, expected] : rows) {
    const mangle::Node *root = demangler.parse(symbol);
    ASSERT_TRUE(root) << symbol;
    llvm::SmallString<64> text;
    EXPECT_TRUE(appendText(*root, mangle::Wording::Modules, text)) << symbol;
    EXPECT_EQ(text.str().str(), expected) << symbol;
  }
}

TEST(Demangler, GoesOnFromAnyStartOfASymbolToTheSameText) {
  for (const auto &[symbol, expected] : test::readFixture("simplified.tsv")) {
    Demangler demangler;
    for (size_t length = symbol.size(); length > 0; --length) {
      llvm::SmallString<64> ignored, text;
      demangler.appendSimplified(symbol.substr(0, length), ignored);
      // One extension must leave nothing behind for the next.
      demangler.appendSimplified(
          symbol.substr(0, length) + "7OneMore0A0TJfSpSr", ignored);
      demangler.appendSimplified(symbol, text);
      ASSERT_EQ(text.str().str(), expected) << symbol << " after " << length;
    }
  }
}

TEST(Demangler, ReadsEveryPrefix) {
  for (std::string prefix : {"$s", "_$s", "$S", "$e", "@__swiftmacro_"})
    EXPECT_EQ(demangle(prefix + "1m1f1aySi_tF"), "f(a:)") << prefix;
}

TEST(Demangler, ReadsSpecializationOfSwift60) {
  EXPECT_EQ(demangle("$s1m1fyyxlFSi_Tgmq5"), "specialized f<A>(_:)");
}

TEST(Demangler, RefusesMalformedSymbols) {
  for (const char *symbol : {"",
                             "main",
                             "$s",
                             "$s1m",
                             "$s9m",
                             "$sSiSf",
                             "$s1m1fyF",
                             "$s1m1fyyFQ",
                             "$s1m1TVAD",
                             "$s1m1TV0Z0V",
                             "$s1m1eoyyF",
                             "$s1m1boiyyF",
                             "$sS0i",
                             "$s1m003a_bV",
                             "$s1m1fyyFTJrSpS",
                             "$s1m1fyyFTJrpSr",
                             "$s1m1fyyFTV_jvp",
                             "$s1m1TVySi_GD",
                             "$s1m1TVN1fyyF",
                             "$sTf4n_n",
                             "$sTo",
                             "$s\xff",
                             "$s99999999999999999999m"})
    EXPECT_EQ(demangle(symbol), unreadable) << symbol;
}

TEST(Demangler, AppendsOnlyOnSuccess) {
  Demangler demangler;
  llvm::SmallString<64> text("// ");
  // This one parses, and fails only after some of it has been printed.
  ASSERT_NE(demangler.parse("$sypRlsN_XPN"), nullptr);
  EXPECT_FALSE(demangler.appendSimplified("$sypRlsN_XPN", text));
  EXPECT_TRUE(demangler.appendSimplified("$sSi", text));
  EXPECT_EQ(text, "// Int");
}

TEST(Demangler, RefusesControlCharacters) {
  EXPECT_EQ(demangle("$s1m3a-byyF"), "a-b()");
  EXPECT_EQ(demangle("$s1m3a\nbyyF"), unreadable);
  EXPECT_EQ(demangle("$s1m3a\177byyF"), unreadable);
}

TEST(Demangler, ReadsLinkerFormsOnlyOnRequest) {
  const std::string witness = "reverse-mode differentiability witness for ";
  const std::string indices = " with respect to parameters {0} and results {0}";
  const std::pair<std::string, std::string> cases[] = {
      {"6Curves4easeyS2fFWJrSpSr", witness + "ease(_:)" + indices},
      {"_6Curves4easeyS2fFWJrSpSr", witness + "ease(_:)" + indices},
      {"ToSo3sinyS2fFWJrSpSr", witness + "@objc sin(_:)" + indices},
      {"sinWJrSpSr", witness + "sin" + indices},
      {"twiceSFRzlWJrSpSr", witness + "twice" + indices + " with <A>"},
      {"cbrtfTJrSpSr", "reverse-mode derivative of cbrtf"},
      {"mulTJfSSpSr", "forward-mode derivative of mul"},
      {"6Curves4easeyFWJrSpSr", unreadable},
      {"WJrSpSr", unreadable},
      {"sinWJxSpSr", unreadable},
      {"printer", unreadable},
  };
  for (const auto &[symbol, expected] : cases) {
    EXPECT_EQ(demangle(symbol, SymbolForms::Linker), expected);
    EXPECT_EQ(demangle(symbol), unreadable);
  }
}

TEST(Demangler, LimitsDepthToFitASmallStack) {
  llvm::thread(std::optional<unsigned>(
                   LLVM_ADDRESS_SANITIZER_BUILD ? 4 << 20 : 256 << 10),
               [] {
                 EXPECT_EQ(demangle("$sSi" + repeat("m", 190)),
                           "Int" + repeat(".Type", 190));
                 EXPECT_NE(demangle("$s1m" + repeat("1fyyF", 185)), unreadable);
                 EXPECT_NE(demangle("$sSi" + repeat("Sg", 95)), unreadable);
                 EXPECT_EQ(demangle("$sSi" + repeat("m", 200)), unreadable);
                 EXPECT_EQ(demangle("$sSi" + repeat("Sg", 10000)), unreadable);
               })
      .join();
}

TEST(Demangler, LimitsWhatBackReferencesExpandTo) {
  // Each level is a dictionary of the level below, twice.
  auto doubled = [](size_t levels) {
    std::string symbol = "$s" + repeat("SDy", levels) + "SiSg";
    for (size_t i = 0; i < levels; ++i)
      symbol += {'A', char('A' + i), 'G'};
    return symbol;
  };
  EXPECT_EQ(demangle(doubled(2)), "[[Int? : Int?] : [Int? : Int?]]");
  EXPECT_EQ(demangle(doubled(25)), unreadable);
  EXPECT_EQ(demangle("$sSi_S2000000000it"), unreadable);
  EXPECT_EQ(demangle("$s1m40000" + repeat("a", 40000) + "V"), unreadable);
}

TEST(Demangler, IsUnaffectedByEarlierFailures) {
  auto rows = test::readFixture("simplified.tsv");
  ASSERT_FALSE(rows.empty());
  Demangler demangler(SymbolForms::Linker);
  for (const auto &[symbol, expected] : rows) {
    llvm::SmallString<64> text;
    for (size_t length = 0; length <= symbol.size(); ++length) {
      text.clear();
      demangler.appendSimplified(symbol.substr(0, length), text);
    }
    EXPECT_EQ(text.str().str(), expected);
  }
}

} // namespace
