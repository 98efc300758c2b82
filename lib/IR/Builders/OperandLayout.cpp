// Writes a shape by following the syntax column of Opcodes.def.

#include "OperandLayout.h"
#include "../Record/SyntaxNotation.h"

using namespace witness;

namespace {
class ShapeWriter {
public:
  explicit ShapeWriter(StringRef outline) : rest(outline) {}

  bool fill(StringRef pattern) {
    while (!(pattern = pattern.ltrim(' ')).empty())
      if (!fillElement(pattern))
        return false;
    return true;
  }

  /// Writes the remaining operands as they come.
  bool fillTail(bool takesKeywords) {
    int nesting = 0;
    while (!rest.empty()) {
      StringRef piece = take();
      nesting += (piece == "(") - (piece == ")");
      if (nesting < 0 || (!takesKeywords && isWordCharacter(piece[0])))
        return false;
      put(piece);
    }
    // A line that ends so would go on in the next.
    return nesting == 0 && !StringRef(shape).ends_with(",") &&
           !StringRef(shape).ends_with(":");
  }

  std::string shape;

private:
  bool fillElement(StringRef &pattern) {
    if (pattern.consume_front("..."))
      return true;
    if (pattern.consume_front("[")) {
      StringRef group = takeGroup(pattern);
      bool repeats = pattern.consume_front("*");
      while (tryFill(group) && repeats)
        ;
      return true;
    }
    StringRef token = takeToken(pattern);
    std::optional<OperandKind> kind = takeOperandKind(token, pattern);
    if (kind == OperandKind::Value && pattern.consume_front("..."))
      return fill("[%value [, %value]*]");
    if (kind)
      return accept([&](char first) {
        return first == char(*kind) || (kind == OperandKind::Number &&
                                        first == char(OperandKind::Literal));
      });
    if (token == "?") {
      takeToken(pattern);
      return accept(isWordCharacter);
    }
    put(token);
    return true;
  }

  /// An optional part is written only if it takes an operand.
  bool tryFill(StringRef group) {
    StringRef start = rest;
    size_t length = shape.size();
    if (fill(group) && rest.size() != start.size())
      return true;
    rest = start;
    shape.resize(length);
    return false;
  }

  bool accept(function_ref<bool(char)> isWanted) {
    while (rest.starts_with("["))
      put(take());
    if (rest.empty() || !isWanted(rest[0]))
      return false;
    put(take());
    return true;
  }

  StringRef take() {
    StringRef piece;
    std::tie(piece, rest) = rest.split(outlineSeparator);
    return piece;
  }

  void put(StringRef piece) {
    using enum OperandKind;
    char last = shape.empty() ? '(' : shape.back(), first = piece[0];
    bool isApplied = llvm::is_contained({Value, Block, String, Substitutions},
                                        OperandKind(last)) &&
                     (first == '(' || first == char(Substitutions));
    if (!isApplied && !StringRef("({").contains(last) &&
        !StringRef(",)}").contains(first))
      shape += ' ';
    shape += piece;
  }

  StringRef rest;
};
} // namespace

std::optional<std::string> witness::layOutOperands(Opcode opcode,
                                                   StringRef outline) {
  const OpcodeInfo &info = infoOf(opcode);
  ShapeWriter layout(outline);
  // Only a single yielded value goes without parentheses.
  bool isList =
      opcode == Opcode::Yield && outline.count(char(OperandKind::Value)) != 1;
  if (!layout.fill(isList ? "(%values...), resume ^block, unwind ^block"
                          : info.syntax) ||
      !layout.fillTail(/*takesKeywords=*/!info.isTerminator()))
    return std::nullopt;

  // The reader takes the type after a symbol as its annotation.
  const char spelled[] = {char(OperandKind::Symbol), ' ', ':', ' ',
                          char(OperandKind::Type),   0};
  if (size_t at = layout.shape.find(spelled); at != std::string::npos)
    layout.shape.replace(at + 1, 4, 1, char(OperandKind::Annotation));
  if (!matchesSyntax(opcode, layout.shape) ||
      (!info.isTerminator() && outline.contains(char(OperandKind::Block))))
    return std::nullopt;
  return layout.shape;
}
