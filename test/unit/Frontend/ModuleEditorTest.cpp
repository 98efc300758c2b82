// Modules across files, the tangent hook, and the harness's matcher.

#include "Statuses.h"
#include "Support.h"
#include "witness/Harness/Matchers.h"
#include "witness/Witness.h"

#include <csignal>

using namespace witness;
using testing::HasSubstr;
namespace fs = llvm::sys::fs;

namespace {
class ModuleEditorTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(fs::createUniqueDirectory("witness", folder));
  }
  void TearDown() override { EXPECT_FALSE(fs::remove_directories(folder)); }
  std::string path(StringRef name) { return (folder + "/" + name).str(); }

  void addWitness(const std::string &name, ArrayRef<uint32_t> parameters,
                  Linkage linkage = Linkage::Default) {
    EXPECT_OK(m.declareFunction(name, m.function({real, real, real}, real)));
    EXPECT_OK(m.defineWitness({.original = name,
                               .configuration = m.configuration(parameters, 0),
                               .linkage = linkage}));
  }

  std::string explain(const Module &module) {
    testing::StringMatchResultListener listener;
    EXPECT_FALSE(verifiesAndRoundTrips().MatchAndExplain(module, &listener));
    return listener.str();
  }

  llvm::SmallString<128> folder;
  Context context;
  ModuleEditor m{context, "Library"};
  TypeId real = m.named("Float");
};
} // namespace

TEST_F(ModuleEditorTest, SavesAndLoadsBothFormats) {
  addWitness("f", 0);
  for (Format format : {Format::Text, Format::Binary}) {
    EXPECT_OK(m.save(path("m"), format));
    Context other;
    auto loaded = ModuleEditor::load(other, path("m"));
    ASSERT_TRUE(loaded.ok()) << loaded.status();
    EXPECT_EQ(printToString((*loaded)->module), printToString(m.module));
  }
  EXPECT_TRUE(absl::IsUnavailable(m.save(path("absent/m"))));
  EXPECT_TRUE(absl::IsUnavailable(
      ModuleEditor::load(context, path("absent")).status()));
  EXPECT_THAT(
      ModuleEditor::read(context, "\nsil @", "a.sil").status().ToString(),
      HasSubstr("a.sil:2:5: error:"));
}

TEST_F(ModuleEditorTest, SavingLeavesTheHostsSignalHandlersAlone) {
  auto before = std::signal(SIGINT, SIG_IGN);
  EXPECT_OK(m.save(path("m.wmod")));
  EXPECT_EQ(std::signal(SIGINT, before), SIG_IGN);
}

TEST_F(ModuleEditorTest, FindsWhatAnImportLetsItSee) {
  addWitness("f", {0, 1, 2});
  addWitness("f", {0, 2});
  addWitness("f", 2, Linkage::Hidden);
  EXPECT_OK(m.save(path("Library.wmod")));

  ModuleEditor client(context, "Client");
  EXPECT_OK(client.importPath(folder));
  WitnessKey key = client.key("f", client.configuration(2, 0));
  EXPECT_FALSE(client.imports.findWitness(key).value());
  Found<Witness> found = client.imports.findCovering(key).value().value();
  EXPECT_THAT(context[found->configuration.parameters],
              testing::ElementsAre(0, 2));
  EXPECT_EQ(found.provider->file, path("Library.wmod"));
  EXPECT_TRUE(absl::IsNotFound(client.importFunction("g")));
  EXPECT_TRUE(absl::IsInvalidArgument(client.imports.findWitness({}).status()));

  ModuleSet all(context);
  EXPECT_OK(all.add(m.module));
  EXPECT_OK(m.removeWitnesses(key));
  EXPECT_TRUE(all.findWitness(key).value());
}

TEST_F(ModuleEditorTest, DamageIsNeverTakenForAbsence) {
  for (int index = 0; index < 2000; ++index)
    addWitness("function" + std::to_string(index), 0);
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  EXPECT_OK(m.write(os, Format::Binary));
  bytes[bytes.find("function1000")] ^= 1;
  std::error_code error;
  llvm::raw_fd_ostream(path("m.wmod"), error) << bytes;

  // Lookups are lazy, so the damage shows only when one reaches it.
  ModuleSet modules(context);
  EXPECT_OK(modules.addPath(folder));
  EXPECT_TRUE(modules.findFunction("function1").value());
  EXPECT_TRUE(absl::IsDataLoss(modules.findFunction("function1000").status()));
  EXPECT_TRUE(absl::IsDataLoss(modules.findFunction("function1").status()));
}

TEST_F(ModuleEditorTest, UsesTheStructsOfAnImport) {
  TypeId point = m.named("Point");
  EXPECT_OK(m.addStruct({.name = "Point",
                         .fields = MemberSpec{"x", real},
                         .conformances = {m.named("AdditiveArithmetic"),
                                          m.named("Differentiable")},
                         .aliases = MemberSpec{"TangentVector", point}}));
  ModuleEditor client(context, "Client");
  EXPECT_FALSE(client.tangentOf(point));
  EXPECT_TRUE(absl::IsFailedPrecondition(client.takeStatus()));
  EXPECT_OK(client.importModule(m.module));
  EXPECT_EQ(client.tangentOf(point), point);
  FunctionBuilder f(client, "x", client.function(point, real));
  f.ret(f.field(f.argument(0), "x"));
  EXPECT_OK(f.finish());
  EXPECT_THAT(client.module,
              verifiesAndRoundTrips(client.verifyOptions(/*strict=*/true)));
}

TEST_F(ModuleEditorTest, AnswersForStructsThatComeBetweenQuestions) {
  for (int index = 0; index < 40; ++index) {
    std::string name = "Point" + std::to_string(index);
    TypeId point = m.named(name);
    if (index % 3 == 0) {
      EXPECT_FALSE(m.tangentOf(point));
      EXPECT_TRUE(absl::IsFailedPrecondition(m.takeStatus()));
    }
    EXPECT_OK(m.addStruct({.name = name,
                           .conformances = m.named("Differentiable"),
                           .aliases = MemberSpec{"TangentVector", real}}));
    EXPECT_EQ(m.tangentOf(point), real);
  }
}

TEST_F(ModuleEditorTest, TheHookGivesTheFrontendsOwnTangents) {
  TypeId tensor = m.named("Tensor"), delta = m.named("Delta"),
         original = m.function(tensor, real);
  Configuration first = m.configuration(0, 0);
  m.setTangentHook([&](TypeId type) {
    return type == tensor || type == delta
               ? std::optional(CustomType{delta, Layout::Trivial})
               : std::nullopt;
  });
  TypeId vjp = m.derivativeType(original, first, DerivativeKind::VJP);
  EXPECT_EQ(spell(context, vjp), "@convention(thin) (Tensor) -> (Float, @owned "
                                 "@callee_guaranteed (Float) -> Delta)");
  EXPECT_OK(m.declareFunction("f", original));
  EXPECT_OK(m.declareFunction("g", vjp));
  EXPECT_OK(
      m.defineWitness({.original = "f", .configuration = first, .vjp = "g"}));
  EXPECT_OK(m.verify(/*strict=*/true));

  m.setTangentHook([](TypeId) { return CustomType{TypeId(1 << 30)}; });
  EXPECT_THAT(m.verify().ToString(), HasSubstr("another context"));
  m.setTangentHook(nullptr);
  EXPECT_OK(m.verify());
  ASSERT_EQ(m.diagnostics().size(), 1U);
  EXPECT_EQ(m.diagnostics()[0].kind, Diag::Unchecked);
}

TEST_F(ModuleEditorTest, TheMatcherExplainsWhatIsWrong) {
  addWitness("f", 0);
  EXPECT_THAT(m.module, verifiesAndRoundTrips());

  // The builder would refuse a name that the reader takes for a comment.
  m.module.add(Function{
      {context.getName("g"),
       m.function(real, context.getNamed(context.getName("A/*B*/")))}});
  EXPECT_THAT(explain(m.module),
              HasSubstr("- sil @g : $@convention(thin) (Float) -> A/*B*/\n"
                        "+ sil @g : $@convention(thin) (Float) -> A"));

  EXPECT_OK(m.replaceWitness(
      {.original = "f", .configuration = m.configuration(0, 0), .vjp = "f"}));
  EXPECT_THAT(explain(m.module), HasSubstr("[derivative-type]"));
}
