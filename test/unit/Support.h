// What the tests of the layers above Text share.

#ifndef WITNESS_TEST_SUPPORT_H
#define WITNESS_TEST_SUPPORT_H

#include "witness/Text/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace witness::test {

/// The text of a file in test/samples.
inline std::string readSample(const std::string &name) {
  auto buffer =
      llvm::MemoryBuffer::getFile(WITNESS_TEST_DIR "/samples/" + name);
  EXPECT_TRUE(buffer) << "no sample " << name;
  return buffer ? (*buffer)->getBuffer().str() : "";
}

/// A fixture with a context to parse into.
class ParsingTest : public testing::Test {
protected:
  /// The text must be free of syntax errors.
  std::unique_ptr<Module> parse(StringRef text) {
    ParsedModule parsed = parseModule(
        context, llvm::MemoryBuffer::getMemBufferCopy(text, "test.sil"),
        diagnostics);
    EXPECT_EQ(takeDiagnostics(), "");
    return std::move(parsed.module);
  }

  TypeId type(StringRef text) {
    TypeId parsed = parseType(context, text, diagnostics);
    EXPECT_EQ(takeDiagnostics(), "");
    return parsed;
  }

  /// The diagnostics so far, as the tool prints them.
  std::string takeDiagnostics() {
    std::string text;
    llvm::raw_string_ostream os(text);
    printDiagnostics(diagnostics.take(), context.sources, os);
    return text;
  }

  Context context;
  Diagnostics diagnostics;
};

} // namespace witness::test

#endif // WITNESS_TEST_SUPPORT_H
