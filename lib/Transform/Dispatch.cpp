// Finds the functions that witness tables and virtual tables name.

#include "witness/IR/TypePrinter.h"
#include "witness/Transform/Specializer.h"

using namespace witness;

/// SIL names a member without its labels, so several entries may fit.
SmallVector<NameId, 1> Specializer::findEntries(const Table &table,
                                                const FunctionName &member) {
  SmallVector<NameId, 1> sameName, sameType;
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    if (phrase.member() != member.name)
      continue;
    TypeId type = context.canonical(phrase.formalType());
    if (member.type && type == member.type)
      sameType.push_back(phrase.symbol());
    // Only in a table that people wrote may the types be missing.
    else if (!member.type || !type ||
             rules.types.expandAliases(type) ==
                 rules.types.expandAliases(member.type))
      sameName.push_back(phrase.symbol());
  }
  SmallVector<NameId, 1> symbols = sameType.empty() ? sameName : sameType;
  if (symbols.size() > 1 && member.label) {
    SmallVector<NameId, 1> labeled;
    llvm::copy_if(symbols, std::back_inserter(labeled), [&](NameId symbol) {
      return !symbol ||
             CallLabels::firstLabelOf(context[symbol]) == context[member.label];
    });
    symbols = labeled.empty() ? symbols : labeled;
  }
  // The optimizer writes `nil` for an entry that nothing calls.
  if (symbols.size() == 1 && !symbols[0])
    symbols.clear();
  return symbols;
}

static absl::Status ambiguous(StringRef member) {
  return absl::UnimplementedError(
      "cannot tell which '" + member.str() +
      "' is called, since SIL leaves out the labels and modules of members");
}

static absl::Status missing(const Context &context, const FunctionName &name) {
  return absl::UnimplementedError(
      "'" + context[name.name].str() + "' has no body for '" +
      (name.self ? spell(context, name.self) : "?") + "'");
}

absl::StatusOr<Implementation>
Specializer::resolveRequirement(const FunctionName &name,
                                ArrayRef<TypeId> arguments) {
  std::optional<Provided<Function>> function;
  TypeId conformer;
  for (TypeId type : ancestryOf(name.self)) {
    const Nominal *nominal = rules.types.catalog.find(conformer = type);
    if (!nominal)
      break;
    if (nominal->isAmbiguous)
      return ambiguous(context[name.name]);
    for (auto [table, module] : nominal->conformances) {
      SmallVector<NameId, 1> symbols = findEntries(*table, name);
      if (symbols.size() > 1 ||
          (function && !symbols.empty() && symbols[0] != function->item.name))
        return ambiguous(context[name.name]);
      if (!symbols.empty() && !(function && function->item.body))
        function =
            program.findFunction(symbols[0], namespaces.originalOf(module));
    }
    if (function)
      break;
  }
  if (!function)
    return missing(context, name);

  // A witness takes the generic arguments of its conformance and then its own.
  // One that subclasses or other types can share takes `Self` first.
  ArrayRef<TypeId> own = arguments.drop_front(!arguments.empty());
  size_t count = countGenericParameters(context, function->item.type);
  SmallVector<TypeId, 2> all(rules.types.catalog.argumentsOf(conformer));
  if (count < all.size() + own.size())
    all.clear();
  if (count > all.size() + own.size())
    all.insert(all.begin(), name.self);
  llvm::append_range(all, own);
  return Implementation{*function, all};
}

/// These are headed by the name of their type alone, without its parents.
ArrayRef<Specializer::ProvidedTable> Specializer::tablesOf(TableKind kind,
                                                           TypeId type) {
  if (!tablesByName) {
    tablesByName.emplace();
    for (const Module *module : namespaces.modules())
      for (const Table &table : module->tables()) {
        if (table.kind != TableKind::VTable &&
            table.kind != TableKind::MoveOnlyDeinit)
          continue;
        PhraseView header = context.view(table.header);
        if (size_t position = header.find(OperandKind::Literal);
            position < header.operands.size())
          (*tablesByName)[{table.kind,
                           context[NameId(header.operands[position])].str()}]
              .emplace_back(&table, namespaces.originalOf(module));
      }
  }
  if (!rules.types.catalog.find(type))
    return {};
  auto found = tablesByName->find(
      {kind, namespaces.writtenNameOf(context[type].name()).str()});
  return found == tablesByName->end() ? ArrayRef<ProvidedTable>()
                                      : found->second;
}

/// The path of the type whose method this is.
TypeId Specializer::receiverOf(const Provided<Function> &method) {
  std::optional<FunctionType> type = FunctionType::decode(
      context,
      namespaces.rename(context.canonical(method->type), method.module));
  if (!type || type->parameters.empty())
    return {};
  TypeId self = type->parameters.back();
  while (context[self].is(TypeKind::Modified) ||
         context[self].is(TypeKind::Metatype))
    self = context[self][0];
  return pathOf(context, self);
}

std::optional<Provided<Function>>
Specializer::deinitializerIn(const ProvidedTable &table) {
  for (const Table::Entry &entry : llvm::reverse(table.first->entries))
    if (PhraseView phrase = context.view(entry.phrase);
        phrase.symbol() &&
        (!phrase.member() ||
         context[phrase.member()].ends_with(".deinit!deallocator")))
      return program.findFunction(phrase.symbol(), table.second);
  return std::nullopt;
}

/// The deinitializer tells whose table it is.
bool Specializer::isTableOf(const ProvidedTable &table, TypeId type) {
  std::optional<Provided<Function>> deinitializer = deinitializerIn(table);
  return !deinitializer || receiverOf(*deinitializer) == pathOf(context, type);
}

/// An override with a narrower result is called by its own name, but takes the
/// entry of the method that it overrides. Gives that if only one can be it.
std::optional<FunctionName>
Specializer::findOverridden(const FunctionName &method) {
  auto [owner, member] = context[method.name].rsplit('.');
  TypeId type;
  for (TypeId each : ancestryOf(method.self))
    if (!type && isClass(each) &&
        namespaces.writtenNameOf(context[each].name()) ==
            owner.substr(owner.rfind('.') + 1))
      type = each;
  if (!type)
    return std::nullopt;

  std::optional<FunctionName> found;
  for (const ProvidedTable &table : tablesOf(TableKind::VTable, type))
    for (const Table::Entry &entry : table.first->entries) {
      PhraseView phrase = context.view(entry.phrase);
      if (!phrase.member() || !phrase.symbol() ||
          context[phrase.member()].rsplit('.').second != member)
        continue;
      std::optional<Provided<Function>> function =
          program.findFunction(phrase.symbol(), table.second);
      if (function && receiverOf(*function) != pathOf(context, type))
        continue;
      FunctionName overridden = method;
      overridden.name = phrase.member();
      overridden.type = context.canonical(phrase.formalType());
      if (!function || overridden.name == method.name ||
          (found && found != overridden))
        return std::nullopt;
      found = overridden;
    }
  return found;
}

absl::StatusOr<Implementation>
Specializer::resolveMethod(const FunctionName &name,
                           ArrayRef<TypeId> arguments) {
  std::optional<Provided<Function>> function;
  // A class's table lists what it inherits, unless that is another module's.
  SmallVector<TypeId, 4> classes = ancestryOf(name.self);
  for (TypeId type : classes) {
    if (function ||
        (tablesOf(TableKind::VTable, type).empty() && !isFromLibrary(type)))
      break;
    for (const ProvidedTable &table : tablesOf(TableKind::VTable, type)) {
      SmallVector<NameId, 1> symbols = findEntries(*table.first, name);
      if (symbols.empty() || !isTableOf(table, type))
        continue;
      if (symbols.size() > 1 || (function && symbols[0] != function->item.name))
        return ambiguous(context[name.name]);
      if (!function || !function->item.body)
        function = program.findFunction(symbols[0], table.second);
    }
  }
  if (!function)
    return missing(context, name);

  // It takes the generic arguments of the class that implements it, and then
  // its own.
  size_t count = countGenericParameters(context, function->item.type);
  if (!count)
    return Implementation{*function};
  TypeId receiver = receiverOf(*function);
  const TypeId *owner = llvm::find_if(
      classes, [&](TypeId type) { return pathOf(context, type) == receiver; });
  if (owner == classes.end())
    return missing(context, name);
  SmallVector<TypeId, 2> all(rules.types.catalog.argumentsOf(*owner));
  llvm::append_range(all,
                     arguments.take_back(count - std::min(count, all.size())));
  return Implementation{*function, all};
}

std::optional<Implementation> Specializer::findDeinitializer(TypeId type) {
  for (const ProvidedTable &table : tablesOf(
           isClass(type) ? TableKind::VTable : TableKind::MoveOnlyDeinit, type))
    if (std::optional<Provided<Function>> function = deinitializerIn(table);
        function && isTableOf(table, type))
      return Implementation{
          *function,
          SmallVector<TypeId, 2>(ArrayRef(rules.types.catalog.argumentsOf(type))
                                     .take_front(countGenericParameters(
                                         context, function->item.type)))};
  return std::nullopt;
}
