// Queries on phrases.

#include "witness/IR/Phrase.h"
#include "llvm/Support/ConvertUTF.h"

using namespace witness;

bool Shape::refersToScope(size_t position) const {
  StringRef before = pieces[position];
  return kinds[position] == OperandKind::Number &&
         (before.ends_with("scope ") || before.ends_with("parent ") ||
          before.ends_with("inlined_at "));
}

StringRef Shape::withoutDebugInformation() const {
  StringRef code = text;
  for (StringRef start : {", loc ", ", scope ", ", let, name ", ", var, name "})
    code = code.split(start).first;
  return code;
}

NameId PhraseView::variableName() const {
  size_t position = find(OperandKind::String);
  return position < operands.size() && shape.pieces[position].ends_with("name ")
             ? NameId(operands[position])
             : NameId();
}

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

std::string witness::unescapeString(StringRef escaped) {
  std::string text;
  while (!escaped.empty()) {
    auto [plain, rest] = escaped.split('\\');
    text += plain;
    unsigned code = 0;
    if (rest.consume_front("u{") && !rest.consumeInteger(16, code) &&
        rest.starts_with("}")) {
      std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
      char *end = bytes.data();
      llvm::ConvertCodePointToUTF8(code, end);
      text.append(bytes.data(), end);
    } else if (!rest.empty()) {
      size_t position = StringRef("0nrt").find(rest[0]);
      text += position == StringRef::npos ? rest[0] : "\0\n\r\t"[position];
    }
    escaped = rest.substr(1);
  }
  return text;
}
