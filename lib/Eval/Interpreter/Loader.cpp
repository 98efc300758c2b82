// Resolves symbols and derivatives.

#include "Loader.h"
#include "witness/IR/FunctionType.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallString.h"

using namespace witness;

std::string witness::quoteSymbol(StringRef symbol) {
  llvm::SmallString<64> text;
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  if (!root || !appendText(*root, mangle::Wording::Labels, text))
    text = symbol;
  return ("'" + text + "'").str();
}

size_t witness::countGenericParameters(const Context &context,
                                       TypeId functionType) {
  return Signature::decode(context, signatureOf(context, functionType))
      .numParameters();
}

ArrayRef<TypeId> witness::argumentsOfDerivative(const Context &context,
                                                TypeId type,
                                                ArrayRef<TypeId> arguments) {
  return arguments.take_front(countGenericParameters(context, type));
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
                    callee->client, arguments, callee->classArguments});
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
  if (arguments.size() != countGenericParameters(context, function->type))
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
  if (!callee.classArguments)
    return bindBody(callee, *function, argumentsOf(callee));
  SmallVector<TypeId> arguments(context[callee.classArguments].children());
  size_t count = countGenericParameters(context, function->item.type);
  llvm::append_range(arguments, argumentsOf(callee).take_back(
                                    count - std::min(count, arguments.size())));
  return bindBody(callee, *function, arguments);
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
  if (!binding || !bindDerivative(*binding, callee.derivative,
                                  context[callee.configuration.parameters]))
    return absl::UnimplementedError("the derivative of " + quoteSymbol(name) +
                                    " has no body");
  binding->linearMap = add({Callee::Kind::LinearMap, callee.derivative});
  binding->linearMap->native = callee.native = &bindings.emplace_back(*binding);
  return absl::OkStatus();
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
