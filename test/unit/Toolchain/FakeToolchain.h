// A toolchain made of scripts, in a folder that lasts for one test.

#ifndef WITNESS_TEST_FAKETOOLCHAIN_H
#define WITNESS_TEST_FAKETOOLCHAIN_H

#include "Statuses.h"
#include "witness/Toolchain/Toolchain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace witness::test {
namespace fs = llvm::sys::fs;

class FakeToolchainTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(fs::createUniqueDirectory("fake toolchain", root));
    writeProgram("swiftc", "exit 1");
    writeProgram("swift-frontend", "exit 1");
  }
  void TearDown() override { EXPECT_FALSE(fs::remove_directories(root)); }

  std::string at(const llvm::Twine &name) const {
    return (root + "/" + name).str();
  }

  void write(const llvm::Twine &name, const llvm::Twine &text) const {
    ASSERT_FALSE(
        fs::create_directories(llvm::sys::path::parent_path(at(name))));
    std::error_code error;
    llvm::raw_fd_ostream(at(name), error) << text;
    ASSERT_FALSE(error);
  }

  /// Each of its runs counts in `runs`.
  void writeProgram(StringRef name, const llvm::Twine &script) const {
    write("bin/" + name,
          "#!/bin/sh\necho >> '" + at("runs") + "'\n" + script + "\n");
    ASSERT_FALSE(fs::setPermissions(at("bin/" + name), fs::owner_all));
  }

  uint64_t runs() const {
    uint64_t size = 0;
    return fs::file_size(at("runs"), size) ? 0 : size;
  }

  /// Each call stands for another run of the tool.
  std::unique_ptr<Toolchain> find(StringRef cache = "cache") const {
    return Toolchain::find({at(""), at(cache)}).value();
  }

  llvm::SmallString<128> root;
};

} // namespace witness::test

#endif // WITNESS_TEST_FAKETOOLCHAIN_H
