// Tests how symbols are found in running text and in streams.

#include "witness/Mangle/Filter.h"

#include "Fixture.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileUtilities.h"
#include "gtest/gtest.h"

using namespace witness;
using test::repeat;
namespace fs = llvm::sys::fs;

namespace {

std::string filterText(llvm::StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  demangleText(text, os);
  return result;
}

std::string filterFile(llvm::StringRef text) {
  llvm::SmallString<128> path;
  int descriptor = -1;
  EXPECT_FALSE(fs::createTemporaryFile("symbols", "txt", descriptor, path));
  llvm::FileRemover remover(path);
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true) << text;

  fs::file_t file = llvm::cantFail(fs::openNativeFileForRead(path));
  std::string result;
  llvm::raw_string_ostream os(result);
  EXPECT_TRUE(demangleStream(file, os).ok());
  EXPECT_FALSE(fs::closeFile(file));
  return result;
}

TEST(Filter, ReplacesSymbols) {
  EXPECT_EQ(filterText("sil @$s1m1fyyF : $Int, _$sSiN\n"),
            "sil @f() : $Int, type metadata for Int\n");
  EXPECT_EQ(filterText("undefined reference to `cbrtfTJrSpSr'"),
            "undefined reference to `reverse-mode derivative of cbrtf'");
  EXPECT_EQ(filterText("in @__swiftmacro_1m1fyyF1gfMf_"),
            "in freestanding macro expansion #1 of g in f()");
}

TEST(Filter, DropsSuffixesButKeepsFullStops) {
  EXPECT_EQ(filterText("$s1m1fyyF.resume.0 calls $s1m1gyyF."),
            "f() calls g().");
}

TEST(Filter, KeepsEverythingElse) {
  const char bytes[] = "$size $ for\r\n\0\xff τ_0_0 $s1m1fyF ... @";
  std::string text(bytes, sizeof(bytes) - 1);
  EXPECT_EQ(filterText(text), text);
  EXPECT_EQ(filterFile(text), text);
  EXPECT_EQ(filterFile(""), "");
}

TEST(Filter, FindsSymbolsThatSpanReads) {
  EXPECT_TRUE(filterFile(repeat("$s1m1f1aySi_tF ", 20000) + "$sSi") ==
              repeat("f(a:) ", 20000) + "Int");
}

TEST(Filter, CopiesATokenTooLongToBeASymbol) {
  std::string token = repeat("a", 200000);
  EXPECT_TRUE(filterFile(token + " $sSi") == token + " Int");
}

TEST(Filter, ReportsAFailedRead) {
  EXPECT_FALSE(demangleStream(fs::kInvalidFile, llvm::nulls()).ok());
}

} // namespace
