// Reads names, and the back-references and abbreviations that stand for them.

#include "Parser.h"
#include "Punycode.h"
#include "StandardTypes.h"
#include "Words.h"

#include "llvm/ADT/SmallString.h"

using llvm::StringRef;

namespace witness::mangle {

llvm::ArrayRef<StringRef> Parser::getWords() {
  for (StringRef text : llvm::drop_begin(texts, numSplitTexts))
    while (!text.empty() && words.size() < maxWordCount)
      if (StringRef word = takeWord(text); word.size() >= minWordLength)
        words.push_back(word);
  numSplitTexts = texts.size();
  return words;
}

/// identifier ::= literal | '0' (literal | word)+ | '00' punycode
void Parser::readIdentifier() {
  StringRef name;
  if (!consume('0'))
    texts.push_back(name = readLiteral());
  else
    name = consume('0') ? readPunycode() : readWithWords();
  failed |= name.empty();
  const Node *node = makeLeaf(NodeKind::Identifier, name);
  substitutions.push_back(node);
  stack.push_back(node);
}

/// literal ::= NATURAL character{NATURAL}
StringRef Parser::readLiteral() {
  uint32_t length = readNatural();
  StringRef text = rest().take_front(length);
  failed |= length == 0 || text.size() != length;
  cursor += text.size();
  return text;
}

/// punycode ::= NATURAL '_'? character{NATURAL}
StringRef Parser::readPunycode() {
  uint32_t length = readNatural();
  consume('_');
  StringRef encoded = rest().take_front(length);
  cursor += encoded.size();
  if (encoded.size() != length)
    return {};
  std::optional<std::string> name = decodePunycode(encoded);
  return name ? StringRef(*name).copy(arena) : StringRef();
}

/// A capital is the last word. One more literal follows it, or else a `0`.
StringRef Parser::readWithWords() {
  llvm::SmallString<128> name;
  bool isPastLastWord = false;
  while (!failed) {
    if (!isPastLastWord && llvm::isAlpha(peek())) {
      isPastLastWord = llvm::isUpper(peek());
      size_t index = llvm::toLower(next()) - 'a';
      if (index >= getWords().size() || !spend(words[index].size()))
        return {};
      name += words[index];
      continue;
    }
    if (consume('0'))
      break;
    texts.push_back(readLiteral());
    name += texts.back();
    if (isPastLastWord)
      break;
  }
  return name.str().copy(arena);
}

void Parser::pushRepeated(const Node *node, uint32_t count) {
  if (!node || count == 0)
    fail();
  else if (count == 1)
    stack.push_back(node);
  else if (spend(count))
    stack.append(count, node);
}

/// substitution ::= 'A' INDEX | 'A' (NATURAL? [a-z])* NATURAL? [A-Z]
void Parser::readBackReferences() {
  auto find = [&](size_t index) {
    return index < substitutions.size() ? substitutions[index] : nullptr;
  };
  constexpr size_t letterCount = 26;
  ++cursor;
  while (!failed) {
    bool hasNumber = llvm::isDigit(peek());
    uint32_t number = hasNumber ? readNatural() : 1;
    char c = next();
    if (c == '_')
      return pushRepeated(find(letterCount + (hasNumber ? number + 1 : 0)), 1);
    pushRepeated(llvm::isAlpha(c) ? find(llvm::toLower(c) - 'a') : nullptr,
                 number);
    if (llvm::isUpper(c))
      return;
  }
}

/// standard-type ::= 'S' NATURAL? 'c'? letter
///
/// Reads nothing and returns false at another operator that starts with `S`.
bool Parser::readStandardType() {
  const char *first = cursor++;
  uint32_t count = llvm::isDigit(peek()) ? readNatural() : 1;
  bool isConcurrency = consume('c');
  const Node *type = getStandardType(next(), isConcurrency);
  if (!type) {
    cursor = first;
    return false;
  }
  pushRepeated(type, count);
  return true;
}

/// name ::= identifier 'o' FIXITY
const Node *Parser::readOperatorName() {
  // The character for each letter from a to z.
  constexpr llvm::StringLiteral characters = "& @/= >    <*!|+?%-~   ^ .";
  const Node *fixity = readChoice(getChoices(Operand::Fixity));
  const Node *letters = popIf(NodeKind::Identifier);
  if (!fixity || !letters || !spend(letters->text.size()))
    return fail();
  llvm::SmallString<16> name(letters->text);
  for (char &c : name) {
    if (!llvm::isASCII(c))
      continue;
    c = llvm::isLower(c) ? characters[c - 'a'] : ' ';
    if (c == ' ')
      return fail();
  }
  return make(NodeKind::OperatorName, "%0 %1",
              {makeLeaf(NodeKind::Identifier, name.str().copy(arena)), fixity});
}

/// name ::= name 'L' INDEX | name 'L' [a-jA-J]
const Node *Parser::readLocalName() {
  const Node *name = require(popIf(&Node::isName));
  if (char c = llvm::toLower(peek()); c >= 'a' && c <= 'j')
    return make(NodeKind::RelatedName, "related decl '%1' for %0",
                {name, makeLeaf(NodeKind::Identifier, {cursor++, 1})});
  return make(NodeKind::LocalName, "%0 #%+1", {name, makeNumber(readIndex())});
}

} // namespace witness::mangle
