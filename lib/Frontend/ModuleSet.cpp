// A search path that owns its modules, and answers with statuses.

#include "witness/Frontend/ModuleSet.h"
#include "witness/IR/Builders/TypeBuilder.h"
#include "witness/Support/Status.h"

using namespace witness;

ModuleSet::ModuleSet(Context &context, NameId client)
    : context(context), searchPath(context, diagnostics) {
  if (!client)
    return;
  copies.emplace_back(context).name = client;
  clientProvider.emplace(copies.back(), "<client>");
}

const absl::Status &ModuleSet::collectFaults() {
  if (diagnostics.hasErrors() && fault.ok())
    fault = toStatus(diagnostics.take(), context.sources,
                     absl::StatusCode::kDataLoss);
  return fault;
}

template <typename T>
absl::StatusOr<T> ModuleSet::unlessFaulty(T result) {
  if (!collectFaults().ok())
    return fault;
  return result;
}

absl::Status ModuleSet::addPath(StringRef path) {
  absl::Status status = searchPath.addPath(path);
  status.Update(collectFaults());
  return status;
}

absl::Status ModuleSet::add(const Module &module) {
  if (&module.context != &context)
    return absl::InvalidArgumentError("the module is from another context");
  // Bodies and types belong to the context, so a copy is shallow.
  Module &copy = copies.emplace_back(context);
  copy.name = module.name;
  copy.stage = module.stage;
  for (Item item : module.items())
    module.visit(item, [&](const auto &entity) { copy.add(entity); });
  searchPath.add(copy);
  return collectFaults();
}

absl::Status ModuleSet::check(const WitnessKey &key) {
  if (!context.contains(key.original))
    return absl::InvalidArgumentError("the key has no original");
  TypeBuilder checker(context);
  checker.checkConfiguration(key.configuration);
  return checker.takeStatus();
}

Lookup<Witness> ModuleSet::findWitness(const WitnessKey &key) {
  if (absl::Status status = check(key); !status.ok())
    return status;
  return unlessFaulty(searchPath.findWitness(key, client()));
}

Lookup<Witness> ModuleSet::findCovering(const WitnessKey &key) {
  if (absl::Status status = check(key); !status.ok())
    return status;
  const Configuration &wanted = key.configuration;
  WitnessQuery query{key.original, wanted.kind, wanted.parameters,
                     wanted.results};
  if (wanted.signature)
    query.signature = wanted.signature;
  return unlessFaulty(searchPath.findCovering(query, client()));
}

Lookup<Function> ModuleSet::findFunction(StringRef name) {
  return unlessFaulty(searchPath.findFunction(context.getName(name), client()));
}

absl::StatusOr<std::vector<const Module *>> ModuleSet::typeInformation() {
  return unlessFaulty(searchPath.typeInformation());
}

absl::StatusOr<std::vector<const Module *>> ModuleSet::modules() {
  std::vector<const Module *> all;
  for (Provider &provider : searchPath.providers())
    all.push_back(&provider.module());
  return unlessFaulty(std::move(all));
}
