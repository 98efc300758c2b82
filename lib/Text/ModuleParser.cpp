// Reads a module item by item: functions, globals and witnesses here, the rest
// through the parsers beside this file.

#include "ModuleParser.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// module ::= item*
void ModuleParser::parseUntil(const char *limit, Module &target) {
  module = &target;
  for (lexer.skipLineBreaks(); lexer.position() < limit;
       lexer.skipLineBreaks()) {
    if (lexer.diagnostics.isFull()) {
      hasAllItems = false;
      return;
    }
    const char *start = lexer.position();
    if (!parseItem()) {
      hasAllItems = false;
      phrases.phrase.clear();
      skipToNextItem(start);
    }
  }
}

/// Nothing but a `sil` keyword at the start of a line is sure to start an item.
void ModuleParser::skipToNextItem(const char *failedItem) {
  if (lexer.position() != failedItem && startsSilItem(lexer.rest()))
    return;
  do {
    lexer.skipRestOfLine(lexer.position());
    if (!lexer.atEnd())
      lexer.take(1);
  } while (!lexer.atEnd() && !startsSilItem(lexer.rest()));
}

/// item ::= stage | function | global | witness | table | declaration
ParseResult ModuleParser::parseItem() {
  const char *start = lexer.position();
  Location location = lexer.location();
  if (lexer.consumeKeyword("sil"))
    return parseFunction(location);
  if (lexer.consumeKeyword("sil_differentiability_witness"))
    return parseWitness(location);
  if (lexer.consumeKeyword("sil_global"))
    return parseGlobal(location);
  if (lexer.consumeKeyword("sil_stage"))
    return parseStage(start);
  for (uint8_t kind = 0; kind <= uint8_t(lastTableKind); ++kind) {
    if (!lexer.consumeKeyword(spell(TableKind(kind))))
      continue;
    Table table{.kind = TableKind(kind), .location = location};
    if (!tables.parse(table))
      return false;
    module->add(table);
    return true;
  }
  if (lexer.consume(';'))
    return true;

  Declaration declaration;
  if (!declarations.parse(declaration))
    return false;
  module->add(declaration);
  return true;
}

/// stage ::= 'sil_stage' ('raw' | 'canonical' | 'lowered')
ParseResult ModuleParser::parseStage(const char *start) {
  for (Stage stage : {Stage::Raw, Stage::Canonical, Stage::Lowered}) {
    if (!lexer.consumeKeyword(spell(stage)))
      continue;
    if (std::exchange(module->stage, stage) != Stage::Unspecified)
      lexer.diagnostics.report(Diag::RepeatedStage, lexer.locationOf(start))
          .note({}, "swiftc prints one module for each source file, unless it "
                    "is given -wmo");
    return true;
  }
  return lexer.expected("'raw', 'canonical' or 'lowered'");
}

ParseResult ModuleParser::parseLinkage(Linkage &linkage) {
  StringRef word = lexer.peekWord();
  std::optional<Linkage> parsed = witness::parseLinkage(word);
  if (!parsed)
    return lexer.error(Diag::UnknownLinkage, lexer.position(), word);
  linkage = *parsed;
  lexer.takeWord();
  return true;
}

/// function-ref ::= '@' symbol-name ':' sil-type
ParseResult ModuleParser::parseFunctionRef(FunctionRef &reference) {
  lexer.skipLineBreaks();
  StringRef name = lexer.peek() == '@' ? lexer.peekSymbol() : StringRef();
  if (name.empty())
    return lexer.expected("a symbol such as '@name'");
  reference.location = lexer.location();
  Context::HashedName hashed = context.hashName(name);
  lexer.take(1 + name.size());
  lexer.skipLineBreaks();
  if (!lexer.expect(':'))
    return false;
  lexer.skipLineBreaks();
  reference.type = types.parseSilType();
  reference.name = context.getName(hashed);
  return reference.type;
}

/// symbol-header ::= linkage? flags function-ref ('!function_entry_count' '('
/// number ')')?
ParseResult ModuleParser::parseSymbolHeader(Symbol &symbol) {
  FunctionRef reference;
  if (!parseLinkage(symbol.linkage) || !phrases.parseFlags() ||
      !parseFunctionRef(reference))
    return false;
  if (lexer.peek() == '!') {
    phrases.addSpace();
    if (!lexer.expect("!function_entry_count") || !lexer.expect('('))
      return false;
    if (!llvm::isDigit(lexer.peek()))
      return lexer.expected("a count");
    phrases.phrase.add("!function_entry_count(")
        .add(OperandKind::Literal, context.getName(lexer.takeWord()))
        .add(')');
    if (!lexer.expect(')'))
      return false;
  }
  symbol.attributes = phrases.finish();
  symbol.name = reference.name;
  symbol.type = reference.type;
  return true;
}

bool ModuleParser::atOpeningBrace() {
  lexer.skipLineBreaks();
  return lexer.peek() == '{';
}

/// function ::= 'sil' symbol-header body?
ParseResult ModuleParser::parseFunction(Location location) {
  Function function;
  function.location = location;
  if (!parseSymbolHeader(function))
    return false;
  // After an error the rest of the module can still refer to the function.
  if (atOpeningBrace() && !bodies.parse(function.body, function.effects))
    function.linkage = Linkage::Default;
  module->add(function);
  return true;
}

/// global ::= 'sil_global' symbol-header ('=' body)?
ParseResult ModuleParser::parseGlobal(Location location) {
  Global global;
  global.location = location;
  if (!parseSymbolHeader(global))
    return false;
  if (lexer.consume('=')) {
    if (!atOpeningBrace())
      return lexer.expect('{');
    ArrayRef<NameId> effects;
    if (bodies.parse(global.body, effects) && !effects.empty())
      lexer.diagnostics.report(Diag::Expected, location,
                               "the instructions of an initializer", "effects");
  }
  module->add(global);
  return true;
}

/// Consumes `[flag`, if that comes next.
bool ModuleParser::consumeFlag(StringRef flag) {
  lexer.skipLineBreaks();
  const char *start = lexer.previousEnd();
  if (!lexer.consume('['))
    return false;
  if (lexer.consumeKeyword(flag))
    return true;
  lexer.seek(start);
  lexer.skipLineBreaks();
  return false;
}

/// indices ::= '[' keyword number* ']'
IndexSubsetId ModuleParser::parseIndices(StringRef keyword) {
  if (!consumeFlag(keyword)) {
    lexer.consume('[');
    return lexer.expected(("'[" + keyword + " ...]'").str());
  }
  const char *start = lexer.position();
  SmallVector<uint32_t> indices;
  while (!lexer.consume(']')) {
    if (lexer.peekWord().getAsInteger(10, indices.emplace_back()))
      return lexer.expected("an index or ']'");
    lexer.takeWord();
    lexer.consume(',');
  }
  IndexSubsetId subset = context.getIndexSubset(indices);
  if (context[subset].size() != indices.size()) {
    llvm::sort(indices);
    lexer.error(Diag::RepeatedIndex, start,
                *std::adjacent_find(indices.begin(), indices.end()));
  }
  return subset;
}

/// configuration ::= ('[' kind ']')? indices indices
///                   (signature | '[' 'where' requirements ']')?
ParseResult ModuleParser::parseConfiguration(Witness &witness) {
  Configuration &configuration = witness.configuration;
  using enum DifferentiabilityKind;
  witness.uses2019Spelling =
      llvm::none_of(std::array{Reverse, Forward, Normal, Linear},
                    [&](DifferentiabilityKind kind) {
                      configuration.kind = kind;
                      return consumeFlag(spell(kind));
                    });
  if (witness.uses2019Spelling)
    configuration.kind = Reverse;
  else if (!lexer.expect(']'))
    return false;

  if (!(configuration.parameters = parseIndices("parameters")) ||
      !(configuration.results = parseIndices("results")))
    return false;
  if (consumeFlag("where"))
    return (witness.whereClause = types.parseRequirements()) &&
           lexer.expect(']');
  return lexer.peek() != '<' ||
         (configuration.signature = types.parseSignature());
}

/// derivatives ::= '{' ('jvp' ':' function-ref)? ('vjp' ':' function-ref)? '}'
ParseResult ModuleParser::parseDerivatives(Witness &witness) {
  return parseBracedLines(lexer, [&]() -> ParseResult {
    bool isJvp = lexer.atKeyword("jvp") && !witness.jvp && !witness.vjp;
    if (!isJvp && (!lexer.atKeyword("vjp") || witness.vjp))
      return lexer.expected(witness.vjp   ? "'}'"
                            : witness.jvp ? "'vjp:' or '}'"
                                          : "'jvp:', 'vjp:' or '}'");
    lexer.takeWord();
    FunctionRef derivative;
    if (!lexer.expect(':') || !parseFunctionRef(derivative))
      return false;
    (isJvp ? witness.jvp : witness.vjp) = derivative;
    return true;
  });
}

/// witness ::= 'sil_differentiability_witness' linkage? '[serialized]'?
///             '[default]'? configuration function-ref derivatives?
ParseResult ModuleParser::parseWitness(Location location) {
  Witness witness;
  witness.location = location;
  if (!parseLinkage(witness.linkage))
    return false;
  if ((witness.isSerialized = consumeFlag("serialized")) && !lexer.expect(']'))
    return false;
  if ((witness.isDefault = consumeFlag("default")) && !lexer.expect(']'))
    return false;
  if (!parseConfiguration(witness) || !parseFunctionRef(witness.original))
    return false;

  if (witness.whereClause) {
    Signature signature =
        Signature::decode(context, signatureOf(context, witness.original.type));
    if (signature.parameterLists.empty())
      signature.parameterLists.push_back(context.getList({}));
    llvm::append_range(signature.requirements,
                       context[witness.whereClause].children());
    witness.configuration.signature = signature.encode(context);
    if (context[witness.configuration.signature].exceedsLimits())
      return lexer.error(Diag::LimitExceeded, lexer.previousEnd(),
                         "the nesting of this type", limits::typeDepth);
  }
  // A witness whose derivatives have errors still has its key.
  if ((witness.isDefinition = atOpeningBrace()))
    (void)parseDerivatives(witness);
  module->add(witness);
  return true;
}
