// Witness keys and the spellings of their parts.

#include "witness/IR/Witness.h"
#include "witness/IR/Context.h"

using namespace witness;

static constexpr StringRef kindSpellings[] = {"reverse", "forward", "normal",
                                              "linear"};

StringRef witness::spell(DifferentiabilityKind kind) {
  return kindSpellings[size_t(kind)];
}

std::optional<DifferentiabilityKind>
witness::parseDifferentiabilityKind(StringRef spelling) {
  const StringRef *found = llvm::find(kindSpellings, spelling);
  if (found == std::end(kindSpellings))
    return std::nullopt;
  return DifferentiabilityKind(found - kindSpellings);
}

StringRef witness::spell(DerivativeKind kind) {
  return kind == DerivativeKind::JVP ? "jvp" : "vjp";
}

WitnessKey witness::canonicalKey(Context &context, WitnessKey key) {
  key.configuration.signature = context.canonical(key.configuration.signature);
  return key;
}

Configuration witness::configurationOf(Context &context,
                                       const PhraseView &phrase) {
  using enum DifferentiabilityKind;
  Configuration configuration{
      Reverse,
      context.getIndexSubset(
          phrase.flagNumbers(phrase.hasFlag("wrt") ? "wrt" : "parameters")),
      context.getIndexSubset(phrase.flagNumbers("results")),
      phrase.signature()};
  for (DifferentiabilityKind kind : {Forward, Normal, Linear})
    if (phrase.hasFlag(spell(kind)))
      configuration.kind = kind;
  // Before 2020 there was only ever one result, and parameters were `wrt`.
  if (!phrase.hasFlag("results"))
    configuration.results = context.getIndexSubset(0);
  return configuration;
}

std::optional<DerivativeKind>
witness::derivativeKindOf(const PhraseView &phrase) {
  for (DerivativeKind kind : derivativeKinds)
    if (phrase.hasFlag(spell(kind)))
      return kind;
  return std::nullopt;
}
