// Reads the keys of the standard library's witnesses from their symbols.

#include "witness/Link/Symbols.h"
#include "witness/Mangle/Queries.h"

using namespace witness;

static void addStandardWitnesses(Module &module) {
  Context &context = module.context;
  static constexpr const char *symbols[] = {
#define WITNESS(symbol) symbol,
#include "StandardWitnesses.def"
  };
  module.name = names::differentiationModule;
  Mangler mangler;
  Demangler demangler;
  for (const char *symbol : symbols) {
    absl::StatusOr<mangle::SymbolKey> read = mangler.readKey(symbol);
    if (!read.ok())
      continue;
    WitnessKey key = toWitnessKey(context, *read);
    Witness witness{.original = {key.original, context.getTuple({})},
                    .configuration = key.configuration,
                    .isDefinition = true};
    module.add(witness);
    // Swift 6.0 calls a C function by its name in C.
    if (const mangle::Node *root = demangler.parse(read->original);
        root && getModuleName(*root) == "__C") {
      witness.original.name = context.getName(getBaseName(*root));
      module.add(witness);
    }
  }
}

Provider &SearchPath::standardLibrary() {
  if (!standard) {
    addStandardWitnesses(standardModule.emplace(context));
    standard.emplace(*standardModule, "standard library");
  }
  return *standard;
}
