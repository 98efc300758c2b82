// Names generated functions, and exports those that are needed.

#include "Tape.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

Function Output::declare(const llvm::Twine &stem, FunctionType type,
                         bool isGeneric) {
  type.attributes = {names::conventionThin};
  isGeneric |= context[type.encode(context)].has(HasParameter);
  type.signature = isGeneric ? optimizer.options.signature : TypeId();
  return {{exporter.freshName(stem), context.canonical(type.encode(context)),
           Linkage::Private}};
}

void Output::define(const Function &function, std::unique_ptr<Graph> graph) {
  unpublished[function.name] = {function, std::move(graph)};
}

static Node *referTo(NodeBuilder &builder, const Function &function) {
  return builder.function(
      {FunctionName::Kind::Symbol, function.name, function.type},
      function.type);
}

Node *Output::call(NodeBuilder &builder, const Function &function,
                   ArrayRef<Node *> arguments) {
  return builder.call(referTo(builder, function), arguments,
                      argumentsFor(function));
}

Node *Output::closure(NodeBuilder &builder, const Function &function,
                      ArrayRef<Node *> captures) {
  return builder.closure(referTo(builder, function), captures,
                         argumentsFor(function));
}

const Function &
Output::helper(StringRef name, TypeId about, ArrayRef<TypeId> parameters,
               TypeId result,
               function_ref<Node *(NodeBuilder &, ArrayRef<Node *>)> build) {
  auto [entry, isNew] = helpers.try_emplace({context.getName(name), about});
  Function &function = entry->second;
  if (!isNew)
    return function;
  FunctionType type;
  auto graph = std::make_unique<Graph>();
  for (TypeId parameter : parameters) {
    type.parameters.push_back(
        types.rules.isAddress(parameter)
            ? context.getModified(Modifier::InoutAliasable,
                                  types.pointeeOf(parameter))
            : parameter);
    graph->addParameter(graph->entry(), parameter);
  }
  if (result)
    type.results = {result};
  function = declare("witness_" + name, type,
                     about && context[about].has(HasParameter));
  NodeBuilder builder(types, *graph);
  Node *value = build(builder, llvm::to_vector(graph->entry()->parameters));
  builder.terminate(NodeKind::Return, value ? value : builder.tuple({}));
  graph->commit();
  optimizer.optimize(*graph);
  define(function, std::move(graph));
  return function;
}

void Output::publish(NameId first) {
  SmallVector<std::pair<Function, std::unique_ptr<Graph>>> needed;
  auto need = [&](NameId name) {
    if (auto found = unpublished.extract(name))
      needed.push_back(std::move(found.mapped()));
  };
  need(first);
  for (size_t next = 0; next < needed.size();)
    needed[next++].second->forEachNode([&](Node *node) {
      if (node->is(NodeKind::Function))
        need(node->function->name);
    });
  for (auto &[function, graph] : needed)
    exporter.add(optimizer, function, *graph);
}
