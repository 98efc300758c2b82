// Writes a shape by following the syntax column of Opcodes.def.

#include "OperandLayout.h"
#include "../Record/SyntaxNotation.h"

using namespace witness;

namespace {
class ShapeWriter final : public SyntaxWalker {
public:
  explicit ShapeWriter(StringRef outline) : rest(outline) {}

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
  bool visitOperand(OperandKind kind) override {
    return accept([&](char first) { return first == char(kind); });
  }

  bool visitToken(StringRef token) override {
    put(token);
    return true;
  }

  bool visitAnyWord() override { return accept(isWordCharacter); }

  /// An optional part is written only if it takes an operand.
  bool visitOptional(StringRef group) override {
    StringRef start = rest;
    size_t length = shape.size();
    if (walk(group) && rest.size() != start.size())
      return true;
    rest = start;
    shape.resize(length);
    return false;
  }

  /// `fillTail` writes it.
  void visitRest() override {}

  /// Flags go before the operand that they precede in the outline.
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
  if (!layout.walk(isList ? "(%values...), resume ^block, unwind ^block"
                          : info.syntax) ||
      !layout.fillTail(/*takesKeywords=*/!info.isTerminator()))
    return std::nullopt;

  replaceFirst(layout.shape, symbolInPattern, symbolInShape);
  if (!matchesSyntax(opcode, layout.shape) ||
      (!info.isTerminator() && outline.contains(char(OperandKind::Block))))
    return std::nullopt;
  return layout.shape;
}
