// The types that the differentiability instructions take and give.

#include "BodyChecks.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

std::optional<FunctionType> BodyChecks::decodeFunction(TypeId type) {
  std::optional<FunctionType> function =
      type ? FunctionType::decode(context, type) : std::nullopt;
  if (type && !function && !context[type].is(Modifier::Some))
    reportKind("a function", type);
  return function;
}

TypeId BodyChecks::inferWitnessFunction(const PhraseView &phrase) {
  WitnessKey key{phrase.symbol(), configurationOf(context, phrase)};
  TypeId original = phrase.annotationOf(phrase.find(OperandKind::Symbol));
  std::optional<FunctionType> function =
      decodeFunction(context.canonical(original));
  if (!function || !checks.checkIndices(*function, key.configuration, location))
    return {};

  WitnessId id = checks.findWitness(key, original);
  if (!id && !checks.typeSystem.hasMinimalKey(key, original)) {
    checks.leaveKeyUnchecked(Unchecked::Subject::Key, location, key.original);
    return {};
  }
  if (!id) {
    const Configuration &c = key.configuration;
    std::string description = llvm::formatv(
        "[{0}] [parameters {1:$[ ]}] [results {2:$[ ]}]",
        witness::spell(c.kind), llvm::iterator_range(context[c.parameters]),
        llvm::iterator_range(context[c.results]));
    if (checks.options.hasAllItems)
      checks.report(Diag::UndefinedWitness, location, context[key.original],
                    description +
                        (c.signature ? " " + checks.spell(c.signature) : ""));
    return {};
  }

  std::optional<DerivativeKind> kind = derivativeKindOf(phrase);
  if (!kind && !phrase.hasFlag("transpose"))
    checks.report(Diag::MalformedInstruction, location,
                  "differentiability_witness_function",
                  "[jvp], [vjp] or [transpose] first");
  TypeId stated = written(phrase.type());
  if (!kind)
    return stated;
  // The witness's own check says what is wrong with it, or unknown.
  const FunctionRef &derivative = checks.module[id].derivative(*kind);
  TypeId type =
      derivative
          ? symbolTypeOf(context, derivative.type)
          : checks.typeSystem
                .derivativeType(checks.originalTypeOf(key.original, original),
                                key.configuration, *kind)
                .value_or(TypeId());
  return checkStatedType(type, stated);
}

/// Only lowering may change a derivative's type with `as`.
TypeId BodyChecks::checkStatedType(TypeId inferred, TypeId stated) {
  if (!stated)
    return inferred;
  if (checks.module.stage != Stage::Lowered && !mayBeSame(inferred, stated))
    checks.report(Diag::ValueType, location,
                  instruction->numResults ? spell(instruction->result())
                                          : "the result",
                  checks.spellInScope(inferred), "it is written here with",
                  checks.spellInScope(stated));
  return stated;
}

/// A function value is differentiated under its pattern's signature if it has
/// one, and else in the generic context of the body.
std::optional<Derivation>
BodyChecks::deriveValue(const FunctionType &function,
                        const Configuration &configuration) {
  TypeId signature = environment->signatureType;
  if (function.signature || function.pattern)
    signature = requireDifferentiable(types, function, configuration,
                                      combineSignatures(types, function, {}));
  std::optional<Derivation> derivation(std::in_place, types, function,
                                       configuration, signature);
  if (!checks.checkDifferentiable(*derivation, location))
    derivation.reset();
  return derivation;
}

/// Whether a value is a closure that binds the generic parameters of a
/// function.
bool BodyChecks::isGenericInstance(ValueId value) const {
  constexpr int maxConversions = 4;
  for (int step = 0; value && step < maxConversions; ++step) {
    const Instruction *definition = definitionOf(value);
    if (!definition)
      return false;
    PhraseView phrase = context.view(*body, *definition);
    if (definition->opcode == Opcode::PartialApply && phrase.substitutions())
      return true;
    value = phrase.value();
  }
  return false;
}

/// Whether `special` takes and gives the same values as `general`, but passes
/// some directly where that passes them by address.
bool BodyChecks::isDirectVariant(FunctionType special, FunctionType general) {
  if (!special.applySubstitutions(context) ||
      !general.applySubstitutions(context))
    return false;
  auto isVariant = [&](TypeId a, TypeId b) {
    Slot direct = Slot::decode(context, a), slot = Slot::decode(context, b);
    return mayBeSame(direct.type, slot.type) &&
           (direct.convention == slot.convention ||
            (!direct.isIndirect() && slot.isIndirect() && !slot.isInout()));
  };
  return special != general &&
         std::ranges::equal(special.parameters, general.parameters,
                            isVariant) &&
         std::ranges::equal(special.results, general.results, isVariant);
}

/// The type of the function that `derivative` is a JVP or VJP of.
static std::optional<FunctionType> withoutLinearMap(const Context &context,
                                                    TypeId derivative) {
  std::optional<FunctionType> function =
      derivative ? FunctionType::decode(context, derivative) : std::nullopt;
  if (!function || function->results.empty() ||
      linearMapPosition(context, *function) == 0)
    return std::nullopt;
  function->results.erase(function->results.begin() +
                          linearMapPosition(context, *function) - 1);
  return function;
}

TypeId BodyChecks::inferDifferentiableFunction(const PhraseView &phrase) {
  Configuration configuration = configurationOf(context, phrase);
  if (operands.size() == 1 && checks.module.stage >= Stage::Canonical)
    checks
        .report(Diag::MalformedInstruction, location, "differentiable_function",
                "with_derivative {%jvp, %vjp}")
        .note({}, "only raw SIL may leave the derivatives out");
  std::optional<FunctionType> function = decodeFunction(operand(0).type);
  // The compiler swaps in a specialization, which passes directly what its
  // derivatives still pass by address, and goes on with the type from before.
  if (function && isGenericInstance(operand(2).value))
    if (std::optional<FunctionType> general =
            withoutLinearMap(context, operand(2).type);
        general && isDirectVariant(*function, *general))
      function = general;
  if (!function || !checks.checkIndices(*function, configuration, location))
    return {};

  if (std::optional<Derivation> derivation =
          deriveValue(*function, configuration);
      derivation && operands.size() == 3) {
    DerivativeCheck check(*derivation,
                          {Strictness::Inferred, /*anyAbstraction=*/true,
                           checks.module.stage == Stage::Lowered});
    for (DerivativeKind kind : derivativeKinds) {
      TypeId actual = operand(1 + size_t(kind)).type;
      if (!mayBeSame(actual, derivation->derivativeType(kind)) &&
          (!function->pattern || !derivation->findDoubt()))
        checks.checkDerivative(
            check, *derivation, kind,
            function->pattern ? actual : flatten(types, actual), location);
    }
    if (TypeId doubt = derivation->findDoubt())
      checks.leaveUnchecked(location, doubt);
  }

  markDifferentiable(context, *function, configuration);
  TypeId type = function->encode(context);
  return context[type].exceedsLimits() ? TypeId() : context.canonical(type);
}

void BodyChecks::checkLinearFunction(const PhraseView &phrase) {
  if (std::optional<FunctionType> function = decodeFunction(operand(0).type))
    checks.checkIndices(*function, configurationOf(context, phrase), location);
  decodeFunction(operand(1).type);
}

TypeId BodyChecks::inferExtract(const PhraseView &phrase) {
  std::optional<DerivativeKind> kind = derivativeKindOf(phrase);
  if (!kind && !phrase.hasFlag("original")) {
    checks.report(Diag::MalformedInstruction, location,
                  "differentiable_function_extract",
                  "[original], [jvp] or [vjp] first");
    return {};
  }
  TypeId stated = written(phrase.type());
  std::optional<FunctionType> function = decodeFunction(operand(0).type);
  if (!function)
    return stated;
  if (!function->findAttribute(context, Modifier::Differentiable)) {
    reportKind("a '@differentiable' function", operand(0).type);
    return stated;
  }

  Configuration configuration = unmarkDifferentiable(context, *function);
  TypeId inferred;
  if (!kind) {
    inferred = function->encode(context);
  } else if (std::optional<Derivation> derivation =
                 deriveValue(*function, configuration)) {
    if (!derivation->findDoubt())
      inferred = derivation->derivativeType(*kind);
  }
  return checkStatedType(inferred, stated);
}
