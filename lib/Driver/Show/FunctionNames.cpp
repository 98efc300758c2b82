// What `show` calls functions, and what they may be called by.

#include "FunctionNames.h"
#include "witness/Link/Explain.h"

using namespace witness;

static SmallVector<NameId> functionSymbolsOf(SearchPath &path) {
  SmallVector<NameId> symbols;
  for (Provider &provider : path.providers())
    for (const Function &function : provider.module().functions())
      symbols.push_back(function.name);
  return symbols;
}

FunctionNames::FunctionNames(Context &context, SearchPath &path)
    : context(context), path(path), symbols(functionSymbolsOf(path)),
      distinct(context, symbols) {}

std::string FunctionNames::operator[](NameId symbol) const {
  std::string name = distinct[symbol];
  if (name != context[symbol])
    return name;
  if (std::string demangled = demangledName(name); demangled != name)
    return demangled + " @" + name;
  // A table's thunks for derivatives have symbols that are not mangled.
  if (name.starts_with("AD__"))
    if (absl::StatusOr<Explanation> thunk = Explainer(path).explain({name});
        thunk.ok())
      return thunk->meaning;
  return name;
}

SmallVector<NameId> FunctionNames::findDerivatives(ArrayRef<NameId> originals,
                                                   DerivativeKind kind) const {
  SmallVector<NameId> found;
  for (Provider &provider : path.providers())
    for (const Witness &witness : provider.module().witnesses())
      if (NameId symbol = witness.derivative(kind).name;
          llvm::is_contained(originals, witness.original.name) &&
          llvm::is_contained(symbols, symbol) &&
          !llvm::is_contained(found, symbol))
        found.push_back(symbol);
  return found;
}

SmallVector<NameId> FunctionNames::find(StringRef name) const {
  SmallVector<NameId> found = matchSymbols(context, symbols, name);
  auto [role, original] = name.rsplit(" of ");
  if (!found.empty() || original.empty())
    return found;
  SmallVector<NameId> originals = matchSymbols(context, symbols, original);
  for (DerivativeKind kind : derivativeKinds)
    if (role.equals_insensitive(spell(kind)))
      return findDerivatives(originals, kind);
  for (NameId symbol : originals)
    for (NameId match :
         matchSymbols(context, symbols,
                      role.str() + " of " + demangledName(context[symbol])))
      if (!llvm::is_contained(found, match))
        found.push_back(match);
  return found;
}

/// `norm`, from `Point.norm()`.
static StringRef lastPartOf(StringRef name) {
  name = name.split('(').first;
  return name.substr(name.rfind('.') + 1);
}

std::string FunctionNames::findNearest(StringRef name) const {
  name = lastPartOf(name);
  std::string nearest;
  // At most one slip in three letters.
  unsigned least = name.size() / 3 + 1;
  for (NameId symbol : symbols) {
    std::string other = demangledName(context[symbol]);
    // Helpers, such as `pullback of f()`, would hide their originals.
    if (other.find(" of ") != std::string::npos)
      continue;
    if (unsigned distance = name.edit_distance_insensitive(
            lastPartOf(other), /*AllowReplacements=*/true, least);
        distance < least) {
      least = distance;
      nearest = other;
    }
  }
  return nearest;
}
