// Reads types and generic signatures.

#ifndef WITNESS_LIB_TEXT_TYPEPARSER_H
#define WITNESS_LIB_TEXT_TYPEPARSER_H

#include "ElementCache.h"
#include "Lexer.h"
#include "witness/IR/Context.h"

namespace witness {

/// Types are read without regard to scope, so equal text gives equal types.
/// Each rule gives none after an error.
class TypeParser {
public:
  TypeParser(Context &context, Lexer &lexer)
      : context(context), lexer(lexer), seen(cacheSize(512)),
        elements(cacheSize(2048)) {}

  /// sil-type ::= '$' type
  TypeId parseSilType();
  /// The same where a `,` or a `)` is likely to follow.
  TypeId parseSilTypeInList();
  TypeId parseType();
  TypeId parseSignature();
  /// These four give a List.
  TypeId parseSubstitutions();
  TypeId parseRequirements();
  TypeId parseGenericParameters();
  TypeId parseTypeList();

private:
  /// A power of two, and small for a short text.
  size_t cacheSize(size_t most) const {
    return std::bit_ceil(std::min(lexer.rest().size() / 64, most));
  }

  using Rule = TypeId (TypeParser::*)();

  TypeId parsePrefixed();
  TypeId parseAttributed();
  TypeId parseOpened();
  TypeId parseSubstituted();
  TypeId parseGeneric();
  TypeId parseBox(TypeId signature);
  TypeId parseComposition();
  TypeId parsePostfix();
  TypeId parsePrimary();
  TypeId parseNamed(TypeId base);
  TypeId parseTupleOrFunction();
  TypeId parseTupleElement();
  TypeId parseNewTupleElement();
  /// Reads with `rule`, unless the text up to the next `,` or `)` has been
  /// read.
  TypeId parseElement(Rule rule);
  TypeId parseCollection();
  TypeId parseGenericParameter();
  TypeId parseRequirement();
  NameId parseModifier(size_t length);
  bool atKeywordModifier();

  /// Pushes what `rule` reads, separated by commas, onto `pending`.
  ParseResult parseCommaSeparated(Rule rule);
  /// The same between the bracket at the cursor and `closer`.
  ParseResult parseBracketed(Rule rule, char closer);
  TypeId parseList(Rule rule);

  /// Makes a node, unless it would pass a limit.
  TypeId make(TypeKind kind, uint32_t payload, ArrayRef<TypeId> children);
  /// The same for a last child that may have failed to parse.
  TypeId wrap(TypeKind kind, TypeId child, NameId name = NameId(0)) {
    return child ? make(kind, name.index, child) : TypeId();
  }
  /// The same for the children that were pushed since `mark`.
  TypeId makeFromPending(TypeKind kind, uint32_t payload, size_t mark);

  /// A SIL type that has been read before. Most of a module's bytes are types,
  /// and nine in ten of those are repeats. Each text has one place, and the
  /// latest keeps it, so that all stay in the processor's cache. Without it,
  /// 10,000 witnesses take 9% longer from text to text.
  struct Seen {
    const char *text = nullptr;
    uint32_t size = 0, hash = 0;
    TypeId type;
    /// How much of the text the type takes.
    uint32_t length = 0;
  };

  Context &context;
  Lexer &lexer;
  /// The children of all open nodes, so that stack frames stay small.
  SmallVector<TypeId, 32> pending;
  unsigned depth = 0;
  std::vector<Seen> seen;
  ElementCache elements;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_TYPEPARSER_H
