// What is left when writing a file goes wrong.

#include "witness/Frontend/Output.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "gmock/gmock.h"

#include <csignal>
#include <fcntl.h>
#include <grp.h>
#include <unistd.h>

using namespace witness;

static constexpr uid_t nobody = 65534;

namespace {
class OutputTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("output", parent));
    folder = (parent + "/100%").str();
    path = folder + "/file";
    ASSERT_FALSE(llvm::sys::fs::create_directory(folder));
    ASSERT_EQ(write("before"), absl::OkStatus());
  }
  void TearDown() override {
    EXPECT_FALSE(
        llvm::sys::fs::setPermissions(folder, llvm::sys::fs::owner_all));
    EXPECT_FALSE(llvm::sys::fs::remove_directories(parent));
  }

  /// Raises `signal`, if it is one, once the text has reached the system.
  absl::Status write(StringRef text, int signal = 0) const {
    auto writeText = [&](raw_ostream &os) {
      (os << text).flush();
      std::raise(signal);
      return absl::OkStatus();
    };
    return writeFile(path, writeText, /*handleSignals=*/signal != 0);
  }

  /// Each file of the folder, as `name: contents`.
  std::vector<std::string> files() const {
    std::vector<std::string> all;
    std::error_code error;
    for (llvm::sys::fs::directory_iterator file(folder, error), end;
         !error && file != end; file.increment(error))
      all.push_back((llvm::sys::path::filename(file->path()) + ": " +
                     (*llvm::MemoryBuffer::getFile(file->path()))->getBuffer())
                        .str());
    return all;
  }

  bool hasUnnamedFiles() const {
#ifdef O_TMPFILE
    return close(open(folder.c_str(), O_TMPFILE | O_WRONLY, 0600)) == 0;
#else
    return false;
#endif
  }

  llvm::SmallString<128> parent;
  std::string folder, path;
};
} // namespace

TEST_F(OutputTest, AFileIsReplacedWhole) {
  EXPECT_EQ(write("after"), absl::OkStatus());
  EXPECT_THAT(files(), testing::ElementsAre("file: after"));
}

TEST_F(OutputTest, AnInterruptInMidWriteLeavesOnlyTheOldFile) {
  EXPECT_EXIT(write("half", SIGTERM).IgnoreError(),
              testing::KilledBySignal(SIGTERM), "");
  EXPECT_THAT(files(), testing::ElementsAre("file: before"));
}

TEST_F(OutputTest, AKillInMidWriteLeavesOnlyTheOldFile) {
  EXPECT_EXIT(write("half", SIGKILL).IgnoreError(),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_THAT(files(), testing::Contains("file: before"));
  if (!hasUnnamedFiles())
    GTEST_SKIP() << "this file system has no unnamed files";
  EXPECT_THAT(files(), testing::SizeIs(1));
}

TEST_F(OutputTest, AnUnwritableFolderOrFileIsReportedAndKept) {
  using llvm::sys::fs::perms, llvm::sys::fs::setPermissions;
  auto writeAsUser = [&] {
    // Permissions do not bind root.
    if (geteuid() != 0 || setuid(nobody) == 0)
      llvm::errs() << messageOf(write("after"));
    std::_Exit(0);
  };
  for (const std::string &locked : {folder, path}) {
    for (const std::string &each : {std::string(parent), folder, path})
      ASSERT_FALSE(setPermissions(each, each == locked
                                            ? perms::all_read | perms::all_exe
                                            : perms::all_all));
    EXPECT_EXIT(writeAsUser(), testing::ExitedWithCode(0),
                "cannot write '.*/file': Permission denied");
    EXPECT_THAT(files(), testing::ElementsAre("file: before"));
  }
}

TEST_F(OutputTest, AFileKeepsItsGroupEvenWhereItCannotKeepItsOwner) {
  namespace fs = llvm::sys::fs;
  constexpr uid_t colleague = 4001;
  constexpr gid_t team = 4002;
  if (geteuid() != 0 || chown(path.c_str(), colleague, team) != 0)
    GTEST_SKIP() << "only root can make a file for another user";
  for (const std::string &each : {std::string(parent), folder, path})
    ASSERT_FALSE(fs::setPermissions(each, fs::all_all));
  auto ownership = [&] {
    fs::file_status status;
    EXPECT_FALSE(fs::status(path, status));
    return std::pair(status.getUser(), status.getGroup());
  };

  EXPECT_EQ(write("by root"), absl::OkStatus());
  EXPECT_THAT(ownership(), testing::Pair(colleague, team));

  auto writeAsMember = [&] {
    bool isMember =
        setgroups(1, &team) == 0 && setgid(nobody) == 0 && setuid(nobody) == 0;
    std::_Exit(isMember && write("by a member").ok() ? 0 : 1);
  };
  EXPECT_EXIT(writeAsMember(), testing::ExitedWithCode(0), "");
  EXPECT_THAT(ownership(), testing::Pair(nobody, team));
}
