// A function's text with comments for people.

#include "Listing.h"
#include "witness/IR/NominalType.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace witness;

StringRef Listing::labelOf(BlockId block) const {
  StringRef header = text.labels[block.index];
  return header.empty() ? "entry"
                        : header.take_front(header.find_first_of("(:"));
}

std::string Listing::nameOf(ValueId value) const {
  LocalName name = body.body().values[value.index].name;
  return "%" + (name.isNumber() ? llvm::utostr(name.number())
                                : context[name.name()].str());
}

template <typename Float>
static std::string shortestDecimal(Float number) {
  std::array<char, 32> digits{};
  return {
      digits.data(),
      std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

static std::string decimalOf(const Context &context, const PhraseView &phrase) {
  size_t position = phrase.find(OperandKind::Literal);
  llvm::APInt bits;
  if (position == phrase.operands.size() || !phrase.type() ||
      context[NameId(phrase.operands[position])].getAsInteger(0, bits))
    return "";
  StringRef type = builtinNameOf(context, phrase.type());
  if (type == "FPIEEE32")
    return shortestDecimal(bits.zextOrTrunc(32).bitsToFloat());
  if (type == "FPIEEE64")
    return shortestDecimal(bits.zextOrTrunc(64).bitsToDouble());
  if (type != "FPIEEE16" && type != "FPIEEE80")
    return "";
  const llvm::fltSemantics &format = type == "FPIEEE16"
                                         ? llvm::APFloat::IEEEhalf()
                                         : llvm::APFloat::x87DoubleExtended();
  llvm::SmallString<32> digits;
  llvm::APFloat(format, bits.zextOrTrunc(llvm::APFloat::getSizeInBits(format)))
      .toString(digits);
  return std::string(digits);
}

std::string Listing::explain(const Op &op) const {
  PhraseView phrase = body.phraseOf(op);
  if (op.opcode() == Opcode::FloatLiteral)
    return decimalOf(context, phrase);
  if (phrase.symbol())
    return names[phrase.symbol()];
  if (std::optional<DirectCall> call = body.matchCall(op))
    return names[context.getName(call->name)];
  if (!isApplication(op))
    return "";
  const Op *callee = body.definitionOf(op.operand(0));
  if (!callee)
    return "";
  PhraseView reference = body.phraseOf(*callee);
  if (callee->is(OpKind::FunctionRef) && reference.symbol())
    return names[reference.symbol()];
  return callee->is(OpKind::Method) && reference.member()
             ? "#" + context[reference.member()].str()
             : "";
}

/// A user without a result has no name, so it goes by its mnemonic.
static std::string describeUses(const Listing &listing, ValueId value) {
  const TypedBody &body = listing.body;
  llvm::SmallSetVector<const Op *, 8> ops;
  for (Use use : body.uses(value))
    ops.insert(use.op);
  SmallVector<std::string> users;
  for (const Op *op : ops) {
    users.push_back(op->numResults() ? listing.nameOf(op->result())
                                     : body.mnemonicOf(*op).str());
    if (!op->numResults() && op->block != body.blockOf(value))
      users.back() += " in " + listing.labelOf(op->block).str();
  }
  if (users.empty())
    return "unused";
  return (users.size() == 1 ? "user: " : "users: ") + llvm::join(users, ", ");
}

static void printLine(raw_ostream &os, StringRef code, StringRef comment) {
  constexpr size_t commentColumn = 50;
  os << code;
  if (!comment.empty())
    os.indent(commentColumn - std::min(code.size(), commentColumn - 1))
        << "// " << makePrintable(comment);
  os << '\n';
}

static void printBlockHeader(const Listing &listing, BlockId block,
                             raw_ostream &os) {
  const TypedBody &body = listing.body;
  for (uint32_t n = 0; n < body[block].numArguments; ++n)
    printLine(os, "// " + listing.nameOf(body.argument(n, block)),
              describeUses(listing, body.argument(n, block)));
  std::string comment;
  for (const Edge &edge : body.cfg().predecessors(block))
    comment +=
        (comment.empty() ? "Preds: " : " ") + listing.labelOf(edge.from).str();
  if (comment.empty() && block.index > 0)
    comment = "no predecessors";
  if (!listing.text.labels[block.index].empty())
    printLine(os, listing.text.labels[block.index], comment);
}

void Listing::printBlocks(raw_ostream &os) const {
  for (uint32_t index = 0; index < body.numBlocks(); ++index) {
    if (index > 0)
      os << '\n';
    printBlockHeader(*this, BlockId(index), os);
    for (const Op &op : body.opsOf(BlockId(index))) {
      // Lines with symbols and calls are long, so their meaning goes above.
      std::string meaning = explain(op);
      SmallVector<std::string> comments;
      if (op.is(OpKind::Literal) && !meaning.empty())
        comments.push_back(meaning);
      else if (!meaning.empty())
        os << "  // " << body.mnemonicOf(op) << ' ' << makePrintable(meaning)
           << '\n';
      for (unsigned n = 0; n < op.numResults(); ++n)
        comments.push_back(
            (op.numResults() > 1 ? nameOf(op.result(n)) + " " : "") +
            describeUses(*this, op.result(n)));
      printLine(os, "  " + text.instructions[body.indexOf(op)],
                llvm::join(comments, "; "));
    }
  }
}
