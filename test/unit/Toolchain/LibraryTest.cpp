// The cache of the toolchain's own modules.

#include "FakeToolchain.h"
#include "witness/Binary/Binary.h"

#include <filesystem>
#include <fstream>
#include <thread>

using namespace witness;
using namespace witness::test;

namespace {
class LibraryTest : public FakeToolchainTest {
protected:
  void SetUp() override {
    FakeToolchainTest::SetUp();
    // Its sil-opt prints the module's file, which here is SIL already.
    writeProgram("swift-frontend", "cat \"$1\"");
    writeModule("Swift", "sil @first : $() -> ()");
  }

  void writeModule(StringRef name, StringRef text) const {
    for (StringRef system : {"linux", "macosx"})
      write("lib/swift/" + system + "/" + name + ".swiftmodule", text + "\n");
  }

  /// The module's name and its first function's, or why it cannot be read.
  static std::string
  summarize(absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer) {
    if (!buffer.ok())
      return absl::StatusCodeToString(buffer.status().code());
    Context context;
    absl::StatusOr<StoredModule> stored =
        StoredModule::open(context, std::move(*buffer));
    auto module = stored.ok() ? stored->readModule() : stored.status();
    if (!module.ok())
      return absl::StatusCodeToString(module.status().code());
    return (context[(*module)->name] + "." +
            context[(*module)->functions().front().name])
        .str();
  }

  std::string read(StringRef name) const {
    return summarize(find()->libraryModule(name));
  }

  std::string cachedFile() const {
    return find()->libraryModule("Swift").value()->getBufferIdentifier().str();
  }

  static void flipBit(const std::string &path) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    char byte = char(file.seekg(100).get());
    file.seekp(100).put(char(byte ^ 1));
  }
};
} // namespace

TEST_F(LibraryTest, PrintsOnceForAllRunsAndThreads) {
  std::vector<std::thread> threads;
  for (int count = 0; count < 4; ++count)
    threads.emplace_back([&] { EXPECT_EQ(read("Swift"), "Swift.first"); });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(read("Swift"), "Swift.first");
  EXPECT_EQ(runs(), 1U);
}

TEST_F(LibraryTest, FollowsTheToolchain) {
  EXPECT_EQ(read("Swift"), "Swift.first");
  writeModule("Swift", "sil @second : $() -> ()");
  EXPECT_EQ(read("Swift"), "Swift.second");
  writeProgram("swift-frontend", "echo 'sil @third : $() -> ()'");
  EXPECT_EQ(read("Swift"), "Swift.third");
}

TEST_F(LibraryTest, ReplacesAFileThatWasCutOrChanged) {
  std::filesystem::resize_file(cachedFile(), 40);
  EXPECT_EQ(read("Swift"), "Swift.first");
  flipBit(cachedFile());
  EXPECT_EQ(read("Swift"), "Swift.first");
  EXPECT_EQ(runs(), 3U);
}

TEST_F(LibraryTest, RefillsAfterSilentDamage) {
  std::string path = cachedFile();
  auto date = std::filesystem::last_write_time(path);
  flipBit(path);
  std::filesystem::last_write_time(path, date);
  EXPECT_EQ(read("Swift"), "DATA_LOSS");
  EXPECT_EQ(summarize(find()->refillLibraryModule("Swift")), "Swift.first");
  EXPECT_EQ(read("Swift"), "Swift.first");
}

TEST_F(LibraryTest, WorksWithoutAWritableCache) {
  write("file", "");
  std::unique_ptr<Toolchain> toolchain = find("file/cache");
  EXPECT_EQ(summarize(toolchain->libraryModule("Swift")), "Swift.first");
  EXPECT_EQ(summarize(toolchain->libraryModule("Swift")), "Swift.first");
  EXPECT_EQ(runs(), 1U);
}

TEST_F(LibraryTest, RemembersAFailureButNotAnInterruption) {
  EXPECT_EQ(read("Absent"), "NOT_FOUND");
  EXPECT_EQ(runs(), 0U);
  writeProgram("swift-frontend", "kill -KILL $$");
  EXPECT_EQ(read("Swift"), "NOT_FOUND");
  EXPECT_EQ(read("Swift"), "NOT_FOUND");
  EXPECT_EQ(runs(), 2U);
  writeProgram("swift-frontend", "exit 1");
  EXPECT_EQ(read("Swift"), "NOT_FOUND");
  EXPECT_EQ(read("Swift"), "NOT_FOUND");
  EXPECT_EQ(runs(), 3U);
}

TEST_F(LibraryTest, StandsInForCModulesThatAReleaseLacks) {
  writeProgram("swift-frontend", R"(
for last; do :; done
grep -qs 'module Shims {}' "${last#*=}" && exec cat "$1"
echo "error: missing required module 'Shims'" >&2; exit 1)");
  EXPECT_EQ(read("Swift"), "Swift.first");
}

TEST_F(LibraryTest, ShowsProgressOnlyWhilePrinting) {
  std::string shown;
  llvm::raw_string_ostream os(shown);
  auto toolchain = Toolchain::find({at(""), at("cache"), nullptr, &os}).value();
  EXPECT_OK(toolchain->libraryModule("Swift").status());
  EXPECT_THAT(shown, testing::EndsWith("module Swift...\r\x1B[K"));
  shown.clear();
  EXPECT_OK(toolchain->libraryModule("Swift").status());
  EXPECT_EQ(shown, "");
}

TEST_F(LibraryTest, FindsTheToolchainBehindAProxy) {
  write("proxy/swiftc",
        "#!/bin/sh\necho '{\"paths\": {\"runtimeResourcePath\": \"" +
            at("lib/swift") + "\"}}'\n");
  ASSERT_FALSE(fs::setPermissions(at("proxy/swiftc"), fs::owner_all));
  auto toolchain = Toolchain::find({at("proxy"), at("cache")}).value();
  EXPECT_EQ(summarize(toolchain->libraryModule("Swift")), "Swift.first");
  EXPECT_THAT(Toolchain::find({at("lib")}).status(), failsWith("no swiftc"));
}
