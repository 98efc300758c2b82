// Answers the interpreter's lookups from the search path.

#include "LoadedProgram.h"
#include "witness/IR/FunctionType.h"
#include "witness/Link/Names.h"

using namespace witness;

absl::Status LoadedProgram::load() {
  if (absl::Status status = session.openInputs(); !status.ok())
    return status;
  for (Provider *input : session.inputs)
    inputs.push_back(&input->module());
  // An unknown type matters only if the run meets it, and is reported then.
  for (const Module *input : inputs)
    session.checkAlone(*input);
  all = session.searchPath.typeInformation();
  for (auto [module, provider] :
       llvm::zip(all, session.searchPath.providers())) {
    providers[module] = &provider;
    handles[&provider] = module;
  }
  return absl::OkStatus();
}

template <typename T>
std::optional<Provided<T>>
LoadedProgram::provide(const std::optional<Found<T>> &found) {
  if (!found)
    return std::nullopt;
  return Provided<T>{found->item, handles.lookup(found->provider)};
}

std::optional<Provided<Function>>
LoadedProgram::findFunction(NameId symbol, const Module *client) {
  return provide(
      session.searchPath.findFunction(symbol, providers.lookup(client)));
}

std::optional<Provided<Witness>>
LoadedProgram::findWitness(const WitnessKey &key, const Module *client) {
  return provide(session.searchPath.findWitness(key, providers.lookup(client)));
}

/// Other files reach a variable through its accessor, unless that is inlined.
std::optional<Provided<Global>>
LoadedProgram::findGlobal(NameId symbol, const Module *client) {
  std::optional<Provided<Global>> declaration;
  ArrayRef<const Module *> own(&client, client != nullptr);
  for (const Module *handle : llvm::concat<const Module *const>(own, all)) {
    const Module &module = providers[handle]->module();
    GlobalId id = module.findGlobal(symbol);
    if (id && !isExternal(module[id].linkage))
      return Provided<Global>{module[id], handle};
    if (id && !declaration)
      declaration = {module[id], handle};
  }
  return declaration;
}

std::vector<Provided<Witness>> LoadedProgram::findDefinitions(NameId original) {
  std::vector<Provided<Witness>> definitions;
  for (const Found<Witness> &found : session.searchPath.findWitnesses(original))
    if (found->isDefinition)
      definitions.push_back({found.item, handles.lookup(found.provider)});
  return definitions;
}

SmallVector<std::string>
LoadedProgram::nameParameters(const FunctionRef &reference,
                              const Module *client) {
  size_t count =
      FunctionType::decode(context, context.canonical(reference.type))
          .value_or(FunctionType())
          .parameters.size();
  std::optional<Provided<Function>> function =
      findFunction(reference.name, client);
  SmallVector<std::string> names =
      function ? parameterNames(context, function->item)
               : parameterNames(context[reference.name], count);
  names.resize(count);
  for (auto [index, name] : llvm::enumerate(names))
    if (name.empty())
      name = "#" + std::to_string(index);
  return names;
}

SmallVector<std::string>
witness::nameResults(Context &context, TypeId function,
                     ArrayRef<std::string> parameterNames) {
  FunctionType type = FunctionType::decode(context, context.canonical(function))
                          .value_or(FunctionType());
  SmallVector<std::string> names;
  for (TypeId result : type.results)
    if (Slot::decode(context, result).role == Slot::Role::Value)
      names.push_back("value." + std::to_string(names.size()));
  if (names.size() == 1)
    names = {"value"};
  for (auto [parameter, name] : llvm::zip(type.parameters, parameterNames))
    if (Slot::decode(context, parameter).isInout())
      names.push_back(name);
  return names;
}
