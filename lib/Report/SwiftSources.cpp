// Reads the places of functions from their debug scopes.

#include "SwiftSources.h"
#include "witness/Link/Describe.h"

using namespace witness;

// sil_scope 4 { loc "Model.swift":12:6 parent @function : $Type }
SwiftSources::Index::Index(const Module &module) : provider(module, "") {
  const Context &context = module.context;
  for (const Table &table : module.tables()) {
    if (table.kind != TableKind::Scope)
      continue;
    PhraseView scope = context.view(table.header);
    // What the compiler made up is at line 0.
    uint32_t line = scope.number(1).value_or(0);
    if (scope.symbol() && scope.string() && line)
      functions.try_emplace(scope.symbol(),
                            SourcePlace{unescapeString(context[scope.string()]),
                                        line, scope.number(2).value_or(0)});
  }
}

SwiftSources::Index &SwiftSources::indexOf(const Module *module) {
  return indices.try_emplace(module, *module).first->second;
}

SourcePlace SwiftSources::placeOf(NameId name, const Module *client) {
  std::optional<Provided<Function>> function =
      program.findFunction(name, client);
  const Index &index = indexOf(function ? function->module : client);
  auto found = index.functions.find(name);
  return found == index.functions.end() ? SourcePlace() : found->second;
}

SourcePlace SwiftSources::placeOf(const WitnessCheck &check) {
  const Provided<Witness> &witness = check.witness;
  // The thunk of a registered derivative has the place of what it calls.
  for (DerivativeKind kind : {DerivativeKind::VJP, DerivativeKind::JVP})
    if ((!check.fault || check.fault->derivative == kind) &&
        originOf(witness.item, kind, indexOf(witness.module).provider) ==
            DerivativeOrigin::Registered)
      if (SourcePlace place =
              placeOf(witness->derivative(kind).name, witness.module);
          place.line)
        return place;
  return placeOf(witness->original.name, witness.module);
}
