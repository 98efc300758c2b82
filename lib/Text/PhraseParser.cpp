// Reads operands and the keywords and punctuation between them.

#include "PhraseParser.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static bool endsWithWord(StringRef text, StringRef word) {
  return text.consume_back(word) &&
         (text.empty() || !isIdentifierCharacter(text.back()));
}

Phrase PhraseParser::finish() {
  Phrase result = context.getPhrase(phrase);
  phrase.clear();
  return result;
}

void PhraseParser::addSpace() {
  if (!lexer.isAdjacent() && !phrase.text.empty() && phrase.text.back() != ' ')
    phrase.add(' ');
}

ParseResult PhraseParser::addType(OperandKind kind, TypeId parsed) {
  phrase.add(kind, parsed);
  return parsed;
}

ParseResult PhraseParser::parseFlags() {
  while (lexer.peek() == '[')
    if (!parse(Until::Closer))
      return false;
  return true;
}

ParseResult PhraseParser::parseOperandsOf(Opcode opcode, Locals &bodyLocals) {
  locals = &bodyLocals;
  takesBlocks =
      opcode == Opcode::Unknown || infoOf(opcode).syntax.contains('^');
  takesFormals = takesFormalTypes(opcode);
  ParseResult result = parse(Until::LineEnd);
  locals = nullptr;
  takesBlocks = takesFormals = false;
  return result;
}

/// The compiler never breaks a line, but people do.
bool PhraseParser::continuesOnNextLine() const {
  StringRef next = lexer.peekPastLineBreaks();
  if (continuesLine(next))
    return true;
  if (openBrackets.empty() && !textSoFar().ends_with(",") &&
      !textSoFar().ends_with(":"))
    return false;
  // Something is missing, unless the next line is indented and is no statement.
  StringRef word = Lexer::wordAt(next.data() + next.starts_with("%"));
  bool isDefinition = next.starts_with("%") && *skipBlanksAt(word.end()) == '=';
  bool isMnemonic = !next.starts_with("%") &&
                    names::toOpcode(context.getName(word)) != Opcode::Unknown;
  bool closes = !openBrackets.empty() && !next.empty() &&
                next[0] == closerOf(*openBrackets.back());
  return !next.empty() && (next.data()[-1] != '\n' || closes) &&
         !isDefinition && !isMnemonic;
}

ParseResult PhraseParser::parse(Until until) {
  openBrackets.clear();
  do {
    if (lexer.atLineEnd()) {
      if (continuesOnNextLine())
        lexer.skipLineBreaks();
      else if (openBrackets.empty())
        return true;
      else
        return lexer.unclosedBracket(openBrackets.back());
    }
    if (openBrackets.empty() &&
        (lexer.peek() == '}' ||
         (lexer.peek() == '{' && until == Until::Entries)))
      return true;
    addSpace();
    if (!parseToken(until))
      return false;
  } while (until != Until::Closer || !openBrackets.empty());
  return true;
}

ParseResult PhraseParser::parseToken(Until until) {
  if (takesFormals && atFormalType())
    return addType(OperandKind::FormalType, types.parseType());

  switch (char c = lexer.peek()) {
  case '%':
    return parseValue();
  case '$':
    return addType(OperandKind::Type, types.parseSilType());
  case '@':
    return parseSymbol();
  case '#':
    return parseMember(until);
  case '<':
    return parseAngleBrackets();
  case '"': {
    StringRef quoted = lexer.takeString();
    if (quoted.empty())
      return false;
    phrase.add(OperandKind::String,
               context.getName(quoted.drop_front().drop_back()));
    return true;
  }
  case ')':
  case ']':
  case '}':
    return parseCloser();
  case '{':
    if (locals && locals->parseTransform && openBrackets.empty() &&
        endsWithWord(textSoFar(), "transform")) {
      NameId block = locals->parseTransform();
      phrase.add(OperandKind::Literal, block);
      return bool(block);
    }
    [[fallthrough]];
  case '(':
  case '[':
    openBrackets.push_back(lexer.position());
    [[fallthrough]];
  case ',':
  case ':':
  case ';':
  case '=':
  case '*':
  case '.':
  case '!':
  case '+':
  case '>':
    phrase.add(c);
    lexer.take(1);
    return true;
  default:
    if (llvm::isDigit(c) || (c == '-' && llvm::isDigit(lexer.peekSecond())))
      parseNumber();
    else if (c == '-')
      phrase.add(lexer.take(1));
    else
      return parseWord();
    return true;
  }
}

ParseResult PhraseParser::parseCloser() {
  if (openBrackets.empty())
    return lexer.expected("the end of the line");
  char closer = closerOf(*openBrackets.pop_back_val());
  phrase.add(closer);
  return lexer.expect(closer);
}

/// A formal type stands first, after flags and a keyword such as `take_always`,
/// and after `to` and `for`.
bool PhraseParser::atFormalType() const {
  if (!openBrackets.empty() || lexer.peek() == '%' || lexer.atKeyword("undef"))
    return false;
  // Macros make up names that start with `$s`.
  if (lexer.peek() == '$' &&
      !(lexer.peekSecond() == 's' && llvm::isDigit(lexer.position()[2])))
    return false;
  if (!phrase.operands.empty())
    return endsWithWord(textSoFar(), "to") || endsWithWord(textSoFar(), "for");
  StringRef word = lexer.peekWord();
  if (lexer.peek() == '[')
    return !llvm::isLower(lexer.peekSecond());
  return !word.ends_with("_always") && !word.ends_with("_on_success") &&
         word != "test_only";
}

void PhraseParser::addLocal(OperandKind kind, LocalScope &scope, LocalName name,
                            const char *at) {
  phrase.add(kind, resolve(scope, name,
                           locals->firstOperand + phrase.operands.size(), at));
}

LocalName PhraseParser::parseValueName() {
  StringRef name =
      lexer.peek() == '%' ? Lexer::wordAt(lexer.position() + 1) : StringRef();
  if (name.empty()) {
    lexer.expected("a value such as '%0'");
    return {};
  }
  lexer.take(1 + name.size());
  std::optional<uint32_t> number = parsePlainNumber(name);
  return number ? LocalName::numbered(*number)
                : LocalName::named(context.getName(name));
}

LocalName PhraseParser::toBlockLabel(StringRef word) {
  std::optional<uint32_t> number = word.starts_with("bb")
                                       ? parsePlainNumber(word.drop_front(2))
                                       : std::nullopt;
  return number ? LocalName::numbered(*number)
                : LocalName::named(context.getName(word));
}

/// value ::= (value-name | 'undef') annotation?
ParseResult PhraseParser::parseValue() {
  // A key path's `%$0` is the position of an operand that follows.
  if (lexer.peekSecond() == '$') {
    phrase.add(lexer.take(2));
    return true;
  }
  if (!locals)
    return lexer.expected("an operand that is not a value");
  const char *start = lexer.position();
  LocalName name = parseValueName();
  if (!name)
    return false;
  addLocal(OperandKind::Value, locals->values, name, start);
  return parseAnnotation();
}

/// annotation ::= ':' sil-type
ParseResult PhraseParser::parseAnnotation() {
  const char *operandEnd = lexer.previousEnd();
  if (!lexer.consume(':'))
    return true;
  if (lexer.peek() == '$')
    return addType(OperandKind::Annotation, types.parseSilType());
  lexer.seek(operandEnd);
  return true;
}

/// symbol ::= '@' symbol-name annotation?
ParseResult PhraseParser::parseSymbol() {
  StringRef name = lexer.peekSymbol();
  if (name.empty())
    return lexer.expected("a symbol");
  lexer.take(1 + name.size());
  static constexpr StringRef ownershipKinds[] = {
      "owned", "guaranteed", "unowned", "none", "any", "trivial"};
  if (locals && lexer.peek() != ':' &&
      llvm::is_contained(ownershipKinds, name)) {
    phrase.add('@').add(name);
    return true;
  }
  phrase.add(OperandKind::Symbol, context.getName(name));
  return parseAnnotation();
}

/// The length of angle brackets that are part of a member's name, or zero: the
/// `<abstract function>` before a local type, or a C++ template's arguments.
static size_t innerBracketsLength(const char *start) {
  const char *at = start;
  for (int depth = 0; *start == '<' && uint8_t(*at) >= ' '; ++at)
    if ((depth += (*at == '<') - (*at == '>' && at[-1] != '-')) == 0)
      return isIdentifierCharacter(at[1]) || at[1] == '.' ||
                     (at[1] == '<' && llvm::isLower(start[1]))
                 ? at + 1 - start
                 : 0;
  return 0;
}

/// The text after the `#` at `at`. Operators are quoted there, but names with
/// spaces are not.
static StringRef memberAt(const char *at) {
  const char *start = ++at;
  for (bool hasSuffix = false;; ++at) {
    if (isIdentifierCharacter(*at) || *at == '.')
      continue;
    if (size_t length = innerBracketsLength(at)) {
      at += length - 1;
    } else if (*at == '"' || *at == '`') {
      const char *closing =
          at + 1 + std::strcspn(at + 1, *at == '"' ? "\"\n" : "`\n");
      if (*closing != *at)
        break;
      at = closing;
    } else if (*at == ' ' ? hasSuffix || !isIdentifierCharacter(at[1])
                          : uint8_t(*at) < ' ' ||
                                StringRef(",:;()[]{}</").contains(*at)) {
      break;
    }
    hasSuffix |= *at == '!';
  }
  return {start, size_t(at - start)};
}

/// Whether a method's formal type starts here, and not a symbol or a block.
static bool atMethodType(const Lexer &lexer) {
  if (lexer.peek() != '@')
    return lexer.peek() == '(' || lexer.peek() == '<' ||
           lexer.atKeyword("nonisolated");
  char next = *skipBlanksAt(lexer.peekSymbol().end());
  return next == '(' || next == '@' || next == '<';
}

/// member ::= '#' member-name (signature | substitutions)? (':' type)?
ParseResult PhraseParser::parseMember(Until until) {
  StringRef name = memberAt(lexer.position());
  if (name.empty())
    return lexer.expected("a reference such as '#Type.member'");
  lexer.take(1 + name.size());
  phrase.add(OperandKind::Member, context.getName(name));

  bool declaresParameters =
      name.ends_with(".") || (until == Until::Entries && openBrackets.empty());
  if (lexer.peek() == '<' && declaresParameters &&
      !addType(OperandKind::Signature, types.parseSignature()))
    return false;
  if (lexer.peek() != ':')
    return true;
  addSpace();
  phrase.add(lexer.take(1));
  if (!atMethodType(lexer))
    return true;
  phrase.add(' ');
  return addType(OperandKind::FormalType, types.parseType());
}

/// Substitutions follow what they apply to; all else in `<>` is a signature.
ParseResult PhraseParser::parseAngleBrackets() {
  StringRef before = textSoFar();
  bool isApplied = !before.empty() &&
                   (Shape::isOperand(before.back()) || before.back() == ')');
  if (isApplied || endsWithWord(before, "at"))
    return addType(OperandKind::Substitutions, types.parseSubstitutions());
  return addType(OperandKind::Signature, types.parseSignature());
}

void PhraseParser::parseNumber() {
  StringRef text = lexer.take(1 + Lexer::wordAt(lexer.position() + 1).size());
  if (std::optional<uint32_t> number = parsePlainNumber(text))
    phrase.add(OperandKind::Number, *number);
  else
    phrase.add(OperandKind::Literal, context.getName(text));
}

ParseResult PhraseParser::parseWord() {
  const char *start = lexer.position();
  if (!isIdentifierCharacter(*start))
    return lexer.expected("an operand");
  StringRef word = lexer.takeWord();
  if (locals && word == "undef") {
    phrase.add(OperandKind::Value, ValueId());
    return parseAnnotation();
  }

  // A keyword has its operand after it; a block has at most its arguments.
  if (takesBlocks && openBrackets.empty() && !textSoFar().ends_with("!")) {
    bool endsOperand =
        lexer.atLineEnd() || StringRef(",(!}").contains(lexer.peek());
    bool isKeyword = takesFormals && (word == "to" || phrase.operands.empty());
    if (endsOperand && !isKeyword && word != "true" && word != "false") {
      addLocal(OperandKind::Block, locals->blocks, toBlockLabel(word), start);
      return true;
    }
  }

  bool startsFlag = phrase.shapeText().ends_with("[");
  phrase.add(word);
  if (word == "where") {
    phrase.add(' ');
    return addType(OperandKind::Requirements, types.parseRequirements());
  }
  if (word == "clang" && startsFlag) {
    // The name of a C or C++ declaration, which may be any operator.
    StringRef line =
        lexer.rest().take_until([](char c) { return uint8_t(c) < ' '; });
    size_t length = std::min({line.find("] "), line.rfind(']'), line.size()});
    phrase.add(' ').add(OperandKind::Literal,
                        context.getName(lexer.take(length)));
  }
  return true;
}
