// Reads each kind of operand that follows an operator's spelling.

#include "Parser.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace witness::mangle {

using K = NodeKind;

static constexpr Node firstParameter{K::GenericParameter};

const Node *Parser::readImmediate(Operand operand) {
  switch (operand) {
  case Operand::Index:
    return makeNumber(readIndex());
  case Operand::Width: {
    const Node *width = makeNumber(readNatural());
    expect('_');
    return width->number ? width : fail();
  }
  case Operand::CType:
    return makeLeaf(K::Identifier, readLiteral());
  case Operand::OperatorName:
    return readOperatorName();
  case Operand::LocalName:
    return readLocalName();
  case Operand::FirstParameter:
    return &firstParameter;
  case Operand::Parameter:
    return readParameter();
  case Operand::FirstParameterMember:
  case Operand::FirstParameterPath:
    return readMemberType(&firstParameter,
                          operand == Operand::FirstParameterPath);
  case Operand::ParameterMember:
  case Operand::ParameterPath:
    return readMemberType(readParameter(), operand == Operand::ParameterPath);
  case Operand::OneParameter:
    return makeList(makeNumber(1));
  case Operand::ParameterCounts:
    return readParameterCounts();
  case Operand::Layout:
    return readLayout();
  case Operand::ParameterMask:
    return readMask('p');
  case Operand::ResultMask:
    return readMask('r');
  case Operand::SubsetMasks:
    return makeList({readMask('p'), readMask('r'), readMask('P')});
  case Operand::LoweredFunction:
    return readLoweredFunction();
  case Operand::BridgedMethod: {
    StringRef letters = takeAnyOf("mapnbgo");
    expect('_');
    return letters.empty() ? fail() : makeLeaf(K::Identifier, letters);
  }
  case Operand::DroppedArguments:
    takeAnyOf("t0123456789");
    return StringRef("gGB").contains(next()) ? nullptr : fail();
  case Operand::Pass:
    takeAnyOf("mqar");
    return llvm::isDigit(next()) ? nullptr : fail();
  case Operand::ArgumentChanges:
    // One for each argument, and then one for the result.
    while (!failed && !consume('_'))
      skipArgumentChange();
    skipArgumentChange();
    return nullptr;
  default:
    return require(readChoice(getChoices(operand)));
  }
}

/// Returns null if no spelling fits. The number of the node is its letter.
const Node *Parser::readChoice(llvm::ArrayRef<Choice> choices) {
  for (auto [spelling, words] : choices) {
    char letter = spelling.empty() ? '\0' : spelling[0];
    if ((letter && letter != peek()) ||
        (spelling.size() > 1 && !rest().starts_with(spelling)))
      continue;
    cursor += spelling.size();
    return makeLeaf(K::Phrase, words, letter);
  }
  return nullptr;
}

uint32_t Parser::readNatural() {
  constexpr uint64_t maxValue = INT32_MAX;
  uint64_t value = 0;
  const char *digit = cursor;
  for (; digit != end && llvm::isDigit(*digit) && value <= maxValue; ++digit)
    value = value * 10 + (*digit - '0');
  failed |= digit == cursor || value > maxValue;
  cursor = digit;
  return failed ? 0 : value;
}

/// INDEX ::= '_' | NATURAL '_'
uint32_t Parser::readIndex() {
  if (consume('_'))
    return 0;
  uint32_t value = readNatural();
  expect('_');
  return value + 1;
}

/// parameter ::= 'z' | INDEX | 'd' INDEX INDEX | 's'
const Node *Parser::readParameter() {
  if (consume('z'))
    return &firstParameter;
  if (consume('s'))
    return makeLeaf(K::OtherType, "Self");
  uint32_t depth = consume('d') ? readIndex() + 1 : 0;
  uint32_t index = readIndex() + (depth == 0);
  failed |= depth > UINT16_MAX || index > UINT16_MAX;
  return makeLeaf(K::GenericParameter, "", depth << 16 | index);
}

const Node *Parser::readMemberType(const Node *base, bool isPath) {
  return isPath ? makeMemberType(base, popMemberPath()->children)
                : makeMemberType(base, popMemberName());
}

/// counts ::= ('z' | INDEX)* 'l'
const Node *Parser::readParameterCounts() {
  NodeVector counts;
  while (!failed && !consume('l'))
    counts.push_back(makeNumber(consume('z') ? 0 : readIndex() + 1));
  return makeList(counts);
}

/// layout ::= [NRTCDUB] | [emS] INDEX | [EM] INDEX INDEX
const Node *Parser::readLayout() {
  char letter = next();
  if (StringRef("EM").contains(letter))
    readIndex();
  if (StringRef("EMemS").contains(letter))
    readIndex();
  else if (!StringRef("NRTCDUB").contains(letter))
    return fail();
  return makeLeaf(K::Layout, letter == 'C' ? "AnyObject" : "%!", letter);
}

/// mask ::= [SU]+ terminator
const Node *Parser::readMask(char terminator) {
  const char *first = cursor;
  while (peek() == 'S' || peek() == 'U')
    ++cursor;
  StringRef mask(first, cursor - first);
  expect(terminator);
  return mask.empty() ? fail() : makeLeaf(K::Mask, mask);
}

/// The length of the constant at the start of `text`, or zero.
///
/// constant ::= [fgkS] | [id] digit+ | 's' [bwc]
static size_t measureConstant(StringRef text) {
  if (text.size() < 2)
    return 0;
  if (StringRef("fgkS").contains(text[0]))
    return 1;
  if (text[0] == 's')
    return StringRef("bwc").contains(text[1]) ? 2 : 0;
  if (text[0] != 'i' && text[0] != 'd')
    return 0;
  size_t digitCount = text.drop_front().take_while(llvm::isDigit).size();
  return digitCount ? digitCount + 1 : 0;
}

/// change ::= [ncExisr] | [edgo] [DGOX]* | 'C' NATURAL | 'p' constant+
void Parser::skipArgumentChange() {
  char letter = next();
  if (StringRef("edgo").contains(letter)) {
    takeAnyOf("DGOX");
  } else if (letter == 'C') {
    readNatural();
  } else if (letter == 'p') {
    // Only a struct is followed by more constants, which are its fields.
    bool isStruct = peek() == 'S';
    size_t length = measureConstant(rest());
    failed |= length == 0;
    for (; length; length = isStruct ? measureConstant(rest()) : 0)
      cursor += length;
  } else {
    failed |= !StringRef("ncExisr").contains(letter);
  }
}

} // namespace witness::mangle
