// The opcode table's syntax column, and views of phrases.

#include "witness/IR/Context.h"
#include "gmock/gmock.h"

using namespace witness;
using testing::ElementsAre;

/// Writes `%` for a value, `~` for an annotation, `^` for a block, `$` for a
/// type and `9` for a number.
static std::string shape(std::string text) {
  using enum OperandKind;
  for (auto [sigil, kind] : {std::pair('%', Value),
                             {'~', Annotation},
                             {'^', Block},
                             {'$', Type},
                             {'9', Number}})
    std::replace(text.begin(), text.end(), sigil, char(kind));
  return text;
}

TEST(Opcode, SyntaxAllowsFlagsAnnotationsAndTails) {
  EXPECT_TRUE(matchesSyntax(Opcode::Store, shape("% to %")));
  EXPECT_TRUE(matchesSyntax(Opcode::Store, shape("%~ to [init] %~, scope 9")));
  EXPECT_TRUE(
      matchesSyntax(Opcode::CondBr, shape("%, ^(%, %~), ^ !true_count(9)")));
  EXPECT_TRUE(matchesSyntax(Opcode::Apply, shape("[nothrow] %() : $")));
}

TEST(Opcode, SyntaxRefusesOtherOperands) {
  EXPECT_FALSE(matchesSyntax(Opcode::Store, shape("%, %")));
  EXPECT_FALSE(matchesSyntax(Opcode::Store, shape("% to")));
  EXPECT_FALSE(matchesSyntax(Opcode::Return, shape("% %")));
  EXPECT_FALSE(matchesSyntax(Opcode::Apply, shape("%(%,) : $")));
  EXPECT_FALSE(matchesSyntax(Opcode::Br, shape("%")));
}

TEST(Opcode, SuggestsOnlyWhatIsClose) {
  EXPECT_EQ(suggestMnemonic("aply"), "apply");
  EXPECT_EQ(suggestMnemonic("tuple_extarct"), "tuple_extract");
  EXPECT_EQ(suggestMnemonic("xyzzy"), "");
}

TEST(Phrase, FindsFlagsAndOperandsByKind) {
  Context context;
  uint32_t operands[] = {0, 2, 1, 7, 5};
  PhraseView phrase = context.view(
      {context.getShape(shape("[jvp] [parameters 9 9] [results 9] %~")),
       operands});
  EXPECT_TRUE(phrase.has(Flag::JVP));
  EXPECT_FALSE(phrase.has(Flag::VJP));
  EXPECT_THAT(phrase.numbersOf(Flag::Parameters), ElementsAre(0, 2));
  EXPECT_THAT(phrase.numbersOf(Flag::Results), ElementsAre(1));
  EXPECT_EQ(phrase.value(), ValueId(7));
  EXPECT_EQ(phrase.annotationOf(phrase.find(OperandKind::Value)), TypeId(5));
  EXPECT_FALSE(phrase.value(1));
  EXPECT_FALSE(phrase.type());
}

TEST(Phrase, KnowsItsDebugInformation) {
  Context context;
  auto shapeOf = [&](const char *text) {
    return context[context.getShape(shape(text))];
  };
  Shape extract = shapeOf("%, 9, scope 9");
  EXPECT_FALSE(extract.refersToScope(1));
  EXPECT_TRUE(extract.refersToScope(2));
  EXPECT_EQ(extract.withoutDebugInformation(), shape("%, 9"));

  Shape scope = shapeOf("9 { parent 9 inlined_at 9 }");
  EXPECT_FALSE(scope.refersToScope(0));
  EXPECT_TRUE(scope.refersToScope(1));
  EXPECT_TRUE(scope.refersToScope(2));
}
