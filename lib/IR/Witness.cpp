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
