// The stack machine that runs the table of rules over a symbol.

#ifndef WITNESS_LIB_MANGLE_PARSER_H
#define WITNESS_LIB_MANGLE_PARSER_H

#include "Rules.h"
#include "witness/Mangle/Demangler.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"

#include <algorithm>

namespace witness::mangle {

/// Drops `$s` or a like prefix from `symbol`. False if it has none.
bool consumePrefix(llvm::StringRef &symbol);

/// A symbol is a postfix program. Each operator takes its operands from a stack
/// and leaves one node there, so nesting in the symbol needs no recursion.
///
/// A function that fails returns null and sets `failed`, which ends the run. A
/// null result alone only means that something optional is absent.
class Parser {
public:
  /// Reads a whole symbol, or returns null.
  const Node *parseSymbol(llvm::StringRef symbol, SymbolForms forms);

  /// The same for symbols that come in families, as a function is followed by
  /// its derivatives and thunks: one that extends the last to be read in full
  /// is read from where that ended. The tree points into a copy. Without this,
  /// printing 10,000 stored witnesses takes 6% longer.
  const Node *parseRelatedSymbol(llvm::StringRef symbol, SymbolForms forms);

  /// Reads text without a prefix into the one node that it must describe.
  const Node *parseBody(llvm::StringRef body);

  /// What text that went on from the last body could refer back to.
  llvm::ArrayRef<const Node *> getSubstitutions() const {
    return substitutions;
  }
  llvm::ArrayRef<llvm::StringRef> getWords();

  /// The text that the offsets in the last tree count from.
  llvm::StringRef getBody() const { return {start, size_t(end - start)}; }

private:
  using Nodes = llvm::ArrayRef<const Node *>;
  using NodeVector = llvm::SmallVector<const Node *, 8>;

  /// The state at the end of a symbol that others may extend.
  struct Stem {
    const Node *root = nullptr;
    size_t length = 0, work = 0;
    size_t numSubstitutions = 0, numTexts = 0, numSplitTexts = 0, numWords = 0;
  };

  // Parser.cpp
  bool resumeAfterStem(llvm::StringRef body);
  void reset(llvm::StringRef body);
  const Node *run();
  void applyRule(const Rule &rule);
  const Node *parseUnprefixed(llvm::StringRef symbol);
  const Node *parseForeign(llvm::StringRef symbol, size_t operatorOffset);

  // Identifiers.cpp
  void readIdentifier();
  llvm::StringRef readLiteral();
  llvm::StringRef readPunycode();
  llvm::StringRef readWithWords();
  void readBackReferences();
  bool readStandardType();
  void pushRepeated(const Node *node, uint32_t count);
  const Node *readOperatorName();
  const Node *readLocalName();

  // Operands.cpp
  const Node *popOperand(Operand operand, const Node *following);
  const Node *popModule();
  const Node *popContext();
  const Node *popProtocol();
  const Node *popOriginal();
  const Node *popLabels(const Node *type);
  const Node *popNameList();
  const Node *popTupleElement();
  const Node *popParameters();
  const Node *popFunction();
  const Node *popBoxFields();
  const Node *popMemberName();
  const Node *popMemberPath();
  const Node *makeMemberType(const Node *base, Nodes names);
  const Node *popDeclaredConformance();
  const Node *popGenericArguments();
  const Node *popBoundGeneric();
  const Node *bind(const Node *declaration, Nodes levels,
                   const Node *conformances);
  template <typename Predicate>
  const Node *popWhile(Predicate predicate);
  template <typename PopElement>
  const Node *popList(PopElement popElement, NodeKind kind = NodeKind::List);

  // Immediates.cpp
  const Node *readImmediate(Operand operand);
  const Node *readChoice(llvm::ArrayRef<Choice> choices);
  uint32_t readNatural();
  uint32_t readIndex();
  const Node *readParameter();
  const Node *readMemberType(const Node *base, bool isPath);
  const Node *readParameterCounts();
  const Node *readLayout();
  const Node *readMask(char terminator);
  void skipArgumentChange();

  // LoweredFunctions.cpp
  const Node *readLoweredFunction();
  const Node *readLoweredAttributes();
  const Node *readConvention(llvm::ArrayRef<Choice> conventions,
                             llvm::ArrayRef<Choice> flags);

  std::nullptr_t fail() {
    failed = true;
    return nullptr;
  }
  const Node *require(const Node *node) { return node ? node : fail(); }

  /// Accounts for work that the length of the symbol does not bound.
  bool spend(size_t amount) {
    work += amount;
    failed |= work > maxWork;
    return !failed;
  }

  llvm::StringRef rest() const { return {cursor, size_t(end - cursor)}; }
  char peek() const { return cursor == end ? '\0' : *cursor; }
  char next() { return cursor == end ? '\0' : *cursor++; }
  bool consume(char c) { return peek() == c && next(); }
  void expect(char c) { failed |= !consume(c); }
  llvm::StringRef takeAnyOf(llvm::StringRef characters) {
    llvm::StringRef taken =
        rest().take_while([&](char c) { return characters.contains(c); });
    cursor += taken.size();
    return taken;
  }

  const Node *popIf(NodeKind kind) {
    return !stack.empty() && stack.back()->kind == kind ? stack.pop_back_val()
                                                        : nullptr;
  }
  const Node *popIf(bool (Node::*test)() const) {
    return !stack.empty() && (stack.back()->*test)() ? stack.pop_back_val()
                                                     : nullptr;
  }
  const Node *popType() { return require(popIf(&Node::isType)); }

  Node *makeLeaf(NodeKind kind, llvm::StringRef text, uint32_t number = 0) {
    return new (arena.Allocate<Node>()) Node{kind, 0, 0, number, text, {}};
  }
  Node *make(NodeKind kind, llvm::StringRef phrase, Nodes children,
             uint8_t traits = 0) {
    // The children follow the node, so that one allocation serves both.
    auto *node = static_cast<Node *>(arena.Allocate(
        sizeof(Node) + children.size() * sizeof(void *), alignof(Node)));
    auto *copy = reinterpret_cast<const Node **>(node + 1);
    uint16_t height = 0;
    for (size_t i = 0; i < children.size(); ++i) {
      copy[i] = children[i];
      if (children[i])
        height = std::max<uint16_t>(height, children[i]->height + 1);
    }
    failed |= height > maxTreeHeight;
    return new (node)
        Node{kind, traits, height, 0, phrase, {copy, children.size()}};
  }
  const Node *makeList(Nodes elements) {
    return make(NodeKind::List, "", elements);
  }
  const Node *makePhrase(llvm::StringRef phrase, Nodes children = {}) {
    return make(NodeKind::Phrase, phrase, children);
  }
  const Node *makeNumber(uint32_t value) {
    return makeLeaf(NodeKind::Number, "", value);
  }

  const char *start = nullptr;
  const char *cursor = nullptr;
  const char *end = nullptr;
  bool failed = false;
  size_t work = 0;

  /// A reset keeps the first slab, which is enough for nearly every symbol.
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 14> arena;
  llvm::SmallVector<const Node *, 32> stack;
  llvm::SmallVector<const Node *, 32> substitutions;
  /// Few symbols refer to words, so text is split into them only on demand.
  llvm::SmallVector<llvm::StringRef, 16> texts;
  size_t numSplitTexts = 0;
  llvm::SmallVector<llvm::StringRef, 26> words;

  /// Where the last operator without immediates ended. Any other token may take
  /// in what follows it.
  const char *closedOperatorEnd = nullptr;
  Stem stem;
  std::array<char, 1024> related;
};

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_PARSER_H
