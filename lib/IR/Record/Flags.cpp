// Finds the flags in the text of a shape.

#include "witness/IR/Flags.h"
#include "SyntaxNotation.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;

Flag witness::classifyFlag(StringRef spelling) {
  return llvm::StringSwitch<Flag>(spelling)
#define FLAG(Id, text) .Case(text, Flag::Id)
#define FLAG_ALIAS FLAG
#include "witness/IR/Flags.def"
      .Default(Flag::Other);
}

SmallVector<WrittenFlag, 4> witness::findFlags(StringRef text) {
  using enum WrittenFlag::Place;
  SmallVector<WrittenFlag, 4> flags;
  WrittenFlag::Place place = BeforeOperands;
  uint32_t position = 0;
  for (StringRef token; !(token = takeToken(text)).empty();) {
    if (token == "[") {
      StringRef group = takeGroup(text);
      uint32_t count = llvm::count_if(group, Shape::isOperand);
      flags.push_back({takeToken(group), place, position, count});
      position += count;
    } else {
      position += Shape::isOperand(token[0]);
      place = token == "to" ? AfterTo : Elsewhere;
    }
  }
  return flags;
}

Flags Flags::in(StringRef text) {
  Flags flags;
  for (const WrittenFlag &flag : findFlags(text))
    flags.add(classifyFlag(flag.word));
  if (text.contains(", default ") || text.contains(",default "))
    flags.add(Flag::Default);
  StringRef rest = text, keyword = takeToken(rest);
  for (; keyword == "["; keyword = takeToken(rest))
    takeGroup(rest);
  if (Flag flag = classifyFlag(keyword);
      llvm::is_contained({Flag::TakeAlways, Flag::TakeOnSuccess,
                          Flag::CopyOnSuccess, Flag::MutableAccess},
                         flag))
    flags.add(flag);
  StringRef forwarded = text.rsplit("forwarding:").second.ltrim(" @");
  if (!forwarded.empty())
    flags.add(classifyFlag(takeToken(forwarded)));
  return flags;
}
