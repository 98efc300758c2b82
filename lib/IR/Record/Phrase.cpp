// Queries on phrases.

#include "witness/IR/Phrase.h"

using namespace witness;

std::optional<uint32_t> PhraseView::number(unsigned n) const {
  size_t position = find(OperandKind::Number, n);
  if (position == operands.size())
    return std::nullopt;
  return operands[position];
}

/// The offset in `text` just past `[flag`, or npos.
static size_t findFlag(StringRef text, StringRef flag) {
  for (size_t at = text.find('['); at != StringRef::npos;
       at = text.find('[', at + 1)) {
    StringRef rest = text.drop_front(at + 1).ltrim(' ');
    if (rest.consume_front(flag) &&
        (rest.starts_with("]") || rest.starts_with(" ")))
      return text.size() - rest.size();
  }
  return StringRef::npos;
}

bool PhraseView::hasFlag(StringRef flag) const {
  return findFlag(shape.text, flag) != StringRef::npos;
}

ArrayRef<uint32_t> PhraseView::flagNumbers(StringRef flag) const {
  size_t start = findFlag(shape.text, flag);
  if (start == StringRef::npos)
    return {};
  size_t first = llvm::count_if(shape.text.take_front(start), Shape::isOperand);
  StringRef numbers = shape.text.drop_front(start).take_while(
      [](char c) { return c == ' ' || c == char(OperandKind::Number); });
  return operands.slice(first, numbers.count(char(OperandKind::Number)));
}
