// Generates modules, and takes them through text and binary.

#include "Generator.h"
#include "Support.h"
#include "witness/Harness/RoundTrip.h"
#include "witness/Text/Printer.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

using Property = test::ParsingTest;

/// The text without blanks and without the lines that are comments.
static std::string tokensOf(StringRef text) {
  std::string tokens;
  for (StringRef line : llvm::split(text, '\n'))
    if (!line.starts_with("//"))
      llvm::copy_if(line.split("// end sil").first, std::back_inserter(tokens),
                    [](char c) { return c != ' '; });
  return tokens;
}

TEST_F(Property, GeneratedModulesKeepEveryTokenThroughTextAndBinary) {
  test::Generator generator(2024);
  for (int round = 0; round < 400; ++round) {
    std::string text = generator.expand("sil_stage raw\n\\M");
    SCOPED_TRACE(text);
    std::unique_ptr<Module> module = parse(text);
    ASSERT_FALSE(HasFailure());
    ASSERT_EQ(tokensOf(printToString(*module)), tokensOf(text));
    ASSERT_EQ(checkRoundTrip(*module), absl::OkStatus());
  }
  EXPECT_GT(generator.nextOpcode, 3 * numKnownOpcodes);
}
