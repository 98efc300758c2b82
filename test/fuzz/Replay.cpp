// Runs the inputs that once broke a fuzzer's property.

#include "Targets.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gtest/gtest.h"

using namespace witness;

TEST(Fuzz, EveryRegressionInputKeepsEveryProperty) {
  std::error_code error;
  size_t count = 0;
  for (llvm::sys::fs::directory_iterator
           file(WITNESS_TEST_DIR "/fuzz/regressions", error),
       end;
       !error && file != end; file.increment(error), ++count) {
    auto buffer = llvm::MemoryBuffer::getFile(file->path());
    ASSERT_TRUE(buffer) << file->path();
    for (auto target :
         {fuzz::text, fuzz::binary, fuzz::demangle, fuzz::roundTrip})
      EXPECT_EXIT((target((*buffer)->getBuffer()), std::_Exit(0)),
                  testing::ExitedWithCode(0), "")
          << file->path();
  }
  EXPECT_GT(count, 0U);
}
