// Pairs the witnesses of two releases, and says how each pair differs.

#include "witness/Link/Diff.h"
#include "BodyChanges.h"
#include "absl/container/flat_hash_set.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

namespace {
class Differ {
public:
  Differ(Provider &before, Provider &after, TypeSystem &types)
      : before(before), after(after), context(after.context), types(types),
        causes(findBodyChanges(before.module(), after.module())) {}

  std::vector<Change> run(Diagnostics &diagnostics);

private:
  WitnessKey keyOf(const Witness &witness) {
    return types.minimalKey(witness.key(), witness.original.type);
  }
  void pairBy(function_ref<WitnessKey(const Witness &)> identify);
  bool isExported(const Witness &witness);
  void compare(Change &change);
  void compareDerivatives(Change &change, DerivativeKind kind);
  void note(Change &change, StringRef aspect, const llvm::Twine &description,
            bool breaks) {
    change.details.push_back({aspect, description.str()});
    change.breaksClients |= breaks;
  }

  Provider &before, &after;
  Context &context;
  TypeSystem &types;
  absl::flat_hash_map<NameId, NameId> causes;
  /// One for each old witness.
  std::vector<Change> changes;
  std::vector<const Witness *> unpaired;
  size_t numWithoutBody = 0;
};
} // namespace

void Differ::pairBy(function_ref<WitnessKey(const Witness &)> identify) {
  absl::flat_hash_map<WitnessKey, SmallVector<Change *, 1>> open;
  for (Change &change : llvm::reverse(changes))
    if (!change.after)
      open[identify(*change.before)].push_back(&change);
  llvm::erase_if(unpaired, [&](const Witness *witness) {
    auto found = open.find(identify(*witness));
    if (found == open.end() || found->second.empty())
      return false;
    found->second.pop_back_val()->after = witness;
    return true;
  });
}

/// How far a witness reaches: nowhere, its package or every client.
static int reachOf(Linkage linkage) {
  if (linkage == Linkage::Package || linkage == Linkage::PackageNonAbi)
    return 1;
  return linkage == Linkage::Public || linkage == Linkage::NonAbi ? 2 : 0;
}

bool Differ::isExported(const Witness &witness) {
  // A client's copy of a `non_abi` witness keeps that linkage, but its
  // derivatives become shared.
  std::optional<Function> vjp =
      witness.vjp ? before.findFunction(witness.vjp.name) : std::nullopt;
  bool isCopy = witness.linkage == Linkage::NonAbi && vjp &&
                vjp->linkage == Linkage::Shared;
  return reachOf(witness.effectiveLinkage()) && !isCopy;
}

void Differ::compareDerivatives(Change &change, DerivativeKind kind) {
  using enum DerivativeOrigin;
  const FunctionRef &old = change.before->derivative(kind),
                    &now = change.after->derivative(kind);
  DerivativeOrigin was = originOf(*change.before, kind, before),
                   is = originOf(*change.after, kind, after);
  std::string name = spell(kind).upper();
  auto hasBody = [](Provider &provider, NameId symbol) {
    std::optional<Function> function = provider.findFunction(symbol);
    return function && function->body;
  };

  if (was != is && !(was == Unknown && is != Absent) &&
      !(is == Unknown && was != Absent)) {
    bool willBeGenerated = kind == DerivativeKind::VJP &&
                           after.stage() == Stage::Raw &&
                           hasBody(after, change.after->original.name);
    bool isLost = was != Absent && was != Stub &&
                  (is == Stub || (is == Absent && !willBeGenerated));
    note(change, "derivative",
         "the " + name + " was " + spell(was) + ", and is " + spell(is),
         isLost);
  }
  // With another key, the derivatives are other functions.
  if (!old || !now || keyOf(*change.before) != keyOf(*change.after))
    return;
  if (context.canonical(old.type) != context.canonical(now.type))
    note(change, "type",
         "the " + name + " was " + spell(context, old.type) + ", and is " +
             spell(context, now.type),
         true);

  if (hasBody(before, old.name) != hasBody(after, now.name))
    ++numWithoutBody;
  if (old.name != now.name) {
    DistinctNames names(context, {old.name, now.name});
    return note(change, "body",
                "the " + name + " was " + names[old.name] + ", and is " +
                    names[now.name],
                false);
  }
  if (auto cause = causes.find(now.name); cause != causes.end() && was == is)
    note(change, "body",
         cause->second == now.name
             ? "the " + name + " changed"
             : "the " + name + " reaches " +
                   demangledName(context[cause->second]) + ", which changed",
         false);
}

void Differ::compare(Change &change) {
  const Witness &old = *change.before, &now = *change.after;
  auto fromTo = [](const llvm::Twine &from, const llvm::Twine &to) {
    return ("was " + from + ", and is " + to).str();
  };
  // Any change to the key changes the symbol, even one to more parameters.
  Configuration was = keyOf(old).configuration, is = keyOf(now).configuration;
  auto signatureOf = [&](const Witness &witness) {
    TypeId signature = witness.configuration.signature;
    return signature ? spell(context, signature) : "none";
  };
  if (std::exchange(was.signature, {}) != std::exchange(is.signature, {}))
    note(change, "signature", fromTo(signatureOf(old), signatureOf(now)), true);
  if (was != is)
    note(change, "indices",
         fromTo(describe(context, was, parameterNames(old, before)),
                describe(context, is, parameterNames(now, after))),
         true);

  if (context.canonical(old.original.type) !=
      context.canonical(now.original.type))
    note(change, "type",
         fromTo(spell(context, old.original.type),
                spell(context, now.original.type)),
         true);
  else if (old.original.name != now.original.name)
    note(change, "type",
         "the symbol " +
             fromTo(context[old.original.name], context[now.original.name]),
         true);

  Linkage from = old.effectiveLinkage(), to = now.effectiveLinkage();
  bool losesSymbol = visibilityOf(to) < visibilityOf(from);
  if (from != to)
    note(change, "linkage", fromTo(spell(from), spell(to)),
         losesSymbol || reachOf(to) < reachOf(from));
  else if (old.isSerialized != now.isSerialized)
    note(change, "linkage",
         now.isSerialized ? "is now serialized" : "is no longer serialized",
         false);

  for (DerivativeKind kind : derivativeKinds)
    compareDerivatives(change, kind);
  // Raw SIL has only what the compiler will make the VJP from.
  if (auto cause = causes.find(now.original.name);
      cause != causes.end() && !now.vjp && after.stage() == Stage::Raw)
    note(change, "body",
         "the VJP will be generated from " +
             demangledName(context[cause->second]) + ", which changed",
         false);
}

std::vector<Change> Differ::run(Diagnostics &diagnostics) {
  auto isOwn = [](const Witness &witness) {
    return witness.isDefinition && !isExternal(witness.linkage);
  };
  for (const Witness &witness :
       llvm::make_filter_range(before.module().witnesses(), isOwn))
    changes.push_back({&witness, nullptr});
  for (const Witness &witness :
       llvm::make_filter_range(after.module().witnesses(), isOwn))
    unpaired.push_back(&witness);

  // From the closest kinship to the farthest. A function whose type changed has
  // a new symbol, but still its name.
  pairBy([&](const Witness &witness) { return keyOf(witness); });
  pairBy([](const Witness &witness) {
    WitnessKey key = witness.key();
    key.configuration.signature = {};
    return key;
  });
  pairBy(
      [](const Witness &witness) { return WitnessKey{witness.original.name}; });
  pairBy([&](const Witness &witness) {
    return WitnessKey{
        context.getName(demangledName(context[witness.original.name]))};
  });

  for (Change &change : changes) {
    if (change.after)
      compare(change);
    change.breaksClients =
        (change.breaksClients || !change.after) && isExported(*change.before);
  }
  llvm::erase_if(changes, [](const Change &change) {
    return change.after && change.details.empty();
  });
  for (const Witness *witness : unpaired)
    changes.push_back({nullptr, witness});
  if (numWithoutBody)
    diagnostics.report(
        Diag::Unchecked, context.sources.addBinary(after.file),
        "the bodies of " + llvm::utostr(numWithoutBody) + " of the derivatives",
        "only one release has them; compare modules that were not stripped");
  return std::move(changes);
}

std::vector<Change> witness::diff(Provider &before, Provider &after,
                                  TypeSystem &types, Diagnostics &diagnostics) {
  return Differ(before, after, types).run(diagnostics);
}
