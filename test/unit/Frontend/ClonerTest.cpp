// Cloning real bodies unchanged, cloning with changes, and misuse.

#include "PassFixture.h"
#include "witness/Harness/RoundTrip.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using test::failsWith;
using testing::HasSubstr;
using testing::Not;

/// Numbers values and blocks in the order in which the text first names them.
static std::string renumber(StringRef text) {
  llvm::StringMap<size_t> numbers;
  std::string result;
  while (!text.empty()) {
    size_t sigil = text.starts_with("bb") ? 2 : text.starts_with("%");
    size_t digits = text.substr(sigil).take_while(llvm::isDigit).size();
    size_t length = sigil && digits ? sigil + digits : 1;
    StringRef piece = text.take_front(length);
    result +=
        length == 1
            ? piece.str()
            : llvm::formatv(
                  "{0}{1}", piece.take_front(sigil),
                  numbers.try_emplace(piece, numbers.size()).first->second)
                  .str();
    text = text.drop_front(length);
  }
  return result;
}

/// The text of the blocks that can be reached, which are those of a clone.
static std::string printReachable(Context &context, const TypedBody &body) {
  std::string text = printToString(context, body.body()), reachable;
  uint32_t index = 0;
  for (StringRef block : llvm::split(StringRef(text).rtrim(), "\n\n"))
    if (body.dominators().isReachable(BlockId(index++)))
      reachable += block.str() + "\n";
  return renumber(reachable);
}

static std::vector<uint32_t> reachableLocations(const TypedBody &body) {
  std::vector<uint32_t> locations = {body.symbol().location.index};
  for (const Op &op : body.ops())
    if (body.dominators().isReachable(op.block))
      locations.insert(locations.end(), {body[op.block].location.index,
                                         body.locationOf(op).index});
  return locations;
}

static absl::Status cloneAll(Cloner &cloner) {
  return cloner.run([&](const Op &op) { cloner.clone(op); });
}

namespace {
class ClonerTest : public test::PassTest {
protected:
  /// Returns how many bodies there were.
  size_t expectIdentityClones() {
    size_t count = 0;
    EXPECT_OK(editor->forEachBody([&](const TypedBody &source) {
      Cloner cloner(*editor, source);
      EXPECT_OK(cloneAll(cloner));
      TypedBody copy = decode(context[source.symbol().name]);
      EXPECT_NE(&copy.body(), &source.body());
      EXPECT_EQ(printReachable(context, copy), printReachable(context, source));
      EXPECT_EQ(reachableLocations(copy), reachableLocations(source));
      EXPECT_EQ(copy.symbol().linkage, source.symbol().linkage);
      EXPECT_EQ(copy.symbol().attributes.shape,
                source.symbol().attributes.shape);
      ++count;
      return absl::OkStatus();
    }));
    return count;
  }

  void readChoose() {
    readItems(R"(
sil @choose : $@convention(thin) (Builtin.Int1, Float, Float) -> Float {
bb0(%0 : $Builtin.Int1, %1 : $Float, %2 : $Float):
  cond_br %0, bb2, bb3
bb1(%4 : $Float):
  %5 = struct_extract %4 : $Float, #Float._value
  %6 = struct $Float (%5 : $Builtin.FPIEEE32)
  return %6 : $Float
bb2:
  br bb1(%1 : $Float)
bb3:
  br bb1(%2 : $Float)
}
sil @elsewhere : $@convention(thin) () -> ()
)");
  }
};
} // namespace

TEST_F(ClonerTest, ClonesEveryFunctionOfTheSamplesUnchanged) {
  for (std::string version : {"swift-6.0/", "swift-6.3/"}) {
    for (const char *name :
         {"opaque.raw.sil", "opaque.sil", "opaque.opt.sil"}) {
      SCOPED_TRACE(version + name);
      read(test::readSample(version + name));
      EXPECT_GT(expectIdentityClones(), 3U);
      EXPECT_OK(editor->verify());
      EXPECT_OK(checkRoundTrip(editor->module));
    }
    // It has every opcode, but is not a whole module.
    read(test::readSample(version + "excerpts.txt"));
    EXPECT_GT(expectIdentityClones(), 10U);
  }
}

TEST_F(ClonerTest, FoldsABranchAndThenDropsTheUnreachableBlock) {
  readChoose();
  TypedBody source = decode("choose");
  Cloner cloner(*editor, source);
  EXPECT_OK(cloner.run([&](const Op &op) {
    if (op.is(OpKind::CondBranch))
      cloner.branch(cloner.map(source.cfg().successors(op.block)[1].to));
    else
      cloner.clone(op);
  }));
  TypedBody folded = decode("choose");
  Cloner again(*editor, folded);
  EXPECT_OK(cloneAll(again));
  EXPECT_OK(editor->verify(/*strict=*/true));
  EXPECT_EQ(decode("choose").numBlocks(), 3U);
  EXPECT_THAT(print("choose"), HasSubstr("br bb1(%2"));
  EXPECT_THAT(print("choose"), Not(HasSubstr("br bb1(%1")));
  EXPECT_EQ(source.numBlocks(), 4U);
}

TEST_F(ClonerTest, SplitsABlockAndLocatesWhatItInserts) {
  readChoose();
  TypedBody source = decode("choose");
  Cloner cloner(*editor, source, "negated");
  Location returned;
  EXPECT_OK(cloner.run([&](const Op &op) {
    if (!op.is(OpKind::Return)) {
      cloner.clone(op);
      return;
    }
    returned = source.locationOf(op);
    BlockRef exit = cloner.addBlock(op.operand(0).type);
    cloner.branch(exit, cloner.map(op.operands));
    cloner.setBlock(exit);
    cloner.clone(op, cloner.arithmetic("fneg", cloner.argument(exit, 0)));
  }));
  EXPECT_OK(editor->verify(/*strict=*/true));
  TypedBody made = decode("negated");
  ASSERT_EQ(made.opsOf(BlockId(4)).size(), 4U);
  for (const Op &op : made.opsOf(BlockId(4)))
    EXPECT_EQ(made.locationOf(op), returned);
  EXPECT_EQ(&decode("choose").body(), &source.body());
}

TEST_F(ClonerTest, AVariantKeepsOwnershipAndRewritesWrittenTypes) {
  readItems(R"(
sil [ossa] @keep : $@convention(thin) (@guaranteed String) -> @owned String {
bb0(%0 : @guaranteed $String):
  %1 = copy_value %0 : $String
  return %1 : $String
})");
  TypedBody source = decode("keep");
  TypeId object = editor->builtin("NativeObject");
  Cloner cloner(*editor, source, "keepObject",
                editor->function(editor->modified(Modifier::Guaranteed, object),
                                 editor->modified(Modifier::Owned, object)));
  cloner.replace(source.argument(0), cloner.argument(0));
  EXPECT_OK(cloneAll(cloner));
  EXPECT_OK(editor->verify(/*strict=*/true));
  EXPECT_TRUE(decode("keepObject").hasOwnership());
  EXPECT_THAT(print("keepObject"), Not(HasSubstr("String")));
}

TEST_F(ClonerTest, ACopyUnderAnotherNameLeavesTheDebugScopes) {
  readItems(R"(
sil_scope 1 { loc "a.swift":1:6 parent @f : $@convention(thin) (Float) -> Float }
sil @f : $@convention(thin) (Float) -> Float {
bb0(%0 : $Float):
  debug_value %0, let, (name "x", loc "a.swift":1:8, scope 1), argno 1, loc "a.swift":1:9, scope 1
  return %0, loc "a.swift":2:3, scope 1
})");
  TypedBody source = decode("f");
  Cloner cloner(*editor, source, "g");
  EXPECT_OK(cloneAll(cloner));
  EXPECT_EQ(print("g"), R"(bb0(%0 : $Float):
  debug_value %0, let, (name "x", loc "a.swift":1:8), argno 1, loc "a.swift":1:9
  return %0, loc "a.swift":2:3
)");
}

TEST_F(ClonerTest, BuildsWithTheNamesOfAGenericSignature) {
  readItems(R"(
sil [ossa] @sink : $@convention(thin) <Element> (@in_guaranteed Element) -> ()
sil [ossa] @f : $@convention(thin) <A, B> (@in_guaranteed B) -> () {
bb0(%0 : $*B):
  %1 = tuple ()
  return %1
})");
  TypedBody source = decode("f");
  Cloner cloner(*editor, source);
  EXPECT_OK(cloner.run([&](const Op &op) {
    if (op.is(OpKind::Return))
      cloner.apply(cloner.functionRef("sink"), cloner.map(source.argument(0)),
                   editor->parameter(0, 1));
    cloner.clone(op);
  }));
  EXPECT_OK(editor->verify(/*strict=*/true));
  EXPECT_OK(checkRoundTrip(editor->module));
  EXPECT_THAT(print("f"), HasSubstr("apply %2<B>(%0)"));
}

TEST_F(ClonerTest, MisuseGivesAStatusAndChangesNothing) {
  readChoose();
  std::string before = printToString(editor->module);
  TypedBody source = decode("choose"), other = decode("choose");
  auto attempt = [&](function_ref<void(Cloner &, const Op &)> rewrite) {
    Cloner cloner(*editor, source);
    return cloner.run([&](const Op &op) { rewrite(cloner, op); });
  };
  EXPECT_THAT(attempt([](Cloner &, const Op &) {}), failsWith("no terminator"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) {
                if (!op.is(OpKind::Field))
                  c.clone(op);
              }),
              failsWith("neither cloned nor replaced"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) {
                c.clone(op);
                c.clone(op);
              }),
              failsWith("after the terminator"));
  EXPECT_THAT(attempt([&](Cloner &c, const Op &) { c.clone(other.ops()[1]); }),
              failsWith("not one of the source's"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) { c.clone(op, {}); }),
              failsWith("as many operands"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) { c.clone(op, ValueRef()); }),
              failsWith("a value is missing"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) {
                c.replace(op.result(3), c.argument(0));
              }),
              failsWith("not one of the source's"));
  EXPECT_THAT(attempt([](Cloner &c, const Op &op) { c.map(op.operand(9)); }),
              failsWith("undef"));
  EXPECT_THAT(
      attempt([](Cloner &c, const Op &) { c.branch(c.map(BlockId(9))); }),
      failsWith("a block is missing"));

  Cloner taken(*editor, source, "choose");
  EXPECT_THAT(cloneAll(taken), failsWith("already defined"));
  Cloner untyped(*editor, source, "g", editor->named("Float"));
  EXPECT_THAT(cloneAll(untyped), failsWith("not a function type"));
  TypedBody empty;
  Cloner ofNothing(*editor, empty);
  EXPECT_THAT(cloneAll(ofNothing), failsWith("not a decoded body"));
  Context otherContext;
  ModuleEditor stranger(otherContext, "Stranger");
  Cloner foreign(stranger, source, "g");
  EXPECT_THAT(cloneAll(foreign), failsWith("of this context"));

  EXPECT_THAT(editor->decode("absent").status(), failsWith("no function"));
  EXPECT_THAT(editor->decode("elsewhere").status(), failsWith("has no body"));
  EXPECT_EQ(printToString(editor->module), before);
  EXPECT_OK(editor->takeStatus());
}
