// Queries on phrases.

#include "witness/IR/Phrase.h"

using namespace witness;

std::optional<uint32_t> PhraseView::number(unsigned n) const {
  size_t position = find(OperandKind::Number, n);
  if (position == operands.size())
    return std::nullopt;
  return operands[position];
}

ArrayRef<uint32_t> PhraseView::numbersOf(Flag flag) const {
  for (const WrittenFlag &written : findFlags(shape.text))
    if (classifyFlag(written.word) == flag)
      return operands.slice(
          written.firstOperand,
          shape.kinds.slice(written.firstOperand, written.numOperands)
              .take_while(
                  [](OperandKind kind) { return kind == OperandKind::Number; })
              .size());
  return {};
}

NameId PhraseView::stringOf(Flag flag) const {
  for (const WrittenFlag &written : findFlags(shape.text))
    if (classifyFlag(written.word) == flag && written.numOperands &&
        isKind(written.firstOperand, OperandKind::String))
      return NameId(operands[written.firstOperand]);
  return {};
}
