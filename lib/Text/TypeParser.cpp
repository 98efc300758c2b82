// Reads types and generic signatures.

#include "TypeParser.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

TypeId TypeParser::make(TypeKind kind, uint32_t payload,
                        ArrayRef<TypeId> children) {
  TypeId type = context.getType(kind, payload, children);
  TypeNode node = context[type];
  if (node.depth > limits::typeDepth)
    return lexer.error(Diag::LimitExceeded, lexer.position(),
                       "the nesting of this type", limits::typeDepth);
  if (node.size > limits::typeSize)
    return lexer.error(Diag::LimitExceeded, lexer.position(),
                       "the size of this type", limits::typeSize);
  return type;
}

TypeId TypeParser::makeFromPending(TypeKind kind, uint32_t payload,
                                   size_t mark) {
  TypeId type = make(kind, payload, ArrayRef(pending).drop_front(mark));
  pending.truncate(mark);
  return type;
}

ParseResult TypeParser::parseCommaSeparated(Rule rule) {
  do {
    lexer.skipLineBreaks();
    TypeId element = (this->*rule)();
    if (!element)
      return false;
    pending.push_back(element);
  } while (lexer.consume(','));
  return true;
}

ParseResult TypeParser::parseBracketed(Rule rule, char closer) {
  lexer.take(1);
  {
    Lexer::IgnoreLineBreaks inside(lexer);
    if (lexer.peek() != closer && !parseCommaSeparated(rule))
      return false;
  }
  return lexer.expect(closer);
}

TypeId TypeParser::parseList(Rule rule) {
  size_t mark = pending.size();
  return parseCommaSeparated(rule) ? makeFromPending(TypeKind::List, 0, mark)
                                   : TypeId();
}

TypeId TypeParser::parseType() {
  if (depth >= limits::typeDepth)
    return lexer.error(Diag::LimitExceeded, lexer.position(),
                       "the nesting of this type", limits::typeDepth);
  size_t mark = pending.size();
  ++depth;
  TypeId type = parsePrefixed();
  --depth;
  pending.truncate(mark);
  return type;
}

/// type ::= '*' type | modifier type | generic | box | composition
TypeId TypeParser::parsePrefixed() {
  switch (lexer.peek()) {
  case '*':
    lexer.take(1);
    return wrap(TypeKind::Address, parseType());
  case '@':
    return parseAttributed();
  case '<':
    return parseGeneric();
  case '{':
    return parseBox({});
  default:
    if (!atKeywordModifier())
      return parseComposition();
    NameId keyword = parseModifier(lexer.peekWord().size());
    return keyword ? wrap(TypeKind::Modified, parseType(), keyword) : TypeId();
  }
}

/// Keywords such as `any` are contextual: they modify only a type that follows.
bool TypeParser::atKeywordModifier() {
  if (!llvm::isLower(lexer.peek()) && lexer.peek() != '_')
    return false;
  StringRef word = lexer.peekWord();
  Modifier modifier = classifyModifier(word);
  if (modifier == Modifier::Other)
    return false;
  char next = *skipBlanksAt(word.end());
  return isIdentifierCharacter(next) || StringRef("([{<@~`").contains(next);
}

static bool takesArguments(Modifier modifier) {
  using enum Modifier;
  return llvm::is_contained({Convention, Differentiable, Isolated, Lifetime,
                             InheritedLifetime, ScopedLifetime, PackElement,
                             OpaqueResult, Nonisolated, Other},
                            modifier);
}

/// modifier ::= ('@' name | keyword) ('(' argument-token* ')')?
///
/// The arguments become part of the name, spaced as the compiler spaces them.
NameId TypeParser::parseModifier(size_t length) {
  StringRef name = lexer.take(length);
  NameId bare = context.getName(name);
  bool hasArguments =
      lexer.peek() == '(' &&
      (lexer.isAdjacent() ? takesArguments(classifyModifier(name))
                          : bare == names::of(Modifier::Convention));
  if (!hasArguments)
    return bare;

  llvm::SmallString<64> spelling = name;
  const char *opening = lexer.position();
  for (int nesting = 0; nesting > 0 || lexer.position() == opening;) {
    char c = lexer.peek(), last = spelling.back();
    if (lexer.atLineEnd() || uint8_t(c) < ' ')
      return lexer.unclosedBracket(opening);
    if (last == ',' || (last == ':' && c != ')') ||
        (nesting && !lexer.isAdjacent() && last != '(' &&
         !StringRef(",:)").contains(c)))
      spelling += ' ';
    StringRef token =
        c == '"' ? lexer.takeString()
                 : lexer.take(std::max<size_t>(lexer.peekWord().size(), 1));
    if (token.empty())
      return {};
    spelling += token;
    nesting += (c == '(') - (c == ')');
  }
  return context.getName(spelling);
}

TypeId TypeParser::parseAttributed() {
  // Most functions' types start so, which spares putting the name together.
  if (lexer.consume("@convention(thin)")) {
    lexer.skipLineBreaks();
    return wrap(TypeKind::Modified, parseType(), names::conventionThin);
  }
  if (lexer.consumeKeyword("@substituted"))
    return parseSubstituted();
  if (lexer.consumeKeyword("@opened"))
    return parseOpened();

  // The name of a global actor may be qualified.
  const char *end = lexer.position();
  do
    end = Lexer::wordAt(end + 1).end();
  while (*end == '.');
  if (end == lexer.position() + 1)
    return lexer.expected("a type");
  NameId attribute = parseModifier(end - lexer.position());
  if (!attribute)
    return {};
  lexer.skipLineBreaks();
  return wrap(TypeKind::Modified, parseType(), attribute);
}

/// opened ::= '@opened' '(' (string | number) (',' type)? ')' type
TypeId TypeParser::parseOpened() {
  if (!lexer.expect('('))
    return {};
  if (lexer.peek() != '"' && !llvm::isDigit(lexer.peek()))
    return lexer.expected("the identifier of an opened type");
  StringRef identifier =
      lexer.peek() == '"' ? lexer.takeString() : lexer.takeWord();
  TypeId existential, base;
  if (identifier.empty() ||
      (lexer.consume(',') && !(existential = parseType())) ||
      !lexer.expect(')') || !(base = parseType()))
    return {};
  return make(TypeKind::Opened, context.getName(identifier).index,
              {existential, base});
}

/// substituted ::= '@substituted' signature function 'for' substitutions
TypeId TypeParser::parseSubstituted() {
  TypeId signature = parseSignature();
  if (!signature)
    return {};
  lexer.skipLineBreaks();
  const char *start = lexer.position();
  TypeId function = parseType(), substitutions;
  if (!function)
    return {};
  if (!context[function].is(TypeKind::Function))
    return lexer.error(Diag::Expected, start, "a function type",
                       "another type");
  lexer.skipLineBreaks();
  if (!lexer.expectKeyword("for") || !(substitutions = parseSubstitutions()))
    return {};
  return make(TypeKind::Substituted, 0, {signature, function, substitutions});
}

/// generic ::= signature (function | substituted | box substitutions)
TypeId TypeParser::parseGeneric() {
  TypeId signature = parseSignature();
  if (!signature)
    return {};
  lexer.skipLineBreaks();
  if (lexer.peek() == '{')
    return parseBox(signature);
  const char *start = lexer.position();
  TypeId function = parseType();
  if (!function)
    return {};
  if (!isWellFormed(context, TypeKind::Generic, {signature, function}))
    return lexer.error(Diag::Expected, start, "a function type",
                       "another type");
  return make(TypeKind::Generic, 0, {signature, function});
}

/// box ::= '{' (type (',' type)*)? '}'
TypeId TypeParser::parseBox(TypeId signature) {
  size_t mark = pending.size();
  TypeId fields, substitutions;
  if (!parseBracketed(&TypeParser::parseType, '}') ||
      !(fields = makeFromPending(TypeKind::List, 0, mark)))
    return {};
  if (signature && lexer.peek() == '<' &&
      !(substitutions = parseSubstitutions()))
    return {};
  return make(TypeKind::Box, 0, {signature, fields, substitutions});
}

/// composition ::= '~'? postfix ('&' '~'? postfix)*
TypeId TypeParser::parseComposition() {
  size_t mark = pending.size();
  do {
    TypeId member = lexer.consume('~') ? wrap(TypeKind::Inverse, parsePostfix())
                                       : parsePostfix();
    if (!member || (pending.size() == mark && lexer.peek() != '&'))
      return member;
    pending.push_back(member);
  } while (lexer.consume('&'));
  return makeFromPending(TypeKind::Composition, 0, mark);
}

/// postfix ::= primary ('.' named | '.Type' | '.Protocol' | '?' | '!' | '...')*
TypeId TypeParser::parsePostfix() {
  TypeId type = parsePrimary();
  while (type && lexer.isAdjacent()) {
    if (lexer.consume('?'))
      type = wrap(TypeKind::Optional, type);
    else if (lexer.consume('!'))
      type = wrap(TypeKind::Unwrapped, type);
    else if (lexer.peek() != '.')
      break;
    else if (lexer.consume("..."))
      type = wrap(TypeKind::Variadic, type);
    else if (lexer.take(1);
             lexer.atKeyword("Type") || lexer.atKeyword("Protocol"))
      type = wrap(TypeKind::Metatype, type, context.getName(lexer.takeWord()));
    else
      type = parseNamed(type);
  }
  return type;
}

/// primary ::= named | tuple | function | collection | pack | integer
TypeId TypeParser::parsePrimary() {
  char c = lexer.peek();
  if (c == '(')
    return parseTupleOrFunction();
  if (c == '[')
    return parseCollection();
  if (llvm::isDigit(c) || (c == '-' && llvm::isDigit(lexer.peekSecond()))) {
    StringRef digits =
        lexer.take(1 + Lexer::wordAt(lexer.position() + 1).size());
    return make(TypeKind::Integer, context.getName(digits).index, {});
  }
  if (lexer.rest().starts_with("Pack{")) {
    lexer.takeWord();
    size_t mark = pending.size();
    return parseBracketed(&TypeParser::parseType, '}')
               ? makeFromPending(TypeKind::Pack, 0, mark)
               : TypeId();
  }
  return parseNamed({});
}

static std::optional<GenericParameter> parsePositionalName(StringRef name) {
  if (!name.consume_front("τ_"))
    return std::nullopt;
  auto [depthText, indexText] = name.split('_');
  std::optional<uint32_t> depth = parsePlainNumber(depthText),
                          index = parsePlainNumber(indexText);
  if (!depth || !index || *depth > GenericParameter::maxDepth ||
      *index > GenericParameter::maxIndex)
    return std::nullopt;
  return GenericParameter{*depth, *index};
}

/// named ::= identifier ('<' (type (',' type)*)? '>')?
TypeId TypeParser::parseNamed(TypeId base) {
  StringRef name = lexer.takeWord();
  if (name.empty())
    return lexer.expected(base ? "the name of a member type" : "a type");
  if (std::optional<GenericParameter> parameter = parsePositionalName(name);
      parameter && !base)
    return context.getParameter(*parameter);

  // A layout such as `_Trivial(64, 8)`, or an empty list of pack arguments.
  size_t suffix = 0;
  if (lexer.atAdjacent('(') && name.starts_with("_Trivial"))
    suffix = 1 + std::strspn(lexer.position(), "(0123456789, ");
  else if (lexer.atAdjacent('<') && lexer.peekSecond() == '>')
    suffix = 2;
  if (suffix && suffix <= lexer.rest().size())
    name = StringRef(name.data(), name.size() + lexer.take(suffix).size());

  if (!base && !lexer.atAdjacent('<'))
    return context.getNamed(context.getName(name));

  size_t mark = pending.size();
  if (base)
    pending.push_back(base);
  if (lexer.atAdjacent('<') && !parseBracketed(&TypeParser::parseType, '>'))
    return {};
  return makeFromPending(base ? TypeKind::Member : TypeKind::Named,
                         context.getName(name).index, mark);
}

/// tuple    ::= '(' (element (',' element)*)? ')'
/// function ::= tuple 'async'? ('rethrows' | 'throws' ('(' type ')')?)? '->'
/// type
TypeId TypeParser::parseTupleOrFunction() {
  // Room for a function's result and thrown type.
  size_t mark = pending.size();
  pending.append(2, TypeId());
  if (!parseBracketed(&TypeParser::parseTupleElement, ')'))
    return {};

  uint32_t effects = lexer.consumeKeyword("async") ? uint32_t(IsAsync) : 0;
  if (lexer.consumeKeyword("rethrows")) {
    effects |= Rethrows;
  } else if (lexer.consumeKeyword("throws")) {
    effects |= Throws;
    if (lexer.consume('(')) {
      TypeId thrown = parseType();
      if (!thrown || !lexer.expect(')'))
        return {};
      pending[mark + 1] = thrown;
    }
  }
  if (!effects && !lexer.peekPastLineBreaks().starts_with("->")) {
    TypeId tuple = makeFromPending(TypeKind::Tuple, 0, mark + 2);
    pending.truncate(mark);
    return tuple;
  }

  lexer.skipLineBreaks();
  if (!lexer.expect("->"))
    return {};
  if (lexer.atLineEnd() &&
      lexer.rest().drop_front(!lexer.atEnd()).find_first_of(" \t") == 0)
    lexer.skipLineBreaks();
  TypeId result = parseType();
  if (!result)
    return {};
  pending[mark] = result;
  return makeFromPending(TypeKind::Function, effects, mark);
}

/// element ::= (identifier identifier? ':')? type
TypeId TypeParser::parseNewTupleElement() {
  const char *start = lexer.position();
  StringRef label = lexer.peekWord();
  if (label.empty() || (*label.end() != ':' && *label.end() != ' '))
    return parseType();

  lexer.take(label.size());
  StringRef name = lexer.takeWord();
  if (!lexer.consume(':')) {
    lexer.seek(start);
    return parseType();
  }
  NameId labels = name.empty() ? context.getName(label)
                               : context.getName((label + " " + name).str());
  return wrap(TypeKind::Labeled, parseType(), labels);
}

/// collection ::= '[' type ((':' | 'of') type)? ']'
TypeId TypeParser::parseCollection() {
  lexer.take(1);
  TypeId first = parseType();
  if (!first)
    return {};
  TypeKind kind = lexer.consume(':')           ? TypeKind::Dictionary
                  : lexer.consumeKeyword("of") ? TypeKind::InlineArray
                                               : TypeKind::Array;
  if (kind == TypeKind::Array)
    return lexer.expect(']') ? wrap(kind, first) : TypeId();
  TypeId second = parseType();
  return second && lexer.expect(']') ? make(kind, 0, {first, second})
                                     : TypeId();
}

/// signature ::= ('<' generic-parameters? ('where' requirements)? '>')+
TypeId TypeParser::parseSignature() {
  size_t mark = pending.size();
  do {
    if (pending.size() - mark > GenericParameter::maxDepth)
      return lexer.error(Diag::LimitExceeded, lexer.position(),
                         "the depth of this signature",
                         GenericParameter::maxDepth + 1);
    if (!lexer.expect('<'))
      return {};
    TypeId parameters = context.getList({}), requirements = parameters, clause;
    {
      Lexer::IgnoreLineBreaks inside(lexer);
      if (lexer.peek() != '>' && !lexer.atKeyword("where") &&
          !(parameters = parseGenericParameters()))
        return {};
      if (lexer.consumeKeyword("where") &&
          !(requirements = parseRequirements()))
        return {};
    }
    if (!lexer.expect('>') ||
        !(clause = make(TypeKind::Clause, 0, {parameters, requirements})))
      return {};
    pending.push_back(clause);
  } while (lexer.peek() == '<');
  return makeFromPending(TypeKind::Signature, 0, mark);
}

/// generic-parameter ::= ('each' | 'let')? identifier (':' type)?
TypeId TypeParser::parseGenericParameter() {
  TypeId parameter = parseType();
  if (!parameter || !lexer.consume(':'))
    return parameter;
  TypeId bound = parseType();
  return bound ? make(TypeKind::Conformance, 0, {parameter, bound}) : TypeId();
}

/// requirement ::= type (':' | '==') type
TypeId TypeParser::parseRequirement() {
  TypeId left = parseType();
  if (!left)
    return {};
  bool isSameType = lexer.consume("==");
  if (!isSameType && !lexer.consume(':'))
    return lexer.expected("':' or '=='");
  TypeId right = parseType();
  return right ? make(isSameType ? TypeKind::SameType : TypeKind::Conformance,
                      0, {left, right})
               : TypeId();
}

/// substitutions ::= '<' (type (',' type)*)? '>'
TypeId TypeParser::parseSubstitutions() {
  if (lexer.peek() != '<')
    return lexer.expected("'<'");
  size_t mark = pending.size();
  return parseBracketed(&TypeParser::parseType, '>')
             ? makeFromPending(TypeKind::List, 0, mark)
             : TypeId();
}

TypeId TypeParser::parseRequirements() {
  return parseList(&TypeParser::parseRequirement);
}

TypeId TypeParser::parseGenericParameters() {
  return parseList(&TypeParser::parseGenericParameter);
}

TypeId TypeParser::parseTypeList() { return parseList(&TypeParser::parseType); }
