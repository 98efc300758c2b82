// Reads the blocks and instructions of a function or a static initializer.

#include "BodyParser.h"
#include "witness/Text/Printer.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

ParseResult witness::parseBracedLines(Lexer &lexer,
                                      function_ref<ParseResult()> parseLine) {
  const char *opening = lexer.position();
  lexer.take(1);
  bool succeeded = true;
  for (lexer.skipToStatement(); !lexer.consume('}'); lexer.skipToStatement()) {
    if (lexer.atEnd() || startsSilItem(lexer.rest()))
      return lexer.unclosedBracket(opening);
    if (lexer.diagnostics.isFull())
      return false;
    if (!parseLine()) {
      succeeded = false;
      lexer.skipRestOfLine(lexer.previousEnd());
    }
  }
  return succeeded;
}

BodyParser::BodyParser(Context &context, Lexer &lexer, TypeParser &types,
                       PhraseParser &phrases, const ParseOptions &options)
    : context(context), lexer(lexer), types(types), phrases(phrases),
      options(options), builder(context) {
  locals.parseTransform = [this] { return parseTransform(); };
}

/// transform ::= 'transform' ('{' block '}' | '{' '...' '}')
///
/// The block rebuilds a variable for the debugger. It has names of its own and
/// never runs, so it is kept as text.
NameId BodyParser::parseTransform() {
  if (constexpr StringRef elided = "{ ... }"; lexer.consume(elided))
    return context.getName(elided);

  const char *opening = lexer.position();
  PhraseParser nestedPhrases(context, lexer, types);
  auto nested = std::make_unique<BodyParser>(context, lexer, types,
                                             nestedPhrases, options);
  nested->locals.parseTransform = nullptr;
  const Body *block = nullptr;
  ArrayRef<NameId> effects;
  if (!nested->parse(block, effects))
    return {};
  if (!block || block->blocks.size() != 1 || block->instructions.empty() ||
      block->instructions.back().opcode != Opcode::Return)
    return lexer.error(Diag::Expected, opening,
                       "one block that ends in 'return'", "something else");
  return context.getName("{\n" + printToString(context, *block) + "  }");
}

ParseResult BodyParser::parse(const Body *&body, ArrayRef<NameId> &effects) {
  size_t errorsBefore = lexer.diagnostics.numErrors();
  lostNames = false;
  locals.values.startBody(lexer.location());
  locals.blocks.startBody(lexer.location());
  if (parseBracedLines(lexer, [&] { return parseLine(); }) || !lostNames) {
    resolveForwardUses(locals.values);
    resolveForwardUses(locals.blocks);
  }

  bool succeeded = lexer.diagnostics.numErrors() == errorsBefore &&
                   !lexer.diagnostics.isFull();
  if (succeeded && builder.numBlocks())
    body = builder.finish();
  effects = context.copy<NameId>(effectLines);
  builder.clear();
  effectLines.clear();
  return succeeded;
}

std::string BodyParser::spellLocal(const LocalScope &scope,
                                   LocalName name) const {
  bool isValue = &scope == &locals.values;
  if (name.isNumber())
    return (isValue ? "%" : "bb") + llvm::utostr(name.number());
  return (isValue ? "%" : "") + context[name.name()].str();
}

void BodyParser::reportRedefined(const LocalScope &scope, LocalName name,
                                 const char *at) {
  lexer.diagnostics
      .report(Diag::RedefinedLocal, lexer.locationOf(at),
              &scope == &locals.values ? "value" : "block",
              spellLocal(scope, name))
      .note(scope.find(name)->location, "the first definition is here");
}

void BodyParser::resolveForwardUses(LocalScope &scope) {
  for (const LocalScope::ForwardUse &use : scope.forwardUses) {
    if (const LocalScope::Definition *definition = scope.find(use.name)) {
      // The instruction is missing if it had an error.
      if (use.operand < builder.numOperands())
        builder.setOperand(use.operand, definition->index);
    } else if (!lexer.diagnostics.isFull()) {
      lexer.diagnostics.report(Diag::UndefinedLocal, use.location,
                               &scope == &locals.values ? "value" : "block",
                               spellLocal(scope, use.name));
      // One error for each name is enough.
      scope.define(use.name, {0, use.location});
    }
  }
}

ParseResult BodyParser::parseLine() {
  if (lexer.peek() == '[' && !builder.numBlocks())
    return parseEffects();
  if (!atBlockHeader())
    return parseInstruction();
  ParseResult result = parseBlockHeader();
  lostNames |= !result;
  return result;
}

/// effects-line ::= '[' token* ']'
ParseResult BodyParser::parseEffects() {
  const char *opening = lexer.position();
  llvm::SmallString<128> text;
  while (!text.ends_with("]")) {
    if (lexer.atLineEnd() || uint8_t(lexer.peek()) < ' ')
      return lexer.unclosedBracket(opening);
    if (!text.empty() && !lexer.isAdjacent())
      text += ' ';
    text += lexer.take(std::max<size_t>(lexer.peekWord().size(), 1));
  }
  effectLines.push_back(context.getName(text));
  return true;
}

/// Only `tuple (`, and a few others, look like a label at first.
bool BodyParser::atBlockHeader() const {
  StringRef word = lexer.peekWord();
  if (word.empty())
    return false;
  char next = *skipBlanksAt(word.end());
  return next == ':' ||
         (next == '(' &&
          names::toOpcode(context.getName(word)) == Opcode::Unknown);
}

/// block-header ::= identifier ('(' (argument (',' argument)*)? ')')? ':'
ParseResult BodyParser::parseBlockHeader() {
  const char *start = lexer.position();
  LocalName label = phrases.toBlockLabel(lexer.takeWord());
  define(locals.blocks, label,
         builder.addBlock(label, lexer.locationOf(start)).index, start);
  if (lexer.consume('(') && !lexer.consume(')')) {
    do {
      lexer.skipLineBreaks();
      if (!parseBlockArgument())
        return false;
    } while (lexer.consume(','));
    lexer.skipLineBreaks();
    if (!lexer.expect(')'))
      return false;
  }
  return lexer.expect(':');
}

/// argument ::= value-name ':' ('@' identifier)* sil-type
ParseResult BodyParser::parseBlockArgument() {
  const char *start = lexer.position();
  Value argument{phrases.parseValueName()};
  if (!argument.name || !lexer.expect(':'))
    return false;
  llvm::SmallString<32> attributes;
  while (lexer.peek() == '@') {
    if (!attributes.empty())
      attributes += ' ';
    attributes += lexer.take(
        1 + Lexer::wordAt(lexer.position() + 1).split('$').first.size());
  }
  if (!attributes.empty())
    argument.attributes = context.getName(attributes);
  if (!(argument.type = types.parseSilTypeInList()))
    return false;
  define(locals.values, argument.name, builder.addArgument(argument).index,
         start);
  return true;
}

/// instruction ::= results? mnemonic phrase
ParseResult BodyParser::parseInstruction() {
  const char *start = lexer.position();
  if (!builder.numBlocks())
    builder.addBlock({}, lexer.location());
  if (addRememberedInstruction())
    return true;
  if (!parseResults()) {
    lostNames = true;
    return false;
  }
  ParseResult result = parseOperation(start);
  phrases.phrase.clear();
  return result;
}

bool BodyParser::addRememberedInstruction() {
  const char *start = lexer.position();
  const LineCache::Entry *entry = lines.find(start, lexer.textEnd());
  if (!entry)
    return false;
  lexer.seek(lines.end);
  if (!lexer.atLineEnd() || continuesLine(lexer.peekPastLineBreaks())) {
    lexer.seek(start);
    return false;
  }

  Instruction added = builder.addInstruction(
      entry->opcode, entry->shape, entry->numResults, lexer.locationOf(start));
  const LineCache::NumberedValue *value = lines.values.begin();
  for (unsigned result = 0; result < entry->numResults; ++result, ++value) {
    define(locals.values, value->name, added.result(result).index, value->at);
    builder.addResult(value->name);
  }
  uint32_t *operands = builder.addOperands(entry->operands.size());
  llvm::copy(entry->operands, operands);
  for (uint32_t position : entry->valuePositions) {
    operands[position] = phrases.resolve(
        locals.values, value->name, added.firstOperand + position, value->at);
    ++value;
  }
  return true;
}

/// results ::= (value-name | '(' (value-name (',' value-name)*)? ')') '='
ParseResult BodyParser::parseResults() {
  results.clear();
  bool isList = lexer.consume('(');
  if (!isList && lexer.peek() != '%')
    return true;
  while (lexer.peek() != ')' &&
         (results.empty() || (isList && lexer.consume(',')))) {
    const char *start = lexer.position();
    if (results.size() == limits::instructionResults)
      return lexer.error(Diag::LimitExceeded, start, "the number of results",
                         limits::instructionResults);
    LocalName name = phrases.parseValueName();
    if (!name)
      return false;
    define(locals.values, name, builder.numValues() + results.size(), start);
    results.push_back(name);
  }
  return (!isList || lexer.expect(')')) && lexer.expect('=');
}

ParseResult BodyParser::parseOperation(const char *start) {
  const char *mnemonicStart = lexer.position();
  if (!isIdentifierCharacter(lexer.peek()) || llvm::isDigit(lexer.peek()))
    return lexer.expected("an instruction");
  StringRef mnemonic = lexer.takeWord();
  Opcode opcode = names::toOpcode(context.getName(mnemonic));
  if (opcode == Opcode::Unknown) {
    if (!options.allowUnknownInstructions) {
      Diagnostic &error = lexer.diagnostics.report(
          Diag::UnknownOpcode, lexer.locationOf(mnemonicStart), mnemonic);
      if (StringRef suggestion = suggestMnemonic(mnemonic); !suggestion.empty())
        error.message += "; did you mean '" + suggestion.str() + "'?";
      error.note({}, "if it is from a newer compiler, "
                     "--allow-unknown-instructions reads it");
      return false;
    }
  }

  locals.firstOperand = builder.numOperands();
  if (!phrases.parseOperandsOf(opcode, locals))
    return false;
  StringRef text = phrases.phrase.shapeText();
  ShapeId shape = opcode == Opcode::Unknown
                      ? context.getShape(joinMnemonic(mnemonic, text))
                      : context.getShape(text);
  if (!checkSyntax(opcode, shape, mnemonicStart))
    return false;
  lines.remember(opcode, results.size(), context[shape], shape,
                 phrases.phrase.operands, lexer.previousEnd());
  builder.addInstruction(opcode, shape, phrases.phrase.operands, results,
                         lexer.locationOf(start));
  return true;
}

ParseResult BodyParser::checkSyntax(Opcode opcode, ShapeId shape,
                                    const char *at) {
  const OpcodeInfo &info = infoOf(opcode);
  if (!info.allowsResults(results.size()))
    return lexer.error(Diag::WrongResultCount, at, info.mnemonic,
                       results.size() == 1
                           ? "a result"
                           : llvm::utostr(results.size()) + " results");
  if (validForms.contains({opcode, shape}))
    return true;
  if (!matchesSyntax(opcode, context[shape].text))
    return lexer.error(
        Diag::MalformedInstruction, at, info.mnemonic,
        StringRef((info.mnemonic + " " + info.syntax).str()).rtrim());
  validForms.insert({opcode, shape});
  return true;
}
