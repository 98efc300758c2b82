// Matches names against symbols, and recovers the names of parameters.

#include "witness/Link/Names.h"
#include "witness/IR/FunctionType.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

using namespace witness;
using mangle::Node;
using mangle::NodeKind;
using mangle::Wording;

namespace {
/// From worst to best.
enum class Match : uint8_t { None, Suffix, Whole, Symbol };
} // namespace

/// Appends `Module.Type.member`.
static void appendPath(const Node &node, std::string &path) {
  if (node.kind == NodeKind::Module) {
    path += node.text;
  } else if (node.kind == NodeKind::Extension) {
    appendPath(*node.child(0), path);
  } else if (const Node *parent = getContext(node)) {
    appendPath(*parent, path);
    path += '.';
    path += getBaseName(node);
  }
}

static Match matchDeclaration(const Node &root, StringRef text,
                              StringRef name) {
  // A C function is a thunk in name only. Other variants go by their full text.
  const Node *entity = getEntity(root);
  StringRef module = getModuleName(root);
  if (!entity || entity->kind == NodeKind::Anonymous ||
      !(root.isEntity() || (root.isVariant() && module == "__C")))
    return Match::None;

  name.consume_front("static ");
  if (entity->kind == NodeKind::Variable || entity->kind == NodeKind::Subscript)
    name.consume_back(text.substr(text.rfind('.')));
  if (name.contains('(') &&
      !name.consume_back(withLabels("", getArgumentLabels(root))))
    return Match::None;

  std::string path;
  appendPath(root, path);
  // The member of an extension may go by the extension's module too.
  StringRef local = StringRef(path).split('.').second;
  if (name == path || name == local || name == (module + "." + local).str())
    return Match::Whole;
  return local.consume_back(name) && local.ends_with(".") ? Match::Suffix
                                                          : Match::None;
}

SmallVector<NameId> witness::matchSymbols(const Context &context,
                                          ArrayRef<NameId> symbols,
                                          StringRef name) {
  name.consume_front("@");
  Demangler demangler(SymbolForms::Linker);
  llvm::SmallString<128> text;
  // Whatever a longer wording adds has a space or a parenthesis.
  ArrayRef<Wording> wordings = mangle::wordings;
  if (name.find_first_of(" (") == StringRef::npos)
    wordings = wordings.take_front();
  Match best = Match::Suffix;
  auto match = [&](StringRef symbol) {
    if (symbol == name)
      return Match::Symbol;
    const Node *root = best < Match::Symbol ? demangler.parse(symbol) : nullptr;
    if (!root)
      return Match::None;
    // Ends with the simplified text.
    for (Wording wording : llvm::reverse(wordings)) {
      text.clear();
      if (mangle::appendText(*root, wording, text) && text == name)
        return Match::Whole;
    }
    return text.empty() ? Match::None : matchDeclaration(*root, text, name);
  };

  llvm::SetVector<uint32_t> found;
  for (NameId symbol : symbols) {
    Match quality = match(context[symbol]);
    if (quality > best)
      found.clear();
    if (quality >= best)
      found.insert(symbol.index);
    best = std::max(best, quality);
  }
  return llvm::to_vector_of<NameId>(found);
}

bool witness::isOwnDefinition(const Function &function) {
  return function.body && !isExternal(function.linkage) &&
         function.linkage != Linkage::Shared;
}

SmallVector<FunctionId> witness::findFunctions(const Module &module,
                                               StringRef name) {
  SmallVector<NameId> symbols;
  for (const Function &function : module.functions())
    symbols.push_back(function.name);
  SmallVector<FunctionId> functions;
  for (NameId symbol : matchSymbols(module.context, symbols, name))
    functions.push_back(module.findFunction(symbol));
  auto isOwn = [&](FunctionId id) { return isOwnDefinition(module[id]); };
  if (llvm::any_of(functions, isOwn))
    llvm::erase_if(functions, std::not_fn(isOwn));
  return functions;
}

static SmallVector<NameId> originalsOf(ArrayRef<const Module *> modules) {
  SmallVector<NameId> symbols;
  for (const Module *module : modules)
    for (const Witness &witness : module->witnesses())
      symbols.push_back(witness.original.name);
  return symbols;
}

SmallVector<NameId> witness::findOriginals(const Module &module,
                                           StringRef name) {
  return matchSymbols(module.context, originalsOf(&module), name);
}

static std::string wordSymbol(Demangler &demangler, StringRef symbol,
                              Wording wording) {
  llvm::SmallString<128> text;
  const Node *root = demangler.parse(symbol);
  return root && mangle::appendText(*root, wording, text) ? std::string(text)
                                                          : symbol.str();
}

std::string witness::demangledName(StringRef symbol) {
  Demangler demangler(SymbolForms::Linker);
  return wordSymbol(demangler, symbol, Wording::Labels);
}

DistinctNames::DistinctNames(const Context &context, ArrayRef<NameId> symbols)
    : context(context) {
  SmallVector<NameId> ambiguous;
  for (NameId symbol : symbols)
    if (names.try_emplace(symbol).second)
      ambiguous.push_back(symbol);
  Demangler demangler(SymbolForms::Linker);
  for (Wording wording : {Wording::Labels, Wording::Types, Wording::Modules}) {
    llvm::StringMap<unsigned> uses;
    for (NameId symbol : ambiguous)
      ++uses[names[symbol] = wordSymbol(demangler, context[symbol], wording)];
    llvm::erase_if(ambiguous,
                   [&](NameId symbol) { return uses[names[symbol]] == 1; });
  }
  for (NameId symbol : ambiguous)
    names[symbol] = context[symbol];
}

DistinctNames::DistinctNames(const Context &context,
                             ArrayRef<const Module *> modules)
    : DistinctNames(context, originalsOf(modules)) {}

std::string DistinctNames::operator[](NameId symbol) const {
  auto found = names.find(symbol);
  return found == names.end() ? demangledName(context[symbol]) : found->second;
}

/// Labels line up with parameters only if no tuple was flattened.
static void nameByLabels(StringRef symbol, bool hasSelf,
                         llvm::MutableArrayRef<std::string> names) {
  if (hasSelf && !names.empty()) {
    names.back() = "self";
    names = names.drop_back();
  }
  Demangler demangler;
  const Node *root = demangler.parse(symbol);
  if (!root || !root->isEntity())
    return;
  SmallVector<StringRef> labels = getArgumentLabels(*root);
  if (labels.size() == names.size())
    for (auto [name, label] : llvm::zip(names, labels))
      name = label;
}

static void nameByDebugValues(const Context &context, const Body &body,
                              llvm::MutableArrayRef<std::string> names) {
  // Indirect results come first among the entry block's arguments.
  const Block &entry = body.blocks.front();
  if (entry.numArguments < names.size())
    return;
  uint32_t first = entry.firstArgument + entry.numArguments - names.size();
  // Backwards, so that the first name wins over those of later copies.
  for (const Instruction &instruction :
       llvm::reverse(body.instructionsOf(entry))) {
    if (instruction.opcode != Opcode::DebugValue &&
        instruction.opcode != Opcode::DebugValueAddr)
      continue;
    PhraseView phrase = context.view(body, instruction);
    uint32_t position = phrase.value().index - first;
    if (NameId name = phrase.variableName(); name && position < names.size())
      names[position] = context[name];
  }
}

SmallVector<std::string> witness::parameterNames(const Context &context,
                                                 const Function &function) {
  std::optional<FunctionType> type =
      FunctionType::decode(context, function.type);
  if (!type)
    return {};
  SmallVector<std::string> names(type->parameters.size());
  NameId convention = type->findAttribute(context, Modifier::Convention);
  nameByLabels(context[function.name],
               convention && context[convention].contains("method"), names);
  if (function.body && !function.body->blocks.empty())
    nameByDebugValues(context, *function.body, names);
  return names;
}

SmallVector<std::string> witness::parameterNames(StringRef symbol,
                                                 size_t count) {
  Demangler demangler;
  const Node *root = demangler.parse(symbol);
  const Node *parent = root ? getContext(*root) : nullptr;
  SmallVector<std::string> names(count);
  nameByLabels(symbol,
               parent &&
                   (parent->isNominal() || parent->kind == NodeKind::Extension),
               names);
  return names;
}
