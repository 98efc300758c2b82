// Resolves symbols, protocol requirements, class methods and derivatives.

#include "Loader.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallString.h"

using namespace witness;

std::string witness::quoteSymbol(StringRef symbol) {
  llvm::SmallString<64> text;
  if (!Demangler().appendSimplified(symbol, text))
    text = symbol;
  return ("'" + text + "'").str();
}

static size_t countParameters(const Context &context, TypeId functionType) {
  return Signature::decode(context, signatureOf(context, functionType))
      .numParameters();
}

ArrayRef<TypeId> witness::argumentsOfDerivative(const Context &context,
                                                TypeId type,
                                                ArrayRef<TypeId> arguments) {
  return arguments.take_front(countParameters(context, type));
}

Callee *Loader::symbol(NameId name, TypeId type, const Module *client) {
  Callee *&callee = symbols[{name, client}];
  if (!callee)
    callee = add({.name = name, .type = type, .client = client});
  return callee;
}

Callee *Loader::specialize(Callee *callee, TypeId arguments) {
  if (!arguments || callee->arguments)
    return callee;
  Callee *&instance = callee->instances[arguments];
  if (!instance)
    instance = add({callee->kind, callee->derivative, callee->name,
                    callee->type, callee->formalType, callee->configuration,
                    callee->client, arguments});
  return instance;
}

std::optional<Provided<Function>> Loader::findBody(NameId name,
                                                   const Module *client) {
  std::optional<Provided<Function>> function =
      name ? program.findFunction(name, client) : std::nullopt;
  return function && function->item.body ? function : std::nullopt;
}

absl::Status Loader::resolve(Callee &callee) {
  if (callee.routine || callee.native)
    return absl::OkStatus();
  if (callee.kind == Callee::Kind::Requirement)
    return resolveRequirement(callee);
  return callee.kind == Callee::Kind::Symbol ? resolveSymbol(callee)
                                             : resolveDerivative(callee);
}

absl::Status Loader::bindBody(Callee &callee,
                              const Provided<Function> &function,
                              ArrayRef<TypeId> arguments) {
  if (arguments.size() != countParameters(context, function->type))
    return absl::UnimplementedError("cannot tell the generic arguments of " +
                                    quoteSymbol(context[function->name]));
  // A function can call ever larger instances of itself.
  constexpr uint64_t maxInstanceOps = 1 << 22, opsPerInstance = 64;
  std::pair key(function->body, context.getList(arguments));
  if (!arguments.empty() && !routines.contains(key) &&
      (numInstanceOps += function->body->instructions.size() + opsPerInstance) >
          maxInstanceOps)
    return absl::ResourceExhaustedError(
        "there are too many instances of generic functions");

  auto [entry, isNew] =
      routines.try_emplace(key, Routine{function->name, function.module});
  callee.routine = &entry->second;
  if (isNew)
    decode(*this, *function->body,
           {signatureOf(context, function->type), arguments}, *callee.routine);
  return absl::OkStatus();
}

absl::Status Loader::resolveSymbol(Callee &callee) {
  StringRef name = context[callee.name];
  std::optional<Provided<Function>> function =
      findBody(callee.name, callee.client);
  if (!function || prefersNative(name))
    if (std::optional<Binding> binding = bindSymbol(
            name, types.describeFunction(callee.type, argumentsOf(callee)))) {
      callee.native = &bindings.emplace_back(*binding);
      return absl::OkStatus();
    }
  if (!function)
    return absl::UnimplementedError(quoteSymbol(name) + " has no body");
  return bindBody(callee, *function, argumentsOf(callee));
}

absl::Status Loader::resolveDerivative(Callee &callee) {
  if (std::optional<Provided<Witness>> witness = program.findWitness(
          {callee.name, callee.configuration}, callee.client))
    if (std::optional<Provided<Function>> function = findBody(
            witness->item.derivative(callee.derivative).name, witness->module))
      return bindBody(callee, *function, argumentsOf(callee));

  StringRef name = context[callee.name];
  std::optional<Binding> binding = bindSymbol(
      name, types.describeFunction(callee.type, argumentsOf(callee)));
  if (!binding ||
      !bindDerivative(*binding, context[callee.configuration.parameters]))
    return absl::UnimplementedError("the derivative of " + quoteSymbol(name) +
                                    " has no body");
  binding->linearMap = add({Callee::Kind::LinearMap, callee.derivative});
  binding->linearMap->native = callee.native = &bindings.emplace_back(*binding);
  return absl::OkStatus();
}

/// The class of a virtual table, or the module of a witness table.
static NameId nameIn(const PhraseView &header) {
  size_t position = header.find(OperandKind::Literal);
  return position < header.operands.size() ? NameId(header.operands[position])
                                           : NameId();
}

NameId Loader::findEntry(const Table &table, NameId member, TypeId formalType) {
  NameId first;
  unsigned numOverloads = 0;
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    if (phrase.member() != member)
      continue;
    if (formalType &&
        context.canonical(phrase.formalType()) == context.canonical(formalType))
      return phrase.symbol();
    if (!numOverloads++)
      first = phrase.symbol();
  }
  return numOverloads == 1 ? first : NameId();
}

Loader::Method Loader::findMethod(const TypeInfo &self, NameId member,
                                  TypeId formalType) {
  for (const TypeInfo *type = &self; type && type->type;
       type = type->superclass)
    for (auto [table, module] :
         program.types().describe(type->type).conformances)
      if (NameId symbol = findEntry(*table, member, formalType)) {
        NameId owner = nameIn(context.view(table->header));
        return {symbol, module, type->type,
                owner == names::swiftModule ||
                    owner == names::differentiationModule};
      }
  return {};
}

/// A witness takes the generic arguments of its conformance and then its own.
/// One that subclasses or other types can share takes `Self` first.
SmallVector<TypeId> Loader::argumentsOfMethod(const Function &function,
                                              const TypeInfo &self,
                                              TypeId conformer,
                                              ArrayRef<TypeId> own) {
  size_t count = countParameters(context, function.type);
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
  if (!method.symbol || method.isFromLibrary) {
    // A protocol of the program's own may reuse a name of the library's.
    TypeId protocol = types.named(member.split('.').first);
    std::optional<Binding> binding =
        bindRequirement(member, types.describeFunction(callee.type, arguments));
    if (binding && !self.isIn(TypeClass::Struct, TypeClass::Enum) &&
        !program.types().describe(protocol).declaration) {
      callee.native = &bindings.emplace_back(*binding);
      return absl::OkStatus();
    }
  }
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
  if (!function || method.isFromLibrary)
    return nullptr;
  return entry->second = specialize(
             symbol(method.symbol, function->item.type, method.module),
             context.getList(argumentsOfMethod(function->item, self,
                                               method.conformer, {})));
}

Callee *Loader::findClassMethod(TypeId type, NameId member, TypeId formalType) {
  auto [entry, isNew] = classMethods.try_emplace({type, member, formalType});
  if (!isNew || !type)
    return entry->second;
  if (virtualTables.empty())
    for (const Module *module : program.modules())
      for (const Table &table : module->tables())
        if (table.kind == TableKind::VTable)
          virtualTables[nameIn(context.view(table.header))].emplace_back(
              &table, module);

  // A table is headed by the name of its class alone, without its parents.
  auto tables = virtualTables.find(context[type].name());
  if (tables == virtualTables.end() || tables->second.size() != 1)
    return nullptr;
  auto [table, module] = tables->second[0];
  if (std::optional<Provided<Function>> function =
          findBody(findEntry(*table, member, formalType), module))
    entry->second = symbol(function->item.name, function->item.type, module);
  return entry->second;
}

Routine *Loader::findInitializer(NameId global, const Module *client) {
  std::optional<Provided<Global>> found = program.findGlobal(global, client);
  if (!found || !found->item.body)
    return nullptr;
  auto [entry, isNew] = routines.try_emplace({found->item.body, TypeId()},
                                             Routine{global, found->module});
  if (isNew)
    decode(*this, *found->item.body, {}, entry->second);
  return &entry->second;
}
