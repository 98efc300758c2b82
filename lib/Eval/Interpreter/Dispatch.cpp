// Finds the functions that witness tables and virtual tables name.

#include "Loader.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;

/// The class of a virtual table, or the module of a witness table.
static NameId nameIn(const PhraseView &header) {
  size_t position = header.find(OperandKind::Literal);
  return position < header.operands.size() ? NameId(header.operands[position])
                                           : NameId();
}

/// SIL names a member without its labels, so several entries may fit.
SmallVector<NameId, 1> Loader::findEntries(const Table &table, NameId member,
                                           TypeId formalType) {
  SmallVector<NameId, 1> sameName, sameType;
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    if (phrase.member() != member)
      continue;
    sameName.push_back(phrase.symbol());
    if (formalType &&
        context.canonical(phrase.formalType()) == context.canonical(formalType))
      sameType.push_back(phrase.symbol());
  }
  SmallVector<NameId, 1> symbols = sameType.empty() ? sameName : sameType;
  // The optimizer writes `nil` for an entry that nothing calls.
  llvm::erase(symbols, NameId());
  return symbols;
}

static absl::Status ambiguousMember(StringRef member) {
  return absl::UnimplementedError(
      "cannot tell which '" + member.str() +
      "' is called, since SIL leaves out the labels and modules of members");
}

Loader::Method Loader::findMethod(const TypeInfo &self, NameId member,
                                  TypeId formalType) {
  Method method;
  for (const TypeInfo *type = &self; type && type->type && !method.symbol;
       type = type->superclass)
    for (auto [table, module] :
         program.types().describe(type->type).conformances) {
      PhraseView header = context.view(table->header);
      // The tables of all types of one name are filed together.
      if (context[context.canonical(header.formalType(), header.signature())]
              .numChildren != context[type->type].numChildren)
        continue;
      NameId owner = nameIn(header);
      for (NameId symbol : findEntries(*table, member, formalType)) {
        if (!method.symbol)
          method = {symbol, module, type->type,
                    owner == names::swiftModule ||
                        owner == names::differentiationModule};
        method.isAmbiguous |= symbol != method.symbol || type->isAmbiguous;
      }
    }
  return method;
}

/// A witness takes the generic arguments of its conformance and then its own.
/// One that subclasses or other types can share takes `Self` first.
SmallVector<TypeId> Loader::argumentsOfMethod(const Function &function,
                                              const TypeInfo &self,
                                              TypeId conformer,
                                              ArrayRef<TypeId> own) {
  size_t count = countGenericParameters(context, function.type);
  SmallVector<TypeId> arguments(program.types().describe(conformer).arguments);
  if (count < arguments.size() + own.size())
    arguments.clear();
  if (count > arguments.size() + own.size())
    arguments.insert(arguments.begin(), self.type);
  llvm::append_range(arguments, own);
  return arguments;
}

absl::Status Loader::resolveRequirement(Callee &callee) {
  ArrayRef<TypeId> arguments = argumentsOf(callee);
  StringRef member = context[callee.name];
  if (arguments.empty())
    return absl::UnimplementedError("cannot tell for which type to call '" +
                                    member.str() + "'");
  const TypeInfo &self = types.describe(arguments[0]);
  Method method = findMethod(self, callee.name, callee.formalType);
  std::optional<Provided<Function>> function =
      findBody(method.symbol, method.module);
  std::optional<Binding> binding;
  if (!self.isIn(TypeClass::Struct, TypeClass::Enum))
    binding = bindRequirement(member, arguments.size() > 1,
                              types.describeFunction(callee.type, arguments));
  // A protocol of the program's own may reuse a name of the library's.
  bool isOwnProtocol = program.types()
                           .describe(types.named(member.split('.').first))
                           .declaration;
  if (binding && !isOwnProtocol && (!method.symbol || method.isFromLibrary)) {
    callee.native = &bindings.emplace_back(*binding);
    return absl::OkStatus();
  }
  if (method.isAmbiguous || (binding && isOwnProtocol && self.isScalar() &&
                             function && !method.isFromLibrary))
    return ambiguousMember(member);
  if (!function)
    return absl::UnimplementedError("'" + member.str() + "' has no body for '" +
                                    spell(context, arguments[0]) + "'");
  return bindBody(callee, *function,
                  argumentsOfMethod(function->item, self, method.conformer,
                                    arguments.drop_front()));
}

Callee *Loader::findWitnessMethod(const TypeInfo &self, NameId member) {
  auto [entry, isNew] = witnessMethods.try_emplace({self.type, member});
  if (!isNew)
    return entry->second;
  Method method = findMethod(self, member, {});
  std::optional<Provided<Function>> function =
      findBody(method.symbol, method.module);
  if (!function || method.isFromLibrary || method.isAmbiguous)
    return nullptr;
  return entry->second = specialize(
             symbol(method.symbol, function->item.type, method.module),
             context.getList(argumentsOfMethod(function->item, self,
                                               method.conformer, {})));
}

bool Loader::mayDescribeItself(const TypeInfo &type) {
  static constexpr StringRef requirements[] = {
      "CustomStringConvertible.description!getter",
      "CustomDebugStringConvertible.debugDescription!getter",
      "CustomReflectable.customMirror!getter", "TextOutputStreamable.write"};
  // Without one of these, the library prints the members.
  return anyPartOf(type, [&](const TypeInfo &part) {
    // An object may be of a subclass.
    return part.is(TypeClass::Unknown) || part.is(TypeClass::Class) ||
           llvm::any_of(requirements, [&](StringRef requirement) {
             Method method = findMethod(part, context.getName(requirement), {});
             return method.symbol && !method.isFromLibrary;
           });
  });
}

ArrayRef<Loader::ProvidedTable> Loader::tablesOf(TableKind kind, NameId name) {
  if (!std::exchange(hasIndexedTables, true))
    for (const Module *module : program.modules())
      for (const Table &table : module->tables())
        if (table.kind == TableKind::VTable ||
            table.kind == TableKind::MoveOnlyDeinit)
          tables[{table.kind, nameIn(context.view(table.header))}].emplace_back(
              &table, module);
  auto found = tables.find({kind, name});
  return found == tables.end() ? ArrayRef<ProvidedTable>() : found->second;
}

/// Gives null if the function has no body, or is no method of the class.
Callee *Loader::asMethodOf(const TypeInfo &type, NameId name,
                           const Module *module) {
  std::optional<Provided<Function>> function = findBody(name, module);
  if (!function)
    return nullptr;
  Callee method{.name = name, .type = function->item.type, .client = module};
  if (!countGenericParameters(context, method.type)) {
    method.classArguments = context.getList({});
    return add(method);
  }
  // The type of `self` tells which of the superclasses implements it.
  std::optional<FunctionType> signature =
      FunctionType::decode(context, context.canonical(method.type));
  if (!signature || signature->parameters.empty())
    return nullptr;
  TypeId self = signature->parameters.back();
  while (context[self].is(TypeKind::Modified) ||
         context[self].is(TypeKind::Metatype))
    self = context[self][0];
  for (const TypeInfo *owner = &type; owner; owner = owner->superclass)
    if (qualifiedNameOf(context, owner->type) ==
        qualifiedNameOf(context, self)) {
      method.classArguments =
          context.getList(program.types().describe(owner->type).arguments);
      return add(method);
    }
  return nullptr;
}

absl::StatusOr<Callee *> Loader::findClassMethod(TypeId type, NameId member,
                                                 TypeId formalType) {
  Callee *&method = classMethods[{type, member, formalType}];
  if (method)
    return method;
  // A table is headed by the name of its class alone, without its parents.
  ArrayRef<ProvidedTable> found =
      tablesOf(TableKind::VTable, type ? context[type].name() : NameId());
  if (type && found.size() == 1) {
    auto [table, module] = found[0];
    SmallVector<NameId, 1> symbols = findEntries(*table, member, formalType);
    if (symbols.size() > 1)
      return ambiguousMember(context[member]);
    if (!symbols.empty())
      method = asMethodOf(types.describe(type), symbols[0], module);
  }
  if (method)
    return method;
  return absl::UnimplementedError("'" + context[member].str() +
                                  "' has no body");
}
