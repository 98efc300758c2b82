// Who names each function, and which functions are dead.

#include "PassFixture.h"

using namespace witness;
using testing::ElementsAre;

/// A function that refers to others. `head` ends with its name.
static std::string functionNaming(StringRef head,
                                  ArrayRef<StringRef> callees = {}) {
  std::string text =
      ("sil " + head + " : $@convention(thin) () -> () {\nbb0:\n").str();
  for (auto [index, callee] : llvm::enumerate(callees))
    text += llvm::formatv(
        "%{0} = function_ref @{1} : $@convention(thin) () -> ()\n", index,
        callee);
  return text + "unreachable\n}\n";
}

namespace {
class SymbolUsesTest : public test::PassTest {
protected:
  FunctionId find(StringRef name) {
    return editor->module.findFunction(context.getName(name));
  }
  std::vector<StringRef> namesAfterRemoving(size_t numDead) {
    EXPECT_EQ(removeDeadFunctions(editor->module), numDead);
    EXPECT_EQ(removeDeadFunctions(editor->module), 0U);
    EXPECT_OK(editor->verify());
    std::vector<StringRef> names;
    for (const Function &function : editor->module.functions())
      names.push_back(context[function.name]);
    return names;
  }
};
} // namespace

TEST_F(SymbolUsesTest, ListsEachUserOnce) {
  readItems(functionNaming("@a", {"c", "b", "c"}) + functionNaming("@b") +
            functionNaming("@c", {"c"}));
  SymbolUses uses(editor->module);
  EXPECT_THAT(uses.usedBy(find("a")), ElementsAre(find("c"), find("b")));
  EXPECT_THAT(
      uses.usersOf(find("c")),
      ElementsAre(Item{ItemKind::Function, 0}, Item{ItemKind::Function, 2}));
  EXPECT_THAT(uses.usersOf(find("a")), ElementsAre());
  EXPECT_THAT(uses.usersOf(find("absent")), ElementsAre());
}

TEST_F(SymbolUsesTest, RemovesCyclesThatNothingReaches) {
  readItems(functionNaming("private @dead", {"deadToo", "live", "declared"}) +
            functionNaming("shared @deadToo", {"dead"}) +
            functionNaming("private @live", {"liveToo"}) +
            functionNaming("shared @liveToo", {"live"}) +
            functionNaming("@root", {"liveToo"}) +
            "sil @declared : $@convention(thin) () -> ()\n");
  EXPECT_THAT(namesAfterRemoving(3), ElementsAre("live", "liveToo", "root"));
}

TEST_F(SymbolUsesTest, KeepsWhatOtherFilesOrTheRuntimeMayCall) {
  readItems(functionNaming("hidden @hidden") +
            functionNaming("package @package") +
            functionNaming("public_external @inlinable") +
            functionNaming("private [used] @used") +
            functionNaming("private [dynamically_replacable] @replaced") +
            functionNaming(
                "private [dynamic_replacement_for \"replaced\"] @replacement"));
  EXPECT_THAT(namesAfterRemoving(1), ElementsAre("hidden", "package", "used",
                                                 "replaced", "replacement"));
}

TEST_F(SymbolUsesTest, TablesWitnessesAndGlobalsKeepFunctionsButScopesDoNot) {
  readItems(R"(import _Differentiation
class C { func run() }
protocol P { func act() }
struct S : P { func act() }
sil_global @closure : $@callee_guaranteed () -> () = {
  %0 = function_ref @initial : $@convention(thin) () -> ()
  %initval = thin_to_thick_function %0 to $@callee_guaranteed () -> ()
}
sil_scope 1 { loc "a.swift":1:6 parent @inlined : $@convention(thin) () -> () }
sil_differentiability_witness [reverse] [parameters 0] [results 0] @original : $@convention(thin) (Float) -> Float {
  vjp: @vjp : $@convention(thin) (Float) -> (Float, @owned @callee_guaranteed (Float) -> Float)
}
sil @original : $@convention(thin) (Float) -> Float
sil @vjp : $@convention(thin) (Float) -> (Float, @owned @callee_guaranteed (Float) -> Float)
sil @run : $@convention(method) (@guaranteed C) -> ()
sil @act : $@convention(witness_method: P) (@in_guaranteed S) -> ()
)" + functionNaming("private @initial") +
            functionNaming("private @inlined") + R"(
sil_vtable C {
  #C.run: (C) -> () -> () : @run
}
sil_witness_table S: P module main {
  method #P.act: <Self where Self : P> (Self) -> () -> () : @act
})");
  SymbolUses uses(editor->module);
  EXPECT_THAT(uses.usersOf(find("vjp")),
              ElementsAre(Item{ItemKind::Witness, 0}));
  EXPECT_THAT(uses.usersOf(find("initial")),
              ElementsAre(Item{ItemKind::Global, 0}));
  EXPECT_THAT(uses.usersOf(find("act")), ElementsAre(Item{ItemKind::Table, 2}));
  EXPECT_THAT(namesAfterRemoving(1),
              ElementsAre("original", "vjp", "run", "act", "initial"));
}
