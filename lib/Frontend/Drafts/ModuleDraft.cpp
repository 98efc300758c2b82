// A mutable copy of a module, and walks that edit all of it.

#include "Drafts.h"

#include <algorithm>

using namespace witness;

Symbol *witness::asSymbol(Entity &entity) {
  if (auto *function = std::get_if<Function>(&entity))
    return function;
  return std::get_if<Global>(&entity);
}

ModuleDraft::ModuleDraft(const Module &source)
    : context(source.context), stage(source.stage), name(source.name) {
  entities.reserve(source.items().size());
  for (Item item : source.items())
    source.visit(item, [&](const auto &entity) { entities.push_back(entity); });
}

std::unique_ptr<Module> ModuleDraft::finish() const {
  auto module = std::make_unique<Module>(context);
  module->stage = stage;
  module->name = name;
  for (const Entity &entity : entities)
    std::visit([&](const auto &content) { module->add(content); }, entity);
  return module;
}

static const Declaration *asImport(const Entity &entity) {
  const auto *declaration = std::get_if<Declaration>(&entity);
  return declaration && declaration->kind == DeclarationKind::Import
             ? declaration
             : nullptr;
}

void ModuleDraft::addImport(StringRef module) {
  NameId imported = context.getName(module);
  if (imported == name || llvm::any_of(entities, [&](const Entity &entity) {
        const Declaration *import = asImport(entity);
        return import && import->name == imported;
      }))
    return;
  entities.insert(llvm::find_if_not(entities, asImport),
                  Declaration{.kind = DeclarationKind::Import,
                              .text = context.getName("import " + module.str()),
                              .name = imported});
}

std::vector<Entity>::iterator ModuleDraft::endOfDeclarations() {
  return llvm::find_if(entities, [](const Entity &entity) {
    return !std::holds_alternative<Declaration>(entity);
  });
}

static bool isSamePhrase(Phrase a, Phrase b) {
  return a.shape == b.shape && a.operands == b.operands;
}

static void editPhrasesOf(Context &context, Entity &entity,
                          function_ref<Phrase(Phrase)> edit) {
  if (auto *table = std::get_if<Table>(&entity)) {
    table->header = edit(table->header);
    llvm::MutableArrayRef<Table::Entry> entries = context.copy(table->entries);
    for (Table::Entry &entry : entries)
      entry.phrase = edit(entry.phrase);
    table->entries = entries;
  }
  Symbol *symbol = asSymbol(entity);
  if (!symbol)
    return;
  symbol->attributes = edit(symbol->attributes);
  if (!symbol->body)
    return;

  const Body &body = *symbol->body;
  std::optional<BodyDraft> draft;
  for (auto [blockIndex, block] : llvm::enumerate(body.blocks))
    for (auto [index, instruction] :
         llvm::enumerate(body.instructionsOf(block))) {
      Phrase before{instruction.shape,
                    body.operands.data() + instruction.firstOperand};
      Phrase after = edit(before);
      if (isSamePhrase(before, after))
        continue;
      if (!draft)
        draft.emplace(context, body);
      draft->blocks[blockIndex].instructions[index].phrase =
          PhraseDraft(context.view(after));
    }
  if (draft)
    symbol->body = draft->finish();
}

void ModuleDraft::editPhrases(function_ref<Phrase(Phrase)> edit) {
  for (Entity &entity : entities)
    editPhrasesOf(context, entity, edit);
}

static Phrase
editOperands(Context &context, Phrase phrase,
             function_ref<uint32_t(OperandKind, uint32_t operand)> edit) {
  PhraseView view = context.view(phrase);
  SmallVector<uint32_t, 8> operands(view.operands);
  for (auto [kind, operand] : llvm::zip(view.shape.kinds, operands))
    operand = edit(kind, operand);
  if (!view.operands.equals(operands))
    phrase.operands = context.copy<uint32_t>(operands).data();
  return phrase;
}

void ModuleDraft::editNames(OperandKind kind,
                            function_ref<NameId(NameId)> edit) {
  assert(holdsName(kind) && "the operands are not names");
  editPhrases([&](Phrase phrase) {
    return editOperands(context, phrase, [&](OperandKind own, uint32_t name) {
      return own == kind ? edit(NameId(name)).index : name;
    });
  });
}

void ModuleDraft::renameFunctions(
    const absl::flat_hash_map<NameId, NameId> &newNames) {
  if (newNames.empty())
    return;
  auto rename = [&](NameId symbol) {
    auto entry = newNames.find(symbol);
    return entry == newNames.end() ? symbol : entry->second;
  };
  for (Function &function : all<Function>())
    function.name = rename(function.name);
  editNames(OperandKind::Symbol, rename);
}

static void editArgumentTypes(Context &context, Symbol &symbol,
                              function_ref<void(TypeId &)> edit) {
  std::vector<Value> values(symbol.body->values);
  bool hasChanged = false;
  for (auto [value, before] : llvm::zip(values, symbol.body->values)) {
    edit(value.type);
    hasChanged |= value.type != before.type;
  }
  if (!hasChanged)
    return;
  Body body = *symbol.body;
  body.values = context.copy<Value>(values);
  symbol.body = context.copy<Body>(body).data();
}

void ModuleDraft::editTypes(
    function_ref<TypeId(TypeId, TypeLevel, const Symbol *)> edit) {
  for (Entity &entity : entities) {
    Symbol *symbol = asSymbol(entity);
    auto editLowered = [&](TypeId &type) {
      if (type)
        type = edit(type, TypeLevel::Lowered, symbol);
    };
    auto editOperand = [&](OperandKind kind, uint32_t operand) {
      if (!holdsType(kind) || !TypeId(operand))
        return operand;
      bool isLowered =
          kind == OperandKind::Type || kind == OperandKind::Annotation;
      return edit(TypeId(operand),
                  isLowered ? TypeLevel::Lowered : TypeLevel::Formal, symbol)
          .index;
    };
    editPhrasesOf(context, entity, [&](Phrase phrase) {
      return editOperands(context, phrase, editOperand);
    });
    if (symbol && symbol->body)
      editArgumentTypes(context, *symbol, editLowered);
    if (symbol)
      editLowered(symbol->type);
    if (auto *witness = std::get_if<Witness>(&entity))
      for (FunctionRef *function :
           {&witness->original, &witness->jvp, &witness->vjp})
        editLowered(function->type);
  }
}

static bool hasSameFields(const Declaration &a, const Declaration &b) {
  auto fieldsOf = [](const Declaration &d) {
    return std::tuple(d.kind, d.flags, d.text, d.name, d.type, d.parameters,
                      d.inherited, d.requirements, d.members.data(),
                      d.members.size());
  };
  return fieldsOf(a) == fieldsOf(b);
}

static bool editDeclaration(
    Context &context, Declaration &declaration,
    SmallVectorImpl<const Declaration *> &containers,
    function_ref<bool(Declaration &, ModuleDraft::Containers)> edit) {
  SmallVector<Declaration, 0> members;
  containers.push_back(&declaration);
  for (Declaration member : declaration.members)
    if (editDeclaration(context, member, containers, edit))
      members.push_back(member);
  containers.pop_back();
  // The context frees nothing, and most walks change nothing.
  if (!std::ranges::equal(members, declaration.members, hasSameFields))
    declaration.members = context.copy<Declaration>(members);
  return edit(declaration, containers);
}

void ModuleDraft::editDeclarations(
    function_ref<bool(Declaration &, Containers)> edit) {
  SmallVector<const Declaration *> containers;
  std::vector<Entity> kept;
  for (Entity entity : entities)
    if (auto *declaration = std::get_if<Declaration>(&entity);
        !declaration ||
        editDeclaration(context, *declaration, containers, edit))
      kept.push_back(entity);
  entities = std::move(kept);
}

TypeId TypeRewriter::operator()(TypeId type) {
  if (!type)
    return type;
  if (TypeId known = rewritten.lookup(type))
    return known;
  TypeNode node = context[type];
  SmallVector<TypeId, 8> children(node.children());
  for (TypeId &child : children)
    child = (*this)(child);
  TypeId result =
      rewriteNode(node.children().equals(children)
                      ? type
                      : context.getType(node.kind, node.payload, children));
  if (context[result].exceedsLimits())
    result = type;
  rewritten.set(type, result);
  return result;
}
