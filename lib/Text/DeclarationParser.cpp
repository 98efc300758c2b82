// Reads Swift declarations.

#include "DeclarationParser.h"
#include "PhraseParser.h"
#include "SwiftLiterals.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;

static std::optional<DeclarationKind> classifyKeyword(StringRef word) {
  using enum DeclarationKind;
  static constexpr std::pair<StringRef, DeclarationKind> keywords[] = {
      {"func", Other},          {"var", Variable},
      {"let", Variable},        {"init", Other},
      {"deinit", Other},        {"subscript", Other},
      {"case", Case},           {"typealias", TypeAlias},
      {"struct", Struct},       {"enum", Enum},
      {"class", Class},         {"actor", Class},
      {"protocol", Protocol},   {"import", Import},
      {"extension", Extension}, {"associatedtype", AssociatedType},
      {"operator", Other},      {"macro", Other},
      {"using", Other},         {"precedencegroup", Other}};
  for (auto [keyword, kind] : keywords)
    if (keyword == word)
      return kind;
  return std::nullopt;
}

static uint8_t classifyModifierWord(StringRef word) {
  if (word == "public" || word == "open" || word == "package")
    return IsExported;
  return llvm::StringSwitch<uint8_t>(word)
      .Case("@_hasStorage", IsStored)
      .Case("@sil_stored", IsStored)
      .Case("static", IsStatic)
      .Case("class", IsStatic)
      .Case("@noDerivative", IsNoDerivative)
      .Case("indirect", IsIndirect)
      .Case("weak", IsWeak)
      .Case("@frozen", IsFrozen)
      .Case("@_fixed_layout", IsFrozen)
      .Case("@usableFromInline", IsExported)
      .Default(0);
}

/// declaration ::= (attribute | modifier)* declaration-keyword token*
///                 ('{' declaration* '}')?
ParseResult DeclarationParser::parse(Declaration &declaration, unsigned depth) {
  const char *start = lexer.position();
  declaration.location = lexer.location();
  if (!parseKeyword(declaration))
    return false;
  const char *keywordEnd = lexer.previousEnd();
  {
    llvm::SaveAndRestore quiet(lexer.isSpeculating, true);
    understand(declaration);
  }

  lexer.seek(start);
  if (!copyText(keywordEnd, declaration.hasMembers(), depth))
    return false;
  declaration.text = context.getName(text);
  return declaration.hasMembers() ? parseMembers(declaration, depth) : true;
}

/// Reads up to and including the keyword, and sets the kind and the flags.
ParseResult DeclarationParser::parseKeyword(Declaration &declaration) {
  // A macro expansion, such as `#warning("...")`.
  if (lexer.peek() == '#' && llvm::isAlpha(lexer.peekSecond())) {
    lexer.take(1);
    return true;
  }

  const char *start = lexer.position();
  while (true) {
    bool isAttribute = lexer.peek() == '@';
    StringRef name = Lexer::wordAt(lexer.position() + isAttribute);
    if (name.empty() || startsSilItem(lexer.rest()))
      break;
    StringRef word = lexer.take(isAttribute + name.size());
    // `class` also makes a member static.
    StringRef next = lexer.peekWord();
    bool isModifier =
        word == "class" &&
        (classifyKeyword(next) || (!next.empty() && llvm::isLower(next[0]) &&
                                   llvm::isLower(*skipBlanksAt(next.end()))));
    if (std::optional<DeclarationKind> kind = classifyKeyword(word);
        kind && !isModifier) {
      declaration.kind = *kind;
      return true;
    }
    // `public(set)` says nothing of who can see the declaration.
    if (!lexer.atAdjacent('('))
      declaration.flags |= classifyModifierWord(word);
    if (!skipArguments())
      return false;
    if (isAttribute)
      lexer.skipLineBreaks();
  }
  lexer.seek(start);
  return lexer.expected("a SIL item or a Swift declaration");
}

/// Skips all that touches the name of an attribute or a modifier, as in
/// `@Outer.Wrapper<Int>(limit: 1)`.
ParseResult DeclarationParser::skipArguments() {
  text.clear();
  openBrackets.clear();
  for (int angles = 0; !lexer.atEnd();) {
    if (openBrackets.empty() &&
        (lexer.atLineEnd() || (angles <= 0 && !lexer.isAdjacent())))
      return true;
    lexer.skipLineBreaks();
    if (openBrackets.empty())
      angles +=
          (lexer.peek() == '<') - (lexer.peek() == '>' && !text.ends_with("-"));
    if (!copyToken())
      return false;
  }
  return true;
}

/// Fills in the fields that follow the keyword, as far as they parse.
void DeclarationParser::understand(Declaration &declaration) {
  switch (declaration.kind) {
  case DeclarationKind::Other:
    return;
  case DeclarationKind::Case:
    return understandCases(declaration);
  case DeclarationKind::Extension:
    if (!(declaration.type = types.parseType()))
      return;
    break;
  case DeclarationKind::Import:
    // As in `import struct Foundation.Date`.
    if (classifyKeyword(lexer.peekWord()))
      lexer.takeWord();
    [[fallthrough]];
  default:
    if (lexer.peekWord().empty())
      return;
    declaration.name = context.getName(lexer.takeWord());
  }

  if (declaration.kind == DeclarationKind::Variable) {
    TypeId type = lexer.consume(':') ? types.parseType() : TypeId();
    // With `var x: A, y: B`, one type is not the whole truth.
    declaration.type = lexer.peek() == ',' ? TypeId() : type;
    if (lexer.peek() != '{')
      declaration.flags |= IsStored;
    return;
  }

  if (lexer.consume('<') &&
      !((declaration.parameters = types.parseGenericParameters()) &&
        lexer.consume('>')))
    return;
  if (lexer.consume(':') && !(declaration.inherited = types.parseTypeList()))
    return;
  if (lexer.consume('=') && !(declaration.type = types.parseType()))
    return;
  if (lexer.peekPastLineBreaks().starts_with("where "))
    lexer.skipLineBreaks();
  if (lexer.consumeKeyword("where"))
    declaration.requirements = types.parseRequirements();
}

/// cases ::= identifier tuple? ('=' literal)? (',' cases)?
void DeclarationParser::understandCases(Declaration &declaration) {
  SmallVector<TypeId> cases;
  do {
    lexer.skipLineBreaks();
    StringRef name = lexer.takeWord();
    TypeId payload =
        lexer.peek() == '(' ? types.parseType() : context.getTuple({});
    if (name.empty() || !payload)
      return;
    cases.push_back(
        context.getType(TypeKind::Labeled, context.getName(name), payload));
    if (lexer.consume('='))
      while (!lexer.atLineEnd() && !StringRef(",;}").contains(lexer.peek()))
        if (!copyToken())
          return;
  } while (lexer.consume(','));
  if (TypeId list = context.getList(cases); !context[list].exceedsLimits())
    declaration.type = list;
}

ParseResult DeclarationParser::parseMembers(Declaration &declaration,
                                            unsigned depth) {
  const char *opening = lexer.position();
  if (depth == limits::declarationDepth)
    return lexer.error(Diag::LimitExceeded, opening,
                       "the nesting of declarations", limits::declarationDepth);
  if (!lexer.expect('{'))
    return false;
  SmallVector<Declaration, 0> members;
  for (lexer.skipLineBreaks(); !lexer.consume('}'); lexer.skipLineBreaks()) {
    if (lexer.atEnd() || startsSilItem(lexer.rest()))
      return lexer.unclosedBracket(opening);
    if (!lexer.consume(';') && !parse(members.emplace_back(), depth + 1))
      return false;
  }
  declaration.members = context.copy<Declaration>(members);
  return true;
}

/// Copies a declaration into `text`, without comments and with the compiler's
/// indentation.
ParseResult DeclarationParser::copyText(const char *keywordEnd,
                                        bool stopAtBrace, unsigned depth) {
  text.clear();
  openBrackets.clear();
  while (true) {
    bool mayEnd = openBrackets.empty() && lexer.position() >= keywordEnd;
    bool startsLine = lexer.atLineEnd();
    if (startsLine) {
      StringRef next = lexer.peekPastLineBreaks();
      bool goesOn =
          next.starts_with("{") || next.starts_with("where ") ||
          next.starts_with("->") ||
          (text.ends_with(",") && !next.empty() && !startsSilItem(next));
      if (mayEnd && !goesOn)
        return true;
      lexer.skipLineBreaks();
      if (lexer.atEnd() || startsSilItem(lexer.rest()))
        return openBrackets.empty()
                   ? lexer.expected("the rest of the declaration")
                   : lexer.unclosedBracket(openBrackets.back());
    }
    char c = lexer.peek();
    if (mayEnd && (c == '}' || c == ';' || (c == '{' && stopAtBrace)))
      return true;
    if (startsLine) {
      size_t level = depth + openBrackets.size() -
                     (!openBrackets.empty() && StringRef(")]}").contains(c));
      text += '\n';
      text.append(2 * std::min<size_t>(level, limits::declarationDepth), ' ');
    } else if (!text.empty() && !lexer.isAdjacent()) {
      text += ' ';
    }
    if (!copyToken())
      return false;
  }
}

ParseResult DeclarationParser::copyToken() {
  const char *start = lexer.position();
  StringRef rest = lexer.rest();
  char c = lexer.peek();
  size_t length = lexer.peekWord().size();
  if (c == '#' || c == '"') {
    size_t hashes = rest.find_first_not_of('#');
    if (rest.substr(hashes).starts_with("\"") &&
        !(length = stringLiteralLength(rest)))
      return lexer.error(Diag::Unclosed, start, "string");
    if (rest.substr(hashes).starts_with("/") &&
        !(length = regexLiteralLength(rest)))
      return lexer.error(Diag::Unclosed, start, "regular expression");
    length = length ? length : std::min(hashes, rest.size());
  } else if (c == '/' && text.ends_with("= ")) {
    length = regexLiteralLength(rest);
  } else if (c == '(' || c == '[' || c == '{') {
    openBrackets.push_back(start);
  } else if (c == ')' || c == ']' || c == '}') {
    if (openBrackets.empty())
      return lexer.expected("the end of the declaration");
    if (char closer = closerOf(*openBrackets.pop_back_val()); c != closer)
      return lexer.expect(closer);
  } else if (uint8_t(c) < ' ') {
    return lexer.expected("the rest of the declaration");
  }
  // Line breaks in a multi-line string are the same in every file.
  llvm::copy_if(lexer.take(std::max<size_t>(length, 1)),
                std::back_inserter(text),
                [](char byte) { return byte != '\r'; });
  return true;
}
