// Indexes a module's types and tables, and looks for signs of library
// evolution.

#include "Release.h"
#include "witness/IR/NominalType.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static TypeId nest(Context &context, TypeId parent, NameId name) {
  return parent ? context.getMember(parent, name) : context.getNamed(name);
}

/// The path that is spelled `A.B`.
static TypeId parsePath(Context &context, StringRef text) {
  TypeId path;
  if (text.count('.') < limits::typeDepth)
    for (StringRef name : llvm::split(text, '.'))
      path = nest(context, path, context.getName(name));
  return path;
}

StringRef witness::keywordOf(const DeclaredType &type) {
  using enum DeclarationKind;
  switch (type.declaration->kind) {
  case Struct:
    return "struct";
  case Enum:
    return "enum";
  case Class:
    return "class";
  case Protocol:
    return "protocol";
  default:
    return "typealias";
  }
}

bool witness::isDifferentiableProtocol(const Context &context, TypeId path) {
  return context[path].name() == names::differentiable;
}

/// The type that directly declares the entity of a symbol.
static const DeclaredType *ownerOf(const Release &release,
                                   const mangle::Node &root) {
  SmallVector<StringRef> parts;
  for (const mangle::Node *type = getContext(root); type && type->isNominal();
       type = getContext(*type))
    parts.push_back(getBaseName(*type));
  return release.find(llvm::join(llvm::reverse(parts), "."));
}

/// Without library evolution, clients know all about a property but a setter
/// that they cannot see, so no other has a descriptor with contents.
static bool describesVisibleProperty(const Release &release) {
  Context &context = release.context;
  absl::flat_hash_set<std::pair<const DeclaredType *, NameId>> visible;
  for (const DeclaredType &type : release.types)
    for (const Declaration &member : type.declaration->members)
      if (member.kind == DeclarationKind::Variable && member.has(IsExported) &&
          !context[member.text].contains("(set)"))
        visible.insert({&type, member.name});
  return llvm::any_of(release.module.tables(), [&](const Table &table) {
    PhraseView header = context.view(table.header);
    if (table.kind != TableKind::Property || !header.member() || !header.type())
      return false;
    auto [owner, name] = context[header.member()].rsplit('.');
    return visible.contains({release.find(owner), context.getName(name)});
  });
}

/// With library evolution, a class's methods are reached through thunks and not
/// exported, so neither are the types that hold their linear maps.
static bool hidesLinearMapsOfPublicMethod(const Release &release) {
  Context &context = release.context;
  Demangler demangler;
  return llvm::any_of(
      release.module.declarations(), [&](const Declaration &declaration) {
        if (!isLinearMapType(context, declaration) ||
            declaration.has(IsExported))
          return false;
        StringRef symbol = originalOfLinearMapType(context[declaration.name]);
        FunctionId method =
            release.module.findFunction(context.getName(symbol));
        if (!method ||
            release.module[method].effectiveLinkage() != Linkage::Public)
          return false;
        const mangle::Node *root = demangler.parse(symbol);
        const DeclaredType *owner = root ? ownerOf(release, *root) : nullptr;
        return owner && owner->is(DeclarationKind::Class);
      });
}

Release::Release(const Module &module, bool hasEvolution)
    : module(module), context(module.context), hasEvolution(hasEvolution),
      hasBodies(
          llvm::any_of(module.functions(), std::mem_fn(&Function::body))) {
  addTypes(nullptr, {});
  for (auto [path, extension] : extensions)
    if (DeclaredType *type = byPath.lookup(path.index))
      type->extensions.push_back(extension);
  // An extension may come before the type that it extends.
  for (DeclaredType &type : types)
    if (context[type.path].is(TypeKind::Member))
      type.parent = find(context[type.path][0]);
  // A synthesized tangent is printed without its parent's access.
  for (DeclaredType &type : types)
    type.isExported |= type.isTangent && type.parent;
  for (DeclaredType &type : types)
    for (const DeclaredType *outer = type.parent; outer; outer = outer->parent)
      type.isExported &= outer->isExported;
  for (const Table &table : module.tables())
    if (table.isDefinition && !isExternal(linkageOf(context, table)))
      addTable(table);
  // SIL does not state the flag. Default witness tables are a third sign of it.
  this->hasEvolution |=
      describesVisibleProperty(*this) || hidesLinearMapsOfPublicMethod(*this);
}

void Release::addTypes(const Declaration *container, TypeId parent) {
  for (const Declaration &declaration :
       container ? container->members : module.declarations()) {
    if (declaration.kind == DeclarationKind::Extension) {
      if (TypeId path =
              declaration.type
                  ? pathOf(context, context.canonical(declaration.type))
                  : TypeId()) {
        extensions.emplace_back(path, &declaration);
        addTypes(&declaration, path);
      }
    } else if (declaresType(declaration) &&
               !isLinearMapType(context, declaration)) {
      TypeId path = nest(context, parent, declaration.name);
      bool isExported = isExportedIn(context, container, declaration);
      // Private types of several files may share a name.
      DeclaredType *&known = byPath[path.index];
      if (known && !isExported)
        continue;
      known = &types.emplace_back(
          DeclaredType{.declaration = &declaration,
                       .path = path,
                       .isExported = isExported,
                       .isTangent = declaration.name == names::tangentVector});
      addTypes(&declaration, path);
    }
  }
}

void Release::addTable(const Table &table) {
  PhraseView header = context.view(table.header);
  size_t name = header.find(OperandKind::Literal);
  if (table.kind == TableKind::VTable && name < header.operands.size()) {
    // The header lacks the parents of a nested class, which its deinit has.
    StringRef path = context[NameId(header.operands[name])];
    for (const Table::Entry &entry : table.entries)
      if (NameId member = context.view(entry.phrase).member();
          member && context[member].contains(".deinit!"))
        path = context[member].split(".deinit!").first;
    if (DeclaredType *type = byPath.lookup(parsePath(context, path).index))
      type->table = &table;
  }
  hasEvolution |= table.kind == TableKind::DefaultWitnessTable;

  Linkage linkage = resolveDefault(linkageOf(context, table), true);
  if (table.kind != TableKind::WitnessTable || !header.formalType(1) ||
      !isExported(linkage))
    return;
  TypeId type = pathOf(context, context.canonical(header.formalType(0))),
         protocol = pathOf(context, context.canonical(header.formalType(1)));
  if (!type || !protocol)
    return;
  conformances.insert({{type.index, protocol.index}, {type, protocol, &table}});
  if (DeclaredType *declared = byPath.lookup(protocol.index);
      declared && !declared->table)
    declared->table = &table;
}

const DeclaredType *Release::find(StringRef path) const {
  return find(parsePath(context, path));
}

const DeclaredType *Release::resolve(TypeId type,
                                     const DeclaredType *scope) const {
  TypeId path = pathOf(context, type);
  if (!path)
    return nullptr;
  // swiftc qualifies nested types, but people do not.
  for (; scope && context[path].is(TypeKind::Named); scope = scope->parent)
    if (const DeclaredType *nested =
            find(context.getMember(scope->path, context[path].name())))
      return nested;
  return find(path);
}

void Release::forEachMention(TypeId type, const DeclaredType *scope,
                             function_ref<void(TypeId)> visit) const {
  absl::flat_hash_set<TypeId> seen;
  SmallVector<TypeId> pending = {context.canonical(type)};
  while (!pending.empty()) {
    TypeId next = pending.pop_back_val();
    if (!next || !seen.insert(next).second)
      continue;
    llvm::append_range(pending, context[next].children());
    if (const DeclaredType *declared = resolve(next, scope))
      visit(declared->path);
    else if (TypeId path = pathOf(context, next))
      visit(path);
  }
}

SmallVector<TypeId> Release::ancestorsOf(const DeclaredType &type) const {
  SmallVector<TypeId> ancestors;
  absl::flat_hash_set<TypeId> seen = {type.path};
  auto addBases = [&](const DeclaredType &heir) {
    TypeId list = context.canonical(heir.declaration->inherited);
    for (TypeId base : list ? context[list].children() : ArrayRef<TypeId>()) {
      const DeclaredType *declared = resolve(base, heir.parent);
      if (TypeId path = declared ? declared->path : pathOf(context, base);
          path && seen.insert(path).second)
        ancestors.push_back(path);
    }
  };
  addBases(type);
  for (size_t numVisited = 0; numVisited < ancestors.size();)
    if (const DeclaredType *declared = find(ancestors[numVisited++]))
      addBases(*declared);
  return ancestors;
}

bool Release::mayCall(StringRef member) {
  if (!calledMembers) {
    calledMembers.emplace();
    for (const Function &function : module.functions())
      forEachPhrase(context, function, [&](const PhraseView &phrase, Opcode) {
        if (phrase.member())
          calledMembers->insert(
              context[phrase.member()].split('!').first.str());
      });
  }
  return !hasBodies || calledMembers->contains(member.str());
}
