// Indexes declarations and witness tables by the type that they are about.

#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

StringRef witness::unquoted(StringRef name) { return name.trim('`'); }

DeclarationKind Nominal::kind() const {
  if (!isKnown())
    return DeclarationKind::Other;
  return standard           ? standard->kind
         : standardProtocol ? DeclarationKind::Protocol
         : declaration      ? declaration->kind
                            : standardDeclaration->kind;
}

ConformanceHeader ConformanceHeader::decode(Context &context,
                                            const Table &table) {
  PhraseView header = context.view(table.header);
  // A specialized table's header ends in the conformance that it is made from.
  if (table.kind != TableKind::WitnessTable || !header.formalType(1) ||
      header.substitutions())
    return {};
  TypeId scope = header.signature();
  size_t module = header.find(OperandKind::Literal);
  return {scope, context.canonical(header.formalType(0), scope),
          context.canonical(header.formalType(1)),
          module < header.operands.size() ? NameId(header.operands[module])
                                          : NameId()};
}

TypeCatalog::TypeCatalog(Context &context, ArrayRef<const Module *> modules)
    : context(context) {
  for (const Module *module : modules) {
    for (const Declaration &declaration : module->declarations())
      add(declaration, {}, *module);
    for (const Table &table : module->tables())
      add(table, *module);
  }
}

bool TypeCatalog::tryAdd(const Declaration &declaration, const Module &module) {
  // Every question about a name leaves an entry.
  if (declaration.kind != DeclarationKind::Struct || !declaration.name ||
      nominalsByPath.lookup(context.getNamed(declaration.name)))
    return false;
  add(declaration, {}, module);
  return true;
}

void TypeCatalog::assume(const StandardDeclaration &declaration) {
  Nominal &nominal =
      entryFor(context.getNamed(context.getName(declaration.name)));
  if (!nominal.declaration)
    nominal.standardDeclaration = &declaration;
}

Nominal &TypeCatalog::entryFor(TypeId path) {
  if (Nominal *known = nominalsByPath.lookup(path))
    return *known;
  Nominal &nominal = nominals.emplace_back();
  nominalsByPath.set(path, &nominal);
  nominal.path = path;
  // Only the standard library's types have its types in them.
  TypeNode node = context[path];
  if (node.is(TypeKind::Named) ||
      (node.depth <= 4 && entryFor(node[0]).standardDeclaration)) {
    std::string name = spell(context, path);
    nominal.standardDeclaration = findStandardDeclaration(name);
    nominal.standard = findStandardType(name);
    nominal.standardProtocol = findStandardProtocol(name);
  }
  return nominal;
}

bool witness::isSameDeclaration(const Declaration &a, const Declaration &b) {
  return a.text == b.text &&
         std::equal(a.members.begin(), a.members.end(), b.members.begin(),
                    b.members.end(), isSameDeclaration);
}

bool witness::imports(const Module &module, StringRef name) {
  auto isImport = [](const Declaration &declaration) {
    return declaration.kind == DeclarationKind::Import;
  };
  return llvm::any_of(module.declarations().take_while(isImport),
                      [&](const Declaration &declaration) {
                        return declaration.name &&
                               module.context[declaration.name] == name;
                      });
}

NameId witness::libraryNameOf(const Module &module) {
  if (module.name && isToolchainModule(module.context[module.name]))
    return module.name;
  auto declares = [&](StringRef name) {
    return llvm::any_of(module.declarations(), [&](const Declaration &type) {
      return type.has(IsFrozen) && type.name &&
             module.context[type.name] == name;
    });
  };
  if (llvm::all_of(std::array{"Optional", "Array", "Double"}, declares))
    return names::swiftModule;
  return declares("AnyDerivative") ? names::differentiationModule : NameId();
}

/// It imports itself, as `sil-opt` prints it.
bool TypeCatalog::isStandardLibrary(const Module &module) {
  auto [entry, isNew] = standardLibraries.try_emplace(&module);
  if (isNew)
    entry->second = bool(libraryNameOf(module));
  return entry->second;
}

void TypeCatalog::add(const Declaration &declaration, TypeId parentPath,
                      const Module &module) {
  TypeId path;
  if (declaration.kind == DeclarationKind::Extension) {
    if (declaration.type &&
        (path = pathOf(context, context.canonical(declaration.type))))
      entryFor(path).extensions.push_back(&declaration);
  } else if (declaration.name &&
             (declaration.hasMembers() ||
              declaration.kind == DeclarationKind::TypeAlias)) {
    path = parentPath ? context.getMember(parentPath, declaration.name)
                      : context.getNamed(declaration.name);
    Nominal &nominal = entryFor(path);
    if (nominal.standard || nominal.standardProtocol) {
      // Either this is the standard library, or it hides one of its names.
      StringRef home = nominal.standard ? nominal.standard->module
                                        : nominal.standardProtocol->module;
      if (!isStandardLibrary(module) &&
          (home.empty() || imports(module, home))) {
        nominal.isAmbiguous =
            nominal.standard && nominal.standard->hasTangent();
        nominal.standard = nullptr;
        nominal.standardProtocol = nullptr;
      }
    }
    if (nominal.declaration &&
        !isSameDeclaration(*nominal.declaration, declaration))
      nominal.isAmbiguous = true;
    if (nominal.standardDeclaration && !nominal.standard &&
        !isStandardLibrary(module))
      nominal.standardDeclaration = nullptr;
    nominal.declaration = &declaration;
    nominal.declaringModule = &module;
  }
  if (path && !context[path].exceedsLimits())
    for (const Declaration &member : declaration.members)
      add(member, path, module);
}

void TypeCatalog::add(const Table &table, const Module &module) {
  ConformanceHeader header = ConformanceHeader::decode(context, table);
  TypeId path = header.type ? pathOf(context, header.type) : TypeId();
  if (!path)
    return;
  Nominal &nominal = entryFor(path);
  // One type conforms once, so a second table is that of a local type.
  if (context[header.protocol].isNamed(names::differentiable))
    for (auto [other, otherModule] : nominal.conformances)
      if (otherModule == &module &&
          ConformanceHeader::decode(context, *other).protocol ==
              header.protocol)
        nominal.isAmbiguous = true;
  if (!nominal.isAmbiguous)
    nominal.conformances.emplace_back(&table, &module);
}

void TypeCatalog::mark(ArrayRef<NameId> names, bool Nominal::*flag) {
  for (NameId name : names)
    entryFor(context.getNamed(name)).*flag = true;
  for (Nominal &nominal : nominals)
    for (TypeNode node = context[nominal.path]; node.is(TypeKind::Member);
         node = context[node[0]])
      if (const Nominal *parent = nominalsByPath.lookup(node[0]))
        nominal.*flag |= parent->*flag;
}

const Nominal *TypeCatalog::find(TypeId type) {
  TypeId path = pathOf(context, type);
  return path ? &entryFor(path) : nullptr;
}

const Nominal *TypeCatalog::findNested(const Nominal &parent, NameId name) {
  const Nominal &nested = entryFor(context.getMember(parent.path, name));
  return nested.isKnown() || nested.isAmbiguous || !nested.conformances.empty()
             ? &nested
             : nullptr;
}

const Nominal *TypeCatalog::parentOf(const Nominal &nominal) {
  TypeNode path = context[nominal.path];
  return path.is(TypeKind::Member) ? &entryFor(path[0]) : nullptr;
}

/// The List of a type's own generic parameters, if it has any.
TypeId TypeCatalog::parametersOf(const Nominal &nominal) {
  // What a protocol has in angle brackets are associated types.
  if (nominal.declaration && !nominal.standard)
    return nominal.declaration->kind == DeclarationKind::Protocol
               ? TypeId()
               : nominal.declaration->parameters;
  StringRef names = nominal.standard ? nominal.standard->parameters
                    : nominal.standardDeclaration
                        ? nominal.standardDeclaration->parameters
                        : "";
  SmallVector<TypeId, 2> parameters;
  for (StringRef name : llvm::split(names, ' '))
    if (!name.empty())
      parameters.push_back(context.getNamed(context.getName(name)));
  return parameters.empty() ? TypeId() : context.getList(parameters);
}

std::optional<ArrayRef<Declaration>>
TypeCatalog::membersOf(const Nominal &nominal) {
  using enum DeclarationKind;
  if (!llvm::is_contained({Struct, Enum, Class}, nominal.kind()))
    return std::nullopt;
  if (nominal.declaration)
    return nominal.declaration->members;
  if (!nominal.standardDeclaration || !nominal.standardDeclaration->isFrozen)
    return std::nullopt;
  auto [entry, isNew] = standardMembers.try_emplace(&nominal);
  if (isNew)
    entry->second = nominal.standardDeclaration->readMembers(context, wordBits);
  return entry->second;
}

bool TypeCatalog::suppressesConformance(const Nominal &nominal) const {
  if (!nominal.declaration)
    return nominal.standardDeclaration &&
           nominal.standardDeclaration->suppressesConformance;
  auto isInverse = [&](TypeId bound) {
    return context[bound].is(TypeKind::Inverse);
  };
  TypeId inherited = nominal.declaration->inherited;
  return inherited &&
         llvm::any_of(context[inherited].children(), [&](TypeId bound) {
           return isInverse(bound) ||
                  llvm::any_of(context[bound].children(), isInverse);
         });
}

TypeId TypeCatalog::scopeOf(const Nominal &nominal) {
  if (std::optional<TypeId> known = scopes.lookup(nominal.path))
    return *known;
  const Nominal *parent = parentOf(nominal);
  Signature scope =
      Signature::decode(context, parent ? scopeOf(*parent) : TypeId());
  if (TypeId parameters = parametersOf(nominal))
    scope.parameterLists.push_back(parameters);
  TypeId encoded = scope.encode(context);
  scopes.set(nominal.path, encoded);
  return encoded;
}

TypeId TypeCatalog::declaredTypeOf(const Nominal &nominal) {
  SmallVector<TypeId, 4> children;
  if (const Nominal *parent = parentOf(nominal))
    children.push_back(declaredTypeOf(*parent));
  if (TypeId parameters = parametersOf(nominal)) {
    uint32_t depth = context[scopeOf(nominal)].numChildren - 1;
    for (uint32_t index = 0; index < context[parameters].numChildren; ++index)
      children.push_back(context.getParameter({depth, index}));
  }
  TypeNode path = context[nominal.path];
  return context.getType(path.kind, path.name(), children);
}

SmallVector<TypeId, 4>
TypeCatalog::requirementsOf(const Declaration &declaration, TypeId subject) {
  SmallVector<TypeId, 4> requirements;
  if (declaration.inherited) {
    for (TypeId bound : context[declaration.inherited].children()) {
      // Attributes such as `@retroactive` do not change what is conformed to.
      while (context[bound].is(TypeKind::Modified))
        bound = context[bound][0];
      requirements.push_back(
          context.getType(TypeKind::Conformance, {subject, bound}));
    }
  }
  if (declaration.requirements)
    for (TypeId requirement : context[declaration.requirements].children())
      if (isRequirement(context[requirement].kind))
        requirements.push_back(requirement);
  return requirements;
}

Protocol TypeCatalog::readProtocol(const Declaration &declaration) {
  Protocol protocol;
  TypeId self = context.getNamed(names::selfType);
  Signature signature{
      {context.getList(self)}, {1}, requirementsOf(declaration, self)};
  for (const Declaration &member : declaration.members) {
    if (member.kind != DeclarationKind::AssociatedType || !member.name)
      continue;
    protocol.associatedTypes.push_back(member.name);
    signature.requirements.append(
        requirementsOf(member, context.getMember(self, member.name)));
  }

  // People leave out the `Self.` that the compiler prints.
  auto qualify = [&](auto &recurse, TypeId type) -> TypeId {
    TypeNode node = context[type];
    if (node.is(TypeKind::Named) &&
        llvm::is_contained(protocol.associatedTypes, node.name()))
      return context.getMember(self, node.name());
    return rewriteChildren(
        context, type, [&](TypeId child) { return recurse(recurse, child); });
  };
  for (TypeId &requirement : signature.requirements)
    if (TypeId qualified = qualify(qualify, requirement))
      requirement = qualified;
  protocol.requirements =
      Signature::decode(context, context.canonical(signature.encode(context)))
          .requirements;
  return protocol;
}

Protocol TypeCatalog::readProtocol(const StandardProtocol &standard) {
  auto readTerm = [&](StringRef text) {
    if (!text.consume_front("Self"))
      return context.getNamed(context.getName(text));
    TypeId term = context.getParameter({0, 0});
    for (StringRef name : llvm::drop_begin(llvm::split(text, '.')))
      term = context.getMember(term, context.getName(name));
    return term;
  };
  Protocol protocol;
  for (StringRef name : llvm::split(standard.associatedTypes, ' '))
    if (!name.empty())
      protocol.associatedTypes.push_back(context.getName(name));
  for (StringRef text : llvm::split(standard.requirements, "; ")) {
    if (text.empty())
      continue;
    bool isSameType = text.contains("==");
    auto [left, right] = text.split(isSameType ? " == " : " : ");
    protocol.requirements.push_back(
        context.getType(isSameType ? TypeKind::SameType : TypeKind::Conformance,
                        {readTerm(left), readTerm(right)}));
  }
  return protocol;
}

const Protocol *TypeCatalog::findProtocol(TypeId type) {
  const Nominal *nominal = find(type);
  if (!nominal || nominal->kind() != DeclarationKind::Protocol ||
      nominal->path != type)
    return nullptr;
  auto [entry, isNew] = protocols.try_emplace(type);
  if (isNew)
    entry->second = nominal->standardProtocol
                        ? readProtocol(*nominal->standardProtocol)
                        : readProtocol(*nominal->declaration);
  return &entry->second;
}
