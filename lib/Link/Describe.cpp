// Words witnesses, and the ways in which one misses a key.

#include "witness/Link/Describe.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Names.h"
#include "witness/Link/References.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace witness;

StringRef witness::spell(DerivativeOrigin origin) {
  static constexpr StringRef spellings[] = {"absent", "registered", "generated",
                                            "stub", "unknown"};
  return spellings[size_t(origin)];
}

DerivativeOrigin witness::originOf(const Witness &witness, DerivativeKind kind,
                                   Provider &owner) {
  const FunctionRef &derivative = witness.derivative(kind);
  if (!derivative)
    return DerivativeOrigin::Absent;
  // swiftc reaches a registered derivative through a thunk.
  std::optional<Function> function = owner.findFunction(derivative.name);
  if (function && owner.context.view(function->attributes).has(Flag::Thunk))
    return DerivativeOrigin::Registered;
  const Body *body = function ? function->body : nullptr;
  if (body && body->blocks.size() == 1 && !body->instructions.empty() &&
      body->instructions.back().opcode == Opcode::Unreachable)
    return DerivativeOrigin::Stub;
  StringRef name = owner.context[derivative.name];
  if (!name.starts_with("AD__") &&
      !name.contains(kind == DerivativeKind::JVP ? "TJf" : "TJr"))
    return DerivativeOrigin::Registered;
  return body ? DerivativeOrigin::Generated : DerivativeOrigin::Unknown;
}

SmallVector<std::string> witness::parameterNames(const Witness &witness,
                                                 Provider &owner) {
  Context &context = owner.context;
  Provider::Parameters original = owner.parametersOf(witness.original);
  SmallVector<std::string> &names = original.names;
  if (original.areFromBody)
    return names;

  // A derivative has the original's parameters, and so has what its thunk
  // calls.
  auto takeNamesOf = [&](const Function &function) {
    SmallVector<std::string> more = parameterNames(context, function);
    if (more.size() == names.size())
      for (auto [name, other] : llvm::zip(names, more))
        if (!other.empty())
          name = other;
  };
  for (DerivativeKind kind : derivativeKinds) {
    NameId symbol = witness.derivative(kind).name;
    std::optional<Function> derivative =
        symbol ? owner.findFunction(symbol) : std::nullopt;
    if (!derivative || !derivative->body)
      continue;
    takeNamesOf(*derivative);
    if (!context.view(derivative->attributes).has(Flag::Thunk))
      continue;
    NameId first;
    forEachPhrase(context, *derivative, [&](const PhraseView &phrase, Opcode) {
      first = first ? first : phrase.symbol();
    });
    if (std::optional<Function> callee =
            first ? owner.findFunction(first) : std::nullopt)
      takeNamesOf(*callee);
  }
  return names;
}

std::string witness::describeIndices(ArrayRef<uint32_t> indices,
                                     ArrayRef<std::string> names) {
  std::string text;
  for (uint32_t index : indices)
    text +=
        (text.empty() ? "" : ", ") +
        (index < names.size() && !names[index].empty() ? names[index]
                                                       : llvm::utostr(index));
  return text;
}

std::string witness::describeMask(StringRef mask, ArrayRef<std::string> names) {
  SmallVector<uint32_t> indices;
  for (auto [index, letter] : llvm::enumerate(mask))
    if (letter == 'S')
      indices.push_back(index);
  return describeIndices(indices, names);
}

std::string witness::describe(const Context &context,
                              const Configuration &configuration,
                              ArrayRef<std::string> names) {
  std::string text =
      "wrt: " + describeIndices(context[configuration.parameters], names);
  if (!context[configuration.results].equals(0))
    text += "; results: " + describeIndices(context[configuration.results]);
  if (configuration.kind != DifferentiabilityKind::Reverse)
    text += "; " + spell(configuration.kind).str();
  if (configuration.signature)
    text += "; " + spell(context, configuration.signature);
  return text;
}

std::string witness::describe(const Witness &witness, Provider &owner) {
  return describe(owner.context, witness.configuration,
                  parameterNames(witness, owner));
}

std::string witness::describe(Provider &provider) {
  NameId name = provider.swiftModule();
  return name ? provider.context[name].str() + " (" + provider.file + ")"
              : provider.file;
}

static std::string explainInvisible(const Found<Witness> &found) {
  if (visibilityOf(found->linkage) == Visibility::File)
    return "it is private to that file";
  return "it is " + spell(found->linkage).str() +
         (found.provider->swiftModule()
              ? ", so other modules cannot see it"
              : ", and nothing says that the files are of one module; "
                "--module-name would");
}

/// The parts in which a witness's key differs from `key`, up to `most` of them.
static SmallVector<StringRef, 4> differingParts(const Witness &witness,
                                                const WitnessKey &key,
                                                SearchPath &path, size_t most) {
  const Configuration &wanted = key.configuration,
                      &offered = witness.configuration;
  WitnessKey withSignature = witness.key();
  withSignature.configuration.signature = wanted.signature;
  SmallVector<StringRef, 4> parts;
  if (offered.parameters != wanted.parameters)
    parts.push_back("other parameters");
  if (offered.results != wanted.results)
    parts.push_back("other results");
  if (offered.kind != wanted.kind)
    parts.push_back("another kind");
  if (parts.size() < most && !path.hasKey(witness, withSignature))
    parts.push_back("another generic signature");
  return parts;
}

std::vector<NearMiss> witness::findNearMisses(const WitnessKey &key,
                                              Provider *client,
                                              SearchPath &path) {
  Provider &standard = path.standardLibrary();
  std::vector<Found<Witness>> candidates = path.findWitnesses(key.original);
  for (const Witness &witness : standard.findWitnesses(key.original))
    candidates.push_back({witness, &standard});

  // Ordered by how many parts differ. Only what gets in is put into words.
  constexpr size_t shown = 8;
  std::multimap<size_t, NearMiss> misses;
  for (const Found<Witness> &found : candidates) {
    if (!found->isDefinition || isExternal(found->linkage))
      continue;
    size_t tooMany = misses.size() < shown ? SIZE_MAX : misses.rbegin()->first;
    bool isVisible = client
                         ? client->canSee(*found.provider, found->linkage)
                         : visibilityOf(found->linkage) == Visibility::Everyone;
    // What is visible is a miss only if some part differs.
    if (tooMany <= size_t(isVisible))
      continue;
    SmallVector<StringRef, 4> parts =
        differingParts(*found, key, path, tooMany);
    if (parts.size() >= tooMany || (parts.empty() && isVisible))
      continue;

    SmallVector<std::string, 2> reasons;
    if (!parts.empty())
      reasons.push_back("it has " + llvm::join(parts, " and ") + " (" +
                        describe(*found, *found.provider) + ")");
    if (!isVisible)
      reasons.push_back(explainInvisible(found));
    misses.insert(
        {parts.size(), {found, llvm::join(reasons, ", and "), parts.empty()}});
    if (misses.size() > shown)
      misses.erase(std::prev(misses.end()));
  }
  auto closest = llvm::make_second_range(misses);
  return {closest.begin(), closest.end()};
}
