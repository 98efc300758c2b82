// Names the parameters and results of functions.

#include "witness/Report/ValueNames.h"
#include "witness/IR/FunctionType.h"
#include "witness/Link/Names.h"

using namespace witness;

SmallVector<std::string> witness::nameParameters(Program &program,
                                                 const FunctionRef &reference,
                                                 const Module *client) {
  Context &context = program.context;
  size_t count =
      FunctionType::decode(context, context.canonical(reference.type))
          .value_or(FunctionType())
          .parameters.size();
  std::optional<Provided<Function>> function =
      program.findFunction(reference.name, client);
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
