// Loads the modules of a session as one program.

#include "LoadedProgram.h"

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
