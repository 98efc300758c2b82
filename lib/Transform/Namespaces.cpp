// Finds the names that modules share, and rewrites the types that use them.

#include "witness/Transform/Namespaces.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "llvm/ADT/MapVector.h"

using namespace witness;

static bool declaresType(const Declaration &declaration) {
  return declaration.name && declaration.kind != DeclarationKind::Extension &&
         (declaration.hasMembers() ||
          declaration.kind == DeclarationKind::TypeAlias);
}

Namespaces::Namespaces(Context &context, ArrayRef<const Module *> modules)
    : context(context) {
  SmallVector<const Module *> clients, libraries;
  for (const Module *module : modules)
    (libraryNameOf(*module) ? libraries : clients).push_back(module);

  llvm::MapVector<uint32_t, SmallVector<Homonym, 1>> declared;
  for (const Module *module : clients)
    for (const Declaration &declaration : module->declarations())
      if (declaresType(declaration)) {
        StringRef name = context[declaration.name];
        declared[declaration.name.index].push_back(
            {&declaration, module, declaration.name,
             findStandardDeclaration(name) || findStandardProtocol(name)});
      }
  for (const Module *module : libraries)
    for (const Declaration &declaration : module->declarations())
      if (declaresType(declaration) &&
          declared.contains(declaration.name.index))
        for (Homonym &homonym : declared[declaration.name.index])
          homonym.hidesLibraryType = true;

  for (auto &[name, homonyms] : declared)
    addHomonyms(NameId(name), homonyms, clients);
  for (const Module *client : clients) {
    auto addModule = [&](NameId name) {
      if (name && !declared.contains(name.index) &&
          !isToolchainModule(context[name]))
        scopes[client].modules.insert(name);
    };
    addModule(client->name);
    for (const Declaration &declaration : client->declarations())
      if (declaration.kind == DeclarationKind::Import)
        addModule(declaration.name);
    // A module may also be imported through another.
    for (const Module *other : clients)
      addModule(other->name);
  }
  for (const Module *module : modules) {
    auto scope = scopes.find(module);
    renamed.push_back(scope == scopes.end() ? module
                                            : rename(*module, scope->second));
  }
}

void Namespaces::addHomonyms(NameId name,
                             llvm::MutableArrayRef<Homonym> homonyms,
                             ArrayRef<const Module *> clients) {
  auto isCopyOf = [](const Homonym &original) {
    return [&](const Homonym &other) {
      return other.module->name == original.module->name &&
             isSameDeclaration(*other.declaration, *original.declaration);
    };
  };
  if (!homonyms[0].hidesLibraryType &&
      llvm::all_of(homonyms, isCopyOf(homonyms[0])))
    return;

  for (Homonym &homonym : homonyms) {
    // Private types of two files of one module keep one name, and are refused.
    const Module *home = llvm::find_if(homonyms, isCopyOf(homonym))->module;
    std::string prefix =
        home->name ? context[home->name].str()
                   : "module" + std::to_string(llvm::find(clients, home) -
                                               clients.begin() + 1);
    homonym.uniqueName = context.getName(prefix + "." + context[name].str());
    uniqueNames[{home->name, name}] = homonym.uniqueName;
  }
  for (const Module *client : clients) {
    auto isOwn = [&](const Homonym &each) { return each.module == client; };
    auto isVisible = [&](const Homonym &each) {
      NameId module = each.module->name;
      return !module || module == client->name ||
             imports(*client, context[module]);
    };
    const Homonym *chosen = llvm::find_if(homonyms, isOwn);
    if (chosen == homonyms.end()) {
      chosen = llvm::find_if(homonyms, isVisible);
      if (chosen == homonyms.end() ||
          llvm::any_of(homonyms, [&](const Homonym &other) {
            return isVisible(other) && other.uniqueName != chosen->uniqueName;
          }))
        continue;
    }
    scopes[client].homonyms.emplace(name, *chosen);
  }
}

const Module *Namespaces::originalOf(const Module *module) const {
  for (const auto &[copy, original] : copies)
    if (copy.get() == module)
      return original;
  return module;
}

TypeId Namespaces::rename(TypeId type, const Module *client) {
  auto scope = scopes.find(client);
  return scope == scopes.end() ? type
                               : rename(type, scope->second, Place::Body);
}

TypeId Namespaces::rename(TypeId type, const Scope &scope, Place place) {
  if (!type)
    return type;
  if (auto known = types.find({type, &scope, place}); known != types.end())
    return known->second;
  TypeNode node = context[type];
  SmallVector<TypeId> children;
  for (TypeId child : node.children())
    children.push_back(rename(child, scope, place));

  if (TypeNode base = node.is(TypeKind::Member) ? context[node[0]] : node;
      node.is(TypeKind::Member) && base.is(TypeKind::Named) &&
      scope.modules.contains(base.name())) {
    auto found = uniqueNames.find({base.name(), node.name()});
    return types[{type, &scope, place}] = context.getNamed(
               found == uniqueNames.end() ? node.name() : found->second,
               ArrayRef(children).drop_front());
  }
  uint32_t payload = node.payload;
  if (auto found = scope.homonyms.find(node.name());
      node.is(TypeKind::Named) && found != scope.homonyms.end()) {
    const Declaration &declaration = *found->second.declaration;
    size_t arity = declaration.parameters
                       ? context[declaration.parameters].numChildren
                       : 0;
    bool fits = !found->second.hidesLibraryType || arity == children.size() ||
                place == Place::ExtendedType ||
                declaration.kind == DeclarationKind::Protocol;
    // The types of values have no aliases.
    bool isAlias = declaration.kind == DeclarationKind::TypeAlias;
    if (fits &&
        !(isAlias && place == Place::Body && found->second.hidesLibraryType))
      payload = found->second.uniqueName.index;
  }
  TypeId result = context.getType(node.kind, payload, children);
  return types[{type, &scope, place}] = result;
}

Phrase Namespaces::rename(Phrase phrase, const Scope &scope) {
  PhraseView view = context.view(phrase);
  llvm::MutableArrayRef<uint32_t> operands = context.copy(view.operands);
  for (auto [kind, operand] : llvm::zip(view.shape.kinds, operands))
    if (holdsType(kind))
      operand = rename(TypeId(operand), scope, Place::Declaration).index;
  return {phrase.shape, operands.data()};
}

Declaration Namespaces::rename(Declaration declaration, const Scope &scope) {
  declaration.type = rename(declaration.type, scope,
                            declaration.kind == DeclarationKind::Extension
                                ? Place::ExtendedType
                                : Place::Declaration);
  for (TypeId *list : {&declaration.parameters, &declaration.inherited,
                       &declaration.requirements})
    *list = rename(*list, scope, Place::Declaration);
  llvm::MutableArrayRef<Declaration> members =
      context.copy(declaration.members);
  for (Declaration &member : members)
    member = rename(member, scope);
  declaration.members = members;
  return declaration;
}

const Module *Namespaces::rename(const Module &module, const Scope &scope) {
  Module &copy =
      *copies.emplace_back(std::make_unique<Module>(context), &module).first;
  copy.name = module.name;
  for (const Declaration &original : module.declarations()) {
    Declaration declaration = rename(original, scope);
    if (auto found = scope.homonyms.find(original.name);
        declaresType(original) && found != scope.homonyms.end())
      declaration.name = found->second.uniqueName;
    copy.add(declaration);
  }
  for (Table table : module.tables()) {
    if (table.kind == TableKind::Scope)
      continue;
    table.header = rename(table.header, scope);
    llvm::MutableArrayRef<Table::Entry> entries = context.copy(table.entries);
    for (Table::Entry &entry : entries)
      entry.phrase = rename(entry.phrase, scope);
    table.entries = entries;
    copy.add(table);
  }
  // How they pass the module's types shows whether it was built for evolution.
  for (Function function : module.functions()) {
    function.type = rename(function.type, scope, Place::Body);
    function.body = nullptr;
    copy.add(function);
  }
  return &copy;
}
