// Reads the first label of a call from Swift source.

#include "witness/Transform/CallLabels.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

CallLabels::CallLabels(Context &context, ArrayRef<const Module *> modules)
    : context(context) {
  absl::flat_hash_set<std::pair<NameId, TypeId>> seen;
  for (const Module *module : modules)
    for (const Table &table : module->tables()) {
      for (const Table::Entry &entry : table.entries)
        if (PhraseView phrase = context.view(entry.phrase);
            phrase.member() &&
            !seen.emplace(phrase.member(), phrase.formalType()).second)
          overloaded.insert(phrase.member());
      seen.clear();
    }
}

std::optional<std::string> CallLabels::firstLabelOf(StringRef symbol) {
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  SmallVector<StringRef> labels =
      root ? mangle::getArgumentLabels(*root) : SmallVector<StringRef>();
  return labels.empty() ? std::nullopt : std::optional(labels[0].str());
}

/// The source from `loc "file":line:column` on, or an empty string.
StringRef CallLabels::textAt(const PhraseView &instruction) {
  size_t position = instruction.find(OperandKind::String);
  if (!instruction.isKind(position + 2, OperandKind::Number) ||
      !instruction.shape.pieces[position].ends_with("loc "))
    return "";
  auto [entry, isNew] =
      sources.try_emplace(context[NameId(instruction.operands[position])]);
  Source &source = entry->second;
  if (isNew)
    if (auto buffer =
            llvm::MemoryBuffer::getFile(unescapeString(entry->first()))) {
      source.buffer = std::move(*buffer);
      source.buffer->getBuffer().split(source.lines, '\n');
    }
  uint32_t line = instruction.operands[position + 1] - 1,
           column = instruction.operands[position + 2] - 1;
  if (line >= source.lines.size() || column >= source.lines[line].size())
    return "";
  return source.buffer->getBuffer().drop_front(
      source.lines[line].data() + column - source.buffer->getBufferStart());
}

/// The code of a transparent function takes on the place of its call.
bool CallLabels::mayBeInlined(NameId member, StringRef name, StringRef label,
                              const Module &module) {
  auto [entry, isNew] = transparentCallers.try_emplace(&module);
  for (const Function &function :
       isNew ? module.functions() : ArrayRef<Function>())
    if (function.body &&
        context.view(function.attributes).has(Flag::Transparent))
      for (const Instruction &instruction : function.body->instructions)
        if (infoOf(instruction.opcode).kind == OpKind::Method)
          entry->second[context.view(*function.body, instruction).member()]
              .push_back(function.name);
  return llvm::any_of(entry->second[member], [&](NameId caller) {
    Demangler demangler;
    const mangle::Node *root = demangler.parse(context[caller]);
    return !root || (mangle::getBaseName(*root) == name &&
                     firstLabelOf(context[caller]) == label);
  });
}

NameId CallLabels::find(const PhraseView &method, const Module &module) {
  NameId member = method.member();
  if (!overloaded.contains(member))
    return {};
  StringRef text = textAt(method);
  auto takeIdentifier = [&] {
    StringRef word = text.take_while([](char c) {
      return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c);
    });
    text = text.drop_front(word.size()).ltrim();
    return word;
  };
  // An initializer is called by the name of any type.
  StringRef name = context[member].split('!').first.rsplit('.').second,
            written = takeIdentifier();
  if (written.empty() || (written != name && name != "init") ||
      !text.consume_front("("))
    return {};
  text = text.ltrim();
  StringRef label = takeIdentifier();
  // A comment or backticks could hide a label.
  if (text.starts_with("//") || text.starts_with("/*") || text.starts_with("`"))
    return {};
  if (!text.starts_with(":") || label == "_")
    label = "";
  return mayBeInlined(member, name, label, module) ? NameId()
                                                   : context.getName(label);
}
