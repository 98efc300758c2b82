// Says in words how a derivative's type differs from the expected one.

#include "DerivativeCheck.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/Support/FormatVariadic.h"

using namespace witness;
using llvm::formatv;

std::string witness::counted(size_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string DerivativeCheck::quote(TypeId type) const {
  return "'" + spellBriefly(context, type) + "'";
}

std::string DerivativeCheck::findDifference(DerivativeKind kind, TypeId type) {
  if (!doubt && derivation.isDerivativeType(kind, type))
    return {};
  std::optional<FunctionType> actual = FunctionType::decode(context, type);
  if (!actual)
    return "it is not a function";

  const FunctionType &base = derivation.base;
  std::string difference =
      compareAttributes("it", actual->attributes, base.attributes);
  if (!difference.empty())
    return difference;
  if (tolerance.strictness == Strictness::Exact) {
    if (!(difference = compareSignatures(actual->signature)).empty())
      return difference;
    if (!actual->signature &&
        !mayBeSame(types,
                   actual->substitutions ? actual->substitutions
                                         : context.getList({}),
                   base.pattern ? base.substitutions : context.getList({}),
                   derivation.environment, tolerance.strictness))
      return "its '@substituted' types differ from the original's";
  }
  if (actual->signature && actual->pattern &&
      !actual->applySubstitutions(context))
    return "its '@substituted' has too few types";
  if (!(difference =
            compareEntries("parameter", actual->parameters, base.parameters))
           .empty())
    return difference;

  size_t position = linearMapPosition(context, derivation.base);
  if (position < base.results.size() &&
      linearMapPosition(context, *actual) == actual->results.size())
    return "it lacks the original's " + quote(base.results.back());
  if (actual->results.size() != base.results.size() + 1)
    return formatv("it has {0}, but needs the original's {1} and the {2}",
                   counted(actual->results.size(), "result"),
                   counted(base.results.size(), "result"),
                   kind == DerivativeKind::JVP ? "differential" : "pullback");
  TypeId map = actual->results[position];
  actual->results.erase(actual->results.begin() + position);
  difference = compareEntries("result", actual->results, base.results);
  return difference.empty() ? compareLinearMap(kind, map) : difference;
}

std::string DerivativeCheck::compareAttributes(StringRef owner,
                                               ArrayRef<NameId> actual,
                                               ArrayRef<NameId> expected) {
  // `@Sendable` does not change how a function is called, and Swift 6 infers it
  // for an original but not for its derivatives.
  auto findExtra = [](ArrayRef<NameId> these, ArrayRef<NameId> those) {
    const NameId *extra = llvm::find_if(these, [&](NameId attribute) {
      return attribute != names::of(Modifier::Sendable) &&
             !llvm::is_contained(those, attribute);
    });
    return extra == these.end() ? NameId() : *extra;
  };
  NameId extra = findExtra(actual, expected),
         missing = findExtra(expected, actual);
  if (extra && missing)
    return formatv("{0} is '{1}', but must be '{2}'", owner, context[extra],
                   context[missing]);
  if (extra || missing)
    return formatv("{0} must {1}be '{2}'", owner, extra ? "not " : "",
                   context[extra ? extra : missing]);
  return {};
}

std::string DerivativeCheck::compareSignatures(TypeId actual) {
  TypeId expected = derivation.base.signature;
  if (actual == expected)
    return {};
  if (!expected)
    return "it must not be generic";
  if (!actual)
    return "it must be generic over " + quote(expected);

  GenericEnvironment &given = types.environmentOf(actual),
                     &wanted = derivation.environment;
  if (given.signature.parameterCounts != wanted.signature.parameterCounts)
    return formatv(
        "it has the generic parameters of {0}, but needs those of {1}",
        quote(actual), quote(expected));
  if (TypeId extra = findUnimplied(types, wanted, given.signature))
    return formatv("it requires {0}, which the witness does not", quote(extra));
  if (TypeId missing = findUnimplied(types, given, wanted.signature))
    return formatv("it lacks the requirement {0}", quote(missing));
  return {};
}

std::string DerivativeCheck::compareEntries(StringRef noun,
                                            ArrayRef<TypeId> actual,
                                            ArrayRef<TypeId> expected) {
  if (actual.size() != expected.size())
    return formatv("it has {0}, but the original has {1}",
                   counted(actual.size(), noun), expected.size());
  for (auto [index, given, wanted] : llvm::enumerate(actual, expected))
    if (!mayBeSame(types, given, wanted, derivation.environment,
                   tolerance.strictness))
      return formatv("its {0} {1} is {2}, but the original's is {3}", noun,
                     index, quote(given), quote(wanted));
  return {};
}

std::string DerivativeCheck::compareLinearMap(DerivativeKind kind,
                                              TypeId entry) {
  StringRef name =
      kind == DerivativeKind::JVP ? "the differential" : "the pullback";
  Slot slot = Slot::decode(context, entry);
  std::optional<FunctionType> map = FunctionType::decode(context, slot.type);
  if (!map || slot.role != Slot::Role::Value)
    return formatv("its result {0} is {1}, but must be {2}",
                   linearMapPosition(context, derivation.base), quote(entry),
                   name);
  if (slot.convention != Modifier::Owned)
    return formatv("{0} must be returned '@owned'", name);
  if (map->signature)
    return formatv("{0} must not be generic", name);

  LinearMap expected = derivation.linearMap(kind);
  NameId attributes[] = {names::of(Modifier::YieldOnce),
                         names::of(Modifier::CalleeGuaranteed)};
  std::string difference =
      compareAttributes(name, map->attributes,
                        ArrayRef(attributes).drop_front(!expected.isCoroutine));
  if (!difference.empty())
    return difference;
  if (!map->applySubstitutions(context))
    return formatv("{0}'s '@substituted' has too few types", name);
  if (!(difference = compareSlots(name, "parameter", map->parameters,
                                  expected.parameters))
           .empty() ||
      !(difference =
            compareSlots(name, "result", map->results, expected.results))
           .empty())
    return difference;

  // Swift also takes a linear map that is not abstracted at all.
  if (tolerance.anyAbstraction || map->encode(context) == slot.type)
    return {};
  derivation.abstract(*map);
  if (map->encode(context) != slot.type)
    return formatv("{0} must be written {1}: each tangent that depends on a "
                   "generic parameter is a "
                   "'@substituted' parameter of its own, and no other is",
                   name, quote(map->encode(context)));
  return {};
}

std::string DerivativeCheck::compareSlots(StringRef mapName, StringRef noun,
                                          ArrayRef<TypeId> actual,
                                          ArrayRef<MapSlot> expected) {
  if (actual.size() != expected.size()) {
    std::string sources;
    for (const MapSlot &slot : expected.take_front(12))
      sources += (sources.empty() ? ", for " : ", ") + slot.source->describe();
    return formatv("{0} has {1}, but needs {2}{3}", mapName,
                   counted(actual.size(), noun), expected.size(), sources);
  }
  for (auto [index, entry, wanted] : llvm::enumerate(actual, expected)) {
    Slot slot = Slot::decode(context, entry);
    std::string difference = compareTangent(slot.type, *wanted.source);
    if (difference.empty())
      difference = compareConvention(slot, wanted);
    if (!difference.empty())
      return formatv("{0}'s {1} {2} {3}", mapName, noun, index, difference);
  }
  return {};
}

std::string DerivativeCheck::compareTangent(TypeId actual,
                                            const Selected &source) {
  // The compiler does not reduce tangents, and takes a reduced one for another
  // type.
  GenericEnvironment &environment = tolerance.anyAbstraction
                                        ? derivation.environment
                                        : types.environmentOf({});
  if (!mayBeSame(types, actual, source.tangent.type, environment,
                 tolerance.strictness))
    return formatv("is {0}, but the tangent of {1} is {2}", quote(actual),
                   source.describe(), quote(source.tangent.type));
  if (!source.tangent.doubt)
    return {};
  if (Tangent own = types.tangentOf(
          types.reduce(actual, derivation.environment), derivation.environment);
      !own.type && !own.extensible && !context[actual].has(HasParameter))
    return formatv(
        "is {0}, which cannot be a tangent: it is not differentiable",
        quote(actual));
  TypeId &earlier = evidence[&source].tangent;
  if (earlier &&
      !mayBeSame(types, actual, earlier, environment, tolerance.strictness))
    return formatv("is {0}, but the JVP has {1} for the tangent of {2}",
                   quote(actual), quote(earlier), source.describe());
  earlier = actual;
  return {};
}

static std::string spellConvention(const Context &context,
                                   Modifier convention) {
  return convention == Modifier::None
             ? "passed without a convention"
             : "'" + context[names::of(convention)].str() + "'";
}

std::string DerivativeCheck::compareConvention(const Slot &actual,
                                               const MapSlot &expected) {
  if (actual.role != (expected.isYield ? Slot::Role::Yield : Slot::Role::Value))
    return expected.isYield ? "must be yielded" : "must be an ordinary value";
  if (actual.isNoDerivative)
    return "must not be '@noDerivative'";
  if (tolerance.anyConvention && actual.isIndirect())
    return {};

  // An unknown tangent has the layout of the type that is given for it.
  const Selected &source = *expected.source;
  LayoutRange range = source.layout;
  if (!source.tangent.doubt && expected.hasKnownConvention())
    range.most = range.least;
  else if (context[source.tangent.type].has(HasOpaque))
    range = types.layoutOf(actual.type, derivation.environment);

  unsigned fitting = 0;
  for (auto layout = size_t(range.least); layout <= size_t(range.most);
       ++layout)
    fitting |= unsigned(expected.conventions[layout] == actual.convention)
               << layout;
  if (!fitting) {
    static constexpr StringRef layoutNames[] = {"trivial", "loadable",
                                                "address-only"};
    std::string wanted =
        spellConvention(context, expected.conventionFor(range.least));
    if (expected.conventionFor(range.least) !=
        expected.conventionFor(range.most))
      wanted += ", or " +
                spellConvention(context, expected.conventionFor(range.most)) +
                " if it is address-only";
    else if (!llvm::all_equal(expected.conventions) &&
             range.least == range.most)
      wanted += formatv(", as the tangent of {0} is {1}", source.describe(),
                        layoutNames[size_t(range.least)]);
    return formatv("is {0}, but must be {1}",
                   spellConvention(context, actual.convention), wanted);
  }
  if (range.least != range.most && !(evidence[&source].layouts &= fitting))
    return formatv(
        "is {0}, which does not go with how the JVP passes the tangent of {1}",
        spellConvention(context, actual.convention), source.describe());
  return {};
}
