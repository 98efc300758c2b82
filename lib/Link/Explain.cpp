// Finds who needs and who defines a symbol, and says what to do about it.

#include "witness/Link/Explain.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace witness;
using mangle::SymbolKey;

/// Mach-O puts an underscore before every symbol, but the name of a C function
/// may start with one too.
absl::StatusOr<SymbolKey> Explainer::readKey(StringRef &symbol) {
  absl::StatusOr<SymbolKey> key = mangler.readKey(symbol);
  if (!symbol.starts_with("_"))
    return key;
  if (key.ok() && !StringRef(key->original).starts_with("$") &&
      !path.findWitnesses(path.context.getName(key->original)).empty())
    return key;
  symbol = symbol.drop_front();
  return mangler.readKey(symbol);
}

/// A folder may hold one module twice, as text and stored.
static void addDefiner(Provider &provider, Explanation &explanation) {
  if (llvm::none_of(explanation.definers, [&](Provider *other) {
        return other->swiftModule() == provider.swiftModule() &&
               llvm::sys::path::stem(other->file) ==
                   llvm::sys::path::stem(provider.file);
      }))
    explanation.definers.push_back(&provider);
}

void Explainer::findWitnessRoles(const SymbolKey &symbolKey,
                                 const WitnessKey &key,
                                 Explanation &explanation) {
  std::vector<Found<Witness>> definitions;
  for (const Found<Witness> &found : path.findWitnesses(key.original)) {
    // The text of a signature may lack what the symbol has.
    if (!path.hasKey(*found, key) && namer.keyOf(*found, *found.provider) !=
                                         absl::StatusOr<SymbolKey>(symbolKey))
      continue;
    if (!found->isDefinition || isExternal(found->linkage))
      explanation.clients.push_back(found.provider);
    else
      definitions.push_back(found);
  }
  for (const Found<Witness> &found : definitions) {
    auto canSee = [&](Provider *client) {
      return client->canSee(*found.provider, found->linkage);
    };
    if (visibilityOf(found->linkage) == Visibility::Everyone ||
        (!explanation.clients.empty() &&
         llvm::all_of(explanation.clients, canSee)))
      addDefiner(*found.provider, explanation);
  }
  if (path.standardLibrary().module().findWitness(key))
    explanation.definers.push_back(&path.standardLibrary());
}

void Explainer::findFunctionRoles(NameId symbol, Explanation &explanation) {
  for (Provider &provider : path.providers()) {
    std::optional<Function> function = provider.findFunction(symbol);
    if (function && isExternal(function->effectiveLinkage()))
      explanation.clients.push_back(&provider);
    else if (function && function->linkage != Linkage::Shared &&
             visibilityOf(function->linkage) == Visibility::Everyone)
      addDefiner(provider, explanation);
  }
}

std::string Explainer::describeMeaning(const SymbolKey &symbolKey,
                                       const WitnessKey &key) {
  // In the order of AutoDiffKind, after the witnesses.
  static constexpr StringRef derivatives[] = {"JVP",
                                              "VJP",
                                              "differential",
                                              "pullback",
                                              "JVP's vtable thunk",
                                              "VJP's vtable thunk"};
  StringRef what = isWitness(symbolKey.kind)
                       ? "differentiability witness"
                       : derivatives[size_t(symbolKey.kind) -
                                     size_t(mangle::AutoDiffKind::JVP)];
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbolKey.original);
  StringRef module = root ? getModuleName(*root) : "";
  std::string function =
      module == "__C" ? "the C function " + getBaseName(*root).str()
      : module.empty()
          ? demangledName(symbolKey.original)
          : demangledName(symbolKey.original) + " in " + module.str();

  SmallVector<std::string> names =
      parameterNames(symbolKey.original, symbolKey.parameters.size());
  auto take = [&](ArrayRef<std::string> better) {
    for (auto [name, other] : llvm::zip(names, better))
      if (!other.empty())
        name = other;
  };
  for (const Found<Witness> &found : path.findWitnesses(key.original))
    take(parameterNames(*found, *found.provider));
  if (std::optional<Found<Function>> original = path.findFunction(key.original))
    take(parameterNames(path.context, **original));
  return llvm::formatv("the {0} of {1} ({2})", what, function,
                       describe(path.context, key.configuration, names));
}

static std::string adviseOn(const NearMiss &miss) {
  std::string module = describe(*miss.witness.provider);
  if (!miss.hasSameKey)
    return "rebuild the client against this release of " + module +
           ", or register a derivative with exactly these parameters and "
           "requirements";
  if (miss.witness->linkage == Linkage::NonAbi ||
      miss.witness->linkage == Linkage::PackageNonAbi)
    return "an @_alwaysEmitIntoClient derivative is not exported, and older "
           "compilers do not copy it "
           "into clients: make the function and its derivative @inlinable in " +
           module + ", or build with Swift 6.3 or later";
  return "make the function and its derivative public or @usableFromInline "
         "in " +
         module;
}

std::string Explainer::advise(const Explanation &explanation,
                              Complaint complaint, NameId original) {
  if (explanation.definers.size() > 1)
    return "keep one of the registrations; with several, linking fails or its "
           "order picks the derivative";
  if (complaint.isDuplicate)
    return "two of the linked files register this derivative, or one is linked "
           "twice; keep one";
  if (llvm::is_contained(explanation.definers, &path.standardLibrary()))
    return "link with -lswift_Differentiation, from the toolchain that "
           "compiled the client";
  if (!explanation.definers.empty())
    return "add the library or object of " +
           describe(*explanation.definers.front()) +
           " to the link; if it is there, it is out of date, so rebuild it";
  if (!explanation.nearMisses.empty())
    return adviseOn(explanation.nearMisses.front());
  if (path.providers().empty())
    return "run 'swiftc -emit-sil' on the modules and give the files with -I, "
           "to see who needs and who defines it";
  if (llvm::any_of(path.providers(), [&](Provider &provider) {
        std::optional<Function> own = provider.findFunction(original);
        return own && own->linkage == Linkage::NonAbi;
      }))
    return "the function is @_alwaysEmitIntoClient, and no witness for it "
           "leaves its module: make it and its "
           "derivative @inlinable";
  return "mark the function @differentiable(reverse) or register a "
         "@derivative(of:) for it, and rebuild; "
         "if another module does that, link it and add its SIL with -I";
}

absl::StatusOr<Explanation> Explainer::explain(Complaint complaint) {
  absl::StatusOr<SymbolKey> symbolKey = readKey(complaint.symbol);
  if (!symbolKey.ok())
    return symbolKey.status();
  WitnessKey key = toWitnessKey(path.context, *symbolKey);
  Explanation explanation{describeMeaning(*symbolKey, key)};
  if (isWitness(symbolKey->kind))
    findWitnessRoles(*symbolKey, key, explanation);
  else
    findFunctionRoles(path.context.getName(complaint.symbol), explanation);
  if (explanation.definers.empty())
    explanation.nearMisses = findNearMisses(
        key,
        explanation.clients.empty() ? nullptr : explanation.clients.front(),
        path);
  explanation.advice = advise(explanation, complaint, key.original);
  return explanation;
}
