// Loads a program, and names the parameters and results of its functions.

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
  SmallVector<const Module *> all;
  for (Provider &provider : session.searchPath.providers())
    providers[all.emplace_back(&provider.module())] = &provider;
  list.emplace(context, all);
  return absl::OkStatus();
}

std::vector<Provided<Witness>> LoadedProgram::findDefinitions(NameId original) {
  std::vector<Provided<Witness>> definitions;
  for (const Found<Witness> &found : session.searchPath.findWitnesses(original))
    if (found->isDefinition)
      definitions.push_back({found.item, &found.provider->module()});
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
      list->findFunction(reference.name, client);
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
