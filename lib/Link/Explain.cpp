// Finds who needs and who defines a symbol, and says what to do about it.

#include "witness/Link/Explain.h"
#include "Subject.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace witness;
using mangle::SymbolKey;
using mangle::Wording;

/// The symbol on the path that has this demangled text, or else the text.
StringRef Explainer::findSymbol(StringRef text) {
  if (!symbolsByText) {
    symbolsByText.emplace();
    Demangler demangler(SymbolForms::Linker);
    auto add = [&](NameId symbol) {
      const mangle::Node *root = demangler.parse(path.context[symbol]);
      for (Wording wording : {Wording::Simplified, Wording::Modules}) {
        llvm::SmallString<128> words;
        if (!root || !mangle::appendText(*root, wording, words))
          continue;
        NameId &known = symbolsByText->try_emplace(words, symbol).first->second;
        known = known == symbol ? symbol : NameId();
      }
    };
    for (Provider &provider : path.providers())
      for (const Function &function : provider.module().functions())
        add(function.name);
    for (const Witness &witness : path.standardLibrary().module().witnesses())
      add(witness.original.name);
  }
  NameId symbol = symbolsByText->lookup(text);
  return symbol ? path.context[symbol] : text;
}

/// Changes `symbol` to the name that SIL has for it, where that is known.
absl::StatusOr<Subject> Explainer::read(StringRef &symbol) {
  symbol = withoutImportPrefix(symbol);
  if (symbol.contains(' '))
    symbol = findSymbol(symbol);
  absl::StatusOr<Subject> subject = readSubject(symbol);
  if (subject.ok() && subject->isDemangled && subject->key)
    subject->key->original = findSymbol(subject->key->original).str();

  // Mach-O puts an underscore before every symbol, but the name of a C function
  // may start with one too.
  if (!symbol.starts_with("_") ||
      (subject.ok() && subject->key &&
       !StringRef(subject->key->original).starts_with("$") &&
       !path.findWitnesses(path.context.getName(subject->key->original))
            .empty()))
    return subject;
  symbol = symbol.drop_front();
  return readSubject(symbol);
}

WitnessKey Explainer::keyOf(const Subject &subject) {
  WitnessKey key = toWitnessKey(path.context, *subject.key);
  if (!subject.hasSignature)
    return key;
  // A demangled signature is not read, but taken from a witness that fits.
  std::vector<Witness> candidates =
      path.standardLibrary().findWitnesses(key.original);
  for (const Found<Witness> &found : path.findWitnesses(key.original))
    candidates.push_back(*found);
  for (const Witness &witness : candidates) {
    WitnessKey unconstrained = witness.key();
    if (std::exchange(unconstrained.configuration.signature, {}) &&
        unconstrained == key)
      return witness.key();
  }
  return key;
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
}

void Explainer::findFunctionRoles(Complaint complaint,
                                  Explanation &explanation) {
  NameId symbol = path.context.getName(complaint.symbol);
  for (Provider &provider : path.providers()) {
    std::optional<Function> function = provider.findFunction(symbol);
    // Hidden definitions serve no other module, but they do clash.
    Visibility least =
        complaint.isDuplicate ? Visibility::SwiftModule : Visibility::Everyone;
    if (function && isExternal(function->effectiveLinkage()))
      explanation.clients.push_back(&provider);
    else if (function && function->linkage != Linkage::Shared &&
             visibilityOf(function->linkage) >= least)
      addDefiner(provider, explanation);
  }
}

static std::string describeFunction(StringRef symbol) {
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  StringRef module = root ? getModuleName(*root) : "";
  if (module == "__C")
    return "the C function " + getBaseName(*root).str();
  std::string name = demangledName(symbol), place = " in " + module.str();
  return module.empty() || StringRef(name).ends_with(place) ? name
                                                            : name + place;
}

std::string Explainer::describeMeaning(const Subject &subject,
                                       const WitnessKey &key) {
  const SymbolKey &symbolKey = *subject.key;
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
  std::string meaning = llvm::formatv("{0}the {1} of {2}", subject.words, what,
                                      describeFunction(symbolKey.original));
  if (symbolKey.parameters.empty())
    return meaning;

  SmallVector<std::string> names(symbolKey.parameters.size());
  if (!subject.isDemangled)
    names = parameterNames(symbolKey.original, names.size());
  auto take = [&](ArrayRef<std::string> better) {
    for (auto [name, other] : llvm::zip(names, better))
      if (!other.empty())
        name = other;
  };
  for (const Found<Witness> &found : path.findWitnesses(key.original))
    take(parameterNames(*found, *found.provider));
  if (std::optional<Found<Function>> original = path.findFunction(key.original))
    take(parameterNames(path.context, **original));
  return meaning + " (" + describe(path.context, key.configuration, names) +
         ")";
}

static std::string adviseLinking(Provider &definer) {
  return "add the library or object of " + describe(definer) +
         " to the link; if it is there, it is out of date, so rebuild it";
}

/// For what no attribute of the user's asks for directly.
static std::string adviseOnThunk(Subject::Role role,
                                 const Explanation &explanation,
                                 bool isDuplicate) {
  if (isDuplicate && role == Subject::Role::Entry)
    return "the module that declares the class or protocol is linked twice; "
           "keep one";
  if (isDuplicate)
    return "each file that needs it has a copy, which the linker merges only "
           "if it is shared; "
           "unless a file is linked twice, the compiler is at fault, so build "
           "the module with -wmo";
  if (!explanation.definers.empty())
    return adviseLinking(*explanation.definers.front());
  if (role == Subject::Role::Entry)
    return "link the module that declares the class or protocol; if it is "
           "there, the method is no longer "
           "dispatched with these parameters, or library evolution is off, so "
           "rebuild the client";
  return "the compiler makes it beside the code that needs it, so rebuild all "
         "files of that module "
         "with one compiler; if it is still missing, the compiler is at fault, "
         "so try -wmo";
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
    return adviseLinking(*explanation.definers.front());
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
  absl::StatusOr<Subject> subject = read(complaint.symbol);
  if (!subject.ok())
    return subject.status();
  const std::optional<SymbolKey> &symbolKey = subject->key;
  WitnessKey key = symbolKey ? keyOf(*subject) : WitnessKey();
  Explanation explanation{symbolKey ? describeMeaning(*subject, key)
                                    : subject->words +
                                          describeFunction(subject->function)};
  if (symbolKey && isWitness(symbolKey->kind))
    findWitnessRoles(*symbolKey, key, explanation);
  else
    findFunctionRoles(complaint, explanation);
  if (!symbolKey || subject->role != Subject::Role::Itself) {
    explanation.appearsInSil = subject->role != Subject::Role::Entry;
    explanation.advice =
        adviseOnThunk(subject->role, explanation, complaint.isDuplicate);
    return explanation;
  }

  if (path.standardLibrary().module().findWitness(key))
    explanation.definers.push_back(&path.standardLibrary());
  if (explanation.definers.empty() && !symbolKey->parameters.empty())
    explanation.nearMisses = findNearMisses(
        key,
        explanation.clients.empty() ? nullptr : explanation.clients.front(),
        path);
  explanation.advice = advise(explanation, complaint, key.original);
  return explanation;
}
