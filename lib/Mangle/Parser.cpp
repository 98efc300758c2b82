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

const Node *Parser::parseSymbol(StringRef symbol, SymbolForms forms) {
  if (symbol.size() > maxSymbolLength)
    return nullptr;
  if (!consumePrefix(symbol))
    return forms == SymbolForms::Linker ? parseUnprefixed(symbol) : nullptr;
  const Node *root = parseBody(symbol);
  if (!root || !(root->isType() || root->isEntity() || root->isGlobal()))
    return nullptr;
  return root;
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
  unsplitText.clear();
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
  size_t count = 0, stackedCount = 0;
  for (; count < maxOperands && rule.operands[count] != Operand::None;
       ++count) {
    if (rule.operands[count] < Operand::FirstImmediate)
      ++stackedCount;
    else
      operands[count] = readImmediate(rule.operands[count]);
  }
  for (size_t i = stackedCount; i-- > 0 && !failed;)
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
