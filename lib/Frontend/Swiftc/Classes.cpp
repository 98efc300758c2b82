// `sil_vtable` can name only a top-level class. So `List.Node` moves there as
// `List_Node`, with the generic parameters around it, and leaves an alias.
//
// IRGen finds a class's deallocator by the symbol that its declaration implies,
// and without one makes a class that crashes when it is freed. So that function
// is renamed too. A private class becomes internal for the same reason: its
// symbols depend on the name of its file.

#include "Rewrites.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Mangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
class ClassHoister {
public:
  explicit ClassHoister(ModuleDraft &draft)
      : draft(draft), context(draft.context) {}

  void run();

private:
  TypeId join(StringRef path, TypeId Declaration::*list);
  Declaration hoist(Declaration &nested, StringRef path);
  NameId renameMember(NameId member) const;
  void renameTable(Table &table);
  void renameDestructor(NameId symbol, NameId className);

  ModuleDraft &draft;
  Context &context;
  /// Both by qualified name, such as `.List.Node`.
  llvm::StringMap<Declaration> types;
  llvm::StringMap<NameId> newNames;
  absl::flat_hash_map<NameId, NameId> newSymbols;
};
} // namespace

/// One List of those of a type and of the types around it. None if it is empty.
TypeId ClassHoister::join(StringRef path, TypeId Declaration::*list) {
  SmallVector<TypeId> all;
  for (; !path.empty(); path = path.rsplit('.').first)
    if (TypeId own = types.lookup(path).*list)
      all.insert(all.begin(), context[own].children().begin(),
                 context[own].children().end());
  return all.empty() ? TypeId() : context.getList(all);
}

/// Turns `nested` into the alias, and gives the class.
Declaration ClassHoister::hoist(Declaration &nested, StringRef path) {
  std::string name = llvm::join(llvm::split(path.drop_front(), '.'), "_");
  while (types.contains("." + name))
    name += '_';
  Declaration hoisted = nested;
  types["." + name] = {};
  newNames[path] = hoisted.name = context.getName(name);
  hoisted.parameters = join(path, &Declaration::parameters);
  hoisted.requirements = join(path, &Declaration::requirements);

  auto spellIf = [&](StringRef before, TypeId list, StringRef after = "") {
    return list ? before.str() + spell(context, list) + after.str() : "";
  };
  StringRef text = context[nested.text], rest = text;
  for (StringRef word; word != "class" && word != "actor" && !rest.empty();)
    word = takeUntil(rest = rest.ltrim(), " \n");
  hoisted.text = context.getName(text.drop_back(rest.size()).str() + " " +
                                 name + spellIf("<", hoisted.parameters, ">") +
                                 spellIf(" : ", hoisted.inherited) +
                                 spellIf(" where ", hoisted.requirements));

  TypeId target = context.getNamed(
      hoisted.name, hoisted.parameters ? context[hoisted.parameters].children()
                                       : ArrayRef<TypeId>());
  StringRef access = hasModifier(context, nested, "public") ||
                             hasModifier(context, nested, "open")
                         ? "public "
                     : hasModifier(context, nested, "package") ? "package "
                                                               : "";
  nested = {.kind = DeclarationKind::TypeAlias,
            .flags = uint8_t(access.empty() ? 0 : IsExported),
            .text = context.getName(
                access.str() + "typealias " + context[nested.name].str() +
                spellIf("<", nested.parameters, ">") + spellIf(" = ", target)),
            .name = nested.name,
            .type = target,
            .parameters = nested.parameters,
            .location = nested.location};
  return hoisted;
}

/// `List.Node.next!getter` becomes `List_Node.next!getter`.
NameId ClassHoister::renameMember(NameId member) const {
  std::string whole = "." + context[member].str();
  for (StringRef path = StringRef(whole).split('!').first.rsplit('.').first;
       !path.empty(); path = path.rsplit('.').first)
    if (NameId name = newNames.lookup(path))
      return context.getName(context[name].str() + whole.substr(path.size()));
  return member;
}

void ClassHoister::renameDestructor(NameId symbol, NameId className) {
  StringRef suffix = context[symbol].take_back(2);
  Demangler demangler;
  const mangle::Node *node = demangler.parse(context[symbol]);
  if (!node || (suffix != "fD" && suffix != "fE"))
    return;
  absl::StatusOr<std::string> prefix =
      Mangler::mangleType(mangle::SymbolType::getNominal(
          mangle::SymbolType::Kind::Class, getModuleName(*node).str(),
          unquoted(context[className]).str()));
  if (prefix.ok())
    newSymbols[symbol] = context.getName(*prefix + suffix.str());
}

/// The header has only the last name, but the destructors have the whole:
/// `#List.Node.deinit!deallocator` and `#List.Node!ivardestroyer`.
void ClassHoister::renameTable(Table &table) {
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    StringRef path = phrase.member() ? context[phrase.member()] : "";
    if (!phrase.symbol() || !(path.consume_back(".deinit!deallocator") ||
                              path.consume_back("!ivardestroyer")))
      continue;
    std::string qualified = "." + path.str();
    llvm::erase(qualified, '`');
    NameId name = newNames.lookup(qualified);
    PhraseDraft header(context.view(table.header));
    if (!name || header.parts.empty() ||
        header.parts.back().kind != OperandKind::Literal)
      continue;
    header.parts.back().operand = name.index;
    table.header = header.finish(context);
    renameDestructor(phrase.symbol(), name);
  }
}

void ClassHoister::run() {
  draft.editDeclarations([&](Declaration &declaration,
                             ModuleDraft::Containers containers) {
    if (declaration.name)
      types[qualifiedNameOf(context, declaration, containers)] = declaration;
    return true;
  });
  std::vector<Entity> classes;
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        if (declaration.kind != DeclarationKind::Class || !declaration.name)
          return true;
        std::string path = qualifiedNameOf(context, declaration, containers);
        if (replaceModifier(context, declaration, "private") ||
            replaceModifier(context, declaration, "fileprivate"))
          newNames[path] = declaration.name;
        if (!containers.empty())
          classes.emplace_back(hoist(declaration, path));
        return true;
      });
  if (newNames.empty())
    return;
  draft.entities.insert(draft.endOfDeclarations(), classes.begin(),
                        classes.end());

  for (Table &table : draft.all<Table>())
    if (table.kind == TableKind::VTable)
      renameTable(table);
  draft.editNames(OperandKind::Member,
                  [&](NameId member) { return renameMember(member); });
  draft.renameFunctions(newSymbols);
}

/// Subclasses in other modules inherit all of an open class's table, so IRGen
/// exports its internal methods too. SIL does not print what tells it to.
static void exportMethodsOfOpenClasses(ModuleDraft &draft) {
  Context &context = draft.context;
  absl::flat_hash_set<NameId> openClasses, methods;
  for (const Declaration &declaration : draft.all<Declaration>())
    if (declaration.kind == DeclarationKind::Class &&
        hasModifier(context, declaration, "open"))
      openClasses.insert(declaration.name);
  for (const Table &table : draft.all<Table>()) {
    ArrayRef<uint32_t> header = context.view(table.header).operands;
    if (table.kind != TableKind::VTable || header.empty() ||
        !openClasses.contains(NameId(header.back())))
      continue;
    for (const Table::Entry &entry : table.entries)
      methods.insert(context.view(entry.phrase).symbol());
  }
  for (Function &function : draft.all<Function>())
    if (methods.contains(function.name) && function.body &&
        (function.linkage == Linkage::Hidden ||
         function.linkage == Linkage::Private) &&
        !context.view(function.attributes).has(Flag::Thunk) &&
        !context[function.name].ends_with("fE"))
      function.linkage = Linkage::Public;
}

/// The optimizer copies tables from other modules, whose classes may not be
/// visible here. Nothing is emitted for those.
static void dropImportedTables(ModuleDraft &draft) {
  llvm::StringSet<> classes;
  for (const Declaration &declaration : draft.all<Declaration>())
    if (declaration.kind == DeclarationKind::Class && declaration.name)
      classes.insert(unquoted(draft.context[declaration.name]));
  llvm::erase_if(draft.entities, [&](const Entity &entity) {
    const auto *table = std::get_if<Table>(&entity);
    if (!table || table->kind != TableKind::VTable)
      return false;
    PhraseView header = draft.context.view(table->header);
    size_t name = header.find(OperandKind::Literal);
    return name < header.operands.size() &&
           !classes.contains(
               unquoted(draft.context[NameId(header.operands[name])]));
  });
}

void witness::mendClasses(ModuleDraft &draft) {
  ClassHoister(draft).run();
  dropImportedTables(draft);
  exportMethodsOfOpenClasses(draft);
}
