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
  return {phrase.has(Flag::Forward)  ? Forward
          : phrase.has(Flag::Normal) ? Normal
          : phrase.has(Flag::Linear) ? Linear
                                     : Reverse,
          context.getIndexSubset(phrase.numbersOf(Flag::Parameters)),
          // Before 2020 there was only ever one result.
          phrase.has(Flag::Results)
              ? context.getIndexSubset(phrase.numbersOf(Flag::Results))
              : context.getIndexSubset(0),
          phrase.signature()};
}

std::optional<DerivativeKind> witness::derivativeKindOf(Flags flags) {
  if (!flags.has(Flag::JVP, Flag::VJP))
    return std::nullopt;
  return flags.has(Flag::JVP) ? DerivativeKind::JVP : DerivativeKind::VJP;
}
