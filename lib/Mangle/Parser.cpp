// The main loop of the parser, and the forms that a whole symbol can take.

#include "Parser.h"

#include "Punycode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace witness::mangle {

bool consumePrefix(StringRef &symbol) {
  StringRef text = symbol;
  // Mach-O puts an underscore before every symbol.
  text.consume_front("_");
  if (!text.consume_front("$s") && !text.consume_front("$S") &&
      !text.consume_front("$e") && !text.consume_front("@__swiftmacro_"))
    return false;
  symbol = text;
  return true;
}

static const Node *asSymbol(const Node *root) {
  return root && (root->isType() || root->isEntity() || root->isGlobal())
             ? root
             : nullptr;
}

const Node *Parser::parseSymbol(StringRef symbol, SymbolForms forms) {
  if (symbol.size() > maxSymbolLength)
    return nullptr;
  if (!consumePrefix(symbol))
    return forms == SymbolForms::Linker ? parseUnprefixed(symbol) : nullptr;
  return asSymbol(parseBody(symbol));
}

const Node *Parser::parseRelatedSymbol(StringRef symbol, SymbolForms forms) {
  StringRef body = symbol;
  if (!consumePrefix(body) || body.size() > related.size())
    return parseSymbol(symbol, forms);
  if (resumeAfterStem(body))
    return asSymbol(run());

  llvm::copy(body, related.data());
  const Node *root = parseBody({related.data(), body.size()});
  if (root && closedOperatorEnd == end)
    stem = {root,         body.size(),   work,        substitutions.size(),
            texts.size(), numSplitTexts, words.size()};
  return asSymbol(root);
}

bool Parser::resumeAfterStem(StringRef body) {
  constexpr size_t maxArenaSize = 1 << 13;
  if (!stem.root || !body.starts_with({related.data(), stem.length}) ||
      arena.getBytesAllocated() > maxArenaSize)
    return false;
  // The last operators of the stem may be the start of a longer one now.
  for (size_t back = 1; back < maxSpellingLength && back <= stem.length; ++back)
    if (const Rule *rule = findRule(body.drop_front(stem.length - back));
        rule && rule->spelling.size() > back)
      return false;

  cursor = related.data() + stem.length;
  end = llvm::copy(body.drop_front(stem.length), related.data() + stem.length);
  failed = false;
  work = stem.work;
  stack.assign(1, stem.root);
  substitutions.truncate(stem.numSubstitutions);
  texts.truncate(stem.numTexts);
  numSplitTexts = stem.numSplitTexts;
  words.truncate(stem.numWords);
  return true;
}

const Node *Parser::parseBody(StringRef body) {
  reset(body);
  return run();
}

void Parser::reset(StringRef body) {
  start = cursor = body.begin();
  end = body.end();
  failed = false;
  work = 0;
  arena.Reset();
  stack.clear();
  substitutions.clear();
  texts.clear();
  numSplitTexts = 0;
  closedOperatorEnd = nullptr;
  stem.root = nullptr;
  words.clear();
}

const Node *Parser::run() {
  // LLVM appends suffixes such as `.resume.0`, which say nothing of the name.
  while (cursor != end && *cursor != '.' && !failed) {
    if (llvm::isDigit(*cursor))
      readIdentifier();
    else if (*cursor == 'A')
      readBackReferences();
    else if (*cursor == 'S' && readStandardType())
      continue;
    else if (const Rule *rule = findRule(rest()))
      applyRule(*rule);
    else
      fail();
  }
  return !failed && stack.size() == 1 ? stack.back() : nullptr;
}

void Parser::applyRule(const Rule &rule) {
  cursor += rule.spelling.size();
  // Marks such as `_` are common enough to have a short path.
  if (rule.operands[0] == Operand::None) {
    Node *leaf = makeLeaf(rule.kind, rule.phrase);
    leaf->traits = rule.traits;
    stack.push_back(leaf);
    return;
  }

  // Immediates are read forwards, and then the stack is unwound backwards.
  const Node *operands[maxOperands + 1] = {};
  size_t count = rule.numOperands;
  for (size_t i = rule.numStacked; i < count; ++i)
    operands[i] = readImmediate(rule.operands[i]);
  if (rule.numStacked == count)
    closedOperatorEnd = cursor;
  for (size_t i = rule.numStacked; i-- > 0 && !failed;)
    operands[i] = popOperand(rule.operands[i], operands[i + 1]);
  if (failed)
    return;

  const Node *result = operands[0];
  if (!(rule.traits & Forwarding)) {
    Node *node = make(rule.kind, rule.phrase, {operands, count}, rule.traits);
    node->number = cursor - start;
    result = node;
  }
  if (rule.traits & Substitutable)
    substitutions.push_back(result);
  stack.push_back(result);
}

/// Finds the operator in a symbol that ends like `WJrSUpSr` or `TJfSpSr`.
static size_t findAutoDiffOperator(StringRef symbol) {
  for (StringRef terminator : {"r", "p"}) {
    if (!symbol.consume_back(terminator))
      return StringRef::npos;
    symbol = symbol.rtrim("SU");
  }
  if (symbol.empty())
    return StringRef::npos;
  symbol = symbol.drop_back();
  if (!symbol.consume_back("WJ") && !symbol.consume_back("TJ"))
    return StringRef::npos;
  return symbol.size();
}

const Node *Parser::parseUnprefixed(StringRef symbol) {
  size_t offset = findAutoDiffOperator(symbol);
  if (offset == StringRef::npos || offset == 0)
    return nullptr;
  // Only witnesses lose their prefix.
  if (symbol[offset] == 'W') {
    const Node *root = parseBody(symbol.drop_front(symbol.starts_with("_")));
    if (root && root->kind == NodeKind::Witness)
      return root;
  }
  return parseForeign(symbol, offset);
}

const Node *Parser::parseForeign(StringRef symbol, size_t operatorOffset) {
  // A digit starts a mangled name that could not be read, never a C name.
  if (llvm::isDigit(symbol[symbol.starts_with("_")]) || symbol.contains('$') ||
      !llvm::all_of(symbol, isSymbolCharacter))
    return nullptr;

  size_t totalWork = 0;
  auto parseAfterName = [&](size_t length) {
    reset(symbol);
    cursor += length;
    stack.push_back(
        makeLeaf(NodeKind::ForeignName, symbol.take_front(length), length));
    const Node *root = run();
    totalWork += work + (cursor - start - length) + 1;
    return root && root->isAutoDiff() &&
                   root->child(0)->kind == NodeKind::ForeignName
               ? root
               : nullptr;
  };

  // Nothing marks where the name ends and a signature starts. Any name can end
  // in the `l` of an empty signature, so only one with requirements counts.
  StringRef head = symbol.take_front(operatorOffset);
  if (head.ends_with("l") && head.contains('R')) {
    for (size_t length = 1; length < operatorOffset; ++length) {
      const Node *root = parseAfterName(length);
      if (root && root->child(1) && !root->child(1)->child(0)->children.empty())
        return root;
      if (totalWork > maxWork)
        return nullptr;
    }
  }
  return parseAfterName(operatorOffset);
}

} // namespace witness::mangle
