// Matches names against the originals of witnesses.

#include "witness/Report/Selection.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

using namespace witness;

WitnessSet::WitnessSet(ArrayRef<Provided<Witness>> witnesses) {
  for (const Provided<Witness> &witness : witnesses)
    keys.emplace(witness.module, witness->key());
}

SmallVector<NameId>
witness::matchOriginals(const Context &context,
                        ArrayRef<Provided<Witness>> witnesses, StringRef name) {
  SmallVector<NameId> originals;
  for (const Provided<Witness> &witness : witnesses)
    originals.push_back(witness->original.name);
  return matchSymbols(context, originals, name);
}

static bool isDeclaredIn(StringRef symbol, StringRef scope) {
  Demangler demangler(SymbolForms::Linker);
  const mangle::Node *root = demangler.parse(symbol);
  if (!root || scope.empty())
    return false;
  for (const mangle::Node *node = getContext(*root); node;
       node = getContext(*node)) {
    if (node->kind == mangle::NodeKind::Extension)
      node = node->child(0);
    if (node->isNominal() && getBaseName(*node) == scope)
      return true;
  }
  return getModuleName(*root) == scope;
}

absl::StatusOr<std::vector<Provided<Witness>>>
witness::filterWitnesses(const Context &context,
                         ArrayRef<Provided<Witness>> witnesses,
                         ArrayRef<std::string> names) {
  absl::flat_hash_set<NameId> originals;
  for (const std::string &name : names) {
    SmallVector<NameId> matches = matchOriginals(context, witnesses, name);
    if (matches.empty())
      for (const Provided<Witness> &witness : witnesses)
        if (isDeclaredIn(context[witness->original.name], name))
          matches.push_back(witness->original.name);
    if (matches.empty())
      return absl::NotFoundError("no function, type or module called '" + name +
                                 "' has a witness to check");
    originals.insert(matches.begin(), matches.end());
  }
  std::vector<Provided<Witness>> selected;
  for (const Provided<Witness> &witness : witnesses)
    if (names.empty() || originals.contains(witness->original.name))
      selected.push_back(witness);
  return selected;
}
