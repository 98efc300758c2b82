// Lookups in stored modules, and what damage does to them.

#include "Reseal.h"
#include "Support.h"
#include "witness/Binary/Binary.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Status.h"
#include "witness/Text/Printer.h"

using namespace witness;
using testing::HasSubstr;

namespace {
class StoredModuleTest : public test::ParsingTest {
protected:
  static std::string store(const Module &module) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    EXPECT_TRUE(writeBinary(module, os).ok());
    return bytes;
  }

  static absl::StatusOr<StoredModule> open(Context &context, StringRef bytes) {
    return StoredModule::open(
        context, llvm::MemoryBuffer::getMemBuffer(
                     bytes, "m", /*RequiresNullTerminator=*/false));
  }

  static absl::StatusOr<std::string> readAsText(StringRef bytes) {
    Context fresh;
    absl::StatusOr<StoredModule> stored = open(fresh, bytes);
    absl::StatusOr<std::unique_ptr<Module>> module =
        stored.ok() ? stored->readModule() : stored.status();
    if (!module.ok())
      return module.status();
    return printToString(**module);
  }

  static std::string everyKind() {
    return (*llvm::MemoryBuffer::getFile(WITNESS_TEST_DIR
                                         "/lit/binary/Inputs/version-1.wmod"))
        ->getBuffer()
        .str();
  }

  /// Two witnesses for each of the functions `f0`, `f1` and so on.
  static std::string manyWitnesses(int count) {
    std::string text;
    for (int n = 0; n < count; ++n)
      for (int index : {1, 0})
        text +=
            llvm::formatv("sil_differentiability_witness [reverse] [parameters "
                          "{1}] [results 0] <T> @f{0} : $<T> (T, S{0}) -> T\n",
                          n, index);
    return text;
  }

  WitnessKey key(StringRef original, ArrayRef<uint32_t> parameters) {
    return {context.getName(original),
            {DifferentiabilityKind::Reverse, context.getIndexSubset(parameters),
             context.getIndexSubset(0), context[type("<U> () -> ()")][0]}};
  }
};
} // namespace

TEST_F(StoredModuleTest, FindsWitnessesByKeyAndByOriginal) {
  std::string bytes = store(*parse(manyWitnesses(500) + "sil @f7 : $() -> ()"));
  StoredModule stored = *open(context, bytes);
  for (std::string n : {"0", "123", "499"})
    EXPECT_EQ(spell(context,
                    stored.findWitness(key("f" + n, 1))->value().original.type),
              "<T> (T, S" + n + ") -> T");
  EXPECT_FALSE(*stored.findWitness(key("f500", 0)));
  EXPECT_FALSE(*stored.findWitness(key("f1", {0, 1})));

  std::vector<Witness> both = *stored.findWitnesses(context.getName("f9"));
  ASSERT_EQ(both.size(), 2U);
  EXPECT_EQ(both[0].configuration.parameters, context.getIndexSubset(1));
  EXPECT_TRUE(*stored.findFunction(context.getName("f7")));
  EXPECT_FALSE(*stored.findFunction(context.getName("f8")));
}

TEST_F(StoredModuleTest, ALookupChecksOnlyThePagesThatItReads) {
  std::string bytes = store(*parse(manyWitnesses(5000)));
  size_t numPages = test::payloadOf(bytes).size() / test::pageSize,
         unnoticed = 0;
  for (size_t page = 0; page < numPages; ++page) {
    std::string damaged = bytes;
    damaged[page * test::pageSize + 2000] ^= 1;
    absl::StatusOr<StoredModule> stored = open(context, damaged);
    absl::StatusOr<std::optional<Witness>> found =
        stored.ok() ? stored->findWitness(key("f2500", 0)) : stored.status();
    if (found.ok()) {
      EXPECT_EQ(spell(context, found->value().original.type),
                "<T> (T, S2500) -> T");
      EXPECT_TRUE(absl::IsDataLoss(stored->readModule().status()));
      ++unnoticed;
    }
  }
  EXPECT_GT(unnoticed, numPages - 40);
  EXPECT_LT(unnoticed, numPages);
}

TEST_F(StoredModuleTest, EveryCutAndEveryChangedByteIsRefused) {
  std::string bytes = everyKind();
  ASSERT_TRUE(readAsText(bytes).ok());
  EXPECT_FALSE(readAsText(bytes + '\0').ok());
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_FALSE(readAsText(StringRef(bytes).take_front(at)).ok()) << at;
    std::string changed = bytes;
    changed[at] ^= 1 << at % 8;
    EXPECT_FALSE(readAsText(changed).ok()) << at;
  }
}

TEST_F(StoredModuleTest, ChangesBehindTheChecksumsAreRefusedOrRead) {
  std::string payload = test::payloadOf(everyKind()).str();
  ASSERT_EQ(test::seal(payload), everyKind());
  size_t refused = 0;
  for (size_t at = 0; at < payload.size(); ++at) {
    std::string changed = payload;
    changed[at] ^= at % 2 ? 0x81 : 0x03;
    refused += !readAsText(test::seal(changed)).ok();
  }
  EXPECT_GT(refused, payload.size() / 4);
}

TEST_F(StoredModuleTest, ANewerVersionIsRefusedAsSuch) {
  absl::Status status =
      readAsText(test::seal("anything", binaryVersion + 1)).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(messageOf(status).str(), HasSubstr("use a newer release"));
}

TEST_F(StoredModuleTest, ReadsFromAnyAddress) {
  std::string shifted = "x" + everyKind();
  EXPECT_EQ(readAsText(StringRef(shifted).drop_front()),
            readAsText(everyKind()));
}

TEST_F(StoredModuleTest, BytesDoNotDependOnWhatElseTheContextHolds) {
  std::string first = store(*parse(manyWitnesses(3)));
  parse(test::readSample("swift-6.0/opaque.sil"));
  EXPECT_EQ(store(*parse(manyWitnesses(3))), first);
}
