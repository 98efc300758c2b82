// Damages modules that are large enough for threads, which must change nothing.

#include "Generator.h"
#include "Reseal.h"
#include "Support.h"
#include "witness/Binary/Binary.h"
#include "witness/Text/Printer.h"

using namespace witness;

using Threads = test::ParsingTest;

static std::string generateText(size_t size) {
  test::Generator generator(77);
  std::string text = "sil_stage raw\n";
  while (text.size() < size)
    text += generator.expand("\\M");
  return text;
}

static std::string outcomeOfText(StringRef text, unsigned threads) {
  Context context;
  Diagnostics diagnostics;
  ParsedModule parsed =
      parseModule(context, llvm::MemoryBuffer::getMemBuffer(text), diagnostics,
                  {.threads = threads});
  std::string outcome;
  llvm::raw_string_ostream os(outcome);
  printDiagnostics(diagnostics.take(), context.sources, os);
  printModule(*parsed.module, os, threads);
  return outcome;
}

static std::string outcomeOfBinary(StringRef bytes, unsigned threads) {
  Context context;
  absl::StatusOr<StoredModule> stored =
      StoredModule::open(context, llvm::MemoryBuffer::getMemBuffer(bytes));
  absl::StatusOr<std::unique_ptr<Module>> module =
      stored.ok() ? stored->readModule(threads) : stored.status();
  return module.ok() ? printToString(**module) : module.status().ToString();
}

TEST_F(Threads, DamagedTextGivesTheSameItemsAndDiagnostics) {
  const std::string whole = generateText(800'000);
  std::mt19937 random(1);
  for (StringRef stray :
       {"/*", "}", "\nsil_stage raw\n", "\nstruct {\"\"\"\n"}) {
    std::string text = whole;
    for (int count = 0; count < 3; ++count)
      text.insert(random() % text.size(), stray);
    // Not EXPECT_EQ, which would print a megabyte.
    EXPECT_TRUE(outcomeOfText(text, 3) == outcomeOfText(text, 1))
        << stray.str();
  }
}

TEST_F(Threads, DamageBehindTheChecksumsGivesTheSameModuleOrRefusal) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  ASSERT_EQ(writeBinary(*parse(generateText(3'000'000)), os), absl::OkStatus());
  std::string unsealed = bytes;
  unsealed[unsealed.size() / 2] ^= 1;
  EXPECT_THAT(outcomeOfBinary(unsealed, 3),
              testing::EndsWith("a checksum does not match"));

  std::mt19937 random(2);
  for (int round = 0; round < 6; ++round) {
    std::string payload(test::payloadOf(bytes));
    size_t position = random() % payload.size();
    payload[position] ^= char(round);
    std::string damaged = test::seal(payload);
    EXPECT_TRUE(outcomeOfBinary(damaged, 3) == outcomeOfBinary(damaged, 1))
        << position;
  }
}
