// What each item of a module needs of the others.

#include "witness/Link/Dependencies.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/References.h"
#include "witness/Text/MemberText.h"

using namespace witness;

Dependencies::Dependencies(const Module &module)
    : module(module), context(module.context) {
  for (auto [position, item] : llvm::enumerate(module.items()))
    module.visit(item, [&, position = position](const auto &entity) {
      this->index(entity, position);
    });
  for (auto [position, item] : llvm::enumerate(module.items()))
    if (item.kind == ItemKind::Declaration)
      indexOperator(module[DeclarationId(item.index)], position);
}

/// Visits the words of a declaration's text, and the types that its sugar may
/// stand for.
static void forEachTypeName(StringRef text,
                            function_ref<void(StringRef)> visit) {
  forEachWord(text, visit);
  if (text.contains('[')) {
    visit("Array");
    visit("Dictionary");
  }
  if (text.contains('?'))
    visit("Optional");
}

/// A top-level `func <` may be what makes a type conform. Types that the module
/// declares tell which, and failing those the ones that it extends.
void Dependencies::indexOperator(const Declaration &declaration,
                                 uint32_t position) {
  if (!MemberText(context, declaration).isOperator())
    return;
  SmallVector<List *> declared, extended;
  forEachTypeName(context[declaration.text], [&](StringRef name) {
    auto entry = types.find(name);
    if (entry == types.end())
      return;
    bool isDeclared = llvm::any_of(entry->second, [](NeededItem item) {
      return item.need == Need::Definition;
    });
    (isDeclared ? declared : extended).push_back(&entry->second);
  });
  for (List *companions : declared.empty() ? extended : declared)
    companions->push_back({position, Need::Companion});
}

void Dependencies::indexCompanion(TypeId type, uint32_t position) {
  type = context.canonical(type);
  while (type && context[type].is(TypeKind::Member))
    type = context[type][0];
  if (type && context[type].is(TypeKind::Named))
    types[unquoted(context[context[type].name()])].push_back(
        {position, Need::Companion});
}

void Dependencies::index(const Declaration &declaration, uint32_t position) {
  if (declaration.kind == DeclarationKind::Extension)
    indexCompanion(declaration.type, position);
  else if (declaresType(declaration))
    types[unquoted(context[declaration.name])].push_back(
        {position, Need::Definition});
}

void Dependencies::index(const Symbol &symbol, uint32_t position) {
  symbols[symbol.name].push_back({position, Need::Definition});
}

void Dependencies::index(const Witness &witness, uint32_t position) {
  witnesses[witness.original.name].push_back({position, Need::Companion});
}

void Dependencies::index(const Table &table, uint32_t position) {
  PhraseView header = context.view(table.header);
  size_t name = header.find(OperandKind::Literal);
  if (table.kind == TableKind::Scope) {
    if (header.number())
      scopes.try_emplace(*header.number(), position);
  } else if (table.kind == TableKind::WitnessTable) {
    indexCompanion(header.formalType(), position);
  } else if (table.kind == TableKind::Property ||
             table.kind == TableKind::CoverageMap) {
    // No code needs these.
  } else if (name < header.operands.size()) {
    types[unquoted(context[NameId(header.operands[name])])].push_back(
        {position, Need::Companion});
  } else {
    indexCompanion(header.type(), position);
  }
}

void Dependencies::addType(StringRef name) {
  if (auto entry = types.find(unquoted(name)); entry != types.end())
    llvm::append_range(found, entry->second);
}

void Dependencies::addSymbol(NameId name, Need need) {
  if (auto entry = symbols.find(name); entry != symbols.end())
    for (NeededItem symbol : entry->second)
      found.push_back({symbol.position, need});
}

void Dependencies::add(TypeId type) {
  if (!type || std::exchange(visits[type], visit) == visit)
    return;
  TypeNode node = context[type];
  if (node.is(TypeKind::Named) || node.is(TypeKind::Member))
    addType(context[node.name()]);
  // `[Float]` mentions Array.
  if (isSugar(node.kind))
    add(context.canonical(type));
  for (TypeId child : node.children())
    add(child);
}

void Dependencies::add(const PhraseView &phrase, Need ofSymbols) {
  for (auto [position, kind, operand] :
       llvm::enumerate(phrase.shape.kinds, phrase.operands)) {
    if (holdsType(kind))
      add(TypeId(operand));
    else if (kind == OperandKind::Symbol)
      addSymbol(NameId(operand), ofSymbols);
    else if (kind == OperandKind::Member)
      addType(context[NameId(operand)].split('.').first);
    else if (phrase.shape.refersToScope(position) && scopes.contains(operand))
      found.push_back({scopes[operand], Need::Definition});
  }
}

void Dependencies::add(const Declaration &declaration) {
  // Most of a declaration is kept only as text.
  if (declaration.kind != DeclarationKind::Import)
    forEachTypeName(context[declaration.text],
                    [&](StringRef name) { addType(name); });
  add(declaration.type);
  for (const Declaration &member : declaration.members)
    add(member);
}

void Dependencies::add(const Symbol &symbol) {
  add(symbol.type);
  PhraseView attributes = context.view(symbol.attributes);
  add(attributes);
  if (NameId replaced = attributes.stringOf(Flag::DynamicReplacement))
    addSymbol(replaced);
  if (!readsBody)
    return;
  // Raw SIL does not yet say which witnesses its calls will use.
  if (module.stage == Stage::Raw)
    llvm::append_range(found, witnesses[symbol.name]);
  if (symbol.body)
    for (const Value &value : symbol.body->values)
      add(value.type);
  forEachPhrase(context, symbol, [&](const PhraseView &phrase, Opcode opcode) {
    add(phrase);
    if (opcode != Opcode::DifferentiabilityWitnessFunction)
      return;
    WitnessKey key = referencedWitness(context, phrase).first;
    for (NeededItem candidate : witnesses[key.original]) {
      WitnessId id(module.items()[candidate.position].index);
      if (module[id].configuration.parameters == key.configuration.parameters)
        found.push_back({candidate.position, Need::Definition});
    }
  });
}

void Dependencies::add(const Witness &witness) {
  add(witness.configuration.signature);
  for (const FunctionRef &function :
       {witness.original, witness.jvp, witness.vjp}) {
    add(function.type);
    addSymbol(function.name);
  }
}

void Dependencies::add(const Table &table) {
  PhraseView header = context.view(table.header);
  // A scope may be that of a function which was inlined.
  add(header,
      table.kind == TableKind::Scope ? Need::Declaration : Need::Definition);
  if (size_t name = header.find(OperandKind::Literal);
      name < header.operands.size() && table.kind != TableKind::WitnessTable)
    addType(context[NameId(header.operands[name])]);
  for (const Table::Entry &entry : table.entries)
    add(context.view(entry.phrase));
}

std::vector<NeededItem> Dependencies::of(uint32_t position, bool withBody) {
  ++visit;
  readsBody = withBody;
  module.visit(module.items()[position],
               [&](const auto &entity) { this->add(entity); });
  return std::exchange(found, {});
}
