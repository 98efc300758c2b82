// The picture of a function's blocks. Its lines are cut down to what shows the
// flow of values, so that a block stays narrow enough to read.

#include "Listing.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

std::string witness::escapeForDot(StringRef text) {
  std::string escaped;
  for (char c : makePrintable(text)) {
    if (c == '"' || c == '\\')
      escaped += '\\';
    escaped += c;
    if (c == '&')
      escaped += "amp;";
  }
  return escaped;
}

/// `_AD__$s4Demo1fyS2fF_bb3__Pred__src_0_wrt_0` becomes `bb3.Pred`.
static std::string shortenLinearMapTypes(StringRef line) {
  std::string shortened;
  for (size_t start = 0; (start = line.find("_AD__")) != StringRef::npos;) {
    StringRef name = line.substr(start).take_while(
        [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; });
    StringRef block = name.split("__Pred__").first.rsplit('_').second;
    shortened += line.take_front(start);
    shortened += name.contains("__Pred__") ? block.str() + ".Pred" : name.str();
    line = line.substr(start + name.size());
  }
  return shortened + line.str();
}

static constexpr size_t maxBytes = 72;

static std::string fitIntoBox(StringRef line) {
  std::string shortened = shortenLinearMapTypes(line);
  if (shortened.size() > maxBytes) {
    size_t end = maxBytes;
    while (end > 0 && (shortened[end] & 0xC0) == 0x80)
      --end;
    shortened.replace(end, std::string::npos, "…");
  }
  return escapeForDot(shortened) + "\\l";
}

/// A long one takes a line for each argument, so that all their names show.
static SmallVector<std::string> splitHeader(StringRef header) {
  if (shortenLinearMapTypes(header).size() <= maxBytes)
    return {header.empty() ? "entry:" : header.str()};
  SmallVector<std::string> lines;
  for (StringRef argument : llvm::split(header, ", %"))
    lines.push_back((lines.empty() ? "" : "    %") + argument.str());
  return lines;
}

static std::string abridge(const Listing &listing, const Op &op) {
  StringRef line = listing.text.instructions[listing.body.indexOf(op)];
  if (op.opcode() != Opcode::StringLiteral)
    line = line.split(", loc \"").first.split(", scope ").first;
  std::string meaning = listing.explain(op);
  if (NameId symbol = listing.body.phraseOf(op).symbol())
    return line.split(("@" + listing.context[symbol]).str()).first.str() +
           meaning;
  if (isApplication(op))
    line = line.split(" : $").first;
  // The edges have the cases.
  if (op.is(OpKind::SwitchEnum))
    line = line.split(", case ").first;
  return line.str() + (meaning.empty() ? "" : "  // " + meaning);
}

static std::string labelEdge(const Listing &listing, const Op &terminator,
                             size_t n) {
  auto either = [&](const char *first, const char *second) {
    return n == 0 ? first : second;
  };
  ArrayRef<Case> cases = listing.body.casesOf(terminator);
  switch (terminator.kind) {
  case OpKind::CondBranch:
    return either("true", "false");
  case OpKind::TryApply:
    return either("normal", "error");
  case OpKind::Yield:
    return either("resume", "unwind");
  case OpKind::OtherBranch:
    return terminator.info().mnemonic.starts_with("checked_cast")
               ? either("success", "failure")
               : "";
  case OpKind::SwitchEnum:
    if (n >= cases.size() || !cases[n].path)
      return "default";
    return "case ." + listing.context[cases[n].path]
                          .split('!')
                          .first.rsplit('.')
                          .second.str();
  case OpKind::SwitchValue:
    if (ValueId value = terminator.operand(n + 1))
      return listing.nameOf(value);
    return "default";
  default:
    return "";
  }
}

void Listing::drawBlocks(raw_ostream &os, StringRef prefix) const {
  // Graphviz reads no longer string, but joins several.
  constexpr StringRef nextString = "\"\n      + \"";
  for (uint32_t index = 0; index < body.numBlocks(); ++index) {
    BlockId block(index);
    os << "    " << prefix << "bb" << index << " [label=\"";
    llvm::ListSeparator separator(nextString);
    for (const std::string &line : splitHeader(text.labels[index]))
      os << separator << fitIntoBox(line);
    for (const Op &op : body.opsOf(block))
      os << nextString << "  " << fitIntoBox(abridge(*this, op));
    os << '"';
    if (body.cfg().successors(block).empty())
      os << ", peripheries=2";
    os << "];\n";

    for (auto [n, edge] : llvm::enumerate(body.cfg().successors(block))) {
      os << "    " << prefix << "bb" << index << " -> " << prefix << "bb"
         << edge.to.index;
      SmallVector<std::string, 2> attributes;
      if (std::string label = labelEdge(*this, body.opsOf(block).back(), n);
          !label.empty())
        attributes.push_back("label=\" " + escapeForDot(label) + "\"");
      if (body.dominators().dominates(edge.to, block))
        attributes.emplace_back("style=dashed");
      if (!attributes.empty())
        os << " [" << llvm::join(attributes, ", ") << ']';
      os << ";\n";
    }
  }
}
